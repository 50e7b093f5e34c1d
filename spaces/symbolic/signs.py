"""Guards, and proofs of the sign of an expression for almost every value of its variables in a box."""

import heapq
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count

from attrs import frozen
from flint import arb

from spaces.exact.deciding import rough_bounds
from spaces.exact.evaluators import Program
from spaces.exact.graph import Node, in_order, variables_of
from spaces.exact.intervals import WHOLE_LINE, ZERO, Interval, down, up
from spaces.exact.number import Real, as_real
from spaces.exact.precision import START_PRECISION, at_precision
from spaces.exact.primitives import ABS, ADD, DIVIDE, MULTIPLY, NEGATE, POWER, SUBTRACT, Compound
from spaces.exact.transcendental import ATAN, COS, ERFC, EXP, EXPM1, SIN, SQRT, TANH
from spaces.symbolic.affine import is_constant
from spaces.symbolic.rational import as_rational_functions, is_nonzero_rational_function, polynomial_in
from tte import DomainError

Ranges = Callable[[Node], Interval | None]
"""The range of each variable, or None for one of which nothing is known."""

_ANALYTIC = frozenset({ADD, SUBTRACT, MULTIPLY, NEGATE, ATAN, COS, EXP, EXPM1, SIN, TANH})
_MOST_TERMS, _MOST_BOXES = 64, 128


@frozen(eq=False)
class Guard:
    """A comparison as data: margin > 0, or ≥ 0 if not `strict`. The two agree only on proof that ties have no mass."""

    margin: Real
    strict: bool

    def verdict(self, values: Interval) -> bool | None:
        """Whether it holds throughout or fails throughout, given the range of its margin."""
        if values.lo > 0 or (values.lo >= 0 and not self.strict):
            return True
        return False if values.hi < 0 or (values.hi <= 0 and self.strict) else None

    def opposite(self) -> "Guard":
        return Guard(-self.margin, not self.strict)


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
            return _by_range(polynomial_in(top, algebra.generators) * polynomial_in(bottom, algebra.generators), box)
    return verdict


def _by_range(margin: Real, box: Ranges) -> bool | None:
    lo, hi = range_of(margin, box)
    if hi <= 0:
        return False
    return (
        True if lo > 0 or (lo >= 0 and all(map(box, variables_of([margin]))) and is_rarely_zero(margin, box)) else None
    )


def is_rarely_zero(root: Node, box: Ranges) -> bool:
    """Whether its zeros in the box are proved to have no volume."""

    def is_factor(node: Node) -> bool:
        keeps_zeros = node.operation in (MULTIPLY, DIVIDE, NEGATE, ABS, SQRT) or getattr(
            node.operation, "exponent", None
        )
        return not (node.has_variables and keeps_zeros)

    return all(_factor_is_rarely_zero(as_real(x), box) for x in in_order([root], is_factor) if is_factor(x))


def _factor_is_rarely_zero(x: Real, box: Ranges) -> bool:
    """A function that is rational, or analytic everywhere, is zero on a null set or else throughout."""
    if x.is_variable or x.operation in (EXP, ERFC) or (x.operation is POWER and x.operands[0].is_variable):
        return True
    if isinstance(x.operation, Compound) and x.operation.is_positive:
        return True
    if (range_of(x, box) if x.has_variables else rough_bounds(x)).excludes_zero:
        return True
    if not (variables := variables_of([x])):
        return False
    operations = [node.operation for node in in_order([x], is_constant) if node.has_variables and node.operands]
    if all(step in _ANALYTIC or getattr(step, "exponent", None) for step in operations):
        point = [arb(k + 1).cos() for k in range(len(variables))]  # any would do
        if not (value := Program([x], variables).on_balls(*point)[0]).contains(0) and value.is_finite():
            return True
    return is_nonzero_rational_function(x)


def holds_on_some_box(guards: Sequence[Guard], box: Ranges) -> bool:
    """Whether all are found to hold throughout a part of the box. The short search goes where the first does best."""
    if guards[0].verdict(range_of(guards[0].margin, box)) is False or sure_sign(-guards[0].margin, box):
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
                if all(verdicts := [*map(Guard.verdict, guards, ranges)]):
                    return True
                if False not in verdicts:
                    lo, hi = ranges[0]
                    share = float(hi / (hi - lo)) if ranges[0].is_bounded and lo < hi else 0.5
                    heapq.heappush(pending, (depth / 64 - share, next(tickets), depth + 1, part))
    return False


def _halves(side: Interval) -> tuple[Interval, Interval]:
    """The two parts of a side. A half-line is cut ever further out."""
    lo, hi = side
    if side.is_bounded:
        middle = min(max(((lo + hi) / 2).mid(), lo), hi)
    else:
        middle = up(lo + 1 + abs(lo)) if lo.is_finite() else down(hi - 1 - abs(hi)) if hi.is_finite() else ZERO
    return Interval(lo, middle), Interval(middle, hi)
