"""Large-sample theory on conjugate and other models, against references computed with mpmath alone."""

from fractions import Fraction as F
from itertools import cycle, islice, pairwise

import mpmath
import pytest
from mpmath import mpf

from measures import (
    bayes,
    bernoulli,
    beta,
    binomial,
    categorical,
    cauchy,
    dirac,
    exponential,
    gamma,
    geometric,
    kolmogorov_distance,
    mixture,
    negative_binomial,
    normal,
    poisson,
    product,
    student_t,
    total_variation,
    uniform,
)
from spaces import above, below, between, exp, pi
from tests.measures.references import DIGITS, agrees
from theorems import credible_interval, kl_projection, normal_approximation, posterior_path
from tte import BadInput, Undecided

SAMPLE = ["1.2", "-0.3", "4", "2.2", "0.9", "1.7"]
DOSES, RESPONSES = (-2, -1, F(1, 2), 1, 2), (0, 1, 0, 1, 1)


@pytest.fixture(autouse=True)
def precision():
    with mpmath.workdps(DIGITS):
        yield


def check_against_mpmath(post, log_density, guess):
    """Every summary of a posterior on the whole line."""
    mode = mpmath.findroot(lambda t: mpmath.diff(log_density, t), guess)
    sd, top = 1 / mpmath.sqrt(-mpmath.diff(log_density, mode, 2)), log_density(mode)
    grid = [mode + sd * k for k in (-120, -60, -30, -16, -8, -4, -2, 0, 2, 4, 8, 16, 30, 60, 120)]

    def integral(upper, weight=lambda t: 1):
        cuts = [*(t for t in grid if t < upper), upper]
        return mpmath.quad(lambda t: weight(t) * mpmath.exp(log_density(t) - top), cuts, method="gauss-legendre")

    evidence = integral(grid[-1])

    def log_ratio(t):
        return log_density(t) - top - mpmath.log(evidence * mpmath.npdf(t, mode, sd))

    steps = pairwise(mode + sd * k / 4 for k in range(-60, 61))
    crossings = [
        mpmath.findroot(log_ratio, s, solver="anderson") for s in steps if log_ratio(s[0]) * log_ratio(s[1]) < 0
    ]
    gaps = [0, *(integral(t) / evidence - mpmath.ncdf(t, mode, sd) for t in crossings), 0]

    approximation = normal_approximation(post)
    assert agrees(post.mode(), mode) and agrees(approximation.variance(), sd**2)
    assert agrees(post.mean(), integral(grid[-1], lambda t: t) / evidence)
    assert agrees(total_variation(post, approximation), sum(abs(b - a) for a, b in pairwise(gaps)) / 2)
    assert agrees(kolmogorov_distance(post, approximation), max(map(abs, gaps)))
    upper = credible_interval(post, 0.9)[1].enclose(1e-8)
    below, beyond = (integral(mpf(x.numerator) / x.denominator) / evidence for x in (upper.lo, upper.hi))
    assert below <= mpf("0.95") <= beyond


def test_a_cauchy_location():
    post, sample = bayes(normal(0, 10), lambda m: cauchy(m, 1), map(F, SAMPLE)), [*map(mpf, SAMPLE)]
    check_against_mpmath(post, lambda m: -m * m / 200 - mpmath.log(mpmath.fprod(1 + (x - m) ** 2 for x in sample)), 1.4)


def test_a_logistic_slope():
    def model(slope):
        return product(*(bernoulli(exp(slope * x) / (1 + exp(slope * x))) for x in DOSES))

    def log_density(slope):
        margins = (float(x) * (2 * y - 1) for x, y in zip(DOSES, RESPONSES, strict=True))
        return -slope * slope / 8 - 3 * mpmath.log(mpmath.fprod(1 + mpmath.exp(-slope * x) for x in margins))

    check_against_mpmath(bayes(normal(0, 2), model, {RESPONSES: 3}), log_density, 0.7)


