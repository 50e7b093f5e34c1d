"""The general route to the law of θ = ν(A): its moments are the chances of runs, E θ^k = P(the next k lie in A).

Where the rule's chance of A depends only on how many observations fell in A and outside it, the far stronger method
of windows applies too.
"""

import math
from collections.abc import Generator
from functools import cached_property
from typing import Any

from flint import arb

from measures.distributions.continuous import beta
from measures.measure import Measure
from measures.moments.hausdorff import UnitLaw
from measures.moments.jacobi import centred
from measures.moments.table import ChanceSource
from measures.rules.exchangeability import Examination
from measures.rules.forward_recursion import Lookahead
from measures.rules.history import History
from measures.rules.long_histories import LongHistory
from measures.rules.protocols import Pace, Rule
from measures.rules.symbolic_history import NeedsMore
from spaces import Real, real
from spaces.events import Predicate, complement
from spaces.exact.intervals import INFINITY, MINUS_INFINITY, Interval, power_of_two
from spaces.exact.precision import steps_at, working_precision
from spaces.exact.refining import narrow, narrowing
from spaces.exact.sources import Aim, Bounds
from spaces.numerics.quantiles import roughly
from tte.streams import Steps

_FINEST = power_of_two(-14)  # a fit is seldom better than this
_LEAST_SHAPE, _MOST_SHAPE = 0.01, 10**5
_FIT_STEPS, _STEPS = 8, 64


class RuleMass:
    """A source of moments and chances, which has the rule tested as far as it is asked to look."""

    def __init__(self, rule: Rule[Any], seen: History[Any], event: Predicate[Any], examination: Examination) -> None:
        self._rule, self._seen, self._examination = rule, seen, examination
        self._sides = event, complement(event)

    @cached_property
    def _both(self) -> Lookahead:
        return Lookahead(self._rule, self._seen, self._sides, disjoint=True)

    @cached_property
    def _runs(self) -> list[Lookahead]:
        return [Lookahead(self._rule, self._seen, [side]) for side in self._sides]

    @cached_property
    def _mixed_line(self) -> LongHistory | None:
        return self._examination.long_history_through(*self._sides)

    def moments(self, count: int) -> Steps[list[arb]]:
        """The moments, from runs in the event, or from runs outside it if that side has fewer cells."""
        inside, outside = self._runs
        flipped = count > 2 and inside.cost() > 1 and outside.cost() < inside.cost()
        yield from self._examination.test_run(self._examination.long_history_through(self._sides[flipped]), count)
        if not flipped:
            return (yield from inside.run([0] * count))
        return (yield from steps_at(working_precision() + count + 32, _reflected(outside.run([0] * count))))

    def chances(self, hits: int, misses: int, count: int) -> Steps[list[arb] | None]:
        transitions = self._both.transitions()
        if transitions is None or not transitions.is_simple or not all(transitions.members):
            return None
        counts, ((hit,), (miss,)) = [0] * len(transitions.cells), transitions.members
        counts[hit], counts[miss] = hits + count, misses
        chances, pace = [], Pace()
        try:
            if not transitions.is_affordable(tuple(counts)):
                return None
            yield from self._examination.test_mixed(self._mixed_line, hits, misses)
            for more in range(count):
                counts[hit] = hits + more
                chances += yield from transitions.at(tuple(counts), 0, 8)
                if transitions.is_inaccurate:
                    return None
                yield from pace.after(transitions.work)
        except NeedsMore:
            return None
        return chances


def _reflected(run: Steps[list[arb]]) -> Steps[list[arb]]:
    """The moments of 1 − θ, which cancel one bit each."""
    return [(-1) ** power * moment for power, moment in enumerate(centred((yield from run), arb(1)))]


def near_a_beta(
    source: ChanceSource, valuation: UnitLaw, level: Real, aim: Aim
) -> Generator[Interval | None, None, tuple[Real, Real] | None]:
    """A `QuantileHint`: the quantile of the Beta law with the same mean and variance, as most posteriors are near one.

    Two values of the true CDF then often suffice. Only their signs are trusted, so a poor guess costs nothing but time.
    Moments alone may never settle a sign so near the quantile, so the source must have chances.
    """
    law: Measure[Real] = Measure(valuation)
    if (fit := (yield from _fitted(law))) is None or not (yield from source.chances(1, 1, 1)):
        return None
    centre = fit.quantile(level)
    if (width := min(aim.width, arb(0.25))) > _FINEST:
        guess = yield from roughly(centre, width / 64)
        for side in (-1, 1):
            x = (guess + side * width * 0.49).mid()
            margin = yield from roughly(abs(fit.cdf(Real(x.fmpq())) - level), _FINEST / 64)
            yield from _side_of(x, law.cdf(Real(x.fmpq())) - level, margin)
    return centre, fit.variance() ** 0.5 / 3


def _fitted(law: Measure[Real]) -> Steps[Measure[Real] | None]:
    """The Beta law with the first two moments, or None if they are slow to come or there is none."""
    known = yield from narrow(law.variance(), _FINEST**2, steps=_FIT_STEPS)
    if not known.width <= _FINEST**2:
        return None
    mean, variance = (yield from roughly(law.mean(), _FINEST**2)), known.hi
    shapes = [float(share * (mean * (1 - mean) / variance - 1)) for share in (mean, 1 - mean)]
    a, b = (real(f"{x:.6g}") if math.isfinite(x) else real(0) for x in shapes)
    return beta(a, b) if all(_LEAST_SHAPE < x < _MOST_SHAPE for x in shapes) else None


def _side_of(x: arb, excess: Real, margin: arb) -> Bounds:
    """Which side of x the quantile is on, if the CDF there misses the level by about the margin or more."""
    for known in narrowing(excess, margin, steps=_STEPS):
        if known.lo >= 0 or known.hi < 0:
            yield Interval(MINUS_INFINITY, x) if known.lo >= 0 else Interval(x, INFINITY)
            return
        yield None
