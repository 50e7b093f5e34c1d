"""Samplers with known laws, through the public calls."""

import math
from fractions import Fraction as F

import mpmath
import pytest

import spaces
from measures import Tape, bernoulli, beta, categorical, exponential, geometric, normal, poisson, uniform
from spaces import BITS, INTEGERS, NATURALS, REALS, above, below, between, exp, maximum, minimum, pi, real
from theorems import distribution_of
from tte import BudgetExhausted

UNIT, FAIR, DIE = uniform(0, 1), bernoulli(0.5), categorical(dict.fromkeys(range(1, 7), 1))


def check(number, truth, width=1e-12):
    with mpmath.workdps(50):
        truth = truth() if callable(truth) else truth
        assert (truth if isinstance(truth, (int, F)) else str(truth)) in number.enclose(width=width)


def test_several_uniforms_under_several_guards_are_exact():
    def triangle(tape):
        a, b = sorted((tape.draw(UNIT), tape.draw(UNIT)))
        return max(a, b - a, 1 - b) < 0.5

    check(distribution_of(triangle).probability({1}), F(1, 4), 1e-100)


def test_uniforms_until_their_sum_passes_one():
    def count(tape):
        total = n = 0
        while total < 1:
            total, n = total + tape.draw(UNIT), n + 1
        return n

    law = distribution_of(count, NATURALS)
    check(law.probability(above(5)), F(1, 120))
    check(
        law.expectation(lambda n: 1 / real(1 + n**2)),
        lambda: mpmath.nsum(lambda n: (n - 1) / mpmath.fac(n) / (1 + n * n), [2, 60]),
    )


def test_a_tie_with_mass_goes_to_the_right_side():
    clipped = distribution_of(lambda tape: max(tape.draw(UNIT), 0.25))
    check(clipped.cdf(0.25), F(1, 4))
    check(clipped.probability(below(0.25)), 0)
    smooth = distribution_of(lambda tape: maximum(tape.draw(UNIT), 0.25))
    check(smooth.cdf(0.25), F(1, 4), 1e-4)
    check(smooth.probability(above(0.25)), F(3, 4), 1e-4)


def test_a_cut_at_an_irrational_number():
    law = distribution_of(lambda tape: tape.draw(uniform(0, pi)))
    check(law.given(between(1, 2)).mean(), F(3, 2))


def test_a_loop_merges_equal_states():
    def ruin(tape):
        return tape.iterate(lambda t, x: x + (1 if t.draw(bernoulli(0.4)) else -1), 3, until=lambda x: x in (0, 8))

    check(distribution_of(ruin).probability({8}), (F(3, 2) ** 3 - 1) / (F(3, 2) ** 8 - 1))


def test_a_loop_may_read_earlier_draws():
    def heads(tape):
        coin = bernoulli(tape.draw(UNIT))
        return tape.iterate(lambda t, s: (s[0] + t.draw(coin), s[1] + 1), (0, 0), until=lambda s: s[1] == 12)[0]

    check(distribution_of(heads).probability({5}), F(1, 13))


def test_a_loop_may_compare_with_earlier_draws():
    def below_the_first(tape):
        first = tape.draw(UNIT)
        return tape.iterate(lambda t, s: (s[0] + (t.draw(UNIT) < first), s[1] + 1), (0, 0), until=lambda s: s[1] == 4)[
            0
        ]

    check(distribution_of(below_the_first).probability({1}), F(1, 5))


def test_a_loop_sees_its_variables_as_they_were():
    def stages(tape):
        total = 0
        for gain in (1, 10):
            step = lambda t, s: (s[0] + gain, t.bit())  # noqa: B023, E731
            total = tape.iterate(step, (total, 0), until=lambda s: s[1])[0]
        return total

    check(distribution_of(stages).probability({35}), F(1, 2**8) + F(1, 2**17) + F(1, 2**26))


def test_a_loop_over_a_mutable_state_is_still_right():
    def step(tape, seen):
        seen.append(tape.bit())
        return seen

    def grows(tape, state):
        return [*state, tape.bit()]

    for move, start in ((step, list), (grows, tuple)):
        law = distribution_of(
            lambda t, move=move, start=start: sum(t.iterate(move, start(), until=lambda s: len(s) == 4))
        )
        check(law.probability({2}), F(6, 16))


def test_a_loop_with_a_continuous_state():
    def walk(tape):
        return tape.iterate(lambda t, s: (s[0] + t.draw(UNIT), s[1] + 1), (0, 0), until=lambda s: s[0] > 2)[1]

    check(distribution_of(walk).probability(above(6)), F(2**6 - 6, 720))


def test_loops_nest_and_may_draw_counts():
    def inner(tape, total):
        return total + tape.iterate(lambda t, s: (s[0] + 1, t.bit()), (0, 0), until=lambda s: s[1])[0]

    check(distribution_of(lambda t: t.iterate(inner, 0, until=lambda s: s >= 3)).probability({3}), F(1, 2), 1e-9)
    law = distribution_of(lambda t: t.iterate(lambda t, s: s + 1 + t.draw(geometric(0.5)), 0, until=lambda s: s >= 3))
    check(law.probability({4}), F(1, 4), 1e-9)


