"""`Measure`: the thin front over a valuation."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, Generic, TypeVar, overload

import numpy as np
from attrs import frozen

import measures.densities.modes as modes
import measures.derived as derived
import measures.names.by_name as by_name
import measures.summaries as summaries
from measures.names.weak_topology import weak_topology
from measures.tape import Tape
from measures.valuation import Valuation
from spaces import Event, LowerReal, Number, Numeric, Open, Real, Region, above, below, real, sqrt
from spaces.events import Among, Predicate, as_predicate
from spaces.exact.intervals import UNIT
from spaces.exact.number import deferred
from tte import BadInput, Space
from tte.gateway.calls import handed_over
from tte.origins import is_library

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

    @property
    def _held_values(self) -> Sequence[object]:
        """For a `Snapshot`: what leads to the user's own objects among the outcomes."""
        return (self.valuation,) if is_library(type(self.valuation).__module__) else ()

    def home_space(self) -> Space[Any, Any]:
        return probability_measures(self.space)

    def lower_probability(self, open_set: Open[Any, Any]) -> LowerReal:
        """The mass of an open set, which in general is computable from below only."""
        return LowerReal(lambda effort: self.valuation.lower_mass(open_set, effort))

    def probability(self, event: Event[Value_co]) -> Real:
        """Converges if the event's boundary has no mass or the atoms are known exactly; is sound in any case."""
        if isinstance(predicate := self._predicate(event), (Region, Among)):
            return summaries.probability(self.valuation, predicate)
        return deferred(partial(summaries.probability, self.valuation, predicate), UNIT)

    def _predicate(self, event: Event[Any]) -> Predicate[Any]:
        predicate = as_predicate(event)
        if isinstance(predicate, (Region, Among)):
            return predicate
        test = handed_over(predicate, "predicate", held=self)

        def verdict(value: Any) -> bool:
            if type(answer := test(value)) is int and answer in (-1, -2):
                raise BadInput(f"a predicate returned {answer}, as `~` does on a bool, and that is true: write `not`")
            return answer

        return test if test is predicate else verdict

    def expectation(self, function: Callable[[Value_co], Numeric]) -> Real:
        return deferred(partial(summaries.expectation, self.valuation, handed_over(function, held=self)))

    def lower_expectation(self, function: Callable[[Value_co], "LowerReal | Numeric"]) -> LowerReal:
        """Footnote 7: the integral of a lower semicontinuous function that is bounded below."""
        return by_name.lower_expectation(self.valuation, handed_over(function, held=self))

    def map(self, function: Callable[[Value_co], Value], *, space: Space[Value, Any] | None = None) -> "Measure[Value]":
        """The law of function(X)."""
        return Measure(derived.mapped(self.valuation, handed_over(function, held=self), space))

    def given(self, event: Event[Value_co]) -> "Measure[Value_co]":
        """Equation 1: the law of X given an event of positive probability."""
        return Measure(derived.conditioned(self.valuation, self._predicate(event)))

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
        return summaries.variance(self.valuation)

    def sd(self: "Measure[Numeric]") -> Real:
        """The standard deviation."""
        return sqrt(self.variance())

    def __getitem__(self, key: Any) -> "Measure[Any]":
        """The marginal law of X[key], for a law of tuples, arrays or dicts."""
        return Measure(derived.mapped(self.valuation, partial(_item, key), None))

    __iter__ = None  # or else Python would iterate through `__getitem__`, for ever

    @overload
    def mode(self: "Measure[Numeric]") -> Real: ...
    @overload
    def mode(self: "Measure[tuple[Numeric, ...]]") -> tuple[Real, ...]: ...
    @overload
    def mode(self: "Measure[Value]") -> Value: ...
    def mode(self) -> Any:
        """The certified global maximum of the density, or the most probable value."""
        return modes.mode(self.valuation)

    def histogram(self: "Measure[Numeric]", edges: Iterable[Number]) -> list[Real]:
        """The masses of the bins [a, b) between increasing edges."""
        return [self.probability(region) for region in bins(edges)]

    def mass_of(self: "Measure[Measure[Value]]", event: Event[Value]) -> "Measure[Real]":
        """The law of ν(event), where ν is drawn from this measure on measures."""
        return Measure(derived.mass_law(self.valuation, self._predicate(event)))

    def __repr__(self) -> str:
        return f"Measure({self.valuation!r})"


def _item(key: Any, value: Any) -> Any:
    try:
        return value[key]
    except (LookupError, TypeError):
        has = f"the keys {[*value]}" if isinstance(value, Mapping) else f"the shape {np.shape(value)}"
        raise BadInput(f"the measure's values have {has}, so they have no item {key!r}") from None


def bins(edges: Iterable[Number]) -> list[Region]:
    if not isinstance(edges, Iterable):
        raise BadInput(f"a histogram needs the edges of its bins, such as [0, 0.5, 1], not {edges!r}")
    listed = list(edges)
    regions = [~below(low) & below(high) for low, high in pairwise(listed)]
    if not regions or not all(any(region.pieces) for region in regions):
        raise BadInput(f"a histogram needs at least two edges, in increasing order, not {listed}")
    return regions


def probability_measures(space: Space[Value, Element]) -> Space[Measure[Value], Any]:
    """P(S), with the weak topology."""
    return weak_topology(space, Measure)
