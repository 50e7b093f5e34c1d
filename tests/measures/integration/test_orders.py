"""Order events on independent draws, against integrals of CDFs and against counting."""

from fractions import Fraction as F

import mpmath as mp
import numpy as np
import pytest

from measures import beta, exponential, product
from measures.integration import integrate
from tests.measures.references import agrees
from theorems import distribution_of

RATES = [1, 2, 3, 4, 5, 6]
WAITS = product(*map(exponential, RATES))


@pytest.mark.parametrize("place", [0, 2, 5])
def test_the_least_of_six_waits(place):
    assert agrees(WAITS.probability(lambda x: np.argmin(x) == place), F(RATES[place], sum(RATES)))


def test_the_runs_of_an_argmax_become_one(monkeypatch):
    sizes, merge = [], integrate.merge_orders

    def counted(paths):
        merged = [*merge(paths)]
        sizes.append((len(paths), len(merged)))
        return merged

    monkeypatch.setattr(integrate, "merge_orders", counted)
    WAITS.probability(lambda x: np.argmax(x) == 5).enclose(1e-3)
    assert (16, 1) in sizes


def test_the_regret_of_an_arm():
    shapes = [(2, 5), (3, 3), (4, 6)]

    def below(x):
        return mp.fprod(mp.betainc(a, b, 0, x, regularized=True) for a, b in shapes)

    with mp.workdps(30):
        truth = 1 - mp.quad(below, [0, 1]) - mp.mpf(4) / 10
        assert agrees(product(*(beta(*x) for x in shapes)).expectation(lambda x: max(x) - x[2]), truth, 1e-8)


def test_runs_that_overlap_or_leave_a_gap_are_not_merged():
    def twice_the_same(tape):
        x, y, z = (tape.draw(exponential(rate)) for rate in (1, 2, 3))
        return (x > y and y > z) if tape.bit() else (y > z and x > y)

    def with_a_gap(tape):
        x, y, z = (tape.draw(exponential(rate)) for rate in (1, 2, 3))
        return (x > y and y > z) or (z > x and x > y)

    falling, turned = F(3, 6) * F(2, 3), F(2, 6) * F(1, 4)
    assert agrees(distribution_of(twice_the_same).probability({True}), falling, 1e-8)
    assert agrees(distribution_of(with_a_gap).probability({True}), falling + turned, 1e-8)
