"""The continuous laws in standard position, as a tape draws from them."""

import math
from abc import ABC, abstractmethod

from attrs import frozen

from measures.distributions.coefficients import power
from measures.distributions.parameters import HALF, ONE, ZERO, is_zero
from spaces import Real, erfc, exp, pi, real, sqrt
from spaces.exact import special
from spaces.exact.deciding import rough_bounds

_ROOT_TWO, _ROOT_TWO_PI = sqrt(2), sqrt(2 * pi)


class Standard(ABC):
    """`Continuous`, with what a family needs beside."""

    @property
    def support(self) -> tuple[Real | None, Real | None]:
        return None, None

    @property
    def bulk(self) -> tuple[Real, Real]:
        return ZERO, ONE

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

    @abstractmethod
    def mode(self) -> Real | None:
        """None unless the density has one highest point."""

    def has_pole_at(self, x: Real, /) -> bool:
        """Whether x is plainly an end at which the density is infinite. It may compare the shapes."""
        return False

    def lies_above_centre(self, x: Real | None) -> bool:
        """If so, survival from x cancels less than the CDF. Either gives the same numbers."""
        if x is None or x.has_variables or (centre := self.bulk[0]).has_variables:
            return False
        return rough_bounds(x - centre).lo > 0

    def mass_below(self, x: Real | None) -> Real:
        return ZERO if x is None else self.cdf(x)

    def mass_above(self, x: Real | None) -> Real:
        return ZERO if x is None else self.survival(x)

    def mass_between(self, low: Real | None, high: Real | None) -> Real:
        """The ends lie in the support. None is the end of the support."""
        if high is None:
            return ONE if low is None else self.survival(low)
        if self.lies_above_centre(high if low is not None and low.has_variables else low):
            return self.mass_above(low) - self.survival(high)
        return self.cdf(high) - self.mass_below(low)

    def moment_between(self, order: int, low: Real | None, high: Real | None, /) -> Real | None:
        """The integral of x^order over the interval, where that has a closed form."""
        return None


class Symmetric(Standard):
    """About zero, where the density peaks."""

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
        """By parts, two orders at a time."""
        moment = ZERO if order % 2 else self.mass_between(low, high)
        for k in range(1 - order % 2, order, 2):
            left, right = (ZERO if end is None else power(end, k) * self.density(end) for end in (low, high))
            moment = k * moment + left - right
        return moment


UNIFORM, NORMAL = StandardUniform(), StandardNormal()
