"""Whole histograms of samplers and their posteriors: `python benchmarks/samplers.py`.

The first table restates benchmark models of GuBPI (Beutner, Ong and Zaiser 2022) and Diabolo (Zaiser, Murawski and
Ong 2025), beside the widest bin that they publish. Neither tool is run here. The second holds models of our own.
"""

from fractions import Fraction as F

from timing import cpu_seconds, print_table

from measures import (
    bayes,
    bernoulli,
    beta,
    binomial,
    categorical,
    exponential,
    gamma,
    mixture,
    normal,
    poisson,
    uniform,
)
from spaces import REALS, between, exp, sqrt
from theorems import TuringMachine, distribution_of, halting_gadget

UNIT, FAIR = uniform(0, 1), bernoulli(0.5)
DIE, COUPON = (categorical(dict.fromkeys(faces, 1)) for faces in (range(1, 7), range(5)))


def edges(first, step, bins):
    return [F(first) + k * F(step) for k in range(bins + 1)]


def larger(tape):
    return max(tape.draw(normal(0, 1)), tape.draw(normal(0, 1)))


def funnel(tape):
    scale = exp(tape.draw(normal(0, 3)) / 2)
    ys = [tape.draw(normal(0, scale)) for _ in range(10)]
    return ys[0]


def two_clusters():
    centre = normal(0, 2).given(between(-4, 4))
    centres = distribution_of(lambda tape: (tape.draw(centre), tape.draw(centre)))
    points = [-2, -2.5, -1.7, -1.9, -2.2, 1.5, 2.2, 3, 1.2, 2.8]
    return bayes(centres, lambda m: mixture([(1, normal(c, 1)) for c in m]), points).map(lambda m: m[0])


def growing_walk(tape):
    position = steps = 0
    while tape.draw(FAIR):
        steps += 1
        position += steps * tape.draw(UNIT)
    return position


def until_two_are_low(tape):
    total = low = 0
    while low < 2:
        u = tape.draw(UNIT)
        total, low = total + u, low + (u < 0.5)
    return total


def gambler(tape):
    g, a, u, v = map(F, ("0.94737", "0.333", "0.33333", "0.66667"))
    chances = [g * (a + (1 - a) * u) / 2, g * (a + (1 - a) * (1 - u)) / 2, g * (1 - a) * v / 2]
    gain = categorical(dict(zip((0.5, 0.1, -0.7, -1), [*chances, 1 - sum(chances)], strict=True)))
    return rounds(tape, lambda t, wealth: wealth + t.draw(gain) * t.draw(uniform(5, 10)), 10, lambda w: w < 10, 8)


def rounds(tape, step, start, is_done, most=None):
    """How many steps a loop takes."""
    return tape.iterate(
        lambda t, s: (step(t, s[0]), s[1] + 1), (start, 0), until=lambda s: s[1] == most or is_done(s[0])
    )[1]


def even_roll(tape, _):
    face = tape.draw(DIE)
    tape.require(face % 2 == 0)
    return face


def loop(step, start, is_done):
    return lambda: distribution_of(lambda tape: rounds(tape, step, start, is_done))


def sampled(sampler):
    return lambda: distribution_of(sampler)


SCATTERED = [-23, 26, 38, 3, 39, 20, 25, 11, -77, 82]
PUBLISHED = [
    ("coinBias", lambda: bayes(beta(2, 5), bernoulli, [1, 1, 0, 1, 0]), edges(0, "0.05", 20), 1e-12, 1, 3.2e-2),
    ("max", sampled(larger), edges(-1, "0.1", 30), 1e-12, 1, 3.2e-3),
    (
        "smallLikelihood",
        lambda: bayes(uniform(-50, 50), lambda m: normal(m, 3), SCATTERED),
        edges(-50, 5, 20),
        1e-12,
        1,
        0.48,
    ),
    ("die_paradox", loop(even_roll, 0, lambda face: face == 6), edges("-0.1", 1, 51), 1e-14, 1, 9.7e-14),
    ("nealsFunnel", sampled(funnel), edges(-5, "0.25", 40), 1e-10, 3, 2.9e-2),
    ("binaryGmm", two_clusters, edges(-4, "0.25", 32), 1e-10, 3, 5.2e-2),
    ("cav-example-5", sampled(gambler), edges("-0.1", 1, 8), 1e-12, 3, 0.21),
    (
        "asym_rw",
        loop(lambda t, x: x - 1 + 2 * t.draw(bernoulli(0.25)), 1, lambda x: x == 0),
        edges("-0.1", 1, 101),
        1e-12,
        3,
        "-",
    ),
    (
        "coupon-collector",
        loop(lambda t, s: s | {t.draw(COUPON)}, frozenset(), lambda s: len(s) == 5),
        edges("-0.1", 1, 101),
        1e-12,
        3,
        "-",
    ),
    (
        "growing-walk",
        lambda: bayes(distribution_of(growing_walk, REALS), lambda t: normal(t, 1), [3]),
        edges(0, "0.1", 50),
        1e-9,
        5,
        1.9e-3,
    ),
    ("add-uniform", sampled(until_two_are_low), edges(0, "0.05", 60), 1e-9, 5, 6.4e-3),
]


