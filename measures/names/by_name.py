"""What can be had from a valuation's one method, and so from nothing but a name (footnote 7).

Run a function on a partial point, and it gives bounds that hold on a whole cell. If f ≥ L everywhere, and its lower
bound rises by Δ(c) from the parent of the cell c to c itself, then f ≥ L + Σ Δ(c)·1_c. So E f ≥ L + Σ Δ(c)·μ(c), in
which lower bounds on the masses suffice. Upper bounds come from −f.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from functools import reduce
from itertools import islice
from typing import Any, TypeAlias

from more_itertools import partition

from measures.names.cells import MARGIN, SHIFT, Cell, Visit, heaviest_first, parts_of, sequence_cells, whole
from measures.names.joint_masses import Verdicts, weigh_conditions
from measures.names.lower_mass import efforts_for, finish, likely_points, share_of, term_cells, tree_for, weigh
from measures.names.weak_topology import WeakTopology
from measures.valuation import Valuation
from spaces.discrete import Discrete, WholeNumbers
from spaces.events import Predicate, complement
from spaces.exact.graph import symbol_of
from spaces.exact.intervals import NONNEGATIVE, UNIT, WHOLE_LINE, Interval
from spaces.exact.number import Numeric, Real, defined, real, streamed, variable
from spaces.exact.precision import START_PRECISION, at_precision
from spaces.exact.sources import Aim, Bounds
from spaces.one_sided import LowerReal
from spaces.opens import HasEvents, Open
from spaces.products import Sequences
from spaces.real_line import REALS, OpenInterval
from spaces.symbolic.affine import affine_form
from spaces.symbolic.stand_ins import any_int
from spaces.symbolic.tracing import abandon, all_branches, assume, branches
from tte.budget import attempt
from tte.enclosure import Enclosure
from tte.errors import BadInput
from tte.names import Facts
from tte.streams import Steps

PointFunction: TypeAlias = Callable[[Any], "Numeric | LowerReal"]

_MARGIN = Fraction(1, 1 << 40)  # more than the rounding of a cut
_UNKNOWN, _PROBABILITY = Enclosure(-math.inf, math.inf), Enclosure(Fraction(0), Fraction(1))


def probability(valuation: Valuation, event: Predicate[Any]) -> Real:
    """A number between the mass of the event's interior and that of its closure."""

    def bounds(aim: Aim) -> Bounds:
        aim.cause = "the event's boundary may have mass, and a measure that is known by its name converges slowly"
        for effort in efforts_for(valuation):
            yield _interval((yield from _probability(valuation, event, effort)), effort)

    return streamed(bounds, UNIT)


def _probability(valuation: Valuation, event: Predicate[Any], effort: int) -> Steps[Enclosure]:
    space = valuation.space
    sides: list[Open[Any, Any] | None] = []
    if isinstance(space, Discrete):
        points = yield from likely_points(valuation, space, effort)
        sides = [Open.union(space, part) for part in reversed(partition(event, points))]
    elif isinstance(space, HasEvents):
        sides = [space.interior(side, effort) for side in (event, complement(event))]
    if sides and sides[0] and sides[1]:
        lower = yield from weigh(valuation, sides[0], effort)
        return Enclosure(lower, 1 - (yield from weigh(valuation, sides[1], effort)))
    if isinstance(space, WeakTopology):
        verdicts = Verdicts(space, event, effort)
        yield from verdicts.search()
        if not verdicts.needs_more_than_masses:
            lower = yield from weigh_conditions(valuation, verdicts.conditions(True), effort)
            return Enclosure(lower, 1 - (yield from weigh_conditions(valuation, verdicts.conditions(False), effort)))
    return (yield from _CellSum(valuation, lambda point: int(bool(event(point))), effort).within(_PROBABILITY))


def expectation(valuation: Valuation, function: Callable[[Any], Numeric]) -> Real:
    """Converges for a bounded function that is continuous almost everywhere."""

    def bounds(aim: Aim) -> Bounds:
        for effort in efforts_for(valuation):
            total = _CellSum(valuation, function, effort)
            extent = yield from total.extent()
            aim.cause = (
                "a measure that is known by its name converges slowly"
                if extent.is_bounded
                else "a name does not bound the tails, and no bound on the function was found: "
                "clamp it with `minimum` and `maximum`, and give a sampler's `space=`"
            )
            yield _interval((yield from total.within(extent)), effort)

    return streamed(bounds)


def lower_expectation(valuation: Valuation, function: PointFunction) -> LowerReal:
    """Converges for a lower semicontinuous function that is bounded below."""

    def at(effort: int) -> Steps[Fraction | float]:
        total = _CellSum(valuation, function, effort)
        extent = yield from total.extent()
        return (yield from total.within(Enclosure(extent.lo, math.inf))).lo

    return LowerReal(lambda effort: finish(at(effort)))


def _interval(bounds: Enclosure, effort: int) -> Interval:
    return at_precision(START_PRECISION + effort, Interval.between, bounds.lo, bounds.hi)


