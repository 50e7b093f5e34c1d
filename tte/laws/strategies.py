"""Hypothesis strategies for the things that every space has."""

from collections.abc import Callable, Iterable
from itertools import islice, repeat
from typing import Any, TypeAlias, TypeVar

from attrs import frozen
from hypothesis import strategies as st
from more_itertools import chunked

from tte.names import NO_NEWS, Name
from tte.space import Space, dense_point

Point = TypeVar("Point")
Element = TypeVar("Element")
Made = TypeVar("Made")

Clauses: TypeAlias = tuple[tuple[Element, ...], ...]

_naturals = st.integers(0, 200) | st.integers(0, 1 << 24)


def elements(space: Space[Any, Element]) -> st.SearchStrategy[Element]:
    return _naturals.map(lambda code: space.decode(code + 1))


def points(space: Space[Point, Any]) -> st.SearchStrategy[Point]:
    """The strategy for the dense points of a `Separable` space."""
    dense_point(space, 0)  # refuse now, if it is not
    return _naturals.map(lambda index: dense_point(space, index))


def open_sets(
    space: Space[Point, Element], make: Callable[[Space[Point, Element], Clauses[Element]], Made]
) -> st.SearchStrategy[Made]:
    """Finite unions of finite intersections: `open_sets(REALS, Open)`."""
    clauses = st.lists(elements(space), min_size=1, max_size=2).map(tuple)
    return st.lists(clauses, max_size=3).map(lambda chosen: make(space, tuple(chosen)))


@frozen
class Disguise:
    """Turns a name into another of the same point: it starts late, and each block is reordered, repeated and padded."""

    delay: int
    order: tuple[int, ...]
    repeats: int
    pause: int

    def __call__(self, name: Iterable[int]) -> Name:
        yield from repeat(NO_NEWS, self.delay)
        for block in chunked(name, len(self.order)):
            yield from (block[position] for position in self.order)
            yield from islice(block, self.repeats)
            yield from repeat(NO_NEWS, self.pause)


def disguises() -> st.SearchStrategy[Disguise]:
    orders = st.integers(1, 8).flatmap(lambda size: st.permutations(range(size))).map(tuple)
    return st.builds(Disguise, st.integers(0, 40), orders, st.integers(0, 2), st.integers(0, 2))


def awkward_names(space: Space[Point, Any], point: Point) -> st.SearchStrategy[Name]:
    return disguises().map(lambda disguise: disguise(space.name(point)))
