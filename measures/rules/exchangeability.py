"""Testing Theorem 4's hypotheses where they cannot be proved: the rule is exchangeable, and the data can occur.

Short histories, and those around the data, are tested at once. Long ones are tested as far as a route looks.
"""

import math
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import chain, combinations, combinations_with_replacement, islice
from typing import Any

from attrs import define, field
from more_itertools import interleave_longest, unique_everseen

from measures.names.lower_mass import Stepwise
from measures.rules.by_integration import chance_of_next
from measures.rules.groups import Group, Multiset, Observed, Statistic, whole
from measures.rules.history import History
from measures.rules.long_histories import LongHistory
from measures.rules.protocols import Rule, predict
from measures.rules.support import EFFORT, finite_support, glance, require_near_support, require_possible
from measures.rules.swap_test import Prediction, differ, refutation
from measures.rules.symbolic_history import as_region
from measures.witness import Witness
from spaces import Real, Region, above, below, real
from spaces.events import Among, Predicate
from spaces.exact.intervals import power_of_two
from spaces.exact.refining import refine
from spaces.values import canonical, is_number, key_of
from tte.budget import attempt
from tte.errors import Impure
from tte.gateway.calls import as_purity_test
from tte.meter import work_done
from tte.streams import Steps

_PROBES, _MANY_PROBES = 4, 64
_DEPTH, _SHORT_PATH = 3, 16
_NEAR_WORK, _LEAP_WORK = 300_000, 100_000
_PATH_WORK = 400_000
"""For an unbroken path beyond what a route itself calls the rule on. A rule that lists its history is slow there."""

_FAR = (-10, 10, -1000, 1000)  # times a typical value
_NUDGES = tuple(map(real, ("0.0137", "1.37e-9")))
_DATA = 4
_WORK, _BITS = 300_000, 16


