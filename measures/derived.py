"""Maps and conditionals of a measure that has no sampler, written in terms of its own probabilities."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from attrs import frozen

import measures.summaries as summaries
from measures.names.mass_law import MassLaw
from measures.tape import Tape
from measures.valuation import HasConditionals, HasMassLaws, Samples, Valuation
from spaces import REALS, Numeric, Real, Region, maximum, minimum, real
from spaces.events import Predicate
from spaces.exact.assume_range import once_finite
from spaces.exact.intervals import UNIT
from spaces.exact.number import deferred
from spaces.inference import infer_space
from tte import Space


def mapped(valuation: Valuation, function: Callable[[Any], Any], space: Space[Any, Any] | None) -> Valuation:
    if isinstance(valuation, Samples):
        return summaries.sampled(valuation).mapped(function, space)
    return Mapped(valuation, function, space)


def conditioned(valuation: Valuation, event: Predicate[Any]) -> Valuation:
    """Equation 1."""
    if isinstance(valuation, HasConditionals) and (known := valuation.conditional(event)) is not None:
        return known
    if isinstance(valuation, Samples):
        return summaries.sampled(valuation).conditional(event)
    return Conditioned(valuation, event)


def mass_law(valuation: Valuation, event: Predicate[Any]) -> Valuation:
    """The law of ν(event), for a measure on measures."""
    if isinstance(valuation, HasMassLaws) and (known := valuation.mass_law(event)) is not None:
        return known
    if isinstance(valuation, Samples):
        return mapped(valuation, lambda measure: measure.probability(event), REALS)
    return MassLaw(valuation, event)


def _expectation(valuation: Valuation, function: Callable[[Any], Numeric]) -> Real:
    return deferred(lambda: summaries.expectation(valuation, function))


def _in_unit(probability: Real) -> Real:
    """A quotient says nothing until its divisor is known to be positive."""
    return minimum(maximum(probability, 0), 1)


@frozen(eq=False, slots=False)
class Mapped(summaries.Explicit):
    source: Valuation
    function: Callable[[Any], Any]
    given_space: Space[Any, Any] | None

    @cached_property
    def space(self) -> Space[Any, Any]:
        return self.given_space or infer_space([self.function(summaries.sample(self.source, Tape(0)))])

    def mass(self, event: Predicate[Any]) -> Real:
        return deferred(lambda: summaries.probability(self.source, lambda value: event(self.function(value))), UNIT)

    def integral(self, function: Callable[[Any], Numeric]) -> Real:
        return _expectation(self.source, lambda value: function(self.function(value)))


@frozen(eq=False, slots=False)
class Weighed(summaries.Explicit):
    """The measure whose density with respect to `source` is in proportion to `weight`."""

    source: Valuation
    weight: Callable[[Any], Real]

    @property
    def space(self) -> Space[Any, Any]:
        return self.source.space

    @cached_property
    def evidence(self) -> Real:
        return _expectation(self.source, self.weight)

    def mass(self, event: Predicate[Any]) -> Real:
        return _in_unit(self.integral(lambda value: int(event(value))))

    def integral(self, function: Callable[[Any], Numeric]) -> Real:
        return _expectation(self.source, lambda x: self.weight(x) * real(function(x))) / once_finite(self.evidence)


@frozen(eq=False, slots=False)
class Conditioned(summaries.Explicit):
    source: Valuation
    condition: Predicate[Any]

    @property
    def space(self) -> Space[Any, Any]:
        return self.source.space

    @cached_property
    def evidence(self) -> Real:
        return deferred(lambda: summaries.probability(self.source, self.condition), UNIT)

    def mass(self, event: Predicate[Any]) -> Real:
        condition = self.condition
        if isinstance(event, Region) and isinstance(condition, Region):
            both = summaries.probability(self.source, event & condition)
        else:
            both = deferred(lambda: summaries.probability(self.source, lambda x: condition(x) and event(x)), UNIT)
        return _in_unit(both / self.evidence)

    def integral(self, function: Callable[[Any], Numeric]) -> Real:
        return _expectation(self.source, lambda x: function(x) if self.condition(x) else 0) / self.evidence
