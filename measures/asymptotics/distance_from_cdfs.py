"""The Kolmogorov distance from distribution functions alone.

Between points a < b, F - G is at most F(b-) - G(a). So a grid bounds the distance from both sides, and only the steps
that could still hold the largest gap are cut. Known atoms are on the grid from the start.
"""

from itertools import pairwise
from typing import NamedTuple

from flint import arb

import measures.summaries as summaries
from measures.densities.reading import atom_masses, explore_the_bulk, explored, finished_runs
from measures.valuation import Samples, Valuation
from spaces import Real, above, below, real
from spaces.exact import intervals
from spaces.exact.intervals import UNIT, ZERO, Interval, power_of_two
from spaces.exact.number import streamed
from spaces.exact.precision import steps_at
from spaces.exact.refining import narrow
from spaces.exact.sources import Aim, Bounds
from spaces.numerics.boxes import cut_of, narrowness
from spaces.symbolic.reparametrisation import extent_of
from spaces.values import is_number, key_of
from tte import BadInput
from tte.streams import Steps

_MAX_POINTS = 200_000


class _Sample(NamedTuple):
    x: Real | None
    values: tuple[Real, ...]
    """F(x-), G(x-), F(x), G(x)."""


def largest_gap(p: Valuation, q: Valuation) -> Real:
    def point(x: Real) -> _Sample:
        return _Sample(x, tuple(summaries.probability(law, side) for side in (below(x), ~above(x)) for law in (p, q)))

    atoms = {key_of(x): x for x in (*_atoms(p), *_atoms(q))}.values()
    ordered = sorted(atoms)

    def bounds(aim: Aim) -> Bounds:
        ends = [_Sample(None, (real(end),) * 4) for end in (0, 1)]
        steps = list(pairwise([ends[0], *map(point, ordered), ends[1]]))
        least, bits = ZERO, 3
        while steps and len(steps) < _MAX_POINTS:
            tolerance, ceilings = power_of_two(-bits), []
            for left, right in steps:
                reached, ceiling = yield from steps_at(64 + bits, _gaps(left, right, tolerance / 8, aim, 4 << bits))
                least = max(least, reached)
                ceilings.append(ceiling)
                yield None
            yield Interval(least, max(least, *ceilings))
            kept: list[tuple[_Sample, _Sample]] = []
            for (left, right), ceiling in zip(steps, ceilings, strict=True):
                if ceiling > least + tolerance:
                    kept += pairwise((left, point(_between(left.x, right.x)), right))
                elif ceiling > least:
                    kept.append((left, right))
            if max(ceilings) <= least + tolerance:
                bits += max(1, min(aim.bits - bits, bits // 4))
            steps = kept
            aim.cause = "the gap may be near its largest over a long stretch, or at an atom that is not known exactly"

    return streamed(bounds, UNIT)


def _gaps(left: _Sample, right: _Sample, width: arb, aim: Aim, step_limit: int) -> Steps[tuple[arb, arb]]:
    """A gap that is reached at an end of the step, and one that is not exceeded inside it."""
    known = []
    for value in (*left.values[2:], *right.values[:2]):
        known.append((yield from narrow(value, width, steps=step_limit, aim=aim)).meet(UNIT))
    f_left, g_left, f_right, g_right = known
    reached = max(intervals.absolute(intervals.subtract(f, g)).lo for f, g in ((f_left, g_left), (f_right, g_right)))
    return reached, max(intervals.subtract(f_right, g_left).hi, intervals.subtract(g_right, f_left).hi)


def _between(low: Real | None, high: Real | None) -> Real:
    """A whole number if one lies well inside, since that is where further atoms are likely to be."""
    side = extent_of((low, high))
    whole = cut_of(side).floor()
    if low is None or high is None or (side.lo + 0.5 < whole < side.hi - 0.5 and narrowness([side]) < 48):
        return Real(whole.mid().fmpq())
    return (low + high) / 2


def _atoms(valuation: Valuation) -> list[Real]:
    if not isinstance(valuation, Samples):
        return []
    law = explored(valuation)
    explore_the_bulk(law)
    for run in finished_runs(law):
        if not run.recording and not is_number(run.value):
            raise BadInput(f"the Kolmogorov distance is between laws of numbers, but one value is {run.value!r}")
    return [real(value) for value, _ in atom_masses(law)]
