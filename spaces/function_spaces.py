"""Spaces of continuous functions (footnote 3), and the open sets of a space as its functions into Sierpiński space.

A point is a plain Python function. To learn what it does on a whole set, it is run on a partial point: one of which
nothing is known except that it lies in that set.
"""

import math
from collections.abc import Callable, Iterator, Sequence, Sized
from functools import cache
from itertools import combinations_with_replacement
from typing import Any, Generic, TypeVar

from attrs import frozen

from spaces.opens import OpenSet
from spaces.sierpinski import SIERPINSKI
from spaces.splitting import split, tiles
from tte.budget import attempt
from tte.codes import decode_list, encode_list, pair, unpair
from tte.dovetailing import nth_of_each_forever
from tte.errors import BadInput, DomainError, InvalidName
from tte.names import Facts, NoSuchPoint
from tte.semidecision import Semidecision
from tte.space import Space, require_space

__all__ = ["MapsInto", "curry", "evaluate", "functions", "open_sets", "uncurry"]

Input = TypeVar("Input")
Other = TypeVar("Other")
Output = TypeVar("Output")
Result = TypeVar("Result")


@frozen
class MapsInto:
    """The functions that map the intersection of the elements in `domain` into the element `image`.

    On the real line a domain includes its ends. So it is compact if bounded, and this is the compact-open subbasis.
    """

    domain: tuple[Any, ...]
    image: Any


