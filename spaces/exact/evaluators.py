"""One graph, several evaluators: on balls, on intervals, on complex boxes and on Taylor series."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from flint import acb, arb, arb_series

from spaces.exact.graph import Node, in_order, shape_of
from spaces.exact.intervals import NAN, Interval
from spaces.exact.precision import with_terms, working_precision
from spaces.exact.primitives import NotSmooth, Primitive
from spaces.exact.sources import Source
from tte.errors import BadInput

Value = TypeVar("Value")

SHALLOW = 6
"""How deep the fast lanes for small graphs may recurse."""

_UNARY, _OTHER_ARITY = -1, -2


class Program:
    """A graph as straight-line code, run at the working precision.

    `inputs` are the nodes whose values the caller gives: all variables, and any subexpression that it has cached.
    With `share`, subexpressions of the same shape are computed once. A register is reused once its value is dead.
    """

    def __init__(self, outputs: Sequence[Node], inputs: Sequence[Node] = (), *, share: bool = False) -> None:
        key: Callable[[Node], object] = shape_of if share else id
        slot = {key(node): index for index, node in enumerate(inputs)}
        given = set(slot)
        self.leaves: list[Node] = []
        inner: list[Node] = []
        for node in in_order(outputs, (lambda node: key(node) in given) if inputs else None):
            if key(node) not in slot:
                slot[key(node)] = len(inputs) + len(self.leaves)
                (inner if isinstance(node.operation, Primitive) else self.leaves).append(node)
        if any(leaf.is_variable for leaf in self.leaves):
            raise BadInput("a number from inside a sampler or a rule was used outside the run that made it")
        self.sources = [leaf.operation for leaf in self.leaves if isinstance(leaf.operation, Source)]
        self._fixed = len(inputs) + len(self.leaves)
        self._allocate(inner, slot, key, outputs)
        self._constants: dict[str, tuple[int, list[Any]]] = {}
        self._code: dict[str, list[Callable[..., Any]]] = {}

    def _allocate(
        self, inner: list[Node], slot: dict[object, int], key: Callable[[Node], object], outputs: Sequence[Node]
    ) -> None:
        """Assign registers from the last step to the first: a value lives from its last use back to its birth."""
        for node in inner:
            del slot[key(node)]
        free: list[int] = []
        self._registers = self._fixed

        def register_of(node: Node) -> int:
            register = slot.get(key(node))
            if register is None:
                if not free:
                    free.append(self._registers)
                    self._registers += 1
                register = slot[key(node)] = free.pop()
            return register

        self._outputs = [register_of(node) for node in outputs]
        self._primitives: list[Any] = []
        self._wiring: list[tuple[int, Any, int]] = []
        for node in reversed(inner):
            target = slot.pop(key(node))
            free.append(target)
            reads = tuple(map(register_of, node.operands))
            self._primitives.append(node.operation)
            if len(reads) == 2:
                self._wiring.append((target, reads[0], reads[1]))
            else:
                self._wiring.append((target, reads[0], _UNARY) if len(reads) == 1 else (target, reads, _OTHER_ARITY))
        self._primitives.reverse()
        self._wiring.reverse()

    def __len__(self) -> int:
        return len(self._wiring)

    def run(self, operations: Sequence[Callable[..., Value]], values: list[Value]) -> list[Value]:
        """Run with one function for each step, from the values of the inputs and then of the leaves."""
        registers: list[Any] = values + [None] * (self._registers - self._fixed)
        for operation, (target, first, second) in zip(operations, self._wiring, strict=True):
            if second >= 0:
                registers[target] = operation(registers[first], registers[second])
            elif second == _UNARY:
                registers[target] = operation(registers[first])
            else:
                registers[target] = operation(*(registers[read] for read in first))
        return [registers[output] for output in self._outputs]

    @property
    def primitives(self) -> Sequence[Primitive]:
        return self._primitives

    def _run_as(self, kind: str, leaf_value: Callable[[Node], Value], inputs: Sequence[Value]) -> list[Value]:
        if kind not in self._code:
            self._code[kind] = [getattr(primitive, kind) for primitive in self._primitives]
        bits, constants = self._constants.get(kind, (0, []))
        if bits != working_precision() or self.sources or kind == "series":
            constants = [leaf_value(leaf) for leaf in self.leaves]
            self._constants[kind] = working_precision(), constants
        return self.run(self._code[kind], [*inputs, *constants])

    def on_balls(self, *inputs: arb) -> list[arb]:
        """The fastest, for narrow inputs. A result that is not finite says nothing: ask `on_intervals`."""
        return self._run_as("ball", _leaf_ball, inputs)

    def on_intervals(self, *inputs: Interval) -> list[Interval]:
        """Encloses the values where they are defined. Raises `DomainError` if they provably are nowhere."""
        return self._run_as("interval", leaf_interval, inputs)

    def supposing(self, leaf_value: Callable[[Node], Interval]) -> list[Interval]:
        """What a program without inputs would give, if its leaves had these bounds."""
        return self.run([primitive.interval for primitive in self._primitives], [*map(leaf_value, self.leaves)])

    def on_boxes(self, *inputs: acb) -> list[acb]:
        """A finite result proves that the output is holomorphic on the boxes, and encloses it there."""
        return self._run_as("box", lambda leaf: acb(_leaf_ball(leaf)), inputs)

    def on_series(self, terms: int, *inputs: Sequence[arb]) -> list[list[arb]] | None:
        """Taylor coefficients from those of the inputs, or None unless every output is provably smooth there."""

        def expand() -> list[arb_series]:
            return self._run_as(
                "series", lambda leaf: arb_series([_leaf_ball(leaf)]), [arb_series(list(x)) for x in inputs]
            )

        return coefficients_of(expand, terms)


def coefficients_of(expand: Callable[[], list[arb_series]], terms: int) -> list[list[arb]] | None:
    """So many terms of each series, or None unless all are provably smooth."""
    try:
        outputs = [[series[k] for k in range(terms)] for series in with_terms(terms, expand)]
    except NotSmooth:
        return None
    return outputs if all(term.is_finite() for output in outputs for term in output) else None


def shallow_ball(node: Node, depth: int = SHALLOW) -> arb:
    """A small graph on balls, without the cost of a `Program`. Not finite if the graph goes deeper."""
    if node.rational is not None:
        return arb(node.rational)
    operation, operands = node.operation, node.operands
    if not isinstance(operation, Primitive):
        return _leaf_ball(node)
    if not depth:
        return NAN
    if len(operands) == 2:
        return operation.ball(shallow_ball(operands[0], depth - 1), shallow_ball(operands[1], depth - 1))
    if len(operands) == 1:
        return operation.ball(shallow_ball(operands[0], depth - 1))
    return operation.ball(*[shallow_ball(operand, depth - 1) for operand in operands])


def leaf_interval(leaf: Node) -> Interval:
    if leaf.rational is not None:
        return Interval.around(leaf.rational)
    assert isinstance(leaf.operation, Source)
    return leaf.operation.bounds()


def _leaf_ball(leaf: Node) -> arb:
    return leaf_interval(leaf).ball() if leaf.rational is None else arb(leaf.rational)
