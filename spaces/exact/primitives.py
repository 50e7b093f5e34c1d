"""The operations of the expression graph, each defined here once for every evaluator: arithmetic and order."""

import operator
from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar

from attrs import frozen
from flint import acb, arb, arb_series, fmpq

from spaces.exact import intervals
from spaces.exact.intervals import NAN, NONNEGATIVE, NOTHING, ZERO, Interval, down, up
from tte.errors import DomainError

Value = TypeVar("Value")
Ball = TypeVar("Ball", arb, acb)

MAX_EXACT_BITS = 1 << 14
"""A rational result longer than this is kept as a graph: exact arithmetic can double its length at each step."""

NAN_BOX = acb(NAN, NAN)


class NotSmooth(ArithmeticError):
    """A Taylor series was asked for where the operation may have none."""


def no_series(*operands: arb_series) -> arb_series:
    raise NotSmooth


@frozen(eq=False, repr=False)
class Primitive:
    """One operation.

    `ball` and `box` must give a non-finite result unless the operation is defined (for a box: holomorphic) on all
    of the input. `series` raises `NotSmooth` or gives non-finite terms. `exact` gives None for "not rational".
    """

    name: str
    ball: Callable[..., arb]
    interval: Callable[..., Interval]
    box: Callable[..., acb] = lambda *operands: NAN_BOX
    series: Callable[..., arb_series] = no_series
    exact: Callable[..., fmpq | None] = lambda *operands: None
    exponent: int | None = None  # set on whole powers, which algebra can see through
    degree: int | None = None  # set on roots

    def __repr__(self) -> str:
        return self.name


@frozen(eq=False, repr=False, kw_only=True)
class Compound(Primitive):
    """An operation that stands for a whole computation, and so brings its own rules for the numerics."""

    grid: Callable[..., Any]
    """On arrays of balls: the operands, and then whether doubles may be used."""
    growth: Callable[..., Any]
    breadth: int = 1
    """The numbers that it holds for each point of a grid."""
    is_sharp: bool = False
    """Whether its value may vary over many orders of magnitude."""
    is_positive: bool = False
    """Whether it is positive wherever it is defined."""


def _ring_operation(name: str, operation: Callable[..., Any], interval: Callable[..., Interval]) -> Primitive:
    return Primitive(name, operation, interval, operation, operation, operation)


ADD = _ring_operation("+", operator.add, intervals.add)
SUBTRACT = _ring_operation("-", operator.sub, intervals.subtract)
MULTIPLY = _ring_operation("*", operator.mul, intervals.multiply)
NEGATE = _ring_operation("negate", operator.neg, intervals.negate)


def _divide_exactly(x: fmpq, y: fmpq) -> fmpq:
    if not y:
        raise DomainError("division by zero")
    return x / y


def _divide_series(x: arb_series, y: arb_series) -> arb_series:
    if not (y[0] > 0 or y[0] < 0):  # flint would cancel common zeros, and lose terms
        raise NotSmooth
    return x / y


DIVIDE = Primitive("/", operator.truediv, intervals.divide, operator.truediv, _divide_series, _divide_exactly)


def _larger_series(x: arb_series, y: arb_series) -> arb_series:
    if not (x[0] > y[0] or x[0] < y[0]):
        raise NotSmooth
    return x if x[0] > y[0] else y


def _order_operation(name: str, sign: int, interval: Callable[..., Interval]) -> Primitive:
    def on_boxes(x: acb, y: acb) -> acb:
        gap = sign * (x - y).real
        return NAN_BOX if not (x.is_finite() and y.is_finite()) else x if gap > 0 else y if gap < 0 else NAN_BOX

    return Primitive(
        name,
        arb.max if sign > 0 else arb.min,
        interval,
        on_boxes,
        lambda x, y: sign * _larger_series(sign * x, sign * y),
        max if sign > 0 else min,
    )


MAXIMUM = _order_operation("maximum", 1, intervals.maximum)
MINIMUM = _order_operation("minimum", -1, intervals.minimum)
ABS = Primitive("abs", abs, intervals.absolute, lambda x: MAXIMUM.box(x, -x), lambda x: _larger_series(x, -x), abs)


def by_squaring(x: Value, exponent: int, times: Callable[[Any, Any], Any] = operator.mul) -> Value:
    """x to a power of at least 1, in any arithmetic."""
    result = x
    for digit in bin(exponent)[3:]:
        result = times(result, result)
        result = times(result, x) if digit == "1" else result
    return result


@lru_cache(maxsize=4096)
def whole_power(exponent: int) -> Primitive:
    """x to a fixed positive whole power."""

    def on_interval(x: Interval) -> Interval:
        if exponent % 2 == 0:
            x = intervals.absolute(x)
        lo, hi = (end**exponent if end.is_finite() else end for end in x)
        return Interval(max(down(lo), ZERO) if x.lo >= 0 else down(lo), up(hi))

    def on_ball(x: Ball) -> Ball:
        result = x * x if exponent == 2 else x**exponent
        # Arb's own power is nan on a ball centred at zero.
        return result if result.is_finite() or exponent >> 64 else by_squaring(x, exponent)

    def exactly(x: fmpq) -> fmpq | None:
        if x.q == 1 and abs(x.p) <= 1:
            return x if exponent % 2 else x * x
        return x**exponent if (x.height_bits() - 1) * exponent <= MAX_EXACT_BITS else None

    return Primitive("power", on_ball, on_interval, on_ball, lambda x: by_squaring(x, exponent), exactly, exponent)


def _power_interval(x: Interval, y: Interval) -> Interval:
    if y.lo == y.hi and y.lo.is_integer() and 0 < abs(y.lo) < 1 << 32:
        size = whole_power(abs(int(y.lo.unique_fmpz() or 0))).interval(x)
        return size if y.lo > 0 else intervals.reciprocal(size)
    if x.lo < 0 and (not y.is_bounded or y.ball().contains_integer()):
        return _power_of_any_sign(x, y)
    base = intervals.within("a power with a fractional exponent", x, NONNEGATIVE)
    if base.hi.is_zero():
        if y.hi < 0:
            raise DomainError("division by zero: a negative power of zero")
        return NOTHING if y.lo > 0 else intervals.UNIT
    logarithm = intervals.monotone("log", arb.log)(base)
    return intervals.monotone("exp", arb.exp, image=NONNEGATIVE)(intervals.multiply(y, logarithm))


def _power_of_any_sign(x: Interval, y: Interval) -> Interval:
    """The exponent may be whole, and then a negative base is in the domain."""
    size = _power_interval(intervals.absolute(x), y)
    return size.hull(intervals.negate(size))


def _power_series(x: arb_series, y: arb_series) -> arb_series:
    if not x[0] > 0:
        raise NotSmooth
    return (y * x.log()).exp()


POWER = Primitive(
    "power",
    lambda x, y: x**y if x > 0 and y.is_finite() else NAN,
    _power_interval,
    lambda x, y: (y * x.log(analytic=True)).exp(),
    _power_series,
    lambda x, y: whole_power(int(y.p)).exact(x) if y.q == 1 and y > 0 else None,
)
