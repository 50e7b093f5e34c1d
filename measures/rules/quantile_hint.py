"""Quantiles of a law that is known through its moments, where each value of the CDF is dear.

Most posteriors of a mass are close to the Beta law with their mean and variance. Its quantile says where to look, and
two values of the true CDF then often suffice. Only their signs are trusted, so a poor guess costs nothing but time.
"""

from functools import partial
from itertools import islice

from flint import arb

from measures.distributions.continuous import beta
from measures.measure import Measure
from measures.moments.hausdorff import UnitLaw
from measures.moments.moment_sources import ChanceSource
from spaces import Real, real
from spaces.exact.intervals import INFINITY, MINUS_INFINITY, UNIT, Interval, power_of_two
from spaces.exact.number import streamed
from spaces.exact.refining import refine, refine_for, to_width
from spaces.exact.sources import Aim, Bounds
from spaces.numerics.quantiles import invert_cdf, roughly
from tte.streams import Steps

_FINEST = power_of_two(-14)  # a fit is seldom better than this
_LEAST_SHAPE, _MOST_SHAPE = 0.01, 10**5
_FIT_STEPS, _STEPS = 8, 64


class GuidedLaw(UnitLaw):
    def __init__(self, source: ChanceSource) -> None:
        super().__init__(source)
        self._source = source

    def quantile(self, level: Real) -> Real:
        return streamed(partial(_bounds, Measure(self), self._source, level), UNIT)


def _bounds(law: Measure[Real], source: ChanceSource, level: Real, aim: Aim) -> Bounds:
    """Moments alone may never settle a sign so near the quantile, so the source must have chances too."""
    bulk = None
    if (fit := (yield from _fitted(law))) is not None and (yield from source.chances(1, 1, 1)):
        bulk = fit.quantile(level), fit.variance() ** 0.5 / 3
        if (width := min(aim.width, arb(0.25))) > _FINEST:
            guess = yield from roughly(bulk[0], width / 64)
            for side in (-1, 1):
                x = (guess + side * width * 0.49).mid()
                margin = yield from roughly(abs(fit.cdf(Real(x.fmpq())) - level), _FINEST / 64)
                yield from _side_of(x, law.cdf(Real(x.fmpq())) - level, margin)
    yield from refine_for(aim, invert_cdf(law.cdf, level, bulk))


def _fitted(law: Measure[Real]) -> Steps[Measure[Real] | None]:
    """None if the first two moments are slow to come, or no Beta law has them."""
    for known in islice(refine(law.variance(), to_width(_FINEST**2)), _FIT_STEPS):
        if known.width <= _FINEST**2:
            break
        yield
    else:
        return None
    mean, variance = (yield from roughly(law.mean(), _FINEST**2)), known.hi
    shapes = [float(share * (mean * (1 - mean) / variance - 1)) for share in (mean, 1 - mean)]
    return beta(*(real(f"{x:.6g}") for x in shapes)) if all(_LEAST_SHAPE < x < _MOST_SHAPE for x in shapes) else None


def _side_of(x: arb, excess: Real, margin: arb) -> Bounds:
    """Which side of x the quantile is on, if the CDF there misses the level by about the margin or more."""
    for known in islice(refine(excess, to_width(margin)), _STEPS):
        if known.lo >= 0 or known.hi < 0:
            yield Interval(MINUS_INFINITY, x) if known.lo >= 0 else Interval(x, INFINITY)
            return
        if known.width <= margin:
            return
        yield None
