"""One improvement of a cell: by a closer look, by quadrature, by a change of variable, or by a cut.

`improve` is a pure function of the cells, the demand, and the present bounds on their constants.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from attrs import evolve, frozen
from flint import acb, arb

from measures.integration.cubature.bisection import bisect, cut, is_smooth
from measures.integration.cubature.concave_tail_bound import tangent_bounds
from measures.integration.cubature.subregions import Subregion, estimated, whole_cell
from measures.integration.cubature.substitutions import straighten, unbranch
from measures.integration.pieces import Piece
from measures.integration.simplify import IndependentPieces, simplify
from spaces.exact.intervals import NOTHING, ZERO, Interval, exponent_of, power_of_two, up
from spaces.exact.precision import at_precision
from spaces.exact.sources import Source
from spaces.numerics.gauss_legendre import Planner, centre_and_radius, gauss_legendre, real_box, volume
from spaces.numerics.log_taylor_bound import Expansion

Improvement: TypeAlias = Subregion | IndependentPieces

_LOOSE = 1 << 16  # a bound that is this many times the value at the centre is worth a closer look
_TANGENT_DEPTH = 4  # most tails need no more than these cuts, which are cheaper
_MAX_EXTRA_BITS = 1 << 13
_FIRST_BITS = (32, 32, 16, 10)  # by dimension: the least that quadrature gives, as its bounds cost more than its nodes
_STRIDE = (80, 80, 56, 32)  # by dimension: the most that it gains at once, until more than that is already known
_DOUBLE_BITS = 48  # past this, doubles are not worth trying
_MAX_NODES = (0, 64, 72, 44, 20, 12)  # on one axis, by dimension, at ordinary accuracy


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
        """For a part of this width, whose size may be about `guess`."""
        scale = max(self.mass, guess) if self.mass > 0 or guess > 0 else width
        unasked = min(max(8 - exponent_of(self.first_aim), _by(_FIRST_BITS, dimension)), _by(_STRIDE, dimension))
        wanted = min(self.aim, scale * power_of_two(4 - unasked))
        stride = max(_by(_STRIDE, dimension), self.known_bits) if self.known_bits else unasked
        within_reach = min(scale, max(self.width, width)) * power_of_two(-stride)
        return min(max(wanted, within_reach) / 16, width / 256).mid()


def _by(table: Sequence[int], dimension: int) -> int:
    return table[min(dimension, len(table) - 1)]


def improve(cells: Iterable[Subregion], demand: Demand) -> list[Improvement]:
    """Cells, and products of smaller integrals, with the same sum."""
    return [outcome for cell in cells for outcome in at_precision(cell.precision(), _improve, cell, demand)]


def outcomes_of(products: Iterable[IndependentPieces]) -> list[Improvement]:
    return [
        part for product in products if product for part in (whole_cell(*product) if len(product) == 1 else [product])
    ]


def _improve(cell: Subregion, demand: Demand) -> Sequence[Improvement]:
    if cell.region.sources and (cell.is_waiting or not cell.bounds.is_bounded or cell.undecided):
        if not (fresh := estimated(cell)):  # its constants may have narrowed since
            return []
        cell = evolve(fresh[0], bounds=fresh[0].bounds.meet(cell.bounds), is_waiting=False)
    if cell.region.has_kinks and cell.depth:
        return outcomes_of(simplify([_restricted(cell)]))
    if (parts := _unbranched(cell)) is not None:
        return parts
    if not (cell.is_finite and cell.bounds.is_bounded):
        if not cell.is_expanded and (lower := _under_tangent(cell)):
            return [lower]
        return bisect(cell) if cell.box else _sharpen(cell)
    if not cell.bounds.width > 0:
        return [cell]
    centre = [arb(centre_and_radius(side)[0]) for side in cell.box]
    mild, sharp = cell.region.weighted.size_on([*map(acb, centre)])
    guess = (mild * sharp * volume(cell.box)).mid()
    tolerance = demand.tolerance(cell.bounds.width, guess if guess.is_finite() else ZERO, len(cell.box))
    derivatives = cell.region.derivatives
    expansion = Expansion(derivatives, centre, sharp) if derivatives and sharp.is_finite() else None
    if expansion and not cell.is_expanded and not cell.bounds.magnitude < _LOOSE * guess:
        width, cell = cell.bounds.width, _expanded(cell, expansion)
        if cell.bounds.width > _LOOSE * max(demand.mass, guess):
            cell = _under_tangent(cell) or cell
        if cell.bounds.width < width / 1024:  # others may be heavier now
            return [cell]
    scale = min(max(demand.mass, guess), cell.bounds.magnitude) if guess > 0 else cell.bounds.magnitude
    bits = min(max(exponent_of(scale / tolerance), 16), 2 * demand.known_bits + 256)
    if any(boundary.places for boundary in cell.undecided):
        return at_precision(cell.precision(bits + 16), _follow_boundary, cell, bits + 8)
    return at_precision(cell.precision(bits), _integrate, cell, expansion, tolerance, bits)


def _restricted(cell: Subregion) -> Piece:
    return evolve(cell.region.piece, box=cell.box, guards=tuple(boundary.guard for boundary in cell.undecided))


def _unbranched(cell: Subregion) -> Sequence[Improvement] | None:
    """A branch point at an end is removed, once cuts have parted it from any other and from the roots of guards."""
    points = cell.region.branch_points
    for _, place, root, _ in points:
        side = cell.box[place]
        if root in side and side.is_bounded and not any(edge.places == [place] for edge in cell.undecided):
            if any(other.place == place and other.root in side and other.root != root for other in points):
                return cut(cell, place)
            if (piece := unbranch(_restricted(cell), place, root)) is not None:
                return outcomes_of(simplify([piece]))
    return None


def _expanded(cell: Subregion, expansion: Expansion) -> Subregion:
    box = real_box(cell.box)
    most = up(expansion.size_on(box) * volume(cell.box))
    if most.is_finite():
        most = up(most * cell.region.weighted.size_on(box)[0])
        cell = evolve(cell, bounds=cell.bounds.meet(Interval(-most, most)))
    return evolve(cell, is_expanded=True)


def _under_tangent(cell: Subregion) -> Subregion | None:
    """With better bounds, if log-concavity gives much better ones."""
    if not cell.box or cell.depth < _TANGENT_DEPTH or (part := cell.region.log_concave) is None:
        return None
    bounds = cell.bounds.meet(tangent_bounds(part, cell.box, cell.region.piece.box))
    return evolve(cell, bounds=bounds, is_expanded=True) if bounds.width < cell.bounds.width / 1024 else None


def _follow_boundary(cell: Subregion, bits: int) -> Sequence[Improvement]:
    for boundary in cell.undecided:
        if len(boundary.places) == 1:
            (place,) = boundary.places
            if points := boundary.bracket(cell.box[place], bits):
                return cut(evolve(cell, extra_bits=max(cell.extra_bits, bits - 48)), place, points)
    if cell.region.has_kinks:  # they will become guards, which must not hold the confined value of a new variable
        return bisect(cell)
    # A smaller box may fix a sign that solving needs, so try again now and then.
    if any(len(boundary.places) > 1 for boundary in cell.undecided) and (cell.depth < 8 or cell.depth % 4 == 0):
        is_tame = cell.region.for_intervals.range_on([side.interval() for side in cell.box]).is_bounded
        if is_tame and (pieces := straighten(_restricted(cell))) is not None:  # new variables would hide a pole
            return outcomes_of(simplify(pieces))
    return bisect(cell)


def _integrate(cell: Subregion, expansion: Expansion | None, tolerance: arb, bits: int) -> Sequence[Improvement]:
    integrand, dimension = cell.region.weighted, len(cell.box)
    most = _by(_MAX_NODES, dimension) * (1 if bits <= _DOUBLE_BITS else min(max(2 / 3, bits / 160), 16))
    if expansion and cell.is_expanded:
        slopes = [
            abs(g * centre_and_radius(side)[1]).mid() for g, side in zip(expansion.gradient, cell.box, strict=True)
        ]
        if max(slopes) > 4 * most:  # no rule would do
            return cut(cell, slopes.index(max(slopes)))
    height = cell.bounds.magnitude / volume(cell.box)

    def size_on(box: list[acb]) -> arb:
        mild, sharp = integrand.size_on(box)
        if expansion is not None and mild * sharp > _LOOSE * min(height, mild * expansion.height):
            closer = expansion.size_on(box)
            sharp = closer if closer < sharp else sharp
        return mild * sharp

    planner = Planner(cell.box, size_on, {} if cell.region.sources else cell.sizes, tolerance)
    if (rules := planner.rules(most)) is None:
        if dimension == 1 or not is_smooth(cell):
            return bisect(cell)
        return cut(cell, planner.hardest_axis(cell.depth))
    noise = min(4 * tolerance, cell.bounds.width / 16)
    value, error = gauss_legendre(integrand, cell.box, rules, noise if bits <= _DOUBLE_BITS else ZERO)
    bounds = Interval.around(value + arb(0, error))
    cell = evolve(
        cell, sizes=planner.sizes, bounds=cell.bounds.meet(bounds.hull(NOTHING) if cell.undecided else bounds)
    )
    if cell.box and not value.is_finite():
        return bisect(cell)
    return _sharpen(cell) if cell.undecided or not value.rad() <= noise else [cell]


def _sharpen(cell: Subregion) -> list[Subregion]:
    """For a cell held back by its arithmetic or its constants, which no cut would help."""
    if any(isinstance(x.operation, Source) and not x.operation.is_spent for x in cell.region.sources):
        return [evolve(cell, is_waiting=True, extra_bits=min(cell.extra_bits + 16, _MAX_EXTRA_BITS // 8))]
    if cell.extra_bits >= _MAX_EXTRA_BITS:
        return [evolve(cell, is_final=True)]
    sharper = estimated(evolve(cell, extra_bits=2 * cell.extra_bits + 64))
    return [evolve(part, bounds=part.bounds.meet(cell.bounds)) for part in sharper]
