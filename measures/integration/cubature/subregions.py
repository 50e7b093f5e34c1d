"""One box of an integral, with the guards that are undecided on it, and bounds on its share that need no smoothness."""

import math
from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import compress
from typing import Any

from attrs import evolve, field, frozen
from flint import acb, arb, fmpq
from more_itertools import partition

from measures.integration.cubature.concavity import ConcaveSplit, log_concave_part
from measures.integration.cubature.substitutions import BranchPoint, branch_points
from measures.integration.cubature.tails import coarsened, power_law_bounds, probability
from measures.integration.elimination import kinks_of
from measures.integration.integral import Axis, Integral
from spaces.exact import intervals
from spaces.exact.evaluators import Program
from spaces.exact.intervals import NONNEGATIVE, NOTHING, ONE, WHOLE_LINE, ZERO, Interval, power_of_two, up
from spaces.exact.number import Real
from spaces.exact.precision import at_precision
from spaces.numerics.ascent import Peak, ascend
from spaces.numerics.boxes import Side
from spaces.numerics.formulas import Formulas
from spaces.numerics.gauss_legendre import centre_and_radius, volume
from spaces.numerics.integrand import Integrand, is_sharp
from spaces.numerics.log_density import LogDensity
from spaces.numerics.taylor import taylor_models
from spaces.symbolic.derivatives import derivative
from spaces.symbolic.products import Factor, Kind, merged
from spaces.symbolic.regrouping import regrouped
from spaces.symbolic.signs import Guard
from spaces.symbolic.stirling import with_gamma_ratios
from tte.errors import DomainError

_TERMS, _MAX_PEAK_AXES = 5, 4
_SEARCH_DEPTH = 12  # how far to look for proof that an undefined integrand has positive mass
_GROUPS, _COARSE_DEPTH = 16, 32  # a power law is sought from groups of rows, until so many cuts have not found one
_COSTLY = 100  # operations in one evaluation: past that, a power law is sought only if all else fails


class Boundary:
    """A guard, compiled so that it can be decided on a box, and its root bracketed along one axis."""

    def __init__(self, guard: Guard, integral: Integral) -> None:
        self.guard = guard
        self.places = integral.places_in(guard.margin)
        self._variables = [integral.variables[place] for place in self.places]
        self.margin = Formulas([guard.margin], self._variables)

    @cached_property
    def _with_slopes(self) -> Formulas:
        margin = self.guard.margin
        return Formulas([margin, *(derivative(margin, x) for x in self._variables)], self._variables)

    @cached_property
    def _program(self) -> Program:
        return Program([self.guard.margin], self._variables)

    def verdict(self, box: Sequence[Side]) -> bool | None:
        """Whether the guard holds on almost all of the box, or fails so. Raises if it is nowhere defined."""
        sides = [box[place] for place in self.places]
        plain = self.guard.verdict(self._range(sides))
        if plain is not None or not all(side.is_bounded for side in sides):
            return plain
        value, *slopes = self._expand([arb(*centre_and_radius(side)) for side in sides])
        signs = [(slope > 0) - (slope < 0) for slope in slopes]
        if not (value.is_finite() and all(slope.is_finite() for slope in slopes)):
            return None
        if not any(signs):
            return self.guard.verdict(self._taylor_range(*sides)) if len(sides) == 1 else None
        # Along an axis where it is strictly monotone, its extremes are at the ends, and its ties have no mass.
        for holds, direction in ((True, -1), (False, 1)):
            ends = [side.ends()[sign * direction > 0] for side, sign in zip(sides, signs, strict=True)]
            face = [Side(end, end) if sign else side for side, sign, end in zip(sides, signs, ends, strict=True)]
            extreme = self._range(face)
            if extreme.lo >= 0 if holds else extreme.hi <= 0:
                return holds
        return None

    def _range(self, sides: Sequence[Side]) -> Interval:
        bounds: Interval = self.margin.on("interval", [side.interval() for side in sides])[0][0]
        return bounds

    def _taylor_range(self, side: Side) -> Interval:
        """The range of a margin that is flat by cancellation, as x - tanh(x) is near 0."""
        models = taylor_models(self._program.on_series, side.interval(), _TERMS)
        return models[0].on(side.interval())[0] if models else WHOLE_LINE

    def _expand(self, point: Sequence[arb]) -> list[arb]:
        return [rows[0] for rows in self._with_slopes.on("ball", point)]

    def bracket(self, side: Side, bits: int) -> list[fmpq]:
        """Points just either side of a root of a guard on one axis, or none. They only steer the work."""
        low, high = map(arb, side.ends())
        at_low, at_high = self._expand([low])[0], self._expand([high])[0]
        if not at_low * at_high < 0:
            return []
        reach = ((high - low) * power_of_two(-bits)).mid()
        guess = ((low + high) / 2).mid()
        for _ in range(2 * bits):
            value, slope = self._expand([guess])
            step = (value / slope).mid()
            if not value.is_finite():
                return []
            if not (value > 0 or value < 0) or 4 * abs(step) < reach:
                reach = max(
                    reach, (4 * value.rad() / slope.abs_lower()).upper()
                )  # a constant may be known only roughly
                break
            low, high = (guess, high) if value * at_low > 0 else (low, guess)
            guess = (guess - step if low < guess - step < high else (low + high) / 2).mid()
        cuts = [end.mid().fmpq() for end in (guess - reach, guess + reach) if end.is_finite() and end > side.ends()[0]]
        return [cut for cut in cuts if side.ends()[0] < cut < side.ends()[1]]


