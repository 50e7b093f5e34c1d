"""Sufficient statistics, found by algebra: Σ wᵢ term(θ, dataᵢ) in a number of terms that does not grow with the data.

Suppose the term is r(θ) z^k, where z = Σⱼ mⱼ(data) φⱼ(θ). For k = 1 the sum is r Σⱼ (Σᵢ wᵢ mⱼ) φⱼ. For k = 2 it is
r φᵀGφ, where G is the Gram matrix of the mⱼ. Writing G = LDLᵀ keeps that a sum of squares, such as n (x̄ - μ)² + S,
whose sign interval arithmetic can see.
"""

import operator
from collections.abc import Sequence
from math import prod
from typing import TypeAlias

from flint import fmpq

from spaces.exact.graph import Node, dependents, in_order
from spaces.exact.number import Real, as_real, real
from spaces.exact.primitives import ADD, DIVIDE, MULTIPLY, NEGATE, SUBTRACT, Primitive
from spaces.symbolic.logarithms import Weighted, multiplicands, weighted_sum

_Vector: TypeAlias = list[fmpq]
_SumOfProducts: TypeAlias = list[tuple[_Vector, Real]]
"""Σ m(data) φ(θ), with m listed by row."""

_MAX_TERMS = 32
_MAX_GRAM_BITS = 1 << 13


class _Inseparable(Exception):
    pass


def collapse(
    term: Real, weights: Sequence[fmpq], columns: Sequence[tuple[Real, Sequence[Real]]]
) -> list[Weighted] | None:
    """Weighted terms, free of the columns, with the same sum. None if there are none, or the data are not rational."""
    table = {id(name): [x.rational for x in values if x.rational is not None] for name, values in columns}
    if any(len(column) < len(weights) for column in table.values()):
        return None
    powers = multiplicands(term)
    with_data = dependents([term, *(power.base for power in powers)], table)

    def separate(node: Node) -> _SumOfProducts:
        return _separate(node, table, with_data, [fmpq(1)] * len(weights))

    try:
        rest, cores, scales = real(1), [], list(weights)
        for base, exponent, is_rooted in powers:
            if id(base) not in with_data:
                rest *= base ** Real(exponent)
            elif is_rooted:
                return None
            elif len(core := separate(base)) == 1 and abs(exponent) <= 8 and (exponent > 0 or all(core[0][0])):
                scales = [scale * m ** int(exponent) for scale, m in zip(scales, core[0][0], strict=True)]
                rest *= core[0][1] ** int(exponent)
            else:
                cores.append((core, exponent))
        if len(cores) == 1 and cores[0][1] == 2 and (min(scales) >= 0 or max(scales) <= 0):
            return [(rest * form**2, weight) for form, weight in _squares(cores[0][0], scales)]
        return [(phi, _dot(weights, m)) for m, phi in separate(term)]
    except _Inseparable:
        return None


def _separate(root: Node, table: dict[int, _Vector], with_data: set[int], ones: _Vector) -> _SumOfProducts:
    found: dict[int, _SumOfProducts] = {}
    for node in in_order([root], lambda node: id(node) not in with_data):
        if id(node) not in with_data:
            found[id(node)] = [(ones, as_real(node))]
        elif id(node) in table:
            found[id(node)] = [(table[id(node)], real(1))]
        else:
            assert isinstance(node.operation, Primitive)
            found[id(node)] = _combine(node.operation, *(found[id(operand)] for operand in node.operands))
    return found[id(root)]


def _combine(operation: Primitive, x: _SumOfProducts, y: _SumOfProducts = []) -> _SumOfProducts:  # noqa: B006
    if operation is NEGATE:
        return [(m, -phi) for m, phi in x]
    if operation is ADD or operation is SUBTRACT:
        return _like_terms(x + (y if operation is ADD else _combine(NEGATE, y)))
    if operation is MULTIPLY:
        return _like_terms([(list(map(operator.mul, m, n)), phi * psi) for m, phi in x for n, psi in y])
    if operation is DIVIDE and len(y) == 1 and all(y[0][0]):
        return [(list(map(operator.truediv, m, y[0][0])), phi / y[0][1]) for m, phi in x]
    if operation.exponent is not None and operation.exponent <= 8:
        power = x
        for _ in range(operation.exponent - 1):
            power = _combine(MULTIPLY, power, x)
        return power
    raise _Inseparable


def _like_terms(terms: _SumOfProducts) -> _SumOfProducts:
    distinct: _SumOfProducts = []
    for m, phi in terms:
        index = next((index for index, (n, _) in enumerate(distinct) if m == n), None)
        if index is None:
            distinct.append((m, phi))
        else:
            distinct[index] = m, distinct[index][1] + phi
    if len(distinct) > _MAX_TERMS:
        raise _Inseparable
    return distinct


def _dot(*vectors: Sequence[fmpq]) -> fmpq:
    total = fmpq(0)
    for row in zip(*vectors, strict=True):
        total += prod(row)
        if total.height_bits() > _MAX_GRAM_BITS:
            raise _Inseparable
    return total


def _squares(core: _SumOfProducts, scales: _Vector) -> list[Weighted]:
    """Forms and weights with Σ weight form² = Σ scale core². G is semidefinite, so a zero pivot has a zero row."""
    vectors, phis = zip(*sorted(core, key=lambda term: not term[1].has_variables), strict=True)
    gram = [[_dot(scales, m, n) for n in vectors] for m in vectors]
    squares = []
    for k in range(len(gram)):
        if pivot := gram[k][k]:
            row = [entry / pivot for entry in gram[k]]
            squares.append((weighted_sum((phi, share) for phi, share in zip(phis, row, strict=True) if share), pivot))
            gram = [[entry - line[k] * share for entry, share in zip(line, row, strict=True)] for line in gram]
    return squares
