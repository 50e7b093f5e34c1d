"""Bounds and signs on boxes that reach a pole or infinity."""

import random
from fractions import Fraction as F

import pytest
from flint import arb

from spaces import exp, log, real, tan
from spaces.exact.evaluators import Program
from spaces.exact.intervals import INFINITY, MINUS_INFINITY, Interval
from spaces.exact.number import substitute, variable
from spaces.numerics.log_density import VALUE, LogDensity
from tte import DomainError

X, Y = variable(), variable()
SMALL, LARGE = Interval(arb(0), arb(1 / 64)), Interval(arb(64), INFINITY)


def magnitude(expression, x, y=LARGE):
    return LogDensity.of(expression, [X, Y]).on_magnitudes(VALUE, [x, y])[0]


@pytest.mark.parametrize(
    ("expression", "side", "sign"),
    [
        (1 / X**3 - 20 / X, SMALL, 1),
        (1 / X**3 - 20 / X, LARGE, -1),
        (X**2 - 50 * X, LARGE, 1),
        (1 / X**3 + 9 * log(X) / X, SMALL, 1),
        (1 - exp(-1 / X) / X**9, SMALL, 1),
        (-Y / 100 + (3 - Y) / X**2, SMALL, -1),
        (1 - X**4.9 * exp(-X), LARGE, 1),
        (X**2, SMALL, 0),
        (1 + tan(X) ** 2, LARGE, 0),
        (1 + (1 / X) ** 2, Interval(arb(-1), arb(1)), 0),
    ],
)
def test_the_dominant_term_gives_the_sign_unless_it_may_vanish_or_jump(expression, side, sign):
    assert magnitude(expression, side).sign == sign


def random_expression(rng, depth):
    if not depth:
        return rng.choice([X, Y, X, Y, real(rng.choice([-3, 1, 2, F(1, 2)]))])
    a, b = random_expression(rng, depth - 1), random_expression(rng, rng.randrange(depth))
    forms = [lambda: a + b, lambda: a - b, lambda: a * b, lambda: a / b, lambda: a**2, lambda: exp(-(a**2))]
    return rng.choice([*forms, *forms[:3], lambda: log(a**2), lambda: (a**2) ** F(1, 3)])()


def test_bounds_and_signs_hold_at_points_of_the_box():
    rng, checked = random.Random(8), 0
    sides = [
        (SMALL, [F(1, 64), F(1, 1000), F(1, 10**12)]),
        (LARGE, [64, 1000, 10**12]),
        (Interval(arb(0), arb(4)), [4, 1, F(1, 3), F(1, 10**6)]),
        (Interval(MINUS_INFINITY, arb(-0.5)), [F(-1, 2), -3, -(10**6)]),
        (Interval(arb(-1), arb(2)), [-1, F(1, 1000), 2]),
    ]
    for _ in range(1000):
        (x, xs), (y, ys) = rng.choice(sides), rng.choice(sides)
        try:
            expression = random_expression(rng, 4)
            bounds, sign = magnitude(expression, x, y)
            there = substitute([expression], [(X, real(rng.choice(xs))), (Y, real(rng.choice(ys)))])
            (value,) = Program(there).on_balls()
        except DomainError:
            continue
        if value.is_finite():
            checked += 1
            assert not (value < bounds.lo or value > bounds.hi or (sign and sign * value <= 0))
    assert checked > 600
