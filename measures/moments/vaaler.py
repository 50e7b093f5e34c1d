"""The distribution function from many moments, by Vaaler's trigonometric polynomials.

Write θ = (1 + cos φ)/2 and q = (1 + cos τ)/2, so that θ > q is the arc |φ| < τ. Its indicator is a constant plus two
sawtooth waves, and Vaaler's polynomial of degree N differs from a sawtooth by at most Fejér's kernel over 2N + 2,
at the jump too. Take expectations, with c_n = E cos nφ = E T_n(2θ − 1), u = n/(N + 1), J = πu(1 − u) cot πu + u:

    P(θ < q) and P(θ ≤ q) lie within [1 + 2 Σ (1 − u) c_n cos nτ] / (N + 1) of 1 − τ/π − (2/π) Σ J c_n sin(nτ) / n.

At density f the width is about 2π f(q) √(q(1 − q)) / N. One set of moments serves every q.
"""

import math
from collections.abc import Sequence
from functools import cache

from flint import arb, arb_mat, arb_poly, fmpq, fmpz, fmpz_poly
from more_itertools import chunked

from spaces.exact.precision import at_precision, steps_at
from tte.streams import Steps

_BITS_PER_MOMENT = math.log2(3 + math.sqrt(8))  # the coefficients of T_n(2θ − 1) sum to about (3 + √8)^n
_DIRECT = 32
_BLOCK = 1025  # coefficients in one product, which bounds its time and memory


def bits_lost(count: int) -> int:
    """The bits lost to cancellation on the way from this many moments to the Chebyshev moments."""
    return math.ceil(_BITS_PER_MOMENT * count) + 2 * count.bit_length()


def chebyshev_moments(moments: Sequence[arb], bits: int) -> Steps[list[arb]]:
    """E T_n(2θ − 1) from E θ^n, with this many bits after the point if the moments allow.

    One polynomial product gives the moments of T_h dμ. Recurring on both halves, T_(h+j) = 2 T_h T_j − T_(h−j).
    """
    size = len(moments)
    precision = bits + bits_lost(size)
    if size <= _DIRECT:
        return at_precision(precision, lambda: (_shifted_matrix(size) * arb_mat(size, 1, list(moments))).entries())
    half = size // 2
    low = yield from chebyshev_moments(moments[: half + 1], bits)
    high = yield from chebyshev_moments((yield from steps_at(precision, _tilted(moments, half))), bits)
    return low + at_precision(bits + 16, lambda: [2 * high[j] - low[half - j] for j in range(1, size - half)])


def _tilted(moments: Sequence[arb], degree: int) -> Steps[list[arb]]:
    """E[T_degree(2θ − 1) θ^k], for every k that the moments reach."""
    size, total = len(moments) - degree, arb_poly([])
    for index, block in enumerate(chunked(_shifted(degree), _BLOCK)):
        start, reach = index * _BLOCK, len(block) - 1
        product = arb_poly([+moment for moment in moments[start : start + reach + size]]) * arb_poly(block[::-1])
        total += product.right_shift(reach).truncate(size)
        if degree > 4 * _DIRECT:
            yield
    return [total[k] for k in range(size)]


def _shifted(degree: int) -> list[fmpz]:
    """The coefficients of T_degree(2θ − 1), which is T_(2 degree)(√θ)."""
    return fmpz_poly.chebyshev_t(2 * degree).coeffs()[::2]


@cache
def _shifted_matrix(size: int) -> arb_mat:
    return arb_mat([_shifted(n) + [fmpz(0)] * (size - 1 - n) for n in range(size)])


def angle_of(q: fmpq) -> arb:
    """τ, for q in [0, 1]."""
    return arb.atan2(2 * arb(q * (1 - q)).sqrt(), arb(2 * q - 1))


def vaaler_weights(n: int, degree: int) -> tuple[arb, arb]:
    """J / n and 1 − u: the weights of order n in the polynomial, and in the bound on its error."""
    u = arb(n) / (degree + 1)
    return (arb.pi() * u * (1 - u) * u.cot_pi() + u) / n, 1 - u


class VaalerBounds:
    """Bounds at any q, from as many of the Chebyshev moments as their accuracy supports."""

    def __init__(self, chebyshev: Sequence[arb]) -> None:
        rough = (n for n, c in enumerate(chebyshev) if not c.rad() * n < 0.5)
        self.order = max(next(rough, len(chebyshev)) - 1, 0)
        # The coefficient of order n sits at divmod(n, side), so that each q needs only 2 × side angles.
        self._side = math.isqrt(self.order) + 1
        self._sines, self._cosines = arb_mat(self._side, self._side), arb_mat(self._side, self._side)
        for n in range(1, self.order + 1):
            place, weights = divmod(n, self._side), vaaler_weights(n, self.order)
            self._sines[place], self._cosines[place] = (weight * chebyshev[n] for weight in weights)

    def at(self, q: fmpq) -> tuple[arb, arb]:
        """A lower bound on P(θ < q) and an upper bound on P(θ ≤ q), for q in [0, 1]."""
        angle = angle_of(q)
        fine = arb_mat([(k * angle).sin_cos() for k in range(self._side)])
        coarse = arb_mat([(k * self._side * angle).sin_cos() for k in range(self._side)]).transpose()
        sines, cosines = coarse * (self._sines * fine), coarse * (self._cosines * fine)
        centre = 1 - (angle + 2 * (sines[0, 1] + sines[1, 0])) / arb.pi()
        radius = (1 + 2 * (cosines[1, 1] - cosines[0, 0])) / (self.order + 1)
        return centre - radius, centre + radius
