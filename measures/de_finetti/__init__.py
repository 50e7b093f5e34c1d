"""Theorem 3: from the law of an exchangeable sequence to its mixing measure, and back."""
