"""The expectation of a polynomial is a sum of moments."""

import math
from collections import defaultdict
from functools import partial

from flint import arb, arb_poly, fmpq, fmpq_mpoly, fmpq_poly

from measures.moments.markov import expected
from measures.moments.table import MomentTable
from spaces.exact.intervals import Interval
from spaces.exact.number import Real, real, streamed
from spaces.exact.precision import at_precision
from spaces.exact.sources import Aim, Bounds
from spaces.symbolic.rational import as_rational_functions


def polynomial_expectation(table: MomentTable, value: Real, unknown: Real) -> Real | None:
    """None unless the value is a polynomial in the unknown. Its coefficients may be any constants."""
    algebra = as_rational_functions([value], first=[unknown])
    if algebra is None:
        return None
    constants, (top, bottom) = algebra.generators[1:], algebra.ratios[0]
    if any(constant.has_variables for constant in constants) or any(d.degrees()[0] for d in algebra.divisors):
        return None

    def total(polynomial: fmpq_mpoly) -> Real:
        parts: defaultdict[tuple[int, ...], fmpq_poly] = defaultdict(fmpq_poly)
        for (power, *powers), coefficient in polynomial.terms():
            parts[tuple(map(int, powers))][int(power)] = fmpq(coefficient)
        terms = (
            math.prod(map(pow, constants, powers), start=rational_expectation(table, part))
            for powers, part in parts.items()
        )
        return sum(terms, real(0))

    return total(top) / total(bottom)


def rational_expectation(table: MomentTable, polynomial: fmpq_poly) -> Real:
    if polynomial.degree() < 1:
        return Real(polynomial[0])
    return streamed(partial(_bounds, table, polynomial))


def _bounds(table: MomentTable, polynomial: fmpq_poly, aim: Aim) -> Bounds:
    aim.cause = "the moments of the law converge slowly"
    degree, terms = polynomial.degree(), polynomial.coeffs()[1:]
    yield Interval(
        Interval.around(sum((term for term in terms if term < 0), polynomial[0])).lo,
        Interval.around(sum((term for term in terms if term > 0), polynomial[0])).hi,
    )
    cancelled = polynomial.numer().height_bits() + degree.bit_length()
    reached = 64
    while True:
        bits = min(max(aim.bits + 4, 16), 4 * reached)
        moments = yield from table.moments(degree, bits + cancelled)
        known = at_precision(bits + cancelled + 32, _expected, polynomial, moments)
        yield known
        if known.width < arb((1, 3 - bits)):
            reached = max(reached, bits)


def _expected(polynomial: fmpq_poly, moments: list[arb]) -> Interval:
    return Interval.around(expected(arb_poly(polynomial), moments))
