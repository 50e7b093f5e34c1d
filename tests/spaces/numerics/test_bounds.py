"""Each arithmetic that the integrator relies on, held against Arb at random points."""

import math
import random
from fractions import Fraction as F
from itertools import compress

import numpy as np
import pytest
from flint import acb, arb, fmpq

from spaces import atan, cosh, exp, expm1, log, log1p, log_gamma, maximum, pi, real, sin, sqrt
from spaces.exact.evaluators import Program
from spaces.exact.intervals import INFINITY, Interval
from spaces.exact.number import substitute, variable
from spaces.exact.precision import at_precision
from spaces.numerics import ball_arrays, growth
from spaces.numerics.formulas import Formulas
from spaces.numerics.grids import Sampling, sum_in_balls, sum_in_doubles
from spaces.numerics.integrand import Integrand
from spaces.numerics.log_density import Expansion, LogDensity
from spaces.symbolic.products import Kind, factorise
from spaces.symbolic.regrouping import regrouped
from tte import DomainError

UNARY = [exp, expm1, log, log1p, sqrt, sin, atan, cosh, abs, log_gamma, lambda x: -x, lambda x: x**2, lambda x: x**3]
BINARY = [
    lambda x, y: x + y,
    lambda x, y: x - y,
    lambda x, y: x * y,
    lambda x, y: x / y,
    lambda x, y: x / (x + y),
    lambda x, y: x**y,
    maximum,
]


def expressions(seed, variables, count):
    draws = random.Random(seed)

    def build(depth):
        if depth == 0:
            return draws.choice([*variables, *variables, real(1), real(F(-3, 2)), pi])
        if draws.random() < 0.4:
            return draws.choice(UNARY)(build(depth - 1))
        return draws.choice(BINARY)(build(depth - 1), build(draws.randrange(depth)))

    while count:
        try:
            expression = build(draws.randint(1, 4))
        except DomainError:
            continue
        if expression.has_variables:
            count -= 1
            yield expression


def value_at(expression, variables, point):
    return at_precision(300, lambda: Program([expression], variables).on_balls(*map(arb, point))[0])


@pytest.mark.parametrize(
    "mappings",
    [((0, 3, 1), (0, -2, 1)), ((0, 2, 1), (0, "1/2", -1)), ((1, "-1/4", -1), (0, "1/8", -1)), ((0, 1, -1),) * 2],
)
def test_growth_holds_at_every_point(mappings):
    variables, checked = [variable(), variable()], 0
    mappings = [(fmpq(offset), fmpq(scale), order) for offset, scale, order in mappings]
    inputs = []
    for k, (offset, scale, order) in enumerate(mappings):
        far = Interval.around(offset) if order < 0 else Interval(*[INFINITY if scale > 0 else -INFINITY] * 2)
        orders = tuple(fmpq(order if j == k else 0) for j in range(4))
        inputs.append(growth.Growth(Interval.around(offset + scale).hull(far), Interval.around(scale), orders, offset))
    for expression in expressions(str(mappings), variables, 250):
        try:
            bound = growth.growth_of(Formulas([expression], variables), inputs)[0][0]
        except DomainError:
            continue
        for ts in ((1, 1), (2, 50), (1000, 3), (10**6, 10**6)):
            point = [offset + scale * fmpq(t) ** order for (offset, scale, order), t in zip(mappings, ts, strict=True)]
            if (value := value_at(expression, variables, point)).is_finite():
                size = arb(1)
                for t, power, rate in zip(ts, bound.orders[:2], bound.orders[2:], strict=True):
                    size *= arb(t) ** power * arb(rate * (t - 1)).exp()
                ratio = (value - bound.offset) / size
                assert not (ratio < bound.scale.lo or ratio > bound.scale.hi)
                checked += bound.scale.is_bounded
    assert checked > 200


def test_rectangles_and_regrouping_keep_the_value():
    variables, draws, checked = [variable(), variable()], random.Random(1), 0
    for expression in expressions(2, variables, 600):
        box = [acb(arb(2, draws.uniform(0, 1.9)), arb(0, draws.random())), acb(arb(1.5, draws.random()))]
        try:
            enclosure = Formulas([regrouped(expression)], variables).on("box", box)[0][0]
        except DomainError:
            continue
        corner = [acb(*(x.mid() + draws.choice([-0.99, 0.99]) * x.rad() for x in (z.real, z.imag))) for z in box]
        value = Program([expression], variables).on_boxes(*corner)[0]
        if enclosure.is_finite() and value.is_finite():
            assert enclosure.overlaps(value)
            checked += 1
    assert checked > 200


def test_the_taylor_bound_holds_and_is_tight():
    p, q = variable(), variable()
    product = p**300_000 * (1 - p) ** 700_000 * exp(-(10**6) * (p - q) ** 2) * (1 + (q - 1) ** 2) * (1 + (q + 1) ** 2)
    integrand = Integrand([p, q], factorise(product))
    centre = [arb(0.3), arb(0.3005)]
    expansion = Expansion(
        LogDensity([p, q], compress(integrand.factors, integrand.sharp)),
        centre,
        integrand.size_on([*map(acb, centre)])[1],
    )
    box = [acb(arb(0.3, 0.001), arb(0, 0.001)), acb(arb(0.3005, 0.001))]
    bound = expansion.size_on(box) * integrand.size_on(box)[0]
    steps = [k / 4000 for k in range(-4, 5)]
    points = ([acb(0.3 + a, b), acb(0.3005 + c)] for a in steps for b in steps for c in steps)
    largest = max(abs(Program([product], [p, q]).on_boxes(*point)[0]).mid() for point in points)
    assert largest < bound < 1000 * largest


