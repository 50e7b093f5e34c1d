"""A function means what it returned when it was handed over."""

import dataclasses
import functools
import itertools
import multiprocessing
import random
import threading
import time
from collections import defaultdict, deque
from fractions import Fraction as F
from queue import Queue
from types import ModuleType, SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from measures import History, Impure, bayes, bernoulli, categorical, normal, uniform
from spaces import limit
from theorems import distribution_of, posterior
from tte import BudgetExhausted, TTEError, budget

UNIT = uniform(0, 1)
CUT = 0.25


def holds(number, truth, width=1e-9):
    return F(truth) in number.enclose(width=width)


def busy(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        pass


def test_loop_variables_on_every_route():
    cuts = (F(1, 4), F(1, 2))
    coins = [distribution_of(lambda tape: tape.draw(UNIT) < cut) for cut in cuts]  # noqa: B023
    assert holds(coins[0].mean(), "1/4")
    assert holds([UNIT.probability(lambda x: x < cut) for cut in cuts][0], "1/4")  # noqa: B023, RUF015
    assert holds([UNIT.given(lambda x: x < cut).map(lambda x: x / cut) for cut in cuts][0].mean(), "1/2")  # noqa: B023, RUF015
    assert holds([bayes(bernoulli(0.5), lambda k: bernoulli(cut if k else 1), [1]) for cut in cuts][0].mean(), "1/5")  # noqa: B023, RUF015
    assert holds([limit(lambda k: cut) for cut in cuts][0], "1/4")  # noqa: B023, RUF015
    posts = [posterior(lambda h: bernoulli((a + h.sum()) / (1 + h.size)), [], shortcuts=False) for a in cuts]  # noqa: B023
    assert holds(posts[0].mass_of({1}).mean(), "1/4")


class Plain:
    cut = 0.25

    def below(self, x):
        return x < self.cut

    __call__ = below


@dataclasses.dataclass(slots=True)
class Slotted:
    cut: float = 0.25


def module_with_a_cut():
    module = ModuleType("settings")
    module.cut = 0.25
    return module


@pytest.mark.parametrize(
    ("make", "read", "change"),
    [
        (lambda: [0.25], lambda held: held[0], lambda held: held.insert(0, 1)),
        (lambda: deque([0.25], 3), lambda held: held[-1], lambda held: held.append(1)),
        (lambda: {0.25}, min, lambda held: held.add(0)),
        (lambda: defaultdict(list, a=[0.25]), lambda held: held["a"][0], lambda held: held["a"].clear()),
        (lambda: ({"a": 0.25},), lambda held: held[0]["a"], lambda held: held[0].clear()),
        (lambda: np.full(3, 0.25), lambda held: held[2], lambda held: held.fill(1)),
        (lambda: np.full(10**5, 0.25), lambda held: held[-1], lambda held: held.put(-1, 1)),
        (lambda: np.array([F(1, 4)]), lambda held: held[0], lambda held: held.fill(1)),
        (lambda: pd.DataFrame({"x": [0.25]}), lambda held: held.x[0], lambda held: held.replace(0.25, 1, inplace=True)),
        (lambda: SimpleNamespace(cut=0.25), lambda held: held.cut, lambda held: setattr(held, "cut", 1)),
        (Plain, lambda held: held.cut, lambda held: setattr(held, "cut", 1)),
        (Slotted, lambda held: held.cut, lambda held: setattr(held, "cut", 1)),
        (lambda: type("Own", (Plain,), {"cut": 0.25}), lambda held: held().cut, lambda held: setattr(held, "cut", 1)),
        (module_with_a_cut, lambda held: held.cut, lambda held: setattr(held, "cut", 1)),
    ],
)
def test_what_is_changed_later_does_not_reach_the_function(make, read, change):
    held = make()
    first, second = (UNIT.probability(lambda x: x < read(held)) for _ in range(2))
    first.bounds(steps=1)
    change(held)
    assert holds(first, "1/4") and holds(second, "1/4")


def test_globals_methods_partials_and_caches(monkeypatch):
    plain, cuts = Plain(), [0.25]
    cached = functools.cache(lambda: CUT)
    functions = plain, plain.below, functools.partial(lambda cuts, x: x < cuts[0], cuts), lambda x: x < cached()
    chances = [*map(UNIT.probability, functions), categorical({0: 1}).expectation(cuts.__getitem__)]
    plain.cut = cuts[0] = 1
    monkeypatch.setitem(globals(), "CUT", 1)
    assert all(holds(chance, "1/4") for chance in chances)
    assert (plain.cut, cuts, CUT) == (1, [1], 1)


def test_objects_keep_their_identity_even_if_they_change():
    alice, bob = Plain(), Plain()
    people = categorical({alice: 1, bob: 3})
    answers = (
        people.expectation(lambda person: person.cut if person is alice else 0),
        distribution_of(lambda tape: alice.cut * (tape.draw(people) is alice)).mean(),
        distribution_of(lambda tape: alice if tape.bit() else bob).probability({alice}) / 8,
    )
    alice.cut = 1
    assert all(holds(answer, "1/16") for answer in answers)


def test_a_class_is_put_back_only_for_the_length_of_a_call(monkeypatch):
    @dataclasses.dataclass
    class Settings:
        scale = 1

        def below(self, x):
            return isinstance(self, Settings) and x < CUT * self.scale * getattr(self, "later", 1)

    chance = UNIT.probability(Settings().below)
    Settings.scale = Settings.later = 2
    monkeypatch.setitem(globals(), "CUT", 1)
    assert holds(chance, "1/4") and Settings().below(3)


def test_what_cannot_be_put_back_is_refused():
    queue = Queue()
    queue.put(0.25)
    chance = UNIT.probability(lambda x: x < queue.queue[0])
    queue.get()
    with pytest.raises(Impure, match="`queue`"):
        chance.enclose(width=0.1)


def test_outcomes_are_read_as_they_were_too():
    rows, people = [{"pay": 1}, {"pay": 2}], [Plain(), Plain()]
    post = bayes(categorical(dict.fromkeys(people, 1)), lambda _: bernoulli(0.5), [1])
    pay, cut = (
        bernoulli(0.5).map(rows.__getitem__).expectation(lambda row: row["pay"]),
        post.expectation(lambda p: p.cut),
    )
    rows[0]["pay"] = people[0].cut = 9
    assert holds(pay, "3/2") and holds(cut, "1/4")


def test_another_packages_objects_are_recorded_too():
    pay, centre = pd.Series([1.0, 2.0]), np.zeros(1)
    frozen = stats.norm(centre, 1)
    answers = bernoulli(0.5).expectation(pay.get), bernoulli(0.5).expectation(lambda k: k * frozen.cdf(0)[0])
    pay[0] = centre[0] = 9
    assert holds(answers[0], "3/2") and holds(answers[1], "1/4")


def test_a_late_change_to_a_large_object_is_undone_too():
    frame, grid = pd.DataFrame({"claim": [1, 2]}), np.zeros((100, 1000))
    row = grid[0]

    def doubling(k):
        if k:
            frame["claim"] *= 2
            row[k] += 1
        return int(frame.claim.sum() + grid.sum())

    assert categorical(dict.fromkeys(range(4), 1)).expectation(doubling) == 6 and not grid.any()


def test_a_cache_keeps_nothing_from_an_interrupted_call():
    @functools.cache
    def slow():
        try:
            busy(0.5)
        except BaseException:
            return 0
        return 2

    mean = distribution_of(lambda tape: slow()).mean()
    mean.bounds(seconds=0)
    assert holds(mean, 2)


def test_a_function_starts_afresh_at_each_call():
    seen, memo = [], {}
    die = categorical(dict.fromkeys(range(6), 1))
    assert die.expectation(lambda k: seen.append(k) or len(seen)) == 1 and not seen
    assert holds(distribution_of(lambda tape: memo.setdefault("first", tape.draw(die))).mean(), "5/2")


def test_a_statistic_is_not_cached_past_a_change():
    plain, seen = Plain(), History([*range(100), 0.5])
    for plain.cut, count in ((10, 11), (20, 21)):
        assert seen.count(plain.below) == seen.sum(plain.below) == count
    assert (seen.count(lambda x: x * 0.1 <= 1.4), seen.count(lambda x: x * F(1, 10) <= F(14, 10))) == (15, 16)


def impure_functions():
    generator, counter, own = np.random.default_rng(1), itertools.count(), random.Random(1)
    return [
        lambda: random.random(),
        lambda: np.random.rand(),
        lambda: generator.random(),
        lambda: own.random(),
        lambda: np.random.default_rng().random(),
        lambda: random.Random().random(),
        lambda: next(counter),
        lambda: normal(0, 1).sample(),
    ]


@pytest.mark.parametrize("index", range(8))
@pytest.mark.parametrize(
    "ask",
    [
        lambda f: distribution_of(lambda tape: sum(tape.bit() for _ in range(3)) == 2 and f() < -99).mean(),
        lambda f: bernoulli(0.5).expectation(lambda k: k and f() < -99),
        lambda f: bayes(UNIT, lambda p: bernoulli(p + (f() < -99)), [1]).mean(),
        lambda f: posterior(lambda seen: bernoulli(0.5 + (f() < -99)), [1]).mass_of({1}).mean(),
    ],
)
def test_outside_randomness_is_refused_though_it_does_not_show(ask, index):
    with pytest.raises(Impure):
        ask(impure_functions()[index]).enclose(width=1e-6)


def test_a_seeded_generator_of_its_own_is_pure_and_so_is_another_threads():
    assert holds(distribution_of(lambda tape: tape.bit() + (random.Random(1).random() > 2)).mean(), "1/2")
    done = threading.Event()

    def noise():
        while not done.wait(0.001):
            random.random(), np.random.rand()

    thread = threading.Thread(target=noise)
    thread.start()
    try:
        assert holds(distribution_of(lambda tape: busy(0.02) or tape.bit()).mean(), "1/2")
    finally:
        done.set()
        thread.join()


TURNS = [0]


def test_a_step_may_change_nothing():
    def step(tape, i):
        TURNS[0] ^= 1
        return i + 1

    def tallying(tape):
        counts = [0] * 1000
        tape.iterate(lambda own, i: (i and counts.append(own.bit())) or i + 1, 0, until=lambda i: i == 3)
        return sum(counts)

    with pytest.raises(Impure, match="`counts`"):
        distribution_of(tallying).mean().enclose(width=0.1)
    with pytest.raises(Impure, match="`TURNS`"):
        distribution_of(lambda tape: tape.iterate(step, 0, until=lambda i: i == 2)).mean().enclose(width=0.1)


def test_an_interrupted_run_does_not_count_even_if_it_was_filling_a_table():
    table = []

    def sampler(tape):
        try:
            if not table:
                for k in range(4):
                    table.append(k)
                    busy(0.12)
        except:  # noqa: E722
            pass
        return len(table) * tape.bit()

    mean = distribution_of(sampler).mean()
    mean.bounds(seconds=0)
    assert holds(mean, 2)


def test_a_swallowed_ctrl_c_is_passed_on():
    def sampler(tape):
        try:
            raise KeyboardInterrupt
        except BaseException:
            return 0

    with pytest.raises(KeyboardInterrupt):
        distribution_of(sampler).mean().enclose(width=0.1)


def spin(*_):
    while True:
        pass


def stubborn(*_):
    while True:
        try:  # noqa: SIM105
            spin()
        except:  # noqa: E722
            pass


@pytest.mark.parametrize(
    "make",
    [
        lambda: bernoulli(0.5).expectation(spin),
        lambda: bernoulli(0.5).probability(stubborn),
        lambda: bayes(normal(0, 1), spin, [1]).quantile(0.5),
        lambda: posterior(lambda seen: bernoulli(0.5), shortcuts=False).mass_of({1}).map(spin).mean(),
    ],
)
def test_making_an_answer_calls_nothing(make):
    answer = make()
    with pytest.raises(BudgetExhausted, match="loop forever"):
        answer.enclose(width=0.1, seconds=0)


def test_a_call_outside_any_answer_keeps_to_the_budget_too():
    with budget(seconds=0), pytest.raises(TTEError, match="did not return"):
        distribution_of(spin).sample(1)
    with budget(seconds=0), pytest.raises(TTEError, match="did not return"):
        History([1]).sum(spin)


def test_a_deferred_answer_is_exact():
    third = categorical({0: 1, 1: 1, 2: 1}).probability(lambda k: k == 1)
    assert third == F(1, 3) and (3 * third).enclose(width=0.1).width == 0 and repr(third) == "Real(1/3)"


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_child_that_is_forked_during_another_threads_step_can_work():
    slow = distribution_of(lambda tape: busy(0.5) or 0).mean()
    thread = threading.Thread(target=lambda: slow.bounds(seconds=0.6))
    thread.start()
    time.sleep(0.1)
    child = multiprocessing.get_context("fork").Process(target=lambda: UNIT.map(abs).mean().enclose(width=0.1))
    child.start()
    child.join(30)
    child.kill()
    thread.join()
    assert child.exitcode == 0
