"""Samplers within samplers, and posteriors as priors: what is inside must not leak out."""

from contextlib import suppress
from enum import IntEnum
from fractions import Fraction as F
from types import SimpleNamespace

import numpy as np
import pytest

from measures import (
    Impure,
    Tape,
    bayes,
    bernoulli,
    beta,
    binomial,
    categorical,
    dirac,
    exponential,
    geometric,
    iid,
    mixture,
    normal,
    poisson,
    uniform,
)
from measures.execution import symbolic_tape
from spaces import INTEGERS, REALS, above, maximum, sqrt
from spaces.products import product
from theorems import distribution_of
from tte import BadInput, BudgetExhausted

UNIT = uniform(0, 1)


def holds(number, truth, width=1e-3):
    return F(truth) in number.enclose(width=width, seconds=60)


def test_a_rejection_in_an_inner_loop_does_not_weigh_the_outer_run():
    def outer(tape):
        p = tape.draw(UNIT)

        def step(own, heads):
            own.require(own.draw(bernoulli(p)) or own.bit())
            return own.bit()

        tape.draw(distribution_of(lambda own: own.iterate(step, 0, until=bool)))
        return p

    assert holds(distribution_of(outer).cdf(0.5), "1/2", 0.05)


def test_nor_does_one_that_comes_late():
    def step(tape, n):
        tape.require(n < 100)
        return n + 1

    inner = distribution_of(lambda tape: tape.bit() and tape.iterate(step, 0, until=lambda n: False))
    assert holds(distribution_of(lambda tape: tape.draw(inner) if tape.bit() else 5).probability({5}), "1/2")


def test_an_inner_law_may_depend_on_the_outer_run_through_a_shape_alone():
    def outer(tape):
        a = 1 + tape.draw(UNIT)
        tape.draw(distribution_of(lambda own: own.draw(beta(a, 1))).given(lambda x: x < 0.9))
        return a

    assert holds(distribution_of(outer).cdf(1.5), "1/2", 0.05)


def test_two_draws_do_not_share_their_parts():
    coin = distribution_of(lambda tape: tape.part(0).bit())
    heads = distribution_of(lambda tape: tape.draw(coin) + tape.draw(coin))
    assert holds(heads.probability({1}), "1/2")
    assert {heads.sample(seed) for seed in range(30)} == {0, 1, 2}
    assert holds(distribution_of(lambda tape: tape.split().bit() + tape.part(-1).bit()).probability({1}), "1/2")


def test_two_sequences_from_a_conditional_are_independent():
    law = iid(bernoulli(0.5)).given(lambda terms: terms[0])
    assert holds(distribution_of(lambda tape: tape.draw(law)[1] + tape.draw(law)[1]).probability({1}), "1/2")


def test_a_sampler_may_draw_from_its_own_law():
    law = distribution_of(lambda tape: 0 if tape.bit() else 1 + tape.draw(law))
    assert holds(law.probability({1}), "1/4")


def test_a_run_past_the_recursion_limit_is_unfinished():
    def forever():
        return forever()

    law = distribution_of(lambda tape: forever() if tape.draw(bernoulli(0.125)) else tape.bit())
    assert holds(law.probability({1}), "1/2", 0.13)


def test_a_swallowed_rejection_still_rejects():
    def sampler(tape):
        coin = tape.bit()
        with suppress(Exception):
            tape.require(coin)
        return coin

    law = distribution_of(sampler)
    assert holds(law.mean(), 1) and {law.sample(seed) for seed in range(20)} == {1}


def test_a_step_keeps_nothing_outside_its_state():
    def traced(tape):
        trace = []
        tape.iterate(lambda own, _: trace.append(0) or own.bit(), 0, until=bool)
        return len(trace)

    with pytest.raises(Impure, match="`trace`"):
        distribution_of(traced).probability({1}).enclose(width=0.1)
    with pytest.raises(BadInput, match="`part`"):
        law = distribution_of(lambda tape: tape.iterate(lambda own, n: n + 1 + own.part(0).bit(), 0, until=bool))
        law.probability({1}).enclose(width=0.1)


def test_states_that_are_equal_but_unlike_do_not_merge():
    states = categorical({0: 1, 1: 1, 2: 1, 3: 1})
    ones = (1, True, 1.0, IntEnum("Colour", "RED").RED)

    def sampler(tape):
        return type(tape.iterate(lambda own, _: ones[own.draw(states)], 0, until=bool)) is int

    assert holds(distribution_of(sampler).mean(), "1/4")


@pytest.mark.parametrize("law", [binomial(100, 1), binomial(100, 0.5).given(above(60))])
def test_counts_that_start_far_from_zero(law):
    assert holds(distribution_of(lambda tape: tape.draw(law)).probability(above(60)), 1)


