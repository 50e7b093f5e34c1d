"""Computable probability measures, samplers and predictive rules."""

from measures.measure import Measure, probability_measures
from measures.standard_laws import Continuous, Counting
from measures.tape import Rejected, Tape
from measures.valuation import (
    Dominated,
    HasAtoms,
    HasIntegrals,
    HasMasses,
    HasMoments,
    HasQuantiles,
    Likelihood,
    Samples,
    Valuation,
)

__all__ = [
    "Continuous",
    "Counting",
    "Dominated",
    "HasAtoms",
    "HasIntegrals",
    "HasMasses",
    "HasMoments",
    "HasQuantiles",
    "Likelihood",
    "Measure",
    "Rejected",
    "Samples",
    "Tape",
    "Valuation",
    "probability_measures",
]
