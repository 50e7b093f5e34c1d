"""Numbers that depend on streams: budgets, interrupts and threads."""

import math
import time
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import count, repeat

import flint
import pytest
from flint import arb
from hypothesis import given, reject
from hypothesis import strategies as st

from spaces import REALS, exp, limit, log, minimum, pi, real, sqrt
from spaces.exact.intervals import UNIT, WHOLE_LINE, Interval
from spaces.exact.number import somewhere_in, streamed
from spaces.exact.precision import at_precision
from spaces.exact.refining import narrowing
from tests.spaces.exact.expressions import BINARY, ORACLE, Undefined, between, build, mp, rationals, trees, truth
from tests.tte.interrupts import after_each_interrupt
from tte import BadInput, BudgetExhausted, InvalidName, Undecided
from tte.budget import seconds_left
from tte.watchdog import busy_threads


def third():
    """1/3, two bits at a step."""
    return streamed(lambda aim: (Interval(arb((4**k // 3, -2 * k)), arb((4**k // 3 + 1, -2 * k))) for k in count()))


@given(trees(st.just("x") | rationals, binary=[name for name in BINARY if name != "pow"]), rationals)  # 0⁰ is a jump
def test_a_random_function_of_a_name_converges(tree, point):
    try:
        value = truth(tree, mp(point))
        for nearby in (point - Fraction(1, 10**9), point + Fraction(1, 10**9)):  # it is defined all around
            truth(tree, mp(nearby))
    except Undefined:
        reject()
    bounds = build(tree, REALS.point(REALS.name(real(point)))).enclose(1e-20, steps=500)
    assert between(bounds.lo, value, bounds.hi) and bounds.width <= Fraction(1, 10**20)


def test_asking_again_resumes():
    x, widths = exp(third()), []
    for _ in range(3):
        with pytest.raises(BudgetExhausted, match="5 steps") as caught:
            x.enclose(1e-30, steps=5)
        assert between(caught.value.best.lo, ORACLE.exp(mp(Fraction(1, 3))), caught.value.best.hi)
        widths.append(caught.value.best.width)
    assert widths[0] > 100 * widths[1] > 10_000 * widths[2]


def test_a_source_that_stalls_starves_neither_the_others_nor_the_arithmetic():
    stalled = streamed(lambda aim: repeat(None), UNIT)
    x = stalled / 10**40 + third() + (exp(300) - exp(300))
    assert Fraction(1, 3) in x.enclose(1e-30, steps=1000)


def test_the_cause_of_a_stall_is_passed_on():
    def stall(aim):
        aim.cause = "an atom is in the way"
        return repeat(None)

    with pytest.raises(BudgetExhausted, match="an atom is in the way"):
        (streamed(stall, UNIT) + 1).enclose(0.1, steps=9)


def test_a_partial_number_decides_what_it_can_and_no_more():
    x = somewhere_in(UNIT)
    assert exp(x) < 3 and x <= 1 and (x + exp(100)) - exp(100) < 2
    with pytest.raises(Undecided):
        bool(x < 0.5)
    with pytest.raises(BudgetExhausted, match="no more is known"):
        x.enclose(0.1)


def test_a_refuted_hypothesis_takes_back_its_bounds():
    def refuted(aim):
        yield UNIT
        raise BadInput("not exchangeable")

    x = streamed(refuted) + 1
    for width in (0.1, 5):
        with pytest.raises(BadInput, match="not exchangeable"):
            x.enclose(width)
    with pytest.raises(InvalidName, match="contradict"):
        streamed(lambda aim: iter([Interval(arb(2), arb(3))]), UNIT).enclose(0.1)


def test_an_endless_step_is_stopped_and_the_number_survives():
    starts = count()

    def hangs_once(aim):
        yield UNIT
        first = next(starts) == 0
        while first:
            time.sleep(0.01)
        yield Interval(arb(0.5), arb(0.5))

    x = streamed(hangs_once)
    with pytest.raises(BudgetExhausted) as caught:
        x.enclose(0.1, seconds=0.05)
    assert 0.5 in caught.value.best and x.enclose(0.1).lo == 0.5


@pytest.mark.parametrize(
    ("make", "stride"),
    [
        (lambda: sqrt(2) ** 2 / 6, 1),
        (lambda: log(exp(third())), 5),
        (lambda: REALS.point(REALS.name(pi / (3 * pi))), 11),
        (lambda: limit(lambda k: Fraction(2**k // 3, 2**k)), 11),
    ],
)
def test_every_interrupt_leaves_right_answers_and_clean_settings(make, stride):
    precision = flint.ctx.prec
    for x in after_each_interrupt(make, lambda x: (x < 0.34, x.enclose(1e-3)), stride):
        assert (flint.ctx.prec, busy_threads(), seconds_left()) == (precision, 0, math.inf)
        assert Fraction(1, 3) in x.enclose(1e-6, steps=100)


def test_threads_share_numbers_soundly_and_leave_flint_as_it_was():
    settings = flint.ctx.prec, flint.ctx.cap
    shared = [log(exp(third())), REALS.point(REALS.name(real("1/3"))), sqrt(2) ** 2 / 6]

    def ask(digits):
        return [(x + pi - pi if digits % 2 else x).enclose(Fraction(1, 10**digits)) for x in shared]

    with ThreadPoolExecutor(3) as pool:
        for digits, answers in enumerate(pool.map(ask, range(120))):
            assert all(Fraction(1, 3) in bounds and bounds.width <= Fraction(1, 10**digits) for bounds in answers)
    assert (flint.ctx.prec, flint.ctx.cap) == settings


def test_the_users_own_flint_precision_does_not_matter():
    with flint.ctx.workprec(2):
        assert (
            Fraction(7, 3) in (sqrt(2) ** 2 + third()).enclose(1e-30, steps=200)
            and pi > 3.14159
            and flint.ctx.prec == 2
        )


def obedient(value, aims):
    """A stream that goes straight to the width that is asked of it."""

    def bounds(aim):
        while True:
            aims.append(aim.width)
            yield at_precision(64 + aim.bits, lambda: Interval.around(arb(value, aim.width / 4)))

    return streamed(bounds)


def test_a_shared_source_is_not_tightened_anew_for_each_number():
    aims = []
    evidence = obedient(3, aims)
    for k in range(1, 30):
        assert Fraction(k, 3) in (obedient(k, []) / evidence).enclose(1e-9, steps=20)
    assert min(aims) > 1e-13


def test_a_negligible_term_is_left_alone():
    aims = []
    assert Fraction(1, 3) in (third() + obedient(0, aims) / 10**40).enclose(1e-30, steps=200)
    assert len(aims) == 1


@pytest.mark.parametrize("combine", [lambda x, y, z: x * y + z, lambda x, y, z: z + x / (y + 1e-9), minimum])
def test_sources_whose_blame_is_unclear_are_still_refined(combine):
    def zero():
        return streamed(lambda aim: (Interval.around(arb(0, (1, -k))) for k in count()))

    assert 0 in combine(zero(), zero(), zero()).enclose(1e-20, steps=600)


def test_a_slow_code_does_not_cost_a_generator_its_life():
    def slow_once():
        time.sleep(0.4)
        yield from REALS.name(pi)

    x = REALS.point(slow_once())
    x.bounds(seconds=0)
    assert x.digits(5) == "3.14159"


def test_sources_are_not_driven_hard_against_a_width_that_is_there_to_stay():
    aims = []
    shared = obedient(1, aims)
    for _ in range(10):
        with pytest.raises(BudgetExhausted):
            (shared + somewhere_in(UNIT)).enclose(1e-9, steps=2)
    assert min(aims) > 1e-30


def test_a_stalled_source_does_not_keep_a_quotient_unbounded():
    assert (streamed(lambda aim: repeat(None), UNIT) + 1 / (third() - 0.333)).bounds(steps=2000).is_bounded


def test_a_comparison_uses_all_that_a_source_has_told_before_it_asks_for_more():
    steps = count()
    x = streamed(lambda aim: (Interval(arb((2**500 + 1, -500)), arb((2**500 + 2, -500))) for _ in steps))
    assert 3 * x > 3 and 5 * x > 5 and next(steps) == 1


def test_a_number_times_itself_is_never_negative():
    x = somewhere_in(WHOLE_LINE)
    assert 1 / (1 + x * x) <= 1


def test_a_wild_numerator_does_not_drive_a_tight_denominator():
    aims = []
    denominator = obedient(3, aims)
    denominator.enclose(1e-15)
    numerator = streamed(lambda aim: (Interval(arb(1), 1 + arb((1, 9000 - 1000 * k))) for k in range(10)))
    assert Fraction(1, 3) in (numerator / denominator).enclose(0.5) and min(aims) > 1e-17


@pytest.mark.parametrize(("absolute", "relative", "width"), [(2.0**-200, 0, 2.0**-200), (0, 2.0**-200, 2.0**-50)])
def test_narrowing_ends_at_the_first_bounds_that_have_either_width(absolute, relative, width):
    *earlier, known = narrowing(exp(100), arb(absolute), arb(relative))
    assert known.width <= width
    assert all(bounds.width > width / 64 for bounds in earlier)
