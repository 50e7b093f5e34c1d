"""Bayes' rule (Equation 2). There is no conditioning on a point without a density: Theorem 1 forbids it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, TypeVar

from attrs import frozen

import measures.summaries as summaries
from measures.data import Data, tally
from measures.derived import Weighed
from measures.distributions.truncated import Truncatable
from measures.execution.sampled import Sampled
from measures.integration.conjugacy import posterior_of
from measures.integration.integrate import integrals_of
from measures.integration.paths import without_splines
from measures.likelihoods import with_likelihood
from measures.measure import Measure
from measures.standard.laws import Scaled, Standard, inner_ends
from measures.valuation import Likelihood, Samples, Valuation
from spaces import Real, real
from spaces.events import Predicate, Region
from spaces.exact.deciding import rough_bounds
from spaces.exact.intervals import UNIT, WHOLE_LINE, Interval
from spaces.exact.number import deferred
from spaces.symbolic.affine import affine_form
from spaces.symbolic.products import multiplied_out
from spaces.symbolic.reparametrisation import region_of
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
        valuation = Updated(general.explored, general.given_space)
        return BayesPosterior(valuation, prior, model, observations)
    return BayesPosterior(Weighed(prior.valuation, _in_one_dimension(likelihood)), prior, model, observations)


@frozen(eq=False, slots=False)
class _Conjugate(Truncatable):
    law: Scaled

    @property
    def standard(self) -> Standard:
        return self.law.standard

    @property
    def placement(self) -> tuple[Real, Real]:
        return self.law.placement


class Updated(Sampled):
    """A posterior. Where the rule for conjugate kernels finds its family, that family answers what it can."""

    @cached_property
    def closed_form(self) -> Valuation | None:
        exploration = self.explored.exploration
        results = exploration.finished_soon()
        if results is None or len(results) != 1 or not isinstance(results[0].value, Real):
            return None
        theta, (path, *others) = affine_form(results[0].value), without_splines(results[0].path)
        if others or not theta or len(path.draws) != 1 or theta.coefficients.keys() != path.draws.keys():
            return None
        integral, (slope,), (draw,) = next(integrals_of(results[0].path)), theta.coefficients.values(), path.plain_draws
        found = None if path.guards or path.has_free_variables else posterior_of(integral, 0)
        if not found or len(found.polynomial) > 1:
            return None
        scale = multiplied_out(f for f in integral.factors if not f.variables) * found.constant * found.polynomial[0]
        if not (rough_bounds(slope).lo > 0 and rough_bounds(scale).lo > 0):  # the likelihood may be zero throughout
            return None
        (location, spread), ends = found.law.placement, inner_ends(found.law, draw.low, draw.high)
        family = _Conjugate(Scaled(found.law.standard, theta.constant + slope * location, slope * spread))
        low, high = (None if end is None else theta.constant + slope * end for end in ends)
        return family if low is None and high is None else family.conditional(region_of((low, high)))

    def _by_best_route(self, summary: Callable[[Valuation], Real], known: Interval = WHOLE_LINE) -> Real:
        return deferred(lambda: summary(self.closed_form or Sampled(self.explored, self.given_space)), known)

    def mass(self, event: Predicate[Any]) -> Real:
        if isinstance(event, Region):
            return self._by_best_route(lambda law: summaries.probability(law, event), UNIT)
        return super().mass(event)

    def moment(self, power: int) -> Real:
        return self._by_best_route(lambda law: summaries.moment(law, power))

    def quantile(self, level: Real) -> Real:
        return self._by_best_route(lambda law: summaries.quantile(law, level))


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

    def path(parameter: Any) -> Real:
        value, dimension = likelihood(parameter)
        if value.rational != 0:
            dimensions.add(dimension)
        if len(dimensions) > 1:
            raise BadInput("a model with atoms at some parameters and densities at others needs a prior with a sampler")
        return value

    return path
