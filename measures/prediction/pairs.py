"""The table of conjugate pairs. Each guesses a prior from the rule's first prediction, and from its second."""

from collections.abc import Callable
from typing import Any

from attrs import frozen

from measures.data import Data
from measures.families.continuous import Lomax, Normal, exponential, gamma, lomax, normal
from measures.families.counting import NegativeBinomial, negative_binomial, poisson
from measures.measure import Measure
from measures.prediction.conjugacy import ConjugatePair
from measures.prediction.dirichlet import Urn, blackwell_macqueen
from measures.prediction.history import History, as_history
from measures.prediction.normal_form import is_atomless
from measures.prediction.probes import probes
from measures.prediction.rules import Rule, SolvedRule, predict
from measures.prediction.support import is_surely_positive, require_within_support
from measures.prediction.urns import pitman_yor
from measures.tape import Tape
from measures.valuation import Valuation
from spaces import REALS, Real, sqrt
from spaces.events import Predicate

__all__ = ["CONJUGATE_PAIRS", "Parametric"]


@frozen(eq=False)
class Parametric:
    """A solved rule: observations are drawn from `model(θ)`, and after a history θ has the law `parameter(seen)`."""

    predictive: Rule[Any]
    parameter: Callable[[History[Any]], Measure[Any]]
    model: Callable[[Any], Measure[Any]]
    is_exchangeable = True

    def __call__(self, data: Data) -> Measure[Any]:
        return self.predictive(as_history(data))

    def solve(self, seen: History[Any]) -> "_Image":
        require_within_support(self(()), seen)
        return _Image(self.parameter(seen), self.model)


@frozen(eq=False)
class _Image:
    parameter: Measure[Any]
    model: Callable[[Any], Measure[Any]]

    def mass_law(self, event: Predicate[Any]) -> Valuation:
        return self.parameter.map(lambda theta: self.model(theta).probability(event), space=REALS).valuation

    def sample(self, tape: Tape) -> Measure[Any]:
        return self.model(tape.draw(self.parameter))


def dirichlet(rule: Rule[Any], first: Measure[Any]) -> Urn | None:
    """Pólya's urn and the Dirichlet process: seeing x moves its mass p to (αp + 1)/(α + 1)."""
    for value in probes(first, 2):
        before = first.probability({value})
        after = predict(rule, History([value])).probability({value})
        if is_surely_positive(after - before):
            return blackwell_macqueen((1 - after) / (after - before), first)
    return None


def two_parameter_urn(rule: Rule[Any], first: Measure[Any]) -> SolvedRule | None:
    """Pitman–Yor: a value that is all of k observations has mass (k − d)/(k + c)."""
    if not is_atomless(first) or not (values := probes(first, 1)):
        return None
    once, twice = (predict(rule, History(values * k)).probability(set(values)) for k in (1, 2))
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
    return Parametric(
        lambda seen: around_mean(seen, 1), lambda seen: around_mean(seen, 0), lambda mean: normal(mean, sqrt(variance))
    )


def gamma_poisson(rule: Rule[Any], first: Measure[Any]) -> Parametric | None:
    if not isinstance(prior := first.valuation, NegativeBinomial) or not is_surely_positive(1 - prior.p):
        return None
    shape, rate = prior.n, prior.p / (1 - prior.p)
    return Parametric(
        lambda seen: negative_binomial(shape + seen.sum(), (rate + seen.size) / (rate + seen.size + 1)),
        lambda seen: gamma(shape + seen.sum(), rate + seen.size),
        poisson,
    )


def gamma_exponential(rule: Rule[Any], first: Measure[Any]) -> Parametric | None:
    if not isinstance(prior := first.valuation, Lomax):
        return None
    return Parametric(
        lambda seen: lomax(prior.shape + seen.size, prior.scale + seen.sum()),
        lambda seen: gamma(prior.shape + seen.size, prior.scale + seen.sum()),
        exponential,
    )


CONJUGATE_PAIRS: tuple[ConjugatePair, ...] = (
    normal_normal,
    gamma_poisson,
    gamma_exponential,
    dirichlet,
    two_parameter_urn,
)
