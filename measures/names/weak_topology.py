"""P(S), the space of probability measures on S, with Lemma 1's subbasis: the sets {μ : μ(A) > q}."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import partial
from itertools import chain, count, islice
from typing import Any

from attrs import field, frozen

from measures.names.cells import Cell, Clause, interleaved, parts_of, whole
from measures.names.mass_facts import MassAbove, apart, covers
from measures.names.name_writer import Description
from measures.names.named import Named
from measures.valuation import Valuation
from spaces.exact.deciding import current_judge
from spaces.exact.elementary import less
from spaces.opens import Open
from tte.codes import decode_rational, encode_rational, pair, unpair
from tte.errors import BadInput
from tte.names import Facts
from tte.semidecision import Semidecision
from tte.space import Space, require_space
from tte.streams import Replay


@frozen(repr=False)
class WeakTopology(Space[Any, MassAbove]):
    base: Space[Any, Any]
    wrap: Callable[[Valuation], Any] = field(eq=False)

    def encode(self, element: MassAbove) -> int:
        return 1 + pair(element.open_set.encode(), encode_rational(element.bound))

    def decode(self, code: int) -> MassAbove:
        open_set, bound = unpair(code - 1)
        return MassAbove(Open.decode(self.base, open_set), decode_rational(bound))

    def includes(self, outer: MassAbove, inner: MassAbove) -> bool:
        if inner.bound >= outer.bound and covers(outer.open_set, inner.open_set):
            return True
        return outer.is_certain or inner.is_impossible

    def disjoint(self, first: MassAbove, second: MassAbove) -> bool:
        if first.is_impossible or second.is_impossible:
            return True
        return first is not second and first.bound + second.bound >= 1 and apart(first.open_set, second.open_set)

    def is_everything(self, element: MassAbove) -> bool:
        return element.is_certain

    def contains(self, element: MassAbove, point: Any) -> Semidecision:
        if element.is_certain or element.is_impossible:
            return Semidecision.known(element.is_certain)
        valuation, open_set = _valuation_of(point), element.open_set

        def holds_at(effort: int) -> bool:
            if current_judge() is None:  # a name asks this of many elements in each round, so each gets a small share
                return valuation.lower_mass(open_set, math.isqrt(effort)) > element.bound
            # A sampler is being integrated, so the measure's parameters may be variables.
            event = open_set.as_predicate(effort)
            return less(element.bound, point.probability(event)).holds_at(effort)

        return Semidecision(holds_at)

    def describe(self, point: Any, effort: int) -> Iterator[MassAbove | None]:
        measures_on = self.base.base if isinstance(self.base, WeakTopology) else None
        return Description(self.base, _valuation_of(point), effort).facts(measures_on)

    def rebuild(self, facts: Facts[MassAbove]) -> Any:
        return self.wrap(Named(self.base, facts))

    def cells(self, shift: Fraction, margin: Fraction) -> Iterable[Cell]:
        """The coordinates of a measure are the masses of the cells of its space."""
        root = whole(self.base, shift, margin)
        axes = Replay(lambda: chain(_coordinates(self.base, root, shift, margin), (None for _ in count())))
        root = interleaved(axes.__getitem__, lambda clauses: tuple(chain.from_iterable(clauses)))
        return parts_of(root)

    def __repr__(self) -> str:
        return f"probability_measures({self.base!r})"


def weak_topology(space: Space[Any, Any], wrap: Callable[[Valuation], Any]) -> WeakTopology:
    """`wrap` makes the public object from a valuation, since `Measure` sits above this module."""
    return WeakTopology(require_space(space), wrap)


def _valuation_of(point: Any) -> Valuation:
    if not hasattr(point, "valuation"):
        raise BadInput(f"a point of a space of measures is a Measure, not {point!r}")
    valuation: Valuation = point.valuation
    return valuation


def _coordinates(space: Space[Any, Any], root: Cell, shift: Fraction, margin: Fraction) -> Iterator[Cell]:
    """The trees that bisect the range of ν(c), for each cell c. The cells off c's path bound it above."""
    reach = max(abs(margin).denominator.bit_length() - abs(margin).numerator.bit_length(), 2)  # of infinite siblings
    waiting: deque[tuple[Cell, int, tuple[Clause, ...], bool]] = deque([(root, 0, (), True)])
    while waiting:
        parent, index, off_path, is_complete = waiting.popleft()
        siblings = list(islice(parts_of(parent), index + reach + 1))
        if index < len(siblings):
            cell = siblings[index]
            others = off_path + tuple(other.elements for other in siblings if other is not cell)
            covered = is_complete and len(siblings) <= index + reach
            if parent is not root or (index, len(siblings)) != (1, 2):  # the second of two is 1 less the first
                outside = Open(space, others) if covered or margin > 0 else None  # a grown cell may leave nothing out
                yield Cell((), partial(_bisect, cell.as_open(space), outside, 1 + shift, margin, 0, 2))
            waiting += [(parent, index + 1, off_path, is_complete), (cell, 0, others, covered)]


def _bisect(
    inside: Open[Any, Any], outside: Open[Any, Any] | None, stretch: Fraction, margin: Fraction, first: int, steps: int
) -> Iterator[Cell]:
    """Two neighbours among `steps` equal parts of [0, stretch]. Stretching moves every cut, but keeps 0 covered."""
    for index in (first, first + 1):
        sides = [MassAbove(inside, stretch * index / steps + margin)] if index else []
        if outside is not None and (bound := 1 - stretch * (index + 1) / steps + margin) >= 0:
            sides.append(MassAbove(outside, bound))
        yield Cell(tuple(sides), partial(_bisect, inside, outside, stretch, margin, 2 * index, 2 * steps))
