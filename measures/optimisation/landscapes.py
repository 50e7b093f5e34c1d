"""What the search needs to know of a function: bounds on it and on two derivatives, over a box and at a point."""

from collections.abc import Generator, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

from flint import arb

from measures.optimisation.boxes import Box, Point, spans_scales
from measures.optimisation.charts import Chart
from spaces import Real
from spaces.exact.derivatives import derivative
from spaces.exact.evaluators import Program
from spaces.exact.intervals import ONE, Interval, power_of_two
from spaces.exact.magnitudes import on_magnitudes
from spaces.exact.sources import Source
from tte import DomainError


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


class Landscape(Protocol):
    """A function on a chart's domain. It is continuous, though it may reach ±∞."""

    @property
    def chart(self) -> Chart: ...

    def sharpen(self, bits: int, /) -> Iterator[None]:
        """Refine whatever is known only through bounds."""

    def height(self, box: Box, /) -> Interval:
        """Raises `DomainError` if the function is nowhere defined on the box."""

    def slopes(self, box: Box, /) -> Slopes: ...

    def curvature(self, box: Box, /) -> Sequence[Sequence[arb]] | None:
        """The Hessian, if it is provably finite."""

    def at(self, point: Point, /) -> Generator[None, None, Sequence[arb]]:
        """The value and then the gradient. Any of them may fail to be finite."""


class GraphLandscape:
    """An expression in the chart's coordinates. `others` are further inputs, whose sides follow in each box."""

    def __init__(self, chart: Chart, expression: Real, others: Sequence[Real] = ()) -> None:
        self.chart, self.expression = chart, expression
        self._inputs = [*chart.coordinates, *others]
        self._height = Program([expression], self._inputs, share=True)

    @cached_property
    def gradient(self) -> Sequence[Real]:
        return [derivative(self.expression, u) for u in self.chart.coordinates]

    @cached_property
    def _first_order(self) -> Program:
        return Program([self.expression, *self.gradient], self._inputs, share=True)

    @cached_property
    def _second_order(self) -> Program:
        coordinates = self.chart.coordinates
        triangle = [derivative(slope, u) for i, slope in enumerate(self.gradient) for u in coordinates[: i + 1]]
        return Program(triangle, self._inputs, share=True)

    def sharpen(self, bits: int) -> Iterator[None]:
        return sharpen(self._height.sources, bits)

    def height(self, box: Box) -> Interval:
        if balls := _on_balls(self._height, box):
            return Interval.around(balls[0])
        (plain,) = self._height.on_intervals(*box)
        return plain if plain.hi.is_finite() else plain.meet(on_magnitudes(self._height, *box)[0].bounds)

    def slopes(self, box: Box) -> Slopes:
        if balls := _on_balls(self._first_order, box):
            return Slopes.within([Interval.around(ball) for ball in balls[1:]])
        try:
            plain = Slopes.within(self._first_order.on_intervals(*box)[1:])
            if plain.are_bounded and all(side.is_bounded for side in box):
                return plain
            _, *scaled = on_magnitudes(self._first_order, *box)
        except DomainError:
            return Slopes.within([Interval.around(arb.nan()) for _ in self.gradient])
        return Slopes(plain.bounds, [sign or slope.sign for sign, slope in zip(plain.signs, scaled, strict=True)])

    def curvature(self, box: Box) -> Sequence[Sequence[arb]] | None:
        triangle = _on_balls(self._second_order, box)
        if triangle is None and len(box) > len(self.gradient):  # the other inputs may be wide or unbounded
            triangle = [entry.bounds.ball() for entry in on_magnitudes(self._second_order, *box)]
        if triangle is None or not all(entry.is_finite() for entry in triangle):
            return None
        axes = range(len(self.gradient))
        return [[triangle[max(i, j) * (max(i, j) + 1) // 2 + min(i, j)] for j in axes] for i in axes]

    def at(self, point: Point) -> Generator[None, None, Sequence[arb]]:
        yield from ()
        return self._first_order.on_balls(*point)


def _on_balls(program: Program, box: Box) -> list[arb] | None:
    """Ten times as fast as intervals, and about as tight on a box of one scale."""
    if not all(side.is_bounded and not spans_scales(side) for side in box):
        return None
    balls = program.on_balls(*(side.ball() for side in box))
    return balls if all(ball.is_finite() for ball in balls) else None


def sharpen(sources: Sequence[Source], bits: int) -> Iterator[None]:
    """Step each source until it is good to that many bits: relative ones, unless it may be zero."""
    for source in sources:
        while not source.is_spent:
            known = source.bounds()
            size = known.magnitude if known.is_bounded else ONE
            wanted = (size if known.lo > 0 or known.hi < 0 else min(size, ONE)) * power_of_two(-bits)
            if known.width <= (wanted if known.lo > 0 or known.hi < 0 else power_of_two(-bits)):
                break
            source.step(wanted.mid())
            yield None
