"""Tails and quantiles, to relative accuracy, of a law on the line whose density exp(g) is log-concave.

The logarithm of a gamma variable and the logit of a beta variable are such laws, whatever their shapes. Both satisfy

    |g″(t + z)| ≤ 4 |g″(t)|   for real t and complex |z| ≤ 17/16,

which bounds the errors of Gauss-Legendre quadrature and of Newton's method. Neither costs more as the shapes grow.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist

from flint import arb

from spaces.exact.intervals import NAN, ONE, ZERO, exponent_of, power_of_two, up
from spaces.exact.precision import at_precision, working_precision

_REACH = arb(17 / 16)
_MAX_STEPS = 2000
_MAX_GUARD_BITS = 4096


class LogConcave(ABC):
    """Methods take narrow balls, and give a ball that is not finite if they fail."""

    @abstractmethod
    def log_kernel(self, t: arb) -> arb:
        """g, up to the constant."""

    @abstractmethod
    def log_constant(self) -> arb: ...

    @abstractmethod
    def slope(self, t: arb) -> arb:
        """g′."""

    @abstractmethod
    def curvature(self, t: arb) -> arb:
        """-g″."""

    @abstractmethod
    def mode(self) -> arb: ...

    @abstractmethod
    def mirrored(self) -> "LogConcave":
        """The law of -T."""

    @abstractmethod
    def bits_lost(self, t: arb) -> int:
        """A rough count of the bits lost to cancellation."""

    @abstractmethod
    def tail_by_arb(self, t: arb) -> arb:
        """P(T < t), for the shapes at which Arb's own function is quick."""

    @abstractmethod
    def tail_by_series(self, t: arb) -> arb | None:
        """P(T < t) / density(t), where a series for it converges quickly."""

    def log_density(self, t: arb) -> arb:
        return self.log_kernel(t) + self.log_constant()

    def drift(self, t: arb, radius: arb) -> arb:
        """A bound on |g(t + z) - g(t)| for complex |z| ≤ radius."""
        return radius * (abs(self.slope(t)) + 2 * self.curvature(t) * radius) if radius <= _REACH else NAN

    def guarded_precision(self, t: arb) -> int:
        return working_precision() + 24 + min(self.bits_lost(t), _MAX_GUARD_BITS)

    def cdf(self, t: arb, wanted_bits: int) -> arb:
        """P(T < t), from the tail on t's side of the mode. Call it at the guarded precision."""
        if self.slope(t).mid() < 0:
            return 1 - self.mirrored()._tail(-t, wanted_bits)
        return self._tail(t, wanted_bits)

    def _tail(self, t: arb, wanted_bits: int) -> arb:
        quick = self.tail_by_arb(t)
        return quick if quick.is_finite() and quick.rel_accuracy_bits() >= wanted_bits else self._walk(t, wanted_bits)

    def _walk(self, t: arb, wanted_bits: int) -> arb:
        """Integrate leftwards, panel by panel, until the rest is negligible or has a quick series."""
        bits = wanted_bits + 16
        total, allowance = ZERO, arb(bits) / 4  # how far g may drift around one panel
        for _ in range(_MAX_STEPS):
            density, slope = self.log_density(t).exp(), self.slope(t)
            if not density.rel_accuracy_bits() > 0:
                break
            if (ratio := self.tail_by_series(t)) is not None:
                return total + density * ratio
            if slope > 0 and density / slope < total * power_of_two(-bits):  # g lies under its tangent
                return total + ZERO.union(density / slope)
            half = min(
                ONE / 2, (allowance / (9 * self.curvature(t))).sqrt().mid(), (allowance / (2 * abs(slope) + 1)).mid()
            )
            total += self._panel(t - half, half, 2 * (3 * bits // 10))
            t -= 2 * half
        return NAN

    def _panel(self, middle: arb, half: arb, nodes: int) -> arb:
        """The error bound is Trefethen's, for the Bernstein ellipse with ρ = 4, which reaches 17/8 half-widths."""
        total = ZERO
        for node, weight in _gauss_legendre(nodes, working_precision()):
            total += weight * (
                self.log_kernel(middle + half * node).exp() + self.log_kernel(middle - half * node).exp()
            )
        largest = (self.log_kernel(middle) + self.drift(middle, half * 17 / 8)).exp()
        error = largest * 64 / 225 * power_of_two(4 - 4 * nodes)
        return half * (total + arb(0, up(error))) * self.log_constant().exp()

    def quantile(self, level: arb, rest: arb) -> arb:
        """The t with cdf(t) = level, where rest = 1 - level. Each is as accurate as is known."""
        if level.mid() > 0.5:
            return self.mirrored().quantile(rest, level).neg(exact=True)
        bits = working_precision()
        start = at_precision(bits // 2, self.quantile, level, rest) if bits > 160 else self._guess(level)
        return self._newton(start.mid(), level) if start.is_finite() else NAN

    def _spread(self) -> arb:
        return min(self.curvature(self.mode()).rsqrt().mid(), ONE)

    def _guess(self, level: arb) -> arb:
        """The quantile if the law were normal, but not far from the mode."""
        chance = float(level)
        depth = arb(-NormalDist().inv_cdf(chance)) if chance > 0 else (-2 * level.mid().log()).sqrt()
        return self.mode() - min((self._spread() * depth).mid(), arb(2))

    def _newton(self, t: arb, level: arb) -> arb:
        """Newton's method on log cdf, kept within a bracket, until a step of interval Newton is tight."""
        bits, spread = working_precision(), self._spread()
        low, high, stride, last = None, None, 2 * spread, NAN

        def step_from(t: arb) -> tuple[arb, arb]:
            mass, density = self.cdf(t, bits + 8), self.log_density(t).exp()
            shift = (level - mass) / density
            drift = self.drift(t, up(2 * abs(shift)))
            noise = shift.rad() + spread * power_of_two(-bits)
            if drift < 0.5 and abs(shift.mid()) * drift <= noise:  # then the root lies within twice the shift
                return t + shift * arb(0, up(drift)).exp(), ZERO
            return NAN, ((level.mid() / mass).log() * mass / density).mid()

        for _ in range(_MAX_STEPS):
            precision = self.guarded_precision(t)
            root, step = at_precision(precision, step_from, t)
            if root.is_finite() or not step.is_finite() or step.is_zero():
                return root
            low, high = (t, high) if step > 0 else (low, t)
            if low is None or high is None:
                step, stride = max(min(step, stride), -stride), 2 * stride
            elif not abs(step) < min(abs(last) / 2, (high - low).mid()):
                step = (high - low) / (2 if step > 0 else -2)
            t, last = at_precision(precision, t.__add__, step).mid(), step.mid()
        return NAN


def size_in_bits(number: arb) -> int:
    """How far it is from 1, either way."""
    return abs(exponent_of(number))


@lru_cache(maxsize=16)
def _gauss_legendre(nodes: int, precision: int) -> Sequence[tuple[arb, arb]]:
    """The positive half of an even number of nodes, with their weights."""
    return [arb.legendre_p_root(nodes, index, weight=True) for index in range(nodes // 2)]
