"""Running a function on numbers of which only the cell is known: the cell settles a comparison with a constant."""

from collections.abc import Callable, Mapping
from typing import Any, NoReturn, TypeVar

from attrs import frozen

from measures.integration.linear import affine_form
from measures.prediction.partial import Cell, Doubt, NeedsMore
from spaces import Region, above, below
from spaces.events import EVERYWHERE, NOWHERE, Predicate
from spaces.exact.deciding import judged_by
from spaces.exact.graph import Node
from spaces.exact.number import as_real, variable

Result = TypeVar("Result")

_MOST_PIECES = 64


@frozen
class Locator:
    """A judge. It leaves a doubt on a cell, and raises `NeedsMore`, at any question that the cells do not settle."""

    cells: Mapping[int, Cell]
    """By the `id` of each variable."""

    def run(self, work: Callable[[], Result]) -> Result:
        try:
            result = judged_by(self, work)
        except Exception:
            self.give_up()
        if any(cell.doubt for cell in set(self.cells.values())):
            raise NeedsMore
        return result

    def is_positive(self, margin: Node) -> bool:
        form = affine_form(as_real(margin))
        if form is None or len(form.coefficients) != 1 or not form.coefficients.keys() <= self.cells.keys():
            self.give_up()
        ((key, slope),) = form.coefficients.items()
        cut = -form.constant / slope
        return self.cells[key].lies_in(above(cut) if slope > 0 else below(cut))

    def notice(self, error: Exception) -> None:
        self.give_up()

    def give_up(self) -> NoReturn:
        next(iter(self.cells.values())).ask(Doubt())


def as_region(predicate: Predicate[Any]) -> Region | None:
    """The set of reals on which a predicate holds, if all it does is compare them with a few constants.

    >>> as_region(lambda x: 1 <= 2 * x < 3 or x == 7)
    [1/2, 3/2) | [7, 7]
    """
    x, found, pieces = variable(), NOWHERE, [EVERYWHERE]
    for _ in range(2 * _MOST_PIECES):
        if not pieces:
            return found
        cell = Cell(0, piece := pieces.pop())
        try:
            found |= piece if Locator({id(x): cell}).run(lambda: bool(predicate(x))) else NOWHERE
        except NeedsMore:
            if cell.doubt is None or not isinstance(side := cell.doubt.event, Region):
                return None
            pieces += (piece & side, piece & ~side)
    return None
