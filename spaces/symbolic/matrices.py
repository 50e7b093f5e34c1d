"""Symmetric matrices of rationals, balls or expressions, by the factorisation LDLᵀ."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from flint import arb, arb_mat, fmpq

from spaces.exact.number import Real, real
from tte.watchdog import check_deadline

Value = TypeVar("Value")
Entry = TypeVar("Entry", fmpq, arb, Real)


def sparse_ldl(rows: list[dict[int, Any]]) -> Iterator[tuple[Any, dict[int, Any]]]:
    """Each pivot, with the entries of Lᵀ to its right, from the upper triangle by rows, which is used up.

    Columns past the last row are carried along. Entries may be of any type with the four operations, arrays included.
    Nothing is divided by a pivot that is exactly zero: in a semidefinite matrix, its whole row is zero.
    """
    for i, row in enumerate(rows):
        check_deadline()
        pivot = row.pop(i, 0)
        slopes = {} if _is_zero(pivot) else {j: x / pivot for j, x in row.items()}
        yield pivot, slopes
        for j in slopes:
            if j < len(rows):
                target, lead = rows[j], row[j]
                for k, slope in slopes.items():
                    if k >= j:
                        target[k] = target[k] - lead * slope if k in target else -(lead * slope)


def ldl(matrix: Sequence[Sequence[Entry]]) -> Iterator[tuple[Entry, list[Entry]]]:
    """The same for a dense matrix."""
    rows = [{j: x for j, x in enumerate(row) if j == i or (j > i and not _is_zero(x))} for i, row in enumerate(matrix)]
    for i, (pivot, slopes) in enumerate(sparse_ldl(rows)):
        zero = real(0) if isinstance(pivot, Real) else type(pivot)(0)
        yield pivot, [slopes.get(j, zero) for j in range(i + 1, len(matrix[i]))]


def minimum_degree_order(size: int, links: Iterable[tuple[int, int]]) -> tuple[list[int], int]:
    """An order of elimination that keeps a symmetric matrix sparse, and the number of products that it then takes."""
    neighbours = {i: set[int]() for i in range(size)}
    for i, j in links:
        if i != j:
            neighbours[i].add(j)
            neighbours[j].add(i)
    order, work, queue = [], 0, sorted((len(near), i) for i, near in neighbours.items())
    while queue:
        degree, i = heapq.heappop(queue)
        if i in neighbours and len(neighbours[i]) == degree:
            check_deadline()
            order.append(i)
            work += (degree + 2) ** 2 // 2
            for j in (near := neighbours.pop(i)):
                neighbours[j] |= near
                neighbours[j] -= {i, j}
                heapq.heappush(queue, (len(neighbours[j]), j))
    return order, work


def _is_zero(x: object) -> bool:
    return x.rational == 0 if isinstance(x, Real) else isinstance(x, (int, fmpq, arb)) and bool(x == 0)


def symmetric(lower: Sequence[Sequence[Value]]) -> list[list[Value]]:
    """The matrix with this lower triangle."""
    return [[lower[max(i, j)][min(i, j)] for j in range(len(lower))] for i in range(len(lower))]


def is_negative_definite(matrix: Sequence[Sequence[arb]]) -> bool:
    """Whether every symmetric matrix within these balls is negative definite."""
    return all(pivot < 0 for pivot, _ in ldl(matrix))


def inverse(matrix: Sequence[Sequence[Real]]) -> list[list[Real]]:
    """The inverse of a positive definite matrix: L⁻ᵀ D⁻¹ L⁻¹."""
    axes = range(len(matrix))
    rows = [[real(int(i == j)) for j in axes] for i in axes]
    pivots = []
    for k, (pivot, slopes) in enumerate(ldl(matrix)):
        pivots.append(pivot)
        for i, b in enumerate(slopes, k + 1):
            rows[i] = [x - b * top if j <= k else x for j, x, top in zip(axes, rows[i], rows[k], strict=True)]
    lower = [
        [sum((rows[k][i] * rows[k][j] / pivots[k] for k in axes[i:]), real(0)) for j in range(i + 1)] for i in axes
    ]
    return symmetric(lower)


def approximate_inverse(matrix: Sequence[Sequence[arb]]) -> list[list[arb]]:
    """An inverse without a guarantee. It is empty if the middle of the matrix is singular."""
    try:
        inverse = arb_mat([[entry.mid() for entry in row] for row in matrix]).inv()
    except ZeroDivisionError:
        return []
    return [[inverse[i, j].mid() for j in range(len(matrix))] for i in range(len(matrix))]
