"""Symmetric matrices of rationals, balls or expressions, by the factorisation LDLᵀ."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from flint import arb, arb_mat, fmpq

from spaces.exact.number import Real, real

Value = TypeVar("Value")
Entry = TypeVar("Entry", fmpq, arb, Real)


def ldl(matrix: Sequence[Sequence[Entry]]) -> Iterator[tuple[Entry, list[Entry]]]:
    """Each pivot, with the entries of Lᵀ to its right. The matrix may have further columns, which are carried along.

    Nothing is divided by a pivot that is exactly zero: in a semidefinite matrix, its whole row is zero.
    """
    rows: list[list[Any]] = [list(row) for row in matrix]  # flint's stubs do not know that `Real` is an operand
    while rows:
        (pivot, *top), *others = rows
        slopes = [x if _is_zero(x) or _is_zero(pivot) else x / pivot for x in top]
        yield pivot, slopes
        rows = [
            [x if _is_zero(lead) or _is_zero(slope) else x - lead * slope for x, slope in zip(row, slopes, strict=True)]
            for lead, *row in others
        ]


def _is_zero(x: object) -> bool:
    return bool((x.rational if isinstance(x, Real) else x) == 0)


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
