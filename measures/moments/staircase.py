"""The expectation of any function, between those of a step function below it and one above.

Summation by parts turns each into values of the distribution function at the edges of the steps. The steps are
closed cells, so an atom on an edge may be counted on either side, and it costs only the jump there.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from flint import arb, fmpq

from measures.moments.distribution import Bracket, Distribution
from spaces.exact.intervals import INFINITY, MINUS_INFINITY, ONE, ZERO, Interval, down, up
from tte.streams import Steps

MOST_CELLS = 4096
_FINEST = fmpq(1, 2**30)  # a function with no bound on so small a cell is taken to have a pole


class _Tread(NamedTuple):
    left: Bracket
    right: Bracket
    values: Interval

    @property
    def error(self) -> arb:
        """An estimate of its share in the distance between the two step functions."""
        mass = (self.right.lower + self.right.upper - self.left.lower - self.left.upper) / 2
        return (self.values.width * mass.max(arb(self.right.q - self.left.q) / 64)).mid()


class Staircase:
    def __init__(self, distribution: Distribution, values_on: Callable[[Interval], Interval]) -> None:
        self._distribution, self._values_on = distribution, values_on
        self._cells = [self._cell(Bracket(fmpq(0), ZERO, ZERO), Bracket(fmpq(1), ONE, ONE))]

    def _cell(self, left: Bracket, right: Bracket) -> _Tread:
        return _Tread(left, right, self._values_on(Interval(down(arb(left.q)), up(arb(right.q)))))

    @property
    def values(self) -> Interval:
        return Interval(min(cell.values.lo for cell in self._cells), max(cell.values.hi for cell in self._cells))

    def bounds(self) -> Interval:
        values = self.values
        return Interval(
            down(self._sum([cell.values.lo for cell in self._cells])) if values.lo.is_finite() else MINUS_INFINITY,
            up(self._sum([cell.values.hi for cell in self._cells])) if values.hi.is_finite() else INFINITY,
        ).meet(values)

    def _sum(self, steps: list[arb]) -> arb:
        edges = (cell.right.lower.union(cell.right.upper) for cell in self._cells)
        return steps[-1] + sum((low - high) * edge for (low, high), edge in zip(pairwise(steps), edges, strict=False))

    def narrow(self, aim: arb) -> Steps[bool]:
        """Halve the cells that err most, and narrow the edges to match. False at the limit on cells, or at a pole."""
        unbounded = [cell for cell in self._cells if not cell.values.is_bounded]
        if len(self._cells) > MOST_CELLS or any(cell.right.q - cell.left.q < _FINEST for cell in unbounded):
            return False
        if unbounded:
            yield from self._halve(lambda cell: not cell.values.is_bounded)
            return True
        total = sum((cell.error for cell in self._cells), ZERO)
        share = 0.9 * total / len(self._cells)
        yield from self._halve(lambda cell: total > 0.4 * aim and cell.error > share)
        jumps = [(low.right, _jump(low.values, high.values)) for low, high in pairwise(self._cells)]
        variation = sum((jump for _, jump in jumps), aim)
        for edge, jump in jumps:
            if jump > 0:
                yield from self._distribution.narrow(edge, (aim.max(total / 2) / (2 * variation)).mid())
        return True

    def _halve(self, is_chosen: Callable[[_Tread], bool]) -> Steps[None]:
        """The others are evaluated again too, since constants in the function may be better known by now."""
        cells = []
        for index, cell in enumerate(self._cells):
            middle = [self._distribution.at((cell.left.q + cell.right.q) / 2)] if is_chosen(cell) else []
            cells += [self._cell(left, right) for left, right in pairwise([cell.left, *middle, cell.right])]
            if index % 128 == 127:
                yield
        self._cells = cells


def _jump(before: Interval, after: Interval) -> arb:
    return max(abs(before.lo - after.lo).mid(), abs(before.hi - after.hi).mid())
