import math
import random
from fractions import Fraction as F

import mpmath as mp
import pytest

from measures.integration.cubature import adaptive_sum
from measures.integration.paths import Draw
from spaces import atan, cos, exp, log, log_gamma, maximum, minimum, pi, real, sin, sqrt, tanh
from spaces.exact.intervals import Interval
from spaces.exact.number import somewhere_in, streamed, variable
from tests.measures.integration.cubature.building import (
    CAUCHY,
    NORMAL,
    UNIFORM,
    beta,
    by_cubature,
    check,
    gamma,
    integral,
    student,
)
from tte import BudgetExhausted, DomainError

N, U = NORMAL, UNIFORM
DATA = [F(round(random.Random(k).gauss(1, 2) * 1000), 1000) for k in range(40)]


def as_mp(x):
    return mp.mpf(x.numerator) / x.denominator


def quad(function, *points):
    return mp.quad(function, points)


EXPECTATIONS = {
    "signed": ([N], lambda x: x**3 - x**2, -1),
    "exponential against a normal": ([N], lambda x: exp(30 * x), lambda: mp.exp(450)),
    "exponential inside a sum": (
        [N],
        lambda x: maximum(exp(x) - 2, 0),
        lambda: mp.exp(0.5) * mp.ncdf(1 - mp.log(2)) - 2 * mp.ncdf(-mp.log(2)),
    ),
    "exponential against a gamma": ([gamma(3)], lambda x: exp(0.9 * x), 1000),
    "barely a variance": ([student(2.5)], lambda x: x * x, 5),
    "bounded on a heavy tail": ([CAUCHY], lambda x: 1 / (1 + x * x), F(1, 2)),
    "bounded by cancellation": (
        [N],
        lambda x: exp(x / (1 + x**2)),
        lambda: quad(lambda x: mp.npdf(x) * mp.exp(x / (1 + x * x)), -12, -3, 0, 3, 12),
    ),
    "root at an end": ([U], lambda x: (1 - x) ** 0.5 * (1 + x) ** 0.5, lambda: mp.pi / 4),
    "pole at an end": ([U], lambda x: 1 / sqrt(1 - x * x), lambda: mp.pi / 2),
    "logarithm at an end": ([U], log, -1),
    "pole inside": ([U], lambda x: abs(x - F(1, 9)) ** -0.5, lambda: 2 * (1 + mp.sqrt(8)) / 3),
    "logistic, written four ways": (
        [N],
        lambda x: (
            (1 / (1 + exp(-x))) ** 3 * (1 - 1 / (1 + exp(-x))) * exp(x) / (exp(x) + 1) * (1 - exp(x) / (1 + exp(x)))
        ),
        lambda: quad(lambda x: mp.npdf(x) * mp.sigmoid(x) ** 4 * mp.sigmoid(-x) ** 2, -12, -3, 0, 3, 12),
    ),
    "singular along an edge": ([beta(0.001, 0.5), N], lambda p, x: (x - p) ** 2, 1 + F(1001, 501 * 1501)),
    "removable": ([U], lambda x: sin(x) / x, lambda: mp.si(1)),
    "Jeffreys": ([beta(0.5, 0.5)], lambda p: p * p, F(3, 8)),
    "tiny beta": ([beta(0.001, 0.001)], lambda p: p * p, F(1001, 2004)),
    "tiny gamma": ([gamma(0.001)], lambda x: exp(-x), lambda: 2 ** -mp.mpf("0.001")),
    "irrational shape": ([gamma(pi / 100)], lambda x: exp(-x), lambda: 2 ** (-mp.pi / 100)),
    "huge gamma": ([gamma(10**9)], lambda x: x, 10**9),
    "curved kink": ([U], lambda x: abs(x * x - 0.5), lambda: mp.sqrt(2) / 3 - mp.mpf(1) / 6),
    "many kinks": (
        [U],
        lambda x: sum(abs(x - F(k, 11)) for k in range(11)),
        F(sum(k * k + (11 - k) ** 2 for k in range(11)), 242),
    ),
    "maximum of two": ([N, N], maximum, lambda: 1 / mp.sqrt(mp.pi)),
    "minimum of three": ([U, U, U], minimum, F(1, 4)),
    "shape drawn earlier": ([U, lambda a, x: gamma(1 + a)], lambda a, x: x, F(3, 2)),
    "share of two gammas": ([gamma(2), gamma(3)], lambda x, y: x / (x + y), F(2, 5)),
    "sum of many normals": ([N] * 8, lambda *xs: cos(sum(xs) / 2), lambda: mp.exp(-1)),
    "square of a long sum": ([gamma(1)] * 6, lambda *xs: sum(xs) ** 2, 42),
    "independent groups": ([N, U, N], lambda x, u, unused: x * x * u, F(1, 2)),
    "three together": ([U, U, U], lambda x, y, z: exp(x * y * z), lambda: mp.hyper([1, 1, 1], [2, 2, 2], 1)),
    "reciprocal gamma": (
        [gamma(1)],
        lambda a: 3**a * exp(-log_gamma(a)),
        lambda: quad(lambda a: (3 / mp.e) ** a * mp.rgamma(a), 0, 2, 10, 40),
    ),
    "degrees of freedom": (
        [gamma(2)],
        lambda df: student(df).density(real(1)),
        lambda: quad(
            lambda v: v * mp.exp(-v) * (1 + 1 / v) ** (-(v + 1) / 2) / mp.beta(v / 2, 0.5) / mp.sqrt(v), 0, 1, 8, 80
        ),
    ),
}


