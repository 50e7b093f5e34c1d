from collections import Counter
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from measures import History
from spaces import above, below, between, sqrt
from tte import BadInput, LimitExceeded

values = st.lists(st.fractions(-2, 2, max_denominator=2), max_size=8)


@given(values, values, st.fractions(-2, 2, max_denominator=2))
def test_a_history_agrees_with_a_list_however_it_was_built(data, further, cut):
    seen, everything = History(data), data + further
    for value in further:
        seen = seen.including(value)
    assert list(seen) == sorted(everything)
    assert seen.size == len(seen) == len(everything)
    assert seen.count(cut) == everything.count(cut)
    assert seen.count(1) == everything.count(1)
    assert seen.count(~above(cut)) == sum(x <= cut for x in everything)
    assert seen.count(between(-1, 1) | above(cut)) == sum(-1 < x < 1 or x > cut for x in everything)
    assert seen.count(lambda x: x * x > cut) == sum(x * x > cut for x in everything)
    assert seen.sum(lambda x: cut * x * x) == sum(cut * x * x for x in everything)
    assert list(seen.distinct()) == sorted(set(everything))
    assert Counter(seen.repeats()) == Counter(everything) - Counter(set(everything))


def test_equal_numbers_are_one_observation():
    seen = History([1, 1.0, True, np.int64(1), Fraction(1), 0.1, Fraction(1, 10)])
    assert seen.tally() == [(Fraction(1, 10), 2), (1, 5)]


def test_labels_and_tuples():
    seen = History({"b": 2, "a": 1}).including("c")
    assert list(seen) == ["a", "b", "b", "c"]
    assert (seen.count({"a", "c"}), seen.count("z"), "b" in seen) == (2, 0, True)
    assert History([(1, "x"), (1.0, "x"), (0, "y")]).count((1, "x")) == 2


def test_lambdas_that_differ_only_in_what_they_capture_are_kept_apart():
    seen = History([1, 2, 3])
    assert [seen.sum(lambda x, k=k: x**k) for k in (1, 2)] == [6, 14]
    assert [seen.sum(lambda x: x**k) for k in (1, 2)] == [6, 14]  # noqa: B023


def test_the_empirical_measure():
    law = History([1, 1, sqrt(2), 4]).empirical()
    assert law.probability(below(2)) == Fraction(3, 4)
    assert 5 in law.expectation(lambda x: x * x).enclose(1e-20)
    with pytest.raises(BadInput, match="empty"):
        History().empirical().probability({1})


def test_a_huge_history_is_counted_but_not_listed():
    seen = History({1: 10**30, 0: 1})
    assert seen.count(1) == 10**30
    with pytest.raises(LimitExceeded):
        list(seen)


def test_a_question_is_asked_again_if_what_it_reads_has_changed():
    seen, settings = History([1, 2, 3]), SimpleNamespace(power=1)
    names = {"limit": 2, "settings": settings, "weights": {1: 1, 2: 0, 3: 0}}
    is_small, power, weight = eval("lambda x: x < limit, lambda x: x**settings.power, lambda x: weights[x]", names)
    assert (seen.count(is_small), seen.sum(power), seen.sum(weight)) == (1, 6, 1)
    names["limit"], settings.power, names["weights"][3] = 3, 2, 5
    assert (seen.count(is_small), seen.sum(power), seen.sum(weight)) == (2, 14, 6)
