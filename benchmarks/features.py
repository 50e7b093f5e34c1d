"""Every public feature, on a small and a large input that it was not tuned on: `python benchmarks/features.py`."""

import sys
from fractions import Fraction
from functools import reduce

import numpy as np
from timing import cpu_seconds, print_table

import measures as m
import spaces as s
import theorems as t
from tte import BudgetExhausted

SECONDS = 30


def rounded(values):
    return np.round(values, 4)


def generator():
    return np.random.default_rng(2027)


def to(width, *numbers):
    return [number.enclose(width=width, seconds=SECONDS) for number in numbers]


def named(space, point):
    return space.point(code for code in space.name(point))


def two_urns(seen):
    """An even mixture of Beta(1, 1) and Beta(2, 1)."""
    a, b = 1 + seen.count(1), 1 + seen.count(0)
    return m.bernoulli(a / (a + b + 1) * (3 * a + b + 3) / (3 * a + b))


def dice(seen):
    return m.categorical({face: 0.5 + seen.count(face) for face in range(6)})


def waiting(seen):
    return m.lomax(3 + seen.size, 2 + seen.sum())


def species(n):
    return rounded(generator().zipf(1.5, n) % 9973 / 9973)


def walk(steps):
    def sampler(tape):
        return tape.iterate(
            lambda tape, x: (abs(x[0] + 2 * tape.bit() - 1), x[1] + 1), (0, 0), until=lambda x: x[1] == steps
        )[0]

    return t.distribution_of(sampler)


def student(n):
    return m.bayes(m.normal(0, 10), lambda c: m.student_t(4, c, 1), rounded(generator().standard_t(4, n) + 1))


def gaussian(n):
    prior = m.product(m.normal(0, 10), m.exponential(0.2))
    return m.bayes(prior, lambda p: m.normal(p[0], p[1]), rounded(generator().normal(3, 2, n)))


def counts(n):
    return m.bayes(m.cauchy(0, 5).given(s.above(0)), m.poisson, generator().poisson(3.3, n))


def process(n):
    return t.posterior(m.blackwell_macqueen(5, m.normal(0, 1)), rounded(generator().normal(0, 1, n)))


def window(digits):
    joint = t.distribution_of(t.halting_gadget([t.TuringMachine.parse("1RB2LB1RZ_2LA2RB1LB")]))
    return joint.given(lambda v: 0 < v[1] - Fraction(1, 7) < Fraction(1, 2**digits)).probability(lambda v: v[0] == 1)


def path(n):
    stream = generator().poisson(2.5, n).tolist()
    return [to(1e-6, post.mean()) for post in t.posterior_path(m.gamma(2, 1), m.poisson, stream)]


