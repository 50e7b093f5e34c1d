import math
from fractions import Fraction as F

import mpmath as mp
import pytest
from scipy import stats

from measures import (
    bayes,
    beta,
    cauchy,
    exponential,
    gamma,
    half_cauchy,
    half_normal,
    inverse_gamma,
    laplace,
    logistic,
    lognormal,
    lomax,
    normal,
    student_t,
    uniform,
    weibull,
)
from spaces import above, below, between, exp, pi, real, sqrt
from tests.measures.distributions.oracle import check, mpf
from theorems import distribution_of
from tte import BadInput

PEERS = [
    (uniform(-1, 3), stats.uniform(-1, 4)),
    (normal(1, 2), stats.norm(1, 2)),
    (exponential(0.5), stats.expon(scale=2)),
    (gamma(2.5, 3), stats.gamma(2.5, scale=1 / 3)),
    (gamma(4, 1), stats.gamma(4)),
    (beta(2, 5), stats.beta(2, 5)),
    (beta(0.5, 0.7), stats.beta(0.5, 0.7)),
    (student_t(4.5, 1, 2), stats.t(4.5, 1, 2)),
    (lomax(5, 2), stats.lomax(5, scale=2)),
    (laplace(1, 2), stats.laplace(1, 2)),
    (logistic(-1, 0.5), stats.logistic(-1, 0.5)),
]
OTHERS = [
    (half_normal(2), stats.halfnorm(scale=2)),
    (lognormal(1, 0.5), stats.lognorm(0.5, scale=math.e)),
    (weibull(1.5, 2), stats.weibull_min(1.5, scale=2)),
    (weibull(0.75, 2), stats.weibull_min(0.75, scale=2)),
    (inverse_gamma(4.5, 2), stats.invgamma(4.5, scale=2)),
]


def close(answer, value):
    bounds = answer.enclose(1e-13)
    return abs(float(bounds.lo) - value) <= 1e-9 * (1 + abs(value))


@pytest.mark.parametrize(
    ("law", "peer"), [*PEERS, *OTHERS, (cauchy(1, 2), stats.cauchy(1, 2)), (half_cauchy(2), stats.halfcauchy(scale=2))]
)
def test_distribution_functions_match_scipy(law, peer):
    for x in (-5, 0.125, 0.875, 4):
        assert close(law.cdf(x), peer.cdf(x))
        assert close(law.probability(between(x, x + 1)), peer.sf(x) - peer.sf(x + 1))
        assert close(law.valuation.likelihood(real(x)).value, peer.pdf(x))
    assert close(law.quantile(0.9), peer.ppf(0.9))
    assert close(law.probability({0.5}), 0)


@pytest.mark.parametrize(("law", "peer"), [*PEERS, (cauchy(1, 2), stats.cauchy(1, 2))])
def test_upper_quantiles_match_scipy_and_a_point_has_no_mass(law, peer):
    assert law.probability({0.5}) == 0
    assert close(law.valuation.place(law.valuation.standard.upper_quantile(real(0.2))), peer.isf(0.2))


@pytest.mark.parametrize(("law", "peer"), OTHERS)
def test_moments_and_samplers_match_scipy(law, peer):
    assert close(law.mean(), peer.mean())
    assert close(law.sd(), peer.std())
    assert close(distribution_of(lambda tape: tape.draw(law)).cdf(1.5), peer.cdf(1.5))
    assert close(law.given(between(1, 2)).mean(), peer.expect(lb=1, ub=2, conditional=True))


@pytest.mark.parametrize(("law", "peer"), PEERS)
def test_moments_match_scipy_and_the_integrator(law, peer):
    assert close(law.mean(), peer.mean())
    assert close(law.variance(), peer.var())
    location, scale = (float(x.enclose(1e-15).lo) for x in law.valuation.placement)
    bounds = law.expectation(lambda x: abs(law.valuation.standardise(x)) ** 3).enclose(1e-6)
    assert bounds.lo - 1e-7 <= peer.expect(lambda x: abs((x - location) / scale) ** 3) <= bounds.hi + 1e-7


@pytest.mark.parametrize(("law", "peer"), PEERS)
@pytest.mark.parametrize("levels", [(0.1, 0.4), (0.8, 1), (0, 0.3)])
def test_truncation_matches_scipy(law, peer, levels):
    low, high = (round(peer.ppf(level), 3) for level in levels)
    cut, mass = law.given(between(low, high)), peer.cdf(high) - peer.cdf(low)
    median = peer.ppf(peer.cdf(low) + mass / 2)
    assert close(cut.quantile(0.5), median)
    assert close(cut.cdf(median), 0.5)
    assert close(cut.valuation.likelihood(real(median)).value, peer.pdf(median) / mass)
    assert close(cut.mean(), peer.expect(lb=low, ub=high, conditional=True, epsabs=1e-11, epsrel=1e-11))
    assert 0 in (cut.variance() - cut.map(lambda x: x).variance()).enclose(1e-6)


