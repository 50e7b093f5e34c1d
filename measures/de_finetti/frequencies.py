"""The mixing measure of any open set, from frequencies. It is slow, but needs no continuity, so it always converges.

Let U be a union of intersections of conditions ν(A) > q, and let G be the set of sequences that meet the same
combination of conditions "A holds at least j of the first k terms". If ν is outside U, then each intersection has a
condition with ν(A) ≤ q, so G has probability at most δ = Σ max P(Binomial(k, q) ≥ j). Hence
χ(G) ≤ μ(U) + δ·(1 − μ(U)). As k grows with j/k a little above q, δ tends to 0 and χ(G) to at least μ(U).
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate, count
from typing import Any

from measures.de_finetti.cylinder_probabilities import Words
from measures.de_finetti.partition import Class, classes_of
from measures.names.joint_masses import Conditions, event_key, interior
from measures.names.mass_facts import intervals
from spaces.events import Predicate
from spaces.opens import Open
from spaces.real_line import REALS, OpenInterval
from tte.streams import Steps

_MOST_DRAWS = 1 << 12


def by_frequencies(words: Words, conditions: Conditions, effort: int) -> Steps[Fraction]:
    """Take ever more draws, while the words that share them among the classes have few letters in all."""
    events = {event_key(event): event for clause in conditions for event, _ in clause}
    shrunk = [_off_atoms(words, event, effort) for event in events.values()]
    classes = []
    for part in classes_of(words.space, shrunk):
        if (yield from words.lower([(part.event, 1)], effort)):
            classes.append(part)
    axes = list(events)
    clauses = [[(axes.index(event_key(event)), bound) for event, bound in clause] for clause in conditions]
    best = Fraction(0)
    for draws in _sizes():
        if not 0 < draws * math.comb(draws + len(classes) - 1, draws) <= 4 * effort or draws > _MOST_DRAWS:
            break
        law = yield from _law_of_counts(words, classes, draws, effort)
        for level in range(2, 2 * draws.bit_length() + 6):
            for union in (clauses, *([clause] for clause in clauses[:4] if len(clauses) > 1)):
                best = max(best, _bound(law, union, draws, Fraction(2, 3) ** level))
            if len(law) > 64:
                yield
        if sum(law.values()) <= best:  # a name has not told enough of words as long as these
            break
    return best


def _sizes() -> Iterator[int]:
    return (size << level for level in count() for size in ((1, 2, 3) if level == 0 else (2, 3)))


def _off_atoms(words: Words, event: Predicate[Any], effort: int) -> Predicate[Any]:
    """A name never accounts for an atom between two classes. So the cuts move inward, by less and less."""
    if not words.is_by_name or words.space != REALS:
        return event
    margin = Fraction(1, effort.bit_length() ** 2)
    parts = intervals(interior(REALS, event, effort))
    return REALS.event_of(Open.union(REALS, (OpenInterval(low + margin, high - margin) for low, high in parts)))


def _law_of_counts(
    words: Words, classes: Sequence[Class], draws: int, effort: int
) -> Steps[dict[tuple[int, ...], Fraction]]:
    """Lower bounds on the law of the numbers of draws in each event. By exchangeability one order stands for all."""
    law: dict[tuple[int, ...], Fraction] = {}
    for turn, shares in enumerate(_compositions(draws, len(classes)), 1):
        word = [(part.event, share) for part, share in zip(classes, shares, strict=True)]
        orders = math.prod(map(math.comb, accumulate(shares), shares))
        columns = zip(*(part.lies_in for part in classes), strict=True)
        hits = tuple(sum(share for share, inside in zip(shares, column, strict=True) if inside) for column in columns)
        law[hits] = law.get(hits, 0) + orders * (yield from words.lower(word, effort))
        if turn % 16 == 0:
            yield
    return law


def _compositions(total: int, parts: int) -> Iterator[tuple[int, ...]]:
    if parts == 1:
        yield (total,)
    else:
        yield from ((first, *rest) for first in range(total + 1) for rest in _compositions(total - first, parts - 1))


def _bound(
    law: dict[tuple[int, ...], Fraction], clauses: list[list[tuple[int, Fraction]]], draws: int, risk: Fraction
) -> Fraction:
    tests = [[(axis, *_threshold(draws, bound, risk)) for axis, bound in clause] for clause in clauses]
    tests = [test for test in tests if all(least <= draws for _, least, _ in test)]
    delta = sum(max((tail for _, _, tail in test), default=0) for test in tests)
    if delta >= 1:
        return Fraction(0)
    passed = (mass for hits, mass in law.items() if any(all(hits[i] >= j for i, j, _ in test) for test in tests))
    return (sum(passed, Fraction(0)) - delta) / (1 - delta)


@lru_cache(maxsize=4096)
def _threshold(draws: int, bound: Fraction, risk: Fraction) -> tuple[int, Fraction]:
    """The least j with P(Binomial(draws, q) ≥ j) ≤ risk, and that probability, for a short q at or above the bound."""
    scale = 1 << (4 + draws.bit_length())
    hit = math.ceil(bound * scale)
    if hit <= 0:
        return 1, Fraction(0)
    whole, term, tail = scale**draws, min(hit, scale) ** draws, 0
    for hits in range(draws, 0, -1):
        if (tail + term) * risk.denominator > whole * risk.numerator:
            return hits + 1, Fraction(tail, whole)
        tail, term = tail + term, term * hits * (scale - hit) // ((draws - hits + 1) * hit)
    return 1, Fraction(tail, whole)
