"""Theorem 3: the law of an exchangeable sequence and its mixing measure, each computed from the other."""
