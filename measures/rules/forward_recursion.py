"""P(the next observations fall in these events, in turn | the data), from the rule alone.

Weighted histories are pushed forward one observation at a time, and those with equal futures are merged. A new
observation is at first known only to lie in its event. That cell is split when the rule asks for more: by another
event, into new and repeated values, or into single values. A rule that needs real values is integrated instead.
"""

import math
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import add
from typing import Any

from attrs import evolve
from flint import arb

from measures.distributions.discrete_base import counts_in
from measures.rules.by_integration import Integrated
from measures.rules.cache_keys import tells_numbers_apart
from measures.rules.history import History
from measures.rules.lumping import Counts
from measures.rules.observations import one_of
from measures.rules.pacing import Pace
from measures.rules.partition_refinement import value_on
from measures.rules.protocols import Rule, predict
from measures.rules.support import finite_support
from measures.rules.symbolic_history import Block, NeedsMore
from measures.rules.transition_probabilities import Forecast
from spaces import NATURALS, REALS, Region
from spaces.discrete import Discrete
from spaces.events import Predicate
from spaces.exact.intervals import power_of_two
from spaces.exact.precision import working_precision
from spaces.values import canonical
from tte.streams import Steps

MOST_CELLS, MOST_STATES = 256, 200_000
_FAR_OFF = power_of_two(-16)


