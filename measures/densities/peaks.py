"""The mode of a density with the curvature of its logarithm there, once that peak is proved to be regular."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from measures.densities.modes import summit_of
from measures.densities.reading import density_of, explored
from measures.optimisation.landscapes import GraphLandscape
from measures.valuation import Valuation
from spaces import Real, real
from spaces.exact.derivatives import derivative
from spaces.exact.number import streamed, substitute
from spaces.exact.refining import refine
from tte import Undecided
from tte.budget import Budget


class Peak(NamedTuple):
    mode: Sequence[Real]
    information: Sequence[Sequence[Real]]
    """Minus the Hessian of the log-density, which is positive definite."""
    is_scalar: bool


def regular_peak(valuation: Valuation, budget: Budget) -> Peak:
    density = density_of(explored(valuation))
    summit, found = summit_of(density), list[GraphLandscape]()

    def certify() -> Iterator[None]:
        found.append((yield from summit.certify_regular()))

    budget.drain(certify())
    if not found:
        raise Undecided(f"within {budget}, the mode was not proved to be regular: {summit.hindrance}")
    chart, hessian = found[0].chart, found[0].graphs.hessian
    scales = [derivative(place, u) for place, u in zip(chart.places, chart.coordinates, strict=True)]
    origins = substitute(chart.places, ((u, real(0)) for u in chart.coordinates))
    top = [(u, (x - a) / b) for u, x, a, b in zip(chart.coordinates, summit.point, origins, scales, strict=True)]
    information = [
        [_sealed(-entry / (a * b)) for entry, b in zip(substitute(row, top), scales, strict=True)]
        for row, a in zip(hessian, scales, strict=True)
    ]
    return Peak(summit.point, information, density.is_scalar)


def _sealed(number: Real) -> Real:
    """The same number as one leaf: its graph is as large as the data, and would be run again at every use."""
    return number if number.rational is not None else streamed(lambda aim: refine(number, lambda _: aim.width))
