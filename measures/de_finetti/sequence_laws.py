"""Laws of sequences that know their words, and Theorem 3 backwards: draw ν, then draw from it forever."""

import math
from abc import abstractmethod
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

from flint import arb

import measures.names.by_name as by_name
from measures.de_finetti.cylinder_probabilities import Word, lower_end, spelt
from measures.de_finetti.partition import ANYTHING, classes_of
from measures.execution.sampled import Sampled
from measures.measure import Measure
from measures.names.joint_masses import event_key, plain
from measures.names.lower_mass import Stepwise, with_effort
from measures.names.weak_topology import WeakTopology
from measures.tape import Tape
from measures.valuation import Samples
from spaces.events import Among, Predicate, Region
from spaces.exact.intervals import UNIT
from spaces.exact.number import Numeric, Real, real
from spaces.exact.precision import START_PRECISION, steps_at, working_precision
from spaces.opens import HasEvents, Open
from spaces.products import Cylinder, LazySequence, sequences
from tte.errors import BadInput
from tte.space import Space
from tte.streams import Steps


class WordLaw(Stepwise):
    """An open set of sequences is a disjoint union of words, so its mass is their sum."""

    @property
    @abstractmethod
    def terms_in(self) -> Space[Any, Any]: ...

    @abstractmethod
    def word(self, word: Word, effort: int, /) -> Steps[arb]: ...

    @abstractmethod
    def sample(self, tape: Tape, /) -> LazySequence[Any]: ...

    @property
    def space(self) -> Space[Any, Any]:
        return sequences(self.terms_in)

    def weigh(self, open_set: Open[Any, Any], effort: int) -> Steps[Fraction]:
        if not isinstance(open_set.space.base, HasEvents):  # type: ignore[attr-defined]
            return Sampled(self.sample, self.space).lower_mass(open_set, effort)
        return (yield from steps_at(START_PRECISION + effort, self._sum_of_words(open_set, effort)))

    def _sum_of_words(self, open_set: Open[Any, Any], effort: int) -> Steps[Fraction]:
        """Split on one term at a time, into the classes that the remaining clauses can tell apart."""
        base, total = open_set.space.base, arb(0)  # type: ignore[attr-defined]
        waiting: list[tuple[list[Predicate[Any]], Sequence[tuple[Cylinder, ...]]]] = [([], open_set.clauses)]
        for turn in range(1, 64 * effort):
            if not waiting:
                break
            prefix, clauses = waiting.pop()
            if any(all(len(cylinder.sides) <= len(prefix) for cylinder in clause) for clause in clauses):
                total += (yield from self.word(spelt(prefix), effort)) if prefix else 1
            elif len(clauses) == 1:
                waiting.append(([*prefix, _event(base, clauses[0], len(prefix))], clauses))
            elif clauses:
                for event, lies_in in classes_of(base, [_event(base, clause, len(prefix)) for clause in clauses]):
                    waiting.append(
                        ([*prefix, event], [c for c, inside in zip(clauses, lies_in, strict=True) if inside])
                    )
            if turn % 64 == 0:
                yield
        return lower_end(total)


@lru_cache(maxsize=1024)
def _event_of(side: Open[Any, Any]) -> Predicate[Any]:
    event = side.as_event()
    return ANYTHING if event is None else event


def _event(base: Space[Any, Any], clause: tuple[Cylinder, ...], index: int) -> Predicate[Any]:
    sides = tuple(side for cylinder in clause if (side := cylinder.side(index)) is not None)
    return _event_of(Open(base, (sides,))) if sides else ANYTHING


def base_of(mixing: Measure[Any]) -> Space[Any, Any]:
    """S, for a measure on P(S)."""
    if not isinstance(mixing, Measure) or not isinstance(space := mixing.space, WeakTopology):
        raise BadInput(f"expected a measure on measures, such as a posterior, not {mixing!r}")
    return space.base


class ConditionallyIid(WordLaw):
    """χ(A₁ × … × A_k × …) = ∫ Π ν(A_i) dμ(ν)."""

    def __init__(self, mixing: Measure[Measure[Any]]) -> None:
        self._mixing = mixing
        self._moments: dict[Hashable, Real] = {}

    @cached_property
    def terms_in(self) -> Space[Any, Any]:
        return base_of(self._mixing)

    def sample(self, tape: Tape) -> LazySequence[Any]:
        directing, source = tape.draw(self._mixing), tape.split()
        return LazySequence(lambda index: source.part(index).draw(directing), self.terms_in)

    def word(self, word: Word, effort: int) -> Steps[arb]:
        powers: dict[Hashable, tuple[Predicate[Any], int]] = {}
        for event, times in word:
            if event is not ANYTHING:
                powers[event_key(event)] = event, times + powers.get(event_key(event), (event, 0))[1]
        if (key := frozenset((key, times) for key, (_, times) in powers.items())) not in self._moments:
            self._moments[key] = self._moment(list(powers.values()))
        return (yield from with_effort(self._moments[key], min(working_precision(), effort), effort)).meet(UNIT).ball()

    def _moment(self, word: Word) -> Real:
        events = [plain(self.terms_in, event) for event, _ in word]
        classes = classes_of(self.terms_in, events) if all(isinstance(e, (Region, Among)) for e in events) else []
        if len(classes) == 2:  # then it is a polynomial in one mass, whose law is quicker to come by
            first, second = classes
            runs = list(zip(first.lies_in, second.lies_in, (times for _, times in word), strict=True))
            if not all(inside or outside for inside, outside, _ in runs):
                return real(0)
            hits, misses = (
                sum(n for _, outside, n in runs if not outside),
                sum(n for inside, _, n in runs if not inside),
            )
            return self._mixing.mass_of(first.event).expectation(lambda mass: mass**hits * (1 - mass) ** misses)
        return self._mixing.expectation(
            lambda directing: math.prod((directing.probability(event) ** n for event, n in word), start=real(1))
        )

    # Integrating Lemma 3's sampler is far slower than summing words.

    def mass(self, event: Predicate[Any]) -> Real | None:
        return None if isinstance(self._mixing.valuation, Samples) else by_name.probability(self, event)

    def integral(self, function: Callable[[Any], Numeric]) -> Real | None:
        return None if isinstance(self._mixing.valuation, Samples) else by_name.expectation(self, function)

    def __repr__(self) -> str:
        return f"independent draws from one draw of {self._mixing!r}"
