"""Total variation between densities in several variables: ∫(q - p)⁺ ≤ distance ≤ 1 - ∫ min(p, q), over any boxes.

Both integrands are positive, so what is left out, such as a tail, needs no bound. On a box each density is a plane
plus a remainder of second order, and the positive part of a plane has an exact integral. The error is of third order
in the size of the boxes: in two variables, each further digit costs about five times as much.
"""

import heapq
import math
from collections.abc import Generator, Sequence
from itertools import count, product
from typing import NamedTuple

from flint import arb

from measures.densities.density import Density, sharpen_constants, side_by_side
from measures.densities.log_densities import chart_for, log_density
from spaces import Real, real
from spaces.exact.intervals import INFINITY, NOTHING, ONE, UNIT, ZERO, Interval, down, power_of_two, up
from spaces.exact.number import streamed
from spaces.exact.precision import steps_at
from spaces.exact.sources import Aim, Bounds
from spaces.exact.transcendental import EXP
from spaces.numerics.boxes import Box, centre_of, halves
from spaces.numerics.log_density import VALUE_AND_GRADIENT
from spaces.numerics.objective import DensityObjective
from spaces.symbolic.derivatives import derivative
from tte import DomainError

MAX_BOXES = 400_000
_BOXES_PER_STEP, _PRECISION = 32, 128
_ANY_OFFSET = arb(0, 1)


class _Plane(NamedTuple):
    """height + tilts · t + (something in `bend`), for t in [-1, 1] on each axis. `mean` holds the mean value."""

    height: arb
    tilts: Sequence[arb]
    bend: arb
    mean: arb
    roughness: Sequence[arb] | None = None
    """How much the logarithm varies along each axis."""


class _Overlap(NamedTuple):
    densities: tuple[DensityObjective | None, DensityObjective]
    box: Box
    cuts: int
    excess: arb
    """At most ∫(q - p)⁺."""
    shared: arb
    """At most ∫ min(p, q)."""
    loss: arb
    """A guess at how much of q's mass those two miss."""
    axis: int


def variation_over_boxes(first: Density, second: Density) -> Real:
    regions = []
    for box, p, q in side_by_side(first, second):
        if q is not None:
            chart = chart_for(first.variables, box, q if p is None else p)
            stretch = abs(math.prod(map(derivative, chart.places, chart.coordinates), start=real(1)))
            own = None if p is None else DensityObjective(chart, log_density(chart, p * stretch))
            regions.append((own, DensityObjective(chart, log_density(chart, q * stretch))))
    sources = [source for pair in regions for log in pair if log for source in log.density.sources]

    def bounds(aim: Aim) -> Bounds:
        for bits in count(24, 12):
            yield from sharpen_constants((first, second), sources, bits, aim)
            aim.cause = f"in several variables a distance converges slowly, and takes at most {MAX_BOXES} boxes"
            for known in steps_at(_PRECISION, _close_in(regions)):
                yield known
                if known.width < power_of_two(4 - bits):
                    break
            else:
                return

    return streamed(bounds, UNIT)


def _close_in(regions: Sequence[tuple[DensityObjective | None, DensityObjective]]) -> Generator[Interval, None, None]:
    excess = shared = ZERO  # sums of exact terms, so that a term can be taken out again
    serial, queue = count(), list[tuple[arb, int, _Overlap]]()
    fresh = [_cell(pair, pair[1].chart.domain, 0) for pair in regions]
    for step in count():
        for cell in fresh:
            excess, shared = excess + cell.excess, shared + cell.shared
            heapq.heappush(queue, (-cell.loss, next(serial), cell))
        if step % _BOXES_PER_STEP == 0:
            yield Interval(down(excess), up(1 - shared))
        if len(queue) > MAX_BOXES:
            return
        _, _, worst = heapq.heappop(queue)
        excess, shared = excess - worst.excess, shared - worst.shared
        fresh = [_cell(worst.densities, half, worst.cuts + 1) for half in halves(worst.box, worst.axis)]


