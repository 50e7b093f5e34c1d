"""The paper's proof of Lemma 2. The tapes that have k given bits have probability 2^−k, so tabulating what a random
variable's name says of them bounds the mass of every open set from below.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import islice
from typing import Any

from attrs import frozen

from measures.names.cells import Clause
from measures.names.finite_tape import Address
from measures.names.lower_mass import CODES_PER_EFFORT, Stepwise
from measures.names.mass_facts import apart, carried, covers, is_nothing
from measures.names.variable_space import Bits, NamedVariable, Yields
from spaces.opens import Open
from spaces.products import Sequences
from tte.errors import InvalidName
from tte.space import Space
from tte.streams import Steps


@frozen(eq=False)
class _Row:
    """The tapes with some `depth` bits: an open set that holds their values, and the two rows with one more bit."""

    depth: int
    values: Open[Any, Any]
    halves: list["_Row"]


class Tabulated(Stepwise):
    """The law of a random variable that is known by its name."""

    def __init__(self, variable: NamedVariable[Any], *, space_is_inferred: bool = False) -> None:
        self._variable, self.space_is_inferred = variable, space_is_inferred
        self._table = 0, _Row(0, Open(variable.space, ((),)), [])

    @property
    def space(self) -> Space[Any, Any]:
        return self._variable.space

    def weigh(self, open_set: Open[Any, Any], effort: int) -> Steps[Fraction]:
        if self._table[0] < effort:
            effort = max(effort, self._table[0] * 5 // 4)
            facts: list[Yields] = []
            for position, news in enumerate(islice(self._variable.facts, CODES_PER_EFFORT * effort)):
                facts += news
                if position % 16 == 0 and position > CODES_PER_EFFORT * self._table[0]:
                    yield
            self._table = effort, (yield from self._tabulate(facts))
        open_set, total, rows = carried(open_set, self.space, effort), Fraction(0), [self._table[1]]
        for count, row in enumerate(rows, 1):
            if covers(open_set, row.values):
                total += Fraction(1, 1 << row.depth)
            elif not apart(open_set, row.values):
                rows += row.halves
            if count % 1024 == 0:
                yield
        return total

    def points_told(self) -> Iterable[Any]:
        rows = [self._table[1]]
        for row in rows:
            rows += row.halves
        told = (element for row in rows for element in row.values.clauses[0])
        if isinstance(self.space, Sequences):
            told = (term for cylinder in told for _, term in cylinder.constraints())
        return dict.fromkeys(told)

    def _tabulate(self, facts: Sequence[Yields]) -> Steps[_Row]:
        """Split the tapes on the bit that most facts wait for. Those that wait for none hold on the whole row."""
        top: list[_Row] = []
        told = [(fact.bits, fact.element) for fact in facts if not self.space.is_everything(fact.element)]
        pending: list[tuple[list[_Row], int, Clause, list[tuple[Bits, Any]]]] = [(top, 0, (), told)]
        for count, (siblings, depth, clause, waiting) in enumerate(pending, 1):
            for element in (element for bits, element in waiting if not bits):
                if not any(self.space.includes(element, known) for known in clause):
                    clause = (*(known for known in clause if not self.space.includes(known, element)), element)
            siblings.append(row := _Row(depth, Open(self.space, (clause,)), []))
            if is_nothing(row.values):
                raise InvalidName(f"the stream names no random variable: on some tapes its value is in all of {clause}")
            waiting = [(bits, element) for bits, element in waiting if bits]
            if waiting and len(pending) < 8 * len(facts):
                ((address, _),) = Counter(bits[0][0] for bits, _ in waiting).most_common(1)
                pending += ((row.halves, depth + 1, clause, _given(waiting, address, bit)) for bit in (0, 1))
            if count % 64 == 0:
                yield
        return top[0]

    def __repr__(self) -> str:
        return "the law of a random variable, tabulated from its name"


def _given(waiting: Sequence[tuple[Bits, Any]], address: Address, bit: int) -> list[tuple[Bits, Any]]:
    return [
        (tuple(entry for entry in bits if entry[0] != address), element)
        for bits, element in waiting
        if (address, 1 - bit) not in bits
    ]
