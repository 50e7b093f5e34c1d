"""Large-sample theory, after Niemi's "Data Asymptotics": what holds approximately there is a number with bounds here.

Consistency is a statement about `posterior_path`. The Bernstein–von Mises theorem says that
`total_variation(post, normal_approximation(post))` tends to 0. Under a wrong model, the limit is `kl_projection`.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar, overload

from measures import BayesPosterior, Measure, MultivariateNormal, bayes, multivariate_normal, normal
from measures.asymptotics.projection import nearest_parameter
from measures.asymptotics.regular_peak import regular_peak
from measures.conditioning import posterior_given
from measures.data import tally
from spaces import Number, Numeric, Real, Region, real, sqrt
from spaces.events import EVERYWHERE
from spaces.symbolic.matrices import inverse
from spaces.values import key_of
from tte import BadInput
from tte.budget import DEFAULT_SECONDS, Budget
from tte.gateway.calls import handed_over

__all__ = ["credible_interval", "kl_projection", "normal_approximation", "posterior_path"]

Parameter = TypeVar("Parameter")


@overload
def normal_approximation(
    posterior: Measure[Numeric], *, seconds: float = ..., steps: int | None = ...
) -> Measure[Real]: ...
@overload
def normal_approximation(
    posterior: Measure[tuple[Numeric, ...]], *, seconds: float = ..., steps: int | None = ...
) -> MultivariateNormal: ...
def normal_approximation(
    posterior: Measure[Any], *, seconds: float = DEFAULT_SECONDS, steps: int | None = None
) -> Measure[Any]:
    """N(θ̂, J⁻¹), where θ̂ is the global mode and J is minus the Hessian of the log-density there.

    The call spends its budget on proving that θ̂ is one inner point and that J is positive definite. If not, it raises
    `ModeOnBoundary`, `SeveralModes`, `SingularInformation` or `UnboundedDensity`.
    """
    peak = regular_peak(_measure("the posterior", posterior).valuation, Budget(seconds, steps))
    covariance = inverse(peak.information)
    return (
        normal(peak.mode[0], sqrt(covariance[0][0])) if peak.is_scalar else multivariate_normal(peak.mode, covariance)
    )


def posterior_path(
    prior: Measure[Parameter], model: Callable[[Parameter], Measure[object]], observations: Iterable[object]
) -> Iterator[BayesPosterior[Parameter]]:
    """The prior, and then the posterior after each observation. The stream may be endless, and is read on demand.

    Only counts are kept, so a step costs no more for having seen its value before.
    """
    if isinstance(observations, (Mapping, str)) or not isinstance(observations, Iterable):
        raise BadInput(f"a path needs observations in order, such as a list or an iterator, not {observations!r}")
    start = bayes(prior, model, ())

    def path() -> Iterator[BayesPosterior[Parameter]]:
        yield start
        counts: dict[Hashable, tuple[Any, int]] = {}
        for observation in observations:
            ((value, _),) = tally([observation])
            counts[key_of(value)] = value, 1 + counts.get(key_of(value), (value, 0))[1]
            yield posterior_given(prior, start.model, [*counts.values()])

    return path()


def credible_interval(posterior: Measure[Numeric], mass: Number = 0.95) -> tuple[Real, Real]:
    """The quantiles that leave (1 - mass) / 2 in each tail."""
    if not 0 < real(mass) < 1:
        raise BadInput(f"the mass of a credible interval must lie strictly between 0 and 1, not {mass}")
    quantile = _measure("the posterior", posterior).quantile
    return quantile((1 - real(mass)) / 2), quantile((1 + real(mass)) / 2)


@overload
def kl_projection(
    truth: Measure[object], model: Callable[[Real], Measure[object]], *, within: Region = ...
) -> Real: ...
@overload
def kl_projection(
    truth: Measure[object], model: Callable[[tuple[Real, ...]], Measure[object]], *, within: Sequence[Region]
) -> tuple[Real, ...]: ...
def kl_projection(
    truth: Measure[object], model: Callable[[Any], Measure[object]], *, within: Region | Sequence[Region] = EVERYWHERE
) -> Any:
    """The θ that minimises KL(truth ‖ model(θ)): where the posterior converges when the data come from `truth`.

    It is sought among the parameters in `within` that the model accepts. For several, give a region for each.
    """
    return nearest_parameter(_measure("the truth", truth).valuation, handed_over(model, "model"), within)


def _measure(role: str, measure: Measure[Parameter]) -> Measure[Parameter]:
    if not isinstance(measure, Measure):
        raise BadInput(f"{role} must be a measure, not {measure!r}")
    return measure