def test_normal_data_collapse():
    a, b = variable(), variable()
    likelihood = real(1)
    for k in range(2, 50):
        likelihood *= exp(-(((F(k * k, 7) - (a + b * k)) / 30) ** 2) / 2)
    factors = factorise(likelihood)
    assert len(factors) <= 3 and not any(factor.columns for factor in factors)
    assert sum(factor.kind is Kind.EXPONENTIAL for factor in factors) == 2
    values = Integrand([a, b], factors).range_on([Interval.around(2), Interval.around(5)])
    assert values.ball().overlaps(value_at(likelihood, [a, b], [2, 5])) and values.width < 1e-9 * values.lo


@pytest.mark.parametrize(
    ("quick", "exact"),
    [
        (ball_arrays.exp, arb.exp),
        (ball_arrays.log_size, lambda x: abs(x).log()),
        (ball_arrays.reciprocal, lambda x: 1 / x),
        (lambda x: ball_arrays.power(x, 5), lambda x: x**5),
        (lambda x: ball_arrays.add(x, ball_arrays.multiply(x, x)), lambda x: x + x * x),
    ],
)
@pytest.mark.parametrize("spread", [0, 1e-9, 0.001])
def test_doubles_hold_the_truth(quick, exact, spread):
    draws = np.random.default_rng(3)
    mid = np.concatenate([draws.uniform(-700, 700, 400), draws.normal(size=400), np.exp(draws.uniform(-40, 0, 200))])
    result = quick(ball_arrays.BallArray(mid, spread * abs(mid)))

    def verify():
        for x, ball in zip(mid, ball_arrays.to_balls(result), strict=True):
            assert all(ball.contains(exact(arb(x) + sign * arb(spread * abs(x)))) for sign in (1, -1))

    at_precision(200, verify)
    assert np.isfinite(result.rad).all() and (spread or np.median(result.rad / abs(result.mid)) < 1e-14)


@pytest.mark.parametrize(
    ("quick", "exact"),
    [
        (ball_arrays.exp, arb.exp),
        (ball_arrays.log_size, lambda x: abs(x).log()),
        (ball_arrays.reciprocal, lambda x: 1 / x),
        (lambda x: ball_arrays.power(x, 3), lambda x: x**3),
    ],
)
def test_doubles_past_their_range_hold_the_truth_or_are_not_finite(quick, exact):
    sizes = [arb(x) for x in ("1e-400", 5e-324, 1e-308, 1e-150, 399.9, 400.1, 709.7, 709.9, 801, 1.7e308, "1e400")]
    points = [sign * size.mid() for size in sizes for sign in (1, -1)]
    with np.errstate(all="ignore"):
        result = quick(ball_arrays.from_balls(np.array(points, dtype=object)))
    finite = np.isfinite(result.mid) & np.isfinite(result.rad)
    assert finite.sum() >= 8
    for point, mid, rad in compress(zip(points, *result, strict=True), finite):
        assert arb(mid, rad).contains(at_precision(200, exact, point))


def test_a_long_product_of_doubles_does_not_underflow():
    rows = np.random.default_rng(4).uniform(-0.01, 0.01, (2000, 1))
    ball = ball_arrays.to_balls(ball_arrays.log_size_of_product(ball_arrays.BallArray(rows, 0 * rows))).item()
    assert ball.contains(at_precision(200, lambda: sum(abs(arb(x)).log() for x in rows.flat))) and ball.rad() < 1e-11


def test_a_grid_in_doubles_agrees_with_arb():
    x, y, datum = variable(), variable(), variable()
    draws, checked = random.Random(5), 0
    rules = [([arb(k) / 13 + 1 for k in range(12)], [arb(1) / (k + 1) for k in range(12)])] * 2
    for expression in expressions(6, [x, y, datum], 400):
        counts = draws.choice([[1] * 7, [-3] * 7, [1, 2, 3, 1, 2, 3, 4]])
        try:
            rows = [substitute([expression], [(datum, real(F(k, 3)))])[0] ** n for k, n in enumerate(counts, 4)]
            integrand = Integrand([x, y], factorise(math.prod(rows) * (x - y) * exp(-x * y)))
            quick, exact = (
                sum_in_doubles(Sampling(integrand, None, {}), rules),
                sum_in_balls(Sampling(integrand, None, {}), rules),
            )
        except DomainError:
            continue
        if quick.is_finite() and exact.is_finite():
            assert quick.overlaps(exact)
            checked += quick.rel_accuracy_bits() > 30
    assert checked > 30


@pytest.mark.parametrize("start", [fmpq(3), fmpq(-1, 3)])
def test_an_exponential_is_bounded_from_below_too(start):
    draws, x, bounded = random.Random(str(start)), variable(), 0
    values = Interval.around(start).hull(Interval(*[INFINITY if start > 0 else -INFINITY] * 2))
    inputs = [growth.Growth(values, Interval.around(start), (fmpq(1), fmpq(0)))]

    def build(depth):
        if depth == 0:
            return exp(draws.choice([1, -1, 0.3, -pi]) * x + draws.choice([0, 1]))
        y = build(depth - 1)
        return draws.choice([1 / y, y**2, sqrt(y), 3 * y, y + 2, y * build(0), y + build(0), y / build(0), abs(x) * y])

    for expression in (build(draws.randint(1, 4)) for _ in range(300)):
        bound = growth.growth_of(Formulas([expression], [x]), inputs)[0][0]
        bounded += bound.scale.is_bounded
        for t in (1, 2, 30, 1000):
            size = arb(t) ** bound.orders[0] * arb(bound.orders[1] * (t - 1)).exp()
            ratio = (value_at(expression, [x], [start * t]) - bound.offset) / size
            assert not (ratio < bound.scale.lo or ratio > bound.scale.hi)
    assert bounded > 250
