"""Tails that decay only by cancellation, and cells on which a bound once missed the truth."""

import random
from fractions import Fraction as F

import mpmath as mp
import pytest
from flint import acb, arb, fmpq

from measures import bayes, beta, cauchy, exponential, gamma, normal, poisson, product, uniform
from measures.integration.cubature.concavity import log_concave_part, tangent_bounds
from measures.integration.cubature.subregions import CompiledIntegral, Subregion, estimated
from measures.integration.integral import integral_of
from measures.integration.paths import Draw
from measures.standard.families import EXPONENTIAL
from spaces import above, atan, exp, log, log_gamma, sqrt
from spaces.exact.number import variable
from spaces.numerics.boxes import Side
from spaces.numerics.integrand import Integrand
from spaces.numerics.log_density import HESSIAN
from spaces.symbolic.products import factorise
from spaces.symbolic.signs import Guard
from tests.measures.integration.cubature.building import UNIFORM, check, path_of

x, y = variable(), variable()


def box_of(*sides):
    return tuple(Side(*(None if end is None else fmpq(end) for end in side)) for side in sides)


def cell_bounds(laws, guards, integrand, box, depth=0):
    draws = tuple(Draw(name, law, None, None) for name, law in zip((x, y), laws, strict=False))
    region = CompiledIntegral(integral_of(path_of(draws, guards, integrand)))
    return estimated(Subregion(region, box, region.boundaries, depth=depth))[0].bounds


def test_a_constant_beside_exponential_growth_does_not_vanish_with_it():
    bounds = cell_bounds([EXPONENTIAL, UNIFORM], (), 1 + y**10 * exp(x / 2), box_of((8, None), (0, "1/2")))
    assert bounds.lo < arb(-8).exp() / 2 + arb(-4).exp() / (11 * 2**10) < bounds.hi < 0.001


def test_a_cell_whose_centre_is_outside_the_guard_keeps_its_mass():
    margin = x * x - F(1, 2)
    bounds = cell_bounds([UNIFORM], (Guard(margin, True),), 1 + sqrt(margin) / 10**12, box_of(("1/2", "3/4")), 12)
    assert bounds.lo <= 0.75 - 0.5**0.5 <= bounds.hi


def test_one_undefined_point_is_no_error():
    check(uniform(-1, 1).expectation(lambda u: 1 + atan(1 / u) / 10**12), 1, width=1e-15)


def test_a_pole_at_the_centre_of_a_law():
    check(normal(0, 1).expectation(lambda z: log(z**2)), lambda: -mp.euler - mp.log(2))


INVERSE_BETA = exp(log_gamma(x + y) - log_gamma(x) - log_gamma(y))


@pytest.mark.parametrize(
    ("factor", "left_over"),
    [
        (INVERSE_BETA**3 * F(1, 5) ** x, 0),
        (y**x * exp(-log_gamma(x)), 0),
        (exp(x - y) / (1 + exp(x - y)) * exp(-2 * exp(x + y) - (x - 3 * y) ** 2) * (1 + x + y) ** 5, 0),
        (INVERSE_BETA * exp(log_gamma(x + y)), 1),
        ((y**x) ** 2 * exp(-log_gamma(x)), 1),
        (exp(-x) * (x - y) ** 2 * exp(-x * y) / (1 + y) * (1 + exp(x)) / (exp(y) - 1), 5),
    ],
)
def test_what_is_called_log_concave_is(factor, left_over):
    part = log_concave_part(Integrand([x, y], factorise(factor)), box_of((0, None), (0, None)))
    assert len({id(f) for f in part.rest.factors if f.variables}) >= left_over
    assert left_over or not any(f.variables for f in part.rest.factors)
    draws = random.Random(1)
    for _ in range(20):
        xx, xy, yy = part.concave.on_boxes(HESSIAN, [acb(draws.lognormvariate(0, 1)) for _ in range(2)])
        assert not (xx > 0 or yy > 0 or xx * yy < xy * xy)


@pytest.mark.parametrize("sides", [((32, None), (32, None)), ((8, None), (0, 2)), ((4, 12), (20, 40))])
def test_tangent_bounds_hold_and_are_close(sides):
    """The integrand is y^x e^(-3y) / Γ(x), whose integral over y is an incomplete gamma function."""
    quadrant, (along, (low, high)) = box_of((0, None), (0, None)), sides
    part = log_concave_part(Integrand([x, y], factorise(y**x * exp(-3 * y - log_gamma(x)))), quadrant)
    truth = mp.quad(
        lambda a: a * mp.gammainc(a + 1, 3 * low, 3 * high if high else mp.inf, regularized=True) / 3 ** (a + 1),
        [along[0], along[1] or 100],
        maxdegree=4,
    )
    assert float(truth) < tangent_bounds(part, box_of(*sides), quadrant).hi < 1e4 * float(truth)


def test_both_parameters_of_a_gamma():
    data = [F(1, 2), F(3, 2), 3]
    posterior = bayes(product(exponential(1), exponential(1)), lambda t: gamma(*t), data)

    def marginal(a):
        return mp.exp(-a) * mp.mpf(2.25) ** (a - 1) * mp.gamma(3 * a + 1) / (6 ** (3 * a + 1) * mp.gamma(a) ** 3)

    check(posterior.evidence(), lambda: mp.quad(marginal, [0, 4, 16, 64]), relative=1e-4)


def test_a_symmetric_beta():
    posterior = bayes(exponential(1), lambda a: beta(a, a), [F(1, 4), F(1, 2)])

    def density(a):
        return mp.exp(-a) * (mp.mpf(3) / 64) ** (a - 1) / mp.beta(a, a) ** 2

    check(posterior.evidence(), lambda: mp.quad(density, [0, 4, 16, 64]), relative=1e-14)


def test_poisson_regression():
    """With covariates ±1, the sum and the difference of the coefficients are independent."""
    prior = product(normal(0, 5), normal(0, 5))
    posterior = bayes(prior, lambda t: product(poisson(exp(t[0] + t[1])), poisson(exp(t[0] - t[1]))), [(9, 14)])

    def marginal(count):
        return mp.quad(lambda z: mp.npdf(z, 0, mp.sqrt(50)) * mp.exp(count * z - mp.exp(z)), [-4, 1, 2, 3, 6])

    check(posterior.evidence(), lambda: marginal(9) * marginal(14) / (mp.fac(9) * mp.fac(14)), relative=1e-4)


def test_heavy_priors_on_both_the_mean_and_the_scale():
    prior = product(cauchy(0, 1), cauchy(0, 1).given(above(0)))
    check(bayes(prior, lambda t: normal(*t), range(-4, 5)).expectation(lambda t: t[0]), 0, width=1e-4)
