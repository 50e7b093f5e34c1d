"""Posteriors by quadrature: beside scipy.integrate at equal accuracy, and as the data and the dimension grow.

No prior here is conjugate, so that no closed form steps in.
"""

import math
import random

import numpy as np
from scipy import integrate
from timing import cpu_seconds, print_table

from measures import bayes, bernoulli, cauchy, normal, poisson, product, student_t, uniform
from spaces import between, exp


def sample(count, seed=1):
    draws = random.Random(seed)
    return [round(draws.gauss(1, 2), 9) for _ in range(count)]


def scipy_mean(log_density, ranges, width):
    """Of the first parameter. SciPy gets a vectorised log density, finite limits, and the height of the peak."""
    grid = np.stack(np.meshgrid(*(np.linspace(low, high, 23)[1:-1] for low, high in ranges)), -1)
    peak = max(log_density(*point) for point in grid.reshape(-1, len(ranges)))
    options = {"epsabs": 0, "epsrel": width, "limit": 200}

    def moment(power):
        return integrate.nquad(lambda *x: x[0] ** power * math.exp(log_density(*x) - peak), ranges, opts=options)[0]

    return moment(1) / moment(0)


def models():
    """Name, posterior of the first parameter, log density, ranges."""
    data, counts = sample(30), [3, 5, 4, 2, 6, 7, 3, 4, 4, 1]
    xs = np.array(data)
    yield (
        "log odds, 1000 trials",
        lambda: bayes(normal(0, 2), lambda x: bernoulli(1 / (1 + exp(-x))), {1: 300, 0: 700}),
        lambda x: -x * x / 8 + 300 * x - 1000 * math.log1p(math.exp(x)),
        [(-2, 0)],
    )
    yield (
        "log of a Poisson rate, 10 counts",
        lambda: bayes(normal(0, 2), lambda x: poisson(exp(x)), counts),
        lambda x: -x * x / 8 + sum(counts) * x - 10 * math.exp(x),
        [(-16, 16)],
    )
    yield (
        "Cauchy location, 30 points",
        lambda: bayes(normal(0, 5), lambda m: cauchy(m, 2), data),
        lambda m: -m * m / 50 - np.log1p(((xs - m) / 2) ** 2).sum(),
        [(-40, 40)],
    )
    yield (
        "normal mean and sd, 30 points",
        lambda: bayes(product(normal(0, 5), uniform(0, 10)), lambda t: normal(*t), data).map(lambda t: t[0]),
        lambda m, s: -m * m / 50 - 30 * math.log(s) - ((xs - m) ** 2).sum() / (2 * s * s),
        [(-40, 40), (0, 10)],
    )
    yield (
        "Student location and scale, 30 points",
        lambda: bayes(product(uniform(-5, 5), uniform(0.5, 5)), lambda t: student_t(4, *t), data).map(lambda t: t[0]),
        lambda m, s: -30 * math.log(s) - 2.5 * np.log1p(((xs - m) / s) ** 2 / 4).sum(),
        [(-5, 5), (0.5, 5)],
    )


def beside_scipy(width=1e-10):
    for name, posterior, log_density, ranges in models():
        bounds, estimate = posterior().mean().enclose(width), scipy_mean(log_density, ranges, width)
        assert bounds.lo - 10 * width <= estimate <= bounds.hi + 10 * width
        ours = cpu_seconds(lambda posterior=posterior: posterior().mean().enclose(width), 3)
        theirs = cpu_seconds(lambda f=log_density, ranges=ranges: scipy_mean(f, ranges, width), 3)
        yield name, ours, theirs, ours / theirs


def mean_time(prior, model, data, width):
    return cpu_seconds(lambda: bayes(prior, model, data).mean().enclose(width, seconds=600))


def more_data():
    for count in (100, 1000, 10_000):
        laws = (lambda m: normal(m, 2), lambda m: cauchy(m, 2))
        yield count, *(mean_time(student_t(3), law, sample(count), 1e-10) for law in laws)


def sharper_peaks():
    for power in (1, 3, 6, 9):
        data = {1: 3 * 10 ** (power - 1), 0: 7 * 10 ** (power - 1)}
        yield f"1e{power}", mean_time(normal(0.5, 1).given(between(0, 1)), bernoulli, data, 1e-10)


def three_parameters():
    prior = product(normal(0, 2), normal(0, 1), uniform(2, 10))
    for name, model in (
        ("normal, with sd a product of two", lambda t: normal(t[0], exp(t[1] / 2) * t[2] / 3)),
        ("Student: location, log scale, degrees of freedom", lambda t: student_t(t[2], t[0], exp(t[1]))),
    ):
        mean = bayes(prior, model, sample(10)).expectation(lambda t: t[0])
        yield name, cpu_seconds(lambda mean=mean: mean.enclose(1e-6, seconds=600))


if __name__ == "__main__":
    print_table(["Posterior mean to 1e-10", "Seconds", "scipy.integrate", "Ratio"], beside_scipy())
    print_table(["Distinct observations, mean to 1e-10", "Normal data", "Cauchy data"], more_data())
    print_table(["Binomial trials, mean to 1e-10", "Seconds"], sharper_peaks())
    print_table(["Three parameters, 10 points, mean to 1e-6", "Seconds"], three_parameters())
