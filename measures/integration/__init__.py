"""From a sampler to guaranteed integrals (Lemma 2)."""
