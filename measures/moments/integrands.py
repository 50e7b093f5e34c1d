"""A user's function of θ, traced once: a formula for each way that its comparisons can go."""

from collections.abc import Callable, Iterator
from functools import reduce

from spaces.exact.evaluators import Program
from spaces.exact.intervals import Interval
from spaces.exact.number import Numeric, Real, real, variable


class Integrand:
    def __init__(self, function: Callable[[Real], Numeric]) -> None:
        self.unknown = variable()
        traced = [((), function(self.unknown))]
        self.values = [real(value) for _, value in traced]
        self._branches = [
            ([Program([guard.margin], [self.unknown]) for guard in guards], Program([value], [self.unknown]))
            for (guards, _), value in zip(traced, self.values, strict=True)
        ]
        programs = (program for guards, value in self._branches for program in (*guards, value))
        self.constants = list(dict.fromkeys(source for program in programs for source in program.sources))

    def _possible_on(self, cell: Interval) -> Iterator[Program]:
        for guards, value in self._branches:
            if not any(guard.on_intervals(cell)[0].hi < 0 for guard in guards):
                yield value

    def on_interval(self, cell: Interval) -> Interval:
        return reduce(Interval.hull, (value.on_intervals(cell)[0] for value in self._possible_on(cell)))

    def program_on(self, cell: Interval) -> Program | None:
        """The one formula that holds on all of the cell, if there is one."""
        first, *others = self._possible_on(cell)
        return None if others else first
