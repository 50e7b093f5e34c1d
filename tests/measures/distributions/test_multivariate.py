"""The multivariate normal."""

from fractions import Fraction as F

import pytest
from scipy.stats import multivariate_normal as reference

from measures import multivariate_normal
from spaces import real
from spaces.symbolic.matrices import inverse
from tests.measures.references import agrees
from tte import BadInput

COVARIANCE = [[4, 2, -1], [2, 3, 0], [-1, 0, 2]]


def test_its_sampler_has_the_given_moments():
    law = multivariate_normal([1, -1], [[2, 1], [1, 3]])
    assert agrees(law.expectation(lambda x: (x[0] - 1) * (x[1] + 1)), 1, 1e-6)
    assert agrees(law.marginal(1).variance(), 3) and len(law.sample(1)) == 2


def test_its_density():
    value, dimension = multivariate_normal([1, 2, 3], COVARIANCE).valuation.likelihood((0, 1, 5))
    assert dimension == 3 and value.approx() == pytest.approx(reference([1, 2, 3], COVARIANCE).pdf([0, 1, 5]))


def test_the_inverse_is_exact():
    rows = inverse([[real(x) for x in row] for row in COVARIANCE])
    identity = [[sum(a * b for a, b in zip(row, own, strict=True)) for own in COVARIANCE] for row in rows]
    assert identity == [[F(i == j) for j in range(3)] for i in range(3)]


@pytest.mark.parametrize(
    ("covariance", "words"),
    [([[1, 2], [2, 1]], "definite"), ([[0, 1], [1, 0]], "definite"), ([[2, 1], [0, 2]], "symmetric"), ([[1]], "rows")],
)
def test_a_bad_covariance_is_refused(covariance, words):
    with pytest.raises(BadInput, match=words):
        multivariate_normal([0, 0], covariance)
