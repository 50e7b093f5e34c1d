"""A continuous family given an interval, in closed form: far from the mean, rejection would never end."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from attrs import frozen

from measures.families.atomic import total
from measures.families.location_scale import LocationScale, lies_within
from measures.families.mixtures import Mixture
from measures.families.parameters import Condition, Family, is_zero
from measures.families.standard import UNIFORM
from measures.measure import Measure
from measures.tape import Tape
from measures.valuation import Likelihood, Valuation
from spaces import REALS, Real, Region, maximum, minimum, real
from spaces.events import Among, Predicate
from spaces.values import key_of
from tte import Space

_ZERO = real(0)


class Truncatable(LocationScale):
    def conditional(self, event: Predicate[Any]) -> Valuation | None:
        return _restricted(self, event, *self.support)


def _restricted(parent: LocationScale, event: Predicate[Any], low: Real | None, high: Real | None) -> Valuation | None:
    """Given both the event and the interval. None if that is plainly null, or the event is not a region."""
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
    """Both a valuation and the `Continuous` law that a tape draws from. The ends lie in the parent's support."""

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

    @cached_property
    def normaliser(self) -> Real:
        return self.parent.mass_between(self.low, self.high)

    @property
    def support(self) -> tuple[Real | None, Real | None]:
        return self.low, self.high

    def _clamped(self, x: Real) -> Real:
        x = x if self.low is None else maximum(x, self.low)
        return x if self.high is None else minimum(x, self.high)

    @cached_property
    def bulk(self) -> tuple[Real, Real]:
        """Far out, the mass crowds against the nearer end."""
        middle, spread = self.parent.standard.bulk
        centre, scale = self.parent.place(middle), self.parent.placement[1] * spread
        nearest = self._clamped(centre)
        if not (self.normaliser.has_variables or is_zero(nearest - centre)):
            first, median, third = (self.quantile(real(quarters) / 4) for quarters in (1, 2, 3))
            return median, third - first
        return nearest, scale if self.low is None or self.high is None else minimum(scale, self.high - self.low)

    def density(self, x: Real) -> Real:
        return self.parent.density(x) / self.normaliser

    def cdf(self, x: Real) -> Real:
        return self._share(self.low, x, self.parent.lies_above_centre(self.low))

    def survival(self, x: Real) -> Real:
        return self._share(x, self.high, self.high is None or self.parent.lies_above_centre(self.high))

    def _share(self, low: Real | None, high: Real | None, from_above: bool) -> Real:
        parent = self.parent
        if from_above:
            return (parent.mass_above(low) - parent.mass_above(high)) / self.normaliser
        return (parent.mass_below(high) - parent.mass_below(low)) / self.normaliser

    def absolute_moment(self, order: int) -> Real | None:
        """By Minkowski's inequality for the parent, unless the ends bound it."""
        if self.low is not None and self.high is not None:
            return maximum(abs(self.low), abs(self.high)) ** order
        (location, scale), standard = self.parent.placement, self.parent.standard.absolute_moment(order)
        if standard is None:
            return None
        return 2**order * (abs(location) ** order + scale**order * standard) / self.normaliser

    def quantile(self, level: Real) -> Real:
        parent, reached = self.parent, level * self.normaliser
        if parent.lies_above_centre(self.low):
            z = parent.standard.upper_quantile(parent.mass_above(self.high) + (1 - level) * self.normaliser)
        else:
            z = parent.standard.quantile(parent.mass_below(self.low) + reached)
        return self._clamped(parent.place(z))

    def mass(self, event: Predicate[Any]) -> Real | None:
        if not isinstance(event, Region):
            return self.parent.mass(event) if isinstance(event, Among) else None
        return total(self._mass_between(span.low, span.high) for span in event.spans())

    def _mass_between(self, low: Real | None, high: Real | None) -> Real:
        start, stop = (
            self.low if low is None else self._clamped(low),
            self.high if high is None else self._clamped(high),
        )
        if _same(start, stop) and start is not None:
            return _ZERO
        if _same(start, self.low) and _same(stop, self.high):
            return real(1)
        return self.parent.mass_between(start, stop) / self.normaliser

    def conditional(self, event: Predicate[Any]) -> Valuation | None:
        return _restricted(self.parent, event, self.low, self.high)

    def likelihood(self, observation: Any) -> Likelihood:
        self.check_variables()
        if not lies_within(observation, self.low, self.high):
            return Likelihood(_ZERO, 1)
        return Likelihood(self.parent.likelihood(observation).value / self.normaliser, 1)

    def sample(self, tape: Tape) -> Real:
        self.check_variables()
        if any(end is not None and end.has_variables for end in self.support):  # which a tape's law may not have
            return self.quantile(tape.number(UNIFORM))
        return tape.number(self)


def _same(end: Real | None, other: Real | None) -> bool:
    return end is other or (end is not None and other is not None and key_of(end) == key_of(other))
