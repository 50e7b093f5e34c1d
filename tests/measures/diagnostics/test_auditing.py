import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from measures import (
    assert_consistent,
    audit,
    bernoulli,
    beta,
    categorical,
    dirac,
    exponential,
    gamma,
    mixture,
    normal,
    poisson,
    uniform,
)
from measures.diagnostics.effective_sample_size import frequencies
from spaces import sqrt
from theorems import distribution_of
from tte import BadInput, Undecided

NORMAL, TWO_MODES = normal(0, 1), mixture([(1, normal(-4, 1)), (1, normal(4, 1))])
MANY_LABELS = [f"label {n}" for n in range(300)]


@pytest.fixture
def random():
    return np.random.default_rng(0)


def autoregressive(random, shape, correlation):
    """Each draw is standard normal."""
    shocks = random.normal(size=shape)
    shocks[:, 1:] *= math.sqrt(1 - correlation**2)
    return lfilter([1], [1, -correlation], shocks)


def sticky(random, fresh, stay):
    """Each draw repeats the last with this chance."""
    moves = np.where(random.random(fresh.shape) < stay, 0, np.arange(fresh.shape[1]))
    return np.take_along_axis(fresh, np.maximum.accumulate(moves, axis=1), axis=1)


def switching(random, shape, stay):
    return sticky(random, random.choice([-4, 4], shape), stay) + random.normal(size=shape)


CORRECT_SAMPLERS = {
    "independent": (lambda random: random.normal(size=300), NORMAL),
    "correlated": (lambda random: autoregressive(random, (1, 2000), 0.9), NORMAL),
    "many short chains": (lambda random: autoregressive(random, (12, 300), 0.95), NORMAL),
    "one seed for every chain": (lambda random: autoregressive(random, (1, 1000), 0.5).repeat(6, axis=0), NORMAL),
    "counts": (lambda random: sticky(random, random.poisson(3, (2, 1500)), 0.9), poisson(3)),
    "rare event": (lambda random: sticky(random, random.random((1, 2000)) < 0.05, 0.8), bernoulli(0.05)),
    "slow to switch modes": (lambda random: switching(random, (1, 6000), 0.97), TWO_MODES),
    "many labels": (lambda random: random.choice(MANY_LABELS, 200), categorical(dict.fromkeys(MANY_LABELS, 1))),
}


@pytest.mark.parametrize("name", CORRECT_SAMPLERS)
def test_false_alarms_are_no_commoner_than_stated(random, name):
    sampler, measure = CORRECT_SAMPLERS[name]
    alarms = sum(not audit(sampler(random), measure, false_alarm_rate=0.1) for _ in range(60))
    assert alarms <= 6


@pytest.mark.parametrize("stay", [0, 0.9, 0.99])
def test_the_autocorrelation_time_is_near_its_exact_value(random, stay):
    found = frequencies(sticky(random, random.random((8, 20_000)) < 0.3, stay)).times[-1]
    assert 0.8 < found / ((1 + stay) / (1 - stay)) < 1.6


@pytest.mark.parametrize(
    ("sampler", "measure"),
    [
        (lambda random: autoregressive(random, (1, 3000), 0.5) + 0.3, NORMAL),
        (lambda random: autoregressive(random, (1, 3000), 0.5) * 1.3, NORMAL),
        (lambda random: random.normal(size=5000).clip(-2, 2), NORMAL),
        (lambda random: random.poisson(3.3, 3000), poisson(3)),
        (lambda random: random.choice([0, 10], 500), categorical({1: 1, 9: 1})),
        (lambda random: random.choice(["a", "b"], 1000), categorical({"a": 49, "b": 49, "c": 2})),
        (lambda random: np.append(random.exponential(size=10_000), -1e-3), exponential(1)),
    ],
)
def test_a_wrong_sampler_is_caught(random, sampler, measure):
    assert not audit(sampler(random), measure)


