import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spaces import e, pi, real
from tte import Enclosure

numbers = st.builds(lambda q, k: q * Fraction(10) ** k, st.fractions(-9, 9), st.integers(-40, 40))


@given(numbers, numbers)
def test_printing_rounds_outward_but_not_far(lo, width):
    hi = lo + abs(width)
    low, high = map(Fraction, repr(Enclosure(lo, hi))[1:-1].split(", "))
    assert low <= lo and hi <= high and high - low <= 2 * abs(width) + abs(lo) / 10**25


def test_extreme_ends_print():
    assert repr(Enclosure(Fraction(1, 1 << 8_000_000), math.inf)) == "[1.08314e-2408240, inf]"  # 10^-2408239.9653118


def test_membership_is_exact_for_every_kind_of_number():
    tenth = Enclosure(Fraction(1, 10), Fraction(1, 10))
    assert all(value in tenth for value in (0.1, "1/10", Decimal("0.1"), np.float32(0.1), tenth))
    assert np.int64(2**62) in Enclosure(Fraction(2**64 - 1, 4), math.inf)
    assert not any(value in Enclosure(Fraction(0), math.inf) for value in (math.inf, math.nan, -1))


def test_membership_reads_numbers_as_real_does():
    assert 2 / 3 in real(2 / 3).enclose(1e-30) and real(1) in real(1).enclose(1)
    assert all(x in Enclosure(Fraction(3), math.inf) for x in (pi, pi.digits(5000))) and e not in pi.enclose(0.1)
    with pytest.raises(OverflowError, match="limit"):
        assert "1e999999999" in pi.enclose(1)


@given(numbers, st.sampled_from([".3f", ".0f", ".50f", ".2e", "+.4g", "9.1f"]))
def test_formats_round_outward(number, spec):
    low, high = map(Fraction, format(Enclosure(number, number), spec)[1:-1].split(", "))
    assert low <= number <= high and high - low <= 1 + abs(number) / 50


def test_formats_of_plain_and_infinite_ends():
    assert f"{Enclosure(Fraction(2, 3), math.inf):.3f}" == "[0.666, inf]"
    assert f"{Enclosure(Fraction(0), Fraction(1, 3)):.1%}" == "[0.0%, 33.4%]"
