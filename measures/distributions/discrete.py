"""The named laws on 0, 1, 2, …. Their distribution functions are incomplete beta and gamma functions."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from attrs import frozen

from measures.distributions.atomic import Atomic, Bernoulli
from measures.distributions.broadcasting import broadcasting
from measures.distributions.continuous import Beta
from measures.distributions.discrete_base import CountingFamily
from measures.distributions.parameters import Condition, at_most_one, not_negative, positive
from measures.measure import Measure
from measures.standard.coefficients import ONE, ZERO, beta_reciprocal, gamma_function, is_zero, power, rising
from measures.standard.families import StandardBeta
from measures.valuation import Likelihood
from spaces import NATURALS, Number, Real, exp, log_gamma, real
from spaces.exact import special
from spaces.exact.deciding import require_value
from spaces.values import is_number, whole
from tte import BadInput
from tte.errors import LimitExceeded

__all__ = ["bernoulli", "beta_binomial", "binomial", "geometric", "negative_binomial", "poisson"]

_MAX_ATOMS, _MAX_LISTED = 256, 100_000


@frozen(eq=False, slots=False)
class Poisson(CountingFamily):
    rate: Real

    def conditions(self) -> Iterable[Condition]:
        return (not_negative("the rate of a Poisson", self.rate),)

    @property
    def centre(self) -> Real:
        return self.rate

    @property
    def recurrence(self) -> tuple[Real, Real]:
        return self.rate, ZERO

    @property
    def extent(self) -> tuple[int, int | None]:
        return 0, 1 if is_zero(self.rate) else None

    def probability_of(self, count: int) -> Real:
        return power(self.rate, count) * exp(-self.rate) / gamma_function(real(count + 1))

    def probability_formula(self, count: Real) -> Real:
        return self.rate**count * exp(-self.rate - log_gamma(count + 1))

    def _sides(self, count: int) -> tuple[Real, Real]:
        return special.gamma_survival(real(count), self.rate), special.gamma_cdf(real(count), self.rate)

    def factorial_moment(self, order: int, start: int = 0, stop: int | None = None) -> Real:
        return power(self.rate, order) * self.shifted_mass(order, start, stop)

    def mode(self) -> Real | None:
        return _peak(self.rate)


@frozen(eq=False, slots=False)
class Binomial(CountingFamily):
    n: int
    p: Real

    def conditions(self) -> Iterable[Condition]:
        return not_negative("a probability", self.p), at_most_one("a probability", self.p)

    @property
    def centre(self) -> Real:
        return self.n * self.p

    @property
    def recurrence(self) -> tuple[Real, Real]:
        odds = ZERO if whole(self.p) == 1 else self.p / (1 - self.p)
        return self.n * odds, -odds

    @property
    def extent(self) -> tuple[int, int | None]:
        return self.n if whole(self.p) == 1 else 0, 1 if is_zero(self.p) else self.n + 1

    def probability_of(self, count: int) -> Real:
        if count > self.n:
            return ZERO
        ways = beta_reciprocal(real(count + 1), real(self.n - count + 1)) / (self.n + 1)
        return ways * power(self.p, count) * power(1 - self.p, self.n - count)

    def probability_formula(self, count: Real) -> Real:
        ways = exp(log_gamma(self.n + 1) - log_gamma(count + 1) - log_gamma(self.n - count + 1))
        return ways * self.p**count * (1 - self.p) ** (self.n - count)

    def _sides(self, count: int) -> tuple[Real, Real]:
        if count > self.n:
            return ONE, ZERO
        a, b = real(count), real(self.n - count + 1)
        return special.beta_survival(a, b, self.p), special.beta_cdf(a, b, self.p)

    def factorial_moment(self, order: int, start: int = 0, stop: int | None = None) -> Real:
        rest = Binomial(max(self.n - order, 0), self.p)
        return math.perm(self.n, order) * power(self.p, order) * rest.shifted_mass(order, start, stop)

    def mode(self) -> Real | None:
        return real(self.n) if whole(self.p) == 1 else _peak((self.n + 1) * self.p)

    def atoms(self) -> Sequence[tuple[int, Real]] | None:
        if self.n > _MAX_ATOMS:
            return None
        return [(k, mass) for k in range(self.n + 1) if not is_zero(mass := self.probability_of(k))]


@frozen(eq=False, slots=False)
class NegativeBinomial(CountingFamily):
    """The negative binomial distribution, which with n = 1 is the geometric."""

    n: Real
    p: Real

    def conditions(self) -> Iterable[Condition]:
        name = "the probability of success"
        return positive("n, the number of successes,", self.n), positive(name, self.p), at_most_one(name, self.p)

    @property
    def centre(self) -> Real:
        return self.n * (1 - self.p) / self.p

    @property
    def recurrence(self) -> tuple[Real, Real]:
        return self.n * (1 - self.p), 1 - self.p

    @property
    def extent(self) -> tuple[int, int | None]:
        return 0, 1 if whole(self.p) == 1 else None

    def probability_of(self, count: int) -> Real:
        ways = beta_reciprocal(self.n, real(count)) / count if count else ONE
        return ways * self.p**self.n * power(1 - self.p, count)

    def probability_formula(self, count: Real) -> Real:
        ways = exp(log_gamma(self.n + count) - log_gamma(count + 1) - log_gamma(self.n))
        return ways * self.p**self.n * (1 - self.p) ** count

    def _sides(self, count: int) -> tuple[Real, Real]:
        if whole(self.n) == 1:
            return 1 - (tail := (1 - self.p) ** count), tail
        return special.beta_cdf(self.n, real(count), self.p), special.beta_survival(self.n, real(count), self.p)

    def factorial_moment(self, order: int, start: int = 0, stop: int | None = None) -> Real:
        rest = NegativeBinomial(self.n + order, self.p)
        return rising(self.n, order) * power((1 - self.p) / self.p, order) * rest.shifted_mass(order, start, stop)

    def mode(self) -> Real | None:
        return _peak((self.n - 1) * (1 - self.p) / self.p)


@frozen(eq=False, slots=False)
class BetaBinomial(Atomic):
    n: int
    a: Real
    b: Real
    given_space = NATURALS

    def conditions(self) -> Iterable[Condition]:
        return Beta(self.a, self.b).conditions()

    def probability_of(self, count: int) -> Real:
        ways = beta_reciprocal(real(count + 1), real(self.n - count + 1)) / (self.n + 1)
        return ways * StandardBeta(self.a, self.b).mixed_moment(count, self.n - count)

    @cached_property
    def _atoms(self) -> Sequence[tuple[int, Real]]:
        if self.n > _MAX_LISTED:
            raise LimitExceeded(f"a beta-binomial with over {_MAX_LISTED} trials can only be observed, not summed")
        return [(count, self.probability_of(count)) for count in range(self.n + 1)]

    def atoms(self) -> Sequence[tuple[Any, Real]]:
        return self._atoms

    @property
    def _held_values(self) -> Sequence[object]:
        return ()

    def likelihood(self, observation: Any) -> Likelihood:
        self.check_variables()
        count = math.floor(observation) if is_number(observation) else -1
        return Likelihood(self.probability_of(count) if 0 <= count <= self.n and observation <= count else ZERO, 0)


def _peak(turn: Real) -> Real:
    """The least mode of a law with P(X = k) > P(X = k - 1) just when k < turn."""
    return real(max(math.ceil(turn) - 1, 0))


@broadcasting
def poisson(rate: Number) -> Measure[int]:
    """The number of events, when the mean number is `rate`."""
    return Poisson(real(rate)).checked()


def trials_of(n: Number) -> int:
    require_value(real(n), "count trials with")
    trials = whole(real(n))
    if trials is None or trials < 0:
        raise BadInput(f"n, the number of trials, must be a whole number that is not negative, not {n}")
    return trials


@broadcasting
def binomial(n: Number, p: Number) -> Measure[int]:
    """The number of successes in n trials."""
    return Binomial(trials_of(n), real(p)).checked()


@broadcasting
def beta_binomial(n: Number, a: Number, b: Number) -> Measure[int]:
    """The number of successes in n trials whose common chance has the law beta(a, b)."""
    return BetaBinomial(trials_of(n), real(a), real(b)).checked()


@broadcasting
def negative_binomial(n: Number, p: Number) -> Measure[int]:
    """The number of failures before the n-th success. Any positive n will do."""
    return NegativeBinomial(real(n), real(p)).checked()


@broadcasting
def geometric(p: Number) -> Measure[int]:
    """The number of failures before the first success."""
    return negative_binomial(1, p)


@broadcasting
def bernoulli(p: Number) -> Measure[int]:
    """1 with probability p, else 0."""
    coin = Bernoulli(p := real(p))
    if p.rational is not None and 0 <= p.rational <= 1:  # rules build millions of these
        return Measure(coin)
    return coin.checked()
