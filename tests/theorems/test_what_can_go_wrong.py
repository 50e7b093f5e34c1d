"""What really happens in each of the examples."""

import runpy
from fractions import Fraction as F
from pathlib import Path

import mpmath
import pytest
from mpmath import mpf

from measures import ModeOnBoundary, SeveralModes, SingularInformation, UnboundedDensity
from tests.measures.references import agrees

EXAMPLES = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "what_can_go_wrong.py"))


@pytest.fixture
def results(request):
    return [*EXAMPLES[request.node.name.removeprefix("test_")]().values()]


def test_unidentified_parameters(results):
    of_product, of_factor, error = results
    assert of_product.enclose(1e-3).hi < 0.004 and of_factor.enclose(1e-3).lo > 0.03
    assert isinstance(error, SingularInformation)


def test_parameters_that_grow_with_n(results):
    estimate, unbiased = results
    assert agrees(estimate, F(301, 1200)) and unbiased == pytest.approx(301 / 600)


def test_aliasing(results):
    mean, near_the_mean, error = results
    assert agrees(mean, 0) and near_the_mean.enclose(1e-20).hi < 1e-19 and isinstance(error, SeveralModes)


def test_unbounded_likelihood(results):
    def log_density(s):
        mixed = (mpmath.npdf(x) + mpmath.npdf(x, 2, s) for x in (-0.5, 0.4, 1.2, 2, 3.1))
        return 3 * mpmath.log(s) - 4 * s + mpmath.log(mpmath.fprod(mixed))

    error, mode = results
    assert isinstance(error, UnboundedDensity)
    assert agrees(mode, mpmath.findroot(lambda s: mpmath.diff(log_density, s), 0.8), slack=1e-12)


def test_tails(results):
    distance, ratio = results
    reference = mpmath.ncdf(0.2, 0.3, mpmath.sqrt(0.00021)) / mpmath.betainc(301, 701, 0, 0.2, regularized=True)
    assert distance.enclose(1e-6).hi < 0.01 and reference > 50 and agrees(ratio, reference, 1e-6, slack=1e-9)


def test_a_wrong_model(results):
    nearest, mass, distance = results
    assert agrees(nearest, F(1, 2)) and mass.enclose(1e-6).lo > 0.99 and distance.enclose(1e-6).lo > 0.17


def test_an_improper_posterior(results):
    *means, error = results
    assert all(abs(mean.enclose(1e-3).lo - m / 2) < 1 for mean, m in zip(means, (10, 100, 1000), strict=True))
    assert isinstance(error, ModeOnBoundary) and "infinity" in str(error)


def test_a_prior_that_excludes_the_truth(results):
    mean, mode, error = results
    assert 0.5 < mean.enclose(1e-6).lo < 0.502 and agrees(mode, F(1, 2)) and isinstance(error, ModeOnBoundary)


def test_convergence_to_the_edge(results):
    mean, distance, error = results
    assert agrees(mean, mpmath.sqrt(2 / mpmath.pi) / mpf(100), slack=1e-15) and agrees(distance, mpf(0.5))
    assert isinstance(error, ModeOnBoundary)
