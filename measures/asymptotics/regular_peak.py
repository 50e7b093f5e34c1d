"""The mode of a density with the curvature of its logarithm there, once that peak is proved to be regular."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from measures.densities.log_densities import log_formula
from measures.densities.modes import maximum_of
from measures.densities.reading import density_of, explored
from measures.valuation import Valuation
from spaces import Real
from spaces.exact.number import streamed, substitute
from spaces.exact.refining import refine_for
from spaces.symbolic.derivatives import hessian
from spaces.symbolic.reparametrisation import tidy
from tte import Undecided
from tte.budget import Budget


class RegularPeak(NamedTuple):
    mode: Sequence[Real]
    information: Sequence[Sequence[Real]]
    """Minus the Hessian of the log-density, which is positive definite."""
    is_scalar: bool


def regular_peak(valuation: Valuation, budget: Budget) -> RegularPeak:
    density = density_of(explored(valuation))
    top, found = maximum_of(density), list[int]()

    def certify() -> Iterator[None]:
        found.append((yield from top.certify_regular()))

    budget.drain(certify())
    if not found:
        raise Undecided(f"within {budget}, the mode was not proved to be regular: {top.hindrance}")
    logarithm = log_formula(tidy(density.pieces[found[0]].formula), density.variables, constants=False)
    mode = list(zip(density.variables, top.point, strict=True))
    information = [
        [_sealed(-entry) for entry in substitute(row, mode)] for row in hessian(logarithm, density.variables)
    ]
    return RegularPeak(top.point, information, density.is_scalar)


def _sealed(number: Real) -> Real:
    """The same number as one leaf: its graph is as large as the data, and would be run again at every use."""
    return number if number.rational is not None else streamed(lambda aim: refine_for(aim, number))
