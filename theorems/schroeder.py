"""Lemmas 2 and 3 (Schröder): a random variable and its distribution can each be computed from the other."""

from typing import Any, TypeVar

from measures.execution.sampled import Sampled
from measures.measure import Measure, probability_measures
from measures.names.inversion import can_invert, coupled_sampler
from measures.names.tabulation import Tabulated
from measures.names.variable_space import NamedVariable, Sampler, random_variables
from measures.valuation import Samples
from theorems.theorem import theorem
from tte.errors import BadInput
from tte.gateway.calls import handed_over
from tte.space import Space

__all__ = ["distribution_of", "sampler_of"]

Value = TypeVar("Value")


@theorem(random_variables, probability_measures)
def distribution_of(
    sampler: Sampler[Value], space: Space[Value, Any] | None = None, *, shortcuts: bool = True
) -> Measure[Value]:
    """Lemma 2. The law of the sampler's result, given that it meets every `require`.

    A Python function has its paths integrated. Without `shortcuts`, or if only its name is known, the tapes on which
    it lands in each open set are tabulated, as in the paper.
    """
    if isinstance(sampler, NamedVariable):
        return Measure(Tabulated(sampler))
    integrated = Sampled(sampler := handed_over(sampler, "sampler"), space)
    if shortcuts:
        return Measure(integrated)
    known = space or integrated.proved_space()
    variables = random_variables(known or integrated.space)
    named = variables.point(variables.name(integrated.explored.sampler))
    assert isinstance(named, NamedVariable)
    return Measure(Tabulated(named, space_is_inferred=known is None))


@theorem(probability_measures, random_variables)
def sampler_of(measure: Measure[Value]) -> Sampler[Value]:
    """Lemma 3. A random variable with this distribution: its own sampler, or else one made from its name."""
    if not isinstance(measure, Measure):
        raise BadInput(f"expected a measure, not {measure!r}")
    if isinstance(measure.valuation, Samples) or can_invert(measure.space):
        return measure.sample_on
    return coupled_sampler(measure.valuation)
