"""Queries on one posterior start from the work on its evidence, and still hold the truth."""

from fractions import Fraction as F

import mpmath as mp
import pytest

from measures import bayes, cauchy, normal, product, student_t, uniform
from measures.integration.cubature import adaptive_step
from spaces import above, between, cos, exp, pi, sqrt
from tests.measures.integration.cubature.building import check
from tte import DomainError

DATA = [F(k * k % 11, 3) for k in range(12)]
CUTS = [-mp.inf, *range(-4, 9), mp.inf]


def posterior():
    return bayes(student_t(3), lambda m: cauchy(m, 1), DATA)


def density(m):
    return mp.fprod(1 / (1 + (m - mp.mpf(x.numerator) / x.denominator) ** 2) for x in DATA) / (3 + m * m) ** 2


@pytest.fixture(scope="module")
def shared():
    post = posterior()
    post.evidence().enclose(relative=1e-6)
    return post


@pytest.mark.parametrize(
    ("query", "function", "cuts"),
    [
        (lambda post: post.mean(), lambda m: m, CUTS),
        (lambda post: post.expectation(lambda m: -(m**8)), lambda m: -(m**8), CUTS),
        (lambda post: post.expectation(lambda m: cos(5 * m)), lambda m: mp.cos(5 * m), CUTS),
        (lambda post: post.expectation(lambda m: exp(-m * m)), lambda m: mp.exp(-m * m), CUTS),
        (lambda post: post.probability(between(1.1, 1.3)), lambda m: 1, ["1.1", "1.3"]),
        (lambda post: post.probability(above(30)), lambda m: 1, [30, 40, 80, mp.inf]),
        (lambda post: post.probability(lambda m: m**3 + m > 2), lambda m: 1, [1, 2, 3, 4, 8, mp.inf]),
        (lambda post: post.expectation(lambda m: m if m > pi / 2 else 0), lambda m: m, [mp.pi / 2, 2, 4, 8, mp.inf]),
    ],
)
def test_a_later_query_holds_the_truth(shared, query, function, cuts):
    def truth():
        scale = density(mp.mpf(1))
        part = mp.quad(lambda m: function(m) * density(m) / density(mp.mpf(cuts[1])), [*map(mp.mpf, cuts)])
        return part * density(mp.mpf(cuts[1])) / scale / mp.quad(lambda m: density(m) / scale, CUTS)

    check(query(shared), truth, 1e-9)


def test_a_later_query_still_meets_its_own_errors(shared):
    with pytest.raises(DomainError):
        shared.expectation(sqrt).enclose(1e-3)
    assert not shared.expectation(lambda m: m**28).bounds(steps=30).is_bounded


def test_a_second_query_mostly_uses_the_likelihood_on_grids_that_are_kept(monkeypatch):
    post = bayes(product(uniform(-5, 5), uniform(0.5, 5)), lambda t: student_t(4, *t), DATA)
    post.expectation(lambda t: t[0]).enclose(1e-9)
    is_kept, rule = [], adaptive_step.gauss_legendre

    def watched(sampling, *arguments):
        before = len(sampling.memo)
        value = rule(sampling, *arguments)
        is_kept.append(len(sampling.memo) == before)
        return value

    monkeypatch.setattr(adaptive_step, "gauss_legendre", watched)
    assert post.expectation(lambda t: t[1]).enclose(1e-7).lo > 0.5
    assert sum(is_kept) > 0.7 * len(is_kept)


@pytest.mark.parametrize("centre", [0, 1000, -(10**7)])
def test_a_peak_far_from_the_prior_is_found(centre):
    post = bayes(student_t(3, centre - 500, 1000), lambda m: normal(m, F(1, 100)), [centre] * 5)
    assert abs(post.mean().enclose(1e-9, steps=12).lo - centre) < 1e-7
