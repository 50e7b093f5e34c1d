"""Numbers that are known from one side only, as the mass of an open set is.

Only monotone operations are computable on them, so the others are left out. Negation changes the side.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import ClassVar, Generic, Self, TypeAlias, TypeVar

from attrs import frozen

from spaces.exact.intervals import Interval
from spaces.exact.literals import read_bound
from spaces.exact.number import Number, Numeric, Real, real, streamed
from spaces.exact.precision import START_PRECISION, at_precision
from spaces.exact.sources import Aim, Bounds
from spaces.values import is_number
from tte.budget import DEFAULT_SECONDS, Budget
from tte.codes import decode_rational, encode_rational
from tte.dovetailing import MAX_EFFORT, efforts
from tte.enclosure import Enclosure
from tte.errors import BadInput, TTEError
from tte.gateway.calls import handed_over_unless_in_a_run
from tte.names import Facts
from tte.semidecision import Semidecision
from tte.space import Space

__all__ = ["LOWER_REALS", "UPPER_REALS", "LowerReal", "UpperReal", "squeeze"]

Bound: TypeAlias = Fraction | float
"""A float is infinite, and says nothing."""


class _OneSided:
    """`at(effort)` gives bounds that tend to the number, which may be infinite, at no known rate."""

    __slots__ = ("_best", "_effort", "_query")
    __array_ufunc__ = None
    no_bound: ClassVar[float]

    def __init__(self, at: Callable[[int], Bound]) -> None:
        self._query = handed_over_unless_in_a_run(at)
        self._best: Bound = self.no_bound
        self._effort = 1

    @classmethod
    def of(cls, value: "Self | Number") -> Self:
        """Forget the other side of a number."""
        if isinstance(value, cls):
            return value
        number = real(value)  # type: ignore[arg-type]
        return cls(lambda effort: number.at(effort).lo if cls.no_bound < 0 else number.at(effort).hi)

    @classmethod
    def tightest(cls, bounds: Iterable[Bound]) -> Bound:
        return max(bounds) if cls.no_bound < 0 else min(bounds)

    def at(self, effort: int) -> Bound:
        """The best bound so far, after a bounded amount of further work."""
        bound = self._query(effort)
        if bound != self.no_bound:
            if not isinstance(bound, (Fraction, int)):
                raise BadInput(f"a bound must be a Fraction, or {self.no_bound} for none, not {bound!r}")
            self._best = self.tightest((self._best, Fraction(bound)))
        return self._best

    def bounds(self, *, seconds: float = DEFAULT_SECONDS, steps: int | None = None) -> Enclosure:
        """The best that the budget buys; one end is infinite. Each step doubles the effort, up to 2²⁰."""

        def work() -> Iterator[None]:
            while (effort := self._effort) <= MAX_EFFORT:
                self.at(effort)
                self._effort = 2 * effort
                yield

        Budget(seconds, steps).drain(work())
        return Enclosure(*sorted((self._best, -self.no_bound)))

    def _combine(self, other: "Self | Number", operation: Callable[[Bound, Bound], Bound]) -> Self:
        second = self.of(other)
        return type(self)(lambda effort: operation(self.at(effort), second.at(effort)))

    def __add__(self, other: "Self | Numeric") -> Self:
        if not isinstance(other, type(self)) and not is_number(other):
            return NotImplemented
        return self._combine(other, lambda a, b: self.no_bound if self.no_bound in (a, b) else a + b)

    def __radd__(self, other: Numeric) -> Self:
        return self.__add__(other)

    def __mul__(self, factor: Numeric) -> Self:
        """The product with a positive number."""
        if not is_number(factor):
            return NotImplemented
        if not (scale := real(factor)) > 0:
            raise BadInput(f"a one-sided real can be scaled by a positive number only, not by {factor!r}")

        def at(effort: int) -> Bound:
            bound = self.at(effort)
            return bound if isinstance(bound, float) else self.of(scale * bound).at(effort)

        return type(self)(at)

    def __rmul__(self, factor: Numeric) -> Self:
        return self.__mul__(factor)

    def minimum(self, other: "Self | Number") -> Self:
        return self._combine(other, min)

    def maximum(self, other: "Self | Number") -> Self:
        return self._combine(other, max)

    @classmethod
    def _tightest_of(cls, term: "Callable[[int], Self | Number]") -> Self:
        term = handed_over_unless_in_a_run(term)

        def at(effort: int) -> Bound:
            return cls.tightest(cls.of(term(n)).at(effort // (n + 1)) for n in range(effort))

        return cls(at)

    def __repr__(self) -> str:
        try:
            return f"{type(self).__name__}({self.bounds(seconds=0.2, steps=max(0, 8 - self._effort.bit_length()))})"
        except TTEError as error:
            return f"{type(self).__name__}(<{error}>)"


class LowerReal(_OneSided):
    """The supremum of `at(effort)`: a `Fraction`, or -inf while nothing is known. No upper bound is ever known.

    >>> LowerReal(lambda effort: 1 - Fraction(1, effort)) + 1
    LowerReal([1.98437, inf])
    """

    __slots__ = ()
    no_bound = -math.inf

    @staticmethod
    def supremum(term: "Callable[[int], LowerReal | Number]") -> "LowerReal":
        """The supremum of term(0), term(1), …"""
        return LowerReal._tightest_of(term)

    def exceeds(self, threshold: "UpperReal | Number") -> Semidecision:
        other = UpperReal.of(threshold)
        return Semidecision(lambda effort: self.at(effort) > other.at(effort))

    def __neg__(self) -> "UpperReal":
        return UpperReal(lambda effort: -self.at(effort))

    def __sub__(self, other: "UpperReal | Numeric") -> "LowerReal":
        return self + -UpperReal.of(other)

    def __rsub__(self, other: Numeric) -> "UpperReal":
        return -self + other


class UpperReal(_OneSided):
    """The infimum of `at(effort)`: a `Fraction`, or inf while nothing is known. No lower bound is ever known."""

    __slots__ = ()
    no_bound = math.inf

    @staticmethod
    def infimum(term: "Callable[[int], UpperReal | Number]") -> "UpperReal":
        """The infimum of term(0), term(1), …"""
        return UpperReal._tightest_of(term)

    def is_below(self, threshold: "LowerReal | Number") -> Semidecision:
        return LowerReal.of(threshold).exceeds(self)

    def __neg__(self) -> LowerReal:
        return LowerReal(lambda effort: -self.at(effort))

    def __sub__(self, other: "LowerReal | Numeric") -> "UpperReal":
        return self + -LowerReal.of(other)

    def __rsub__(self, other: Numeric) -> LowerReal:
        return -self + other


def squeeze(lower: LowerReal, upper: UpperReal) -> Real:
    """The number that both stand for. If they differ, its bounds stall between them."""

    def bounds(aim: Aim) -> Bounds:
        aim.cause = "the lower and the upper real may differ"
        for effort in efforts():
            yield at_precision(START_PRECISION + effort, Interval.between, lower.at(effort), upper.at(effort))
            if effort >= MAX_EFFORT:
                return

    return streamed(bounds)


SemiReal = TypeVar("SemiReal", LowerReal, UpperReal)


@frozen
class OneSidedLine(Space[SemiReal, Bound], Generic[SemiReal]):
    """The element q is the half-line of numbers that q bounds strictly. No name can contradict itself."""

    side: type[SemiReal]

    def encode(self, element: Bound) -> int:
        bound = read_bound(element, self.side.no_bound)
        return 1 if isinstance(bound, float) else 2 + encode_rational(bound)

    def decode(self, code: int) -> Bound:
        return self.side.no_bound if code == 1 else decode_rational(code - 2)

    def includes(self, outer: Bound, inner: Bound) -> bool:
        return self.side.tightest((outer, inner)) == inner

    def is_everything(self, element: Bound) -> bool:
        return element == self.side.no_bound

    def contains(self, element: Bound, point: SemiReal) -> Semidecision:
        number, bound = self.side.of(point), read_bound(element, self.side.no_bound)
        return Semidecision(lambda effort: isinstance(bound, float) or not self.includes(number.at(effort), bound))

    def describe(self, point: SemiReal, effort: int) -> Iterator[Bound]:
        bound = self.side.of(point).at(effort)
        if not isinstance(bound, float):
            yield bound + Fraction(-1 if self.side.no_bound < 0 else 1, 1 << effort)

    def rebuild(self, facts: Facts[Bound]) -> SemiReal:
        return self.side(lambda effort: self.side.tightest([self.side.no_bound, *facts.up_to(effort)]))

    def dense_point(self, index: int) -> SemiReal:
        return self.side.of(decode_rational(index))


LOWER_REALS, UPPER_REALS = OneSidedLine(LowerReal), OneSidedLine(UpperReal)
