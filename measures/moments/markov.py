"""The distribution function from few moments, by the Chebyshev–Markov–Stieltjes inequalities.

Take any nodes in [0, 1], among them q. Let P be the polynomial of least degree that is 1 at the nodes up to q and 0 at
the rest, with P' = 0 at each node except q, 0 and 1. Rolle's theorem puts one more zero of P' between neighbours of
equal value, and that uses up its degree. So P turns only there, and P ≥ 1[θ ≤ q] on [0, 1]. With 0 at q in place of
1, P ≤ 1[θ < q]. The moments give E P.

That holds for any nodes, so they are guessed in floats. Those of a Gaussian quadrature through q make the bounds the
best that the moments allow. The method wins on atoms, gaps and tails, and when the moments are few or rough.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from attrs import frozen
from flint import arb, arb_poly, fmpq

_APART = 2.0**-40  # closer to q than this, in units of the law's spread, a guessed node is taken for q itself


@frozen
class _Recurrence:
    """p_(k+1) = (θ − diagonal[k]) p_k − ratios[k] p_(k−1), for the law weighted to vanish at `ends`."""

    ends: tuple[int, ...]
    diagonal: list[arb]
    ratios: list[arb]  # one more than `diagonal`, unless the last norm could not be told from zero

    def nodes(self, q: arb) -> list[arb]:
        """The other nodes in (0, 1) of the quadrature through q."""
        if not self.diagonal:
            return []
        diagonal = list(self.diagonal)
        before, value = arb(0), arb(1)
        for entry, ratio in zip(diagonal, self.ratios, strict=False):
            before, value = value, ((q - entry) * value - ratio * before).mid()
        through_q = len(self.ratios) > len(diagonal) and not value.is_zero()
        if through_q:
            diagonal.append(q - self.ratios[-1] * before / value)
        centre = diagonal[0]
        couplings = [ratio.sqrt() for ratio in self.ratios[1 : len(diagonal)]]
        spread = couplings[0].mid() if couplings else arb(1)
        matrix = np.diag([float((entry - centre) / spread) for entry in diagonal])
        matrix += np.diag([float(coupling / spread) for coupling in couplings], -1)
        if not np.isfinite(matrix).all():
            return []
        nodes = [(centre + spread * offset).mid() for offset in sorted(set(np.linalg.eigvalsh(matrix).tolist()))]
        nearest = min(nodes, key=lambda node: abs(node - q).mid())
        if through_q or abs(nearest - q) < spread * _APART:
            nodes = [node for node in nodes if node is not nearest]
        return [node for node in nodes if 0 < node < 1]


def _recurrence(moments: Sequence[arb], ends: tuple[int, ...]) -> _Recurrence:
    """Chebyshev's algorithm. Row k holds E[p_k θ^(k + i)], and starts with the squared norm of p_k."""
    for end in ends:
        moments = [low - high if end else high for low, high in pairwise(moments)]
    before, row = arb_poly([]), arb_poly(list(moments))
    norm_before, drift_before = arb(1), arb(0)
    diagonal: list[arb] = []
    ratios: list[arb] = []
    for left in range(len(moments), 0, -2):
        norm = row[0]
        if not norm > 0:
            break
        ratios.append((norm / norm_before).mid())
        if left < 3:
            break
        drift = row[1] / norm
        diagonal.append((drift - drift_before).mid())
        before, row = row, (row - diagonal[-1] * row.left_shift(1) - ratios[-1] * before).right_shift(2)
        norm_before, drift_before = norm, drift
    return _Recurrence(ends, diagonal, ratios)


class MarkovBounds:
    """Bounds at any q from m_0, …, m_N. Each costs about N² operations."""

    def __init__(self, moments: Sequence[arb]) -> None:
        self._moments = moments
        # Of the two families of this degree, one has all its nodes in [0, 1]; which one depends on q.
        families = ((), (0, 1)) if len(moments) % 2 else ((0,), (1,))
        self._recurrences = [_recurrence(moments, ends) for ends in families]

    def at(self, q: fmpq) -> tuple[arb, arb]:
        """A lower bound on P(θ < q) and an upper bound on P(θ ≤ q), for q in [0, 1]."""
        lower, upper = arb(0), arb(1)
        for recurrence in self._recurrences:
            nodes = [arb(end) for end in recurrence.ends if end != q] + 2 * recurrence.nodes(arb(q))
            below, above = self._interpolated(sorted(nodes), arb(q))
            if below.is_finite() and above.is_finite():
                lower, upper = lower.max(below.lower()), upper.min(above.upper())
        return lower, upper

    def _interpolated(self, nodes: list[arb], q: arb) -> tuple[arb, arb]:
        """E P for both polynomials, by Newton's divided differences. Double nodes are listed twice."""
        left, right = [node for node in nodes if node < q], [node for node in nodes if node > q]
        points = [*left, q, *right]
        if len(points) != len(nodes) + 1 or len(points) > len(self._moments):
            return arb(0), arb(1)
        differences = [arb(int(index < len(left))) for index in range(len(points))]
        below, basis = arb_poly([]), arb_poly([1])
        for order, point in enumerate(points, 1):
            below += basis * differences[0]
            basis *= arb_poly([-point, 1])
            differences = [
                arb(0) if start is end else (high - low) / (end - start)
                for low, high, start, end in zip(differences, differences[1:], points, points[order:], strict=False)
            ]
        above = below + arb_poly.from_roots(nodes) * (1 / math.prod((q - node for node in nodes), start=arb(1)))
        return expected(below, self._moments), expected(above, self._moments)


def expected(polynomial: arb_poly, moments: Sequence[arb]) -> arb:
    return sum((polynomial[k] * moments[k] for k in range(len(polynomial))), arb(0))
