"""An integral as a factor graph: variables on a box with rational sides, factors with their data, and guards."""

from collections.abc import Callable, Iterable, Sequence, Set
from functools import cached_property
from typing import TypeVar

from attrs import evolve, frozen
from flint import fmpq

from measures.integration.paths import SymbolicPath
from measures.standard.laws import Continuous, mass_between
from spaces.exact.deciding import rough_bounds
from spaces.exact.evaluators import Program
from spaces.exact.graph import Node, Symbol, symbol_of, symbols_in
from spaces.exact.intervals import NONNEGATIVE, WHOLE_LINE, Interval
from spaces.exact.literals import read_rational
from spaces.exact.number import Real, somewhere_in, substitute
from spaces.numerics.boxes import Side, rounded_bulk
from spaces.symbolic.products import Factor, factorise, rewritten
from spaces.symbolic.signs import Guard
from tte.errors import DomainError

Item = TypeVar("Item")
Variable = TypeVar("Variable")


@frozen(eq=False)
class Axis:
    """A variable, weighted by the density of its law, or by length if it has none."""

    variable: Real
    law: Continuous | None

    @cached_property
    def density(self) -> tuple[Factor, ...]:
        return () if self.law is None else factorise(self.law.density(self.variable))

    @cached_property
    def parents(self) -> frozenset[Symbol]:
        """The variables in the law's parameters."""
        return frozenset().union(*(factor.variables for factor in self.density)) - {symbol_of(self.variable)}

    @cached_property
    def bulk(self) -> tuple[fmpq, fmpq]:
        """A centre and a scale of the law, which steer the work."""
        if self.law is None or any(x.has_variables for x in self.law.bulk):
            return fmpq(0), fmpq(1)
        return rounded_bulk(*(rough_bounds(x).ball().mid() for x in self.law.bulk))

    def mass_between(self, low: Real | None, high: Real | None) -> Real:
        if self.law is not None:
            return mass_between(self.law, low, high)
        return somewhere_in(NONNEGATIVE) if low is None or high is None else high - low


@frozen(eq=False)
class Integral:
    """∫ Π factors · Π densities, over the part of the box where the guards hold. Parents come before children."""

    axes: tuple[Axis, ...]
    box: tuple[Side, ...]
    guards: tuple[Guard, ...]
    factors: tuple[Factor, ...]

    @property
    def variables(self) -> list[Real]:
        return [axis.variable for axis in self.axes]

    def groups(self) -> list[frozenset[Symbol]]:
        """The variables, in sets that nothing ties together."""
        links = [
            *(axis.parents | {symbol_of(axis.variable)} for axis in self.axes),
            *(symbols_in(guard.margin) for guard in self.guards),
            *(factor.variables for factor in self.factors),
        ]
        return [group for group, _ in components(filter(None, links), lambda link: link)]

    @property
    def is_closed(self) -> bool:
        """Whether nothing is left to integrate or to decide."""
        return not self.axes and not self.guards

    def substituted(self, values: Sequence[tuple[Real, Real]]) -> "Integral":
        """The integral with some expressions replaced in its guards and factors, but not in its densities."""
        margins = substitute([guard.margin for guard in self.guards], values)
        guards = tuple(Guard(margin, guard.strict) for margin, guard in zip(margins, self.guards, strict=True))
        return evolve(self, guards=guards, factors=rewritten(self.factors, values))

    @property
    def symbols(self) -> frozenset[Symbol]:
        """The variables in its guards, in its factors, and in the parameters of its laws."""
        used = (*(factor.variables for factor in self.factors), *(axis.parents for axis in self.axes))
        return symbols_in(*(guard.margin for guard in self.guards)).union(*used)

    def freed(self, symbols: Set[Symbol]) -> "Integral":
        """The integral without these axes. Their densities become factors, and their sides guards."""
        axes, box, guards, factors = [], [], [*self.guards], [*self.factors]
        for axis, side in zip(self.axes, self.box, strict=True):
            if symbol_of(axis.variable) in symbols:
                ends = ((sign, end) for sign, end in zip((1, -1), side, strict=True) if end is not None)
                guards += (Guard(sign * (axis.variable - Real(end)), strict=True) for sign, end in ends)
                factors += axis.density
            else:
                axes.append(axis)
                box.append(side)
        return Integral(tuple(axes), tuple(box), tuple(guards), tuple(factors))

    def without(self, place: int) -> "Integral":
        return evolve(
            self, axes=self.axes[:place] + self.axes[place + 1 :], box=self.box[:place] + self.box[place + 1 :]
        )

    def side_of(self, variable: Node) -> Interval | None:
        """The range of a variable, if it is one of the axes."""
        return next((side.interval() for x, side in zip(self.variables, self.box, strict=True) if x is variable), None)

    def range_of(self, expression: Real) -> Interval:
        return self.ranges_of([expression])[0]

    def ranges_of(self, expressions: Sequence[Real]) -> list[Interval]:
        """Their ranges over the box. One that is nowhere defined is no error yet, as a guard may rule it out."""
        try:
            return Program(expressions, self.variables).on_intervals(*(side.interval() for side in self.box))
        except DomainError:
            return [WHOLE_LINE] if len(expressions) == 1 else [*map(self.range_of, expressions)]

    def places_in(self, expression: Real) -> list[int]:
        """The axes that an expression depends on."""
        used = symbols_in(expression)
        return [place for place, axis in enumerate(self.axes) if symbol_of(axis.variable) in used]


