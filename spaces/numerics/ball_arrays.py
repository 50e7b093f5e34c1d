"""Ball arithmetic on arrays of doubles, for large grids: ten times as fast as Arb, and good for about twelve digits.

Only +, -, × and ÷ are trusted, which IEEE 754 rounds to within u = 2⁻⁵³ of the result; exp and log are built from
those. Each radius is enlarged to cover its own rounding, and underflow. Overflow or a bad domain leaves nan or ∞.
"""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import arb
from numpy.typing import NDArray

from spaces.exact.assume_range import CONFINED
from spaces.exact.primitives import ADD, DIVIDE, MULTIPLY, NEGATE, SUBTRACT, Primitive, by_squaring
from spaces.exact.transcendental import EXP, LOG, LOG_GUMBEL

Array: TypeAlias = NDArray[np.float64]

_U, _TINY, _OUTWARD = 2.0**-53, 2.0**-500, 1 + 2.0**-45
_LN2_HIGH, _LN2_LOW = float.fromhex("0x1.62e42feep-1"), float.fromhex("0x1.a39ef35793c76p-33")
_EXP_SERIES = [1 / math.factorial(k) for k in range(14, -1, -1)]
_ATANH_SERIES = [2 / (2 * k + 1) for k in range(11, -1, -1)]
_SAFE_ROWS = 512  # so many mantissas cannot underflow together


class BallArray(NamedTuple):
    """Midpoints and radii."""

    mid: Array
    rad: Array

    def __add__(self, other: Any) -> Any:
        return add(self, other)

    def __sub__(self, other: "BallArray") -> "BallArray":
        return add(self, negate(other))

    def __neg__(self) -> "BallArray":
        return negate(self)

    def __mul__(self, other: Any) -> Any:
        return multiply(self, other)

    def __truediv__(self, other: "BallArray") -> "BallArray":
        return multiply(self, reciprocal(other))


def from_balls(balls: NDArray[np.object_]) -> BallArray:
    mid, rad = (np.asarray(np.frompyfunc(part, 1, 1)(balls), np.float64) for part in (arb.mid, arb.rad))
    return _rounded(mid, rad + 2 * _U * abs(mid))


def to_balls(x: BallArray) -> NDArray[np.object_]:
    return np.asarray(np.frompyfunc(arb, 2, 1)(x.mid, x.rad))


def _rounded(mid: Array, rad: Array) -> BallArray:
    """The balls, widened for a midpoint that was rounded once."""
    total = abs(mid)
    total *= _U
    total += rad
    total += _TINY
    total *= _OUTWARD
    return BallArray(mid, total)


def add(x: BallArray, y: BallArray) -> BallArray:
    return _rounded(x.mid + y.mid, x.rad + y.rad)


def negate(x: BallArray) -> BallArray:
    return BallArray(-x.mid, x.rad)


def multiply(x: BallArray, y: BallArray) -> BallArray:
    return _rounded(x.mid * y.mid, abs(x.mid) * y.rad + (abs(y.mid) + y.rad) * x.rad)


def _spread(x: BallArray) -> Array:
    """r / (|m| - r), which bounds both the relative change in 1/x and the change in log |x|. Infinite if x may be 0."""
    return x.rad / np.maximum(abs(x.mid) - x.rad, 0)


def reciprocal(x: BallArray) -> BallArray:
    mid = 1 / x.mid
    return _rounded(mid, abs(mid) * _spread(x))


def _horner(coefficients: list[float], x: Array) -> Array:
    total = np.full_like(x, coefficients[0])
    for coefficient in coefficients[1:]:
        total *= x
        total += coefficient
    return total


def exp(x: BallArray) -> BallArray:
    """2^k e^r with |r| < 0.35. Horner's rule errs by 29 u e^|r| and the reduction by u, under 64 u of the result."""
    clipped = np.maximum(x.mid, -400)  # the clipped and the true ball are then both within underflow of zero
    k = np.rint(np.nan_to_num(np.minimum(clipped, 800)) / math.log(2))
    mid = np.ldexp(_horner(_EXP_SERIES, clipped - k * _LN2_HIGH - k * _LN2_LOW), k.astype(np.int32))
    return _rounded(mid, mid * np.where(x.rad <= 1, x.rad * (1 + x.rad) + 64 * _U, np.inf))


def _log_of_parts(mantissa: Array, exponent: NDArray[np.integer], rad: Array) -> BallArray:
    """k log 2 + 2 atanh(s) with |s| < 0.172. The series errs by under 32 u of at most 0.35."""
    is_low = mantissa < math.sqrt(0.5)
    near_one, k = np.where(is_low, 2 * mantissa, mantissa), exponent - is_low
    s = (near_one - 1) / (near_one + 1)
    whole = k * (_LN2_HIGH + _LN2_LOW)
    return _rounded(whole + s * _horner(_ATANH_SERIES, s * s), rad + _U * (12 + 2 * abs(whole)))


def log_size(x: BallArray) -> BallArray:
    """log |x|."""
    return _log_of_parts(*np.frexp(abs(x.mid)), _spread(x))


def log(x: BallArray) -> BallArray:
    return log_size(BallArray(np.where(x.mid > 0, x.mid, np.nan), x.rad))


def log_size_of_product(x: BallArray) -> BallArray:
    """log |Π x| over the first axis. Exponents are added exactly, so each row costs one rounding."""
    mantissas, exponents = np.frexp(abs(x.mid))
    product, exponent = np.ones_like(mantissas[:1]), exponents.sum(axis=0, keepdims=True, dtype=np.int64)
    for start in range(0, len(mantissas), _SAFE_ROWS):
        product, carry = np.frexp(product * mantissas[start : start + _SAFE_ROWS].prod(axis=0, keepdims=True))
        exponent += carry
    rows = len(mantissas)
    rad = (_spread(x).sum(axis=0, keepdims=True) + 1.01 * _U * rows) * (1 + 2 * _U * rows)
    return _log_of_parts(product, exponent, rad)


def total(x: BallArray) -> BallArray:
    """The sum over the first axis, in pairs, so that rounding grows only with the logarithm of its length."""
    leftovers = []
    while (half := len(x.mid) // 2) > 0:
        if len(x.mid) % 2:
            leftovers.append(BallArray(x.mid[-1:], x.rad[-1:]))
        x = add(BallArray(x.mid[:half], x.rad[:half]), BallArray(x.mid[half : 2 * half], x.rad[half : 2 * half]))
    return reduce(add, leftovers, x)


def power(x: BallArray, exponent: int) -> BallArray:
    """x^exponent, for an exponent of at least 1."""
    return by_squaring(x, exponent, multiply)


_OPERATIONS: dict[Primitive, Callable[..., BallArray]] = {
    ADD: add,
    SUBTRACT: BallArray.__sub__,
    NEGATE: negate,
    MULTIPLY: multiply,
    DIVIDE: BallArray.__truediv__,
    CONFINED: lambda x, low, high: x,
    EXP: exp,
    LOG: log,
    LOG_GUMBEL: lambda x: x - exp(x),
}


def on_doubles(primitive: Primitive) -> Callable[..., BallArray] | None:
    if (exponent := primitive.exponent) is not None:
        return lambda x: power(x, exponent)
    return _OPERATIONS.get(primitive)
