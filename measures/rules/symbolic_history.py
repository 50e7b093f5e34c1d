"""Observations that are known only in part, on which a rule is run to learn what it does on many histories at once.

`Within` is "so many observations, known only to lie in this cell": it answers what the cell settles, and asks for the
cell to be split otherwise. `Unknown` is "so many observations": it answers every question with a variable.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NoReturn

from attrs import define, field, frozen

from measures.rules.cache_keys import question_key, tells_numbers_apart
from measures.rules.groups import Group, Multiset, Observed, Statistic
from spaces import Real, Region, real
from spaces.events import Predicate
from spaces.exact.deciding import noticed
from spaces.exact.number import variable
from spaces.symbolic.rational import as_rational_functions
from tte import Undecided


class NeedsMore(BaseException):
    """The rule asked what a cell leaves open. Not an `Exception`, so that `except Exception` lets it through."""


@frozen
class Doubt:
    """What was asked: about an event, which observations are new, for a list of them, or else their values."""

    event: Predicate[Any] | None = None
    novelty: bool = False
    listing: bool = False


@define(eq=False)
class Block:
    """A set of possible observations, within the event of one `kind`."""

    kind: int
    event: Predicate[Any]
    values: tuple[Any, ...] | None = None  # all of those that can occur, if they are finitely many
    is_new: bool | None = None  # whether it holds only first sightings, or only repeats
    given: Sequence[tuple[Predicate[Any], bool]] = ()  # events that are known to hold all of it, or none
    evaluate: "Callable[[Block, Statistic], Real] | None" = None  # finds a function's one value on the cell, or asks
    settled: dict[Hashable, bool] = field(factory=dict, init=False)  # and those found to
    doubt: Doubt | None = None  # kept here too, in case the rule swallows the signal

    def lies_in(self, event: Predicate[Any]) -> bool:
        for other, holds in self.given:
            if event is other:
                return holds
        key = question_key(event)
        if (answer := self.settled.get(key)) is None:
            if self.values is not None:
                answers = {bool(event(value)) for value in self.values}
            elif isinstance(event, Region) and isinstance(self.event, Region):
                answers = {side is event for side in (event, ~event) if any((self.event & side).pieces)}
            elif self.evaluate and not tells_numbers_apart(event):
                answers = {bool(self.evaluate(self, lambda x: int(bool(event(x)))))}
            else:
                answers = set()
            if len(answers) != 1:
                self.ask(Doubt(event))
            answer = answers.pop()
            if key is not None:
                self.settled[key] = answer
        return answer

    def ask(self, doubt: Doubt) -> NoReturn:
        self.doubt = doubt
        raise NeedsMore


@frozen(eq=False)
class Within:
    cell: Block
    size: Real

    def count(self, event: Predicate[Any]) -> Real:
        return self.size if self.size.rational != 0 and self.cell.lies_in(event) else real(0)

    def sum(self, statistic: Statistic) -> Real:
        if self.size.rational == 0:
            return self.size
        if self.cell.values is not None or self.cell.evaluate is None or tells_numbers_apart(statistic):
            self.cell.ask(Doubt())
        return self.size * self.cell.evaluate(self.cell, statistic)

    def tally(self) -> Multiset:
        return () if self.size.rational == 0 else self.cell.ask(Doubt(listing=True))

    def sightings(self, earlier: Observed) -> tuple[Group, Group]:
        if self.cell.is_new is None and self.size.rational != 0:
            self.cell.ask(Doubt(novelty=True))
        empty = Within(self.cell, real(0))
        return (self, empty) if self.cell.is_new else (empty, self)


class Unknown:
    """Any observations at all. Equal questions get the same variable."""

    def __init__(self, size: Real, is_new: bool | None = None, *, are_numbers: bool) -> None:
        self.size, self.is_new, self._are_numbers = size, is_new, are_numbers
        self.counts: dict[Hashable, Real] = {}
        self.power_sums: dict[int, Real] = {}

    def count(self, event: Predicate[Any]) -> Real:
        key = question_key(event, (int, Real) if self._are_numbers else (object,))
        return self.counts.setdefault(object() if key is None else key, variable())

    def sum(self, statistic: Statistic) -> Real:
        """A polynomial goes through the sums of powers, so that it does not matter how it was spelled."""
        if not self._are_numbers or tells_numbers_apart(statistic):
            _give_up()  # a variable would quietly differ from every label
        x = variable()
        algebra = as_rational_functions([real(statistic(x))], first=[x])
        if algebra is None or algebra.divisors or any(other.has_variables for other in algebra.generators[1:]):
            _give_up()
        total = real(0)
        for (power, *others), coefficient in algebra.ratios[0].top.terms():
            term = real(coefficient) * (self.power_sums.setdefault(int(power), variable()) if power else self.size)
            for constant, exponent in zip(algebra.generators[1:], others, strict=True):
                term *= constant ** int(exponent)
            total += term
        return total

    def tally(self) -> Multiset:
        _give_up()

    def sightings(self, earlier: Observed) -> tuple[Group, Group]:
        if self.is_new is None:
            _give_up()
        empty = Within(Block(0, lambda _: False), real(0))
        return (self, empty) if self.is_new else (empty, self)


def _give_up() -> NoReturn:
    raise noticed(Undecided("nothing is known of these observations"))
