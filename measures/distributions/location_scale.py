"""The law of location + scale · Z, for a standard Z. Every continuous family has this form."""

import math
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

from measures.distributions.atomic import total
from measures.distributions.coefficients import power
from measures.distributions.parameters import ZERO, Family, is_zero
from measures.distributions.standard import Standard
from measures.tape import Tape
from measures.valuation import Likelihood
from spaces import REALS, Real, Region, maximum, minimum, real
from spaces.events import Among, Predicate
from spaces.values import is_number
from tte import BadInput, Space


class InfiniteLikelihood(BadInput):
    """Unlike an invalid parameter, which a search for the greatest likelihood may leave out."""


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

    def standard_end(self, x: Real | None) -> Real | None:
        """An end of an interval, in standard position, and moved into the support."""
        return None if x is None else clamp(self.standardise(x), *self.standard.support)

    def mass_between(self, low: Real | None, high: Real | None) -> Real:
        if low is high and low is not None:
            return ZERO
        return self.standard.mass_between(self.standard_end(low), self.standard_end(high))

    def mass(self, event: Predicate[Any]) -> Real | None:
        if isinstance(event, Region):
            return total(self.mass_between(span.low, span.high) for span in event.spans())
        return real(int(not event.inside)) if isinstance(event, Among) else None

    def moment(self, order: int) -> Real | None:
        return self.placed_moment(order, self.standard.moment)

    def placed_moment(self, order: int, standard_moment: Callable[[int], Real | None]) -> Real | None:
        """By the binomial theorem."""
        location, scale = self.placement
        terms = []
        for k in (order,) if is_zero(location) else range(order, -1, -1):
            if (moment := standard_moment(k)) is None:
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
        if not lies_within(observation, *self.support):
            return Likelihood(ZERO, 1)
        if self.standard.has_pole_at(self.standardise(real(observation))):
            raise InfiniteLikelihood(
                f"the likelihood has no finite bound: the density is infinite at the observation {observation}"
            )
        return Likelihood(self.density(real(observation)), 1)

    def sample(self, tape: Tape) -> Real:
        self.check_variables()
        return self.place(tape.number(self.standard))


def clamp(x: Real, low: Real | None, high: Real | None) -> Real:
    x = x if low is None else maximum(x, low)
    return x if high is None else minimum(x, high)


def lies_within(value: Any, low: Real | None, high: Real | None) -> bool:
    return is_number(value) and (low is None or low <= value) and (high is None or high >= value)
