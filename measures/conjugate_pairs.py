"""The table of conjugate pairs. Each guesses a prior from the rule's first prediction, and from its second."""

from typing import Any

from measures.distributions.atomic import total
from measures.distributions.continuous import Lomax, Normal, exponential, gamma, lomax, normal
from measures.distributions.discrete import NegativeBinomial, negative_binomial, poisson
from measures.measure import Measure
from measures.nonparametric.dirichlet import Urn, blackwell_macqueen
from measures.nonparametric.pitman_yor import pitman_yor
from measures.rules.conjugacy import ConjugatePair
from measures.rules.history import Empirical, History
from measures.rules.normal_form import is_atomless, parts_of
from measures.rules.observations import one_of
from measures.rules.parametric import Parametric
from measures.rules.protocols import Rule, SolvedRule, predict
from measures.rules.support import is_surely_positive
from measures.rules.swap_test import probes
from spaces import Real, sqrt

__all__ = ["CONJUGATE_PAIRS"]


class _Textbook(Parametric):
    """A pair whose posterior is a theorem."""

    is_proved = True


def dirichlet(rule: Rule[Any], first: Measure[Any]) -> Urn | None:
    """Pólya's urn and the Dirichlet process: seeing x moves its mass p to (αp + 1)/(α + 1)."""
    for value in probes(first, 2):
        second = predict(rule, History([value]))
        if shares := [share for share, part in parts_of(second) if isinstance(part, Empirical)]:
            return blackwell_macqueen(1 / total(shares) - 1, first)  # exact even if p is an integral
        before, after = (predictive.probability(one_of([value])) for predictive in (first, second))
        if is_surely_positive(after - before):
            return blackwell_macqueen((1 - after) / (after - before), first)
    return None


def two_parameter_urn(rule: Rule[Any], first: Measure[Any]) -> SolvedRule | None:
    """Pitman–Yor: a value that is all of k observations has mass (k − d)/(k + c)."""
    if not is_atomless(first) or not (values := probes(first, 1)):
        return None
    once, twice = (predict(rule, History(values * k)).probability(one_of(values)) for k in (1, 2))
    concentration = (1 + once - 2 * twice) / (twice - once)
    return pitman_yor(1 - once * (concentration + 1), concentration, first)


def normal_normal(rule: Rule[Any], first: Measure[Any]) -> Parametric | None:
    """Example 7: an unknown mean, whose prior is worth κ observations. The first moves it 1/(κ + 1) of the way."""
    if not isinstance(prior := first.valuation, Normal):
        return None
    if not isinstance(second := predict(rule, History().including(prior.mean + 1)).valuation, Normal):
        return None
    kappa = 1 / (second.mean - prior.mean) - 1
    variance = prior.sd**2 * kappa / (kappa + 1)

    def around_mean(seen: History[Any], noise: int) -> Measure[Real]:
        weight = kappa + seen.size
        return normal((kappa * prior.mean + seen.sum()) / weight, sqrt(variance * (noise + 1 / weight)))

    if not is_surely_positive(kappa):
        return None
    return _Textbook(
        lambda seen: around_mean(seen, 1),
        lambda seen: around_mean(seen, 0),
        lambda mean: normal(mean, sqrt(variance)),
        trend=1,
    )


def gamma_poisson(rule: Rule[Any], first: Measure[Any]) -> Parametric | None:
    if not isinstance(prior := first.valuation, NegativeBinomial) or not is_surely_positive(1 - prior.p):
        return None
    shape, rate = prior.n, prior.p / (1 - prior.p)
    return _Textbook(
        lambda seen: negative_binomial(shape + seen.sum(), (rate + seen.size) / (rate + seen.size + 1)),
        lambda seen: gamma(shape + seen.sum(), rate + seen.size),
        poisson,
        trend=1,
    )


def gamma_exponential(rule: Rule[Any], first: Measure[Any]) -> Parametric | None:
    if not isinstance(prior := first.valuation, Lomax):
        return None
    return _Textbook(
        lambda seen: lomax(prior.shape + seen.size, prior.scale + seen.sum()),
        lambda seen: gamma(prior.shape + seen.size, prior.scale + seen.sum()),
        exponential,
        trend=-1,
    )


CONJUGATE_PAIRS: tuple[ConjugatePair, ...] = (
    normal_normal,
    gamma_poisson,
    gamma_exponential,
    dirichlet,
    two_parameter_urn,
)
