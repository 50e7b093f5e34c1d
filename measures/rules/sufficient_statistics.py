"""Data that are known only by their number and by the total of a statistic, which may be a vector."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from itertools import permutations
from typing import Any

from attrs import evolve, frozen
from flint import fmpq_mat, fmpz_mat

from measures.measure import Measure
from measures.rules.history import History
from measures.rules.observations import shown
from measures.rules.support import finite_support, is_surely_positive, range_of
from spaces import NATURALS, Real, real
from spaces.exact.deciding import rough_bounds
from spaces.exact.evaluators import Program
from spaces.exact.number import variable
from spaces.exact.precision import START_PRECISION, at_precision
from spaces.symbolic.rational import vanishes
from spaces.symbolic.tracing import trace
from spaces.values import canonical
from tte import BadInput, DomainError


def _is_vector(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


@frozen(eq=False, slots=False)
class Totals:
    statistic: Callable[[Any], Any]
    size: int
    sums: tuple[Real, ...]
    is_vector: bool

    @staticmethod
    def read(statistic: Callable[[Any], Any], size: object, sums: Any) -> "Totals":
        if not callable(statistic):
            raise BadInput(f"the statistic must be a function of one observation, not {statistic!r}")
        if not isinstance(count := canonical(size), int) or count < 0:
            raise BadInput(f"size must be a whole number that is not negative, not {size!r}")
        return Totals(statistic, count, tuple(map(real, sums if _is_vector(sums) else [sums])), _is_vector(sums))

    def emptied(self) -> "Totals":
        return evolve(self, size=0, sums=(real(0),) * len(self.sums))

    def after(self, seen: History[Any]) -> tuple[Real, Any]:
        """The size and the total, once these observations are added."""
        sums = tuple(known + seen.sum(part) for known, part in zip(self.sums, self._coordinates, strict=True))
        return self.size + seen.size, sums if self.is_vector else sums[0]

    @cached_property
    def _coordinates(self) -> list[Callable[[Any], Real]]:
        return [partial(self._coordinate, index) for index in range(len(self.sums))]

    def _coordinate(self, index: int, value: Any) -> Real:
        result = self.statistic(value)
        parts = tuple(result) if _is_vector(result) else (result,)
        if len(parts) != len(self.sums):
            raise BadInput(f"the statistic has {len(parts)} coordinates, but the total has {len(self.sums)}")
        return real(parts[index])

    def require_possible(self, predictive: Measure[Any]) -> None:
        """Refuse totals that no data have, as far as their range and divisibility show it.

        What was seen can be seen again, so the data lie in the support of the next prediction.
        """
        support = finite_support(predictive)
        if not self.size:
            is_impossible = any(is_surely_positive(abs(known)) for known in self.sums)
        elif support is not None:
            is_impossible = self._is_outside([[part(value) for value in support] for part in self._coordinates])
        else:
            is_impossible = any(map(partial(self._is_out_of_range, predictive), self._coordinates, self.sums))
        if is_impossible or self._has_negative_variance():
            sums = ", ".join(map(shown, self.sums))
            raise DomainError(f"no {self.size} observations that the rule allows have the total {sums}")

    def _has_negative_variance(self) -> bool:
        """Whether one coordinate is the square of another, and too small, as a centred sum of squares would be."""
        x = variable()
        formulas = trace(lambda: [coordinate(x) for coordinate in self._coordinates])
        return any(
            plain.has_variables and vanishes(square - plain**2) and is_surely_positive(first**2 - self.size * second)
            for (plain, first), (square, second) in permutations(zip(formulas or (), self.sums, strict=False), 2)
        )

    def _is_outside(self, rows: Sequence[Sequence[Real]]) -> bool:
        """Whether no counts give the totals. Each row holds one coordinate, at each value of a finite support."""
        for row, known in zip(rows, self.sums, strict=True):
            if any(all(is_surely_positive(sign * (known - self.size * x)) for x in row) for sign in (1, -1)):
                return True
        exact: list[list[Any]] = [
            [x.rational for x in (*row, known)] for row, known in zip(rows, self.sums, strict=True)
        ]
        if any(x is None for row in exact for x in row):
            return False
        # The counts solve linear equations, so their whole solutions show in the Hermite form of the lattice.
        matrix = fmpq_mat([[1] * len(rows[0]) + [self.size], *exact]).transpose().numer_denom()[0]
        without = fmpz_mat([*matrix.tolist()[:-1], [0] * matrix.ncols()])
        return bool(matrix.hnf() != without.hnf())

    def _is_out_of_range(self, predictive: Measure[Any], coordinate: Callable[[Any], Real], known: Real) -> bool:
        x = variable()
        formula = trace(lambda: coordinate(x))
        if formula is None or (domain := range_of(predictive)) is None:
            return False
        if formula is x and predictive.space == NATURALS and known.rational is not None and known.rational.q != 1:
            return True
        (image,) = at_precision(START_PRECISION, Program([formula], [x]).on_intervals, domain)
        mean = rough_bounds(known / self.size)
        return mean.hi < image.lo or mean.lo > image.hi
