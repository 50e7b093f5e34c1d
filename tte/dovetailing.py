"""Fair schedules for infinitely many searches, each of which may go on forever."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import count
from typing import TypeVar

__all__ = ["dovetail"]

Item = TypeVar("Item")

MAX_EFFORT = 1 << 20
"""Where a search that doubles its effort gives up: one more attempt could exhaust memory."""


def dovetail(streams: Iterable[Iterable[Item]]) -> Iterator[Item]:
    """Every item of every stream, though there may be infinitely many of both.

    >>> from itertools import islice
    >>> list(islice(dovetail(count(100 * n) for n in count()), 6))
    [0, 1, 100, 2, 101, 200]
    """
    waiting = iter(streams)
    running: deque[Iterator[Item]] = deque()
    while True:
        newcomer = next(waiting, None)
        if newcomer is not None:
            running.append(iter(newcomer))
        elif not running:
            return
        for _ in range(len(running)):
            stream = running.popleft()
            for item in stream:
                running.append(stream)
                yield item
                break


def each_forever() -> Iterator[int]:
    """1, 1, 2, 1, 3, 2, 4, …: every positive integer infinitely often, and a new one every second turn."""
    return map(nth_of_each_forever, count(1))


def nth_of_each_forever(turn: int) -> int:
    return (turn // (turn & -turn) + 1) // 2


def efforts() -> Iterator[int]:
    """1, 2, 4, …: when each attempt starts afresh, doubling wastes at most half of the work."""
    return (1 << level for level in count())
