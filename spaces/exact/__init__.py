"""Exact real numbers: one expression graph, several evaluators."""
