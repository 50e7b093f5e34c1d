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

All this needs the chances to come from one law, at histories that lie far apart. So each run of chances is checked
before it is used: it must start as the last window foretold, and it must foretell the chance after a run of misses.
"""

import math
from collections.abc import Sequence
from itertools import accumulate
from operator import mul, truediv

from attrs import frozen
from flint import arb, arb_poly, fmpq, fmpq_poly

from measures.moments import jacobi
from measures.moments.markov import expected
from measures.moments.table import ChanceSource, no_such_law
from spaces.exact.precision import at_precision, steps_at
from tte.streams import Steps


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
    tilt: arb  # E[v (θ − a/(a + b))]


def widest_window(q: fmpq, moments: Sequence[arb]) -> Window:
    """The window of the uniform density: S = 1 − θ and v = θ(1 − θ)."""
    height = moments[1] - moments[2]
    return _window(q, 1, 1, 1 - moments[1], height, moments[2] - moments[3] - height / 2)


def narrowed(window: Window, source: ChanceSource, bits: int) -> Steps[Window | None]:
    """The next window, with an added error near 2^−bits, or None if the source declines. Needs `height` > 0."""
    q, a, b = window.q, window.a, window.b
    degree = max(2 * bits + math.ceil(float(window.blur.log_base(2))), 6)
    precision = 48 + max(2 * degree, bits) + 2 * (a + b).bit_length()
    centring = degree * (1 + (a * (a + b) // b).bit_length() // 2)  # log₂(mean/sd) bits cancel for each degree
    origin = at_precision(precision, lambda: (arb(a) / (a + b)).mid())
    moments = yield from steps_at(precision + centring, _weighted_moments(window, source, degree - 1, origin))
    if moments is None:
        return None
    slopes = yield from steps_at(precision, jacobi.expectations(a + 1, b + 1, moments, origin))  # E J_n' / n
    size = a + b + max(a + b, degree - 1)  # a jump below the degree is exact
    next_a = min(max(int((q * size + fmpq(1, 2)).floor()), a), size - b)
    return at_precision(precision, _carried, window, slopes, next_a, size - next_a)


def _weighted_moments(window: Window, source: ChanceSource, count: int, origin: arb) -> Steps[list[arb] | None]:
    """The moments about the origin of the law of θ weighted by v."""
    a, b = window.a, window.b
    chances = yield from source.chances(a, b, count)
    after_misses = chances and (yield from source.chances(a, b + count - 1, 1))
    if not chances or not after_misses:
        return None
    moments, misses = [arb(1), *accumulate(chances, mul)], arb_poly([1, -1]) ** (count - 1)
    for missed, given, foretold in (
        (b, chances[0], fmpq(a, a + b) + window.tilt / window.height),
        (b + count - 1, after_misses[0], expected(misses, moments[1:]) / expected(misses, moments)),
    ):
        if foretold.is_finite() and not given.overlaps(foretold):
            gap = abs(given - foretold).mid().str(2, radius=False)
            raise no_such_law(
                f"after {a} more observations in the event and {missed} outside it, its chance is "
                f"{given.str(6, radius=False)}, about {gap} from what the others imply"
            )
    return jacobi.centred(moments, origin)


def _carried(old: Window, slopes: Sequence[arb], a: int, b: int) -> Window:
    """The next window. With w₂ the Beta(a, b) density and y = θ − a/(a + b), its S, v and v y are masses above θ.

    Their signed densities are w₂ times 1, (a + b) y and (a + b) y² − θ(1 − θ).
    """
    size, mean = a + b, fmpq(a, a + b)
    pairs = jacobi.recurrence(old.a, old.b, len(slopes) + 2)
    norms = list(accumulate((ratio for _, ratio in pairs[1:-1]), mul, initial=arb(1)))
    terms = [slope / (norms[n] * (n + old.a + old.b - 1)) for n, slope in enumerate(slopes, 1)]
    # w₂²/w is a multiple of a third Beta density.
    third_a, third_b = 2 * a - old.a, 2 * b - old.b
    multiple = (_log_beta(third_a, third_b) + _log_beta(old.a, old.b) - 2 * _log_beta(a, b)).exp()
    third = list(accumulate((fmpq(third_a + k, third_a + third_b + k) for k in range(4)), mul, initial=fmpq(1)))

    def mass(factor: fmpq_poly, products: Sequence[arb]) -> arb:
        """The expected mass of w₂ × factor, less its c_0 S, given its integrals against J_0, J_1, …."""
        kept = sum(map(truediv, map(mul, products, products), norms))
        cut = multiple * sum(map(mul, (factor**2).coeffs(), third)) - kept
        # By Jensen's inequality, E √(S (1 − S)) ≤ √blur.
        return old.height * sum(map(mul, products[1:], terms)) + arb(0, (cut.abs_upper() * old.blur).sqrt())

    plain, centre, y = _products(old, pairs, a, b), arb(mean), fmpq_poly([-mean, 1])
    once = jacobi.times_offset(plain, pairs, centre)
    twice = jacobi.times_offset(once, pairs, centre)
    square, line, constant = size + 1, 2 * mean - 1, mean * (mean - 1)
    tilted = [square * two + line * one + constant * none for two, one, none in zip(twice, once, plain, strict=False)]
    return _window(
        old.q,
        a,
        b,
        old.smoothed + mass(fmpq_poly([1]), plain),
        size * mass(y, once),
        mass(square * y**2 + line * y + constant, tilted),
    )


def _products(old: Window, pairs: Sequence[tuple[arb, arb]], a: int, b: int) -> list[arb]:
    """∫ J_n w₂. The integral −∫ J_n v₂' has a direct expansion and one by parts, and equating them gives the next."""
    size, old_size, found = a + b, old.a + old.b, [arb(0), arb(1)]
    for n, (centre, ratio) in enumerate(pairs):
        before, last = ratio * found[-2], found[-1]
        direct = (size * centre - a) * last + size * before
        by_parts = (old_size * centre - old.a) / 2 * last + (n + old_size - 1) * before
        found.append((by_parts - direct) / (size + n))
    return found[1:]


def _window(q: fmpq, a: int, b: int, smoothed: arb, height: arb, tilt: arb) -> Window:
    """S/v falls and (1 − S)/v rises, so S − v S(q)/v(q) ≤ 1[θ < q] and 1[θ ≤ q] ≤ S + v (1 − S(q))/v(q).

    For the same reason, S (1 − S) is at most v times the larger of those two ratios.
    """
    left, right = (height.abs_upper() * ratio for ratio in (_mills_ratio(a, b, q), _mills_ratio(b, a, 1 - q)))
    blur = left.max(right).upper() if left < 0.25 and right < 0.25 else arb(0.25)
    lower = (smoothed - right).lower() if right < 1 else arb(0)
    upper = (smoothed + left).upper() if left < 1 else arb(1)
    return Window(q, a, b, smoothed, height, lower, upper, blur, tilt)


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
