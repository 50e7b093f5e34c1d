"""A discrete draw by inversion (Example 5): read the digits of a uniform level until it is known which cell it is in.

No digit is read that is not needed, so a draw takes at most its entropy plus 3 bits on average (Han and Hoshi's
interval algorithm). The first 64 digits are compared as integers; a closer call goes to exact reals.
"""

import math
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from flint import arb

from measures.standard.laws import Counting
from spaces import Real, real
from spaces.exact.deciding import require_value, rough_bounds
from spaces.exact.intervals import UNIT
from tte import BadInput

_DIGITS = 64
_WHOLE = 1 << _DIGITS


class Cut(NamedTuple):
    """A number in [0, 1], with bounds in units of 2⁻⁶⁴."""

    low: int
    high: int
    value: Real

    @staticmethod
    def at(value: Real) -> "Cut":
        if value.rational is not None:
            low, rest = divmod(int(value.rational.p) << _DIGITS, int(value.rational.q))
            return Cut(low, low + bool(rest), value)
        require_value(value, "draw from a seeded tape with")
        lo, hi = rough_bounds(value).meet(UNIT)
        return Cut(_units(lo), -_units(hi.neg(exact=True)), value)


def _units(end: arb) -> int:
    """The number in fixed point, rounded down."""
    mantissa, exponent = end.man_exp()
    shift = int(exponent) + _DIGITS
    return int(mantissa) << shift if shift >= 0 else int(mantissa) >> -shift


class Shares(tuple[Real, ...]):
    """Probabilities that sum to 1. A measure that keeps them in this form works out their cuts only once."""

    @cached_property
    def table(self) -> tuple[list[Cut], list[int], bool]:
        """The running totals, increasing upper bounds on them, and whether all are rational."""
        cuts = [Cut.at(total) for total in accumulate(self)]
        is_rational = all(share.rational is not None for share in self)
        if not cuts or not cuts[-1].low <= _WHOLE <= cuts[-1].high or any(_is_negative(share) for share in self):
            raise BadInput(f"probabilities must be at least 0 and sum to 1, unlike {list(self[:8])}")
        cuts[-1] = Cut(_WHOLE, _WHOLE, real(1))
        return cuts, list(accumulate((cut.high for cut in cuts), max)), is_rational


def _is_negative(share: Real) -> bool:
    return share.rational < 0 if share.rational is not None else rough_bounds(share).hi < 0


class Level:
    """A uniform number, so far known to lie in [low, low + size], in units of 2⁻⁶⁴."""

    __slots__ = ("_bit", "_exact", "_low", "_size", "_uniform")

    def __init__(self, bit: Callable[[], int], uniform: Callable[[], Real]) -> None:
        self._bit, self._uniform = bit, uniform
        self._low, self._size = 0, _WHOLE
        self._exact: Real | None = None

    def is_below(self, cut: Cut) -> bool:
        least, most, value = cut
        while self._low < most:
            if self._low + self._size <= least:
                return True
            if self._exact is not None or self._size <= most - least:
                if self._exact is None:
                    self._exact = (self._low + self._size * self._uniform()) / _WHOLE
                return self._exact < value
            self._size >>= 1
            if self._bit():
                self._low += self._size
        return False

    def cell(self, cuts: list[Cut], highs: list[int]) -> int:
        """The index of the first cut above the level."""
        index = 0
        while not self.is_below(cuts[index]):
            index = bisect_right(highs, self._low, index + 1)
        return index

    def count(self, law: Counting) -> int:
        """The greatest k with P(X ≥ k) above the level."""
        return last_count_that(lambda count: self.is_below(Cut.at(law.probability_from(count))), law.centre)


def last_count_that(holds: Callable[[int], bool], near: Real) -> int:
    """The last count with a property that holds from 0 up to some count: gallop out from a guess, then bisect."""
    guess = rough_bounds(near).lo
    start = _units(guess) >> _DIGITS if 0 < guess < 1e300 else 0
    stride = 1 + math.isqrt(start)
    low, high = start, start + stride
    while low > 0 and not holds(low):
        low, high, stride = max(low - stride, 0), low, 2 * stride
    while high > start and holds(high):
        low, high, stride = high, high + stride, 2 * stride
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low
