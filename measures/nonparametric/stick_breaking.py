"""An exact draw of a random discrete measure, by breaking a stick for ever (Sethuraman): nothing is truncated.

Stick k takes the share V_k of what is left, and gives it to an atom drawn from the base. Each reads a tape of its
own, when it is first needed. Whatever has not been broken off yet is counted as unknown.
"""

from collections.abc import Callable, Generator
from functools import cache, partial
from itertools import count
from typing import Any

from flint import arb

from measures.measure import Measure
from measures.rules.support import range_of
from measures.summaries import Explicit
from measures.tape import Tape
from spaces import Numeric, Real, real
from spaces.events import Predicate
from spaces.exact.evaluators import Program
from spaces.exact.intervals import NOTHING, UNIT, Interval, add, multiply
from spaces.exact.number import streamed, variable
from spaces.exact.precision import START_PRECISION, at_precision, steps_at
from spaces.exact.sources import Aim, Bounds
from spaces.symbolic.tracing import trace
from tte import Space
from tte.budget import attempt


class BrokenStick(Explicit):
    """`share(k)` is the law of V_k, for k = 0, 1, …. The tape must be one that may be read later."""

    is_discrete = True

    def __init__(self, share: Callable[[int], Measure[Real]], base: Measure[Any], tape: Tape) -> None:
        self._base = base
        self._share = cache(lambda index: tape.part(2 * index).draw(share(index)))
        self._atom = cache(lambda index: tape.part(2 * index + 1).draw(base))

    @property
    def space(self) -> Space[Any, Any]:
        return self._base.space

    def sample(self, tape: Tape) -> Any:
        return next(self._atom(k) for k in count() if tape.choose([1 - self._share(k), self._share(k)]))

    def mass(self, event: Predicate[Any]) -> Real | None:
        return self._average(lambda atom: int(event(atom)), UNIT)

    def integral(self, function: Callable[[Any], Numeric]) -> Real | None:
        """The integral of a function that is plainly bounded where the base has mass. Otherwise None."""
        x = variable()
        formula = trace(lambda: real(function(x)))
        if formula is None or (hull := range_of(self._base)) is None:
            return None
        (values,) = at_precision(START_PRECISION, Program([formula], [x]).on_intervals, hull)
        return self._average(function, values) if values.is_bounded else None

    def _average(self, function: Callable[[Any], Numeric], values: Interval) -> Real | None:
        def bounds(aim: Aim) -> Bounds:
            aim.cause = "more of the stick has to be broken"
            for bits in (16 << doublings for doublings in count()):
                yield from steps_at(bits + 32, self._sums(function, values, bits))

        return None if self._share(0).has_variables else streamed(bounds, values)

    def _sums(self, function: Callable[[Any], Numeric], values: Interval, bits: int) -> Generator[Interval, None, None]:
        found, left = NOTHING, arb(1)
        for index in range(bits * bits):
            share = _within(self._share(index), UNIT, bits).ball()
            value = attempt(bits, partial(function, self._atom(index)))
            piece, left = Interval.around(left * share), left * (1 - share)
            found = add(found, multiply(piece, values if value is None else _within(real(value), values, bits)))
            yield add(found, multiply(Interval.around(left), values))
            if not left > arb((1, 4 - bits)):
                return

    def __repr__(self) -> str:
        return "a discrete measure, drawn by breaking a stick"


def _within(number: Real, values: Interval, bits: int) -> Interval:
    known = number.at(bits)
    return Interval.between(known.lo, known.hi).meet(values)
