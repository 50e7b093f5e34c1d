"""Guards solved for one variable y: disjoint cases, in each of which y lies between two limits that are free of it.

A guard a·f(u) + b > 0, where only u holds y, becomes guards on u by inverting f. Each rewriting is an equivalence, ties
included, except that y = limit, and a = 0 for an `a` proved almost never zero, are dropped: they have no mass.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple, TypeAlias

from measures.integration.pieces import Piece
from spaces.exact.elementary import maximum, minimum, root
from spaces.exact.graph import dependents, depends_on, shape_of
from spaces.exact.number import Real, as_real, real
from spaces.exact.primitives import DIVIDE, MULTIPLY, Primitive
from spaces.symbolic.affine import linear_terms
from spaces.symbolic.guards import Guard
from spaces.symbolic.inverses import INCREASING
from spaces.symbolic.logarithms import multiplicands
from spaces.symbolic.rational import as_rational_functions, polynomial_in
from spaces.symbolic.signs import is_rarely_zero
from tte.errors import DomainError

_MAX_CASES, _MAX_REWRITINGS = 64, 512

_Alternatives: TypeAlias = list[list[Guard]]
"""A disjoint union of conjunctions."""


class Case(NamedTuple):
    """low < y < high, where the guards hold. They imply low ≤ high. None is infinite."""

    guards: tuple[Guard, ...]
    low: Real | None
    high: Real | None


class _Unsolvable(Exception):
    pass


def solve_for(piece: Piece, place: int) -> list[Case] | None:
    """The cases that make up the piece's guards and the side of its box, or None if some guard cannot be solved."""
    y, side = piece.axes[place].variable, piece.box[place]
    lows, highs = ([] if end is None else [Real(end)] for end in side)
    cases: list[Case] = []
    pending: list[tuple[list[Guard], tuple[Guard, ...], list[Real], list[Real]]] = [([*piece.guards], (), lows, highs)]
    try:
        for _ in range(_MAX_REWRITINGS):
            if not pending or len(cases) > _MAX_CASES:
                return None if pending else cases
            todo, free, lows, highs = pending.pop()
            if not todo:
                cases += _between(piece, free, lows, highs)
                continue
            guard, *todo = todo
            if not depends_on(guard.margin, y):
                if guard.verdict(piece.range_of(guard.margin)) is not False:
                    pending.append((todo, (*free, guard), lows, highs))
                continue
            slope, core, offset = _affine(guard.margin, y)
            if slope.rational == 0:
                pending.append(([Guard(offset, guard.strict), *todo], free, lows, highs))
                continue
            for sign, conditions in _signs(piece, slope):
                threshold = -offset / slope
                if core is not y:
                    alternatives = _invert(piece, core, sign, threshold, guard.strict)
                    pending += [([*conditions, *guards, *todo], free, lows, highs) for guards in alternatives]
                elif sign > 0:
                    pending.append(([*conditions, *todo], free, [*lows, threshold], highs))
                else:
                    pending.append(([*conditions, *todo], free, lows, [*highs, threshold]))
    except (_Unsolvable, DomainError):  # if a limit is undefined outright, the guards must speak for themselves
        pass
    return None


def intricacy(cases: list[Case]) -> int:
    return sum(1 + len(case.guards) for case in cases)


def _affine(margin: Real, y: Real) -> tuple[Real, Real, Real]:
    """(a, core, b), with margin = a core + b, and with y in the core alone."""
    holding, cores, slope, offset = dependents([margin], [y]), {}, real(0), real(0)
    for term, coefficient in linear_terms(margin, lambda node: id(node) not in holding):
        if id(term) in holding:
            cores[shape_of(term)], slope = term, slope + coefficient
        else:
            offset += _times(coefficient, term)
    return (slope, cores.popitem()[1], offset) if len(cores) == 1 else _quadratic(margin, y)


def _quadratic(margin: Real, y: Real) -> tuple[Real, Real, Real]:
    """As `_affine`, by completing the square. Callers go on to prove that the leading coefficient is seldom zero."""
    algebra = as_rational_functions([margin], [y])
    if algebra is None or any(depends_on(x, y) for x in algebra.generators[1:]):
        raise _Unsolvable
    top, bottom = algebra.ratios[0]
    if top.degrees()[0] > 2 or bottom.degrees()[0] > 0:
        raise _Unsolvable
    parts = (top, top.derivative(0), top.derivative(0).derivative(0) / 2, bottom)
    c, b, a, divisor = (polynomial_in(part.subs({0: 0}), algebra.generators) for part in parts)
    if a.rational == 0:
        return _times(b, 1 / divisor), y, c / divisor
    return a / divisor, (y + b / (2 * a)) ** 2, (c - b**2 / (4 * a)) / divisor


