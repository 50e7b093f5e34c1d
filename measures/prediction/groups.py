"""What a history is made of: groups of observations, each of which can be counted and summed.

The data are one group, indexed so that a rule's questions cost O(1). Each further value is a group of its own.
Groups that are known only in part are in `partial`.
"""

import operator
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Hashable, Iterable, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import accumulate
from types import FunctionType
from typing import Any, Protocol, TypeAlias

from attrs import evolve, frozen

from spaces import Numeric, Real, Region, minimum, real
from spaces.events import Among, Predicate
from spaces.values import key_of

Statistic: TypeAlias = Callable[[Any], Numeric]
Tally: TypeAlias = Sequence[tuple[Any, int]]

_TOTALS_KEPT = 256


class Group(Protocol):
    @property
    def size(self) -> Real: ...

    def count(self, event: Predicate[Any], /) -> Real: ...

    def sum(self, statistic: Statistic, /) -> Real: ...

    def tally(self) -> Tally:
        """The values, with their positive counts."""

    def sightings(self, earlier: "Observed", /) -> tuple["Group", "Group"]:
        """The first sightings of values that are not among the earlier ones, and the rest."""


def identity(value: Any) -> Any:
    return value


def question_key(question: Callable[[Any], object]) -> Hashable:
    """Equal keys prove equal events or pure functions, though a rule makes its lambdas afresh at each call."""
    if isinstance(question, Region):
        return key_of(question.cuts), question.pieces
    try:
        if isinstance(question, FunctionType):
            captured = [cell.cell_contents for cell in question.__closure__ or ()]
            defaults = [*(question.__defaults__ or ()), *(question.__kwdefaults__ or {}).values()]
            return question.__code__, id(question.__globals__), *map(_captured_key, captured + defaults)
        return key_of(question)
    except (TypeError, ValueError, RecursionError):
        return object()


def _captured_key(value: object) -> tuple[object, ...]:
    key: object = question_key(value) if isinstance(value, (FunctionType, Region)) else key_of(value)
    return type(value), key


def in_canonical_order(tally: Iterable[tuple[Any, int]]) -> list[tuple[Any, int]]:
    """Numbers by size, then tuples in dictionary order, then labels by their text."""

    def rank(value: object) -> tuple[int, Any]:
        if isinstance(value, Real):
            return 0, value
        if isinstance(value, tuple):
            return 1, tuple(map(rank, value))
        return (0, value) if isinstance(value, int) else (2, repr(value))

    entries = list(tally)
    if all(map(_is_rational, (value for value, _ in entries))):
        return sorted(entries, key=lambda entry: real(entry[0]).rational or 0)
    return sorted(entries, key=lambda entry: rank(entry[0]))


def _is_rational(value: object) -> bool:
    return isinstance(value, int) or (isinstance(value, Real) and value.rational is not None)


def is_plain(value: object) -> bool:
    """Whether the value is known exactly, so that its key tells what it equals."""
    return isinstance(value, str) or _is_rational(value) or (isinstance(value, tuple) and all(map(is_plain, value)))


def shown(value: object) -> str:
    """A value as the user would write it."""
    if not isinstance(value, Real):
        return repr(value)
    exact = value.rational
    if exact is not None and exact.q != 1 and 10**12 % exact.q == 0 and abs(exact * 10**12) < 10**27:
        return f"{Decimal(int(exact.p)) / int(exact.q):f}"
    return repr(value).removeprefix("Real(").removesuffix(")")


