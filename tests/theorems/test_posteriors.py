"""Theorem 4 and Corollary 1: every route against the others, and a posterior as a point with a name."""

from fractions import Fraction

import mpmath
import pytest

from measures import (
    NotExchangeable,
    bernoulli,
    categorical,
    negative_binomial,
    normal,
    posterior_families,
    predictive_rules,
    probability_measures,
)
from spaces import BITS, above, below, sqrt
from tests.measures.rules.known_rules import (
    BETA_4_8_BELOW,
    POINTS,
    TEN,
    assert_near,
    exactly,
    gaussian,
    laplace,
    urn,
)
from theorems import posterior, posterior_from_statistic, posteriors_of, predictive_from_statistic, predictive_of
from tte import BadInput, DomainError


def coin(size, ones):
    return bernoulli((1 + ones) / (2 + size))


def kicks(size, total):
    return negative_binomial(1 + total, (1 + size) / (2 + size))


def test_the_routes_agree_with_the_papers_construction():
    for post in (posterior(laplace, TEN), posterior(laplace, TEN, shortcuts=False), posteriors_of(laplace)(TEN)):
        assert BETA_4_8_BELOW in post.mass_of({1}).cdf(0.3).enclose(1e-2)
        assert BETA_4_8_BELOW in post.probability(lambda nu: nu.probability({0}) > 0.7).enclose(0.05)


@pytest.mark.parametrize("shortcuts", [True, False])
def test_a_posterior_is_rebuilt_from_its_name(shortcuts):
    space = probability_measures(probability_measures(BITS))
    rebuilt = space.point(code for code in space.name(posterior(laplace, TEN, shortcuts=shortcuts)))
    assert BETA_4_8_BELOW in rebuilt.mass_of({1}).cdf(0.3).enclose(0.1)


def test_theorem_4_on_names():
    name = posterior.on_names(BITS)(predictive_rules(BITS).name(laplace))
    assert Fraction(2, 3) in posterior_families(BITS).point(name)([1]).mass_of({1}).mean().enclose(0.6)


def test_theorem_4_there_and_back():
    rule = predictive_of(lambda seen: posterior(urn, seen))
    assert Fraction(9, 20) in rule(POINTS).probability(below(3)).enclose(1e-20)


def test_a_posterior_with_no_closed_form_can_be_drawn_from():
    post = posterior(laplace, {1: 900, 0: 100}, shortcuts=False)
    bias = post.sample(1).probability({1}).enclose(0.05)
    assert 0.8 < bias.lo <= bias.hi < 1


def test_a_band_has_its_level_at_each_point():
    for post in (posterior(urn, POINTS), posterior(gaussian, POINTS)):
        for at, lower, upper in post.credible_band([2, 2.5, 8], level=0.9):
            law = post.mass_of(~above(at))
            assert Fraction(1, 20) in law.cdf(lower).enclose(1e-6)
            assert Fraction(19, 20) in law.cdf(upper).enclose(1e-6)
    with pytest.raises(BadInput, match="95"):
        post.credible_band([1], level=95)


def test_a_band_by_the_general_route():
    (exact,), (slow,) = (posterior(urn, POINTS, shortcuts=on).credible_band([3]) for on in (True, False))
    assert exact.upper.enclose(1e-12) in slow.upper.enclose(1e-2)


def test_draws_from_a_density_are_all_new():
    post = posterior(gaussian, POINTS)
    assert (post.new_species(5), post.unseen_mass().mean()) == (5, 1)


@pytest.mark.parametrize(("shortcuts", "width"), [(True, 1e-30), (False, 0.05)])
def test_corollary_1(shortcuts, width):
    post = posterior_from_statistic(kicks, lambda x: x, size=200, total=122, shortcuts=shortcuts)
    truth = exactly(lambda: mpmath.gammainc(123, 201 * mpmath.log(2), regularized=True))
    assert_near(post.mass_of({0}).cdf(0.5), truth, width)
    with pytest.raises(BadInput, match="which values"):
        post.unseen_mass()


def test_vector_statistics():
    def die(size, totals):
        return categorical({"a": 1 + totals[0], "b": 1 + totals[1], "c": 1 + size - sum(totals)})

    def bell(size, totals):
        return normal(totals[1] / 2 / (size + 1), sqrt(1 + 1 / (size + 1)))

    post = posterior_from_statistic(die, lambda x: (x == "a", x == "b"), size=9, total=(2, 7))
    assert post.mass_of({"a", "c"}).cdf(0.3) == BETA_4_8_BELOW
    post = posterior_from_statistic(bell, lambda x: [x * x, 2 * x], size=2, total=[5, 6])
    assert post.exchangeability == "proved"
    assert Fraction(1, 2) in post.mass_of(above(1)).cdf(0.5).enclose(1e-20)


def test_a_flat_prior_needs_no_first_prediction():
    post = posterior_from_statistic(lambda n, total: normal(total / n, sqrt(1 + 1 / n)), lambda x: x, size=4, total=8)
    assert Fraction(1, 2) in post.mass_of(above(2)).cdf(0.5).enclose(1e-20)


@pytest.mark.parametrize(
    ("predictive", "statistic", "size", "total"),
    [
        (coin, lambda x: x, 10, 2.5),
        (coin, lambda x: x, 10, -0.5),
        (coin, lambda x: x, 0, 0.5),
        (lambda size, total: bernoulli((5 + total) / (10 + size)), lambda x: x, 2, 3),
        (lambda size, totals: coin(size, totals[0]), lambda x: (x, 1 - x), 10, (3, 3)),
        (kicks, lambda x: x, 200, 122.5),
        (lambda size, total: negative_binomial(5 + total, (1 + size) / (2 + size)), lambda x: x, 200, -1),
    ],
)
def test_totals_that_no_data_have(predictive, statistic, size, total):
    with pytest.raises(DomainError, match="total"):
        posterior_from_statistic(predictive, statistic, size=size, total=total)


def test_a_statistic_does_not_hide_a_rule_that_is_not_exchangeable():
    with pytest.raises(NotExchangeable):
        posterior_from_statistic(lambda n, k: coin(n, k) if n > 5 else bernoulli(0.9), lambda x: x, size=10, total=3)


def test_the_converse_of_corollary_1():
    predictive = predictive_from_statistic(lambda n, k: posterior_from_statistic(coin, lambda x: x, size=n, total=k))
    assert Fraction(1, 3) in predictive(10, 3).probability({1}).enclose(1e-20)
