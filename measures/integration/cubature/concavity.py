"""Log-concavity: its proof from the formulas of some factors, and the bound that it gives on a far box.

Regression likelihoods are built from exp, log and squares by the rules of disciplined convex programming. Those of the
Beta and gamma laws are not, and rest on two facts. By Hölder's inequality, log B(u, v) is convex. And
u log v - log Γ(u) is concave, since the determinant of its Hessian is (u ψ′(u) - 1) / v² > 0.
"""

from collections.abc import Sequence
from enum import Flag, auto
from itertools import combinations_with_replacement
from operator import mul
from typing import NamedTuple

from attrs import evolve
from flint import acb, arb, fmpq

from measures.integration.cubature.tails import power_law_bounds
from spaces.exact import intervals
from spaces.exact.graph import Node, in_order
from spaces.exact.intervals import WHOLE_LINE, ZERO, Interval
from spaces.exact.number import apply, as_real
from spaces.exact.primitives import ADD, DIVIDE, MULTIPLY, NEGATE, POWER, SUBTRACT, Primitive
from spaces.exact.transcendental import EXP, LOG_GAMMA
from spaces.numerics.ascent import ascend
from spaces.numerics.boxes import Side
from spaces.numerics.formulas import Formulas
from spaces.numerics.gauss_legendre import volume
from spaces.numerics.growth import NOUGHT, rational_above
from spaces.numerics.integrand import Integrand, is_sharp
from spaces.numerics.log_density import VALUE, VALUE_AND_GRADIENT, LogDensity
from spaces.symbolic.affine import is_constant
from spaces.symbolic.products import Factor, Kind, merged
from spaces.symbolic.rational import rational_constant
from spaces.symbolic.stirling import gamma_argument, is_gamma, with_gamma_ratios
from tte.errors import DomainError

_DECAY = 8  # asked of an infinite side, over a length equal to its distance from 0: it must beat the other factors


class ConcaveSplit(NamedTuple):
    """An integrand as a product of two."""

    concave: LogDensity
    rest: Integrand


class _Is(Flag):
    """What is proved of an expression, in each row of the data."""

    UNKNOWN = 0
    CONVEX = auto()
    CONCAVE = auto()
    LOG_CONVEX = auto()
    FIXED = auto()
    AFFINE = CONVEX | CONCAVE


class _Curvature:
    def __init__(self, integrand: Integrand, box: Sequence[Side]) -> None:
        self._integrand, self._sides = integrand, [side.interval() for side in box]

    def sign(self, x: Node) -> int:
        """1 if it is nowhere negative, or else -1 if nowhere positive, or else 0."""
        formulas = Formulas([as_real(x)], self._integrand.variables, self._integrand.table)
        rows: list[Interval] = formulas.on("interval", self._sides)[0]
        return 1 if all(row.lo >= 0 for row in rows) else -1 if all(row.hi <= 0 for row in rows) else 0

    def shape(self, x: Node) -> _Is:
        found = {id(name): _Is.AFFINE for name in self._integrand.variables}
        for node in in_order([x], is_constant):
            operands = [found[id(operand)] for operand in node.operands if node.has_variables]
            if id(node) not in found:
                is_fixed = all(_Is.FIXED in operand for operand in operands)
                found[id(node)] = _Is.FIXED | _Is.AFFINE if is_fixed else self._step(node, operands)
        return found[id(x)]

    def _step(self, node: Node, shapes: list[_Is]) -> _Is:
        operation, pairs = node.operation, [*zip(node.operands, shapes, strict=True)]
        if operation is ADD:
            first, second = (s | _Is.LOG_CONVEX if _Is.FIXED in s and self.sign(x) > 0 else s for x, s in pairs)
            return first & second
        if operation is SUBTRACT:
            return shapes[0] & _mirrored(shapes[1])
        if operation is NEGATE:
            return _mirrored(shapes[0])
        if operation is MULTIPLY and _Is.FIXED in shapes[0]:
            pairs.reverse()
        if (operation is MULTIPLY or operation is DIVIDE) and _Is.FIXED in pairs[1][1]:
            if (shape := pairs[0][1]) == _Is.AFFINE or not shape:
                return shape
            return {1: shape, -1: _mirrored(shape), 0: _Is.UNKNOWN}[self.sign(pairs[1][0])]
        if operation is EXP and _Is.CONVEX in shapes[0]:
            return _Is.CONVEX | _Is.LOG_CONVEX
        is_square = isinstance(operation, Primitive) and operation.exponent == 2
        return _Is.CONVEX if (is_square or operation is LOG_GAMMA) and _Is.AFFINE in shapes[0] else _Is.UNKNOWN

    def is_log_concave(self, factor: Factor) -> bool:
        x, is_direct = factor.expression, factor.weights[0] > 0
        if factor.kind is Kind.EXPONENTIAL:
            return (_Is.CONCAVE if is_direct else _Is.CONVEX) in self.shape(x)
        if x.operation is POWER:
            base, exponent = x.operands
            return (
                _Is.FIXED in self.shape(base) and self.is_positive_affine(base) and _Is.AFFINE in self.shape(exponent)
            )
        return _Is.CONCAVE in self.shape(x) and self.sign(x) > 0 if is_direct else _Is.LOG_CONVEX in self.shape(x)

    def is_positive_affine(self, x: Node) -> bool:
        return _Is.AFFINE in self.shape(x) and self.sign(x) > 0


