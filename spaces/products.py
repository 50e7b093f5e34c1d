"""Finite and countable products (Example 1): ℝⁿ, ℝ^∞ and Cantor space. Their subbasis is the cylinders."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sized
from itertools import count, zip_longest
from operator import index as as_index
from typing import Any, Generic, TypeVar, overload

from attrs import frozen

from spaces.discrete import BITS
from spaces.splitting import split
from tte.budget import attempt
from tte.codes import decode_list, encode_list
from tte.errors import BadInput
from tte.gateway.calls import handed_over_unless_in_a_run
from tte.names import Facts
from tte.semidecision import Semidecision
from tte.space import Space, dense_point, require_space

__all__ = ["CANTOR", "Cylinder", "LazySequence", "product", "sequences"]

Point = TypeVar("Point")
Term = TypeVar("Term")
Term_co = TypeVar("Term_co", covariant=True)
First = TypeVar("First")
Second = TypeVar("Second")
Third = TypeVar("Third")


@frozen
class Cylinder:
    """The points whose i-th coordinate lies in `sides[i]`. None, like a coordinate past the last, is unconstrained."""

    sides: tuple[Any, ...]

    def side(self, index: int) -> Any:
        return self.sides[index] if index < len(self.sides) else None

    def constraints(self) -> Iterator[tuple[int, Any]]:
        return ((index, side) for index, side in enumerate(self.sides) if side is not None)


class LazySequence(Generic[Term_co]):
    """An infinite sequence. Each term is computed when it is first read, and then kept.

    `terms_in` is the space of its terms, where that should not be inferred from the first few.

    >>> squares = LazySequence(lambda n: n * n)
    >>> squares[12], squares[:4]
    (144, (0, 1, 4, 9))
    """

    __slots__ = ("_known", "_term", "terms_in")
    __contains__ = None  # the search might never end

    def __init__(self, term: Callable[[int], Term_co], terms_in: Space[Any, Any] | None = None) -> None:
        if not callable(term):
            raise BadInput(f"a sequence is made from a function of the index, not from {term!r}")
        self._term, self.terms_in = handed_over_unless_in_a_run(term), terms_in
        self._known: dict[int, Term_co] = {}

    @overload
    def __getitem__(self, index: int) -> Term_co: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Term_co, ...]: ...
    def __getitem__(self, index: int | slice) -> Term_co | tuple[Term_co, ...]:
        if isinstance(index, slice):
            if index.stop is None:
                raise BadInput("a slice of an infinite sequence needs an end")
            return tuple(self[i] for i in range(_position(index.start or 0), _position(index.stop), index.step or 1))
        index = _position(index)
        if index not in self._known:
            self._known.setdefault(index, self._term(index))
        return self._known[index]

    def __iter__(self) -> Iterator[Term_co]:
        return (self[index] for index in count())

    def __repr__(self) -> str:
        shown = next(index for index in count() if index == 8 or index not in self._known)
        return f"LazySequence({''.join(f'{self._known[index]!r}, ' for index in range(shown))}...)"


def _position(index: int) -> int:
    if as_index(index) < 0:
        raise BadInput(f"an infinite sequence has no end to count back from, so no index {index}")
    return as_index(index)


class _Cylinders(Space[Point, Cylinder]):
    """What finite and countable products share. A coordinate that cannot be read yet is just not known yet."""

    @abstractmethod
    def factor(self, index: int, /) -> Space[Any, Any]: ...

    def encode(self, element: Cylinder) -> int:
        return 1 + encode_list(0 if s is None else self.factor(i).encode(s) for i, s in enumerate(element.sides))

    def _from_codes(self, codes: Iterable[int]) -> Cylinder:
        return Cylinder(tuple(self.factor(i).decode(code) if code else None for i, code in enumerate(codes)))

    def includes(self, outer: Cylinder, inner: Cylinder) -> bool:
        return self.disjoint(inner, inner) or all(
            self.factor(i).is_everything(side)
            if inner.side(i) is None
            else self.factor(i).includes(side, inner.side(i))
            for i, side in outer.constraints()
        )

    def disjoint(self, first: Cylinder, second: Cylinder) -> bool:
        return any(
            self.factor(i).disjoint(a if a is not None else b, b if b is not None else a)
            for i, (a, b) in enumerate(zip_longest(first.sides, second.sides))
            if a is not None or b is not None
        )

    def is_everything(self, element: Cylinder) -> bool:
        return all(self.factor(i).is_everything(side) for i, side in element.constraints())

    def contains(self, element: Cylinder, point: Any) -> Semidecision:
        def on_all_sides(effort: int) -> bool:
            return all(self.factor(i).contains(side, point[i]).holds_at(effort) for i, side in element.constraints())

        return Semidecision(lambda effort: bool(attempt(effort, lambda: on_all_sides(effort))))

    def _describe(self, point: Any, efforts: Iterable[int]) -> Iterator[Cylinder]:
        def sides(index: int, effort: int) -> list[Any]:
            return attempt(effort, lambda: list(self.factor(index).describe(point[index], effort))) or []

        return map(Cylinder, zip_longest(*(sides(index, effort) for index, effort in enumerate(efforts))))

    def _dense_coordinates(self, index: int) -> Callable[[int], Any]:
        indices = decode_list(index)
        return lambda i: dense_point(self.factor(i), indices[i] if i < len(indices) else 0)

    def _split_along(self, index: int, depth: int, element: Cylinder | None) -> Iterable[Cylinder]:
        whole = element or Cylinder(())
        before, after = tuple(map(whole.side, range(index))), whole.sides[index + 1 :]
        sides = split(self.factor(index), whole.side(index), depth)
        pieces = (Cylinder((*before, side, *after)) for side in sides)
        return list(pieces) if isinstance(sides, Sized) else pieces

    def _coordinates(self, facts: Facts[Cylinder]) -> Callable[[int], Any]:
        """Rebuilds any one coordinate. Whichever is read, a clash in the others that comes by is noticed."""
        latest: dict[int, Any] = {}

        def check(cylinder: Cylinder) -> None:
            for i, side in cylinder.constraints():
                if self.factor(i).disjoint(latest.get(i, side), side):
                    raise facts.contradiction(f"nothing fits every fact about coordinate {i}")
                latest[i] = side

        checked = facts.checked_by(check)
        return lambda i: self.factor(i).rebuild(checked.derive(lambda c: () if c.side(i) is None else (c.side(i),)))


@frozen
class Product(_Cylinders[Point]):
    factors: tuple[Space[Any, Any], ...]

    def factor(self, index: int) -> Space[Any, Any]:
        if index >= len(self.factors):
            raise BadInput(f"a product of {len(self.factors)} spaces has no coordinate {index}")
        return self.factors[index]

    def decode(self, code: int) -> Cylinder:
        return self._from_codes(decode_list(code - 1)[: len(self.factors)])

    def describe(self, point: Point, effort: int) -> Iterator[Cylinder]:
        if not isinstance(point, (tuple, list)) or len(point) != len(self.factors):
            raise BadInput(f"a point of this product is a tuple of {len(self.factors)} values, not {point!r}")
        return self._describe(point, [effort] * len(self.factors))

    def rebuild(self, facts: Facts[Cylinder]) -> Any:
        return tuple(map(self._coordinates(facts), range(len(self.factors))))

    def dense_point(self, index: int) -> Any:
        return tuple(map(self._dense_coordinates(index), range(len(self.factors))))

    def split(self, element: Cylinder | None, depth: int) -> Iterable[Cylinder | None]:
        if not self.factors:
            return (element,)
        turn, index = divmod(depth, len(self.factors))
        return self._split_along(index, turn, element)


@frozen
class Sequences(_Cylinders[LazySequence[Term]]):
    base: Space[Term, Any]

    def factor(self, index: int) -> Space[Term, Any]:
        return self.base

    def decode(self, code: int) -> Cylinder:
        return self._from_codes(decode_list(code - 1))

    def describe(self, point: LazySequence[Term], effort: int) -> Iterator[Cylinder]:
        """Early terms get the most effort, and the total is about effort · log(effort)."""
        if not isinstance(point, LazySequence):
            raise BadInput(f"a point of a sequence space is a LazySequence, not {point!r}")
        return self._describe(point, (effort // (index + 1) for index in range(effort)))

    def rebuild(self, facts: Facts[Cylinder]) -> LazySequence[Term]:
        return LazySequence(self._coordinates(facts), self.base)

    def dense_point(self, index: int) -> LazySequence[Term]:
        return LazySequence(self._dense_coordinates(index), self.base)

    def split(self, element: Cylinder | None, depth: int) -> Iterable[Cylinder]:
        """Each coordinate gets a turn infinitely often: the i-th at the depths 2ᵏ(2i + 1) - 1."""
        turn = ((depth + 1) & -(depth + 1)).bit_length() - 1
        return self._split_along((depth + 1) >> (turn + 1), turn, element)


@overload
def product(first: Space[First, Any], second: Space[Second, Any], /) -> Product[tuple[First, Second]]: ...
@overload
def product(
    first: Space[First, Any], second: Space[Second, Any], third: Space[Third, Any], /
) -> Product[tuple[First, Second, Third]]: ...
@overload
def product(*factors: Space[Any, Any]) -> Product[tuple[Any, ...]]: ...
def product(*factors: Space[Any, Any]) -> Product[Any]:
    """The space of tuples with one coordinate in each factor: ℝⁿ is `product(*[REALS] * n)`."""
    return Product(tuple(map(require_space, factors)))


def sequences(space: Space[Term, Any]) -> Sequences[Term]:
    """The space of infinite sequences, with the product topology."""
    return Sequences(require_space(space))


CANTOR = sequences(BITS)
