import math
import random
from decimal import Decimal, localcontext
from fractions import Fraction as F

import mpmath
import numpy as np
import pytest

from spaces import real
from tte import Enclosure


def test_every_simple_fraction_is_read_from_its_float():
    assert all(real(sign * p / q) == F(sign * p, q) for q in range(1, 101) for p in range(3 * q) for sign in (1, -1))
    assert real(123457 / 999983) == F(123457, 999983) and real(1e13 / 3) == F(10**13, 3)


@pytest.mark.parametrize(
    ("value", "meaning"),
    [
        (0.1 * 3, "0.3"),
        ((1 - 0.95) / 2, "0.025"),
        (1 - 0.999, "0.001"),
        (0.1 + 0.7, "0.8"),
        (1.1 * 1.1e-20, "1.21e-20"),
        (123456789.123456, "123456789.123456"),
        (1700000000.123456, "1700000000.123456"),
        (1 - 2**-53, "0.9999999999999999"),
        (0.1 * 3 * 10, "3.0000000000000004"),
        (0.3 + 20 * math.ulp(0.3), "0.3000000000000011"),
        (math.pi, "3.141592653589793"),
        (np.float32(1 / 3), "1/3"),
        (np.float32(0.123456), "0.123456"),
    ],
)
def test_what_a_float_means(value, meaning):
    assert real(value) == F(meaning)


@pytest.mark.parametrize(("stop", "bins"), [(1, 10), (3, 30), (0.7, 7), (1, 3), (2.5, 100)])
def test_edges_from_linspace(stop, bins):
    edges = [real(edge) for edge in np.linspace(0, stop, bins + 1)]
    assert edges == [F(str(stop)) * k / bins for k in range(bins + 1)]


def test_a_random_float_is_read_as_a_number_that_rounds_to_it():
    dice = random.Random(1)
    floats = [dice.uniform(-1, 1) * 10 ** dice.randint(-8, 8) for _ in range(3000)]
    assert [float(real(x).enclose(1).lo) for x in floats] == floats


def test_how_a_number_prints_does_not_matter():
    with np.printoptions(legacy="1.13"), localcontext(prec=3), mpmath.workdps(5):
        assert real(np.float32(0.1234567)) == F("0.1234567") and real(Decimal("0.12345")) == F("0.12345")
        third = mpmath.mpf(1) / 3
        exact = F(int(third.man), 2 ** -int(third.exp))
        assert real(third) == exact and real(exact) == third and third in Enclosure(exact, exact)
        assert mpmath.inf not in Enclosure(F(0), math.inf)
