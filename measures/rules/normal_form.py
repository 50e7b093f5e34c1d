"""A measure as a weighted sum of parts that are not mixtures, however the user nested them."""

from collections.abc import Iterator
from typing import Any

from measures.distributions.location_scale import LocationScale
from measures.distributions.mixtures import Mixture
from measures.distributions.truncated import Truncated
from measures.measure import Measure
from measures.valuation import Valuation
from spaces import Real, real


def parts_of(measure: Measure[Any]) -> Iterator[tuple[Real, Valuation]]:
    """The parts that are not mixtures, each with its probability."""
    valuation = measure.valuation
    if not isinstance(valuation, Mixture):
        yield real(1), valuation
        return
    for probability, part in zip(valuation.probabilities, valuation.parts, strict=True):
        yield from ((probability * share, inner) for share, inner in parts_of(part))


def has_density(part: Valuation) -> bool:
    return isinstance(part, (LocationScale, Truncated))


def is_atomless(measure: Measure[Any]) -> bool:
    """Whether the measure is a mixture of laws with densities."""
    return all(has_density(part) for _, part in parts_of(measure))
