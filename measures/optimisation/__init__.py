"""Certified global maxima, by interval branch-and-bound and Krawczyk's operator."""
