"""The results of Freer and Roy (2010), one module each."""
