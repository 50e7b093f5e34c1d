"""Maximum likelihood and information, against their textbook formulas."""

from fractions import Fraction as F

import mpmath
import pytest

from measures import (
    NoDensity,
    UnboundedDensity,
    bernoulli,
    beta,
    binomial,
    cauchy,
    exponential,
    fisher_information,
    gamma,
    geometric,
    maximum_likelihood,
    normal,
    observed_information,
    poisson,
    product,
    uniform,
)
from spaces import above, below, between, sqrt
from tests.measures.references import agrees
from tte import BadInput

LINE = above(float("-inf"))


@pytest.mark.parametrize(
    ("model", "data", "estimate"),
    [
        (bernoulli, {1: 3 * 10**8, 0: 7 * 10**8}, F(3, 10)),
        (bernoulli, [1, 1], 1),
        (exponential, [1, 2, 3], F(1, 2)),
        (poisson, [0, 3, 4], F(7, 3)),
        (lambda variance: normal(0, sqrt(variance)), [1, 2], F(5, 2)),
        (lambda p: bernoulli(sqrt(p) / (1 + sqrt(p))), [0, 0], 0),
        (lambda top: uniform(0, top), [1, 3, 2], 3),
        (lambda low: uniform(low, low + 1), [0, 1], 0),
        (lambda p: bernoulli(0.75 if p == 0.5 else 1 / (4 + p**2)), {1: 3, 0: 1}, F(1, 2)),
        (lambda t: bernoulli(1 / (2 + (t + 1) ** 2)) if t < 0 else normal(t, 0.01), [1], -1),  # a mass beats a density
    ],
)
def test_the_estimate_is_sought_wherever_the_model_is_defined(model, data, estimate):
    assert agrees(maximum_likelihood(model, data), estimate, 1e-20)


def test_a_range_may_have_several_parts():
    assert agrees(maximum_likelihood(poisson, [4], within=between(1, 2) | between(5, 6)), 5)
    assert agrees(maximum_likelihood(poisson, [4], within=between(1, 2) | ~(below(3) | above(3))), 3)


def test_both_parameters_of_a_gamma_or_a_beta_are_sought_on_the_whole_quadrant():
    data, quadrant, psi = [F(1, 4), F(1, 2), F(3, 4)], (above(0), above(0)), mpmath.digamma
    with mpmath.workdps(25):
        mean_log = mpmath.log(mpmath.mpf(3) / 32) / 3
        shape = mpmath.findroot(lambda a: mpmath.log(2 * a) - psi(a) + mean_log, 5)
        assert all(map(agrees, maximum_likelihood(lambda p: gamma(*p), data, within=quadrant), (shape, 2 * shape)))
        shape = mpmath.findroot(lambda a: psi(2 * a) - psi(a) + mean_log, 3)
        assert all(agrees(x, shape) for x in maximum_likelihood(lambda p: beta(*p), data, within=quadrant))


def test_least_squares_is_the_estimate_of_a_regression():
    def line(p):
        return product(*(normal(p[0] + p[1] * x, p[2]) for x in (1001, 1002, 1003)))

    intercept, slope, sd = maximum_likelihood(line, [(1, 2, 4)], within=(LINE, LINE, above(0)))
    assert agrees(slope, F(3, 2)) and agrees(intercept, F(7, 3) - 1503) and agrees(sd**2, F(1, 18))


@pytest.mark.parametrize(
    ("model", "at", "information"),
    [
        (bernoulli, 0.3, F(100, 21)),
        (poisson, 4, F(1, 4)),
        (geometric, 0.25, F(64, 3)),
        (lambda p: binomial(1000, p), 0.25, F(16000, 3)),
        (exponential, 2, F(1, 4)),
        (lambda centre: cauchy(centre, 1), 5, F(1, 2)),
    ],
)
def test_fisher_information(model, at, information):
    assert agrees(fisher_information(model, at), information)


def test_information_matrices():
    (aa, ab), (ba, bb) = fisher_information(lambda p: gamma(*p), (3, 2))
    assert agrees(aa, mpmath.psi(1, 3), slack=1e-15) and agrees(ab, F(-1, 2)) and ab is ba and agrees(bb, F(3, 4))
    (mm, ms), (_, ss) = observed_information(lambda p: normal(*p), [1, 4], (2, 1))
    assert agrees(mm, 2) and agrees(ms, 2) and agrees(ss, 13)


def test_observed_information_at_an_estimate():
    data = {1: 3, 0: 7}
    assert agrees(observed_information(bernoulli, data, maximum_likelihood(bernoulli, data)), F(1000, 21))


def test_refusals():
    with pytest.raises(BadInput, match="support depends"):
        fisher_information(lambda top: uniform(0, top), 2).enclose(1)
    with pytest.raises(BadInput, match="boundary"):
        fisher_information(bernoulli, 0).enclose(1)
    with pytest.raises(BadInput, match="probability zero"):
        maximum_likelihood(bernoulli, [2])
    with pytest.raises(BadInput, match="must return a measure"):
        maximum_likelihood(lambda theta: theta, [1])
    with pytest.raises(BadInput, match="within"):
        maximum_likelihood(bernoulli, [1], within=(0, 1))
    with pytest.raises(BadInput, match="no data"):
        maximum_likelihood(poisson, [])
    with pytest.raises(NoDensity, match="integral"):
        maximum_likelihood(lambda t: normal(t, 1).map(lambda x: x * x > 1), [1])
    with pytest.raises(UnboundedDensity, match="observation 0"):
        maximum_likelihood(lambda shape: gamma(shape, 1), [0, 1])
    with pytest.raises(UnboundedDensity):
        maximum_likelihood(lambda p: normal(*p), [1.3], within=(LINE, above(0)))[0].enclose(1e-3)


def test_parameters_of_very_different_scales():
    data = [30000, 20000, 50000, 10000]
    with mpmath.workdps(30):
        mean = mpmath.mpf(sum(data)) / len(data)
        spread = mpmath.log(mean) - sum(map(mpmath.log, data)) / len(data)
        shape = mpmath.findroot(lambda a: mpmath.log(a) - mpmath.digamma(a) - spread, 3)
        truth = str(shape / mean)
    _, rate = maximum_likelihood(lambda p: gamma(*p), data, within=(above(0), above(0)))
    assert truth in rate.enclose(relative=1e-9)