class CompiledIntegral:
    """An integral, compiled as far as its subregions turn out to need.

    It uses the work of its `base`: an integral on the same axes with fewer factors, such as a posterior's evidence.
    """

    def __init__(self, integral: Integral, base: "CompiledIntegral | None" = None) -> None:
        self.integral, self.base = integral, base or self
        self.boundaries = tuple(Boundary(guard, integral) for guard in integral.guards)
        self.extra = self._compile([f for f in integral.factors if f not in base.integral.factors]) if base else None
        """The factors beyond those of the base, if there is one."""

    @property
    def _factors(self) -> Sequence[Factor]:
        return [*self.base.weighted.factors, *(self.extra.factors if self.extra else ())]

    @cached_property
    def weighted(self) -> Integrand:
        """The integrand with the densities of the draws."""
        if self.extra:
            return Integrand(self.integral.variables, merged(self._factors))
        return self._compile([*self.integral.factors, *(f for axis in self.integral.axes for f in axis.density)])

    def size_on(self, box: Sequence[acb]) -> tuple[arb, arb]:
        """As `Integrand.size_on`. The sharp factors are those of the base."""
        mild, sharp = self.base.weighted.size_on(box)
        return (math.prod(self.extra.size_on(box), start=mild) if self.extra else mild), sharp

    @cached_property
    def peak(self) -> Peak | None:
        """A local maximum of the integrand, if a likelihood may have moved its mass away from the draws' own bulk."""
        axes, box = self.integral.axes, self.integral.box
        has_peak = any(is_sharp(f) or getattr(f.expression.operation, "is_sharp", False) for f in self.integral.factors)
        if not has_peak or len(axes) > _MAX_PEAK_AXES:
            return None

        def height(point: Sequence[arb]) -> arb:
            return math.prod(self.weighted.size_on([*map(acb, point)]), start=ONE).log()

        peak = at_precision(128, ascend, height, [*map(_start_of, axes, box)], box, box, 0.05)
        return peak if peak.scales else None

    @cached_property
    def laplace_estimate(self) -> arb:
        """A rough guess at the whole integral, so that boxes far from the peak are not worked out in vain."""
        if self.extra or not (peak := self.peak):
            return ZERO
        size = math.prod((*self.weighted.size_on([*map(acb, peak.point)]), *(peak.scales or ())), start=ONE)
        return size.mid() if size.is_finite() else ZERO

    def _compile(self, factors: Sequence[Factor]) -> Integrand:
        def prepared(factor: Factor) -> Factor:
            is_whole = factor.kind is Kind.ROOTED and not factor.columns and factor.weights[0].q == 1
            is_whole = is_whole and self.integral.range_of(factor.expression).lo >= 0
            return evolve(factor, kind=Kind.WHOLE if is_whole else factor.kind, expression=regrouped(factor.expression))

        return Integrand(self.integral.variables, [*map(prepared, merged(factors))])

    @cached_property
    def unweighted(self) -> Integrand:
        """The integrand without the densities of the draws."""
        return self._compile(self.integral.factors)

    @cached_property
    def for_intervals(self) -> Integrand:
        factors = with_gamma_ratios(self.weighted.factors)
        return self.weighted if factors == self.weighted.factors else Integrand(self.integral.variables, factors)

    @cached_property
    def tables_and_others(self) -> tuple[Integrand, Integrand]:
        others, tables = map(list, partition(lambda factor: factor.columns, self.for_intervals.factors))
        return Integrand(self.integral.variables, tables), Integrand(self.integral.variables, others)

    @cached_property
    def coarse(self) -> Integrand:
        """An integrand with fewer rows, which bounds the absolute value of the real one."""
        return Integrand(self.integral.variables, [coarsened(f, _GROUPS) for f in self.for_intervals.factors])

    @cached_property
    def sharp_part(self) -> LogDensity | None:
        sharp = [*compress(self.weighted.factors, self.weighted.sharp)]
        return LogDensity(self.integral.variables, sharp) if sharp else None

    @cached_property
    def log_concave(self) -> ConcaveSplit | None:
        if self.extra is None:
            return log_concave_part(self.weighted, self.integral.box)
        part = self.base.log_concave
        return part and part._replace(
            rest=Integrand(self.integral.variables, [*part.rest.factors, *self.extra.factors])
        )

    @cached_property
    def branch_points(self) -> list[BranchPoint]:
        return [*branch_points(merged(self._factors), self.integral.variables)]

    @cached_property
    def has_kinks(self) -> bool:
        return bool(kinks_of(self.integral))

    @cached_property
    def sources(self) -> list[Real]:
        """The constants in it that have to be refined."""
        formulas = (part.formulas for part in (self.base.weighted, self.extra) if part)
        return [x for part in (*formulas, *(edge.margin for edge in self.boundaries)) for x in part.sources]


