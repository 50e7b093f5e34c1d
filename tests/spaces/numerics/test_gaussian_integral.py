"""Each rule of a Gaussian integral, of its means and of its covariances, against dense linear algebra in mpmath."""

import random
from fractions import Fraction as F

import mpmath as mp
import numpy as np
import pytest
from flint import acb, arb, fmpq

from spaces import real
from spaces.exact.intervals import INFINITY, Interval
from spaces.exact.number import variable
from spaces.exact.precision import at_precision
from spaces.numerics.gaussian_integral import GaussianIntegral, Square
from spaces.numerics.growth import Growth
from tests.measures.distributions.oracle import mpf

SEEDS = range(12)


@pytest.fixture(autouse=True)
def many_digits():
    with mp.workdps(90):
        yield


class Case:
    """Random squares in up to four unknowns, with one or two weights. Each unknown has a square to itself."""

    def __init__(self, seed):
        self.draws = draws = random.Random(seed)
        self.size, self.count = draws.randint(1, 4), 1 + seed % 2
        self.powers = [F(draws.randint(0, 4), 2) for _ in range(self.count)]
        self.groups = [[self.square() for _ in range(draws.randint(g > 0, 4))] for g in range(self.count + 1)]
        for i in range(self.size):
            draws.choice(self.groups).append((F(1, 2), {i: F(1), self.size: F(draws.randint(-1, 1))}))
        self.forms = [self.entries(self.size) for _ in range(2)]
        squares = [[Square(real(w), {i: real(x) for i, x in row.items()}) for w, row in g] for g in self.groups]
        block = GaussianIntegral(self.size, squares, [fmpq(str(h)) for h in self.powers])
        u, v = ({i: fmpq(str(x)) for i, x in form.items()} for form in self.forms)
        weights = [variable() for _ in self.powers]
        numbers = block.value(weights), block.mean(u, weights), *(block.covariance(u, x, weights) for x in (u, v))
        self.operations = [number.operation for number in numbers]

    def entries(self, length):
        places = self.draws.sample(range(length), self.draws.randint(1, length))
        return {i: F(self.draws.choice([-3, -2, -1, 1, 2, 5]), 3) for i in places}

    def square(self):
        return F(self.draws.randint(1, 6), 2), self.entries(self.size + 1)

    def truths(self, weights):
        """The value, the mean and the variance of the first form, and its covariance with the second."""
        n, full = self.size, mp.zeros(self.size + 1)
        for group, weight in zip(self.groups, [1, *weights], strict=True):
            for own, row in group:
                for i, x in row.items():
                    for j, y in row.items():
                        full[i, j] += weight * mpf(own * x * y)
        inverse, linear = mp.inverse(full[:n, :n]), full[:n, n]
        u, v = (mp.matrix([mpf(form.get(i, 0)) for i in range(n)]) for form in self.forms)
        minors = [1, *(mp.det(full[:k, :k]) for k in range(1, n + 1))]
        root = mp.fprod(mp.sqrt(minors[k + 1] / minors[k]) for k in range(n))  # each pivot has a positive real part
        value = mp.exp(((linear.T * inverse * linear)[0] - full[n, n]) / 2) / root
        value *= mp.fprod(w ** mpf(h) for w, h in zip(weights, self.powers, strict=True))
        return value, -(u.T * inverse * linear)[0], (u.T * inverse * u)[0], (u.T * inverse * v)[0]


def to_mp(x):
    if not x.is_finite():
        return mp.inf if x > 0 else -mp.inf
    return mp.ldexp(*map(int, x.man_exp()))


def holds(interval, truth):
    slack = abs(truth) * mp.mpf(10) ** -50 + mp.mpf(10) ** -70 * (abs(truth) > 0)
    return to_mp(interval.lo) - slack <= truth <= to_mp(interval.hi) + slack


@pytest.mark.parametrize("seed", SEEDS)
def test_points_and_grids_are_right_and_tight(seed):
    case = Case(seed)
    columns = [[2 ** case.draws.uniform(-4, 4) for _ in range(3)] for _ in range(case.count)]
    truths = [case.truths([*map(mp.mpf, point)]) for point in zip(*columns, strict=True)]
    grids = [np.array([*map(arb, column)]) for column in columns]
    for k, operation in enumerate(case.operations):
        on_grid = at_precision(100, operation.grid, grids, False)
        on_balls = [at_precision(100, operation.ball, *point) for point in zip(*grids, strict=True)]
        for ball, truth in zip([*on_grid, *on_balls], 2 * truths, strict=True):
            assert holds(at_precision(100, Interval.around, ball), truth[k])
            assert ball.rad() < 1e-20


