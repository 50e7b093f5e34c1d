"""The named distributions, and the ways to combine them."""
