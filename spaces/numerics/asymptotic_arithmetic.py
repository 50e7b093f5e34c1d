"""Interval arithmetic that keeps track of orders of magnitude, for boxes that reach a pole or infinity.

As σ → 0, plain intervals make S/σ³ - n/σ into ∞ - ∞. Here a value is a monomial in *gauges* (quantities that tend to
0 or ∞ on the box) times an interval, and a sum takes out its dominant monomial: σ⁻³ (S - nσ²) is plainly positive.
As with plain intervals, a result holds wherever the expression is defined.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple, TypeAlias

from flint import arb

from spaces.exact import intervals
from spaces.exact.intervals import NONNEGATIVE, ONE, ZERO, Interval, down, up
from spaces.exact.primitives import ADD, DIVIDE, MULTIPLY, NEGATE, SUBTRACT, Primitive, whole_power
from spaces.exact.transcendental import EXP, LOG, TAN, nth_root
from spaces.symbolic.derivatives import LOG_ABS

_EXACTLY_ONE = Interval(ONE, ONE)
_HALF_LINES = NONNEGATIVE, intervals.negate(NONNEGATIVE)
_MAX_DECAY = 64  # the highest power that stands in for an exponential decay


class Magnitude(NamedTuple):
    bounds: Interval
    sign: int
    """±1 if the value has that sign throughout, even though its bounds may reach 0. Otherwise 0."""


_Powers: TypeAlias = dict[int, int | Fraction]


class _Scaled(NamedTuple):
    powers: _Powers
    rest: Interval


class Magnitudes:
    """The arithmetic, with the gauges of one evaluation."""

    def __init__(self) -> None:
        self.gauges: list[Interval] = []
        self.never_zero: set[int] = set()
        self.ceilings: dict[int, _Scaled] = {}  # for a gauge that is a logarithm, a power that exceeds it
        self.may_jump = False

    def gauged(self, x: Interval, *, never_zero: bool = False) -> _Scaled:
        """A new gauge for a value of one sign that reaches 0 or ∞."""
        size = intervals.absolute(x)
        if x.lo < 0 < x.hi or size.hi.is_zero() or (size.lo > 0 and size.is_bounded):
            return _Scaled({}, x)
        self.gauges.append(size)
        if never_zero or size.lo > 0:
            self.never_zero.add(len(self.gauges) - 1)
        return _Scaled({len(self.gauges) - 1: 1}, _EXACTLY_ONE if x.lo >= 0 else intervals.negate(_EXACTLY_ONE))

    def monomial(self, powers: _Powers) -> Interval:
        product = _EXACTLY_ONE
        for gauge, power in powers.items():
            size, top = self.gauges[gauge], abs(power.numerator)
            size = size if power.denominator == 1 else nth_root(power.denominator).interval(size)
            size = size if top == 1 else whole_power(top).interval(size)
            product = intervals.multiply(product, size if power > 0 else intervals.reciprocal(size))
        return product

    def bounds(self, x: _Scaled) -> Interval:
        return intervals.multiply(self.monomial(x.powers), x.rest) if x.powers else x.rest

    def may_vanish(self, x: _Scaled) -> bool:
        return any(power > 0 and gauge not in self.never_zero for gauge, power in x.powers.items())

    def magnitude(self, x: _Scaled) -> Magnitude:
        """What is known of a value. No sign is given if anything so far might jump, as 1/x does at 0."""
        is_signed = not (self.may_jump or self.may_vanish(x))
        return Magnitude(self.bounds(x), is_signed * ((x.rest.lo > 0) - (x.rest.hi < 0)))

    def operation(self, primitive: Primitive) -> Callable[..., _Scaled]:
        known: dict[Primitive, Callable[..., _Scaled]] = {
            ADD: self.add,
            SUBTRACT: lambda x, y: self.add(x, _negate(y)),
            NEGATE: _negate,
            MULTIPLY: lambda x, y: _Scaled(_combine(x.powers, y.powers, 1), intervals.multiply(x.rest, y.rest)),
            DIVIDE: self.divide,
            EXP: self.exp,
            LOG: partial(self.log, LOG),
            LOG_ABS: partial(self.log, LOG_ABS),
        }
        if (exponent := primitive.exponent) is not None:
            return lambda x: _Scaled(_combine({}, x.powers, exponent), primitive.interval(x.rest))
        if (degree := primitive.degree) is not None:
            return lambda x: self.root(primitive, Fraction(1, degree), x)
        return known.get(primitive) or (lambda *operands: self.plainly(primitive, *operands))

    def plainly(self, primitive: Primitive, *operands: _Scaled) -> _Scaled:
        result = primitive.interval(*map(self.bounds, operands))
        self.may_jump |= primitive is TAN and not result.is_bounded
        return self.gauged(result)

    def add(self, x: _Scaled, y: _Scaled) -> _Scaled:
        """The sum, with the larger monomial taken out, or else one that is never zero."""
        x, y = (self.gauged(z.rest) if z.rest in _HALF_LINES else z for z in (x, y))  # whose monomials say nothing
        ratio = self.monomial(_combine(y.powers, x.powers, -1))
        if self.ceilings and not ratio.is_bounded:
            ratio = ratio.meet(Interval(down(1 / self.at_most(x, y)), self.at_most(y, x)))
        if not ratio.is_bounded and (ratio.lo > 0 or self.may_vanish(x)):
            if not ratio.lo > 0 and self.may_vanish(y):
                return self.gauged(intervals.add(self.bounds(x), self.bounds(y)))
            x, y, ratio = y, x, intervals.reciprocal(ratio)
        rest = intervals.add(x.rest, intervals.multiply(ratio, y.rest))
        return _Scaled(x.powers, rest) if x.powers else self.gauged(rest)

    def divide(self, x: _Scaled, y: _Scaled) -> _Scaled:
        self.may_jump |= y.rest.lo < 0 < y.rest.hi
        return _Scaled(_combine(x.powers, y.powers, -1), intervals.divide(x.rest, y.rest))

    def root(self, primitive: Primitive, power: Fraction, x: _Scaled) -> _Scaled:
        if not x.powers or not x.rest.lo > 0:
            return self.plainly(primitive, x)
        return _Scaled(_combine({}, x.powers, power), primitive.interval(x.rest))

    def log(self, primitive: Primitive, x: _Scaled) -> _Scaled:
        """A power beats a logarithm: t |log t| ≤ √t₀ + t₀² for t ≤ t₀, where t is a gauge or its reciprocal."""
        result = self.plainly(primitive, x)
        if len(x.powers) == 1 and result.powers and x.rest.lo > 0:
            ((gauge, power),) = x.powers.items()
            direction = 1 if self.gauges[gauge].is_bounded else -1
            reach = self.monomial({gauge: direction}).hi
            ceiling = up(reach * LOG.interval(x.rest).magnitude + abs(power.numerator) * (reach.sqrt() + reach * reach))
            self.ceilings[next(iter(result.powers))] = _Scaled({gauge: -direction}, Interval(ZERO, ceiling))
        return result

    def at_most(self, x: _Scaled, y: _Scaled) -> arb:
        """A bound on the ratio of their monomials, with each logarithm on top replaced by its ceiling."""
        powers, factor = _combine(x.powers, y.powers, -1), ONE
        for gauge, ceiling in self.ceilings.items():
            if (power := powers.get(gauge, 0)) > 0:
                powers = _combine(powers, {gauge: -1} | ceiling.powers, power)
                factor *= ceiling.rest.hi ** (arb(power.numerator) / power.denominator)
        return up(factor * self.monomial(powers).hi)

    def exp(self, x: _Scaled) -> _Scaled:
        """A decay beats any power: exp(-z) ≤ exp(-z₀) (z₀/z)^k for z ≥ z₀ ≥ k."""
        exponent = self.bounds(x)
        plain = EXP.interval(exponent)
        if exponent.is_bounded or not exponent.hi <= -1 or not x.powers or not x.rest.is_bounded:
            return self.gauged(plain, never_zero=True)
        decay = int(min(-exponent.hi, arb(_MAX_DECAY)).mid().floor().unique_fmpz() or 1)
        ceiling = up(plain.hi * self.monomial(x.powers).lo ** decay)
        return _Scaled(_combine({}, x.powers, -decay), Interval(ZERO, ceiling))


def _negate(x: _Scaled) -> _Scaled:
    return _Scaled(x.powers, intervals.negate(x.rest))


def _combine(first: _Powers, second: _Powers, times: int | Fraction) -> _Powers:
    """The powers of first · second^times."""
    if not second:
        return first
    total = {gauge: first.get(gauge, 0) + times * second.get(gauge, 0) for gauge in first | second}
    return {gauge: power for gauge, power in total.items() if power}
