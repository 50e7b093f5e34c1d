"""A density given by one formula on each of finitely many boxes, and zero elsewhere."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from attrs import frozen

from spaces import Real
from spaces.exact.evaluators import Program
from spaces.exact.intervals import power_of_two
from spaces.exact.number import substitute
from spaces.exact.refining import likely_cause, narrow
from spaces.exact.sources import Aim, Source
from spaces.numerics.objective import sharpen
from spaces.symbolic.reparametrisation import Ends
from tte.errors import Undecided

_SPARE_BITS = 32  # for a mode or a covariance, whose errors a sharp peak magnifies


class DensityPiece(NamedTuple):
    box: tuple[Ends, ...]
    formula: Real


@frozen(eq=False)
class Density:
    """The density formula / total, with respect to length, area or volume. The boxes do not overlap."""

    variables: Sequence[Real]
    pieces: Sequence[DensityPiece]
    total: Real
    is_scalar: bool
    """Whether the measure's values are numbers rather than tuples."""

    def in_terms_of(self, variables: Sequence[Real]) -> "Density":
        formulas = substitute((piece.formula for piece in self.pieces), zip(self.variables, variables, strict=True))
        pieces = [DensityPiece(piece.box, formula) for piece, formula in zip(self.pieces, formulas, strict=True)]
        return Density(variables, pieces, self.total, self.is_scalar)


def overlay(pieces: Sequence[DensityPiece]) -> Iterator[tuple[tuple[Ends, ...], list[DensityPiece]]]:
    """Boxes that do not overlap, each with the pieces that cover it. Raises `Undecided` if two ends may be equal."""
    grids = [_grid([piece.box[axis] for piece in pieces]) for axis in range(len(pieces[0].box))]
    for cells in product(*grids):
        if covering := set.intersection(*(members for _, members in cells)):
            yield tuple(side for side, _ in cells), [pieces[index] for index in sorted(covering)]


def side_by_side(first: Density, second: Density) -> Iterator[tuple[tuple[Ends, ...], Real | None, Real | None]]:
    """Boxes, each with both normalised formulas in the first's variables. None is zero."""
    own, others = (
        [DensityPiece(piece.box, piece.formula / density.total) for piece in density.pieces]
        for density in (first, second.in_terms_of(first.variables))
    )
    for box, covering in overlay([*own, *others]):
        p, q = (next((x.formula for x in covering if any(x is y for y in side)), None) for side in (own, others))
        yield box, p, q


def _grid(sides: Sequence[Ends]) -> list[tuple[Ends, set[int]]]:
    cuts: list[Real] = []
    for end in sorted(end for side in sides for end in side if end is not None):
        if not cuts or cuts[-1] < end:
            cuts.append(end)

    def covers(side: Ends, low: Real | None, high: Real | None) -> bool:
        starts = side[0] is None or (low is not None and side[0] <= low)
        return starts and (side[1] is None or (high is not None and high <= side[1]))

    cells = pairwise([None, *cuts, None])
    return [(cell, {index for index, side in enumerate(sides) if covers(side, *cell)}) for cell in cells]


def sharpen_constants(densities: Sequence[Density], sources: Sequence[Source], bits: int, aim: Aim) -> Iterator[None]:
    """Refine the normalisers, which may be tiny and so need relative accuracy, and then the other sources."""
    for density in densities:
        known = yield from narrow(density.total, relative=power_of_two(-bits), aim=aim)
        if not known.lo > 0 or not known.is_bounded:
            raise Undecided(f"a density could not be normalised: {likely_cause(density.total)}")
    done = Program([density.total for density in densities]).sources
    for cause in sharpen([source for source in sources if source not in done], bits + _SPARE_BITS):
        aim.cause = cause
        yield None
