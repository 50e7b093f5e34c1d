"""The last resort, for a rule that reads real values: P(the next k observations lie in given events) as an integral.

It runs over the first k − 1 of them, so only the first few such probabilities come cheaply.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from flint import arb

from measures.execution.sampled import Sampled, expectation
from measures.rules.history import History
from measures.rules.normal_form import parts_of
from measures.rules.protocols import Rule, predict
from measures.tape import Tape
from spaces import Real, real
from spaces.events import Predicate
from spaces.exact.intervals import UNIT, Interval, power_of_two
from spaces.exact.precision import working_precision
from spaces.exact.refining import narrow
from tte import BadInput
from tte.streams import Steps


class Integrated:
    """The probabilities of runs of events, each as an integral."""

    def __init__(self, rule: Rule[Any], seen: History[Any], events: Sequence[Predicate[Any]]) -> None:
        self._rule, self._seen, self._events = rule, seen, events
        self._integrals: dict[tuple[int, ...], Real] = {}

    def run(self, kinds: Sequence[int], step_limit: int) -> Steps[list[arb]]:
        """The probability of each prefix of the kinds. It stops early, as a longer one waits on the shorter ones."""
        finest = power_of_two(-working_precision())
        known: list[Interval] = []
        for length in range(1, len(kinds) + 1):
            integral = self._integral(tuple(kinds[:length]))
            so_far = (integral.known or UNIT).meet(UNIT)
            following = self._integrals.get(tuple(kinds[: length + 1])) if length < len(kinds) else None
            needed = power_of_two(-5 - 2 * length)
            if following is not None:
                needed = min(needed, ((following.known or UNIT).meet(UNIT).width / 64).mid())
            goal = max(min(needed, (so_far.width / 4).mid()) if following is None else needed, finest)
            so_far = yield from narrow(integral, goal, steps=step_limit)
            known.append(so_far.meet(UNIT))
            if so_far.width > max(goal, needed):
                break
        return [arb(1), *(bounds.ball() for bounds in known)]

    def _integral(self, kinds: tuple[int, ...]) -> Real:
        if kinds not in self._integrals:
            self._integrals[kinds] = chance_of_next(self._rule, self._seen, [self._events[kind] for kind in kinds])
        return self._integrals[kinds]


def chance_of_next(rule: Rule[Any], seen: History[Any], events: Sequence[Predicate[Any]]) -> Real:
    """The probability that the next observations lie in these events."""

    def last_chance(tape: Tape) -> Real:
        history = seen
        for event in events[:-1]:
            value = tape.draw(predict(rule, history))
            if not event(value):
                return real(0)
            history = history.including(value)
        predictive = predict(rule, history)
        if not any(isinstance(part, Sampled) for _, part in parts_of(predictive)):
            with suppress(BadInput):  # it may have no closed form in the earlier draws
                return predictive.probability(events[-1])
        return real(int(events[-1](tape.draw(predictive))))

    if len(events) == 1:
        return predict(rule, seen).probability(events[0])
    return expectation(Sampled(last_chance).explored, real, UNIT)
