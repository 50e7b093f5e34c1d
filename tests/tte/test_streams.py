"""Streams, schedules and semidecisions."""

from itertools import count, islice

import pytest

from tests.tte.interrupts import after_each_interrupt
from tte import Replay, Resumable, Semidecision, Undecided, dovetail
from tte.dovetailing import each_forever


def squares():
    return (pow(n, 2) for n in count())


def test_a_replay_shows_the_same_items_after_any_interrupt():
    for replay in after_each_interrupt(lambda: Replay(squares), lambda replay: replay[5]):
        assert list(islice(replay, 8)) == [n * n for n in range(8)]


def test_a_finite_replay_ends_for_every_reader():
    replay = Replay(lambda: iter("ab"))
    assert list(replay) == list(replay) == ["a", "b"]
    with pytest.raises(IndexError):
        replay[2]


def test_a_resumable_stream_never_looks_finished_after_an_interrupt():
    for stream in after_each_interrupt(lambda: Resumable(squares), lambda stream: list(islice(stream, 5))):
        assert 49 in islice(stream, 10)


def test_dovetailing_is_fair_to_finite_empty_and_endless_streams():
    streams = (map(f"{n}.{{}}".format, count() if n % 3 == 0 else range(n % 3 - 1)) for n in count())
    assert {"0.20", "2.0", "9.5", "20.0"} <= set(islice(dovetail(streams), 500))
    assert sorted(dovetail(["ab", "", "c"])) == ["a", "b", "c"]


def test_each_number_comes_again_and_again():
    turns = list(islice(each_forever(), 1000))
    assert all(turns.count(n) >= 5 for n in range(1, 20))


def test_a_part_that_stays_open_holds_up_no_union():
    never, late = Semidecision.known(False), Semidecision(lambda effort: effort > 50)
    assert (never | late).wait() and (late & late).wait()
    assert Semidecision.exists(lambda n: late if n == 7 else never).wait()
    for budget in ({}, {"steps": 3}):
        with pytest.raises(Undecided, match="may be false"):
            (never & late).wait(**budget)


def test_a_semidecision_has_no_truth_value():
    with pytest.raises(TypeError, match="no truth value"):
        bool(Semidecision.known(True))


def test_a_semidecision_prints_what_a_little_effort_shows():
    assert [repr(Semidecision.known(truth)) for truth in (True, False)] == [
        "Semidecision(holds)",
        "Semidecision(not yet)",
    ]
