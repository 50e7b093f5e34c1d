from fractions import Fraction as F

import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import measures
from measures import Tape, bayes, dirichlet, gamma, normal, poisson
from spaces import above, sigmoid
from tests.measures.distributions.oracle import check, mpf
from tests.measures.distributions.test_continuous import close
from tte import BadInput

FAMILIES = {
    "bernoulli": (lambda p: (p,), stats.bernoulli),
    "beta": (lambda a: (a, 2), lambda a: stats.beta(a, 2)),
    "beta_binomial": (lambda a: (4, a, 2), lambda a: stats.betabinom(4, a, 2)),
    "binomial": (lambda p: ([3, 5], p), lambda p: stats.binom([3, 5], p)),
    "cauchy": (lambda s: (1, s), lambda s: stats.cauchy(1, s)),
    "exponential": (lambda r: (r,), lambda r: stats.expon(0, 1 / r)),
    "gamma": (lambda r: (2, r), lambda r: stats.gamma(2, 0, 1 / r)),
    "geometric": (lambda p: (p,), lambda p: stats.geom(p, -1)),
    "half_cauchy": (lambda s: (s,), lambda s: stats.halfcauchy(0, s)),
    "half_normal": (lambda s: (s,), lambda s: stats.halfnorm(0, s)),
    "inverse_gamma": (lambda s: (3, s), lambda s: stats.invgamma(3, 0, s)),
    "laplace": (lambda s: ([1, 0], s), lambda s: stats.laplace([1, 0], s)),
    "logistic": (lambda s: (1, s), lambda s: stats.logistic(1, s)),
    "lognormal": (lambda s: (0, s), stats.lognorm),
    "lomax": (lambda s: (3, s), lambda s: stats.lomax(3, 0, s)),
    "negative_binomial": (lambda p: (2, p), lambda p: stats.nbinom(2, p)),
    "normal": (lambda s: ([1, 0], s), lambda s: stats.norm([1, 0], s)),
    "poisson": (lambda r: (r,), stats.poisson),
    "student_t": (lambda df: (df,), stats.t),
    "uniform": (lambda high: (0, high), lambda high: stats.uniform(0, high)),
    "weibull": (lambda k: (k, 2), lambda k: stats.weibull_min(k, 0, 2)),
}


@pytest.mark.parametrize("name", FAMILIES)
def test_parameters_broadcast_as_in_scipy(name):
    (parameters, peer), column = FAMILIES[name], np.array([[0.25], [0.5], [0.75]])
    law, truths = getattr(measures, name)(*parameters(column)), peer(column).cdf(0.375)
    assert law.laws.shape == law.sample(seed=1).shape == truths.shape
    assert all(close(law[place].cdf(0.375), truth) for place, truth in np.ndenumerate(truths))


@pytest.mark.parametrize("means", [[1, 2], (1, 2), range(1, 3), np.array([1.0, 2]), pd.Series([1, 2], index=[1, 0])])
def test_the_elements_are_independent(means):
    law = normal(sd=3, mean=means)
    check(law[1].mean(), 2)
    check(law.map(lambda x: x[0] - x[1]).variance(), 18)


def test_an_array_without_axes_is_a_number():
    check(normal(np.array(2), np.float64(3)).sd(), 3)


def test_a_region_truncates_every_element():
    check(normal(0, [1, 2]).given(above(0))[1].mean(), lambda: 2 * mp.sqrt(2 / mp.pi))


def test_bayes_takes_an_array_as_one_observation():
    check(bayes(gamma(2, 1), lambda rate: poisson(rate * np.array([1, 3])), [(2, 5), (0, 1)]).mean(), F(10, 9))


def test_a_size_gives_the_draws_that_a_loop_would():
    tape, twin = Tape(seed=3), Tape(seed=3)
    assert tape.draw(poisson([5, 50]), size=(3, 2)).tolist() == [
        [twin.draw(poisson(rate)) for rate in (5, 50)] for _ in range(3)
    ]
    assert tape.draw(dirichlet([1, 2, 3]), size=2).shape == (2, 3)
    assert tape.draw(normal(0, 1), size=0).shape == (0,)


@pytest.mark.parametrize("x", [-500, -1.5, 0, 2, 500])
def test_sigmoid_matches_mpmath_on_numbers_and_arrays(x):
    for answer in (sigmoid(x), sigmoid(np.array([[0, x]]))[0, 1], sigmoid(pd.Series([x]))[0]):
        check(answer, lambda: mp.sigmoid(mpf(x)))


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: normal([1, 2], [1, 2, 3]), r"`normal` do not broadcast: \(2,\) and \(3,\)"),
        (lambda: normal(0, [[1, 2], [-1, 1]]), r"positive, not -1.*`normal` at \[1, 0\]"),
        (lambda: poisson([1, np.nan]), r"NaN.*`poisson` at \[1\]"),
        (lambda: Tape(seed=1).draw(normal([[1], [2]], 1), size=2), r"\(2, 1\) do not fit into size=2"),
        (lambda: normal([1, 2], 1).valuation.likelihood((1, 2, 3)), r"shape, \(2,\), not \(3,\)"),
    ],
)
def test_bad_input_names_its_cause_and_its_place(build, cause):
    with pytest.raises(BadInput, match=cause):
        build()
