"""Conjugacy is recognised only on proof, and then agrees with quadrature."""

import math
from fractions import Fraction as F

import pytest

from measures import bayes, bernoulli, beta, cauchy, exponential, gamma, geometric, normal, poisson, product, uniform
from measures.integration import elimination
from measures.integration.conjugacy import conjugate_kernel
from spaces import above, below, between, exp, log, pi, sqrt
from tte import DomainError


@pytest.mark.parametrize(
    ("prior", "model", "data", "is_conjugate"),
    [
        (beta(0.5, 0.5), bernoulli, {1: 30, 0: 70}, True),
        (beta(2, 3), geometric, [0, 4, 2], True),
        (uniform(0.2, 0.6), bernoulli, {1: 30, 0: 70}, True),
        (beta(2, 2).given(above(0.25)), lambda p: bernoulli(1 - p), [1, 1, 0], True),
        (gamma(2, 1), lambda rate: poisson(3 * rate), [1, 0, 2], True),
        (gamma(2, 1), exponential, [1.5, 4], True),
        (normal(0, 2), lambda m: normal(2 * m + 1, 3), [1, 2.5], True),
        (exponential(1), lambda m: normal(m, 1), [-1, 0.5], True),
        (beta(sqrt(2), pi), bernoulli, {1: 3, 0: 7}, True),
        (gamma(2.5, sqrt(3)).given(below(pi)), poisson, [3, 1], True),
        (normal(0, 2), lambda m: normal(m, sqrt(2)), [log(2), pi, 1], True),
        (gamma(2, 1), lambda m: normal(m, 1), [1], False),
        (beta(2, 2), lambda p: bernoulli(p / 2), [1, 0], False),
        (beta(2, 2), poisson, [1, 0], False),
        (uniform(0, 1), lambda p: bernoulli(p if p < 0.5 else 0.5), [1, 0], False),
        (uniform(-1, 1), lambda m: bernoulli(m * m), [1], False),
        (uniform(-1, 1), lambda m: bernoulli(abs(m)), [1], False),
        (uniform(0, 2), lambda m: bernoulli((1 - m) ** 2), [1], False),
        (normal(0, 1), lambda m: cauchy(m, 1), [1], False),
    ],
)
def test_closed_forms_agree_with_cubature(prior, model, data, is_conjugate, monkeypatch):
    def answers():
        post = bayes(prior, model, data)
        numbers = [post.cdf(0.3), post.probability(between(0.28, 0.9)), post.mean(), post.expectation(cubic)]
        return post, [number.enclose(1e-9) for number in (*numbers, post.evidence())]

    post, closed = answers()
    assert (post.valuation.closed_form is not None) == is_conjugate
    monkeypatch.setattr(elimination, "RULES", [rule for rule in elimination.RULES if rule is not conjugate_kernel])
    monkeypatch.setattr(type(post.valuation), "closed_form", None)
    assert all(x.lo <= y.hi and y.lo <= x.hi for x, y in zip(closed, answers()[1], strict=True))


def cubic(x):
    return (x - 0.4) ** 3 + 2 * x


def exactly(number):
    bounds = number.enclose(1e-3)
    assert bounds.lo == bounds.hi
    return bounds.lo


def test_conjugacy_survives_expectation_map_and_product():
    coin, rate = bayes(beta(2, 3), bernoulli, {1: 300, 0: 700}), bayes(gamma(2, 1), poisson, [3, 5, 4])
    assert exactly(coin.expectation(lambda p: p)) == exactly(coin.mean()) == F(302, 1005)
    assert exactly(coin.map(lambda p: 1 - 2 * p).variance()) == 4 * F(302 * 703, 1005**2 * 1006)
    assert exactly(product(coin, rate).expectation(lambda x: x[0] * x[1] - x[1])) == F(7, 2) * (F(302, 1005) - 1)
    arms = bayes(product(beta(1, 1), beta(2, 2)), lambda p: product(*map(bernoulli, p)), {(1, 0): 90, (1, 1): 10})
    assert exactly(arms.expectation(lambda p: p[0] - p[1])) == F(101, 102) - F(12, 104)


def test_a_mapped_normal_posterior_gives_a_thousand_digits_in_a_few_steps():
    post = bayes(normal(0, 2), lambda m: normal(m, 1), [1, 2, 4])
    assert F(28, 13) ** 2 + F(4, 13) in post.map(lambda m: m * m).mean().enclose("1e-1000", steps=5)


def test_one_posterior_beats_another_as_the_finite_sum_says():
    first, second = (bayes(beta(1, 1), bernoulli, {1: wins, 0: 80 - wins}) for wins in (30, 38))
    truth = sum(B(31 + i, 51 + 43) / ((43 + i) * B(1 + i, 43) * B(31, 51)) for i in range(39))
    assert truth in product(first, second).probability(lambda p: p[1] > p[0]).enclose(1e-12)


def B(a, b):
    return F(math.factorial(a - 1) * math.factorial(b - 1), math.factorial(a + b - 1))


def test_a_mean_of_zero_does_not_hide_one_that_does_not_exist():
    assert not product(normal(0, 1), cauchy(0, 1)).expectation(lambda x: x[0] * x[1]).bounds(steps=40).is_bounded


U, N = uniform(0, 1), normal(0, 1)


@pytest.mark.parametrize(
    ("make", "truth"),
    [
        (lambda: product(U, U).expectation(lambda p: (1 - exp(-p[0] * p[1])) / p[0]), 0.42872016),
        (lambda: product(U, U).expectation(lambda p: (exp(p[0]) - 1 + p[0] * p[1]) / p[0]), 1.81790215),
        (lambda: normal(0, 10**8).given(between(0, 1)).expectation(exp), math.e - 1),
        (lambda: bayes(exponential(1), lambda t: normal(t, 10**10), [1]).evidence() * 10**10, 0.39894228),
    ],
)
def test_a_rule_declines_where_its_terms_would_cancel(make, truth):
    assert abs(make().enclose(1e-7, steps=400).lo - truth) < 1e-6


def test_what_does_not_exist_gets_no_finite_bounds():
    assert not N.expectation(lambda x: x / (sqrt(2) ** 2 - 2)).bounds(steps=5).is_bounded
    assert not bayes(gamma(0.25, 1), lambda t: normal(0, t), [0]).mean().bounds(steps=60).is_bounded
    with pytest.raises(DomainError):
        N.expectation(lambda x: (x - x) / (x - x)).enclose(1e-3, steps=200)
