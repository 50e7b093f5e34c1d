"""Each error term on its own, where it is all that keeps the truth inside the bound."""

import operator
import random
from fractions import Fraction as F

import mpmath as mp
import numpy as np
import pytest
from flint import arb, fmpq

from spaces import exp
from spaces.exact.beta_gamma import LogGamma, LogitBeta
from spaces.exact.number import variable
from spaces.exact.precision import at_precision
from spaces.exact.primitives import ADD, DIVIDE, MULTIPLY, SUBTRACT
from spaces.numerics import interval_arrays
from spaces.numerics.boxes import Side
from spaces.numerics.gauss_legendre import Planner, gauss_legendre
from spaces.numerics.grids import Sampling
from spaces.numerics.integrand import Integrand
from spaces.symbolic.products import factorise

ARITHMETIC = {ADD: operator.add, SUBTRACT: operator.sub, MULTIPLY: operator.mul, DIVIDE: operator.truediv}


@pytest.mark.parametrize("primitive", ARITHMETIC, ids=lambda primitive: ARITHMETIC[primitive].__name__)
@pytest.mark.parametrize("scale", [1.0, 2.0**-540], ids=["rounding", "underflow"])
def test_arrays_of_intervals_round_outward(primitive, scale):
    draws = random.Random(1)
    x, y = (np.array([draws.uniform(-9, 9) for _ in range(200)]) for _ in range(2))
    x, y = x * scale, y * (scale if primitive is MULTIPLY else 1)
    lo, hi = interval_arrays.in_bulk(primitive, False, None)(
        interval_arrays.IntervalArray(x, x), interval_arrays.IntervalArray(y, y)
    )
    for a, b, low, high in zip(x, y, lo, hi, strict=True):
        assert F(low) <= ARITHMETIC[primitive](F(a), F(b)) <= F(high)
        assert high - low <= abs(high) * 1e-14 + 1e-140


@pytest.mark.parametrize("nodes", [2, 4, 6])
@pytest.mark.parametrize(
    ("law", "density"),
    [
        (LogGamma(arb(3)), lambda t: mp.exp(3 * t - mp.exp(t)) / 2),
        (LogitBeta(arb(2), arb(5)), lambda t: mp.exp(2 * t) / (1 + mp.exp(t)) ** 7 * 30),
    ],
)
def test_a_panel_with_few_nodes_holds_its_integral(law, density, nodes):
    panel = at_precision(200, law._panel, arb(-1), arb(0.5), nodes)
    with mp.workdps(40):
        assert panel.contains(at_precision(200, arb, str(mp.quad(density, [-1.5, -0.5]))))
    assert panel.rad() < 1000 * 16.0**-nodes


@pytest.mark.parametrize("tolerance", [1, 1e-3, 1e-8])
@pytest.mark.parametrize(
    ("function", "truth"), [(lambda x: exp(3 * x), "6.361845641062555913642843"), (lambda x: 1 / (1 + x), arb(2).log())]
)
def test_gauss_legendre_errs_but_by_less_than_it_says(function, truth, tolerance):
    x, box = variable(), [Side(fmpq(0), fmpq(1))]
    integrand = Integrand([x], factorise(function(x)))

    def verify():
        plans = Planner(box, lambda z, _: np.prod(integrand.size_on(z)), arb(tolerance)).rules(100)
        value, error = gauss_legendre(Sampling(integrand, None, {}), box, plans, arb(0))
        assert not abs(value - arb(truth)) > error
        assert error <= tolerance

    at_precision(128, verify)