@pytest.mark.parametrize("name", EXPECTATIONS)
def test_expectation(name):
    laws, integrand, truth = EXPECTATIONS[name]
    check(integral(laws, integrand), truth, 1e-9)


PROBABILITIES = {
    "two guards on a draw": (
        [N, N],
        lambda x, y: [x - y, x - 0.25, 0.5 - x],
        lambda: (mp.ncdf(0.5) ** 2 - mp.ncdf(0.25) ** 2) / 2,
    ),
    "funnel": (
        [N, N],
        lambda x, z: [exp(x / 2) * z - 1, 2 - exp(x / 2) * z],
        lambda: quad(lambda x: mp.npdf(x) * (mp.ncdf(2 * mp.exp(-x / 2)) - mp.ncdf(mp.exp(-x / 2))), -12, -4, 0, 4, 12),
    ),
    "disc": ([U, U], lambda x, y: [1 - x * x - y * y], lambda: mp.pi / 4),
    "outside a disc": ([N, N], lambda x, y: [x**2 + y**2 - 1], lambda: mp.exp(-0.5)),
    "ellipse": ([U, U], lambda x, y: [1 - x * x - x * y - y * y], lambda: mp.pi / mp.sqrt(27)),
    "slope of either sign": ([N, N], lambda x, y: [1 - x / y], F(3, 4)),
    "ratio": ([gamma(2), gamma(3)], lambda x, y: [0.5 - x / (x + y)], F(11, 16)),
    "logarithms": ([U, U], lambda x, y: [log(x) - 2 * log(y)], F(2, 3)),
    "roots": ([U, U], lambda x, y: [sqrt(x) + sqrt(y) - 1], F(5, 6)),
    "cubes": ([U, U], lambda x, y: [x**3 - 8 * y**3], F(1, 4)),
    "bounded images": ([N, N], lambda x, y: [tanh(x) - atan(y)], F(1, 2)),
    "flat root": ([N], lambda x: [x - tanh(x)], F(1, 2)),
    "analytic slope": ([N, N], lambda x, y: [tanh(x) * y], F(1, 2)),
    "three roots": ([U], lambda x: [sin(10 * x) - 0.5], lambda: 2 * mp.pi / 15),
    "far tail": ([N], lambda x: [x - 60, 60 + pi - x], lambda: mp.ncdf(-60)),
    "repeated": ([N, U], lambda x, y: [x - y, 2 * x - 2 * y], lambda: quad(lambda y: mp.ncdf(-y), 0, 1)),
}


