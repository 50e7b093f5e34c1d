"""Order events, as a rule on paths: `max` and `argmax` of k numbers fork into 2^(k-1) runs, for only k events.

Paths that differ only in how they order some numbers are replaced by the order that they share, if they make it up.
That is proved by counting: they are disjoint, and together they have as many linear extensions as the shared order.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, product
from operator import itemgetter
from typing import TypeAlias

from more_itertools import flatten, map_reduce

from measures.integration.integral import integral_of
from measures.integration.paths import SymbolicPath
from spaces.exact.graph import Shape, shape_of
from spaces.exact.number import Real, as_real, real
from spaces.exact.primitives import NEGATE, SUBTRACT
from spaces.symbolic.signs import Guard, is_rarely_zero

_Order: TypeAlias = frozenset[tuple[Shape, Shape]]
"""The pairs (greater, less). It is transitive."""


def merge_orders(paths: Sequence[SymbolicPath]) -> Iterator[SymbolicPath]:
    """Paths with the same sum."""

    def kind(path: SymbolicPath) -> Hashable:
        if len(path.guards) < 2 or len(path.plain_draws) < len(path.draws):
            return id(path)
        others = frozenset(guard for guard in path.guards if not _compared(guard))
        return tuple(path.draws.values()), shape_of(path.factor), others

    for group in map_reduce(paths, kind).values():
        yield from [merged] if len(group) > 1 and (merged := _merged(group)) else group


def _compared(guard: Guard) -> tuple[Real, ...]:
    """(x, y) if it says that x exceeds y, and both hold variables."""
    is_negated = guard.margin.operation is NEGATE
    margin = guard.margin.operands[0] if is_negated else guard.margin
    is_order = margin.operation is SUBTRACT and all(x.has_variables for x in margin.operands)
    return (*map(as_real, margin.operands[:: -1 if is_negated else 1]),) if is_order else ()


def _merged(paths: Sequence[SymbolicPath]) -> SymbolicPath | None:
    comparisons = [[*filter(None, map(_compared, path.guards))] for path in paths]
    numbers = {shape_of(x): x for pairs in comparisons for x in flatten(pairs)}
    orders = [_closure((shape_of(x), shape_of(y)) for x, y in pairs) for pairs in comparisons]
    shared, shares = frozenset.intersection(*orders), [*map(_share_of_extensions, orders)]
    if None in shares or sum(filter(None, shares)) != _share_of_extensions(shared):
        return None
    opposites = [frozenset((y, x) for x, y in order) for order in orders]
    if any(orders[i].isdisjoint(opposites[j]) for i, j in combinations(range(len(paths)), 2)):
        return None
    box = integral_of(paths[0]._replace(factor=real(1))).side_of
    if paths[0].has_free_variables or not all(is_rarely_zero(x - y, box) for x, y in combinations(numbers.values(), 2)):
        return None
    covers = [(x, y) for x, y in shared if not any((x, z) in shared and (z, y) in shared for z in numbers)]
    covers.sort(key=lambda pair: [*map([*numbers].index, pair)])
    others = (guard for guard in paths[0].guards if not _compared(guard))
    return paths[0]._replace(guards=(*others, *(Guard(numbers[x] - numbers[y], True) for x, y in covers)))


def _closure(pairs: Iterable[tuple[Shape, Shape]]) -> _Order:
    order = set[tuple[Shape, Shape]]()
    for x, y in pairs:
        order |= {*product([x, *(a for a, b in order if b is x)], [y, *(b for a, b in order if a is y)])}
    return frozenset(order)


def _share_of_extensions(order: _Order) -> Fraction | None:
    """The share of all total orders that extend it, by the hook length formula. None unless it is a forest."""
    for pairs in (order, frozenset((y, x) for x, y in order)):
        above = map_reduce(pairs, itemgetter(1), itemgetter(0))
        is_forest = all((x, y) in pairs or (y, x) in pairs for xs in above.values() for x, y in combinations(xs, 2))
        if is_forest and all(x is not y for x, y in pairs):
            return Fraction(1, math.prod(1 + below for below in Counter(x for x, _ in pairs).values()))
    return None
