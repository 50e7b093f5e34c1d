"""Sums read as lists of terms, products as lists of powers, and the logarithm that turns one into the other.

A likelihood such as θ^300000000 (1 - θ)^700000000 is hopeless on a wide box. Its logarithm is tame.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple, TypeAlias

from flint import fmpq

from spaces.exact.elementary import exp, log
from spaces.exact.graph import Node, shape_of
from spaces.exact.number import Real, as_real, real
from spaces.exact.primitives import ADD, DIVIDE, MULTIPLY, NEGATE, POWER, SUBTRACT, Primitive
from spaces.exact.transcendental import EXP, LOG, LOG1P
from spaces.symbolic.affine import is_rational, linear_operands

Weighted: TypeAlias = tuple[Real, fmpq]
_Parts: TypeAlias = Iterable[tuple[Node, fmpq | int]]

_ONE, _MINUS_ONE = fmpq(1), real(-1)


class Power(NamedTuple):
    """base^exponent. If it came from under a root, it is defined only where the base is not negative."""

    base: Real
    exponent: fmpq
    is_rooted: bool = False


def summands(x: Real) -> list[Weighted]:
    """Terms with rational weights, whose sum is x. A term without variables is not opened."""
    return _flatten(x, _terms_of)


def multiplicands(x: Real) -> list[Power]:
    """Powers whose product is x. A base without variables is not opened."""
    powers = []
    for base, count in _flatten(x, _factors_of):
        degree = base.operation.degree if base.has_variables and isinstance(base.operation, Primitive) else None
        powers += rooted(as_real(base.operands[0]), count / degree) if degree else [Power(base, count)]
    return powers


def rooted(base: Real, exponent: fmpq) -> list[Power]:
    """A power of a base that must not be negative. Only a positive rational can safely be taken out of that."""
    if base.operation is MULTIPLY or base.operation is DIVIDE:
        left, right = map(as_real, base.operands)
        if any(side.rational is not None and side.rational > 0 for side in (left, right)):
            return rooted(left, exponent) + rooted(right, exponent if base.operation is MULTIPLY else -exponent)
    return [Power(base, exponent, is_rooted=True)]


def log_terms(x: Real) -> list[Weighted]:
    """The summands of log x, with like terms merged. Valid where every base of x is positive."""
    merged: dict[Hashable, Weighted] = {}
    for base, exponent, _ in multiplicands(x):
        for term, weight in summands(log_of_power(base)):
            term = log(1 + as_real(term.operands[0])) if term.operation is LOG1P else term
            if term.operation is LOG and (inner := term.operands[0]).operation is ADD:
                left, right = map(as_real, inner.operands)
                term = log(left - as_real(right.operands[0])) if right.operation is NEGATE else term
            _, before = merged.get(shape_of(term), (term, fmpq(0)))
            merged[shape_of(term)] = term, before + weight * exponent
    return list(merged.values())


def log_of_power(base: Real) -> Real:
    """log(base), cancelled against an outermost exp or real power."""
    if base.operation is EXP:
        return as_real(base.operands[0])
    if base.operation is POWER:
        return as_real(base.operands[1]) * log(as_real(base.operands[0]))
    return log(base)


def weighted_sum(terms: Iterable[Weighted]) -> Real:
    return sum((Real(weight) * term for term, weight in terms), real(0))


def _terms_of(node: Node) -> _Parts | None:
    operands = linear_operands(node, is_rational)
    return None if operands is None else [(x, weight.rational) for x, weight in operands if weight.rational is not None]


def _odds_against(node: Node) -> Real | None:
    """r, if this is a logistic probability or its complement. As 1 / (1 + r), either is free of cancellation."""
    is_complement = node.operation is SUBTRACT and node.operands[0].rational == 1
    share = node.operands[1] if is_complement else node
    if share.operation is DIVIDE and (terms := share.operands[1]).operation is ADD:
        for a, b in (terms.operands, terms.operands[::-1]):
            one, power = (a, b) if a.rational == 1 else (b, a)
            if one.rational == 1 and power.operation is EXP and shape_of(a) is shape_of(share.operands[0]):
                exponent = as_real(power.operands[0])
                return exp(exponent if (a is one) != is_complement else -exponent)
    return None


def _factors_of(node: Node) -> _Parts | None:
    operation = node.operation
    if (operation is DIVIDE or operation is SUBTRACT) and (odds := _odds_against(node)) is not None:
        return [(1 + odds, -1)]
    if operation is MULTIPLY or operation is DIVIDE:
        return zip(node.operands, (1, 1 if operation is MULTIPLY else -1), strict=True)
    if operation is NEGATE:
        return [(node.operands[0], 1), (_MINUS_ONE, 1)]
    if isinstance(operation, Primitive) and operation.exponent is not None:
        return [(node.operands[0], operation.exponent)]
    return None


def _flatten(root: Real, parts_of: Callable[[Node], _Parts | None]) -> list[Weighted]:
    """Push weights down to the nodes that have no parts. A shared node is opened once, after all of its users."""
    parts: dict[int, list[tuple[Node, fmpq | int]]] = {}
    users = {id(root): 1}
    stack: list[Node] = [root]
    while stack:
        node = stack.pop()
        if node.has_variables and (found := parts_of(node)) is not None:
            parts[id(node)] = list(found)
            for part, _ in parts[id(node)]:
                users[id(part)] = users.get(id(part), 0) + 1
                if users[id(part)] == 1:
                    stack.append(part)
    weights, leaves, stack = {id(root): _ONE}, [], [root]
    while stack:
        node = stack.pop()
        weight = weights.pop(id(node))
        if id(node) not in parts:
            leaves.append((as_real(node), weight))
        for part, share in reversed(parts.get(id(node), ())):
            weights[id(part)] = weights.get(id(part), 0) + weight * share
            users[id(part)] -= 1
            if not users[id(part)]:
                stack.append(part)
    return leaves
