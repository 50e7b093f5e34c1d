"""The distribution function from predictions, by ever narrower windows about q.

Let w be the Beta(a, b) density, S(θ) its mass above θ, and v = θ(1 − θ) w the window. With mean q and a + b large,
S is a smoothed step at q, and `height` = E v times a constant bounds the gap between `smoothed` = E S and the
distribution function there. Weighted by v, the law of θ is the posterior after a hits and b misses, so the source's
chances give E[v P] for any polynomial P.

That is enough to carry both numbers over to a window of twice the size. The Jacobi polynomials J_n that are
orthogonal for w have (v J_n')' = −n (n + a + b − 1) w J_n. So if σ = w Σ c_n J_n is any signed density, its mass
above θ is

    c_0 S + v Σ c_n J_n' / (n (n + a + b − 1)).

Cutting the sum errs, for every θ, by at most half the L²(w) norm of what was cut (Cauchy–Schwarz), which Parseval's
identity gives exactly. The next S and the next v are both such masses, and their c_n fall like 2^(−n/2).

So a width ε costs about log(1/ε) windows of log(1/ε) chances each, however concentrated the law is.
"""

import math
from collections.abc import Generator, Sequence
from itertools import accumulate
from operator import mul

from attrs import frozen
from flint import arb, arb_poly, fmpq

from measures.moments.sources import ChanceSource
from spaces.exact.precision import at_precision, steps_at


@frozen
class Window:
    a: int
    b: int
    smoothed: arb
    height: arb

    def bounds(self, q: fmpq) -> tuple[arb, arb]:
        """A lower bound on P(θ < q) and an upper bound on P(θ ≤ q).

        S/v falls and (1 − S)/v rises, so S − v S(q)/v(q) ≤ 1[θ < q] and 1[θ ≤ q] ≤ S + v (1 − S(q))/v(q).
        """
        return (
            self.smoothed - self.height * _mills_ratio(self.b, self.a, 1 - q),
            self.smoothed + self.height * _mills_ratio(self.a, self.b, q),
        )


def _log_beta(a: int, b: int) -> arb:
    return arb(a).lgamma() + arb(b).lgamma() - arb(a + b).lgamma()


def _density(a: int, b: int, x: fmpq) -> arb:
    return arb(x) ** (a - 1) * arb(1 - x) ** (b - 1) * (-_log_beta(a, b)).exp()


def _mills_ratio(a: int, b: int, q: fmpq) -> arb:
    """An upper bound on P(Beta(a, b) ≤ q) / v(q), in the limit at q = 0."""
    # The ratio is (1 + ρ_0 + ρ_0 ρ_1 + …)/a, where ρ_i = q (a + b + i)/(a + 1 + i) does not rise.
    first = q * (a + b) / (a + 1)
    bound = arb(1 / (a * (1 - first))) if first < 1 else arb.pos_inf()
    if 0 < q < 1:
        mass = arb(1)
        if min(a, b) > 1:  # the median lies between the mean and the mode
            mode = fmpq(a - 1, a + b - 2)
            mass = mass.min(0.5 + _density(a, b, mode) * max(q - mode, q - fmpq(a, a + b), fmpq(0)))
        near_median = (mass / (q * (1 - q) * _density(a, b, q))).upper()
        return bound if bound < near_median else near_median
    return bound


def windows(source: ChanceSource, q: fmpq, first: Window, degree: int) -> Generator[Window | None, None, None]:
    """Narrower and narrower windows about q, until the source declines. Each adds an error near 2^(−degree/2)."""
    window = first
    while True:
        a, b = window.a, window.b
        # Centring the moments cancels log₂(mean/sd) bits for each degree.
        bits = 64 + degree * (4 + (a * (a + b) // b).bit_length() // 2) + 2 * (a + b).bit_length()
        chances = yield from steps_at(bits, source.chances(a, b, degree - 1))
        if chances is None:
            return
        size = max(2 * (a + b), a + b + degree - 1)  # so small a jump is exact
        next_a = min(max(int((q * size + fmpq(1, 2)).floor()), a), size - b)
        window = at_precision(bits, _narrowed, window, chances, next_a, size - next_a)
        yield window


def _narrowed(window: Window, chances: Sequence[arb], a: int, b: int) -> Window:
    """Expand the Beta(a, b) density w₂, and −v₂' = ((a + b) θ − a) w₂, in the polynomials of the wider window."""
    old_a, old_b, degree = window.a, window.b, len(chances) + 1
    size, old_size = a + b, old_a + old_b
    posterior = list(accumulate(chances, mul, initial=arb(1)))
    slopes = _jacobi_rows(old_a + 1, old_b + 1, posterior)[0]  # J_n' is n times a Jacobi polynomial of these shapes
    narrow = list(accumulate((arb(a + i) / (size + i) for i in range(degree + 1)), mul, initial=arb(1)))
    rows, norms = _jacobi_rows(old_a, old_b, narrow)

    # w₂²/w is a multiple of a third Beta density, which gives both squared norms.
    third_a, third_b = 2 * a - old_a, 2 * b - old_b
    third = third_a + third_b
    step_cut = (_log_beta(third_a, third_b) + _log_beta(old_a, old_b) - 2 * _log_beta(a, b)).exp()
    variance = fmpq(third_a * third_b, third**2 * (third + 1))
    window_cut = step_cut * (size**2 * variance + (fmpq(size * third_a, third) - a) ** 2)
    step_cut -= 1

    step, height = arb(0), arb(0)
    for n in range(1, degree + 1):
        of_step, of_window = rows[n][0], size * rows[n][1] - a * rows[n][0]
        term = slopes[n - 1][0] / (norms[n] * (n + old_size - 1))
        step += of_step * term
        height += of_window * term
        step_cut -= of_step * of_step / norms[n]
        window_cut -= of_window * of_window / norms[n]
    return Window(
        a,
        b,
        window.smoothed + window.height * step + arb(0, step_cut.abs_upper().sqrt() / 2),
        window.height * height + arb(0, window_cut.abs_upper().sqrt() / 2),
    )


def _jacobi_rows(a: int, b: int, moments: list[arb]) -> tuple[list[arb_poly], list[arb]]:
    """Row n holds E[J_n θ^i] under these moments, for the monic J_n of Beta(a, b); also their squared norms."""
    before, rows, norms = arb_poly([]), [arb_poly(moments)], [arb(1)]
    # The recurrence comes from the continued fraction of the Beta law, whose terms are `odd` and `even` in turn.
    even, ratio = arb(0), arb(0)
    for n in range(len(moments) - 1):
        row, total = rows[-1], a + b + 2 * n
        odd = arb((a + n) * (total - n - 1)) / ((total - 1) * total)
        rows.append((row.right_shift(1) - row * (even + odd) - before * ratio).truncate(len(moments) - n - 1))
        even = arb((n + 1) * (b + n)) / (total * (total + 1))
        before, ratio = row, odd * even
        norms.append(norms[-1] * ratio)
    return rows, norms
