"""A rule or data that break Theorem 4's hypotheses get an error that names the cause."""

import itertools
import math
import random
from fractions import Fraction

import pytest

from measures import (
    Impure,
    NotExchangeable,
    bernoulli,
    blackwell_macqueen,
    categorical,
    gamma,
    mixture,
    normal,
    uniform,
)
from spaces import above, below, minimum, sqrt
from tests.measures.rules.known_rules import BASE, POINTS, TEN, gaussian, kicks, laplace, urn
from theorems import distribution_of, posterior, posterior_from_statistic
from tte import BadInput, DomainError, LimitExceeded, budget


def ask(rule, data, event=frozenset({1}), width=1e-3, **options):
    return posterior(rule, data, **options).mass_of(event).cdf(0.3).enclose(width)


def test_the_witness_can_be_checked_by_hand():
    def squared(seen):
        return bernoulli((1 + seen.count(1) ** 2) / (2 + seen.size**2))

    with pytest.raises(NotExchangeable) as refused:
        ask(squared, TEN)
    witness = refused.value.witness

    def in_turn(x, y):
        return squared(witness.history).probability({x}) * squared(witness.history.including(x)).probability({y})

    assert in_turn(witness.first, witness.second) == witness.forward
    assert in_turn(witness.second, witness.first) == witness.backward != witness.forward


@pytest.mark.parametrize("size", [3, 100, 777, 10**5, 10**9])
def test_a_rule_that_changes_to_another_exchangeable_rule(size):
    with pytest.raises(NotExchangeable):
        ask(lambda seen: laplace(seen) if seen.size < size else bernoulli((2 + seen.sum()) / (4 + seen.size)), TEN)


@pytest.mark.parametrize(("size", "data"), [(300, TEN), (20_000, TEN), (100, TEN * 50)])
def test_a_change_that_is_hidden_behind_len(size, data):
    with pytest.raises(NotExchangeable):
        ask(lambda seen: laplace(seen) if len(seen) < size else bernoulli(0.9), data)


def test_an_urn_without_replacement_however_large():
    with pytest.raises(NotExchangeable, match="without replacement"):
        ask(lambda seen: categorical({x: 10**12 - seen.count(x) for x in (0, 1)}), TEN)


def test_rounding_is_named():
    with pytest.raises(NotExchangeable, match="float"):
        ask(lambda seen: bernoulli((math.pi + int(seen.count(1))) / (7 + len(seen))), TEN)


def copula_update(seen):
    """Each observation in turn pulls the prediction towards itself."""
    values = list(seen)

    def draw(tape):
        z = tape.draw(normal(0, 1))
        for index, x in enumerate(values):
            z = 0.8 * x + 0.6 * z if tape.draw(bernoulli(Fraction(1, index + 2))) else z
        return z

    return distribution_of(draw)


@pytest.mark.parametrize(
    "rule",
    [
        lambda seen: mixture([(1, normal(0, 1)), *((1, normal(x, 1)) for x in seen)]),
        lambda seen: normal(seen.sum() / (seen.size + 1), 1),
        lambda seen: gaussian(seen) if seen.size < 1000 else normal(0, 1),
        lambda seen: urn(seen) if seen.size < 1000 else BASE,
        lambda seen: mixture([(1, BASE), (seen.size, seen.distinct().empirical())]),
        copula_update,
    ],
)
def test_real_valued_rules_that_depend_on_order(rule):
    with pytest.raises(NotExchangeable):
        ask(rule, [1, 2], above(1.5), 0.9)


@pytest.mark.parametrize(
    "rule",
    [
        lambda seen: categorical({x: 1 + seen.count(x) * (2 if x == "d" else 1) for x in "abcdefgh"}),
        lambda seen: mixture([(1 + seen.count(above(9.9)), BASE), (seen.size, seen.empirical())]),
        lambda seen: mixture([(1 + seen.count(lambda x: x < 0.01), BASE), (seen.size, seen.empirical())]),
        lambda seen: mixture([(1 + seen.repeats().distinct().size, BASE), (seen.size, seen.empirical())]),
        lambda seen: bernoulli(minimum((1 + seen.count(1)) / (2 + seen.size), 0.999)),
        lambda seen: bernoulli(max((1 + seen.count(1)) / (2 + seen.size), 1e-6)),
        lambda seen: kicks(seen.including(1, seen.count(9))),
        lambda seen: normal(seen.sum(lambda x: minimum(x, 8)) / (seen.size + 1), sqrt(1 + 1 / (seen.size + 1))),
    ],
)
def test_rules_that_depend_on_order_only_for_some_values(rule):
    with pytest.raises(NotExchangeable):
        posterior(rule)


