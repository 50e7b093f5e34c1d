"""One improvement of a subregion: a closer bound, a Gauss rule, a change of variable, or a cut.

Cutting alone makes the bounds converge, if the integrand is continuous and the guards are decidable. `improve` is a
pure function of the regions, the demand, and the present bounds on their constants.
"""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import partial
from itertools import compress, pairwise, product, starmap
from typing import TypeAlias

from attrs import evolve, frozen
from flint import acb, arb, fmpq

from measures.integration.cubature.concavity import tangent_bounds
from measures.integration.cubature.subregions import CompiledIntegral, Subregion, estimated, whole_box
from measures.integration.cubature.substitutions import straighten, unbranch
from measures.integration.elimination import Term, eliminate
from measures.integration.integral import Integral
from spaces.exact.intervals import NOTHING, ZERO, Interval, exponent_of, power_of_two, up
from spaces.exact.precision import at_precision
from spaces.exact.sources import Source
from spaces.numerics.ascent import Peak
from spaces.numerics.boxes import Side, rounded_bulk
from spaces.numerics.gauss_legendre import Planner, centre_and_radius, gauss_legendre, real_box, volume
from spaces.numerics.grids import Sampling
from spaces.numerics.log_density import Expansion
from tte.errors import DomainError

Improvement: TypeAlias = Subregion | Term

_LOOSE = 1 << 16  # a bound that is this many times the value at the centre is worth a closer look
_TANGENT_DEPTH = 4  # most tails need no more than these cuts, which are cheaper
_MAX_EXTRA_BITS = 1 << 13
_FIRST_BITS = (32, 44, 16, 10)  # by dimension: the least that quadrature gives, as its bounds cost more than its nodes
_STRIDE = (80, 80, 56, 32)  # by dimension: the most that it gains at once, until more than that is already known
_DOUBLE_BITS = 48  # past this, doubles are not worth trying
_MAX_NODES = (0, 64, 72, 44, 20, 12)  # on one axis, by dimension, at ordinary accuracy
_STEEP = 16
_PEAK_BULK = 9
_BULK = 8  # in units of a law's scale, either side of its centre


@frozen
class Demand:
    """What is wanted of the whole sum, and where that stands. It steers the work, never the truth."""

    aim: arb
    first_aim: arb  # before the scale is known, the aim is best read as a relative one
    mass: arb  # the integral of the absolute value is at least this
    width: arb  # of the bounded parts

    @property
    def known_bits(self) -> int:
        return max(exponent_of(self.mass / self.width), 0) if self.mass > 0 and self.width > 0 else 0

    def tolerance(self, width: arb, guess: arb, dimension: int) -> arb:
        """The error allowed to a part of this width, whose size may be about `guess`."""
        scale = max(self.mass, guess) if self.mass > 0 or guess > 0 else width
        unasked = min(max(8 + bits_asked(self.first_aim, scale), _by(_FIRST_BITS, dimension)), _by(_STRIDE, dimension))
        wanted = min(self.aim, scale * power_of_two(4 - unasked))
        stride = max(_by(_STRIDE, dimension), self.known_bits) if self.known_bits else unasked
        within_reach = min(scale, max(self.width, width)) * power_of_two(-stride)
        return min(max(wanted, within_reach) / 16, width / 256).mid()


def bits_asked(aim: arb, scale: arb) -> int:
    """The relative accuracy that a width asks of a sum of this size. The asker may not have known that size."""
    return min((-exponent_of(x) for x in (aim, aim / scale) if x < 1), default=0)


def _by(table: Sequence[int], dimension: int) -> int:
    return table[min(dimension, len(table) - 1)]


def improve(regions: Iterable[Subregion], demand: Demand) -> list[Improvement]:
    """Subregions, and products of smaller integrals, with the same sum."""
    return [outcome for region in regions for outcome in at_precision(region.precision(), _improve, region, demand)]


