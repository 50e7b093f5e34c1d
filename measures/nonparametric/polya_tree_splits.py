"""The cells of a Pólya tree, and the Beta laws by which they split, given the data.

A point's rank is the base probability below it. The cells at level l are the ranks from k/2^l up to (k + 1)/2^l.
"""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from flint import fmpq

from measures.measure import Measure
from measures.rules.groups import Multiset
from spaces import Real


class Branching(NamedTuple):
    """A cell of the tree. It holds the distinct observations from `first` up to `stop`, in increasing order."""

    level: int
    place: int
    first: int
    stop: int

    @property
    def ends(self) -> tuple[fmpq, fmpq]:
        return fmpq(self.place, 1 << self.level), fmpq(self.place + 1, 1 << self.level)

    @property
    def has_data(self) -> bool:
        return self.first < self.stop


class Splits:
    """Finding a cell's children takes a binary search, so the ranks of most observations are never computed."""

    def __init__(self, base: Measure[Real], strength: Callable[[int], Real], tally: Multiset) -> None:
        self.root = Branching(0, 0, 0, len(tally))
        self._strength = strength
        self._sizes = [0, *accumulate(times for _, times in tally)]
        self._rank = cache(lambda position: base.cdf(tally[position][0]))

    def children(self, cell: Branching) -> tuple[Branching, Branching]:
        level, place = cell.level + 1, 2 * cell.place
        split = bisect_left(range(cell.stop), Real(fmpq(place + 1, 1 << level)), cell.first, key=self._rank)
        return Branching(level, place, cell.first, split), Branching(level, place + 1, split, cell.stop)

    def shape(self, cell: Branching) -> Real:
        """The cell's parameter in its parent's Beta law."""
        return self._strength(cell.level) + (self._sizes[cell.stop] - self._sizes[cell.first])
