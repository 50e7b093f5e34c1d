"""Each way of bounding a distribution function, alone, against exact rationals."""

import math
from fractions import Fraction as F

import pytest
from flint import acb, arb, fmpq
from hypothesis import assume, given
from hypothesis import strategies as st

from measures.moments.markov import MarkovBounds
from measures.moments.stieltjes import mass_below
from measures.moments.vaaler import VaalerBounds, bits_lost, chebyshev_moments
from measures.moments.windowed import narrowed, widest_window
from spaces.exact.precision import at_precision, steps_at
from tests.measures.moments.mixtures import Mixture, Rough, exact, mixtures, points, rational, run

BETA = Mixture(betas=((4, 8),))


def moments_of(source, count):
    return run(steps_at(200 + 8 * count, source.moments(count)))


def vaaler(source, count, q):
    return VaalerBounds(run(chebyshev_moments(moments_of(source, count), 64))).at(rational(q))


def markov(source, count, q):
    return at_precision(200 + 8 * count, lambda: MarkovBounds(moments_of(source, count)).at(rational(q)))


def windows(law, q, bits):
    window = at_precision(200, widest_window, rational(q), moments_of(law, 3))
    while window.height > 0 and window.a + window.b < 2 ** (3 * bits):
        window = run(narrowed(window, law, bits))
        yield window


@pytest.mark.parametrize("count", [0, 1, 31, 32, 33, 100, 257])
def test_chebyshev_moments_of_a_point(count):
    moments = run(steps_at(80 + bits_lost(count), Mixture(atoms=(F(3, 4),)).moments(count)))
    found = run(chebyshev_moments(moments, 64))
    assert len(found) == count + 1
    for n, value in enumerate(found):
        assert value.contains(fmpq([2, 1, -1, -2, -1, 1][n % 6], 2))  # cos(nπ/3)
        assert value.rad() < 2**-50


@pytest.mark.parametrize("method", [vaaler, markov])
@given(law=mixtures, q=points, count=st.integers(1, 40), roughness=st.none() | st.integers(0, 30))
def test_bounds_from_moments_hold(method, law, q, count, roughness):
    assert law.holds(q, *method(law if roughness is None else Rough(law, roughness), count, q))


def test_vaaler_width_falls_like_one_over_the_order():
    lower, upper = vaaler(BETA, 1000, "0.3")
    assert BETA.holds("0.3", lower, upper)
    assert upper - lower < 0.0085


def test_two_moments_give_cantellis_bound():
    lower, upper = markov(BETA, 2, "0.1")
    variance, gap = F(2, 117), F(1, 3) - F(1, 10)
    assert exact(lower.lower()) <= 0
    assert abs(exact(upper.upper()) - variance / (variance + gap**2)) < 1e-12


@pytest.mark.parametrize("atoms", [(F(1, 3),), (F(0), F(1)), (F(0), F(1, 5), F(1, 2), F(1))])
@pytest.mark.parametrize("q", [F(0), F(1, 5), F(1, 3), F(9, 10), F(1)])
def test_markov_is_sharp_on_finitely_many_atoms(atoms, q):
    law = Mixture(atoms=atoms)
    lower, upper = markov(law, 16, q)
    assert law.holds(q, lower, upper)
    assert float(upper - lower) < law.below(q, closed=True) - law.below(q) + 1e-12


@given(law=mixtures, q=points, bits=st.integers(2, 14))
def test_every_window_holds(law, q, bits):
    assume(law.betas or set(law.atoms) - {0, 1})
    assert all(law.holds(q, window.lower, window.upper) for window in windows(law, q, bits))


@pytest.mark.parametrize("q", [F(0), F(1, 10**6), F(3, 10), F(1)])
def test_windows_reach_many_digits(q):
    law = Mixture(betas=((1, 1), (4, 8)), atoms=(F(1, 2),))
    best = min(windows(law, q, 32), key=lambda window: float(window.upper - window.lower))
    assert law.holds(q, best.lower, best.upper)
    assert best.upper - best.lower < 2**-25


@pytest.mark.parametrize(("a", "b"), [(1, 1), (4, 8), (300, 700)])
@pytest.mark.parametrize("bits", [1, 10, 70])
def test_inverting_the_transform_of_a_beta_law(a, b, bits):
    q = fmpq(3, 10)

    def transform(frequency):
        return acb(1, -frequency * (1 - q)) ** -a * acb(1, frequency * q) ** -b

    mass = run(steps_at(bits + 50, mass_below(transform, arb(a + b), arb(4), bits)))
    assert at_precision(200, Mixture(betas=((a, b),)).holds, "0.3", mass, mass)
    assert mass.rad() < math.ldexp(1, -bits - 1)
