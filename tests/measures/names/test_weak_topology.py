"""Lemma 1: measures are points, and a measure that is rebuilt from its name combines its facts."""

import math
from fractions import Fraction as F
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from measures import MassAbove, bernoulli, categorical, dirac, geometric, mixture, probability_measures, uniform
from spaces import BITS, CANTOR, INTEGERS, REALS, Cylinder, Open, OpenInterval, above, below, between, finite, pi, real
from tests.measures.names.support import bare, check, told
from theorems import distribution_of
from tte import BadInput, InvalidName
from tte.laws import check_space, disguises, open_sets

HALF_ATOM = mixture([(1, dirac(real(0.5))), (1, uniform(0, 1))])


def interval(low, high):
    return OpenInterval(*(end if isinstance(end, float) else F(end) for end in (low, high)))


def lower(measure, *elements):
    return measure.lower_probability(Open.union(measure.space, elements)).at(8)


@pytest.mark.parametrize(
    ("space", "points"), [(BITS, [bernoulli(0.3), bernoulli(1)]), (REALS, [HALF_ATOM]), (INTEGERS, [geometric(0.5)])]
)
def test_measures_obey_the_laws_of_a_space(space, points):
    check_space(probability_measures(space), points, examples=2, candidates=40, seconds=60)


@given(open_sets(REALS, Open), st.fractions())
def test_every_union_of_intersections_has_a_code(open_set, bound):
    measures, element = probability_measures(REALS), MassAbove(open_set, bound)
    assert measures.decode(measures.encode(element)) == element


def test_every_fact_in_a_name_is_true():
    measures = probability_measures(INTEGERS)
    masses = {0: F(1, 4), 2: F(1, 2), -1: F(1, 4)}
    facts = [measures.decode(code) for code in islice(measures.name(categorical(masses)), 1500) if code]
    assert any(len(fact.open_set.clauses) > 1 for fact in facts)
    for fact in facts:
        inside = (mass for x, mass in masses.items() if any(set(clause) <= {x} for clause in fact.open_set.clauses))
        assert sum(inside) > fact.bound


def test_inclusion_is_exact_on_the_line():
    measures, overlapping = probability_measures(REALS), Open.union(REALS, [interval(0, 2), interval(1, 3)])
    whole, cracked = Open.union(REALS, [interval(0, 3)]), Open.union(REALS, [interval(0, 1), interval(1, 3)])
    assert measures.includes(MassAbove(overlapping, F(1, 3)), MassAbove(whole, F(1, 2)))
    assert not measures.includes(MassAbove(cracked, F(1, 3)), MassAbove(whole, F(1, 2)))
    assert not measures.includes(MassAbove(whole, F(1, 2)), MassAbove(whole, F(1, 3)))


def test_facts_add_over_disjoint_sets_but_not_over_overlapping_ones():
    line = told(REALS, ([interval(0, 1)], "0.3"), ([interval(1, 2)], "0.2"), ([interval("0.5", "1.5")], "0.4"))
    assert lower(line, interval(-1, 2)) == F(1, 2)
    assert lower(line, interval("0.2", 2)) == F(2, 5)
    labels = told(finite("abcd"), ("a", "0.1"), ("b", "0.2"), ("cd", "0.5"), ("c", "0.3"))
    assert (lower(labels, *"ab"), lower(labels, *"acd"), lower(labels, *"abc")) == (F(3, 10), F(3, 5), F(3, 5))
    cantor = told(CANTOR, ([Cylinder((1, 0))], "0.2"), ([Cylinder((1, 1, 0))], "0.3"), ([Cylinder((1, 1))], "0.1"))
    assert lower(cantor, Cylinder((1,))) == F(1, 2)
    assert lower(cantor, Cylinder((None, 1))) == F(3, 10)


def test_two_likely_sets_must_overlap():
    line = told(REALS, ([interval(-math.inf, 1)], "0.9"), ([interval(0, math.inf)], "0.7"))
    assert lower(line, interval(0, 1)) == F(3, 5)
    assert line.probability(~between(0, 1)).bounds(steps=4).hi < F(41, 100)


@pytest.mark.parametrize(
    ("space", "first", "second"),
    [
        (BITS, 0, 1),
        (REALS, interval(0, 1), interval(1, 2)),
        (CANTOR, Cylinder((0, 1)), Cylinder((0, 0, 1))),
        (CANTOR, Cylinder((None, 1)), Cylinder((None, 0))),
        (CANTOR, Cylinder((0, None, 1)), Cylinder((0, None, 0))),
    ],
)
def test_masses_over_one_are_refused_with_the_witness(space, first, second):
    with pytest.raises(InvalidName, match=r"names no probability measure.*1\.3.*> 0\.7.*> 0\.6"):
        lower(told(space, ([first], "0.6"), ([second], "0.7")), first)


@pytest.mark.parametrize("fact", [([0], 1), ([], 0)])
def test_a_fact_that_no_measure_meets_is_refused(fact):
    with pytest.raises(InvalidName, match="names no probability measure"):
        lower(told(BITS, fact), 0)


def test_only_measures_have_names():
    with pytest.raises(BadInput, match="is a Measure"):
        next(probability_measures(BITS).name(0.5))


@settings(max_examples=6)
@given(disguises(), st.fractions(F(1, 10), F(9, 10), max_denominator=20).filter(lambda q: q != F(1, 2)))
def test_any_name_gives_the_distribution_function(disguise, q):
    check(bare(HALF_ATOM, disguise).cdf(q), q / 2 + F(q > F(1, 2), 2), 0.05)


def test_an_atom_on_the_boundary_leaves_the_bounds_apart():
    known = bare(HALF_ATOM).probability(above(0.5)).bounds(steps=40)
    assert F(1, 5) < known.lo <= F(1, 4) and F(3, 4) <= known.hi < F(4, 5)


def test_names_reach_many_digits_and_far_atoms():
    assert bare(bernoulli(pi / 4)).probability({1}).digits(25) == "0.7853981633974483096156608"
    check(bare(categorical({0: 1, 10**9: 3})).probability({10**9}), F(3, 4), 1e-9)
    check(bare(categorical({"red": 1, "green": 3})).probability({"red"}), F(1, 4), 1e-9)
    check(bare(dirac(pi)).probability(below("3.14159265358979323847")), 1, 1e-3)


def test_measures_on_measures_have_names():
    mixing = bare(distribution_of(lambda tape: bernoulli(tape.draw(uniform(0, 1)))))
    assert mixing.space == probability_measures(BITS)
    check(mixing.mass_of({1}).cdf(0.3), F(3, 10), 0.1)
    check(mixing.mass_of({1}).mean(), F(1, 2), 0.3)
    check(mixing.probability(lambda nu: nu.probability({1}) ** 2 > 0.25), F(1, 2), 0.1)
