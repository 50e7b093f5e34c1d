"""The route to E f(θ): moments for a polynomial, then expansions, then steps, which converge in any case."""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import partial

from flint import arb, arb_poly, fmpq, fmpq_mpoly, fmpq_poly

from measures.moments.distribution import Distribution
from measures.moments.markov import expected
from measures.moments.residuals import by_residuals
from measures.moments.smooth import MOST_TERMS, by_chebyshev, by_taylor, ellipses
from measures.moments.staircase import Staircase
from measures.moments.table import MomentTable
from measures.moments.traced_functions import TracedFunction, formulas
from spaces.exact.graph import symbol_of, variables_of
from spaces.exact.intervals import NAN, ONE, UNIT, Interval, exponent_of, power_of_two
from spaces.exact.number import Numeric, Real, defined, real, streamed, variable
from spaces.exact.precision import at_precision, steps_at
from spaces.exact.sources import Aim, Bounds
from spaces.symbolic.rational import as_rational_functions
from spaces.symbolic.signs import holds_on_some_box
from spaces.symbolic.tracing import Branch, all_branches, assume
from tte.streams import Steps

_SLOW = "unless the function is analytic where the law lies, and the moments are sharp, the bounds narrow slowly"
_UNBOUNDED = "the function seems unbounded on [0, 1], and the law's moments give no tail bound"


def expectation(distribution: Distribution, function: Callable[[Real], Numeric]) -> Real | None:
    """E f(θ), or None if the function cannot be run on a variable, or holds variables of its own."""
    unknown = variable()
    found = all_branches(lambda: defined(real(function(assume(unknown, UNIT)))))
    if found is None or any(other is not unknown for other in variables_of(formulas(found.defined))):
        return None
    traced = found.defined
    for failure in found.undefined:  # at single points, as 0 is for θ log θ, the function stands for its limit
        if not traced or _has_length(failure, unknown):
            raise failure.value
    exact = None if traced[0].guards else polynomial_expectation(distribution.table, traced[0].value, unknown)
    return streamed(partial(_bounds, distribution, TracedFunction(unknown, traced))) if exact is None else exact


def _has_length(branch: Branch[Exception], unknown: Real) -> bool:
    part = branch.box[symbol_of(unknown)]
    return part.lo < part.hi and holds_on_some_box(branch.guards[::-1], lambda _: part)


def _bounds(distribution: Distribution, function: TracedFunction, aim: Aim) -> Bounds:
    table, steps = distribution.table, Staircase(distribution, function.on_interval)
    known, reach, expanded = steps.values, 32, 0
    degree = MOST_TERMS + 1 if function.is_step else 64  # of the next polynomial whose residuals are bounded

    def learn(ball: arb) -> Interval:
        nonlocal known
        known = known.meet(at_precision(reach + 64, Interval.around, ball))
        return known

    while True:
        yield (known := known.meet(steps.bounds()))
        aim.cause = _SLOW if steps.values.is_bounded else _UNBOUNDED
        bits = max(min(aim.bits + 2, reach), 8)
        constants = [source for source in function.constants if not source.is_exhausted]
        for constant in constants:
            constant.step(power_of_two(-bits - 8))
        may_improve = bool(constants) or table.is_inaccurate
        if bits > expanded or may_improve:
            yield learn((yield from _by_expansion(table, function, steps.values, bits)))
            expanded = bits if known.is_bounded else 0
        if known.width <= power_of_two(2 - bits):
            reach = max(reach, 2 * bits)
            continue
        if steps.values.is_bounded and degree <= MOST_TERMS and not table.is_inaccurate:
            before, sharpness = known.width, min(bits + 6, 20 + 2 * max(-exponent_of(known.width), 0), 96)
            work = by_residuals(table, function, steps.values.magnitude, degree, sharpness)
            yield learn((yield from steps_at(64 + sharpness, work)))
            degree *= 2
            if known.width < before / 2.5 or (degree <= MOST_TERMS and not function.has_branches):
                continue
        # Steps are dear, and win only on functions that jump or on rough moments.
        wanted = (known.width / 2).mid() if known.is_bounded else ONE
        is_last = degree > MOST_TERMS or not known.is_bounded
        may_go_on = yield from steps.narrow(wanted if is_last else max(wanted, power_of_two(-7)))
        if is_last and not may_go_on and not may_improve:
            return


def _by_expansion(table: MomentTable, function: TracedFunction, values: Interval, bits: int) -> Steps[arb]:
    program = function.program_on(UNIT)
    if program is None:
        return NAN
    if analytic := (yield from ellipses(program)):
        return (yield from by_chebyshev(table, function, analytic, bits))
    return (yield from by_taylor(table, program, values.magnitude, bits)) if values.is_bounded else NAN


def polynomial_expectation(table: MomentTable, value: Real, unknown: Real) -> Real | None:
    """The expectation of a polynomial in the unknown, with any constants as coefficients. Otherwise None."""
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
    return streamed(partial(_polynomial_bounds, table, polynomial))


def _polynomial_bounds(table: MomentTable, polynomial: fmpq_poly, aim: Aim) -> Bounds:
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
