"""Coordinates in which a box with real ends is a product of [0, 1], [0, ∞), the line and {0}.

A density's poles lie on the ends of its support. With exact ends, and each linear factor written as c (u - root), the
evaluators see such a factor vanish exactly on the edge, where rounding would otherwise blur it across.
"""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple, TypeAlias

from attrs import frozen
from flint import fmpq

from spaces.events import EVERYWHERE, Region, above, below
from spaces.exact.deciding import rough_bounds
from spaces.exact.elementary import exp
from spaces.exact.graph import Node, in_order, shape_of
from spaces.exact.intervals import INFINITY, MINUS_INFINITY, NONNEGATIVE, NOTHING, UNIT, WHOLE_LINE, Interval
from spaces.exact.number import Real, apply, as_real, substitute, variable
from spaces.exact.primitives import ADD, DIVIDE, MULTIPLY, Primitive
from spaces.exact.transcendental import EXP
from spaces.symbolic.affine import is_rational, linear_operands

_MAX_DEPTH = 3

Ends: TypeAlias = tuple[Real | None, Real | None]
"""None is infinite."""


def extent_of(ends: Ends) -> Interval:
    """An interval that holds the one with these ends."""
    low, high = ends
    return Interval(
        MINUS_INFINITY if low is None else rough_bounds(low).lo, INFINITY if high is None else rough_bounds(high).hi
    )


def region_of(ends: Ends) -> Region:
    low, high = ends
    return (EVERYWHERE if low is None else above(low)) & (EVERYWHERE if high is None else below(high))


def point_of(ends: Ends) -> Real | None:
    """The one point between the ends, if they are the same."""
    return ends[0] if ends[0] is ends[1] else None


@frozen(eq=False)
class Chart:
    """Coordinates on a box."""

    variables: Sequence[Real]
    coordinates: Sequence[Real]
    domain: tuple[Interval, ...]
    places: Sequence[Real]
    """The variables, in terms of the coordinates."""

    @staticmethod
    def of(variables: Sequence[Real], box: Sequence[Ends]) -> "Chart":
        coordinates = [variable() for _ in variables]
        domain, places = zip(*(_place(u, *ends) for u, ends in zip(coordinates, box, strict=True)), strict=True)
        return Chart(variables, coordinates, domain, places)

    def express(self, expression: Real) -> Real:
        return tidy(substitute([expression], zip(self.variables, self.places, strict=True))[0])


def _place(u: Real, low: Real | None, high: Real | None) -> tuple[Interval, Real]:
    if (point := point_of((low, high))) is not None:
        return NOTHING, point
    if low is None:
        return (WHOLE_LINE, u) if high is None else (NONNEGATIVE, high - u)
    return (NONNEGATIVE, low + u) if high is None else (UNIT, low + (high - low) * u)


class _Rescaling(NamedTuple):
    variable: Real
    slope: fmpq
    intercept: fmpq


def tidy(expression: Real) -> Real:
    """The same expression, with each part that is a rational line in one variable written as c (u - root)."""
    lines: dict[int, _Rescaling] = {}
    image: dict[int, Real] = {}
    for node in in_order([expression], lambda node: not node.has_variables):
        if not node.has_variables:
            image[id(node)] = as_real(node)
        elif (line := _line_of(node, lines)) is not None:
            lines[id(node)] = line
            u, slope, intercept = line
            image[id(node)] = Real(slope) * (u + Real(intercept / slope)) if slope else Real(intercept)
        else:
            assert isinstance(node.operation, Primitive)
            image[id(node)] = _rebuilt(node.operation, [image[id(operand)] for operand in node.operands])
    return image[id(expression)]


def _rebuilt(operation: Primitive, operands: list[Real], depth: int = 0) -> Real:
    """An operation, written so that intervals see that exp(z) / (c + exp(z)) is bounded, and the slope of (x / √y)²."""
    outer, inner = operands[0].operation, [*map(as_real, operands[0].operands)]
    if operation.exponent is not None and isinstance(outer, Primitive):
        if outer.degree == operation.exponent:
            return inner[0]
        if outer in (MULTIPLY, DIVIDE) and depth < _MAX_DEPTH:
            return apply(outer, *(_rebuilt(operation, [factor], depth + 1) for factor in inner))
    if operation is DIVIDE and outer is EXP and operands[1].operation is ADD:
        for same, other in permutations(operands[1].operands):
            if shape_of(same) is shape_of(operands[0]):
                return 1 / (1 + as_real(other) * exp(-as_real(same.operands[0])))
    return apply(operation, *operands)


def _line_of(node: Node, lines: dict[int, _Rescaling]) -> _Rescaling | None:
    if node.is_variable:
        return _Rescaling(as_real(node), fmpq(1), fmpq(0))
    known = [lines[id(operand)] for operand in node.operands if id(operand) in lines]
    if not known or known[0].variable is not known[-1].variable:
        return None
    u, slope, intercept = known[0].variable, fmpq(0), fmpq(0)
    for operand, weight in (operands := linear_operands(node, is_rational) or ()):
        line = lines.get(id(operand)) if operand.rational is None else _Rescaling(u, fmpq(0), operand.rational)
        if line is None or weight.rational is None:
            return None
        slope, intercept = slope + weight.rational * line.slope, intercept + weight.rational * line.intercept
    return _Rescaling(u, slope, intercept) if operands else None
