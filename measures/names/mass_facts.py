"""Lemma 1's subbasis elements, {μ : μ(A) > q}, and the comparisons between open sets that they need."""

import math
from fractions import Fraction
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any

from attrs import frozen

from measures.names.cells import Clause
from spaces.discrete import Finite
from spaces.opens import HasEvents, Open
from spaces.products import Product, Sequences
from spaces.real_line import OpenInterval, RealLine
from tte.errors import BadInput
from tte.space import Space

__all__ = ["MassAbove"]


@frozen(cache_hash=True, repr=False)
class MassAbove:
    """The measures that give the open set a mass above the bound."""

    open_set: Open[Any, Any]
    bound: Fraction

    @cached_property
    def is_certain(self) -> bool:
        return self.bound < 0 or (self.bound < 1 and is_everything(self.open_set))

    @cached_property
    def is_impossible(self) -> bool:
        return self.bound >= 1 or (self.bound >= 0 and is_nothing(self.open_set))

    def __repr__(self) -> str:
        return f"mass of {shown(self.open_set)} > {float(self.bound):.6g}"


def shown(open_set: Open[Any, Any]) -> str:
    parts = (" & ".join(f"{{{element!r}}}" for element in clause) or "everything" for clause in open_set.clauses)
    return " | ".join(parts) or "nothing"


def intervals(open_set: Open[Any, OpenInterval]) -> list[tuple[Fraction | float, Fraction | float]]:
    """The connected parts of an open set of reals, from left to right."""
    ends = (
        (max((part.low for part in clause), default=-math.inf), min((part.high for part in clause), default=math.inf))
        for clause in open_set.clauses
    )
    merged: list[tuple[Fraction | float, Fraction | float]] = []
    for low, high in sorted(ends):
        if low < high and merged and low < merged[-1][1]:
            merged[-1] = merged[-1][0], max(high, merged[-1][1])
        elif low < high:
            merged.append((low, high))
    return merged


def covers(outer: Open[Any, Any], inner: Open[Any, Any]) -> bool:
    """Whether `inner` is proved a subset of `outer`. That is exact on the reals and on discrete spaces."""
    space = outer.space
    if outer.clauses == inner.clauses:
        return True
    if isinstance(space, RealLine):
        parts = intervals(outer)
        return all(any(a <= low and high <= b for a, b in parts) for low, high in intervals(inner))
    if isinstance(space, Finite) and () in inner.clauses:
        inner = Open.union(space, space.labels)
    return all(
        any(within(space, clause, other) for other in outer.clauses) or _is_empty(space, clause)
        for clause in inner.clauses
    )


def within(space: Space[Any, Any], inner: Clause, outer: Clause) -> bool:
    if len(inner) > 1 and isinstance(space, (Product, Sequences)):  # each side may come from another cylinder
        return all(
            within(space.factor(i), tuple(side for small in inner if (side := small.side(i)) is not None), (wanted,))
            for big in outer
            for i, wanted in big.constraints()
        )
    return all(any(space.includes(big, small) for small in inner) or space.is_everything(big) for big in outer)


def apart(first: Open[Any, Any], second: Open[Any, Any]) -> bool:
    """Whether it is proved that no point lies in both."""
    disjoint = first.space.disjoint
    return all(any(disjoint(a, b) for a in mine for b in theirs) for mine in first.clauses for theirs in second.clauses)


def _is_empty(space: Space[Any, Any], clause: Clause) -> bool:
    return any(space.disjoint(a, b) for a, b in combinations_with_replacement(clause, 2))


def is_everything(open_set: Open[Any, Any]) -> bool:
    return covers(open_set, Open(open_set.space, ((),)))


def is_nothing(open_set: Open[Any, Any]) -> bool:
    return all(_is_empty(open_set.space, clause) for clause in open_set.clauses)


def carried(open_set: Open[Any, Any], space: Space[Any, Any], effort: int) -> Open[Any, Any]:
    """An open set of another space that tends to the same points: a measure on bits may be asked about an interval."""
    if open_set.space == space:
        return open_set
    event = open_set.as_event()
    if event is None or not isinstance(space, HasEvents) or (inside := space.interior(event, effort)) is None:
        raise BadInput(f"a measure on {space!r} cannot weigh an open set of {open_set.space!r}")
    return inside
