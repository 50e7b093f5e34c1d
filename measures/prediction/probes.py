"""A few values that a prediction allows, at which to test a rule. They are the same on every run."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any

from more_itertools import interleave_longest, unique_everseen

from measures.families.location_scale import LocationScale
from measures.measure import Measure
from measures.prediction.history import Empirical
from measures.prediction.normal_form import parts_of
from measures.prediction.support import EFFORT, finite_support
from measures.valuation import Valuation
from spaces import NATURALS, Real, real
from spaces.values import canonical, key_of
from tte.budget import attempt

_OFFSETS = tuple(Fraction(top, 1009) for top in (-331, 467, 113, -701, 853, -59))  # unlikely to be special to a rule
_MOST_PARTS = 4


def probes(predictive: Measure[Any], count: int) -> list[Any]:
    """Distinct values, taken in turn from the parts of a mixture."""
    streams = [_values(part) for _, part in islice(parts_of(predictive), _MOST_PARTS)]
    values = unique_everseen(map(canonical, interleave_longest(*streams)), key=key_of)
    return list(islice(values, count))


def _values(part: Valuation) -> Iterator[Any]:
    if isinstance(part, Empirical):
        yield from part.history.some_values()
    elif isinstance(part, LocationScale):
        yield from _spread(part)
    elif (support := finite_support(Measure(part))) is not None:
        yield from interleave_longest(support, reversed(support))
    else:
        if part.space == NATURALS:
            yield from (0, 1)
        draws = (attempt(EFFORT, partial(Measure(part).sample, seed)) for seed in range(len(_OFFSETS)))
        yield from (_nearby(draw) if isinstance(draw, Real) else draw for draw in draws if draw is not None)


def _spread(part: LocationScale) -> Iterator[Real]:
    centre, scale = part.standard.bulk
    low, high = part.standard.support
    for offset in _OFFSETS:
        z = _nearby(centre + scale * real(offset))
        if (low is None or low < z) and (high is None or z < high):
            yield _nearby(part.place(z))


def _nearby(number: Real) -> Real:
    """A rational, since the same value has to be recognised when it comes again."""
    if number.rational is not None:
        return number
    known = number.at(40)
    return real(Fraction(known.lo) + Fraction(known.width) / 3) if known.is_bounded else real(0)
