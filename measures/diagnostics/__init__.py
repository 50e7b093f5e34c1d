"""Holding a sampler's output against guaranteed bounds."""
