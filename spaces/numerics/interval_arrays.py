"""Intervals and complex rectangles in doubles, for all rows of a long table at once.

As in `ball_arrays`, only IEEE 754's four operations are trusted: each result is moved outward past its rounding. A
pole, a cut or a bad domain leaves nan, which every later operation keeps.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from flint import acb

from spaces.exact.intervals import Interval, down, up
from spaces.exact.primitives import ADD, DIVIDE, MULTIPLY, NEGATE, SUBTRACT, Primitive, by_squaring
from spaces.exact.transcendental import EXP, LOG
from spaces.numerics import ball_arrays
from spaces.numerics.ball_arrays import Array, BallArray

_ULP, _TINY, _HUGE = 2.0**-52, 2.0**-500, 2.0**300
_BLURRED_BITS = range(32, 100)  # of accuracy: too narrow for doubles to resolve, and yet not a point


class NeedsArb(Exception):
    """Doubles would give bounds that no cut could tighten, or lack an operation."""


class IntervalArray(NamedTuple):
    lo: Array
    hi: Array


class RectangleArray(NamedTuple):
    real: IntervalArray
    imag: IntervalArray


_ZERO = IntervalArray(np.zeros(1), np.zeros(1))  # the imaginary part of a real number, which costs no arithmetic


def _outward(lo: Array, hi: Array) -> IntervalArray:
    if (lo > _HUGE).any() or (hi < -_HUGE).any():
        raise NeedsArb
    return IntervalArray(lo - (abs(lo) * _ULP + _TINY), hi + (abs(hi) * _ULP + _TINY))


def _resolved(x: IntervalArray) -> IntervalArray:
    """The intervals, unless one is too near zero for an operation that magnifies what is there."""
    if (_about_zero(x).hi < 1 / _HUGE).any():
        raise NeedsArb
    return x


def intervals_of(values: Sequence[Interval]) -> IntervalArray:
    return _outward(*np.array([(float(lo), float(hi)) for lo, hi in values]).T.copy())


def on_real_axis(x: IntervalArray) -> RectangleArray:
    return RectangleArray(x, _ZERO)


def _unless(is_bad: Any, x: IntervalArray) -> IntervalArray:
    return IntervalArray(np.where(is_bad, np.nan, x.lo), np.where(is_bad, np.nan, x.hi))


def _add(x: IntervalArray, y: IntervalArray) -> IntervalArray:
    return x if y is _ZERO else y if x is _ZERO else _outward(x.lo + y.lo, x.hi + y.hi)


def _negate(x: IntervalArray) -> IntervalArray:
    return x if x is _ZERO else IntervalArray(-x.hi, -x.lo)


def multiply(x: IntervalArray, y: IntervalArray) -> IntervalArray:
    if x is _ZERO or y is _ZERO:
        return _ZERO
    corners = [a * b for a in x for b in y]
    return _outward(reduce(np.minimum, corners), reduce(np.maximum, corners))


def _square(x: IntervalArray) -> IntervalArray:
    if x is _ZERO:
        return x
    least, most = np.maximum(np.maximum(x.lo, -x.hi), 0), np.maximum(x.hi, -x.lo)
    lo, hi = _outward(least * least, most * most)
    return IntervalArray(np.maximum(lo, 0), hi)


def _reciprocal(x: IntervalArray) -> IntervalArray:
    lo, hi = _unless(~((x.lo > 0) | (x.hi < 0)), _resolved(x))
    return _outward(1 / hi, 1 / lo)


def _increasing(function: Callable[[BallArray], BallArray], x: IntervalArray) -> IntervalArray:
    low, high = (function(BallArray(end, np.zeros_like(end))) for end in x)
    return _outward(low.mid - low.rad, high.mid + high.rad)


def _exp(x: IntervalArray) -> IntervalArray:
    lo, hi = _increasing(ball_arrays.exp, IntervalArray(*(np.clip(end, -700, 700) for end in x)))
    return IntervalArray(np.maximum(lo, 0), np.where(x.hi > 700, np.inf, hi))


def log(x: IntervalArray) -> IntervalArray:
    """The logarithm, where it is defined."""
    lo, hi = _increasing(ball_arrays.log, _resolved(x))
    return IntervalArray(np.where(x.lo <= 0, -np.inf, lo), np.where(x.hi == np.inf, np.inf, hi))


def total(x: IntervalArray) -> Interval:
    """The sum of the rows, which is unbounded if one is nan."""
    low, high = (ball_arrays.total(BallArray(end, np.zeros_like(end))) for end in x)
    return Interval(down(ball_arrays.to_balls(low).item()), up(ball_arrays.to_balls(high).item()))


def is_nan(x: IntervalArray | RectangleArray) -> bool:
    return any(map(is_nan, x)) if isinstance(x, RectangleArray) else bool(np.isnan(x.lo).any() or np.isnan(x.hi).any())


def _halved(x: IntervalArray) -> IntervalArray:
    return _outward(x.lo / 2, x.hi / 2)


def _norm(z: RectangleArray) -> IntervalArray:
    return _add(_square(z.real), _square(z.imag))


def log_modulus(z: RectangleArray) -> IntervalArray:
    return _halved(log(_norm(z)))


def _complex_add(z: RectangleArray, w: RectangleArray) -> RectangleArray:
    return RectangleArray(*map(_add, z, w))


def _complex_negate(z: RectangleArray) -> RectangleArray:
    return RectangleArray(*map(_negate, z))


def _complex_multiply(z: RectangleArray, w: RectangleArray) -> RectangleArray:
    (a, b), (c, d) = z, w
    return RectangleArray(_add(multiply(a, c), _negate(multiply(b, d))), _add(multiply(a, d), multiply(b, c)))


def _complex_square(z: RectangleArray) -> RectangleArray:
    cross = multiply(*z)
    return RectangleArray(_add(_square(z.real), _negate(_square(z.imag))), _add(cross, cross))


def _complex_reciprocal(z: RectangleArray) -> RectangleArray:
    inverse = _reciprocal(_norm(z))
    return RectangleArray(multiply(z.real, inverse), multiply(_negate(z.imag), inverse))


def _about_zero(x: IntervalArray) -> IntervalArray:
    size = np.maximum(x.hi, -x.lo)
    return IntervalArray(-size, size)


def _complex_exp(z: RectangleArray) -> RectangleArray:
    """|sin y| ≤ |y| and 1 - y² / 2 ≤ cos y ≤ 1, which are close since every box meets the real axis."""
    if z.imag is _ZERO:
        return on_real_axis(_exp(z.real))
    size, angle, one = _exp(z.real), _about_zero(z.imag), np.ones(1)
    cosine = _add(IntervalArray(one, one), _negate(_halved(_square(angle))))
    return RectangleArray(
        *(multiply(size, IntervalArray(*(np.clip(end, -1, 1) for end in wave))) for wave in (cosine, angle))
    )


def _complex_log(z: RectangleArray) -> RectangleArray:
    """The logarithm in the right half plane, where |arg z| ≤ |y| / x."""
    return RectangleArray(_unless(~(z.real.lo > 0), log_modulus(z)), _about_zero(multiply(z.imag, _reciprocal(z.real))))


_REAL: dict[Primitive, Callable[..., Any]] = {
    ADD: _add,
    SUBTRACT: lambda x, y: _add(x, _negate(y)),
    NEGATE: _negate,
    MULTIPLY: multiply,
    DIVIDE: lambda x, y: multiply(x, _reciprocal(y)),
    EXP: _exp,
    LOG: log,
}
_COMPLEX: dict[Primitive, Callable[..., Any]] = {
    ADD: _complex_add,
    SUBTRACT: lambda z, w: _complex_add(z, _complex_negate(w)),
    NEGATE: _complex_negate,
    MULTIPLY: _complex_multiply,
    DIVIDE: lambda z, w: _complex_multiply(z, _complex_reciprocal(w)),
    EXP: _complex_exp,
    LOG: _complex_log,
}


def _converted(x: Interval | acb | IntervalArray | RectangleArray) -> IntervalArray | RectangleArray:
    if isinstance(x, (IntervalArray, RectangleArray)):
        return x
    if (x.real if isinstance(x, acb) else x.ball()).rel_accuracy_bits() in _BLURRED_BITS:
        raise NeedsArb
    if isinstance(x, Interval):
        return intervals_of([x])
    real = _unless(not x.is_finite(), intervals_of([Interval.around(x.real)]))
    return RectangleArray(real, _ZERO if x.imag.is_zero() else intervals_of([Interval.around(x.imag)]))


def in_bulk(primitive: Primitive, is_complex: bool, on_scalars: Callable[..., Any]) -> Callable[..., Any]:
    """The operation on operands of which any may be a whole column."""
    quick = (_COMPLEX if is_complex else _REAL).get(primitive)
    if primitive.exponent:
        square, times = (_complex_square, _complex_multiply) if is_complex else (_square, multiply)
        quick = partial(
            by_squaring, exponent=primitive.exponent, times=lambda x, y: square(x) if x is y else times(x, y)
        )

    def operate(*operands: Any) -> Any:
        if not any(isinstance(x, (IntervalArray, RectangleArray)) for x in operands):
            return on_scalars(*operands)
        if quick is None:
            raise NeedsArb
        return quick(*map(_converted, operands))

    return operate
