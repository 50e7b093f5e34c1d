"""Interval arithmetic on exact endpoints. Unlike a ball, an interval stays tight when wide, and may be unbounded.

An operation encloses its values on the part of the input where it is defined, and raises if there is no such part.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from flint import arb, fmpq

from spaces.exact.literals import coprime_fraction, read_rational
from spaces.exact.precision import MAX_PRECISION
from tte.enclosure import Enclosure
from tte.errors import DomainError

INFINITY, MINUS_INFINITY, ZERO, ONE, NAN = arb.pos_inf(), arb.neg_inf(), arb(0), arb(1), arb.nan()

MAX_EXPONENT = 2 * MAX_PRECISION
"""An endpoint beyond 2 to the power ±this is moved outward when it becomes a `Fraction`."""

_FAR = arb(1 << 64)  # Arb gives up on the exponential of a huge number, but its value here still bounds one side


def down(ball: arb) -> arb:
    """An exact number at or below all of the ball."""
    end = ball.lower()
    return MINUS_INFINITY if end.is_nan() else end


def up(ball: arb) -> arb:
    """An exact number at or above all of the ball."""
    end = ball.upper()
    return INFINITY if end.is_nan() else end


class Interval(NamedTuple):
    """[lo, hi], with ends of radius zero, which therefore compare exactly. Always lo < +∞ and hi > -∞."""

    lo: arb
    hi: arb

    @staticmethod
    def around(value: arb | fmpq | int) -> "Interval":
        ball = value if isinstance(value, arb) else arb(value)
        return Interval(down(ball), up(ball))

    @staticmethod
    def between(lo: Fraction | float, hi: Fraction | float) -> "Interval":
        """The interval with these ends, rounded outward at the working precision. A float must be infinite."""
        return Interval(
            MINUS_INFINITY if isinstance(lo, float) else down(arb(read_rational(lo))),
            INFINITY if isinstance(hi, float) else up(arb(read_rational(hi))),
        )

    @property
    def is_bounded(self) -> bool:
        return self.lo.is_finite() and self.hi.is_finite()

    @property
    def excludes_zero(self) -> bool:
        return self.lo > 0 or self.hi < 0

    @property
    def width(self) -> arb:
        return up(self.hi - self.lo)

    @property
    def magnitude(self) -> arb:
        """The greatest absolute value."""
        return max(self.hi, self.lo.neg(exact=True))

    def ball(self) -> arb:
        return self.lo.union(self.hi) if self.is_bounded else NAN

    def meet(self, other: "Interval") -> "Interval":
        """The intersection, which has lo > hi if it is empty."""
        (lo, hi), (other_lo, other_hi) = self, other
        return Interval(other_lo if other_lo > lo else lo, other_hi if other_hi < hi else hi)

    def hull(self, other: "Interval") -> "Interval":
        return Interval(min(self.lo, other.lo), max(self.hi, other.hi))

    def enclosure(self) -> Enclosure:
        return Enclosure(_fraction(self.lo, -1), _fraction(self.hi, 1))

    def fits_fractions(self) -> bool:
        """Whether `enclosure` keeps both ends as they are."""
        return all(end.is_finite() and abs(exponent_of(end)) <= MAX_EXPONENT for end in self)


WHOLE_LINE, NONNEGATIVE, UNIT = Interval(MINUS_INFINITY, INFINITY), Interval(ZERO, INFINITY), Interval(ZERO, ONE)
SIGNED_UNIT, NOTHING = Interval(-ONE, ONE), Interval(ZERO, ZERO)


def exponent_of(number: arb) -> int:
    """The least e with |midpoint| < 2^e, or 0 for zero. Safe on exponents too large for any float."""
    mantissa, exponent = number.mid().man_exp()
    return int(exponent) + int(mantissa).bit_length()


def power_of_two(exponent: int) -> arb:
    return arb((1, exponent))


def _fraction(end: arb, outward: int) -> Fraction | float:
    if not end.is_finite():
        return outward * math.inf
    top, shift = end.man_exp()
    mantissa, exponent = int(top), int(shift)
    size, sign = exponent + mantissa.bit_length(), 1 if mantissa > 0 else -1
    if size > MAX_EXPONENT:
        return outward * math.inf if sign == outward else Fraction(sign << MAX_EXPONENT)
    if size < -MAX_EXPONENT:
        return coprime_fraction(sign, 1 << MAX_EXPONENT) if sign == outward else Fraction(0)
    return Fraction(mantissa << exponent) if exponent >= 0 else coprime_fraction(mantissa, 1 << -exponent)


def add(x: Interval, y: Interval) -> Interval:
    return Interval(down(x.lo + y.lo), up(x.hi + y.hi))


def negate(x: Interval) -> Interval:
    return Interval(x.hi.neg(exact=True), x.lo.neg(exact=True))


def subtract(x: Interval, y: Interval) -> Interval:
    return Interval(down(x.lo - y.hi), up(x.hi - y.lo))


def _times(a: arb, b: arb) -> arb:
    return ZERO if a.is_zero() or b.is_zero() else a * b  # an infinite end stands for large finite numbers


def multiply(x: Interval, y: Interval) -> Interval:
    if x.lo >= ZERO and y.lo >= ZERO:
        return Interval(down(x.lo * y.lo), up(_times(x.hi, y.hi)))
    corners = [_times(a, b) for a in x for b in y]
    return Interval(min(map(down, corners)), max(map(up, corners)))


def reciprocal(x: Interval) -> Interval:
    if x.lo.is_zero() and x.hi.is_zero():
        raise DomainError("division by zero")
    if x.lo < ZERO < x.hi:
        return WHOLE_LINE
    return Interval(down(1 / x.hi), up(1 / x.lo))  # 1/0 is nan, which rounds outward to infinity


def divide(x: Interval, y: Interval) -> Interval:
    if x.lo >= ZERO and y.lo > ZERO and y.hi.is_finite():
        return Interval(down(x.lo / y.hi), up(x.hi / y.lo) if x.hi.is_finite() else INFINITY)
    return multiply(x, reciprocal(y))


def absolute(x: Interval) -> Interval:
    return Interval(max(x.lo, x.hi.neg(exact=True), ZERO), x.magnitude)


def minimum(x: Interval, y: Interval) -> Interval:
    return Interval(min(x.lo, y.lo), min(x.hi, y.hi))


def maximum(x: Interval, y: Interval) -> Interval:
    return Interval(max(x.lo, y.lo), max(x.hi, y.hi))


def within(name: str, x: Interval, domain: Interval, *, closed: bool = True) -> Interval:
    """The part of x that lies in the operation's domain."""
    part = x.meet(domain)
    if part.lo > part.hi or (not closed and (part.hi == domain.lo or part.lo == domain.hi)):
        raise DomainError(f"{name} is not defined on {x.enclosure()}")
    return part


def monotone(
    name: str,
    function: Callable[[arb], arb],
    *,
    domain: Interval = WHOLE_LINE,
    image: Interval = WHOLE_LINE,
    closed: bool = True,
    increasing: bool = True,
) -> Callable[[Interval], Interval]:
    """The interval form of a monotone function that takes its values in `image`."""

    def on_interval(x: Interval) -> Interval:
        part = x if domain is WHOLE_LINE else within(name, x, domain, closed=closed)
        least, most = part if increasing else reversed(part)
        low = function(least) if least.is_finite() else NAN
        high = low if most == least else function(most) if most.is_finite() else NAN
        if not low.is_finite() and abs(least) > _FAR and (least > 0) == increasing:
            low = function(_FAR if increasing else -_FAR)
        if not high.is_finite() and abs(most) > _FAR and (most < 0) == increasing:
            high = function(-_FAR if increasing else _FAR)
        return Interval(down(low), up(high)).meet(image)

    return on_interval
