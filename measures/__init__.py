"""Computable probability measures, samplers and predictive rules."""

from measures.asymptotics.distances import kolmogorov_distance, total_variation
from measures.asymptotics.information import fisher_information, maximum_likelihood, observed_information
from measures.conditioning import BayesPosterior, bayes
from measures.conjugate_pairs import CONJUGATE_PAIRS
from measures.densities.reading import NoDensity
from measures.diagnostics.auditing import Audit, Finding, assert_consistent, audit
from measures.distributions.atomic import categorical, dirac
from measures.distributions.binary_digits import binary_fraction
from measures.distributions.broadcasting import ArrayMeasure
from measures.distributions.continuous import (
    beta,
    cauchy,
    exponential,
    gamma,
    half_cauchy,
    half_normal,
    laplace,
    logistic,
    lomax,
    normal,
    student_t,
    uniform,
)
from measures.distributions.discrete import bernoulli, beta_binomial, binomial, geometric, negative_binomial, poisson
from measures.distributions.improper import flat
from measures.distributions.independent import iid, product
from measures.distributions.mixtures import mixture
from measures.distributions.multivariate import MultivariateNormal, multivariate_normal
from measures.distributions.simplex import dirichlet, multinomial
from measures.distributions.transformed import inverse_gamma, lognormal, weibull
from measures.inference import ModelPosterior, ModelTape, infer
from measures.measure import Measure, probability_measures
from measures.names.cells import Cell, HasCells
from measures.names.mass_facts import MassAbove
from measures.names.variable_space import Sampler, Yields, random_variables
from measures.nonparametric.dirichlet import blackwell_macqueen, polya_urn
from measures.nonparametric.pitman_yor import pitman_yor
from measures.nonparametric.polya_tree import polya_tree
from measures.nonparametric.species import species_sampling
from measures.rules.conjugacy import ConjugatePair
from measures.rules.history import History
from measures.rules.parametric import Parametric
from measures.rules.posterior import BandPoint, Posterior
from measures.rules.protocols import Rule, SolvedRule
from measures.rules.rule_space import posterior_families, predictive_rules
from measures.standard.laws import Continuous, Counting
from measures.tape import Tape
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
from spaces.numerics.diagnosis import (
    IrregularMode,
    ModeOnBoundary,
    SeveralModes,
    SingularInformation,
    UnboundedDensity,
)
from tte.errors import Impure, Rejected

__all__ = [
    "CONJUGATE_PAIRS",
    "ArrayMeasure",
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
    "ModelPosterior",
    "ModelTape",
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
    "beta_binomial",
    "binary_fraction",
    "binomial",
    "blackwell_macqueen",
    "categorical",
    "cauchy",
    "dirac",
    "dirichlet",
    "exponential",
    "fisher_information",
    "flat",
    "gamma",
    "geometric",
    "half_cauchy",
    "half_normal",
    "iid",
    "infer",
    "inverse_gamma",
    "kolmogorov_distance",
    "laplace",
    "logistic",
    "lognormal",
    "lomax",
    "maximum_likelihood",
    "mixture",
    "multinomial",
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
    "weibull",
]
