"""The measure that one path through a sampler carries: its draws, its path condition, and a factor."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import reduce
from itertools import product
from typing import NamedTuple, TypeAlias

from attrs import define, frozen
from flint import fmpq, fmpq_poly

from measures.integration.piecewise import Piecewise
from measures.standard.families import UNIFORM
from measures.standard.laws import Continuous, Scaled
from spaces import Real, real
from spaces.exact.deciding import rough_bounds
from spaces.exact.graph import Symbol, in_order, shape_of, symbol_of, symbols_in
from spaces.exact.horner import polynomial_at
from spaces.exact.intervals import INFINITY, MINUS_INFINITY, Interval
from spaces.exact.number import as_real
from spaces.exact.primitives import ADD, DIVIDE, MULTIPLY, NEGATE, SUBTRACT
from spaces.symbolic.affine import affine_form
from spaces.symbolic.signs import Guard
from tte.budget import attempt

Dimension: TypeAlias = int | Fraction

_EFFORT_TO_ORDER_CUTS = 16
MAX_DEGREE, _MAX_POLYNOMIAL_NODES = 64, 2000


@frozen(eq=False)
class Draw:
    """A variable with the given law, whose parameters may hold earlier variables.

    `low` and `high` hold no variables and lie in the support, in order. They cut the law without renormalising it.
    """

    variable: Real
    law: Continuous
    low: Real | None
    high: Real | None


@frozen(eq=False)
class Spline:
    """A variable that stands for several merged paths. Its density carries their mass, so it is not normalised."""

    variable: Real
    density: Piecewise


class SymbolicPath(NamedTuple):
    """The measure factor · Π density(draw), where the guards hold. The factor need be defined only there.

    In a nested exploration, the outer run's variables are free. `dimension` counts the densities of observations in the
    factor (Equation 2): only the least dimension that has mass counts.
    """

    draws: Mapping[Symbol, Draw | Spline]
    guards: tuple[Guard, ...]
    factor: Real
    dimension: Dimension = 0
    origin: "Origin | None" = None

    @property
    def plain_draws(self) -> list[Draw]:
        """Those that are not splines."""
        return [draw for draw in self.draws.values() if isinstance(draw, Draw)]

    @property
    def has_free_variables(self) -> bool:
        added = self.beyond_origin() or self
        numbers = [added.factor, *(guard.margin for guard in added.guards)]
        return not symbols_in(*numbers, *(x.law.density(x.variable) for x in added.plain_draws)) <= self.draws.keys()

    def as_origin(self) -> "SymbolicPath":
        """The same path, as one whose work is shared by all that go on from it."""
        is_fit = self.factor.has_variables and len(self.plain_draws) == len(self.draws) and not self.has_free_variables
        path = self._replace(origin=None)
        return path._replace(origin=Origin(path, is_polynomial(self.factor))) if is_fit else path

    def beyond_origin(self) -> "SymbolicPath | None":
        """What has been added to the origin: new or narrower draws, guards and a factor. None without an origin."""
        if self.origin is None:
            return None
        start, product, factor = self.origin.path, self.factor, real(1)
        while product is not start.factor and product.operation is MULTIPLY:
            product, factor = as_real(product.operands[0]), factor * as_real(product.operands[1])
        known = len(start.guards)
        if product is not start.factor or self.guards[:known] != start.guards or start.draws.keys() - self.draws.keys():
            return None
        draws = {key: draw for key, draw in self.draws.items() if draw is not start.draws.get(key)}
        return SymbolicPath(draws, self.guards[known:], factor)

    def times(self, factor: Real, dimension: Dimension = 0) -> "SymbolicPath":
        return SymbolicPath(self.draws, self.guards, self.factor * factor, self.dimension + dimension, self.origin)

    def with_draw(self, draw: Draw | Spline) -> "SymbolicPath":
        return SymbolicPath(
            {**self.draws, symbol_of(draw.variable): draw}, self.guards, self.factor, self.dimension, self.origin
        )

    def joined(self, other: "SymbolicPath") -> "SymbolicPath | None":
        """This path and then the other. None if that is plainly impossible."""
        draws = {**self.draws, **other.draws} if other.draws else self.draws
        factor, dimension = self.factor * other.factor, self.dimension + other.dimension
        if not self.draws:
            return SymbolicPath(draws, self.guards + other.guards, factor, dimension)
        path: SymbolicPath | None = SymbolicPath(draws, self.guards, factor, dimension)
        for guard in other.guards:
            path = path and path.given(guard)
        return path

    def given(self, guard: Guard) -> "SymbolicPath | None":
        sides = self.split(guard.margin)
        return sides[0] if sides else self.with_guard(guard)

    def with_guard(self, guard: Guard) -> "SymbolicPath":
        return SymbolicPath(self.draws, (*self.guards, guard), self.factor, self.dimension, self.origin)

    def verdict_on(self, margin: Real) -> bool | None:
        """Whether margin > 0, if some guard has that very margin or its negative."""
        shape, opposite = shape_of(margin), shape_of(-margin)
        for guard in self.guards:
            if shape_of(guard.margin) is opposite or (guard.strict and shape_of(guard.margin) is shape):
                return shape_of(guard.margin) is shape
        return None

    def split(self, margin: Real) -> "tuple[SymbolicPath | None, SymbolicPath | None] | None":
        """The parts with margin > 0 and margin < 0, if that just cuts one draw's range. A tie then has no mass."""
        form = affine_form(margin)
        if form is None or len(form.coefficients) != 1:
            return None
        ((key, slope),) = form.coefficients.items()
        rising = slope.rational > 0 if slope.rational is not None else _plain_sign(slope)
        if key not in self.draws or rising is None:
            return None
        halves = _cut(self.draws[key], -form.constant / slope)
        if halves is None:
            return None
        draw = self.draws[key]
        left, right = (None if half is None else self if half is draw else self.with_draw(half) for half in halves)
        return (right, left) if rising else (left, right)