def integral_of(path: SymbolicPath, read: Callable[[Real], tuple[Factor, ...]] = factorise) -> Integral:
    """The mass of a path without splines. An irrational limit becomes a guard, inside a rational one."""
    box, guards = [], []
    for draw in path.plain_draws:
        ends: list[fmpq | None] = []
        for sign, limit, end in zip((1, -1), (draw.low, draw.high), draw.law.support, strict=True):
            candidates = [x for x in (limit, end) if x is not None]
            guards += [Guard(sign * (draw.variable - x), strict=True) for x in candidates if x.rational is None]
            outer = [q for x in candidates if (q := _rational_beyond(x, sign)) is not None]
            ends.append((max if sign > 0 else min)(outer, default=None))
        box.append(Side(*ends))
    axes = tuple(Axis(draw.variable, draw.law) for draw in path.plain_draws)
    return Integral(axes, tuple(box), (*guards, *path.guards), read(path.factor))


def product_of(integral: Integral, other: Integral) -> Integral:
    """The integral with the factors and guards of both. An axis that they share keeps the first's law."""
    sides = {symbol_of(x): side for x, side in zip(other.variables, other.box, strict=True)}
    box = [side.meet(sides.pop(symbol_of(x), side)) for x, side in zip(integral.variables, integral.box, strict=True)]
    axes = (*integral.axes, *(axis for axis in other.axes if symbol_of(axis.variable) in sides))
    return Integral(axes, (*box, *sides.values()), integral.guards + other.guards, integral.factors + other.factors)


def _rational_beyond(x: Real, sign: int) -> fmpq | None:
    if x.rational is not None:
        return x.rational
    bounds = rough_bounds(x).enclosure()
    end = bounds.lo if sign > 0 else bounds.hi
    return None if isinstance(end, float) else read_rational(end)


def components(
    factors: Iterable[Item], variables_in: Callable[[Item], frozenset[Variable]]
) -> list[tuple[frozenset[Variable], list[Item]]]:
    """The finest partition of the factors into groups with no variable in common, each with its variables."""
    groups: list[tuple[frozenset[Variable], list[Item]]] = []
    for factor in factors:
        own = variables_in(factor)
        linked = [group for group in groups if not own.isdisjoint(group[0])]
        groups = [group for group in groups if own.isdisjoint(group[0])]
        variables = own.union(*(variables for variables, _ in linked))
        groups.append((variables, [*(member for _, members in linked for member in members), factor]))
    return groups
