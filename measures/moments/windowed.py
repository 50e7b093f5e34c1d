"""The distribution function from predictions, by ever narrower windows about q.

Let w be the Beta(a, b) density, S(θ) its mass above θ, and v = θ(1 − θ) w the window. With mean q and a + b large,
S is a smoothed step at q, and `height` = E v bounds the gap between `smoothed` = E S and the distribution function
there. Weighted by v, the law of θ is the posterior after a hits and b misses, so the source's chances give E[v P]
for any polynomial P.

That is enough to carry both numbers over to a window of twice the size. The Jacobi polynomials J_n that are
orthogonal for w have (v J_n')' = −n (n + a + b − 1) w J_n. So a signed density w Σ c_n J_n has, above θ, the mass

    c_0 S + v Σ c_n J_n' / (n (n + a + b − 1)).

Cutting the sum errs by at most √(S (1 − S)) times the L²(w) norm of what was cut (Cauchy–Schwarz), and Parseval's
identity gives that norm exactly. The next S and the next v are both such masses, and their c_n fall like 2^(−n/2).

So a width ε costs about log(1/ε) windows of log(1/ε) chances each, however concentrated the law is.
"""

import math
from collections.abc import Sequence
from itertools import accumulate
from operator import mul

from attrs import frozen
from flint import arb, fmpq

from measures.moments import jacobi
from measures.moments.sources import ChanceSource, Work
from spaces.exact.precision import at_precision, steps_at


@frozen
class Window:
    q: fmpq
    a: int
    b: int
    smoothed: arb
    height: arb
    lower: arb  # at most P(θ < q)
    upper: arb  # at least P(θ ≤ q)
    blur: arb  # at least E[S (1 − S)]


def widest_window(q: fmpq, moments: Sequence[arb]) -> Window:
    """For the uniform density: S = 1 − θ and v = θ(1 − θ)."""
    return _window(q, 1, 1, 1 - moments[1], moments[1] - moments[2])


def narrowed(window: Window, source: ChanceSource, bits: int) -> Work[Window | None]:
    """The next window, with an added error near 2^−bits, or None if the source declines. Needs `height` > 0."""
    q, a, b = window.q, window.a, window.b
    degree = max(2 * bits + math.ceil(float(window.blur.log_base(2))), 6)
    precision = 48 + max(2 * degree, bits) + 2 * (a + b).bit_length()
    centring = degree * (1 + (a * (a + b) // b).bit_length() // 2)  # log₂(mean/sd) bits cancel for each degree
    chances = yield from steps_at(precision + centring, source.chances(a, b, degree - 1))
    if chances is None:
        return None
    origin = at_precision(precision, lambda: (arb(a) / (a + b)).mid())
    moments = at_precision(precision + centring, lambda: jacobi.centred([arb(1), *accumulate(chances, mul)], origin))
    slopes = yield from steps_at(precision, jacobi.expectations(a + 1, b + 1, moments, origin))  # E J_n' / n
    size = a + b + max(a + b, degree - 1)  # a jump below the degree is exact
    next_a = min(max(int((q * size + fmpq(1, 2)).floor()), a), size - b)
    return at_precision(precision, _carried, window, slopes, next_a, size - next_a)


def _carried(old: Window, slopes: Sequence[arb], a: int, b: int) -> Window:
    """Expand the Beta(a, b) density w₂, and −v₂' = ((a + b) θ − a) w₂, in the polynomials of the old window."""
    size, old_size = a + b, old.a + old.b
    step_cut, window_cut = _squared_norms(old, a, b)
    step, height, norm = arb(0), arb(0), arb(1)
    before, of_step = arb(0), arb(1)  # ∫ J_(n−1) w₂ and ∫ J_n w₂
    for n, (centre, ratio) in enumerate(jacobi.recurrence(old.a, old.b, len(slopes) + 1)):
        # −∫ J_n v₂' has two expansions, one direct and one by parts. Equating them gives ∫ J_(n+1) w₂.
        direct = (size * centre - a) * of_step + size * ratio * before
        by_parts = (old_size * centre - old.a) / 2 * of_step + (n + old_size - 1) * ratio * before
        after = (by_parts - direct) / (size + n)
        of_window = direct + size * after
        if n:
            norm *= ratio
            term = slopes[n - 1] / (norm * (n + old_size - 1))
            step += of_step * term
            height += of_window * term
        step_cut -= of_step * of_step / norm
        window_cut -= of_window * of_window / norm
        before, of_step = of_step, after
    # By Jensen's inequality, E √(S (1 − S)) ≤ √blur.
    smoothed = old.smoothed + old.height * step + arb(0, (step_cut.abs_upper() * old.blur).sqrt())
    return _window(old.q, a, b, smoothed, old.height * height + arb(0, (window_cut.abs_upper() * old.blur).sqrt()))


def _squared_norms(old: Window, a: int, b: int) -> tuple[arb, arb]:
    """∫ w₂²/w and ∫ v₂'²/w, where w₂²/w is a multiple of a third Beta density."""
    third_a, third_b = 2 * a - old.a, 2 * b - old.b
    third = third_a + third_b
    multiple = (_log_beta(third_a, third_b) + _log_beta(old.a, old.b) - 2 * _log_beta(a, b)).exp()
    mean, variance = fmpq(third_a, third), fmpq(third_a * third_b, third**2 * (third + 1))
    return multiple, multiple * ((a + b) ** 2 * variance + ((a + b) * mean - a) ** 2)


def _window(q: fmpq, a: int, b: int, smoothed: arb, height: arb) -> Window:
    """S/v falls and (1 − S)/v rises, so S − v S(q)/v(q) ≤ 1[θ < q] and 1[θ ≤ q] ≤ S + v (1 − S(q))/v(q).

    For the same reason, S (1 − S) is at most v times the larger of those two ratios.
    """
    left, right = (height.abs_upper() * ratio for ratio in (_mills_ratio(a, b, q), _mills_ratio(b, a, 1 - q)))
    blur = left.max(right).upper() if left < 0.25 and right < 0.25 else arb(0.25)
    lower = (smoothed - right).lower() if right < 1 else arb(0)
    upper = (smoothed + left).upper() if left < 1 else arb(1)
    return Window(q, a, b, smoothed, height, lower, upper, blur)


def _mills_ratio(a: int, b: int, q: fmpq) -> arb:
    """An upper bound on P(Beta(a, b) ≤ q) / v(q), or on its limit at q = 0."""
    # The ratio is (1 + ρ_0 + ρ_0 ρ_1 + …)/a, where ρ_i = q (a + b + i)/(a + 1 + i) does not rise.
    first = q * (a + b) / (a + 1)
    geometric = arb(1 / (a * (1 - first))) if first < 1 else arb.pos_inf()
    if not 0 < q < 1:
        return geometric
    mass = arb(1)
    if min(a, b) > 1:  # the median lies between the mean and the mode
        mode = fmpq(a - 1, a + b - 2)
        mass = mass.min(0.5 + _density(a, b, mode) * max(q - mode, q - fmpq(a, a + b), fmpq(0)))
    near_median = mass / (q * (1 - q) * _density(a, b, q))
    return near_median if near_median < geometric else geometric


def _density(a: int, b: int, x: fmpq) -> arb:
    return ((a - 1) * arb(x).log() + (b - 1) * arb(1 - x).log() - _log_beta(a, b)).exp()


def _log_beta(a: int, b: int) -> arb:
    return arb(a).lgamma() + arb(b).lgamma() - arb(a + b).lgamma()