@frozen(eq=False)
class Subregion:
    """A box of an integral, and what is known of the integral over it."""

    compiled: CompiledIntegral
    box: tuple[Side, ...]
    undecided: tuple[Boundary, ...]  # the other guards hold throughout
    bounds: Interval = WHOLE_LINE
    depth: int = 0
    extra_bits: int = 0  # against rounding error
    orders: tuple[int, ...] = ()  # of the last Gauss rule on this box
    memo: dict[Hashable, Any] = field(factory=dict)  # the base's sizes around this box, and its values on grids
    is_inherited: bool = False  # whether `orders` are the base's, and have yet to be tried
    is_expanded: bool = False  # whether Taylor's theorem has had its say on the bounds
    is_waiting: bool = False  # for a constant to be known better
    is_final: bool = False

    @property
    def is_finite(self) -> bool:
        return all(side.is_bounded for side in self.box)

    def precision(self, bits: int = 64) -> int:
        """The working precision for this relative accuracy, in a box that may be narrow and far from 0."""
        position = 0
        for side in self.box:
            if side.is_bounded:
                centre, radius = centre_and_radius(side)
                position = max(position, _size(centre / radius))
        return 64 * math.ceil((bits + 48 + position + self.extra_bits) / 64)


def _size(x: fmpq) -> int:
    return int(x.p.bit_length() - x.q.bit_length())


def whole_box(integral: Integral) -> list[Subregion]:
    compiled = CompiledIntegral(integral)
    return estimated(Subregion(compiled, integral.box, compiled.boundaries))


def inherited(compiled: CompiledIntegral, leaf: Subregion) -> list[Subregion]:
    """The part of a region of the base that lies in this integral. The base is not negative, so bounds carry over."""
    box = tuple(map(Side.meet, leaf.box, compiled.integral.box))
    if any(side.is_empty for side in box):
        return []
    region = evolve(leaf, compiled=compiled, undecided=compiled.boundaries, is_waiting=False, is_final=False)
    if box != leaf.box:
        region = evolve(region, box=box, orders=(), memo={}, is_expanded=False)
    return at_precision(region.precision(), _inherited, evolve(region, is_inherited=bool(region.orders)), leaf)


