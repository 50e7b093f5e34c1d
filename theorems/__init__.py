"""The results of Freer and Roy (2010), one module each."""

from theorems.mixing import de_finetti, exchangeable_law, posteriors_of, predictive_of, sequence_law
from theorems.posteriors import posterior
from theorems.schroeder import distribution_of, sampler_of
from theorems.sufficiency import posterior_from_statistic, predictive_from_statistic

__all__ = [
    "de_finetti",
    "distribution_of",
    "exchangeable_law",
    "posterior",
    "posterior_from_statistic",
    "posteriors_of",
    "predictive_from_statistic",
    "predictive_of",
    "sampler_of",
    "sequence_law",
]
