"""Modes, and with them the densities that are read from samplers."""

from fractions import Fraction as F

import mpmath
import pytest

from measures import (
    NoDensity,
    SeveralModes,
    UnboundedDensity,
    bayes,
    bernoulli,
    beta,
    binomial,
    categorical,
    dirac,
    exponential,
    gamma,
    iid,
    mixture,
    multivariate_normal,
    normal,
    poisson,
    product,
    total_variation,
    uniform,
)
from spaces import above, exp, log, maximum, sqrt
from tests.measures.references import agrees
from theorems import distribution_of
from tte import DomainError, Undecided


def normal_and_its_scale(tape):
    sd = 1 / sqrt(tape.draw(gamma(2, 1)))
    return tape.draw(normal(3, sd)), sd


@pytest.mark.parametrize(
    ("measure", "mode"),
    [
        (bayes(beta(1, 1), bernoulli, {1: 30, 0: 20}), F(3, 5)),
        (bayes(beta(0.5, 0.5), bernoulli, {1: 3 * 10**8, 0: 7 * 10**8}), F(6 * 10**8 - 1, 2 * 10**9 - 2)),
        (bayes(beta(1, 1).given(above(0.5)), bernoulli, {1: 300, 0: 700}), F(1, 2)),
        (bayes(bayes(gamma(2, 1), poisson, [1, 2]), poisson, [5]), F(9, 4)),
        (bayes(gamma(2, 1), lambda top: uniform(0, top), [1, 2.5]), F(5, 2)),
        (normal(0, 1).map(exp).map(log), 0),
        (gamma(3, 2).map(lambda x: 1 / x), F(1, 2)),
        (gamma(3, 2).map(lambda x: 5 - 2 * x), 3),
        (product(uniform(0, 1), uniform(0, 1)).map(sum), 1),
        (product(normal(1, 1), exponential(1)).map(lambda pair: pair[0]), 1),
        (uniform(-3, -1).map(lambda x: x**2), 1),
        (bayes(uniform(-9, 3).map(abs), lambda sd: normal(0, sd), [1, -1]), 1),
        (mixture([(1, uniform(0, 1)), (1, beta(3, 4))]), F(2, 5)),
        (mixture([(1, dirac(7)), (99, normal(0, 1))]), 7),
        (mixture([(1, gamma(4.7, 1)), (2, gamma(4.7, 1))]), F(37, 10)),
        (bayes(categorical({F(k, 10): 1 for k in range(1, 10)}), bernoulli, {1: 300, 0: 700}), F(3, 10)),
        (bayes(poisson(20.5), lambda n: binomial(n, 0.5), [12]), 22),
    ],
)
def test_the_mode_of_a_law_of_numbers(measure, mode):
    assert agrees(measure.mode(), mode, 1e-20)


def test_the_jacobian_moves_the_mode():
    assert agrees(normal(0, 1).map(exp).mode(), mpmath.exp(-1), slack=1e-15)


def test_the_two_sides_of_a_fold_are_added():
    assert agrees(total_variation(uniform(-3, 1).map(lambda x: abs(2 * x + 1)), uniform(0, 5)), F(3, 20))


def test_the_mode_of_a_law_of_tuples():
    turned = product(normal(1, 1), normal(2, 3)).map(lambda x: (x[0] + x[1], x[0] - x[1]))
    assert all(map(agrees, turned.mode(), (3, -1)))
    assert all(map(agrees, multivariate_normal([1, -2], [[2, 1.9], [1.9, 2]]).mode(), (1, -2)))
    centre, sd = distribution_of(normal_and_its_scale).mode()  # the density of sd is in proportion to s⁻⁶ exp(-1/s²)
    assert agrees(centre, 3) and agrees(sd**2, F(1, 3))


def test_a_label_can_be_a_mode():
    post = bayes(categorical({"biased": 1, "fair": 9}), lambda h: bernoulli(0.5 if h == "fair" else 0.3), {0: 20})
    assert post.mode() == "biased"


def test_equal_values_that_are_written_differently_are_never_counted_apart():
    roots = distribution_of(lambda tape: [sqrt(8), 2 * sqrt(2), 1, 1][2 * tape.bit() + tape.bit()])
    with pytest.raises(Undecided):
        roots.mode()


def test_nothing_is_taken_for_an_atom_unless_it_is_one():
    with pytest.raises(NoDensity):
        mixture([(1, dirac(7)), (99, normal(0, 1).map(lambda z: maximum(z, 0)))]).mode()
    with pytest.raises(NoDensity):
        iid(bernoulli(0.5)).mode()
    assert iid(bernoulli(0.6)).map(lambda flips: flips[0] + flips[1]).mode() == 1


def test_refusals():
    with pytest.raises(DomainError):
        bayes(normal(0, 1), lambda variance: normal(0, sqrt(variance)), [1, 2]).mode()
    with pytest.raises(SeveralModes, match="-3, 3"):
        mixture([(1, normal(-3, 1)), (1, normal(3, 1))]).mode().enclose(1e-3)
    with pytest.raises(NoDensity, match="joint law"):
        product(normal(0, 1), gamma(2, 1)).map(sum).mode()
    with pytest.raises(NoDensity, match="determine its draws"):
        normal(1, 1).map(lambda x: x**3 - x).mode()
    with pytest.raises(SeveralModes, match="13 and 14"):
        bayes(poisson(10), lambda n: binomial(n, 0.5), [7, 9]).mode()
    with pytest.raises(UnboundedDensity):
        gamma(0.5, 1).mode().enclose(1e-3)
    with pytest.raises(NoDensity, match="comparison"):
        product(normal(0, 1), normal(0, 1)).given(lambda x: x[0] < x[1]).mode()