FEATURES = [
    (
        "`digits` of log Γ(√2) · erf(1/e)",
        "places",
        50,
        10_000,
        lambda n: (s.log_gamma(s.sqrt(2)) * s.erf(1 / s.e)).digits(n),
    ),
    (
        "x ← cos x, to 1e-30",
        "steps",
        100,
        100_000,
        lambda n: to(1e-30, reduce(lambda x, _: s.cos(x), range(n), s.real(1))),
    ),
    ("A real from its name", "bits", 50, 10_000, lambda n: to(Fraction(1, 2**n), named(s.REALS, s.log(7)))),
    (
        "cos from its name",
        "1/width",
        10,
        200,
        lambda n: to(1 / n, named(s.functions(s.REALS, s.REALS), s.cos)(s.real(0.3))),
    ),
    (
        "A measure from its name",
        "1/width",
        10,
        200,
        lambda n: to(1 / n, named(m.probability_measures(s.REALS), m.exponential(2)).cdf(0.4)),
    ),
    ("Gamma quantile, to 1e-20", "shape", 3, 10**8, lambda n: to(1e-20, m.gamma(n, n).quantile(0.01))),
    (
        "Binomial expectation of √k, to 1e-9",
        "trials",
        20,
        10**6,
        lambda n: to(1e-9, m.binomial(n, 0.37).expectation(s.sqrt)),
    ),
    ("Exact Student draws, to 1e-15", "draws", 10, 1000, lambda n: to(1e-15, *map(m.student_t(3).sample, range(n)))),
    ("A merged reflecting walk: mean", "steps", 10, 300, lambda n: to(1e-12, walk(n).mean())),
    ("`bayes`, Student location: mean to 1e-9", "data", 10, 1000, lambda n: to(1e-9, student(n).mean())),
    ("`bayes`, Student location: median to 1e-6", "data", 10, 1000, lambda n: to(1e-6, student(n).quantile(0.5))),
    (
        "`bayes`, normal mean and sd: a cdf to 1e-6",
        "data",
        10,
        1000,
        lambda n: to(1e-6, gaussian(n).map(lambda p: p[1]).cdf(2)),
    ),
    ("`bayes`, half-Cauchy rate: variance to 1e-12", "data", 10, 10**6, lambda n: to(1e-12, counts(n).variance())),
    ("`mode`, two parameters, to 1e-12", "data", 10, 1000, lambda n: to(1e-12, *gaussian(n).mode())),
    (
        "Distance from `normal_approximation`, to 1e-8",
        "data",
        10,
        10**6,
        lambda n: to(1e-8, m.total_variation(p := counts(n), t.normal_approximation(p))),
    ),
    (
        "`kolmogorov_distance`, Student to normal, to 1e-9",
        "df",
        3,
        1000,
        lambda n: to(1e-9, m.kolmogorov_distance(m.student_t(n), m.normal(0, 1))),
    ),
    (
        "`kl_projection` of a beta on normals",
        "digits",
        3,
        15,
        lambda n: to(10.0**-n, t.kl_projection(m.beta(2, 5), lambda c: m.normal(c, 1))),
    ),
    ("`posterior_path`: every mean", "steps", 10, 1000, path),
    (
        "`posterior`, no closed form: cdf to 1e-6",
        "data",
        10,
        10**8,
        lambda n: to(1e-6, t.posterior(two_urns, {1: 2 * n // 5, 0: 3 * n // 5}).mass_of({1}).cdf(0.4)),
    ),
    (
        "`posterior`, no closed form: quantile to 1e-6",
        "data",
        10,
        10**8,
        lambda n: to(1e-6, t.posterior(two_urns, {1: 2 * n // 5, 0: 3 * n // 5}).mass_of({1}).quantile(0.9)),
    ),
    (
        "`posterior`, a die, general route, to 1e-3",
        "data",
        10,
        10**6,
        lambda n: to(
            1e-3, t.posterior(dice, generator().integers(6, size=n), shortcuts=False).mass_of({0, 1}).cdf(1 / 3)
        ),
    ),
    (
        "`posterior`, waiting times, proved, to 1e-12",
        "data",
        10,
        10**5,
        lambda n: to(
            1e-12, t.posterior(waiting, rounded(generator().exponential(2, n) + 0.001)).mass_of(s.above(2)).cdf(0.37)
        ),
    ),
    (
        "Dirichlet process: a 20-point band to 1e-6",
        "data",
        10,
        10**5,
        lambda n: [to(1e-6, *point[1:]) for point in process(n).credible_band(np.linspace(-2, 2, 20))],
    ),
    (
        "Pitman–Yor: new species in 1,000 draws",
        "data",
        10,
        10**5,
        lambda n: to(1e-9, t.posterior(m.pitman_yor(0.4, 3, m.uniform(0, 1)), species(n)).new_species(1000)),
    ),
    (
        "Pólya tree: a cdf to 1e-3",
        "data",
        10,
        10**4,
        lambda n: to(
            1e-3,
            t.posterior(m.polya_tree(m.normal(0, 1), lambda level: 2**level), rounded(generator().normal(0, 1, n)))
            .mass_of(s.below(0.3))
            .cdf(0.62),
        ),
    ),
    (
        "`de_finetti` of a rule's law",
        "1/width",
        10,
        1000,
        lambda n: to(1 / n, t.de_finetti(t.sequence_law(m.polya_urn(3, 2))).mass_of({1}).cdf(0.55)),
    ),
    ("The halting gadget in a window, to 1e-3", "digits", 10, 300, lambda n: to(1e-3, window(n))),
    (
        "`audit` of independent draws",
        "draws",
        2000,
        10**6,
        lambda n: m.audit(generator().gamma(3, 1, n), m.gamma(3, 1)),
    ),
]


def timed(work, size):
    try:
        return cpu_seconds(lambda: work(size))
    except BudgetExhausted as error:
        return f"only {error.best} in {SECONDS} s"


if __name__ == "__main__":
    chosen = [feature for feature in FEATURES if " ".join(sys.argv[1:]) in feature[0]]
    print_table(
        ["Feature", "Size is", "Small", "Seconds", "Large", "Seconds"],
        (
            (name, unit, small, timed(work, small), large, timed(work, large))
            for name, unit, small, large, work in chosen
        ),
    )
