"""`Real` as users meet it: literals, comparisons, answers, errors and limits."""

import copy
import math
import pickle
from decimal import Decimal
from fractions import Fraction
from itertools import islice, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spaces import (
    acos,
    asin,
    compare,
    cos,
    e,
    exp,
    less,
    log,
    log1p,
    log_gamma,
    maximum,
    pi,
    real,
    root,
    sin,
    sinh,
    sqrt,
    tan,
)
from spaces.exact.number import substitute, variable
from tests.spaces.exact.expressions import ORACLE, between, mp, rationals
from tte import BadInput, BudgetExhausted, DomainError, LimitExceeded, Undecided, budget


def hidden(rational):
    """The same number, with nothing to show that it is rational."""
    return pi + rational - pi


@pytest.mark.parametrize(
    ("value", "meaning"),
    [
        (0.1, "1/10"),
        (2 / 3, "2/3"),
        (0.1 + 0.2, "3/10"),
        (np.float32(0.1), "1/10"),
        (np.int64(2**62), 2**62),
        (True, 1),
        (Decimal("-1.50"), "-3/2"),
        (" 1e-3/2", "1/2000"),
    ],
)
def test_a_literal_means_the_simplest_number(value, meaning):
    assert real(value) * 4 == Fraction(meaning) * 4


@pytest.mark.parametrize("value", [math.nan, math.inf, None, "two", "1/0", 1j, [1]])
def test_what_is_no_number_is_refused(value):
    with pytest.raises(BadInput, match="expected a"):
        real(value)


@given(rationals, rationals)
def test_comparisons_and_rounding_agree_with_fractions(a, b):
    for x in (real(a), hidden(a)) if a != b else (real(a),):
        assert [x < b, x <= b, x == b, x != b, b < x, b <= x] == [a < b, a <= b, a == b, a != b, b < a, b <= a]
        assert less(x, b).holds_at(64) == (a < b)
    c = a + Fraction(1, 101)
    assert [f(hidden(c)) for f in (math.floor, math.ceil, int, round)] == [
        math.floor(c),
        math.ceil(c),
        int(c),
        round(c),
    ]
    assert (7 // real(c), 7 % real(c)) == divmod(7, c)
    assert -math.inf < hidden(a) < math.inf


def test_a_tie_is_undecided_and_a_near_tie_is_not():
    with pytest.raises(Undecided, match="tolerance"):
        bool(sqrt(2) ** 2 < 2)
    assert sqrt(2) == sqrt(2) and not less(hidden(1), 1).holds_at(500)
    assert 1 + exp(-5000) > 1
    with budget(steps=1), pytest.raises(Undecided):
        bool(1 + exp(-5000) > 1)


@given(rationals, st.sampled_from([-3, -1, "-1/2", 0, "1/2", 1, 3]), st.sampled_from([1, Fraction(1, 10**40)]))
def test_a_comparison_with_a_tolerance_always_ends_and_never_lies(a, gap, tolerance):
    gap = Fraction(gap)
    answer = compare(hidden(a + gap * tolerance), a, tolerance, steps=10)
    assert answer * gap > 0 if answer else abs(gap) <= 1


@given(rationals, st.integers(0, 30))
def test_digits_are_off_by_less_than_one_in_the_last_place(a, places):
    text = hidden(a).digits(places)
    assert abs(Fraction(text) - a) < Fraction(1, 10**places) and len(text.partition(".")[2]) == places


def test_famous_values():
    assert exp(pi * sqrt(163)).digits(14) == "262537412640768743.99999999999925"
    assert (e.digits(5), root(-27, 3), real(8) ** "2/3", pi.approx()) == ("2.71828", -3, 4, math.pi)
    assert len(sin(tan(cos(1))).digits(10_000)) == 10_002


def test_refinements_nest_and_halve():
    stream = list(islice(log(3).refinements(), 6))
    assert all(inner in outer and inner.width <= outer.width / 2 for outer, inner in pairwise(stream))
    assert between(stream[-1].lo, ORACLE.log(3), stream[-1].hi)
    assert len(list(islice(pi.refinements(), 100))) == 100


def test_relative_width():
    bounds = (exp(hidden(-1000)) * 3).enclose(relative=1e-30)
    assert bounds.width <= bounds.hi / 10**30 and mp(bounds.lo) <= 3 * ORACLE.exp(-1000) <= mp(bounds.hi)
    with pytest.raises(BudgetExhausted, match="exactly zero") as caught:
        hidden(0).enclose(relative=0.1, steps=4)
    assert 0 in caught.value.best and caught.value.best.width < 1e-30


@pytest.mark.parametrize("width", [0, -1, math.nan, math.inf, "wide", None])
def test_a_width_must_be_positive(width):
    with pytest.raises(BadInput, match="width"):
        pi.enclose(width)


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda: log(-pi), "log"),
        (lambda: log(0), "log"),
        (lambda: log1p(-1), "log1p"),
        (lambda: sqrt(hidden(-1)), "sqrt"),
        (lambda: root(-pi, 4), "root"),
        (lambda: asin(pi), "asin"),
        (lambda: acos(-2), "acos"),
        (lambda: log_gamma(-0.5), "log_gamma"),
        (lambda: pi / 0, "division"),
        (lambda: real(0) ** -pi, "division"),
        (lambda: (-pi) ** pi, "power"),
        (lambda: 0 * log(-1), "log"),
        (lambda: sqrt(-pi) ** 0, "sqrt"),
    ],
)
def test_a_domain_error_names_the_operation(make, name):
    with pytest.raises(DomainError, match=name):
        make().enclose(1)


