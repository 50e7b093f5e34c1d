"""Corollary 1: if Σ T(X_i) is sufficient for the next observation, the posterior is computable from it, and back.

Composing the prediction with the statistic gives a rule for the observations still to come, and Theorem 4 applies.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from measures.conjugate_pairs import CONJUGATE_PAIRS
from measures.measure import Measure
from measures.rules.conjugacy import ConjugatePair
from measures.rules.history import History
from measures.rules.posterior import Posterior
from measures.rules.protocols import has_first_prediction, predict
from measures.rules.routes import Routes
from measures.rules.sufficient_statistics import Totals
from spaces import Number, Numeric, Real
from theorems.mixing import predictive_of
from theorems.posteriors import by_construction
from tte.gateway.calls import handed_over

__all__ = ["posterior_from_statistic", "predictive_from_statistic"]

Value = TypeVar("Value")
Size = TypeVar("Size")
Total = TypeVar("Total")


def posterior_from_statistic(
    predictive: Callable[[Real, Any], Measure[Value]],
    statistic: Callable[[Value], "Numeric | Iterable[Numeric]"],
    *,
    size: Numeric,
    total: "Number | Iterable[Number]",
    shortcuts: bool = True,
    pairs: Iterable[ConjugatePair] = CONJUGATE_PAIRS,
) -> Posterior[Value]:
    """The posterior after `size` observations whose statistics add up to `total`.

    `predictive(size, total)` is the law of the next observation. If the statistic is a vector, it gets a tuple.

    >>> from measures import bernoulli
    >>> def laplace(size, ones):
    ...     return bernoulli((1 + ones) / (2 + size))
    >>> posterior_from_statistic(laplace, lambda x: x, size=10, total=3).mass_of({1}).mean()
    Real(1/3)
    """
    predictive, statistic = handed_over(predictive, "rule"), handed_over(statistic, "statistic")
    totals, table = Totals.read(statistic, size, total), tuple(pairs) if shortcuts else None

    def rule(further: History[Value]) -> Measure[Value]:
        return predictive(*totals.after(further))

    def from_the_start(seen: History[Value]) -> Measure[Value]:
        return predictive(*totals.emptied().after(seen))

    totals.require_possible(predict(rule, History()))
    if has_first_prediction(from_the_start):  # the corollary needs none, so a flat prior will do
        Routes(from_the_start, History(), table)  # which tests exchangeability
    return by_construction(Routes(rule, History(), table, summarised=totals.size))


def predictive_from_statistic(
    posteriors: Callable[[Size, Total], Measure[Measure[Value]]],
) -> Callable[[Size, Total], Measure[Value]]:
    """The converse. From the posterior for each size and total: draw ν from it, and then an observation from ν."""
    posteriors = handed_over(posteriors)
    return lambda size, total: predictive_of(lambda _: posteriors(size, total))(())
