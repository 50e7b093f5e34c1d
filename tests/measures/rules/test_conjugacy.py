"""A closed form is taken exactly when it is proved."""

from fractions import Fraction

import mpmath
import pytest

from measures import (
    CONJUGATE_PAIRS,
    Parametric,
    bernoulli,
    binomial,
    categorical,
    dirac,
    gamma,
    lomax,
    mixture,
    normal,
    student_t,
    uniform,
)
from measures.rules.conjugacy import recognise
from spaces import above, below, between, minimum, pi, real, sqrt
from tests.measures.rules.known_rules import (
    BASE,
    BETA_4_8_BELOW,
    POINTS,
    TEN,
    assert_near,
    colours,
    exactly,
    gaussian,
    kicks,
    laplace,
    two_parameter_urn,
    urn,
)
from theorems import distribution_of, posterior

TINY = Fraction(1, 10**30)


def proved(rule, data, **options):
    post = posterior(rule, data, **options)
    assert post.exchangeability == "proved"
    assert "proved" in repr(post)
    return post


@pytest.mark.parametrize(
    "rule",
    [
        laplace,
        lambda seen: bernoulli((seen.sum() + 1) / (seen.count({0, 1}) + 2)),
        lambda seen: bernoulli(1 - (1 + seen.count(below(0.5))) / (2 + seen.size)),
        lambda seen: bernoulli(pi * (1 + seen.sum(lambda x: x * x)) / (2 * pi + seen.size * pi)),
        lambda seen: binomial(1, (1 + seen.count(1)) / (2 + seen.size)),
        lambda seen: categorical({1: 3 + 3 * seen.count(1), 0: 3 + 3 * seen.count(0)}),
        lambda seen: mixture([(1 + seen.count(x), dirac(x)) for x in (0, 1)]),
        lambda seen: mixture([(2, bernoulli(0.5)), (seen.size, seen.empirical())]),
        lambda seen: bernoulli(0.5) if seen.size == 0 else laplace(seen),
    ],
)
def test_an_urn_however_it_is_spelled(rule):
    assert BETA_4_8_BELOW in proved(rule, TEN).mass_of({1}).cdf(0.3).enclose(1e-100)


def swallows_errors(seen):
    try:
        size = len(seen)
    except BaseException:
        size = 0
    return bernoulli((1 + seen.count(1)) / (2 + seen.size + (size > 50)))


@pytest.mark.parametrize(
    "rule",
    [
        lambda seen: bernoulli((1 + seen.count(1) * (1 + TINY)) / (2 + seen.size)),
        lambda seen: laplace(seen) if seen.size < 1000 else bernoulli(0.5),
        lambda seen: laplace(seen) if seen else bernoulli(Fraction(1, 2) + TINY),
        lambda seen: bernoulli((1 + minimum(seen.count(1), 1000)) / (2 + seen.size)),
        lambda seen: bernoulli((1 + seen.count(1)) * (seen.size - 300) / ((2 + seen.size) * (seen.size - 300))),
        lambda seen: categorical({x: (1 + seen.count(x)) * (1000 - seen.size) for x in (0, 1)}),
        swallows_errors,
        lambda seen: mixture([(2 + seen.size**2 * TINY, BASE), (seen.size, seen.empirical())]),
        lambda seen: mixture([(2, uniform(0, 10 + seen.size * TINY)), (seen.size, seen.empirical())]),
        lambda seen: mixture([(2, BASE), (seen.size, seen.distinct().empirical())]),
        lambda seen: normal(seen.sum() / (seen.size + 1), sqrt(1 + TINY + 1 / (seen.size + 1))),
        lambda seen: normal(seen.sum(lambda x: x**3) / (seen.size + 1), sqrt(1 + 1 / (seen.size + 1))),
        lambda seen: gaussian(seen) if seen.sum() < 10**6 else normal(0, 1),
    ],
)
def test_a_near_miss_is_not_taken_for_a_match(rule):
    assert recognise(rule, CONJUGATE_PAIRS) is None


def test_a_prior_that_differs_by_a_hair_is_told_apart():
    def rule(seen):
        return bernoulli((1 + real(TINY) + seen.count(1)) / (2 + seen.size))

    assert (4 + TINY) / 12 in proved(rule, TEN).mass_of({1}).mean().enclose(1e-50)