def _times(x: Real, y: Real) -> Real:
    return real(0) if x.rational == 0 or y.rational == 0 else x * y


def _signs(piece: Piece, x: Real) -> list[tuple[int, list[Guard]]]:
    """The signs that x takes, each with the guards under which it does."""
    if x.rational is not None:
        return [(1 if x.rational > 0 else -1, [])]
    values = piece.range_of(x)
    if not (values.excludes_zero or all(is_rarely_zero(power.base, piece.side_of) for power in multiplicands(x))):
        raise _Unsolvable
    if values.lo >= 0 or values.hi <= 0:
        return [(1 if values.lo >= 0 else -1, [])]
    return [(1, [Guard(x, strict=True)]), (-1, [Guard(-x, strict=True)])]


def _invert(piece: Piece, core: Real, sign: int, threshold: Real, strict: bool) -> _Alternatives:
    """sign (core - threshold) > 0, or ≥ 0, as guards on the operands of the core."""
    operation, u, v = core.operation, as_real(core.operands[0]), as_real(core.operands[-1])
    assert isinstance(operation, Primitive)
    is_square = operation is MULTIPLY and shape_of(u) is shape_of(v)
    exponent = 2 if is_square else operation.exponent

    def beyond(x: Real, limit: Real) -> Guard:
        return Guard(x - limit if sign > 0 else limit - x, strict)

    if operation is DIVIDE:
        return [
            [*conditions, beyond(below * u, below * _times(threshold, v))] for below, conditions in _signs(piece, v)
        ]
    if exponent is not None and exponent % 2:
        return [[beyond(u, root(threshold, exponent))]]
    if exponent is not None or (operation.degree and piece.range_of(u).lo >= 0):  # the core is at least 0
        reachable = Guard(threshold, strict=strict if sign < 0 else not strict)
        if threshold.rational is not None and threshold.rational < 0:
            return [[]] if sign > 0 else []
        limit = threshold ** (1 / real(exponent) if exponent else operation.degree or 1)
        sides = [beyond(u, limit), beyond(-u, limit)] if exponent else [beyond(u, limit)]
        return [[reachable, *sides]] if sign < 0 else [[reachable.opposite()], *([reachable, side] for side in sides)]
    if (function := INCREASING.get(operation)) is None:
        raise _Unsolvable
    if function.defined_from is not None and not piece.range_of(u).lo >= function.defined_from:
        raise _Unsolvable
    inside = {
        direction: Guard(direction * (threshold - end), strict=True)
        for direction, end in zip((1, -1), function.image, strict=True)
        if end is not None
    }
    always = [[inside[sign].opposite()]] if sign in inside else []
    return [*always, [*inside.values(), beyond(u, function.inverse(threshold))]]


def _between(piece: Piece, guards: tuple[Guard, ...], lows: list[Real], highs: list[Real]) -> Iterator[Case]:
    for (low, highest), (high, lowest) in product(_extreme(piece, lows, 1), _extreme(piece, highs, -1)):
        if low is None or high is None:
            yield Case((*guards, *highest, *lowest), low, high)
        elif low.has_variables or high.has_variables:
            yield Case((*guards, *highest, *lowest, Guard(high - low, strict=True)), low, high)
        elif not (gap := piece.range_of(high - low)).hi <= 0:
            yield Case((*guards, *highest, *lowest), low, high if gap.lo >= 0 else maximum(low, high))


def _extreme(piece: Piece, limits: list[Real], sign: int) -> list[tuple[Real | None, list[Guard]]]:
    """Each limit that may be the greatest (for sign -1, the least), with guards that make it the first such."""
    contenders: list[Real] = []
    for limit in limits:
        gaps = piece.ranges_of([sign * (limit - other) for other in contenders]) if contenders else []
        if not any(gap.hi <= 0 for gap in gaps):
            contenders = [*(other for other, gap in zip(contenders, gaps, strict=True) if not gap.lo >= 0), limit]
    if len(constants := [limit for limit in contenders if not limit.has_variables]) > 1:
        contenders = [(maximum if sign > 0 else minimum)(*constants), *(x for x in contenders if x.has_variables)]
    return [
        (limit, [Guard(sign * (limit - other), strict=j < i) for j, other in enumerate(contenders) if j != i])
        for i, limit in enumerate(contenders)
    ] or [(None, [])]
