"""Trees of disjoint open cells: all that Lemma 3, and integration against a bare name, ask of a space.

Open cells leave out their boundaries, where a measure may have mass. So the grid can be shifted: each point is on a
boundary for almost no shift, and by Fubini's theorem the boundaries of a grid shifted at random have no mass.
"""

import heapq
import math
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import count, islice, zip_longest
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar, runtime_checkable

from attrs import frozen
from more_itertools import nth, peekable

from spaces.discrete import Discrete
from spaces.function_spaces import Functions, MapsInto
from spaces.opens import Open
from spaces.products import Cylinder, Product, Sequences
from spaces.real_line import OpenInterval, RealLine
from tte.errors import BadInput
from tte.space import Space

__all__ = ["Cell", "HasCells"]

Clause: TypeAlias = tuple[Any, ...]
News = TypeVar("News")

SHIFT, MARGIN = Fraction(1, 419), Fraction(1, 1 << 48)
"""The grid on which names list their facts. The shift keeps it off the numbers at which people put atoms."""


@frozen(eq=False)
class Cell:
    """The intersection of some subbasis `elements`, and the cells that it splits into: None for a single point."""

    elements: Clause
    parts: Callable[[], Iterable["Cell"]] | None = None

    def as_open(self, space: Space[Any, Any]) -> Open[Any, Any]:
        return Open(space, (self.elements,))


@runtime_checkable
class HasCells(Protocol):
    """A space that can be cut ever finer. With this one method, measures on it can be sampled from their names."""

    def cells(self, shift: Fraction, margin: Fraction, /) -> Iterable[Cell]:
        """The coarsest cells of the grid moved by `shift`, each shrunk by `margin`, or grown if that is negative.

        Siblings, of which there may be infinitely many, are disjoint and lie in their parent. Each point lies, for
        almost every shift, in a chain of cells that close in on it. The shape of the tree depends on neither
        argument, and moving the shift by d moves no boundary further than a margin of d would.
        """


def has_cells(space: Space[Any, Any]) -> bool:
    try:
        whole(space)
    except BadInput:
        return False
    return True


def whole(space: Space[Any, Any], shift: Fraction = SHIFT, margin: Fraction = MARGIN) -> Cell:
    """The root of the tree."""
    if isinstance(space, Discrete):
        return Cell((), lambda: (Cell((point,)) for point in space.points()))
    if isinstance(space, RealLine):
        return Cell((), partial(_halves, -math.inf, math.inf, shift, margin))
    if isinstance(space, Product):
        factors = [whole(factor, shift, margin) for factor in space.factors]
        return interleaved(lambda axis: factors[axis] if axis < len(factors) else None, _cylinders)
    if isinstance(space, Sequences):
        return sequence_cells(whole(space.base, shift, margin))
    if isinstance(space, Functions) and isinstance(space.source, Discrete):
        return _tables(space.source, whole(space.target, shift, margin))
    if isinstance(space, HasCells):
        space.cells(shift, margin)  # a space built on another refuses now, if that one has no cells
        return Cell((), partial(space.cells, shift, margin))
    raise BadInput(f"a measure on {space!r} is known here only by its name, so the space needs a `cells` method")


def _halves(low: Fraction | float, high: Fraction | float, shift: Fraction, margin: Fraction) -> Iterator[Cell]:
    """Bisect, or double the distance from 0 where the interval is unbounded."""
    if isinstance(low, float):
        cut = Fraction(0) if isinstance(high, float) else min(2 * high, Fraction(-1))
    else:
        cut = max(2 * low, Fraction(1)) if isinstance(high, float) else (low + high) / 2
    for a, b in ((low, cut), (cut, high)):
        yield Cell((OpenInterval(a + (shift + margin), b + (shift - margin)),), partial(_halves, a, b, shift, margin))


def sequence_cells(term: Cell) -> Cell:
    return interleaved(lambda axis: term, _cylinders)


def _cylinders(clauses: Sequence[Clause]) -> Clause:
    return tuple(map(Cylinder, zip_longest(*clauses)))


def _tables(source: Discrete[Any], values: Cell) -> Cell:
    """A function on a discrete space is the sequence of its values."""

    def join(clauses: Sequence[Clause]) -> Clause:
        rows = zip(source.points(), clauses, strict=False)
        return tuple(MapsInto((point,), image) for point, clause in rows for image in clause)

    return interleaved(lambda axis: None if nth(source.points(), axis) is None else values, join)


def interleaved(axis: Callable[[int], Cell | None], join: Callable[[Sequence[Clause]], Clause]) -> Cell:
    """The product of the trees axis(0), axis(1), …, up to the first None. Later axes are split later and less."""

    def cell(sides: tuple[Cell, ...], ranks: tuple[int, ...]) -> Cell:
        elements = join([side.elements for side in sides])
        if (following := axis(len(sides))) is not None and all(
            rank >= len(sides) for side, rank in zip(sides, ranks, strict=True) if side.parts
        ):
            sides, ranks = (*sides, following), (*ranks, len(sides))
        waiting = [(rank, -index) for index, rank in enumerate(ranks) if sides[index].parts]
        if not waiting:
            return Cell(elements)
        index = -min(waiting)[1]
        later = (*ranks[:index], ranks[index] + 1, *ranks[index + 1 :])
        return Cell(
            elements, lambda: (cell((*sides[:index], p, *sides[index + 1 :]), later) for p in parts_of(sides[index]))
        )

    return cell((), ())


def parts_of(cell: Cell) -> Iterator[Cell]:
    return iter(cell.parts() if cell.parts else ())


class Visit(NamedTuple):
    """What was found in a cell: a lower bound on its mass, and how much each unit of that mass is worth a look."""

    mass: Fraction
    doubt: float
    state: Any


def heaviest_first(
    root: Cell, found: Visit, visit: Callable[[Cell, Any], Generator[News, None, Visit]], most: int
) -> Generator[News, None, None]:
    """Visit up to `most` cells, each with its parent's state, where mass times doubt is greatest."""
    order = count()
    waiting: list[tuple[float, int, peekable[Cell], Visit, int]] = []

    def wait(cells: "peekable[Cell]", parent: Visit, age: int) -> None:
        """Age counts depth and elder siblings. Without it, an atom or an endless row would take every visit."""
        if parent.mass > 0 and parent.doubt > 0 and cells:
            heapq.heappush(waiting, (-parent.doubt * parent.mass / age, next(order), cells, parent, age))

    wait(peekable(parts_of(root)), found, 1)
    while waiting and most > 0:
        _, _, siblings, parent, age = heapq.heappop(waiting)
        unseen = parent.mass
        for cell in islice(siblings, 2):
            found = yield from visit(cell, parent.state)
            unseen, most = unseen - found.mass, most - 1
            wait(peekable(parts_of(cell)), found, age + 1)
        wait(siblings, parent._replace(mass=unseen), age + 1)
