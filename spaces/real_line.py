"""The real line (Examples 1 and 2). Its subbasis is the open intervals whose ends are rational or infinite."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

from attrs import field, frozen

from spaces.events import Among, Predicate, Region, between
from spaces.exact.elementary import less
from spaces.exact.intervals import Interval
from spaces.exact.literals import Scalar, read_bound
from spaces.exact.number import Real, real, somewhere_in, streamed
from spaces.exact.precision import START_PRECISION, at_precision
from spaces.exact.sources import Aim, Bounds
from spaces.opens import Open, as_region
from tte.budget import seconds_left
from tte.codes import decode_rational, encode_rational, pair, unpair
from tte.names import Facts
from tte.semidecision import Semidecision
from tte.space import Space

__all__ = ["REALS", "OpenInterval"]


def _low_end(end: Scalar) -> Fraction | float:
    return read_bound(end, -math.inf)


def _high_end(end: Scalar) -> Fraction | float:
    return read_bound(end, math.inf)


@frozen
class OpenInterval:
    """(low, high), where an end may be an infinite `float`. It is empty unless low < high."""

    low: Fraction | float = field(converter=_low_end)
    high: Fraction | float = field(converter=_high_end)


def _encode_end(end: Fraction | float) -> int:
    return 0 if isinstance(end, float) else 1 + encode_rational(end)


@frozen
class RealLine(Space[Real, OpenInterval]):
    def encode(self, element: OpenInterval) -> int:
        return 1 + pair(_encode_end(element.low), _encode_end(element.high))

    def decode(self, code: int) -> OpenInterval:
        low, high = unpair(code - 1)
        return OpenInterval(
            decode_rational(low - 1) if low else -math.inf, decode_rational(high - 1) if high else math.inf
        )

    def includes(self, outer: OpenInterval, inner: OpenInterval) -> bool:
        return inner.low >= inner.high or (outer.low <= inner.low and inner.high <= outer.high)

    def disjoint(self, first: OpenInterval, second: OpenInterval) -> bool:
        return max(first.low, second.low) >= min(first.high, second.high)

    def is_everything(self, element: OpenInterval) -> bool:
        return element == OpenInterval(-math.inf, math.inf)

    def contains(self, element: OpenInterval, point: Real) -> Semidecision:
        sides = ((element.low, point), (point, element.high))
        ends = (element.low, element.high)
        return Semidecision.all(
            less(*side) for side, end in zip(sides, ends, strict=True) if not isinstance(end, float)
        )

    def describe(self, point: Real, effort: int) -> Iterator[OpenInterval]:
        """The bounds at this effort, moved out to a grid no finer or wider than is of use, so that codes are short."""
        known, far = real(point).at(effort), Fraction(1 << (64 + effort))
        low = -math.inf if known.lo < -far else min(known.lo, far)
        high = math.inf if known.hi > far else max(known.hi, -far)
        if isinstance(low, Fraction) and isinstance(high, Fraction) and (width := high - low):
            places = width.denominator.bit_length() - width.numerator.bit_length()
            effort = min(effort, max(places, 0) + 4 + effort.bit_length())
        grid = 1 << effort
        yield OpenInterval(
            low if isinstance(low, float) else Fraction(math.ceil(low * grid) - 1, grid),
            high if isinstance(high, float) else Fraction(math.floor(high * grid) + 1, grid),
        )

    def rebuild(self, facts: Facts[OpenInterval]) -> Real:
        if facts.is_partial:
            known = facts.up_to(1)
            least, most = (
                max([-math.inf, *(fact.low for fact in known)]),
                min([math.inf, *(fact.high for fact in known)]),
            )
            if least < most:
                return somewhere_in(_closure(least, most))

        def read(aim: Aim) -> Bounds:
            aim.cause = "its name has not told more yet"
            low: Fraction | float = -math.inf
            high: Fraction | float = math.inf
            for position, news in enumerate(facts, 1):
                before = low, high
                for fact in news:
                    low, high = max(low, fact.low), min(high, fact.high)
                if low >= high:
                    raise facts.contradiction(f"by code {position}, no number fits every fact")
                if (low, high) != before:
                    yield _closure(low, high)
                elif position % 64 == 0 or seconds_left() <= 0:
                    yield _closure(low, high, position)

        return streamed(read)

    def dense_point(self, index: int) -> Real:
        return real(decode_rational(index))

    def split(self, element: OpenInterval | None, depth: int) -> Iterable[OpenInterval]:
        """Overlapping halves, where half of a half-line is a stretch about as long as its distance from zero."""
        low, high = (-math.inf, math.inf) if element is None else (element.low, element.high)
        if isinstance(low, float) and isinstance(high, float):
            middle, overlap = Fraction(0), Fraction(1, 16)
        elif isinstance(low, float) or isinstance(high, float):
            end, outward = (Fraction(high), -1) if isinstance(low, float) else (Fraction(low), 1)
            middle, overlap = end + outward * (2 + abs(end)), Fraction(1, 16)
        else:
            middle, overlap = (low + high) / 2, (high - low) / 64
        return OpenInterval(low, middle + overlap), OpenInterval(middle - overlap, high)

    def event_of(self, open_set: Open[Real, OpenInterval]) -> Region:
        return as_region(
            (between(part.low, max(part.low, part.high)) for part in clause) for clause in open_set.clauses
        )

    def interior(self, event: Predicate[Any], effort: int) -> Open[Real, OpenInterval] | None:
        if isinstance(event, Among) and not any(isinstance(value, (int, Real)) for value in event.values):
            return Open(self, () if event.inside else ((),))
        if not isinstance(event, Region):
            return None
        inner = (
            (-math.inf if low is None else low.at(effort).hi, math.inf if high is None else high.at(effort).lo)
            for low, high, _, _ in event.spans()
        )
        return Open.union(self, (OpenInterval(low, high) for low, high in inner if low < high))


def _closure(low: Fraction | float, high: Fraction | float, more_bits: int = 0) -> Interval:
    return at_precision(START_PRECISION + max(_bits(low), _bits(high)) + more_bits, Interval.between, low, high)


def _bits(end: Fraction | float) -> int:
    return 0 if isinstance(end, float) else end.numerator.bit_length() + end.denominator.bit_length()


REALS = RealLine()
