"""Two ways to lower the dimension when many independent draws meet only in sums."""

from collections.abc import Sequence
from itertools import combinations

from attrs import evolve
from flint import fmpq

from measures.integration.pieces import Axis, Piece
from spaces.exact import intervals
from spaces.exact.deciding import rough_bounds
from spaces.exact.elementary import sqrt
from spaces.exact.graph import symbol_of
from spaces.exact.number import Real, real
from spaces.exact.primitives import Primitive
from spaces.symbolic.affine import affine_parts
from spaces.symbolic.products import Kind, factorise
from spaces.symbolic.rational import as_rational_functions, monomial

_MAX_TERMS, _MAX_POWER = 200, 8


def expand_sums(piece: Piece) -> list[Piece] | None:
    """E (x + y + z)² = E x² + 2 E x E y + ⋯, if one polynomial factor is all that ties three or more draws."""
    for factor in piece.factors:
        if len(factor.variables) < 3 or factor.kind is not Kind.WHOLE or factor.columns:
            continue
        rest = evolve(piece, factors=tuple(other for other in piece.factors if other is not factor))
        if not 0 < factor.weights[0] <= _MAX_POWER or any(factor.variables <= group for group in rest.groups()):
            continue
        algebra = as_rational_functions([factor.expression ** Real(factor.weights[0])])
        if algebra and not algebra.divisors and 1 < len(polynomial := algebra.ratios[0].top) <= _MAX_TERMS:
            terms = [monomial(weight, algebra.generators, powers) for powers, weight in polynomial.terms()]
            return [evolve(rest, factors=rest.factors + factorise(term)) for term in terms]
    return None


def merge_normals(piece: Piece) -> list[Piece] | None:
    """Standard normal draws y and z that appear only as y + c z act together as √(1 + c²) y."""
    parents = frozenset().union(*(axis.parents for axis in piece.axes))
    normals = [
        axis.variable
        for axis, side in zip(piece.axes, piece.box, strict=True)
        if side == (None, None) and symbol_of(axis.variable) not in parents and _is_standard_normal(axis)
    ]
    if len(normals) < 2:
        return None
    parts = affine_parts([*(guard.margin for guard in piece.guards), *(f.expression for f in piece.factors)], normals)
    slopes = [[part[place] for part in parts] for place in range(len(normals))]
    for (y, first), (z, second) in combinations(zip(normals, slopes, strict=True), 2):
        if (ratio := _ratio(second, first)) is not None:
            merged = piece.substituted([(y, sqrt(1 + ratio**2) * y), (z, real(0))])
            return [merged.without(next(k for k, x in enumerate(piece.variables) if x is z))]
    return None


def _is_standard_normal(axis: Axis) -> bool:
    """A density on the whole line that is a constant times exp(-x² / 2) can be no other."""
    varying = [factor for factor in axis.density if factor.variables]
    if len(varying) != 1 or (factor := varying[0]).kind is not Kind.EXPONENTIAL or factor.weights != (fmpq(-1, 2),):
        return False
    x = factor.expression
    return isinstance(x.operation, Primitive) and x.operation.exponent == 2 and x.operands[0] is axis.variable


def _ratio(xs: Sequence[Real], ys: Sequence[Real]) -> Real | None:
    """c, on proof that x = c y for every pair."""
    pivot = next((k for k, y in enumerate(ys) if intervals.absolute(rough_bounds(y)).lo > 0), None)
    if pivot is None or all(x.rational == 0 for x in xs):
        return None
    algebra = as_rational_functions([x * ys[pivot] - y * xs[pivot] for x, y in zip(xs, ys, strict=True)])
    return xs[pivot] / ys[pivot] if algebra and all(ratio.top.is_zero() for ratio in algebra.ratios) else None
