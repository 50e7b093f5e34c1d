"""Sierpiński space: "yes" and "not yet". Only {yes} is open, so its points are the semidecisions."""

from collections.abc import Iterator
from itertools import chain, islice

from attrs import frozen

from tte.errors import BadInput
from tte.names import Facts
from tte.semidecision import Semidecision
from tte.space import Space

__all__ = ["SIERPINSKI"]


@frozen
class Sierpinski(Space[Semidecision, bool]):
    """The element True is {yes}, and False is the whole space."""

    def encode(self, element: bool) -> int:
        return 1 if element else 2

    def decode(self, code: int) -> bool:
        return code % 2 == 1

    def includes(self, outer: bool, inner: bool) -> bool:
        return inner or not outer

    def is_everything(self, element: bool) -> bool:
        return not element

    def contains(self, element: bool, point: Semidecision) -> Semidecision:
        if not isinstance(point, Semidecision):
            raise BadInput(f"a point of Sierpiński space is a Semidecision, such as less(x, y), not {point!r}")
        return point if element else Semidecision.known(True)

    def describe(self, point: Semidecision, effort: int) -> Iterator[bool]:
        if self.contains(True, point).holds_at(effort):
            yield True

    def rebuild(self, facts: Facts[bool]) -> Semidecision:
        return Semidecision(lambda effort: any(chain.from_iterable(islice(facts, effort))))

    def dense_point(self, index: int) -> Semidecision:
        return Semidecision.known(index % 2 == 1)


SIERPINSKI = Sierpinski()
