"""The maximum-likelihood estimate, and the curvature of a log-likelihood: observed, and expected (Fisher's)."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias, overload

from measures.asymptotics.models import (
    Model,
    Parameters,
    Range,
    formula_near,
    in_least_dimension,
    likelihood_of,
    likelihood_on_boxes,
)
from measures.conditioning import joint_likelihood
from measures.data import Data, tally
from measures.densities.density import Density
from measures.densities.modes import maximum_of
from spaces import Number, Real, Region, real
from spaces.events import EVERYWHERE
from spaces.exact.number import substitute
from spaces.symbolic.derivatives import gradient, hessian
from spaces.symbolic.logarithms import log_terms, weighted_sum
from spaces.symbolic.matrices import symmetric
from spaces.values import canonical
from tte import BadInput
from tte.gateway.calls import handed_over

__all__ = ["fisher_information", "maximum_likelihood", "observed_information"]

Matrix: TypeAlias = tuple[tuple[Real, ...], ...]


@overload
def maximum_likelihood(model: Model, data: Data, *, within: Region = EVERYWHERE) -> Real: ...
@overload
def maximum_likelihood(model: Model, data: Data, *, within: Sequence[Region]) -> tuple[Real, ...]: ...
def maximum_likelihood(model: Model, data: Data, *, within: Range = EVERYWHERE) -> Any:
    """The global maximum, over the closure of the parameters in `within` that the model accepts.

    For several parameters, `within` is a tuple with a region for each, and the model takes a tuple.
    """
    model, parameters, observations = handed_over(model, "model"), Parameters.like(within), tally(data)
    if not observations:
        raise BadInput("with no data, every parameter has the same likelihood")
    at_variables = partial(joint_likelihood, model, observations, parameters.shaped(parameters.variables))
    pieces = in_least_dimension(likelihood_on_boxes(at_variables, parameters.ranges(within)))
    if not pieces:
        raise BadInput("the data have probability zero at every parameter in the range")
    likelihood = Density(parameters.variables, pieces, real(1), parameters.is_scalar)
    return parameters.shaped(maximum_of(likelihood, "the likelihood").point)


@overload
def observed_information(model: Model, data: Data, at: Number) -> Real: ...  # type: ignore[overload-overlap]
@overload
def observed_information(model: Model, data: Data, at: Sequence[Number]) -> Matrix: ...
def observed_information(model: Model, data: Data, at: object) -> Any:
    """Minus the second derivative of the log-likelihood: a number, or for a tuple of parameters a matrix."""
    model, parameters, observations = handed_over(model, "model"), Parameters.like(at), tally(data)
    logarithm, evaluate = _near(lambda theta: joint_likelihood(model, observations, theta).value, parameters, at)
    return parameters.shaped(
        [parameters.shaped([-entry for entry in evaluate(row)]) for row in hessian(logarithm, parameters.variables)]
    )


@overload
def fisher_information(model: Model, at: Number) -> Real: ...  # type: ignore[overload-overlap]
@overload
def fisher_information(model: Model, at: Sequence[Number]) -> Matrix: ...
def fisher_information(model: Model, at: object) -> Any:
    """Of one observation: E[score · scoreᵀ], where the score is the gradient of the log-likelihood."""
    model, parameters = handed_over(model, "model"), Parameters.like(at)
    law, axes = model(parameters.shaped([*map(real, parameters.listed(at))])), range(len(parameters.variables))

    def entry(i: int, j: int) -> Real:
        def product_of_scores(y: Any) -> Real:
            logarithm, evaluate = _near(lambda theta: likelihood_of(model(theta), canonical(y)).value, parameters, at)
            scores = evaluate(gradient(logarithm, parameters.variables))
            return scores[i] ** 2 if i == j else scores[i] * scores[j]

        return law.expectation(product_of_scores)

    lower = [[entry(i, j) for j in range(i + 1)] for i in axes]
    return parameters.shaped([*map(parameters.shaped, symmetric(lower))])


def _near(
    likelihood: Callable[[Any], Real], parameters: Parameters, at: Any
) -> tuple[Real, Callable[[Sequence[Real]], list[Real]]]:
    """A log-likelihood near a point, and the function that evaluates expressions at that point."""
    variables, point = parameters.variables, [*map(real, parameters.listed(at))]
    formula = formula_near(lambda: likelihood(parameters.shaped(variables)), variables, point)
    if formula.rational == 0:
        raise BadInput(f"the data have probability zero at {at!r}, so the log-likelihood has no derivative there")
    return weighted_sum(log_terms(formula)), lambda expressions: substitute(
        expressions, zip(variables, point, strict=True)
    )
