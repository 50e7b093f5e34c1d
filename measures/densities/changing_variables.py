"""The density of a sampler's result from that of its draws, one coordinate at a time.

A coordinate x = e(u) that is strictly monotone in a draw u replaces that draw: u becomes e⁻¹(x) everywhere, and the
density gains the factor |du/dx|. The other variables may appear in e, as long as the range of x does not depend on
them. That covers tuples of draws, invertible linear maps of normals, and hierarchies such as (σ, σ·z).
"""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import product
from typing import NamedTuple

from attrs import evolve

from measures.densities.density import DensityPiece
from measures.integration.paths import Draw, SymbolicPath
from spaces import Real, above, below, real
from spaces.events import EVERYWHERE
from spaces.exact.deciding import rough_bounds
from spaces.exact.graph import Node, Symbol, depends_on, in_order, symbol_of, variables_of
from spaces.exact.intervals import Interval
from spaces.exact.number import apply, as_real, substitute, variable
from spaces.exact.primitives import ABS, ADD, DIVIDE, MULTIPLY, NEGATE, SUBTRACT, Primitive
from spaces.symbolic.affine import affine_form
from spaces.symbolic.derivatives import derivative
from spaces.symbolic.inverses import INCREASING
from spaces.symbolic.reparametrisation import Ends, extent_of, region_of
from spaces.symbolic.signs import sure_sign

_ZERO = real(0)


class _Inverse(NamedTuple):
    """The inverse of a map that is strictly monotone on the range of its argument."""

    argument: Callable[[Real], Real]
    stretch: Callable[[Real], Real]
    """|d argument / d value|."""
    image: Ends


def change_variables(
    results: Sequence[Real], formula: Real, draws: Sequence[tuple[Real, Ends]], variables: Sequence[Real]
) -> DensityPiece | None:
    """The density of the results, written in `variables`. None unless the map is provably one to one, onto a box."""
    ranges = {symbol_of(u): ends for u, ends in draws}
    unsolved, pending = [u for u, _ in draws], dict(enumerate(results))
    while pending:
        attempts = (
            (index, u, inverse)
            for index in sorted(pending, key=lambda index: len(variables_of([pending[index]])))
            for u in reversed(unsolved)
            if (inverse := _invert(pending[index], u, ranges))
        )
        if (found := next(attempts, None)) is None:
            return None
        index, u, inverse = found
        x, result = variables[index], pending.pop(index)
        ranges[symbol_of(x)], unsolved = inverse.image, [other for other in unsolved if other is not u]
        formula, *rest = substitute([formula, *pending.values()], [(u, inverse.argument(x)), (result, x)])
        formula, pending = formula * inverse.stretch(x), dict(zip(pending, rest, strict=True))
    return None if unsolved else DensityPiece(tuple(ranges[symbol_of(x)] for x in variables), formula)


def cut_at_folds(results: Sequence[Real], run: SymbolicPath) -> Iterator[SymbolicPath]:
    """The run, cut at the root of each |a u + b| and its even powers, which are monotone on either side."""
    forms = [affine_form(as_real(x.operands[0])) for x in in_order(results) if _is_even(x.operation)]

    def parts(draw: Draw) -> list[Draw]:
        key, cuts = symbol_of(draw.variable), EVERYWHERE
        for form in forms:
            if form and form.coefficients.keys() == {key} and _sign(form.coefficients[key], {}):
                root = -form.constant / form.coefficients[key]
                cuts &= below(root) | above(root)
        spans = (region_of((draw.low, draw.high)) & cuts).spans()
        return [draw] if cuts is EVERYWHERE else [evolve(draw, low=span.low, high=span.high) for span in spans]

    return (reduce(SymbolicPath.with_draw, draws, run) for draws in product(*map(parts, run.plain_draws)))


def _is_even(operation: object) -> bool:
    return operation is ABS or (getattr(operation, "exponent", None) or 1) % 2 == 0


