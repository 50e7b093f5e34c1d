import math
import sys
import threading
import time
from contextlib import suppress
from itertools import count, takewhile

import pytest

from tte import BadInput, Undecided, budget
from tte.budget import Budget, attempt, budget_was_chosen, seconds_left
from tte.watchdog import busy_threads


def stubborn():
    while True:
        with suppress(Exception):
            time.sleep(0.01)
    yield


def test_steps_are_counted_exactly():
    steps = count()
    assert not Budget(steps=5).drain(steps) and next(steps) == 5
    assert Budget(steps=5).drain(iter(range(4)))


def test_time_ends_an_endless_stream():
    assert not Budget(seconds=0.01).drain(count())


def test_the_watchdog_ends_an_endless_step_and_leaves_nothing_behind():
    assert not Budget(seconds=0).drain(stubborn())
    assert busy_threads() == 0 and seconds_left() == math.inf


def test_an_inner_budget_neither_outlasts_nor_ends_the_outer_one():
    def nesting(inner, results):
        yield results.append(inner.drain(stubborn()))

    results = []
    assert not Budget(seconds=0).drain(nesting(Budget(seconds=60), results)) and results == []
    assert Budget(seconds=60).drain(nesting(Budget(seconds=0), results)) and results == [False]


@pytest.mark.parametrize(
    "bad", [{"seconds": -1}, {"seconds": math.nan}, {"seconds": "1"}, {"steps": -1}, {"steps": 0.5}]
)
def test_a_bad_budget_is_named(bad):
    with pytest.raises(BadInput, match=next(iter(bad))), budget(**bad):
        pass


def test_an_attempt_gives_up_quietly_and_restores_the_budget():
    def undecided():
        raise Undecided

    with budget(steps=3):
        assert attempt(1, undecided) is None and attempt(1, budget_was_chosen) is False
        assert budget_was_chosen()
    assert not budget_was_chosen()


def test_ctrl_c_at_any_line_under_a_debugger_leaves_the_watchdog_working():
    def interrupted_at(line):
        lines = count()

        def trace(frame, event, argument):
            if event == "line" and frame.f_globals["__name__"] == "tte.watchdog" and next(lines) == line:
                raise KeyboardInterrupt
            return trace

        before = sys.gettrace()
        try:
            sys.settrace(trace)
            Budget(seconds=30).drain(iter([None]))
        except KeyboardInterrupt:
            return True
        finally:
            sys.settrace(before)
        return False

    def spin():
        while True:
            pass
        yield

    def scenario():
        outcomes.append(sum(takewhile(bool, map(interrupted_at, count()))))
        outcomes.append(Budget(seconds=0.01).drain(spin()))

    outcomes = []
    thread = threading.Thread(target=scenario, daemon=True)
    thread.start()
    thread.join(timeout=30)
    assert outcomes[0] > 5 and outcomes[1] is False
