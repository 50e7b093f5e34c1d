"""Separation of variables: an expression written as Σⱼ φⱼ(θ) mⱼ(y), for parameters θ and data y.

That gives sufficient statistics: Σᵢ wᵢ term(θ, yᵢ) in a number of terms that does not grow with the data. Suppose the
term is r(θ) z^k, where z is separated. For k = 1 the sum is r Σⱼ (Σᵢ wᵢ mⱼ) φⱼ. For k = 2 it is r φᵀGφ, where G is the
Gram matrix of the mⱼ. Writing G = LDLᵀ keeps that a sum of squares, such as n (x̄ - μ)² + S, whose sign interval
arithmetic can see.
"""

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from math import prod
from typing import TypeVar

from attrs import frozen
from flint import fmpq

from spaces.exact.graph import Node, Shape, dependents, in_order, shape_of
from spaces.exact.number import Real, apply, as_real, real
from spaces.exact.primitives import ADD, DIVIDE, MULTIPLY, NEGATE, SUBTRACT
from spaces.exact.transcendental import LOG
from spaces.symbolic.derivatives import LOG_ABS
from spaces.symbolic.logarithms import Weighted, multiplicands, weighted_sum
from spaces.symbolic.matrices import ldl

_MAX_TERMS, _MAX_EXPONENT = 256, 8
_MAX_STATISTICS = 32
_MAX_GRAM_BITS = 1 << 13
_ONE = real(1)


@frozen
class _Rows:
    """A statistic, by its value at each row of a table."""

    values: list[fmpq]

    def __mul__(self, other: "_Rows") -> "_Rows":
        return _Rows([*map(operator.mul, self.values, other.values)])

    def __truediv__(self, other: "_Rows") -> "_Rows":
        if not all(other.values):
            raise _Inseparable
        return _Rows([*map(operator.truediv, self.values, other.values)])

    def __pow__(self, exponent: int) -> "_Rows":
        return _Rows([x**exponent for x in self.values])


_Statistic = TypeVar("_Statistic", Real, _Rows)


class _Inseparable(Exception):
    pass


def separate(root: Real, parameters: Sequence[Real], data: Sequence[Real]) -> list[tuple[Real, Real]] | None:
    """Pairs φ(θ), m(y) whose products sum to the root. None if it is not a small polynomial in such parts."""
    with_parameters, with_data = dependents([root], parameters), dependents([root], data)

    def leaf(node: Node) -> tuple[Real, Real] | None:
        if id(node) not in with_data:
            return as_real(node), _ONE
        return None if id(node) in with_parameters else (_ONE, as_real(node))

    try:
        return _separate(root, leaf, _MAX_TERMS)
    except _Inseparable:
        return None


def collapse(
    term: Real, weights: Sequence[fmpq], columns: Sequence[tuple[Real, Sequence[Real]]]
) -> list[Weighted] | None:
    """Weighted terms, free of the columns, with the same sum. None if there are none, or the data are not rational."""
    table = {id(name): _Rows([x.rational for x in values if x.rational is not None]) for name, values in columns}
    if any(len(column.values) < len(weights) for column in table.values()):
        return None
    powers, ones = multiplicands(term), _Rows([fmpq(1)] * len(weights))
    with_data = dependents([term, *(power.base for power in powers)], [name for name, _ in columns])

    def leaf(node: Node) -> tuple[Real, _Rows] | None:
        if id(node) not in with_data:
            return as_real(node), ones
        return (_ONE, table[id(node)]) if id(node) in table else None

    try:
        rest, cores, scales = real(1), [], _Rows(list(weights))
        for base, exponent, is_rooted in powers:
            if id(base) not in with_data:
                rest *= base ** Real(exponent)
                continue
            if is_rooted:
                return None
            (phi, m), *others = core = _separate(base, leaf, _MAX_STATISTICS)
            if not others and abs(exponent) <= _MAX_EXPONENT and (exponent > 0 or all(m.values)):
                rest, scales = rest * phi ** int(exponent), scales * m ** int(exponent)
            else:
                cores.append((core, exponent))
        if len(cores) == 1 and cores[0][1] == 2 and (min(scales.values) >= 0 or max(scales.values) <= 0):
            return [(rest * form**2, weight) for form, weight in _squares(cores[0][0], scales.values)]
        return [(phi, _dot(weights, m.values)) for phi, m in _separate(term, leaf, _MAX_STATISTICS)]
    except _Inseparable:
        return None


