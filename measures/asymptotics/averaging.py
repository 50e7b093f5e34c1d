"""The objective θ ↦ E g(Y, θ), when no algebra separates Y from θ.

At a point, its value and gradient are integrals. Over a box, it and its derivatives are bounded coarsely, by cutting
the range of Y into cells of known mass. Krawczyk's operator needs no more: coarse curvature only slows it down.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple

from attrs import evolve
from flint import arb

from measures.integration.integrate import integrate
from measures.integration.paths import Draw, SymbolicPath
from spaces import Real, real
from spaces.exact import intervals
from spaces.exact.intervals import UNIT, Interval, power_of_two
from spaces.exact.number import substitute
from spaces.exact.refining import narrow
from spaces.numerics.boxes import Box, Point, narrowness
from spaces.numerics.log_density import HESSIAN, VALUE, VALUE_AND_GRADIENT, LogDensity, Orders
from spaces.numerics.objective import DensityObjective, Slopes
from spaces.symbolic.derivatives import gradient
from spaces.symbolic.reparametrisation import Ends, extent_of
from tte import LimitExceeded
from tte.streams import Steps

_FEWEST_CELLS, _MOST_CELLS = 32, 512


class Part(NamedTuple):
    """Some of the truth's mass, on which an observation is a formula in some draws."""

    value: Any
    draws: Sequence[tuple[Real, Ends]]
    average: Callable[[Real], Real]
    """The integral, over this part, of an expression in the draws."""
    path: tuple[SymbolicPath, Real] | None
    """With its normaliser, if the draws have densities."""

    def times(self, share: Real) -> "Part":
        path = self.path and (self.path[0], self.path[1] / share)
        return self._replace(average=lambda term: share * self.average(term), path=path)


class _Term:
    def __init__(self, part: Part, expression: Real, coordinates: Sequence[Real]) -> None:
        if part.path is None or len(part.draws) != 1:
            raise LimitExceeded("outside an exponential family, the truth must be finite or take one continuous draw")
        self.average, (self._path, self._normaliser) = part.average, part.path
        self.value_and_gradient = [expression, *gradient(expression, coordinates)]
        self._compiled = LogDensity.of(expression, coordinates, [part.draws[0][0]])
        self._cells: dict[int, list[tuple[Interval, Interval]]] = {}

    def cells(self, count: int) -> list[tuple[Interval, Interval]]:
        """Ranges of the draw, with their masses."""
        if count not in self._cells:
            (draw,) = self._path.draws.values()
            assert isinstance(draw, Draw)
            extent = extent_of((draw.low, draw.high))
            levels = (real(k * k * (3 * count - 2 * k)) / count**3 for k in range(1, count))  # finer in the tails
            guesses = {draw.law.quantile(level).at(24).lo for level in levels}
            inner = [real(x) for x in sorted(guesses) if extent.lo < Interval.between(x, x).lo < extent.hi]
            cuts = [x for x in inner if (draw.low is None or x > draw.low) and (draw.high is None or x < draw.high)]
            self._cells[count] = [
                self._cell(evolve(draw, low=a, high=b)) for a, b in pairwise([draw.low, *cuts, draw.high])
            ]
        return self._cells[count]

    def _cell(self, draw: Draw) -> tuple[Interval, Interval]:
        mass = (integrate([self._path.with_draw(draw)]) / self._normaliser).at(40)
        return extent_of((draw.low, draw.high)), Interval.between(mass.lo, mass.hi).meet(UNIT)

    def over(self, orders: Orders, box: Box) -> list[Interval]:
        columns = []
        for side, mass in self.cells(min(_FEWEST_CELLS << min(narrowness(box) // 3, 8), _MOST_CELLS)):
            found = (self._compiled.on_any_box if narrowness(box) > 1 else self._compiled.on_wide_box)(
                orders, (*box, side)
            )
            columns.append([intervals.multiply(bounds, mass) for bounds in found])
        return [reduce(intervals.add, row) for row in zip(*columns, strict=True)]


class Averaged:
    """A plain objective, plus the averages of some expressions over parts of the truth."""

    def __init__(self, plain: DensityObjective, entangled: Sequence[tuple[Part, Real]]) -> None:
        self.chart, self._plain, self._bits = plain.chart, plain, 0
        self._terms = [_Term(part, expression, self.chart.coordinates) for part, expression in entangled]

    def sharpen(self, bits: int) -> Iterator[str]:
        self._bits = bits
        return self._plain.sharpen(bits)

    def _sum(self, own: Sequence[Interval], orders: Orders, box: Box) -> list[Interval]:
        others = (term.over(orders, box)[-len(own) :] for term in self._terms)
        return [reduce(intervals.add, row) for row in zip(own, *others, strict=True)]

    def height(self, box: Box) -> Interval:
        return self._sum([self._plain.height(box)], VALUE, box)[0]

    def slopes(self, box: Box) -> Slopes:
        return Slopes.within(self._sum(self._plain.slopes(box).bounds, VALUE_AND_GRADIENT, box))

    def curvature(self, box: Box) -> Sequence[Sequence[arb]] | None:
        if (own := self._plain.curvature(box)) is None:
            return None
        entries = self._sum([Interval.around(x) for i, row in enumerate(own) for x in row[: i + 1]], HESSIAN, box)
        return self._plain.density.square(x.ball() for x in entries) if all(x.is_bounded for x in entries) else None

    def at(self, point: Point) -> Steps[Sequence[arb]]:
        sums = list((yield from self._plain.at(point)))
        values = [(u, Real(x.fmpq())) for u, x in zip(self.chart.coordinates, point, strict=True)]
        for term in self._terms:
            for k, integrand in enumerate(substitute(term.value_and_gradient, values)):
                steps = narrow(term.average(integrand), power_of_two(-self._bits), steps=4 * self._bits + 1)
                sums[k] += (yield from steps).ball()
        return sums
