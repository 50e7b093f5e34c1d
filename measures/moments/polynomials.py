"""The expectation of a polynomial is a sum of moments."""

from flint import arb, arb_poly, fmpq, fmpq_poly

from measures.moments.markov import expected
from measures.moments.table import MomentTable
from spaces.exact.intervals import Interval
from spaces.exact.number import Real
from spaces.exact.polynomials import as_rational_functions
from spaces.exact.precision import at_precision
from spaces.exact.sources import Aim, Bounds


def as_polynomial(value: Real, unknown: Real) -> fmpq_poly | None:
    """If it is one with rational coefficients, and is written without dividing by the unknown."""
    algebra = as_rational_functions([value], first=[unknown])
    if algebra is None or len(algebra.generators) > 1 or algebra.divisors:
        return None
    polynomial = fmpq_poly([])
    for (power,), coefficient in algebra.ratios[0].top.terms():
        polynomial[int(power)] = fmpq(coefficient)
    return polynomial


def polynomial_bounds(table: MomentTable, polynomial: fmpq_poly, aim: Aim) -> Bounds:
    aim.cause = "the moments of the law converge slowly"
    degree = max(polynomial.degree(), 0)
    cancelled = polynomial.numer().height_bits() + degree.bit_length()
    bits = 32
    while True:
        wanted = min(max(aim.bits + 4, 16), 4 * bits)
        moments = yield from table.moments(degree, wanted + cancelled)
        ball = at_precision(wanted + cancelled + 32, _expected, polynomial, moments)
        yield at_precision(wanted + cancelled + 32, Interval.around, ball)
        if ball.rad() < arb((1, 2 - wanted)):
            bits = max(bits, wanted)


def _expected(polynomial: fmpq_poly, moments: list[arb]) -> arb:
    return expected(arb_poly(polynomial), moments)
