"""`Measure`: the thin front over a valuation."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any, Generic, TypeVar

from attrs import frozen

import measures.summaries as summaries
from measures.integration.sampled import Sampled
from measures.tape import Tape
from measures.valuation import HasMassLaws, Valuation
from measures.weak_topology import weak_topology
from spaces import Event, LowerReal, Number, Numeric, Open, Real, above, below, real
from spaces.events import as_predicate
from tte import Space

__all__ = ["Measure", "probability_measures"]

Value_co = TypeVar("Value_co", covariant=True)
Value = TypeVar("Value")
Element = TypeVar("Element")


@frozen(eq=False, repr=False)
class Measure(Generic[Value_co]):
    """A probability measure. Every answer is a `Real`, which does no work until it is asked for bounds."""

    valuation: Valuation

    @property
    def space(self) -> Space[Any, Any]:
        return self.valuation.space

    def home_space(self) -> Space[Any, Any]:
        return probability_measures(self.space)

    def lower_probability(self, open_set: Open[Any, Any]) -> LowerReal:
        """The mass of an open set, which in general is computable from below only."""
        return LowerReal(lambda effort: self.valuation.lower_mass(open_set, effort))

    def probability(self, event: Event[Value_co]) -> Real:
        """Converges if the event's boundary has no mass or the atoms are known exactly; is sound in any case."""
        return summaries.probability(self.valuation, as_predicate(event))

    def expectation(self, function: Callable[[Value_co], Numeric]) -> Real:
        return summaries.expectation(self.valuation, function)

    def map(self, function: Callable[[Value_co], Value], *, space: Space[Value, Any] | None = None) -> "Measure[Value]":
        """The law of function(X)."""
        return Measure(Sampled(lambda tape: function(self.sample_on(tape)), space))

    def sample_on(self, tape: Tape) -> Value_co:
        """What `tape.draw` calls."""
        value: Value_co = summaries.sample(self.valuation, tape)
        return value

    def sample(self, seed: int | str | None = None) -> Value_co:
        """An exact sample. A real number reads more of its tape as more of its digits are asked for."""
        return self.sample_on(Tape(seed))

    def cdf(self: "Measure[Numeric]", x: Number) -> Real:
        """P(X ≤ x)."""
        return self.probability(~above(x))

    def quantile(self: "Measure[Numeric]", level: Number) -> Real:
        """The least x with cdf(x) ≥ level."""
        return summaries.quantile(self.valuation, real(level))

    def mean(self: "Measure[Numeric]") -> Real:
        return summaries.moment(self.valuation, 1)

    def variance(self: "Measure[Numeric]") -> Real:
        return summaries.moment(self.valuation, 2) - self.mean() ** 2

    def histogram(self: "Measure[Numeric]", edges: Iterable[Number]) -> list[Real]:
        """The masses of the bins [a, b) between increasing edges."""
        return [self.probability(~below(a) & below(b)) for a, b in pairwise(edges)]

    def mass_of(self: "Measure[Measure[Value]]", event: Event[Value]) -> "Measure[Real]":
        """The law of ν(event), where ν is drawn from this measure on measures."""
        valuation, predicate = self.valuation, as_predicate(event)
        if isinstance(valuation, HasMassLaws) and (law := valuation.mass_law(predicate)) is not None:
            return Measure(law)
        return self.map(lambda measure: measure.probability(predicate))

    def __repr__(self) -> str:
        return f"Measure({self.valuation!r})"


def probability_measures(space: Space[Value, Element]) -> Space[Measure[Value], Any]:
    """P(S), with the weak topology."""
    return weak_topology(space, Measure)
