"""The law of the mass that a Pólya tree gives to an event.

The share θ of a cell's mass that lies in the event is B θ₀ + (1 − B) θ₁, where θ₀ and θ₁ are its children's shares
and B is Beta(a, b), all three independent. With (a)_k the rising factorial,

    (a + b)_k E θ^k / k!  =  Σ_i  (a)_i E θ₀^i / i!  ×  (b)_(k−i) E θ₁^(k−i) / (k−i)!.

Only a cell that holds an end of the event has a share other than 0 or 1. At any depth, giving all those the share 0,
or all 1, brackets θ between two variables whose moments are exact. The depth grows with the accuracy asked for.

If θ₁ is 0, then P(θ ≤ q) = E P(B ≤ q/θ₀), the expectation of a fairly smooth function of θ₀. That needs far fewer
moments than a step does. The same goes if θ₁ is 1, or with the children exchanged: so for every half-line.
"""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from itertools import accumulate
from operator import mul
from typing import TypeAlias

from attrs import frozen
from flint import arb, arb_poly, fmpq

from measures.moments.distribution import Distribution, rationals_around
from measures.moments.expectation_routes import expectation
from measures.nonparametric.polya_tree_grids import MOST_GRID_BITS, Grids, Masses
from measures.nonparametric.polya_tree_splits import Branching, Splits
from spaces import Real, Region, maximum
from spaces.exact.intervals import exponent_of
from spaces.exact.precision import steps_at, working_precision
from spaces.exact.refining import ball_of, refine
from spaces.exact.special import beta_cdf
from tte.streams import Steps

MOST_LEVELS = 1 << 14
_FIRST_DEPTH = 32
_CHEAP_MOMENTS = 384  # about the cost of smoothing at one point

_Cuts: TypeAlias = Sequence[tuple[fmpq, fmpq]]
_CdfBounds: TypeAlias = Iterator[tuple[arb, arb] | None]


@frozen
class _Moments:
    moments: Callable[[int], Steps[list[arb]]]


