"""Piecewise polynomial densities on the line, in exact rational arithmetic.

A density is kept as its jumps: f(x) = Σ J_b(x − b) over the breakpoints b < x. Convolving with the step at c
integrates each J_b from 0 and moves it to b + c, so sums of independent variables never compare two intervals.
The jumps cancel past the last breakpoint, which makes the support compact.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate, pairwise
from math import factorial, gcd, lcm

from attrs import frozen
from flint import fmpq, fmpq_poly

from tte.errors import BadInput

Rational = fmpq | int


@frozen(eq=False, repr=False)
class Piecewise:
    """A compactly supported piecewise polynomial, of any total mass. Build one with `on` or `uniform`.

    Two are equal when they agree almost everywhere, and the hash is computed once.

    >>> unit = Piecewise.uniform(0, 1)
    >>> unit.convolved(unit).pieces()
    [(0, 1, x), (1, 2, (-1)*x + 2)]
    """

    # Breakpoints are ticks / denominator, since integers hash and sort ten times faster than rationals.
    _denominator: int
    _ticks: tuple[int, ...]
    _jumps: tuple[fmpq_poly, ...]

    @staticmethod
    def on(low: Rational, high: Rational, polynomial: fmpq_poly) -> "Piecewise":
        """The polynomial between `low` and `high`, and zero elsewhere; zero everywhere unless low < high."""
        if not low < high:
            return ZERO
        low, high = fmpq(low), fmpq(high)
        denominator = lcm(int(low.q), int(high.q))
        start, stop = int(low * denominator), int(high * denominator)
        return _from_jumps(denominator, [(start, _about(polynomial, low)), (stop, -_about(polynomial, high))])

    @staticmethod
    def uniform(low: Rational, high: Rational) -> "Piecewise":
        """The uniform probability density."""
        if not low < high:
            raise BadInput(f"a uniform density needs low < high, not {low} and {high}")
        return Piecewise.on(low, high, fmpq_poly([1 / fmpq(high - low)]))

    @staticmethod
    def sum(parts: Iterable["Piecewise"]) -> "Piecewise":
        """The pointwise sum."""
        parts = [part for part in parts if not part.is_zero]
        if len(parts) == 1:
            return parts[0]
        denominator = lcm(*(part._denominator for part in parts))
        return _from_jumps(denominator, (jump for part in parts for jump in part._jumps_over(denominator)))

    @property
    def is_zero(self) -> bool:
        return not self._ticks

    @cached_property
    def support(self) -> tuple[fmpq, fmpq]:
        """The least interval outside which the density vanishes; (0, 0) for the zero density."""
        return (fmpq(0), fmpq(0)) if self.is_zero else (self._breakpoint(0), self._breakpoint(-1))

    @cached_property
    def degree(self) -> int:
        return max((jump.degree() for jump in self._jumps), default=-1)

    @cached_property
    def size(self) -> int:
        """Roughly the microseconds that one pass over the pieces takes, given their count, degree and digits."""
        tick_bits = max([self._denominator, *self._ticks[:1], *self._ticks[-1:]], key=abs).bit_length()
        bits = self._jump_bits + self.degree * tick_bits
        return len(self._jumps) * (1 + (self.degree + 1) * (200 + bits + bits**2 // 20_000) // 10_000)

    def scaled(self, factor: Rational) -> "Piecewise":
        """The density times a constant."""
        if factor == 1:
            return self
        return Piecewise(self._denominator, self._ticks, tuple(j * factor for j in self._jumps)) if factor else ZERO

    def times(self, polynomial: fmpq_poly) -> "Piecewise":
        """The density times a polynomial."""
        products = (jump * _about(polynomial, self._breakpoint(i)) for i, jump in enumerate(self._jumps))
        return _from_jumps(self._denominator, zip(self._ticks, products, strict=True))

    def restricted(self, low: Rational | None, high: Rational | None) -> "Piecewise":
        """The density between `low` and `high` (None for no bound), and zero elsewhere."""
        low, high = self._clamped(low, high)
        if (low, high) == self.support:
            return self
        if not low < high:
            return ZERO
        first = bisect_right(self._ticks, int((low * self._denominator).floor()))
        last = bisect_left(self._ticks, int((high * self._denominator).ceil()))
        denominator = lcm(self._denominator, int(low.q), int(high.q))
        opening = int(low * denominator), _about(self._cumulative[first].derivative(), low)
        closing = int(high * denominator), -_about(self._cumulative[last].derivative(), high)
        return _from_jumps(denominator, [opening, *self._jumps_over(denominator)[first:last], closing])

    def image(self, scale: Rational, shift: Rational) -> "Piecewise":
        """The density of scale·x + shift."""
        if not scale:
            raise BadInput(f"the constant 0·x + {shift} has no density")
        if scale == 1 and not shift:
            return self
        jumps: Iterable[fmpq_poly] = self._jumps
        if scale != 1:
            # Dividing by the signed scale also negates the jumps of a reflection, as they are met in reverse.
            inverse = 1 / fmpq(scale)
            stretch = fmpq_poly([0, inverse])
            jumps = (jump(stretch) * inverse for jump in jumps)
        step, shift = fmpq(scale) / self._denominator, fmpq(shift)
        denominator = lcm(int(step.q), int(shift.q))
        stride, start = int(step * denominator), int(shift * denominator)
        return _from_jumps(denominator, zip((start + stride * tick for tick in self._ticks), jumps, strict=True))

    def convolved(self, other: "Piecewise") -> "Piecewise":
        """The density of the sum of two independent variables."""
        if other.degree > self.degree:
            return other.convolved(self)
        denominator = lcm(self._denominator, other._denominator)
        integrals, kernel = self._jumps_over(denominator), other._jumps_over(denominator)
        products: list[tuple[int, fmpq_poly]] = []
        for power in range(other.degree + 1):
            # Convolving with t^power, from t = 0 on, is power! times integrating power + 1 times.
            integrals = [(tick, jump.integral()) for tick, jump in integrals]
            for offset, polynomial in kernel:
                if factor := polynomial[power] * factorial(power):
                    products += [(tick + offset, jump * factor) for tick, jump in integrals]
        return _from_jumps(denominator, products)

    def convolution_cost(self, other: "Piecewise") -> int:
        """Roughly the microseconds that `convolved` takes."""
        lower, higher = sorted((self.degree, other.degree))
        bits = self._jump_bits + other._jump_bits
        per_product = 2 + (higher + 1) * (800 + bits + bits**2 // 20_000) // 20_000
        return len(self._ticks) * len(other._ticks) * (lower + 1) * per_product

    def total(self) -> fmpq:
        return self._cumulative[-1][0]

    def mass(self, low: Rational | None, high: Rational | None) -> fmpq:
        """The integral from `low` to `high` (None for no bound). After the first call, this is two binary searches."""
        low, high = self._clamped(low, high)
        return self._mass_below(high) - self._mass_below(low) if low < high else fmpq(0)

    def pieces(self) -> list[tuple[fmpq, fmpq, fmpq_poly]]:
        """Each maximal interval on which the density is one nonzero polynomial, from left to right."""
        intervals = pairwise(map(self._breakpoint, range(len(self._ticks))))
        return [
            (low, high, cumulative.derivative())
            for (low, high), cumulative in zip(intervals, self._cumulative[1:-1], strict=True)
            if cumulative.degree() > 0
        ]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Piecewise):
            return NotImplemented
        return (self._denominator, self._ticks, self._jumps) == (other._denominator, other._ticks, other._jumps)

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        low, high = self.support
        return f"<Piecewise on ({low}, {high}): {len(self._ticks)} breakpoints, degree {self.degree}>"

    @cached_property
    def _hash(self) -> int:
        samples = [jump(3) for jump in self._jumps[:2]]
        return hash((self._denominator, self._ticks, *((int(value.p), int(value.q)) for value in samples)))

    @cached_property
    def _jump_bits(self) -> int:
        """The length of the coefficients, judged from a few of the jumps."""
        sample = self._jumps[:: 1 + len(self._jumps) // 4]
        return max((jump.numer().height_bits() + jump.denom().bit_length() for jump in sample), default=0)

    @cached_property
    def _cumulative(self) -> list[fmpq_poly]:
        """Entry i is the mass below x, as a polynomial in x, where exactly i breakpoints lie below x."""
        steps = (_about(jump.integral(), -self._breakpoint(i)) for i, jump in enumerate(self._jumps))
        return list(accumulate(steps, initial=fmpq_poly()))

    def _mass_below(self, x: fmpq) -> fmpq:
        return self._cumulative[bisect_right(self._ticks, int((x * self._denominator).floor()))](x)

    def _breakpoint(self, index: int) -> fmpq:
        return fmpq(self._ticks[index], self._denominator)

    def _clamped(self, low: Rational | None, high: Rational | None) -> tuple[fmpq, fmpq]:
        start, stop = self.support
        return start if low is None or low < start else fmpq(low), stop if high is None or high > stop else fmpq(high)

    def _jumps_over(self, denominator: int) -> list[tuple[int, fmpq_poly]]:
        """The jumps, with their ticks rewritten over a multiple of the denominator."""
        factor = denominator // self._denominator
        return [(tick * factor, jump) for tick, jump in zip(self._ticks, self._jumps, strict=True)]


ZERO = Piecewise(1, (), ())


def _from_jumps(denominator: int, jumps: Iterable[tuple[int, fmpq_poly]]) -> Piecewise:
    """The canonical form: one nonzero jump per tick, in order, over the least denominator."""
    merged: dict[int, fmpq_poly] = {}
    for tick, jump in jumps:
        merged[tick] = merged[tick] + jump if tick in merged else jump
    ticks = sorted(tick for tick, jump in merged.items() if jump)
    common = gcd(denominator, *ticks)
    return Piecewise(denominator // common, tuple(t // common for t in ticks), tuple(merged[t] for t in ticks))


def _about(polynomial: fmpq_poly, centre: fmpq) -> fmpq_poly:
    """t ↦ polynomial(centre + t)."""
    return polynomial(fmpq_poly([centre, 1]))
