"""Lower bounds on masses in short steps, so that a budget can end between them."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, islice
from operator import attrgetter
from typing import Any, TypeVar

from more_itertools import unique_everseen

from measures.names.cells import Cell, parts_of, whole
from measures.valuation import Valuation
from spaces.discrete import Discrete, Finite
from spaces.exact.intervals import Interval, power_of_two
from spaces.exact.number import Real
from spaces.exact.precision import START_PRECISION, at_precision
from spaces.exact.refining import narrow
from spaces.opens import Open
from tte.budget import steps_for
from tte.errors import BadInput
from tte.space import Space
from tte.streams import Steps
from tte.turns import in_turn

Result = TypeVar("Result")

MOST_EFFORT = 1 << 20
CODES_PER_EFFORT = 4  # that are read from a name
_PARTIAL_EFFORT = 64


class Stepwise(Valuation):
    """A base for valuations whose `lower_mass` may take long, such as one that waits for a name."""

    is_partial = False
    """Whether it stands for every measure in an open set, so that more effort tells no more."""

    @abstractmethod
    def weigh(self, open_set: Open[Any, Any], effort: int, /) -> Steps[Fraction]:
        """`lower_mass`, with pauses."""

    def points_told(self) -> Iterable[Any]:
        """Discrete points, or terms of sequences, that are known to have mass. A search might never come to them."""
        return ()

    def lower_mass(self, open_set: Open[Any, Any], effort: int) -> Fraction:
        return finish(self.weigh(open_set, effort))


def weigh(valuation: Valuation, open_set: Open[Any, Any], effort: int) -> Steps[Fraction]:
    if isinstance(valuation, Stepwise):
        return (yield from valuation.weigh(open_set, effort))
    return valuation.lower_mass(open_set, effort)


def likely_points(valuation: Valuation, space: Discrete[Any], effort: int) -> Steps[list[Any]]:
    """Ever more of a discrete space, in the order of the codes: its first points, and those that a name has told."""
    points = set(space.labels if isinstance(space, Finite) else islice(space.points(), effort))
    if isinstance(valuation, Stepwise):
        yield from valuation.weigh(Open(space, ()), effort)
        points.update(valuation.points_told())
    return sorted(points, key=space.encode)


def tree_for(valuation: Valuation, shift: Fraction, margin: Fraction, effort: int) -> Steps[Cell]:
    """The cells of the measure's space. Of a discrete one, just those that may be known to have mass."""
    if not isinstance(space := valuation.space, Discrete):
        return whole(space, shift, margin)
    points = yield from likely_points(valuation, space, effort)
    return Cell((), lambda: (Cell((point,)) for point in points))


def told_terms(valuation: Valuation, base: Space[Any, Any]) -> list[Any]:
    """The terms that are known to have mass, for a law on sequences over an endless alphabet."""
    if not isinstance(valuation, Stepwise) or not isinstance(base, Discrete) or isinstance(base, Finite):
        return []
    return [term for term in dict.fromkeys(valuation.points_told()) if _is_point(base, term)]


def term_cells(valuation: Valuation, base: Space[Any, Any], shift: Fraction, margin: Fraction) -> Cell:
    """The cells of one term of a sequence, the told ones first."""
    root, told = whole(base, shift, margin), [Cell((term,)) for term in told_terms(valuation, base)]
    return Cell((), lambda: unique_everseen(chain(told, parts_of(root)), attrgetter("elements"))) if told else root


def _is_point(space: Discrete[Any], value: object) -> bool:
    try:
        return bool(space.encode(value))
    except BadInput:
        return False


def efforts_for(valuation: Valuation) -> Iterator[int]:
    """Doubling efforts, for as long as they can tell more."""
    for level in range(3, MOST_EFFORT.bit_length()):
        if isinstance(valuation, Stepwise) and valuation.is_partial:
            yield max(1 << level, _PARTIAL_EFFORT)
            return
        yield 1 << level


def share_of(effort: int, rank: int) -> int:
    """The effort for the rank-th of about `effort` queries: the first gets it all, and every one a growing part."""
    return max(effort // rank, 16 + 2 * math.isqrt(effort))


def with_effort(number: Real, bits: int, effort: int) -> Steps[Interval]:
    """Refine to about this many bits after the point, within the steps that the effort buys."""
    if number.rational is not None:
        return at_precision(START_PRECISION + bits, Interval.around, number.rational)
    return (yield from narrow(number, power_of_two(-bits), steps=steps_for(effort)))


def finish(work: Steps[Result]) -> Result:
    while True:
        try:
            in_turn(next, work)
        except StopIteration as finished:
            result: Result = finished.value
            return result
