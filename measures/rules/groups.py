"""What a history is made of: groups of observations, each of which can be counted and summed.

The data are one group, indexed so that a rule's questions cost O(1). Each further value is a group of its own.
Groups that are known only in part are in `symbolic_history`.
"""

import operator
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Hashable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, Protocol, TypeAlias

from attrs import evolve, frozen

from measures.rules.observations import in_canonical_order, is_plain, is_rational
from spaces import Numeric, minimum
from spaces.events import Among, Predicate, Region
from spaces.exact.graph import shape_of
from spaces.exact.intervals import WHOLE_LINE
from spaces.exact.number import Real, real, variable
from spaces.symbolic.stand_ins import any_int
from spaces.symbolic.tracing import branches
from spaces.values import key_of
from tte.budget import within_budget
from tte.gateway.calls import UserFunction, handed_over, usage_by
from tte.meter import spend

_ANY_VALUE = variable()
_STAND_INS: dict[type, Callable[[], Any]] = {Real: lambda: _ANY_VALUE, int: lambda: any_int(WHOLE_LINE, _ANY_VALUE)}
Statistic: TypeAlias = Callable[[Any], Numeric]
Multiset: TypeAlias = Sequence[tuple[Any, int]]
_TOTALS_KEPT, _WORTH_TRACING, _WORK_PER_VALUE = 256, 24, 4


def identity(value: Any) -> Any:
    return value


def question_key(question: Callable[[Any], object], types: Collection[type] = (object,)) -> Hashable | None:
    """A key on which events or statistics agree if they do on all values of these types, or None.

    A rule makes its lambdas afresh at each call, so a function of numbers is known by its branches.
    """
    if question is identity or isinstance(question, (Among, UserFunction)):
        return question
    if isinstance(question, Region):
        return key_of(question.cuts), question.pieces
    if not all(kind in _STAND_INS for kind in types):
        return None
    function = handed_over(question, "statistic")
    keys = tuple(_formulas(function, make) for kind, make in _STAND_INS.items() if kind in types)
    return None if None in keys else keys


def _formulas(function: Callable[[Any], Any], argument: Callable[[], Any]) -> Hashable | None:
    found = branches(lambda: real(function(argument())))
    if found is None:
        return None
    return tuple((shape_of(x.value), *((shape_of(g.margin), g.strict) for g in x.guards)) for x in found)


def tells_numbers_apart(function: object) -> bool:
    """Whether it might treat an observation that is an `int` unlike a variable that stands for it."""
    return function is not identity and ((usage := usage_by(function)).tests_class or usage.reads_type)


class Group(Protocol):
    @property
    def size(self) -> Real: ...

    def count(self, event: Predicate[Any], /) -> Real: ...

    def sum(self, statistic: Statistic, /) -> Real: ...

    def tally(self) -> Multiset:
        """The values, with their positive counts."""

    def sightings(self, earlier: "Observed", /) -> tuple["Group", "Group"]:
        """The first sightings of values that are not among the earlier ones, and the rest."""


class ValueTable:
    """Distinct values in canonical order, with running totals for each question that has been asked of them."""

    def __init__(self, ordered: Multiset, origin: object = None) -> None:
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
        return [real(value).rational for value in values] if all(map(is_rational, values)) else None

    @cached_property
    def firsts(self) -> "ValueTable":
        return ValueTable([(value, min(count, 1)) for value, count in self.entries], self.origin)

    @cached_property
    def repeats(self) -> "ValueTable":
        return ValueTable([(value, max(count - 1, 0)) for value, count in self.entries], self.origin)

    @cached_property
    def _types(self) -> set[type]:
        return {type(value) for value, _ in self.entries}

    def totals(self, question: Callable[[Any], Any], read: Callable[[Any], Numeric]) -> list[Real]:
        key = question_key(question, self._types if len(self.entries) > _WORTH_TRACING else (object,))
        if (totals := self._totals.get((read, key))) is None:
            spend(_WORK_PER_VALUE * len(self.entries))
            terms = (real(read(question(value))) * count if count else real(0) for value, count in self.entries)
            totals = within_budget(lambda: list(accumulate(terms, initial=real(0))), "the statistic")
            if key is not None:
                self._totals = {**self._totals, (read, key): totals} if len(self._totals) < _TOTALS_KEPT else {}
        return totals


@frozen(eq=False)
class Observed:
    """The first `length` values of a table, each as often as it was seen."""

    table: ValueTable
    length: int

    @staticmethod
    def of(tally: Multiset) -> "Observed":
        return Observed(ValueTable(in_canonical_order(tally)), len(tally))

    @property
    def size(self) -> Real:
        return real(self.table.sizes[self.length])

    def holds(self, value: object) -> bool:
        return self.table.positions.get(key_of(value), self.length) < self.length

    def count_of(self, value: object) -> Real:
        """How often a plain value was seen, in a plain table."""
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

    def tally(self) -> Multiset:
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

    def tally(self) -> Multiset:
        return [(self.value, whole(self.size))] if self.size.rational != 0 else []

    def sightings(self, earlier: Observed) -> tuple["Repeated", "Repeated"]:
        first = real(0) if earlier.holds(self.value) else minimum(self.size, 1)
        return evolve(self, size=first), evolve(self, size=self.size - first)


def whole(count: Real) -> int:
    """A count as an `int`. Raises if it is a variable, and tells the judge."""
    return operator.index(count)  # type: ignore[arg-type]
