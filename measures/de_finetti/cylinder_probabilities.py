"""All that Theorem 3 asks of a sequence law: the probability that its first terms fall in given events, in turn.

For an exchangeable sequence these are the mixed moments of the directing measure: χ(A₁ × … × A_k × …) = E Π ν(A_i).
"""

import math
from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, combinations_with_replacement, groupby, islice, product, repeat
from typing import Any, Protocol, TypeAlias, runtime_checkable

from flint import arb
from more_itertools import distinct_permutations

import measures.summaries as summaries
from measures.names.cells import Clause
from measures.names.joint_masses import event_key, interior
from measures.names.lower_mass import told_terms, weigh, with_effort
from measures.valuation import HasMasses, Samples, Valuation
from measures.witness import NotExchangeable
from spaces.events import Predicate, complement
from spaces.exact.intervals import UNIT, Interval
from spaces.exact.number import Real
from spaces.exact.precision import at_precision, steps_at, working_precision
from spaces.opens import Open
from spaces.products import Cylinder, Sequences
from tte.errors import BadInput
from tte.streams import Steps

Word: TypeAlias = Sequence[tuple[Predicate[Any], int]]
"""Events, each with the number of terms in a row that must fall in it."""

_MOST_SHUFFLED = 64


@runtime_checkable
class HasWords(Protocol):
    def word(self, word: Word, effort: int, /) -> Steps[arb]:
        """A ball that holds the word's probability, aimed at the working precision."""


def letters(word: Word) -> list[Predicate[Any]]:
    return list(chain.from_iterable(repeat(event, times) for event, times in word))


def spelt(events: Sequence[Predicate[Any]]) -> Word:
    runs = (list(run) for _, run in groupby(events, event_key))
    return [(run[0], len(run)) for run in runs]


def word_key(word: Word) -> Hashable:
    return tuple((event_key(event), times) for event, times in word if times)


def lower_end(ball: arb) -> Fraction:
    return Fraction(max(Interval.around(ball).enclosure().lo, 0))


class Words:
    """The words of any sequence law: by its own method, by integrating its sampler, or from its name."""

    def __init__(self, law: Valuation) -> None:
        if not isinstance(law.space, Sequences):
            raise BadInput(f"expected the law of an infinite sequence, not a measure on {law.space!r}")
        self._law, self.space = law, law.space.base
        self.is_by_name = not isinstance(law, (HasWords, HasMasses, Samples))
        self._integrals: dict[Hashable, Real] = {}

    def ball(self, word: Word, effort: int) -> Steps[arb]:
        """The probability of a word. From a name it closes in only if the boundaries of the events have no mass."""
        word = [(event, times) for event, times in word if times]
        if not word:
            return arb(1)
        if isinstance(self._law, HasWords):
            return (yield from self._law.word(word, effort))
        events = letters(word)
        if self.is_by_name:
            lower, upper = (yield from self._by_name(events, effort)), Fraction(1)
            for index, event in enumerate(events):  # the sequences that leave the word here
                upper -= yield from self._by_name([*events[:index], complement(event)], effort)
            return Interval.between(lower, upper).ball()
        if (key := word_key(word)) not in self._integrals:
            self._integrals[key] = summaries.probability(
                self._law, lambda terms: all(event(terms[index]) for index, event in enumerate(events))
            )
        return (
            (yield from with_effort(self._integrals[key], min(working_precision(), effort), effort)).meet(UNIT).ball()
        )

    def lower(self, word: Word, effort: int) -> Steps[Fraction]:
        if self.is_by_name:
            return (yield from self._by_name(letters(word), effort))
        return at_precision(64, lower_end, (yield from steps_at(64, self.ball(word, effort))))

    def _by_name(self, events: Sequence[Predicate[Any]], effort: int) -> Steps[Fraction]:
        """The interior of an event here is a disjoint union of subbasis elements, and so a word is one of cylinders."""
        yield from weigh(self._law, Open(self._law.space, ()), effort)  # so that the name has told its terms
        keys = [event_key(event) for event in events]
        sides = {key: self._interior(event, effort) for key, event in dict(zip(keys, events, strict=True)).items()}
        choices = islice(product(*map(sides.__getitem__, keys)), 4 * effort)
        total = Fraction(0)
        for count, choice in enumerate(choices, 1):
            cylinder = Cylinder(tuple(clause[0] if clause else None for clause in choice))
            total += yield from weigh(self._law, Open.union(self._law.space, (cylinder,)), effort)
            if count % 16 == 0:
                yield
        return total

    def _interior(self, event: Predicate[Any], effort: int) -> Sequence[Clause]:
        """Clauses inside the event. Of an endless alphabet, only the terms that the name has spoken of are used."""
        if told := told_terms(self._law, self.space):
            return [(term,) for term in told if event(term)]
        return interior(self.space, event, 2 + math.isqrt(effort)).clauses

    def check_order(self, events: Sequence[Predicate[Any]], effort: int) -> Steps[None]:
        """Refute exchangeability, with a witness, if some short word is provably likelier than a shuffle of it."""
        for shuffles in _anagrams(len(events), 2 + effort.bit_length() // 4):
            found = []
            for shuffle in shuffles:
                word = [events[index] for index in shuffle]
                found.append((Interval.around((yield from self.ball(spelt(word), effort))), word))
            yield
            (likely, first), (unlikely, second) = max(found, key=lambda f: f[0].lo), min(found, key=lambda f: f[0].hi)
            if likely.lo > unlikely.hi:
                raise NotExchangeable(
                    f"the sequence is not exchangeable: its first terms lie in {first} with probability at least "
                    f"{float(likely.lo):.6g}, but in {second} with probability at most {float(unlikely.hi):.6g}"
                )


def _anagrams(symbols: int, longest: int) -> Iterator[list[tuple[int, ...]]]:
    for length in range(2, longest + 1):
        if length == 2 or symbols**length <= _MOST_SHUFFLED:
            bags = combinations_with_replacement(range(symbols), length)
            yield from (list(distinct_permutations(bag)) for bag in bags if bag[0] != bag[-1])


class WordMoments:
    """The moments of ν(A) are the words A, AA, AAA, …: a source for `UnitLaw`.

    An `eager` one works a little harder at each request. Otherwise it tells what it found when last told to `learn`.
    """

    def __init__(self, words: Words, event: Predicate[Any], *, eager: bool) -> None:
        self._words, self._event, self._eager = words, event, eager
        self._known, self._effort, self._checked = [arb(1)], 0, 0

    def moments(self, count: int) -> Steps[list[arb]]:
        if self._eager:
            yield from self.learn(count, max(self._effort + 8 + self._effort // 32, 32))
        return self._known[: count + 1]

    def learn(self, count: int, effort: int) -> Steps[None]:
        if effort <= self._effort:
            return
        if effort > 2 * self._checked:
            yield from steps_at(64, self._words.check_order((self._event, complement(self._event)), effort))
            self._checked = effort
        moments = [arb(1)]
        for power in range(1, count + 1):
            moments.append((yield from self._words.ball([(self._event, power)], effort)))
            if moments[-1].rad() > 0.25**power:  # too rough to be of use, as the rest would be
                break
            if power % 16 == 0:
                yield
        self._known, self._effort = moments, effort
