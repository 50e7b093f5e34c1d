"""What a function is given, where it is undefined, and what is known of the runs that have not been seen."""

import enum
import math
import time
from collections import namedtuple
from fractions import Fraction as F

import numpy as np
import pandas as pd
import pytest

import spaces
from measures import (
    History,
    NotExchangeable,
    bayes,
    bernoulli,
    beta,
    binomial,
    categorical,
    geometric,
    iid,
    normal,
    poisson,
    product,
    uniform,
)
from spaces import BITS, NATURALS, REALS, exp, finite, log, maximum, pi, real, sqrt
from theorems import distribution_of, posterior
from tte import BadInput, BudgetExhausted, DomainError

UNIT = uniform(0, 1)
End = enum.Enum("End", "RUIN")


def holds(number, truth, width=1e-9):
    return truth in number.enclose(width=width)


def flips(tape):
    count = 0
    while tape.bit():
        count += 1
    return count


def laplace(seen):
    return bernoulli((1 + seen.count(1)) / (2 + seen.size))


def test_values_are_the_users_own():
    prices, law = {0.1: 5, 0.2: 7}, categorical({0.1: 1, 0.2: 1})
    assert law.sample(1) in prices and iid(law).sample(1)[3] in prices
    assert holds(law.given(lambda p: p in prices).expectation(prices.get), 6)
    assert History([0.1, 0.1, 0.2]).sum(prices.get) == 17 and History([True]).count(lambda x: x is True) == 1
    by_name = distribution_of(lambda tape: tape.bit() == 1, shortcuts=False)
    assert holds(by_name.expectation(lambda won: 10 if won is True else 0), 5, 0.1)


def test_a_real_is_never_silently_missed_in_a_container():
    assert real(0.5) in {0.5} and real(2) in {2} and real(0.1) in [0.1] and real(0.1) in np.array([0.1, 2])
    with pytest.raises(TypeError, match="hash differently"):
        assert real(0.1) in {0.1}


def test_numpy_and_pandas_work_on_reals():
    assert np.exp(pi) == exp(pi) and (np.array([1, 2]) < sqrt(2)).tolist() == [True, False]
    assert [*np.float32([0.1, 3]) * real(2)] == [F(1, 5), 6] and [*real(1) / pd.Series([3, 4])] == [F(1, 3), 0.25]
    assert holds(UNIT.expectation(lambda x: np.log(np.exp(x * np.array([1.0, 3.0]))).sum()), 2)
    assert holds(UNIT.expectation(lambda x: (pd.Series([1, 2]) * np.sqrt(x)).sum()), 2)


def test_arithmetic_on_a_count_is_pythons_own_in_the_tail_too():
    assert 14 * 0.1 > 1.4
    assert holds(geometric(0.5).expectation(lambda k: 2**15 * (k >= 14 and k * 0.1 <= 1.4)), 0)
    assert holds(geometric(0.5).expectation(lambda k: 2**57 * (k == 56 and k * 0.1 > 5.6)), 1)
    assert holds(geometric(0.5).expectation(lambda k: k % 2), F(1, 3))
    assert holds(geometric(0.5).expectation(lambda k: min(k / 2, 1)), F(3, 8))


def test_a_tail_bound_sees_what_a_handler_makes_of_an_error():
    def prize(k):
        try:
            return 0 // (k - 60) if isinstance(k, str) else 0 / (k - 60)
        except ZeroDivisionError:
            return 2**61

    assert holds(geometric(0.5).expectation(prize), 1)


def test_a_float_that_overflows_ends_the_terms():
    with pytest.raises(BudgetExhausted, match="overflows a float") as stalled:
        geometric(0.5).expectation(lambda k: 1.9**k).enclose(width=1e-40)
    assert stalled.value.best.width < 1e-20 and abs(stalled.value.best.lo - 10) < 1e-12


def test_unfinished_runs_are_bounded_by_proof():
    post = bayes(product(geometric(0.5), bernoulli(0.5)), lambda p: normal(p[0] + p[1], 1), [0])
    weights = [2**-k * math.exp(-((k + b) ** 2) / 2) for k in range(60) for b in (0, 1)]
    assert abs(post.probability({(0, 0)}).enclose(width=1e-12).lo - 1 / sum(weights)) < 1e-11


@pytest.mark.parametrize(
    ("sampler", "function", "space", "advice"),
    [
        (flips, lambda n: min(n, 1), NATURALS, "space=NATURALS"),
        (lambda t: flips(t) / 2, lambda x: 1 if x > 0.25 else 0, REALS, "space=REALS"),
        (lambda t: (flips(t), t.bit()), lambda x: x[1], spaces.product(NATURALS, BITS), r"product\(NATURALS, NAT"),
        (lambda t: "ab"[flips(t) > 0], {"a": 0, "b": 1}.get, finite("ab"), "space=finite"),
    ],
)
def test_or_by_a_declared_space_which_the_error_asks_for(sampler, function, space, advice):
    with pytest.raises(BudgetExhausted, match=advice) as stalled:
        distribution_of(sampler).expectation(function).enclose(width=1, steps=30)
    assert not stalled.value.best.is_bounded
    assert holds(distribution_of(sampler, space).expectation(function), 0.5)


