from fractions import Fraction as F

import mpmath
import pytest

from measures import (
    Measure,
    bayes,
    bernoulli,
    beta,
    binomial,
    categorical,
    dirac,
    mixture,
    normal,
    poisson,
    probability_measures,
    uniform,
)
from spaces import NATURALS, REALS, above, below, between, real
from tests.measures.execution.test_sampled import check, flips
from theorems import distribution_of
from tte import BadInput, Transformer

UNIT = uniform(0, 1)


def test_a_conjugate_posterior_and_its_evidence():
    post = bayes(beta(2, 5), bernoulli, [1, 1, 0, 1, 0])
    check(post.mean(), F(5, 12))
    check(post.variance(), F(35, 144 * 13))
    check(post.evidence(), F(30, 2310))
    check(bayes(post, bernoulli, {1: 2}).mean(), F(1, 2))
    check(bayes(beta(2, 5), bernoulli, []).mean(), F(2, 7))


def test_a_support_that_depends_on_the_parameter():
    post = bayes(uniform(1, 10), lambda top: uniform(0, top), [2, 5, 3])
    check(post.mean(), (F(1, 5) - F(1, 10)) / ((F(1, 25) - F(1, 100)) / 2))


def test_an_unbounded_prior_on_counts():
    post = bayes(poisson(3), lambda n: binomial(n, 0.5), [2])
    check(post.probability({3}), lambda: 1.5 * mpmath.exp(-1.5))
    check(post.mean(), F(7, 2))
    check(post.map(lambda n: 1 - n).variance(), F(3, 2))
    check(poisson(3).given(lambda n: n % 2 == 1).mean(), lambda: 3 / mpmath.tanh(3))
    post = bayes(distribution_of(flips, NATURALS), lambda n: normal(n, 1), [2])
    check(
        post.probability({2}),
        lambda: 1 / mpmath.nsum(lambda n: 2 ** (2 - n) * mpmath.exp(-((n - 2) ** 2) / 2), [0, 60]),
    )


def test_a_mass_outweighs_any_density_however_late_it_is_found():
    spike = bayes(categorical({0: 1, 1: 99}), lambda k: normal(0, 1e-6) if k else dirac(0), [0])
    check(spike.probability({0}), 1)
    late = bayes(distribution_of(flips), lambda n: dirac(0) if n > 30 else normal(0, 1), [0])
    check(late.probability({31}), F(1, 2), 1e-3)
    check(bayes(UNIT, lambda t: mixture([(t, dirac(0)), (1 - t, normal(0, 1))]), [0, 1]).mean(), F(1, 2))


def test_a_model_that_is_itself_a_sampler():
    def two_flips(p):
        return distribution_of(lambda tape: tape.draw(bernoulli(p)) + tape.draw(bernoulli(p)))

    check(bayes(UNIT, two_flips, [2, 1]).mean(), F(4, 6))


def test_a_posterior_can_be_drawn_from():
    post = bayes(UNIT, bernoulli, [1, 1, 0])
    check(distribution_of(lambda tape: tape.draw(bernoulli(tape.draw(post)))).mean(), F(3, 5))
    check(distribution_of(lambda tape: tape.draw(post) < tape.draw(post)).mean(), F(1, 2))
    draws = [post.sample(seed).enclose(width=0.05) for seed in range(20)]
    assert 0.45 < sum(draw.lo + draw.hi for draw in draws) / 40 < 0.75


def test_equation_2_is_a_computable_conditional():
    version = Transformer.lift(
        lambda t: bayes(normal(0, 1), lambda m: normal(m, 1), [t]), REALS, probability_measures(REALS)
    )
    post = probability_measures(REALS).point(code for code in version(code for code in REALS.name(real(1))))
    check(post.cdf(0.5), F(1, 2), 0.1)


def test_a_measure_that_is_only_a_name_is_conditioned_mapped_and_weighed():
    space = probability_measures(REALS)
    named = space.point(code for code in space.name(UNIT))
    assert isinstance(named, Measure)
    check(named.given(above(0.5)).probability(below(0.75)), F(1, 2), 0.05)
    check(named.map(lambda x: 1 - 2 * x).probability(between(0, 2)), F(1, 2), 0.05)


def test_bad_input_names_its_cause():
    with pytest.raises(BadInput, match="probability zero: the model rules out 2"):
        bayes(UNIT, bernoulli, [1, 2]).mean().enclose(width=1e-3)
    with pytest.raises(BadInput, match="must return a measure"):
        bayes(UNIT, lambda p: p, [1]).mean().enclose(width=1e-3)
    with pytest.raises(BadInput, match="distribution_of"):
        bayes(flips, bernoulli, [1])
    with pytest.raises(BadInput, match="increasing"):
        UNIT.histogram([0, 1, 0.5])
