"""Total variation and the Kolmogorov distance, against closed forms."""

from fractions import Fraction as F

import mpmath
import pytest
from mpmath import mpf, ncdf

from measures import (
    NoDensity,
    bernoulli,
    beta,
    binomial,
    categorical,
    cauchy,
    dirac,
    gamma,
    kolmogorov_distance,
    mixture,
    normal,
    poisson,
    product,
    total_variation,
    uniform,
)
from tests.measures.references import DIGITS, agrees
from tte import BadInput


@pytest.fixture(autouse=True)
def precision():
    with mpmath.workdps(DIGITS):
        yield


def scale_gap():
    crossing = mpmath.sqrt(8 * mpmath.log(2) / 3)
    return ncdf(crossing) - ncdf(crossing / 2)


def poisson_gap():
    return sum(mpmath.exp(-3) * 3**k / mpmath.fac(k) - mpmath.exp(-4) * 4**k / mpmath.fac(k) for k in range(4))


@pytest.mark.parametrize(
    ("first", "second", "variation", "gap"),
    [
        (normal(0, 1), normal(1, 1), lambda: 2 * ncdf(0.5) - 1, None),
        (normal(10**6, 1e-3), normal(10**6, 2e-3), lambda: 2 * scale_gap(), scale_gap),
        (cauchy(0, 1), cauchy(1, 1), lambda: 2 * mpmath.atan(0.5) / mpmath.pi, None),
        (beta(0.25, 1), beta(0.5, 1), lambda: F(1, 4), None),
        (beta(1, 0.25), beta(1, 0.5), lambda: F(1, 4), None),
        (uniform(0, 2), uniform(1, 5), lambda: F(3, 4), None),
        (uniform(0, 1), uniform(2, 3), lambda: 1, None),
        (gamma(2, 1), gamma(2, 1), lambda: 0, None),
        (gamma(1, 1).map(lambda x: -x), gamma(1, 2).map(lambda x: -x), lambda: F(1, 4), None),
        (mixture([(1, normal(0, 1)), (2, normal(0, 1))]), normal(0, 1), lambda: 0, None),
        (categorical({0: 1, 1: 2, 2: 1}), categorical({0: 1, 2: 1}), lambda: F(1, 2), lambda: F(1, 4)),
        (poisson(3), poisson(4), poisson_gap, None),
        (binomial(2, 0.5), uniform(0, 2), lambda: 1, lambda: F(1, 4)),
    ],
)
def test_both_distances(first, second, variation, gap):
    assert agrees(total_variation(first, second), variation())
    assert agrees(kolmogorov_distance(second, first), (gap or variation)())


def test_an_atom_beside_a_density():
    spiked = mixture([(1, dirac(0)), (1, normal(1, 1))])
    crossing = mpf(1) / 2 + mpmath.log(2)
    assert agrees(total_variation(spiked, normal(0, 1)), 0.5 + ncdf(1 - crossing) / 2 - ncdf(-crossing))
    assert agrees(kolmogorov_distance(spiked, normal(0, 1)), 0.5 - ncdf(-1) / 2, 1e-4)


def test_laws_of_tuples_and_of_labels():
    plane = product(normal(0, 1), normal(0, 1))
    assert agrees(total_variation(plane, product(normal(0.6, 1), normal(0.8, 1))), 2 * ncdf(0.5) - 1, 2e-3)
    square = product(uniform(0, 1), uniform(0, 1))
    assert agrees(total_variation(square, product(uniform(0, 2), uniform(0, 1))), F(1, 2))
    assert agrees(total_variation(product(beta(2, 1), uniform(0, 1)), square), F(1, 4), 1e-3)
    assert agrees(total_variation(categorical({"a": 1, "b": 3}), categorical({"b": 1, "c": 1})), F(1, 2))


def test_the_kolmogorov_distance_needs_no_density():
    folded = uniform(0, 1).map(lambda x: 4 * x * (1 - x))
    assert agrees(kolmogorov_distance(folded, uniform(0, 1)), F(1, 4), 0.02)
    with pytest.raises(NoDensity):
        total_variation(folded, uniform(0, 1))


def test_refusals():
    plane = product(normal(0, 1), normal(0, 1))
    with pytest.raises(BadInput, match="two measures"):
        total_variation(bernoulli(0.5), 0.5)
    with pytest.raises(BadInput, match="different spaces"):
        total_variation(plane, normal(0, 1))
    with pytest.raises(BadInput, match="laws of numbers"):
        kolmogorov_distance(plane, normal(0, 1))
