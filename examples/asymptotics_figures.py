"""The figures of Niemi's slides "Data Asymptotics", as bands between guaranteed bounds at each plotted point.

Writes asymptotics.png in the current folder. Most bands are far thinner than their outline.
"""

import random
from fractions import Fraction

import numpy as np
from matplotlib.figure import Figure

from measures import bayes, bernoulli, beta, categorical, normal, total_variation
from measures.diagnostics.batch_refinement import float_above, float_below
from spaces import between, real
from theorems import credible_interval, normal_approximation, posterior_path

rng = random.Random(544)
FLIPS = [int(rng.random() < 0.3) for _ in range(1000)]
READINGS = [round(rng.gauss(10, 1), 2) for _ in range(200)]
SIZES = sorted({round(n) for n in np.geomspace(1, 1000, 24)})
GRID = [Fraction(k, 10) for k in range(1, 10)]


def band(ax, xs, numbers, label=None):
    bounds = [real(number).enclose(width=1e-6) for number in numbers]
    lower, upper = [float_below(x.lo) for x in bounds], [float_above(x.hi) for x in bounds]
    drawn = ax.fill_between(xs, lower, upper, linewidth=1.2, label=label)
    drawn.set_edgecolor(drawn.get_facecolor())


def along(prior, model, data):
    """The sizes at which to draw, and the posteriors there."""
    return zip(*((n, post) for n, post in enumerate(posterior_path(prior, model, data)) if n in SIZES), strict=True)


def densities(ax, n):
    """A density is drawn as the mass of a narrow window, over its width."""
    post = bayes(beta(1, 1), bernoulli, {1: 3 * n // 10, 0: 7 * n // 10})
    approximation, half = normal_approximation(post), Fraction(1, 2000)
    xs = [Fraction(3, 10) + Fraction(k, 15) / round(n**0.5) for k in range(-24, 25)]
    for law, label in ((post, "posterior"), (approximation, "normal")):
        band(ax, [*map(float, xs)], (law.probability(between(x - half, x + half)) / (2 * half) for x in xs), label)
    ax.set(title=f"n = {n}: total variation {total_variation(post, approximation).digits(6)}", xlabel="θ")


figure = Figure(figsize=(15, 11), layout="constrained")
(few, more, many), (discrete, window, estimators), (location, distance, truncated) = figure.subplots(3, 3)

for ax, n in ((few, 10), (more, 100), (many, 1000)):
    densities(ax, n)

sizes, posteriors = along(categorical(dict.fromkeys(GRID, 1)), bernoulli, FLIPS)
for theta in GRID:
    band(discrete, sizes, (post.probability({theta}) for post in posteriors), f"{float(theta)}")
discrete.set(title="A discrete parameter: P(θ | data)")

sizes, posteriors = along(beta(1, 1), bernoulli, FLIPS)
band(window, sizes, (post.probability(between(0.25, 0.35)) for post in posteriors), "P(|θ - 0.3| < 0.05)")
window.set(title="A continuous parameter")

band(estimators, sizes, (post.mean() for post in posteriors), "mean")
band(estimators, sizes, (post.quantile(0.5) for post in posteriors), "median")
band(estimators, sizes, (post.mode() for post in posteriors), "mode, and maximum likelihood")
for end, label in zip(zip(*map(credible_interval, posteriors), strict=True), ("2.5%", "97.5%"), strict=True):
    band(estimators, sizes, end, label)
estimators.set(title="Estimators converge")

regular = [(n, post) for n, post in zip(sizes, posteriors, strict=True) if 0 < sum(FLIPS[:n]) < n][::2]
distances = (total_variation(post, normal_approximation(post)) for _, post in regular)
band(distance, [n for n, _ in regular], distances, "total variation")
distance.set(title="Bernstein–von Mises", yscale="log")

sizes, posteriors = along(normal(0, 1), lambda mean: normal(mean, 1), READINGS)
band(location, sizes, (post.mean() for post in posteriors), "posterior mean")
band(location, sizes, (sum(map(real, READINGS[:n])) / n for n in sizes), "maximum likelihood")
location.set(title="A normal mean of 10, from a prior at 0")

sizes, posteriors = along(beta(1, 1).given(between(0.5, 1)), bernoulli, FLIPS)
band(truncated, sizes, (post.mean() for post in posteriors), "posterior mean")
truncated.set(title="A prior that excludes the truth, 0.3")

for ax in figure.axes:
    ax.legend(fontsize="small")
for ax in figure.axes[3:]:
    ax.set(xscale="log", xlabel="sample size")
figure.savefig("asymptotics.png", dpi=80)