@pytest.mark.parametrize("name", PROBABILITIES)
def test_probability(name):
    laws, margins, truth = PROBABILITIES[name]
    check(integral(laws, margins=margins), truth, 1e-9)


def test_a_guard_on_draws_that_the_integrand_uses():
    def likelihood(p, q):
        return (p * q) ** 3 * ((1 - p) * (1 - q)) ** 2

    half = integral([beta(0.5, 0.5)] * 2, likelihood, lambda p, q: [p - q])
    check(half, lambda: (mp.beta(3.5, 2.5) / mp.pi) ** 2 / 2, 1e-9)


def test_a_limit_that_intervals_cannot_bound_stays_within_its_box():
    def inner(x):
        limit = mp.log1p(x * x) / x
        return x * x * mp.exp(-x) * mp.gammainc(3, limit)

    part = integral([gamma(2)] * 2, lambda x, y: x * y, lambda x, y: [x * y - log(1 + x**2)])
    check(part, lambda: quad(inner, 0, 1, 8, 60), 1e-6)


def test_bisection_takes_what_cannot_be_solved():
    check(integral([U, U], margins=lambda x, y: [x + sin(x) - y - sin(y)]), F(1, 2), width=0.01)


@pytest.mark.parametrize(("strict", "mass"), [(True, F(1, 2)), (False, 1)])
def test_ties_that_have_mass(strict, mass):
    check(integral([N], margins=lambda x: [maximum(x, 0)], strict=strict), mass)
    check(integral([N, N], margins=lambda x, y: [maximum(x, y) - y], strict=strict), mass)
    check(integral([N], lambda x: x * x, lambda x: [x * x - x**2], strict=strict), int(not strict), width=1e-9)


def test_the_integrand_need_not_be_defined_outside_the_guards():
    check(
        integral([U], lambda x: sqrt(x * x - 0.25), lambda x: [x * x - 0.25]),
        lambda: quad(lambda x: mp.sqrt(x * x - 0.25), 0.5, 1),
        1e-9,
    )
    check(
        integral([N], lambda x: 1 / maximum(x, 0), lambda x: [x * x * x - 1]), lambda: mp.e1(0.5) / mp.sqrt(8 * mp.pi)
    )


@pytest.mark.parametrize(
    "integrand", [lambda x: sqrt(2 * x - 1), lambda x: log(x - 0.001), lambda x: sqrt(x - 0.5) ** 2]
)
def test_a_domain_error_with_mass_raises(integrand):
    with pytest.raises(DomainError):
        integral([U], integrand).enclose(1e-9)


@pytest.mark.parametrize(
    ("laws", "integrand"),
    [
        ([CAUCHY], lambda x: x),
        ([student(2)], lambda x: x * x),
        ([U], lambda x: 1 / x),
        ([U], lambda x: 1 / (x - F(1, 3))),
        ([N], lambda x: exp(x * x / 2)),
        ([gamma(2)], exp),
        ([CAUCHY, N], lambda x, y: x * y),
    ],
)
def test_no_finite_bound_for_a_mean_that_does_not_exist(laws, integrand):
    with pytest.raises(BudgetExhausted, match="no tail bound") as failure:
        integral(laws, integrand).enclose(10**9, steps=40)
    assert failure.value.best.width == math.inf


