"""The useful facts about a measure, which its name lists ahead of all the others."""

import math
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice, product
from typing import Any

from measures.names.cells import MARGIN, SHIFT, Cell, Clause, Visit, has_cells, heaviest_first, sequence_cells, whole
from measures.names.coupling import Coupling
from measures.names.lower_mass import Stepwise, share_of, term_cells, weigh
from measures.names.mass_facts import MassAbove
from measures.valuation import HasAtoms, Valuation
from spaces.discrete import Discrete, Finite
from spaces.opens import Open
from spaces.products import Cylinder, Sequences
from spaces.real_line import OpenInterval, RealLine
from tte.errors import Undecided
from tte.space import Space
from tte.streams import Steps


class Description:
    """One round of a measure's name: the masses of its heaviest cells, the first of them to the most digits."""

    def __init__(self, space: Space[Any, Any], valuation: Valuation, effort: int) -> None:
        self._space, self._valuation, self._effort = space, valuation, effort
        self._told: dict[tuple[Clause, ...], Fraction] = {}

    def facts(self, measures_on: Space[Any, Any] | None) -> Iterator[MassAbove | None]:
        """`measures_on` is S if the measure is one on P(S)."""
        atoms = self._valuation.atoms() if isinstance(self._valuation, HasAtoms) else None
        for atom, _ in islice(atoms or (), self._effort):  # they may lie far down the tree
            for element in self._space.describe(atom, self._effort.bit_length() ** 2):
                if element is not None:
                    yield from self._tell((element,))
        if isinstance(self._valuation, Stepwise) and isinstance(self._space, Discrete):
            for point in islice(self._valuation.points_told(), self._effort):
                yield from self._tell((point,))
        if measures_on is not None and has_cells(measures_on):
            yield from self._single_masses(measures_on)
        if isinstance(self._space, Sequences):
            yield from self._runs(self._space.base)
        if has_cells(self._space):
            root = whole(self._space, SHIFT, _margin(self._space))
            if isinstance(self._space, Sequences):
                root = sequence_cells(term_cells(self._valuation, self._space.base, SHIFT, MARGIN))
            # The cells of an infinite-dimensional space of measures are costly, and tell little until they are many.
            is_vast = measures_on is not None and not isinstance(measures_on, Finite)
            visits = self._effort.bit_length() if is_vast else self._effort
            yield from heaviest_first(root, Visit(Fraction(1), 1, None), self._visit, visits)
        else:
            for element in islice(self._space.subbasis(), self._effort):
                yield from self._tell((element,))
            yield from self._unions()

    def _unions(self) -> Iterator[MassAbove | None]:
        """The sets that Lemma 3 is going to ask about, on a space without cells."""
        facts: list[MassAbove | None] = []

        def noted(open_set: Open[Any, Any], _: int) -> Steps[Fraction]:
            for fact in self._tell(*open_set.clauses):
                facts.append(fact)
                yield
            return self._told[open_set.clauses]

        for _ in islice(Coupling(self._space, noted).grow(), 2 * self._effort):
            yield facts.pop() if facts else None

    def _runs(self, base: Space[Any, Any]) -> Iterator[MassAbove | None]:
        """Facts on how long a sequence's terms stay in one set. These are the moments that Theorem 3 needs."""
        reach = 2 * math.isqrt(self._effort)
        likely: list[Any] = []

        def visit(cell: Cell, _: None) -> Generator[MassAbove | None, None, Visit]:
            if mass := (yield from self._tell((Cylinder(cell.elements),))):
                likely.extend(cell.elements)
            return Visit(mass, 1, None)

        if isinstance(base, (Discrete, RealLine)):
            root = term_cells(self._valuation, base, Fraction(0), Fraction(0))
            yield from heaviest_first(root, Visit(Fraction(1), 1, None), visit, reach // 4)
        cuts = dict.fromkeys(cell.high for cell in likely if isinstance(base, RealLine) and cell.high < math.inf)
        halves = [(OpenInterval(-math.inf, cut), OpenInterval(cut, math.inf)) for cut in cuts]
        for parts in halves if isinstance(base, RealLine) else [likely]:
            for word in islice(product(parts, repeat=3), 4 * reach):  # runs alone would not show that order matters
                yield from self._tell((Cylinder(word),))
            for part in parts[: self._effort.bit_length()]:
                yield from self._run_in(part, parts, reach)

    def _run_in(self, part: Any, parts: Sequence[Any], reach: int) -> Iterator[MassAbove | None]:
        """Facts on runs in one part, until the parts leave too much unaccounted for to make a moment of use."""
        before, bits = Fraction(1), 3 * reach + 16  # each further moment costs about 2.5 bits of all the others
        for length in range(reach):
            after = {}
            for last in parts:
                after[last] = yield from self._tell((Cylinder((*[part] * length, last)),), least=bits)
            if not 0 < after[part] < before or before - sum(after.values()) > Fraction(1, 4**length):
                return
            before = after[part]

    def _single_masses(self, base: Space[Any, Any]) -> Iterator[MassAbove | None]:
        """Facts on the tails of ν(A), for a law on measures, whose cells reach them only after many others."""
        steps = 2 + math.isqrt(self._effort) // 2

        def tails(open_set: Open[Any, Any]) -> Generator[MassAbove | None, None, Fraction]:
            """Also a lower bound on the mean of ν(open_set)."""
            total = Fraction(0)
            for step in range(1, steps):
                if not (tail := (yield from self._tell((MassAbove(open_set, Fraction(step, steps)),)))):
                    break
                total += tail
            return total / steps

        def visit(cell: Cell, _: None) -> Generator[MassAbove | None, None, Visit]:
            mean = yield from tails(cell.as_open(base))
            for side in _sides(cell.elements):
                yield from tails(Open.union(base, (side,)))
            if isinstance(base, Finite):
                yield from tails(Open.union(base, (label for label in base.labels if (label,) != cell.elements)))
            return Visit(mean, 1, None)

        return heaviest_first(whole(base, Fraction(0), _margin(base)), Visit(Fraction(1), 1, None), visit, steps)

    def _visit(self, cell: Cell, _: None) -> Generator[MassAbove | None, None, Visit]:
        mass = yield from self._tell(cell.elements)
        for element in _sides(cell.elements) if mass else ():
            yield from self._tell((element,))
        return Visit(mass, 1, None)

    def _tell(self, *clauses: Clause, least: int = 0) -> Generator[MassAbove | None, None, Fraction]:
        if clauses not in self._told:
            effort = max(share_of(self._effort, 1 + len(self._told)), least)
            open_set = Open(self._space, clauses)
            mass = Fraction(0)
            with suppress(Undecided):  # the measure is itself known only in part
                mass = yield from weigh(self._valuation, open_set, effort)
            self._told[clauses] = mass
            yield MassAbove(open_set, Fraction(math.ceil(mass * (1 << effort)) - 1, 1 << effort)) if mass > 0 else None
        return self._told[clauses]


def _margin(space: Space[Any, Any]) -> Fraction:
    """The margin of a space's cells. It is zero on the line, where facts are combined whatever their ends."""
    return Fraction(0) if isinstance(space, RealLine) else MARGIN


def _sides(clause: Clause) -> Iterable[Any]:
    """The half-spaces that meet in a cell. The mass of one is a single fact, where a sum of cells adds their errors."""
    if len(clause) == 1 and isinstance(interval := clause[0], OpenInterval):
        return OpenInterval(-math.inf, interval.high), OpenInterval(interval.low, math.inf)
    return clause
