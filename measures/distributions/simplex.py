"""Chances that sum to 1, and the counts that they give. Both are drawn by breaking a stick, one share at a time."""

import math
from collections.abc import Iterable
from typing import Any

from attrs import frozen

from measures.distributions.atomic import normalised, total, weight_conditions
from measures.distributions.continuous import Beta
from measures.distributions.discrete import Binomial, trials_of
from measures.distributions.parameters import Condition, Family, positive
from measures.measure import Measure
from measures.standard.coefficients import ONE, ZERO, gamma_function, power
from measures.tape import Tape
from measures.valuation import Likelihood
from spaces import NATURALS, REALS, product
from spaces.events import Among, Predicate
from spaces.exact.deciding import require_value
from spaces.exact.number import Number, Real, real
from spaces.values import is_number
from tte.errors import BadInput
from tte.space import Space

__all__ = ["dirichlet", "multinomial"]

_ROUNDING = real("1e-12")  # by which observed floats may miss a sum of 1


def _vector(what: str, values: Iterable[Number]) -> tuple[Real, ...]:
    if not isinstance(values, Iterable) or len(numbers := tuple(map(real, values))) < 2:
        raise BadInput(f"{what} must be a list or an array of at least two numbers, not {values!r}")
    return numbers


def _require_length(observation: object, length: int) -> None:
    if not isinstance(observation, tuple) or len(observation) != length or not all(map(is_number, observation)):
        raise BadInput(f"an observation must be {length} numbers, not {observation!r}")


@frozen(eq=False, slots=False)
class Dirichlet(Family):
    weights: tuple[Real, ...]

    @property
    def space(self) -> Space[Any, Any]:
        return product(*(REALS for _ in self.weights))

    def conditions(self) -> Iterable[Condition]:
        return (positive("a weight of a Dirichlet", weight) for weight in self.weights)

    def sample(self, tape: Tape) -> tuple[Real, ...]:
        self.check_variables()
        shares, rest = [], ONE
        for k, weight in enumerate(self.weights[:-1], 1):
            cut = Beta(weight, total(self.weights[k:])).sample(tape)
            shares.append(rest * cut)
            rest *= 1 - cut
        return (*shares, rest)

    def likelihood(self, observation: Any) -> Likelihood:
        _require_length(observation, len(self.weights))
        self.check_variables()
        shares, dimension = [*map(real, observation)], len(self.weights) - 1
        if not all(x > 0 for x in shares) or abs(total(shares) - 1) > _ROUNDING:
            return Likelihood(ZERO, dimension)
        terms = (power(x, weight - 1) / gamma_function(weight) for x, weight in zip(shares, self.weights, strict=True))
        return Likelihood(math.prod(terms, start=gamma_function(total(self.weights))), dimension)


@frozen(eq=False, slots=False)
class Multinomial(Family):
    n: int
    chances: tuple[Real, ...]

    @property
    def space(self) -> Space[Any, Any]:
        return product(*(NATURALS for _ in self.chances))

    def conditions(self) -> Iterable[Condition]:
        return weight_conditions(self.chances)

    def sample(self, tape: Tape) -> tuple[int, ...]:
        self.check_variables()
        counts, left = [], self.n
        for k, chance in enumerate(self.chances[:-1]):
            counts.append(Binomial(left, chance / total(self.chances[k:])).sample(tape) if left else 0)
            require_value(real(counts[-1]), "count trials with")
            left -= counts[-1]
        return (*counts, left)

    def likelihood(self, observation: Any) -> Likelihood:
        _require_length(observation, len(self.chances))
        self.check_variables()
        if not all(isinstance(count, int) and count >= 0 for count in observation) or sum(observation) != self.n:
            return Likelihood(ZERO, 0)
        pairs = zip(normalised(self.chances), observation, strict=True)
        terms = (power(chance, count) / gamma_function(real(count + 1)) for chance, count in pairs)
        return Likelihood(math.prod(terms, start=gamma_function(real(self.n + 1))), 0)

    def mass(self, event: Predicate[Any]) -> Real | None:
        if not isinstance(event, Among):
            return None
        points = (x for x in event.values if isinstance(x, tuple) and len(x) == len(self.chances))
        inside = total(self.likelihood(point).value for point in points)
        return inside if event.inside else 1 - inside


def dirichlet(weights: Iterable[Number]) -> Measure[tuple[Real, ...]]:
    """Chances that sum to 1, whose density is in proportion to Π xᵢ^(weightᵢ - 1)."""
    return Dirichlet(_vector("the weights of a Dirichlet", weights)).checked()


def multinomial(n: Number, chances: Iterable[Number]) -> Measure[tuple[int, ...]]:
    """The count of each outcome in n trials, with probabilities in proportion to the chances."""
    return Multinomial(trials_of(n), _vector("the chances of a multinomial", chances)).checked()
