"""The best moments that a source has given so far."""

from flint import arb

from measures.moments.moment_sources import MomentSource
from measures.witness import NotExchangeable
from spaces.exact.precision import steps_at
from tte.streams import Steps

_UNIT = arb((1, -1), (1, -1))  # exactly [0, 1]


class MomentTable:
    def __init__(self, source: MomentSource) -> None:
        self._source = source
        self._known = [arb(1)]
        self.is_rough = False  # whether the last answer fell far short of what was asked, so may yet improve

    def moments(self, count: int, bits: int) -> Steps[list[arb]]:
        """m_0, …, m_count, within 2^−bits if the source can manage that. What it leaves out is wide, not missing."""
        if not self._reaches(count, bits):
            fresh = yield from steps_at(bits + 16 + count.bit_length(), self._source.moments(count))
            self._known = self._merged(fresh)
        self.is_rough = not self._reaches(count, bits // 2)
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
