"""From the moments of a law on [0, 1] to bounds on the law."""
