"""Type-two effectivity: names, streams and budgets, for no particular space."""
