"""The laws in standard position whose tails fall as a power, so that only their first moments exist."""

import math

from attrs import frozen

from measures.distributions.coefficients import beta_reciprocal, rising
from measures.distributions.parameters import HALF, ONE, ZERO, is_zero
from measures.distributions.standard import Standard, Symmetric
from spaces import Real, atan, expm1, log, log1p, pi, sinh, sqrt, tan
from spaces.exact import special
from tte import BadInput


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
    """One degree of freedom, where the distribution functions are elementary."""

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