def test_labels_and_a_joint_question():
    post = proved(colours, ["red"] * 2 + ["blue"] * 7)
    assert BETA_4_8_BELOW in post.mass_of({"red", "green"}).cdf(0.3).enclose(1e-50)
    ahead = post.probability(lambda nu: nu.probability({"green"}) > nu.probability({"red"}))
    assert Fraction(1, 8) in ahead.enclose(1e-3)


def test_many_labels():
    words = [f"word {index}" for index in range(400)]
    post = proved(lambda seen: categorical({word: 1 + seen.count(word) for word in words}), words[:100])
    assert post.mass_of(set(words[:50])).mean() == Fraction(1, 5)


def test_the_dirichlet_process_and_its_two_parameter_kin():
    assert proved(urn, POINTS).mass_of(below(3)).mean() == Fraction(9, 20)
    assert proved(urn, POINTS).unseen_mass().mean() == Fraction(1, 4)
    assert proved(two_parameter_urn, POINTS).unseen_mass().mean() == Fraction(1, 2)


def test_a_base_that_is_a_sampler():
    base = distribution_of(lambda tape: tape.draw(BASE) + tape.draw(BASE))
    post = proved(lambda seen: mixture([(2, base), (seen.size, seen.empirical())]), [15])
    assert Fraction(1, 9) in post.mass_of(below(10)).cdf(1 - sqrt(8) / 3).enclose(1e-20)


def test_example_7_with_other_variances():
    def rule(seen):
        variance = 1 / (1 / real(4) + seen.size / sqrt(2) ** 2)
        return normal(variance * (real(3) / 4 + seen.sum() / 2), sqrt(2 + variance))

    def truth():
        threshold = mpmath.sqrt(2) * mpmath.sqrt(2) * mpmath.erfinv(mpmath.mpf(3) / 5)
        return mpmath.ncdf(threshold, mpmath.mpf(9) / 5, mpmath.sqrt(mpmath.mpf(4) / 5))

    law = proved(rule, [1, 2]).mass_of(above(0))
    assert_near(law.cdf(0.8), exactly(truth), 1e-30)
    assert_near(law.quantile(exactly(truth)), Fraction(4, 5), 1e-30)


def test_a_mass_that_is_not_monotone_in_the_parameter():
    def truth():
        edge = mpmath.findroot(lambda mean: mpmath.ncdf(1, mean) - mpmath.ncdf(-1, mean) - 0.5, 1)
        return 2 * mpmath.ncdf(-edge)

    assert_near(proved(gaussian, []).mass_of(between(-1, 1)).cdf(0.5), exactly(truth), 1e-20)


def test_gamma_poisson_and_gamma_exponential():
    truth = exactly(lambda: mpmath.gammainc(4, 4 * mpmath.log(2), regularized=True))
    waits = proved(lambda seen: lomax(1 + seen.size, 1 + seen.sum()), [0.5, 1, 1.5]).mass_of(above(1))
    for law in (proved(kicks, [0, 2, 1]).mass_of({0}), waits):
        assert_near(law.cdf(0.5), truth, 1e-30)
    assert_near(waits.quantile(truth), Fraction(1, 2), 1e-20)


def test_a_pair_of_the_users_own():
    def rule(seen):
        return student_t(2 + seen.size, 0, sqrt((2 + seen.sum(lambda x: x * x)) / (2 + seen.size)))

    solved = Parametric(
        lambda seen: student_t(seen.size + 2, 0, sqrt(seen.sum(lambda x: x**2) + 2) / sqrt(seen.size + 2)),
        lambda seen: gamma(1 + seen.size / 2, 1 + seen.sum(lambda x: x**2) / 2),
        lambda precision: normal(0, 1 / sqrt(precision)),
    )
    pairs = [lambda rule, first: solved]
    truth = exactly(lambda: mpmath.gammainc(2, 0, 7 * mpmath.erfinv(0.5) ** 2, regularized=True))
    post = posterior(rule, [1, 2], pairs=pairs)
    assert post.exchangeability == "declared"
    assert_near(post.mass_of(between(-1, 1)).cdf(0.5), truth, 1e-10)
    assert recognise(gaussian, pairs) is None
