"""A uniform law: each piece of a piecewise polynomial density goes to quadrature as one, times its polynomial."""

from attrs import frozen

from spaces import Real, maximum, minimum


@frozen(eq=False)
class Flat:
    low: Real
    high: Real

    @property
    def support(self) -> tuple[Real, Real]:
        return self.low, self.high

    @property
    def bulk(self) -> tuple[Real, Real]:
        return (self.low + self.high) / 2, (self.high - self.low) / 2

    def density(self, x: Real) -> Real:
        return 1 / (self.high - self.low)

    def cdf(self, x: Real) -> Real:
        return minimum(maximum((x - self.low) / (self.high - self.low), 0), 1)

    def survival(self, x: Real) -> Real:
        return 1 - self.cdf(x)

    def absolute_moment(self, power: int) -> Real:
        return maximum(abs(self.low), abs(self.high)) ** power

    def quantile(self, level: Real) -> Real:
        return self.low + level * (self.high - self.low)
