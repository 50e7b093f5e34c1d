"""The ways in which a density can fail to have one regular peak, and the searches that tell them apart.

These only ever refuse: no bound rests on them. Equality of reals is undecidable, so a tie is reported once it holds to
about 30 digits, and the message says so.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

from flint import arb, arb_mat

from spaces.exact.intervals import INFINITY, ZERO, Interval, down, power_of_two, up
from spaces.numerics.boxes import Box, Point, centre_of, narrowness
from spaces.numerics.krawczyk import Candidate
from spaces.numerics.objective import Objective
from spaces.symbolic.matrices import approximate_inverse
from tte import DomainError, TTEError
from tte.streams import Steps

__all__ = ["IrregularMode", "ModeOnBoundary", "SeveralModes", "SingularInformation", "UnboundedDensity"]
TIE_BITS = 100
"""Numbers that agree to this many bits are reported as equal."""

DIAGNOSIS_PRECISION = 512
_DIVE_BITS, _BEAM = 80, 2


class IrregularMode(TTEError):
    """There is no single mode, or no normal approximation at it."""


class ModeOnBoundary(IrregularMode):
    """The greatest value lies on the edge of the support, or is only approached at infinity."""


class SeveralModes(IrregularMode):
    """Separate points are equally high."""


class SingularInformation(IrregularMode):
    """The curvature at the top is zero in some direction, or does not exist."""


class UnboundedDensity(IrregularMode):
    """There is no greatest value."""


def as_box(point: Point) -> Box:
    return tuple(Interval(x, x) for x in point)


def find_pole(suspects: Sequence[Candidate]) -> Steps[Candidate | None]:
    """Follow the highest boxes that have no upper bound down to a point, and see if the values rise steadily to it."""
    while suspects and narrowness(suspects[0].box) < _DIVE_BITS:
        scored = []
        for half in (half for suspect in suspects for half in suspect.split()):
            if _is_unbounded(half.objective, half.box):
                scored.append((down((yield from half.objective.at(centre_of(half.box)))[0]), half))
        suspects = [half for _, half in sorted(scored, key=lambda pair: pair[0], reverse=True)[:_BEAM]]
        yield None
    if not suspects:
        return None
    candidate, objective = suspects[0], suspects[0].objective
    inward = [
        (side.lo == whole.lo) - (side.hi == whole.hi)
        for side, whole in zip(candidate.box, objective.chart.domain, strict=True)
    ]
    inward, heights = inward if any(inward) else [1] * len(inward), []
    for bits in (_DIVE_BITS // 4, _DIVE_BITS // 2, 3 * _DIVE_BITS // 4):
        point = tuple(
            (x + way * power_of_two(-bits)).mid() for x, way in zip(centre_of(candidate.box), inward, strict=True)
        )
        heights.append((yield from objective.at(point))[0])
    first, second = (later - earlier for earlier, later in pairwise(heights))
    return candidate if first > 0 and 2 * second > first else None


def _is_unbounded(objective: Objective, box: Box) -> bool:
    try:
        return objective.height(box).hi == INFINITY
    except DomainError:
        return False


def find_ridge(candidates: Sequence[Candidate], floor: arb) -> Steps[list[tuple[Objective, Box]]]:
    """Distinct critical points, as high as any known, with singular Hessians. Candidates come highest first."""
    stride = len(candidates) // 8
    found: list[tuple[arb, Objective, Point]] = []
    for index, candidate in enumerate([*candidates[:4], *candidates[4::stride]]):
        point = yield from _polish(candidate.objective, centre_of(candidate.box))
        if point is not None:
            value = (yield from candidate.objective.at(point))[0]
            if up(value) + power_of_two(-TIE_BITS) >= floor and _is_singular(candidate.objective, point):
                found.append((value, candidate.objective, point))
            elif index < 4 and up(value) >= floor:
                return []
    tied = all(abs(a[0] - b[0]) < power_of_two(-TIE_BITS) for a, b in combinations(found, 2))
    apart = [
        (objective, as_box(point))
        for index, (_, objective, point) in enumerate(found)
        if all(_distance(point, other[2]) > power_of_two(-20) for other in found[:index])
    ]
    return apart if tied and len(apart) >= 4 else []


def _distance(first: Point, second: Point) -> arb:
    return max(up(abs(a - b)) for a, b in zip(first, second, strict=True))


def _polish(objective: Objective, point: Point) -> Steps[Point | None]:
    """Levenberg's damped Newton method, which also converges to a ridge."""
    for _ in range(24):
        hessian = objective.curvature(as_box(point))
        _, *gradient = yield from objective.at(point)
        if hessian is None or not all(slope.is_finite() for slope in gradient):
            return None
        damping = max(up(abs(slope)) for slope in gradient)
        if damping < power_of_two(-TIE_BITS):
            return point
        damped = [[entry - damping * (i == j) for j, entry in enumerate(row)] for i, row in enumerate(hessian)]
        if not (inverse := approximate_inverse(damped)):
            return None
        steps: Iterator[arb] = (sum(map(arb.__mul__, row, gradient), ZERO) for row in inverse)
        point = tuple((x - step).mid() for x, step in zip(point, steps, strict=True))
        if not all(side.lo < x < side.hi for x, side in zip(point, objective.chart.domain, strict=True)):
            return None
        yield None
    return None


def _is_singular(objective: Objective, point: Point) -> bool:
    hessian = objective.curvature(as_box(point))
    if hessian is None:
        return False
    size = max(arb(1), *(up(abs(entry)) for row in hessian for entry in row))
    return abs(arb_mat([list(row) for row in hessian]).det()) < size ** (len(hessian) - 1) * power_of_two(
        -TIE_BITS // 2
    )
