"""Every evaluator against mpmath and exact rationals."""

import operator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations_with_replacement, product
from math import inf

import pytest
from flint import acb, arb, fmpq
from hypothesis import assume, given, reject
from hypothesis import strategies as st

from spaces import exp, pi, real, sqrt
from spaces.exact.evaluators import Program
from spaces.exact.intervals import Interval
from spaces.exact.number import substitute, variable
from spaces.exact.precision import at_precision
from spaces.symbolic.rational import as_rational_functions
from tests.spaces.exact.expressions import (
    ARITHMETIC,
    BINARY,
    OPERATIONS,
    ORACLE,
    UNARY,
    Undefined,
    between,
    build,
    in_ball,
    mp,
    rationals,
    trees,
    truth,
)
from tte import DomainError

functions_of_x = trees(st.just("x") | rationals)
ENDS = [-inf, *map(Fraction, (-5, -1, "-1/3", 0, "1/1000", 1, "29/20", 2, 7)), inf]
INTERVALS = [(lo, hi) for lo, hi in combinations_with_replacement(ENDS, 2) if lo != inf and hi != -inf]


def compiled(tree, share=False):
    x = variable()
    try:
        return Program([build(tree, x)], [x], share=share)
    except DomainError:
        reject()


def points_of(lo, hi, steps=4):
    lo, hi = (Fraction(-6) if lo == -inf else lo), (Fraction(8) if hi == inf else hi)
    return {lo + (hi - lo) * Fraction(k, steps) for k in range(steps + 1)} | {e for e in ENDS if lo <= e <= hi}


def values_on(tree, points):
    for point in points:
        with suppress(Undefined):
            yield truth(tree, mp(point))


def check_interval(tree, program, lo, hi):
    values = list(values_on(tree, points_of(lo, hi)))
    try:
        (bounds,) = at_precision(64, lambda: program.on_intervals(Interval.between(lo, hi)))
    except DomainError:
        assert not values
        return
    assert bounds.lo.is_exact() and bounds.hi.is_exact() and bounds.lo <= bounds.hi
    assert bounds.lo < inf and bounds.hi > -inf
    assert all(between(bounds.lo, value, bounds.hi) for value in values), (lo, hi, bounds)


@given(trees())
def test_a_constant_expression_is_enclosed_to_any_width(tree):
    try:
        value = truth(tree)
        bounds = build(tree).enclose("1e-60", steps=20)
    except Undefined:
        reject()
    assert between(bounds.lo, value, bounds.hi) and bounds.width <= Fraction(1, 10**60)


@given(functions_of_x, st.sampled_from(INTERVALS), st.booleans())
def test_wide_intervals_hold_every_value(tree, ends, share):
    check_interval(tree, compiled(tree, share), *ends)


@pytest.mark.parametrize("name", UNARY)
def test_each_function_on_awkward_intervals(name):
    program = compiled((name, "x"))
    for ends in INTERVALS:
        check_interval((name, "x"), program, *ends)


@pytest.mark.parametrize("name", BINARY)
def test_each_operator_on_awkward_intervals(name):
    x, y = variable(), variable()
    program = Program([BINARY[name][0](x, y)], [x, y])
    ends = [-inf, *map(Fraction, (-2, 0, "1/2", 3)), inf]
    intervals = [(lo, hi) for lo, hi in combinations_with_replacement(ends, 2) if lo != inf and hi != -inf]
    for first, second in product(intervals, repeat=2):
        values = []
        for a, b in product(*({max(lo, Fraction(-9)), min(hi, Fraction(9))} for lo, hi in (first, second))):
            with suppress(Undefined):
                values.append(truth((name, a, b)))
        try:
            (bounds,) = program.on_intervals(Interval.between(*first), Interval.between(*second))
        except DomainError:
            assert not values
        else:
            assert bounds.lo < inf and bounds.hi > -inf
            assert all(between(bounds.lo, value, bounds.hi) for value in values), (first, second)


@pytest.mark.parametrize(
    ("function", "ends", "image"),
    [
        (lambda x: -2 * x, (1, inf), (-inf, -2)),
        (lambda x: x * x, (-inf, -1), (1, inf)),
        (lambda x: 1 / x, (-inf, -2), (-0.5, 0)),
        (lambda x: 1 / x, (0, 2), (0.5, inf)),
        (lambda x: x**3, (-inf, -2), (-inf, -8)),
        (lambda x: x**2, (-1, inf), (0, inf)),
        (lambda x: exp(-x), (0, inf), (0, 1)),
        (lambda x: sqrt(x) + x, (4, inf), (6, inf)),
    ],
)
def test_unbounded_intervals_stay_tight(function, ends, image):
    x = variable()
    (bounds,) = Program([function(x)], [x]).on_intervals(Interval(*map(arb, ends)))
    assert (float(bounds.lo), float(bounds.hi)) == image


