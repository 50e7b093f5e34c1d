"""The peer: vectorised NumPy simulation, whose 95% interval has the same width, with a bias under a quarter of it.

It is given every advantage: it knows the answer, and so the least number of chains; it knows how short a chain may be;
and it runs in single precision on blocks that fit the cache. A few blocks are timed, and the rest is in proportion.
"""

import math

import numpy as np
from scipy import stats
from timing import cpu_seconds

BLOCK = 1 << 15


def chains_needed(probability, width):
    return math.ceil((2 * 1.96 / width) ** 2 * probability * (1 - probability))


def simulation_seconds(block, probability, width):
    """`block(rng, size)` simulates that many chains, and returns its estimate. That is checked against the truth."""
    chains = chains_needed(probability, width)
    size, estimates = min(chains, BLOCK), []
    seconds = cpu_seconds(lambda: estimates.append(block(np.random.default_rng(0), size)), repeats=2)
    assert abs(estimates[0] - probability) < width / 4 + 4 * math.sqrt(probability * (1 - probability) / size)
    return seconds * chains / size


def _share_below(q, a, b, hits, steps):
    """Of the last prediction, with a continuity correction."""
    return np.clip(q * (a + b + steps) - (a + hits) + 0.5, 0, 1)


def urn_steps(a, b, q, width):
    """The shortest run on a grid such that it, and every longer one, has an exact bias under a quarter of the width."""
    truth, enough = stats.beta.cdf(q, a, b), None
    for steps in (math.ceil(1.25**power) for power in range(55, 0, -1)):
        hits = np.arange(steps + 1)
        if abs(stats.betabinom.pmf(hits, steps, a, b) @ _share_below(q, a, b, hits, steps) - truth) >= width / 4:
            break
        enough = steps
    return enough


def urn_seconds(a, b, q, width):
    """Predictive resampling of P(θ ≤ q) from an urn with these weights."""
    steps = urn_steps(a, b, q, width)

    def block(rng, size):
        hits = np.zeros(size, np.float32)
        for step in range(steps):
            hits += rng.random(size, np.float32) * np.float32(a + b + step) < hits + np.float32(a)
        return _share_below(q, a, b, hits.astype(float), steps).mean()

    return simulation_seconds(block, stats.beta.cdf(q, a, b), width)
