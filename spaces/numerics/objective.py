"""What the search needs to know of a function: bounds on it and on two derivatives, over a box and at a point."""

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from typing import NamedTuple, Protocol

from flint import arb
from more_itertools import map_reduce

from spaces.exact.graph import symbols_in
from spaces.exact.intervals import ONE, WHOLE_LINE, Interval, add, power_of_two
from spaces.exact.number import Real
from spaces.exact.sources import Source
from spaces.numerics.boxes import Box, Point, narrowness
from spaces.numerics.log_density import HESSIAN, VALUE, VALUE_AND_GRADIENT, LogDensity
from spaces.numerics.taylor import taylor_models
from spaces.symbolic.logarithms import summands, weighted_sum
from spaces.symbolic.reparametrisation import Chart
from tte import DomainError, Undecided
from tte.streams import Steps

_FLAT_TOP_BITS, _TAYLOR_ORDER = 6, 6


class Slopes(NamedTuple):
    """Bounds on the gradient over a box."""

    bounds: Sequence[Interval]
    signs: Sequence[int]
    """±1 along an axis on which the function is strictly monotone, else 0."""

    @staticmethod
    def within(bounds: Sequence[Interval]) -> "Slopes":
        """The slopes with the signs that their bounds prove. An unbounded one proves none: the function might jump."""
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
        """Bounds on the function. Raises `DomainError` if it is nowhere defined on the box."""

    def slopes(self, box: Box, /) -> Slopes: ...

    def curvature(self, box: Box, /) -> Sequence[Sequence[arb]] | None:
        """The Hessian, if it is provably finite."""

    def at(self, point: Point, /) -> Steps[Sequence[arb]]:
        """The value and then the gradient. Any of them may fail to be finite."""


class DensityObjective:
    """A log-density in the chart's coordinates, perhaps with an upper bound on it that intervals cope with better."""

    def __init__(self, chart: Chart, density: LogDensity, majorant: Real | None = None) -> None:
        self.chart, self.density = chart, density
        # Its terms are summed for each set of variables apart, so that each sum has one dominant order of magnitude.
        groups = map_reduce(() if majorant is None else summands(majorant), lambda term: symbols_in(term[0]))
        self._above = [LogDensity.of(weighted_sum(group), chart.coordinates) for group in groups.values()]

    def sharpen(self, bits: int) -> Iterator[str]:
        return sharpen(self.density.sources, bits)

    def height(self, box: Box) -> Interval:
        own, *above = (part.on_any_box(VALUE, box)[0] for part in (self.density, *self._above))
        return Interval(own.lo, min(own.hi, reduce(add, above).hi)) if above else own

    def slopes(self, box: Box) -> Slopes:
        if balls := self.density.on_narrow_box(VALUE_AND_GRADIENT, box):
            return Slopes.within([Interval.around(ball) for ball in balls[1:]])
        try:
            plain = Slopes.within(self.density.on_intervals(VALUE_AND_GRADIENT, box)[1:])
            if plain.are_bounded and all(side.is_bounded for side in box):
                return plain
            _, *scaled = self.density.on_magnitudes(VALUE_AND_GRADIENT, box)
        except DomainError:
            return Slopes.within([WHOLE_LINE] * len(box))
        return Slopes(plain.bounds, [sign or slope.sign for sign, slope in zip(plain.signs, scaled, strict=True)])

    def curvature(self, box: Box) -> Sequence[Sequence[arb]] | None:
        entries = self.density.on_narrow_box(HESSIAN, box)
        # Near a flat top the curvature is far smaller than what a ball makes of it.
        is_flat = entries and len(box) == 1 and entries[0].contains(0) and narrowness(box) >= _FLAT_TOP_BITS
        if is_flat and (models := taylor_models(partial(self.density.on_series, HESSIAN), box[0], _TAYLOR_ORDER)):
            entries = [models[0].on(box[0])[0].ball()]
        return self.density.square(entries) if entries else None

    def at(self, point: Point) -> Steps[Sequence[arb]]:
        yield from ()
        return self.density.on_balls(VALUE_AND_GRADIENT, point)


def sharpen(sources: Sequence[Source], bits: int) -> Iterator[str]:
    """Step each source until it is good to that many bits: relative ones, unless it may be zero."""
    for source in sources:
        while not source.is_exhausted:
            known = source.bounds()
            size = known.magnitude if known.is_bounded and known.excludes_zero else ONE
            wanted = (size * power_of_two(-bits)).mid()
            if known.width <= wanted:
                break
            source.step(wanted)
            yield source.aim.cause
        if not source.known.is_bounded:
            raise Undecided(f"an integral that the answer depends on has no finite bounds: {source.aim.cause}")
