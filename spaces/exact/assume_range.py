"""The identity, on a number that is known to lie in a range wherever it matters, though its formula may not show it."""

from spaces.exact.intervals import Interval
from spaces.exact.number import Number, Real, apply, real
from spaces.exact.primitives import Primitive


def _clamp(x: Interval, low: Interval, high: Interval) -> Interval:
    return Interval(*(min(max(end, low.lo), high.hi) for end in x))


CONFINED = Primitive("confined", lambda x, *_: x, _clamp, lambda x, *_: x, lambda x, *_: x)


def confined(x: Real, low: Number, high: Number) -> Real:
    """x, with a range but not the kinks of a clamp. Where x is out of that range, the value means nothing."""
    return apply(CONFINED, x, real(low), real(high)) if x.has_variables else x
