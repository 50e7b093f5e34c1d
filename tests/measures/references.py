"""Holding answers against independent references."""

from fractions import Fraction

import mpmath

DIGITS = 25


def agrees(answer, reference, width=1e-10, slack=None):
    """The answer reaches the width, and holds the reference: exactly if that is rational, else to 18 digits."""
    found = answer.enclose(width, seconds=20)
    if isinstance(reference, (int, Fraction)):
        return reference in found
    value, slack = Fraction(mpmath.nstr(reference, DIGITS)), Fraction(slack or 1e-18)
    return found.lo - slack <= value <= found.hi + slack
