"""Tests of exchangeability on long histories: a start, then i more of one value and j more of another.

Under exchangeability all of these can occur once x and y together can. They are tested along an unbroken path, and
at sizes that double. A rule that changes its mind between two such sizes does so by a comparison, so the history at
which its comparisons first come out differently is found by bisection, and tested too.
"""

import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

from attrs import define, field

from measures.exchangeable.words import NotExchangeable
from measures.prediction.algebra import Prover, vanishes
from measures.prediction.diamonds import Spot
from measures.prediction.history import History
from measures.prediction.rules import Rule, predict
from measures.prediction.support import is_surely_zero, shown
from spaces import Real, real
from spaces.exact.deciding import is_positive, judged_by
from spaces.exact.graph import Node
from spaces.exact.number import as_real, substitute, variable
from tte import LimitExceeded, Undecided

LONGEST_PATH = 10_000
_LEAP_BITS = 40
_STEP_SECONDS = 0.02


@define
class _Recorder:
    """A judge that knows the counts, and notes how each comparison came out."""

    values: Sequence[tuple[Real, Real]]
    outcomes: list[bool] = field(factory=list)

    def is_positive(self, margin: Node) -> bool:
        self.outcomes.append(is_positive(substitute([as_real(margin)], self.values)[0]))
        if len(self.outcomes) > 64:
            raise Undecided("the rule loops over a count")
        return self.outcomes[-1]

    def notice(self, error: Exception) -> None:
        raise error


class Ray:
    """Adds the `values` in turn. Each history is tested on those of them that are atoms, and on the `others`."""

    def __init__(self, rule: Rule[Any], start: Spot, values: Sequence[Any], others: Sequence[Any]) -> None:
        self._rule, self._start, self._values, self._others = rule, start, values, others
        self._walked = 0, start
        self.seconds = 0.0
        """Spent on the path so far."""

    @property
    def turns(self) -> int:
        return len(self._values)

    @property
    def length(self) -> int:
        return self._walked[0]

    def walk(self, length: int, seconds: float) -> Iterator[None]:
        """Extend the unbroken path, until it has cost this much in all."""
        while self.length < min(length, LONGEST_PATH) and self.seconds < seconds and not self.is_proved:
            started = time.process_time()
            while self.length < min(length, LONGEST_PATH) and time.process_time() < started + _STEP_SECONDS:
                steps, spot = self._walked
                self._test(spot)
                self._walked = steps + 1, spot.after(self._values[steps % self.turns]).alone()
            self.seconds += time.process_time() - started
            yield

    def leap(self) -> int:
        """How far it got. A rule that looks inside its counts is left alone: it may take for ever on a huge history."""
        near, branch = 1, self._branch(1)
        for far in (1 << bits for bits in range(2, _LEAP_BITS + 1, 2)):
            for _ in range(4):
                if branch is None or (further := self._branch(far)) is None:
                    return near
                if further == branch:
                    break
                near = self._last_on(branch, near, far)
                for steps in range(max(near - 2, 0), near + 2):
                    self.test_at(self._counts(steps))
                near, branch = near + 1, self._branch(near + 1)
            self.test_at(self._counts(far))
            near, branch = far, further
        return near

    def test_at(self, counts: Sequence[int]) -> int:
        """How far that is, or 0 if the rule cannot be run there."""
        try:
            self._test(Spot(self._rule, self._history(counts)))
        except LimitExceeded:
            return 0
        return sum(counts)

    @cached_property
    def is_proved(self) -> bool:
        """Whether the order of two atoms provably matters nowhere, as an identity of rational functions."""
        counts, pair = [variable() for _ in self._values], [*self._values, *self._others]

        def gap() -> Real:
            history, (x, y) = self._history(counts), pair
            here, after_x, after_y = (predict(self._rule, h) for h in (history, *map(history.including, pair)))
            return here.probability({x}) * after_x.probability({y}) - here.probability({y}) * after_y.probability({x})

        if len(pair) != 2 or not all(map(self._start.is_atom, pair)):
            return False
        difference = Prover(counts).trace(gap)
        return difference is not None and vanishes(difference)

    def _counts(self, steps: int) -> list[int]:
        return [(steps + self.turns - 1 - turn) // self.turns for turn in range(self.turns)]

    def _history(self, counts: Sequence[int | Real]) -> History[Any]:
        history = self._start.history
        for value, count in zip(self._values, counts, strict=True):
            history = history.including(value, count)
        return history

    def _branch(self, steps: int) -> list[bool] | None:
        counts = [variable() for _ in self._values]
        recorder = _Recorder(list(zip(counts, map(real, self._counts(steps)), strict=True)))
        try:
            judged_by(recorder, lambda: self._rule(self._history(counts)))
        except Exception:
            return None
        return recorder.outcomes

    def _last_on(self, branch: list[bool], near: int, far: int) -> int:
        while far - near > 1:
            middle = (near + far) // 2
            near, far = (middle, far) if self._branch(middle) == branch else (near, middle)
        return near

    def _test(self, spot: Spot) -> None:
        """A density is compared only at values outside the history, since at any other it could be arbitrary."""
        tested = [*filter(spot.is_atom, self._values), *self._others]
        for x, y in pairwise(tested):
            spot.test_order(x, y)
        spot.test_reinforcement(self._values[0])
        for value in self._values:
            known = spot.likelihood(value)
            if known and not known.dimension and is_surely_zero(known.value):
                raise NotExchangeable(
                    f"the rule is not exchangeable: {shown(value)} can follow {self._start.history} any number of "
                    f"times, yet after {spot.history} it has probability zero"
                )
