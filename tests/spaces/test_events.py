"""Regions against plain predicates on rationals."""

import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spaces import REALS, Open, above, below, between, pi, real, sqrt
from spaces.events import Among, Region, as_predicate, complement
from spaces.exact.intervals import UNIT
from spaces.exact.number import somewhere_in
from tte import BadInput, Undecided
from tte.laws import open_sets

GRID = [Fraction(k, 2) for k in range(-7, 8)]
cuts = st.integers(-3, 3)
regions = st.recursive(
    cuts.map(lambda a: (above(a), {x for x in GRID if x > a}))
    | cuts.map(lambda b: (below(b), {x for x in GRID if x < b}))
    | st.sets(cuts).map(lambda points: (Region.of_points(points), points)),
    lambda parts: (
        parts.map(lambda a: (~a[0], set(GRID) - a[1]))
        | st.builds(lambda a, b: (a[0] | b[0], a[1] | b[1]), parts, parts)
        | st.builds(lambda a, b: (a[0] & b[0], a[1] & b[1]), parts, parts)
    ),
    max_leaves=8,
)


def spanned(span, x):
    is_above = span.low is None or span.low < x or (span.has_low and span.low == x)
    return is_above and (span.high is None or x < span.high or (span.has_high and span.high == x))


@given(regions)
def test_the_algebra_and_the_spans_are_those_of_sets(both):
    region, members = both
    assert set(filter(region, GRID)) == members
    assert all(sum(spanned(span, x) for span in region.spans()) == (x in members) for x in GRID)


@given(regions)
def test_the_interior_holds_the_points_with_members_on_both_sides(both):
    region, members = both
    interior = REALS.interior(region, 8)
    for before, x, after in zip(GRID[::2], GRID[1::2], GRID[2::2], strict=False):
        assert interior.contains(real(x)).holds_at(8) == ({before, x, after} <= members)


@given(open_sets(REALS, Open))
def test_an_open_set_and_its_region_agree(open_set):
    region = open_set.as_event()
    assert all(region(x) == open_set.contains(real(x)).holds_at(8) for x in GRID)


def test_only_ties_that_matter_are_asked():
    assert (~above(1))(somewhere_in(UNIT)) and not below(0)(somewhere_in(UNIT))
    assert between(sqrt(2), pi)(2) and not between(pi, pi)(3) and between(-math.inf, math.inf)(0)
    with pytest.raises(Undecided):
        above(2)(sqrt(2) ** 2)


def test_sets_read_numbers_as_everything_else_does():
    assert as_predicate({0.5, 1})(Fraction(1, 2)) and not as_predicate({0.5})(pi)
    mixed = as_predicate({"a", (1.0, 0.1)})
    assert isinstance(mixed, Among) and mixed((True, real("1/10"))) and complement(mixed)((1, pi))


@pytest.mark.parametrize("bad", [lambda: between(2, 1), lambda: above(0)("a"), lambda: as_predicate([1])])
def test_bad_events_are_refused(bad):
    with pytest.raises(BadInput):
        bad()


def test_regions_combine_with_sets_of_numbers():
    assert repr(above(1) | {0, 1}) == repr({0.0, 1} | above(1)) == "[0, 0] | [1, inf)"
    assert repr(above(1) & {0, 0.1, Fraction(1, 10), 2}) == "[2, 2]"
    with pytest.raises(BadInput, match="numbers only"):
        above(1) | {"2"}


def test_a_set_of_numbers_can_be_asked_about_a_label():
    assert not as_predicate({1})("na") and (~as_predicate({1}))("na")


def test_pythons_own_connectives_are_refused():
    with pytest.raises(TypeError, match="&"):
        _ = above(0) and below(1)


def test_a_label_is_outside_a_set_of_numbers_but_neither_above_nor_below_one():
    zero = as_predicate({0})
    assert not zero("na") and (~zero)("na")
    with pytest.raises(BadInput, match="'na'"):
        (above(0) | below(0))("na")