class Examination:
    """The tests of one rule with one set of data. None is needed if the rule is known to be exchangeable."""

    def __init__(self, rule: Rule[Any], seen: History[Any], *, is_needed: bool) -> None:
        self._rule, self._seen, self._is_needed = rule, seen, is_needed
        self._lines: dict[Hashable, LongHistory] = {}
        self._start: Prediction
        self.size = 0
        """How far the unbroken paths have reached. Longer histories are tested only here and there."""

    def first_tests(self) -> Iterator[None]:
        if not self._is_needed:
            return
        origin = Prediction(self._rule, History())
        self._test_purity(origin)
        yield from self._test_near(origin, _DEPTH)
        require_near_support(origin.predictive, [value for value, _ in self._seen.tally()])
        yield from self._test_data()
        self._start = Prediction(self._rule, self._seen) if self._seen else origin
        for value in filter(origin.is_atom, self._candidates(origin)[:2]):  # runs reach where a rule may be clipped
            yield from self._line_along(origin, [value]).leap(_LEAP_WORK)
        for start in unique_everseen((origin, self._start), key=id):
            if start is not origin:
                yield from self._test_near(start, 0)
            yield from self._test_special_points(start)
            self._note(start, (yield from compare_regions(self._rule, start)))
            if (line := self._line(start, self._candidates(start)[:2])) is not None:
                yield from line.leap(_LEAP_WORK)
                reach = (_SHORT_PATH, _NEAR_WORK) if start is self._start else (whole(self._seen.size), _PATH_WORK)
                yield from self._walk(start, line, *reach)

    def long_history_through(self, *events: Predicate[Any]) -> LongHistory | None:
        """The long histories that go on from the data, with one value in each event."""
        return self._line(self._start, self._one_from(*events)) if self._is_needed else None

    def test_run(self, line: LongHistory | None, draws: int) -> Iterator[None]:
        """Test as far as a run of this many observations in one event."""
        if line is not None:
            yield from self._walk(self._start, line, draws, math.inf)

    def test_mixed(self, line: LongHistory | None, hits: int, misses: int) -> Iterator[None]:
        """Test as far as so many observations in an event, and so many outside it."""
        if line is not None:
            yield from self._walk(self._start, line, hits + misses)
            yield from line.search(hits + misses)
            if len(line.values) == 2:
                line.test_by_trace((hits, misses))

    def _walk(self, start: Prediction, line: LongHistory, length: int, work: float = _PATH_WORK) -> Iterator[None]:
        yield from line.walk(length, work)
        self._note(start, line.length)

    def _note(self, start: Prediction, steps: int) -> None:
        self.size = max(self.size, steps and whole(start.history.size) + steps)

    def _one_from(self, *events: Predicate[Any]) -> list[Any]:
        """A value from each event that can come next. If no probe lies in any, then some other value."""
        start = self._start
        candidates = finite_support(start.predictive) or start.probes(_MANY_PROBES)
        found = ((x for x in candidates if attempt(EFFORT, partial(event, x)) and start.allows(x)) for event in events)
        return [value for values in found for value in islice(values, 1)] or self._candidates(start)[:1]

    def _candidates(self, prediction: Prediction) -> list[Any]:
        return [value for value in prediction.probes(_PROBES) if prediction.allows(value)]

    def _line(self, start: Prediction, values: Sequence[Any]) -> LongHistory | None:
        return self._line_along(start, values) if values else None

    def _line_along(self, start: Prediction, values: Sequence[Any]) -> LongHistory:
        """The long histories made of those of the values that can occur together."""
        key = id(start), *map(key_of, values)
        if key not in self._lines:
            first, *rest = values
            added = [first, *(value for value in rest if start.after(first).allows(value))]
            spare = [value for value in self._candidates(start) if key_of(value) not in set(map(key_of, added))]
            fresh = [value for value in spare if not start.is_atom(value) and not start.history.holds(value)]
            self._lines[key] = LongHistory(self._rule, start, added, fresh[:2] or spare[: 2 - len(added)])
        return self._lines[key]

    def _test_near(self, prediction: Prediction, depth: int) -> Iterator[None]:
        """Test the order of every two probes, at each history that adds up to `depth` of them."""
        values = prediction.probes(_PROBES)
        reached = (
            value for first in filter(prediction.allows, values[:1]) for value in prediction.after(first).probes(2)
        )
        values = list(unique_everseen([*values, *reached], key=key_of))[: _PROBES + 1]
        limit = work_done() + _NEAR_WORK
        for size in range(depth + 1):
            for added in combinations_with_replacement(values, size):
                if work_done() > limit:
                    return
                here: Prediction | None = prediction
                for value in added:
                    here = here.after(value) if here and _can_test(here, value) and here.allows(value) else None
                if here is not None:
                    tested = [value for value in values if _can_test(here, value)]
                    for x, y in combinations(tested, 2):
                        self._note(prediction, here.test_order(x, y) * (size + 2))
                    for value in tested:
                        here.test_reinforcement(value)
                    yield

    def _test_special_points(self, prediction: Prediction) -> Iterator[None]:
        """Test each special point against a typical value, and an atom once more after it is seen."""
        limit = work_done() + _NEAR_WORK
        for typical in [value for value in self._candidates(prediction) if _can_test(prediction, value)][:1]:
            for value in special_points(self._rule, prediction, self._seen, typical):
                if work_done() > limit:
                    return
                if key_of(value) != key_of(typical) and _can_test(prediction, value):
                    here = prediction.alone()
                    here.test_order(value, typical)
                    if here.is_atom(value):
                        here.after(value).test_order(value, typical)
                yield

    def _test_data(self) -> Iterator[None]:
        """Check that the data can occur. Under exchangeability, what can occur twice can go on occurring."""
        table = self._seen.observed.table
        for length, (value, count) in enumerate(table.entries):
            earlier = History.of_groups(Observed(table, length), {})
            require_possible(predict(self._rule, earlier), value)
            if count > 1:
                require_possible(predict(self._rule, earlier.including(value)), value)
            yield

    def _test_purity(self, origin: Prediction) -> None:
        values = origin.probes(2)
        for prediction in (origin, *map(origin.after, filter(origin.allows, values))):
            once, again = as_purity_test(partial(_twice, self._rule, prediction.history))
            for value in values:
                first, second = once.likelihood(value), again.likelihood(value)
                if first and second and differ(first.value, second.value):
                    raise Impure(f"the rule is not pure: it gave two different predictions after {prediction.history}")


