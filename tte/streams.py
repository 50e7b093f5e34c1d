"""Streams that survive an interrupt.

A generator that Ctrl-C passes through is dead, and then looks as if it had finished. So these streams hold the
recipe for their generator, and start it again.
"""

from collections.abc import Callable, Generator, Iterator
from itertools import count
from typing import Generic, TypeAlias, TypeVar

from more_itertools import consume

from tte.turns import in_turn

__all__ = ["Replay", "Resumable"]

Item = TypeVar("Item")

Steps: TypeAlias = Generator[None, None, Item]
"""Work that pauses after each short step, so that a budget can end there, and then returns its result."""


class Resumable(Iterator[Item]):
    """Goes on where it was left, and starts over after an exception. For streams in which repeats are harmless."""

    __slots__ = ("_running", "_start")

    def __init__(self, start: Callable[[], Iterator[Item]]) -> None:
        self._start = start
        self._running: Iterator[Item] | None = None

    def __next__(self) -> Item:
        return in_turn(self._step)

    def _step(self) -> Item:
        # Put back only on success, so that there is no moment at which a dead generator is kept.
        running, self._running = self._running or self._start(), None
        try:
            item = next(running)
        except StopIteration:
            self._running = running
            raise
        self._running = running
        return item


class Replay(Generic[Item]):
    """Shows every reader the same items, and keeps them all. `start` must give the same stream each time.

    >>> squares = Replay(lambda: (n * n for n in count()))
    >>> squares[3], next(iter(squares))
    (9, 0)
    """

    def __init__(self, start: Callable[[], Iterator[Item]]) -> None:
        items: list[Item] = []

        def record() -> Iterator[None]:
            running = start()
            consume(running, len(items))
            yield from map(items.append, running)

        self._items = items
        self._recording = Resumable(record)

    def _reaches(self, index: int) -> bool:
        while len(self._items) <= index:
            if next(self._recording, self) is self:
                return False
        return True

    def __getitem__(self, index: int) -> Item:
        self._reaches(index)
        return self._items[index]

    def __iter__(self) -> Iterator[Item]:
        for index in count():
            if not self._reaches(index):
                return
            yield self._items[index]
