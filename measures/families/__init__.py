"""Named distributions, whose parameters are exact and may be random."""