@pytest.mark.parametrize("n", [10, 1000, 10**9])
def test_sharp_peaks_take_few_steps(n):
    def likelihood(p):
        return p ** (3 * n // 10) * (1 - p) ** (7 * n // 10)

    mean = integral([U], lambda p: p * likelihood(p)) / integral([U], likelihood)
    assert F(3 * n // 10 + 1, n + 2) in mean.enclose(1e-25, steps=60)


def test_a_peak_far_out_in_the_prior():
    check(integral([N], lambda x: exp(-50 * (x - 100) ** 2)), lambda: mp.exp(-mp.mpf(500_000) / 101) / mp.sqrt(101))


def test_normal_data_with_a_scale_that_may_vanish():
    def likelihood(mean, sd):
        return math.prod(exp(-(((x - mean) / sd) ** 2) / 2) / sd for x in DATA)

    def marginal(sd):
        n, total, squares = len(DATA), as_mp(sum(DATA)), as_mp(sum(x * x for x in DATA))
        exponent = (squares - total**2 / (n + sd**2)) / (2 * sd**2)
        return mp.exp(-exponent - sd) * sd ** (1 - n) / mp.sqrt(n + sd**2)

    check(
        integral([N, gamma(1)], likelihood),
        lambda: quad(lambda sd: marginal(sd) * 10**20, 0.2, 1, 2, 3, 5, 20) / 10**20,
        1e-9,
    )


@pytest.mark.parametrize("relative", [1e-8, 1e-20])
def test_data_that_do_not_collapse(relative):
    counts = [1 + k % 3 for k in range(len(DATA))]

    def likelihood(m, read=real):
        return math.prod((1 + (read(x) - m) ** 2 / 9) ** -count for x, count in zip(DATA, counts, strict=True))

    def truth():
        return quad(lambda m: mp.npdf(m) * likelihood(m, as_mp) * 10**10, -12, -2, 0, 1, 2, 4, 12) / 10**10

    check(integral([N], likelihood), truth, relative)


def test_a_table_of_factors_that_change_sign():
    roots = [F(k, 30) for k in range(1, 30, 2)]
    coefficients = [F(1)]
    for root in roots:
        coefficients = [a - root * b for a, b in zip([0, *coefficients], [*coefficients, 0], strict=True)]
    truth = sum(c / (k + 1) ** 2 for k, c in enumerate(coefficients))
    check(integral([U, U], lambda x, y: math.prod(x * y - root for root in roots)), truth, 1e-7)


def test_many_digits():
    number = integral([N], cos)
    number.enclose(relative=1e-200, steps=300)
    check(number, lambda: mp.exp(-0.5), 1e-200)


def test_roots_of_a_guard_to_many_digits():
    check(integral([U], margins=lambda x: [sin(10 * x) - 0.5]), lambda: 2 * mp.pi / 15, 1e-100)


def test_irrational_limits():
    x = variable()
    check(
        by_cubature([Draw(x, N, 1 / pi, sqrt(2))], (), x),
        lambda: mp.npdf(1 / mp.pi) - mp.npdf(mp.sqrt(2)),
    )


def test_constants_that_are_known_only_slowly():
    def slow_half():
        return streamed(lambda aim: (Interval.between(F(1, 2) - F(1, 2**k), F(1, 2) + F(1, 2**k)) for k in range(999)))

    half, other = slow_half(), slow_half()
    check(integral([N], lambda x: cos(half * x)), lambda: mp.exp(-0.125), 1e-9)
    check(integral([U], lambda x: x, lambda x: [x - other]), F(3, 8), 1e-9)


def test_a_constant_that_is_never_known_ends_the_stream():
    vague = somewhere_in(Interval.between(F(1), F(2)))
    with pytest.raises(BudgetExhausted) as failure:
        integral([U], lambda x: 1 / (1 + vague * x)).enclose(1e-3, steps=10_000)
    assert 0.4 < failure.value.best.lo < 0.54931 and 0.69314 < failure.value.best.hi < 0.85


def test_memory_is_bounded_for_an_aim_out_of_reach(monkeypatch):
    monkeypatch.setattr(adaptive_sum, "MAX_PARTS", 60)
    with pytest.raises(BudgetExhausted, match="boxes are kept") as failure:
        integral([U, U], margins=lambda x, y: [x + sin(x) - y - sin(y)]).enclose(1e-30, seconds=60)
    assert F(1, 2) in failure.value.best and failure.value.best.width < 0.2
