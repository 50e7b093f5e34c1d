"""Derivatives of a graph, as graphs: the chain rule, with one rule for each primitive.

At a kink of `abs`, `minimum` or `maximum`, the interval evaluator encloses every slope between the one-sided ones, so
the mean value theorem still holds for a first derivative. Higher derivatives there are unbounded, and no ball, box or
series is finite.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeAlias

from flint import arb, arb_series

from spaces.exact import primitives, transcendental
from spaces.exact.assume_range import CONFINED
from spaces.exact.elementary import cos, cosh, exp, log, pi, sin, sinh, sqrt
from spaces.exact.graph import in_order
from spaces.exact.intervals import NAN, NOTHING, ONE, WHOLE_LINE, Interval, absolute
from spaces.exact.number import Real, apply, as_real, real
from spaces.exact.polygamma import compose, derivative_of
from spaces.exact.precision import with_terms
from spaces.exact.primitives import NotSmooth, Primitive
from spaces.exact.transcendental import analytic
from spaces.symbolic.matrices import symmetric

_Partial: TypeAlias = Callable[[Real, Real, Real], Real]  # of the operand x, the value y, and the slope of x


def derivative(expression: Real, variable: Real) -> Real:
    """The partial derivative, valid where the expression is defined. It is exactly 0 if the variable is absent."""
    slopes = {id(variable): real(1)}
    for node in in_order([expression], lambda node: not node.has_variables):
        inner = [slopes.get(id(operand)) for operand in node.operands]
        if any(slope is not None for slope in inner):
            terms = [_chain(as_real(node), index, slope) for index, slope in enumerate(inner) if slope is not None]
            total = sum(terms[1:], terms[0])
            if total.rational != 0:
                slopes[id(node)] = total
    return slopes.get(id(expression), real(0))


def gradient(expression: Real, variables: Sequence[Real]) -> list[Real]:
    return [derivative(expression, x) for x in variables]


def hessian(expression: Real, variables: Sequence[Real]) -> list[list[Real]]:
    return symmetric([gradient(slope, variables[: i + 1]) for i, slope in enumerate(gradient(expression, variables))])


def _chain(node: Real, index: int, slope: Real) -> Real:
    """What one operand's slope adds to the node's."""
    operation, operands = node.operation, [as_real(operand) for operand in node.operands]
    assert isinstance(operation, Primitive)
    x, other = operands[index], operands[index - 1]
    if operation in (primitives.ADD, CONFINED) or (operation is primitives.SUBTRACT and index == 0):
        return slope
    if operation is primitives.SUBTRACT or operation is primitives.NEGATE:
        return -slope
    if operation is primitives.MULTIPLY:
        return other if other.rational == 0 else slope * other
    if operation is primitives.DIVIDE:
        return slope / other if index == 0 else -(slope * other) / x**2
    if operation is primitives.POWER:
        return slope * other * x ** (other - 1) if index == 0 else slope * node * log(other)
    if operation is primitives.MAXIMUM or operation is primitives.MINIMUM:
        return slope * (1 + apply(SIGN, x - other if operation is primitives.MAXIMUM else other - x)) / 2
    if operation.exponent is not None:
        return operation.exponent * slope * (x if operation.exponent == 2 else x ** (operation.exponent - 1))
    if operation.degree is not None:
        return slope / (operation.degree * node ** (operation.degree - 1))
    if (next_order := derivative_of(operation)) is not None:
        return slope * apply(next_order, x)
    if operation in _RULES:
        return _RULES[operation](x, node, slope)
    return slope * apply(_partial(operation, index), *operands)


def _is_nonzero(x: arb) -> bool:
    return x > 0 or x < 0


SIGN = analytic(
    "sign",
    lambda x: 0 * x + (1 if x.real > 0 else -1),
    lambda x: Interval(ONE if x.lo > 0 else -ONE, -ONE if x.hi < 0 else ONE),
    smooth_at=_is_nonzero,
    series=lambda x: arb_series([1 if x[0] > 0 else -1]),
)
_SPIKE = analytic(
    "spike",
    lambda x: 0 * x,
    lambda x: NOTHING if x.excludes_zero else WHOLE_LINE,
    smooth_at=_is_nonzero,
)
LOG_ABS = analytic(
    "log",
    lambda x: (x if x.real > 0 else -x).log(),
    lambda x: transcendental.LOG.interval(absolute(x)),
    smooth_at=lambda x: x.is_finite() and _is_nonzero(x),
    series=lambda x: (x if x[0] > 0 else -x).log(),
    values={1: 0, -1: 0},
)

_RULES: dict[Primitive, _Partial] = {
    primitives.ABS: lambda x, y, slope: slope * apply(SIGN, x),
    SIGN: lambda x, y, slope: slope * apply(_SPIKE, x),
    _SPIKE: lambda x, y, slope: slope * y,
    transcendental.EXP: lambda x, y, slope: slope * y,
    transcendental.EXPM1: lambda x, y, slope: slope * exp(x),
    transcendental.LOG_GUMBEL: lambda x, y, slope: slope * (1 - exp(x)),
    transcendental.LOG: lambda x, y, slope: slope / x,
    LOG_ABS: lambda x, y, slope: slope / x,
    transcendental.LOG1P: lambda x, y, slope: slope / (1 + x),
    transcendental.SIN: lambda x, y, slope: slope * cos(x),
    transcendental.COS: lambda x, y, slope: -slope * sin(x),
    transcendental.TAN: lambda x, y, slope: slope * (1 + y**2),
    transcendental.ASIN: lambda x, y, slope: slope / sqrt(1 - x**2),
    transcendental.ACOS: lambda x, y, slope: -slope / sqrt(1 - x**2),
    transcendental.ATAN: lambda x, y, slope: slope / (1 + x**2),
    transcendental.SINH: lambda x, y, slope: slope * cosh(x),
    transcendental.COSH: lambda x, y, slope: slope * sinh(x),
    transcendental.TANH: lambda x, y, slope: slope / cosh(x) ** 2,
    transcendental.ERF: lambda x, y, slope: slope * (2 / sqrt(pi)) * exp(-(x**2)),
    transcendental.ERFC: lambda x, y, slope: slope * (-2 / sqrt(pi)) * exp(-(x**2)),
}


@lru_cache(maxsize=256)
def _partial(primitive: Primitive, index: int) -> Primitive:
    """The derivative of a primitive that has no rule, read off its Taylor series."""

    def coefficients(terms: int, *operands: arb) -> list[arb]:
        def expand() -> arb_series:
            return primitive.series(*(arb_series([x, int(k == index)]) for k, x in enumerate(operands)))

        series = with_terms(terms + 1, expand)
        return [(k + 1) * series[k + 1] for k in range(terms)]

    def ball(*operands: arb) -> arb:
        try:
            return coefficients(1, *operands)[0]
        except NotSmooth:
            return NAN

    def series(*operands: arb_series) -> arb_series:
        if any(x.length() > 1 for k, x in enumerate(operands) if k != index):
            raise NotSmooth
        return compose(coefficients(operands[index].prec, *(x[0] for x in operands)), operands[index])

    def interval(*operands: Interval) -> Interval:
        return Interval.around(ball(*(x.ball() for x in operands)))

    return Primitive(f"slope of {primitive.name}", ball, interval, series=series)
