"""How far apart two measures are, and which member of a model is nearest."""
