"""Affine forms: an expression read as Σ coefficient · term + constant."""

from collections.abc import Callable, Iterator, Sequence, Set
from itertools import filterfalse
from typing import NamedTuple

from spaces.exact.graph import Node, Symbol, in_order, symbol_of
from spaces.exact.number import Real, as_real, real
from spaces.exact.primitives import ADD, DIVIDE, MULTIPLY, NEGATE, SUBTRACT

_ONE, _MINUS_ONE = real(1), real(-1)


class Affine(NamedTuple):
    """Σ coefficient · variable + constant, where the coefficients and the constant hold no variables."""

    coefficients: dict[Symbol, Real]
    constant: Real


def is_constant(node: Node) -> bool:
    return not node.has_variables


def is_rational(node: Node) -> bool:
    return node.rational is not None


def linear_operands(node: Node, is_scalar: Callable[[Node], bool]) -> Sequence[tuple[Node, Real]] | None:
    """Operands with scalar weights, of which the node is the sum. None if its operation is not linear in that way."""
    operation = node.operation
    if operation is ADD or operation is SUBTRACT:
        return (node.operands[0], _ONE), (node.operands[1], _ONE if operation is ADD else _MINUS_ONE)
    if operation is NEGATE:
        return ((node.operands[0], _MINUS_ONE),)
    if operation is MULTIPLY or operation is DIVIDE:
        x, y = node.operands
        if is_scalar(y):
            return ((x, as_real(y) if operation is MULTIPLY else 1 / as_real(y)),)
        if operation is MULTIPLY and is_scalar(x):
            return ((y, as_real(x)),)
    return None


def linear_terms(root: Real, is_scalar: Callable[[Node], bool]) -> Iterator[tuple[Real, Real]]:
    """Terms with scalar coefficients, of which the root is the sum. Each term is a scalar, or is not linear.

    By one sweep from the root down, which is linear in the size of the graph however long the sum.
    """
    coefficients = {id(root): _ONE}
    for node in reversed(in_order([root], is_scalar)):
        if (coefficient := coefficients.get(id(node))) is None:  # it is only a weight, or lies inside a term
            continue
        if is_scalar(node) or (operands := linear_operands(node, is_scalar)) is None:
            yield as_real(node), coefficient
            continue
        for operand, weight in operands:
            share = coefficient if weight is _ONE else -coefficient if weight is _MINUS_ONE else coefficient * weight
            coefficients[id(operand)] = coefficients[id(operand)] + share if id(operand) in coefficients else share


def affine_form(root: Real) -> Affine | None:
    """The expression as an affine form in its variables, or None if it is not one."""
    coefficients, constant = {}, real(0)
    for term, coefficient in linear_terms(root, is_constant):
        if not term.has_variables:
            constant += coefficient * term
        elif not term.is_variable:
            return None
        elif coefficient.rational != 0:
            coefficients[symbol_of(term)] = coefficient
    return Affine(coefficients, constant)


def largest_linear(roots: Sequence[Real], holding: Set[int]) -> list[Real]:
    """The largest subexpressions that are affine in some variables. `holding` is what `dependents` gives for those."""
    linear, found = set[int](), {id(root): root for root in roots}

    def is_scalar(node: Node) -> bool:
        return id(node) not in holding

    for node in filterfalse(is_scalar, in_order(roots, is_scalar)):
        are_linear = all(id(x) in linear or is_scalar(x) for x in node.operands)
        if node.is_variable or (are_linear and linear_operands(node, is_scalar)):
            linear.add(id(node))
        else:
            found.update((id(x), as_real(x)) for x in node.operands)
    return [node for key, node in found.items() if key in linear]


def affine_parts(
    roots: Sequence[Real], variables: Sequence[Real], is_scalar: Callable[[Node], bool] = is_constant
) -> list[list[Real]]:
    """The coefficients of these variables in each largest affine subexpression. The roots read them in no other way."""
    forms: dict[int, dict[Symbol, Real]] = {}
    largest = dict.fromkeys(map(id, roots))
    for node in in_order(roots, is_constant):
        if node.is_variable or not node.has_variables:
            forms[id(node)] = {symbol_of(node): _ONE} if node.is_variable else {}
        elif all(id(x) in forms for x in node.operands) and (operands := linear_operands(node, is_scalar)):
            form = forms[id(node)] = {}
            for operand, weight in operands:
                for symbol, slope in forms[id(operand)].items():
                    share = slope if weight is _ONE else weight * slope
                    form[symbol] = form[symbol] + share if symbol in form else share
        else:
            largest.update(dict.fromkeys(map(id, node.operands)))
    zero = real(0)
    return [[forms[key].get(symbol_of(x), zero) for x in variables] for key in largest if forms.get(key)]
