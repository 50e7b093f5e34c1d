"""Symbolic execution: a sampler becomes paths, each of which is an `Integral`."""
