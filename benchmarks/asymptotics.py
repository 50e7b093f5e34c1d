"""Large-sample theory: CPU seconds for each quantity, from a fresh posterior. SciPy, beside it, guarantees nothing."""

import random

import numpy as np
from scipy import integrate, stats
from timing import cpu_seconds, print_table

from measures import (
    bayes,
    bernoulli,
    beta,
    cauchy,
    fisher_information,
    gamma,
    kolmogorov_distance,
    maximum_likelihood,
    normal,
    product,
    total_variation,
)
from spaces import between, exp
from theorems import credible_interval, kl_projection, normal_approximation, posterior_path

SIZES = (10, 1000, 10**9)
QUANTITIES = {
    "mean": lambda post: post.mean(),
    "median": lambda post: post.quantile(0.5),
    "mode": lambda post: post.mode(),
    "P(0.25 < θ < 0.35)": lambda post: post.probability(between(0.25, 0.35)),
    "upper end of the credible interval": lambda post: credible_interval(post)[1],
    "variance of the normal approximation": lambda post: normal_approximation(post).variance(),
    "total variation": lambda post: total_variation(post, normal_approximation(post)),
    "Kolmogorov distance": lambda post: kolmogorov_distance(post, normal_approximation(post)),
}
rng = random.Random(1)
SAMPLE = [round(rng.gauss(3, 2), 3) for _ in range(50)]
RESPONSES = tuple(int(rng.random() < 1 / (1 + np.exp(3 - x))) for x in SAMPLE)
FLIPS = [int(rng.random() < 0.3) for _ in range(1000)]


def counts(n):
    return {1: 3 * n // 10, 0: 7 * n // 10}


def seconds(answer, width=1e-10):
    return cpu_seconds(lambda: answer().enclose(width, seconds=600))


def scipy_variation(n):
    exact, sd = stats.beta(1 + 0.3 * n, 1 + 0.7 * n), (0.21 / n) ** 0.5
    integrate.quad(
        lambda x: abs(exact.pdf(x) - stats.norm.pdf(x, 0.3, sd)) / 2, 0.3 - 10 * sd, 0.3 + 10 * sd, limit=200
    )


def binomial_rows():
    for name, quantity in QUANTITIES.items():
        yield name, *(seconds(lambda q=quantity, n=n: q(bayes(beta(1, 1), bernoulli, counts(n)))) for n in SIZES), 0.5
    yield "maximum likelihood", *(seconds(lambda n=n: maximum_likelihood(bernoulli, counts(n))) for n in SIZES), 0.5
    yield "total variation by SciPy's quad", *(cpu_seconds(lambda n=n: scipy_variation(n)) for n in SIZES), ""


def path_row():
    path = posterior_path(beta(1, 1), bernoulli, FLIPS)

    def step():
        post = next(path)
        post.mean().enclose(1e-10), post.probability(between(0.25, 0.35)).enclose(1e-10)

    steps = [cpu_seconds(step) for _ in range(1001)]
    return sum(steps), sum(steps[100:200]) / 100, sum(steps[-100:]) / 100, 10


def logistic(slope):
    return product(*(bernoulli(1 / (1 + exp(-slope * (x - 3)))) for x in SAMPLE))


def other_rows():
    models = {
        "Cauchy location": (lambda: bayes(normal(0, 10), lambda m: cauchy(m, 1), SAMPLE), 1e-10),
        "logistic slope": (lambda: bayes(normal(0, 5), logistic, [RESPONSES]), 1e-10),
        "two-parameter normal": (
            lambda: bayes(product(normal(0, 10), gamma(2, 1)), lambda p: normal(*p), SAMPLE),
            1e-4,
        ),
    }
    for name, (post, width) in models.items():
        approximating = cpu_seconds(lambda post=post: normal_approximation(post()))
        yield name, approximating, seconds(lambda post=post: QUANTITIES["total variation"](post()), width), width


print_table(["Binomial, to 1e-10", *(f"n = {n:,}" for n in SIZES), "target"], binomial_rows())
print_table(["1,000-step path of means and windows", "a step near 150", "a step near 950", "target"], [path_row()])
print_table(["50 observations", "normal approximation", "total variation", "to width"], other_rows())
print_table(
    ["To 1e-10", "seconds"],
    [
        ("Fisher information of a Cauchy location", seconds(lambda: fisher_information(lambda m: cauchy(m, 1), 0))),
        ("projection of a gamma on normals", seconds(lambda: kl_projection(gamma(3, 2), lambda m: normal(m, 1)))),
        ("projection of a gamma on Cauchys", seconds(lambda: kl_projection(gamma(3, 2), lambda m: cauchy(m, 1)))),
    ],
)
