"""Holding an answer against mpmath, for containment and progress at once."""

from fractions import Fraction

import mpmath as mp

DIGITS = 60


def mpf(number):
    number = Fraction(str(number)) if isinstance(number, float) else Fraction(number)
    return mp.mpf(number.numerator) / number.denominator


def check(answer, truth, relative=1e-20):
    """`truth` is a rational, or a function that mpmath evaluates to far more digits than are asked of the answer."""
    bounds = answer.enclose(relative=relative)
    if not callable(truth):
        assert Fraction(truth) in bounds
        return
    with mp.workdps(DIGITS):
        value = truth()
        slack = abs(value) * mp.mpf(10) ** (25 - DIGITS)
        assert mpf(bounds.lo) - slack <= value <= mpf(bounds.hi) + slack, (bounds, value)
