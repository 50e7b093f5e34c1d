"""Tensor Gauss–Legendre quadrature with a proven error (Trefethen, Approximation Theory and Approximation Practice).

If f is holomorphic, with |f| ≤ M, inside the ellipse with foci ±1 whose semi-axes add up to ρ, then n ≥ 2 nodes
integrate it over [-1, 1] to within 64 M / (15 (ρ² - 1) ρ^(2n - 2)). The weights are positive, so on a box the errors of
the axes add, each taken with the other variables anywhere on their real sides.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from flint import acb, arb, fmpq

from spaces.exact.intervals import NAN, ONE, ZERO
from spaces.exact.precision import at_precision, working_precision
from spaces.numerics.boxes import Side
from spaces.numerics.grids import Sampling, sum_in_balls, sum_in_doubles

_ELLIPSES = (fmpq(3, 2), fmpq(2), fmpq(4), fmpq(8), fmpq(16), fmpq(64))
_MAX_GRID = 1 << 18  # nodes, so that a step stays short in any dimension
_MAX_BITS = 1 << 60

SizeOn: TypeAlias = Callable[[list[acb], Hashable], arb]
"""M on a complex box, given with a key that tells it from the other boxes around the same real one."""


class AxisPlan(NamedTuple):
    """The number of nodes that one axis needs, and the ellipse that proves it."""

    nodes: float  # infinite if no ellipse fits
    ellipse: fmpq
    size: arb  # M

    @property
    def order(self) -> int:
        """The nodes, raised to one of a few even numbers, so that they are seldom computed afresh."""
        step = max(2, 1 << max(int(self.nodes).bit_length() - (3 if self.nodes < 128 else 2), 0))
        return step * math.ceil(self.nodes / step)


def centre_and_radius(side: Side) -> tuple[fmpq, fmpq]:
    low, high = side.ends()
    return (low + high) / 2, (high - low) / 2


def real_box(box: Sequence[Side]) -> list[acb]:
    return [acb(arb(*centre_and_radius(side))) for side in box]


def volume(box: Sequence[Side]) -> arb:
    return math.prod((arb(high - low) for low, high in map(Side.ends, box)), start=ONE)


class Planner:
    """Chooses the ellipses, and so the numbers of nodes, that bring a box within a tolerance."""

    def __init__(self, box: Sequence[Side], size_on: SizeOn, tolerance: arb) -> None:
        self._box, self._size_on, self._flat = box, size_on, real_box(box)
        self._allowed = tolerance / (volume(box) * 32 * max(len(box), 1) / 15)

    def rules(self, most: float) -> list[AxisPlan] | None:
        """A plan for each axis, or None if some axis needs more nodes than `most`, or the grid is too large."""
        rules: list[AxisPlan] = []
        for axis in range(len(self._box)):
            rules.append(self._best(axis, most))
            if rules[-1].nodes > most:
                return None
        return rules if math.prod(rule.order for rule in rules) <= _MAX_GRID else None

    def hardest_axis(self, turn: int) -> int:
        """The axis that needs most nodes when the other sides are points, so that it is not blamed for their width."""
        centre = [acb(z.real.mid()) for z in self._flat]

        def nodes(axis: int) -> float:
            return self._rule(_ELLIPSES[1], self._size_on(self._around(centre, axis, _ELLIPSES[1]), axis)).nodes

        return max(range(len(centre)), key=lambda axis: (nodes(axis), axis == turn % len(centre)))

    def _best(self, axis: int, most: float) -> AxisPlan:
        rule, few = self._attempt(axis, 1), most / (3 if len(self._box) == 1 else 5)
        for index in range(2, len(_ELLIPSES)):
            if not few < rule.nodes < math.inf or (wider := self._attempt(axis, index)).nodes >= rule.nodes:
                break
            rule = wider
        if rule.nodes > most and rule.ellipse == _ELLIPSES[1]:
            return min(rule, self._attempt(axis, 0), key=lambda rule: rule.nodes)
        return rule

    def _attempt(self, axis: int, index: int) -> AxisPlan:
        rho = _ELLIPSES[index]
        return self._rule(rho, self._size_on(self._around(self._flat, axis, rho), (axis, index)))

    def _around(self, others: list[acb], axis: int, rho: fmpq) -> list[acb]:
        centre, radius = centre_and_radius(self._box[axis])
        ellipse = acb(arb(centre, radius * (rho + 1 / rho) / 2), arb(0, radius * (rho - 1 / rho) / 2))
        return [*others[:axis], ellipse, *others[axis + 1 :]]

    def _rule(self, rho: fmpq, size: arb) -> AxisPlan:
        if not size.is_finite():
            return AxisPlan(math.inf, rho, size)
        excess = size / self._allowed
        bits = min(max(float(excess.mid().log_base(2)), 0), _MAX_BITS) if excess > 0 else 0
        return AxisPlan(max(2, 1 + (bits - math.log2(float(rho * rho - 1))) / (2 * math.log2(float(rho)))), rho, size)


def gauss_legendre(sampling: Sampling, box: Sequence[Side], rules: Sequence[AxisPlan], noise: arb) -> tuple[arb, arb]:
    """The weighted sum, and a bound on its distance from the integral. Doubles do if their error is within `noise`."""
    grids, error = [], ZERO
    for side, rule in zip(box, rules, strict=True):
        count, rho, size = rule.order, rule.ellipse, rule.size
        centre, radius = map(arb, centre_and_radius(side))
        nodes, weights = _legendre(count, 1 << (working_precision() - 1).bit_length())
        grids.append(([centre + radius * node for node in nodes], weights))
        error += size * 64 / (15 * (rho * rho - 1) * arb(rho) ** (2 * count - 2))
    jacobian = volume(box) / 2 ** len(box)
    value = sum_in_doubles(sampling, grids) * jacobian if noise > 0 else NAN
    if not (value.is_finite() and value.rad() <= noise):
        value = sum_in_balls(sampling, grids) * jacobian
    return value, (error * volume(box) / 2).upper()


@lru_cache(maxsize=128)
def _legendre(count: int, precision: int) -> tuple[list[arb], list[arb]]:
    half = at_precision(precision, lambda: [arb.legendre_p_root(count, k, weight=True) for k in range(count // 2)])
    nodes, weights = zip(*half, strict=True)
    return [*nodes, *(node.neg(exact=True) for node in nodes)], [*weights, *weights]