def _twice(rule: Rule[Any], history: History[Any]) -> tuple[Prediction, Prediction]:
    return Prediction(rule, history), Prediction(rule, history)


def _can_test(prediction: Prediction, value: object) -> bool:
    """Whether a likelihood is known and means something: a density is arbitrary at a value in the history."""
    known = prediction.likelihood(value)
    return known is not None and (not known.dimension or not prediction.history.holds(value))


@define(eq=False)
class _Listener:
    """An empty group that notes the events that it is asked about."""

    events: list[Predicate[Any]] = field(factory=list)
    size = real(0)

    def count(self, event: Predicate[Any]) -> Real:
        self.events.append(event)
        return self.size

    def sum(self, statistic: Statistic) -> Real:
        return self.size

    def tally(self) -> Multiset:
        return ()

    def sightings(self, earlier: Observed) -> tuple[Group, Group]:
        return self, self


def special_points(rule: Rule[Any], prediction: Prediction, seen: History[Any], typical: object) -> Iterator[Any]:
    """Values that can come next, and that a rule might treat unlike `typical`: those it names, data, and outliers."""
    if (support := finite_support(prediction.predictive)) is not None:
        return filter(prediction.allows, support)
    data = [value for value, _ in seen.tally()]
    outermost = islice(interleave_longest(data, reversed(data)), _DATA)
    far = (factor * (1 + abs(real(typical))) for factor in _FAR) if isinstance(typical, (int, Real)) else ()
    marks = chain(_named(rule, prediction.after(typical).history), outermost, far)
    return unique_everseen((value for mark in marks for value in _around(mark, prediction)), key=key_of)


def _named(rule: Rule[Any], history: History[Any]) -> Iterator[Any]:
    listener = _Listener()
    predict(rule, History.of_groups(history.observed, {**history.further, listener: listener}))
    for event in listener.events:
        if isinstance(event, Among):
            yield from sorted(event.values, key=repr)
        elif (region := event if isinstance(event, Region) else as_region(event)) is not None:
            yield from region.cuts


def _around(mark: Any, prediction: Prediction) -> Iterator[Any]:
    """Test points at the mark if it is an atom, and otherwise beside it, since a density may jump there."""
    if prediction.is_atom(mark := canonical(mark)):
        yield mark
    if is_number(mark) and (known := glance(real(mark))).is_bounded:
        for side, nearest in ((-1, math.ceil(known.lo) - 1), (1, math.floor(known.hi) + 1)):
            beside = (mark + side * nudge for nudge in _NUDGES)
            yield from [nearest] if prediction.is_atom(nearest) else islice(filter(prediction.allows, beside), 1)


def compare_regions(rule: Rule[Any], start: Prediction) -> Steps[int]:
    """The test of order for predictions with no masses or densities. Returns how far it looked.

    Two observations are as likely to be low and then high as high and then low. Each side is an integral, tried
    at the start and one observation on, as the first update may be symmetric.
    """
    if isinstance(start.predictive.valuation, Stepwise):
        return 0  # a name is too slow to integrate
    values = start.probes(4)
    if len(values) < 2 or not all(map(is_number, values)) or start.after(values[0]).likelihood(values[1]) is not None:
        return 0
    low, high = below(min(values)), above(sorted(values)[len(values) // 2])
    for prediction in (start, start.after(max(values))):
        forward, backward = (chance_of_next(rule, prediction.history, events) for events in ((low, high), (high, low)))
        limit = work_done() + _WORK
        for gap in refine(forward - backward, lambda known: (known.width / 8).mid() if known.is_bounded else None):
            if gap.excludes_zero:
                raise refutation(Witness(prediction.history, low, high, forward, backward))
            if gap.width < power_of_two(-_BITS) or work_done() > limit:
                break
            yield
    return 3
