"""Gaussian blocks and conjugate hierarchies, against linear algebra on covariances, quadrature, and plain cubature."""

import math
import random
import re
from fractions import Fraction as F
from typing import NamedTuple

import mpmath as mp
import numpy as np
import pytest
from flint import fmpq, fmpq_mat
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

from measures import (
    bayes,
    beta,
    binomial,
    dirichlet,
    flat,
    gamma,
    half_cauchy,
    half_normal,
    infer,
    multinomial,
    normal,
    poisson,
    product,
    uniform,
)
from measures.integration import elimination, marginal
from measures.integration.conjugacy import conjugate_kernel, polynomial_moments
from measures.integration.gaussian import gaussian_block
from spaces import above, exp, log
from tests.measures.distributions.oracle import check, mpf
from tests.measures.references import agrees
from theorems import distribution_of

SEEDS = st.integers(0, 10**6)


class Node(NamedTuple):
    """A normal whose mean is affine in earlier nodes. An unknown scale multiplies its sd if it `is_scaled`."""

    offset: F
    slopes: dict
    sd: F
    is_scaled: bool = False
    value: F | None = None


def number(draws):
    return F(draws.choice([-1, 1]) * draws.randint(1, 12), draws.choice([2, 3, 4]))


def spread(draws):
    return F(draws.randint(2, 9), 3)


def dense(draws, size):
    latent = [Node(number(draws), {}, spread(draws)) for _ in range(size)]
    rows = [{k: number(draws) for k in range(size)} for _ in range(draws.randint(1, 2 * size))]
    return latent, [Node(number(draws), row, spread(draws), True, number(draws)) for row in rows]


def groups(draws, size):
    sd = spread(draws)
    latent = [Node(number(draws), {}, spread(draws)), *(Node(F(0), {0: F(1)}, sd, True) for _ in range(size - 1))]
    members = [draws.randrange(1, size) for _ in range(size + 1)]
    return latent, [Node(F(0), {k: F(1)}, spread(draws), False, number(draws)) for k in members]


def chain(draws, size):
    memory, sd = draws.choice([F(1), F(1), F(-2, 3)]), spread(draws)
    latent = [Node(number(draws), {}, spread(draws)), *(Node(F(0), {k: memory}, sd, True) for k in range(size - 1))]
    seen = [k for k in range(size) if k == size - 1 or draws.random() < 0.7]
    return latent, [Node(F(0), {k: F(1)}, spread(draws), False, number(draws)) for k in seen]


SHAPES = [dense, groups, chain]
SPELLINGS = [
    lambda offset, slopes, xs: sum((a * x for a, x in zip(slopes, xs, strict=True)), offset),
    lambda offset, slopes, xs: np.array(slopes) @ np.array(xs) + offset,
    lambda offset, slopes, xs: offset - sum(-x / (1 / a) for a, x in zip(slopes, xs, strict=True)),
    lambda offset, slopes, xs: (3 * offset + np.sum(np.array(xs) * slopes * 3)) / 3,
    lambda offset, slopes, xs: offset + sum((a + 1) * (x + 2) - x - 2 * a - 2 for a, x in zip(slopes, xs, strict=True)),
]


def posterior(latent, observed, is_centred, spelling=SPELLINGS[0], scale_prior=None):
    def model(tape):
        scale, xs = tape.draw(scale_prior) if scale_prior else 1, []

        def parameters(node):
            mean = spelling(node.offset, [*node.slopes.values()], [xs[k] for k in node.slopes]) if node.slopes else None
            return node.offset if mean is None else mean, node.sd * scale if node.is_scaled else node.sd

        for node in latent:
            mean, sd = parameters(node)
            xs.append(tape.draw(normal(mean, sd)) if is_centred else mean + sd * tape.draw(normal(0, 1)))
        for node in observed:
            tape.observe(normal(*parameters(node)), node.value)
        return {"x": xs, "scale": scale}

    return infer(model)


def joint(nodes):
    """The means of all nodes, and their loadings on independent standard normals."""
    means, loadings = np.zeros(len(nodes), object), np.zeros((len(nodes), len(nodes)), object)
    for k, node in enumerate(nodes):
        means[k] = node.offset + sum(a * means[j] for j, a in node.slopes.items())
        loadings[k] = sum(a * loadings[j] for j, a in node.slopes.items())
        loadings[k, k] = node.sd
    return means, loadings


def inverse_and_determinant(array):
    matrix = fmpq_mat([[fmpq(x.numerator, x.denominator) for x in row] for row in array])
    return np.array([[F(str(x)) for x in row] for row in matrix.inv().tolist()]), F(str(matrix.det()))


