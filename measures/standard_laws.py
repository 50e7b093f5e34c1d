"""The two kinds of law that a tape draws from directly, beside a finite choice. Parameters may hold variables."""

from typing import Protocol

from spaces import Real

__all__ = ["Continuous", "Counting"]


class Counting(Protocol):
    """A law on 0, 1, 2, …"""

    def probability_of(self, count: int, /) -> Real: ...

    def probability_from(self, count: int, /) -> Real:
        """Of this count or more. An exact zero ends the law."""

    @property
    def centre(self) -> Real:
        """Near the bulk of the mass. It steers the work, never the truth."""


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
        """Accurate in the left tail."""

    def survival(self, x: Real, /) -> Real:
        """1 - cdf, accurate in the right tail."""

    def quantile(self, level: Real, /) -> Real:
        """The inverse of the CDF, for a level without variables."""
