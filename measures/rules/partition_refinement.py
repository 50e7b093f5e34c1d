"""Running a function on numbers of which only the cell is known: the cell settles a comparison with a constant."""

from collections.abc import Callable, Mapping
from typing import Any, NoReturn, TypeVar

from attrs import frozen

from measures.rules.cache_keys import tells_numbers_apart
from measures.rules.groups import whole
from measures.rules.history import History
from measures.rules.symbolic_history import Block, Doubt, NeedsMore, Within
from spaces import Numeric, Real, Region, above, below, real
from spaces.events import EVERYWHERE, NOWHERE, Predicate, Span
from spaces.exact.graph import Symbol, symbol_of
from spaces.exact.number import variable
from spaces.symbolic.affine import affine_form
from spaces.symbolic.tracing import trace

Result = TypeVar("Result")

_MOST_PIECES = 64


@frozen
class Locator:
    """Traces on cells. At any question that they do not settle, it leaves a doubt on one and raises `NeedsMore`."""

    cells: Mapping[Symbol, Block]

    def run(self, work: Callable[[], Result]) -> Result:
        if (result := trace(work, self._decide)) is None:
            self.give_up()
        if any(cell.doubt for cell in set(self.cells.values())):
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
        next(iter(self.cells.values())).ask(Doubt())


def value_on(cell: Block, function: Callable[[Any], Numeric]) -> Real:
    """The one value that a function takes on a cell of reals, as an indicator does. Else the cell gets a doubt."""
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
            group.cell.ask(Doubt())
        first, *later = region.spans()
        if later:
            group.cell.ask(Doubt(_left_of(later[0])))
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
            if cell.doubt is None or not isinstance(side := cell.doubt.event, Region):
                return None
            pieces += (piece & side, piece & ~side)
    return None