@frozen
class Functions(Space[Callable[[Input], Output], MapsInto], Generic[Input, Output]):
    source: Space[Input, Any]
    target: Space[Output, Any]

    def encode(self, element: MapsInto) -> int:
        domain = encode_list(self.source.encode(part) - 1 for part in element.domain)
        return 1 + pair(domain, self.target.encode(element.image) - 1)

    def decode(self, code: int) -> MapsInto:
        domain, image = unpair(code - 1)
        return MapsInto(tuple(self.source.decode(c + 1) for c in decode_list(domain)), self.target.decode(image + 1))

    def includes(self, outer: MapsInto, inner: MapsInto) -> bool:
        def holds_outer_domain(part: Any) -> bool:
            return self.source.is_everything(part) or any(self.source.includes(part, own) for own in outer.domain)

        return self.is_everything(outer) or (
            self.target.includes(outer.image, inner.image) and all(map(holds_outer_domain, inner.domain))
        )

    def is_everything(self, element: MapsInto) -> bool:
        return self.target.is_everything(element.image) or self._is_empty(element.domain)

    def _is_empty(self, domain: tuple[Any, ...]) -> bool:
        return any(self.source.disjoint(*two) for two in combinations_with_replacement(domain, 2))

    def contains(self, element: MapsInto, point: Callable[[Input], Output]) -> Semidecision:
        def lands_inside(domain: tuple[Any, ...], effort: int) -> bool | None:
            return self._is_empty(domain) or self._on(
                domain, point, effort, lambda value: self.target.contains(element.image, value).holds_at(effort)
            )

        def holds_at(effort: int) -> bool:
            """Split the domain until each piece lands inside. Depth first, so that a false claim fails soon."""
            pending, rest = [(element.domain[0] if element.domain else None, 0)], element.domain[1:]
            for _ in range(effort):
                piece, depth = pending.pop()
                if not lands_inside(rest if piece is None else (piece, *rest), effort):
                    pieces = split(self.source, piece, depth)
                    if depth >= effort.bit_length() or not isinstance(pieces, Sized):
                        return False
                    pending += ((smaller, depth + 1) for smaller in pieces)
                if not pending:
                    return True
            return False

        return Semidecision.known(True) if self.is_everything(element) else Semidecision(holds_at)

    def describe(self, point: Callable[[Input], Output], effort: int) -> Iterator[MapsInto | None]:
        for tile, share in tiles(self.source, effort):
            domain = () if tile is None else (tile,)
            images = self._images(domain, point, share + 4 * math.isqrt(effort))
            yield from (None if image is None else MapsInto(domain, image) for image in images or [None])

    def _images(self, domain: tuple[Any, ...], function: Callable[[Input], Output], effort: int) -> list[Any] | None:
        if self._is_empty(domain):
            return None
        return self._on(domain, function, effort, lambda value: list(self.target.describe(value, effort)))

    def _on(
        self, domain: tuple[Any, ...], function: Callable[[Input], Output], effort: int, ask: Callable[[Output], Result]
    ) -> Result | None:
        """Ask about the function's values all over the domain. None where it is undecided or undefined."""
        if not callable(function):
            raise BadInput(f"a point of a function space is a function, not {function!r}")
        try:
            return attempt(effort, lambda: ask(function(self.source.rebuild(Facts.partial(domain)))))
        except (DomainError, NoSuchPoint):
            return None
        except InvalidName:
            if len(domain) > 1:  # its parts may have no point in common
                return None
            raise

    def rebuild(self, facts: Facts[MapsInto]) -> Callable[[Input], Output]:
        def function(argument: Input) -> Output:
            @cache
            def outline(effort: int) -> list[Any]:
                return [element for element in self.source.describe(argument, effort) if element is not None][:4]

            def applies(part: Any, position: int) -> bool:
                """Most facts are about somewhere else, which a look at a few elements shows quickly."""
                if any(self.source.disjoint(part, near) for near in outline(4 + position.bit_length())):
                    return False
                return self.source.contains(part, argument).holds_at(16 + 4 * math.isqrt(position))

            @cache
            def at(position: int) -> Sequence[Any] | None:
                """Try the newest fact on the argument, and retry an older one, since more is known by now."""
                if (news := facts.at(position)) is None:
                    return None
                older = facts.at(nth_of_each_forever(position // 4) - 1) if position % 4 == 0 and position else None
                return [
                    fact.image
                    for fact in (*news, *(older or ()))
                    if all(applies(part, position + len(news)) for part in fact.domain)
                ]

            return self.target.rebuild(Facts(at, facts.is_partial))

        return function


def functions(source: Space[Input, Any], target: Space[Output, Any]) -> Functions[Input, Output]:
    """The continuous functions from `source` to `target`."""
    return Functions(require_space(source), require_space(target))


def evaluate(function_and_argument: tuple[Callable[[Input], Output], Input]) -> Output:
    """The computable map from product(functions(S, T), S) to T."""
    function, argument = function_and_argument
    return function(argument)


def curry(function: Callable[[tuple[Input, Other]], Output]) -> Callable[[Input], Callable[[Other], Output]]:
    """The computable map from functions(product(S, T), U) to functions(S, functions(T, U))."""
    return lambda first: lambda second: function((first, second))


def uncurry(function: Callable[[Input], Callable[[Other], Output]]) -> Callable[[tuple[Input, Other]], Output]:
    """The inverse of `curry`."""
    return lambda both: function(both[0])(both[1])


@frozen
class OpenSets(Space[OpenSet[Input], MapsInto]):
    """An open set has the names of its membership test."""

    tests: Functions[Input, Semidecision]

    def encode(self, element: MapsInto) -> int:
        return self.tests.encode(element)

    def decode(self, code: int) -> MapsInto:
        return self.tests.decode(code)

    def includes(self, outer: MapsInto, inner: MapsInto) -> bool:
        return self.tests.includes(outer, inner)

    def is_everything(self, element: MapsInto) -> bool:
        return self.tests.is_everything(element)

    def contains(self, element: MapsInto, point: OpenSet[Input]) -> Semidecision:
        return self.tests.contains(element, point.contains)

    def describe(self, point: OpenSet[Input], effort: int) -> Iterator[MapsInto | None]:
        return self.tests.describe(point.contains, effort)

    def rebuild(self, facts: Facts[MapsInto]) -> OpenSet[Input]:
        return OpenSet(self.tests.rebuild(facts))


def open_sets(space: Space[Input, Any]) -> OpenSets[Input]:
    """The lattice of open sets, with the Scott topology: a fact says that the set covers some compact one."""
    return OpenSets(functions(space, SIERPINSKI))
