"""What finitely many facts "μ(U) > q" say about the mass of another open set.

A set has at least the mass of any disjoint sets inside it, and μ(A ∩ B) ≥ μ(A) + μ(B) − 1. Finding the best such
argument is hard in general, so each kind of space files its facts in a way that makes the good ones quick to find.
"""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from fractions import Fraction
from heapq import nlargest
from itertools import islice
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias

from measures.names.cells import Cell, Clause, has_cells, parts_of, whole
from measures.names.mass_facts import MassAbove, apart, covers, intervals, within
from spaces.discrete import Discrete
from spaces.opens import Open
from spaces.products import Sequences
from spaces.real_line import RealLine
from tte.space import Space

_End: TypeAlias = Fraction | float
_MOST_PACKED = 12
_mass = attrgetter("mass")


class Packing(NamedTuple):
    """Facts about disjoint sets, and the sum of their bounds."""

    mass: Fraction
    parts: tuple["Packing | MassAbove", ...] = ()

    def facts(self) -> Iterator[MassAbove]:
        waiting = list(self.parts)
        while waiting:
            part = waiting.pop()
            if isinstance(part, MassAbove):
                yield part
            else:
                waiting += part.parts


_NOTHING = Packing(Fraction(0))


def _packed(facts: list[MassAbove]) -> Packing:
    return Packing(sum((fact.bound for fact in facts), Fraction(0)), tuple(facts))


def _joined(packings: Iterable[Packing]) -> Packing:
    parts = tuple(packing for packing in packings if packing.parts)
    return parts[0] if len(parts) == 1 else Packing(sum(map(_mass, parts), Fraction(0)), parts)


class Ledger:
    """Facts in no order. It serves any space, and holds what its subclasses cannot file."""

    def __init__(self) -> None:
        self._loose: dict[Open[Any, Any], MassAbove] = {}

    def add(self, fact: MassAbove) -> None:
        """Adding a fact twice is harmless, so an interrupted call can be repeated."""
        known = self._loose.get(fact.open_set)
        if known is None or known.bound < fact.bound:
            self._loose[fact.open_set] = fact

    def packing(self, open_set: Open[Any, Any]) -> Packing:
        """Greedily, the heaviest first."""
        inside = (fact for fact in self._loose.values() if covers(open_set, fact.open_set))
        chosen: list[MassAbove] = []
        for fact in nlargest(_MOST_PACKED, inside, key=attrgetter("bound")):
            if all(apart(fact.open_set, other.open_set) for other in chosen):
                chosen.append(fact)
        return _packed(chosen)

    def elements(self) -> list[Any]:
        """The discrete points, or terms of sequences, that the facts speak of."""
        return [element for open_set in self._loose for clause in open_set.clauses for element in clause]

    def lower(self, open_set: Open[Any, Any]) -> Fraction:
        best = self.packing(open_set).mass
        for clause in open_set.clauses:
            if len(clause) > 1:
                missing = sum(1 - self.lower(Open.union(open_set.space, (element,))) for element in clause)
                best = max(best, 1 - Fraction(missing))
        return best


class _Points(Ledger):
    """Facts on a discrete space, where those about single points add up."""

    def __init__(self) -> None:
        super().__init__()
        self._points: dict[object, Packing] = {}

    def add(self, fact: MassAbove) -> None:
        points = _points_of(fact.open_set)
        if points is None or len(points) != 1:
            super().add(fact)
        elif self._points.get(point := points.pop(), _NOTHING).mass < fact.bound:
            self._points[point] = Packing(fact.bound, (fact,))

    def packing(self, open_set: Open[Any, Any]) -> Packing:
        points = _points_of(open_set)
        points = set(self._points) if points is None else points
        unions = super().packing(open_set)
        spare = points.difference(*(_points_of(fact.open_set) or points for fact in unions.facts()))
        return max(self._total(points), _joined((unions, self._total(spare))), key=_mass)

    def elements(self) -> list[Any]:
        return [*self._points, *super().elements()]

    def _total(self, points: set[object]) -> Packing:
        return _joined(self._points.get(point, _NOTHING) for point in points)


def _points_of(open_set: Open[Any, Any]) -> set[object] | None:
    """The points of an open set, or None for the whole space."""
    return None if () in open_set.clauses else {clause[0] for clause in open_set.clauses if len(set(clause)) == 1}


class _Chains:
    """The heaviest family of disjoint intervals to the left of each t, by dynamic programming."""

    def __init__(self, by_right_end: Iterable[tuple[_End, _End, Packing]]) -> None:
        self._ends: list[_End] = [-math.inf]
        self._best = [_NOTHING]
        for high, low, packing in by_right_end:
            if (longer := _joined((self.up_to(low), packing))).mass > self._best[-1].mass:
                self._ends.append(high)
                self._best.append(longer)

    def up_to(self, end: _End) -> Packing:
        return self._best[bisect_right(self._ends, end) - 1]


