"""The set A on which one density on the line exceeds another, up to a proven slack.

The line is cut into cells on which h = log p - log q is bounded, by intervals and by Taylor's theorem. A cell on which
h has no proven sign is put in A or not, and the most that this could cost, ∫(q - p)⁺ or ∫(p - q)⁺, joins the slack.
Near a crossing that cost shrinks with the square of the cell, and in a tail it is at most the tail's mass.
"""

import heapq
import operator
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import count, groupby
from operator import itemgetter
from typing import NamedTuple

from attrs import frozen
from flint import arb

import measures.summaries as summaries
from measures.densities.density import Density, sharpen_constants, side_by_side
from measures.densities.log_densities import log_density
from measures.valuation import Valuation
from spaces import Real, Region
from spaces.events import NOWHERE
from spaces.exact.intervals import INFINITY, ONE, WHOLE_LINE, ZERO, Interval, power_of_two, up
from spaces.exact.number import substitute
from spaces.exact.refining import refine
from spaces.exact.sources import Aim
from spaces.numerics.boxes import halves, narrowness, spans_scales
from spaces.numerics.log_density import VALUE
from spaces.numerics.taylor import TaylorModel, taylor_models
from spaces.symbolic.derivatives import derivative
from spaces.symbolic.reparametrisation import Chart, Ends, region_of
from tte.streams import Steps

_ORDER = 6


class _Segment(NamedTuple):
    """A cell of the line, with the cost of either choice for it."""

    side: Interval
    costs: tuple[arb, arb]
    """Of leaving it out, and of putting it in."""
    forms: Sequence[TaylorModel] | None = None
    is_blurred: bool = False
    """Whether it is the accuracy of the constants, and not its width, that leaves the sign open."""