def outcomes_of(products: Iterable[Term]) -> list[Improvement]:
    return [
        part for product in products if product for part in (whole_box(*product) if len(product) == 1 else [product])
    ]


def _improve(region: Subregion, demand: Demand) -> Sequence[Improvement]:
    if region.compiled.sources and (region.is_waiting or not region.bounds.is_bounded or region.undecided):
        if not (fresh := estimated(region)):  # its constants may have narrowed since
            return []
        region = evolve(fresh[0], bounds=fresh[0].bounds.meet(region.bounds), is_waiting=False)
    if region.compiled.has_kinks and region.depth:
        return outcomes_of(eliminate([_restricted(region)]))
    if (parts := _unbranched(region)) is not None:
        return parts
    if not region.depth and (parts := _around_the_peak(region)) is not None:
        return parts
    if not (region.is_finite and region.bounds.is_bounded):
        if not region.is_expanded and (lower := _under_tangent(region)):
            return [lower]
        return bisect(region) if region.box else _sharpen(region)
    if not region.bounds.width > 0:
        return [region]
    centre = [arb(centre_and_radius(side)[0]) for side in region.box]
    mild, sharp = region.compiled.size_on([*map(acb, centre)])
    guess = (mild * sharp * volume(region.box)).mid()
    likely = max(guess if guess.is_finite() else ZERO, region.compiled.laplace_estimate)
    tolerance = demand.tolerance(region.bounds.width, likely, len(region.box))
    density = region.compiled.base.sharp_part
    expansion = Expansion(density, centre, sharp) if density and sharp.is_finite() else None
    if expansion and not region.is_expanded and not region.bounds.magnitude < _LOOSE * guess:
        width, region = region.bounds.width, _expanded(region, expansion)
        if region.bounds.width > _LOOSE * max(demand.mass, guess):
            region = _under_tangent(region) or region
        if region.bounds.width < width / 1024:  # others may be heavier now
            return [region]
    scale = min(max(demand.mass, guess), region.bounds.magnitude) if guess > 0 else region.bounds.magnitude
    bits = min(max(exponent_of(scale / tolerance), 16), 2 * demand.known_bits + 256)
    if any(boundary.places for boundary in region.undecided):
        return at_precision(region.precision(bits + 16), _follow_boundary, region, bits + 8)
    return at_precision(region.precision(bits), _integrate, region, expansion, tolerance, bits)


def _restricted(region: Subregion) -> Integral:
    return evolve(
        region.compiled.integral, box=region.box, guards=tuple(boundary.guard for boundary in region.undecided)
    )


def _unbranched(region: Subregion) -> Sequence[Improvement] | None:
    """The region with a branch point at one end removed, once cuts have parted that from others and from guards."""
    points = region.compiled.branch_points
    for _, place, root, _ in points:
        side = region.box[place]
        if root in side and side.is_bounded and not any(edge.places == [place] for edge in region.undecided):
            if any(other.place == place and other.root in side and other.root != root for other in points):
                return cut(region, place)
            if (integral := unbranch(_restricted(region), place, root)) is not None:
                return outcomes_of(eliminate([integral]))
    return None


def _expanded(region: Subregion, expansion: Expansion) -> Subregion:
    box = real_box(region.box)
    most = up(expansion.size_on(box) * volume(region.box))
    if most.is_finite():
        most = up(most * region.compiled.size_on(box)[0])
        region = evolve(region, bounds=region.bounds.meet(Interval(-most, most)))
    return evolve(region, is_expanded=True)


def _under_tangent(region: Subregion) -> Subregion | None:
    """The region with the bounds from log-concavity, if those are much better."""
    is_early = region.depth < (1 if region.compiled.base.peak else _TANGENT_DEPTH)
    if not region.box or is_early or (part := region.compiled.log_concave) is None:
        return None
    if region.depth < _TANGENT_DEPTH and any(part.rest.sharp):
        return None
    bounds = region.bounds.meet(tangent_bounds(part, region.box, region.compiled.integral.box))
    return evolve(region, bounds=bounds, is_expanded=True) if bounds.width < region.bounds.width / 1024 else None


