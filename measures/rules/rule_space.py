"""Predictive rules, and families of posteriors, as points: each is a continuous function of the history."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, combinations_with_replacement, count, islice
from typing import Any, Generic, TypeVar

from attrs import frozen
from more_itertools import is_sorted, map_reduce

from measures.data import Data
from measures.measure import Measure, probability_measures
from measures.rules.history import History, as_history
from measures.rules.protocols import Rule
from spaces.discrete import Discrete, Finite
from spaces.function_spaces import Functions, MapsInto
from spaces.products import Cylinder, Product, product
from spaces.splitting import split
from spaces.values import key_of
from tte.codes import decode_list, encode_list
from tte.errors import DomainError
from tte.gateway.calls import handed_over
from tte.names import Facts, Name
from tte.semidecision import Semidecision
from tte.space import Space, require_space
from tte.streams import Steps

__all__ = ["posterior_families", "predictive_rules"]

Value = TypeVar("Value")
Output = TypeVar("Output")

_BLOCK = 8


@frozen
class Histories(Space[History[Any], Cylinder]):
    """An element holds the histories that have one observation in each of its sides, and no others."""

    base: Space[Any, Any]

    def _tuples(self, size: int) -> Product[Any]:
        return product(*[self.base] * size)

    def encode(self, element: Cylinder) -> int:
        return 1 + encode_list(0 if side is None else self.base.encode(side) for side in element.sides)

    def decode(self, code: int) -> Cylinder:
        return Cylinder(tuple(self.base.decode(side) if side else None for side in decode_list(code - 1)))

    def includes(self, outer: Cylinder, inner: Cylinder) -> bool:
        def fits(big: Any, small: Any) -> bool:
            return big is None or (self.base.is_everything(big) if small is None else self.base.includes(big, small))

        return _can_pair(outer.sides, inner.sides, fits)

    def disjoint(self, first: Cylinder, second: Cylinder) -> bool:
        return not _can_pair(first.sides, second.sides, lambda a, b: None in (a, b) or not self.base.disjoint(a, b))

    def contains(self, element: Cylinder, point: History[Any]) -> Semidecision:
        if point.size != len(element.sides):
            return Semidecision.known(False)
        return Semidecision(
            lambda effort: _can_pair(
                element.sides, list(point), lambda side, x: side is None or self.base.contains(side, x).holds_at(effort)
            )
        )

    def describe(self, point: History[Any], effort: int) -> Iterator[Cylinder]:
        return self._tuples(len(point)).describe(tuple(point), effort) if point else iter([Cylinder(())])

    def rebuild(self, facts: Facts[Cylinder]) -> History[Any]:
        """A history in the first fact, which is all that running a rule on a set of histories needs."""
        sides = facts.first().sides
        history: History[Any] = History()
        for value in self._tuples(len(sides)).rebuild(Facts.partial([Cylinder(sides)])):
            history = history.including(value)
        return history

    def split(self, element: Cylinder | None, depth: int) -> Iterable[Cylinder]:
        if element is None:
            return self._by_size()
        sides = element.sides
        if not sides or (isinstance(self.base, Discrete) and None not in sides):
            return (element,)
        index = sides.index(None) if None in sides else depth % len(sides)
        pieces = split(self.base, sides[index], depth // len(sides))
        boxes = (Cylinder((*sides[:index], piece, *sides[index + 1 :])) for piece in pieces)
        return tuple(boxes) if isinstance(pieces, Sequence) else boxes

    def _by_size(self) -> Iterator[Cylinder]:
        base = self.base
        if isinstance(base, Finite):
            return map(Cylinder, chain.from_iterable(combinations_with_replacement(base.labels, k) for k in count()))
        if isinstance(base, Discrete):
            lists = filter(is_sorted, map(decode_list, count()))
            return (Cylinder(tuple(base.decode(code + 1) for code in codes)) for codes in lists)
        return (Cylinder((None,) * size) for size in count())


def _can_pair(firsts: Sequence[Any], seconds: Sequence[Any], fits: Callable[[Any, Any], bool]) -> bool:
    """Whether there is a perfect matching, by augmenting paths."""
    partner: dict[int, int] = {}

    def place(first: int, tried: set[int]) -> bool:
        for second in sorted(range(len(seconds)), key=partner.__contains__):
            if second not in tried and fits(firsts[first], seconds[second]):
                tried.add(second)
                if second not in partner or place(partner[second], tried):
                    partner[second] = first
                    return True
        return False

    return len(firsts) == len(seconds) and all(place(first, set()) for first in range(len(firsts)))


@frozen
class OfHistories(Functions[History[Any], Output]):
    """Where observations are discrete, each history is a subbasis element, so its facts are quick to list and find."""

    source: Histories
    target: Space[Output, Any]

    def name(self, point: Callable[[History[Any]], Output]) -> Name:
        """Each round goes on with the measures of the last, since those keep their work."""
        return super().name(
            _remembering(handed_over(point)) if callable(point) and isinstance(self.source.base, Discrete) else point
        )

    def describe(self, point: Callable[[History[Any]], Output], effort: int) -> Iterator[MapsInto | None]:
        if not isinstance(self.source.base, Discrete):
            return super().describe(point, effort)
        return islice(self._short_first(point, effort), 2 * effort)

    def _short_first(self, point: Callable[[History[Any]], Output], effort: int) -> Iterator[MapsInto | None]:
        for rank, element in enumerate(self.source.split(None, 0), 1):
            yield None
            with suppress(DomainError):  # the history may be impossible
                share = max(effort // (8 * rank), math.isqrt(effort))
                for image in self.target.describe(point(History(element.sides)), share):
                    yield None if image is None else MapsInto((element,), image)

    def rebuild(self, facts: Facts[MapsInto]) -> "NamedFunction[Output]":
        return NamedFunction(self, facts, super().rebuild(facts))


class NamedFunction(Generic[Output]):
    """A rule, or a family of posteriors, that is known by its name."""

    def __init__(
        self, space: OfHistories[Output], facts: Facts[MapsInto], general: Callable[[History[Any]], Output]
    ) -> None:
        self._space, self._facts = space, facts
        self._remembered = _remembering(self._on_counts if isinstance(space.source.base, Discrete) else general)
        self._blocks: dict[int, dict[Hashable, list[MapsInto]]] = {}

    def __call__(self, seen: Data) -> Output:
        return self._remembered(seen)

    def _on_counts(self, history: History[Any]) -> Output:
        images = partial(self._images, history, frozenset(history.tally()))
        return self._space.target.rebuild(Facts(images, self._facts.is_partial))

    def _images(self, history: History[Any], counts: Hashable, block: int) -> list[Any] | None:
        """What one block of codes says of a history. Each block is sorted by history once."""
        if block not in self._blocks:
            news = [self._facts.at(position) for position in range(_BLOCK * block, _BLOCK * (block + 1))]
            if news[0] is None:
                return None
            self._blocks[block] = map_reduce(chain.from_iterable(filter(None, news)), _one_history)
        facts, contains = self._blocks[block], self._space.source.contains
        broad = (fact for fact in facts.get(None, ()) if all(contains(d, history).holds_at(1) for d in fact.domain))
        return [fact.image for fact in chain(facts.get(counts, ()), broad)]

    def so_far(self, codes: int) -> Steps["NamedFunction[Output]"]:
        """The function as far as the first codes of its name tell. No question that it is asked then waits."""
        facts: list[MapsInto] = []
        for position, news in enumerate(islice(self._facts, codes), 1):
            facts += news
            if position % _BLOCK == 0:
                yield
        return self._space.rebuild(Facts.partial(facts))

    def __repr__(self) -> str:
        return "a function of the history, known by its name"


def _remembering(function: Callable[[History[Any]], Output]) -> Callable[[Data], Output]:
    """It looks at the whole history at once, since an engine watches what a rule asks only while it runs."""
    answers: dict[Hashable, Output] = {}

    def remembered(seen: Data) -> Output:
        history = as_history(seen)
        if (key := key_of(list(history.tally()))) not in answers:
            answers[key] = function(history)
        return answers[key]

    return remembered


def _one_history(fact: MapsInto) -> Hashable:
    """The counts of the one history that a fact is about, if there is just one."""
    if len(fact.domain) != 1 or None in fact.domain[0].sides:
        return None
    return frozenset(Counter(fact.domain[0].sides).items())


def predictive_rules(space: Space[Value, Any]) -> Space[Rule[Value], MapsInto]:
    """The predictive rules for observations in `space`."""
    return OfHistories(Histories(require_space(space)), probability_measures(space))


def posterior_families(
    space: Space[Value, Any],
) -> Space[Callable[[History[Value]], Measure[Measure[Value]]], MapsInto]:
    """The functions from the observations so far to a law for the directing measure."""
    return OfHistories(Histories(require_space(space)), probability_measures(probability_measures(space)))
