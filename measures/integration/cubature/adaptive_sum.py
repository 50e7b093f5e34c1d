"""Cubature: an integral as a sum of parts with bounds on each, of which the widest are improved first."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial, reduce
from itertools import islice
from typing import TypeAlias

from attrs import evolve, frozen
from flint import arb
from more_itertools import chunked, constrained_batches, last, partition

from measures.integration.cubature.adaptive_step import Demand, Improvement, bits_asked, improve, outcomes_of
from measures.integration.cubature.subregions import CompiledIntegral, Subregion, inherited
from measures.integration.elimination import Term
from measures.integration.integral import Integral
from spaces.exact import intervals
from spaces.exact.deciding import rough_bounds
from spaces.exact.intervals import NOTHING, WHOLE_LINE, ZERO, Interval, exponent_of, power_of_two
from spaces.exact.number import Real, real, streamed
from spaces.exact.precision import at_precision
from spaces.exact.refining import likely_cause, narrow, refine
from spaces.exact.serialisation import Parcel, Recipe, Recipes
from spaces.exact.sources import Aim, Bounds, Source
from spaces.numerics.boxes import Side
from spaces.numerics.integrand import is_sharp
from spaces.symbolic.products import multiplied_out
from tte.budget import context
from tte.parallel import gather
from tte.streams import Steps

MAX_PARTS = 100_000
MAX_UNBOUNDED_PARTS, MAX_UNBOUNDED_DEPTH = 1000, 160
MAX_BITS = 1 << 13
_LEAD_BITS, _MAX_LEAD_BITS, _LEAD_STEPS = 6, 80, (64, 256, 1024)  # by which a weight is refined ahead of a query

_NO_BOUND = (
    "no tail bound or finite bound was found for the integrand, which is unbounded in a tail or near a singularity, "
    "so the integral (a mean, or the evidence) may not exist"
)

STEP_COST = 8000  # about 50 ms, in the units of `cost_of`
_SHARES = 8  # of a round: enough to keep the workers evenly busy, since costs are only guesses
_LEAST_SHARE = STEP_COST // 8  # worth a journey


def cubature(terms: Callable[[], Iterator[Term]]) -> Real:
    """The sum of the terms, lazily: they are not asked for until it is refined, and again after an interrupt."""
    return streamed(_Sum(lambda _: _parts_of(terms())).bounds)


def _parts_of(terms: Iterable[Term]) -> Steps[list["_Summand"]]:
    parts: list[_Summand] = []
    for count, term in enumerate(terms, 1):
        parts += map(_as_part, outcomes_of([term]))
        if count % 32 == 0:
            yield
    return parts


class Weight:
    """An integral that is not negative, such as an evidence. Those with further factors start from its partition."""

    def __init__(self, integral: Integral) -> None:
        self._integral, self._sum = integral, _Sum(lambda _: _parts_of([[integral]]))
        self.total = streamed(self._sum.bounds)

    def times(self, integral: Integral) -> Real | None:
        """The other integral, if it is this one with further mild factors or guards, or on a part of the box."""
        own, extra = self._integral, [f for f in integral.factors if f not in self._integral.factors]
        if integral.axes != own.axes or len(integral.factors) - len(extra) != len(own.factors):
            return None
        if any(map(is_sharp, extra)) or tuple(map(Side.meet, own.box, integral.box)) != integral.box:
            return None
        if not any(factor.variables for factor in extra) and not integral.guards and integral.box == own.box:
            return self.total * multiplied_out(extra)
        return streamed(partial(self._bounds, integral, _Sum(partial(self._inherited, integral))))

    def _bounds(self, integral: Integral, own: "_Sum", aim: Aim) -> Bounds:
        """The weight is refined first. While that takes long, sums that start from its boxes so far give bounds."""
        bits = min(bits_asked(aim.width, rough_bounds(self.total).lo.max(ZERO)) + _LEAD_BITS, _MAX_LEAD_BITS)
        for steps in () if own.state else _LEAD_STEPS:
            known = yield from narrow(self.total, relative=power_of_two(-bits), steps=steps, aim=aim)
            if known.is_bounded and known.width <= known.magnitude * power_of_two(-bits):
                break
            yield from islice(_Sum(partial(self._inherited, integral)).bounds(aim), steps // 16)
        yield from own.bounds(aim)

    def _inherited(self, integral: Integral, aim: Aim) -> Steps[list["_Summand"]]:
        state = self._sum.state
        leaves = (
            [x for x in state.parts if isinstance(x, Subregion) and x.compiled.integral is self._integral]
            if state
            else []
        )
        if not state or not leaves or len(leaves) < len(state.parts) or state.settled != NOTHING:
            return (yield from _parts_of([[integral]]))
        compiled, parts = CompiledIntegral(integral, leaves[0].compiled), list[_Summand]()
        for batch in chunked(leaves, 256):
            parts += (part for leaf in batch for part in inherited(compiled, leaf))
            if len(batch) == 256:
                yield
        return parts


@frozen(eq=False)
class _Separated:
    """A product of integrals over independent groups of draws."""

    value: Real
    bounds: Interval = WHOLE_LINE
    is_final: bool = False


_Summand: TypeAlias = Subregion | _Separated


def _as_part(outcome: Improvement) -> _Summand:
    if isinstance(outcome, Subregion):
        return outcome
    return _Separated(math.prod((cubature(partial(iter, [[integral]])) for integral in outcome), start=real(1)))


@frozen
class _State:
    parts: list[_Summand]  # the widest first
    settled: Interval = NOTHING  # the sum of the parts that will not be improved
    cause: str = ""  # of the widest of those


class _Sum:
    """An adaptive sum. Its state is replaced whole, so that an interrupt loses one round of work at most."""

    def __init__(self, start: Callable[[Aim], Steps[list[_Summand]]]) -> None:
        self._start = start
        self.state: _State | None = None

    def bounds(self, aim: Aim) -> Bounds:
        if self.state is None:
            self.state = _arranged(_State([]), (yield from self._start(aim)))
        spent, precision, lead, first_aim, was_sized = STEP_COST, 128, 16, aim.width, False
        while True:
            state = self.state
            total, demand = at_precision(precision, _survey, state, aim.width, first_aim)
            precision = 128 + 2 * demand.known_bits
            is_over = _is_over(state, demand)
            is_sized = total.width <= demand.mass / 64
            if is_over or spent >= STEP_COST or (is_sized and (total.width <= aim.width or not was_sized)):
                aim.cause = _cause(state, demand)
                yield total
                if is_over:
                    return
                spent, demand, was_sized = 0, evolve(demand, aim=aim.width), is_sized
            chosen, kept = _choose(state.parts, demand, total)
            lead += 4 * any(isinstance(part, Subregion) and part.is_waiting for part in chosen)
            for _ in _refine_constants(chosen, demand.known_bits + lead):
                spent += STEP_COST // 2
                yield None
            regions = [part for part in chosen if isinstance(part, Subregion)]
            kept += map(_as_part, (yield from improve_in_batches(regions, demand)))
            spent += sum(cost_of(region, demand) for region in regions)
            for part in chosen:
                if isinstance(part, _Separated):
                    if spent >= 2 * STEP_COST:
                        spent = STEP_COST
                        yield None
                    kept.append(_refined(part, demand))
                    spent += STEP_COST // 2
            self.state = _arranged(state, kept)


def _log_width(part: _Summand) -> float:
    """The binary logarithm of its width."""
    width = part.bounds.width
    return -math.inf if width.is_zero() else exponent_of(width) if width.is_finite() else math.inf


def _arranged(state: _State, parts: list[_Summand]) -> _State:
    """The state with these parts in order, and those that are finished, hopeless or too many added to `settled`."""
    parts = sorted(parts, key=_log_width, reverse=True)
    crowded = len(parts) > MAX_UNBOUNDED_PARTS and not parts[MAX_UNBOUNDED_PARTS].bounds.is_bounded

    def is_done(part: _Summand) -> bool:
        if isinstance(part, Subregion) and not part.bounds.is_bounded and (crowded or part.depth > MAX_UNBOUNDED_DEPTH):
            return True
        return part.is_final or part.bounds.lo == part.bounds.hi

    active, done = map(list, partition(is_done, parts))
    cause = _cause_in(done[0]) if done and done[0].bounds.width > state.settled.width else state.cause
    if len(active) > MAX_PARTS:
        active, done = active[: MAX_PARTS // 2], done + active[MAX_PARTS // 2 :]
        cause = f"{cause or _cause_in(active[0])}, and no more than {MAX_PARTS} boxes are kept"
    settled = at_precision(2 * MAX_BITS, reduce, intervals.add, [state.settled, *(part.bounds for part in done)])
    return _State(active, settled, cause)  # its rounding can never be undone, hence the precision


def _survey(state: _State, aim: arb, first_aim: arb) -> tuple[Interval, Demand]:
    total, mass, width = state.settled, ZERO, ZERO
    if total.is_bounded:
        mass = intervals.absolute(total).lo
    for part in state.parts:
        lo, hi = bounds = part.bounds
        total = intervals.add(total, bounds)
        if bounds.is_bounded:
            mass, width = mass + (lo if lo > 0 else -hi if hi < 0 else ZERO), width + (hi - lo)
    return total, Demand(aim, first_aim, mass.mid(), width.mid())


def _is_over(state: _State, demand: Demand) -> bool:
    """Whether further work could make no real difference."""
    lo, hi = state.settled
    if not state.parts or not (lo.is_finite() or hi.is_finite()):
        return True
    if not state.parts[0].bounds.is_bounded:
        return False
    if not state.settled.is_bounded:
        return demand.known_bits > 30 or not demand.mass > 0
    return demand.known_bits > MAX_BITS or demand.width * 1024 < state.settled.width


def _choose(parts: list[_Summand], demand: Demand, total: Interval) -> tuple[list[_Summand], list[_Summand]]:
    """The widest parts, and with them any others that would have to be improved in any case; and the rest."""
    widest = parts[0].bounds.width
    if widest.is_finite():
        size = total.magnitude if total.is_bounded else demand.mass + demand.width
        least = min(widest / 4, max(demand.aim, size * power_of_two(-40)))
        count = sum(part.bounds.width > least for part in parts[: max(8, len(parts) // 4)])
    else:
        count = sum(not part.bounds.is_bounded for part in parts)
    return parts[:count], parts[count:]


def _refine_constants(parts: list[_Summand], bits: int) -> Iterator[None]:
    """Give a few steps to each constant known to fewer bits than this, so that one that stalls holds up nothing."""
    constants = {id(x): x for part in parts if isinstance(part, Subregion) for x in part.compiled.sources}
    unit = power_of_two(-bits)
    for constant in constants.values():
        source = constant.operation
        assert isinstance(source, Source)
        if not (
            source.is_exhausted or (source.known.is_bounded and source.known.width <= source.known.magnitude * unit)
        ):
            yield from narrow(constant, relative=unit, steps=9)


def _refined(part: _Separated, demand: Demand) -> _Separated:
    bounds = part.bounds
    wanted = demand.aim / 4
    if bounds.is_bounded:
        wanted = min(max(wanted, bounds.width * power_of_two(-max(64, demand.known_bits))), bounds.width / 4)
    steps = [*islice(refine(part.value, lambda _: wanted.mid()), 2)]
    return _Separated(part.value, last(steps), is_final=len(steps) < 2)


def _cause(state: _State, demand: Demand) -> str:
    if demand.known_bits > MAX_BITS:
        return f"integrals are limited to {MAX_BITS} bits"
    is_active = state.parts and state.parts[0].bounds.width > state.settled.width
    return _cause_in(state.parts[0]) if is_active else state.cause


def _cause_in(part: _Summand) -> str:
    if isinstance(part, _Separated):
        return likely_cause(part.value)
    if not part.bounds.is_bounded:
        return _NO_BOUND
    if part.is_waiting or (part.is_final and part.compiled.sources):
        return "; ".join(dict.fromkeys(map(likely_cause, part.compiled.sources)))
    if part.undecided:
        return "a comparison could not be solved for a draw, so its boundary is found by bisection, or may carry mass"
    if not part.is_finite:
        return "the tail of the integrand is heavy"
    return f"an integral in {len(part.box)} dimensions needs a larger budget" if len(part.box) > 1 else ""


def cost_of(region: Subregion, demand: Demand) -> int:
    digits = 1 + (demand.known_bits // 64) ** 2
    return int((60 + region.compiled.base.weighted.cost) * 4 ** max(len(region.box) - 1, 0) * digits)


def improve_in_batches(regions: Sequence[Subregion], demand: Demand) -> Steps[list[Improvement]]:
    """Improve the regions in batches, which an executor's workers may share. The result does not depend on that."""
    size, cost = STEP_COST, partial(cost_of, demand=demand)
    if context().workers:
        size = min(max(sum(map(cost, regions)) // _SHARES, _LEAST_SHARE), 8 * STEP_COST)
    batches = constrained_batches(regions, size, get_len=cost, strict=False)
    results = yield from gather([_parcel(batch, demand) for batch in batches])
    return [outcome for outcomes in results for outcome in outcomes]


def _parcel(batch: Sequence[Subregion], demand: Demand) -> Parcel[list[Improvement]]:
    return Parcel(improve, (batch, demand), _RECIPES, [*dict.fromkeys(region.compiled for region in batch)])


def _compiled_recipe(compiled: CompiledIntegral) -> Recipe:
    """The recipe that compiles an integral again on a worker, since compiled code cannot travel."""
    return CompiledIntegral, (compiled.integral, compiled.base if compiled.extra else None)


def _region_recipe(region: Subregion) -> Recipe | None:
    places = [*map(region.compiled.boundaries.index, region.undecided)]
    return (_with_undecided, (evolve(region, undecided=(), memo={}), places)) if places or region.memo else None


def _with_undecided(region: Subregion, places: list[int]) -> Subregion:
    return evolve(region, undecided=tuple(region.compiled.boundaries[place] for place in places))


_RECIPES: Recipes = {CompiledIntegral: _compiled_recipe, Subregion: _region_recipe}
