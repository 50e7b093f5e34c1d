"""The families on the positive numbers that are a monotone transform of another."""

from abc import abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeAlias, cast

from attrs import frozen

from measures.distributions.atomic import total
from measures.distributions.broadcasting import broadcasting
from measures.distributions.continuous import Gamma, Normal
from measures.distributions.location_scale import lies_within
from measures.distributions.parameters import Condition, Family, positive
from measures.distributions.truncated import Truncatable, Truncated
from measures.measure import Measure
from measures.standard.coefficients import ONE, ZERO, gamma_function, rising
from measures.standard.laws import mass_between
from measures.tape import Tape
from measures.valuation import Likelihood, Valuation
from spaces import REALS, exp, log
from spaces.events import Predicate, Region
from spaces.exact.deciding import current_judge
from spaces.exact.number import Number, Real, apply, real
from spaces.exact.transcendental import LOG_GUMBEL
from spaces.symbolic.logarithms import log_of_power
from spaces.symbolic.reparametrisation import region_of
from spaces.values import is_number
from tte.errors import BadInput
from tte.space import Space

__all__ = ["inverse_gamma", "lognormal", "weibull"]


_Ends: TypeAlias = tuple[Real | None, Real | None]


def _positive_spans(event: Region) -> list[_Ends] | None:
    """Its intervals within (0, ∞), with None for those limits. None if a cut may be too near zero to tell."""
    if not current_judge() and any(cut.rational is None for cut in event.cuts):
        return None
    spans = (x for x in event.spans() if (x.high is None or x.high > 0) and (x.low is None or x.low is not x.high))
    return [(None if x.low is None or x.low <= 0 else x.low, x.high) for x in spans]


class Transformed(Family):
    """The law of forward(Z), for a Z from the `base` family. The map is strictly monotone, onto (0, ∞)."""

    is_rising = True

    @property
    @abstractmethod
    def base(self) -> Truncatable | Truncated: ...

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
        spans = _positive_spans(event)
        return None if spans is None else total(self.base_mass(*self._preimage(span)) for span in spans)

    def base_mass(self, low: Real | None, high: Real | None) -> Real:
        return mass_between(self.base, low, high)

    def _preimage(self, span: _Ends) -> _Ends:
        low, high = (None if x is None else self.inverse(x) for x in span)
        return (low, high) if self.is_rising else (high, low)

    def conditional(self, event: Predicate[Any]) -> Valuation | None:
        spans = _positive_spans(event) if isinstance(event, Region) else None
        if not spans or len(spans) > 1:
            return None
        base = self.base.conditional(region_of(self._preimage(spans[0])))
        return _TruncatedImage(self, base, spans[0], self.is_rising) if isinstance(base, Truncated) else None

    def quantile(self, level: Real) -> Real:
        return self.forward(self.base.quantile(level if self.is_rising else 1 - level))

    def likelihood(self, observation: Any) -> Likelihood:
        self.check_variables()
        if not is_number(observation) or observation <= 0:
            return Likelihood(ZERO, 1)
        return Likelihood(self.density(real(observation)), 1)

    def density(self, x: Real) -> Real:
        return self.base.density(self.inverse(x)) * self.stretch(x)

    def sample(self, tape: Tape) -> Real:
        self.check_variables()
        return self.forward(self.base.sample(tape))


@frozen(eq=False, slots=False)
class _TruncatedImage(Transformed):
    """The same transform of a truncated base."""

    parent: Transformed
    truncated: Truncated
    ends: _Ends
    is_rising: bool

    @property
    def base(self) -> Truncated:
        return self.truncated

    def conditions(self) -> Iterable[Condition]:
        return *self.parent.conditions(), *self.base.conditions()

    def base_mass(self, low: Real | None, high: Real | None) -> Real:
        return cast(Real, self.base.mass(region_of((low, high))))

    def likelihood(self, observation: Any) -> Likelihood:
        self.check_variables()
        if not lies_within(observation, *self.ends):
            return Likelihood(ZERO, 1)
        return Likelihood(self.parent.likelihood(observation).value / self.base.normaliser, 1)

    def conditional(self, event: Predicate[Any]) -> Valuation | None:
        return self.parent.conditional(event & region_of(self.ends)) if isinstance(event, Region) else None

    def forward(self, z: Real) -> Real:
        return self.parent.forward(z)

    def inverse(self, x: Real) -> Real:
        return self.parent.inverse(x)

    def stretch(self, x: Real) -> Real:
        return self.parent.stretch(x)


@frozen(eq=False, slots=False)
class Lognormal(Transformed):
    mu: Real
    sigma: Real

    @cached_property
    def base(self) -> Truncatable:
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
        return exp(self._log_inverse(x)) if self.shape.has_variables else (x / self.scale) ** self.shape

    def _log_inverse(self, x: Real) -> Real:
        return self.shape * (log(x) - log_of_power(self.scale))

    def stretch(self, x: Real) -> Real:
        return self.shape / x * self.inverse(x)

    def density(self, x: Real) -> Real:
        if not self.shape.has_variables:
            return super().density(x)
        return self.shape / x * exp(apply(LOG_GUMBEL, self._log_inverse(x)))

    def moment(self, order: int) -> Real:
        return self.scale**order * gamma_function(1 + order / self.shape)


@frozen(eq=False, slots=False)
class InverseGamma(Transformed):
    shape: Real
    scale: Real
    is_rising = False

    @cached_property
    def base(self) -> Truncatable:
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
