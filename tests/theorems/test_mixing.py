"""Theorems 3 and 4 in both directions, on objects and on bare names."""

from collections import Counter
from fractions import Fraction as F
from itertools import cycle, islice

import mpmath
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from measures import (
    MassAbove,
    NotExchangeable,
    bernoulli,
    categorical,
    dirac,
    geometric,
    mixture,
    polya_urn,
    predictive_rules,
    probability_measures,
    uniform,
)
from spaces import BITS, CANTOR, REALS, Cylinder, LazySequence, Open, above, below, finite, real
from tests.measures.names.support import bare, check
from theorems import (
    de_finetti,
    distribution_of,
    exchangeable_law,
    posterior,
    posteriors_of,
    predictive_of,
    sequence_law,
)
from tte import BadInput, InvalidName
from tte.laws import disguises

UNIFORM, ABC = uniform(0, 1), finite("abc")
SEQUENCE_LAWS = probability_measures(CANTOR)
RULES = predictive_rules(BITS)
EXAMPLE_6 = distribution_of(lambda tape: bernoulli(tape.draw(UNIFORM)))


def three_colours(seen):
    return categorical({colour: 1 + seen.count(colour) for colour in "abc"}, space=ABC)


def urn_over(base):
    return lambda seen: mixture([(1, base), (seen.size, seen.empirical())])


def beta_cdf(a, b, x):
    with mpmath.workdps(30):
        return F(str(mpmath.betainc(mpmath.mpf(a), mpmath.mpf(b), 0, mpmath.mpf(x), regularized=True)))


@settings(max_examples=5)
@given(disguises(), st.integers(1, 3), st.integers(1, 3))
def test_theorem_3_on_any_name(disguise, a, b):
    mixing = de_finetti(bare(sequence_law(polya_urn(a, b)), disguise))
    check(mixing.mass_of({1}).cdf(0.3), beta_cdf(a, b, "0.3"), 0.4)
    check(mixing.mass_of({1}).mean(), F(a, a + b), 1e-6)


@settings(max_examples=2)
@given(disguises(), disguises())
def test_theorem_3_there_and_back_on_names(first, second):
    name = SEQUENCE_LAWS.name(sequence_law(polya_urn(1, 4)))
    again = exchangeable_law.on_names(BITS)(second(de_finetti.on_names(BITS)(first(name))))
    check(SEQUENCE_LAWS.point(again).probability(lambda x: x[0] == 1), F(1, 5), 0.35)


def test_a_joint_event_of_two_sets_over_three_outcomes():
    def both(nu):
        return nu.probability({"a"}) > 0.2 and nu.probability({"b"}) > 0.3

    mixing = de_finetti(sequence_law(three_colours))
    check(mixing.probability(both), F(1, 4), 0.15)  # the two marginals alone leave 0.36
    by_name = de_finetti(bare(sequence_law(three_colours))).probability(both).enclose(0.65, seconds=120)
    assert 0 < by_name.lo <= F(1, 4) <= by_name.hi


def test_polynomials_in_several_masses_are_exact():
    mixing = de_finetti(sequence_law(three_colours))
    check(mixing.expectation(lambda nu: nu.probability({"a"}) * (1 + nu.probability({"a", "b"})) / 2), F(7, 24), 1e-20)
    check(mixing.expectation(lambda nu: abs(nu.probability({"a"}) - 1)), F(2, 3), 0.05)


def test_a_union_of_open_sets_of_measures():
    either = Open.union(probability_measures(ABC), [MassAbove(Open.union(ABC, c), F(2, 5)) for c in "ab"])
    known = de_finetti(sequence_law(three_colours)).lower_probability(either).at(256)
    assert F(2, 5) < known <= 2 * F(9, 25) - F(1, 25)


def test_a_sequence_of_reals():
    mixing = de_finetti(sequence_law(urn_over(UNIFORM)))
    check(mixing.mass_of(below(0.5)).cdf(0.3), beta_cdf("0.5", "0.5", "0.3"), 0.02)
    two_sided = mixing.probability(lambda nu: nu.probability(below(0.5)) > 0.5 or nu.probability(above(0.5)) > 0.5)
    assert F(2, 5) < two_sided.bounds(steps=200).lo


