"""Lemmas 2 and 3, on objects and on bare names."""

from collections import Counter
from contextlib import suppress
from fractions import Fraction as F
from itertools import chain, repeat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from examples.circle import CIRCLE
from measures import (
    Tape,
    Yields,
    bernoulli,
    categorical,
    dirac,
    geometric,
    mixture,
    polya_urn,
    probability_measures,
    random_variables,
    uniform,
)
from spaces import (
    BITS,
    CANTOR,
    INTEGERS,
    LOWER_REALS,
    NATURALS,
    REALS,
    SIERPINSKI,
    UPPER_REALS,
    LowerReal,
    OpenSet,
    UpperReal,
    below,
    cos,
    finite,
    functions,
    open_sets,
    pi,
    product,
    real,
)
from tests.measures.names.support import bare, check, told
from tests.tte.interrupts import after_each_interrupt
from theorems import distribution_of, sampler_of, sequence_law
from tte import BadInput, InvalidName, Semidecision
from tte.laws import disguises

UNIFORM = uniform(0, 1)
HALF_ATOM = mixture([(1, dirac(real(0.5))), (1, UNIFORM)])


def parity_of_flips(tape):
    flips = 0
    while not tape.bit():
        flips += 1
    return flips % 2


def sum_given_a_head(tape):
    total = tape.bit() + tape.bit()
    tape.require(total > 0)
    return total


@pytest.mark.parametrize(
    ("sampler", "event", "truth", "width"),
    [
        (parity_of_flips, {0}, F(2, 3), 1e-6),
        (sum_given_a_head, {2}, F(1, 3), 0.05),
        (lambda tape: tape.draw(geometric(0.25)), {0, 1}, F(7, 16), 0.2),
        (lambda tape: tape.draw(HALF_ATOM), below(0.6), F(4, 5), 0.05),
        (lambda tape: tape.draw(UNIFORM) + tape.draw(UNIFORM), below(0.5), F(1, 8), 0.2),
    ],
)
def test_lemma_2_by_tabulation_agrees_with_the_integrator(sampler, event, truth, width):
    check(distribution_of(sampler).probability(event), truth, 1e-9)
    check(distribution_of(sampler, shortcuts=False).probability(event), truth, width)


def test_a_negative_part_is_not_a_split():
    law = distribution_of(lambda tape: tape.part(-1).bit() ^ tape.split().bit(), shortcuts=False)
    check(law.probability({1}), F(1, 2), 1e-9)


def test_swallowed_exceptions_do_not_change_the_tabulated_law():
    def sampler(tape):
        total = 0
        with suppress(Exception):
            total = tape.bit() + tape.bit()
            tape.require(total > 0)
        return total

    check(distribution_of(sampler, INTEGERS, shortcuts=False).probability({2}), F(1, 3), 0.05)


def test_lemma_2_tabulates_a_random_measure():
    mixing = distribution_of(lambda tape: bernoulli(tape.draw(UNIFORM)), shortcuts=False)
    check(mixing.mass_of({1}).cdf(0.3), F(3, 10), 0.1)


def test_a_random_variable_is_rebuilt_as_the_same_function():
    def sampler(tape):
        return tape.draw(bernoulli(0.3)) + tape.part(2).draw(UNIFORM)

    variables = random_variables(REALS)
    rebuilt = variables.point(variables.name(sampler))
    for seed in range(6):
        coarse, fine = rebuilt(Tape(seed)).enclose(0.1), real(sampler(Tape(seed).split())).enclose(1e-9)
        assert fine in coarse


def test_a_name_that_gives_one_tape_two_values_is_refused():
    variables = random_variables(BITS)
    name = [variables.encode(fact) for fact in (Yields((), 0), Yields((((0,), 1),), 1))]
    with pytest.raises(InvalidName, match="names no random variable"):
        distribution_of(variables.point(chain(name, repeat(0)))).probability({0}).enclose(0.5)


@settings(max_examples=5)
@given(disguises(), disguises(), st.lists(st.integers(0, 5), min_size=3, max_size=3).filter(any))
def test_lemma_2_undoes_lemma_3_on_names(first, second, weights):
    space = finite("abc")
    measures = probability_measures(space)
    name = measures.name(categorical(dict(zip("abc", weights, strict=True)), space=space))
    again = distribution_of.on_names(space)(second(sampler_of.on_names(space)(first(name))))
    check(measures.point(again).probability({"a", "c"}), 1 - F(weights[1], sum(weights)), 0.02)


@settings(max_examples=3)
@given(disguises())
def test_lemma_2_undoes_lemma_3_with_an_atom(disguise):
    check(distribution_of(sampler_of(bare(HALF_ATOM, disguise))).cdf(0.7), F(17, 20), 0.2)


@settings(max_examples=3)
@given(disguises())
def test_a_sample_depends_on_the_tape_and_not_on_the_name(disguise):
    plain, awkward = sampler_of(bare(HALF_ATOM)), sampler_of(bare(HALF_ATOM, disguise))
    for seed in range(4):
        first, second = plain(Tape(seed)).enclose(0.1), awkward(Tape(seed)).enclose(0.1)
        assert max(first.lo, second.lo) <= min(first.hi, second.hi)


def test_a_sample_survives_interrupts():
    def draw():
        return bare(sequence_law(polya_urn(1, 1))).sample(2)

    expected = draw()[0]
    for sample in after_each_interrupt(draw, lambda sample: sample[0], stride=9973):
        assert sample[0] == expected


