"""Computable topological spaces and exact reals, with no probability."""
