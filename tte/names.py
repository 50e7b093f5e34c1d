"""Names (Definition 2): streams of integers, each the code of a true fact about one point, or 0 for "no news".

`Facts` is a name as its reader sees it. Writing one is `Space.name`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, islice
from numbers import Integral
from typing import Generic, TypeAlias, TypeVar

from attrs import frozen

from tte.budget import context, seconds_left, undecided
from tte.errors import InvalidName, TTEError
from tte.turns import in_turn
from tte.watchdog import delicately

__all__ = ["NO_NEWS", "Facts", "Name"]

Element = TypeVar("Element")
Other = TypeVar("Other")

Name: TypeAlias = Iterator[int]
NO_NEWS = 0


class NoSuchPoint(InvalidName):
    """Partial facts contradict each other: the open set that they describe is empty."""


@frozen(eq=False)
class Facts(Generic[Element]):
    """Subbasis elements that hold one point, in the order in which they were told. Any number may read them.

    `at(position)` is what was learnt there, often nothing. It is None past the end of *partial* facts, which
    describe some point of an open set: running a function on that point shows what holds all over the set.
    """

    at: Callable[[int], Sequence[Element] | None]
    is_partial: bool = False  # then all is told at position 0

    @staticmethod
    def from_name(name: Iterable[int], decode: Callable[[int], Other]) -> "Facts[Other]":
        return Facts(_NameReader(name, decode).at)

    @staticmethod
    def partial(elements: Iterable[Other]) -> "Facts[Other]":
        known = tuple(elements)
        return Facts(lambda position: None if position else known, is_partial=True)

    def __iter__(self) -> Iterator[Sequence[Element]]:
        """The news at each position. Each step ends, and only partial facts run out."""
        for position in count():
            news = self.at(position)
            if news is None:
                return
            yield news

    def up_to(self, effort: int) -> list[Element]:
        """All that the first `effort` codes tell."""
        return [element for news in islice(self, effort) for element in news]

    def derive(self, consequences: Callable[[Element], Iterable[Other]]) -> "Facts[Other]":
        """Facts about another point, such as a coordinate of this one."""

        def at(position: int) -> Sequence[Other] | None:
            news = self.at(position)
            return None if news is None else [other for element in news for other in consequences(element)]

        return Facts(at, self.is_partial)

    def checked_by(self, check: Callable[[Element], None]) -> "Facts[Element]":
        """The same facts, each shown to `check`, in order, before any reader gets it. It may be shown one twice."""
        checked = 0

        def check_next() -> None:
            nonlocal checked
            for element in self.at(checked) or ():
                check(element)
            checked += 1

        def at(position: int) -> Sequence[Element] | None:
            while checked <= position:
                in_turn(check_next)
            return self.at(position)

        return Facts(at, self.is_partial)

    def contradiction(self, detail: str) -> InvalidName:
        """The error for facts that no point satisfies."""
        return (NoSuchPoint if self.is_partial else InvalidName)(f"the name contradicts itself: {detail}")

    def first(self) -> Element:
        """Wait for the first fact, for as long as a comparison may take."""
        if self.is_partial and (known := self.at(0)):
            return known[0]
        found: list[Element] = []

        def wait() -> Iterator[None]:
            for position, news in enumerate(self):
                if news:
                    found.append(news[0])
                    return
                if position % 256 == 0 or seconds_left() <= 0:
                    yield

        budget = context().decisions
        ended = budget.drain(wait())
        if not found:
            raise undecided("too little is known of the point" if ended else f"the name gave no news within {budget}")
        return found[0]


class _NameReader(Generic[Element]):
    def __init__(self, name: Iterable[int], decode: Callable[[int], Element]) -> None:
        if not isinstance(name, Iterable):
            raise InvalidName(f"a name is a stream of integers, not {name!r}")
        self._name, self._decode = iter(name), decode
        self._codes: list[int] = []
        self._news: list[tuple[Element, ...]] = []

    def at(self, position: int) -> tuple[Element, ...]:
        while len(self._news) <= position:
            in_turn(self._read_one)
        return self._news[position]

    def _fetch(self) -> None:
        self._codes.extend(islice(self._name, 1))  # one call, so that Ctrl-C cannot drop a code

    def _read_one(self) -> None:
        position = len(self._news)
        if len(self._codes) == position:
            try:
                delicately(self._fetch)
            except TTEError:
                raise
            except Exception as error:
                raise InvalidName(f"the name died after {position} codes: {error!r}") from error
        if len(self._codes) == position:
            raise InvalidName(
                f"the name ended, or was interrupted, after {position} codes; a name never ends (0 is no news)"
            )
        code = self._codes[position]
        if not isinstance(code, (int, Integral)) or code < 0:
            raise InvalidName(f"a name holds natural numbers, but its code at position {position} is {code!r}")
        self._news.append((self._decode(int(code)),) if code != NO_NEWS else ())