def test_a_sample_hits_an_atom_to_many_digits():
    assert bare(dirac(pi)).sample(1).digits(8) == "3.14159265"


def test_samples_from_a_name_have_the_right_frequencies():
    measure = bare(categorical({"red": 1, "green": 2, "blue": 1}))
    counts = Counter(measure.sample(seed) for seed in range(200))
    assert len(counts) == 3 and abs(counts["green"] - 100) < 25 and abs(counts["blue"] - 50) < 22


def test_lemma_3_on_sequences_and_tables():
    urn = distribution_of(sampler_of(bare(sequence_law(polya_urn(1, 1)))))
    check(urn.probability(lambda x: x[0] == 1 and x[1] == 0), F(1, 6), 0.1)
    table = distribution_of(lambda tape: (lambda bit: lambda x: x * bit)(tape.bit()), functions(BITS, BITS))
    drawn = [bare(table).sample(seed) for seed in range(8)]
    assert {(function(0), function(1)) for function in drawn} == {(0, 0), (0, 1)}


def test_lemma_2_undoes_lemma_3_on_names_of_sequences():
    laws = probability_measures(CANTOR)
    name = distribution_of.on_names(CANTOR)(sampler_of.on_names(CANTOR)(laws.name(sequence_law(polya_urn(1, 1)))))
    check(laws.point(name).probability(lambda x: x[0] == 1), F(1, 2), 0.3)


def test_lemma_3_on_a_product():
    pairs = bare(distribution_of(lambda tape: (bit := tape.bit(), bit + tape.draw(UNIFORM) / 4)))
    for bit, x in map(pairs.sample, range(4)):
        assert bit - 0.1 < x < bit + 0.4


def test_lemma_3_on_measures():
    mixing = bare(distribution_of(lambda tape: bernoulli(F(1 + 7 * tape.bit(), 10))))
    chances = [mixing.sample(seed).probability({1}).enclose(0.1) for seed in range(6)]
    assert {(F(1, 10) in chance, F(4, 5) in chance) for chance in chances} == {(True, False), (False, True)}


def test_lemma_3_on_one_sided_spaces():
    likely = told(SIERPINSKI, ([True], "0.7"))
    assert abs(sum(likely.sample(seed).holds_at(64) for seed in range(150)) - 105) < 20
    sides = (LowerReal, LOWER_REALS), (UpperReal, UPPER_REALS)
    two = [distribution_of(lambda _, side=side: side.of(2), space) for side, space in sides]
    assert F(3, 2) < bare(two[0]).sample(0).at(256) < 2 < bare(two[1]).sample(0).at(256) < F(5, 2) + F(1, 100)


def test_an_outsiders_space_passes_through_both_lemmas():
    arc = bare(distribution_of(lambda tape: tape.draw(uniform(-0.125, 0.375)), CIRCLE))
    check(distribution_of(sampler_of(arc)).probability(lambda x: cos(2 * pi * x) > 0), F(3, 4), 0.4)
    tabulated = distribution_of(lambda tape: tape.draw(uniform(-0.125, 0.375)), CIRCLE, shortcuts=False)
    check(tabulated.probability(lambda x: cos(2 * pi * x) > 0), F(3, 4), 0.3)


@pytest.mark.parametrize("outcomes", [["10", "01", "10", "01"], ["00", "11", "00", "11"], ["00", "01", "10", "11"]])
def test_lemma_3_keeps_the_dependence_between_one_sided_factors(outcomes):
    """All three laws have the same marginals."""

    def flags(tape):
        return tuple(Semidecision.known(flag == "1") for flag in outcomes[2 * tape.bit() + tape.bit()])

    sampler = sampler_of(bare(distribution_of(flags, product(SIERPINSKI, SIERPINSKI))))
    drawn = Counter("".join("01"[flag.holds_at(256)] for flag in sampler(Tape(seed))) for seed in range(100))
    assert drawn["11"] == 0 or "11" in outcomes
    assert all(abs(drawn[pair] - 25 * outcomes.count(pair)) < 14 for pair in ("00", "01", "10", "11"))


def test_lemma_3_with_a_lower_real_beside_a_bit():
    law = distribution_of(lambda tape: (bit := tape.bit(), LowerReal.of(bit)), product(BITS, LOWER_REALS))
    drawn = [(bit, x.at(512)) for bit, x in map(sampler_of(bare(law)), map(Tape, range(8)))]
    assert {bit for bit, _ in drawn} == {0, 1} and all(bit - 1 <= bound < bit for bit, bound in drawn)


def test_lemma_3_on_open_sets():
    def singleton(tape):
        member = tape.bit()
        return OpenSet(lambda n: Semidecision.known(n == member))

    sampler = sampler_of(bare(distribution_of(singleton, open_sets(NATURALS))))
    drawn = {tuple(sampler(Tape(seed)).contains(n).holds_at(512) for n in (0, 1)) for seed in range(4)}
    assert drawn == {(True, False), (False, True)}


def test_a_draw_that_would_depend_on_the_name_is_refused_at_once():
    with pytest.raises(BadInput, match=r"call sampler_of\(measure\) once"):
        told(product(SIERPINSKI, REALS)).sample(0)


def test_bad_arguments_are_named():
    with pytest.raises(BadInput, match="expected a measure"):
        sampler_of(0.5)
    with pytest.raises(BadInput, match="expected a space"):
        distribution_of.on_names(int)
