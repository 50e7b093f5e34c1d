"""Discrete spaces. The subbasis is the single points, so one fact is a whole name."""

from abc import abstractmethod
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from itertools import chain, dropwhile, islice
from operator import not_
from typing import Any, TypeVar

from attrs import frozen
from more_itertools import unique_everseen

from spaces.events import Among, Predicate, as_predicate, complement
from spaces.opens import Open
from spaces.values import canonical, key_of
from tte.codes import decode_integer, decode_list, encode_integer, encode_list
from tte.errors import BadInput, InvalidName
from tte.names import Facts
from tte.semidecision import Semidecision
from tte.space import Space

__all__ = ["BITS", "INTEGERS", "NATURALS", "STRINGS", "finite"]

Label = TypeVar("Label", bound=Hashable)

_CODES_CHECKED = 16
_LETTERS = 0x110000  # all of Unicode


class Discrete(Space[Label, Label]):
    """A countable set: write `encode` and `decode`."""

    @abstractmethod
    def points(self) -> Iterator[Label]:
        """Each point once."""

    def includes(self, outer: Label, inner: Label) -> bool:
        return outer == inner

    def disjoint(self, first: Label, second: Label) -> bool:
        return first != second

    def contains(self, element: Label, point: Label) -> Semidecision:
        return Semidecision.known(canonical(element) == canonical(point))

    def describe(self, point: Label, effort: int) -> Iterator[Label]:
        yield canonical(point)

    def rebuild(self, facts: Facts[Label]) -> Label:
        return facts.first()

    def point(self, name: Iterable[int]) -> Label:
        """A label is a plain value, so its name is read now: to the first fact, and a little way on for a clash."""
        facts = Facts.from_name(name, self.decode)
        label = self.rebuild(facts)
        for other in chain.from_iterable(islice(dropwhile(not_, facts), _CODES_CHECKED)):
            if other != label:
                raise InvalidName(f"the name contradicts itself: it says both {label!r} and {other!r}")
        return label

    def split(self, element: Label | None, depth: int) -> Iterable[Label]:
        return self.points() if element is None else (element,)

    def dense_point(self, index: int) -> Label:
        return self.decode(index + 1)

    def event_of(self, open_set: Open[Label, Label]) -> Predicate[Label]:
        if () in open_set.clauses:
            return complement(as_predicate(set()))
        return as_predicate({clause[0] for clause in open_set.clauses if len(set(clause)) == 1})

    def interior(self, event: Predicate[Any], effort: int) -> Open[Label, Label]:
        return Open.union(self, filter(event, islice(self.points(), effort)))


@frozen(slots=False)
class Finite(Discrete[Label]):
    """The labels are the user's own objects."""

    labels: tuple[Label, ...]

    def points(self) -> Iterator[Label]:
        return iter(self.labels)

    def encode(self, element: Label) -> int:
        if (place := self.place_of(element)) is None:
            raise BadInput(f"{element!r} is not one of {self.labels}")
        return 1 + place

    def place_of(self, value: object) -> int | None:
        """The index of the label that is the same observation."""
        value = canonical(value)
        with suppress(KeyError, TypeError):
            return self._places[key_of(value)]
        return next((place for place, label in enumerate(self.labels) if canonical(label) == value), None)

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        return {key_of(canonical(label)): place for place, label in enumerate(self.labels)}

    def describe(self, point: Label, effort: int) -> Iterator[Label]:
        yield self.decode(self.encode(point))

    def is_everything(self, element: Label) -> bool:
        return len(self.labels) == 1

    def split(self, element: Label | None, depth: int) -> Iterable[Label]:
        return self.labels if element is None else (element,)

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


@frozen
class Strings(Discrete[str]):
    """Letters are counted from "a", so that plain words have short codes."""

    def points(self) -> Iterator[str]:
        return unique_everseen(self.subbasis())

    def encode(self, element: str) -> int:
        if not isinstance(element, str):
            raise BadInput(f"{element!r} is not a string")
        return 1 + encode_list((ord(letter) - ord("a")) % _LETTERS for letter in element)

    def decode(self, code: int) -> str:
        return "".join(chr((letter + ord("a")) % _LETTERS) for letter in decode_list(code - 1))

    def interior(self, event: Predicate[Any], effort: int) -> Open[str, str]:
        if isinstance(event, Among) and event.inside:
            return Open.union(self, sorted(value for value in event.values if isinstance(value, str)))
        return Open.union(self, filter(event, islice(self.points(), effort)))


def _as_label(value: Any) -> Any:
    return value if isinstance(value, (float, Fraction, Decimal)) else canonical(value)


def finite(labels: Iterable[Label]) -> Finite[Label]:
    """The discrete space of these labels. Their order fixes their codes."""
    distinct = tuple(unique_everseen(map(_as_label, labels), lambda label: key_of(canonical(label))))
    if not distinct:
        raise BadInput("a finite space needs at least one label")
    if None in distinct:
        raise BadInput("None cannot be a label, as it stands for no news")
    return Finite(distinct)


BITS = finite((0, 1))
NATURALS, INTEGERS = WholeNumbers(signed=False), WholeNumbers(signed=True)
STRINGS = Strings()