def _separate(
    root: Node, leaf: Callable[[Node], tuple[Real, _Statistic] | None], most: int
) -> list[tuple[Real, _Statistic]]:
    found: dict[int, list[tuple[Real, _Statistic]]] = {}
    for node in in_order([root], lambda node: leaf(node) is not None):
        pair = leaf(node)
        found[id(node)] = (
            [pair] if pair else _combine(node, found[id(node.operands[0])], found[id(node.operands[-1])], most)
        )
    return found[id(root)]


def _combine(
    node: Node, x: list[tuple[Real, _Statistic]], y: list[tuple[Real, _Statistic]], most: int
) -> list[tuple[Real, _Statistic]]:
    """The node's pairs, from those of its first and last operands."""

    def times(x: list[tuple[Real, _Statistic]], y: list[tuple[Real, _Statistic]]) -> list[tuple[Real, _Statistic]]:
        return _like_terms([(a**2 if a is b else a * b, m**2 if m is n else m * n) for a, m in x for b, n in y], most)

    operation: object = node.operation
    if operation is NEGATE or operation is SUBTRACT:
        return _like_terms((x if operation is SUBTRACT else []) + [(-phi, m) for phi, m in y], most)
    if operation is ADD:
        return _like_terms(x + y, most)
    if operation is MULTIPLY:
        return times(x, y)
    if (exponent := getattr(operation, "exponent", None)) and exponent <= _MAX_EXPONENT:
        return reduce(times, [x] * exponent) if len(x) > 1 else [(x[0][0] ** exponent, x[0][1] ** exponent)]
    psi, n = y[0]
    if operation is DIVIDE and len(y) == 1:
        return [(phi / psi, m / n) for phi, m in x]
    if operation in (LOG, LOG_ABS) and len(y) == 1 and isinstance(n, Real):
        return [(apply(LOG_ABS, psi), _ONE), (_ONE, apply(LOG_ABS, n))]
    raise _Inseparable


def _like_terms(terms: list[tuple[Real, _Statistic]], most: int) -> list[tuple[Real, _Statistic]]:
    keys: list[Shape | _Rows] = []
    distinct: list[tuple[Real, _Statistic]] = []
    for phi, m in terms:
        if (key := shape_of(m) if isinstance(m, Real) else m) in keys:
            distinct[keys.index(key)] = distinct[keys.index(key)][0] + phi, m
        elif len(keys) == most:
            raise _Inseparable
        else:
            keys.append(key)
            distinct.append((phi, m))
    return distinct


def _dot(*vectors: Sequence[fmpq]) -> fmpq:
    total = fmpq(0)
    for row in zip(*vectors, strict=True):
        total += prod(row)
        if total.height_bits() > _MAX_GRAM_BITS:
            raise _Inseparable
    return total


def _squares(core: list[tuple[Real, _Rows]], scales: Sequence[fmpq]) -> list[Weighted]:
    """Forms and weights with Σ weight form² = Σ scale core²."""
    phis, statistics = zip(*sorted(core, key=lambda pair: not pair[0].has_variables), strict=True)
    gram = [[_dot(scales, m.values, n.values) for n in statistics] for m in statistics]
    return [
        (weighted_sum((phi, share) for phi, share in zip(phis[k:], [fmpq(1), *slopes], strict=True) if share), pivot)
        for k, (pivot, slopes) in enumerate(ldl(gram))
        if pivot
    ]
