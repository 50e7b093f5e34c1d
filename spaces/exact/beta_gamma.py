"""The gamma and beta laws, carried to the whole line, where they are log-concave."""

from collections.abc import Callable

from attrs import frozen
from flint import acb, arb

from spaces.exact.intervals import NAN, ONE, ZERO, exponent_of, power_of_two
from spaces.exact.log_concave import LogConcave, size_in_bits
from spaces.exact.precision import working_precision


def _suits_arb(size: arb) -> bool:
    """Arb's series lose bits in proportion to the shapes. Then it turns erratic, and cannot be interrupted."""
    return size <= 200 + working_precision() // 2


def _sum_by_ratios(ratio: Callable[[int], arb]) -> arb:
    """1 + r(0) + r(0) r(1) + ⋯, where every ratio lies in [0, 1/2]."""
    total, term, negligible, k = ZERO, ONE, power_of_two(-working_precision()), 0
    while not term < negligible:
        total, term, k = total + term, term * ratio(k), k + 1
    return total + ZERO.union(2 * term)


@frozen(eq=False)
class LogGamma(LogConcave):
    """The law of sign · log X, for a gamma variable X of rate 1."""

    a: arb
    sign: int = 1

    def log_kernel(self, t: arb) -> arb:
        t = self.sign * t
        return self.a * t - t.exp()

    def log_constant(self) -> arb:
        return -self.a.lgamma()

    def slope(self, t: arb) -> arb:
        return self.sign * (self.a - self.curvature(t))

    def curvature(self, t: arb) -> arb:
        return (self.sign * t).exp()

    def mode(self) -> arb:
        return self.sign * self.a.log()

    def mirrored(self) -> "LogGamma":
        return LogGamma(self.a, -self.sign)

    def bits_lost(self, t: arb) -> int:
        return max(size_in_bits(self.a), exponent_of(self.curvature(t))) + max(exponent_of(t), 0)

    def tail_by_arb(self, t: arb) -> arb:
        if not _suits_arb(self.a):
            return NAN
        x = self.curvature(t)
        return x.gamma_lower(self.a, regularized=1) if self.sign > 0 else x.gamma_upper(self.a, regularized=1)

    def tail_by_series(self, t: arb) -> arb | None:
        x, a = self.curvature(t), self.a
        return _sum_by_ratios(lambda k: x / (a + 1 + k)) / a if self.sign > 0 and 2 * x < a + 1 else None


@frozen(eq=False)
class LogitBeta(LogConcave):
    """The law of log(X / (1 - X)), for a beta variable X."""

    a: arb
    b: arb

    def log_kernel(self, t: arb) -> arb:
        a, b = self.a, self.b
        return a * t - (a + b) * t.exp().log1p() if t.mid() < 0 else -b * t - (a + b) * (-t).exp().log1p()

    def log_constant(self) -> arb:
        return (self.a + self.b).lgamma() - self.a.lgamma() - self.b.lgamma()

    def slope(self, t: arb) -> arb:
        return self.a * _logistic(-t) - self.b * _logistic(t)

    def curvature(self, t: arb) -> arb:
        return (self.a + self.b) / (2 + 2 * t.cosh())

    def mode(self) -> arb:
        return (self.a / self.b).log()

    def mirrored(self) -> "LogitBeta":
        return LogitBeta(self.b, self.a)

    def bits_lost(self, t: arb) -> int:
        return size_in_bits(self.a) + size_in_bits(self.b) + max(exponent_of(t), 0)

    def tail_by_arb(self, t: arb) -> arb:
        if not _suits_arb((self.a + self.b) / 2):
            return NAN
        x = _logistic(t)
        if self.b.is_integer():  # a finite sum of positive terms, which `beta_lower` can take 100 times as long over
            terms = acb(-t.exp()).hypgeom([1 - self.b, 1], [self.a + 1], n=int(self.b.fmpq()) + 1)
            return self.log_density(t).exp() * (1 + t.exp()) * terms.real / self.a
        return x.beta_lower(self.a, self.b, regularized=1) if 0 < x < 1 else NAN

    def tail_by_series(self, t: arb) -> arb | None:
        x, a, b = _logistic(t), self.a, self.b
        if not (2 * x < 1 and 2 * x * (a + b) < a + 1):  # the ratios run monotonically between these two
            return None
        return _sum_by_ratios(lambda k: x * (a + b + k) / (a + 1 + k)) / a


def _logistic(t: arb) -> arb:
    return 1 / (1 + (-t).exp())
