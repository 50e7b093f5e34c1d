"""The value of an integral: quadrature where it applies, with bisection behind it."""

from collections.abc import Sequence

from measures.integration.integral import Integral
from spaces import Real


def integrate(integrals: Sequence[Integral]) -> Real:
    """The sum of the integrals, lazily: no work is done until it is refined."""
    raise NotImplementedError
