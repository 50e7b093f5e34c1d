"""A density given by one formula on each of finitely many boxes, and zero elsewhere."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise, product
from typing import NamedTuple

from attrs import frozen
from flint import fmpq

from measures.densities.squares import complete_squares
from measures.optimisation.charts import Chart, Ends
from spaces import Real
from spaces.exact.derivatives import LOG_ABS
from spaces.exact.graph import in_order, shape_of
from spaces.exact.logarithms import Weighted, log_terms, summands, weighted_sum
from spaces.exact.number import apply, as_real, substitute
from spaces.exact.primitives import MULTIPLY, POWER
from spaces.exact.transcendental import ACOS, ASIN, LOG, LOG1P, LOG_GAMMA


class Piece(NamedTuple):
    box: tuple[Ends, ...]
    formula: Real


@frozen(eq=False)
class Density:
    """With respect to length, area or volume: formula / total. The boxes do not overlap."""

    variables: Sequence[Real]
    pieces: Sequence[Piece]
    total: Real
    is_scalar: bool
    """Whether the measure's values are numbers rather than tuples."""

    def in_terms_of(self, variables: Sequence[Real]) -> "Density":
        formulas = substitute((piece.formula for piece in self.pieces), zip(self.variables, variables, strict=True))
        pieces = [Piece(piece.box, formula) for piece, formula in zip(self.pieces, formulas, strict=True)]
        return Density(variables, pieces, self.total, self.is_scalar)


def domain_margins(formula: Real) -> Iterator[Real]:
    """What must not be negative for the formula to be defined. Taking logarithms can hide that."""
    for node in in_order([formula], lambda node: not node.has_variables):
        if node.has_variables and node.operands and (x := as_real(node.operands[0])).has_variables:
            if node.operation in (LOG, LOG_GAMMA, POWER) or getattr(node.operation, "degree", None):
                yield x
            elif node.operation in (LOG1P, ASIN, ACOS):
                yield from (1 + x,) if node.operation is LOG1P else (1 + x, 1 - x)


def logarithm_terms(formula: Real) -> list[Weighted]:
    """The summands of the logarithm of a formula that is not negative, though its factors may be."""
    merged: dict[Hashable, Weighted] = {}
    for whole, weight in log_terms(formula):
        for term, share in _multiplied_out(whole):
            term = apply(LOG_ABS, as_real(term.operands[0])) if term.operation is LOG else term
            merged[shape_of(term)] = term, weight * share + merged.get(shape_of(term), (term, 0))[1]
    return list(merged.values())


def _multiplied_out(term: Real) -> list[Weighted]:
    """(a - 1) log(x b) holds a term -log b, which has to meet its like for their sum to be bounded near b = 0."""
    if term.operation is not MULTIPLY or not term.has_variables or term.operands[1].operation is not LOG:
        return [(term, fmpq(1))]
    exponent, base = as_real(term.operands[0]), as_real(term.operands[1].operands[0])
    logarithms = logarithm_terms(base)
    return [
        (log, u * v * x.rational) if x.rational is not None else (x * log, u * v)
        for x, u in summands(exponent)
        for log, v in logarithms
    ]


def log_formula(chart: Chart, formula: Real, *, constants: bool = True) -> Real:
    """The logarithm in the chart's coordinates, in the form that is easiest to bound."""
    terms = complete_squares(logarithm_terms(chart.express(formula)), chart.coordinates)
    return weighted_sum((term, weight) for term, weight in terms if weight and (constants or term.has_variables))


def overlay(pieces: Sequence[Piece]) -> Iterator[tuple[tuple[Ends, ...], list[Piece]]]:
    """Boxes that do not overlap, each with the pieces that cover it. Raises `Undecided` if two ends may be equal."""
    grids = [_grid([piece.box[axis] for piece in pieces]) for axis in range(len(pieces[0].box))]
    for cells in product(*grids):
        if covering := set.intersection(*(members for _, members in cells)):
            yield tuple(side for side, _ in cells), [pieces[index] for index in sorted(covering)]


def side_by_side(first: Density, second: Density) -> Iterator[tuple[tuple[Ends, ...], Real | None, Real | None]]:
    """Boxes, each with both normalised formulas in the first's variables. None is zero."""
    own, others = (
        [Piece(piece.box, piece.formula / density.total) for piece in density.pieces]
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
