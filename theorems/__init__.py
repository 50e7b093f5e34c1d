"""The results of Freer and Roy (2010), one module each."""

from theorems.distributions import distribution_of

__all__ = ["distribution_of"]
