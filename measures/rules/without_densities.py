"""The test of order for predictions that have neither masses nor densities to compare, such as a sampler's.

Two observations are as likely to be low and then high as high and then low. Each side is an integral.
"""

from typing import Any

from measures.names.lower_mass import Stepwise
from measures.rules.by_integration import chance_of_next
from measures.rules.protocols import Rule
from measures.rules.swap_test import Prediction, refutation
from measures.witness import Witness
from spaces import above, below
from spaces.exact.intervals import power_of_two
from spaces.exact.refining import refine
from spaces.values import is_number
from tte.meter import work_done
from tte.streams import Steps

_WORK, _BITS = 300_000, 16


def compare_regions(rule: Rule[Any], start: Prediction) -> Steps[int]:
    """At the start and one observation on, as the first update may be symmetric. Returns how far it looked."""
    if isinstance(start.predictive.valuation, Stepwise):
        return 0  # a name is too slow to integrate
    values = start.probes(4)
    if len(values) < 2 or not all(map(is_number, values)) or start.after(values[0]).likelihood(values[1]) is not None:
        return 0
    low, high = below(min(values)), above(sorted(values)[len(values) // 2])
    for spot in (start, start.after(max(values))):
        forward, backward = (chance_of_next(rule, spot.history, events) for events in ((low, high), (high, low)))
        limit = work_done() + _WORK
        for gap in refine(forward - backward, lambda known: (known.width / 8).mid() if known.is_bounded else None):
            if gap.excludes_zero:
                raise refutation(Witness(spot.history, low, high, forward, backward))
            if gap.width < power_of_two(-_BITS) or work_done() > limit:
                break
            yield
    return 3
