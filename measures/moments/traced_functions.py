"""A user's function of θ, traced once: a formula for each way that its comparisons can go."""

from collections.abc import Sequence
from functools import reduce

from flint import fmpq

from spaces.exact.evaluators import Program
from spaces.exact.intervals import WHOLE_LINE, Interval, up
from spaces.exact.number import Real
from spaces.numerics.formulas import Formulas
from spaces.numerics.growth import range_near
from spaces.symbolic.tracing import Branch
from tte.errors import DomainError


def formulas(branches: Sequence[Branch[Real]]) -> list[Real]:
    return [number for guards, value, _ in branches for number in (value, *(guard.margin for guard in guards))]


class TracedFunction:
    def __init__(self, unknown: Real, branches: Sequence[Branch[Real]]) -> None:
        self.has_branches = len(branches) > 1
        self.is_step = not any(branch.value.has_variables for branch in branches)
        self._branches = [
            (
                [(Program([guard.margin], [unknown]), guard.strict) for guard in guards],
                Program([value], [unknown]),
                Formulas([value], [unknown]),
            )
            for guards, value, _ in branches
        ]
        self.constants = Program(formulas(branches), [unknown]).sources

    def _possible_on(self, cell: Interval) -> list[tuple[Program, Interval]]:
        """A formula that is defined nowhere on the cell counts as unbounded, until smaller cells rule it out."""
        possible, failures = [], []
        for guards, value, formula in self._branches:
            margins = ((guard.on_intervals(cell)[0].hi, strict) for guard, strict in guards)
            try:
                if all(margin > 0 if strict else margin >= 0 for margin, strict in margins):
                    possible.append((value, _values(value, formula, cell)))
            except DomainError as error:
                failures.append(error)
                possible.append((value, WHOLE_LINE))
        if len(possible) == len(failures):
            raise failures[0] if failures else DomainError(f"the function is not defined on {cell.enclosure()}")
        return possible

    def on_interval(self, cell: Interval) -> Interval:
        return reduce(Interval.hull, (values for _, values in self._possible_on(cell)))

    def program_on(self, cell: Interval) -> Program | None:
        """The one formula that holds on all of the cell, if there is one."""
        if not self.has_branches:
            return self._branches[0][1]
        (first, _), *others = self._possible_on(cell)
        return None if others else first


def _values(program: Program, formula: Formulas, cell: Interval) -> Interval:
    (values,) = program.on_intervals(cell)
    for end, reach in enumerate((cell.hi, up(1 - cell.lo))):
        if not values.is_bounded and cell[end] == end and 2**-4096 < reach <= 0.25:
            return values.meet(range_near(formula, fmpq(end), (1 - 2 * end) * reach.fmpq()))
    return values