def _cell(densities: tuple[DensityObjective | None, DensityObjective], box: Box, cuts: int) -> _Overlap:
    axes = range(len(box))
    axis = cuts // 4 % len(box) if cuts % 4 == 3 else max(axes, key=lambda i: (box[i].width, -abs(centre_of(box)[i])))
    if not all(side.is_bounded for side in box):
        reach = math.prod(
            (side.width if side.is_bounded else 1 + abs(x) for side, x in zip(box, centre_of(box), strict=True)),
            start=ONE,
        )
        return _Overlap(densities, box, cuts, ZERO, ZERO, _guess(reach * _range(densities[1], box).hi, cuts), axis)
    volume = math.prod((side.hi - side.lo for side in box), start=ONE)
    p, q = (_plane(log, box) for log in densities)
    tilts = [b - a for a, b in zip(p.tilts, q.tilts, strict=True)]
    least, most = Interval.around(q.height - p.height + q.bend - p.bend)
    if most < -sum(map(abs, tilts), ZERO):
        excess, shared = ZERO, down(q.mean)
    elif least > sum(map(abs, tilts), ZERO):
        excess, shared = down(q.mean - p.mean), down(p.mean)
    else:
        excess, shared = _mean_positive_part(least, tilts).lo, down(q.mean - _mean_positive_part(most, tilts).hi)
    excess, shared = (max(down(volume * x), ZERO) for x in (excess, shared))
    if q.roughness:
        roughness = [a + b for a, b in zip(q.roughness, p.roughness or [ZERO] * len(box), strict=True)]
        axis = max(axes, key=lambda i: roughness[i].mid()) if p.roughness or any(x > 0 for x in roughness) else axis
    return _Overlap(densities, box, cuts, excess, shared, _guess(volume * q.mean - excess - shared, cuts), axis)


def _guess(loss: arb, cuts: int) -> arb:
    """The loss as a priority. It is capped by depth, so that a box with no finite bound cannot starve the others."""
    return min(up(loss), power_of_two(-cuts // 8) if not loss.is_finite() else ONE)


def _range(log: DensityObjective | None, box: Box) -> Interval:
    try:
        return EXP.interval(log.height(box)) if log else NOTHING
    except DomainError:
        return NOTHING


def _plane(log: DensityObjective | None, box: Box) -> _Plane:
    """The plane for exp(ℓ), by Taylor's theorem: its Hessian is exp(ℓ) (∇ℓ ∇ℓᵀ + ∇²ℓ)."""
    hessian, roughness = log.curvature(box) if log else None, None
    if log and hessian:
        radii, axes = [(side.hi - side.lo) / 2 for side in box], range(len(box))
        value, *slopes = log.density.on_balls(VALUE_AND_GRADIENT, [(side.lo + side.hi) / 2 for side in box])
        slopes = [slope * r for slope, r in zip(slopes, radii, strict=True)]
        bends = [[hessian[i][j] * radii[i] * radii[j] for j in axes] for i in axes]
        drifts = [sum(map(abs, row), ZERO) for row in bends]
        roughness = [abs(slope) + drift for slope, drift in zip(slopes, drifts, strict=True)]
        spread = sum(roughness, ZERO) - sum(drifts, ZERO) / 2
        if spread < 4 and value.is_finite():
            size, height = (value - spread).exp().union((value + spread).exp()), value.exp()
            steep = [slope + drift * _ANY_OFFSET for slope, drift in zip(slopes, drifts, strict=True)]
            pure = [size * (steep[i] * steep[i] + bends[i][i]) / 2 for i in axes]
            mixed = [size * (steep[i] * steep[j] + bends[i][j]) for i in axes for j in range(i)]
            bend = sum([*map(ZERO.union, pure), *(x * _ANY_OFFSET for x in mixed)], ZERO)
            mean = height + sum(pure, ZERO) / 3 + sum((x.rad() for x in mixed), ZERO) * _ANY_OFFSET / 4
            return _Plane(height, [height * slope for slope in slopes], bend, mean, roughness)
    bounds = _range(log, box).ball()
    return _Plane(ZERO, [ZERO] * len(box), bounds, bounds, roughness)


def _mean_positive_part(height: arb, tilts: Sequence[arb]) -> Interval:
    """The mean of (height + tilts · t)⁺ over the cube: a divided difference of a truncated power."""
    if not height.is_finite():
        return Interval(ZERO, INFINITY)
    floor = (abs(height) + sum(map(abs, tilts), ZERO)) * power_of_two(-20)
    steep = [abs(tilt) for tilt in tilts if abs(tilt) > floor]
    flat = sum((abs(tilt) for tilt in tilts if not abs(tilt) > floor), ZERO)
    middles, mean = [tilt.mid() for tilt in steep], ZERO
    for signs in product((1, -1), repeat=len(steep)):
        corner = sum((sign * tilt for sign, tilt in zip(signs, middles, strict=True)), height).max(ZERO)
        mean += math.prod([corner] * (len(steep) + 1), start=arb(math.prod(signs)))
    mean /= math.prod((2 * tilt for tilt in middles), start=arb(math.factorial(len(steep) + 1)))
    return Interval.around(mean + arb(0, up(sum((tilt.rad() for tilt in steep), flat))))
