"""The general route to the law of θ = ν(A): its moments are the chances of runs, E θ^k = P(the next k lie in A).

Where the rule's chance of A depends only on how many observations fell in A and outside it, the far stronger method
of windows applies too.
"""

from functools import cached_property
from typing import Any

from flint import arb

from measures.moments.jacobi import centred
from measures.rules.exchangeability import Examination
from measures.rules.forward_recursion import Lookahead
from measures.rules.history import History
from measures.rules.long_histories import Ray
from measures.rules.pacing import Pace
from measures.rules.protocols import Rule
from measures.rules.symbolic_history import NeedsMore
from spaces.events import Predicate, complement
from spaces.exact.precision import steps_at, working_precision
from tte.streams import Steps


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
    def _mixed_ray(self) -> Ray | None:
        return self._examination.ray_through(*self._sides)

    def moments(self, count: int) -> Steps[list[arb]]:
        """From runs in the event, or from runs outside it if that side has fewer cells."""
        inside, outside = self._runs
        flipped = count > 2 and inside.cost() > 1 and outside.cost() < inside.cost()
        yield from self._examination.test_run(self._examination.ray_through(self._sides[flipped]), count)
        if not flipped:
            return (yield from inside.run([0] * count))
        return (yield from steps_at(working_precision() + count + 32, _reflected(outside.run([0] * count))))

    def chances(self, hits: int, misses: int, count: int) -> Steps[list[arb] | None]:
        forecast = self._both.forecast()
        if forecast is None or not forecast.is_simple or not all(forecast.members):
            return None
        counts, ((hit,), (miss,)) = [0] * len(forecast.cells), forecast.members
        counts[hit], counts[miss] = hits + count, misses
        chances, pace = [], Pace()
        try:
            if not forecast.is_affordable(tuple(counts)):
                return None
            yield from self._examination.test_mixed(self._mixed_ray, hits, misses)
            for more in range(count):
                counts[hit] = hits + more
                chances += yield from forecast.at(tuple(counts), 0, 8)
                if forecast.is_rough:
                    return None
                yield from pace.after(forecast.work)
        except NeedsMore:
            return None
        return chances


def _reflected(run: Steps[list[arb]]) -> Steps[list[arb]]:
    """The moments of 1 − θ, which cancel one bit each."""
    return [(-1) ** power * moment for power, moment in enumerate(centred((yield from run), arb(1)))]
