"""The continuous families in standard position. With whole shapes, the gamma and Beta densities are entire."""

import math

from attrs import frozen
from flint import fmpq

from measures.standard.coefficients import (
    HALF,
    ONE,
    ZERO,
    beta_reciprocal,
    gamma_function,
    is_zero,
    over_one_divisor,
    power,
    rising,
    simplified,
)
from measures.standard.laws import Standard
from spaces import Real, atan, erfc, exp, expm1, log, log1p, maximum, minimum, pi, real, sigmoid, sinh, sqrt, tan
from spaces.exact import special
from tte import BadInput

_ROOT_TWO, _ROOT_TWO_PI = sqrt(2), sqrt(2 * pi)
_MAX_RATIOS = 64


class Symmetric(Standard):
    """A law that is symmetric about zero, where its density peaks."""

    def survival(self, x: Real) -> Real:
        return self.cdf(-x)

    def upper_quantile(self, level: Real) -> Real:
        return -self.quantile(level)

    def mode(self) -> Real:
        return ZERO


@frozen
class StandardUniform(Standard):
    @property
    def support(self) -> tuple[Real, Real]:
        return ZERO, ONE

    @property
    def bulk(self) -> tuple[Real, Real]:
        return HALF, HALF

    def density(self, x: Real) -> Real:
        return ONE

    def cdf(self, x: Real) -> Real:
        return x

    def survival(self, x: Real) -> Real:
        return 1 - x

    def quantile(self, level: Real) -> Real:
        return level

    def upper_quantile(self, level: Real) -> Real:
        return 1 - level

    def moment(self, order: int) -> Real:
        return ONE / (order + 1)

    def moment_between(self, order: int, low: Real | None, high: Real | None) -> Real:
        return ((ONE if high is None else high) ** (order + 1) - (ZERO if low is None else low) ** (order + 1)) / (
            order + 1
        )

    def mode(self) -> None:
        return None


@frozen
class StandardNormal(Symmetric):
    def density(self, x: Real) -> Real:
        return exp(-(x**2) / 2) / _ROOT_TWO_PI

    def cdf(self, x: Real) -> Real:
        return HALF if is_zero(x) else erfc(-x / _ROOT_TWO) / 2

    def quantile(self, level: Real) -> Real:
        return special.normal_quantile(level)

    def moment(self, order: int) -> Real:
        return ZERO if order % 2 else real(math.prod(range(1, order, 2)))

    def moment_between(self, order: int, low: Real | None, high: Real | None) -> Real:
        """The partial moment, by parts, two orders at a time."""
        moment = ZERO if order % 2 else self.mass_between(low, high)
        for k in range(1 - order % 2, order, 2):
            left, right = (ZERO if end is None else power(end, k) * self.density(end) for end in (low, high))
            moment = k * moment + left - right
        return moment


UNIFORM, NORMAL = StandardUniform(), StandardNormal()


@frozen(eq=False)
class StandardGamma(Standard):
    shape: Real

    @property
    def support(self) -> tuple[Real, None]:
        return ZERO, None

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

    def moment_between(self, order: int, low: Real | None, high: Real | None) -> Real:
        return self.moment(order) * StandardGamma(self.shape + order).mass_between(low, high)

    def has_pole_at(self, x: Real) -> bool:
        return is_zero(x) and self.shape < 1

    def mode(self) -> Real | None:
        return self.shape - 1 if self.shape >= 1 else None