def test_far_tails_have_relative_accuracy():
    check(normal(0, 1).probability(between(300, 301)), lambda: mp.ncdf(-300) - mp.ncdf(-301))
    check(exponential(1).cdf("1e-400"), lambda: -mp.expm1(-(mp.mpf(10) ** -400)))
    check(cauchy(0, 1).probability(above(10**50)), lambda: mp.acot(10**50) / mp.pi)
    check(student_t(2).cdf(-(10**40)), lambda: mp.mpf(10) ** -80 / 2)
    check(beta(1e-3, 1e9).probability(above(1e-7)), lambda: beta_tail(mpf(1e-3), 10**9, mpf(1e-7)), 1e-15)
    check(gamma(1e-3, 1).probability(above(500)), lambda: mp.gammainc(mpf(1e-3), 500, regularized=True))
    check(weibull(2, 1).probability(above(100)), lambda: mp.exp(-(10**4)))
    check(inverse_gamma(1, 1).cdf(0.001), lambda: mp.exp(-1000))
    check(lognormal(0, 1).cdf("1e-100"), lambda: mp.ncdf(-100 * mp.log(10)))
    check(laplace(0, 1).probability(above(1000)), lambda: mp.exp(-1000) / 2)
    check(logistic(0, 1).probability(above(1000)), lambda: mp.sigmoid(-1000))
    check(beta(1e9, 1).cdf(0.999999), lambda: mpf(0.999999) ** 10**9)


def beta_tail(a, b, x):
    def log_kernel(y):
        return (a - 1) * mp.log(y) + (b - 1) * mp.log1p(-y)

    scaled = mp.quad(lambda s: mp.exp(log_kernel(x + s / b) - log_kernel(x)), [0, 10, 40, 120])
    return scaled * mp.exp(log_kernel(x)) / b / mp.beta(a, b)


def test_truncation_far_from_the_mean():
    far = normal(0, 1).given(above(1000))
    check(far.mean(), lambda: mp.npdf(1000) / mp.ncdf(-1000))
    check(far.probability(above(1001)), lambda: mp.ncdf(-1001) / mp.ncdf(-1000))
    check(exponential(1).given(above(10**6)).quantile(0.5), lambda: 10**6 + mp.log(2))
    check(normal(0, 1).given(~between(-30, 30)).given(below(0)).mean(), lambda: -mp.npdf(30) / mp.ncdf(-30))
    assert all(1000 < far.sample(seed) < 1000.1 for seed in range(20))
    assert 0.6 < beta(1e9, 1e9).given(above(0.6)).sample(1) < 0.6001


def test_a_truncated_law_is_normalised_for_each_value_of_a_random_parameter():
    def sampler(tape):
        return tape.draw(uniform(0, tape.draw(uniform(2, 3))).given(above(1)))

    check(distribution_of(sampler).mean(), F(7, 4), 1e-9)
    posterior = bayes(uniform(1, 2), lambda rate: exponential(rate).given(above(5)), [6])
    check(posterior.evidence(), lambda: 2 / mp.e - 3 / mp.e**2, 1e-9)


def test_shapes_may_be_random():
    law = distribution_of(lambda tape: tape.draw(beta(tape.draw(uniform(1, 2)), 1)))
    check(law.cdf(0.5), lambda: 1 / (4 * mp.log(2)), 1e-9)


def test_whole_shapes_give_exact_answers():
    assert beta(2, 3).cdf("1/2").rational == real("11/16").rational
    assert beta(7.5, 7.5).cdf("1/2").rational == student_t(3).cdf(0).rational == real("1/2").rational


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: normal(0, -1), "scale.*not -1"),
        (lambda: normal(0, 3 - pi), "positive"),
        (lambda: uniform(1, 1), "width"),
        (lambda: gamma(0, 1), "shape"),
        (lambda: exponential(-2), "rate"),
        (lambda: beta(1, -1), "shape b"),
        (lambda: student_t(0), "degrees of freedom"),
        (lambda: laplace(0, 0), "scale"),
        (lambda: logistic(0, -1), "scale"),
        (lambda: half_normal(-1), "scale.*not -1"),
        (lambda: lognormal(0, 0), "sigma of a lognormal"),
        (lambda: weibull(0, 1), "shape of a Weibull"),
        (lambda: inverse_gamma(1, -1), "scale"),
        (lambda: inverse_gamma(2, 1).variance(), "order 2 is infinite"),
        (lambda: half_cauchy(1).mean(), "does not exist"),
        (lambda: cauchy(0, 1).mean(), "does not exist.*Cauchy"),
        (lambda: cauchy(0, 1).given(above(0)).mean(), "does not exist"),
        (lambda: student_t(2).variance(), "order 2"),
        (lambda: lomax(1, 1).mean(), "infinite"),
        (lambda: gamma(2, 1).given(below(-1)).mean().enclose(1e-3), "probability zero"),
        (lambda: bayes(uniform(1, 2), lambda b: beta(0.5, b), [0]).mean().enclose(1e-3), "infinite at"),
        (lambda: distribution_of(lambda t: t.draw(normal(0, t.draw(normal(3, 1))))).cdf(0).enclose(1e-9), "positive"),
    ],
)
def test_bad_input_names_its_cause(build, cause):
    with pytest.raises(BadInput, match=cause):
        build()


def test_a_parameter_that_is_barely_positive_passes():
    check(normal(0, sqrt(2) ** 2 - 2 + exp(-300)).cdf(0), F(1, 2))


@pytest.mark.parametrize(("law", "peer"), OTHERS[1:])
def test_a_transformed_family_is_truncated_in_closed_form(law, peer):
    part, mass = law.given(between(1, 3)), peer.cdf(3) - peer.cdf(1)
    assert law.probability({0.5}) == 0
    assert close(part.cdf(2), (peer.cdf(2) - peer.cdf(1)) / mass)
    assert close(part.quantile(0.25), peer.ppf(peer.cdf(1) + mass / 4))
    assert close(part.given(above(2)).probability(above(0.5)), 1)
    assert close(part.valuation.likelihood(2).value, peer.pdf(2) / mass)
    assert part.valuation.likelihood(4).value == 0
    assert law.given(above(500)).sample(1) > 500