def test_a_run_never_pauses_with_its_value_in_its_weight(monkeypatch):
    monkeypatch.setattr(symbolic_tape, "_DESCENT", 0)  # so that it pauses wherever it can

    def constant_after_many_comparisons(x):
        any(x < F(k, 61) for k in range(1, 61))
        return -5

    assert holds(UNIT.expectation(constant_after_many_comparisons), -5, 4)


def test_evidence_is_relative_to_the_prior_as_normalised():
    assert holds(bayes(bayes(UNIT, bernoulli, [1]), bernoulli, [1]).evidence(), "2/3")
    assert holds(bayes(UNIT.given(lambda p: p > 0.5), bernoulli, [1]).evidence(), "3/4")


def spiked(at, weight=1):
    return mixture([(weight, dirac(at)), (1, normal(0, 1))])


def test_later_data_do_not_bring_back_what_a_mass_ruled_out():
    assert holds(bayes(bayes(bernoulli(0.5), spiked, [0]), spiked, [1]).probability({0}), 1)


def test_a_mass_that_is_zero_does_not_outweigh_a_density():
    assert holds(bayes(UNIT, lambda p: spiked(0, maximum(p - 2, 0)), [0]).mean(), "1/2")
    posterior = bayes(categorical({0: sqrt(2) ** 2 - 2, 1: 1}), lambda k: normal(0, 1) if k else dirac(0), [0])
    with pytest.raises(BudgetExhausted, match="may be zero"):
        posterior.probability({1}).enclose(width=0.5, seconds=0.2)


def test_an_inner_expectation_lets_masses_outweigh_densities():
    def sampler(tape):
        return bayes(bernoulli(tape.draw(uniform(0.2, 0.8))), spiked, [0]).expectation(lambda k: k)

    assert holds(distribution_of(sampler).expectation(abs), 0)


@pytest.mark.parametrize(
    ("function", "low", "high"), [(lambda k: len(str(k)), 1, 1.01), (lambda k: isinstance(k, int) and k, 2.99, 3.01)]
)
def test_a_function_that_sees_through_variables_is_not_traced(function, low, high):
    bounds = poisson(3).expectation(function).at(16)
    assert bounds.lo <= high and bounds.hi >= low


def test_the_space_holds_every_early_result():
    law = distribution_of(lambda tape: (1, tape.draw(categorical({1: 3, 0.5: 1}))))
    assert law.space == product(INTEGERS, REALS)


def test_a_loop_whose_runs_get_ever_harder_is_bounded_by_its_first_ones():
    def arrivals(tape):
        time, number = tape.draw(exponential(1)), 0
        while time < 0.25:
            time, number = time + tape.draw(exponential(1)), number + 1
        return number

    law = distribution_of(arrivals)
    for number, truth in enumerate([0.7788007830714049, 0.19470019576785122]):  # Poisson, with mean 1/4
        assert holds(law.probability({number}), truth, 0.01)


def test_a_mark_among_the_finished_results_keeps_the_tail_bounded():
    law = distribution_of(lambda tape: tape.draw(poisson(1)) if tape.bit() else None)
    assert holds(law.expectation(lambda k: 4 if k is None else 0), 2)


def test_an_inner_probability_may_rest_on_the_range_of_an_outer_draw():
    def sampler(tape):
        x = tape.draw(UNIT)
        return distribution_of(lambda own: own.draw(UNIT) if own.bit() else x).probability(above(0.6)) if x < 0.3 else 0

    assert holds(distribution_of(sampler).mean(), "3/50")


def test_a_late_rejection_weighs_on_the_tail_bound():
    def sampler(tape):
        x = tape.draw(UNIT)
        if x < 0.9:
            for _ in range(40):
                tape.defer()
            tape.require(False)
        return x**16

    assert holds(distribution_of(sampler).mean(), 10 * (1 - F(9, 10) ** 17) / 17, 1e-9)


def test_an_inner_law_is_normalised_as_it_was_when_drawn_from():
    def sampler(tape):
        most = 1000
        count = tape.draw(distribution_of(lambda own: own.draw(geometric(F(1, 64)))).given(lambda k: 0 < k < most))
        most = 0
        return count

    assert holds(distribution_of(sampler).probability({1}), F(1, 64) / (1 - F(63, 64) ** 999), 1e-6)


def test_a_replay_treats_an_inner_law_alike_though_a_range_has_narrowed():
    def drawing(tape):
        x = tape.draw(UNIT)
        coin = tape.draw(distribution_of(Tape.bit).given(lambda heads: heads or x < 0.5))
        return coin if x < 0.7 else 2 + coin

    def asking(tape):
        x = tape.draw(UNIT)
        return distribution_of(lambda own: own.bit() and x > 0.5).probability({1}) + tape.bit()

    assert holds(distribution_of(drawing).probability({3}), "3/10", 0.01)
    assert holds(distribution_of(asking).mean(), "3/4")


