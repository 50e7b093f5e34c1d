"""The whole law of a Pólya tree's mass at once, to two or three digits, by rounding to a grid.

A cell's share θ = B θ₀ + (1 − B) θ₁ rises with its children's shares. So round those up, take the worse end of each
small interval that B may lie in, and round the result up. With every probability rounded down, that gives a *ceiling*:
masses on a grid whose sum up to t is at most P(θ ≤ t). A ceiling for 1 − θ bounds the other side.

The floats are safe. A grid point has at most 20 bits, so their products are exact. Masses are only multiplied and
added, at most 2^26 times in turn, so they err by less than the 2^−26 of themselves that is then given up.
"""

import math
from collections.abc import Callable, Hashable
from typing import NamedTuple, TypeAlias

import numpy as np
from flint import arb
from numpy.typing import NDArray

from measures.nonparametric.polya_tree_splits import Branching, Splits
from spaces import Real
from spaces.exact.evaluators import Program
from spaces.exact.number import variable
from spaces.exact.refining import ball_of
from spaces.exact.special import beta_cdf
from spaces.values import key_of
from tte.streams import Steps

MOST_GRID_BITS = 20
_MOST_INTERVALS, _MOST_PRODUCTS, _PRODUCTS_PER_STEP = 1 << 13, 1 << 25, 1 << 20
_NEGLIGIBLE, _SAFETY = 2.0**-24, 1 - 2.0**-26

_Floats: TypeAlias = NDArray[np.float64]


class Masses(NamedTuple):
    points: _Floats  # in increasing order
    masses: _Floats

    def beyond(self, level: arb) -> arb:
        """A point t with P(θ ≤ t) > level, or else 1, if these masses are a ceiling."""
        reached = self.points[self.masses.cumsum() * _SAFETY > math.nextafter(float(level.upper()), 2)]
        return arb(reached[0] if len(reached) else 1)


class Grids:
    """One posterior's splits, on grids. All its events share them, as do cells with equal shapes."""

    def __init__(self, splits: Splits) -> None:
        self._splits = splits
        self._laws: dict[Hashable, _SplitLaw] = {}

    def ceilings(
        self, cell: Branching, share_of: Callable[[Branching], int | None], bits: float
    ) -> Steps[list[Masses] | None]:
        """Ceilings for θ and for 1 − θ, about 2^(3 − bits) apart. None if that is too much work."""
        if (share := share_of(cell)) is not None or bits < 1:
            return [Masses(np.array([float(share != other)]), np.ones(1)) for other in (0, 1)]
        children, below = self._splits.children(cell), []
        law = yield from self._law(*map(self._splits.shape, children))
        for child, weight in zip(children, (law.mean, 1 - law.mean), strict=True):
            # A child's errors count only in proportion to its weight, and its grid can be that much coarser.
            ceilings = yield from self.ceilings(child, share_of, bits + math.log2(min(1.3 * weight + 1e-9, 0.9)))
            if ceilings is None:
                return None
            below.append(ceilings)
        if law.spread * 2**bits > _MOST_INTERVALS:
            return None
        split, mixed = (yield from law.on_grid(round(bits))), []
        for first, second in zip(*below, strict=True):
            if not 0 < len(split.points) * len(first.points) * len(second.points) <= _MOST_PRODUCTS:
                return None
            mixed.append((yield from _mixed(split, first, second, 1 << round(bits))))
        return mixed

    def _law(self, a: Real, b: Real) -> Steps["_SplitLaw"]:
        if (key := (key_of(a), key_of(b))) not in self._laws:
            self._laws[key] = _SplitLaw((yield from ball_of(a)), (yield from ball_of(b)))
        return self._laws[key]


class _SplitLaw:
    def __init__(self, a: arb, b: arb) -> None:
        unknowns = variable(), variable(), variable()
        self._shapes, self._program = (a, b), Program([beta_cdf(*unknowns)], unknowns)
        self.mean = float(a / (a + b)) if a > 0 and b > 0 else 0.5
        self.spread = min(5 / math.sqrt(1 + float(abs(a + b).mid())), 1)  # about the length that matters
        self._stages = [[(0.0, arb(0), arb(1))]]  # of each interval: its left end, and P(B ≤ each end)
        self._grids: dict[int, Masses] = {}

    def on_grid(self, bits: int) -> Steps[Masses]:
        """The masses of the intervals of width 2^−bits, by their left ends. Only those that matter are halved."""
        while (done := len(self._stages)) <= bits:
            halves, step = [], 2.0**-done
            for index, (left, low, high) in enumerate(self._stages[done - 1], 1):
                (middle,) = self._program.on_balls(*self._shapes, arb(left + step))
                halves += [(left, low, middle), (left + step, middle, high)]
                if index % 64 == 0:
                    yield
            if len(self._stages) == done:  # or else another question got further while this one was paused
                self._stages.append([half for half in halves if half[2] - half[1] > _NEGLIGIBLE])
        if bits not in self._grids:
            stage = self._stages[bits]
            masses = [float((high - low).lower()) for _, low, high in stage]
            self._grids[bits] = Masses(np.array([left for left, _, _ in stage]), np.array(masses))
        return self._grids[bits]


def _mixed(split: Masses, first: Masses, second: Masses, size: int) -> Steps[Masses]:
    """θ = θ₁ + B (θ₀ − θ₁), in units of the grid's step."""
    gaps = np.subtract.outer(first.points, second.points)
    starts, slopes = (second.points * size + gaps.clip(0)).ravel(), gaps.ravel() * size
    pairs = np.outer(first.masses, second.masses).ravel()
    totals, rows = np.zeros(size + 1), max(_PRODUCTS_PER_STEP // len(pairs), 1)
    for row in range(0, len(split.points), rows):
        if row:
            yield
        places = np.ceil(np.outer(split.points[row : row + rows], slopes) + starts).astype(np.intp)
        totals += np.bincount(places.ravel(), np.outer(split.masses[row : row + rows], pairs).ravel(), size + 1)
    (kept,) = np.nonzero(totals > _NEGLIGIBLE)
    return Masses(kept / size, totals[kept] * _SAFETY)
