"""What a model says without a prior: its maximum-likelihood estimate, and its information."""
