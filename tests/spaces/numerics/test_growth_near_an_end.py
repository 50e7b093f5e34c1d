"""Bounds next to 0 and 1, against the function's own values there."""

from fractions import Fraction as F

import pytest
from flint import fmpq

from spaces import exp, log, pi, real, sqrt
from spaces.exact.number import variable
from spaces.numerics.formulas import Formulas
from spaces.numerics.growth import range_near

BOUNDED = [
    lambda s: -s * log(s),
    lambda s: s * log(s) ** 2 + pi,
    lambda s: sqrt(s) * log(3 * s * s + s**3),
    lambda s: s**3 / s - s / (2 * s + s * s),
    lambda s: (1 - (1 - s) * (1 - s)) * log(s / (1 - s)),
    lambda s: exp(s * log(s)) + 1 / log(s),
    lambda s: s * log(s) / (1 - log(s)),
]
UNBOUNDED = [log, lambda s: s * log(s) / s, lambda s: 1 / s + log(s), lambda s: log(-log(s))]


@pytest.mark.parametrize("end", [0, 1])
@pytest.mark.parametrize("function", BOUNDED + UNBOUNDED)
def test_the_bounds_hold_and_are_finite_only_if_they_should_be(function, end):
    unknown = variable()
    program = Formulas([function(1 - unknown if end else unknown)], [unknown])
    for bits in (2, 5, 30):
        values = range_near(program, fmpq(end), fmpq(1 - 2 * end, 2**bits)).enclosure()
        for further in (0, 1, 3, 50):
            truth = function(real(F(1, 2 ** (bits + further)))).enclose(relative=1e-10)
            assert values.lo <= truth.hi
            assert truth.lo <= values.hi
    assert values.is_bounded == (function in BOUNDED)
    assert function in UNBOUNDED or values.width < 0.1
