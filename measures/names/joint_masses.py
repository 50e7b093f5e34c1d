"""Events about a random measure ν that depend on the masses ν(A) of a few sets: the useful open sets of P(S).

To see which sets a predicate asks about, and for which masses it holds, it is run on a stand-in for ν.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, Protocol, TypeAlias, runtime_checkable

from measures.names.lower_mass import Stepwise, weigh
from measures.names.mass_facts import MassAbove
from measures.names.weak_topology import WeakTopology
from measures.valuation import Valuation
from spaces.discrete import Finite
from spaces.events import Among, Predicate, Region, as_predicate, complement
from spaces.exact.intervals import Interval
from spaces.exact.number import Real, somewhere_in
from spaces.exact.precision import at_precision
from spaces.opens import HasEvents, Open
from spaces.values import key_of
from tte.budget import attempt
from tte.space import Space
from tte.streams import Steps

MassBox: TypeAlias = dict[Hashable, tuple[Fraction, Fraction]]
"""For each set, an open interval that holds its mass. An end outside [0, 1] says nothing."""

_ANY_MASS = Fraction(-1, 8), Fraction(9, 8)


class Exceeds(NamedTuple):
    """ν(event) > bound. Unlike a subbasis element, it can speak of a closed or a cofinite set."""

    event: Predicate[Any]
    bound: Fraction


Conditions: TypeAlias = Sequence[Sequence[Exceeds]]
"""A union of intersections."""


@runtime_checkable
class WeighsConditions(Protocol):
    def weigh_conditions(self, conditions: Conditions, effort: int, /) -> Steps[Fraction]: ...


def weigh_conditions(mixing: Valuation, conditions: Conditions, effort: int) -> Steps[Fraction]:
    """A lower bound on the probability of the conditions, by the interiors of their events if need be."""
    if isinstance(mixing, WeighsConditions):
        return (yield from mixing.weigh_conditions(conditions, effort))
    space = mixing.space
    assert isinstance(space, WeakTopology)
    clauses = tuple(
        tuple(MassAbove(interior(space.base, event, effort), bound) for event, bound in clause if bound >= 0)
        for clause in conditions
    )
    return (yield from weigh(mixing, Open(space, clauses), effort))


def interior(space: Space[Any, Any], event: Predicate[Any], effort: int) -> Open[Any, Any]:
    """The empty set, where the space cannot tell."""
    return (space.interior(event, effort) if isinstance(space, HasEvents) else None) or Open(space, ())


def plain(space: Space[Any, Any], event: Predicate[Any]) -> Predicate[Any]:
    """The event, as a set of labels if the space is finite."""
    return as_predicate(set(filter(event, space.labels))) if isinstance(space, Finite) else event


def event_key(event: Predicate[Any]) -> Hashable:
    return (key_of(event.cuts), event.pieces) if isinstance(event, Region) else event


def mass_between(event: Predicate[Any], low: Fraction | float, high: Fraction | float) -> list[Exceeds]:
    """low < ν(event) < high."""
    sides = ((event, low), (complement(event), 1 - high))
    return [Exceeds(side, Fraction(min(bound, 1))) for side, bound in sides if bound >= 0]


class StandIn(Stepwise):
    """A measure of which only the masses of sets are known, by their keys. It notes what it is asked."""

    is_partial = True

    def __init__(self, space: Space[Any, Any], mass: Callable[[Hashable], Real]) -> None:
        self._space, self._mass = space, mass
        self.asked: dict[Hashable, Predicate[Any]] = {}
        self.was_asked_more = False

    @property
    def space(self) -> Space[Any, Any]:
        return self._space

    def mass(self, event: Predicate[Any]) -> Real | None:
        event = plain(self._space, event)
        is_fixed = isinstance(event, Region) and not any(cut.has_variables for cut in event.cuts)
        if not is_fixed and not isinstance(event, Among):
            self.was_asked_more = True
            return None
        self.asked[key := event_key(event)] = event
        return self._mass(key)

    def integral(self, function: object) -> None:
        self.was_asked_more = True

    def weigh(self, open_set: Open[Any, Any], effort: int) -> Steps[Fraction]:
        self.was_asked_more = True
        yield
        return Fraction(0)


class Verdicts:
    """Boxes of masses on which a predicate is true, and on which it is false. Each is as large as it can be made."""

    def __init__(self, space: WeakTopology, predicate: Callable[[Any], bool], effort: int) -> None:
        self._space, self._predicate, self._effort = space, predicate, effort
        self._events: dict[Hashable, Predicate[Any]] = {}
        self._boxes: dict[bool, list[MassBox]] = {True: [], False: []}
        self.needs_more_than_masses = False

    def conditions(self, verdict: bool) -> Conditions:
        return [
            [side for key, ends in box.items() for side in mass_between(self._events[key], *ends)]
            for box in self._boxes[verdict]
        ]

    def search(self) -> Iterator[None]:
        """Split the widest side of each undecided box into overlapping halves, so that no mass falls in a crack."""
        waiting: deque[MassBox] = deque([{}])
        for _ in range(min(self._effort, 4 * self._effort.bit_length() ** 2)):
            if not waiting:
                return
            box = waiting.popleft()
            if any(_inside(box, known) for boxes in self._boxes.values() for known in boxes):
                continue
            verdict, asked = self._run(box)
            if verdict is not None:
                box = yield from self._enlarged(box, verdict)
                self._boxes[verdict] = [known for known in self._boxes[verdict] if not _inside(known, box)] + [box]
            elif asked:
                key = max(asked, key=lambda key: box.get(key, _ANY_MASS)[1] - box.get(key, _ANY_MASS)[0])
                low, high = box.get(key, _ANY_MASS)
                reach = (high - low) * 9 / 16
                waiting += [{**box, key: (low, low + reach)}, {**box, key: (high - reach, high)}]
            yield

    def _run(self, box: MassBox) -> tuple[bool | None, list[Hashable]]:
        def mass(key: Hashable) -> Real:
            low, high = box.get(key, _ANY_MASS)
            return somewhere_in(at_precision(128, Interval.between, max(low, Fraction(0)), min(high, Fraction(1))))

        stand_in = StandIn(self._space.base, mass)
        verdict = attempt(self._effort, lambda: bool(self._predicate(self._space.wrap(stand_in))))
        self._events.update(stand_in.asked)
        self.needs_more_than_masses |= stand_in.was_asked_more
        return verdict, list(stand_in.asked)

    def _enlarged(self, box: MassBox, verdict: bool) -> Steps[MassBox]:
        """Push each end outward, by bisection, as far as the verdict stands."""
        for key, side in [(key, side) for key in box for side in (0, 1)]:
            good, bad = box[key][side], _ANY_MASS[side]
            for turn in range(8 + 2 * self._effort.bit_length()):
                end = (good + bad) / 2 if turn else bad
                trial = {**box, key: (box[key][0], end) if side else (end, box[key][1])}
                if self._run(trial)[0] is not verdict:
                    bad = end
                else:
                    box, good = trial, end
                if good == bad:
                    break
            yield
        return box


def _inside(inner: MassBox, outer: MassBox) -> bool:
    return all(
        low <= inner.get(key, _ANY_MASS)[0] and inner.get(key, _ANY_MASS)[1] <= high
        for key, (low, high) in outer.items()
    )