@given(functions_of_x, rationals, st.sampled_from([0, 2**-40, 2**-8, 0.5, 4]))
def test_a_finite_ball_proves_that_the_expression_is_defined_and_inside(tree, centre, radius):
    centre = Fraction(float(centre))
    (ball,) = at_precision(64, compiled(tree).on_balls, arb(float(centre), radius))
    assume(ball.is_finite())
    points = [centre + Fraction(radius) * k for k in (-1, 0, 1)]
    assert all(in_ball(value, ball) for value in values_on(tree, points))
    for point in points:
        build(tree, real(point)).bounds(steps=1)  # no DomainError


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_undefined_operand_never_vanishes(name):
    x, y = variable(), variable()
    function = OPERATIONS[name][0]
    program = Program([function(x)] if name in UNARY else [function(x, y), function(y, x)], [x, y])
    for other in (0, 1, -1):
        assert not any(ball.is_finite() for ball in program.on_balls(arb.nan(), arb(other)))
        for box in (acb(arb.nan(), arb.nan()), acb(arb.nan()), acb(1, arb.nan())):
            assert not any(value.is_finite() for value in program.on_boxes(box, acb(other)))


def check_box(tree, program, centre, radius):
    """Cauchy's formula, that the value at the centre is the mean round a circle, fails across a cut or a pole."""
    (box,) = at_precision(64, program.on_boxes, acb(arb(centre.real, radius), arb(centre.imag, radius)))
    if not box.is_finite():
        return False
    with suppress(Undefined), ORACLE.workprec(90):
        middle = truth(tree, ORACLE.mpc(centre))
        around = [truth(tree, ORACLE.mpc(centre) + radius * ORACLE.expjpi(k / 8) / 2) for k in range(16)]
        assert all(
            in_ball(z.real, box.real + arb(0, 1e-20)) and in_ball(z.imag, box.imag + arb(0, 1e-20)) for z in around
        )
        assert abs(sum(around) / 16 - middle) <= 1e-4 * (mp(box.real.rad()) + mp(box.imag.rad())) + 1e-20, centre
    return True


@pytest.mark.parametrize("name", UNARY)
def test_a_finite_box_avoids_every_cut_and_pole(name):
    program = compiled((name, "x"))
    centres = [0.01, 0.5, -0.5, 1.01, -1.01, 1.57, -3, 0.01 + 1j, 0.01 + 1.57j, 0.01 - 2j, -2 + 0.01j, -2 + 0.25j]
    assert sum(check_box((name, "x"), program, complex(centre), 0.125) for centre in centres) >= 2


@given(functions_of_x, rationals, st.sampled_from([0, 0.01, -1, 1.5]), st.sampled_from([2**-10, 0.125, 1]))
def test_random_expressions_on_boxes(tree, real_part, imaginary_part, radius):
    assume(check_box(tree, compiled(tree), complex(real_part, imaginary_part), radius))


def check_series(tree, program, centre, radius):
    series = at_precision(128, program.on_series, 13, [arb(centre, radius), arb(1)])
    if series is None:
        return False
    with suppress(Undefined), ORACLE.workprec(200):
        expected = ORACLE.taylor(lambda x: truth(tree, x), ORACLE.mpf(centre) + radius, 3, chop=False)
        assert all(in_ball(term, ball + arb(0, 1e-30)) for term, ball in zip(expected, series[0], strict=False))
    return True


@pytest.mark.parametrize("name", UNARY)
def test_the_series_of_each_function(name):
    program = compiled((name, "x"))
    smooth = [check_series((name, "x"), program, *ball) for ball in [(0.375, 0), (0, 0), (0.5, 0.25), (0, 40), (-2, 1)]]
    assert smooth[0]


@given(functions_of_x, rationals, st.sampled_from([0, 2**-20, 0.25, 8]))
def test_random_series(tree, centre, radius):
    assume(check_series(tree, compiled(tree), float(centre), radius))


def test_series_are_not_cut_at_flints_default_length():
    x = variable()
    (series,) = Program([1 / (1 - x)], [x]).on_series(30, [arb(0), arb(1)])
    assert series == [1] * 30


def exactly(tree, x):
    if not isinstance(tree, tuple):
        return x if tree == "x" else tree
    return OPERATIONS[tree[0]][1](*(exactly(part, x) for part in tree[1:]))


@given(trees(st.just("x") | rationals, ["negate", "square", "cube", "inverse square"], ARITHMETIC), rationals)
def test_rational_functions_and_substitution_agree_with_fractions(tree, point):
    x = variable()
    try:
        expected = exactly(tree, point)
    except ZeroDivisionError:
        reject()
    graph, at, value = build(tree, x), fmpq(*point.as_integer_ratio()), fmpq(*expected.as_integer_ratio())
    algebra = as_rational_functions([graph], [x])
    ((top, bottom),) = algebra.ratios
    assert top(at) == value * bottom(at) and all(divisor(at) != 0 for divisor in algebra.divisors)
    assert substitute([graph], [(x, real(point))])[0].rational == value


def test_algebra_treats_other_operations_as_unknowns_and_remembers_divisors():
    x = variable()
    algebra = as_rational_functions([(exp(x) * pi) / exp(x) - pi, (x * x - 1) / (x - 1), x + 1])
    assert algebra.ratios[0].top.is_zero() and operator.eq(*algebra.ratios[1:]) and len(algebra.divisors) == 2
    assert as_rational_functions([1 / (x - x)]) is None
    assert as_rational_functions([(x + 1) ** 10**6]) is None
