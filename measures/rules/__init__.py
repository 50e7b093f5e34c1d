"""Theorem 4: from a predictive rule to its posterior."""
