"""Two ways to lower the dimension when many independent draws meet only in sums."""

from collections.abc import Sequence
from itertools import combinations

from attrs import evolve
from flint import fmpq

from measures.integration.pieces import Axis, Piece
from spaces.exact import intervals
from spaces.exact.deciding import rough_bounds
from spaces.exact.elementary import sqrt
from spaces.exact.graph import Node, in_order
from spaces.exact.number import Real, as_real, real
from spaces.exact.primitives import ADD, DIVIDE, MULTIPLY, NEGATE, SUBTRACT, Primitive
from spaces.symbolic.logarithms import monomials
from spaces.symbolic.products import Kind, factorise, is_constant
from spaces.symbolic.rational import as_rational_functions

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
            terms = [Real(weight) * term for term, weight in monomials(polynomial, algebra.generators)]
            return [evolve(rest, factors=rest.factors + factorise(term)) for term in terms]
    return None


def merge_normals(piece: Piece) -> list[Piece] | None:
    """Standard normal draws y and z that appear only as y + c z act together as √(1 + c²) y."""
    parents = frozenset().union(*(axis.parents for axis in piece.axes))
    normals = [
        axis.variable
        for axis, side in zip(piece.axes, piece.box, strict=True)
        if side == (None, None) and id(axis.variable) not in parents and _is_standard_normal(axis)
    ]
    if len(normals) < 2:
        return None
    slopes = _slopes([*(guard.margin for guard in piece.guards), *(f.expression for f in piece.factors)], normals)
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


def _slopes(roots: Sequence[Real], variables: Sequence[Real]) -> list[list[Real]]:
    """For each variable, its coefficient in each largest subexpression that is affine, with constant coefficients."""
    forms: dict[int, dict[int, Real]] = {}
    largest = {id(root): root for root in roots}
    for node in in_order(roots, is_constant):
        if node.is_variable or not node.has_variables:
            forms[id(node)] = {id(node): real(1)} if node.is_variable else {}
        elif all(id(x) in forms for x in node.operands) and (terms := _affine_step(node)) is not None:
            form = forms[id(node)] = {}
            for operand, weight in terms:
                for key, slope in forms[id(operand)].items():
                    form[key] = form.get(key, 0) + weight * slope
        else:
            largest.update((id(x), as_real(x)) for x in node.operands)
    return [[forms[key].get(id(x), real(0)) for key in largest if forms.get(key)] for x in variables]


def _affine_step(node: Node) -> list[tuple[Node, Real]] | None:
    operation, x, y = node.operation, as_real(node.operands[0]), as_real(node.operands[-1])
    if operation is ADD or operation is SUBTRACT:
        return [(x, real(1)), (y, real(1 if operation is ADD else -1))]
    if operation is NEGATE:
        return [(x, real(-1))]
    if (operation is MULTIPLY or operation is DIVIDE) and not y.has_variables:
        return [(x, y if operation is MULTIPLY else 1 / y)]
    return [(y, x)] if operation is MULTIPLY and not x.has_variables else None


def _ratio(xs: Sequence[Real], ys: Sequence[Real]) -> Real | None:
    """c, on proof that x = c y for every pair."""
    pivot = next((k for k, y in enumerate(ys) if intervals.absolute(rough_bounds(y)).lo > 0), None)
    if pivot is None or all(x.rational == 0 for x in xs):
        return None
    algebra = as_rational_functions([x * ys[pivot] - y * xs[pivot] for x, y in zip(xs, ys, strict=True)])
    return xs[pivot] / ys[pivot] if algebra and all(ratio.top.is_zero() for ratio in algebra.ratios) else None
