"""Pushing histories forward, against the sum over a prior of finitely many dice."""

import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from measures import History, categorical, mixture
from measures.rules.forward_recursion import Lookahead
from spaces import real
from spaces.events import as_predicate
from spaces.exact.intervals import Interval
from spaces.exact.precision import steps_at
from tests.measures.moments.mixtures import run

FACES = range(4)
dice = st.lists(st.integers(0, 3), min_size=4, max_size=4).filter(lambda weights: weights[0])
priors = st.lists(dice.map(lambda die: [Fraction(weight, sum(die)) for weight in die]), min_size=1, max_size=3)


def by_counts(die, seen):
    return math.prod(real(die[face]) ** seen.count(face) for face in FACES)


def by_listing(die, seen):
    return math.prod(die[face] for face in seen)


@pytest.mark.parametrize("likelihood", [by_counts, by_listing])
@given(
    priors, st.lists(st.sets(st.sampled_from(FACES)), min_size=2, max_size=2), st.lists(st.integers(0, 1), max_size=5)
)
def test_words_in_overlapping_events(likelihood, prior, events, kinds):
    def rule(seen):
        return mixture([(likelihood(die, seen), categorical(dict(enumerate(die)))) for die in prior])

    balls = run(steps_at(100, Lookahead(rule, History([0]), list(map(as_predicate, events))).run(kinds)))
    assert len(balls) == len(kinds) + 1
    for length, ball in enumerate(balls):
        words = (
            die[0] * math.prod(sum(die[face] for face in events[kind]) for kind in kinds[:length]) for die in prior
        )
        enclosure = Interval.around(ball).enclosure()
        assert sum(words) / sum(die[0] for die in prior) in enclosure
        assert enclosure.width < 1e-12
