"""The route to E f(θ): moments for a polynomial, then expansions, then steps, which converge in any case."""

from collections.abc import Callable
from functools import partial

from flint import arb

from measures.moments.distribution import Distribution
from measures.moments.polynomials import polynomial_expectation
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
from spaces.symbolic.signs import holds_on_some_box
from spaces.symbolic.tracing import Branch, all_branches, assume
from tte.streams import Steps

_SLOW = "unless the function is analytic where the law lies, and the moments are sharp, the bounds narrow slowly"
_UNBOUNDED = "the function seems unbounded on [0, 1], and the law's moments give no tail bound"


def expectation(distribution: Distribution, function: Callable[[Real], Numeric]) -> Real | None:
    """None if the function cannot be run on a variable, or holds variables of its own."""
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
        constants = [source for source in function.constants if not source.is_spent]
        for constant in constants:
            constant.step(power_of_two(-bits - 8))
        may_improve = bool(constants) or table.is_rough
        if bits > expanded or may_improve:
            yield learn((yield from _by_expansion(table, function, steps.values, bits)))
            expanded = bits if known.is_bounded else 0
        if known.width <= power_of_two(2 - bits):
            reach = max(reach, 2 * bits)
            continue
        if steps.values.is_bounded and degree <= MOST_TERMS and not table.is_rough:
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
