"""Measures and random variables as points with names (Lemmas 1 to 3), and all that can be had from a name alone."""
