"""Computable probability measures, samplers and predictive rules."""
