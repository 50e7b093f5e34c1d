"""An integral in working form: a box with rational sides, guards, and a product of factors."""

from collections.abc import Sequence
from functools import cached_property

from attrs import evolve, frozen

from measures.integration.components import components
from measures.standard_laws import Continuous
from spaces.exact.evaluators import Program
from spaces.exact.graph import Node, Symbol, symbol_of, symbols_in
from spaces.exact.intervals import WHOLE_LINE, Interval
from spaces.exact.number import Real, substitute
from spaces.numerics.boxes import Side
from spaces.symbolic.guards import Guard
from spaces.symbolic.products import Factor, factorise, rewritten
from tte.errors import DomainError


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


@frozen(eq=False)
class Piece:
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

    def substituted(self, values: Sequence[tuple[Real, Real]]) -> "Piece":
        """In the guards and factors, not in the densities."""
        margins = substitute([guard.margin for guard in self.guards], values)
        guards = tuple(Guard(margin, guard.strict) for margin, guard in zip(margins, self.guards, strict=True))
        return evolve(self, guards=guards, factors=rewritten(self.factors, values))

    def without(self, place: int) -> "Piece":
        return evolve(
            self, axes=self.axes[:place] + self.axes[place + 1 :], box=self.box[:place] + self.box[place + 1 :]
        )

    def side_of(self, variable: Node) -> Interval | None:
        """The range of a variable, if it is one of the axes."""
        return next((side.interval() for x, side in zip(self.variables, self.box, strict=True) if x is variable), None)

    def range_of(self, expression: Real) -> Interval:
        return self.ranges_of([expression])[0]

    def ranges_of(self, expressions: Sequence[Real]) -> list[Interval]:
        """Over the box. An expression that is nowhere defined may be ruled out by a guard, so that is no error yet."""
        try:
            return Program(expressions, self.variables).on_intervals(*(side.interval() for side in self.box))
        except DomainError:
            return [WHOLE_LINE] if len(expressions) == 1 else [*map(self.range_of, expressions)]

    def places_in(self, expression: Real) -> list[int]:
        """The axes that an expression depends on."""
        used = symbols_in(expression)
        return [place for place, axis in enumerate(self.axes) if symbol_of(axis.variable) in used]