def test_a_replay_merges_the_same_loops_though_the_outer_run_has_split():
    def listed(tape):
        heads, _ = tape.iterate(lambda own, s: (s[0] + own.bit(), s[1] + 1), (0, 0), until=lambda s: s[1] == 2)
        tape.require(heads > 0)
        return [heads]

    assert holds(
        distribution_of(lambda tape: tape.split().bit() + tape.draw(distribution_of(listed))[0]).mean(), "11/6"
    )


def test_a_replay_of_a_recursive_sampler_takes_the_same_route():
    def sampler(tape):
        if tape.draw(bernoulli(0.125)):
            return [1 + tape.draw(law)[0]]
        tape.require(tape.draw(bernoulli(0.875)))
        return [0]

    law = distribution_of(sampler)
    assert holds(law.probability(lambda result: result == [1]), F(8 * 49, 57**2))


def test_what_a_mass_ruled_out_stays_so_when_nothing_else_is_left():
    posterior = bayes(bernoulli(0.5), spiked, [0])
    assert holds(bayes(posterior, bernoulli, [1]).evidence(), 0)
    with pytest.raises(BadInput, match="probability zero"):
        posterior.given(lambda k: k == 1).mean().enclose(width=0.1)


@pytest.mark.parametrize(
    "is_far", [lambda x: {"far": 1}[x], lambda x: x.startswith("f"), lambda x: "a" in x, lambda x: len(x) == 3]
)
def test_a_function_that_looks_inside_a_late_label(is_far):
    law = distribution_of(lambda tape: "far" if tape.draw(geometric(0.5)) >= 40 else 0)
    assert holds(law.expectation(lambda x: 2**40 * (isinstance(x, str) and is_far(x))), 1)


def test_a_sampler_that_catches_errors_does_not_hide_a_branch_from_the_tail_bound():
    def sampler(tape):
        if tape.draw(geometric(0.5)) == 40:
            with suppress(Exception):
                return 2**42 * tape.split().bit()
        return 0

    assert 1 in distribution_of(sampler).mean().bounds(steps=8)


@pytest.mark.parametrize(
    ("make", "change"),
    [
        (lambda: SimpleNamespace(turns=0), lambda held: setattr(held, "turns", held.turns + 1)),
        (lambda: np.zeros(1), lambda held: held.fill(held[0] + 1)),
        (lambda: [[]], lambda held: held[0].append(0)),
    ],
)
def test_a_step_changes_nothing_in_place_either(make, change):
    def sampler(tape):
        held = make()

        def helper():
            change(held)

        return tape.iterate(lambda own, _: helper() or own.bit(), 0, until=bool)

    with pytest.raises(Impure, match="`helper`"):
        distribution_of(sampler).probability({1}).enclose(width=0.1)


def test_an_inner_probability_keeps_the_values_that_its_variables_had():
    def sampler(tape):
        most = 64
        chance = distribution_of(lambda own: own.draw(geometric(F(1, 64))) < most).probability({1})
        most = 6400
        return chance

    assert holds(distribution_of(sampler).mean(), 1 - F(63, 64) ** 64, 1e-6)


@pytest.mark.parametrize("prior", [normal(0, 1), beta(2, 2)])
@pytest.mark.parametrize(
    "model",
    [
        lambda m: mixture([(1, dirac(m)), (1, normal(m, 1))]),
        lambda m: dirac(m) if m > 0.25 else normal(m, 1),
        lambda m: mixture([(1, categorical({0: 1, 1: 1}).map(lambda k: k + m)), (1, normal(m, 1))]),
        lambda m: distribution_of(lambda tape: m if tape.draw(bernoulli(1 / (2 + m * m))) else 0.5),
    ],
)
def test_an_atom_that_moves_with_a_continuous_draw_is_refused(prior, model):
    with pytest.raises(BadInput, match="atom whose place"):
        bayes(prior, model, [0.5]).mean().enclose(width=0.01)


def test_a_moving_atom_that_stays_clear_of_the_data_is_harmless():
    assert holds(bayes(UNIT, lambda m: mixture([(1, dirac(m)), (1, normal(0, 1))]), [2]).mean(), "1/2")


def test_an_error_in_an_inner_expectation_reaches_the_outer_run():
    def sampler(tape):
        p = tape.draw(UNIT)
        return distribution_of(lambda own: own.draw(bernoulli(p))).expectation(lambda k: 1 // k)

    with pytest.raises(ZeroDivisionError):
        distribution_of(sampler).mean().enclose(width=0.1)
