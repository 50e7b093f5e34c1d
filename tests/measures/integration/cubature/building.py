"""Integrals built directly, and the check that their bounds hold the truth and get narrow."""

from fractions import Fraction

import mpmath

from measures.integration.cubature.adaptive_sum import cubature
from measures.integration.elimination import eliminate
from measures.integration.integral import integral_of
from measures.integration.paths import Draw, SymbolicPath
from measures.standard.families import CAUCHY, NORMAL, UNIFORM, StandardBeta, StandardGamma, StandardStudent
from spaces import real
from spaces.exact.graph import symbol_of
from spaces.exact.number import variable
from spaces.symbolic.signs import Guard

__all__ = ["CAUCHY", "NORMAL", "UNIFORM", "beta", "check", "gamma", "integral", "student"]


def beta(a, b):
    return StandardBeta(real(a), real(b))


def gamma(shape):
    return StandardGamma(real(shape))


def student(df):
    return StandardStudent(real(df))


def integral(laws, integrand=lambda *draws: 1, margins=lambda *draws: [], strict=True):
    """A law may be a function of the draws."""
    draws = [variable() for _ in laws]
    laws = [law(*draws) if callable(law) else law for law in laws]
    guards = tuple(Guard(margin, strict) for margin in margins(*draws))
    return by_cubature(
        [Draw(x, law, None, None) for x, law in zip(draws, laws, strict=True)], guards, integrand(*draws)
    )


def path_of(draws, guards, integrand):
    return SymbolicPath({symbol_of(draw.variable): draw for draw in draws}, guards, real(integrand))


def by_cubature(draws, guards, integrand):
    return cubature(lambda: eliminate([integral_of(path_of(draws, guards, integrand))]))


def check(number, truth, relative=1e-11, **width):
    """`truth` is a rational, or a function that is run in mpmath and trusted to all but five of its digits."""
    bounds = number.enclose(**(width or {"relative": relative}), seconds=60)
    if not callable(truth):
        assert Fraction(truth) in bounds
        return
    digits = 10 + int(-mpmath.log10(width.get("width", relative)))
    with mpmath.workdps(digits):
        value = truth()
        lo, hi = (mpmath.mpf(end.numerator) / end.denominator for end in (bounds.lo, bounds.hi))
        slack = abs(value) * mpmath.mpf(10) ** (5 - digits)
        assert lo - slack <= value <= hi + slack
