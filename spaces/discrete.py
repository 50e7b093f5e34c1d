"""Discrete spaces. The subbasis is the single points, so one fact is a whole name."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from attrs import frozen

from spaces.events import Predicate, as_predicate, complement
from spaces.opens import Open
from spaces.values import canonical
from tte.codes import decode_integer, encode_integer
from tte.errors import BadInput
from tte.names import Facts
from tte.semidecision import Semidecision
from tte.space import Space

__all__ = ["BITS", "INTEGERS", "NATURALS", "finite"]

Label = TypeVar("Label", bound=Hashable)


class Discrete(Space[Label, Label]):
    """A countable set: write `encode` and `decode`."""

    @abstractmethod
    def points(self) -> Iterator[Label]:
        """Each point once."""

    def includes(self, outer: Label, inner: Label) -> bool:
        return outer == inner

    def contains(self, element: Label, point: Label) -> Semidecision:
        return Semidecision.known(element == point)

    def describe(self, point: Label, effort: int) -> Iterator[Label]:
        yield canonical(point)

    def rebuild(self, facts: Facts[Label]) -> Label:
        return facts.first()

    def event_of(self, open_set: Open[Label, Label]) -> Predicate[Label]:
        if () in open_set.clauses:
            return complement(as_predicate(set()))
        return as_predicate({clause[0] for clause in open_set.clauses if len(set(clause)) == 1})

    def interior(self, event: Predicate[Any], effort: int) -> Open[Label, Label]:
        return Open.union(self, filter(event, islice(self.points(), effort)))


@frozen
class Finite(Discrete[Label]):
    labels: tuple[Label, ...]

    def points(self) -> Iterator[Label]:
        return iter(self.labels)

    def encode(self, element: Label) -> int:
        if element not in self.labels:
            raise BadInput(f"{element!r} is not one of {self.labels}")
        return 1 + self.labels.index(element)

    def decode(self, code: int) -> Label:
        return self.labels[(code - 1) % len(self.labels)]

    def interior(self, event: Predicate[Any], effort: int) -> Open[Label, Label]:
        return Open.union(self, filter(event, self.labels))


@frozen
class WholeNumbers(Discrete[int]):
    signed: bool

    def points(self) -> Iterator[int]:
        return self.subbasis()

    def encode(self, element: int) -> int:
        if not isinstance(element, int) or (element < 0 and not self.signed):
            raise BadInput(f"{element!r} is not {'an integer' if self.signed else 'a natural number'}")
        return 1 + (encode_integer(element) if self.signed else element)

    def decode(self, code: int) -> int:
        return decode_integer(code - 1) if self.signed else code - 1


def finite(labels: Iterable[Label]) -> Finite[Label]:
    """The discrete space of these labels. Their order fixes their codes."""
    distinct = tuple(dict.fromkeys(map(canonical, labels)))
    if not distinct:
        raise BadInput("a finite space needs at least one label")
    return Finite(distinct)


BITS = finite((0, 1))
NATURALS, INTEGERS = WholeNumbers(signed=False), WholeNumbers(signed=True)
