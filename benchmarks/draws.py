"""Exact draws a second, beside mpmath's inverse CDF at equal digits, and the bits that a discrete draw reads."""

import random
from fractions import Fraction

import mpmath as mp
from scipy import stats
from timing import cpu_seconds, print_table

from measures import Tape, bernoulli, beta, binomial, categorical, exponential, gamma, geometric, normal, poisson
from spaces import pi


def by_root(cdf, guess):
    return lambda u: mp.findroot(lambda x: cdf(x) - u, guess(float(u)))


CONTINUOUS = [
    ("normal", normal(0, 1), lambda u: mp.sqrt(2) * mp.erfinv(2 * u - 1), 2000, "20,000"),
    ("exponential", exponential(1), lambda u: -mp.log1p(-u), 4000, "20,000"),
    ("gamma(2.5, 1)", gamma(2.5, 1), by_root(lambda x: mp.gammainc(2.5, 0, x, True), stats.gamma(2.5).ppf), 200, ""),
    ("beta(4, 8)", beta(4, 8), by_root(lambda x: mp.betainc(4, 8, 0, x, True), stats.beta(4, 8).ppf), 200, ""),
]
WEIGHTS = {k: k + 1 for k in range(100)}
DISCRETE = [
    ("bernoulli(0.3)", bernoulli(0.3), stats.entropy([3, 7], base=2), "200,000"),
    ("bernoulli(pi / 4)", bernoulli(pi / 4), stats.entropy([0.785398, 0.214602], base=2), ""),
    ("a die", categorical(dict.fromkeys(range(6), 1)), stats.entropy([1] * 6, base=2), "200,000"),
    ("100 categories", categorical(WEIGHTS), stats.entropy(list(WEIGHTS.values()), base=2), "200,000"),
    ("poisson(30)", poisson(30), stats.entropy(stats.poisson(30).pmf(range(200)), base=2), ""),
    ("binomial(100, 0.3)", binomial(100, 0.3), stats.entropy(stats.binom(100, 0.3).pmf(range(101)), base=2), ""),
    ("geometric(0.1)", geometric(0.1), stats.entropy(stats.geom(0.1).pmf(range(500)), base=2), ""),
]


def rate(draw, draws):
    return round(draws / cpu_seconds(lambda: [draw() for _ in range(draws)], repeats=3))


def continuous_row(name, law, inverse_cdf, draws, target, bits):
    tape, source, tolerance = Tape(seed=1), random.Random(1), Fraction(1, 2**bits)
    draws = draws * 53 // bits
    ours = rate(lambda: tape.draw(law).enclose(relative=tolerance), draws)
    with mp.workprec(bits):
        peer = rate(lambda: inverse_cdf(mp.ldexp(source.getrandbits(bits), -bits)), draws)
    return name, bits, ours, target if bits == 53 else "", peer, ours / peer


def discrete_row(name, law, entropy, target, draws=20_000):
    tape = Tape(seed=1)
    return name, rate(lambda: tape.draw(law), draws), target, tape.bits_read / (3 * draws), float(entropy)


if __name__ == "__main__":
    print_table(
        ["Law", "Bits", "Draws a second", "Target", "mpmath", "Ratio"],
        (continuous_row(*case, bits) for bits in (53, 333) for case in CONTINUOUS),
    )
    print_table(["Law", "Draws a second", "Target", "Bits a draw", "Entropy"], (discrete_row(*c) for c in DISCRETE))
