"""The classes of outcomes that some events cannot tell apart: the atoms of the Boolean algebra they generate."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from more_itertools import map_reduce

from spaces.discrete import Finite
from spaces.events import EVERYWHERE, Among, Predicate, Region, as_predicate
from spaces.values import is_number
from tte.errors import BadInput
from tte.space import Space

ANYTHING = Among(frozenset(), inside=False)


class Class(NamedTuple):
    event: Predicate[Any]
    lies_in: tuple[bool, ...]


def classes_of(space: Space[Any, Any], events: Sequence[Predicate[Any]]) -> list[Class]:
    """Disjoint events that cover the space, each inside or outside each of the given ones."""
    if isinstance(space, Finite):
        return _grouped(space.labels, events)
    sets = [event for event in events if isinstance(event, Among)]
    if len(sets) == len(events):
        listed = frozenset().union(*(event.values for event in sets))
        return [*_grouped(listed, sets), Class(Among(listed, inside=False), tuple(not each.inside for each in sets))]
    parts: list[tuple[Region, tuple[bool, ...]]] = [(EVERYWHERE, ())]
    for event in events:
        if not isinstance(event, (Region, Among)):
            raise BadInput(f"an event here must be above(a), below(b), between(a, b) or a set of values, not {event!r}")
        region = event if isinstance(event, Region) else _numbers_in(event)
        halves = ((part & side, (*lies_in, side is region)) for part, lies_in in parts for side in (region, ~region))
        parts = [(part, lies_in) for part, lies_in in halves if any(part.pieces)]
    return [Class(*part) for part in parts]


def _numbers_in(event: Among) -> Region:
    points = Region.of_points(set(filter(is_number, event.values)))
    return points if event.inside else ~points


def _grouped(values: Any, events: Sequence[Predicate[Any]]) -> list[Class]:
    groups = map_reduce(values, lambda value: tuple(bool(event(value)) for event in events))
    return [Class(as_predicate(set(group)), lies_in) for lies_in, group in groups.items()]
