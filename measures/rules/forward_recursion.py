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
from measures.rules.groups import tells_numbers_apart
from measures.rules.history import History
from measures.rules.observations import one_of
from measures.rules.protocols import Pace, Rule, predict
from measures.rules.support import finite_support
from measures.rules.symbolic_history import Block, NeedsMore, value_on
from measures.rules.transition_probabilities import Counts, Transitions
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
    """The forward recursion for some events, each known by its position, or `kind`. `disjoint` may save splits."""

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
        self._transitions: Transitions | None = None
        self._integrated: Integrated | None = None
        self._step_limit, self._longest = 8, 0

    def run(self, kinds: Sequence[int]) -> Steps[list[arb]]:
        """The probability of each prefix, from the empty one. It may be wide or stop early, and do better next time."""
        while (transitions := self.transitions()) is not None:
            try:
                probabilities, _ = yield from self._pushed(transitions, kinds)
            except NeedsMore:
                self._split(transitions.cells)
                continue
            if transitions.is_inaccurate:
                self._raise_step_limit()
            if transitions.is_truncated:
                self._reach_further(probabilities, len(kinds))
            return probabilities
        self._integrated = self._integrated or Integrated(self._rule, self._seen, self._events)
        self._raise_step_limit()
        return (yield from self._integrated.run(kinds, self._step_limit))

    def new_among(self, draws: int) -> Steps[arb | None]:
        """The expected number of first sightings, if the one event is everything and its cells are `by_novelty`."""
        while (transitions := self.transitions()) is not None:
            try:
                probabilities, new = yield from self._pushed(transitions, (0 for _ in range(draws)))
            except NeedsMore:
                self._split(transitions.cells)
                continue
            return new + arb(0, draws * probabilities[-1].rad() * 2) if len(probabilities) > draws else None
        return None

    def transitions(self) -> Transitions | None:
        """The transitions on the coarsest cells that the rule has accepted. None if no finite number will do."""
        while self._transitions is None and self._cells is not None:
            cells = [evolve(part, question=None) for cell in self._cells for part in self._truncated(cell)]
            try:
                self._transitions = Transitions(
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
        return self._transitions

    def cost(self) -> float:
        """The number of cells, which is infinite if some have to be left out."""
        transitions = self.transitions()
        return math.inf if transitions is None or transitions.is_truncated else sum(map(len, transitions.members))

    def _pushed(self, transitions: Transitions, kinds: Iterable[int]) -> Steps[tuple[list[arb], arb]]:
        """The probability of each prefix, and the weight that went to new values. What is `lost` may have gone on."""
        start: Counts = (0,) * len(transitions.cells)
        states = {(0,) * len(transitions.strides[0]) if start else (): (start, arb(1))}
        probabilities, lost, new, pace = [arb(1)], arb(0), arb(0), Pace()
        negligible = power_of_two(-(2 * self._reach if transitions.is_truncated else working_precision()))
        for kind in kinds:
            members, reached, spilled = transitions.members[kind], arb(0), arb(0)
            following: dict[Counts, tuple[Counts, arb]] = {}
            for state, (counts, weight) in states.items():
                if not weight > negligible:  # so the rule is never asked about a history that may be impossible
                    lost += weight
                    continue
                chance, *parts = yield from transitions.at(counts, kind, self._step_limit)
                reached += weight * chance
                if transitions.is_truncated:
                    spilled += weight * (chance - sum(parts))
                for member, part in zip(members, parts or [chance], strict=False):
                    key = tuple(map(add, state, transitions.strides[member]))
                    after, others = following.get(key) or (_one_more(counts, member), 0)
                    following[key] = after, others + (share := weight * part)
                    if transitions.cells[member].is_new:
                        new += share
                yield from pace.after(transitions.work * max(len(members), 1))
            probabilities.append(reached if lost.is_zero() else reached.union(reached + lost))
            states, lost = following, lost + spilled
            if len(states) > MOST_STATES or not probabilities[-1].rad() < power_of_two(-min(len(probabilities), 32)):
                break
        return probabilities, new

    def _raise_step_limit(self) -> None:
        self._step_limit = min(self._step_limit + self._step_limit // 2, sys.maxsize)

    def _reach_further(self, probabilities: Sequence[arb], length: int) -> None:
        """Follow more values, if too much was lost for so long a run, or the same run is asked for more finely."""
        is_repeat, self._longest = length <= self._longest, max(length, self._longest)
        if probabilities[-1].rad() > power_of_two(8 - working_precision() if is_repeat else -2 * length - 8):
            if self._reach == MOST_CELLS and probabilities[:3][-1].rad() > _FAR_OFF:
                self._cells = None  # the mass lies beyond the values that can be followed
            self._reach, self._transitions = min(self._reach + self._reach // 2, MOST_CELLS), None

    def _cell(self, kind: int, event: Predicate[Any]) -> Iterator[Block]:
        """The cell of an event, or none if that is plainly empty."""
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
        """Split the cell on which the rule left a question, so as to answer it."""
        asked = next(cell for cell in cells if cell.question)
        question, event, others = asked.question, asked.event, [cell for cell in cells if cell is not asked]
        assert question is not None
        parts: list[Block] | None = None
        is_region = isinstance(question.event, Region) and not any(cut.has_variables for cut in question.event.cuts)
        if asked.values is not None:
            parts = _singles(asked.kind, asked.values)
        elif is_region and isinstance(event, Region) and isinstance(question.event, Region):
            sides = (self._cell(asked.kind, event & side) for side in (question.event, ~question.event))
            parts = [evolve(cell, is_new=asked.is_new) for side in sides for cell in side]
        elif isinstance(self._next.space, Discrete):
            self._reach, parts = 8, [asked]
        elif question.novelty and not self._is_listed:
            parts = [evolve(asked, is_new=is_new) for is_new in (True, False)]
        elif (
            question.listing
            and isinstance(event, Region)
            and not self._is_listed
            and not tells_numbers_apart(self._rule)
        ):
            self._is_listed, parts = True, [asked]
        fits = parts is not None and len(others + parts) <= MOST_CELLS
        self._cells, self._transitions = others + parts if parts is not None and fits else None, None

    def _truncated(self, cell: Block) -> list[Block]:
        space = self._next.space
        if not self._reach or not isinstance(space, Discrete):
            return [cell]
        return _singles(cell.kind, cell.values or list(filter(cell.event, islice(space.points(), self._reach))))


def _singles(kind: int, values: Sequence[Any]) -> list[Block]:
    return [Block(kind, one_of([value]), (value,)) for value in values]


def _one_more(counts: Counts, member: int) -> Counts:
    return (*counts[:member], counts[member] + 1, *counts[member + 1 :])
