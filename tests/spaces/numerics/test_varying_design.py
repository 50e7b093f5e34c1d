"""The rules of a Gaussian integral whose design varies, against NumPy's linear algebra."""

import random

import numpy as np
import pytest
from flint import acb, arb, fmpq

from measures import gamma, infer, normal, uniform
from spaces import real, sqrt
from spaces.exact.intervals import INFINITY, Interval
from spaces.exact.number import variable
from spaces.numerics.gaussian_integral import Square
from spaces.numerics.varying_design import VaryingDesign

DATA = [1, 3, 2, 5]


def operations():
    """Of w Σ (b₀ + xᵢ b₁ - yᵢ)² + b₀² + b₁² / 4, in w and the xᵢ."""
    rows = [Square(real(1), {0: real(1), 1: variable(), 2: real(-y)}) for y in DATA]
    block = VaryingDesign(2, [[Square(real(1), {0: real(1)}), Square(real(0.25), {1: real(1)})], rows])
    u, v, w = {0: fmpq(1)}, {0: fmpq(1), 1: fmpq(-2)}, [variable()]
    return [
        x.operation for x in (block.value(w), block.mean(v, w), block.covariance(u, v, w), block.covariance(v, v, w))
    ]


def truths(w, *xs):
    X, y, u, v = np.array([np.ones(4), xs]).T, np.array(DATA), np.array([1, 0]), np.array([1, -2])
    A, linear = w * X.T @ X + np.diag([1, 0.25]), w * X.T @ y
    inverse, root = np.linalg.inv(A), np.sqrt(A[0, 0]) * np.sqrt(np.linalg.det(A) / A[0, 0])
    return (
        np.exp((linear @ inverse @ linear - w * y @ y) / 2) / root,
        v @ inverse @ linear,
        u @ inverse @ v,
        v @ inverse @ v,
    )


@pytest.mark.parametrize("seed", range(10))
def test_bounds_on_real_boxes_hold_every_value(seed):
    draws = random.Random(seed)
    radius, low = draws.choice([0.001, 0.05, 2]), draws.choice([0, 0.5, 3])
    sides = [(low, low + draws.choice([0.01, 4])), *((x := draws.uniform(-2, 2), x + radius) for _ in DATA)]
    box = [Interval(arb(lo), arb(hi)) for lo, hi in sides]
    for bounded in (box, [Interval(box[0].lo, INFINITY), *box[1:]]):
        found = [operation.interval(*bounded) for operation in operations()]
        assert found[0].is_bounded
        for _ in range(20):
            for bounds, truth in zip(found, truths(*(draws.uniform(*side) for side in sides)), strict=True):
                assert bounds.lo - 1e-9 * abs(truth) <= truth <= bounds.hi + 1e-9 * abs(truth)


@pytest.mark.parametrize("seed", range(10))
def test_bounds_on_complex_boxes_hold_every_value(seed):
    draws, centre = random.Random(seed), [2, -1, 0, 1, 3]
    found = [operation.box(*(acb(arb(x, 0.05), arb(0, 0.05)) for x in centre)) for operation in operations()]
    for _ in range(20):
        point = (x + complex(draws.uniform(-0.05, 0.05), draws.uniform(-0.05, 0.05)) for x in centre)
        assert all(x.is_finite() and x.contains(acb(complex(y))) for x, y in zip(found, truths(*point), strict=True))


def test_a_nonlinear_regression():
    ages, lengths = np.array([0, 1, 2]), np.array([1, 2, 2.5])

    def model(tape):
        a, b = tape.draw(normal(0, 1), size=2)
        rate, precision = tape.draw(uniform(0, 1)), tape.draw(gamma(3, 3))
        tape.observe(normal(a + b * rate**ages, 1 / sqrt(precision)), lengths)
        return a

    def terms(rate, w):
        X = np.array([np.ones(3), rate**ages]).T
        solved = np.linalg.solve(covariance := X @ X.T + np.eye(3) / w, lengths)
        weight = w**2 * np.exp(-3 * w - lengths @ solved / 2) / np.sqrt(np.linalg.det(covariance))
        return weight * np.array([1, solved.sum()])

    nodes, weights = np.polynomial.legendre.leggauss(60)
    grid = [*zip((nodes + 1) / 2, weights, strict=True)]
    mass, moment = sum(p * q * s * terms(r, 16 * s**2) for r, p in grid for s, q in grid)
    post = infer(model)
    bounds = post.mean().enclose(1e-5, seconds=30)
    assert "2 dimensions" in post.explain()
    assert bounds.lo - 1e-9 <= moment / mass <= bounds.hi + 1e-9
