"""Rules on counts and reals. The 82 velocities are simulated, in the shape of the well-known galaxy data.

The bias of the urn's resampler is computed exactly. The other peers' truncations are fixed by rough estimates of
theirs, and checked only against the noise of one block.
"""

from functools import partial

import numpy as np
from resampling import simulation_seconds, urn_seconds
from scipy import special
from timing import cpu_seconds, print_table

from measures import categorical, lomax, mixture, negative_binomial, normal, uniform
from spaces import above, below, sqrt
from theorems import posterior, posterior_from_statistic

BASE, SLOW, SHARE = uniform(5000, 40000), below(20000), 3 / 7
RNG = np.random.default_rng(0)
VELOCITIES = np.concatenate([RNG.integers(9000, 20000, 31), RNG.integers(20001, 34000, 51)])
READINGS = [0.5, 1.5, -0.25]


def urn(seen):
    return mixture([(1, BASE), (seen.size, seen.empirical())])


def gaussian(seen):
    k = seen.size + 1
    return normal(seen.sum() / k, sqrt(1 + 1 / k))


def colours(seen):
    return categorical({colour: 1 + seen.count(colour) for colour in "rgb"})


def waits(seen):
    return lomax(2 + seen.size, 1 + seen.sum())


def kicks(**options):
    def predictive(size, total):
        return negative_binomial(1 + total, (1 + size) / (2 + size))

    return posterior_from_statistic(predictive, lambda x: x, size=200, total=122, **options).mass_of({0}).cdf(0.5)


def slow_share(rule, data=VELOCITIES, **options):
    return posterior(rule, data, **options).mass_of(SLOW).cdf(0.4)


def positive_share(**options):
    return posterior(gaussian, READINGS, **options).mass_of(above(0)).cdf(0.6)


def band(rule, data, grid, width, **options):
    for point in posterior(rule, data, **options).credible_band(grid):
        point.lower.enclose(width), point.upper.enclose(width)


def targets():
    proved = {
        "Dirichlet–categorical": lambda: posterior(colours, list("rrbbbbbbb")).mass_of({"r", "g"}).cdf(0.3),
        "Dirichlet process": lambda: slow_share(urn),
        "normal": positive_share,
        "gamma–Poisson": kicks,
        "gamma–exponential": lambda: posterior(waits, [0.5, 2, 1.2]).mass_of(above(1)).cdf(0.4),
    }
    for name, ask in proved.items():
        yield f"{name}, proved, to 1e-20", "0.2 s", cpu_seconds(lambda ask=ask: ask().enclose(1e-20))
    grid = np.linspace(5000, 40000, 100)
    tasks = {
        ("Dirichlet process, no closed form, to 1e-3", "10 s"): lambda: slow_share(urn, shortcuts=False).enclose(1e-3),
        ("100-point band, Dirichlet process, to 1e-6", "5 s"): lambda: band(urn, VELOCITIES, grid, 1e-6),
        ("100-point band, normal, to 1e-6", "5 s"): lambda: band(gaussian, READINGS, np.linspace(-3, 3, 100), 1e-6),
        ("100-point band, no closed form, to 0.01", "5 s"): lambda: band(urn, VELOCITIES, grid, 0.01, shortcuts=False),
    }
    for (task, target), work in tasks.items():
        yield task, target, cpu_seconds(work)


def scaling():
    cases = {"Dirichlet process, proved": (urn, True), "the same, no closed form": (urn, False)}
    for name, (rule, shortcuts) in cases.items():

        def ask(size, rule=rule, shortcuts=shortcuts):
            data = np.random.default_rng(size).uniform(5000, 40000, size)
            return cpu_seconds(
                lambda: posterior(rule, data, shortcuts=shortcuts).mass_of(SLOW).variance().enclose(1e-12)
            )

        yield name, *map(ask, (1000, 10_000, 100_000))


def by_sticks(rng, size, sticks=2):
    """Gamma weights on the data, and a truncated stick for the rest, whose remainder is given its mean."""
    share, left = np.zeros(size), np.ones(size)
    for _ in range(sticks):
        piece = left * rng.beta(1, 1, size)
        share, left = share + piece * (rng.random(size) < SHARE), left - piece
    inside = np.sum(VELOCITIES < 20000)
    hit, miss, new = (rng.standard_gamma(shape, size) for shape in (inside, len(VELOCITIES) - inside, 1))
    return np.mean(hit + new * (share + left * SHARE) <= 0.4 * (hit + miss + new))


def by_resampling_kicks(rng, size, steps=8000):
    deaths = np.full(size, 122)
    for years in range(200, 200 + steps):
        deaths += rng.negative_binomial(1 + deaths, (1 + years) / (2 + years))
    return np.mean(np.exp(-(1 + deaths) / (201 + steps)) <= 0.5)


def by_resampling_readings(rng, size, steps=16):
    total = np.full(size, sum(READINGS))
    for k in range(4, 4 + steps):
        total += rng.normal(total / k, np.sqrt(1 + 1 / k))
    return np.mean(special.ndtr(total / (4 + steps)) <= 0.6)


def against_simulation():
    general = partial(slow_share, urn, shortcuts=False)
    cases = [
        ("Dirichlet process, proved", lambda: slow_share(urn), None, 1e-3, "stick-breaking", by_sticks),
        (
            "Dirichlet process, no closed form",
            general,
            lambda: slow_share(urn),
            1e-3,
            "stick-breaking",
            by_sticks,
        ),
        ("counts, no closed form", lambda: kicks(shortcuts=False), kicks, 0.01, "resampling", by_resampling_kicks),
        (
            "normal, no closed form",
            lambda: positive_share(shortcuts=False),
            positive_share,
            0.75,
            "resampling",
            by_resampling_readings,
        ),
    ]
    for name, ask, exact, width, method, block in cases:
        ours = cpu_seconds(lambda ask=ask, width=width: ask().enclose(width))
        truth = (exact or ask)().enclose(width if exact is None else 1e-9)
        peer = simulation_seconds(block, float(truth.lo + truth.hi) / 2, width)
        yield name, width, ours, method, peer, peer / ours
    ours, peer = cpu_seconds(lambda: general().enclose(1e-3)), urn_seconds(31 + SHARE, 52 - SHARE, 0.4, 1e-3)
    yield "Dirichlet process, no closed form", 1e-3, ours, "resampling", peer, peer / ours


if __name__ == "__main__":
    print_table(["Task", "Target", "CPU s"], targets())
    print_table(["CPU s for this many distinct observations", "1,000", "10,000", "100,000"], scaling())
    print_table(["cdf of a mass", "Width", "Ours, s", "Peer", "Peer, s", "Peer / ours"], against_simulation())
