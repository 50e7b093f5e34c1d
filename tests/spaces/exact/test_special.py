"""The incomplete beta and gamma functions under every evaluator, and their inverses."""

from fractions import Fraction

import mpmath as mp
import pytest
from flint import acb, arb
from hypothesis import given
from hypothesis import strategies as st

from spaces import real
from spaces.exact import special
from spaces.exact.beta_gamma import LogGamma, LogitBeta
from spaces.exact.evaluators import Program
from spaces.exact.intervals import NONNEGATIVE, UNIT, Interval
from spaces.exact.number import variable
from spaces.exact.precision import at_precision
from tests.measures.distributions.oracle import check, mpf
from tte import DomainError


def logit_beta(a, b, t):
    return mp.betainc(a, b, 0, 1 / (1 + mp.exp(-t)), regularized=True)


TAILS = {
    "gamma_cdf": (1, 6, lambda a, x: mp.gammainc(a, 0, x, regularized=True)),
    "gamma_survival": (1, 6, lambda a, x: mp.gammainc(a, x, mp.inf, regularized=True)),
    "beta_cdf": (2, 1, lambda a, b, x: mp.betainc(a, b, 0, x, regularized=True)),
    "beta_survival": (2, 1, lambda a, b, x: mp.betainc(b, a, 0, 1 - x, regularized=True)),
    "logit_beta_cdf": (2, 3, logit_beta),
}
SHAPES = st.sampled_from([2**-10, 0.25, 0.5, 1.0, 2.0, 3.5, 7.0, 40.25])
SHARES = st.integers(1, 63).map(lambda k: k / 64)
OFFSETS = st.sampled_from([-1, -0.5, 0, 0.5, 1])


def program(name, arity):
    inputs = [variable() for _ in range(arity)]
    return Program([getattr(special, name)(*inputs)], inputs)


def ball_of(value):
    return arb(mp.nstr(value, 28), 1e-24 * float(abs(value)))


def operands_of(name, data):
    shapes, reach, _ = TAILS[name]
    return [*(data.draw(SHAPES) for _ in range(shapes)), reach * data.draw(SHARES)]


@pytest.mark.parametrize("name", TAILS)
@given(data=st.data(), spread=st.sampled_from([0, 2**-50, 2**-12, 2**-7, 0.75]))
def test_intervals_and_balls_hold_every_value_and_shrink(name, data, spread):
    centres = operands_of(name, data)
    sides = [Interval(arb(x * (1 - spread)), arb(x)) for x in centres]
    (bounds,) = at_precision(64, program(name, len(sides)).on_intervals, *sides)
    (ball,) = at_precision(64, lambda: program(name, len(sides)).on_balls(*(side.ball() for side in sides)))
    with mp.workdps(40):
        truth = ball_of(TAILS[name][2](*(mp.mpf(x * (1 - spread * data.draw(st.booleans()))) for x in centres)))
    assert ball.is_finite()
    assert ball.overlaps(truth)
    assert bounds.ball().overlaps(truth)
    assert bounds.width <= (1e-15 + 10**4 * spread) * bounds.hi


@pytest.mark.parametrize("name", TAILS)
@given(data=st.data(), spread=st.sampled_from([2**-30, 2**-7, 0.25]), complex_shapes=st.booleans())
def test_a_finite_box_holds_every_complex_value(name, data, spread, complex_shapes):
    centres = operands_of(name, data)
    radii = [x * spread * complex_shapes for x in centres[:-1]] + [spread * centres[-1]]
    boxes = [acb(arb(x, r), arb(0, r)) for x, r in zip(centres, radii, strict=True)]
    (box,) = at_precision(64, program(name, len(boxes)).on_boxes, *boxes)
    if spread < 1e-6:
        assert box.rad() < 1e-5
    if box.is_finite():
        points = [
            mp.mpc(x + r * data.draw(OFFSETS), r * data.draw(OFFSETS)) for x, r in zip(centres, radii, strict=True)
        ]
        with mp.workdps(40):
            truth = mp.mpc(TAILS[name][2](*points))
            noise = arb(0, 1e-24 * float(abs(truth)))
            assert box.overlaps(acb(ball_of(truth.real) + noise, ball_of(truth.imag) + noise))


def test_only_whole_shapes_are_holomorphic_at_an_end():
    around_zero = acb(arb(0, 0.5), arb(0, 0.5))
    (whole,), (other,) = (program("gamma_cdf", 2).on_boxes(acb(shape), around_zero) for shape in (2, 2.5))
    assert whole.is_finite()
    assert whole.contains(1 - (1 + acb(-0.5, 0.5)) * acb(0.5, -0.5).exp())
    assert not other.is_finite()


