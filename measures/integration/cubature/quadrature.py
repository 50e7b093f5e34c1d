"""Tensor Gauss–Legendre quadrature with a proven error (Trefethen, Approximation Theory and Approximation Practice).

If f is holomorphic, with |f| ≤ M, inside the ellipse with foci ±1 whose semi-axes add up to ρ, then n ≥ 2 nodes
integrate it over [-1, 1] to within 64 M / (15 (ρ² - 1) ρ^(2n - 2)). The weights are positive, so on a box the errors of
the axes add, each taken with the other variables anywhere on their real sides.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from flint import acb, arb, fmpq

from measures.integration.cubature.integrand import Integrand
from measures.integration.cubature.pieces import Side
from spaces.exact.intervals import ONE, ZERO, exponent_of
from spaces.exact.precision import working_precision

_ELLIPSES = (2, 4, 8, 16, 64)
_MAX_BITS = 1 << 60


class Rule(NamedTuple):
    """What one axis needs."""

    nodes: float  # infinite if no ellipse fits
    ellipse: int
    size: arb  # M


def centre_and_radius(side: Side) -> tuple[fmpq, fmpq]:
    low, high = side.ends()
    return (low + high) / 2, (high - low) / 2


def real_box(box: Sequence[Side]) -> list[acb]:
    return [acb(arb(*centre_and_radius(side))) for side in box]


def volume(box: Sequence[Side]) -> arb:
    return math.prod((arb(high - low) for low, high in map(Side.ends, box)), start=ONE)


def choose_rules(box: Sequence[Side], size_on: Callable[[list[acb]], arb], tolerance: arb, few: int) -> list[Rule]:
    """For each axis, the ellipse that needs the fewest nodes. The search stops at `few`, which is not worth beating."""
    flat = real_box(box)
    allowed = tolerance / (volume(box) * 32 * max(len(box), 1) / 15)

    def attempt(axis: int, rho: int) -> Rule:
        centre, radius = centre_and_radius(box[axis])
        ellipse = acb(arb(centre, radius * (rho * rho + 1) / (2 * rho)), arb(0, radius * (rho * rho - 1) / (2 * rho)))
        size = size_on([*flat[:axis], ellipse, *flat[axis + 1 :]])
        if not size.is_finite():
            return Rule(math.inf, rho, size)
        bits = min(max(exponent_of(size / allowed), 0), _MAX_BITS) - math.log2(rho * rho - 1)
        return Rule(max(2, 1 + bits / (2 * math.log2(rho))), rho, size)

    def best(axis: int) -> Rule:
        rule = attempt(axis, _ELLIPSES[1])
        for rho in _ELLIPSES[2:]:
            if rule.nodes <= few:
                return rule
            if rule.nodes > 8 * few or (wider := attempt(axis, rho)).nodes >= rule.nodes:
                break
            rule = wider
        if rule.ellipse == _ELLIPSES[1] and (narrower := attempt(axis, _ELLIPSES[0])).nodes < rule.nodes:
            return narrower
        return rule

    return [*map(best, range(len(box)))]


def gauss_legendre(integrand: Integrand, box: Sequence[Side], rules: Sequence[Rule]) -> tuple[arb, arb]:
    """The weighted sum, and a bound on its distance from the integral."""
    grids, error = [], ZERO
    for side, (needed, rho, size) in zip(box, rules, strict=True):
        count = _round_up(needed)
        centre, radius = map(arb, centre_and_radius(side))
        nodes, weights = _legendre(count, working_precision())
        grids.append(([centre + radius * node for node in nodes], weights))
        error += size * 64 / (15 * (rho * rho - 1) * arb(rho) ** (2 * count - 2))
    measure = volume(box)
    return integrand.sum_on(grids) * measure / 2 ** len(box), (error * measure / 2).upper()


def _round_up(count: float) -> int:
    """To one of a few even numbers, so that nodes are seldom computed afresh."""
    step = max(2, 1 << max(int(count).bit_length() - 3, 0))
    return step * math.ceil(count / step)


@lru_cache(maxsize=128)
def _legendre(count: int, precision: int) -> tuple[list[arb], list[arb]]:
    half = [arb.legendre_p_root(count, k, weight=True) for k in range(count // 2)]
    return [sign * node for sign in (1, -1) for node, _ in half], [weight for _ in (1, -1) for _, weight in half]
