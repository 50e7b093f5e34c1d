"""A quantile from bounds on the CDF."""

from collections.abc import Callable

from spaces import Real


def invert_cdf(cdf: Callable[[Real], Real], level: Real, bulk: tuple[Real, Real] | None = None) -> Real:
    """The least x with cdf(x) ≥ level. `bulk`, a centre and a scale, says where to look first."""
    raise NotImplementedError
