"""Lemma 3 on any space at all: a sample whose facts are told one by one, each to as many tapes as the measure allows.

At each stage the tapes are shared among finitely many clauses, which hold what has been told on them. By Hall's
theorem, some point with the law μ lies in the clause of every tape just if any clauses K together have a share of at
most μ(∪K). To tell one more element e, a share moves from a clause c to c ∩ e, as far as the lower bounds on μ keep
that so. While less than μ(e) has been told e, some such move is possible. So in the limit each element is told with
its full probability, and only where it is true: the facts are almost surely the name of a point with the law μ.

Which tapes get which facts depends on the order in which bounds arrive. It must: already on two copies of Sierpiński
space, no choice of samplers is monotone in the measure. So a `Coupling` makes the choice once, and keeps it.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import count, islice
from typing import Any, NamedTuple, TypeAlias

from more_itertools import powerset

from measures.names.cells import Clause
from measures.names.lower_mass import MOST_EFFORT
from measures.names.mass_facts import within
from spaces.opens import Open
from tte.space import Space
from tte.streams import Steps

Weigh: TypeAlias = Callable[[Open[Any, Any], int], Steps[Fraction]]


class Move(NamedTuple):
    """With this chance, a step of the coupling tells the element to a tape at `source`, which moves to `target`."""

    source: Clause
    target: Clause
    element: Any
    chance: Fraction


class Coupling:
    def __init__(self, space: Space[Any, Any], weigh: Weigh) -> None:
        self._space, self._weigh = space, weigh
        # Replaced together, so that an interrupt leaves them in step.
        self._state: tuple[tuple[Move, ...], dict[Clause, Fraction]] = (), {(): Fraction(1)}
        self._queries = 0

    @property
    def moves(self) -> Sequence[Move]:
        return self._state[0]

    def grow(self) -> Iterator[None]:
        """Add moves forever. Each round tells more elements, and each more nearly to its full probability."""
        for level in count(2):
            seen = set()
            for element in islice(self._space.subbasis(), 4**level):
                if element not in seen:
                    seen.add(element)
                    yield from self._tell(element, level)
                yield

    def _tell(self, element: Any, level: int) -> Steps[None]:
        """Tell one element. Nothing else is told meanwhile, so the same sets are weighed ever better."""
        goal = (yield from self._lower([(element,)], level, 0)) - Fraction(1, 1 << level)
        for step_limit in count():
            untold = {c: share for c, share in self._state[1].items() if not within(self._space, c, (element,))}
            if 1 - sum(untold.values()) >= goal:
                return
            for source in untold:
                yield from self._move(source, element, level, step_limit)

    def _move(self, source: Clause, element: Any, level: int, step_limit: int) -> Steps[None]:
        """Make one move. Only sets with the target and without the source gain; the tightest hold all their clauses."""
        space, (moves, shares) = self._space, self._state
        target = (*(known for known in source if not space.includes(known, element)), element)
        inside = [clause for clause in shares if within(space, clause, target)]
        others = [clause for clause in shares if clause not in inside and not within(space, source, clause)]
        amount = shares[source]
        for chosen in powerset(others):
            union = [target, *chosen]
            held = sum(shares[clause] for clause in (*inside, *chosen))
            if (amount := min(amount, (yield from self._lower(union, level, step_limit)) - held)) <= 0:
                return
        after = {**shares, source: shares[source] - amount, target: shares.get(target, 0) + amount}
        move = Move(source, target, element, amount / shares[source])
        self._state = (*moves, move), {clause: share for clause, share in after.items() if share}

    def _lower(self, union: Sequence[Clause], level: int, step_limit: int) -> Steps[Fraction]:
        """A lower bound on the mass, on a coarse grid, so that the reader of a name asks what its writer did."""
        self._queries += 1
        effort = min(8 << self._queries.bit_length() + step_limit, MOST_EFFORT)
        outermost = [c for c in union if not any(self._is_strictly_within(c, other) for other in union)]
        mass = yield from self._weigh(Open(self._space, tuple(outermost)), effort)
        yield
        grid = 4 << level + step_limit
        return Fraction(max(math.ceil(mass * grid) - 1, 0), grid)

    def _is_strictly_within(self, inner: Clause, outer: Clause) -> bool:
        return within(self._space, inner, outer) and not within(self._space, outer, inner)
