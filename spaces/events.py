"""Events: regions of the line, sets of values, and predicates. Each can be called on a value."""

import math
from collections.abc import Callable, Hashable, Iterator, Set
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple, NoReturn, TypeAlias, TypeVar

from attrs import frozen
from more_itertools import unique_everseen

from spaces.exact.number import Number, Real, real
from spaces.values import canonical, is_number, key_of
from tte.errors import BadInput

__all__ = ["Event", "Region", "above", "below", "between"]

Value = TypeVar("Value")

Predicate: TypeAlias = Callable[[Value], bool]
Event: TypeAlias = Callable[[Value], bool] | Set[object]


class Span(NamedTuple):
    """An interval, which may be a single point. None is an infinite end."""

    low: Real | None
    high: Real | None
    has_low: bool
    has_high: bool


@frozen(eq=False, repr=False)
class Region:
    """A finite union of intervals and points. Combine them, and sets of numbers, with `|`, `&` and `~`.

    The increasing `cuts` divide the line into pieces: gap, cut, gap, …, gap. `pieces` says which belong.

    >>> ~between(0, 1) & below(5)
    (-inf, 0] | [1, 5)
    """

    cuts: tuple[Real, ...]
    pieces: tuple[bool, ...]
    labels: bool | None = None
    """Whether what is not a number belongs. Only a set of values, and its complement, can say."""

    @staticmethod
    def of_points(points: Set[Any]) -> "Region":
        if not all(map(is_number, points)):
            raise BadInput(f"a region holds numbers only, so it cannot be combined with {points!r}")
        cuts = tuple(sorted(unique_everseen(map(real, points), key_of)))
        return Region(cuts, (False, True) * len(cuts) + (False,), labels=False)

    def __call__(self, value: Any) -> bool:
        if not is_number(value):
            if self.labels is not None:
                return self.labels
            raise BadInput(f"{self} is a set of numbers, but the value is {value!r}")
        x = real(value)
        first, last = 0, len(self.cuts)  # the gaps that x may still be in, or on the edge of
        while first < last:
            middle = (first + last) // 2
            cut, (before, at, after) = self.cuts[middle], self.pieces[2 * middle : 2 * middle + 3]
            # Ask only what matters, since a tie cannot be decided.
            if at != before and at != after and x == cut:
                return at
            if x > cut if at == before else x >= cut:
                first = middle + 1
            else:
                last = middle
        return self.pieces[2 * first]

    def __bool__(self) -> NoReturn:
        raise TypeError("combine events with &, | and ~: `and`, `or` and `not` would silently drop one")

    def __invert__(self) -> "Region":
        return Region(
            self.cuts, tuple(not piece for piece in self.pieces), None if self.labels is None else not self.labels
        )

    def __or__(self, other: "Region | Set[Any]") -> "Region":
        other = Region.of_points(other) if isinstance(other, Set) else other
        if not isinstance(other, Region):
            return NotImplemented
        cuts: list[Real] = []
        pieces = [self.pieces[0] or other.pieces[0]]
        i = j = 0
        while i < len(self.cuts) or j < len(other.cuts):
            mine = j == len(other.cuts) or (i < len(self.cuts) and self.cuts[i] <= other.cuts[j])
            theirs = i == len(self.cuts) or (j < len(other.cuts) and other.cuts[j] <= self.cuts[i])
            at = self.pieces[2 * i + mine] or other.pieces[2 * j + theirs]
            cut = self.cuts[i] if mine else other.cuts[j]
            i, j = i + mine, j + theirs
            after = self.pieces[2 * i] or other.pieces[2 * j]
            if not pieces[-1] == at == after:
                cuts.append(cut)
                pieces += (at, after)
        labels = None if self.labels is None or other.labels is None else self.labels or other.labels
        return Region(tuple(cuts), tuple(pieces), labels)

    def __and__(self, other: "Region | Set[Any]") -> "Region":
        other = Region.of_points(other) if isinstance(other, Set) else other
        return ~(~self | ~other) if isinstance(other, Region) else NotImplemented

    __ror__, __rand__ = __or__, __and__

    def spans(self) -> Iterator[Span]:
        """The connected parts, from left to right."""
        ends = (None, *self.cuts, None)
        start = None
        for index, belongs in enumerate((*self.pieces, False)):
            if belongs and start is None:
                start = index
            elif not belongs and start is not None:
                yield Span(ends[(start + 1) // 2], ends[(index + 1) // 2], start % 2 == 1, index % 2 == 0)
                start = None

    def __repr__(self) -> str:
        def end(cut: Real | None, infinite: str) -> str:
            return infinite if cut is None else repr(cut).removeprefix("Real(").removesuffix(")")

        parts = [
            f"{'(['[span.has_low]}{end(span.low, '-inf')}, {end(span.high, 'inf')}{')]'[span.has_high]}"
            for span in self.spans()
        ]
        return " | ".join(parts) or "{}"


EVERYWHERE, NOWHERE = Region((), (True,)), Region((), (False,))


def above(low: Number) -> Region:
    """The open half-line x > low."""
    if isinstance(low, float) and math.isinf(low):
        return EVERYWHERE if low < 0 else NOWHERE
    return Region((real(low),), (False, False, True))


def below(high: Number) -> Region:
    """The open half-line x < high."""
    if isinstance(high, float) and math.isinf(high):
        return EVERYWHERE if high > 0 else NOWHERE
    return Region((real(high),), (True, False, False))


def between(low: Number, high: Number) -> Region:
    """The open interval low < x < high."""
    left, right = above(low), below(high)
    if left.cuts and right.cuts:
        (a,), (b,) = left.cuts, right.cuts
        if a.rational is not None and b.rational is not None and a > b:
            raise BadInput(f"the ends of `between` are the wrong way round: {a} is above {b}")
    return left & right


@frozen(slots=False)
class Among:
    """A finite set of canonical values that are not all numbers, or its complement."""

    values: frozenset[object]
    inside: bool = True

    @cached_property
    def _keys(self) -> frozenset[Hashable]:
        return frozenset(map(key_of, self.values))

    def __call__(self, value: object) -> bool:
        value = canonical(value)
        if _is_known_exactly(value):
            with suppress(TypeError):  # it may have no hash
                return (key_of(value) in self._keys) == self.inside
        return any(value == member for member in self.values) == self.inside

    def __invert__(self) -> "Among":
        return Among(self.values, not self.inside)


def _is_known_exactly(value: object) -> bool:
    if isinstance(value, (tuple, frozenset)):
        return all(map(_is_known_exactly, value))
    return not isinstance(value, Real) or value.rational is not None


def as_predicate(event: Event[Value]) -> Predicate[Value]:
    """A set of numbers becomes a `Region`, and any other set an `Among`: engines look for these two."""
    if isinstance(event, Set):
        values = frozenset(map(canonical, event))
        return Region.of_points(values) if values and all(map(is_number, values)) else Among(values)
    if not callable(event):
        raise BadInput(f"an event is above(a), below(b), between(a, b), a set of values or a predicate, not {event!r}")
    return event


def complement(event: Predicate[Value]) -> Predicate[Value]:
    return ~event if isinstance(event, (Region, Among)) else lambda value: not event(value)
