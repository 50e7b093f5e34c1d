"""How an expression grows as variables t₁, t₂, … run over [1, ∞): an arithmetic of power laws with interval scales.

A `Growth` says that the value lies in offset + scale · Π tₖ^pₖ · Π e^(rₖ (tₖ - 1)) at every such t. The exact offset
lets 1 - x cancel as x tends to 1. Since each base is at least 1, any exponent may be raised if the scale is widened to
hold 0. Exponential decay is recorded as a power law, by e^(-c t) ≤ e^(-c) t^(-c).
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, reduce
from typing import NamedTuple

from flint import arb, fmpq

from spaces.exact import intervals
from spaces.exact.assume_range import CONFINED
from spaces.exact.evaluators import Program
from spaces.exact.intervals import (
    INFINITY,
    NONNEGATIVE,
    NOTHING,
    ONE,
    UNIT,
    WHOLE_LINE,
    ZERO,
    Interval,
    down,
    exponent_of,
    up,
)
from spaces.exact.number import apply, variable
from spaces.exact.primitives import (
    ABS,
    ADD,
    DIVIDE,
    MAXIMUM,
    MINIMUM,
    MULTIPLY,
    NEGATE,
    POWER,
    SUBTRACT,
    Compound,
    Primitive,
)
from spaces.exact.transcendental import COSH, EXP, EXPM1, LOG, LOG1P, LOG_GAMMA, LOG_GUMBEL, SINH
from spaces.numerics.formulas import Constants, Formulas
from spaces.numerics.integrand import interval_power
from spaces.symbolic.derivatives import derivative

NOUGHT = fmpq(0)
_LOG_POWER = 64  # log t ≤ 64 t^(1/64) / e
_MAX_EXPONENT_BITS = 256


class Growth(NamedTuple):
    values: Interval  # by plain interval arithmetic, which sometimes knows more
    scale: Interval
    orders: tuple[fmpq, ...]  # every pₖ, then every rₖ
    offset: fmpq = NOUGHT
    floor: "Growth | None" = None  # a lower bound on the term, with other orders, where its own scale reaches 0


def bounded(values: Interval, size: int) -> Growth:
    return Growth(values, values, (NOUGHT,) * size)


def exactly(value: fmpq, size: int) -> Growth:
    return Growth(Interval.around(value), NOTHING, (NOUGHT,) * size, value)


def _is_exact(x: Growth) -> bool:
    return x.scale.lo.is_zero() and x.scale.hi.is_zero()


def _raised(x: Growth, orders: tuple[fmpq, ...]) -> Interval:
    return x.scale if x.orders == orders else x.scale.hull(NOTHING)


def _checked(values: Interval, x: Growth | None) -> Growth | None:
    """The growth, tightened by plain bounds on its values, and they by it. None if it says no more than they do."""
    if x is None or x.offset.height_bits() > 4096:
        return None
    scale = x.scale
    if max(x.orders) <= 0:
        values = values.meet(intervals.add(Interval.around(x.offset), _raised(x, (NOUGHT,) * len(x.orders))))
    if not x.offset:
        signs = Interval(ZERO if values.lo >= 0 else WHOLE_LINE.lo, ZERO if values.hi <= 0 else WHOLE_LINE.hi)
        scale = scale.meet(signs if any(x.orders) else values)
    return None if values.is_bounded and not scale.is_bounded else x._replace(values=values, scale=scale)


def without_offset(x: Growth) -> Growth:
    if not x.offset:
        return x
    total = add(x._replace(offset=NOUGHT), bounded(Interval.around(x.offset), len(x.orders)))
    return _checked(x.values, total) or bounded(x.values, len(x.orders))


def add(x: Growth, y: Growth) -> Growth:
    values, offset = intervals.add(x.values, y.values), x.offset + y.offset
    if _is_exact(x) or _is_exact(y):
        term = y if _is_exact(x) else x
        return Growth(values, term.scale, term.orders, offset, term.floor if offset >= 0 else None)
    orders = tuple(map(max, x.orders, y.orders))
    floor = None if orders in (x.orders, y.orders) and not (x.floor or y.floor) else _mean(x.floor or x, y.floor or y)
    return Growth(values, intervals.add(_raised(x, orders), _raised(y, orders)), orders, offset, floor)


def _mean(x: Growth, y: Growth) -> Growth | None:
    """x + y ≥ √(x y), which is what shows x / (x + y) to be integrable where both are small."""
    if x.offset or y.offset or not (x.scale.lo > 0 and y.scale.lo > 0):
        return None
    orders = tuple((p + q) / 2 for p, q in zip(x.orders, y.orders, strict=True))
    return _floor(x.scale.hull(y.scale), orders)


def _floor(scale: Interval, orders: Iterable[fmpq]) -> Growth | None:
    return Growth(NONNEGATIVE, Interval(scale.lo, INFINITY), tuple(orders)) if scale.lo > 0 else None


def times(x: Growth, factor: fmpq) -> Growth:
    by = Interval.around(factor)
    floor = times(x.floor, factor) if x.floor and factor > 0 else None
    return Growth(intervals.multiply(x.values, by), intervals.multiply(x.scale, by), x.orders, x.offset * factor, floor)


def multiply(x: Growth, y: Growth) -> Growth:
    if _is_exact(x) or _is_exact(y):
        return times(y, x.offset) if _is_exact(x) else times(x, y.offset)
    values = intervals.multiply(x.values, y.values)
    if x.offset and y.offset and max(x.orders + y.orders) <= 0:
        rest = multiply(x._replace(offset=NOUGHT, values=WHOLE_LINE), y)
        return add(times(y, x.offset), rest)._replace(values=values)
    x, y = without_offset(x), without_offset(y)
    orders = tuple(p + q for p, q in zip(x.orders, y.orders, strict=True))
    floor, low, other = None, x.floor or x, y.floor or y
    if (x.floor or y.floor) and low.scale.lo > 0:
        floor = _floor(intervals.multiply(low.scale, other.scale), map(operator.add, low.orders, other.orders))
    return Growth(values, intervals.multiply(x.scale, y.scale), orders, NOUGHT, floor)


def power(x: Growth, exponent: fmpq) -> Growth:
    """x^exponent. If the exponent is not whole, x is taken to be at least 0."""
    if exponent == 1:
        return x
    if exponent == -1 and _is_exact(x) and x.offset:
        return exactly(1 / x.offset, len(x.orders))
    values = interval_power(x.values if exponent.q == 1 else x.values.meet(NONNEGATIVE), exponent)
    if x.offset and exponent in (2, 3, 4) and max(x.orders) <= 0:
        return reduce(multiply, [x] * int(exponent.p))._replace(values=values)
    top, low = without_offset(x), None
    if x.floor and exponent < 0 and not top.scale.lo > 0:
        x, low = x.floor, top
    else:
        x, low = top, top.floor if exponent > 0 else None

    def raised(y: Growth, is_positive: bool) -> tuple[Interval, tuple[fmpq, ...]]:
        scale = intervals.maximum(y.scale, NOTHING) if is_positive else y.scale
        return interval_power(scale, exponent), tuple(p * exponent for p in y.orders)

    floor = _floor(*raised(low, True)) if low and low.scale.hi > 0 else None
    found = Growth(values, *raised(x, exponent.q > 1), NOUGHT, floor)
    return _checked(values, found) or bounded(values, len(x.orders))


def rational_above(x: arb) -> fmpq | None:
    """A short rational that is at least x, or None if x is huge."""
    if not x.is_finite() or (size := exponent_of(x)) > _MAX_EXPONENT_BITS:
        return None if not x < 0 else fmpq(-1 << _MAX_EXPONENT_BITS)
    shift = min(max(32 - size, 0), _MAX_EXPONENT_BITS)
    return fmpq(up(up(x * (1 << shift)).ceil()).unique_fmpz() or 0, 1 << shift)


def exponential(x: Growth, trades: bool = False) -> Growth:
    """exp(x). If it `trades`, decay along one axis may be bought with growth along another: e^(-c s) ≤ 1 / (c s)."""
    values, count = EXP.interval(x.values), len(x.orders) // 2
    most, floor = rational_above(x.scale.hi), None
    is_line = 1 in x.orders[:count] and sum(map(bool, x.orders)) == 1
    if is_line and (fall := rational_above(-x.scale.lo)) is not None:
        rates = (-fall * order for order in x.orders[:count])
        floor = _floor(Interval.around(arb(x.offset - fall).exp()), (*[NOUGHT] * count, *rates))
    if most is not None and max(x.orders) > 0:
        scale = Interval(ZERO, up((arb(most) + x.offset).exp()))
        if most < 0 and min(x.orders) >= 0:
            # Of the growing bases, keep a power of each tₖ: e^(r (t - 1)) ≥ t^r.
            orders = [most * (p + r) for p, r in zip(x.orders[:count], x.orders[count:], strict=True)]
            return Growth(values, scale, (*orders, *[NOUGHT] * count), NOUGHT, floor)
        if most < 0 and trades:
            scale = Interval(ZERO, up(arb(x.offset).exp() / -most))
            return Growth(values, scale, tuple(-order for order in x.orders))
        growing = [k for k, order in enumerate(x.orders) if order > 0]
        if most > 0 and len(growing) == 1 and growing[0] < count and x.orders[growing[0]] <= 1:
            orders = [most if k == count + growing[0] else NOUGHT for k in range(2 * count)]
            return Growth(values, scale, tuple(orders), NOUGHT, floor)
    return _smooth(EXP, x, values)


def _logarithm(x: Growth) -> Growth | None:
    if x.offset == 1 and max(x.orders) <= 0:
        return _smooth(LOG, x, LOG.interval(x.values))
    x, size = without_offset(x), len(x.orders)
    if not x.scale.hi > 0:
        return None
    total = bounded(LOG.interval(x.scale), size)
    for k, order in enumerate(x.orders):
        if order:
            exponent, most = (fmpq(1, _LOG_POWER), arb(_LOG_POWER // 2)) if k < size // 2 else (fmpq(1), ONE)
            orders = tuple(exponent if j == k % (size // 2) else NOUGHT for j in range(size))
            total = add(total, times(Growth(NONNEGATIVE, Interval(ZERO, most), orders), order))
    return total


def _real_power(x: Growth, y: Growth) -> Growth | None:
    if not x.values.lo >= 0:
        return None
    if _is_exact(y):
        return power(x, y.offset)
    if not y.values.is_bounded and x.values.lo > 0 and (logarithm := _logarithm(x)) is not None:
        return exponential(multiply(y, logarithm._replace(values=LOG.interval(x.values))))
    x = without_offset(x)
    most = [rational_above(intervals.multiply(y.values, Interval.around(order)).hi) for order in x.orders]
    orders = tuple(order for order in most if order is not None)
    if len(orders) < len(most) or not x.scale.hi > 0:
        return None
    return Growth(WHOLE_LINE, intervals.multiply(POWER.interval(x.scale.meet(NONNEGATIVE), y.values), UNIT), orders)


def _log_gamma(x: Growth) -> Growth | None:
    """log Γ(x) / x increases from 1 on, so far enough out 1 / Γ beats any exponential."""
    if not x.values.lo >= 2:
        return None
    x, least = without_offset(x), down(x.values.lo.lgamma() / x.values.lo)
    return Growth(WHOLE_LINE, intervals.multiply(x.scale, Interval(least, INFINITY)), x.orders)


def _log_gumbel(x: Growth) -> Growth:
    """x - exp(x) ≤ -|x|."""
    x = times(x, fmpq(-1)) if x.scale.lo > 0 else x
    return Growth(WHOLE_LINE, Interval(-INFINITY, x.scale.hi), x.orders, x.offset)


def _smooth(primitive: Primitive, x: Growth, values: Interval) -> Growth:
    """f(a + δ) = f(a) + f′ δ, if f(a) is rational: so that sin(x) / x and 1 - exp(-x) are understood near 0."""
    if any(x.orders) and max(x.orders) <= 0 and x.values.is_bounded:
        reach = x.values.hull(Interval.around(x.offset)).ball()
        image, slope = _slope(primitive).on_balls(reach)
        if image.is_finite() and slope.is_finite() and (value := primitive.exact(x.offset)) is not None:
            return Growth(values, intervals.multiply(x.scale, Interval.around(slope)), x.orders, value)
    return bounded(values, len(x.orders))


def _homogeneous(primitive: Primitive) -> Callable[..., Growth]:
    def evaluate(*operands: Growth) -> Growth:
        plain = [*map(without_offset, operands)]
        orders = tuple(max(column) for column in zip(*(x.orders for x in plain), strict=True))
        return Growth(WHOLE_LINE, primitive.interval(*(_raised(x, orders) for x in plain)), orders)

    return evaluate


def _plus(x: Growth, amount: int) -> Growth:
    return add(x, exactly(fmpq(amount), len(x.orders)))


def _hyperbolic(sign: int) -> Callable[[Growth], Growth]:
    return lambda x: add(times(exponential(x), fmpq(1, 2)), times(exponential(times(x, fmpq(-1))), fmpq(sign, 2)))


_RULES: dict[Primitive, Callable[..., Growth | None]] = {
    ADD: add,
    SUBTRACT: lambda x, y: add(x, times(y, fmpq(-1))),
    NEGATE: lambda x: times(x, fmpq(-1)),
    MULTIPLY: multiply,
    DIVIDE: lambda x, y: multiply(x, power(y, fmpq(-1))),
    POWER: _real_power,
    EXP: exponential,
    EXPM1: lambda x: _plus(exponential(x), -1),
    LOG: _logarithm,
    LOG1P: lambda x: _logarithm(_plus(x, 1)),
    LOG_GAMMA: _log_gamma,
    LOG_GUMBEL: lambda x: _log_gumbel(x) if x.scale.excludes_zero and max(x.orders) > 0 else None,
    CONFINED: lambda x, low, high: x if max(x.orders) <= 0 else None,
    COSH: _hyperbolic(1),
    SINH: _hyperbolic(-1),
    **{primitive: _homogeneous(primitive) for primitive in (ABS, MAXIMUM, MINIMUM)},
}


def on_growth(primitive: Primitive) -> Callable[..., Growth]:
    def evaluate(*operands: Growth) -> Growth:
        values, size = primitive.interval(*(x.values for x in operands)), len(operands[0].orders)
        if primitive in _RULES:
            found = _RULES[primitive](*operands)
        elif isinstance(primitive, Compound):
            found = primitive.growth(*operands)
        elif primitive.exponent or primitive.degree:
            found = power(operands[0], fmpq(primitive.exponent or 1, primitive.degree or 1))
        else:
            found = _smooth(primitive, operands[0], values) if len(operands) == 1 else None
        return _checked(values, found) or bounded(values, size)

    return evaluate


def growth_of(formulas: Formulas, inputs: Sequence[Growth]) -> list[list[Growth]]:
    """The growth of each formula, by row."""
    size = len(inputs[0].orders)

    def constants(numbers: Constants) -> list[Growth]:
        pairs = zip(numbers.numbers, numbers.values("interval"), strict=True)
        return [bounded(y, size) if x.rational is None else exactly(x.rational, size) for x, y in pairs]

    operations = formulas.by_row([*map(on_growth, formulas.program.primitives)])
    return formulas.run(operations, [*inputs, *map(constants, formulas.columns), *constants(formulas.constants)])


def range_near(function: Formulas, end: fmpq, width: fmpq) -> Interval:
    """The range of a function of end + width / t. It is finite where intervals meet 0 × ∞, as in x log x near 0."""
    side = Interval.around(end).hull(Interval.around(end + width))
    return growth_of(function, [Growth(side, Interval.around(width), (fmpq(-1), NOUGHT), end)])[0][0].values


@lru_cache(maxsize=64)
def _slope(primitive: Primitive) -> Program:
    x = variable()
    value = apply(primitive, x)
    return Program([value, derivative(value, x)], [x])
