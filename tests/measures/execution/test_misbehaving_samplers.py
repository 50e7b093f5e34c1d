import random
import time
from fractions import Fraction as F
from itertools import count

import numpy as np
import pytest

from measures import Impure, bayes, bernoulli, cauchy, normal, uniform
from spaces import above, exp
from theorems import distribution_of
from tte import BadInput, BudgetExhausted, TTEError

UNIT = uniform(0, 1)


def spins(tape):
    while True:
        pass


def flips_forever(tape):
    while True:
        tape.bit()


def draws_forever(tape):
    while True:
        tape.draw(UNIT)


def iterates_forever(tape):
    return tape.iterate(lambda t, s: s + t.bit(), 0, until=lambda s: False)


@pytest.mark.parametrize("forever", [spins, flips_forever, draws_forever, iterates_forever])
def test_a_sampler_that_may_loop_forever_ends_with_valid_bounds(forever):
    law = distribution_of(lambda tape: forever(tape) if tape.draw(bernoulli(0.25)) else 1)
    started = time.monotonic()
    with pytest.raises(BudgetExhausted, match="loop forever") as stalled:
        law.probability({1}).enclose(width=1e-3, seconds=0.3)
    assert time.monotonic() - started < 20
    assert stalled.value.best.lo <= F(3, 4) and stalled.value.best.hi == 1


def impure_samplers():
    calls, turns, lengths = count(), count(), count()
    yield lambda tape: tape.bit() + (random.random() < 2)
    yield lambda tape: tape.bit() + (np.random.rand() < 2)
    yield lambda tape: tape.bit() + next(calls)
    yield lambda tape: tape.draw(bernoulli(F(1, 2 + next(turns))))
    yield lambda tape: tape.bit() * 0 if next(lengths) == 0 else 0


@pytest.mark.parametrize("sampler", list(impure_samplers()))
def test_an_impure_sampler_is_told_so(sampler):
    with pytest.raises(Impure):
        distribution_of(sampler).probability({1}).enclose(width=1e-3)


def test_a_handler_cannot_swallow_a_pause_or_a_rejection():
    def careless(tape):
        flips = 0
        try:
            while tape.bit():
                flips += 1
            tape.require(flips > 0)
        except BaseException:
            return -1
        return flips

    assert F(1, 2**40) in distribution_of(careless).probability(above(40)).enclose(relative=1e-3)


@pytest.mark.parametrize("event", [lambda x: x > 2, lambda x: x == 0.5, lambda x: x * x > 1])
def test_an_event_of_probability_zero(event):
    with pytest.raises(TTEError, match="probability zero"):
        distribution_of(lambda tape: tape.draw(UNIT)).given(event).mean().enclose(width=1e-3, seconds=1)


def test_an_error_counts_only_on_a_path_with_mass():
    with pytest.raises(BadInput, match="sd"):
        distribution_of(lambda t: t.draw(normal(0, t.draw(normal(3, 1))))).cdf(0).enclose(width=1e-3)
    with pytest.raises(ZeroDivisionError):
        distribution_of(lambda tape: 1 // tape.bit()).mean().enclose(width=1e-3)

    def impossible(tape):
        x, y = tape.draw(UNIT), tape.draw(UNIT)
        return 1 // 0 if x > y and y > x + 0.1 else x

    assert F(1, 2) in distribution_of(impossible).mean().enclose(width=1e-12)


def test_a_mean_that_does_not_exist_gets_no_finite_bounds():
    with pytest.raises(BudgetExhausted, match="not exist") as stalled:
        distribution_of(lambda tape: tape.draw(cauchy(0, 1)) + tape.bit()).mean().enclose(width=1, seconds=1)
    assert not stalled.value.best.is_bounded


def test_a_likelihood_with_no_finite_bound():
    def flips(tape):
        n = 0
        while tape.bit():
            n += 1
        return n

    post = bayes(distribution_of(flips), lambda n: normal(0, exp(-n * n)), [0])
    with pytest.raises(BudgetExhausted, match="likelihood") as stalled:
        post.probability({0}).enclose(width=1e-3, steps=200)
    assert 0 in stalled.value.best


def test_a_draw_cannot_be_rounded_and_a_tape_cannot_be_kept():
    with pytest.raises(TypeError, match="every possible draw"):
        distribution_of(lambda tape: float(tape.draw(UNIT))).mean().enclose(width=1e-3)
    law = distribution_of(lambda tape: tape.iterate(lambda _, s: tape.bit(), 0, until=bool))
    with pytest.raises(BadInput, match="the tape that it is given"):
        law.mean().enclose(width=1e-3)