class StandardExponential(StandardGamma):
    """The gamma law of shape 1, whose distribution functions are elementary."""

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
        return ZERO, ONE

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
        return self.mixed_moment(order, 0)

    def mixed_moment(self, successes: int, failures: int) -> Real:
        """E x^successes (1 - x)^failures. Shapes with a common divisor are cleared of it, as it may tend to zero."""
        (a, b), step = over_one_divisor([self.a, self.b])
        whole = simplified(a + b)
        if not (a.has_variables and b.has_variables and successes + failures <= _MAX_RATIOS):
            return rising(a, successes, step) * rising(b, failures, step) / rising(whole, successes + failures, step)

        def chance(own: Real, other: Real, count: int) -> Real:
            """E x^count, as ratios that name each shape once, which intervals bound exactly."""
            ratios = (1 / (1 + other / (own + k * step)) if k else own / whole for k in range(count))
            return math.prod(ratios, start=ONE)

        mixing = (
            rising(whole, successes, step) * rising(whole, failures, step) / rising(whole, successes + failures, step)
        )
        return chance(a, b, successes) * chance(b, a, failures) * mixing

    def moment_between(self, order: int, low: Real | None, high: Real | None) -> Real:
        return self.moment(order) * StandardBeta(self.a + order, self.b).mass_between(low, high)

    def has_pole_at(self, x: Real) -> bool:
        return (is_zero(x) and self.a < 1) or (is_zero(1 - x) and self.b < 1)

    def mode(self) -> Real | None:
        return (self.a - 1) / (self.a + self.b - 2) if self.a >= 1 and self.b >= 1 else None


EXPONENTIAL = StandardExponential(ONE)


@frozen(eq=False)
class StandardStudent(Symmetric):
    df: Real

    def density(self, x: Real) -> Real:
        return beta_reciprocal(self.df / 2, HALF) / sqrt(self.df) / (1 + x**2 / self.df) ** ((self.df + 1) / 2)

    def cdf(self, x: Real) -> Real:
        """2 asinh(T / √df) is the logit of a Beta(df/2, df/2) variable."""
        if is_zero(x):
            return HALF
        return special.logit_beta_cdf(self.df / 2, self.df / 2, 2 * special.asinh(x / sqrt(self.df)))

    def quantile(self, level: Real) -> Real:
        return sqrt(self.df) * sinh(special.logit_beta_quantile(self.df / 2, self.df / 2, level) / 2)

    def moment(self, order: int) -> Real | None:
        if self.df <= order:
            raise BadInput(f"the moment of order {order} does not exist: {self._tails()} are too heavy")
        if order % 2:
            return ZERO
        return math.prod((self.df * (k - 1) / (self.df - k) for k in range(2, order + 1, 2)), start=ONE)

    def _tails(self) -> str:
        return f"with df = {self.df}, the tails of Student's t"


class StandardCauchy(StandardStudent):
    """Student's law with one degree of freedom, whose distribution functions are elementary."""

    def density(self, x: Real) -> Real:
        return 1 / (pi * (1 + x**2))

    def cdf(self, x: Real) -> Real:
        return HALF if is_zero(x) else HALF + atan(x) / pi

    def quantile(self, level: Real) -> Real:
        return tan(pi * (level - HALF))

    def _tails(self) -> str:
        return "the tails of the Cauchy distribution, which has no mean,"


@frozen(eq=False)
class StandardLomax(Standard):
    shape: Real

    @property
    def support(self) -> tuple[Real, None]:
        return ZERO, None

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

    def mode(self) -> Real:
        return ZERO


CAUCHY = StandardCauchy(ONE)


@frozen
class StandardLaplace(Symmetric):
    def density(self, x: Real) -> Real:
        return exp(-abs(x)) / 2

    def cdf(self, x: Real) -> Real:
        return (exp(minimum(x, 0)) - expm1(-maximum(x, 0))) / 2

    def quantile(self, level: Real) -> Real:
        return log(minimum(2 * level, 1)) - log(minimum(2 - 2 * level, 1))

    def moment(self, order: int) -> Real:
        return ZERO if order % 2 else real(math.factorial(order))


@frozen
class StandardLogistic(Symmetric):
    def density(self, x: Real) -> Real:
        return sigmoid(x) * sigmoid(-x)

    def cdf(self, x: Real) -> Real:
        return sigmoid(x)

    def quantile(self, level: Real) -> Real:
        return log(level / (1 - level))

    def moment(self, order: int) -> Real:
        return ZERO if order % 2 else abs(2**order - 2) * Real(abs(fmpq.bernoulli(order))) * power(pi, order)
