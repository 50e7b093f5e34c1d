"""Products rearranged so that whatever depends on the same variables is multiplied first.

((x - μ) / σ)² / 4 becomes (x - μ)² · ((1 / σ)² / 4). On a grid, most of that is then computed once for each axis. On a
box, nothing is divided by a wide product, which ball arithmetic would soon believe to hold zero.
"""

from math import prod

from spaces.exact.elementary import exp
from spaces.exact.graph import Node, in_order
from spaces.exact.number import Real, apply, as_real, real
from spaces.exact.primitives import DIVIDE, MULTIPLY, Primitive
from spaces.exact.transcendental import EXP
from spaces.symbolic.affine import is_constant
from spaces.symbolic.logarithms import multiplicands
from spaces.values import whole

_MAX_NODES = 200  # the work can be quadratic


def regrouped(expression: Real) -> Real:
    """An expression that equals this one wherever this is defined."""
    nodes = [node for node in in_order([expression], is_constant) if node.has_variables]
    if len(nodes) > _MAX_NODES or not any(map(_is_product, nodes)):
        return expression
    outermost = {id(expression), *(id(x) for node in nodes if not _is_product(node) for x in node.operands)}
    uses: dict[int, frozenset[int]] = {}
    image: dict[int, Real] = {}

    def new(node: Node) -> Real:
        return image.get(id(node), as_real(node))

    for node in nodes:
        uses[id(node)] = frozenset().union(*(uses.get(id(x), ()) for x in node.operands)) or frozenset([id(node)])
        if _is_product(node) and id(node) in outermost:
            groups: dict[frozenset[int], Real] = {}
            for base, exponent, is_rooted in multiplicands(as_real(node)):
                if base.operation is EXP and base.has_variables:
                    power = exp(Real(exponent) * new(base.operands[0]))
                elif exponent < 0 and not is_rooted:
                    power = (1 / new(base)) ** Real(-exponent)
                else:
                    power = _power(new(base), Real(exponent), is_rooted)
                key = uses.get(id(base), frozenset())
                groups[key] = groups.get(key, real(1)) * power
            image[id(node)] = prod((groups[key] for key in sorted(groups, key=len)), start=real(1))
        elif isinstance(node.operation, Primitive):
            image[id(node)] = apply(node.operation, *map(new, node.operands))
    return new(expression)


def _power(base: Real, exponent: Real, is_rooted: bool) -> Real:
    """base^exponent. A root that was squared must still refuse a negative base."""
    return (base**0.5) ** (2 * exponent) if is_rooted and whole(exponent) is not None else base**exponent


def _is_product(node: Node) -> bool:
    operation = node.operation
    return (
        operation is MULTIPLY or operation is DIVIDE or (isinstance(operation, Primitive) and bool(operation.exponent))
    )
