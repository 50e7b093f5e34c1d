"""A bound on a far box from log-concavity: L(x) ≤ L(m) + g·(x - m) at every x, where g is the gradient at any m.

It sees decay that comes only from cancellation, as between Γ(a + b) and Γ(a) Γ(b). It is best if m is near the
greatest L in the box. Newton's method looks for that, and steers the work, never the truth.
"""

from collections.abc import Callable, Sequence
from operator import add, mul

from flint import acb, arb, arb_mat, fmpq

from measures.integration.cubature.concavity import ConcaveSplit
from measures.integration.cubature.tails import power_law_bounds
from spaces.exact import intervals
from spaces.exact.intervals import ONE, WHOLE_LINE, ZERO, Interval
from spaces.exact.transcendental import EXP
from spaces.numerics.boxes import Side
from spaces.numerics.gauss_legendre import volume
from spaces.numerics.growth import NOUGHT, rational_above
from spaces.numerics.log_density import GRADIENT, HESSIAN, VALUE, VALUE_AND_GRADIENT
from tte.errors import DomainError

_DECAY = 8  # asked of an infinite side, over a length equal to its distance from 0: it must beat the other factors
_NEWTON_STEPS, _LINE_STEPS = 24, 16


def tangent_bounds(part: ConcaveSplit, box: Sequence[Side], domain: Sequence[Side]) -> Interval:
    """On the integral over the box, or over any part of it."""
    if any(not side.is_bounded and not _is_tail(side) for side in box):
        return WHOLE_LINE
    point = _summit(part, box)
    height, *slopes = part.concave.on_boxes(VALUE_AND_GRADIENT, [*map(acb, point)])
    top, decay, sides = Interval.around(height), list[fmpq](), [side.interval() for side in box]
    for side, values, x, slope in zip(box, sides, point, slopes, strict=True):
        outward = rational_above(_outward(side) * slope)
        if outward is None or (not side.is_bounded and outward >= 0):
            return WHOLE_LINE
        decay.append(NOUGHT if side.is_bounded else -outward)
        top = intervals.add(top, intervals.multiply(Interval.around(slope), intervals.subtract(values, Interval(x, x))))
    try:
        rest = part.rest.range_on(sides)
        if rest.is_bounded and all(side.is_bounded for side in box):
            rest = intervals.multiply(rest, Interval.around(volume(box)))
        else:
            rest = power_law_bounds(part.rest, box, domain, decay)
    except DomainError:
        return WHOLE_LINE
    return intervals.multiply(rest, Interval(ZERO, EXP.interval(top).hi))


def _outward(side: Side) -> int:
    return (side.high is None) - (side.low is None)


def _is_tail(side: Side) -> bool:
    return any(end is not None and _outward(side) * end > 0 for end in side)


def _summit(part: ConcaveSplit, box: Sequence[Side]) -> list[arb]:
    """Exact coordinates in the box, near where L is greatest once it is tilted up towards the infinite ends."""
    ends = [[arb(end).mid() for end in side if end is not None] for side in box]
    tilts = [ZERO if side.is_bounded else _DECAY / near[0] for side, near in zip(box, ends, strict=True)]
    limits = [*map(_inside, box)]
    least_gain = 0.1 if all(side.is_bounded for side in box) else 1e-4  # an infinite side needs the sign of its slope

    def height(point: Sequence[arb]) -> arb:
        return sum(map(mul, tilts, point), part.concave.on_boxes(VALUE, [*map(acb, point)])[0]).mid()

    def moved(length: arb) -> list[arb]:
        return [min(max((x + length * dx).mid(), lo), hi) for x, dx, (lo, hi) in zip(point, step, limits, strict=True)]

    point = [min(max(((near[0] + near[-1]) / 2).mid(), lo), hi) for near, (lo, hi) in zip(ends, limits, strict=True)]
    best = height(point)
    for _ in range(_NEWTON_STEPS):
        slopes = [x.mid() for x in map(add, part.concave.on_boxes(GRADIENT, [*map(acb, point)]), tilts)]
        free = [k for k, x in enumerate(point) if x != (limits[k].hi if slopes[k] > 0 else limits[k].lo)]
        step = _newton_step(part, point, slopes, free)
        if not sum(slope * dx for slope, dx in zip(slopes, step, strict=True)) > least_gain:
            break
        length, best = _line_search(lambda length: height(moved(length)), best)
        if length.is_zero():
            break
        point = moved(length)
    return point


def _inside(side: Side) -> Interval:
    """Just within the side, since L may be infinite at its ends."""
    low, high = side
    margin = (abs(low or high or fmpq(1)) if low is None or high is None else high - low) / fmpq(1 << 20)
    return Side(None if low is None else low + margin, None if high is None else high - margin).interval()


def _newton_step(part: ConcaveSplit, point: list[arb], slopes: list[arb], free: list[int]) -> list[arb]:
    """In the free coordinates. A little damping keeps it finite where L is flat."""
    hessian = part.concave.square(part.concave.on_boxes(HESSIAN, [*map(acb, point)]))
    matrix = arb_mat([[-hessian[j][k].mid() for k in free] for j in free])
    for row, k in enumerate(free):
        matrix[row, row] += matrix[row, row] * 1e-12 + abs(slopes[k]) / (16 + 16 * abs(point[k]))
    solution = matrix.solve(arb_mat(len(free), 1, [slopes[k] for k in free]), nonstop=True, algorithm="approx")
    return [solution[free.index(k), 0].mid() if k in free else ZERO for k in range(len(point))]


def _line_search(height: Callable[[arb], arb], start: arb) -> tuple[arb, arb]:
    """A length that gains, and the height there; or 0. Doubling matters far out on exp, where Newton's steps are 1."""
    length, best = ONE, height(ONE)
    for _ in range(_LINE_STEPS):
        if not best > start:
            length /= 2
            best = height(length)
        elif length >= 1 and (farther := height(2 * length)) > best:
            length, best = 2 * length, farther
        else:
            break
    return (length, best) if best > start else (ZERO, start)
