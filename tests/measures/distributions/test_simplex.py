from fractions import Fraction as F

import pytest
from scipy import stats

from measures import dirichlet, multinomial
from tests.measures.distributions.oracle import check
from tests.measures.distributions.test_continuous import close
from tte import BadInput


@pytest.mark.parametrize(
    ("weights", "point"), [((2, 3), (0.25, 0.75)), ((0.5, 2, 3.5), (0.2, 0.3, 0.5)), ((1, 1, 2, 4), (0.25,) * 4)]
)
def test_a_dirichlet_matches_scipy(weights, point):
    law, peer = dirichlet(weights), stats.dirichlet(weights)
    density = law.valuation.likelihood(point)
    assert close(density.value, peer.pdf(point)) and density.dimension == len(weights) - 1
    for k in range(len(weights)):
        assert close(law[k].mean(), peer.mean()[k])
        assert close(law[k].variance(), peer.var()[k])
    assert close(law[0].cdf(0.25), stats.beta.cdf(0.25, weights[0], sum(weights[1:])))
    assert 1 in sum(law.sample(seed=1)).enclose(1e-30)
    assert law.valuation.likelihood((0.1,) * len(weights)).value == 0


@pytest.mark.parametrize("chances", [(1, 2, 5), (0.125, 0.25, 0.625)])
def test_a_multinomial_matches_scipy(chances):
    law, peer = multinomial(6, chances), stats.multinomial(6, [0.125, 0.25, 0.625])
    assert close(law.probability({(1, 2, 3), (0, 0, 6), (1, 1, 1)}), peer.pmf([1, 2, 3]) + peer.pmf([0, 0, 6]))
    assert close(law.probability(lambda counts: counts == (1, 2, 3)), peer.pmf([1, 2, 3]))
    check(law[1].mean(), F(3, 2))
    check(law.expectation(lambda counts: counts[0] * counts[2]), F(6 * 5 * 5, 64))
    assert all(sum(law.sample(seed)) == 6 for seed in range(10))


def test_a_chance_of_zero_gets_no_count():
    assert multinomial(5, [0, 1, 0]).sample(seed=1) == (0, 5, 0)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: dirichlet([1, 0]), "weight of a Dirichlet must be positive"),
        (lambda: dirichlet([1]), "at least two"),
        (lambda: dirichlet(3), "list or an array"),
        (lambda: multinomial(2.5, [1, 1]), "whole number"),
        (lambda: multinomial(2, [1, -1]), "-1"),
        (lambda: multinomial(2, [1, 1]).valuation.likelihood((1, 1, 0)), "must be 2 numbers"),
    ],
)
def test_bad_input_names_its_cause(build, cause):
    with pytest.raises(BadInput, match=cause):
        build()
