"""What the search needs to know of a function: bounds on it and on two derivatives, over a box and at a point."""

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from typing import NamedTuple, Protocol

from flint import arb, arb_poly
from more_itertools import chunked, map_reduce

from spaces.exact.evaluators import Program
from spaces.exact.graph import symbols_in
from spaces.exact.intervals import ONE, Interval, add, power_of_two
from spaces.exact.number import Real
from spaces.exact.sources import Source
from spaces.numerics.asymptotic_arithmetic import on_magnitudes
from spaces.numerics.boxes import Box, Point, cut_of, narrowness, spans_scales
from spaces.symbolic.derivatives import derivative
from spaces.symbolic.logarithms import summands, weighted_sum
from spaces.symbolic.reparametrisation import Chart
from tte import DomainError, Undecided
from tte.streams import Steps

_FLAT_TOP_BITS, _TAYLOR_TERMS = 6, 7


class Slopes(NamedTuple):
    bounds: Sequence[Interval]
    signs: Sequence[int]
    """±1 along an axis on which the function is strictly monotone, else 0."""

    @staticmethod
    def within(bounds: Sequence[Interval]) -> "Slopes":
        """An unbounded slope proves nothing by its sign, since the function might jump."""
        return Slopes(bounds, [(slope.lo > 0) - (slope.hi < 0) if slope.is_bounded else 0 for slope in bounds])

    @property
    def are_bounded(self) -> bool:
        return all(slope.is_bounded for slope in self.bounds)


class Objective(Protocol):
    """A function on a chart's domain. It is continuous, though it may reach ±∞."""

    @property
    def chart(self) -> Chart: ...

    def sharpen(self, bits: int, /) -> Iterator[str]:
        """Refine whatever is known only through bounds. Each step gives the reason why that might stall."""

    def height(self, box: Box, /) -> Interval:
        """Raises `DomainError` if the function is nowhere defined on the box."""

    def slopes(self, box: Box, /) -> Slopes: ...

    def curvature(self, box: Box, /) -> Sequence[Sequence[arb]] | None:
        """The Hessian, if it is provably finite."""

    def at(self, point: Point, /) -> Steps[Sequence[arb]]:
        """The value and then the gradient. Any of them may fail to be finite."""


class Derivatives:
    """Programs for an expression and its derivatives in some coordinates. Any `others` are further inputs."""

    def __init__(self, expression: Real, coordinates: Sequence[Real], others: Sequence[Real] = ()) -> None:
        self.expression, self._coordinates, self._inputs = expression, coordinates, [*coordinates, *others]

    @cached_property
    def gradient(self) -> Sequence[Real]:
        return [derivative(self.expression, u) for u in self._coordinates]

    @cached_property
    def hessian(self) -> Sequence[Sequence[Real]]:
        lower = [[derivative(slope, u) for u in self._coordinates[: i + 1]] for i, slope in enumerate(self.gradient)]
        return [[lower[max(i, j)][min(i, j)] for j in range(len(lower))] for i in range(len(lower))]

    @cached_property
    def value(self) -> Program:
        return Program([self.expression], self._inputs, share=True)

    @cached_property
    def value_and_gradient(self) -> Program:
        return Program([self.expression, *self.gradient], self._inputs, share=True)

    @cached_property
    def hessian_by_rows(self) -> Program:
        return Program([entry for row in self.hessian for entry in row], self._inputs, share=True)


class GraphObjective:
    """An expression in the chart's coordinates, perhaps with one that is never below it and is easier to bound."""

    def __init__(self, chart: Chart, expression: Real, majorant: Real | None = None) -> None:
        self.chart, self.graphs = chart, Derivatives(expression, chart.coordinates)
        # Its terms are summed for each set of variables apart, so that each sum has one dominant order of magnitude.
        terms = () if majorant is None else summands(majorant)
        groups = map_reduce(terms, lambda term: symbols_in(term[0]))
        self._above = [GraphObjective(chart, weighted_sum(group)) for group in groups.values()]

    def sharpen(self, bits: int) -> Iterator[str]:
        return sharpen(self.graphs.value.sources, bits)

    def height(self, box: Box) -> Interval:
        own = self._height(box)
        if not self._above:
            return own
        return Interval(own.lo, min(own.hi, reduce(add, (part.height(box) for part in self._above)).hi))

    def _height(self, box: Box) -> Interval:
        if balls := on_balls(self.graphs.value, box):
            return Interval.around(balls[0])
        (plain,) = self.graphs.value.on_intervals(*box)
        return plain if plain.hi.is_finite() else plain.meet(on_magnitudes(self.graphs.value, *box)[0].bounds)

    def slopes(self, box: Box) -> Slopes:
        if balls := on_balls(self.graphs.value_and_gradient, box):
            return Slopes.within([Interval.around(ball) for ball in balls[1:]])
        try:
            plain = Slopes.within(self.graphs.value_and_gradient.on_intervals(*box)[1:])
            if plain.are_bounded and all(side.is_bounded for side in box):
                return plain
            _, *scaled = on_magnitudes(self.graphs.value_and_gradient, *box)
        except DomainError:
            return Slopes.within([Interval.around(arb.nan()) for _ in box])
        return Slopes(plain.bounds, [sign or slope.sign for sign, slope in zip(plain.signs, scaled, strict=True)])

    def curvature(self, box: Box) -> Sequence[Sequence[arb]] | None:
        entries = on_balls(self.graphs.hessian_by_rows, box)
        if entries and len(box) == 1 and entries[0].contains(0) and narrowness(box) >= _FLAT_TOP_BITS:
            entries = self._by_taylor(box[0]) or entries
        return list(chunked(entries, len(box))) if entries else None

    def _by_taylor(self, side: Interval) -> list[arb] | None:
        """Near a flat top the curvature is far smaller than what a ball makes of it."""
        program, centre = self.graphs.hessian_by_rows, cut_of(side)
        near, wide = (program.on_series(_TAYLOR_TERMS, [x, ONE]) for x in (centre, side.ball()))
        return [arb_poly([*near[0][:-1], wide[0][-1]])(side.ball() - centre)] if near and wide else None

    def at(self, point: Point) -> Steps[Sequence[arb]]:
        yield from ()
        return self.graphs.value_and_gradient.on_balls(*point)


def on_balls(program: Program, box: Box) -> list[arb] | None:
    """Ten times as fast as intervals, and about as tight on a box of one scale."""
    if not all(side.is_bounded and not spans_scales(side) for side in box):
        return None
    balls = program.on_balls(*(side.ball() for side in box))
    return balls if all(ball.is_finite() for ball in balls) else None


def sharpen(sources: Sequence[Source], bits: int) -> Iterator[str]:
    """Step each source until it is good to that many bits: relative ones, unless it may be zero."""
    for source in sources:
        while not source.is_spent:
            known = source.bounds()
            size = known.magnitude if known.is_bounded and known.excludes_zero else ONE
            wanted = (size * power_of_two(-bits)).mid()
            if known.width <= wanted:
                break
            source.step(wanted)
            yield source.aim.cause
        if not source.known.is_bounded:
            raise Undecided(f"an integral that the answer depends on has no finite bounds: {source.aim.cause}")
