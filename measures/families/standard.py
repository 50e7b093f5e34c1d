"""The continuous laws in standard position, as a tape draws from them."""

import math
from abc import ABC, abstractmethod

from attrs import frozen

from measures.families.coefficients import beta_reciprocal, gamma_function, power, rising
from spaces import Real, atan, erfc, exp, expm1, log, log1p, log_gamma, maximum, pi, real, sinh, sqrt, tan
from spaces.exact import special
from spaces.exact.deciding import shows_positive
from tte import BadInput

_ZERO, _HALF, _ONE = real(0), real("1/2"), real(1)
_ROOT_TWO, _ROOT_TWO_PI = sqrt(2), sqrt(2 * pi)


class Standard(ABC):
    """`Continuous`, with what a family needs beside."""

    @property
    def support(self) -> tuple[Real | None, Real | None]:
        return None, None

    @property
    def bulk(self) -> tuple[Real, Real]:
        return _ZERO, _ONE

    @abstractmethod
    def density(self, x: Real, /) -> Real: ...

    @abstractmethod
    def cdf(self, x: Real, /) -> Real: ...

    @abstractmethod
    def survival(self, x: Real, /) -> Real: ...

    @abstractmethod
    def quantile(self, level: Real, /) -> Real: ...

    @abstractmethod
    def upper_quantile(self, level: Real, /) -> Real:
        """The inverse of `survival`."""

    @abstractmethod
    def moment(self, order: int, /) -> Real | None: ...

    def absolute_moment(self, order: int, /) -> Real | None:
        return self.moment(order)

    @abstractmethod
    def mode(self) -> Real | None: ...


class Symmetric(Standard):
    """About zero, where the density peaks."""

    def survival(self, x: Real) -> Real:
        return self.cdf(-x)

    def upper_quantile(self, level: Real) -> Real:
        return -self.quantile(level)

    def mode(self) -> Real:
        return _ZERO


@frozen
class StandardUniform(Standard):
    @property
    def support(self) -> tuple[Real, Real]:
        return _ZERO, _ONE

    @property
    def bulk(self) -> tuple[Real, Real]:
        return _HALF, _HALF

    def density(self, x: Real) -> Real:
        return _ONE

    def cdf(self, x: Real) -> Real:
        return x

    def survival(self, x: Real) -> Real:
        return 1 - x

    def quantile(self, level: Real) -> Real:
        return level

    def upper_quantile(self, level: Real) -> Real:
        return 1 - level

    def moment(self, order: int) -> Real:
        return _ONE / (order + 1)

    def mode(self) -> Real:
        raise BadInput("a uniform distribution has no single mode: its density is flat")


@frozen
class StandardNormal(Symmetric):
    def density(self, x: Real) -> Real:
        return exp(-(x**2) / 2) / _ROOT_TWO_PI

    def cdf(self, x: Real) -> Real:
        return erfc(-x / _ROOT_TWO) / 2

    def quantile(self, level: Real) -> Real:
        return special.normal_quantile(level)

    def moment(self, order: int) -> Real:
        return _ZERO if order % 2 else real(math.prod(range(1, order, 2)))

    def absolute_moment(self, order: int) -> Real:
        return real(math.prod(range(order - 1, 0, -2))) * (2 / _ROOT_TWO_PI if order % 2 else 1)


@frozen(eq=False)
class StandardGamma(Standard):
    shape: Real

    @property
    def support(self) -> tuple[Real, None]:
        return _ZERO, None

    @property
    def bulk(self) -> tuple[Real, Real]:
        return self.shape, sqrt(self.shape)

    def density(self, x: Real) -> Real:
        return power(x, self.shape - 1) * exp(-x) / gamma_function(self.shape)

    def cdf(self, x: Real) -> Real:
        return special.gamma_cdf(self.shape, x)

    def survival(self, x: Real) -> Real:
        return special.gamma_survival(self.shape, x)

    def quantile(self, level: Real) -> Real:
        return exp(special.log_gamma_quantile(self.shape, level))

    def upper_quantile(self, level: Real) -> Real:
        return exp(special.log_gamma_upper_quantile(self.shape, level))

    def moment(self, order: int) -> Real:
        return rising(self.shape, order)

    def mode(self) -> Real:
        return maximum(self.shape - 1, 0)


class StandardExponential(StandardGamma):
    """Shape 1, where the distribution functions are elementary."""

    def cdf(self, x: Real) -> Real:
        return -expm1(-x)

    def survival(self, x: Real) -> Real:
        return exp(-x)

    def quantile(self, level: Real) -> Real:
        return -log1p(-level)

    def upper_quantile(self, level: Real) -> Real:
        return -log(level)


