"""What a tape asks of a law that it draws from directly. Parameters may hold variables."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Protocol

from attrs import frozen

from measures.standard.coefficients import ONE, ZERO, is_zero, power
from spaces import Real
from spaces.exact.deciding import rough_bounds
from spaces.exact.graph import shape_of
from spaces.symbolic.reparametrisation import Ends

__all__ = ["Continuous", "Counting"]


class Counting(Protocol):
    """A law on 0, 1, 2, …"""

    def probability_of(self, count: int, /) -> Real: ...

    def probability_from(self, count: int, /) -> Real:
        """The probability of this count or more. An exact zero ends the law."""

    @property
    def centre(self) -> Real:
        """A point near the bulk of the mass. It steers the work, never the truth."""


class Continuous(Protocol):
    """A law with a density on an interval. The formulas need hold only on that interval, and never branch."""

    @property
    def support(self) -> tuple[Real | None, Real | None]:
        """The ends, which hold no variables. None is infinite."""

    @property
    def bulk(self) -> tuple[Real, Real]:
        """A centre and a scale. They steer the work, never the truth."""

    def density(self, x: Real, /) -> Real: ...

    def cdf(self, x: Real, /) -> Real:
        """The distribution function, by a formula that is accurate in the left tail."""

    def survival(self, x: Real, /) -> Real:
        """1 - cdf, accurate in the right tail."""

    def quantile(self, level: Real, /) -> Real:
        """The inverse of the CDF, for a level without variables."""


class Standard(ABC):
    """A `Continuous` law in standard position, with its moments and its mode."""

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
        """The density's one highest point, if it has one."""

    def has_pole_at(self, x: Real, /) -> bool:
        """Whether x is plainly an end at which the density is infinite. It may compare the shapes."""
        return False

    def mass_below(self, x: Real | None) -> Real:
        return ZERO if x is None else self.cdf(x)

    def mass_above(self, x: Real | None) -> Real:
        return ZERO if x is None else self.survival(x)

    def mass_between(self, low: Real | None, high: Real | None) -> Real:
        return mass_between(self, low, high)

    def moment_between(self, order: int, low: Real | None, high: Real | None, /) -> Real | None:
        """The integral of x^order over the interval, where that has a closed form."""
        return None


class Placed(ABC):
    """The `Continuous` law of location + scale · Z, for a standard Z."""

    @property
    @abstractmethod
    def standard(self) -> Standard: ...

    @property
    @abstractmethod
    def placement(self) -> tuple[Real, Real]:
        """The location and the scale."""

    def place(self, z: Real) -> Real:
        location, scale = self.placement
        return location if is_zero(z) else location + scale * z

    def standardise(self, x: Real) -> Real:
        location, scale = self.placement
        offset = x - location
        return offset if is_zero(offset) else offset / scale

    @property
    def support(self) -> tuple[Real | None, Real | None]:
        low, high = (None if end is None else self.place(end) for end in self.standard.support)
        return low, high

    def density(self, x: Real) -> Real:
        return self.standard.density(self.standardise(x)) / self.placement[1]

    def placed_moment(self, order: int, standard_moment: Callable[[int], Real | None]) -> Real | None:
        """A moment from those of Z, by the binomial theorem."""
        location, scale = self.placement
        terms = []
        for k in (order,) if is_zero(location) else range(order, -1, -1):
            if (moment := standard_moment(k)) is None:
                return None
            if not is_zero(moment):
                terms.append(math.comb(order, k) * moment * power(scale, k) * power(location, order - k))
        return sum(terms, ZERO)

    def quantile(self, level: Real) -> Real:
        return self.place(self.standard.quantile(level))

    @property
    def bulk(self) -> tuple[Real, Real]:
        centre, spread = self.standard.bulk
        return self.place(centre), self.placement[1] * spread

    def cdf(self, x: Real) -> Real:
        return self.standard.cdf(self.standardise(x))

    def survival(self, x: Real) -> Real:
        return self.standard.survival(self.standardise(x))


@frozen(eq=False, slots=False)
class Scaled(Placed):
    law: Standard
    location: Real
    scale: Real

    @property
    def standard(self) -> Standard:
        return self.law

    @property
    def placement(self) -> tuple[Real, Real]:
        return self.location, self.scale


def inner_ends(law: Continuous, low: Real | None, high: Real | None) -> Ends:
    """The same interval of the support, with None for an end that is the support's own."""
    start, stop = (
        None if x is None or (end is not None and shape_of(x) is shape_of(end)) else x
        for x, end in zip((low, high), law.support, strict=True)
    )
    return start, stop


def lies_above_centre(law: Continuous, x: Real | None) -> bool:
    """Whether the survival function cancels less at x than the CDF does. Either gives the same numbers."""
    if x is None or x.has_variables or (centre := law.bulk[0]).has_variables:
        return False
    return rough_bounds(x - centre).lo > 0


def mass_between(law: Continuous, low: Real | None, high: Real | None) -> Real:
    """The probability of an interval whose ends are in order and lie in the support. None is the support's end."""
    low, high = inner_ends(law, low, high)
    if low is None:
        return ONE if high is None else law.cdf(high)
    if high is None:
        return law.survival(low)
    if lies_above_centre(law, high if low.has_variables else low):
        return law.survival(low) - law.survival(high)
    return law.cdf(high) - law.cdf(low)
