"""Integrals over polytopes against a naive iterated integral, closed forms and additivity."""

from itertools import combinations, pairwise, product
from math import comb, factorial, prod

import pytest
from flint import fmpq, fmpq_mpoly_ctx, fmpq_poly
from hypothesis import given
from hypothesis import strategies as st

from measures.integration.piecewise import Piecewise
from measures.integration.polytopes import Linear, TooIntricate, pushforward, volume
from tte.errors import BadInput

UNIT, HALF = Piecewise.uniform(0, 1), fmpq(1, 2)
GENEROUS = 10**8


def generators(count):
    return fmpq_mpoly_ctx.get(("x", count), "lex").gens()


def less(i, j):
    return Linear({j: 1, i: -1})


def total_of(count, constant=0):
    return Linear(dict.fromkeys(range(count), 1), constant)


def as_polynomial(form, xs):
    return sum((a * xs[i] for i, a in form.coefficients), 0 * xs[0] + form.constant)


def iterated_integral(integrand, guards, xs, index=0):
    """Try each pair of bounds on each variable as the binding pair. Guards are polynomials of degree one."""
    if any(guard.is_constant() and guard.leading_coefficient() <= 0 for guard in guards):
        return fmpq(0)
    if index == len(xs):
        return integrand.leading_coefficient()
    lows, highs, others = [], [], []
    for guard in guards:
        slope = guard.derivative(index).leading_coefficient()
        side, bound = (lows if slope > 0 else highs, xs[index] - guard / slope) if slope else (others, guard)
        if bound not in side:
            side.append(bound)
    total = fmpq(0)
    for low, high in product(lows, highs):
        binding = [high - low, *(low - b for b in lows if b != low), *(b - high for b in highs if b != high)]
        top, bottom = (integrand.integral(index).compose(*xs[:index], end, *xs[index + 1 :]) for end in (high, low))
        total += iterated_integral(top - bottom, others + binding, xs, index + 1)
    return total


def naive_volume(densities, guards, weight):
    xs, total = generators(len(densities)), fmpq(0)
    for cell in product(*(density.pieces() for density in densities)):
        walls = [wall for x, (low, high, _) in zip(xs, cell, strict=True) for wall in (x - low, high - x)]
        values = (sum(a * x**k for k, a in enumerate(p.coeffs())) for x, (_, _, p) in zip(xs, cell, strict=True))
        total += iterated_integral(prod(values, start=weight), walls + [as_polynomial(g, xs) for g in guards], xs)
    return total


DENSITIES = [
    UNIT,
    Piecewise.uniform(-1, HALF),
    Piecewise.on(0, 2, fmpq_poly([1, 1])),
    UNIT.convolved(UNIT).image(1, -1),
    Piecewise.sum([Piecewise.uniform(-1, 0), Piecewise.uniform(HALF, 1)]),
]


@st.composite
def problems(draw, sizes, most_guards):
    """Small coefficients make parallel, repeated and touching guards common. Each guard cuts the box."""
    count = draw(sizes)
    densities = [draw(st.sampled_from(DENSITIES)) for _ in range(count)]
    slopes = st.lists(st.sampled_from([1, -1, 0, 2, -HALF]), min_size=count, max_size=count).filter(any)
    forms = []
    for _ in range(1 + draw(st.integers(0, most_guards))):
        coefficients = draw(slopes)
        point = [d.support[0] + (d.support[1] - d.support[0]) * draw(st.sampled_from([2, 1, 3])) / 4 for d in densities]
        forms.append(Linear(enumerate(coefficients), -sum(a * x for a, x in zip(coefficients, point, strict=True))))
    xs = generators(count)
    factors = draw(st.lists(slopes, max_size=2))
    weight = prod((as_polynomial(Linear(enumerate(f), 1), xs) for f in factors), start=xs[0] ** 0)
    return densities, forms[1:], forms[0], weight + draw(st.sampled_from([0, xs[-1] ** 2]))


@given(problems(st.integers(1, 3), 3))
def test_against_the_naive_integral(problem):
    densities, guards, form, weight = problem
    assert volume(densities, guards, weight) == naive_volume(densities, guards, weight)
    assert pushforward(densities, guards, form, weight).mass(0, None) == naive_volume(
        densities, [*guards, form], weight
    )


@given(problems(st.integers(3, 5), 3))
def test_a_guard_and_its_negation_add_up(problem):
    densities, guards, form, weight = problem
    above, below = (volume(densities, [*guards, side], weight, limit=GENEROUS) for side in (form, -form))
    assert above + below == volume(densities, guards, weight, limit=GENEROUS)


@given(problems(st.integers(2, 4), 2))
def test_a_pushforward_has_the_masses_and_the_mean_of_its_form(problem):
    densities, guards, form, weight = problem
    density = pushforward(densities, guards, form, weight, limit=GENEROUS)
    assert density.mass(0, None) == volume(densities, [*guards, form], weight, limit=GENEROUS)
    moment = weight * as_polynomial(form, generators(len(densities)))
    assert density.times(fmpq_poly([0, 1])).total() == volume(densities, guards, moment, limit=GENEROUS)