def _inherited(region: Subregion, leaf: Subregion) -> list[Subregion]:
    assert region.compiled.extra
    try:
        values = region.compiled.extra.range_on([side.interval() for side in region.box])
    except DomainError:
        return _estimated(region)
    if (undecided := _undecided(region)) is None:
        return []
    mass = leaf.bounds.meet(NONNEGATIVE)
    bounds = intervals.multiply(values, mass.hull(NOTHING) if undecided or region.box != leaf.box else mass)
    region = evolve(region, undecided=undecided, bounds=bounds)
    return [region] if bounds.is_bounded else _estimated(evolve(region, is_expanded=False))


def _start_of(axis: Axis, side: Side) -> arb:
    """A point well inside the side: the centre of the draw's law, if that is one."""
    (centre, scale), (low, high) = axis.bulk, side
    if low is not None and centre <= low:
        return arb(low + scale if high is None else (low + high) / 2)
    if high is not None and centre >= high:
        return arb(high - scale if low is None else (low + high) / 2)
    return arb(centre)


def estimated(region: Subregion) -> list[Subregion]:
    """The region with its guards and bounds worked out afresh, or no region if a guard fails throughout."""
    return at_precision(region.precision(), _estimated, region)


def _undecided(region: Subregion) -> tuple[Boundary, ...] | None:
    """The guards that the box leaves open, or None if one fails throughout."""
    undecided: list[Boundary] = []
    errors: list[DomainError] = []
    for boundary in region.undecided:
        try:
            holds = boundary.verdict(region.box)
        except DomainError as error:
            errors.append(error)
            holds = None
        if holds is False:
            return None
        if holds is None:
            undecided.append(boundary)
    if errors and len(errors) == len(undecided):
        raise errors[0]
    return tuple(undecided)


def _estimated(region: Subregion) -> list[Subregion]:
    if (undecided := _undecided(region)) is None:
        return []
    region = evolve(region, undecided=undecided)
    try:
        bounds = _bounds(region)
    except DomainError:
        if not undecided:
            raise
        bounds = WHOLE_LINE if region.depth < _SEARCH_DEPTH else NOTHING  # either the guards fail here, or all is void
    return [evolve(region, bounds=bounds.hull(NOTHING) if undecided else bounds)]


def _middle_half(side: Side) -> Interval:
    centre, radius = centre_and_radius(side)
    return Side(centre - radius / 2, centre + radius / 2).interval()


def _up_to_zero(side: Side, whole: Side) -> Side:
    """The domain's side, cut at 0 if the box ends there. Poles are sought at the ends, and log(x²) has one at 0."""
    return Side(side.low if side.low == 0 else whole.low, side.high if side.high == 0 else whole.high)


def _bounds(region: Subregion) -> Interval:
    compiled, sides = region.compiled, [side.interval() for side in region.box]
    if region.is_finite:
        values = compiled.for_intervals.range_on(sides)
        if values.is_bounded:
            if region.box and not region.undecided and values.width <= values.magnitude * power_of_two(-32):
                # It will hardly be looked at again, and may be defined on its edge alone, as √x is on [-1, 0].
                compiled.for_intervals.range_on([*map(_middle_half, region.box)])
            return intervals.multiply(values, Interval.around(volume(region.box)))
    if not region.box:
        return WHOLE_LINE
    bounds = intervals.multiply(compiled.unweighted.range_on(sides), probability(compiled.integral, region.box))
    if compiled.weighted.cost > _COSTLY:
        tables, others = compiled.tables_and_others
        if not bounds.is_bounded and tables.factors and (values := tables.range_on(sides)).is_bounded:
            size = up(values.magnitude * power_law_bounds(others, region.box, compiled.integral.box).magnitude)
            bounds = bounds.meet(Interval(size.neg(exact=True), size))
        if bounds.is_bounded:
            return bounds
    if compiled.weighted.rows > 2 * _GROUPS and region.depth < _COARSE_DEPTH:
        size = power_law_bounds(compiled.coarse, region.box, compiled.integral.box).magnitude
        return bounds.meet(Interval(size.neg(exact=True), size))
    power_law = power_law_bounds(compiled.for_intervals, region.box, compiled.integral.box)
    if (
        not power_law.is_bounded
        and (orthant := tuple(map(_up_to_zero, region.box, compiled.integral.box))) != compiled.integral.box
    ):
        power_law = power_law.meet(power_law_bounds(compiled.for_intervals, region.box, orthant))
    return bounds.hull(NOTHING).meet(power_law.hull(NOTHING)) if region.undecided else bounds.meet(power_law)
