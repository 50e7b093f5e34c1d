"""Random variables as points of a space (Definition 5, footnote 4).

A fact about a random variable says: on almost every tape that has these bits, its value lies in this subbasis element.
Its name is written by running it on finite tapes.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any, Generic, TypeAlias, TypeVar

from attrs import frozen

from measures.names.cells import Clause
from measures.names.finite_tape import Address, BitReader, FiniteTape
from measures.tape import Tape
from spaces.exact.number import Real
from tte.budget import attempt
from tte.codes import decode_integer, decode_list, encode_integer, encode_list, pair, unpair
from tte.errors import BadInput, Rejected
from tte.names import Facts
from tte.semidecision import Semidecision
from tte.space import Space, require_space

__all__ = ["Sampler", "Yields", "random_variables"]

Value = TypeVar("Value")
Result = TypeVar("Result")

Sampler: TypeAlias = Callable[[Tape], Value]
Bits: TypeAlias = tuple[tuple[Address, int], ...]


@frozen
class Yields:
    """The random variables whose value lies in `element` on almost every tape that has these bits."""

    bits: Bits
    element: Any


@frozen
class RandomVariables(Space[Sampler[Value], Yields], Generic[Value]):
    base: Space[Value, Any]

    def encode(self, element: Yields) -> int:
        bits = (pair(2 * at[-1] + bit, encode_list(map(encode_integer, at[:-1]))) for at, bit in element.bits)
        return 1 + pair(encode_list(bits), self.base.encode(element.element) - 1)

    def decode(self, code: int) -> Yields:
        listed, element = unpair(code - 1)
        bits = {
            (*map(decode_integer, decode_list(path)), place // 2): place % 2
            for place, path in map(unpair, decode_list(listed))
        }
        return Yields(tuple(bits.items()), self.base.decode(element + 1))

    def includes(self, outer: Yields, inner: Yields) -> bool:
        follows = set(inner.bits) <= set(outer.bits) and self.base.includes(outer.element, inner.element)
        return follows or self.is_everything(outer)

    def is_everything(self, element: Yields) -> bool:
        return self.base.is_everything(element.element)

    def contains(self, element: Yields, point: Sampler[Value]) -> Semidecision:
        def lands_inside(value: Value, effort: int) -> bool:
            return self.base.contains(element.element, value).holds_at(effort)

        def holds_at(effort: int) -> bool:
            """Depth first, so that a false claim fails soon."""
            pending, share = [element.bits], math.isqrt(effort)
            for _ in range(share):
                bits = pending.pop()
                inside, wanted = _run(point, bits, share, lands_inside)
                if not inside:
                    if wanted is None or len(bits) > len(element.bits) + share.bit_length():
                        return False
                    pending += _extended(bits, wanted)
                if not pending:
                    return True
            return False

        return Semidecision.known(True) if self.is_everything(element) else Semidecision(holds_at)

    def describe(self, point: Sampler[Value], effort: int) -> Iterator[Yields | None]:
        """Run the sampler on ever more bits, the fewest first."""
        pending: deque[Bits] = deque([()])
        for _ in range(effort):
            if not pending:
                return
            bits = pending.popleft()
            share = max(effort >> len(bits), 8 + len(bits) + effort.bit_length())
            elements, wanted = _run(point, bits, share, lambda value, effort: list(self.base.describe(value, effort)))
            yield from (None if element is None else Yields(bits, element) for element in elements or [None])
            if wanted is not None:
                pending += _extended(bits, wanted)

    def rebuild(self, facts: Facts[Yields]) -> "NamedVariable[Value]":
        return NamedVariable(self.base, facts)


def random_variables(space: Space[Value, Any]) -> RandomVariables[Value]:
    """The samplers with values in `space`. A run that breaks a `require` starts again on a fresh tape."""
    return RandomVariables(require_space(space))


def _run(
    sampler: Sampler[Value], bits: Bits, effort: int, ask: Callable[[Value, int], Result]
) -> tuple[Result | None, Address | None]:
    """What can be told of the value from these bits, and the bit to learn next: the earliest that was missed."""
    if not callable(sampler):
        raise BadInput(f"a random variable is a function of a tape, not {sampler!r}")
    missing: list[Address] = []
    first = FiniteTape(known := dict(bits), missing)

    def until_accepted() -> Result | None:
        for turn in range(effort):
            with suppress(Rejected):
                value = (first.split() if turn else first).run(sampler)
                if _is_settled(value):
                    missing.clear()
                return ask(value, effort)
        return None

    result = attempt(effort, until_accepted)
    return result, min(missing, key=lambda address: _lateness(address, known), default=None)


def _is_settled(value: object) -> bool:
    """Whether more bits could tell no more of it."""
    if isinstance(value, tuple):
        return all(map(_is_settled, value))
    return value.rational is not None if isinstance(value, Real) else isinstance(value, (int, float, str, Fraction))


def _lateness(address: Address, known: dict[Address, int]) -> int:
    """How far down the tree a bit is, and how many in a row just before it are known."""
    *path, position = address
    run = next(back for back in range(position + 1) if (*path, position - back - 1) not in known)
    return run + sum(-step if step < 0 else abs(decode_integer(step)) for step in path)


def _extended(bits: Bits, address: Address) -> list[Bits]:
    return [(*bits, (address, bit)) for bit in (0, 1)]


@frozen(eq=False, repr=False)
class NamedVariable(Generic[Value]):
    """A sampler rebuilt from its name. Since it reads its bits late, it reads them from `tape.split()`."""

    space: Space[Value, Any]
    facts: Facts[Yields]

    def __call__(self, tape: Tape) -> Value:
        reader = BitReader(tape.split())

        def on_this_tape(fact: Yields) -> Clause:
            return (fact.element,) if all(reader[address] == bit for address, bit in fact.bits) else ()

        return self.space.rebuild(self.facts.derive(on_this_tape))