@pytest.mark.parametrize("pairs", [list(pairwise(range(8))), list(combinations(range(8), 2))])
def test_order_statistics_are_beta(pairs):
    guards, x = [less(*pair) for pair in pairs], fmpq_poly([0, 1])
    assert volume([UNIT] * 8, guards) == fmpq(1, factorial(8))
    third = Piecewise.on(0, 1, x**2 * (1 - x) ** 5 / (factorial(2) * factorial(5)))
    assert pushforward([UNIT] * 8, guards, Linear({2: 1})) == third
    spread = Piecewise.on(0, 1, x**6 * (1 - x) / factorial(6))
    assert pushforward([UNIT] * 8, guards, less(0, 7)) == spread


def test_the_largest_of_ten():
    guards = [less(i, 9) for i in range(9)]
    assert pushforward([UNIT] * 10, guards, Linear({9: 1})) == Piecewise.on(0, 1, fmpq_poly([0, 1]) ** 9)
    assert volume([UNIT] * 10, guards, sum(generators(10))) == fmpq(1, 2)


def test_classical_probabilities():
    quarter = fmpq(1, 4)
    assert volume([UNIT] * 2, [Linear({0: 1, 1: -1}, quarter), Linear({0: -1, 1: 1}, quarter)]) == fmpq(7, 16)
    assert volume([UNIT] * 3, [Linear({i: -1 if i == j else 1 for i in range(3)}) for j in range(3)]) == HALF
    zigzag = [less(i, i + 1) if i % 2 else less(i + 1, i) for i in range(9)]
    assert volume([UNIT] * 10, zigzag) == fmpq(50521, factorial(10))  # an Euler number


def test_a_symmetric_walk_stays_positive_as_sparre_andersen_says():
    steps, guards = [Piecewise.uniform(-1, 1)] * 25, [total_of(k) for k in range(1, 26)]
    assert volume(steps, guards) == fmpq(comb(50, 25), 4**25)
    midway = pushforward(steps[:12], guards[:12], total_of(5))
    assert midway.total() == fmpq(comb(24, 12), 4**12)
    assert midway.mass(1, None) == volume(steps[:12], [*guards[:12], total_of(5, -1)])


def test_a_long_weighted_sum_has_the_right_mean_and_variance():
    density = pushforward([UNIT] * 40, [], Linear({k: k + 1 for k in range(40)}, -410))
    assert [density.times(fmpq_poly([0, 1]) ** k).total() for k in range(3)] == [1, 0, fmpq(40 * 41 * 81, 72)]


def test_weights_on_a_simplex_are_dirichlet_integrals():
    xs, simplex = generators(15), [-total_of(15, -1)]
    assert volume([UNIT] * 15, simplex, prod(xs)) == fmpq(1, factorial(30))
    assert volume([UNIT] * 15, simplex, sum(x * x for x in xs)) == fmpq(30, factorial(17))
    assert volume([UNIT] * 15, simplex, sum(xs) ** 3) == fmpq(1, 18 * factorial(14))
    assert volume([UNIT] * 15, simplex, sum(generators(2))) == fmpq(2, factorial(16))


def test_two_forms_in_many_variables_stay_in_the_plane():
    """Both forms are symmetric about 0, and reversing the variables negates only the second."""
    slopes = Linear({i: 2 * i - 7 for i in range(8)})
    assert volume([Piecewise.uniform(-1, 1)] * 8, [total_of(8), slopes]) == fmpq(1, 4)


def test_degenerate_input():
    assert volume([], []) == volume([UNIT], [Linear({}, 1)]) == 1
    assert volume([UNIT], [Linear({0: 0})]) == volume([UNIT], [], 0 * generators(1)[0]) == 0
    assert volume([UNIT] * 3, [less(0, 1), less(1, 2), less(2, 0)]) == 0
    assert pushforward([UNIT] * 2, [less(0, 1), less(1, 0)], Linear({0: 1})).is_zero
    assert volume({3: UNIT, 7: UNIT, 9: UNIT.scaled(3)}, [less(3, 7), less(3, 7)]) == fmpq(3, 2)
    assert Linear([(1, 2), (0, 1), (1, -2)]) == Linear({0: 1})
    with pytest.raises(BadInput, match="constant 2"):
        pushforward([UNIT], [], Linear({}, 2))
    with pytest.raises(BadInput, match="variable 1"):
        volume([UNIT], [less(0, 1)])


def test_exponential_work_is_refused():
    with pytest.raises(TooIntricate, match="units of work"):
        pushforward([UNIT] * 60, [], Linear({i: 2**i + 3**i for i in range(60)}), limit=50_000)
    dense = [Linear({i: (-1) ** (i + j) * (1 + (i + 2) ** j % 11) for i in range(12)}) for j in range(8)]
    with pytest.raises(TooIntricate):
        volume([UNIT] * 12, dense, limit=50_000)


def test_a_refusal_does_not_depend_on_earlier_calls():
    assert volume([UNIT] * 30, [total_of(30, -15)]) == HALF
    with pytest.raises(TooIntricate):
        volume([UNIT] * 30, [total_of(30, -15)], limit=1000)


def test_long_coefficients_count_as_work():
    def guards(digits):
        return [Linear({i: fmpq((i + 2) ** j % 7 - 3) + fmpq(1, 10**digits + i) for i in range(3)}) for j in (1, 2)]

    assert 0 < volume([UNIT] * 3, guards(1), limit=20_000) < 1
    with pytest.raises(TooIntricate):
        volume([UNIT] * 3, guards(10_000), limit=20_000)
