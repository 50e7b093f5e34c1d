"""A few values that a prediction allows, at which to test a rule. They are the same on every run."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any

from more_itertools import interleave_longest, unique_everseen

from measures.distributions.location_scale import LocationScale, lies_within
from measures.measure import Measure
from measures.rules.history import Empirical
from measures.rules.normal_form import parts_of
from measures.rules.support import EFFORT, finite_support
from measures.valuation import Valuation
from spaces import NATURALS, Real, real
from spaces.values import canonical, key_of
from tte.budget import attempt

_OFFSETS = (-0.33, 0.46, 0.11, -0.69, 0.84, -0.06)  # from the centre, in units of the spread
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
        yield from (_plain(draw) for draw in draws if draw is not None)


def _plain(draw: Any) -> Any:
    if isinstance(draw, tuple):
        return tuple(map(_plain, draw))
    return _decimal_near(draw, draw) if isinstance(draw, Real) and draw.rational is None else draw


def _spread(part: LocationScale) -> Iterator[Real]:
    centre, scale = part.standard.bulk
    (low, high), spread = part.support, scale * part.placement[1]
    for offset in _OFFSETS:
        x = _decimal_near(part.place(centre) + spread * real(offset), spread)
        if attempt(EFFORT, partial(lies_within, x, low, high)):
            yield x


def _decimal_near(number: Real, spread: Real) -> Real:
    """A short decimal, which reads well in a witness. Its last digit keeps it off the ends of a rule's own cells."""
    size = abs(spread).at(EFFORT).hi
    places = (
        3 - math.floor(math.log10(size.numerator) - math.log10(size.denominator))
        if isinstance(size, Fraction) and size
        else 3
    )
    known = (number * real(10) ** places).at(EFFORT)
    return (math.floor(known.lo) + real("0.7") if known.is_bounded else real("0.7")) / real(10) ** places