def test_the_report_says_where_a_stuck_chain_is_off(random):
    chains = [*switching(random, (3, 2000), 0.5), autoregressive(random, (1, 2000), 0.5)[0] + 4]
    report = audit(chains, TWO_MODES)
    worst = report.findings[0]
    assert {finding.chain for finding in report.findings} == {3} and worst.gap > 0.45
    assert worst.event.startswith("X ≤ ") and "of chain 3, but its probability is at least" in repr(report)
    with pytest.raises(AssertionError, match="NOT consistent"):
        assert_consistent(chains, TWO_MODES)
    assert assert_consistent(chains[:3], TWO_MODES).resolution < 0.1


def test_stuck_chains_cannot_cover_for_each_other(random):
    report = audit(autoregressive(random, (2, 1000), 0.5) + np.array([[4], [-4]]), TWO_MODES)
    assert {finding.chain for finding in report.findings} == {0, 1}


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_float_may_stand_for_an_atom(random, dtype):
    draws = random.choice([0.1 + 0.2, 0.3, math.sqrt(2), math.sqrt(3)], 2000).astype(dtype)
    assert audit(draws, categorical({"x": 2, "y": 1, "z": 1}).map({"x": 0.3, "y": sqrt(2), "z": sqrt(3)}.get))


def test_draws_may_round_to_the_edge_of_the_support(random):
    assert audit(random.beta(0.05, 0.05, 5000), beta(0.05, 0.05))
    assert audit(random.gamma(0.005, size=5000), gamma(0.005, 1))
    assert audit(random.choice([1e23, 2e23], 500), categorical({10**23: 1, 2 * 10**23: 1}))


@pytest.mark.parametrize(
    "hold",
    [
        list,
        iter,
        np.array,
        lambda bits: np.array(bits, dtype=bool),
        lambda bits: np.array(bits, dtype=float)[:, None],
        lambda bits: pd.Series(bits, dtype="Int64"),
        lambda bits: pd.Series(bits, dtype="boolean"),
        lambda bits: pd.Series(bits, dtype="category"),
        lambda bits: [*map(Fraction, bits)],
    ],
)
def test_the_container_makes_no_difference(random, hold):
    bits = random.integers(2, size=400).tolist()
    assert audit(hold(bits), bernoulli(0.5)) == audit(bits, bernoulli(0.5))


def test_wide_bounds_neither_pass_nor_accuse(random):
    def half_returns(tape):
        if tape.bit():
            return tape.draw(uniform(0, 1))
        while True:
            tape.bit()

    with pytest.raises(Undecided, match="cannot be judged"):
        audit(random.random(1000), distribution_of(half_returns), seconds=0.3)


def test_a_constant_chain_passes_if_the_measure_allows_it():
    assert audit([3] * 100, dirac(3)) and audit([0] * 100, bernoulli(1e-6))


NOISE = np.random.default_rng(1).normal(size=400)


@pytest.mark.parametrize(
    ("draws", "cause"),
    [
        ([], "too few draws"),
        (NOISE[:10], "too few draws"),
        (np.sort(NOISE), "too few effective draws"),
        ([*NOISE, math.nan], "draw 400 of chain 0 is nan"),
        ([*NOISE, math.inf], "finite"),
        ([*NOISE, None], "is None"),
        ([*NOISE, "a"], "all numbers or all strings"),
        (["a"] * 99 + [math.nan], "is nan"),
        (pd.Series([1, None] * 50, dtype="Int64"), "draw 1 of chain 0"),
        (NOISE * 1j, "all numbers"),
        (np.ma.masked_less(NOISE, 0), "masked"),
        (NOISE.reshape(100, 4), r"ambiguous.*draws\.T"),
        (NOISE.reshape(2, 100, 2), "one coordinate at a time"),
        ([NOISE, NOISE[1:]], "equally long"),
        ({1: 50, 2: 50}, "in the order drawn"),
        ([0.5] * 100, "chain 0 is constant at 0.5"),
        ([NOISE, np.zeros(400)], "chain 1 is constant"),
    ],
)
def test_bad_draws_are_named(draws, cause):
    with pytest.raises(BadInput, match=cause):
        audit(draws, NORMAL)


def test_bad_arguments_are_named():
    with pytest.raises(BadInput, match="must be a measure"):
        audit(NORMAL, NOISE)
    with pytest.raises(BadInput, match="between 0 and 1"):
        audit(NOISE, NORMAL, false_alarm_rate=5)
