"""Example 3: a random number whose binary digits are drawn only as they are needed."""

from collections.abc import Callable, Iterable

from measures.tape import Tape, dyadic
from spaces import Real
from spaces.exact.intervals import UNIT
from spaces.exact.sources import Bounds
from tte import BadInput

__all__ = ["binary_fraction"]


def binary_fraction(tape: Tape, digits: Callable[[Tape], Iterable[int]]) -> Real:
    """The number 0.d₁d₂d₃…, where `digits` draws the dᵢ, without end, from a tape of its own.

    >>> from itertools import repeat
    >>> binary_fraction(Tape(seed=1), lambda tape: repeat(1)).digits(5)
    '1.00000'
    """

    def bounds(own: Tape) -> Bounds:
        prefix = 0
        for length, digit in enumerate(digits(own), 1):
            if digit not in (0, 1):
                raise BadInput(f"a binary digit is 0 or 1, not {digit!r}")
            prefix = 2 * prefix + int(digit)
            yield None if own.is_replaying else dyadic(prefix, length)

    return tape.lazy(bounds, UNIT)
