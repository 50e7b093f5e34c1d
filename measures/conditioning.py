"""Bayes' rule (Equation 2). There is no conditioning on a point without a density: Theorem 1 forbids it."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from attrs import frozen

import measures.summaries as summaries
from measures.conjugate_priors import PerhapsConjugate
from measures.data import Data, tally
from measures.derived import Weighed
from measures.execution.sampled import Sampled
from measures.likelihoods import with_likelihood
from measures.measure import Measure
from measures.valuation import Likelihood, Samples
from spaces import Real, real
from spaces.exact.number import deferred
from tte import BadInput
from tte.gateway.calls import handed_over

__all__ = ["BayesPosterior", "bayes"]

Parameter = TypeVar("Parameter")
Parameter_co = TypeVar("Parameter_co", covariant=True)


@frozen(eq=False, repr=False)
class BayesPosterior(Measure[Parameter_co]):
    prior: Measure[Parameter_co]
    model: Callable[[Any], Measure[object]]
    observations: Sequence[tuple[Any, int]]
    """The distinct values, with their counts."""

    def likelihood(self, parameter: Any) -> Real:
        return deferred(lambda: joint_likelihood(self.model, self.observations, parameter).value)

    def evidence(self) -> Real:
        """The marginal likelihood: the probability, or the density, of the data in one given order."""
        valuation = self.valuation
        assert isinstance(valuation, (Sampled, Weighed))
        prior = self.prior.valuation  # whose own runs may have been rejected or weighed
        return valuation.evidence / prior.evidence if isinstance(prior, Sampled) else valuation.evidence

    def __repr__(self) -> str:
        return f"BayesPosterior({self.prior!r}, {sum(count for _, count in self.observations)} observations)"


def bayes(
    prior: Measure[Parameter], model: Callable[[Parameter], Measure[object]], data: Data
) -> BayesPosterior[Parameter]:
    """The law of θ ~ prior, given data drawn independently from model(θ).

    The data may be any `Real`s, even bare names, so this is a computable conditional distribution (Definition 6).
    Where an observation can be an atom of the model, atoms take precedence over densities.
    """
    if not isinstance(prior, Measure):
        raise BadInput(f"the prior must be a measure, not {prior!r}; for a sampler, pass distribution_of(sampler)")
    if not callable(model):
        raise BadInput(f"the model must be a function from the parameter to a measure, not {model!r}")
    return posterior_given(prior, handed_over(model, "model", held=prior), tally(data))


def posterior_given(
    prior: Measure[Parameter], model: Callable[[Parameter], Measure[object]], observations: Sequence[tuple[Any, int]]
) -> BayesPosterior[Parameter]:
    refused: dict[str, None] = {}

    def likelihood(parameter: Parameter) -> Likelihood:
        return joint_likelihood(model, observations, parameter, lambda value: refused.setdefault(repr(value)))

    def remark() -> str:
        return f"the model rules out {' or '.join(islice(refused, 3))}" if refused else ""

    if isinstance(prior.valuation, Samples):
        general = summaries.sampled(prior.valuation).weighed(likelihood, remark)
        valuation = PerhapsConjugate(general, prior.valuation, partial(joint_likelihood, model), observations)
        return BayesPosterior(valuation, prior, model, observations)
    return BayesPosterior(Weighed(prior.valuation, _in_one_dimension(likelihood)), prior, model, observations)


def joint_likelihood(
    model: Callable[[Any], Measure[object]],
    observations: Sequence[tuple[Any, int]],
    parameter: Any,
    on_impossible: Callable[[Any], object] = lambda value: None,
) -> Likelihood:
    law = model(parameter)
    if not isinstance(law, Measure):
        raise BadInput(f"the model must return a measure, such as normal(θ, 1), but it returned {law!r}")
    dominated, product, dimension = with_likelihood(law.valuation), real(1), 0
    for value, count in observations:
        one = dominated.likelihood(value)
        if one.value.rational == 0:
            on_impossible(value)
            return one
        product, dimension = product * one.value**count, dimension + one.dimension * count
    return Likelihood(product, dimension)


def _in_one_dimension(likelihood: Callable[[Any], Likelihood]) -> Callable[[Any], Real]:
    dimensions = set()

    def weight(parameter: Any) -> Real:
        value, dimension = likelihood(parameter)
        if value.rational != 0:
            dimensions.add(dimension)
        if len(dimensions) > 1:
            raise BadInput("a model with atoms at some parameters and densities at others needs a prior with a sampler")
        return value

    return weight
