"""Integrating against a piecewise polynomial density: each piece is a uniform law times its polynomial."""

from collections.abc import Iterator
from functools import reduce
from itertools import product

from attrs import frozen
from flint import fmpq, fmpq_poly

from measures.execution.symbolic_paths import CERTAIN, Spline, SymbolicPath
from measures.integration.integral import Draw, Integral
from measures.integration.integrate import integrate
from spaces import Real, maximum, minimum, real
from spaces.exact.evaluators import Program
from spaces.exact.horner import polynomial_at
from spaces.exact.intervals import NOTHING, Interval, add, multiply
from spaces.exact.number import somewhere_in, streamed
from spaces.exact.refining import refine
from spaces.exact.sources import Aim, Bounds


@frozen(eq=False)
class Flat:
    low: Real
    high: Real

    @property
    def support(self) -> tuple[Real, Real]:
        return self.low, self.high

    @property
    def bulk(self) -> tuple[Real, Real]:
        return (self.low + self.high) / 2, (self.high - self.low) / 2

    def density(self, x: Real) -> Real:
        return 1 / (self.high - self.low)

    def cdf(self, x: Real) -> Real:
        return minimum(maximum((x - self.low) / (self.high - self.low), 0), 1)

    def survival(self, x: Real) -> Real:
        return 1 - self.cdf(x)

    def quantile(self, level: Real) -> Real:
        return self.low + level * (self.high - self.low)


def as_integrals(weight: SymbolicPath) -> Iterator[Integral]:
    """One for each piece of each spline."""
    splines = [draw for draw in weight.draws.values() if isinstance(draw, Spline)]
    others = tuple(draw for draw in weight.draws.values() if isinstance(draw, Draw))
    for pieces in product(*(spline.density.pieces() for spline in splines)):
        draws, factor = [], weight.factor
        for spline, (low, high, polynomial) in zip(splines, pieces, strict=True):
            draws.append(Draw(spline.variable, Flat(real(low), real(high)), real(low), real(high)))
            centre = (low + high) / 2
            factor *= polynomial_at(polynomial(fmpq_poly([centre, 1])) * (high - low), spline.variable - centre)
        yield Integral((*draws, *others), weight.guards, factor)


def mass_where_it_matters(spline: Spline, factor: Real) -> Real:
    """∫ factor · density. A stretch of the line is bounded by its mass times the factor's range, while that will do."""
    program = Program([factor], [spline.variable], share=True)

    def rough(low: fmpq, high: fmpq) -> Interval:
        (values,) = program.on_intervals(Interval.around(low).hull(Interval.around(high)))
        return multiply(values, Interval.around(spline.density.mass(low, high)))

    def bounds(aim: Aim) -> Bounds:
        left, taken = [(low, high, rough(low, high)) for low, high, _ in spline.density.pieces()], real(0)
        while left:
            allowed = aim.width / (2 * len(left))
            major = [spline.density.restricted(low, high) for low, high, mass in left if not mass.width <= allowed]
            left = [(low, high, mass) for low, high, mass in left if mass.width <= allowed]
            weights = (CERTAIN.with_draw(Spline(spline.variable, piece)).times(factor) for piece in major)
            taken += integrate([integral for weight in weights for integral in as_integrals(weight)])
            rest = reduce(add, (mass for _, _, mass in left), NOTHING)
            for known in refine(taken + somewhere_in(rest), lambda _: aim.width):
                yield known
                if rest.width > aim.width * 0.6:
                    break

    return streamed(bounds)
