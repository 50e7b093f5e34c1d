"""Computable topological spaces (Definition 1), and the one conversion between queries and names."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import count, zip_longest
from types import FunctionType, MethodType
from typing import Protocol, TypeVar, runtime_checkable

from tte.codes import unpair
from tte.dovetailing import each_forever, efforts
from tte.errors import BadInput
from tte.gateway.calls import handed_over
from tte.names import NO_NEWS, Facts, Name
from tte.semidecision import Semidecision
from tte.streams import Resumable

__all__ = ["Separable", "Space"]

Point = TypeVar("Point")
Point_co = TypeVar("Point_co", covariant=True)
Element = TypeVar("Element")


@runtime_checkable
class Space(Protocol[Point, Element]):
    """A space of `Point`s, with a countable subbasis of hashable `Element`s.

    Subclass it and write the six abstract methods. Names, and the rest, follow from them.
    """

    @abstractmethod
    def encode(self, element: Element, /) -> int:
        """A positive integer that decodes to this element."""

    @abstractmethod
    def decode(self, code: int, /) -> Element:
        """The enumeration s of Definition 1. Every positive integer decodes."""

    @abstractmethod
    def includes(self, outer: Element, inner: Element, /) -> bool:
        """Whether `inner` is a subset of `outer`."""

    @abstractmethod
    def contains(self, element: Element, point: Point, /) -> Semidecision:
        """The point lies in the element."""

    @abstractmethod
    def describe(self, point: Point, effort: int, /) -> Iterable[Element | None]:
        """Finitely many elements that hold the point, and that pin it down as effort grows. None marks a pause."""

    @abstractmethod
    def rebuild(self, facts: Facts[Element], /) -> Point:
        """The point that the facts describe, reading them only when asked, if the type of point allows."""

    def disjoint(self, first: Element, second: Element, /) -> bool:
        """Optional. True only if no point lies in both: this is how a contradiction in a name is noticed."""
        return False

    def is_everything(self, element: Element, /) -> bool:
        """Optional. True only if the element is the whole space, which products need to list all their inclusions."""
        return False

    def subbasis(self) -> Iterator[Element]:
        return map(self.decode, count(1))

    def inclusions(self) -> Iterator[tuple[int, int, int]]:
        """Definition 1's enumeration of the triples of codes with s(a) ⊆ s(b) ∩ s(c)."""
        for index in count():
            a, rest = unpair(index)
            b, c = unpair(rest)
            inner = self.decode(a + 1)
            if self.includes(self.decode(b + 1), inner) and self.includes(self.decode(c + 1), inner):
                yield a + 1, b + 1, c + 1

    def name(self, point: Point, /) -> Name:
        """The useful facts first and, dovetailed behind them, every subbasis element that holds the point."""
        point = handed_over(point) if isinstance(point, (FunctionType, MethodType, partial)) else point
        return Resumable(lambda: _name(self, point))

    def point(self, name: Iterable[int], /) -> Point:
        """Rebuild a point from its name alone, in whatever order and with whatever delays the facts come."""
        return self.rebuild(Facts.from_name(name, self.decode))


@runtime_checkable
class Separable(Protocol[Point_co]):
    def dense_point(self, index: int, /) -> Point_co:
        """Points, one for each natural number, of which some lie in every open set that is not empty."""


def dense_point(space: Space[Point, Element], index: int) -> Point:
    if not isinstance(space, Separable):
        raise BadInput(f"{space!r} cannot list any points of its own: give some, or a `dense_point` method")
    point: Point = space.dense_point(index)
    return point


def require_space(space: Space[Point, Element]) -> Space[Point, Element]:
    if not isinstance(space, Space) or isinstance(space, type):
        raise BadInput(f"expected a space, such as REALS or BITS, not {space!r}")
    return space


def _name(space: Space[Point, Element], point: Point) -> Name:
    candidates = each_forever()
    told: set[int] = set()
    for effort in efforts():
        # A round lasts at least `effort` codes, which keeps the work per code in proportion to its position.
        for useful, turn in zip_longest(space.describe(point, effort), range(effort)):
            yield NO_NEWS if useful is None else space.encode(useful)
            if turn is not None and turn % 4 == 0:
                code = next(candidates)
                if code not in told and space.contains(space.decode(code), point).holds_at(effort):
                    told.add(code)
                    yield code