def test_a_normal_with_two_parameters():
    post = bayes(product(normal(0, 10), gamma(2, 1)), lambda p: normal(*p), map(F, SAMPLE))
    sample, approximation = [*map(mpf, SAMPLE)], normal_approximation(post)

    def log_density(m, s):
        return -m * m / 200 - s - 5 * mpmath.log(s) - sum((x - m) ** 2 for x in sample) / (2 * s * s)

    mode = mpmath.findroot(lambda *x: [mpmath.diff(log_density, x, order) for order in ((1, 0), (0, 1))], (1.6, 1.3))
    orders = [[(2, 0), (1, 1)], [(1, 1), (0, 2)]]
    covariance = mpmath.matrix([[-mpmath.diff(log_density, mode, order) for order in row] for row in orders]) ** -1
    assert all(map(agrees, post.mode(), mode)) and all(map(agrees, approximation.means, mode))
    assert all(agrees(approximation.covariance[i][j], covariance[i, j]) for i in (0, 1) for j in (0, 1))

    with mpmath.workdps(12):  # given s, both laws of m are normal, so their overlap is a sum of normal masses

        def exact(s):
            precision = 6 / s**2 + mpf(1) / 100
            centre = sum(sample) / s**2 / precision
            return mpmath.exp(log_density(centre, s)) * mpmath.sqrt(2 * mpmath.pi / precision), centre, precision**-0.5

        def approximate(s):
            lean = covariance[0, 1] / covariance[1, 1]
            sd = mpmath.sqrt(covariance[0, 0] - lean * covariance[0, 1])
            return mpmath.npdf(s, mode[1], mpmath.sqrt(covariance[1, 1])), mode[0] + lean * (s - mode[1]), sd

        evidence = mpmath.quad(lambda s: exact(s)[0], [0.1, 1, 2, 4, 40])

        def overlap(s):
            (u, a, b), (v, c, d) = exact(s), approximate(s)
            u /= evidence
            terms = [
                d**-2 - b**-2,
                2 * (a / b**2 - c / d**2),
                (c / d) ** 2 - (a / b) ** 2 + 2 * mpmath.log(u * d / v / b),
            ]
            root = mpmath.sqrt(max(terms[1] ** 2 - 4 * terms[0] * terms[2], 0))
            cuts = [-mpmath.inf, *sorted((-terms[1] + sign * root) / (2 * terms[0]) for sign in (1, -1)), mpmath.inf]
            masses = (
                (mpmath.ncdf(y, *law) - mpmath.ncdf(x, *law) for law in ((a, b), (c, d))) for x, y in pairwise(cuts)
            )
            return sum(min(u * p, v * q) for p, q in masses)

        distance = 1 - sum(overlap(mpf(k) / 100) for k in range(20, 400)) / 100
    assert agrees(total_variation(post, approximation), distance, 4e-3, slack=1e-4)


def test_degrees_of_freedom_under_a_prior_on_the_half_line():
    def log_density(df):
        terms = mpmath.loggamma((df + 1) / 2) - mpmath.loggamma(df / 2) - mpmath.log(df) / 2
        return mpmath.log(df) - df / 10 + sum(terms - (df + 1) / 2 * mpmath.log(1 + mpf(x) ** 2 / df) for x in SAMPLE)

    mode = mpmath.findroot(lambda df: mpmath.diff(log_density, df), 3)
    approximation = normal_approximation(bayes(gamma(2, 0.1), student_t, map(F, SAMPLE)))
    assert agrees(approximation.mean(), mode)
    assert agrees(approximation.variance(), -1 / mpmath.diff(log_density, mode, 2))


def test_a_regression_with_known_noise_is_exactly_normal():
    def line(p):
        return product(*(normal(p[0] + p[1] * x, 1) for x in (11, 12, 13)))

    post = bayes(product(normal(0, 100), normal(0, 10)), line, [(1, 2, 4)])
    assert agrees(total_variation(post, normal_approximation(post)), 0, 0.1)


def test_the_distance_falls_like_the_root_of_n_up_to_a_billion():
    """By Edgeworth's expansion, √n times the distance tends to E|Z|³ / 2 times the cubic coefficient."""
    limit = mpmath.sqrt(2 / mpmath.pi) * mpf("0.4") / (3 * mpmath.sqrt(mpf("0.21")))
    post = bayes(beta(1, 1), bernoulli, {1: 3 * 10**8, 0: 7 * 10**8})
    distance = total_variation(post, normal_approximation(post))
    assert agrees(distance, limit / mpmath.sqrt(10**9), 1e-14, slack=1e-10)


def test_an_exactly_normal_posterior_is_at_no_distance():
    post = bayes(normal(0, 1), lambda m: normal(m, 1), [9, 11, 10])
    assert agrees(total_variation(post, normal_approximation(post)), 0, 1e-30)