def test_the_edge_of_a_domain_is_inside_it():
    for x, value in ((sqrt(hidden(0)), 0), (acos(hidden(1)), 0), (hidden(0) ** pi, 0), (root(hidden(0), 3), 0)):
        assert value in x.enclose(1e-30, steps=20)


def test_a_power_whose_exponent_turns_out_whole_allows_a_negative_base():
    n = variable()
    cubes = substitute([real(-2) ** n, hidden(-2) ** n, hidden(-2) ** -n], [(n, real(3))])
    assert all(value in x.enclose(1e-30, steps=9) for x, value in zip(cubes, (-8, -8, "-1/8"), strict=True))


def test_a_fraction_is_not_rounded_on_its_way_into_a_power():
    base = 1 + Fraction(1, 10**20)
    assert base ** real(2) == base * base


def test_astronomic_numbers_are_clamped_or_refused():
    huge, tiny = exp(10**12), exp(-(10**12))
    assert tiny.enclose(1e-9).lo == 0 and huge.bounds(steps=1).hi == math.inf and "inf" in repr(exp(exp(huge)))
    assert log(real(2) ** 10**12).digits(2) == "693147180559.95" and 10**12 in log(huge).enclose(1e-9)
    for refused in (lambda: tiny.enclose(relative=0.1), lambda: real("1e9999999"), lambda: pi.digits(10**7)):
        with pytest.raises(LimitExceeded, match="limit"):
            refused()
    for x, width in ((huge, 1), (pi, Fraction(1, 1 << 10**7))):
        with pytest.raises(BudgetExhausted, match="precision is limited"):
            x.enclose(width, steps=2)


def test_a_deep_graph_needs_no_recursion():
    x = y = real(0.5)
    for _ in range(1000):
        x = 3.75 * x * (1 - x)
    expected = mp(Fraction(1, 2))
    with ORACLE.workprec(3000):
        for _ in range(1000):
            expected = 3.75 * expected * (1 - expected)
    bounds = x.enclose(1e-10)
    assert between(bounds.lo, expected, bounds.hi)
    for _ in range(30_000):
        y = y + pi
    assert y > 0 and y + 1 == y + 1 and Fraction(1, 2) in (y - 30_000 * pi).enclose(1e-30)


def test_rigour_cannot_leak_out():
    for leak in (float, math.exp, hash, range, pickle.dumps, lambda x: x < "4"):
        with pytest.raises(TypeError):
            leak(pi)
    assert list(range(real(4) / 2)) == [0, 1] and copy.deepcopy(pi) is pi


def test_a_rational_can_be_pickled_even_after_use():
    third = real("1/3")
    assert third < pi and pickle.loads(pickle.dumps(third)) == third


@pytest.mark.parametrize("value", [4.5, 5.5, -0.5, -1.5, 2.25, -2.75])
def test_rounding_does_not_depend_on_how_a_number_is_known(value):
    assert round(maximum(-pi, value)) == round(real(value)) == round(value)
    assert math.trunc(maximum(-pi, value)) == math.trunc(value)


def test_a_floor_is_a_decision():
    with budget(steps=3), pytest.raises(Undecided, match="cannot round"):
        math.floor(1 / (pi - pi))


def test_a_tower_is_known_to_be_large():
    tower = exp(exp(exp(exp(10))))
    assert tower > 10**100 and 2 ** exp(exp(100)) > 10**100 and sinh(-tower) < -(10**100)
    assert (1 / tower).enclose(1e-9, steps=5).hi > 0


def test_refinements_that_cannot_be_written_down_are_refused():
    with pytest.raises(LimitExceeded):
        list(islice(exp(-(10**12)).refinements(), 3))


def test_rounding_to_places_and_formatting():
    assert (round(pi, 2), round(pi * 100, -1), round(real(0.125), 2)) == (3.14, 310, 0.12)
    assert f"{real(0.5)}" == "Real(1/2)"
    with pytest.raises(TypeError, match="digits"):
        f"{pi:.3f}"


def test_the_floor_of_a_number_longer_than_a_comparison_would_look():
    assert math.floor(sqrt(2) * 2**100_000) == math.isqrt(2**200_001)
