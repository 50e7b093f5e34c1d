"""Reading an expression as Σ coefficient · variable + constant."""

from typing import NamedTuple

from spaces.exact.graph import Node, in_order
from spaces.exact.number import Real, as_real, real
from spaces.exact.primitives import ADD, DIVIDE, MULTIPLY, NEGATE, SUBTRACT


class Affine(NamedTuple):
    """Coefficients are keyed by the `id` of their variable. They and the constant hold no variables."""

    coefficients: dict[int, Real]
    constant: Real


def affine_form(root: Real) -> Affine | None:
    """By one sweep from the root down, which is linear in the size of the graph however long the sum."""
    coefficients: dict[int, Real] = {}
    constant = real(0)
    factors = {id(root): real(1)}

    def push(node: Node, factor: Real) -> None:
        factors[id(node)] = factors[id(node)] + factor if id(node) in factors else factor

    for node in reversed(in_order([root], lambda node: not node.has_variables)):
        factor, operation = factors.get(id(node)), node.operation
        if factor is None:  # used only as a multiplier
            continue
        if not node.has_variables:
            constant += factor * as_real(node)
        elif operation is None:
            if factor.rational is None or factor.rational:
                coefficients[id(node)] = factor
        elif operation is NEGATE:
            push(node.operands[0], -factor)
        elif operation is ADD or operation is SUBTRACT:
            push(node.operands[0], factor)
            push(node.operands[1], factor if operation is ADD else -factor)
        elif operation is MULTIPLY and not node.operands[0].has_variables:
            push(node.operands[1], factor * as_real(node.operands[0]))
        elif (operation is MULTIPLY or operation is DIVIDE) and not node.operands[1].has_variables:
            scale = as_real(node.operands[1])
            push(node.operands[0], factor * scale if operation is MULTIPLY else factor / scale)
        else:
            return None
    return Affine(coefficients, constant)
