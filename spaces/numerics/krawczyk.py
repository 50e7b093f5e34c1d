"""One step of branch-and-bound: the parts of a box in which a global maximum may still lie.

A part is dropped only if it is lower than a known value, or strictly monotone, or (by Krawczyk's operator) free of
critical points. The last two leave the domain's own faces alone, since a maximum there need not be critical.
"""

from collections.abc import Sequence

from attrs import evolve, frozen
from flint import arb

from spaces.exact.intervals import INFINITY, Interval, down, exponent_of, up
from spaces.numerics.boxes import Box, Point, centre_of, cut_of, halves, narrowness, with_side
from spaces.numerics.objective import Objective, Slopes
from spaces.symbolic.matrices import approximate_inverse
from tte import DomainError
from tte.streams import Steps

FARTHEST = 1024
"""No side is cut beyond 2 to this power."""


@frozen(eq=False)
class Candidate:
    """A box that may hold a global maximum, and an upper bound on the function there."""

    objective: Objective
    box: Box
    cuts: tuple[int, ...]
    """How often each side has been cut."""
    ceiling: arb = INFINITY

    @staticmethod
    def whole(objective: Objective) -> "Candidate":
        return Candidate(objective, objective.chart.domain, (0,) * len(objective.chart.domain))

    def touches_edge(self, axis: int) -> bool:
        side, whole = self.box[axis], self.objective.chart.domain[axis]
        return side.lo == whole.lo or side.hi == whole.hi

    @property
    def open_axes(self) -> list[int]:
        """The axes along which the box can still be cut."""
        return [i for i, x in enumerate(self.box) if x.lo < x.hi and (x.is_bounded or not is_beyond(x, FARTHEST))]

    def split(self, slopes: Slopes | None = None) -> list["Candidate"]:
        """Halves: across the side that most affects the height if slopes are given, and else mostly the widest."""
        box, axes = self.box, self.open_axes
        if not axes:
            return [self]
        if slopes:
            axis = max(axes, key=lambda i: up(box[i].width * slopes.bounds[i].magnitude))
        elif sum(self.cuts) % 4 == 3:
            axis = min(axes, key=lambda i: self.cuts[i])
        else:
            axis = max(
                axes,
                key=lambda i: (
                    (box[i].width / box[i].magnitude).mid() if box[i].is_bounded else INFINITY,
                    -self.cuts[i],
                ),
            )
        cuts = tuple(count + (i == axis) for i, count in enumerate(self.cuts))
        return [evolve(self, box=half, cuts=cuts) for half in halves(box, axis)]


def is_beyond(side: Interval, bits: int) -> bool:
    return (side.lo > 0 and exponent_of(side.lo) > bits) or (side.hi < 0 and exponent_of(side.hi) > bits)


def prune(candidate: Candidate, floor: arb) -> Steps[tuple[list[Candidate], arb]]:
    """What remains of a candidate, and a value that the function is known to reach. `floor` is such a value."""
    objective, box = candidate.objective, candidate.box
    try:
        ceiling = min(objective.height(box).hi, candidate.ceiling)
    except DomainError:
        return [], floor
    if ceiling < floor:
        return [], floor
    candidate, slopes = evolve(candidate, ceiling=ceiling), objective.slopes(box)
    if (climbed := _climb(candidate, slopes)) is None:
        return [], floor
    if not all(side.is_bounded for side in box) or not slopes.are_bounded:
        if all(side.is_bounded for side in box):
            floor = max(floor, down((yield from objective.at(centre_of(box)))[0]))
        return climbed.split(), floor
    if climbed.box is not box:
        return [climbed], floor

    centre = centre_of(box)
    value, *gradient = yield from objective.at(centre)
    floor, offsets = max(floor, down(value)), [side.ball() - x for side, x in zip(box, centre, strict=True)]
    ceiling = min(ceiling, up(value + _dot([slope.ball() for slope in slopes.bounds], offsets)))
    if ceiling >= floor and (hessian := objective.curvature(box)) is not None:
        bends = [_dot(row, offsets) for row in hessian]
        ceiling = min(ceiling, up(value + _dot(gradient, offsets) + _dot(bends, offsets) / 2))
        sharper = (Interval.around(slope + bend) for slope, bend in zip(gradient, bends, strict=True))
        slopes = Slopes.within([old.meet(new) for old, new in zip(slopes.bounds, sharper, strict=True)])
        climbed = _climb(candidate, slopes)
        if climbed is None or (contracted := _contract(climbed, centre, gradient, hessian, offsets)) is None:
            return [], floor
        candidate = evolve(candidate, box=contracted)
    if ceiling < floor:
        return [], floor
    candidate = evolve(candidate, ceiling=ceiling)
    if any(2 * new.width < old.width for old, new in zip(box, candidate.box, strict=True)) and (
        narrowness(candidate.box) > narrowness(box)
    ):
        return [candidate], floor
    is_level = up(ceiling - value) < 2.0**-40
    return candidate.split(None if is_level else slopes), floor


def _climb(candidate: Candidate, slopes: Slopes) -> Candidate | None:
    """The candidate, cut down to its upper face on each monotone axis. None if the function rises past that face."""
    box = candidate.box
    for axis, (side, sign) in enumerate(zip(box, slopes.signs, strict=True)):
        if not sign or side.lo == side.hi:
            continue
        top, edge = (side[sign > 0], candidate.objective.chart.domain[axis][sign > 0])
        if slopes.bounds[axis].is_bounded and top != edge:
            return None
        if slopes.are_bounded and top.is_finite():
            side = Interval(top, top)
        elif axis in candidate.open_axes:  # the face itself may be a pole, where nothing can be evaluated
            for _ in range(4 if top.is_finite() else 1):
                side = Interval(cut_of(side), side.hi) if sign > 0 else Interval(side.lo, cut_of(side))
        box = with_side(box, axis, side) if side != box[axis] else box
    return evolve(candidate, box=box)


def _contract(
    candidate: Candidate, centre: Point, gradient: Sequence[arb], hessian: Sequence[Sequence[arb]], offsets: list[arb]
) -> Box | None:
    """The box met with Krawczyk's image: for any Y, a critical point lies in c - Y g(c) + (I - Y H)(X - c)."""
    box = candidate.box
    free = [axis for axis in range(len(box)) if not candidate.touches_edge(axis)]
    if not free:
        return box
    inverse = approximate_inverse([[hessian[i][j] for j in free] for i in free])
    for axis, row in zip(free, inverse, strict=False):
        residuals = [int(j == axis) - _dot(row, [hessian[i][j] for i in free]) for j in range(len(box))]
        image = centre[axis] - _dot(row, [gradient[i] for i in free]) + _dot(residuals, offsets)
        side = box[axis].meet(Interval.around(image))
        if side.lo > side.hi:
            return None
        box = with_side(box, axis, side)
    return box


def _dot(first: Sequence[arb], second: Sequence[arb]) -> arb:
    return sum((a * b for a, b in zip(first, second, strict=True)), arb(0))
