"""The named laws on 0, 1, 2, …. Their distribution functions are incomplete beta and gamma functions."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any

from attrs import frozen

from measures.families.atomic import total
from measures.families.coefficients import beta_reciprocal, gamma_function, power, rising
from measures.families.parameters import Condition, Family, at_most_one, is_zero, not_negative, positive, whole
from measures.measure import Measure
from measures.tape import Tape
from measures.valuation import Likelihood
from spaces import NATURALS, Number, Real, Region, exp, log_gamma, maximum, minimum, real
from spaces.events import Predicate, Span
from spaces.exact import special
from spaces.exact.deciding import require_value, rough_bounds
from spaces.values import is_number
from tte import BadInput, Space, Undecided

__all__ = ["binomial", "geometric", "negative_binomial", "poisson"]

_ZERO, _ONE = real(0), real(1)
_MAX_TERMS = 32  # a longer run of counts is a difference of distribution functions
_MAX_ATOMS = 256


class CountingFamily(Family):
    """Both a valuation and the `Counting` law that a tape draws from."""

    @property
    def space(self) -> Space[Any, Any]:
        return NATURALS

    @property
    @abstractmethod
    def centre(self) -> Real: ...

    @abstractmethod
    def probability_of(self, count: int, /) -> Real: ...

    @abstractmethod
    def _sides(self, count: int, /) -> tuple[Real, Real]:
        """P(X < count) and P(X ≥ count), for a count of at least 1, each accurate when it is small."""

    @abstractmethod
    def factorial_moment(self, order: int, /) -> Real:
        """E X (X - 1) ⋯, with that many factors."""

    @abstractmethod
    def probability_formula(self, count: Real, /) -> Real:
        """`probability_of` for a count in the support that may hold variables, at parameters inside their range."""

    @cached_property
    def _recent_sides(self) -> Callable[[int], tuple[Real, Real]]:
        """A number keeps its bounds, so successive draws share the work."""
        return lru_cache(maxsize=1024)(self._sides)

    def probability_from(self, count: int) -> Real:
        return self._recent_sides(count)[1] if count > 0 else _ONE

    def probability_below(self, count: int) -> Real:
        return self._recent_sides(count)[0] if count > 0 else _ZERO

    def mass(self, event: Predicate[Any]) -> Real | None:
        if not isinstance(event, Region) or any(cut.has_variables for cut in event.cuts):
            return None
        try:
            return total(self.mass_between(*counts_in(span)) for span in event.spans())
        except Undecided:
            return None

    def mass_between(self, start: int, stop: int | None) -> Real:
        """Of the counts in range(start, stop)."""
        if stop is None:
            return self.probability_from(start)
        if stop - start <= _MAX_TERMS:
            return total(map(self.probability_of, range(start, stop)))
        if not self.centre.has_variables and rough_bounds(self.centre).hi < start:
            return self.probability_from(start) - self.probability_from(stop)
        return self.probability_below(stop) - self.probability_below(start)

    def moment(self, order: int) -> Real:
        return total(ways * self.factorial_moment(k) for k, ways in enumerate(_partitions(order)) if ways)

    def likelihood(self, observation: Any) -> Likelihood:
        self.check_variables()
        count = math.floor(observation) if is_number(observation) else -1
        return Likelihood(self.probability_of(count) if count >= 0 and observation <= count else _ZERO, 0)

    def sample(self, tape: Tape) -> int:
        self.check_variables()
        return tape.count(self)


def counts_in(span: Span) -> tuple[int, int | None]:
    """The start and the stop of the range of counts in an interval."""
    start = 0 if span.low is None else math.ceil(span.low) if span.has_low else math.floor(span.low) + 1
    stop = None if span.high is None else math.floor(span.high) + 1 if span.has_high else math.ceil(span.high)
    return max(start, 0), stop


@cache
def _partitions(size: int) -> Sequence[int]:
    """Stirling numbers of the second kind, which turn falling factorials into a power."""
    row = [1]
    for _ in range(size):
        row = [k * same + fewer for k, (same, fewer) in enumerate(zip([*row, 0], [0, *row], strict=True))]
    return row


@frozen(eq=False, slots=False)
class Poisson(CountingFamily):
    rate: Real

    def conditions(self) -> Iterable[Condition]:
        return (not_negative("the rate of a Poisson", self.rate),)

    @property
    def centre(self) -> Real:
        return self.rate

    def probability_of(self, count: int) -> Real:
        return power(self.rate, count) * exp(-self.rate) / gamma_function(real(count + 1))

    def probability_formula(self, count: Real) -> Real:
        return self.rate**count * exp(-self.rate - log_gamma(count + 1))

    def _sides(self, count: int) -> tuple[Real, Real]:
        return special.gamma_survival(real(count), self.rate), special.gamma_cdf(real(count), self.rate)

    def factorial_moment(self, order: int) -> Real:
        return power(self.rate, order)

    def mode(self) -> Real:
        return maximum(math.ceil(self.rate) - 1, 0)


@frozen(eq=False, slots=False)
class Binomial(CountingFamily):
    n: int
    p: Real

    def conditions(self) -> Iterable[Condition]:
        return not_negative("a probability", self.p), at_most_one("a probability", self.p)

    @property
    def centre(self) -> Real:
        return self.n * self.p

    def probability_of(self, count: int) -> Real:
        if count > self.n:
            return _ZERO
        ways = beta_reciprocal(real(count + 1), real(self.n - count + 1)) / (self.n + 1)
        return ways * power(self.p, count) * power(1 - self.p, self.n - count)

    def probability_formula(self, count: Real) -> Real:
        ways = exp(log_gamma(self.n + 1) - log_gamma(count + 1) - log_gamma(self.n - count + 1))
        return ways * self.p**count * (1 - self.p) ** (self.n - count)

    def _sides(self, count: int) -> tuple[Real, Real]:
        if count > self.n:
            return _ONE, _ZERO
        a, b = real(count), real(self.n - count + 1)
        return special.beta_survival(a, b, self.p), special.beta_cdf(a, b, self.p)

    def factorial_moment(self, order: int) -> Real:
        return math.perm(self.n, order) * power(self.p, order)

    def mode(self) -> Real:
        return minimum(maximum(math.ceil((self.n + 1) * self.p) - 1, 0), self.n)

    def atoms(self) -> Sequence[tuple[int, Real]] | None:
        if self.n > _MAX_ATOMS:
            return None
        return [(k, mass) for k in range(self.n + 1) if not is_zero(mass := self.probability_of(k))]


@frozen(eq=False, slots=False)
class NegativeBinomial(CountingFamily):
    """With n = 1, the geometric distribution."""

    n: Real
    p: Real

    def conditions(self) -> Iterable[Condition]:
        name = "the probability of success"
        return positive("n, the number of successes,", self.n), positive(name, self.p), at_most_one(name, self.p)

    @property
    def centre(self) -> Real:
        return self.factorial_moment(1)

    def probability_of(self, count: int) -> Real:
        ways = beta_reciprocal(self.n, real(count)) / count if count else _ONE
        return ways * self.p**self.n * power(1 - self.p, count)

    def probability_formula(self, count: Real) -> Real:
        ways = exp(log_gamma(self.n + count) - log_gamma(count + 1) - log_gamma(self.n))
        return ways * self.p**self.n * (1 - self.p) ** count

    def _sides(self, count: int) -> tuple[Real, Real]:
        if whole(self.n) == 1:
            return 1 - (tail := (1 - self.p) ** count), tail
        return special.beta_cdf(self.n, real(count), self.p), special.beta_survival(self.n, real(count), self.p)

    def factorial_moment(self, order: int) -> Real:
        return rising(self.n, order) * power((1 - self.p) / self.p, order)

    def mode(self) -> Real:
        return maximum(math.ceil((self.n - 1) * (1 - self.p) / self.p) - 1, 0)


def poisson(rate: Number) -> Measure[int]:
    """The number of events, when the mean number is `rate`."""
    return Poisson(real(rate)).checked()


def binomial(n: Number, p: Number) -> Measure[int]:
    """The number of successes in n trials."""
    require_value(real(n), "count trials with")
    trials = whole(real(n))
    if trials is None or trials < 0:
        raise BadInput(f"n, the number of trials, must be a whole number that is not negative, not {n}")
    return Binomial(trials, real(p)).checked()


def negative_binomial(n: Number, p: Number) -> Measure[int]:
    """The number of failures before the n-th success. Any positive n will do."""
    return NegativeBinomial(real(n), real(p)).checked()


def geometric(p: Number) -> Measure[int]:
    """The number of failures before the first success."""
    return negative_binomial(1, p)