def change_point():
    counts = list(enumerate([4, 5, 4, 1, 0, 4, 3, 4, 0, 6, 1, 0, 0, 1, 0, 2, 0, 1, 0, 1]))

    def prior(tape):
        return tape.draw(categorical(dict.fromkeys(range(1, 20), 1))), tape.draw(gamma(2, 1)), tape.draw(gamma(2, 1))

    post = distribution_of(prior)
    for year, count in counts:
        post = bayes(post, lambda v, year=year: poisson(v[1] if year < v[0] else v[2]), [count])
    return post.map(lambda v: v[0])


def queue(tape):
    """Lindley's recursion: the wait of the eighth customer."""

    def next_customer(tape, state):
        return max(state[0] + tape.draw(UNIT) - tape.draw(uniform(0, 1.5)), 0), state[1] + 1

    return tape.iterate(next_customer, (0, 0), until=lambda state: state[1] == 8)[0]


def distance(tape):
    return sqrt(tape.draw(UNIT) ** 2 + tape.draw(UNIT) ** 2)


def epidemic(tape):
    """The final size of a Reed-Frost epidemic among twelve, with an unknown chance of escape."""
    escape = tape.draw(beta(8, 2))

    def generation(tape, state):
        susceptible, ill = state
        cases = tape.draw(binomial(susceptible, 1 - escape**ill))
        return susceptible - cases, cases

    return 12 - tape.iterate(generation, (11, 1), until=lambda state: 0 in state)[0]


def first_failure(tape):
    rate = tape.draw(gamma(3, 2))
    return min(tape.draw(exponential(rate)), tape.draw(exponential(2 * rate)), 2)


OURS = [
    ("change point, two unknown rates", change_point, edges("0.5", 1, 19)),
    ("queue of eight", sampled(queue), edges(0, "0.1", 20)),
    ("distance in a square", sampled(distance), edges(0, "0.1", 15)),
    ("epidemic among twelve", sampled(epidemic), edges("0.5", 1, 12)),
    ("first of two failures, censored", sampled(first_failure), edges(0, "0.25", 9)),
]


def histogram_seconds(build, bins, width):
    return cpu_seconds(lambda: [mass.enclose(width=width) for mass in build().histogram(bins)])


def window_seconds(bits):
    machines = map(TuringMachine.parse, ("1RA1RA", "1RB1LB_1LA1RZ", "1RB1LB_1LA0LC_1RZ1LD_1RD0RA"))
    low, high = F(2**bits // 3, 2**bits), F(2**bits // 3 + 1, 2**bits)
    n = distribution_of(halting_gadget(machines)).given(lambda v: low < v[1] < high).map(lambda v: v[0])
    return cpu_seconds(lambda: (8 * n.probability({3}) / n.probability({0})).enclose(width=1e-2, seconds=600))


if __name__ == "__main__":
    print_table(
        ["Model", "Bins", "Width", "Seconds", "Target", "Published width"],
        (
            (name, len(bins) - 1, width, histogram_seconds(build, bins, width), *rest)
            for name, build, bins, width, *rest in PUBLISHED
        ),
    )
    print_table(
        ["Model", "Bins", "Seconds to width 1e-9"],
        ((name, len(bins) - 1, histogram_seconds(build, bins, 1e-9)) for name, build, bins in OURS),
    )
    print_table(
        ["Halting gadget: bits in the window", "Seconds"], ((bits, window_seconds(bits)) for bits in (100, 1000))
    )
