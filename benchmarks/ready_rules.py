"""The ready nonparametric rules, beside NumPy simulation at equal width.

Simulation gives only a 95% interval. Its time is that of a pilot run, scaled to the sample size that the width needs.
Each peer draws only ν(A), and is cut off where its bias is negligible.
"""

import math

import numpy as np
from timing import cpu_seconds, print_table

from measures import pitman_yor, polya_tree, species_sampling, uniform
from spaces import below
from theorems import posterior

BASE, CUT, Q = uniform(0, 1), 3 / 7, 0.4
DISCOUNT, CONCENTRATION = 0.5, 1
PILOT = 20_000
RANDOM = np.random.default_rng(0)

RULES = {
    "Pitman–Yor": lambda: pitman_yor(DISCOUNT, CONCENTRATION, BASE),
    "the same, from weights that hide their form": lambda: species_sampling(
        lambda count: count - DISCOUNT, lambda _, species: CONCENTRATION + DISCOUNT * int(species), BASE
    ),
    "Pólya tree": lambda: polya_tree(BASE, lambda level: level**2),
}


def distinct_data(size):
    return np.random.default_rng(size).choice(10**9, size, replace=False) / 10**9


def by_sticks(data, width):
    """What is left of the stick is shared as the base would share it. That leaves out a fraction `width` of the
    stick's variance."""
    inside, fresh = (data < CUT).sum(), CONCENTRATION + DISCOUNT * len(data)
    weights = RANDOM.dirichlet([inside * (1 - DISCOUNT), (len(data) - inside) * (1 - DISCOUNT), fresh], PILOT)
    share, left = np.zeros(PILOT), np.ones(PILOT)
    for k in range(1, math.ceil(fresh / DISCOUNT * (width ** (-1 / 3) - 1))):
        piece = left * RANDOM.beta(1 - DISCOUNT, fresh + k * DISCOUNT, PILOT)
        share += piece * (RANDOM.random(PILOT) < CUT)
        left -= piece
    return weights[:, 0] + weights[:, 2] * (share + left * CUT)


def by_splits(data, width):
    """Down the one branch that holds the cut. The last cell is shared as the base would share it."""
    low, high, total, left = 0.0, 1.0, np.zeros(PILOT), np.ones(PILOT)
    for level in range(1, math.ceil(math.log2(len(data) / width) / 2) + 3):
        middle = (low + high) / 2
        counts = np.histogram(data, [low, middle, high])[0]
        first = left * RANDOM.beta(*(level**2 + counts), PILOT)
        if middle <= CUT:
            low, total, left = middle, total + first, left - first
        else:
            high, left = middle, first
    return total + left * (CUT - low) / (high - low)


def beside_simulation():
    data = distinct_data(82)
    cases = [
        ("Pitman–Yor", by_sticks, (0.1, 1e-2, 1e-3, 1e-20)),
        ("the same, from weights that hide their form", by_sticks, (0.1, 0.03)),
        ("Pólya tree", by_splits, (0.05, 1e-2, 1e-3, 1e-4, 1e-10)),
    ]
    for name, simulate, widths in cases:
        for width in widths:
            found = []

            def ours(name=name, width=width, found=found):
                found.append(posterior(RULES[name](), data).mass_of(below("3/7")).cdf(Q).enclose(width))

            def theirs(simulate=simulate, width=width, found=found):
                found.append(np.mean(simulate(data, width) <= Q))

            seconds = cpu_seconds(ours)
            if width < 1e-4:
                yield name, width, seconds, "out of reach", ""
                continue
            pilot = cpu_seconds(theirs)
            enclosure, estimate = found
            assert enclosure.lo - 0.02 < estimate < enclosure.hi + 0.02
            peer = pilot / PILOT * estimate * (1 - estimate) * (2 * 1.96 / width) ** 2
            yield name, width, seconds, peer, peer / seconds


def growth_in_the_data():
    for name, width in (("Pitman–Yor", 1e-10), ("Pólya tree", 1e-2)):
        times = []
        for size in (1000, 10_000, 100_000):
            data = distinct_data(size)

            def work(name=name, width=width, data=data):
                theta = posterior(RULES[name](), data).mass_of(below("3/7"))
                theta.cdf(round(theta.mean().approx(), 5)).enclose(width)

            times.append(cpu_seconds(work))
        yield name, width, *times


def bands():
    for name, points, width in (("Pitman–Yor", 100, 1e-3), ("Pólya tree", 100, 1e-2)):

        def work(name=name, points=points, width=width):
            grid = [(2 * k + 1) / (2 * points + 1) for k in range(points)]
            for point in posterior(RULES[name](), distinct_data(82)).credible_band(grid):
                point.lower.enclose(width)
                point.upper.enclose(width)

        yield name, points, width, cpu_seconds(work)


if __name__ == "__main__":
    print_table(["P(ν(A) ≤ 0.4), 82 data", "width", "ours (s)", "NumPy (s)", "NumPy / ours"], beside_simulation())
    print_table(["CDF at the mean", "width", "1,000 data (s)", "10,000 (s)", "100,000 (s)"], growth_in_the_data())
    print_table(["95% band, 82 data", "points", "width", "seconds"], bands())
