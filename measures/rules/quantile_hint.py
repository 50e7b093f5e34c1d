"""Quantiles of a law that is known through its moments, where each value of the CDF is dear.

Most posteriors of a mass are close to the Beta law with their mean and variance. Its quantile says where to look, and
two values of the true CDF then often suffice. Only their signs are trusted, so a poor guess costs nothing but time.
"""

from collections.abc import Generator

from flint import arb

from measures.distributions.continuous import beta
from measures.measure import Measure
from measures.moments.hausdorff import UnitLaw
from measures.moments.moment_sources import ChanceSource
from spaces import Real, real
from spaces.exact.intervals import INFINITY, MINUS_INFINITY, Interval, power_of_two
from spaces.exact.refining import narrow, narrowing
from spaces.exact.sources import Aim, Bounds
from spaces.numerics.quantiles import roughly
from tte.streams import Steps

_FINEST = power_of_two(-14)  # a fit is seldom better than this
_LEAST_SHAPE, _MOST_SHAPE = 0.01, 10**5
_FIT_STEPS, _STEPS = 8, 64


def near_a_beta(
    source: ChanceSource, valuation: UnitLaw, level: Real, aim: Aim
) -> Generator[Interval | None, None, tuple[Real, Real] | None]:
    """A `QuantileHint`. Moments alone may never settle a sign so near the quantile, so the source must have chances."""
    law: Measure[Real] = Measure(valuation)
    if (fit := (yield from _fitted(law))) is None or not (yield from source.chances(1, 1, 1)):
        return None
    centre = fit.quantile(level)
    if (width := min(aim.width, arb(0.25))) > _FINEST:
        guess = yield from roughly(centre, width / 64)
        for side in (-1, 1):
            x = (guess + side * width * 0.49).mid()
            margin = yield from roughly(abs(fit.cdf(Real(x.fmpq())) - level), _FINEST / 64)
            yield from _side_of(x, law.cdf(Real(x.fmpq())) - level, margin)
    return centre, fit.variance() ** 0.5 / 3


def _fitted(law: Measure[Real]) -> Steps[Measure[Real] | None]:
    """None if the first two moments are slow to come, or no Beta law has them."""
    known = yield from narrow(law.variance(), _FINEST**2, steps=_FIT_STEPS)
    if not known.width <= _FINEST**2:
        return None
    mean, variance = (yield from roughly(law.mean(), _FINEST**2)), known.hi
    shapes = [float(share * (mean * (1 - mean) / variance - 1)) for share in (mean, 1 - mean)]
    return beta(*(real(f"{x:.6g}") for x in shapes)) if all(_LEAST_SHAPE < x < _MOST_SHAPE for x in shapes) else None


def _side_of(x: arb, excess: Real, margin: arb) -> Bounds:
    """Which side of x the quantile is on, if the CDF there misses the level by about the margin or more."""
    for known in narrowing(excess, margin, steps=_STEPS):
        if known.lo >= 0 or known.hi < 0:
            yield Interval(MINUS_INFINITY, x) if known.lo >= 0 else Interval(x, INFINITY)
            return
        yield None
