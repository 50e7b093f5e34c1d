"""What is known of a random θ in [0, 1]: its moments and, if possible, its predictions.

Think of θ as the unknown chance that a draw is a hit. Then m_k = E θ^k is the probability of k hits running.

Each method of a source is a generator that yields every few tens of milliseconds and returns its result. The caller
sets the working precision around every step, and may abandon a generator or interleave it with others.
"""

from collections.abc import Iterator
from typing import Protocol, runtime_checkable

from flint import arb, fmpq

from measures.witness import NotExchangeable
from spaces.exact.precision import steps_at
from tte.streams import Steps

_UNIT = arb((1, -1), (1, -1))  # exactly [0, 1]


class MomentSource(Protocol):
    def moments(self, count: int, /) -> Steps[list[arb]]:
        """Balls that hold m_0 = 1, m_1, …, m_count, good to the working precision if that is cheap.

        A source that converges slowly (a bare name, an integral) returns wide balls after a bounded amount of work,
        and does better each time it is asked again. It may also stop the list early, and go further next time.
        Counts run up to about 16,000, at about 2.5 bits of precision for each.
        """


@runtime_checkable
class ChanceSource(MomentSource, Protocol):
    def chances(self, hits: int, misses: int, count: int, /) -> Steps[list[arb] | None]:
        """P(the next draw is a hit | hits + i hits and `misses` misses), for i < count, at the working precision.

        None declines for good, as when the chance depends on more than the two counts. Only histories of positive
        probability are asked about. Runs are short (tens to hundreds), but hits + misses doubles from one call to
        the next and may pass 10^20. A source that only assumes exchangeability should test it out to that size
        before it answers: these calls, and those of `moments`, are its notice of how far the route looks.
        """


@runtime_checkable
class DistributionSource(MomentSource, Protocol):
    def distribution(self, q: fmpq, aim: arb, /) -> Iterator[tuple[arb, arb] | None] | None:
        """Balls under P(θ < q) and over P(θ ≤ q), on the way to this width, by a method of its own. None declines."""


class MomentTable:
    def __init__(self, source: MomentSource) -> None:
        self._source = source
        self._known = [arb(1)]
        self.is_inaccurate = False  # whether the last answer fell far short of what was asked, so may yet improve

    def moments(self, count: int, bits: int) -> Steps[list[arb]]:
        """m_0, …, m_count, within 2^−bits if the source can manage that. What it leaves out is wide, not missing."""
        if not self._reaches(count, bits):
            fresh = yield from steps_at(bits + 16 + count.bit_length(), self._source.moments(count))
            self._known = self._merged(fresh)
        self.is_inaccurate = not self._reaches(count, bits // 2)
        return self._known[: count + 1] + [_UNIT] * (count + 1 - len(self._known))

    def _reaches(self, count: int, bits: int) -> bool:
        tolerance = arb((1, -bits))
        return count < len(self._known) and all(moment.rad() <= tolerance for moment in self._known[: count + 1])

    def _merged(self, fresh: list[arb]) -> list[arb]:
        known = self._known + [_UNIT] * (len(fresh) - len(self._known))
        for order, moment in enumerate(fresh):
            if not moment.overlaps(known[order]):
                raise no_such_law(f"its moment of order {order} is {moment.str(10)}, yet in {known[order].str(10)}")
            if moment.rad() < known[order].rad():
                known[order] = moment
        return known


def no_such_law(symptom: str) -> NotExchangeable:
    return NotExchangeable(f"these predictions come from no exchangeable sequence: {symptom}")