def _mirrored(shape: _Is) -> _Is:
    convex, concave = _Is.CONVEX in shape, _Is.CONCAVE in shape
    return (_Is.CONCAVE if convex else _Is.UNKNOWN) | (_Is.CONVEX if concave else _Is.UNKNOWN)


def log_concave_part(integrand: Integrand, box: Sequence[Side]) -> ConcaveSplit | None:
    """The factors that are proved log-concave on the box, and the rest. None if none of the first is sharp."""
    try:
        concave, rest = _sorted_out(_Curvature(integrand, box), integrand.factors)
    except DomainError:
        return None
    if not any(map(is_sharp, concave)):
        return None
    others = Integrand(integrand.variables, with_gamma_ratios(merged(rest)))
    return ConcaveSplit(LogDensity(integrand.variables, concave), others)


def _sorted_out(prover: _Curvature, factors: Sequence[Factor]) -> tuple[list[Factor], list[Factor]]:
    concave, rest = list[Factor](), list[Factor]()
    for factor in factors:
        (concave if factor.variables and prover.is_log_concave(factor) else rest).append(factor)
    # Each 1 / Γ(u)^n is log-concave with some to spare, which can make up for another factor.
    spare = {f: -f.weights[0] for f in concave if is_gamma(f) and f.weights[0] < 0}
    for factor in tuple(rest):
        if (replacement := _as_beta(factor, spare) or _as_gamma(factor, spare, prover)) is not None:
            rest.remove(factor)
            concave.append(replacement[0])
            rest += replacement[1:]
    return concave, rest


def _as_beta(factor: Factor, spare: dict[Factor, fmpq]) -> list[Factor] | None:
    """Γ(u + v)^n, if there are Γ(u)^n and Γ(v)^n to divide it by."""
    if not is_gamma(factor) or not (weight := factor.weights[0]) > 0:
        return None
    for pair in combinations_with_replacement(spare, 2):
        is_enough = all(spare[gamma] >= weight * pair.count(gamma) for gamma in pair)
        if is_enough and rational_constant(gamma_argument(factor) - sum(map(gamma_argument, pair))) == 0:
            for gamma in pair:
                spare[gamma] -= weight
            return [factor]
    return None


def _as_gamma(factor: Factor, spare: dict[Factor, fmpq], prover: _Curvature) -> list[Factor] | None:
    """v^(u + c) as v^u and v^c, if there is a Γ(u) to divide each row by."""
    if factor.kind is Kind.EXPONENTIAL or factor.expression.operation is not POWER or not factor.weights[0] > 0:
        return None
    (base, exponent), weight = map(as_real, factor.expression.operands), sum(factor.weights)
    for gamma, left in spare.items():
        shift = rational_constant(exponent - gamma_argument(gamma))
        if shift is not None and left >= weight and prover.is_positive_affine(base):
            spare[gamma] -= weight
            leftover = Factor(Kind.ROOTED, base, tuple(shift * w for w in factor.weights), factor.columns)
            return [
                evolve(factor, expression=apply(POWER, base, gamma_argument(gamma))),
                *([leftover] if shift else []),
            ]
    return None


def tangent_bounds(part: ConcaveSplit, box: Sequence[Side], domain: Sequence[Side]) -> Interval:
    """Bounds on the integral over any part of the box, from L(x) ≤ L(m) + ∇L(m)·(x - m).

    That sees decay which comes only from cancellation, as between Γ(a + b) and Γ(a) Γ(b). It holds for any m, and
    is best near the greatest L in the box, which Newton's method looks for.
    """
    if any(not side.is_bounded and not _is_tail(side) for side in box):
        return WHOLE_LINE
    point = _highest_point(part.concave, box, domain)
    height, *slopes = part.concave.on_boxes(VALUE_AND_GRADIENT, [*map(acb, point)])
    top, decay, sides = Interval.around(height), list[fmpq](), [side.interval() for side in box]
    for side, values, x, slope in zip(box, sides, point, slopes, strict=True):
        outward = rational_above(_outward(side) * slope)
        if outward is None or (not side.is_bounded and outward >= 0):
            return WHOLE_LINE
        decay.append(NOUGHT if side.is_bounded else -outward)
        top = intervals.add(top, intervals.multiply(Interval.around(slope), intervals.subtract(values, Interval(x, x))))
    try:
        rest = part.rest.range_on(sides)
        if rest.is_bounded and all(side.is_bounded for side in box):
            rest = intervals.multiply(rest, Interval.around(volume(box)))
        else:
            rest = power_law_bounds(part.rest, box, domain, decay)
    except DomainError:
        return WHOLE_LINE
    return intervals.multiply(rest, Interval(ZERO, EXP.interval(top).hi))


def _outward(side: Side) -> int:
    return (side.high is None) - (side.low is None)


def _is_tail(side: Side) -> bool:
    return any(end is not None and _outward(side) * end > 0 for end in side)


def _highest_point(concave: LogDensity, box: Sequence[Side], domain: Sequence[Side]) -> list[arb]:
    """Exact coordinates in the box, near where L is greatest once it is tilted up towards the infinite ends."""
    ends = [[arb(end).mid() for end in side if end is not None] for side in box]
    tilts = [ZERO if side.is_bounded else _DECAY / near[0] for side, near in zip(box, ends, strict=True)]
    gain = 0.1 if all(side.is_bounded for side in box) else 1e-4  # an infinite side needs the sign of its slope

    def height(point: Sequence[arb]) -> arb:
        return sum(map(mul, tilts, point), concave.on_boxes(VALUE, [*map(acb, point)])[0])

    return ascend(height, [(near[0] + near[-1]) / 2 for near in ends], box, domain, gain).point