def test_a_path_is_lazy_and_keeps_only_counts():
    path = posterior_path(beta(1, 1), bernoulli, cycle([1, 0, 0.0, True, 0]))
    prior, first, *_, last = islice(path, 501)
    assert agrees(prior.mean(), F(1, 2)) and agrees(first.mean(), F(2, 3)) and agrees(last.mean(), F(201, 502))
    assert sorted(last.observations) == [(0, 300), (1, 200)]


def test_a_path_takes_irrational_data():
    *_, last = posterior_path(normal(0, 1), lambda m: normal(m, 1), [pi, pi, 1])
    assert agrees(last.mean(), (2 * mpmath.pi + 1) / 4)


def test_consistency_on_a_grid_and_in_a_window():
    flips = [1, 0, 0, 1, 0, 0, 1, 0, 0, 0] * 100
    for prior, event in ((categorical({k / 10: 1 for k in range(1, 10)}), {0.3}), (beta(1, 1), between(0.25, 0.35))):
        posteriors = islice(posterior_path(prior, bernoulli, flips), 0, None, 250)
        masses = [post.probability(event).enclose(1e-12) for post in posteriors]
        assert all(earlier.hi < later.lo for earlier, later in pairwise(masses)) and masses[-1].lo > 0.999


@pytest.mark.parametrize(
    ("truth", "model", "nearest"),
    [
        (gamma(2, 1), exponential, F(1, 2)),
        (negative_binomial(3, 0.4), poisson, F(9, 2)),
        (binomial(10, 0.3), geometric, F(1, 4)),
        (mixture([(1, normal(-1, 1)), (2, uniform(0, 3))]), lambda m: normal(m, 1), F(2, 3)),
        (bernoulli(0.3), lambda p: bernoulli(p / 2), F(3, 5)),
    ],
)
def test_a_wrong_exponential_family_matches_the_mean(truth, model, nearest):
    assert agrees(kl_projection(truth, model), nearest)


def test_other_projections():
    assert agrees(kl_projection(gamma(2, 1), exponential, within=between(1, 10)), 1)
    assert agrees(kl_projection(normal(0, 1).map(exp), lambda a: gamma(a, 1)), mpmath.findroot(mpmath.digamma, 1.5))
    assert agrees(kl_projection(binomial(1000, 0.3), lambda p: binomial(1000, p)), F(3, 10))
    assert agrees(kl_projection(mixture([(1, dirac(0)), (3, poisson(4))]), poisson), 3)
    assert all(map(agrees, kl_projection(uniform(0, 1), lambda p: beta(*p), within=[between(0.5, 3)] * 2), (1, 1)))
    centre, sd = kl_projection(gamma(3, 2), lambda p: normal(*p), within=(between(-9, 9), between(0.1, 9)))
    assert agrees(centre, F(3, 2)) and agrees(sd**2, F(3, 4))


def test_a_projection_outside_an_exponential_family():
    def score(m):
        return mpmath.quad(lambda y: (y - m) / (1 + (y - m) ** 2) * y * y * mpmath.exp(-2 * y), [0, 2, 6, 40])

    with mpmath.workdps(15):
        nearest = mpmath.findroot(score, 1.3)
    assert agrees(kl_projection(gamma(3, 2), lambda m: cauchy(m, 1)), nearest, 1e-8, slack=1e-13)


def test_refusals():
    with pytest.raises(BadInput, match="infinite"):
        kl_projection(normal(0, 1), exponential)
    with pytest.raises(BadInput, match="infinite"):
        kl_projection(binomial(3, 0.5), bernoulli)
    with pytest.raises(BadInput, match="infinite"):
        kl_projection(gamma(2, 1), poisson)
    with pytest.raises(BadInput, match="infinite"):
        kl_projection(poisson(3), lambda rate: poisson(rate).given(above(0)), within=between(1, 9))
    with pytest.raises(BadInput, match="isolated"):
        kl_projection(poisson(3), poisson, within=between(1, 2) | ~(below(3) | above(3)))
    with pytest.raises(Undecided, match="no finite bounds"):
        kl_projection(cauchy(0, 1), lambda m: normal(m, 1)).enclose(1e-3)
    with pytest.raises(BadInput, match="in order"):
        posterior_path(beta(1, 1), bernoulli, {1: 3, 0: 7})
    with pytest.raises(BadInput, match="credible"):
        credible_interval(beta(1, 1), 95)
    with pytest.raises(Undecided, match="not proved"):
        normal_approximation(bayes(normal(0, 1), lambda m: cauchy(m, 1), [50]), steps=1)
