"""Piecewise densities against plain lists of overlapping pieces, and against closed forms."""

from math import comb, factorial

import pytest
from flint import fmpq, fmpq_poly
from hypothesis import given
from hypothesis import strategies as st

from measures.integration.piecewise import Piecewise
from tte.errors import BadInput

UNIT = Piecewise.uniform(0, 1)
rationals = st.builds(fmpq, st.integers(-8, 8), st.integers(1, 4))
bounds = st.none() | rationals
polynomials = st.lists(rationals, min_size=1, max_size=4).map(fmpq_poly)
widths = st.builds(fmpq, st.integers(1, 8), st.integers(1, 3))
piece_lists = st.lists(st.builds(lambda a, w, p: (a, a + w, p), rationals, widths, polynomials), max_size=4)


def built(pieces):
    return Piecewise.sum(Piecewise.on(*piece) for piece in pieces)


def naive_mass(pieces, low, high):
    total = fmpq(0)
    for start, stop, polynomial in pieces:
        start, stop = start if low is None else max(start, low), stop if high is None else min(stop, high)
        if start < stop:
            total += polynomial.integral()(stop) - polynomial.integral()(start)
    return total


def value_at(pieces, x):
    return sum(polynomial(x) for low, high, polynomial in pieces if low <= x < high)


@given(piece_lists, bounds, bounds)
def test_mass_and_restriction(pieces, low, high):
    density = built(pieces)
    assert density.total() == naive_mass(pieces, None, None)
    assert density.mass(low, high) == naive_mass(pieces, low, high)
    clipped = [(a if low is None else max(a, low), b if high is None else min(b, high), p) for a, b, p in pieces]
    assert density.restricted(low, high) == built(clipped)


@given(piece_lists, rationals)
def test_pieces_give_the_values_and_the_support(pieces, x):
    density = built(pieces)
    assert value_at(density.pieces(), x) == value_at(pieces, x)
    assert density.is_zero or density.support == (density.pieces()[0][0], density.pieces()[-1][1])
    assert built(density.pieces()) == density
    assert hash(built(density.pieces())) == hash(density)


@given(piece_lists, polynomials, rationals)
def test_products(pieces, polynomial, factor):
    assert built(pieces).times(polynomial) == built((a, b, p * polynomial) for a, b, p in pieces)
    assert built(pieces).scaled(factor) == built((a, b, p * factor) for a, b, p in pieces)


@given(piece_lists, rationals.filter(bool), rationals, rationals, widths)
def test_an_image_carries_mass_along(pieces, scale, shift, low, width):
    ends = sorted([scale * low + shift, scale * (low + width) + shift])
    assert built(pieces).image(scale, shift).mass(*ends) == naive_mass(pieces, low, low + width)


@given(piece_lists, piece_lists, rationals)
def test_convolution_is_its_defining_integral(first, second, x):
    products = [(max(a, x - d), min(b, x - c), p * q(fmpq_poly([x, -1]))) for a, b, p in first for c, d, q in second]
    assert value_at(built(first).convolved(built(second)).pieces(), x) == naive_mass(products, None, None)


def test_irwin_hall():
    density, n, x = UNIT, 30, fmpq(37, 3)
    for _ in range(n - 1):
        density = density.convolved(UNIT)
    assert density.mass(None, x) == sum((-1) ** k * comb(n, k) * (x - k) ** n for k in range(13)) / factorial(n)
    assert len(density.pieces()) == n


def test_zero():
    zero = UNIT.restricted(1, None)
    assert zero.is_zero and zero == Piecewise.sum([]) == Piecewise.sum([UNIT, UNIT.scaled(-1)])
    assert zero.total() == zero.mass(None, 3) == 0 and zero.pieces() == []
    assert zero.convolved(UNIT) == zero.image(-2, 1) == zero.restricted(0, 1) == zero != UNIT


def test_a_point_has_no_density():
    with pytest.raises(BadInput, match="low < high"):
        Piecewise.uniform(1, 1)
    with pytest.raises(BadInput, match="no density"):
        UNIT.image(0, 1)
