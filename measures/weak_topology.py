"""P(S), the space of probability measures on S, with Lemma 1's subbasis: the sets {μ : μ(A) > q}."""

import math
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import chain, count, islice
from typing import Any

from attrs import field, frozen

from measures.cells import MARGIN, SHIFT, Cell, Clause, Visit, has_cells, heaviest_first, interleaved, parts_of, whole
from measures.ledgers import ledger_for
from measures.mass_facts import MassAbove, apart, carried, covers, is_everything
from measures.moments.sources import Work
from measures.valuation import HasAtoms, Valuation
from measures.weighing import CODES_PER_EFFORT, Stepwise, share_of, weigh
from spaces.discrete import Discrete
from spaces.exact.deciding import current_judge
from spaces.exact.elementary import less
from spaces.opens import Open
from spaces.real_line import OpenInterval, RealLine
from tte.budget import TURN
from tte.codes import decode_rational, encode_rational, pair, unpair
from tte.errors import BadInput, InvalidName, Undecided
from tte.names import Facts
from tte.semidecision import Semidecision
from tte.space import Space, require_space
from tte.streams import Replay

_CODES_PER_STEP = 16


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
            event = open_set.as_event() or (lambda value: open_set.contains(value).holds_at(effort))
            return less(element.bound, point.probability(event)).holds_at(effort)

        return Semidecision(holds_at)

    def describe(self, point: Any, effort: int) -> Iterator[MassAbove | None]:
        return _Description(self.base, _valuation_of(point), effort).facts()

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


class Named(Stepwise):
    """The measure that some facts describe."""

    def __init__(self, space: Space[Any, Any], facts: Facts[MassAbove]) -> None:
        self._space, self._facts = space, facts
        self._ledger = ledger_for(space)
        self._read = 0
        self._answers: dict[Open[Any, Any], Fraction] | None = {}  # None while the latest facts are unchecked

    @property
    def space(self) -> Space[Any, Any]:
        return self._space

    @property
    def is_partial(self) -> bool:  # type: ignore[override]
        return self._facts.at(1) is None

    def weigh(self, open_set: Open[Any, Any], effort: int) -> Work[Fraction]:
        while self._read < CODES_PER_EFFORT * effort and self._read_one():
            if self._read % _CODES_PER_STEP == 0:
                yield
        open_set = carried(open_set, self._space, effort)
        with TURN:
            if self._answers is None:
                self._check()
                self._answers = {}
            if open_set not in self._answers:
                self._answers[open_set] = Fraction(1) if is_everything(open_set) else self._ledger.lower(open_set)
            return self._answers[open_set]

    def points_told(self) -> Iterable[Any]:
        return self._ledger.elements()

    def _read_one(self) -> bool:
        with TURN:
            news = self._facts.at(self._read)
            for fact in news or ():
                if fact.is_impossible:
                    raise InvalidName(f"the stream names no probability measure: it says {fact}")
                if fact.bound > 0:
                    self._answers = None
                    self._ledger.add(fact)
            self._read += news is not None
        return news is not None

    def _check(self) -> None:
        packing = self._ledger.packing(Open(self._space, ((),)))
        if packing.mass >= 1:
            witness = sorted(packing.facts(), key=lambda fact: -fact.bound)
            rest = f", and {len(witness) - 6} more" if len(witness) > 6 else ""
            raise InvalidName(
                f"the stream names no probability measure: disjoint sets have a total mass above "
                f"{float(packing.mass):.6g}, as it says {', '.join(map(repr, witness[:6]))}{rest}"
            )

    def __repr__(self) -> str:
        return f"known by a name, of which {self._read} codes are read"


class _Description:
    """One round of a measure's name: the masses of its heaviest cells, the first of them to the most digits."""

    def __init__(self, space: Space[Any, Any], valuation: Valuation, effort: int) -> None:
        self._space, self._valuation, self._effort = space, valuation, effort
        self._told: dict[Clause, Fraction] = {}

    def facts(self) -> Iterator[MassAbove | None]:
        atoms = self._valuation.atoms() if isinstance(self._valuation, HasAtoms) else None
        for atom, _ in islice(atoms or (), self._effort):  # they may lie far down the tree
            for element in self._space.describe(atom, self._effort.bit_length() ** 2):
                if element is not None:
                    yield from self._tell((element,))
        if isinstance(self._valuation, Stepwise) and isinstance(self._space, Discrete):
            for point in islice(self._valuation.points_told(), self._effort):
                yield from self._tell((point,))
        if has_cells(self._space):
            # On the line, facts are combined whatever their ends, so no margin need limit the resolution.
            root = whole(self._space, SHIFT, Fraction(0) if isinstance(self._space, RealLine) else MARGIN)
            yield from heaviest_first(root, Visit(Fraction(1), 1, None), self._visit, self._effort)
        else:
            for element in islice(self._space.subbasis(), self._effort):
                yield from self._tell((element,))

    def _visit(self, cell: Cell, _: None) -> Generator[MassAbove | None, None, Visit]:
        mass = yield from self._tell(cell.elements)
        for element in _sides(cell.elements) if mass else ():
            yield from self._tell((element,))
        return Visit(mass, 1, None)

    def _tell(self, clause: Clause) -> Generator[MassAbove | None, None, Fraction]:
        if clause not in self._told:
            effort = share_of(self._effort, 1 + len(self._told))
            open_set = Open(self._space, (clause,))
            mass = Fraction(0)
            with suppress(Undecided):  # the measure is itself known only in part
                mass = yield from weigh(self._valuation, open_set, effort)
            self._told[clause] = mass
            yield MassAbove(open_set, Fraction(math.ceil(mass * (1 << effort)) - 1, 1 << effort)) if mass > 0 else None
        return self._told[clause]


def _sides(clause: Clause) -> Iterable[Any]:
    """The half-spaces that meet in a cell. The mass of one is a single fact, where a sum of cells adds their errors."""
    if len(clause) == 1 and isinstance(interval := clause[0], OpenInterval):
        return OpenInterval(-math.inf, interval.high), OpenInterval(interval.low, math.inf)
    return clause


def _coordinates(space: Space[Any, Any], root: Cell, shift: Fraction, margin: Fraction) -> Iterator[Cell]:
    """For each cell c of the space, the tree that bisects the range of ν(c). The cells off c's path bound it above."""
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
