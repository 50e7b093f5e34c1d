"""Symbolic derivatives, against mpmath's numerical ones."""

from fractions import Fraction as F

import attrs
import mpmath
import pytest
from flint import arb

import spaces
from spaces import maximum, minimum, real
from spaces.exact.evaluators import Program
from spaces.exact.intervals import Interval
from spaces.exact.number import apply, substitute, variable
from spaces.exact.transcendental import SIN
from spaces.symbolic.derivatives import derivative

NAMES = [
    "sqrt",
    "exp",
    "expm1",
    "log",
    "log1p",
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "erf",
    "erfc",
]
WITHOUT_A_RULE = attrs.evolve(SIN, name="wave")
CASES = {
    **{name: (getattr(spaces, name), getattr(mpmath, name)) for name in NAMES},
    "log_gamma": (spaces.log_gamma, mpmath.loggamma),
    "arithmetic": 2 * (lambda x: (1 - x) * x**5 / (2 + x) - -x,),
    "root": (lambda x: x ** F(2, 3), lambda x: mpmath.cbrt(x) ** 2),
    "power": 2 * (lambda x: (1 + x) ** x,),
    "order": (lambda x: abs(x - 1) * maximum(x, x * x) + minimum(x, x**3), lambda x: (1 - x) * x + x**3),
    "no rule": (lambda x: apply(WITHOUT_A_RULE, x), mpmath.sin),
}


@pytest.mark.parametrize("name", CASES)
def test_three_derivatives_agree_with_mpmath(name):
    ours, theirs = CASES[name]
    x = variable()
    expression = ours(x * x / 2)
    for order in (1, 2, 3):
        expression = derivative(expression, x)
        with mpmath.workdps(40):
            truth = F(str(mpmath.diff(lambda t: theirs(t * t / 2), mpmath.mpf(3) / 4, order)))
        found = substitute([expression], [(x, real(0.75))])[0].enclose(1e-25)
        assert found.lo - F(1, 10**30) <= truth <= found.hi + F(1, 10**30)


def test_an_absent_variable_has_slope_exactly_zero():
    assert derivative(spaces.exp(variable()), variable()).rational == 0


def test_a_kink_has_all_slopes_between_and_no_curvature():
    x = variable()
    slope = derivative(abs(x), x)
    first, second = Program([slope, derivative(slope, x)], [x]).on_intervals(Interval(arb(0), arb(1)))
    assert first.lo <= -1 and first.hi >= 1 and first.is_bounded and not second.is_bounded
