"""Global maxima: found where there is one, and refused with the right reason where there is not."""

import random
from fractions import Fraction as F

import mpmath
import pytest

from measures import ModeOnBoundary, SeveralModes, SingularInformation, UnboundedDensity
from spaces import exp, log, log_gamma, pi, real, sin, sqrt
from spaces.exact.number import variable
from spaces.numerics.log_density import LogDensity
from spaces.numerics.maximise import Maximum
from spaces.numerics.objective import DensityObjective
from spaces.symbolic.reparametrisation import Chart
from tests.measures.references import agrees
from tte import LimitExceeded
from tte.budget import Budget

LINE, POSITIVE, UNIT = (None, None), (0, None), (0, 1)


def summit(function, *box):
    variables = [variable() for _ in box]
    chart = Chart.of(variables, [tuple(None if end is None else real(end) for end in side) for side in box])
    return Maximum(
        [DensityObjective(chart, LogDensity.of(chart.express(function(*variables)), chart.coordinates))], "f"
    )


@pytest.mark.parametrize(
    ("function", "side", "top"),
    [
        (lambda t: 3 * 10**8 * log(t) + 7 * 10**8 * log(1 - t), UNIT, F(3, 10)),
        (lambda t: log(t) + (10**9 - 1) * log(1 - t), UNIT, F(1, 10**9)),
        (lambda t: 3 * log(t) - t / 10**12, POSITIVE, 3 * 10**12),
        (lambda t: log(t) - t * 10**40, POSITIVE, F(1, 10**40)),
        (lambda t: 3 * log(-t) + t, (None, 0), -3),
        (lambda t: 3 * log(t) + 7 * log(1 - t), (0.6, 1), F(3, 5)),
        (lambda t: -t * t, POSITIVE, 0),
        (lambda t: -((t - 0.3) ** 4), LINE, F(3, 10)),
        (lambda t: -abs(t - 0.3), LINE, F(3, 10)),
        (lambda t: -sqrt(sqrt((t - 0.5) ** 2)), UNIT, F(1, 2)),
        (lambda t: sin(pi * t), (0, 2), F(1, 2)),
    ],
)
def test_one_variable(function, side, top):
    assert agrees(summit(function, side).point[0], top, 1e-50)


def test_a_needle_beside_a_hill_is_not_missed():
    (top,) = summit(lambda t: exp(-t * t) + 2 * exp(-(((t - 37) * 10**9) ** 2)), LINE).point
    assert abs(top.enclose(1e-12).lo - 37) < 1e-11


def test_a_maximum_on_a_face_and_a_thousand_digits():
    x, y = summit(lambda x, y: -((x - 2) ** 2) - (y - x / 3) ** 2, UNIT, UNIT).point
    assert agrees(x, 1, "1e-1000") and agrees(y, F(1, 3), "1e-1000")


@pytest.mark.parametrize("seed", range(12))
def test_the_highest_of_many_local_maxima(seed):
    rng = random.Random(seed)
    centres = [rng.randrange(-2000, 2000) for _ in range(5)]
    with mpmath.workdps(30):

        def height(t):
            return -sum(mpmath.log(1 + (t - mpmath.mpf(c) / 100) ** 2) for c in centres)

        start = max((k / 20 for k in range(-400, 400)), key=height)
        reference = mpmath.findroot(lambda t: mpmath.diff(height, t), start)
    (top,) = summit(lambda t: -sum(log(1 + (t - F(c, 100)) ** 2) for c in centres), LINE).point
    assert agrees(top, reference, 1e-15)


@pytest.mark.parametrize(
    ("function", "box", "error", "words"),
    [
        (lambda t: 7 * log(1 - t), [UNIT], ModeOnBoundary, "at 0, on the boundary"),
        (lambda t: -t * t, [POSITIVE], ModeOnBoundary, "too near"),
        (log, [POSITIVE], ModeOnBoundary, "infinity"),
        (lambda t: -log(1 + exp(-t)), [LINE], ModeOnBoundary, "infinity"),
        (lambda t: -((t * t - 2) ** 2), [LINE], SeveralModes, "-1.41421, 1.41421"),
        (lambda t: -((t - 0.3) ** 4), [LINE], SingularInformation, "curvature is zero"),
        (lambda t: -log(1 + (t - 1) ** 2) - log(1 + (t + 1) ** 2), [LINE], SingularInformation, "curvature is zero"),
        (lambda t: -abs(t - 0.3), [LINE], SingularInformation, "no second derivative"),
        (lambda t: 0 * t, [UNIT], SingularInformation, "level"),
        (lambda a, b: 30 * log(a * b) + 70 * log(1 - a * b), [UNIT, UNIT], SingularInformation, "ridge"),
        (lambda t: -log(t) / 1000, [UNIT], UnboundedDensity, "toward 0"),
        (lambda t: -log(abs(t - 0.5)), [UNIT], UnboundedDensity, "toward 0.5"),
        (lambda t: log_gamma(t + 1) - log_gamma(t) - t, [POSITIVE], LimitExceeded, "bounded range"),
    ],
)
def test_each_irregular_top_has_its_own_error(function, box, error, words):
    with pytest.raises(error, match=words):
        Budget(20).drain(summit(function, *box).certify_regular())


def test_a_search_resumes_after_a_spent_budget():
    (top,) = summit(lambda t: -log(1 + (t - 1000) ** 2), LINE).point
    assert 1000 in top.bounds(steps=3) and agrees(top, 1000, 1e-30)
