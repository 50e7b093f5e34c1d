"""Exact reals beside raw Arb and mpmath. Run from the project's root: python benchmarks/reals.py

Targets: within 1.3 times raw Arb where it takes over 5 ms on few operations; twice as fast as mpmath.iv in the
geometric mean; a million nodes in linear time and under 1 GB.
"""

import resource
import statistics
import sys
from fractions import Fraction
from types import SimpleNamespace

import flint
import mpmath
from timing import cpu_seconds, print_table

import spaces
from spaces import real, sqrt


def library(module, number, pi):
    functions = {name: getattr(module, name) for name in ("exp", "sqrt", "sin", "cos", "tan")}
    return SimpleNamespace(number=number, pi=pi, **functions)


OURS = library(spaces, real, lambda: spaces.pi)
ARB = library(flint.arb, flint.arb, flint.arb.pi)
MPMATH = library(mpmath.mp, mpmath.mpf, lambda: mpmath.mp.pi)
INTERVALS = library(mpmath.iv, mpmath.iv.mpf, lambda: mpmath.iv.pi)


def ramanujan(m):
    return m.exp(m.pi() * m.sqrt(m.number(163)))


def nested(m):
    return m.sin(m.tan(m.cos(m.number(1))))


def logistic(steps):
    def orbit(m):
        x, r = m.number(0.5), m.number(3.75)
        for _ in range(steps):
            x = r * x * (1 - x)
        return x

    return orbit


PROBLEMS = [
    ("exp(π√163), 10,000 digits", ramanujan, 10_000),
    ("sin(tan(cos 1)), 10,000 digits", nested, 10_000),
    ("exp(π√163), 100,000 digits", ramanujan, 100_000),
    ("sin(tan(cos 1)), 100,000 digits", nested, 100_000),
    ("logistic map, 1,000 steps, 10 digits", logistic(1000), 10),
    ("logistic map, 10,000 steps, 10 digits", logistic(10_000), 10),
]


def precisions(digits):
    """Doubling, from what the digits and a margin need."""
    return ((digits * 3322 // 1000 + 100) << k for k in range(20))


def with_arb(problem, digits):
    for bits in precisions(digits):
        with flint.ctx.workprec(bits):
            x = problem(ARB)
            if 2 * x.rad() < flint.arb(10) ** -digits:
                return bits, x.str(digits + 18, radius=False)


def with_intervals(problem, digits):
    for mpmath.iv.prec in precisions(digits):
        x = problem(INTERVALS)
        with mpmath.workprec(53):
            if mpmath.mpf(x.delta.b) < mpmath.mpf(10) ** -digits:
                break
    with mpmath.workprec(mpmath.iv.prec):
        return mpmath.nstr(mpmath.mpf(x.a), digits + 18)


def with_mpmath(problem, digits, bits):
    """No guarantee, and it is told the precision that Arb needed."""
    with mpmath.workprec(bits):
        return mpmath.nstr(problem(MPMATH), digits + 18)


def compare(name, problem, digits, speedups):
    bits, expected = with_arb(problem, digits)
    assert problem(OURS).digits(digits)[:digits] == expected[:digits]
    ours = cpu_seconds(lambda: problem(OURS).digits(digits), 5)
    arb = cpu_seconds(lambda: with_arb(problem, digits), 5)
    if digits > 10_000:
        return name, 1000 * ours, 1000 * arb, "", "", ours / arb, ""
    plain = cpu_seconds(lambda: with_mpmath(problem, digits, bits), 3)
    intervals = cpu_seconds(lambda: with_intervals(problem, digits), 3)
    speedups.append(intervals / ours)
    return name, 1000 * ours, 1000 * arb, 1000 * plain, 1000 * intervals, ours / arb, intervals / ours


def long_sum(nodes):
    x, step = sqrt(2), sqrt(3)
    for _ in range(nodes):
        x = x + step
    return x.enclose(Fraction(1, 10**20))


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // (1 << 20 if sys.platform == "darwin" else 1 << 10)


def microseconds(work):
    return 1000 * cpu_seconds(lambda: [work() for _ in range(1000)], 5)


def main():
    sys.set_int_max_str_digits(0)  # for mpmath's printing
    speedups = []
    header = ["Problem", "Real, ms", "Arb, ms", "mpmath, ms", "mpmath.iv, ms", "Real / Arb", "mpmath.iv / Real"]
    print_table(header, (compare(*problem, speedups) for problem in PROBLEMS))
    print(f"Geometric mean of mpmath.iv / Real: {statistics.geometric_mean(speedups):.3g}\n")
    two = real(2)
    small = {
        "(sqrt(x) + 1).enclose(1e-9)": lambda: (sqrt(two) + 1).enclose(1e-9),
        "sqrt(x) + 1 < 3": lambda: sqrt(two) + 1 < 3,
    }
    print_table(["Built and answered", "µs"], ((name, microseconds(work)) for name, work in small.items()))
    sizes = (10**4, 10**5, 10**6)
    print_table(
        ["Nodes, built and enclosed", "Seconds", "Peak MB"],
        ((f"{n:,}", cpu_seconds(lambda n=n: long_sum(n)), peak_megabytes()) for n in sizes),
    )


if __name__ == "__main__":
    main()
