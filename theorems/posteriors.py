"""Theorem 4: the posterior of the directing measure is computable from the predictive rule.

Given the data, the observations to come are exchangeable, and their mixing measure is the posterior. So continue the
sequence by the rule (Lemma 3), take its law (Lemma 2), and apply de Finetti's theorem (Theorem 3). That construction
answers every question, slowly. Quicker routes stand in front of it, and leave to it whatever they cannot answer.
The converse is `predictive_of`.
"""

from collections.abc import Iterable
from typing import Any, TypeVar

from measures.conjugate_pairs import CONJUGATE_PAIRS
from measures.data import Data
from measures.measure import Measure
from measures.rules.conjugacy import ConjugatePair
from measures.rules.continuation import Continuation
from measures.rules.history import History
from measures.rules.posterior import Posterior
from measures.rules.protocols import Rule
from measures.rules.routes import Routes
from measures.rules.rule_space import posterior_families, predictive_rules
from theorems.mixing import de_finetti, posteriors_of
from theorems.theorem import theorem

__all__ = ["posterior"]

Value = TypeVar("Value")


@theorem(predictive_rules, posterior_families, lambda rule, space: posteriors_of(rule, space=space))
def posterior(
    rule: Rule[Value], data: Data = (), *, shortcuts: bool = True, pairs: Iterable[ConjugatePair] = CONJUGATE_PAIRS
) -> Posterior[Value]:
    """The law of the measure ν that the observations are drawn from, given the data.

    A closed form is used if the rule is proved to be one of the conjugate `pairs`, unless `shortcuts` is off. Raises
    `NotExchangeable`, now or as answers are refined, if the order of observations is found to matter.

    >>> from measures import bernoulli
    >>> def laplace(seen):
    ...     return bernoulli((1 + seen.count(1)) / (2 + seen.size))
    >>> posterior(laplace, {1: 3, 0: 7}).mass_of({1}).cdf(0.3).digits(10)
    '0.4304376612'
    """
    return by_construction(Routes(rule, History(data), pairs if shortcuts else None))


def by_construction(routes: Routes) -> Posterior[Any]:
    continued: Measure[Any] = Measure(Continuation(routes.rule, routes.seen, routes=routes))
    return Posterior.by(lambda: de_finetti(continued).valuation, routes)
