"""The law of location + scale · Z, for a standard Z. Every continuous family has this form."""

import math
from abc import abstractmethod
from typing import Any

from measures.families.atomic import total
from measures.families.coefficients import power
from measures.families.parameters import Family, is_zero
from measures.families.standard import Standard
from measures.tape import Tape
from measures.valuation import Likelihood
from spaces import REALS, Real, Region, maximum, minimum, real
from spaces.events import Among, Predicate
from spaces.exact.deciding import rough_bounds
from spaces.values import is_number
from tte import Space

_ZERO, _ONE = real(0), real(1)


class LocationScale(Family):
    @property
    @abstractmethod
    def standard(self) -> Standard: ...

    @property
    @abstractmethod
    def placement(self) -> tuple[Real, Real]:
        """The location and the scale."""

    @property
    def space(self) -> Space[Any, Any]:
        return REALS

    def place(self, z: Real) -> Real:
        location, scale = self.placement
        return location if is_zero(z) else location + scale * z

    def standardise(self, x: Real) -> Real:
        location, scale = self.placement
        offset = x - location
        return offset if is_zero(offset) else offset / scale

    @property
    def support(self) -> tuple[Real | None, Real | None]:
        low, high = (None if end is None else self.place(end) for end in self.standard.support)
        return low, high

    def density(self, x: Real) -> Real:
        """On the support."""
        return self.standard.density(self.standardise(x)) / self.placement[1]

    def lies_above_centre(self, x: Real | None) -> bool:
        """If so, survival from x cancels less than the CDF. Either gives the same numbers."""
        if x is None:
            return False
        offset = self.standardise(x) - self.standard.bulk[0]
        return not offset.has_variables and rough_bounds(offset).lo > 0

    def _clamped(self, x: Real) -> Real:
        low, high = self.standard.support
        z = self.standardise(x) if low is None else maximum(self.standardise(x), low)
        return z if high is None else minimum(z, high)

    def mass_below(self, x: Real | None) -> Real:
        return _ZERO if x is None else self.standard.cdf(self._clamped(x))

    def mass_above(self, x: Real | None) -> Real:
        return _ZERO if x is None else self.standard.survival(self._clamped(x))

    def mass_between(self, low: Real | None, high: Real | None) -> Real:
        if high is None:
            return _ONE if low is None else self.mass_above(low)
        if low is high:
            return _ZERO
        if self.lies_above_centre(low):
            return self.mass_above(low) - self.mass_above(high)
        return self.mass_below(high) - self.mass_below(low)

    def mass(self, event: Predicate[Any]) -> Real | None:
        if isinstance(event, Region):
            return total(self.mass_between(span.low, span.high) for span in event.spans())
        return real(int(not event.inside)) if isinstance(event, Among) else None

    def moment(self, order: int) -> Real | None:
        location, scale = self.placement
        terms = []
        for k in (order,) if is_zero(location) else range(order, -1, -1):
            if (moment := self.standard.moment(k)) is None:
                return None
            if not is_zero(moment):
                terms.append(math.comb(order, k) * moment * power(scale, k) * power(location, order - k))
        return total(terms)

    def quantile(self, level: Real) -> Real:
        return self.place(self.standard.quantile(level))

    def mode(self) -> Real | None:
        peak = self.standard.mode()
        return None if peak is None else self.place(peak)

    def likelihood(self, observation: Any) -> Likelihood:
        self.check_variables()
        return Likelihood(self.density(real(observation)) if lies_within(observation, *self.support) else _ZERO, 1)

    def sample(self, tape: Tape) -> Real:
        self.check_variables()
        return self.place(tape.number(self.standard))


def lies_within(value: Any, low: Real | None, high: Real | None) -> bool:
    return is_number(value) and (low is None or low <= value) and (high is None or high >= value)
