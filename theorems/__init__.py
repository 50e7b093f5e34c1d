"""The results of Freer and Roy (2010), one module each."""

from theorems.mixing import de_finetti, exchangeable_law, posteriors_of, predictive_of, sequence_law
from theorems.posteriors import posterior
from theorems.schroeder import distribution_of, sampler_of

__all__ = [
    "de_finetti",
    "distribution_of",
    "exchangeable_law",
    "posterior",
    "posteriors_of",
    "predictive_of",
    "sampler_of",
    "sequence_law",
]
