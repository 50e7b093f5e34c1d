"""Numbers that are known from one side only, as the mass of an open set is."""

from collections.abc import Callable
from fractions import Fraction

from attrs import frozen

__all__ = ["LowerReal"]


@frozen(eq=False)
class LowerReal:
    """The supremum of `at(effort)`: a `Fraction`, or -inf while nothing is known. No upper bound is ever known."""

    at: Callable[[int], Fraction | float]