def _follow_boundary(region: Subregion, bits: int) -> Sequence[Improvement]:
    for boundary in region.undecided:
        if len(boundary.places) == 1:
            (place,) = boundary.places
            if points := boundary.bracket(region.box[place], bits):
                return cut(evolve(region, extra_bits=max(region.extra_bits, bits - 48)), place, points)
    if region.compiled.has_kinks:  # they will become guards, which must not hold the confined value of a new variable
        return bisect(region)
    # A smaller box may fix a sign that solving needs, so try again now and then.
    if any(len(boundary.places) > 1 for boundary in region.undecided) and (region.depth < 8 or region.depth % 4 == 0):
        is_tame = region.compiled.for_intervals.range_on([side.interval() for side in region.box]).is_bounded
        if is_tame and (integrals := straighten(_restricted(region))) is not None:  # new variables would hide a pole
            return outcomes_of(eliminate(integrals))
    return bisect(region)


def _integrate(region: Subregion, expansion: Expansion | None, tolerance: arb, bits: int) -> Sequence[Improvement]:
    integrand, extra, dimension = region.compiled.base.weighted, region.compiled.extra, len(region.box)
    most = _by(_MAX_NODES, dimension) * (1 if bits <= _DOUBLE_BITS else min(max(2 / 3, bits / 160), 16))
    most *= 2 if region.is_inherited else 1
    if expansion and region.is_expanded:
        slopes = [
            abs(g * centre_and_radius(side)[1]).mid() for g, side in zip(expansion.slopes, region.box, strict=True)
        ]
        if max(slopes) > 4 * most:  # no rule would do
            return cut(region, slopes.index(max(slopes)))
    height = region.bounds.magnitude / volume(region.box)

    def base_size_on(box: list[acb]) -> arb:
        mild, sharp = integrand.size_on(box)
        if expansion is not None and mild * sharp > _LOOSE * min(height, mild * expansion.height):
            closer = expansion.size_on(box)
            sharp = closer if closer < sharp else sharp
        return mild * sharp

    def size_on(box: list[acb], key: Hashable) -> arb:
        if ("size", key) not in sizes:
            sizes["size", key] = base_size_on(box)
        return math.prod(extra.size_on(box) if extra else (), start=sizes["size", key])

    sizes = {} if integrand.formulas.sources else region.memo
    planner = Planner(region.box, size_on, tolerance)
    if (rules := planner.rules(most)) is None:
        if dimension == 1 or not is_smooth(region):
            return bisect(region)
        return cut(region, planner.hardest_axis(region.depth))
    noise = min(4 * tolerance, region.bounds.width / 16)
    if region.is_inherited:  # the base has been evaluated at those nodes, which will most likely do
        rules = [rule._replace(nodes=order) for rule, order in zip(rules, region.orders, strict=True)]
        noise = max(noise, (region.bounds.width * power_of_two(-24)).mid())
    value, error = gauss_legendre(
        Sampling(integrand, extra, region.memo), region.box, rules, noise if bits <= _DOUBLE_BITS else ZERO
    )
    bounds = Interval.around(value + arb(0, error))
    region = evolve(
        region,
        orders=tuple(rule.order for rule in rules),
        is_inherited=False,
        bounds=region.bounds.meet(bounds.hull(NOTHING) if region.undecided else bounds),
    )
    if region.box and not value.is_finite():
        return bisect(region)
    return _sharpen(region) if region.undecided or not value.rad() <= noise else [region]