def _invert(expression: Real, u: Real, ranges: dict[Symbol, Ends]) -> _Inverse | None:
    """Peel operations off the outside until what is left is linear in u."""
    if not depends_on(expression, u):
        return None
    if not depends_on(derivative(expression, u), u):
        return _linear(expression, u, ranges[symbol_of(u)], ranges)
    holders = [as_real(operand) for operand in expression.operands if depends_on(operand, u)]
    inner = _invert(holders[0], u, ranges) if len(holders) == 1 else None
    if inner is None:
        return None
    hole = variable()
    outer = _invert_operation(substitute([expression], [(holders[0], hole)])[0], hole, inner.image, ranges)
    if outer is None:
        return None
    return _Inverse(
        lambda x: inner.argument(outer.argument(x)),
        lambda x: inner.stretch(outer.argument(x)) * outer.stretch(x),
        outer.image,
    )


def _linear(expression: Real, u: Real, ends: Ends, ranges: dict[Symbol, Ends]) -> _Inverse | None:
    slope, (intercept,) = derivative(expression, u), substitute([expression], [(u, _ZERO)])
    sign = _sign(slope, ranges)
    if not sign:
        return None
    offset = _ZERO if _is_plainly_zero(intercept) else intercept
    low, high = (end if end is None else offset if end.rational == 0 else offset + slope * end for end in ends[::sign])
    if any(end is not None and end.has_variables for end in (low, high)):
        return None
    return _Inverse(lambda x: (x - offset) / slope, lambda x: sign / slope, (low, high))


def _invert_operation(node: Real, u: Real, ends: Ends, ranges: dict[Symbol, Ends]) -> _Inverse | None:
    operation, (low, high) = node.operation, ends
    assert isinstance(operation, Primitive)
    if operation in (ADD, SUBTRACT, MULTIPLY, NEGATE) or (operation is DIVIDE and node.operands[0] is u):
        return _linear(node, u, ends, ranges)
    if function := INCREASING.get(operation):
        start, (floor, ceiling) = function.defined_from, function.image
        if start is not None and (low is None or not rough_bounds(low).lo >= start):
            return None
        image = (
            floor if low is None or (start is not None and low.rational == start) else apply(operation, low),
            ceiling if high is None else apply(operation, high),
        )
        slope = derivative(function.inverse(u), u)
        return _Inverse(function.inverse, lambda x: substitute([slope], [(u, x)])[0], image)
    if _is_even(operation) and high is not None and rough_bounds(high).hi <= 0:
        mirror = _invert_operation(node, u, (-high, None if low is None else -low), ranges)
        return mirror and mirror._replace(argument=lambda x: -mirror.argument(x))
    if low is None or not rough_bounds(low).lo >= 0:
        return None
    if operation is ABS:
        return _Inverse(lambda x: x, lambda x: real(1), ends)
    if operation is DIVIDE:
        top = as_real(node.operands[0])
        if top.has_variables or _sign(top, ranges) != 1:
            return None
        image = (_ZERO if high is None else top / high, None if low.rational == 0 else top / low)
        return _Inverse(lambda x: top / x, lambda x: top / x**2, image)
    if operation.exponent is None and operation.degree is None:
        return None
    power = real(operation.degree or 1) / (operation.exponent or 1)
    image = low ** (1 / power), None if high is None else high ** (1 / power)
    return _Inverse(lambda x: x**power, lambda x: power * x ** (power - 1), image)


def _sign(number: Real, ranges: dict[Symbol, Ends]) -> int:
    """±1 if it has that sign almost everywhere, else 0."""
    if not number.has_variables:
        return (number > 0) - (number < 0)

    def extent(node: Node) -> Interval:
        return extent_of(ranges[symbol_of(node)])

    return 1 if sure_sign(number, extent) else -1 if sure_sign(-number, extent) else 0


def _is_plainly_zero(number: Real) -> bool:
    return number.rational == 0 or (number.operation is MULTIPLY and any(x.rational == 0 for x in number.operands))
