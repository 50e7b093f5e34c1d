"""The normal law of a vector: means + L z, for independent standard normals z and the Cholesky factor L."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from attrs import frozen

from measures.distributions.continuous import normal
from measures.distributions.parameters import Condition, Family, not_negative, positive
from measures.measure import Measure
from measures.standard.coefficients import is_zero
from measures.standard.families import NORMAL
from measures.tape import Tape
from measures.valuation import Likelihood
from spaces import REALS, Number, Real, real, sqrt
from spaces.products import product
from spaces.symbolic.matrices import ldl
from tte import BadInput, Space

__all__ = ["MultivariateNormal", "multivariate_normal"]


@frozen(eq=False, slots=False)
class _Gaussian(Family):
    means: tuple[Real, ...]
    covariance: tuple[tuple[Real, ...], ...]

    @property
    def space(self) -> Space[Any, Any]:
        return product(*(REALS for _ in self.means))

    def conditions(self) -> Iterable[Condition]:
        pivots = (pivot for pivot, _ in ldl(self.covariance))
        return (positive("a covariance matrix must be positive definite: each pivot", pivot) for pivot in pivots)

    @cached_property
    def _steps(self) -> list[tuple[Real, list[Real]]]:
        """The standard deviation of each coordinate given the earlier ones, and the later ones' slopes on it."""
        return [(sqrt(pivot), slopes) for pivot, slopes in ldl(self.covariance)]

    def sample(self, tape: Tape) -> tuple[Real, ...]:
        self.check_variables()
        values = list(self.means)
        for k, (sd, slopes) in enumerate(self._steps):
            shock = sd * tape.number(NORMAL)
            values[k:] = (
                x if is_zero(b) else x + b * shock for x, b in zip(values[k:], [real(1), *slopes], strict=True)
            )
        return tuple(values)

    def likelihood(self, observation: Any) -> Likelihood:
        if not isinstance(observation, tuple) or len(observation) != len(self.means):
            raise BadInput(f"an observation must be a tuple of {len(self.means)} numbers, not {observation!r}")
        self.check_variables()
        residuals, factors = [x - mean for x, mean in zip(observation, self.means, strict=True)], []
        for sd, slopes in self._steps:
            factors.append(NORMAL.density(residuals[0] / sd) / sd)
            residuals = [x - b * residuals[0] for x, b in zip(residuals[1:], slopes, strict=True)]
        return Likelihood(math.prod(factors, start=real(1)), len(self.means))


@frozen(eq=False, repr=False)
class MultivariateNormal(Measure[tuple[Real, ...]]):
    means: tuple[Real, ...]
    covariance: tuple[tuple[Real, ...], ...]

    def marginal(self, index: int) -> Measure[Real]:
        return normal(self.means[index], sqrt(self.covariance[index][index]))

    def __repr__(self) -> str:
        return f"multivariate_normal({self.means}, {self.covariance})"


def multivariate_normal(means: Iterable[Number], covariance: Iterable[Iterable[Number]]) -> MultivariateNormal:
    """The covariance matrix is symmetric and positive definite. The values are tuples."""
    centre, matrix = tuple(map(real, means)), tuple(tuple(map(real, row)) for row in covariance)
    if not centre or {len(matrix), *map(len, matrix)} != {len(centre)}:
        raise BadInput(f"{len(centre)} means need a covariance matrix with as many rows and columns, not {matrix}")
    for i, row in enumerate(matrix):
        for j, entry in enumerate(row[:i]):
            if entry is not matrix[j][i] and not_negative("", -abs(entry - matrix[j][i])).is_refuted():
                raise BadInput(f"a covariance matrix must be symmetric, but it has {entry} across from {matrix[j][i]}")
    return MultivariateNormal(_Gaussian(centre, matrix).checked().valuation, centre, matrix)
