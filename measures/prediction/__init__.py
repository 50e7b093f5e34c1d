"""Predictive rules, and what they say about the directing measure."""
