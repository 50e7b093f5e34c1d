"""Finite laws, mixtures and products."""

from fractions import Fraction as F

import mpmath as mp
import pytest

from measures import bayes, bernoulli, categorical, cauchy, dirac, iid, mixture, normal, poisson, product, uniform
from spaces import BITS, INTEGERS, REALS, above, below, pi, real, sqrt
from spaces.exact.number import variable
from tests.measures.distributions.oracle import check
from theorems import distribution_of
from tte import BadInput


def test_a_parameter_with_variables_is_not_compared():
    p = variable()
    assert bernoulli(p).probability({1}) is p
    assert categorical({"a": p, "b": 1}).probability({"a"}).has_variables
    assert mixture([(p, dirac(0)), (1, normal(p, p))]).probability(above(1)).has_variables
    assert poisson(p).valuation.integral(lambda k: k * k).has_variables


def test_finite_sums_are_exact():
    die = categorical({1: 1, 2.0: "1/2", F(5, 2): 0.5, 9: 0})
    assert (die.mean(), die.cdf(2), die.quantile(0.5), die.quantile(0.51)) == (F(13, 8), F(3, 4), 1, 2)
    assert die.given(above(1)).probability({2.5}) == F(1, 2)
    assert die.expectation(lambda x: 1 / (real(x) - 9)) < 0
    assert categorical({None: 1, "x": 3}).probability({None}) == F(1, 4)


def test_an_atom_on_an_undecidable_boundary_gives_sound_bounds():
    assert 0 in dirac(sqrt(2) ** 2).probability(above(2)).bounds(steps=3)


def test_spaces_are_inferred():
    assert bernoulli(0.5).space == BITS
    assert mixture([(1, bernoulli(0.5)), (1, poisson(1))]).space == INTEGERS
    assert mixture([(1, dirac(0)), (1, normal(0, 1))]).space == dirac(real(0)).space == REALS
    assert set(categorical({"x": 1, 2: 1}).space.labels) == {"x", 2}


def test_a_part_of_weight_zero_is_ignored():
    assert mixture([(0, cauchy(0, 1)), (2, normal(3, 1))]).mean() == 3


def test_a_mass_never_adds_to_a_density():
    spiked = mixture([(1, dirac(0)), (3, uniform(-1, 1))]).valuation
    assert spiked.likelihood(0) == (F(1, 4), 0)
    assert spiked.likelihood(real(0.5)) == (F(3, 8), 1)
    assert product(bernoulli(0.5), uniform(0, 4), uniform(0, 1)).valuation.likelihood((1, 1, 1)) == (F(1, 8), 2)


def test_a_mixture_is_conditioned_in_closed_form():
    far = mixture([(1, dirac(0)), (1, normal(0, 1)), (1, normal(1, 1))]).given(below(-50))
    check(far.cdf(-51), lambda: (mp.ncdf(-51) + mp.ncdf(-52)) / (mp.ncdf(-50) + mp.ncdf(-51)))
    assert far.sample(1) < -50


def test_products_are_independent():
    pair = product(bernoulli(0.25), poisson(1))
    check(pair.probability({(1, 0), (0, 1), "other"}), lambda: 1 / mp.e)
    check(product(uniform(0, 1), uniform(0, 2)).probability(lambda v: v[0] < v[1]), F(3, 4), 1e-9)
    check(bayes(uniform(0, 1), lambda p: product(bernoulli(p), bernoulli(p)), [(1, 1)]).mean(), F(3, 4), 1e-9)
    assert sum(mass for _, mass in product(bernoulli(0.3), dirac("a")).valuation.atoms()) == 1


def test_example_4_an_iid_sequence():
    law = iid(uniform(0, 1))
    check(law.probability(lambda x: x[0] + x[100] < 0.5), F(1, 8), 1e-9)
    forwards, backwards = law.sample(1), law.sample(1)
    late = backwards[10**12].digits(30)
    assert [forwards[0].digits(30), forwards[10**12].digits(30)] == [backwards[0].digits(30), late]


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: bernoulli(1.5), "at most 1, not 3/2"),
        (lambda: bernoulli(3 - pi), "at least 0"),
        (lambda: categorical({"a": -1, "b": 2}), "weight"),
        (lambda: categorical({"a": 0}), "total weight"),
        (lambda: categorical([1, 2]), "mapping"),
        (lambda: mixture([]), "total weight"),
        (lambda: mixture([(dirac(0), 1)]), "pair"),
        (lambda: product(dirac(0), 1), "measure"),
        (lambda: distribution_of(lambda t: t.draw(bernoulli(t.draw(uniform(0, 2))))).mean().enclose(1e-3), "at most 1"),
    ],
)
def test_bad_input_names_its_cause(build, cause):
    with pytest.raises(BadInput, match=cause):
        build()


def test_a_part_whose_weight_is_zero_over_pi_is_ignored():
    assert 1 in mixture([(0 / pi, cauchy(0, 1)), (1, dirac(1))]).mean().enclose(1e-9)


def test_a_long_measure_is_shown_in_short():
    for law in (categorical(dict.fromkeys(range(500), 1)), mixture((1, dirac(k)) for k in range(500))):
        assert "… 494 more" in repr(law) and len(repr(law)) < 600
