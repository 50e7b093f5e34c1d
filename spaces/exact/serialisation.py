"""A call on expression graphs as bytes, so that another process can make it.

Only data travel: operations by name, balls as mantissa and exponent, and a source as its bounds so far, which hold
for good. Users' code never does. In the reply, a node that came with the call stands for the caller's own, so that
variables and sources keep their identity. What cannot be put so is left to the caller.
"""

import io
import pickle
from collections.abc import Callable, Mapping, Sequence
from contextvars import Context
from functools import lru_cache, partial
from types import FunctionType
from typing import Any, Generic, TypeAlias, TypeVar

from attrs import define, field
from flint import arb, fmpq, fmpq_poly

from spaces.exact import primitives, special, transcendental
from spaces.exact.graph import Node, in_order
from spaces.exact.horner import polynomial_at
from spaces.exact.intervals import INFINITY, MINUS_INFINITY, NAN, Interval
from spaces.exact.number import Real, variable
from spaces.exact.precision import START_PRECISION, at_precision
from spaces.exact.primitives import Primitive
from spaces.exact.sources import Aim, Bounds, Source

Result = TypeVar("Result")

Recipe: TypeAlias = tuple[Callable[..., Any], tuple[Any, ...]]
Recipes: TypeAlias = Mapping[type, Callable[[Any], Recipe | None]]
"""How to rebuild the instances of further classes. None leaves one to `pickle`."""

_SHARED_PACKAGES = frozenset({"tte", "spaces", "measures", "flint", "builtins", "copyreg", "fractions"})


@define(eq=False)
class Parcel(Generic[Result]):
    """A `Job`: the call of one of the library's pure functions, whose result is never None.

    `recurring` are parts of the arguments that other parcels will hold too, and that a worker need build only once.
    """

    function: Callable[..., Result]
    arguments: tuple[object, ...]
    recipes: Recipes
    recurring: Sequence[object] = ()
    _originals: list[object] = field(init=False, factory=list)

    def run(self) -> Result:
        return self.function(*self.arguments)

    def pack(self) -> Callable[[], bytes | None] | None:
        try:
            common, shared = _pack(self.recurring, self.recipes, [])
            request, others = _pack((self.function, self.arguments, self.recipes), self.recipes, shared)
        except (pickle.PicklingError, TypeError, AttributeError, RecursionError):
            return None
        self._originals = shared + others
        return partial(_serve, common, request)

    def unpack(self, reply: bytes) -> Result:
        result: Result = _Unpacker(reply, self._originals).load()
        return result


def _pack(value: object, recipes: Recipes, sent: list[object]) -> tuple[bytes, list[object]]:
    """The bytes, and the objects that a reply may refer to. Those are packed again, for the worker to number alike."""
    packer = _Packer(stream := io.BytesIO(), recipes, sent)
    packer.dump(value)
    packer.dump(packer.originals)
    return stream.getvalue(), packer.originals


def _open(packed: bytes, received: list[object]) -> tuple[Any, list[object]]:
    unpacker = _Unpacker(packed, received)
    return unpacker.load(), unpacker.load()


@lru_cache(maxsize=8)
def _recurring(packed: bytes) -> list[object]:
    return _open(packed, [])[1]


def _serve(common: bytes, request: bytes) -> bytes | None:
    """A worker's reply, or None after any error: the caller then does the work, and meets the error if it is real."""

    def answer() -> bytes:
        shared = _recurring(common)
        (function, arguments, recipes), others = _open(request, shared)
        _ReplyPacker(stream := io.BytesIO(), recipes, shared + others).dump(function(*arguments))
        return stream.getvalue()

    try:  # a forked worker inherits the context of the step that started it, deadline and all
        return Context().run(at_precision, START_PRECISION, answer)
    except Exception:
        return None


class _Packer(pickle.Pickler):
    """What the other side holds already is referred to by its place in `known`."""

    def __init__(self, stream: io.BytesIO, recipes: Recipes, known: list[object]) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self.originals: list[object] = []
        self._recipes: Recipes = {
            Real: self._node_recipe,
            Source: self._source_recipe,
            Primitive: _operation_recipe,
            **recipes,
        }
        self._places = {id(value): place for place, value in enumerate(known)}
        self._listed = set(self._places)

    def persistent_id(self, value: object) -> int | None:
        return self._places.get(id(value))

    def reducer_override(self, value: Any) -> Any:
        if type(value) is arb:
            return _ball_recipe(value)
        if (find := self._recipes.get(type(value))) and (recipe := find(value)):
            self.originals.append(value)
            return recipe
        # A worker might know another definition by the same name.
        if isinstance(value, (type, FunctionType)) and value.__module__.partition(".")[0] not in _SHARED_PACKAGES:
            raise pickle.PicklingError(f"{value!r} is not the library's own")
        return NotImplemented

    def _node_recipe(self, node: Node) -> Recipe:
        """What lies beneath it is listed first, from the leaves up, so that a deep graph needs no deep recursion."""
        walk = in_order(node.operands, lambda other: id(other) in self._listed)
        beneath = [other for other in walk if id(other) not in self._listed]
        self._listed.update(map(id, beneath))
        return _node, (beneath, node.rational, node.operation, node.operands, node.traits)

    def _source_recipe(self, source: Source) -> Recipe:
        return _snapshot, (source.bounds(), source.is_exhausted)


class _ReplyPacker(_Packer):
    def _source_recipe(self, source: Source) -> Recipe:
        raise pickle.PicklingError("a copy of a new source could never be refined")


class _Unpacker(pickle.Unpickler):
    def __init__(self, packed: bytes, known: list[object]) -> None:
        super().__init__(io.BytesIO(packed))
        self._known = known

    def persistent_load(self, place: int) -> object:
        return self._known[place]


def _node(beneath: list[Node], *fields: Any) -> Real:
    return Real(*fields)


def _snapshot(known: Interval, is_exhausted: bool) -> Source:
    def refuse(aim: Aim) -> Bounds:
        raise LookupError("only the caller can refine this number")

    source = Source(refuse, known)
    source.is_exhausted = is_exhausted
    return source


def _ball_recipe(ball: arb) -> Recipe:
    if not ball.is_finite():
        return _unbounded, ((ball == INFINITY) - (ball == MINUS_INFINITY),)
    middle = tuple(map(int, ball.mid().man_exp()))
    return arb, (middle,) if ball.is_exact() else (middle, tuple(map(int, ball.rad().man_exp())))


def _unbounded(sign: int) -> arb:
    return (NAN, INFINITY, MINUS_INFINITY)[sign]


_OPERATIONS = {
    f"{module.__name__}.{name}": operation
    for module in (primitives, transcendental, special)
    for name, value in vars(module).items()
    for operation in (value.args if isinstance(value, partial) else [value])
    if isinstance(operation, Primitive)
}
_NAMES = {operation: name for name, operation in _OPERATIONS.items()}


def _operation_recipe(operation: Primitive) -> Recipe:
    if operation in _NAMES:
        return _named, (_NAMES[operation],)
    if operation.exponent is not None:
        return primitives.whole_power, (operation.exponent,)
    if operation.degree is not None:
        return transcendental.nth_root, (operation.degree,)
    if isinstance(operation.exact, fmpq_poly):
        return _polynomial, (operation.exact.coeffs(),)
    raise pickle.PicklingError(f"the operation {operation} has no name that a worker would know")


def _named(name: str) -> Primitive:
    return _OPERATIONS[name]


def _polynomial(coefficients: list[fmpq]) -> object:
    return polynomial_at(fmpq_poly(coefficients), variable()).operation
