import math
from fractions import Fraction as F

import mpmath as mp
import pytest
from scipy import stats

from measures import beta_binomial, binomial, geometric, negative_binomial, poisson
from spaces import above, below, between, exp, log, real, sqrt
from tests.measures.distributions.oracle import check
from tests.measures.distributions.test_continuous import close
from tte import BadInput, BudgetExhausted

PEERS = [
    (poisson(3.5), stats.poisson(3.5)),
    (poisson(400.5), stats.poisson(400.5)),
    (binomial(12, 0.3), stats.binom(12, 0.3)),
    (binomial(1000, 0.4), stats.binom(1000, 0.4)),
    (geometric(0.2), stats.geom(0.2, loc=-1)),
    (negative_binomial(2.5, 0.22), stats.nbinom(2.5, 0.22)),
]


@pytest.mark.parametrize(("law", "peer"), PEERS)
def test_summaries_match_scipy(law, peer):
    k = int(peer.median())
    assert close(law.probability({k, -1, 0.5}), peer.pmf(k))
    assert close(law.valuation.probability_formula(real(k)), peer.pmf(k))
    assert close(law.probability(between(k, k + 50)), peer.cdf(k + 49) - peer.cdf(k))
    assert close(law.cdf(k + 0.5), peer.cdf(k))
    assert close(law.mean(), peer.mean())
    assert close(law.variance(), peer.var())
    assert law.quantile(0.9) == peer.ppf(0.9)
    assert law.quantile(law.cdf(k)) == k
    assert law.valuation.mode() == peer.pmf(range(1000)).argmax()
    assert close(law.expectation(sqrt), sum(math.sqrt(j) * mass for j, mass in enumerate(peer.pmf(range(2000)))))


@pytest.mark.parametrize(("n", "a", "b"), [(12, 2, 3), (30, 0.5, 1.5)])
def test_a_beta_binomial_matches_scipy(n, a, b):
    law, peer = beta_binomial(n, a, b), stats.betabinom(n, a, b)
    assert all(close(law.valuation.likelihood(k).value, peer.pmf(k)) for k in (-1, 0, 2.5, 5, n, n + 1))
    assert close(law.cdf(4.5), peer.cdf(4))
    assert close(law.mean(), peer.mean())
    assert close(law.sd(), peer.std())
    assert law.quantile(0.9) == peer.ppf(0.9)
    check(beta_binomial(10**6 * n, 1, 1).valuation.likelihood(7).value, F(1, 10**6 * n + 1))


@pytest.mark.parametrize(("law", "peer"), PEERS)
def test_truncation_matches_a_direct_sum(law, peer):
    k = int(peer.median())
    event = between(0, k) | above(k + 2)
    masses = {j: mass for j, mass in enumerate(peer.pmf(range(2000))) if event(j)}
    cut, total = law.given(event), sum(masses.values())
    assert close(cut.probability({k + 3}), masses[k + 3] / total)
    assert close(cut.mean(), sum(j * mass for j, mass in masses.items()) / total)
    assert close(cut.expectation(log), sum(math.log(j) * mass for j, mass in masses.items()) / total)
    assert all(event(cut.sample(seed)) for seed in range(10))


@pytest.mark.parametrize(
    ("law", "count"), [(poisson(0), 0), (binomial(500, 0), 0), (binomial(500, 1), 500), (geometric(1), 0)]
)
def test_a_parameter_at_its_end_gives_one_atom(law, count):
    assert law.sample(1) == law.mean() == law.quantile(0.5) == count
    check(law.probability({count}), 1)
    check(law.expectation(lambda k: 1 / (k + 1)), F(1, count + 1))


def test_far_tails_and_huge_parameters():
    check(poisson(3).probability(above(999)), lambda: mp.gammainc(1000, 0, 3, regularized=True))
    check(geometric(1e-9).cdf(10**9), lambda: 1 - (1 - mp.mpf(10) ** -9) ** (10**9 + 1))
    check(
        binomial(10**9, 0.5).probability(below(5 * 10**8)), lambda: (1 - mp.binomial(1e9, 5e8) / mp.mpf(2) ** 10**9) / 2
    )
    assert poisson(10**9).quantile(0.5) == 10**9
    assert 1001 <= poisson(3).given(above(1000)).sample(1) <= 1005


def test_expectations_have_proven_tails():
    check(poisson(3).expectation(lambda k: (k - 3) ** 3), 3)
    check(poisson(3).expectation(lambda k: 2**k), lambda: mp.exp(3))
    check(poisson(3).expectation(lambda k: (-1) ** k), lambda: mp.exp(-6))
    check(geometric(0.5).expectation(lambda k: real(1.9) ** k), 10)
    check(poisson(10**4).expectation(lambda k: exp(-real(k) / 100)), lambda: mp.exp(10**4 * mp.expm1(-mp.mpf(1) / 100)))
    check(geometric(0.5).expectation(lambda k: 2**500 * k if k >= 500 else 0), 501)


def test_an_infinite_expectation_says_so():
    with pytest.raises(BudgetExhausted, match="may be infinite") as refusal:
        geometric(0.5).expectation(lambda k: 2**k).enclose(1, steps=20)
    assert refusal.value.best.lo > 10
    assert refusal.value.best.hi == math.inf


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: poisson(-1), "rate"),
        (lambda: binomial(2.5, 0.5), "whole number"),
        (lambda: binomial(2, 1.5), "at most 1, not 3/2"),
        (lambda: beta_binomial(2.5, 1, 1), "whole number"),
        (lambda: beta_binomial(2, 0, 1), "shape a"),
        (lambda: geometric(0), "positive"),
        (lambda: negative_binomial(0, 0.5), "successes"),
        (lambda: binomial(3, 0.5).given(above(3)).mean().enclose(1e-3), "probability zero"),
    ],
)
def test_bad_input_names_its_cause(build, cause):
    with pytest.raises(BadInput, match=cause):
        build()
