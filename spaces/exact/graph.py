"""The expression graph. A leaf is a rational, a `Source` of bounds, or a variable. Nothing here recurses."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import TypeAlias
from weakref import ref

from flint import fmpq

from spaces.exact.intervals import Interval
from spaces.exact.primitives import Primitive
from spaces.exact.sources import Source
from tte.watchdog import check_deadline

HAS_VARIABLE, HAS_SOURCE = 1, 2
HAS_DEFERRED = 4  # a source whose formula is yet to be found
MAY_BE_UNDEFINED = 8  # a function of the variables has a domain, or a kink that could make a divisor zero


class Shape:
    """Stands for a way of computing a number: nodes with the same shape are equal. Compared by identity."""

    __slots__ = ("__weakref__", "_parts")

    def __init__(self, parts: Hashable = None) -> None:
        self._parts = parts  # freed with the shape, where Python unwinds a long chain without recursion


Symbol: TypeAlias = Shape
"""The shape of a variable, which no other node has."""


class Node:
    """Nodes are not hashable, since equality of reals is undecidable.

    Key a variable by `symbol_of`, and an expression by `shape_of`. `id` is only for the length of one walk.
    """

    __slots__ = ("_shape", "known", "operands", "operation", "precision", "rational", "traits")

    def __init__(
        self,
        rational: fmpq | None,
        operation: Primitive | Source | None = None,
        operands: tuple["Node", ...] = (),
        traits: int = 0,
    ) -> None:
        self.rational = rational
        self.operation = operation
        self.operands = operands
        self.traits = traits
        self.known: Interval | None = None  # the best bounds so far, on a node without variables
        self.precision = 0  # at which they were found
        self._shape: Shape | None = None

    @property
    def has_variables(self) -> bool:
        return bool(self.traits & HAS_VARIABLE)

    @property
    def is_variable(self) -> bool:
        return self.rational is None and self.operation is None


def in_order(roots: Iterable[Node], is_leaf: Callable[[Node], bool] | None = None) -> list[Node]:
    """The nodes, each once and after its operands. The walk does not look inside one for which `is_leaf` holds."""
    check_deadline()
    order: list[Node] = []
    seen: set[int] = set()
    stack: list[Node | None] = [*roots]
    stack.reverse()
    entered: list[Node] = []
    while stack:
        node = stack.pop()
        if node is None:
            order.append(entered.pop())
        elif id(node) not in seen:
            seen.add(id(node))
            if node.operands and not (is_leaf and is_leaf(node)):
                entered.append(node)
                stack.append(None)
                stack += node.operands[::-1]
            else:
                order.append(node)
    return order


def variables_of(roots: Iterable[Node]) -> list[Node]:
    """The variables in the roots, from left to right."""
    check_deadline()
    found: list[Node] = []
    seen: set[int] = set()
    stack = [*roots][::-1]
    while stack:
        if (node := stack.pop()).traits & HAS_VARIABLE and id(node) not in seen:
            seen.add(id(node))
            stack += node.operands[::-1]
            if node.operation is None:
                found.append(node)
    return found


def symbol_of(variable: Node) -> Symbol:
    return variable._shape or shape_of(variable)


def symbols_in(*roots: Node) -> frozenset[Symbol]:
    return frozenset(map(symbol_of, variables_of(roots)))


def depends_on(root: Node, variable: Node) -> bool:
    return any(other is variable for other in variables_of([root]))


def dependents(roots: Iterable[Node], variables: Iterable[Node]) -> set[int]:
    """The `id`s of these variables, and of every node of the roots that holds one of them."""
    found = set(map(id, variables))
    for node in in_order(roots, lambda node: not node.has_variables):
        if any(id(operand) in found for operand in node.operands):
            found.add(id(node))
    return found


# Not a WeakValueDictionary, whose entries are removed by Python code, in which an interrupt would be lost.
_shapes: dict[Hashable, ref[Shape]] = {}


def shape_of(root: Node) -> Shape:
    """Interned on demand, so that plain arithmetic does not pay for it."""
    if root._shape is None:
        for node in in_order([root], lambda node: node._shape is not None):
            node._shape = node._shape or _intern(node)
    assert root._shape is not None
    return root._shape


def _intern(node: Node) -> Shape:
    if node.is_variable:
        return Shape()
    parts: Hashable
    if node.rational is not None:
        parts = (int(node.rational.p), int(node.rational.q))
    else:
        parts = (node.operation, *(operand._shape for operand in node.operands))
    held = _shapes.get(parts)
    shape = held() if held else None
    if shape is None:
        shape = Shape(parts)
        _shapes[parts] = ref(shape, partial(_shapes.pop, parts))
    return shape
