"""A continuous family given an interval, in closed form: far from the mean, rejection would never end."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from attrs import frozen

from measures.distributions.atomic import total
from measures.distributions.location_scale import LocationScale, clamp, lies_within
from measures.distributions.mixtures import Mixture
from measures.distributions.parameters import Condition, Family
from measures.execution.symbolic_tape import SymbolicTape
from measures.measure import Measure
from measures.standard.coefficients import ONE, ZERO
from measures.standard.families import UNIFORM
from measures.standard.laws import lies_above_centre
from measures.tape import Tape
from measures.valuation import Likelihood, Valuation
from spaces import REALS, Real, Region, maximum, minimum, real
from spaces.events import Predicate
from spaces.values import key_of
from tte import Space


class Truncatable(LocationScale):
    def conditional(self, event: Predicate[Any]) -> Valuation | None:
        return _restricted(self, event, *self.support)


def _restricted(parent: LocationScale, event: Predicate[Any], low: Real | None, high: Real | None) -> Valuation | None:
    """The family given both the event and the interval. None if that is plainly null, or the event is no region."""
    if not isinstance(event, Region):
        return None
    cuts = (
        Truncated(parent, _tighter(maximum, low, span.low), _tighter(minimum, high, span.high))
        for span in event.spans()
        if span.low is None or span.low is not span.high
    )
    parts = [part for part in cuts if not any(condition.is_refuted() for condition in part.conditions())]
    if len(parts) <= 1:
        return parts[0] if parts else None
    if any(end is not None and end.has_variables for end in (low, high)):
        return None  # a part may be empty for some values of the variables only
    return Mixture(tuple(part.normaliser for part in parts), tuple(map(Measure, parts)))


def _tighter(choose: Callable[[Real, Real], Real], end: Real | None, other: Real | None) -> Real | None:
    return other if end is None else end if other is None else choose(end, other)


@frozen(eq=False, slots=False)
class Truncated(Family):
    """A family cut to an interval of its support: both a valuation and the `Continuous` law that a tape draws from."""

    parent: LocationScale
    low: Real | None
    high: Real | None

    @property
    def space(self) -> Space[Any, Any]:
        return REALS

    def conditions(self) -> Iterable[Condition]:
        yield from self.parent.conditions()
        if self.low is not None and self.high is not None:
            length = self.high - self.low
            demand = "the event has probability zero: the length of its part in the support must be positive"
            yield Condition(length, True, demand, length)

    @property
    def support(self) -> tuple[Real | None, Real | None]:
        return self.low, self.high

    @cached_property
    def _ends(self) -> tuple[Real | None, Real | None]:
        """The ends in standard position, with None for one that is the parent's own."""
        low, high = (
            None if end is None or _same(end, own) else self.parent.standardise(end)
            for end, own in zip(self.support, self.parent.support, strict=True)
        )
        return low, high

    @cached_property
    def normaliser(self) -> Real:
        return self.parent.standard.mass_between(*self._ends)

    @cached_property
    def bulk(self) -> tuple[Real, Real]:
        """The quartiles, since far out the mass crowds against the nearer end."""
        if not self.normaliser.has_variables:
            first, median, third = (self.quantile(real(quarters) / 4) for quarters in (1, 2, 3))
            return median, third - first
        middle, spread = self.parent.standard.bulk
        return clamp(self.parent.place(middle), *self.support), self.parent.placement[1] * spread

    def density(self, x: Real) -> Real:
        return self.parent.density(x) / self.normaliser

    def cdf(self, x: Real) -> Real:
        return self.parent.standard.mass_between(self._ends[0], self.parent.standardise(x)) / self.normaliser

    def survival(self, x: Real) -> Real:
        return self.parent.standard.mass_between(self.parent.standardise(x), self._ends[1]) / self.normaliser

    def moment(self, order: int) -> Real | None:
        standard = self.parent.standard
        if self.low is None or self.high is None:
            standard.moment(order)  # which raises if the tail that remains is too heavy
        part = self.parent.placed_moment(order, lambda k: standard.moment_between(k, *self._ends))
        return None if part is None else part / self.normaliser

    def quantile(self, level: Real) -> Real:
        standard, (low, high) = self.parent.standard, self._ends
        if lies_above_centre(standard, low):
            z = standard.upper_quantile(standard.mass_above(high) + (1 - level) * self.normaliser)
        else:
            z = standard.quantile(standard.mass_below(low) + level * self.normaliser)
        return clamp(self.parent.place(z), *self.support)

    def mode(self) -> Real | None:
        peak = self.parent.mode()
        return None if peak is None else clamp(peak, *self.support)

    def mass(self, event: Predicate[Any]) -> Real | None:
        if not isinstance(event, Region):
            return self.parent.mass(event)
        return total(self._mass_between(span.low, span.high) for span in event.spans())

    def _mass_between(self, low: Real | None, high: Real | None) -> Real:
        start = self.low if low is None else clamp(low, *self.support)
        stop = self.high if high is None else clamp(high, *self.support)
        if _same(start, self.low) and _same(stop, self.high):
            return ONE
        if _same(start, stop) or (low is not None and low is high):
            return ZERO
        return self.parent.mass_between(start, stop) / self.normaliser

    def conditional(self, event: Predicate[Any]) -> Valuation | None:
        return _restricted(self.parent, event, self.low, self.high)

    def likelihood(self, observation: Any) -> Likelihood:
        self.check_variables()
        if not lies_within(observation, self.low, self.high):
            return Likelihood(ZERO, 1)
        return Likelihood(self.parent.likelihood(observation).value / self.normaliser, 1)

    def sample(self, tape: Tape) -> Real:
        self.check_variables()
        if not any(end is not None and end.has_variables for end in self.support):
            return tape.number(self)
        if isinstance(tape, SymbolicTape):  # a tape's law has fixed ends
            return self.parent.place(tape.number_between(self.parent.standard, *self._ends))
        return self.quantile(tape.number(UNIFORM))


def _same(end: Real | None, other: Real | None) -> bool:
    return end is other or (end is not None and other is not None and key_of(end) == key_of(other))