def test_a_box_stays_useful_at_a_huge_shape():
    (box,) = at_precision(64, program("gamma_cdf", 2).on_boxes, acb(10**9), acb(arb(10**9, 10**4), arb(0, 10**4)))
    assert abs(box) < 2


@pytest.mark.parametrize("name", TAILS)
def test_series_match_the_derivatives(name):
    shapes = [2.5, 1.25][: TAILS[name][0]]
    (series,) = at_precision(
        64, program(name, len(shapes) + 1).on_series, 4, *([arb(a)] for a in shapes), [arb(0.25), 1]
    )
    with mp.workdps(40):
        for term, truth in zip(series, mp.taylor(lambda x: TAILS[name][2](*shapes, x), 0.25, 3), strict=True):
            assert term.rad() < 1e-12
            assert term.overlaps(ball_of(truth))


def test_unbounded_shapes_give_sound_bounds_and_a_negative_one_is_refused():
    half = Interval(arb(0.5), arb(0.5))
    assert program("beta_cdf", 3).on_intervals(NONNEGATIVE, NONNEGATIVE, half) == [UNIT]
    with pytest.raises(DomainError, match="shape"):
        special.gamma_cdf(real(-1), real(1)).enclose(1e-3)


@given(a=SHAPES, b=SHAPES, t=st.integers(-40, 40), sign=st.sampled_from([1, -1, 0]))
def test_quadrature_agrees_with_arb(a, b, t, sign):
    law, point = LogGamma(arb(a), sign) if sign else LogitBeta(arb(a), arb(b)), arb(t / 8)
    if law.slope(point) < 0:
        law, point = law.mirrored(), -point
    walked = at_precision(128, law._walk, point, 64)
    assert walked.rel_accuracy_bits() >= 64
    assert walked.overlaps(at_precision(256, law.tail_by_arb, point))


@pytest.mark.parametrize(("shape", "x"), [(10**4, 9900), (10**5, 90_000), (10**6, 10**6 - 1), (10**9, 10**9 - 948_683)])
def test_the_lower_tail_of_a_huge_shape_matches_its_series(shape, x):
    def truth():
        term = total = 1 << 200
        for k in range(1, 10**6):
            total += (term := term * x // (shape + k))
            if not term:
                return mp.ldexp(total, -200) * mp.exp(shape * mp.log(x) - x - mp.loggamma(shape + 1))

    check(special.gamma_cdf(real(shape), real(x)), truth)


EXTREMES = st.sampled_from([Fraction(1, 1000), Fraction(1, 3), 1, 12, 1000, 10**9])
LEVELS = st.sampled_from([Fraction(1, 10**40), Fraction(1, 7), Fraction(1, 2), Fraction(9, 10), 1 - Fraction(1, 10**9)])


@given(a=EXTREMES, b=EXTREMES, level=LEVELS)
def test_quantiles_invert_the_distribution_function(a, b, level):
    a, b = real(a), real(b)
    check(special.logit_beta_cdf(a, b, special.logit_beta_quantile(a, b, real(level))), level, 1e-9)


@given(a=SHAPES, level=LEVELS, upper=st.booleans())
def test_gamma_quantiles_bracket_the_level(a, level, upper):
    inverse = special.log_gamma_upper_quantile if upper else special.log_gamma_quantile
    bounds = inverse(real(a), real(level)).enclose(1e-15)
    with mp.workdps(80):
        tail = TAILS["gamma_survival" if upper else "gamma_cdf"][2]
        least, most = sorted(tail(a, mp.exp(mpf(end))) for end in (bounds.lo, bounds.hi))
        assert least <= mpf(level) <= most


def test_a_quantile_on_wide_intervals_holds_its_corners():
    sides = Interval(arb(1), arb(2)), Interval(arb(1), arb(3)), Interval(arb(0.25), arb(0.75))
    (bounds,) = at_precision(64, program("logit_beta_quantile", 3).on_intervals, *sides)
    with mp.workdps(40):
        for end, (a, b, level), side in zip(bounds, [(1, 3, 0.25), (2, 1, 0.75)], (-1, 1), strict=True):
            assert (
                0 <= side * (logit_beta(a, b, mpf(Fraction(*map(int, (end.fmpq().p, end.fmpq().q))))) - level) < 1e-15
            )
