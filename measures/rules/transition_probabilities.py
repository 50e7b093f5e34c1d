"""The chance that the next observation falls in each cell, after so many more in each.

The rule is run once with variables for the counts, and its graph is then evaluated at each history. If it looks
inside a count (`len`, iteration, a comparison that could go either way), it is simply called at each history.
"""

from collections.abc import Hashable, Sequence
from typing import Any, TypeAlias

from flint import arb, fmpq_mat

import measures.summaries as summaries
from measures.distributions.atomic import total
from measures.measure import Measure
from measures.rules.algebra import Prover
from measures.rules.groups import Group, Repeated
from measures.rules.history import Empirical, History
from measures.rules.normal_form import has_density, parts_of
from measures.rules.protocols import PLAIN_CALL, TRACED_CALL, Rule, is_affordable, predict
from measures.rules.symbolic_history import Block, NeedsMore, Question, Within, stand_ins
from spaces import Real, real
from spaces.events import Predicate
from spaces.exact.evaluators import Program
from spaces.exact.graph import HAS_SOURCE
from spaces.exact.intervals import UNIT, power_of_two
from spaces.exact.number import substitute, variable
from spaces.exact.precision import at_precision, working_precision
from spaces.exact.refining import narrow
from spaces.symbolic.affine import affine_parts, is_rational
from spaces.symbolic.rational import vanishes
from spaces.symbolic.tracing import trace
from spaces.values import key_of
from tte import DomainError
from tte.streams import Steps

_MOST_LISTED = 2048  # variables, in one call
Counts: TypeAlias = tuple[int, ...]


