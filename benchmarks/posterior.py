"""Theorem 4 on yes/no data. Each time runs from the call of `posterior`, so it includes the tests of the rule."""

import resource
from fractions import Fraction

from resampling import urn_seconds, urn_steps
from timing import cpu_seconds, print_table

from measures import bernoulli
from spaces import above, exp, log, log_gamma
from theorems import posterior

TACKS, TEN = {1: 1869, 0: 1011}, {1: 3, 0: 7}


def laplace(seen):
    return bernoulli((1 + seen.count(1)) / (2 + seen.size))


def lopsided(seen):
    a, b = 1 + seen.count(1), 1 + seen.count(0)
    m = a + b
    return bernoulli(a / (m + 2) * ((a + 1 - b) ** 2 + m + 1) / ((a - b) ** 2 + m))


def maybe_fair(seen):
    ones, n = seen.count(1), seen.size
    odds = exp(log_gamma(1 + ones) + log_gamma(1 + n - ones) - log_gamma(2 + n) + n * log(2))
    return bernoulli((0.5 + odds * (1 + ones) / (2 + n)) / (1 + odds))


def untraceable(seen):
    return bernoulli(Fraction(1 + int(seen.count(1)), 2 + len(seen)))


def theta(rule, data):
    return posterior(rule, data, shortcuts=False).mass_of({1})


def targets():
    seconds = cpu_seconds(lambda: theta(lopsided, TACKS).probability(above("2/3")).enclose(1e-3))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    yield "thumbtacks, not conjugate, to 1e-3", "2 s, 300 MB", f"{seconds:.3g} s, {megabytes} MB with all imports"
    edges, million = [Fraction(k, 200) for k in range(201)], [1, 0, 0, 0, 0, 1, 0, 0, 1, 0] * 10**5
    tasks = {
        ("200 bins after 3 in 10, each to 2e-3", "5 s"): lambda: [
            mass.enclose(2e-3) for mass in theta(laplace, TEN).histogram(edges)
        ],
        ("a list of a million observations, not conjugate, to 1e-2", "10 s"): lambda: (
            theta(lopsided, million).cdf(0.3).enclose(1e-2)
        ),
        ("thumbtacks, proved conjugate, to 100 digits", "0.05 s"): lambda: (
            posterior(laplace, TACKS).mass_of({1}).probability(above("2/3")).enclose(1e-100)
        ),
        ("thumbtacks, not conjugate, to 1e-12", ""): lambda: theta(lopsided, TACKS).cdf("2/3").enclose(1e-12),
        ("a prior with an atom, to 1e-3", ""): lambda: theta(maybe_fair, {1: 140, 0: 110}).cdf(0.55).enclose(1e-3),
        ("a rule that calls len, to 1e-3", ""): lambda: theta(untraceable, TEN).cdf(0.3).enclose(1e-3),
    }
    for (task, target), work in tasks.items():
        yield task, target, f"{cpu_seconds(work):.3g} s"


def against_resampling():
    for ones, size in ((3, 10), (300, 1000)):
        for width in (1e-2, 1e-3):
            data, a, b = {1: ones, 0: size - ones}, 1 + ones, 1 + size - ones
            ours = cpu_seconds(lambda data=data, width=width: theta(laplace, data).cdf(0.3).enclose(width), repeats=3)
            peer = urn_seconds(a, b, 0.3, width)
            yield f"{ones} in {size}", f"{width:.0e}", ours, urn_steps(a, b, 0.3, width), peer, peer / ours


if __name__ == "__main__":
    print_table(["Task", "Target", "CPU time"], targets())
    header = ["Laplace's rule, cdf(0.3)", "Width", "No closed form, s", "Peer's steps", "Peer, s", "Peer / ours"]
    print_table(header, against_resampling())