class _CellSum:
    """One pass over the cells, at one effort."""

    def __init__(self, valuation: Valuation, function: PointFunction, effort: int) -> None:
        self._valuation, self._space, self._function, self._effort = valuation, valuation.space, function, effort
        self._visited = 0
        self._raised = self._lowered = Fraction(0)

    def extent(self) -> Steps[Enclosure]:
        """Bounds on the function everywhere. A space that was only inferred may leave some values out."""
        if getattr(self._valuation, "space_is_inferred", False):
            return _UNKNOWN
        if isinstance(self._space, WholeNumbers):  # too many cells, but one variable stands for them all
            values = WHOLE_LINE if self._space.signed else NONNEGATIVE
            if cases := branches(lambda: _as_real(self._function(any_int(values)))):
                known = reduce(Interval.hull, (case.range_of(case.value) for case in cases)).enclosure()
                if known != _UNKNOWN:
                    return known
        return (yield from self._cover(whole(self._space, SHIFT, -MARGIN), self._effort))

    def _cover(self, cell: Cell, most: int) -> Steps[Enclosure]:
        """Grown cells leave no point out."""
        known = _UNKNOWN
        with suppress(BadInput):  # the function need not be defined where there is no mass
            known = self._on_cell(cell)
        yield
        parts = [] if known.is_bounded else list(islice(parts_of(cell), most + 1))
        if not 0 < len(parts) <= most:
            return known
        found = []
        for part in parts:
            found.append((yield from self._cover(part, most // max(len(parts), 2))))
        return _meet(known, Enclosure(min(each.lo for each in found), max(each.hi for each in found)))

    def within(self, extent: Enclosure) -> Steps[Enclosure]:
        """Bounds on the integral, given bounds on the function."""
        if self._space == REALS:
            yield from self._require_defined()
        if extent != _UNKNOWN:
            level = self._effort.bit_length()
            # Now and then the grid moves, in case it has run through an atom.
            shift = SHIFT + (Fraction(1, level**3) if level % 4 == 0 else 0)
            root = yield from tree_for(self._valuation, shift, margin := MARGIN / self._effort, self._effort)
            if isinstance(self._space, Sequences):
                root = sequence_cells(term_cells(self._valuation, self._space.base, shift, margin))
            visits = self._effort * 8 if isinstance(self._space, Discrete) else self._effort // 2 + 2
            yield from heaviest_first(root, Visit(Fraction(1), 1, extent), self._visit, visits)
        return Enclosure(extent.lo + self._raised, extent.hi - self._lowered)

    def _require_defined(self) -> Steps[None]:
        """Raise if the function is undefined on a set with mass, which its bounds on partial points hide."""
        x = variable()
        found = all_branches(lambda: defined(_as_real(self._function(assume(x, WHOLE_LINE)))))
        for failure in found.undefined if found else ():
            part = failure.box[symbol_of(x)]
            if all(affine_form(guard.margin) for guard in failure.guards) and part.lo < part.hi:
                known = part.enclosure()
                inside = Open.union(REALS, [OpenInterval(known.lo + _MARGIN, known.hi - _MARGIN)])
                if (yield from weigh(self._valuation, inside, self._effort)) > 0:
                    raise failure.value

    def _visit(self, cell: Cell, before: Enclosure) -> Steps[Visit]:
        self._visited += 1
        mass = yield from weigh(self._valuation, cell.as_open(self._space), share_of(self._effort, self._visited))
        known = _meet(before, self._on_cell(cell)) if mass else before
        # A side that has no bound everywhere gets none on a cell either, for it could not be used.
        known = Enclosure(*(old if isinstance(old, float) else new for old, new in _ends(before, known)))
        rises = [0 if isinstance(old, float) else abs(Fraction(new) - old) for old, new in _ends(before, known)]
        self._raised += mass * rises[0]
        self._lowered += mass * rises[1]
        if self._visited % 16 == 0:
            yield
        doubt = min(known.width, 1 << 64) if known.is_bounded else 1
        return Visit(mass, float(doubt), known)

    def _on_cell(self, cell: Cell) -> Enclosure:
        return self._on(lambda: self._space.rebuild(Facts.partial(cell.elements)))

    def _on(self, point: Callable[[], Any]) -> Enclosure:
        def bounds() -> Enclosure:
            value, effort = self._function(point()), share_of(self._effort, self._effort)
            if isinstance(value, LowerReal):
                return Enclosure(value.at(effort), math.inf)
            return real(value).at(effort)

        return attempt(self._effort, bounds) or _UNKNOWN


def _as_real(value: "Numeric | LowerReal") -> Real:
    return abandon("a lower real has no formula") if isinstance(value, LowerReal) else real(value)


def _meet(first: Enclosure, second: Enclosure) -> Enclosure:
    return Enclosure(max(first.lo, second.lo), min(first.hi, second.hi))


def _ends(old: Enclosure, new: Enclosure) -> tuple[tuple[Fraction | float, Fraction | float], ...]:
    return (old.lo, new.lo), (old.hi, new.hi)
