"""Bayes' rule (Equation 2). There is no conditioning on a point without a density: Theorem 1 forbids it."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import Any, TypeVar, cast

from attrs import frozen

import measures.summaries as summaries
from measures.data import Data, tally
from measures.derived import Weighed
from measures.distributions.continuous import Located
from measures.execution.estimates import finished_paths
from measures.execution.path_tree import PathTree
from measures.execution.sampled import Sampled
from measures.integration.integrate import explained
from measures.integration.marginal import law_of_draw
from measures.likelihoods import with_likelihood
from measures.measure import Measure
from measures.standard.laws import inner_ends
from measures.valuation import Likelihood, Samples, Valuation
from spaces import Real, real
from spaces.events import Predicate, Region
from spaces.exact.deciding import rough_bounds
from spaces.exact.intervals import UNIT, WHOLE_LINE, Interval
from spaces.exact.number import deferred
from spaces.symbolic.affine import affine_form
from spaces.symbolic.reparametrisation import region_of
from tte import BadInput
from tte.budget import within_budget
from tte.gateway.calls import handed_over
from tte.space import Space

__all__ = ["BayesPosterior", "bayes"]

_RUNS_EXPLAINED = 256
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

    def explain(self) -> str:
        """What is integrated in closed form, and how many dimensions are left for cubature."""
        is_sampled = isinstance(self.valuation, Sampled)
        return explanation(cast(Sampled, self.valuation).explored) if is_sampled else "The prior is known by its name."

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


class Updated(Sampled):
    """A posterior. Where the rule for conjugate kernels finds its family, that family answers what it can."""

    @cached_property
    def closed_form(self) -> Valuation | None:
        exploration = self.explored.exploration
        results = exploration.finished_soon()
        if results is None or len(results) != 1 or not isinstance(results[0].value, Real):
            return None
        theta = affine_form(results[0].value)
        if not theta or len(theta.coefficients) != 1:
            return None
        ((symbol, slope),) = theta.coefficients.items()
        if (found := law_of_draw(results[0].path, symbol)) is None or not rough_bounds(slope).lo > 0:
            return None
        law, ends = found
        family = Located(law.standard, theta.constant + slope * law.location, slope * law.scale)
        low, high = (None if end is None else theta.constant + slope * end for end in inner_ends(law, *ends))
        return family if low is None and high is None else family.conditional(region_of((low, high)))

    def mapped(self, function: Callable[[Any], Any], space: Space[Any, Any] | None = None) -> "Updated":
        return Updated(super().mapped(function, space).explored, space)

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


def explanation(law: PathTree) -> str:
    """What becomes of the draws of the first few runs."""
    exploration = law.exploration
    within_budget(lambda: exploration.advance_until(lambda: exploration.runs > _RUNS_EXPLAINED), "the model")
    paths = finished_paths(exploration.stages)
    kinds = Counter(within_budget(partial(explained, path), "elimination") for path in paths)
    lines = [
        text if len(paths) == 1 else f"On {count} of {len(paths)} paths: {text}" for text, count in kinds.most_common(5)
    ]
    return "\n".join([*lines, *(["Some runs have not finished."] if exploration.stages[-1].rest else [])])