def test_a_posterior_on_the_reals_has_a_name():
    check(bare(posterior(urn_over(UNIFORM), [0.3])).mass_of(below(0.5)).cdf(0.5), beta_cdf("1.5", "0.5", "0.5"), 0.9)


def test_a_sequence_of_reals_from_its_name():
    def constant(tape):
        value = real(F(1 + 2 * tape.bit(), 4))
        return LazySequence(lambda _: value, REALS)

    check(de_finetti(bare(distribution_of(constant))).mass_of(below(0.5)).cdf(0.4), F(1, 2), 0.2)


def test_the_blackwell_macqueen_urn_from_its_name():
    check(de_finetti(bare(sequence_law(urn_over(UNIFORM)))).mass_of(below(0.5)).cdf(0.5), F(1, 2), 0.3)


def test_a_set_of_reals_is_bounded_through_those_that_the_name_favours():
    check(de_finetti(bare(sequence_law(lambda seen: UNIFORM))).mass_of(below(0.3)).cdf(0.7), 1, 1e-3)


def test_labels_far_down_an_endless_alphabet():
    law = bare(sequence_law(lambda seen: categorical({colour: 1 + seen.count(colour) for colour in ("red", "blue")})))
    check(law.probability(lambda x: x[0] == x[1]), F(2, 3), 1e-3)
    check(de_finetti(law).mass_of({"red"}).cdf(0.3), F(3, 10), 0.3)


def test_a_name_may_spell_a_word_as_an_intersection():
    word = (Cylinder((1,)), Cylinder((None, 0)))
    law = SEQUENCE_LAWS.point(cycle([SEQUENCE_LAWS.encode(MassAbove(Open(CANTOR, (word,)), F(99, 100)))]))
    check(law.probability(lambda x: x[0] > x[1]), 1, 0.02)


def test_words_in_any_kind_of_event():
    mixing = de_finetti(exchangeable_law(distribution_of(lambda tape: uniform(0, 1 + tape.bit()))))
    check(mixing.mass_of(lambda x: x < 1).mean(), F(3, 4), 1e-6)
    assert F(5, 8) in mixing.expectation(lambda nu: nu.cdf(nu.cdf(1))).bounds(steps=8)
    coins = de_finetti(exchangeable_law(distribution_of(lambda tape: geometric(F(1 + 2 * tape.bit(), 4)))))
    check(coins.expectation(lambda nu: nu.probability({0, "a"}) * nu.probability({0})), F(5, 16), 1e-9)


def test_a_set_with_an_atom_on_its_boundary():
    """ν(0, ∞) is 0 or 1. A name never bounds it from above, so only the frequencies see it, and only from below."""

    def constant(tape):
        value = real(tape.bit())
        return LazySequence(lambda _: value, REALS)

    likely = de_finetti(bare(distribution_of(constant))).mass_of(above(0)).probability(above(0.25))
    known = likely.enclose(0.6, seconds=120)
    assert F(2, 5) <= known.lo <= F(1, 2) and known.hi == 1
    with_atom = urn_over(mixture([(1, dirac(real(0))), (1, uniform(-1, 1))]))
    check(de_finetti(sequence_law(with_atom)).mass_of(above(0)).cdf(0.3), beta_cdf("0.25", "0.75", "0.3"), 0.02)


def test_a_markov_chain_is_refused_with_the_witness():
    def chain(tape):
        flips, first = tape.split(), tape.bit()
        return LazySequence(lambda n: (first + sum(flips.part(i).draw(bernoulli(0.1)) for i in range(n))) % 2, BITS)

    for law in (distribution_of(chain), bare(distribution_of(chain))):
        with pytest.raises(NotExchangeable, match=r"at least 0\.04.*at most 0\.00"):
            de_finetti(law).mass_of({1}).cdf(0.5).enclose(0.01, seconds=120)