@pytest.mark.parametrize("seed", SEEDS)
def test_intervals_hold_every_point_and_close_in(seed):
    case = Case(seed)
    for ratio in (1 + 2**-44, 1 + 2**-20, 1.1, 4, 1000):
        lows = [2 ** case.draws.uniform(-5, 3) for _ in range(case.count)]
        box = [Interval(arb(low), arb(low * ratio)) for low in lows]
        bounds = [at_precision(100, operation.interval, *box) for operation in case.operations]
        for _ in range(4):
            point = [case.draws.choice([low, low * ratio, low * ratio ** case.draws.random()]) for low in lows]
            truths = case.truths([*map(mp.mpf, point)])
            assert all(map(holds, bounds, truths))
        assert all(x.is_bounded for x in bounds)
        assert ratio > 1.01 or all(x.width < 1e4 * (ratio - 1) for x in bounds)


@pytest.mark.parametrize("seed", SEEDS)
def test_complex_boxes_hold_every_point(seed):
    case = Case(seed)
    for across, up in ((1e-6, 1e-6), (0.1, 0), (0.3, 0.5), (0.9, 4)):
        centres = [2 ** case.draws.uniform(-4, 3) for _ in range(case.count)]
        box = [acb(arb(c, c * across), arb(0, c * up)) for c in centres]
        bounds = [at_precision(100, operation.box, *box) for operation in case.operations]
        assert all(z.is_finite() for z in bounds)
        for _ in range(4):
            steps = [[case.draws.choice([-0.999, 0.999, case.draws.uniform(-1, 1)]) for _ in "xy"] for _ in centres]
            point = [c * mp.mpc(1 + x * across, y * up) for c, (x, y) in zip(centres, steps, strict=True)]
            for z, truth in zip(bounds, case.truths(point), strict=True):
                assert holds(Interval.around(z.real), truth.real)
                assert holds(Interval.around(z.imag), truth.imag)


def test_nothing_is_claimed_where_a_weight_may_not_be_positive():
    for operation in Case(0).operations:
        assert not operation.box(acb(arb(1, 2), arb(0, 1))).is_finite()
        assert not operation.ball(arb(-1)).is_finite()


@pytest.mark.parametrize("seed", SEEDS)
def test_growth_holds_as_the_weights_tend_to_zero_or_infinity(seed):
    case = Case(seed)
    for signs in [(1,), (-1,)] if case.count == 1 else [(1, 1), (1, -1), (-1, 1), (-1, -1), (1, 0), (0, -1)]:
        starts, inputs = [2.0 ** case.draws.randint(-3, 3) for _ in signs], []
        for k, (start, sign) in enumerate(zip(starts, signs, strict=True)):
            scale = Interval(arb(start), arb(start))
            values = {1: Interval(scale.lo, INFINITY), 0: scale, -1: Interval(arb(0), scale.hi)}[sign]
            inputs.append(Growth(values, scale, tuple(fmpq(sign * (j == k)) for j in range(4))))
        bounds = [at_precision(100, operation.growth, *inputs) for operation in case.operations]
        ranges = [at_precision(100, operation.interval, *(x.values for x in inputs)) for operation in case.operations]
        assert all(bound.scale.is_bounded for bound in bounds)
        for ts in ((1, 1), (2, 50), (1000, 3), (30, 30), (10**6, 10**6)):
            truths = case.truths([x * mp.mpf(t) ** sign for x, t, sign in zip(starts, ts, signs, strict=False)])
            for bound, values, truth in zip(bounds, ranges, truths, strict=True):
                powers, rates = ([mpf(str(x)) for x in part] for part in (bound.orders[:2], bound.orders[2:]))
                size = mp.fprod(t**p * mp.exp(r * (t - 1)) for t, p, r in zip(ts, powers, rates, strict=True))
                assert holds(bound.scale, (truth - mpf(str(bound.offset))) / size)
                assert holds(bound.values, truth)
                assert holds(values, truth)


@pytest.mark.parametrize(
    ("rows", "deficit"),
    [([(1, 0, 0), (1, 1, 0), (1, 2, 4)], 0), ([(1, 2, 3), (1, 5, 6), (1, 7, 8)], 1), ([(1, 2, 3), (2, 4, 6)], 2)],
)
def test_the_rank_deficit_counts_the_directions_that_nothing_holds(rows, deficit):
    squares = [Square(real(1), {i: real(F(x, 3)) for i, x in enumerate((*row, 1))}) for row in rows]
    assert GaussianIntegral(3, [[], squares], [fmpq(0)]).rank_deficit() == deficit


def test_a_mean_stays_bounded_as_two_weights_that_disagree_grow():
    """Q = b² + v (b - 3)² + w (b + 2)², as where a level and its noise both have unknown scales."""
    groups = [[Square(real(1), {0: real(1), 1: real(-centre)})] for centre in (0, 3, -2)]
    mean = GaussianIntegral(1, groups, [fmpq(0)] * 2).mean({0: fmpq(1)}, [variable(), variable()])
    bounds = mean.operation.interval(*[Interval(arb(1), INFINITY)] * 2)
    assert bounds.is_bounded
    assert bounds.lo <= -2
    assert bounds.hi >= 3
