"""A measure that is nothing but a name: it reads more facts as effort grows, and its ledger combines them."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from measures.names.lower_mass import CODES_PER_EFFORT, Stepwise
from measures.names.mass_facts import MassAbove, carried, is_everything
from measures.names.packing_bounds import ledger_for
from spaces.opens import Open
from tte.errors import InvalidName
from tte.names import Facts
from tte.space import Space
from tte.streams import Steps
from tte.turns import in_turn

_CODES_PER_STEP = 16


class Named(Stepwise):
    """The measure that some facts describe."""

    def __init__(self, space: Space[Any, Any], facts: Facts[MassAbove]) -> None:
        self._space, self._facts = space, facts
        self._ledger = ledger_for(space)
        self._read, self.is_partial = 0, facts.is_partial
        self._answers: dict[Open[Any, Any], Fraction] | None = {}  # None while the latest facts are unchecked

    @property
    def space(self) -> Space[Any, Any]:
        return self._space

    def weigh(self, open_set: Open[Any, Any], effort: int) -> Steps[Fraction]:
        while self._read < CODES_PER_EFFORT * effort and in_turn(self._read_one):
            if self._read % _CODES_PER_STEP == 0:
                yield
        return in_turn(self._answer, carried(open_set, self._space, effort))

    def _answer(self, open_set: Open[Any, Any]) -> Fraction:
        if self._answers is None:
            self._check()
            self._answers = {}
        if open_set not in self._answers:
            self._answers[open_set] = Fraction(1) if is_everything(open_set) else self._ledger.lower(open_set)
        return self._answers[open_set]

    def points_told(self) -> Iterable[Any]:
        return self._ledger.elements()

    def _read_one(self) -> bool:
        news = self._facts.at(self._read)
        for fact in news or ():
            if fact.is_impossible:
                raise InvalidName(f"the stream names no probability measure: it says {fact}")
            if fact.bound > 0:
                self._answers = None
                self._ledger.add(fact)
        self._read += news is not None
        self.is_partial |= news is None
        return news is not None

    def _check(self) -> None:
        packing = self._ledger.packing(Open(self._space, ((),)))
        if packing.mass >= 1:
            witness = sorted(packing.facts(), key=lambda fact: -fact.bound)
            rest = f", and {len(witness) - 6} more" if len(witness) > 6 else ""
            raise InvalidName(
                f"the stream names no probability measure: disjoint sets have a total mass above "
                f"{float(packing.mass):.6g}, as it says {', '.join(map(repr, witness[:6]))}{rest}"
            )

    def __repr__(self) -> str:
        return f"known by a name, of which {self._read} codes are read"