class Table:
    """Distinct values in canonical order, with running totals for each question that has been asked of them."""

    def __init__(self, ordered: Tally, origin: object = None) -> None:
        self.entries = ordered
        self.origin = origin or object()  # shared with the tables that are cut from this one
        self.sizes = [0, *accumulate(count for _, count in ordered)]
        self._totals: dict[Hashable, list[Real]] = {}

    @cached_property
    def positions(self) -> dict[Hashable, int]:
        return {key_of(value): position for position, (value, count) in enumerate(self.entries) if count}

    @cached_property
    def is_plain(self) -> bool:
        return all(is_plain(value) for value, _ in self.entries)

    @cached_property
    def rationals(self) -> list[Any] | None:
        values = [value for value, _ in self.entries]
        return [real(value).rational for value in values] if all(map(_is_rational, values)) else None

    @cached_property
    def firsts(self) -> "Table":
        return Table([(value, min(count, 1)) for value, count in self.entries], self.origin)

    @cached_property
    def repeats(self) -> "Table":
        return Table([(value, max(count - 1, 0)) for value, count in self.entries], self.origin)

    def totals(self, question: Callable[[Any], Any], read: Callable[[Any], Numeric]) -> list[Real]:
        key = read, question_key(question)
        if key not in self._totals:
            terms = (real(read(question(value))) * count if count else real(0) for value, count in self.entries)
            totals = list(accumulate(terms, initial=real(0)))
            if len(self._totals) >= _TOTALS_KEPT:
                self._totals.clear()
            self._totals[key] = totals
        return self._totals[key]


@frozen(eq=False)
class Observed:
    """The first `length` values of a table, each as often as it was seen."""

    table: Table
    length: int

    @staticmethod
    def of(tally: Tally) -> "Observed":
        return Observed(Table(in_canonical_order(tally)), len(tally))

    @property
    def size(self) -> Real:
        return real(self.table.sizes[self.length])

    def holds(self, value: object) -> bool:
        return self.table.positions.get(key_of(value), self.length) < self.length

    def count_of(self, value: object) -> Real:
        """Of a plain value, in a plain table."""
        position = self.table.positions.get(key_of(value), self.length)
        return real(self.table.entries[position][1] if position < self.length else 0)

    def count(self, event: Predicate[Any]) -> Real:
        if not self.length:
            return real(0)
        rationals, sizes = self.table.rationals, self.table.sizes
        if isinstance(event, Region) and rationals and all(cut.rational is not None for cut in event.cuts):
            cuts: list[Any] = [cut.rational for cut in event.cuts]
            ends = [search(rationals, cut, 0, self.length) for cut in cuts for search in (bisect_left, bisect_right)]
            pieces = zip([0, *ends], [*ends, self.length], event.pieces, strict=True)
            return real(sum(sizes[end] - sizes[start] for start, end, belongs in pieces if belongs))
        if isinstance(event, Among) and self.table.is_plain and all(map(is_plain, event.values)):
            listed = sum(map(self.count_of, event.values), real(0))
            return listed if event.inside else self.size - listed
        return self.table.totals(event, bool)[self.length]

    def sum(self, statistic: Statistic) -> Real:
        return self.table.totals(statistic, identity)[self.length] if self.length else real(0)

    def tally(self) -> Tally:
        return [entry for entry in self.table.entries[: self.length] if entry[1]]

    def sightings(self, earlier: "Observed") -> tuple["Observed", "Observed"]:
        return Observed(self.table.firsts, self.length), Observed(self.table.repeats, self.length)


@frozen(eq=False)
class Repeated:
    """One value, seen a number of times that may be a variable."""

    value: Any
    size: Real

    def count(self, event: Predicate[Any]) -> Real:
        return self.size if self.size.rational != 0 and event(self.value) else real(0)

    def sum(self, statistic: Statistic) -> Real:
        return self.size * real(statistic(self.value)) if self.size.rational != 0 else self.size

    def tally(self) -> Tally:
        return [(self.value, whole(self.size))] if self.size.rational != 0 else []

    def sightings(self, earlier: Observed) -> tuple["Repeated", "Repeated"]:
        first = real(0) if earlier.holds(self.value) else minimum(self.size, 1)
        return evolve(self, size=first), evolve(self, size=self.size - first)


def whole(count: Real) -> int:
    """Raises if the count is a variable, and tells the judge."""
    return operator.index(count)  # type: ignore[arg-type]
