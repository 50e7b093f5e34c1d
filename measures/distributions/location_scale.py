"""A continuous family as a valuation. Each is a standard law with a location and a scale."""

from typing import Any

from measures.distributions.atomic import total
from measures.distributions.parameters import Family
from measures.standard.coefficients import ZERO
from measures.standard.laws import Placed
from measures.tape import Tape
from measures.valuation import Likelihood
from spaces import REALS, Real, Region, maximum, minimum, real
from spaces.events import Among, Predicate
from spaces.values import is_number
from tte import BadInput, Space


class InfiniteLikelihood(BadInput):
    """A pole of the density at an observation. Unlike an invalid parameter, no search for a maximum may skip it."""


class LocationScale(Placed, Family):
    @property
    def space(self) -> Space[Any, Any]:
        return REALS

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
