"""Quantiles from a CDF that is known only through bounds."""

import math
from fractions import Fraction as F
from itertools import count

import mpmath
import pytest

from spaces import erfc, exp, maximum, minimum, pi, real, sqrt
from spaces.exact.intervals import UNIT, Interval
from spaces.exact.number import streamed
from spaces.numerics.quantiles import invert_cdf
from tte import BudgetExhausted


def normal_cdf(mean=0, sd=1):
    return lambda x: erfc((mean - x) / sd / sqrt(2)) / 2


def counting(cdf):
    def counted(x):
        counted.calls += 1
        return cdf(x)

    counted.calls = 0
    return counted


def assert_finds(quantile, truth, width, slack=0):
    found = quantile.enclose(width, steps=20_000)
    assert found.lo - slack <= truth <= found.hi + slack


@pytest.mark.parametrize(("mean", "sd"), [(0, 1), (10**9, 1), (F(3, 10), F(1, 10**5)), (-(10**40), 10**30)])
@pytest.mark.parametrize("level", [F(1, 2), F(39, 40), F(1, 10**30)])
def test_a_smooth_cdf_is_inverted_at_any_scale_with_few_values(mean, sd, level):
    with mpmath.workdps(90):
        z = F(str(mpmath.sqrt(2) * mpmath.erfinv(2 * mpmath.mpf(level.numerator) / level.denominator - 1)))
    cdf = counting(normal_cdf(mean, sd))
    assert_finds(invert_cdf(cdf, real(level)), mean + sd * z, F(sd) / 10**40, F(sd) / 10**55)
    assert cdf.calls < 100


def test_a_hint_saves_values():
    cdf = counting(normal_cdf(10**9))
    assert_finds(invert_cdf(cdf, real(0.5), (real(10**9), real(1))), 10**9, 1e-20)
    assert cdf.calls < 16


def test_a_tiny_quantile_is_found_to_relative_accuracy():
    cdf = counting(lambda x: minimum(maximum(x, 0) ** F(1, 1000), 1))
    assert F(1, 2**1000) in invert_cdf(cdf, real(0.5)).enclose(relative=1e-10)
    assert cdf.calls < 200


@pytest.mark.parametrize(("level", "truth"), [(0.05, 0), (0.1, 0), (0.3, 2), (0.31, 3), (0.99, 9)])
def test_atoms_and_exactly_known_flat_stretches(level, truth):
    assert_finds(invert_cdf(lambda x: real(min(max(math.floor(x) + 1, 0), 10)) / 10, real(level)), truth, 1e-20)


def test_a_probe_on_the_quantile_does_no_harm():
    blurred = invert_cdf(lambda x: minimum(maximum(x, 0), 1) * pi / pi, real(0.5))
    assert_finds(blurred, F(1, 2), 1e-30)


def test_a_flat_stretch_that_is_not_known_exactly_is_enclosed_and_named():
    def cdf(x):
        return (minimum(maximum(x, 0), 1) + minimum(maximum(x - 2, 0), 1)) / 2 * exp(1) / exp(1)

    with pytest.raises(BudgetExhausted, match="flat") as spent:
        invert_cdf(cdf, real(0.5)).enclose(1e-3, steps=400)
    assert 0.99 < spent.value.best.lo <= 1 and spent.value.best.hi < 2.01


def test_a_slow_cdf_is_refined_no_further_than_needed():
    work = count()

    def cdf(x):
        value = normal_cdf()(x).enclose(1e-15)

        def bounds(aim):
            for n in count(1):
                next(work)
                yield Interval.between(value.lo - F(1, n * n), value.hi + F(1, n * n))

        return streamed(bounds, UNIT)

    assert_finds(invert_cdf(cdf, real(0.975)), F("1.959963984540054"), 1e-3, 1e-14)
    assert next(work) < 3000  # one value to the accuracy that the answer needs takes 500 steps
