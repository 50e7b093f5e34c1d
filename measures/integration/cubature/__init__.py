"""From one integral to bounds on it: exact simplification, then quadrature, with bisection behind it."""
