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
from measures.summaries import Explicit
from measures.tape import Tape
from spaces import Real
from spaces.events import Predicate
from spaces.exact.intervals import UNIT, Interval, down, up
from spaces.exact.number import streamed
from spaces.exact.precision import steps_at
from spaces.exact.sources import Aim, Bounds
from tte import Space
from tte.budget import attempt


class BrokenStick(Explicit):
    """`share(k)` is the law of V_k, for k = 0, 1, …. The tape must be one that may be read later."""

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
        def bounds(aim: Aim) -> Bounds:
            aim.cause = "more of the stick has to be broken"
            for round_ in count():
                bits = 16 << round_
                yield from steps_at(bits + 32, self._mass_within(event, bits))

        return None if self._share(0).has_variables else streamed(bounds, UNIT)

    def _mass_within(self, event: Predicate[Any], bits: int) -> Generator[Interval, None, None]:
        inside, outside, left = arb(0), arb(0), arb(1)
        for index in range(bits * bits):
            known = self._share(index).at(bits)
            share = Interval.between(known.lo, known.hi).meet(UNIT).ball()
            piece, left = left * share, left * (1 - share)
            belongs = attempt(bits, partial(event, self._atom(index)))
            if belongs is not None:
                inside, outside = (inside + piece, outside) if belongs else (inside, outside + piece)
            yield Interval(down(inside), up(1 - outside))
            if not left > arb((1, 4 - bits)):
                return

    def __repr__(self) -> str:
        return "a discrete measure, drawn by breaking a stick"