class TreeMass:
    """A source for `UnitLaw`. `ranks` are those of the event's cuts."""

    def __init__(self, splits: Splits, grids: Grids, event: Region, ranks: Sequence[Real]) -> None:
        self._splits, self._grids, self._event, self._ranks = splits, grids, event, ranks
        self._ceilings: dict[int, list[Masses] | None] = {}
        self._laws: dict[Branching, tuple[int, list[Distribution]]] = {}

    def moments(self, count: int) -> Steps[list[arb]]:
        """A cell's mass about halves with each level, unless data lie on an end of the event."""
        bits, depth = working_precision(), _FIRST_DEPTH
        while True:
            low = yield from self._moments(self._splits.root, depth, 0, count)
            high = yield from self._moments(self._splits.root, depth, 1, count)
            gap = max((b - a).abs_upper() for a, b in zip(low, high, strict=True))
            if gap < arb((1, 8 - bits)) or depth >= min(2 * bits, MOST_LEVELS):
                return [a.union(b) for a, b in zip(low, high, strict=True)]
            depth = min(max(depth + bits + exponent_of(gap), depth * 5 // 4), MOST_LEVELS)

    def _cuts(self, depth: int) -> Steps[_Cuts]:
        cuts = []
        for rank in self._ranks:
            cuts.append((yield from rationals_around(rank, depth + 2)))
        return cuts

    def _share(self, cell: Branching, cuts: _Cuts) -> int | None:
        """ν may have atoms at the data, so a cell that holds some is undecided even if a cut only touches it."""
        left, right = cell.ends
        if any(low <= right and left <= high if cell.has_data else low < right and left < high for low, high in cuts):
            return None
        return int(self._event.pieces[2 * sum(high <= left for _, high in cuts)])

    def _moments(self, top: Branching, depth: int, fill: int, count: int) -> Steps[list[arb]]:
        """The moments of the top cell's share, if the cells still undecided at this depth have the share `fill`."""
        cuts = yield from self._cuts(depth)
        levels = [[top]]
        while levels[-1] and levels[-1][0].level < depth:
            undecided = (cell for cell in levels[-1] if self._share(cell, cuts) is None)
            levels.append([child for cell in undecided for child in self._splits.children(cell)])
            if len(levels) % 64 == 0:
                yield
        below: dict[int, tuple[arb, list[arb]]] = {}
        for done, level in enumerate(reversed(levels), 1):
            children, below = below, {}
            for cell in level:
                if 2 * cell.place in children:
                    moments = _mixed(children[2 * cell.place], children[2 * cell.place + 1], count)
                else:
                    share = self._share(cell, cuts)
                    moments = [arb(1)] * (count + 1 if (fill if share is None else share) else 1)
                below[cell.place] = arb(0) if cell is top else (yield from ball_of(self._splits.shape(cell))), moments
            if done % (1 + 1024 // (count + 16)) == 0:
                yield
        moments = below[top.place][1]
        return moments + [arb(0)] * (count + 1 - len(moments))

    def ceilings(self, bits: int) -> Steps[list[Masses] | None]:
        """Ceilings for θ and for 1 − θ, on a grid of step 2^−bits. None if that is too fine."""
        if bits <= MOST_GRID_BITS and bits not in self._ceilings:
            share_of = partial(self._share, cuts=(yield from self._cuts(_FIRST_DEPTH)))
            self._ceilings[bits] = yield from steps_at(64, self._grids.ceilings(self._splits.root, share_of, bits))
        return self._ceilings.get(bits)

    def _bracketing(self, top: Branching, width: arb) -> Steps[list[Distribution]]:
        """The two laws, deep enough that they differ by a small part of the width, in units of their spread."""
        kept, laws = self._laws.get(top, (0, []))
        for depth in range(max(kept, 8), max(kept, 8) + 64 - 2 * exponent_of(width), 4):
            low = yield from self._moments(top, depth, 0, 1)
            high = yield from self._moments(top, depth, 1, 2)
            spread = (high[2] - high[1] * high[1]).abs_upper().sqrt()
            if not high[1] - low[1] > spread * width / 8:
                break
        if depth > kept:
            laws = [Distribution(_Moments(partial(self._moments, top, depth, fill))) for fill in (0, 1)]
            self._laws[top] = depth, laws
        return laws

    def distribution(self, q: fmpq, aim: arb) -> _CdfBounds:
        """The larger variable bounds P(θ < q) from below, and the smaller one P(θ ≤ q) from above."""
        cuts = yield from self._cuts(_FIRST_DEPTH)
        children = self._splits.children(self._splits.root)
        for other, child in (children, children[::-1]):
            if (share := self._share(other, cuts)) is not None and 0 < q < 1:
                if not (yield from self._by_moments(q, aim, _CHEAP_MOMENTS)):
                    yield from self._by_smoothing(q, aim, child, other, share)
                return
        yield from self._by_moments(q, aim, math.inf)

    def _by_moments(self, q: fmpq, aim: arb, most: float) -> Generator[tuple[arb, arb] | None, None, bool]:
        """Gives up, with False, once the aim looks like needing more than so many moments."""
        width = arb(1)
        while width > aim:
            wanted = aim.max(width / 4).mid()
            laws = yield from self._bracketing(self._splits.root, wanted)
            smaller, larger = brackets = [law.at(q) for law in laws]
            for law, bracket in zip(laws, brackets, strict=True):
                for _ in law.narrow(bracket, (wanted * 0.85).mid()):
                    yield larger.lower, smaller.upper
                    if bracket.moments_needed / aim > most:
                        return False
            yield larger.lower, smaller.upper
            before, width = width, (smaller.upper - larger.lower).upper()
            if width > wanted and width > 0.9 * before:
                return False
        return True

    def _by_smoothing(self, q: fmpq, aim: arb, child: Branching, other: Branching, share: int) -> _CdfBounds:
        shapes = self._splits.shape(child), self._splits.shape(other)
        cut = Real(1 - q if share else q)

        def conditional(x: Real) -> Real:
            """P(θ ≤ q) when the child's share is x. If the other's is 1, then 1 − θ = B (1 − x)."""
            chance = beta_cdf(*shapes, cut / maximum(1 - x if share else x, cut))
            return 1 - chance if share else chance

        laws = yield from self._bracketing(child, aim)
        means = (expectation(law, conditional) for law in laws)
        smaller, larger = (refine(mean, lambda _: aim * 0.8) for mean in means if mean is not None)
        for most, least in zip(smaller, larger, strict=False):
            yield least.lo, most.hi
            if most.width <= aim * 0.8 and least.width <= aim * 0.8:
                return


def _mixed(first: tuple[arb, list[arb]], second: tuple[arb, list[arb]], count: int) -> list[arb]:
    """The formula above, from each child's shape and moments. Moments that are left out are 0."""

    def scales(shape: arb, length: int) -> Iterator[arb]:
        return accumulate(((shape + k) / (k + 1) for k in range(length - 1)), mul, initial=arb(1))

    left, right = (arb_poly(list(map(mul, moments, scales(shape, len(moments))))) for shape, moments in (first, second))
    product = (left * right).truncate(count + 1).coeffs()
    return [term / scale for term, scale in zip(product, scales(first[0] + second[0], len(product)), strict=True)]