@pytest.mark.parametrize("shortcuts", [True, False])
def test_a_posterior_is_not_a_law_of_numbers(shortcuts):
    post = posterior(laplace, TEN, shortcuts=shortcuts)
    for question in (post.mean, post.variance, lambda: post.cdf(0.3), lambda: post.quantile(0.5)):
        with pytest.raises(BadInput, match="mass_of"):
            question()


def test_an_observation_at_a_pole_of_the_density_is_possible():
    post = posterior(blackwell_macqueen(1, gamma(0.5, 1)), [0, 1])
    assert Fraction(1, 3) in post.mass_of({0}).mean().enclose(1e-9)


def test_a_centred_sum_of_squares_is_refused():
    with pytest.raises(DomainError, match="no 3 observations"):
        posterior_from_statistic(lambda *_: normal(0, 1), lambda x: (x, x * x), size=3, total=(6, 2))


def test_a_density_that_jumps_at_the_data_is_not_mistaken_for_a_witness():
    def hides_a_scale(seen):
        """Uniform on (0, 1) or on (0, 2), with equal odds."""
        narrow = 0 if seen.count(above(1)) > 0 else 2**seen.size
        return mixture([(narrow, uniform(0, 1)), (1, uniform(0, 2))])

    assert Fraction(1, 5) in posterior(hides_a_scale, [1, 0.5]).mass_of(below(1)).cdf(0.75).enclose(1e-3)


@pytest.mark.parametrize("shortcuts", [True, False])
@pytest.mark.parametrize(
    ("rule", "data", "culprit"),
    [
        (laplace, [1, 0, 7], "7"),
        (laplace, [1, "heads"], "heads"),
        (urn, [*POINTS, 10.5], "10.5"),
        (urn, [-3, *POINTS], "-3"),
        (kicks, [0, 1.5, 3], "1.5"),
        (blackwell_macqueen(1, distribution_of(lambda tape: 2 * tape.draw(BASE))), [1, 20.5], "20.5"),
        (lambda seen: bernoulli(seen.count(1) / seen.size if seen else 0.5), [0, 1], "1"),
    ],
)
def test_impossible_data(rule, data, culprit, shortcuts):
    with pytest.raises(DomainError, match=f"hold '?{culprit}"):
        posterior(rule, data, shortcuts=shortcuts)


@pytest.mark.parametrize(
    ("rule", "data", "message"),
    [
        (laplace, [1, None], "None"),
        (laplace, [1, math.nan], "nan"),
        (laplace, {1: -2}, "-2"),
        (gaussian, [1, "tall"], "tall"),
        (bernoulli(0.5), TEN, "a function"),
        (lambda seen: 0.5, TEN, "return a measure.*0.5"),
        (lambda seen: bernoulli((2 + seen.count(1)) / (1 + seen.size)), TEN, "at most 1, not 2"),
    ],
)
def test_bad_input(rule, data, message):
    with pytest.raises(BadInput, match=message):
        ask(rule, data)


def test_a_rule_that_never_returns():
    def stuck(seen):
        while len(seen) > 2:
            pass
        return laplace(seen)

    with budget(seconds=0.1), pytest.raises(LimitExceeded, match="does not return"):
        posterior(stuck, TEN)


def test_impure_rules():
    calls = itertools.count(2)
    for rule in (lambda seen: bernoulli(Fraction(1, next(calls))), lambda seen: random.choice([laplace] * 2)(seen)):
        with pytest.raises(Impure):
            ask(rule, TEN)


def test_the_posterior_says_how_far_it_was_tested():
    post = posterior(laplace, TEN, shortcuts=False)
    before = int(post.exchangeability.removeprefix("assumed; tested to size "))
    post.mass_of({1}).cdf(0.3).enclose(1e-3)
    assert len(TEN) < before < 10_000 <= int(post.exchangeability.split()[-1])
    assert post.exchangeability in repr(post)
