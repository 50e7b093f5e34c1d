"""Each route to the mixing measure by itself, against exact probabilities of finite mixtures."""

import math
from fractions import Fraction as F

from flint import arb, fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from measures.de_finetti.cylinder_probabilities import Words
from measures.de_finetti.frequencies import by_frequencies
from measures.de_finetti.mixed_moments import MassRange, by_mixed_moments
from measures.de_finetti.mixing_measure import DeFinetti
from measures.de_finetti.partition import classes_of
from measures.names.joint_masses import Exceeds
from measures.names.lower_mass import finish
from spaces import REALS, above, between, finite, sequences
from spaces.events import as_predicate

A, B, A_OR_C = (as_predicate(set(labels)) for labels in ("a", "b", "ac"))
TENTHS = st.integers(0, 10).map(lambda n: F(n, 10))
MEASURES = st.tuples(TENTHS, TENTHS).map(sorted).map(lambda c: {"a": c[0], "b": c[1] - c[0], "c": 1 - c[1]})


def mass(nu, event):
    return sum(share for label, share in nu.items() if event(label))


class FiniteMixture:
    """Independent draws from one of these measures, each equally likely."""

    space = sequences(finite("abc"))

    def __init__(self, measures):
        self.measures = measures

    def word(self, word, effort):
        yield
        total = F(sum(math.prod(mass(nu, e) ** n for e, n in word) for nu in self.measures), len(self.measures))
        return arb(fmpq(total.numerator, total.denominator))


@settings(max_examples=20)
@given(
    st.lists(MEASURES, min_size=1, max_size=3),
    st.lists(st.lists(st.builds(Exceeds, st.sampled_from([A, B, A_OR_C]), TENTHS), max_size=2), max_size=2),
)
def test_frequencies_never_overstate(measures, conditions):
    meets = [any(all(mass(nu, e) > q for e, q in clause) for clause in conditions) for nu in measures]
    assert finish(by_frequencies(Words(FiniteMixture(measures)), conditions, 48)) <= F(sum(meets), len(meets))


def test_frequencies_converge():
    words = Words(FiniteMixture([{"a": F(9, 20), "b": F(9, 20), "c": F(1, 10)}, {"a": F(1, 5), "c": F(4, 5)}]))
    conditions = [[Exceeds(A, F(1, 5)), Exceeds(B, F(1, 5))]]
    early, late = (finish(by_frequencies(words, conditions, effort)) for effort in (200, 2500))
    assert 0 < early < late <= F(1, 2) and late > F(1, 3)


@settings(max_examples=20)
@given(st.lists(MEASURES, min_size=1, max_size=3), TENTHS, TENTHS, TENTHS)
def test_mixed_moments_hold_the_open_box_and_its_closure(measures, low, high, top):
    low, high = min(low, high, F(9, 10)), max(low, high) + F(1, 10)
    known = finish(
        by_mixed_moments(Words(FiniteMixture(measures)), [MassRange(A, low, high), MassRange(A_OR_C, F(-1), top)], 64)
    )
    inside = sum(low < mass(nu, A) < high and mass(nu, A_OR_C) < top for nu in measures)
    touching = sum(low <= mass(nu, A) <= high and mass(nu, A_OR_C) <= top for nu in measures)
    assert known.enclosure().lo <= F(inside, len(measures)) and F(touching, len(measures)) <= known.enclosure().hi


def test_mixed_moments_converge():
    words = Words(FiniteMixture([{"a": F(9, 20), "b": F(9, 20), "c": F(1, 10)}, {"a": F(1, 20), "c": F(19, 20)}]))
    known = finish(by_mixed_moments(words, [MassRange(A, F(1, 5), F(2)), MassRange(B, F(1, 5), F(2))], 400)).enclosure()
    assert F(1, 2) in known and known.width < F(1, 20)


def test_classes_partition_the_line():
    events = [above(0), ~between(-1, 1), as_predicate({0})]
    classes = classes_of(REALS, events)
    for x in (F(n, 2) for n in range(-4, 5)):
        assert [part.lies_in for part in classes if part.event(x)] == [tuple(event(x) for event in events)]


@settings(max_examples=12)
@given(
    st.lists(MEASURES, min_size=1, max_size=3),
    st.lists(st.lists(st.builds(Exceeds, st.sampled_from([A, B, A_OR_C]), TENTHS), max_size=2), max_size=3),
)
def test_all_routes_together_never_overstate(measures, conditions):
    meets = [any(all(mass(nu, e) > q for e, q in clause) for clause in conditions) for nu in measures]
    lower = finish(DeFinetti(FiniteMixture(measures)).weigh_conditions(conditions, 64))
    assert lower <= F(sum(meets), len(meets))
