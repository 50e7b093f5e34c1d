"""Sums of polynomials on polytopes, and their integrals along the first coordinate.

A line along that coordinate enters a convex polytope through one facet and leaves through another. So the
integral of p is the sum, over the facets, of ± an antiderivative of p on the facet's shadow. A shadow has fewer
inequalities than its polytope, and the terms of equal shadows are added together.

Every identity here holds almost everywhere inside a given box, whose own walls are left implicit.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from math import gcd
from operator import neg

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from measures.integration.cost_model import CostMeter, slowdown

Row = tuple[int, ...]
"""(a_1, …, a_n, c) stands for the half-space a·z + c > 0."""

Polytope = frozenset[Row]
Box = Sequence[tuple[fmpq, fmpq]]
Terms = dict[Polytope, fmpq_mpoly]
"""The sum of the polynomials, each taken as zero outside its polytope. Polytopes may overlap."""


@cache
def ring(dimension: int) -> fmpq_mpoly_ctx:
    return fmpq_mpoly_ctx.get(("z", dimension), "lex")


def slab(low: fmpq, high: fmpq, dimension: int) -> tuple[Row, Row]:
    """The first coordinate lies between `low` and `high`."""
    zeros = (0,) * (dimension - 1)
    return (int(low.q), *zeros, -int(low.p)), (-int(high.q), *zeros, int(high.p))


def extent(rows: Iterable[Row], box: Box) -> tuple[fmpq, fmpq]:
    """The bounds on the first coordinate given by the box and by the rows that mention no other."""
    low, high = box[0]
    for row in rows:
        if not any(row[1:-1]):
            root = fmpq(-row[-1], row[0])
            low, high = (max(low, root), high) if row[0] > 0 else (low, min(high, root))
    return low, high


def polytope(rows: Sequence[Row], box: Box, work: CostMeter) -> Polytope | None:
    """The intersection, less the rows that are plainly redundant; None if it is plainly null.

    No two of the remaining rows have the same boundary.
    """
    bits = max(map(max, rows), default=0).bit_length()
    work.spend(4 + len(rows) * (4 + len(box)) * slowdown(bits) // 2)
    offsets: dict[tuple[int, ...], fmpq] = {}  # the tightest for each normal
    for row in rows:
        normal = row[:-1]
        divisor = gcd(*normal)
        if not divisor:
            if row[-1] <= 0:
                return None
            continue
        if divisor != 1:
            normal = tuple([a // divisor for a in normal])
        offset = fmpq(row[-1], divisor)
        if normal not in offsets or offset < offsets[normal]:
            offsets[normal] = offset

    # Rows along an axis come first: each shrinks the box against which the later ones are tested.
    bounds, kept = list(box), []
    for normal in sorted(offsets, key=lambda normal: -normal.count(0)):
        least = most = offset = offsets[normal]
        for a, (low, high) in zip(normal, bounds, strict=True):
            if a:
                least += a * (low if a > 0 else high)
                most += a * (high if a > 0 else low)
        if most.p <= 0:
            return None
        if least.p >= 0:
            continue
        if normal.count(0) == len(box) - 1:
            axis = normal.index(sign := sum(normal))
            bounds[axis] = (-offset, bounds[axis][1]) if sign > 0 else (bounds[axis][0], offset)
        elif (opposite := offsets.get(tuple(map(neg, normal)))) is not None and offset + opposite <= 0:
            return None
        scale = int(offset.q)
        kept.append((*[a * scale for a in normal], int(offset.p)))
    return frozenset(kept)


def collected(terms: Iterable[tuple[Polytope, fmpq_mpoly]]) -> Terms:
    sums: Terms = {}
    for region, polynomial in terms:
        sums[region] = sums[region] + polynomial if region in sums else polynomial
    return {region: polynomial for region, polynomial in sums.items() if not polynomial.is_zero()}


def multiplied(left: Terms, right: Terms, box: Box, work: CostMeter) -> Terms:
    return collected(
        (region, work.product(p, q))
        for first, p in left.items()
        for second, q in right.items()
        if (region := polytope([*first, *second], box, work) if first and second else first | second) is not None
    )


def integrated(terms: Terms, box: Box, work: CostMeter) -> Terms:
    """The integral over the box's first coordinate, as a function of the others."""
    return collected(term for region, p in terms.items() for term in _shadows(region, p, box, work))


def _shadows(
    region: Polytope, integrand: fmpq_mpoly, box: Box, work: CostMeter
) -> Iterator[tuple[Polytope, fmpq_mpoly]]:
    low, high = extent(region, box)
    floor, ceiling = slab(low, high, len(box))
    rows = {floor, ceiling, *region}
    work.spend(20 + len(integrand))
    antiderivative = integrand.integral(0)
    antiderivative -= antiderivative.subs({0: low})  # it now vanishes on the floor, which saves that facet's term
    base = ring(len(box) - 1)
    others = base.gens()
    for facet in rows - {floor}:
        if facet[0]:
            shadow = polytope([_on_facet(row, facet) for row in rows if row != facet], box[1:], work)
            if shadow is not None:
                height = sum((a * z for a, z in zip(facet[1:-1], others, strict=True) if a), base.constant(facet[-1]))
                value = work.substituted(antiderivative, [height / -facet[0], *others], base)
                yield shadow, value if facet[0] < 0 else -value


def _on_facet(row: Row, facet: Row) -> Row:
    """The row, with the first coordinate solved from the facet's equation."""
    if not row[0]:
        return row[1:]
    keep, cancel = (facet[0], row[0]) if facet[0] > 0 else (-facet[0], -row[0])
    return tuple([keep * a - cancel * b for a, b in zip(row[1:], facet[1:], strict=True)])
