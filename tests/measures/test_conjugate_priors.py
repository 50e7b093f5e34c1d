"""Conjugacy is recognised only on proof, and then agrees with quadrature."""

import pytest

from measures import bayes, bernoulli, beta, cauchy, exponential, gamma, geometric, normal, poisson, uniform
from measures.execution.sampled import Sampled
from spaces import above, below, between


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
def test_closed_forms_agree_with_the_general_route(prior, model, data, is_conjugate):
    post = bayes(prior, model, data)
    general = Sampled(post.valuation.explored)
    assert (post.valuation.closed_form is not None) == is_conjugate
    for event in (below(0.3), between(0.28, 0.9)):
        assert 0 in (post.probability(event) - general.mass(event)).enclose(1e-9)
    assert 0 in (post.mean() - general.integral(lambda x: x)).enclose(1e-9)
