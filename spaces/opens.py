"""Lemma 1's open sets: finite unions of finite intersections of subbasis elements."""

from collections.abc import Callable, Iterable
from functools import reduce
from operator import and_, or_
from typing import Any, Generic, Protocol, TypeVar, runtime_checkable

from attrs import frozen
from more_itertools import chunked

from spaces.events import EVERYWHERE, NOWHERE, Predicate, Region
from tte.codes import decode_list, encode_list
from tte.gateway.calls import handed_over_unless_in_a_run
from tte.semidecision import Semidecision
from tte.space import Space

__all__ = ["Open", "OpenSet"]

Point = TypeVar("Point")
Other = TypeVar("Other")
Element = TypeVar("Element")


@frozen
class Open(Generic[Point, Element]):
    """The union of the `clauses`, each an intersection. No clause is the empty set; an empty clause is everything."""

    space: Space[Point, Element]
    clauses: tuple[tuple[Element, ...], ...]

    @staticmethod
    def union(space: Space[Point, Element], elements: Iterable[Element]) -> "Open[Point, Element]":
        return Open(space, tuple((element,) for element in elements))

    @staticmethod
    def decode(space: Space[Point, Element], code: int) -> "Open[Point, Element]":
        return Open(space, tuple(tuple(space.decode(c + 1) for c in decode_list(part)) for part in decode_list(code)))

    def encode(self) -> int:
        """A natural number; every one decodes."""
        return encode_list(encode_list(self.space.encode(part) - 1 for part in clause) for clause in self.clauses)

    def __or__(self, other: "Open[Point, Element]") -> "Open[Point, Element]":
        return Open(self.space, self.clauses + other.clauses)

    def __and__(self, other: "Open[Point, Element]") -> "Open[Point, Element]":
        return Open(self.space, tuple(mine + theirs for mine in self.clauses for theirs in other.clauses))

    def contains(self, point: Point) -> Semidecision:
        return Semidecision.any(
            Semidecision.all(self.space.contains(part, point) for part in clause) for clause in self.clauses
        )

    def as_predicate(self, effort: int) -> Predicate[Point]:
        """The same set if `as_event` has it, and else the points that this effort shows to be inside."""
        event = self.as_event()
        return (lambda point: self.contains(point).holds_at(effort)) if event is None else event

    def as_event(self) -> Predicate[Point] | None:
        """The same set as a `Region` or a set of values, on spaces that have such events."""
        return self.space.event_of(self) if isinstance(self.space, HasEvents) else None


@frozen(eq=False)
class OpenSet(Generic[Point]):
    """Any open set, known by its test of membership. Open sets have no complements, and only finite intersections.

    A finite `Open` becomes one as `OpenSet(finite_open.contains)`.
    """

    contains: Callable[[Point], Semidecision]

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "contains", handed_over_unless_in_a_run(self.contains))

    @staticmethod
    def union(member: "Callable[[int], OpenSet[Point]]") -> "OpenSet[Point]":
        """The union of member(0), member(1), …"""
        member = handed_over_unless_in_a_run(member)
        return OpenSet(lambda point: Semidecision.exists(lambda n: member(n).contains(point)))

    def __or__(self, other: "OpenSet[Point]") -> "OpenSet[Point]":
        return OpenSet(lambda point: self.contains(point) | other.contains(point))

    def __and__(self, other: "OpenSet[Point]") -> "OpenSet[Point]":
        return OpenSet(lambda point: self.contains(point) & other.contains(point))

    def preimage(self, function: Callable[[Other], Point]) -> "OpenSet[Other]":
        function = handed_over_unless_in_a_run(function)
        return OpenSet(lambda point: self.contains(function(point)))


@runtime_checkable
class HasEvents(Protocol):
    """A space whose open sets translate to and from the events that closed forms understand."""

    def event_of(self, open_set: Open[Any, Any], /) -> Predicate[Any]:
        """The event with exactly the same points."""

    def interior(self, event: Predicate[Any], effort: int, /) -> Open[Any, Any] | None:
        """A subset of the event that grows to its interior with effort. None if the event is a bare predicate."""


def as_region(clauses: Iterable[Iterable[Region]]) -> Region:
    regions = [reduce(and_, clause, EVERYWHERE) for clause in clauses] or [NOWHERE]
    while len(regions) > 1:  # in pairs, since each union takes time in proportion to its size
        regions = [reduce(or_, couple) for couple in chunked(regions, 2)]
    return regions[0]
