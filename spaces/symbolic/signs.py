"""Comparisons that need no fork, since they come out the same way for almost every value of the draws."""

import heapq
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count

from flint import fmpq_mpoly

from spaces.exact.deciding import rough_bounds
from spaces.exact.evaluators import Program
from spaces.exact.graph import Node, in_order, variables_of
from spaces.exact.intervals import WHOLE_LINE, ZERO, Interval, down, up
from spaces.exact.number import Real, as_real, real
from spaces.exact.precision import START_PRECISION, at_precision
from spaces.exact.primitives import ABS, DIVIDE, MULTIPLY, NEGATE, POWER
from spaces.exact.transcendental import ERFC, EXP, SQRT
from spaces.symbolic.guards import Guard
from spaces.symbolic.rational import Algebra, as_rational_functions, is_nonzero_rational_function, monomial
from tte import DomainError

Ranges = Callable[[Node], Interval | None]
"""The range of each variable, or None for one of which nothing is known."""

_MOST_TERMS, _MOST_BOXES = 64, 128


def range_of(number: Real, box: Ranges) -> Interval:
    """Bounds on a number while each of its variables stays in its side of the box."""
    variables = variables_of([number])
    program = Program([number], variables, share=True)
    try:
        return at_precision(START_PRECISION, program.on_intervals, *(box(x) or WHOLE_LINE for x in variables))[0]
    except DomainError:  # the path may be impossible, so leave the complaint to whoever integrates it
        return WHOLE_LINE


def sure_sign(margin: Real, box: Ranges) -> bool | None:
    """Whether margin > 0, if that is the same almost everywhere in the box. A variable with a range has a density."""
    verdict = _by_range(margin, box)
    if verdict is None and (algebra := as_rational_functions([margin])):
        # Cancelling shows what intervals cannot, such as exp(x) / (1 + exp(x)) < 1.
        top, bottom = algebra.ratios[0]
        if len(top) + len(bottom) <= _MOST_TERMS:
            return _by_range(_expression(top, algebra) * _expression(bottom, algebra), box)
    return verdict


def _by_range(margin: Real, box: Ranges) -> bool | None:
    lo, hi = range_of(margin, box)
    if hi <= 0:
        return False
    return True if lo > 0 or (lo >= 0 and all(map(box, variables_of([margin]))) and _is_rarely_zero(margin)) else None


def _is_rarely_zero(root: Node) -> bool:
    """True only if the zeros have no mass."""

    def keeps_zeros(node: Node) -> bool:
        operation = node.operation
        return operation in (MULTIPLY, DIVIDE, NEGATE, ABS, SQRT) or getattr(operation, "exponent", None) is not None

    def is_factor(node: Node) -> bool:
        return not node.has_variables or not keeps_zeros(node)

    return all(map(_factor_is_rarely_zero, filter(is_factor, in_order([root], is_factor))))


def _factor_is_rarely_zero(node: Node) -> bool:
    if node.is_variable or node.operation is EXP or node.operation is ERFC:
        return True
    if node.operation is POWER:
        return node.operands[0].is_variable
    if not node.has_variables:
        return rough_bounds(node).excludes_zero
    if range_of(as_real(node), lambda _: WHOLE_LINE).excludes_zero:
        return True
    return is_nonzero_rational_function(as_real(node))


def _expression(polynomial: fmpq_mpoly, algebra: Algebra) -> Real:
    terms = (monomial(coefficient, algebra.generators, powers) for powers, coefficient in polynomial.terms())
    return sum(terms, real(0))


def holds_on_some_box(guards: Sequence[Guard], box: Ranges) -> bool:
    """True only if all hold throughout a part of the box. The search is short, and goes where the first does best."""
    if not _may_hold(guards[0], range_of(guards[0].margin, box)) or sure_sign(-guards[0].margin, box):
        return False
    own = variables_of([guards[0].margin])
    guards = [guard for guard in guards if any(x is y for x in variables_of([guard.margin]) for y in own)]
    variables = variables_of([guard.margin for guard in guards])
    program, tickets = Program([guard.margin for guard in guards], variables, share=True), count()
    pending = [(0.0, 0, 0, [box(x) or WHOLE_LINE for x in variables])]
    for _ in range(_MOST_BOXES):
        if not pending:
            break
        _, _, depth, sides = heapq.heappop(pending)
        axis = depth % len(sides)
        for half in at_precision(START_PRECISION, _halves, sides[axis]):
            part = [*sides[:axis], half, *sides[axis + 1 :]]
            with suppress(DomainError):
                ranges = at_precision(START_PRECISION, program.on_intervals, *part)
                if all(_must_hold(*pair) for pair in zip(guards, ranges, strict=True)):
                    return True
                if all(_may_hold(*pair) for pair in zip(guards, ranges, strict=True)):
                    lo, hi = ranges[0]
                    share = float(hi / (hi - lo)) if ranges[0].is_bounded and lo < hi else 0.5
                    heapq.heappush(pending, (depth / 64 - share, next(tickets), depth + 1, part))
    return False


def _may_hold(guard: Guard, values: Interval) -> bool:
    return values.hi > 0 if guard.strict else values.hi >= 0


def _must_hold(guard: Guard, values: Interval) -> bool:
    return values.lo > 0 if guard.strict else values.lo >= 0


def _halves(side: Interval) -> tuple[Interval, Interval]:
    """A half-line is cut ever further out."""
    lo, hi = side
    if side.is_bounded:
        middle = min(max(((lo + hi) / 2).mid(), lo), hi)
    else:
        middle = up(lo + 1 + abs(lo)) if lo.is_finite() else down(hi - 1 - abs(hi)) if hi.is_finite() else ZERO
    return Interval(lo, middle), Interval(middle, hi)