class Lookahead:
    """For some events, each known by its position, or `kind`. Saying that they are `disjoint` may save splits."""

    def __init__(
        self,
        rule: Rule[Any],
        seen: History[Any],
        events: Sequence[Predicate[Any]],
        *,
        disjoint: bool = False,
        by_novelty: bool = False,
    ) -> None:
        self._disjoint = disjoint
        self._rule, self._seen, self._events = rule, History(seen) if seen.further else seen, events
        # Every later observation has the law of the next one, so it has the same support.
        self._next = predict(rule, seen)
        self._support = finite_support(self._next)
        self._cells: list[Block] | None = [
            cell for kind, event in enumerate(events) for cell in self._cell(kind, event)
        ]
        if by_novelty:
            self._cells = [evolve(cell, is_new=is_new) for cell in self._cells for is_new in (True, False)]
        self._may_lump, self._is_listed = not by_novelty, False
        self._reach = 0  # if not 0, an infinite cell stands for those of its values that are among so many points
        self._forecast: Forecast | None = None
        self._integrated: Integrated | None = None
        self._patience, self._longest = 8, 0

    def run(self, kinds: Sequence[int]) -> Steps[list[arb]]:
        """The probability of each prefix, from the empty one. It may be wide or stop early, and do better next time."""
        while (forecast := self.forecast()) is not None:
            try:
                probabilities, _ = yield from self._pushed(forecast, kinds)
            except NeedsMore:
                self._split(forecast.cells)
                continue
            if forecast.is_rough:
                self._be_more_patient()
            if forecast.is_truncated:
                self._reach_further(probabilities, len(kinds))
            return probabilities
        self._integrated = self._integrated or Integrated(self._rule, self._seen, self._events)
        self._be_more_patient()
        return (yield from self._integrated.run(kinds, self._patience))

    def new_among(self, draws: int) -> Steps[arb | None]:
        """The expected number of first sightings, if the one event is everything and its cells are `by_novelty`."""
        while (forecast := self.forecast()) is not None:
            try:
                probabilities, new = yield from self._pushed(forecast, (0 for _ in range(draws)))
            except NeedsMore:
                self._split(forecast.cells)
                continue
            return new + arb(0, draws * probabilities[-1].rad() * 2) if len(probabilities) > draws else None
        return None

    def forecast(self) -> Forecast | None:
        """On the coarsest cells that the rule has so far accepted. None if no finite number of cells will do."""
        while self._forecast is None and self._cells is not None:
            cells = [evolve(part, doubt=None) for cell in self._cells for part in self._truncated(cell)]
            try:
                self._forecast = Forecast(
                    self._rule,
                    self._seen,
                    self._events,
                    cells,
                    is_truncated=bool(self._reach),
                    may_lump=self._may_lump,
                    is_listed=self._is_listed,
                )
            except NeedsMore:
                self._split(cells)
        return self._forecast

    def cost(self) -> float:
        """For choosing between events: the number of cells, which is infinite if some have to be left out."""
        forecast = self.forecast()
        return math.inf if forecast is None or forecast.is_truncated else sum(map(len, forecast.members))

    def _pushed(self, forecast: Forecast, kinds: Iterable[int]) -> Steps[tuple[list[arb], arb]]:
        """Also all the weight that went to new values. Any share of the weight that is `lost` may have gone on."""
        start: Counts = (0,) * len(forecast.cells)
        states = {(0,) * len(forecast.strides[0]) if start else (): (start, arb(1))}
        probabilities, lost, new, pace = [arb(1)], arb(0), arb(0), Pace()
        negligible = power_of_two(-(2 * self._reach if forecast.is_truncated else working_precision()))
        for kind in kinds:
            members, reached, spilled = forecast.members[kind], arb(0), arb(0)
            following: dict[Counts, tuple[Counts, arb]] = {}
            for state, (counts, weight) in states.items():
                if not weight > negligible:  # so the rule is never asked about a history that may be impossible
                    lost += weight
                    continue
                chance, *parts = yield from forecast.at(counts, kind, self._patience)
                reached += weight * chance
                if forecast.is_truncated:
                    spilled += weight * (chance - sum(parts))
                for member, part in zip(members, parts or [chance], strict=False):
                    key = tuple(map(add, state, forecast.strides[member]))
                    after, others = following.get(key) or (_one_more(counts, member), 0)
                    following[key] = after, others + (share := weight * part)
                    if forecast.cells[member].is_new:
                        new += share
                yield from pace.after(forecast.work * max(len(members), 1))
            probabilities.append(reached if lost.is_zero() else reached.union(reached + lost))
            states, lost = following, lost + spilled
            if len(states) > MOST_STATES or not probabilities[-1].rad() < power_of_two(-min(len(probabilities), 32)):
                break
        return probabilities, new

    def _be_more_patient(self) -> None:
        self._patience = min(self._patience + self._patience // 2, sys.maxsize)

    def _reach_further(self, probabilities: Sequence[arb], length: int) -> None:
        """If too much was lost for so long a run, or if the same run is being asked for again, more finely."""
        is_repeat, self._longest = length <= self._longest, max(length, self._longest)
        if probabilities[-1].rad() > power_of_two(8 - working_precision() if is_repeat else -2 * length - 8):
            if self._reach == MOST_CELLS and probabilities[:3][-1].rad() > _FAR_OFF:
                self._cells = None  # the mass lies beyond the values that can be followed
            self._reach, self._forecast = min(self._reach + self._reach // 2, MOST_CELLS), None

    def _cell(self, kind: int, event: Predicate[Any]) -> Iterator[Block]:
        """Nothing, if the event is plainly empty."""
        values = None
        if self._support is not None:
            values = tuple(filter(event, self._support))
        elif isinstance(event, Region) and not any(event.pieces[::2]) and self._next.space != NATURALS:
            values = tuple(map(canonical, event.cuts))
        elif isinstance(event, Region) and self._next.space == NATURALS and not event.pieces[-1]:
            ranges = (range(start, stop or 0) for start, stop in map(counts_in, event.spans()))
            values = tuple(islice((value for run in ranges for value in run), MOST_CELLS + 1))
            values = values if len(values) <= MOST_CELLS else None
        if values != () and (not isinstance(event, Region) or any(event.pieces)):
            given = [
                (other, index == kind) for index, other in enumerate(self._events) if self._disjoint or index == kind
            ]
            yield Block(kind, event, values, given=given, evaluate=value_on if self._next.space == REALS else None)

    def _split(self, cells: Sequence[Block]) -> None:
        """Answer the doubt that the rule left on one of the cells."""
        doubted = next(cell for cell in cells if cell.doubt)
        doubt, event, others = doubted.doubt, doubted.event, [cell for cell in cells if cell is not doubted]
        assert doubt is not None
        parts: list[Block] | None = None
        is_region = isinstance(doubt.event, Region) and not any(cut.has_variables for cut in doubt.event.cuts)
        if doubted.values is not None:
            parts = _singles(doubted.kind, doubted.values)
        elif is_region and isinstance(event, Region) and isinstance(doubt.event, Region):
            sides = (self._cell(doubted.kind, event & side) for side in (doubt.event, ~doubt.event))
            parts = [evolve(cell, is_new=doubted.is_new) for side in sides for cell in side]
        elif isinstance(self._next.space, Discrete):
            self._reach, parts = 8, [doubted]
        elif doubt.novelty and not self._is_listed:
            parts = [evolve(doubted, is_new=is_new) for is_new in (True, False)]
        elif (
            doubt.listing and isinstance(event, Region) and not self._is_listed and not tells_numbers_apart(self._rule)
        ):
            self._is_listed, parts = True, [doubted]
        fits = parts is not None and len(others + parts) <= MOST_CELLS
        self._cells, self._forecast = others + parts if parts is not None and fits else None, None

    def _truncated(self, cell: Block) -> list[Block]:
        space = self._next.space
        if not self._reach or not isinstance(space, Discrete):
            return [cell]
        return _singles(cell.kind, cell.values or list(filter(cell.event, islice(space.points(), self._reach))))


def _singles(kind: int, values: Sequence[Any]) -> list[Block]:
    return [Block(kind, one_of([value]), (value,)) for value in values]


def _one_more(counts: Counts, member: int) -> Counts:
    return (*counts[:member], counts[member] + 1, *counts[member + 1 :])
