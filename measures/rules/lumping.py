"""Which histories can be merged: a traced rule reads the counts only through some linear forms, such as a sum.

The values of those forms are the state. Histories in equal states get equal predictions, now and ever after.
"""

from collections.abc import Sequence
from typing import TypeAlias

from flint import fmpq_mat

from spaces import Real
from spaces.exact.graph import Node, in_order
from spaces.exact.primitives import ADD, DIVIDE, MULTIPLY, NEGATE, SUBTRACT

Counts: TypeAlias = tuple[int, ...]


def strides(outputs: Sequence[Real], counts: Sequence[Real]) -> list[Counts]:
    """What one more of each count adds to the state."""
    width = len(counts)
    forms = {id(x): fmpq_mat(1, width, [int(x is other) for other in counts]) for x in counts}
    read = list(map(id, outputs))
    for node in in_order(outputs, lambda node: not node.has_variables):
        if node.has_variables and node.operands:
            if (form := _linear_part(node, forms)) is None:
                read += map(id, node.operands)
            else:
                forms[id(node)] = form
    distinct = {id(forms[key]): forms[key] for key in read if key in forms}
    rows, rank = fmpq_mat(len(distinct), width, [x for form in distinct.values() for x in form.entries()]).rref()
    whole = rows.numer_denom()[0].tolist()[:rank]
    return [tuple(int(row[column]) for row in whole) for column in range(width)]


def _linear_part(node: Node, forms: dict[int, fmpq_mat]) -> fmpq_mat | None:
    """A row of coefficients, up to a constant term. None if the node is not affine in the counts."""
    if any(operand.has_variables and id(operand) not in forms for operand in node.operands):
        return None
    first, last, operation = node.operands[0], node.operands[-1], node.operation
    left, right = forms.get(id(first)), forms.get(id(last))
    if operation is NEGATE and left is not None:
        return -left
    if operation in (ADD, SUBTRACT):
        right = -right if right is not None and operation is SUBTRACT else right
        return left if right is None else right if left is None else left + right
    if operation in (MULTIPLY, DIVIDE) and left is not None and last.rational is not None:
        return left * (last.rational if operation is MULTIPLY else 1 / last.rational)
    if operation is MULTIPLY and right is not None and first.rational is not None:
        return right * first.rational
    return None
