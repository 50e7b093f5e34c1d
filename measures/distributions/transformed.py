"""The families on the positive numbers that are a monotone transform of another."""

from abc import abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from attrs import frozen

from measures.distributions.atomic import total
from measures.distributions.broadcasting import broadcasting
from measures.distributions.continuous import Gamma, Normal
from measures.distributions.location_scale import LocationScale
from measures.distributions.parameters import Condition, Family, positive
from measures.measure import Measure
from measures.standard.coefficients import ONE, ZERO, gamma_function, rising
from measures.standard.laws import mass_between
from measures.tape import Tape
from measures.valuation import Likelihood
from spaces import REALS, exp, log
from spaces.events import Predicate, Region
from spaces.exact.deciding import current_judge
from spaces.exact.number import Number, Real, real
from spaces.values import is_number
from tte.errors import BadInput
from tte.space import Space

__all__ = ["inverse_gamma", "lognormal", "weibull"]


class Transformed(Family):
    """The law of forward(Z), for a Z from the `base` family. The map is strictly monotone, onto (0, ∞)."""

    is_rising = True

    @property
    @abstractmethod
    def base(self) -> LocationScale: ...

    @abstractmethod
    def forward(self, z: Real, /) -> Real: ...

    @abstractmethod
    def inverse(self, x: Real, /) -> Real: ...

    @abstractmethod
    def stretch(self, x: Real, /) -> Real:
        """|d inverse / dx|."""

    @property
    def space(self) -> Space[Any, Any]:
        return REALS

    @property
    def support(self) -> tuple[Real, None]:
        return ZERO, None

    def mass(self, event: Predicate[Any]) -> Real | None:
        if not isinstance(event, Region):
            return self.base.mass(event)
        if not current_judge() and any(cut.rational is None for cut in event.cuts):
            return None  # a cut may be too near zero to tell
        spans = (span for span in event.spans() if span.high is None or span.high > 0)
        ends = ([None if x is None or x <= 0 else self.inverse(x) for x in (span.low, span.high)] for span in spans)
        return total(mass_between(self.base, *pair[:: 1 if self.is_rising else -1]) for pair in ends)

    def quantile(self, level: Real) -> Real:
        return self.forward(self.base.quantile(level if self.is_rising else 1 - level))

    def likelihood(self, observation: Any) -> Likelihood:
        self.check_variables()
        if not is_number(observation) or observation <= 0:
            return Likelihood(ZERO, 1)
        return Likelihood(self.base.density(self.inverse(x := real(observation))) * self.stretch(x), 1)

    def sample(self, tape: Tape) -> Real:
        self.check_variables()
        return self.forward(self.base.sample(tape))


@frozen(eq=False, slots=False)
class Lognormal(Transformed):
    mu: Real
    sigma: Real

    @cached_property
    def base(self) -> LocationScale:
        return Normal(self.mu, self.sigma)

    def conditions(self) -> Iterable[Condition]:
        return (positive("the scale sigma of a lognormal", self.sigma),)

    def forward(self, z: Real) -> Real:
        return exp(z)

    def inverse(self, x: Real) -> Real:
        return log(x)

    def stretch(self, x: Real) -> Real:
        return 1 / x

    def moment(self, order: int) -> Real:
        return exp(order * self.mu + (order * self.sigma) ** 2 / 2)

    def mode(self) -> Real:
        return exp(self.mu - self.sigma**2)


@frozen(eq=False, slots=False)
class Weibull(Transformed):
    shape: Real
    scale: Real
    base = Gamma(ONE, ONE)

    def conditions(self) -> Iterable[Condition]:
        return positive("the shape of a Weibull", self.shape), positive("a scale", self.scale)

    def forward(self, z: Real) -> Real:
        return self.scale * z ** (1 / self.shape)

    def inverse(self, x: Real) -> Real:
        return (x / self.scale) ** self.shape

    def stretch(self, x: Real) -> Real:
        return self.shape / x * self.inverse(x)

    def moment(self, order: int) -> Real:
        return self.scale**order * gamma_function(1 + order / self.shape)


@frozen(eq=False, slots=False)
class InverseGamma(Transformed):
    shape: Real
    scale: Real
    is_rising = False

    @cached_property
    def base(self) -> LocationScale:
        return Gamma(self.shape, ONE)

    def conditions(self) -> Iterable[Condition]:
        return positive("the shape of an inverse gamma", self.shape), positive("a scale", self.scale)

    def forward(self, z: Real) -> Real:
        return self.scale / z

    inverse = forward

    def stretch(self, x: Real) -> Real:
        return self.scale / x**2

    def moment(self, order: int) -> Real:
        if self.shape <= order:
            raise BadInput(f"the moment of order {order} is infinite: this inverse gamma's shape is only {self.shape}")
        return self.scale**order / rising(self.shape - order, order)

    def mode(self) -> Real:
        return self.scale / (self.shape + 1)


@broadcasting
def lognormal(mu: Number, sigma: Number) -> Measure[Real]:
    """The law of exp(X), where X is normal(mu, sigma)."""
    return Lognormal(real(mu), real(sigma)).checked()


@broadcasting
def weibull(shape: Number, scale: Number) -> Measure[Real]:
    """The law with P(X > x) = exp(-(x / scale)^shape)."""
    return Weibull(real(shape), real(scale)).checked()


@broadcasting
def inverse_gamma(shape: Number, scale: Number) -> Measure[Real]:
    """The law of 1 / X, where X is gamma(shape, scale): the scale is that gamma's rate."""
    return InverseGamma(real(shape), real(scale)).checked()
