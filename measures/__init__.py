"""Computable probability measures, samplers and predictive rules."""

from measures.auditing import Audit, Finding, assert_consistent, audit
from measures.conditioning import BayesPosterior, bayes
from measures.densities.reading import NoDensity
from measures.divergences.distances import kolmogorov_distance, total_variation
from measures.estimation.information import fisher_information, maximum_likelihood, observed_information
from measures.expansions import binary_fraction
from measures.families.atomic import bernoulli, categorical, dirac
from measures.families.continuous import beta, cauchy, exponential, gamma, lomax, normal, student_t, uniform
from measures.families.counting import binomial, geometric, negative_binomial, poisson
from measures.families.independent import iid, product
from measures.families.mixtures import mixture
from measures.families.multivariate import MultivariateNormal, multivariate_normal
from measures.measure import Measure, probability_measures
from measures.names.cells import Cell, HasCells
from measures.names.mass_facts import MassAbove
from measures.names.variable_space import Sampler, Yields, random_variables
from measures.optimisation.errors import (
    IrregularMode,
    ModeOnBoundary,
    SeveralModes,
    SingularInformation,
    UnboundedDensity,
)
from measures.prediction.conjugacy import ConjugatePair
from measures.prediction.directing import BandPoint, Posterior
from measures.prediction.dirichlet import blackwell_macqueen, polya_urn
from measures.prediction.history import History
from measures.prediction.pairs import CONJUGATE_PAIRS
from measures.prediction.parametric import Parametric
from measures.prediction.rule_space import posterior_families, predictive_rules
from measures.prediction.rules import Rule, SolvedRule
from measures.prediction.species import species_sampling
from measures.prediction.trees import polya_tree
from measures.prediction.urns import pitman_yor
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
from measures.witness import NotExchangeable, Witness
from tte.errors import Impure

__all__ = [
    "CONJUGATE_PAIRS",
    "Audit",
    "BandPoint",
    "BayesPosterior",
    "Cell",
    "ConjugatePair",
    "Continuous",
    "Counting",
    "Dominated",
    "Finding",
    "HasAtoms",
    "HasCells",
    "HasIntegrals",
    "HasMasses",
    "HasMoments",
    "HasQuantiles",
    "History",
    "Impure",
    "IrregularMode",
    "Likelihood",
    "MassAbove",
    "Measure",
    "ModeOnBoundary",
    "MultivariateNormal",
    "NoDensity",
    "NotExchangeable",
    "Parametric",
    "Posterior",
    "Rejected",
    "Rule",
    "Sampler",
    "Samples",
    "SeveralModes",
    "SingularInformation",
    "SolvedRule",
    "Tape",
    "UnboundedDensity",
    "Valuation",
    "Witness",
    "Yields",
    "assert_consistent",
    "audit",
    "bayes",
    "bernoulli",
    "beta",
    "binary_fraction",
    "binomial",
    "blackwell_macqueen",
    "categorical",
    "cauchy",
    "dirac",
    "exponential",
    "fisher_information",
    "gamma",
    "geometric",
    "iid",
    "kolmogorov_distance",
    "lomax",
    "maximum_likelihood",
    "mixture",
    "multivariate_normal",
    "negative_binomial",
    "normal",
    "observed_information",
    "pitman_yor",
    "poisson",
    "polya_tree",
    "polya_urn",
    "posterior_families",
    "predictive_rules",
    "probability_measures",
    "product",
    "random_variables",
    "species_sampling",
    "student_t",
    "total_variation",
    "uniform",
]
