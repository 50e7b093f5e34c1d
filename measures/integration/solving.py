"""Guards solved for one variable y: disjoint cases, in each of which y lies between two limits that are free of it.

A guard a·f(u) + b > 0, where only u holds y, becomes guards on u by inverting f. Each rewriting is an equivalence, ties
included, except that y = limit, and a = 0 for an `a` proved almost never zero, are dropped: they have no mass.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple, TypeAlias

from more_itertools import padded

from measures.integration.integral import Integral
from spaces.exact.elementary import maximum, minimum, root
from spaces.exact.graph import dependents, depends_on, shape_of
from spaces.exact.number import Real, as_real, real
from spaces.exact.primitives import DIVIDE, MULTIPLY, Primitive
from spaces.symbolic.affine import linear_terms
from spaces.symbolic.inverses import INCREASING
from spaces.symbolic.logarithms import multiplicands
from spaces.symbolic.rational import coefficients_in
from spaces.symbolic.signs import Guard, is_rarely_zero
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


def solve_for(integral: Integral, place: int) -> list[Case] | None:
    """The cases that make up the integral's guards and the side of its box, or None if some guard cannot be solved."""
    y, side = integral.axes[place].variable, integral.box[place]
    lows, highs = ([] if end is None else [Real(end)] for end in side)
    cases: list[Case] = []
    pending: list[tuple[list[Guard], tuple[Guard, ...], list[Real], list[Real]]] = [
        ([*integral.guards], (), lows, highs)
    ]
    try:
        for _ in range(_MAX_REWRITINGS):
            if not pending or len(cases) > _MAX_CASES:
                return None if pending else cases
            todo, free, lows, highs = pending.pop()
            if not todo:
                cases += _between(integral, free, lows, highs)
                continue
            guard, *todo = todo
            if not depends_on(guard.margin, y):
                if guard.verdict(integral.range_of(guard.margin)) is not False:
                    pending.append((todo, (*free, guard), lows, highs))
                continue
            slope, core, offset = _affine(guard.margin, y)
            if slope.rational == 0:
                pending.append(([Guard(offset, guard.strict), *todo], free, lows, highs))
                continue
            for sign, conditions in _signs(integral, slope):
                threshold = -offset / slope
                if core is not y:
                    alternatives = _invert(integral, core, sign, threshold, guard.strict)
                    pending += [([*conditions, *guards, *todo], free, lows, highs) for guards in alternatives]
                elif sign > 0:
                    pending.append(([*conditions, *todo], free, [*lows, threshold], highs))
                else:
                    pending.append(([*conditions, *todo], free, lows, [*highs, threshold]))
    except (_Unsolvable, DomainError):  # if a limit is undefined outright, the guards must speak for themselves
        pass
    return None


def intricacy(cases: list[Case]) -> int:
    """The number of cases and guards, as a measure of the work that they leave."""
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
    """The same as `_affine`, by completing the square. The caller proves that a is seldom zero."""
    if (coefficients := coefficients_in(margin, y, 2)) is None:
        raise _Unsolvable
    c, b, a = padded(coefficients, real(0), 3)
    return (b, y, c) if a.rational == 0 else (a, (y + b / (2 * a)) ** 2, c - b**2 / (4 * a))


def _times(x: Real, y: Real) -> Real:
    return real(0) if x.rational == 0 or y.rational == 0 else x * y


def _signs(integral: Integral, x: Real) -> list[tuple[int, list[Guard]]]:
    """The signs that x takes, each with the guards under which it does."""
    if x.rational is not None:
        return [(1 if x.rational > 0 else -1, [])]
    values = integral.range_of(x)
    if not (values.excludes_zero or all(is_rarely_zero(power.base, integral.side_of) for power in multiplicands(x))):
        raise _Unsolvable
    if values.lo >= 0 or values.hi <= 0:
        return [(1 if values.lo >= 0 else -1, [])]
    return [(1, [Guard(x, strict=True)]), (-1, [Guard(-x, strict=True)])]


def _invert(integral: Integral, core: Real, sign: int, threshold: Real, strict: bool) -> _Alternatives:
    """sign (core - threshold) > 0, or ≥ 0, as guards on the operands of the core."""
    operation, u, v = core.operation, as_real(core.operands[0]), as_real(core.operands[-1])
    assert isinstance(operation, Primitive)
    is_square = operation is MULTIPLY and shape_of(u) is shape_of(v)
    exponent = 2 if is_square else operation.exponent

    def beyond(x: Real, limit: Real) -> Guard:
        return Guard(x - limit if sign > 0 else limit - x, strict)

    if operation is DIVIDE:
        return [
            [*conditions, beyond(below * u, below * _times(threshold, v))] for below, conditions in _signs(integral, v)
        ]
    if exponent is not None and exponent % 2:
        return [[beyond(u, root(threshold, exponent))]]
    if exponent is not None or (operation.degree and integral.range_of(u).lo >= 0):  # the core is at least 0
        reachable = Guard(threshold, strict=strict if sign < 0 else not strict)
        if threshold.rational is not None and threshold.rational < 0:
            return [[]] if sign > 0 else []
        limit = threshold ** (1 / real(exponent) if exponent else operation.degree or 1)
        sides = [beyond(u, limit), beyond(-u, limit)] if exponent else [beyond(u, limit)]
        return [[reachable, *sides]] if sign < 0 else [[reachable.opposite()], *([reachable, side] for side in sides)]
    if (function := INCREASING.get(operation)) is None:
        raise _Unsolvable
    if function.defined_from is not None and not integral.range_of(u).lo >= function.defined_from:
        raise _Unsolvable
    inside = {
        direction: Guard(direction * (threshold - end), strict=True)
        for direction, end in zip((1, -1), function.image, strict=True)
        if end is not None
    }
    always = [[inside[sign].opposite()]] if sign in inside else []
    return [*always, [*inside.values(), beyond(u, function.inverse(threshold))]]


def _between(integral: Integral, guards: tuple[Guard, ...], lows: list[Real], highs: list[Real]) -> Iterator[Case]:
    for (low, highest), (high, lowest) in product(_extreme(integral, lows, 1), _extreme(integral, highs, -1)):
        if low is None or high is None:
            yield Case((*guards, *highest, *lowest), low, high)
        elif low.has_variables or high.has_variables:
            yield Case((*guards, *highest, *lowest, Guard(high - low, strict=True)), low, high)
        elif not (gap := integral.range_of(high - low)).hi <= 0:
            yield Case((*guards, *highest, *lowest), low, high if gap.lo >= 0 else maximum(low, high))


def _extreme(integral: Integral, limits: list[Real], sign: int) -> list[tuple[Real | None, list[Guard]]]:
    """Each limit that may be the greatest (for sign -1, the least), with guards that make it the first such."""
    contenders: list[Real] = []
    for limit in limits:
        gaps = integral.ranges_of([sign * (limit - other) for other in contenders]) if contenders else []
        if not any(gap.hi <= 0 for gap in gaps):
            contenders = [*(other for other, gap in zip(contenders, gaps, strict=True) if not gap.lo >= 0), limit]
    if len(constants := [limit for limit in contenders if not limit.has_variables]) > 1:
        contenders = [(maximum if sign > 0 else minimum)(*constants), *(x for x in contenders if x.has_variables)]
    return [
        (limit, [Guard(sign * (limit - other), strict=j < i) for j, other in enumerate(contenders) if j != i])
        for i, limit in enumerate(contenders)
    ] or [(None, [])]
