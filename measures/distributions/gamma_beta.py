"""The gamma and beta laws in standard position. With whole shapes their densities are entire."""

from attrs import frozen

from measures.distributions.coefficients import beta_reciprocal, gamma_function, power, rising
from measures.distributions.parameters import ONE, ZERO, is_zero
from measures.distributions.standard import Standard
from spaces import Real, exp, expm1, log, log1p, sqrt
from spaces.exact import special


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
        return rising(self.a, order) / rising(self.a + self.b, order)

    def moment_between(self, order: int, low: Real | None, high: Real | None) -> Real:
        return self.moment(order) * StandardBeta(self.a + order, self.b).mass_between(low, high)

    def has_pole_at(self, x: Real) -> bool:
        return (is_zero(x) and self.a < 1) or (is_zero(1 - x) and self.b < 1)

    def mode(self) -> Real | None:
        return (self.a - 1) / (self.a + self.b - 2) if self.a >= 1 and self.b >= 1 else None


EXPONENTIAL = StandardExponential(ONE)