def test_a_transformer_refuses_a_stream_whose_masses_exceed_one():
    facts = (MassAbove(Open.union(CANTOR, [Cylinder((bit,))]), F(3, 5)) for bit in cycle((0, 1)))
    with pytest.raises(InvalidName, match="names no probability measure"):
        list(islice(de_finetti.on_names(BITS)(map(SEQUENCE_LAWS.encode, facts)), 100))


def test_theorem_3_backwards():
    def pattern(x):
        return x[:3] == (1, 1, 0)

    check(exchangeable_law(EXAMPLE_6).probability(pattern), F(1, 12), 1e-9)
    check(exchangeable_law(bare(EXAMPLE_6)).probability(pattern), F(1, 12), 0.5)
    check(de_finetti(exchangeable_law(EXAMPLE_6)).mass_of({1}).cdf(0.3), F(3, 10), 0.2)


def test_the_terms_of_a_sample_do_not_depend_on_the_order_of_reading():
    for law in (sequence_law(three_colours), exchangeable_law(EXAMPLE_6)):
        backwards = law.sample(5)
        assert tuple(reversed([backwards[index] for index in reversed(range(30))])) == law.sample(5)[:30]


def test_example_8_comes_full_circle():
    """Lemma 3 draws ν from the mixing measure, and the seed fixes it."""
    mixing = de_finetti(sequence_law(polya_urn(1, 1)))
    coarse, fine = (mixing.sample(3).probability({1}).enclose(width, seconds=120) for width in (0.3, 0.1))
    assert max(coarse.lo, fine.lo) <= min(coarse.hi, fine.hi)


def test_theorem_4_as_in_the_paper_agrees_with_the_closed_form():
    data = Counter({1: 3, 0: 7})
    for law in (posteriors_of(polya_urn(1, 1))(data), posterior(polya_urn(1, 1), data)):
        check(law.mass_of({1}).cdf(0.3), F("0.4304376612"), 1e-3)


@settings(max_examples=3)
@given(disguises())
def test_theorem_4_on_any_name_of_a_rule(disguise):
    rule = RULES.point(disguise(RULES.name(polya_urn(1, 1))))
    check(rule([1, 1, 0]).probability({1}), F(3, 5), 1e-4)
    check(posteriors_of(rule)([1]).mass_of({1}).cdf(0.5), F(1, 4), 0.6)
    law = SEQUENCE_LAWS.point(sequence_law.on_names(BITS)(disguise(RULES.name(polya_urn(1, 1)))))
    check(law.probability(lambda x: x[0] == x[1]), F(2, 3), 0.01)


def test_theorem_4_backwards():
    rule = predictive_of(lambda seen: posterior(polya_urn(2, 3), seen, shortcuts=False))
    check(rule([1, 1, 0]).probability({1}), F(1, 2), 1e-9)
    check(predictive_of(lambda seen: posterior(urn_over(UNIFORM), seen))([0.25]).cdf(0.5), F(3, 4), 1e-9)


@settings(max_examples=2)
@given(disguises(), disguises())
def test_theorem_4_there_and_back_on_names(first, second):
    name = RULES.name(polya_urn(1, 4))
    again = predictive_of.on_names(BITS)(second(posterior.on_names(BITS)(first(name))))
    check(RULES.point(again)([]).probability({1}), F(1, 5), 0.35)


def test_a_rule_on_the_reals_has_a_name():
    def shifted(seen):
        return dirac(seen.sum() + real(0), space=REALS) if seen.size else UNIFORM

    rule = predictive_rules(REALS).point(predictive_rules(REALS).name(shifted))
    check(rule([]).cdf(0.25), F(1, 4), 0.2)
    check(rule([0.5]).probability(above(-3)), 1, 0.2)


def test_bad_arguments_are_named():
    for call, message in (
        (lambda: de_finetti(UNIFORM), "infinite sequence"),
        (lambda: de_finetti(polya_urn(1, 1)), "infinite sequence"),
        (lambda: exchangeable_law(UNIFORM), "measure on measures"),
        (lambda: sequence_law(3), "function of the observations"),
        (lambda: predictive_of(lambda seen: UNIFORM)([]), "measure on measures"),
    ):
        with pytest.raises(BadInput, match=message):
            call()
