"""Mixtures of Betas and atoms on [0, 1], known in exact rationals, as sources for the engines."""

import math
from fractions import Fraction

from attrs import frozen
from flint import arb, fmpq
from hypothesis import strategies as st


def run(work):
    while True:
        try:
            next(work)
        except StopIteration as finished:
            return finished.value


def rational(number):
    number = Fraction(number)
    return fmpq(number.numerator, number.denominator)


def exact(ball):
    assert ball.is_finite()
    assert ball.is_exact()
    return Fraction(int(ball.fmpq().p), int(ball.fmpq().q))


@frozen
class Mixture:
    """Equal weights on each Beta(a, b) and on each atom."""

    betas: tuple = ()
    atoms: tuple = ()

    def below(self, q, *, closed=False):
        q = Fraction(q)
        total = sum(atom < q or (closed and atom == q) for atom in self.atoms)
        for a, b in self.betas:
            n = a + b - 1
            total += sum(math.comb(n, k) * q**k * (1 - q) ** (n - k) for k in range(a, n + 1))
        return Fraction(total, len(self.betas) + len(self.atoms))

    def holds(self, q, lower, upper):
        return exact(lower.lower()) <= self.below(q) and self.below(q, closed=True) <= exact(upper.upper())

    def _masses(self, hits, misses, count):
        """E θ^(hits + i) (1 − θ)^misses for i ≤ count, up to a common factor."""
        totals = [arb(0)] * (count + 1)
        for a, b in self.betas:
            mass = (_log_beta(a + hits, b + misses) - _log_beta(a, b)).exp()
            for i in range(count + 1):
                totals[i] += mass
                mass = mass * (a + hits + i) / (a + b + hits + misses + i)
        for atom in map(rational, self.atoms):
            mass = arb(atom) ** hits * arb(1 - atom) ** misses
            for i in range(count + 1):
                totals[i] += mass
                mass *= atom
        return totals

    def moments(self, count):
        yield
        return [mass / (len(self.betas) + len(self.atoms)) for mass in self._masses(0, 0, count)]

    def chances(self, hits, misses, count):
        yield
        masses = self._masses(hits, misses, count)
        return [masses[i + 1] / masses[i] for i in range(count)]


def _log_beta(a, b):
    return arb(a).lgamma() + arb(b).lgamma() - arb(a + b).lgamma()


@frozen
class MomentsOnly:
    law: Mixture

    def moments(self, count):
        return self.law.moments(count)


class Rough:
    """Off-centre balls that gain two bits on each call, and never more than twelve moments."""

    def __init__(self, law, bits=4):
        self.law, self.bits = law, bits

    def moments(self, count):
        self.bits += 2
        radius = arb(2) ** -self.bits
        moments = yield from self.law.moments(min(count, 12))
        return [arb(1)] + [arb(m.mid() + (-1) ** k * radius * 0.9, radius) for k, m in enumerate(moments[1:])]


points = st.fractions(0, 1, max_denominator=12)
mixtures = (
    st.tuples(
        st.lists(st.tuples(st.integers(1, 30), st.integers(1, 30)), max_size=2).map(tuple),
        st.lists(points, max_size=3).map(tuple),
    )
    .filter(any)
    .map(lambda parts: Mixture(*parts))
)