def conditioned(latent, observed):
    """The exact posterior mean and covariance, and a function that gives the evidence."""
    (means, loadings), n = joint(latent + observed), len(latent)
    covariance, residual = loadings @ loadings.T, [node.value for node in observed] - means[n:]
    inverse, determinant = inverse_and_determinant(covariance[n:, n:])
    gain = covariance[:n, n:] @ inverse

    def evidence():
        return mp.exp(-mpf(residual @ inverse @ residual) / 2) / mp.sqrt(
            mpf(determinant) * (2 * mp.pi) ** len(observed)
        )

    return means[:n] + gain @ residual, covariance[:n, :n] - gain @ covariance[n:, :n], evidence


@pytest.mark.parametrize("is_centred", [True, False])
@pytest.mark.parametrize("shape", SHAPES)
@settings(max_examples=max(settings().max_examples // 5, 1))
@given(seed=SEEDS)
def test_a_hierarchy_with_known_scales_matches_exact_linear_algebra(shape, is_centred, seed):
    draws = random.Random(seed)
    latent, observed = shape(draws, size := draws.randint(2, 8))
    post = posterior(latent, observed, is_centred, draws.choice(SPELLINGS))
    mean, covariance, evidence = conditioned(latent, observed)
    i, j = draws.sample(range(size), 2)
    gap = covariance[i, i] + covariance[j, j] - 2 * covariance[i, j]
    assert agrees(post["x"][i].mean(), mean[i], 1e-20)
    assert agrees(post["x"][j].variance(), covariance[j, j], 1e-20)
    assert agrees(post.expectation(lambda p: p["x"][i] * p["x"][j]), covariance[i, j] + mean[i] * mean[j], 1e-20)
    check(post.evidence(), evidence)
    check(
        post.probability(lambda p: p["x"][i] > p["x"][j]),
        lambda: mp.ncdf(mpf(mean[i] - mean[j]) / mp.sqrt(mpf(gap))),
        1e-12,
    )


@pytest.mark.parametrize("spelling", range(len(SPELLINGS)))
@pytest.mark.parametrize("shape", SHAPES)
def test_every_spelling_leaves_nothing_for_cubature(shape, spelling):
    latent, observed = shape(random.Random(spelling), 12)
    post = posterior(latent, observed, spelling % 2, SPELLINGS[spelling])
    assert re.search("Gaussian block.* 0 dimensions left", post.explain())
    assert agrees(post["x"][11].mean(), conditioned(latent, observed)[0][11], 1e-30)


@settings(max_examples=max(settings().max_examples // 5, 1))
@given(seed=SEEDS)
def test_flat_priors_give_least_squares_however_far_the_covariates_are_from_zero(seed):
    draws = random.Random(seed)
    size, shift = draws.randint(2, 4), draws.choice([0, 2000, 10**7])
    design = np.array([[F(1), *(shift + F(draws.randrange(10**4), 100) for _ in range(size - 1))] for _ in range(12)])
    y = np.array([number(draws) for _ in design])

    def model(tape):
        b = tape.draw(flat(), size=size)
        tape.observe(normal(design @ b, 2), y)
        return b

    post, (inverse, _), k = infer(model), inverse_and_determinant(design.T @ design), draws.randrange(size)
    check(post[k].mean(), (inverse @ design.T @ y)[k])
    check(post[k].variance(), 4 * inverse[k, k])


def test_a_flat_prior_on_the_noise_gives_the_moments_of_students_t():
    draws = random.Random(1)
    design = np.array([[F(1), 1990 + F(k), number(draws)] for k in range(14)])
    y = np.array([number(draws) for _ in design])

    def model(tape):
        b, sigma = tape.draw(flat(), size=3), tape.draw(flat(low=0))
        tape.observe(normal(design @ b, sigma), y)
        return b, sigma

    post, (inverse, _) = infer(model), inverse_and_determinant(design.T @ design)
    fit = inverse @ design.T @ y
    noise = sum((y - design @ fit) ** 2) / (14 - 3 - 3)
    check(post[1].expectation(lambda sigma: sigma**2), noise, 1e-9)
    check(post[0][1].mean(), fit[1], 1e-9)
    check(post[0][0].variance(), noise * inverse[0, 0], 1e-9)


def averaged(weighted, low, high):
    """The integral of the first entry, and the means of the others under it."""
    totals = integrate.quad_vec(lambda x: (row := weighted(x))[0] * np.array([1, *row[1:]]), low, high, epsrel=1e-12)[0]
    return totals[0], *(totals[1:] / totals[0])


def near(answer, value, width=1e-7):
    return agrees(answer, mp.mpf(float(value)), width, slack=1e-10)


@pytest.mark.parametrize("is_centred", [True, False])
@pytest.mark.parametrize(
    ("shape", "prior", "density"),
    [
        (dense, gamma(3, 2), lambda s: 4 * s**2 * math.exp(-2 * s)),
        (groups, half_cauchy(2), lambda s: 4 / math.pi / (4 + s**2)),
        (chain, half_normal(1), lambda s: math.sqrt(2 / math.pi) * math.exp(-(s**2) / 2)),
    ],
)
def test_an_unknown_scale_matches_quadrature(shape, prior, density, is_centred):
    draws = random.Random(7 + is_centred)
    latent, observed = shape(draws, n := 6)
    observed = observed[:n]
    means, loadings = (x.astype(float) for x in joint(latent + observed))
    residual, is_scaled = [float(x.value) for x in observed] - means[n:], [x.is_scaled for x in latent + observed]

    def weighted(log_scale):
        scale = math.exp(log_scale)
        covariance = (scaled := loadings * np.where(is_scaled, scale, 1)) @ scaled.T
        gain, pull = np.linalg.lstsq(covariance[n:, n:], np.stack([covariance[n:, 4], residual], 1), 0)[0].T
        mean, variance = means[4] + gain @ residual, covariance[4, 4] - gain @ covariance[n:, 4]
        height = np.exp(-(residual @ pull + np.linalg.slogdet(2 * np.pi * covariance[n:, n:])[1]) / 2)
        return scale * density(scale) * height, scale, mean, variance + mean**2

    evidence, scale, mean, square = averaged(weighted, -30, 14)
    post = posterior(latent, observed, is_centred, draws.choice(SPELLINGS), prior)
    assert re.search("Gaussian block.* 1 dimension left", post.explain())
    assert near(log(post.evidence()), math.log(evidence))
    assert near(post["scale"].mean(), scale)
    assert near(post["x"][4].mean(), mean)
    assert near(post["x"][4].sd(), math.sqrt(square - mean**2))


def test_bayes_and_distribution_of_eliminate_a_block_too():
    latent, observed = groups(random.Random(3), 9)

    def prior(tape):
        centre = tape.draw(normal(latent[0].offset, latent[0].sd))
        return centre, *(tape.draw(normal(centre, node.sd)) for node in latent[1:])

    def model(xs):
        return product(*(normal(xs[min(node.slopes)], node.sd) for node in observed))

    post = bayes(distribution_of(prior), model, [tuple(node.value for node in observed)])
    mean, _, evidence = conditioned(latent, observed)
    assert re.search("Gaussian block.* 0 dimensions left", post.explain())
    assert agrees(post[0].mean(), mean[0], 1e-20)
    check(post.evidence(), evidence)


def switch_off(monkeypatch):
    closed = (gaussian_block, conjugate_kernel, polynomial_moments)
    monkeypatch.setattr(elimination, "RULES", [rule for rule in elimination.RULES if rule not in closed])
    monkeypatch.setattr(marginal, "eliminate_block", lambda integral: None)
    monkeypatch.setattr(marginal, "posterior_of", lambda *arguments, **options: None)


@pytest.mark.parametrize("is_on", [True, False])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_small_block_is_the_same_by_cubature(shape, is_on, monkeypatch):
    if not is_on:
        switch_off(monkeypatch)
    latent, observed = shape(random.Random(5), 2)
    post, (mean, _, evidence) = posterior(latent, observed, is_centred=shape is groups), conditioned(latent, observed)
    assert ("Gaussian block" in post.explain()) == is_on
    assert agrees(post["x"][1].mean(), mean[1], 1e-6)
    check(post.evidence(), evidence, 1e-6)


def test_a_coefficient_that_is_not_constant_is_still_answered():
    y, x = np.array([0.9, 0.5, 0.2]), np.array([1, 2, 3])

    def model(tape):
        height, rate = tape.draw(normal(0, 1)), tape.draw(uniform(0.25, 1))
        tape.observe(normal(height * rate**x, 1), y)
        return height

    def weighted(rate):
        column = rate**x
        evidence = stats.multivariate_normal.pdf(y, cov=np.eye(3) + np.outer(column, column))
        return evidence, column @ y / (1 + column @ column)

    assert near(infer(model).mean(), averaged(weighted, 0.25, 1)[1], 1e-6)


def test_a_function_of_a_block_that_is_no_polynomial():
    latent, observed = chain(random.Random(2), 7)
    post, (mean, covariance, _) = posterior(latent, observed, False), conditioned(latent, observed)
    check(post["x"][3].expectation(exp), lambda: mp.exp(mpf(mean[3] + covariance[3, 3] / 2)), 1e-10)
    check(post["x"][3].probability(above(1)), lambda: mp.ncdf(mpf(mean[3] - 1) / mp.sqrt(mpf(covariance[3, 3]))), 1e-10)


def rising(x, count):
    return math.prod((x + k for k in range(count)), start=F(1))


@settings(max_examples=max(settings().max_examples // 8, 1))
@given(seed=SEEDS)
def test_conjugate_groups_with_known_parameters_match_exact_fractions(seed):
    draws = random.Random(seed)
    a, b, size = spread(draws), spread(draws), draws.randint(2, 6)
    trials = [draws.randint(1, 9) for _ in range(size)]
    counts = [draws.randint(0, n) for n in trials]

    def model(tape):
        chances, rates = tape.draw(beta(a, b), size=size), tape.draw(gamma(2, b), size=size)
        tape.observe(binomial(trials, chances), counts)
        tape.observe(poisson(rates * trials), counts)
        return chances, rates

    post, k, evidence = infer(model), draws.randrange(size), F(1)
    for n, count in zip(trials, counts, strict=True):
        evidence *= math.comb(n, count) * rising(a, count) * rising(b, n - count) / rising(a + b, n)
        evidence *= (count + 1) * b**2 * n**count / (b + n) ** (2 + count)
    check(post.evidence(), evidence)
    check(post[0][k].mean(), (a + counts[k]) / (a + b + trials[k]))
    check(post[1][k].variance(), (2 + counts[k]) / (b + trials[k]) ** 2)


@pytest.mark.parametrize(("weights", "counts"), [((1, 2), (3, 0)), ((F(3, 2), 2, 3), (3, 1, 2))])
def test_a_dirichlet_and_its_counts_match_exact_fractions(weights, counts):
    def model(tape):
        shares = tape.draw(dirichlet(weights))
        tape.observe(multinomial(sum(counts), shares), counts)
        return shares

    post = infer(model)
    ways = math.prod(
        rising(weight, count) / math.factorial(count) for weight, count in zip(weights, counts, strict=True)
    )
    check(post.evidence(), ways * math.factorial(sum(counts)) / rising(sum(weights), sum(counts)), 1e-8)
    check(post[1].mean(), F(weights[1] + counts[1]) / (sum(weights) + sum(counts)), 1e-8)


def beta_binomial_case(counts):
    """A model given its one hyperparameter, and the evidence and the first draw's mean as functions of that."""

    def model(tape, h):
        chances = tape.draw(beta(h, 2), size=len(counts))
        tape.observe(binomial(9, chances), counts)
        return chances[0]

    return model, lambda h: (stats.betabinom.pmf(counts, 9, h, 2).prod(), (h + counts[0]) / (h + 11))


def gamma_poisson_case(counts):
    def model(tape, h):
        rates = tape.draw(gamma(3, h), size=len(counts))
        tape.observe(poisson(2 * rates), counts)
        return rates[0]

    return model, lambda h: (stats.nbinom.pmf(counts, 3, h / (h + 2)).prod(), (3 + counts[0]) / (h + 2))


@pytest.mark.parametrize(("counts", "is_on"), [([3, 0, 7, 4, 9], True), ([3], True), ([3], False)])
@pytest.mark.parametrize("case", [beta_binomial_case, gamma_poisson_case])
def test_a_conjugate_hierarchy_matches_quadrature(case, counts, is_on, monkeypatch):
    if not is_on:
        switch_off(monkeypatch)
    model, given_that = case(counts)
    post, width = infer(lambda tape: model(tape, tape.draw(uniform(2, 3)))), 1e-8 if is_on else 1e-4
    evidence, mean = averaged(given_that, 2, 3)
    assert ("conjugate" in post.explain()) == is_on
    assert near(post.mean(), mean, width)
    assert near(log(post.evidence()), math.log(evidence), width)


def test_a_dirichlet_with_an_unknown_weight_matches_quadrature():
    def model(tape):
        shares = tape.draw(dirichlet([tape.draw(uniform(2, 3))] * 2))
        tape.observe(multinomial(5, shares), [4, 1])
        return shares[0]

    _, mean = averaged(lambda h: (stats.betabinom.pmf(4, 5, h, h), (h + 4) / (2 * h + 5)), 2, 3)
    assert near(infer(model).mean(), mean, 1e-4)


def test_the_best_of_several_arms():
    wins = [3, 5, 4, 6]

    def model(tape):
        rates = tape.draw(beta(1, 1), size=4)
        tape.observe(binomial(10, rates), wins)
        return rates

    def weighted(x):
        return (stats.beta.pdf(x, 7, 5) * math.prod(special.betainc(1 + k, 11 - k, x) for k in wins[:3]),)

    assert near(infer(model).probability(lambda rates: np.argmax(rates) == 3), averaged(weighted, 0, 1)[0])
