"""The identity, with more or less told of its range than its formula shows."""

from flint import acb, arb

from spaces.exact.graph import HAS_SOURCE
from spaces.exact.intervals import WHOLE_LINE, Interval, power_of_two
from spaces.exact.number import Number, Real, apply, real
from spaces.exact.precision import working_precision
from spaces.exact.primitives import Primitive


def _clamp(x: Interval, low: Interval, high: Interval) -> Interval:
    return Interval(*(min(max(end, low.lo), high.hi) for end in x))


CONFINED = Primitive("confined", lambda x, *_: x, _clamp, lambda x, *_: x, lambda x, *_: x)


def confined(x: Real, low: Number, high: Number) -> Real:
    """x, with a range but not the kinks of a clamp. Where x is out of that range, the value means nothing."""
    return apply(CONFINED, x, real(low), real(high)) if x.has_variables else x


_ONCE_FINITE = Primitive("finite", lambda x: x, lambda x: x if x.is_bounded else WHOLE_LINE, lambda x: x, lambda x: x)


def once_finite(mass: Real) -> Real:
    """The mass, of which nothing is told until it has an upper bound. To divide by an infinite one would give zero."""
    return apply(_ONCE_FINITE, mass) if mass.traits & HAS_SOURCE else mass


def _faint() -> arb:
    return arb(0, power_of_two(-working_precision()))


def faint_zero() -> Real:
    """Zero, with bounds that are never a point. A multiple of it has a finite integral only if the multiplier has.

    Each is a new operation, so that algebra cannot cancel one against another.
    """
    return apply(Primitive("0", _faint, lambda: Interval.around(_faint()), lambda: acb(_faint())))
