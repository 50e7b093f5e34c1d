"""Tests of exchangeability on long histories: a start, then i more of one value and j more of another.

Under exchangeability all of these can occur once x and y together can. They are tested along an unbroken path, and
at sizes that grow fourfold. A rule that changes its mind between two such sizes does so by a comparison, so the
history at which its comparisons first come out differently is found by bisection, and tested too. If they are out of
sight, as after `len`, the bisection follows the largest move of its prediction.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from flint import arb

from measures.rules.algebra import Prover
from measures.rules.history import History
from measures.rules.observations import shown
from measures.rules.protocols import PLAIN_CALL, TRACED_CALL, Pace, Rule, is_affordable
from measures.rules.support import EFFORT, is_surely_positive, is_surely_zero
from measures.rules.swap_test import Prediction
from measures.witness import NotExchangeable
from spaces import Real, real
from spaces.exact.deciding import is_positive
from spaces.exact.evaluators import Program
from spaces.exact.graph import HAS_SOURCE
from spaces.exact.number import substitute, variable
from spaces.exact.precision import at_precision
from spaces.symbolic.rational import vanishes
from spaces.symbolic.tracing import trace
from tte import LimitExceeded
from tte.meter import spend, work_done

LONGEST_PATH = 10_000
_FIRST_STEPS = 4  # by plain calls, after which every value that is added has been seen
_LONGEST_BLIND_LEAP, _TRACED_WORK = 1 << 24, 20
_LEAP_BITS, _MOST_CHANGES, _MOST_COMPARISONS = 40, 4, 64


class _Gaps(NamedTuple):
    number: int
    program: Program


class LongHistory:
    """The histories that add the `values` in turn. Each is tested on those that are atoms, and on the `others`."""

    def __init__(self, rule: Rule[Any], start: Prediction, values: Sequence[Any], others: Sequence[Any]) -> None:
        self._rule, self._start, self.values, self._others = rule, start, values, others
        self._work = self._searched = 0
        self._next = 0, start
        self.length = 0
        """Of the unbroken path so far."""

    def walk(self, length: int, work: float) -> Iterator[None]:
        """Extend the path, until it has cost this much in all."""
        length, pace = min(length, LONGEST_PATH), Pace()
        while self.length < length and self._work < work:
            before = work_done()
            self.length = self._step(self.length, length)
            self._work += work_done() - before
            yield from pace.after(TRACED_CALL if self._next[0] < self.length else PLAIN_CALL)

    def leap(self, work: float) -> Iterator[None]:
        """Test at sizes that grow fourfold, and where the rule changes between them, until this much work is done."""
        near, branch, limit = 1, self._branch(1), work_done() + work
        for far in (1 << bits for bits in range(2, _LEAP_BITS + 1, 2)):
            if work_done() > limit:
                return
            if branch is None or (further := self._branch(far)) is None:
                history = self._history(self._start.history, self._counts(far + 2))
                if far > _LONGEST_BLIND_LEAP or not is_affordable(self._rule, history):
                    return
                yield from self._test_steepest(max(near // len(self.values), 1), far // len(self.values))
                further = None
            for _ in range(_MOST_CHANGES if further is not None else 0):
                if branch != further:
                    near = self._last_on(branch, near, far) + 1
                    for steps in range(max(near - 3, 0), near + 1):
                        self.test_at(self._counts(steps))
                    branch = self._branch(near)
            self.test_at(self._counts(far))
            near, branch = far, further
            yield

    def search(self, steps: int) -> Iterator[None]:
        """Test each doubling of the history, as far as so many steps, if the rule's comparisons are out of sight."""
        turns = len(self.values)
        while self._is_opaque and (near := max(self._searched, self.length // turns, 1)) * turns < steps:
            yield from self._test_steepest(near, 2 * near)
            self._searched = 2 * near

    def _test_steepest(self, near: int, far: int) -> Iterator[None]:
        """Between two numbers of rounds, bisect towards where the prediction moves most, and test there."""
        turns = len(self.values)

        def chance(rounds: int) -> Real:
            known = Prediction(self._rule, self._history(self._start.history, [rounds] * turns)).likelihood(
                self.values[0]
            )
            return real(0) if known is None else known.value

        with suppress(LimitExceeded):
            first, last = chance(near), chance(far)
            while far - near > 1:
                middle = chance(half := (near + far) // 2)
                if is_surely_positive(abs(middle - first) - abs(last - middle)):
                    far, last = half, middle
                else:
                    near, first = half, middle
                yield
            for step in range(near * turns - 1, far * turns):
                self.test_at(self._counts(step))

    def test_at(self, counts: Sequence[int]) -> None:
        with suppress(LimitExceeded):  # the rule lists its history, which is too long
            self._test(Prediction(self._rule, self._history(self._start.history, counts)))

    def test_by_trace(self, counts: Sequence[int]) -> None:
        """As `test_at`, but the rule is called only if its traced graph does not pass."""
        further = [count - first for count, first in zip(counts, self._counts(_FIRST_STEPS), strict=True)]
        if self.length >= _FIRST_STEPS and self._gaps is not None and min(further) >= 0 < max(further):
            spend(_TRACED_WORK)
            bits = EFFORT + 2 * sum(counts).bit_length()
            if all(
                gap.is_finite() and 0 in gap
                for gap in at_precision(bits, self._gaps.program.on_balls, *map(arb, further))
            ):
                return
        self.test_at(counts)

    def _step(self, steps: int, length: int) -> int:
        """Test one history or more, and say how far that reaches."""
        if steps >= _FIRST_STEPS and self._gaps is not None:
            self.test_by_trace(self._counts(steps))
            return steps + 1 if self._gaps.number or steps == _FIRST_STEPS else length
        at, prediction = self._next
        if at == steps:
            self._test(prediction)
            self._next = steps + 1, prediction.after(self.values[steps % len(self.values)]).alone()
        return steps + 1

    @cached_property
    def _gaps(self) -> _Gaps | None:
        """Forward less backward for each pair, unless provably zero, as a function of the later counts."""
        base, counts = self._next[1], [variable() for _ in self.values]

        def gaps() -> list[Real]:
            prediction = Prediction(self._rule, self._history(base.history, counts))
            return [prediction.gap(x, y, base.is_atom) for x, y in pairwise(self._tested(base))]

        traced = trace(gaps, Prover(counts).decide)
        if traced is None or any(gap.traits & HAS_SOURCE for gap in traced):
            return None
        unproved = [gap for gap in traced if not vanishes(gap)]
        return _Gaps(len(unproved), Program(unproved, counts, share=True))

    @cached_property
    def _is_opaque(self) -> bool:
        return self._branch(1) is None

    def _counts(self, steps: int) -> list[int]:
        turns = len(self.values)
        return [(steps + turns - 1 - turn) // turns for turn in range(turns)]

    def _history(self, history: History[Any], counts: Sequence[int | Real]) -> History[Any]:
        for value, count in zip(self.values, counts, strict=True):
            history = history.including(value, count)
        return history

    def _branch(self, steps: int) -> list[bool] | None:
        """How each of the rule's comparisons comes out after so many steps. None if it loops over a count."""
        counts, outcomes = [variable() for _ in self.values], list[bool]()
        values = list(zip(counts, map(real, self._counts(steps)), strict=True))

        def decide(margin: Real) -> bool | None:
            outcomes.append(is_positive(substitute([margin], values)[0]))
            return outcomes[-1] if len(outcomes) <= _MOST_COMPARISONS else None

        traced = trace(lambda: self._rule(self._history(self._start.history, counts)), decide)
        return None if traced is None else outcomes

    def _last_on(self, branch: list[bool] | None, near: int, far: int) -> int:
        while far - near > 1:
            middle = (near + far) // 2
            near, far = (middle, far) if self._branch(middle) == branch else (near, middle)
        return near

    def _tested(self, prediction: Prediction) -> list[Any]:
        """The values to compare. A density is compared only outside the history, as it is arbitrary within."""
        return [*filter(prediction.is_atom, self.values), *self._others]

    def _test(self, prediction: Prediction) -> None:
        for x, y in pairwise(self._tested(prediction)):
            prediction.test_order(x, y)
        prediction.test_reinforcement(self.values[0])
        for value in self.values:
            known = prediction.likelihood(value)
            if known and not known.dimension and is_surely_zero(known.value):
                raise NotExchangeable(
                    f"the rule is not exchangeable: {shown(value)} can follow {self._start.history} any number of "
                    f"times, yet after {prediction.history} it has probability zero"
                )
