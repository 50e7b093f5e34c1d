"""Values that a rule might treat unlike the rest: those that it names, the data, and those far out.

A rule that is exchangeable at typical values may still weigh one label twice, or clip an outlier.
"""

import math
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from attrs import define, field
from more_itertools import interleave_longest, unique_everseen

from measures.rules.groups import Group, Multiset, Observed, Statistic
from measures.rules.history import History
from measures.rules.partition_refinement import as_region
from measures.rules.protocols import Rule, predict
from measures.rules.support import finite_support, glance
from measures.rules.swap_test import Prediction
from spaces import Real, Region, real
from spaces.events import Among, Predicate
from spaces.values import canonical, is_number, key_of

_FAR = (-10, 10, -1000, 1000)  # times a typical value
_NUDGES = tuple(map(real, ("0.0137", "1.37e-9")))
_DATA = 4


@define(eq=False)
class _Listener:
    """No observations at all, which note the events that they are asked about."""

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


def landmarks(rule: Rule[Any], spot: Prediction, seen: History[Any], typical: object) -> Iterator[Any]:
    """Distinct values that can come next, as `typical` can."""
    if (support := finite_support(spot.predictive)) is not None:
        return filter(spot.allows, support)
    data = [value for value, _ in seen.tally()]
    outermost = islice(interleave_longest(data, reversed(data)), _DATA)
    far = (factor * (1 + abs(real(typical))) for factor in _FAR) if isinstance(typical, (int, Real)) else ()
    marks = chain(_named(rule, spot.after(typical).history), outermost, far)
    return unique_everseen((value for mark in marks for value in _around(mark, spot)), key=key_of)


def _named(rule: Rule[Any], history: History[Any]) -> Iterator[Any]:
    listener = _Listener()
    predict(rule, History.of_groups(history.observed, {**history.further, listener: listener}))
    for event in listener.events:
        if isinstance(event, Among):
            yield from sorted(event.values, key=repr)
        elif (region := event if isinstance(event, Region) else as_region(event)) is not None:
            yield from region.cuts


def _around(mark: Any, spot: Prediction) -> Iterator[Any]:
    """A density may jump at the mark, so it is tested only beside it."""
    if spot.is_atom(mark := canonical(mark)):
        yield mark
    if is_number(mark) and (known := glance(real(mark))).is_bounded:
        for side, nearest in ((-1, math.ceil(known.lo) - 1), (1, math.floor(known.hi) + 1)):
            beside = (mark + side * nudge for nudge in _NUDGES)
            yield from [nearest] if spot.is_atom(nearest) else islice(filter(spot.allows, beside), 1)
