"""Long tables, whose bounds are worked out in doubles."""

import math
import random
from fractions import Fraction as F

import mpmath as mp
import pytest
from flint import acb, arb, fmpq

from measures import bayes, cauchy, uniform
from measures.integration.cubature.tails import coarsened, power_law_bounds
from spaces import exp, log, real
from spaces.exact.evaluators import Program
from spaces.exact.intervals import Interval
from spaces.exact.number import variable
from spaces.exact.precision import at_precision
from spaces.numerics import formulas
from spaces.numerics.boxes import Side
from spaces.numerics.integrand import Integrand
from spaces.symbolic.products import factorise
from tests.measures.integration.cubature.building import check

ROWS = [
    lambda x, c: 1 / (1 + (x - c) ** 2),
    lambda x, c: (3 + (x * c) ** 3) ** F(-5, 2),
    lambda x, c: 1 / (1 + exp(c * x - 2)),
    lambda x, c: exp(-exp(c * x) / (x + c)),
    lambda x, c: log(2 + c * x) - c,
    lambda x, c: exp(-800 * (x + c)) + exp(-900 * c),
    lambda x, c: 1 / (1 + exp(2000 * x * c)),
    lambda x, c: x - c,
]


@pytest.mark.parametrize("row", ROWS)
def test_bounds_in_doubles_hold_and_close_in(row, monkeypatch):
    monkeypatch.setattr(formulas, "_LONG_TABLE", 2)
    x, draws = variable(), random.Random(1)
    product = math.prod(row(x, real(F(k, 7))) ** draws.choice([1, 2]) for k in range(1, 12))
    integrand, exact = Integrand([x], factorise(product)), Program([product], [x])

    def verify(centre, radius):
        side = arb(centre, radius)
        bounds, size = (
            integrand.range_on([Interval.around(side)]),
            math.prod(integrand.size_on([acb(side, side - centre)])),
        )
        for a, b in ((1, 1), (-1, 1), (0, -1), (1, 0), (0, 0)):
            value = exact.on_balls(arb(centre) + a * radius)[0]
            assert not (value < bounds.lo or value > bounds.hi)
            assert not abs(exact.on_boxes(acb(arb(centre) + a * radius, b * radius))[0]) > size
        assert radius > 1e-8 or (bounds.width < abs(value) / 100 and size < 2 * abs(value))

    for radius in (0, 1e-15, 1e-8, 0.01, 0.3):
        for _ in range(4):
            at_precision(128, verify, draws.uniform(0.4, 2), radius)


@pytest.mark.parametrize("row", [lambda x, c: 1 / (1 + (x - c) ** 2), lambda x, c: (c - 9) / x**2])
def test_groups_of_rows_bound_a_tail(row):
    x, data = variable(), [F(k, 4) for k in range(1, 36, 2)] + [F(19, 2)]
    factors = [coarsened(factor, 4) for factor in factorise(math.prod(row(x, real(c)) for c in data))]
    size = power_law_bounds(Integrand([x], factors), [Side(fmpq(64), None)], [Side(None, None)]).magnitude

    def likelihood(t):
        return mp.fprod(row(t, mp.mpf(float(c))) for c in data)

    truth = float(abs(likelihood(64) * mp.quad(lambda t: likelihood(t) / likelihood(64), [64, 80, 200])))
    assert truth < size < 1e5 * truth


@pytest.mark.parametrize("shift", [0, 10**17])
def test_a_symmetric_posterior_is_centred(shift):
    data = [shift + F(k, 50) for k in range(-100, 101)]
    posterior = bayes(cauchy(shift, 3), lambda m: cauchy(m, 1), data)
    check(posterior.mean() - shift, 0, width=1e-9)


def test_the_evidence_of_many_observations():
    posterior = bayes(uniform(-1, 1), lambda m: cauchy(m, 8), [F(k, 20) for k in range(-60, 100)])

    def likelihood(m):
        return 1 / mp.fprod(8 * mp.pi * (1 + ((m - mp.mpf(k) / 20) / 8) ** 2) for k in range(-60, 100))

    check(
        posterior.evidence(),
        lambda: mp.quad(lambda m: likelihood(m) / likelihood(1), [-1, 1], method="gauss-legendre") * likelihood(1) / 2,
    )
