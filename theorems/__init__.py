"""The results of Freer and Roy (2010), one module each."""

from theorems.posteriors import posterior
from theorems.schroeder import distribution_of, sampler_of

__all__ = ["distribution_of", "posterior", "sampler_of"]
