"""Boxes with exact, perhaps infinite, ends, and where to cut them."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias

from flint import arb, fmpq

from spaces.exact.intervals import INFINITY, MINUS_INFINITY, ONE, ZERO, Interval, exponent_of, power_of_two
from spaces.exact.number import Real

Box: TypeAlias = tuple[Interval, ...]
Point: TypeAlias = tuple[arb, ...]

_POINT_NARROWNESS = 1 << 30


def cut_of(side: Interval) -> arb:
    """A point inside: the middle, except that a side which spans many scales is cut between its exponents."""
    lo, hi = side
    if lo < 0 < hi and not side.is_bounded:
        return ZERO
    if hi <= 0 and lo < hi:
        return cut_of(Interval(hi.neg(exact=True), lo.neg(exact=True))).neg(exact=True)
    if not hi.is_finite():
        return ONE if lo < 1 else power_of_two(exponent_of(lo) * 3 // 2)
    if spans_scales(side):
        return power_of_two((exponent_of(lo) + exponent_of(hi)) // 2 - 1)
    return min(max(((lo + hi) / 2).mid(), lo), hi)


def spans_scales(side: Interval) -> bool:
    return (side.lo > 0 and side.hi > 4 * side.lo) or (side.hi < 0 and side.lo < 4 * side.hi)


def centre_of(box: Box) -> Point:
    return tuple(map(cut_of, box))


def rounded_bulk(centre: arb, scale: arb) -> tuple[fmpq, fmpq]:
    """Short rationals near a centre and a scale: a multiple of a power of two, and that power."""
    if not all(x.is_finite() and abs(exponent_of(x)) < 4096 for x in (centre, scale)):
        return fmpq(0), fmpq(1)
    unit = fmpq(2) ** (exponent_of(scale) - 1)
    return (centre.mid().fmpq() / unit).floor() * unit, unit


def with_side(box: Box, axis: int, side: Interval) -> Box:
    return (*box[:axis], side, *box[axis + 1 :])


def halves(box: Box, axis: int) -> tuple[Box, Box]:
    side, cut = box[axis], cut_of(box[axis])
    return with_side(box, axis, Interval(side.lo, cut)), with_side(box, axis, Interval(cut, side.hi))


def narrowness(box: Sequence[Interval]) -> int:
    """How many bits the widest side pins down: absolute ones within ±1, and relative ones beyond."""
    if not all(side.is_bounded for side in box):
        return 0
    bits = (max(exponent_of(side.magnitude), 0) - exponent_of(side.width) for side in box if side.lo < side.hi)
    return max(min(bits, default=_POINT_NARROWNESS), 0)


def hull_of(boxes: Iterable[Box]) -> Box:
    return tuple(reduce(Interval.hull, sides) for sides in zip(*boxes, strict=True))


def describe(box: Box) -> str:
    """Text for a message, saying about where a small box is."""
    parts = list(map(_describe_side, box))
    return parts[0] if len(parts) == 1 else f"({', '.join(parts)})"


def _describe_side(side: Interval) -> str:
    if not side.is_bounded:
        return "-infinity" if side.hi.is_finite() else "infinity"
    return "0" if side.lo <= 0 <= side.hi else f"{float(cut_of(side)):.6g}"


class Side(NamedTuple):
    """The range of one variable. None is infinite."""

    low: fmpq | None
    high: fmpq | None

    @property
    def is_bounded(self) -> bool:
        return self.low is not None and self.high is not None

    @property
    def is_empty(self) -> bool:
        """Whether it has no length."""
        return self.low is not None and self.high is not None and self.low >= self.high

    def meet(self, other: "Side") -> "Side":
        lows, highs = ([end for end in ends if end is not None] for ends in zip(self, other, strict=True))
        return Side(max(lows, default=None), min(highs, default=None))

    def reals(self) -> tuple[Real | None, Real | None]:
        low, high = (None if end is None else Real(end) for end in self)
        return low, high

    def ends(self) -> tuple[fmpq, fmpq]:
        assert self.low is not None and self.high is not None
        return self.low, self.high

    def interval(self) -> Interval:
        return Interval(
            MINUS_INFINITY if self.low is None else Interval.around(self.low).lo,
            INFINITY if self.high is None else Interval.around(self.high).hi,
        )
