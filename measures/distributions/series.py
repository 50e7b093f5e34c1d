"""E f(X) for a count X with P(k + 1) / P(k) = (α + β k) / (k + 1): the terms near the centre, and two proven tails.

The terms are calls of f on plain ints. It is also run on a stand-in for every count.
Left of the terms, its graph gives a range. Right of them, from N on, it gives a bound
|f(k)| ≤ S (k/N)^p e^(r (k/N - 1)) ≤ S e^((p + r)(k - N)/N), so that the tail lies under a geometric series.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, Protocol, TypeVar

from attrs import frozen
from flint import arb, fmpq

from measures.standard.coefficients import is_zero
from measures.standard.laws import Counting
from spaces import Numeric, Real, real
from spaces.exact import intervals
from spaces.exact.deciding import rough_bounds, shows_positive
from spaces.exact.evaluators import Program
from spaces.exact.graph import depends_on, in_order, symbol_of, variables_of
from spaces.exact.intervals import INFINITY, NOTHING, ONE, ZERO, Interval, down, up
from spaces.exact.number import defined, streamed, variable
from spaces.exact.precision import MAX_PRECISION, at_precision, steps_at
from spaces.exact.primitives import DIVIDE
from spaces.exact.refining import ball_of
from spaces.exact.sources import Aim, Bounds
from spaces.numerics import growth
from spaces.numerics.formulas import Formulas
from spaces.numerics.growth import Growth
from spaces.symbolic.rational import coefficients_in
from spaces.symbolic.stand_ins import any_int
from spaces.symbolic.tracing import Branch, all_branches
from tte.streams import Steps

Value = TypeVar("Value")

_TERMS_A_STEP, _AMPLE_BITS = 256, 1 << 14
_COUNTS_TO_CHECK = 12
_NO_TAIL_BOUND = "no tail bound was found: the function grows so fast that the expectation may be infinite"


class Recurrent(Counting, Protocol):
    @property
    def recurrence(self) -> tuple[Real, Real]:
        """α and β."""

    @property
    def extent(self) -> tuple[int, int | None]:
        """The start and the stop of the range of possible counts."""

    def probability_below(self, count: int, /) -> Real: ...

    def moment(self, order: int, /) -> Real: ...


def branches_on_counts(law: Recurrent, function: Callable[[Any], Value], count: Real) -> list[Branch[Value]] | None:
    """The branches of a function on every count. Where it seems undefined, it is called there, to raise."""
    start, stop = law.extent
    possible = Interval(down(arb(start)), INFINITY if stop is None else up(arb(stop - 1)))
    found = all_branches(lambda: function(any_int(possible, count)))
    for failure in found.undefined if found else ():
        least = failure.first_count(count, start, stop) or start
        for k in range(least, least + _COUNTS_TO_CHECK if stop is None else min(least + _COUNTS_TO_CHECK, stop)):
            mass = law.probability_of(k)
            is_possible = not mass.has_variables and shows_positive(mass, 64)
            if is_possible and isinstance(value := function(k), Real) and not value.has_variables:
                rough_bounds(value)
    return (found.defined or None) if found else None


def expectation(law: Recurrent, function: Callable[[Any], Numeric]) -> Real | None:
    """E f(X). None if f cannot be run on a variable, or if the answer would hold variables and is no moment."""
    count = variable()
    if (cases := branches_on_counts(law, lambda k: defined(real(function(k))), count)) is None:
        return None
    if (
        len(cases) == 1
        and not cases[0].guards
        and (by_moments := _of_polynomial(law, cases[0].value, count)) is not None
    ):
        return by_moments
    numbers = [law.centre, *law.recurrence, *(case.value for case in cases)]
    numbers += (guard.margin for case in cases for guard in case.guards)
    if any(other is not count for other in variables_of(numbers)):
        return None
    return streamed(_Series(law, function, count, cases).bounds)


def _of_polynomial(law: Recurrent, value: Real, count: Real) -> Real | None:
    # A quotient that cancels, such as k² / k, is undefined at a count with mass.
    divides = any(node.operation is DIVIDE and depends_on(node.operands[1], count) for node in in_order([value]))
    if divides or (coefficients := coefficients_in(value, count, 64)) is None:
        return None
    return sum((x * law.moment(order) for order, x in enumerate(coefficients) if not is_zero(x)), real(0))


_ball = partial(ball_of, floor=ONE, steps=None)


@frozen(eq=False)
class _Series:
    law: Recurrent
    function: Callable[[Any], Numeric]
    count: Real
    cases: Sequence[Branch[Real]]

    def bounds(self, aim: Aim) -> Bounds:
        first, last = self.law.extent
        centre = max(int(float((yield from _ball(self.law.centre, 32)).mid())), first)
        centre = centre if last is None else min(centre, last)
        radius, bits = 4 + math.isqrt(centre - first), max(min(aim.bits + 24, 64), 32)
        width = INFINITY
        while bits <= MAX_PRECISION:
            start = max(first, centre - radius)
            stop = centre + radius if last is None else min(last, centre + radius)
            terms, tails, end = yield from steps_at(bits + 32 + radius.bit_length(), self._stage(start, stop, bits))
            aim.cause = "" if tails.is_bounded else _NO_TAIL_BOUND
            yield at_precision(bits + 32, intervals.add, terms, tails)
            if end < stop and tails.width > terms.width:
                aim.cause = f"the function overflows a float at {end}; use Fraction or real in place of floats"
                return
            if tails.width > terms.width or not tails.is_bounded:
                radius += radius if centre < radius or not tails.is_bounded else radius // 2
            elif bits < _AMPLE_BITS or 2 * terms.width < width:
                bits, width = 2 * bits, terms.width
            else:
                return  # some number in the terms is known no better

    def _stage(self, start: int, stop: int, bits: int) -> Steps[tuple[Interval, Interval, int]]:
        """The sum of the terms, the tails, and where the terms end."""
        alpha, beta = self.law.recurrence
        a, b = (yield from _ball(alpha, bits)), (yield from _ball(beta, bits))
        mass, total = (yield from _ball(self.law.probability_of(start), bits, floor=ZERO)), ZERO
        formula = (
            Program([self.cases[0].value], [self.count]) if len(self.cases) == 1 and not self.cases[0].guards else None
        )
        for k in range(start, stop):
            value = formula.on_balls(arb(k))[0] if formula and not formula.sources else None
            if value is None or not value.is_finite():
                try:
                    term = real(self.function(k))
                except OverflowError:
                    if k <= max(start, 1):
                        raise
                    stop = k
                    break
                value = yield from _ball(term, bits)
            total, mass = total + mass * value, mass * (a + b * k) / (k + 1)
            if k % _TERMS_A_STEP == 0:
                yield None
        first, last = self.law.extent
        left = self._left_tail(first, start) if first < start else NOTHING
        right = NOTHING if stop == last else self._right_tail(stop, mass, b.max((a + b * stop) / (stop + 1)))
        return Interval.around(total), intervals.add(left, right), stop

    def _values_on(self, counts: Interval) -> list[tuple[Branch[Real], Interval]]:
        """The branches that the function may follow, each with the counts that it may apply to."""
        return [(case, part) for case in self.cases if (part := case.may_reach(self.count, counts))]

    def _range_on(self, case: Branch[Real], counts: Interval) -> Interval:
        return case._replace(box={symbol_of(self.count): counts}).range_of(case.value)

    def _left_tail(self, first: int, start: int) -> Interval:
        counts = Interval(arb(first), arb(start - 1))
        ranges = (self._range_on(case, part) for case, part in self._values_on(counts))
        mass = rough_bounds(self.law.probability_below(start))
        return intervals.multiply(reduce(Interval.hull, ranges, NOTHING), Interval(ZERO, mass.hi))

    def _right_tail(self, stop: int, mass: arb, ratio: arb) -> Interval:
        """`mass` is P(stop), and `ratio` bounds every later P(k + 1) / P(k)."""
        tail = NOTHING
        for case, part in self._values_on(Interval(arb(stop), INFINITY)):
            scale, rise = self._range_on(case, part), ZERO
            if not (part.hi.is_finite() or scale.is_bounded):
                bound = _growth_from(stop, case.value, self.count)
                scale, rise = bound.scale, arb(sum(max(order, fmpq(0)) for order in bound.orders))
            gap = 1 - ratio * (rise / stop).exp()
            weight = up(mass / gap) if gap > 0 else INFINITY
            tail = intervals.add(tail, intervals.multiply(scale, Interval(ZERO, weight)))
        return tail


def _growth_from(start: int, value: Real, count: Real) -> Growth:
    """The growth of the value in t, where count = start · t."""
    line = Growth(Interval(arb(start), INFINITY), Interval.around(start), (fmpq(1), fmpq(0)))
    return growth.without_offset(growth.growth_of(Formulas([value], [count]), [line])[0][0])
