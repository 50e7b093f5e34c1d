"""Algebra on the expression graph: exact rewritings and proofs, with no probability and no numerical method."""