def test_a_count_far_from_zero_and_one_with_a_random_rate():
    far = distribution_of(lambda tape: tape.draw(poisson(10_000)) % 2)
    check(far.probability({0}), lambda: (1 + mpmath.exp(-20_000)) / 2, 1e-6)
    check(distribution_of(lambda tape: tape.draw(poisson(tape.draw(exponential(1))))).probability({2}), F(1, 8), 1e-4)


@pytest.mark.parametrize("rare", [False, True])
def test_an_inner_samplers_rejections_stay_its_own(rare):
    def inner(tape):
        if rare:  # no rejection is in sight at first
            flips = 0
            while tape.bit():
                flips += 1
            tape.require(flips != 40)
            return int(flips == 0)
        face = tape.draw(DIE)
        tape.require(face > 4)
        return face - 5

    law = distribution_of(inner)
    outer = distribution_of(lambda tape: tape.draw(law) + tape.draw(law) if tape.bit() else -1)
    check(outer.probability({-1}), F(1, 2), 1e-14)
    check(outer.probability({2}), (F(1, 2) / (1 - F(rare, 2**41))) ** 2 / 2, 1e-14)


def test_a_conditional_that_depends_on_an_earlier_draw():
    def sampler(tape):
        p = tape.draw(UNIT)
        pair = distribution_of(lambda t: t.draw(bernoulli(p)) + t.bit()).given(above(0))
        return pair.probability({2})

    check(distribution_of(sampler).mean(), lambda: 1 - mpmath.log(2))


def test_a_random_measure_and_a_random_parameter():
    law = distribution_of(lambda tape: normal(tape.draw(normal(0, 1)), 1))
    check(law.mass_of(above(0)).cdf(0.3), F(3, 10), 1e-9)
    check(distribution_of(lambda t: t.draw(bernoulli(t.draw(beta(2, 3))))).mean(), F(2, 5))


def test_parameters_that_are_almost_surely_valid():
    def logistic(tape):
        x = exp(tape.draw(normal(0, 1)))
        return tape.draw(bernoulli(x / (1 + x)))

    check(distribution_of(logistic).mean(), F(1, 2))


def flips(tape):
    count = 0
    while tape.bit():
        count += 1
    return count


def test_a_polynomial_in_counts_has_a_tail_bound():
    def claims(tape):
        count = tape.draw(poisson(3))
        return count * tape.draw(normal(-2, 1)) - 1 if tape.bit() else count + tape.draw(geometric(0.5))

    check(distribution_of(claims).mean(), F(-3, 2), 1e-6)
    mixed = distribution_of(lambda tape: tape.draw(poisson(tape.draw(uniform(1, 3)))))
    check(mixed.variance(), F(7, 3), 1e-3)
    explosive = distribution_of(lambda tape: 3 ** tape.draw(geometric(0.5))).mean()
    assert explosive.bounds(steps=20).hi == math.inf


def test_a_bounded_function_needs_no_tail_bound():
    check(distribution_of(flips, INTEGERS).expectation(lambda n: minimum(abs(n), 2)), F(3, 4))
    check(distribution_of(flips, REALS).expectation(lambda n: -1 if n > 1 else 2), F(5, 4))
    pairs = distribution_of(lambda tape: (flips(tape), tape.bit()), spaces.product(NATURALS, BITS))
    check(pairs.expectation(lambda v: 1 if v[0] > v[1] else 0), F(3, 8))


@pytest.mark.parametrize(
    ("result", "function"),
    [
        (lambda n: n if n < 90 else 2**200, lambda n: n),
        (lambda n: n if n < 90 else None, lambda n: 2**200 if n is None else minimum(abs(n), 1)),
        (lambda n: n if n < 90 else "late", lambda n: 2**200 if n == "late" else minimum(abs(n), 1)),
        (lambda n: (0,) * (1 if n < 90 else 200), lambda v: 2 ** len(v)),
        (lambda n: (0,) * (1 if n < 90 else 200), lambda v: math.prod(2 for _ in v)),
    ],
)
def test_what_unfinished_runs_may_return_is_not_guessed(result, function):
    answer = distribution_of(lambda tape: result(flips(tape))).expectation(function)
    with pytest.raises(BudgetExhausted, match="unfinished") as stalled:
        answer.enclose(width=1e-3, steps=30)
    assert stalled.value.best.hi > 2**100


def test_spaces_are_inferred():
    assert distribution_of(flips).space == INTEGERS
    assert distribution_of(lambda tape: tape.draw(UNIT) if tape.bit() else 0).space == REALS
    assert distribution_of(flips).map(lambda n: real(n) / 3).space == REALS


def test_a_seed_fixes_a_conditioned_sample():
    law = distribution_of(lambda tape: tape.draw(DIE)).given({1, 2}).map(lambda x: 10 * x)
    draws = [law.sample(seed) for seed in range(200)]
    assert set(draws) == {10, 20} and 70 < draws.count(10) < 130
    assert draws[:20] == [Tape(seed).draw(law) for seed in range(20)]