def test_a_density_on_an_open_loop_asks_for_a_space_too():
    with pytest.raises(BudgetExhausted, match="space=NATURALS"):
        bayes(distribution_of(flips), lambda n: normal(n, 1), [2]).cdf(1).enclose(width=0.5, steps=30)


@pytest.mark.parametrize("late", [End.RUIN, (200, 200), True, [1]])
def test_a_late_result_of_another_kind_is_not_guessed_away(late):
    law = distribution_of(lambda tape: late if flips(tape) >= 40 else 0)
    assert 1 in law.expectation(lambda x: 0 if type(x) is int else 2**40).bounds(steps=20)


def test_a_result_outside_the_declared_space_is_an_error():
    with pytest.raises(BadInput, match="declared"):
        distribution_of(lambda tape: flips(tape) - 1, NATURALS).cdf(0).enclose(width=0.1)


@pytest.mark.parametrize(
    "make",
    [
        lambda: uniform(-3, 1).probability(lambda x: log(x) < 1),
        lambda: normal(9, 1).map(sqrt).cdf(-1),
        lambda: uniform(-1, 1).expectation(lambda x: 0 * sqrt(x)),
        lambda: uniform(-1, 1).probability(lambda x: 1 / maximum(x, 0) > 0),
        lambda: product(UNIT, UNIT).probability(lambda p: log(p[0] ** 2 + p[1] ** 2 - 0.01) < 1),
        lambda: poisson(100).expectation(lambda k: log(k - 3)),
        lambda: poisson(100).probability(lambda k: sqrt(k - 3) < 10),
        lambda: poisson(20).expectation(lambda k: sqrt(1 - k / 40)),
        lambda: poisson(3).map(lambda k: 1 / real(k - 15)).map(lambda x: log(abs(x) - 0.06)).mean(),
        lambda: product(uniform(-1, 1), UNIT).probability(lambda p: p[0] ** p[1] < 5),
        lambda: UNIT.probability(lambda x: (-2) ** x < 5),
        lambda: distribution_of(lambda t: t.draw(uniform(-3, 1)), shortcuts=False).probability(lambda x: log(x) < 1),
        lambda: uniform(1, 2).expectation(lambda p: bernoulli(p).probability({1})),
        lambda: uniform(-1, 1).expectation(lambda sd: normal(0, sd).mean()),
        lambda: bayes(normal(0, 1), lambda m: normal(exp(log(m)), 1), [1]).mean(),
        lambda: posterior(laplace, shortcuts=False).mass_of({1}).probability(lambda t: log(t - 0.5) < 1),
        lambda: posterior(laplace).mass_of({1}).probability(lambda t: log(t - 0.5) < 1),
    ],
)
def test_what_is_undefined_on_a_set_with_mass_is_an_error(make):
    with pytest.raises(DomainError):
        make().enclose(width=1e-3)


def test_what_is_undefined_only_where_it_is_not_used_is_not():
    assert holds(uniform(-1, 1).expectation(lambda x: sqrt(x) if x > 0 else 0), F(1, 3))
    assert holds(beta(2, 1).expectation(lambda x: log(x)), -0.5)
    assert holds(product(UNIT, UNIT).probability(lambda p: sqrt(p[0] ** 2 - 2 * p[0] * p[1] + p[1] ** 2) < 2), 1)


@pytest.mark.parametrize("size", [5000, 10**6])
def test_a_rule_that_calls_len_is_tested_at_long_histories(size):
    with pytest.raises(NotExchangeable):
        posterior(lambda seen: laplace(seen) if len(seen) < size else bernoulli(0.9), [1, 0])


def test_no_clock_steers_the_work():
    def answer(pause):
        post = posterior(lambda seen: time.sleep(pause) or bernoulli((1 + seen.count(1)) / (2 + len(seen))), {1: 9})
        return post.mass_of({1}).cdf(0.9).bounds(steps=20), post.exchangeability

    assert answer(0) == answer(0.0005)


def test_a_division_by_an_unlikely_count_of_zero_is_met():
    with pytest.raises(ZeroDivisionError):
        poisson(20).map(lambda k: 1 / k).mean().enclose(width=1e-3)


def test_compiled_code_is_not_trusted_with_a_stand_in():
    pay = pd.Series([5, 6, 7])
    assert holds(binomial(2, 0.5).expectation(lambda k: pay.get(k, 0)), 6)
    for function in (
        lambda k: 2**41 * pay.get(k - 40, 0) // 5,
        lambda k: 2**41 * pd.api.types.is_integer(k) * (k == 40),
    ):
        bounds = geometric(0.5).expectation(function).bounds(steps=5)
        assert bounds.hi >= 1
    assert holds(geometric(0.5).expectation(lambda k: k * int(pay[0])), 5)


def test_a_declared_product_may_be_a_named_tuple():
    Run = namedtuple("Run", "length coin")
    law = distribution_of(lambda tape: Run(flips(tape), tape.bit()), spaces.product(NATURALS, BITS))
    assert F(7, 8) in law.expectation(lambda run: min(getattr(run, "length", 0), 3)).bounds(steps=20)


def test_the_complement_of_a_bool_is_not_taken_for_true():
    assert holds(UNIT.probability(lambda x: ~(x > np.float64(0.25))), 0.25)
    with pytest.raises(BadInput, match="write `not`"):
        UNIT.probability(lambda x: -1 - (x > 0.25)).enclose(width=0.1)
