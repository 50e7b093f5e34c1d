from collections import Counter
from fractions import Fraction

import mpmath
import pytest
from scipy import stats

from measures import Tape, blackwell_macqueen, poisson, polya_urn, product
from spaces import above, below, pi, sqrt
from tests.measures.rules.known_rules import BASE, POINTS, assert_near, exactly
from theorems import posterior
from tte import BadInput

PROCESS = posterior(blackwell_macqueen(2, BASE), POINTS)


def test_ready_rules_take_plain_data():
    assert polya_urn(2, 3)(Counter([1, 1, 0])).probability({1}) == Fraction(1, 2)
    assert polya_urn({"a": 1, "b": 2})(["a"]).probability({"a"}) == Fraction(1, 2)
    assert blackwell_macqueen(2, BASE)([1, 1]).probability(below(5)) == Fraction(3, 4)


@pytest.mark.parametrize(
    "make",
    [lambda: polya_urn(0, 1), lambda: polya_urn(1), lambda: polya_urn({"a": -1}), lambda: blackwell_macqueen(1, 5)],
)
def test_bad_parameters(make):
    with pytest.raises(BadInput):
        make()


def test_events_of_no_mass_and_of_all():
    assert PROCESS.mass_of(below(-1)).probability({0}) == 1
    assert PROCESS.mass_of(above(-1)).probability({1}) == 1


def test_a_base_with_atoms():
    post = posterior(blackwell_macqueen(2, poisson(1)), [0, 0, 1])
    assert_near(post.unseen_mass().mean(), exactly(lambda: 2 * (1 - 2 / mpmath.e) / 5), 1e-20)
    assert_near(post.new_species(1), exactly(lambda: 2 * (1 - 2 / mpmath.e) / 5), 1e-6)


@pytest.mark.parametrize("draws", [0, 5, 200])
def test_new_species(draws):
    assert sum(Fraction(2, 8 + k) for k in range(draws)) in PROCESS.new_species(draws).enclose(1e-30)


def test_a_drawn_measure_is_exact_and_the_same_for_a_seed():
    first, again = PROCESS.sample(3), PROCESS.sample(3)
    assert 1 in (first.probability(below(4)) + again.probability(~below(4))).enclose(1e-15)
    assert 0 in (first.mean() - again.mean()).enclose(1e-6)


def test_drawn_measures_have_the_posterior_law():
    masses = [PROCESS.sample(seed).probability(below(3)).enclose(1e-3).lo for seed in range(100)]
    assert stats.kstest(list(map(float, masses)), stats.beta(3.6, 4.4).cdf).pvalue > 0.01


def test_example_8_comes_full_circle():
    """Two draws from a draw of the process tie with probability 1/(α + 1), as two draws from the urn do."""
    prior, ties = posterior(blackwell_macqueen(2, BASE)), 0
    for tape in map(Tape, range(300)):
        measure = tape.draw(prior)
        ties += tape.draw(measure) is tape.draw(measure)
    assert stats.binomtest(ties, 300, 1 / 3).pvalue > 0.01


@pytest.mark.parametrize("shortcuts", [True, False])
def test_irrational_data_and_pairs(shortcuts):
    post = posterior(blackwell_macqueen(1, BASE), [sqrt(2), pi, sqrt(2)], shortcuts=shortcuts)
    assert Fraction(1, 4) in post.unseen_mass().mean().enclose(1e-20)
    post = posterior(blackwell_macqueen(1, product(BASE, BASE)), [(1, 2), (1, 2)], shortcuts=shortcuts)
    assert Fraction(5, 6) in post.mass_of(lambda pair: pair[0] < pair[1]).mean().enclose(1e-6)
