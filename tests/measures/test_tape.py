"""Exact draws: their laws, their laziness and the bits that they read."""

from collections import Counter
from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest
from scipy import stats

from measures import Tape, bernoulli, beta, categorical, cauchy, mixture, normal, poisson, uniform
from measures.discrete_inversion import Level, Shares
from spaces import above, exp, pi, real, sqrt
from tests.measures.distributions import test_continuous, test_counting
from tte import BadInput

CONTINUOUS = [
    *((law, peer.cdf) for law, peer in test_continuous.PEERS),
    (cauchy(1, 2), stats.cauchy(1, 2).cdf),
    (normal(0, 1).given(above(20)), stats.truncnorm(20, np.inf).cdf),
    (mixture([(1, normal(0, 1)), (3, uniform(0, 1))]), lambda x: (stats.norm.cdf(x) + 3 * stats.uniform.cdf(x)) / 4),
]
DISCRETE = [
    *test_counting.PEERS,
    (bernoulli(0.001), stats.bernoulli(0.001)),
    (bernoulli(pi / 4), stats.bernoulli(np.pi / 4)),
    (categorical(dict.fromkeys(range(37), 1)), stats.randint(0, 37)),
]


@pytest.mark.parametrize(("law", "cdf"), CONTINUOUS)
def test_continuous_draws_fit_their_law(law, cdf):
    tape = Tape(seed=1)
    assert stats.kstest([float(tape.draw(law).enclose(1e-6).lo) for _ in range(600)], cdf).pvalue > 1e-3


@pytest.mark.parametrize(("law", "peer"), DISCRETE)
def test_discrete_draws_fit_their_law_and_read_few_bits(law, peer):
    tape, draws = Tape(seed=1), 4000
    counts = Counter(tape.draw(law) for _ in range(draws))
    masses = peer.pmf(range(2000))
    common = [k for k, mass in enumerate(masses) if mass * draws > 5]
    seen, expected = [counts[k] for k in common], [masses[k] * draws for k in common]
    if draws - sum(expected) > 1e-6:
        seen, expected = [*seen, draws - sum(seen)], [*expected, draws - sum(expected)]
    assert stats.chisquare(seen, expected).pvalue > 1e-3
    assert 1 <= tape.bits_read / draws <= stats.entropy(masses, base=2) + 3


def test_every_prefix_of_bits_goes_to_the_cell_that_holds_it():
    weights = [F(1, 3), 0, F(1, 6), F(1, 7), F(5, 14), 0]
    cuts, highs, _ = Shares(map(real, weights)).table
    counts = Counter(
        Level(iter([*bits, *[0] * 9]).__next__, None).cell(cuts, highs) for bits in product((0, 1), repeat=10)
    )
    assert all(abs(F(counts[k], 1024) - weight) < F(1, 1024) for k, weight in enumerate(weights))


@pytest.mark.parametrize(("rest", "cell"), [(0.3, 0), (0.4, 1)])
def test_a_call_closer_than_64_digits_is_still_exact(rest, cell):
    cuts, highs, _ = Shares([real("1/3"), real("2/3")]).table
    assert Level(iter([0, 1] * 32).__next__, lambda: real(rest)).cell(cuts, highs) == cell


def test_a_seed_fixes_the_sample_in_whatever_order_digits_are_asked_for():
    def run(eager):
        tape, seen = Tape(seed="order"), []
        for _ in range(20):
            x = tape.draw(uniform(0, 1))
            if eager:
                x.digits(40), x.digits(300)
            seen.append((x, tape.draw(bernoulli(x)), tape.draw(poisson(x)), tape.bit()))
        return [(x.enclose(F(1, 10**400)).lo * 10**350 // 1, *rest) for x, *rest in reversed(seen)]

    assert run(eager=True) == run(eager=False)


def test_more_digits_read_more_bits():
    tape = Tape(seed=2)
    x = tape.draw(normal(0, 1))
    rough = x.enclose(1e-9)
    assert tape.bits_read == 64
    fine = x.enclose(F(1, 2**1000))
    assert rough.lo <= fine.lo <= fine.hi <= rough.hi
    assert 1000 <= tape.bits_read <= 1500


def test_tiny_shapes_never_give_exactly_0_or_1():
    draws = [beta("1/1000", "1/1000").sample(seed) for seed in range(40)]
    assert all(0 < x < 1 for x in draws)
    assert sum(x < exp(-100) or 1 - x < exp(-100) for x in draws) > 25


def test_parts_and_splits_are_distinct_and_parts_replay():
    def word(tape):
        return tuple(tape.bit() for _ in range(64))

    tape = Tape(seed=1)
    deep = tape
    for _ in range(1000):
        deep = deep.split()
    others = [
        tape.split(),
        tape.split(),
        tape.part(1),
        tape.part(-1),
        tape.part(1).part(1),
        deep,
        Tape("1"),
        Tape(),
        tape,
    ]
    assert len(set(map(word, others))) == len(others)
    assert word(tape.part(1)) == word(Tape(np.int64(1)).part(1))


def test_bits_in_bulk_are_the_bits_one_by_one():
    single, bulk = Tape(seed=3), Tape(seed=3)
    for length in (1, 64, 447, 512, 1500, 3):
        assert bulk._bits(length) == int("".join(str(single.bit()) for _ in range(length)), 2)


def test_an_irrational_looking_tie_with_a_dyadic_cut_is_decided():
    assert {bernoulli(sqrt(2) ** 2 / 4).sample(seed) for seed in range(20)} == {0, 1}


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda: Tape(seed=0.5), "seed"),
        (lambda: Tape(1).draw(3), "measure"),
        (lambda: Tape(1).choose([0.5, 0.6]), "sum to 1"),
        (lambda: Tape(1).choose([1.5, -0.5]), "at least 0"),
    ],
)
def test_bad_input_names_its_cause(misuse, cause):
    with pytest.raises(BadInput, match=cause):
        misuse()
