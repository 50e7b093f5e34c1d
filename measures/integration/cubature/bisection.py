"""Cutting a region. This alone makes the bounds converge, if the integrand is continuous and the guards decidable."""

from collections.abc import Sequence
from itertools import pairwise

from attrs import evolve
from flint import arb, fmpq

from measures.integration.cubature.subregions import Subregion, estimated
from measures.integration.integral import Axis
from spaces.exact.deciding import rough_bounds
from spaces.exact.intervals import ZERO, Interval, exponent_of
from spaces.exact.number import Real
from spaces.numerics.boxes import Side
from spaces.numerics.gauss_legendre import centre_and_radius, real_box, volume
from tte.errors import DomainError

_STEEP = 16
_BULK = 8  # in units of a law's scale, either side of its centre


def cut(region: Subregion, place: int, points: Sequence[fmpq] = ()) -> list[Subregion]:
    """Across one axis, at the given points or in the usual place."""
    side = region.box[place]
    ends = [side.low, *(points or _usual_cuts(region.compiled.integral.axes[place], side)), side.high]
    boxes = ((*region.box[:place], Side(*pair), *region.box[place + 1 :]) for pair in pairwise(ends))
    child = evolve(region, depth=region.depth + 1, sizes={}, is_expanded=False, is_waiting=False)
    return [part for box in boxes for part in estimated(evolve(child, box=box))]


def bisect(region: Subregion) -> list[Subregion]:
    """Across the axis that leaves the least doubt in regions that quadrature cannot take, or else each axis in turn."""
    for place, side in enumerate(region.box):
        if side == (None, None) or len(region.box) == 1:
            return cut(region, place)
    if region.is_finite and region.bounds.is_bounded and (steepest := _steepest_axis(region)) is not None:
        return cut(region, steepest)
    turn = region.depth % len(region.box)
    if not region.bounds.is_bounded and region.depth % 8 == 7:  # the cause may need several cuts before any gain shows
        return cut(region, region.depth // 8 % len(region.box))
    options = [cut(region, (turn + k) % len(region.box)) for k in range(len(region.box))]
    if not region.bounds.is_bounded:
        return min(options, key=lambda regions: sum(not child.bounds.is_bounded for child in regions))
    gainful = [(doubt, regions) for regions in options if (doubt := _doubt(regions))[1] < 0.9 * region.bounds.width]
    return min(gainful, key=lambda option: option[0])[1] if gainful else options[0]


def _steepest_axis(region: Subregion) -> int | None:
    """The axis whose width inflates the bound most, if one does so greatly. One cut may not yet show that."""
    sides = [side.interval() for side in region.box]
    heights = []
    for place, side in enumerate(region.box):
        centre, radius = centre_and_radius(side)  # an odd factor would vanish at the centre itself
        thin = [*sides[:place], Interval.around(centre + radius / 16), *sides[place + 1 :]]
        try:
            heights.append(region.compiled.for_intervals.range_on(thin).magnitude)
        except DomainError:
            return None
    least = min(heights)
    return heights.index(least) if 0 < _STEEP * least * volume(region.box) < region.bounds.magnitude else None


def _doubt(regions: list[Subregion]) -> tuple[int, arb]:
    """How many are not smooth, and their width."""
    rough = [region.bounds.width for region in regions if not is_smooth(region)]
    return len(rough), sum(rough, ZERO).mid()


def is_smooth(region: Subregion) -> bool:
    if not region.is_finite or any(boundary.places for boundary in region.undecided):
        return False
    return all(size.is_finite() for size in region.compiled.weighted.size_on(real_box(region.box)))


def _usual_cuts(axis: Axis, side: Side) -> list[fmpq]:
    """A finite side is halved. An infinite one is cut at the edge of the law's bulk, then ever farther out."""
    if side.is_bounded:
        return [centre_and_radius(side)[0]]
    centre, scale = (fmpq(0), fmpq(1)) if axis.law is None else _bulk(*axis.law.bulk)
    reach = _BULK * scale
    if side.low is not None:
        return [centre + max(reach, 3 * (side.low - centre))]
    if side.high is not None:
        return [centre - max(reach, 3 * (centre - side.high))]
    return [centre - reach, centre + reach]


def _bulk(centre: Real, scale: Real) -> tuple[fmpq, fmpq]:
    """Short rationals near these: a power of two, and a multiple of it."""
    if not (centre.has_variables or scale.has_variables):
        middle, spread = rough_bounds(centre).ball().mid(), rough_bounds(scale).ball().mid()
        if all(x.is_finite() and abs(exponent_of(x)) < 4096 for x in (middle, spread)):
            unit = fmpq(2) ** (exponent_of(spread) - 1)
            return (middle.fmpq() / unit).floor() * unit, unit
    return fmpq(0), fmpq(1)