class _Overlap:
    """An interval on which both densities have a formula."""

    def __init__(self, x: Real, ends: Ends, formulas: Sequence[Real], valuations: Sequence[Valuation]) -> None:
        self.chart, self._valuations = Chart.of([x], [ends]), valuations
        (p, q), (u,) = formulas, self.chart.coordinates
        stretch = abs(derivative(self.chart.places[0], u))
        self.logarithms = [log_density(self.chart, formula) for formula in (p / q, p * stretch, q * stretch)]

    def region(self, side: Interval) -> Region:
        (u,), place = self.chart.coordinates, self.chart.places
        ends = [substitute(place, [(u, Real(end.fmpq()))])[0] if end.is_finite() else None for end in side]
        low, high = ends if derivative(place[0], u) > 0 else ends[::-1]
        return region_of((low, high))

    def cell(self, side: Interval, forms: Sequence[TaylorModel] | None, goal: arb) -> Steps[_Segment]:
        bounds = self._by_taylor(side, forms) if forms else None
        if bounds is None:
            forms = self._expand(side)
            bounds = [form.on(side)[0] for form in forms] if forms else [WHOLE_LINE] * 3
            if not forms or (bounds[0].lo < 0 < bounds[0].hi and bounds[0].width > 1):
                wide = (log.on_wide_box(VALUE, [side])[0] for log in self.logarithms)
                bounds = [*map(Interval.meet, bounds, wide)]
        h, log_p, log_q = bounds
        masses = [up(side.width * log.hi.exp()) if log.hi.is_finite() else INFINITY for log in (log_p, log_q)]
        if h.lo < 0 < h.hi and not any(mass.is_finite() for mass in masses):
            masses[1] = yield from self._mass(1, side, goal)
            masses[0] = INFINITY if masses[1] <= goal else (yield from self._mass(0, side, goal))
        outside, inside = (
            up(mass * min(gain, ONE)) if gain > 0 else ZERO
            for mass, gain in zip(masses, (h.hi, up(-h.lo)), strict=True)
        )
        is_blurred = forms is not None and 8 * forms[0].polynomial[0].rad() > h.width and log_q.width < 1
        return _Segment(side, (outside, inside), forms, is_blurred)

    def _expand(self, side: Interval) -> list[TaylorModel] | None:
        return taylor_models(self._series, side, _ORDER) if side.is_bounded and not spans_scales(side) else None

    def _series(self, terms: int, x: Sequence[arb]) -> list[list[arb]] | None:
        h, log_q = (log.on_series(VALUE, terms, x) for log in self.logarithms[::2])
        return h and log_q and [*h, [*map(operator.add, *h, *log_q)], *log_q]

    def _by_taylor(self, side: Interval, forms: Sequence[TaylorModel]) -> list[Interval] | None:
        """Bounds from the models of a larger cell, or None once fresh ones would do much better."""
        found = [form.on(side) for form in forms]
        h, remainder = found[0]
        return [bounds for bounds, _ in found] if 4 * remainder < h.width or not h.lo < 0 < h.hi else None

    def _mass(self, which: int, side: Interval, goal: arb) -> Steps[arb]:
        """An upper bound, refined until it is below the goal or plainly not."""
        for known in refine(summaries.probability(self._valuations[which], self.region(side)), lambda _: goal / 2):
            if known.hi <= goal or 2 * known.lo > goal:
                break
            yield None
        return min(known.hi, ONE)

    def parts(self, side: Interval) -> list[Interval]:
        """Halves, except beside an end of the support, where a pole's mass may shrink very slowly."""
        (whole,), reach = self.chart.domain, (side.width * power_of_two(-narrowness([side]) // 2)).mid()
        if (
            side.is_bounded
            and narrowness([side]) > 0
            and 2 * reach < side.width
            and (side.lo == whole.lo) != (side.hi == whole.hi)
        ):
            cut = (side.lo + reach if side.lo == whole.lo else side.hi - reach).mid()
            if side.lo < cut < side.hi:
                return [Interval(side.lo, cut), Interval(cut, side.hi)]
        return [half for (half,) in halves((side,), 0)]


@frozen(eq=False)
class Excess:
    region: Region
    slack: arb
    """At least ∫(q - p)⁺ over the region, plus ∫(p - q)⁺ outside it."""


class Comparison:
    """Two densities on the line, side by side."""

    def __init__(self, valuations: Sequence[Valuation], first: Density, second: Density) -> None:
        self._densities, self._alone, self._overlaps = (first, second), NOWHERE, []
        for (ends,), p, q in side_by_side(first, second):
            if p is not None and q is not None:
                self._overlaps.append(_Overlap(first.variables[0], ends, (p, q), valuations))
            elif q is None:
                self._alone |= region_of(ends)

    def sharpen(self, bits: int, aim: Aim) -> Iterator[None]:
        sources = [source for overlap in self._overlaps for log in overlap.logarithms for source in log.sources]
        return sharpen_constants(self._densities, sources, bits, aim)

    def excess(self, goal: arb) -> Steps[Excess]:
        """The set A. Its slack meets the goal, unless the constants are too blurred for that."""
        region, slack, share = self._alone, ZERO, (goal / (2 * len(self._overlaps) or 1)).mid()
        for overlap in self._overlaps:
            cells = yield from _partition(overlap, share)
            cells.sort(key=lambda cell: cell.side)
            choices: list[bool] = []
            for cell in cells:  # where it hardly matters, keep the last choice, as each span costs an integral
                outside, inside = cell.costs
                is_free = bool(choices) and cell.costs[choices[-1]] * len(cells) <= share
                choices.append(choices[-1] if is_free else inside < outside)
                slack = up(slack + cell.costs[choices[-1]])
            for is_inside, run in groupby(zip(choices, cells, strict=True), itemgetter(0)):
                if is_inside:
                    region |= overlap.region(reduce(Interval.hull, (cell.side for _, cell in run)))
        return Excess(region, slack)


def _partition(overlap: _Overlap, goal: arb) -> Steps[list[_Segment]]:
    """Cut the costliest cell until the costs meet the goal."""
    settled, serial = [], count()
    queue = [(-INFINITY, next(serial), _Segment(overlap.chart.domain[0], (INFINITY, INFINITY)))]
    while queue and not (-queue[0][0] * len(queue) <= goal):
        _, _, parent = heapq.heappop(queue)
        for side in overlap.parts(parent.side):
            cell = yield from overlap.cell(side, parent.forms, goal / 8)
            if min(cell.costs).is_zero() or cell.is_blurred:
                settled.append(cell)
            else:
                heapq.heappush(queue, (-min(cell.costs), next(serial), cell))
        yield None
    return settled + [cell for _, _, cell in queue]
