"""A law on [0, 1] that is known through its moments: they determine it (Hausdorff), and computably so."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any

from flint import fmpq_poly

from measures.moments.distribution import MOST_MOMENTS, Distribution
from measures.moments.expectation_routes import expectation
from measures.moments.moment_sources import MomentSource
from measures.moments.polynomials import rational_expectation
from measures.moments.regions import region_bounds
from spaces.events import Predicate, Region
from spaces.exact.intervals import UNIT, power_of_two
from spaces.exact.number import Numeric, Real, streamed
from spaces.exact.refining import refine
from spaces.opens import Open
from spaces.real_line import REALS
from tte.space import Space


class UnitLaw:
    """The valuation. All its answers share one table of moments."""

    def __init__(self, source: MomentSource) -> None:
        self._distribution = Distribution(source)

    @property
    def space(self) -> Space[Any, Any]:
        return REALS

    def lower_mass(self, open_set: Open[Any, Any], effort: int) -> Fraction:
        mass = self.mass(REALS.event_of(open_set))
        assert mass is not None
        wanted = power_of_two(-effort // 2)
        for known in islice(refine(mass, lambda _: wanted), 8 + 4 * effort):
            if known.width <= wanted:
                break
        return Fraction(known.enclosure().lo)

    def mass(self, event: Predicate[Any]) -> Real | None:
        if not isinstance(event, Region):
            return self.integral(lambda x: 1 if event(x) else 0)
        if any(cut.has_variables for cut in event.cuts):
            return None
        return streamed(partial(region_bounds, self._distribution, event), UNIT)

    def moment(self, power: int) -> Real | None:
        if not 0 <= power <= MOST_MOMENTS:
            return None
        return rational_expectation(self._distribution.table, fmpq_poly([0] * power + [1]))

    def integral(self, function: Callable[[Real], Numeric]) -> Real | None:
        return expectation(self._distribution, function)

    def __repr__(self) -> str:
        return "a law on [0, 1], known through its moments"
