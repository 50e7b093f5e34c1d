"""Observations that are known only in part, on which a rule is run to learn what it does on many histories at once.

`Within` is "so many observations, known only to lie in this cell": it answers what the cell settles, and asks for the
cell to be split otherwise. `Unknown` is "so many observations": it answers every question with a variable.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NoReturn, TypeVar

from attrs import define, field, frozen

from measures.rules.groups import Group, Multiset, Observed, Statistic, question_key, tells_numbers_apart, whole
from measures.rules.history import History
from spaces import Numeric, Real, Region, above, below, real
from spaces.events import EVERYWHERE, NOWHERE, Predicate, Span
from spaces.exact.deciding import noticed
from spaces.exact.graph import Symbol, symbol_of
from spaces.exact.number import variable
from spaces.symbolic.affine import affine_form
from spaces.symbolic.rational import as_rational_functions
from spaces.symbolic.tracing import trace
from tte import Undecided

Result = TypeVar("Result")
_MOST_PIECES = 64


class NeedsMore(BaseException):
    """The rule asked what a cell leaves open. Not an `Exception`, so that `except Exception` lets it through."""


@frozen
class Question:
    """What a rule asked of a cell: about an event, which observations are new, for a list, or else their values."""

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
    question: Question | None = None  # kept here too, in case the rule swallows the signal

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
                self.ask(Question(event))
            answer = answers.pop()
            if key is not None:
                self.settled[key] = answer
        return answer

    def ask(self, question: Question) -> NoReturn:
        self.question = question
        raise NeedsMore


@frozen(eq=False)
class Within:
    """So many observations, known only to lie in a cell."""

    cell: Block
    size: Real

    def count(self, event: Predicate[Any]) -> Real:
        return self.size if self.size.rational != 0 and self.cell.lies_in(event) else real(0)

    def sum(self, statistic: Statistic) -> Real:
        if self.size.rational == 0:
            return self.size
        if self.cell.values is not None or self.cell.evaluate is None or tells_numbers_apart(statistic):
            self.cell.ask(Question())
        return self.size * self.cell.evaluate(self.cell, statistic)

    def tally(self) -> Multiset:
        return () if self.size.rational == 0 else self.cell.ask(Question(listing=True))

    def sightings(self, earlier: Observed) -> tuple[Group, Group]:
        if self.cell.is_new is None and self.size.rational != 0:
            self.cell.ask(Question(novelty=True))
        empty = Within(self.cell, real(0))
        return (self, empty) if self.cell.is_new else (empty, self)


class Unknown:
    """So many observations, of which nothing is known. Equal questions get the same variable."""

    def __init__(self, size: Real, is_new: bool | None = None, *, are_numbers: bool) -> None:
        self.size, self.is_new, self._are_numbers = size, is_new, are_numbers
        self.counts: dict[Hashable, Real] = {}
        self.power_sums: dict[int, Real] = {}

    def count(self, event: Predicate[Any]) -> Real:
        key = question_key(event, (int, Real) if self._are_numbers else (object,))
        return self.counts.setdefault(object() if key is None else key, variable())

    def sum(self, statistic: Statistic) -> Real:
        """The sum of a polynomial, through the sums of powers, so that it does not matter how it was spelled."""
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


@frozen
class Locator:
    """A tracer for numbers of which only the cell is known. It raises `NeedsMore` at what no cell settles."""

    cells: Mapping[Symbol, Block]

    def run(self, work: Callable[[], Result]) -> Result:
        if (result := trace(work, self._decide)) is None:
            self.give_up()
        if any(cell.question for cell in set(self.cells.values())):
            raise NeedsMore
        return result

    def _decide(self, margin: Real) -> bool | None:
        form = affine_form(margin)
        if form is None or len(form.coefficients) != 1 or not form.coefficients.keys() <= self.cells.keys():
            return None
        ((key, slope),) = form.coefficients.items()
        cut = -form.constant / slope
        return self.cells[key].lies_in(above(cut) if slope > 0 else below(cut))

    def give_up(self) -> NoReturn:
        next(iter(self.cells.values())).ask(Question())


def value_on(cell: Block, function: Callable[[Any], Numeric]) -> Real:
    """The one value that a function takes on a cell of reals, as an indicator does. Else the cell gets a question."""
    locator = Locator({symbol_of(x := variable()): cell})
    value = locator.run(lambda: real(function(x)))
    return locator.give_up() if value.traits else value


def stand_ins(history: History[Any]) -> tuple[list[Any], Locator]:
    """A list that stands for the history's own, in order, whatever its partly known observations are.

    These may fall anywhere among the known values of their cell, or tie with them. So each place in the list that
    belongs to the cell gets a variable, the places of known values included.
    """
    unknown = [group for group in history.further.values() if isinstance(group, Within)]
    others = {key: group for key, group in history.further.items() if not isinstance(group, Within)}
    known, covered, places = History.of_groups(history.observed, others), NOWHERE, []
    for group in unknown:
        region = group.cell.event
        if not isinstance(region, Region) or _meet(covered, region):
            group.cell.ask(Question())
        first, *later = region.spans()
        if later:
            group.cell.ask(Question(_left_of(later[0])))
        covered |= region
        places.append((group, region, _left_of(first)))
    listing, cells = list(known), {}
    places = sorted(places, key=lambda place: sum(_meet(place[2], region) for _, region, _ in places))
    for group, region, left in reversed(places):  # from the right, so that the places still to come stay put
        start, inside = whole(known.count(left)), whole(known.count(region))
        listing[start : start + inside] = values = [variable() for _ in range(inside + whole(group.size))]
        cells.update(dict.fromkeys(map(symbol_of, values), group.cell))
    return listing, Locator(cells)


def _left_of(span: Span) -> Region:
    return NOWHERE if span.low is None else below(span.low) if span.has_low else ~above(span.low)


def _meet(first: Region, second: Region) -> bool:
    return any((first & second).pieces)


def as_region(predicate: Predicate[Any]) -> Region | None:
    """The set of reals on which a predicate holds, if all it does is compare them with a few constants.

    >>> as_region(lambda x: 1 <= 2 * x < 3 or x == 7)
    [1/2, 3/2) | [7, 7]
    """
    if tells_numbers_apart(predicate):
        return None
    found, pieces = NOWHERE, [EVERYWHERE]
    for _ in range(2 * _MOST_PIECES):
        if not pieces:
            return found
        cell = Block(0, piece := pieces.pop())
        try:
            found |= piece if value_on(cell, lambda x: int(bool(predicate(x)))) else NOWHERE
        except NeedsMore:
            if cell.question is None or not isinstance(side := cell.question.event, Region):
                return None
            pieces += (piece & side, piece & ~side)
    return None