@define(eq=False)
class Origin:
    """A finished path of a posterior, which its queries go on from, and the integrator's work on it."""

    path: SymbolicPath
    may_be_polynomial: bool
    work: object = None


CERTAIN = SymbolicPath({}, (), real(1))


def _plain_sign(number: Real) -> bool | None:
    lo, hi = rough_bounds(number)
    return True if lo > 0 else False if hi < 0 else None


def _cut(draw: Draw | Spline, at: Real) -> tuple[Draw | Spline | None, Draw | Spline | None] | None:
    """The parts to the left and to the right of a point."""
    if isinstance(draw, Spline):
        if at.rational is None:
            return None
        low, high = draw.density.support
        if not low < at.rational < high:
            return (None, draw) if at.rational <= low else (draw, None)
        left, right = draw.density.restricted(None, at.rational), draw.density.restricted(at.rational, None)
        return Spline(draw.variable, left), Spline(draw.variable, right)

    def in_order() -> tuple[Draw | None, Draw | None]:
        if draw.low is not None and at <= draw.low:
            return None, draw
        if draw.high is not None and at >= draw.high:
            return draw, None
        return Draw(draw.variable, draw.law, draw.low, at), Draw(draw.variable, draw.law, at, draw.high)

    return attempt(_EFFORT_TO_ORDER_CUTS, in_order)


def extent(draw: Draw | Spline) -> Interval:
    if isinstance(draw, Spline):
        low, high = map(Interval.around, draw.density.support)
        return low.hull(high)
    return Interval(
        MINUS_INFINITY if draw.low is None else rough_bounds(draw.low).lo,
        INFINITY if draw.high is None else rough_bounds(draw.high).hi,
    )


def without_splines(path: SymbolicPath, max_degree: float = math.inf) -> Iterator[SymbolicPath]:
    """A path for each piece of the splines, on which a spline is a uniform draw times a polynomial.

    That is factored, since θ³⁰(1 - θ)²⁰ is hard to bound once expanded. Past `max_degree` it is one operation.
    """
    splines = [draw for draw in path.draws.values() if isinstance(draw, Spline)]
    for pieces in product(*(spline.density.pieces() for spline in splines)):
        part = path
        for spline, (low, high, polynomial) in zip(splines, pieces, strict=True):
            x, centre, height = spline.variable, (low + high) / 2, polynomial * (high - low)
            part = part.with_draw(Draw(x, Scaled(UNIFORM, Real(low), Real(high - low)), Real(low), Real(high)))
            if height.degree() > max_degree:
                part = part.times(polynomial_at(height(fmpq_poly([centre, 1])), x - centre))
            else:
                content, powers = height.factor()
                part = part.times(math.prod((_horner(f, x, centre) ** k for f, k in powers), start=Real(content)))
        if part.factor.rational != 0:
            yield part


def _horner(polynomial: fmpq_poly, x: Real, centre: fmpq) -> Real:
    if polynomial.degree() > 1:
        polynomial, x = polynomial(fmpq_poly([centre, 1])), x - centre
    *rest, lead = polynomial.coeffs()
    return reduce(lambda value, coefficient: value * x + coefficient, reversed(rest), Real(lead))


def is_polynomial(number: Real) -> bool:
    """Whether it is a small graph of arithmetic and low powers, which may be worth expanding."""
    nodes, arithmetic = in_order([number]), (None, ADD, SUBTRACT, MULTIPLY, DIVIDE, NEGATE)
    return len(nodes) <= _MAX_POLYNOMIAL_NODES and all(
        x.operation in arithmetic or (getattr(x.operation, "exponent", None) or MAX_DEGREE) < MAX_DEGREE for x in nodes
    )