@frozen(eq=False)
class StandardBeta(Standard):
    a: Real
    b: Real

    @property
    def support(self) -> tuple[Real, Real]:
        return _ZERO, _ONE

    @property
    def bulk(self) -> tuple[Real, Real]:
        size = self.a + self.b
        return self.a / size, sqrt(self.a * self.b / (size + 1)) / size

    def density(self, x: Real) -> Real:
        return power(x, self.a - 1) * power(1 - x, self.b - 1) * beta_reciprocal(self.a, self.b)

    def cdf(self, x: Real) -> Real:
        return special.beta_cdf(self.a, self.b, x)

    def survival(self, x: Real) -> Real:
        return special.beta_survival(self.a, self.b, x)

    def quantile(self, level: Real) -> Real:
        return 1 / (1 + exp(-special.logit_beta_quantile(self.a, self.b, level)))

    def upper_quantile(self, level: Real) -> Real:
        return 1 / (1 + exp(special.logit_beta_quantile(self.b, self.a, level)))

    def moment(self, order: int) -> Real:
        return rising(self.a, order) / rising(self.a + self.b, order)

    def mode(self) -> Real:
        if self.a > 1 or self.b > 1:
            left, right = maximum(self.a - 1, 0), maximum(self.b - 1, 0)
            return left / (left + right)
        if (self.a < 1) == (self.b < 1):
            raise BadInput(f"beta({self.a}, {self.b}) has no single mode: its density is flat, or peaks at both ends")
        return _ZERO if self.a < 1 else _ONE


@frozen(eq=False)
class StandardStudent(Symmetric):
    df: Real

    def density(self, x: Real) -> Real:
        return beta_reciprocal(self.df / 2, _HALF) / sqrt(self.df) / (1 + x**2 / self.df) ** ((self.df + 1) / 2)

    def cdf(self, x: Real) -> Real:
        """2 asinh(T / √df) is the logit of a Beta(df/2, df/2) variable."""
        return special.logit_beta_cdf(self.df / 2, self.df / 2, 2 * special.asinh(x / sqrt(self.df)))

    def quantile(self, level: Real) -> Real:
        return sqrt(self.df) * sinh(special.logit_beta_quantile(self.df / 2, self.df / 2, level) / 2)

    def moment(self, order: int) -> Real | None:
        if self.df <= order:
            raise BadInput(f"the moment of order {order} does not exist: {self._tails()} are too heavy")
        if order % 2:
            return _ZERO
        return math.prod((self.df * (k - 1) / (self.df - k) for k in range(2, order + 1, 2)), start=_ONE)

    def absolute_moment(self, order: int) -> Real | None:
        if not _plainly_exceeds(self.df, order):
            return None
        gammas = log_gamma(_HALF * (order + 1)) + log_gamma((self.df - order) / 2) - log_gamma(self.df / 2)
        return sqrt(self.df**order / pi) * exp(gammas)

    def _tails(self) -> str:
        return f"with df = {self.df}, the tails of Student's t"


class StandardCauchy(StandardStudent):
    """One degree of freedom, where the distribution functions are elementary."""

    def density(self, x: Real) -> Real:
        return 1 / (pi * (1 + x**2))

    def cdf(self, x: Real) -> Real:
        return _HALF + atan(x) / pi

    def quantile(self, level: Real) -> Real:
        return tan(pi * (level - _HALF))

    def _tails(self) -> str:
        return "the tails of the Cauchy distribution, which has no mean,"


@frozen(eq=False)
class StandardLomax(Standard):
    shape: Real

    @property
    def support(self) -> tuple[Real, None]:
        return _ZERO, None

    @property
    def bulk(self) -> tuple[Real, Real]:
        return 1 / self.shape, 1 / self.shape

    def density(self, x: Real) -> Real:
        return self.shape / (1 + x) ** (self.shape + 1)

    def cdf(self, x: Real) -> Real:
        return -expm1(-self.shape * log1p(x))

    def survival(self, x: Real) -> Real:
        return (1 + x) ** -self.shape

    def quantile(self, level: Real) -> Real:
        return expm1(-log1p(-level) / self.shape)

    def upper_quantile(self, level: Real) -> Real:
        return expm1(-log(level) / self.shape)

    def moment(self, order: int) -> Real:
        if self.shape <= order:
            raise BadInput(f"the moment of order {order} is infinite: the shape of this Lomax is only {self.shape}")
        return math.factorial(order) / rising(self.shape - order, order)

    def absolute_moment(self, order: int) -> Real | None:
        return self.moment(order) if _plainly_exceeds(self.shape, order) else None

    def mode(self) -> Real:
        return _ZERO


def _plainly_exceeds(parameter: Real, order: int) -> bool:
    return not parameter.has_variables and shows_positive(parameter - order, 64)


UNIFORM, NORMAL = StandardUniform(), StandardNormal()
EXPONENTIAL, CAUCHY = StandardExponential(_ONE), StandardCauchy(_ONE)