class Transitions:
    """The chances of some cells, which lie in the event of their kind, and cover it unless `is_truncated`."""

    def __init__(
        self,
        rule: Rule[Any],
        seen: History[Any],
        events: Sequence[Predicate[Any]],
        cells: Sequence[Block],
        *,
        is_truncated: bool,
        may_lump: bool,
        is_listed: bool,
    ) -> None:
        self._rule, self._seen, self._events = rule, seen, events
        self.cells, self.is_truncated, self._is_listed = cells, is_truncated, is_listed
        self.members = [[index for index, cell in enumerate(cells) if cell.kind == kind] for kind in range(len(events))]
        self.is_inaccurate = False
        """Whether some chance has needed refining, as an integral or a name does."""

        counts = [variable() for _ in cells]
        traced = trace(lambda: self._chances(counts, range(len(events))), Prover(counts).decide)
        if traced is not None and any(chance.traits & HAS_SOURCE for row in traced for chance in row):
            traced = None  # a stream may have variables hidden in it
        if traced is not None and may_lump and self._is_lumpable([row[0] for row in traced], counts):
            self.members, self.is_truncated = [members[:1] for members in self.members], False
            traced = [row[:1] for row in traced]
        self._programs = [Program(row, counts, share=True) for row in traced or ()]
        self.strides = strides([x for row in traced for x in row] if traced else counts, counts)
        """What one more observation in each cell adds to a state. Equal states have equal futures."""

    @property
    def is_traced(self) -> bool:
        return bool(self._programs)

    @property
    def work(self) -> int:
        """The work of one call of `at`, at the working precision."""
        return (TRACED_CALL if self.is_traced else PLAIN_CALL) * (1 + working_precision() // 1024)

    @property
    def is_simple(self) -> bool:
        """Whether all that matters is how many observations lie in each event."""
        return not self.is_truncated and all(len(members) <= 1 for members in self.members)

    def is_affordable(self, counts: Counts) -> bool:
        history = self._history([*map(real, counts)])
        if self._is_listed:
            return history.size - self._seen.size <= _MOST_LISTED
        return self.is_traced or is_affordable(self._rule, history)

    def at(self, counts: Counts, kind: int, step_limit: int) -> Steps[list[arb]]:
        """The chance of an event and, unless it is one cell, of each of its members. Refines for `step_limit` steps."""
        bits = working_precision()
        if self._programs and any(counts):
            guard = 16 + 2 * sum(counts).bit_length()
            balls: list[arb] = at_precision(bits + guard, self._programs[kind].on_balls, *map(arb, counts))
            if all(0 < ball < 1 and ball.rel_accuracy_bits() >= bits - 8 for ball in balls):
                return balls
        (chances,) = self._chances(list(map(real, counts)), [kind])  # exact at 0 and 1, and raises the right error
        balls = []
        for chance in chances:
            self.is_inaccurate |= bool(chance.traits & HAS_SOURCE)
            balls.append(
                arb(chance.rational) if chance.rational is not None else (yield from _ball(chance, step_limit))
            )
        return balls

    def _history(self, counts: Sequence[Real]) -> History[Any]:
        groups: dict[Hashable, Group] = {}
        for cell, count in zip(self.cells, counts, strict=True):
            if count.rational != 0:
                if cell.values is not None and len(cell.values) == 1:
                    key = key_of(cell.values[0])
                    groups[key] = Repeated(cell.values[0], count + groups[key].size if key in groups else count)
                else:
                    groups[cell] = Within(cell, count)
        return History.of_groups(self._seen.observed, groups)

    def _chances(self, counts: Sequence[Real], kinds: Sequence[int]) -> list[list[Real]]:
        history = self._history(counts)
        if not self._is_listed or not any(isinstance(group, Within) for group in history.further.values()):
            return self._chances_after(history, kinds)
        return self._chances_if_listed(history, kinds)

    def _chances_if_listed(self, history: History[Any], kinds: Sequence[int]) -> list[list[Real]]:
        """The chances when the rule iterates: it gets variables, on which its answer must not depend."""
        listing, locator = stand_ins(history)
        rows = locator.run(lambda: self._chances_after(history.listed_as(listing), kinds))
        if any(chance.traits for row in rows for chance in row):
            locator.give_up()
        return rows

    def _chances_after(self, history: History[Any], kinds: Sequence[int]) -> list[list[Real]]:
        try:
            predictive = predict(self._rule, history)
            rows = []
            for kind in kinds:
                cells = [self.cells[index] for index in self.members[kind]]
                is_whole = len(cells) == 1 and not self.is_truncated
                parts = () if is_whole else (self._chance_of(cell, predictive, history) for cell in cells)
                rows.append([predictive.probability(self._events[kind]), *parts])
            return rows
        finally:
            if any(cell.question for cell in self.cells):
                raise NeedsMore

    def _chance_of(self, cell: Block, predictive: Measure[Any], history: History[Any]) -> Real:
        """The chance of a cell. A draw from a density is new, and a draw from the history is not."""
        if cell.is_new is None:
            return predictive.probability(cell.event)
        terms = []
        for share, part in parts_of(predictive):
            if not has_density(part) and not (isinstance(part, Empirical) and part.history.is_part_of(history)):
                cell.ask(Question())
            if has_density(part) == cell.is_new:
                terms.append(share * summaries.probability(part, cell.event))
        return total(terms)

    def _is_lumpable(self, chances: Sequence[Real], counts: Sequence[Real]) -> bool:
        """Whether the events' chances provably stay the same when all of an event's observations go to one cell."""
        if self.is_truncated or self.is_simple:
            return False
        moves = [
            (counts[index], real(0) if index != members[0] else total(counts[other] for other in members))
            for members in self.members
            for index in members
        ]
        try:
            return all(vanishes(x - y) for x, y in zip(chances, substitute(chances, moves), strict=True))
        except DomainError:
            return False


def _ball(chance: Real, step_limit: int) -> Steps[arb]:
    bits, steps = working_precision(), step_limit if chance.traits & HAS_SOURCE else 6
    known = yield from narrow(chance, power_of_two(-bits), steps=steps, max_precision=4 * bits + 1024)
    return known.meet(UNIT).ball()


def strides(outputs: Sequence[Real], counts: Sequence[Real]) -> list[Counts]:
    """What one more of each count adds to the state: the values of the linear forms through which a rule reads counts.

    Histories in equal states get equal predictions, now and ever after, so they can be merged.
    """
    width, parts = len(counts), affine_parts(outputs, counts, is_rational)
    rows, rank = fmpq_mat(len(parts), width, [slope.rational or 0 for part in parts for slope in part]).rref()
    whole = rows.numer_denom()[0].tolist()[:rank]
    return [tuple(int(row[column]) for row in whole) for column in range(width)]