class _IntervalFacts(Ledger):
    """Facts about single intervals of the reals, with the best bounds that follow from them."""

    def __init__(self) -> None:
        super().__init__()
        self._intervals: dict[tuple[_End, _End], Packing] = {}
        self._sorted: tuple[list[tuple[_End, _End, Packing]], _Chains, _Chains] | None = None

    def add(self, fact: MassAbove) -> None:
        parts = intervals(fact.open_set)
        if len(parts) != 1:
            super().add(fact)
        elif self._intervals.get(parts[0], _NOTHING).mass < fact.bound:
            self._sorted = None
            self._intervals[parts[0]] = Packing(fact.bound, (fact,))

    def _tables(self) -> tuple[list[tuple[_End, _End, Packing]], _Chains, _Chains]:
        if self._sorted is None:
            rightward = sorted(((high, low, p) for (low, high), p in self._intervals.items()), key=_right_end)
            mirrored = sorted(((-low, -high, p) for high, low, p in rightward), key=_right_end)
            self._sorted = rightward, _Chains(rightward), _Chains(mirrored)
        return self._sorted

    def _inside(self, low: _End, high: _End) -> Packing:
        listed, left, right = self._tables()
        if low == -math.inf or high == math.inf:
            return left.up_to(high) if low == -math.inf else right.up_to(-low)
        start, stop = (bisect_right(listed, end, key=_right_end) for end in (low, high))
        return _Chains(entry for entry in listed[start:stop] if entry[1] >= low).up_to(high)

    def packing(self, open_set: Open[Any, Any]) -> Packing:
        return max(super().packing(open_set), _joined(self._inside(*part) for part in intervals(open_set)), key=_mass)

    def lower(self, open_set: Open[Any, Any]) -> Fraction:
        _, left, right = self._tables()
        by_parts = (
            max(self._inside(low, high).mass, left.up_to(high).mass + right.up_to(-low).mass - 1)
            for low, high in intervals(open_set)
        )
        return max(Ledger.packing(self, open_set).mass, sum(by_parts, Fraction(0)))


def _right_end(entry: tuple[_End, _End, Packing]) -> _End:
    return entry[0]


class _CellTree:
    def __init__(self, cell: Cell, parent: "_CellTree | None") -> None:
        self.cell, self.parent = cell, parent
        self.children: list[_CellTree] = []
        self.is_complete = cell.parts is None
        self.filed = Ledger()
        self.best = self.total = _NOTHING  # packings of the facts filed here, and of all those in the cell


class _Tree(Ledger):
    """Facts filed under the smallest cell that holds their set, so that those under different siblings add up."""

    def __init__(self, space: Space[Any, Any]) -> None:
        super().__init__()
        self._space = space
        self._root = _CellTree(whole(space), None)
        self._nodes: dict[tuple[Clause, ...], _CellTree] = {}
        self._terms: dict[Any, None] = {}

    def elements(self) -> list[Any]:
        return list(self._terms)

    def add(self, fact: MassAbove) -> None:
        clauses = fact.open_set.clauses
        if isinstance(self._space, Sequences) and isinstance(self._space.base, Discrete):
            self._terms.update((term, None) for c in clauses for cylinder in c for _, term in cylinder.constraints())
        node = self._nodes[clauses] = self._nodes.get(clauses) or self._place(clauses)
        node.filed.add(fact)
        beside = [other for other in node.best.facts() if apart(fact.open_set, other.open_set)][:_MOST_PACKED]
        node.best = max(node.best, _packed([fact, *beside]), key=_mass)
        if clauses == (node.cell.elements,):
            self._children(node)  # their facts are about to come
        above: _CellTree | None = node
        while above is not None:
            above.total = max(above.best, _joined(child.total for child in above.children), key=_mass)
            above = above.parent

    def _place(self, clauses: tuple[Clause, ...]) -> _CellTree:
        node = self._root
        for _ in range(64 + len(self._nodes)):  # a set that the space does not know to be empty might sink forever
            for child in self._children(node):
                if all(within(self._space, clause, child.cell.elements) for clause in clauses):
                    node = child
                    break
            else:
                break
        return node

    def _children(self, node: _CellTree) -> list[_CellTree]:
        """The parts of a cell. Of infinitely many, more are made as more facts come."""
        reach = 16 + 2 * math.isqrt(len(self._nodes))
        if not node.is_complete and 2 * len(node.children) <= reach:
            fresh = [_CellTree(cell, node) for cell in islice(parts_of(node.cell), len(node.children), reach)]
            node.children += fresh
            node.is_complete = len(node.children) < reach
            self._nodes.update({(child.cell.elements,): child for child in fresh})
        return node.children

    def packing(self, open_set: Open[Any, Any]) -> Packing:
        # Parents come before their children, so the reverse order has each sum ready when it is needed.
        straddling = [(self._root, open_set)]
        found: dict[_CellTree, Packing] = {}
        for node, part in straddling:
            for child in (child for child in node.children if child.total.parts):
                cell = child.cell.as_open(self._space)
                near = Open(self._space, tuple(c for c in part.clauses if not apart(Open(self._space, (c,)), cell)))
                if any(within(self._space, child.cell.elements, clause) for clause in near.clauses):
                    found[child] = child.total
                elif near.clauses:
                    straddling.append((child, near))
        for node, part in reversed(straddling):
            below = _joined(found.get(child, _NOTHING) for child in node.children)
            found[node] = max(below, node.filed.packing(part), key=_mass)
        return found[self._root]


def ledger_for(space: Space[Any, Any]) -> Ledger:
    if isinstance(space, Discrete):
        return _Points()
    if isinstance(space, RealLine):
        return _IntervalFacts()
    return _Tree(space) if has_cells(space) else Ledger()