def _sharpen(region: Subregion) -> list[Subregion]:
    """The region at more precision, for one that its arithmetic or its constants hold back, which no cut would help."""
    if any(isinstance(x.operation, Source) and not x.operation.is_exhausted for x in region.compiled.sources):
        return [evolve(region, is_waiting=True, extra_bits=min(region.extra_bits + 16, _MAX_EXTRA_BITS // 8))]
    if region.extra_bits >= _MAX_EXTRA_BITS:
        return [evolve(region, is_final=True)]
    sharper = estimated(evolve(region, extra_bits=2 * region.extra_bits + 64))
    return [evolve(part, bounds=part.bounds.meet(region.bounds)) for part in sharper]


def cut(region: Subregion, place: int, points: Sequence[fmpq] = ()) -> list[Subregion]:
    """The region cut across one axis, at the given points or in the usual place."""
    return _cut_at(region, {place: points or _usual_cuts(region.compiled, place, region.box[place])})


def _cut_at(region: Subregion, points: Mapping[int, Sequence[fmpq]]) -> list[Subregion]:
    sides = (starmap(Side, pairwise([low, *points.get(k, ()), high])) for k, (low, high) in enumerate(region.box))
    child = evolve(region, depth=region.depth + 1, orders=(), is_expanded=False, is_waiting=False, is_inherited=False)
    return [part for box in product(*sides) for part in estimated(evolve(child, box=box, memo={}))]


def bisect(region: Subregion) -> list[Subregion]:
    """The region cut across the axis that leaves least that is not smooth, or else across each axis in turn."""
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
    gainful = [(doubt, regions) for regions in options if (doubt := _roughness(regions))[1] < 0.9 * region.bounds.width]
    return min(gainful, key=lambda option: option[0][1] * 4 ** option[0][0])[1] if gainful else options[0]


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


def _roughness(regions: list[Subregion]) -> tuple[int, arb]:
    """The number of regions that are not smooth, and their total width."""
    rough = [region.bounds.width for region in regions if not is_smooth(region)]
    return len(rough), sum(rough, ZERO).mid()


def is_smooth(region: Subregion) -> bool:
    if not region.is_finite or any(boundary.places for boundary in region.undecided):
        return False
    return all(size.is_finite() for size in region.compiled.size_on(real_box(region.box)))


def _usual_cuts(compiled: CompiledIntegral, place: int, side: Side) -> list[fmpq]:
    """Cuts at the edges of the bulk, and from there ever farther out. A side that is not far wider is halved."""
    if peak := compiled.base.peak:
        centre, reach = _reach_of(peak, place)
    elif side.is_bounded:
        return [centre_and_radius(side)[0]]
    else:
        centre, scale = compiled.integral.axes[place].bulk
        reach = _BULK * scale
    low, high = (None if end is None else end - centre for end in side)
    right, left = (max(reach, 3 * (near or 0)) for near in (low, high and -high))
    has_room = (low is None or low < -2 * left, high is None or high > 2 * right)
    cuts = compress((centre - left, centre + right), has_room)
    return [*cuts] or [centre_and_radius(side)[0]]


def _reach_of(peak: Peak, place: int) -> tuple[fmpq, fmpq]:
    """The centre and the half-width of the peak's bulk along one axis."""
    assert peak.scales
    centre, unit = rounded_bulk(peak.point[place], peak.scales[place])
    return centre, unit * (_PEAK_BULK * peak.scales[place] / unit).mid().fmpq().ceil()


def _around_the_peak(region: Subregion) -> list[Subregion] | None:
    """The region cut at the edges of the peak's bulk, along every axis at once, if it is far wider than that."""
    if (peak := region.compiled.base.peak) is None:
        return None
    bulk = [
        Side(centre - 2 * reach, centre + 2 * reach)
        for centre, reach in map(partial(_reach_of, peak), range(len(region.box)))
    ]
    wide = [k for k, side in enumerate(region.box) if side.meet(bulk[k]) != side]
    if not wide or any(side.meet(bulk[k]).is_empty for k, side in enumerate(region.box)):
        return None
    return _cut_at(region, {k: _usual_cuts(region.compiled, k, region.box[k]) for k in wide})
