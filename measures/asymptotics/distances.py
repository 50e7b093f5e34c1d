"""Total variation, sup |P(A) - Q(A)| over all events, and the Kolmogorov distance, the same over half-lines.

The first is attained where p > q, and the second where p crosses q. Total variation is not computable from names, so
it needs densities or atoms.
"""

from collections.abc import Callable
from functools import reduce
from operator import or_
from typing import Any

import measures.summaries as summaries
from measures.asymptotics.atomic_distance import variation_over_atoms
from measures.asymptotics.crossings import Comparison, Excess
from measures.asymptotics.distance_from_cdfs import largest_gap
from measures.asymptotics.distance_on_boxes import variation_over_boxes
from measures.densities.reading import NoDensity, atom_masses, density_of, explored
from measures.measure import Measure
from measures.valuation import Valuation
from spaces import Numeric, Real, Region, above, below, maximum, real
from spaces.events import NOWHERE
from spaces.exact.intervals import UNIT, ZERO, Interval, power_of_two, up
from spaces.exact.number import somewhere_in, streamed
from spaces.exact.precision import steps_at
from spaces.exact.refining import narrowing
from spaces.exact.sources import Aim, Bounds
from tte import BadInput

__all__ = ["kolmogorov_distance", "total_variation"]

_FIRST_BITS = 48


def total_variation(first: Measure[Any], second: Measure[Any]) -> Real:
    """For measures with densities or atoms, or any two of which one has atoms only. Otherwise raises `NoDensity`."""
    p, q = _valuations(first, second)
    if p is q:
        return real(0)
    if (distance := variation_over_atoms(p, q)) is not None:
        return distance
    laws = explored(p), explored(q)
    own, others = (density_of(law, beside_atoms=True) for law in laws)
    if (len(own.variables), own.is_scalar) != (len(others.variables), others.is_scalar):
        raise BadInput(f"the two measures lie in different spaces: {first.space} and {second.space}")
    atoms = [value for law in laws for value, _ in atom_masses(law)]
    if not own.is_scalar:
        if atoms:
            raise NoDensity(f"a law of tuples must have atoms or a density, but these have both: {atoms[0]!r}")
        return variation_over_boxes(own, others)
    points = reduce(or_, (~(below(x) | above(x)) for x in atoms), NOWHERE)
    at_atoms = sum((maximum(_difference(p, q, ~(below(x) | above(x))), 0) for x in points.cuts), real(0))
    return _from_crossings(
        Comparison((p, q), own, others), lambda region: _difference(p, q, region & ~points) + at_atoms
    )


def kolmogorov_distance(first: Measure[Numeric], second: Measure[Numeric]) -> Real:
    """The largest gap between two distribution functions. Any measures on the line will do; densities make it fast."""
    p, q = _valuations(first, second)
    if p is q:
        return real(0)
    try:
        own, others = density_of(explored(p)), density_of(explored(q))
    except NoDensity:
        return largest_gap(p, q)
    if not (own.is_scalar and others.is_scalar):
        raise BadInput("the Kolmogorov distance is between laws of numbers; for tuples, use total_variation")

    def largest_at_a_crossing(region: Region) -> Real:
        return maximum(0, *(abs(_difference(p, q, below(cut))) for cut in region.cuts))

    return _from_crossings(Comparison((p, q), own, others), largest_at_a_crossing)


def _valuations(*measures: object) -> list[Valuation]:
    for measure in measures:
        if not isinstance(measure, Measure):
            raise BadInput(f"a distance is between two measures, not {measure!r}")
    return [measure.valuation for measure in measures if isinstance(measure, Measure)]


def _difference(p: Valuation, q: Valuation, event: Region) -> Real:
    return summaries.probability(p, event) - summaries.probability(q, event)


def _from_crossings(comparison: Comparison, distance_given: Callable[[Region], Real]) -> Real:
    """Either distance exceeds its value for a nearly best region by at most that region's slack."""

    def bounds(aim: Aim) -> Bounds:
        bits, guard_bits = 0, 4
        while True:
            bits = max(bits + 8, min(aim.bits + 3, max(4 * bits, _FIRST_BITS)))
            yield from comparison.sharpen(bits + guard_bits, aim)
            excess: Excess = yield from steps_at(2 * bits + guard_bits + 96, comparison.excess(power_of_two(-bits)))
            guard_bits += 16 * (excess.slack > power_of_two(-bits))
            distance = distance_given(excess.region) + somewhere_in(Interval(ZERO, excess.slack))
            yield from narrowing(distance, max(power_of_two(1 - bits), up(2 * excess.slack)), aim=aim)

    return streamed(bounds, UNIT)
