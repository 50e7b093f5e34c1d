"""A law on [0, 1] that is known through its moments: they determine it (Hausdorff), and computably so."""

from collections.abc import Callable, Generator
from fractions import Fraction
from functools import partial
from typing import Any, TypeAlias

from flint import fmpq_poly
from more_itertools import last

from measures.moments.distribution import MOST_MOMENTS, Distribution, region_bounds
from measures.moments.expectation_routes import expectation, rational_expectation
from measures.moments.table import MomentSource
from spaces.events import Predicate, Region, above
from spaces.exact.intervals import UNIT, Interval, power_of_two
from spaces.exact.number import Numeric, Real, streamed
from spaces.exact.refining import narrowing, refine_for
from spaces.exact.sources import Aim, Bounds
from spaces.numerics.quantiles import invert_cdf
from spaces.opens import Open
from spaces.real_line import REALS
from tte.space import Space

QuantileHint: TypeAlias = Callable[["UnitLaw", Real, Aim], Generator[Interval | None, None, tuple[Real, Real] | None]]
"""From the law and a level: any bounds on the quantile that come cheaply, and then a centre and a scale to search."""


class UnitLaw:
    """A valuation on [0, 1] whose answers all share one table of moments."""

    def __init__(self, source: MomentSource, hint: QuantileHint | None = None) -> None:
        self._distribution, self._hint = Distribution(source), hint

    @property
    def space(self) -> Space[Any, Any]:
        return REALS

    def lower_mass(self, open_set: Open[Any, Any], effort: int) -> Fraction:
        mass = self.mass(REALS.event_of(open_set))
        assert mass is not None
        return Fraction(last(narrowing(mass, power_of_two(-effort // 2), steps=8 + 4 * effort)).enclosure().lo)

    def mass(self, event: Predicate[Any]) -> Real | None:
        if not isinstance(event, Region):
            return self.integral(lambda x: 1 if event(x) else 0)
        if any(cut.has_variables for cut in event.cuts):
            return None
        return streamed(partial(region_bounds, self._distribution, event), UNIT)

    def quantile(self, level: Real) -> Real | None:
        def cdf(x: Real) -> Real:
            return streamed(partial(region_bounds, self._distribution, ~above(x)), UNIT)

        def bounds(hint: QuantileHint, aim: Aim) -> Bounds:
            bulk = yield from hint(self, level, aim)
            yield from refine_for(aim, invert_cdf(cdf, level, bulk))

        return streamed(partial(bounds, self._hint), UNIT) if self._hint else None

    def moment(self, power: int) -> Real | None:
        if not 0 <= power <= MOST_MOMENTS:
            return None
        return rational_expectation(self._distribution.table, fmpq_poly([0] * power + [1]))

    def integral(self, function: Callable[[Real], Numeric]) -> Real | None:
        return expectation(self._distribution, function)

    def __repr__(self) -> str:
        return "a law on [0, 1], known through its moments"
