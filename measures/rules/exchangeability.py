"""Testing Theorem 4's hypotheses where they cannot be proved: the rule is exchangeable, and the data can occur.

Short histories, and those around the data, are tested at once. Long ones are tested as far as a route looks.
"""

import math
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import combinations, combinations_with_replacement, islice
from typing import Any

from more_itertools import unique_everseen

from measures.rules.groups import Observed, whole
from measures.rules.history import History
from measures.rules.landmarks import landmarks
from measures.rules.long_histories import Ray
from measures.rules.protocols import Rule, predict
from measures.rules.support import EFFORT, finite_support, require_near_support, require_possible
from measures.rules.swap_test import Prediction, differ
from measures.rules.without_densities import compare_regions
from spaces.events import Predicate
from spaces.values import key_of
from tte.budget import attempt
from tte.errors import Impure
from tte.gateway.calls import as_purity_test
from tte.meter import work_done

_PROBES, _MANY_PROBES = 4, 64
_DEPTH, _SHORT_PATH = 3, 16
_NEAR_WORK, _LEAP_WORK = 300_000, 100_000
_PATH_WORK = 400_000
"""For an unbroken path beyond what a route itself calls the rule on. A rule that lists its history is slow there."""


class Examination:
    """Of one rule, with one set of data. It is not needed if the rule is known to be exchangeable."""

    def __init__(self, rule: Rule[Any], seen: History[Any], *, is_needed: bool) -> None:
        self._rule, self._seen, self._is_needed = rule, seen, is_needed
        self._rays: dict[Hashable, Ray] = {}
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
            yield from self._ray_along(origin, [value]).leap(_LEAP_WORK)
        for start in unique_everseen((origin, self._start), key=id):
            if start is not origin:
                yield from self._test_near(start, 0)
            yield from self._test_landmarks(start)
            self._note(start, (yield from compare_regions(self._rule, start)))
            if (ray := self._ray(start, self._candidates(start)[:2])) is not None:
                yield from ray.leap(_LEAP_WORK)
                reach = (_SHORT_PATH, _NEAR_WORK) if start is self._start else (whole(self._seen.size), _PATH_WORK)
                yield from self._walk(start, ray, *reach)

    def ray_through(self, *events: Predicate[Any]) -> Ray | None:
        """From the data on, along one value in each event."""
        return self._ray(self._start, self._one_from(*events)) if self._is_needed else None

    def test_run(self, ray: Ray | None, draws: int) -> Iterator[None]:
        """As far as a run of this many observations in one event."""
        if ray is not None:
            yield from self._walk(self._start, ray, draws, math.inf)

    def test_mixed(self, ray: Ray | None, hits: int, misses: int) -> Iterator[None]:
        """As far as so many observations in an event, and so many outside it."""
        if ray is not None:
            yield from self._walk(self._start, ray, hits + misses)
            yield from ray.search(hits + misses)
            if len(ray.values) == 2:
                ray.test_by_trace((hits, misses))

    def _walk(self, start: Prediction, ray: Ray, length: int, work: float = _PATH_WORK) -> Iterator[None]:
        yield from ray.walk(length, work)
        self._note(start, ray.length)

    def _note(self, start: Prediction, steps: int) -> None:
        self.size = max(self.size, steps and whole(start.history.size) + steps)

    def _one_from(self, *events: Predicate[Any]) -> list[Any]:
        """Of each event, a value that can come next. If no probe lies in any, then some other value."""
        start = self._start
        candidates = finite_support(start.predictive) or start.probes(_MANY_PROBES)
        found = ((x for x in candidates if attempt(EFFORT, partial(event, x)) and start.allows(x)) for event in events)
        return [value for values in found for value in islice(values, 1)] or self._candidates(start)[:1]

    def _candidates(self, spot: Prediction) -> list[Any]:
        return [value for value in spot.probes(_PROBES) if spot.allows(value)]

    def _ray(self, start: Prediction, values: Sequence[Any]) -> Ray | None:
        return self._ray_along(start, values) if values else None

    def _ray_along(self, start: Prediction, values: Sequence[Any]) -> Ray:
        """Along those of the values that can occur together."""
        key = id(start), *map(key_of, values)
        if key not in self._rays:
            first, *rest = values
            added = [first, *(value for value in rest if start.after(first).allows(value))]
            spare = [value for value in self._candidates(start) if key_of(value) not in set(map(key_of, added))]
            fresh = [value for value in spare if not start.is_atom(value) and not start.history.holds(value)]
            self._rays[key] = Ray(self._rule, start, added, fresh[:2] or spare[: 2 - len(added)])
        return self._rays[key]

    def _test_near(self, spot: Prediction, depth: int) -> Iterator[None]:
        """Every two probes, at each history that adds up to `depth` of them."""
        values = spot.probes(_PROBES)
        reached = (value for first in filter(spot.allows, values[:1]) for value in spot.after(first).probes(2))
        values = list(unique_everseen([*values, *reached], key=key_of))[: _PROBES + 1]
        limit = work_done() + _NEAR_WORK
        for size in range(depth + 1):
            for added in combinations_with_replacement(values, size):
                if work_done() > limit:
                    return
                here: Prediction | None = spot
                for value in added:
                    here = here.after(value) if here and _can_test(here, value) and here.allows(value) else None
                if here is not None:
                    tested = [value for value in values if _can_test(here, value)]
                    for x, y in combinations(tested, 2):
                        self._note(spot, here.test_order(x, y) * (size + 2))
                    for value in tested:
                        here.test_reinforcement(value)
                    yield

    def _test_landmarks(self, spot: Prediction) -> Iterator[None]:
        """Each against a typical value, and an atom once more after it is seen."""
        limit = work_done() + _NEAR_WORK
        for typical in [value for value in self._candidates(spot) if _can_test(spot, value)][:1]:
            for value in landmarks(self._rule, spot, self._seen, typical):
                if work_done() > limit:
                    return
                if key_of(value) != key_of(typical) and _can_test(spot, value):
                    here = spot.alone()
                    here.test_order(value, typical)
                    if here.is_atom(value):
                        here.after(value).test_order(value, typical)
                yield

    def _test_data(self) -> Iterator[None]:
        """At most two calls for each distinct value: what can occur twice can, under exchangeability, go on."""
        table = self._seen.observed.table
        for length, (value, count) in enumerate(table.entries):
            earlier = History.of_groups(Observed(table, length), {})
            require_possible(predict(self._rule, earlier), value)
            if count > 1:
                require_possible(predict(self._rule, earlier.including(value)), value)
            yield

    def _test_purity(self, origin: Prediction) -> None:
        values = origin.probes(2)
        for spot in (origin, *map(origin.after, filter(origin.allows, values))):
            once, again = as_purity_test(partial(_twice, self._rule, spot.history))
            for value in values:
                first, second = once.likelihood(value), again.likelihood(value)
                if first and second and differ(first.value, second.value):
                    raise Impure(f"the rule is not pure: it gave two different predictions after {spot.history}")


def _twice(rule: Rule[Any], history: History[Any]) -> tuple[Prediction, Prediction]:
    return Prediction(rule, history), Prediction(rule, history)


def _can_test(spot: Prediction, value: object) -> bool:
    """A density could be arbitrary at a value that is in the history."""
    known = spot.likelihood(value)
    return known is not None and (not known.dimension or not spot.history.holds(value))
