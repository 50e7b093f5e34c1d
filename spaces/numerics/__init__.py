"""Rigorous numerics on the expression graph, with no probability: bounds on boxes, quadrature, maxima and roots."""
