"""One table of moments, made ready to bound the distribution function at any q, in both ways."""

from collections.abc import Iterator

from flint import arb, fmpq

from measures.moments.markov import MarkovBounds
from measures.moments.table import MomentTable
from measures.moments.vaaler import VaalerBounds, bits_lost, chebyshev_moments
from spaces.exact.precision import at_precision
from tte.streams import Steps

_MARKOV_ORDERS = (16, 32, 64, 128, 256)
_SPARE_BITS_PER_ORDER = 24  # Markov's bounds lose about log₂(1/sd) bits for each order


class CdfBounds:
    def __init__(self, moments: list[arb], vaaler: VaalerBounds, bits: int) -> None:
        self.count = len(moments) - 1
        self.vaaler = vaaler
        self.is_rough = vaaler.order < self.count
        self._moments = moments[: _MARKOV_ORDERS[-1] + 1]
        self._bits = bits
        self._markov: dict[int, MarkovBounds] = {}

    def bounds(self, q: fmpq) -> Iterator[tuple[arb, arb]]:
        """The cheapest first. Markov's bounds go on only while they are cheap and ahead, or gaining fast."""
        lower, upper = at_precision(64, self.vaaler.at, q)
        yield lower, upper
        if self.is_rough:  # the best order is wherever the radii take over
            orders = range(max(self.vaaler.order - 4, 1), min(self.vaaler.order + 2, self.count, 64) + 1)
            yield from (self._by_markov(order, q) for order in orders)
        to_beat, previous = upper - lower, arb(2)
        for order in sorted({min(order, max(self.vaaler.order, 1)) for order in _MARKOV_ORDERS}):
            lower, upper = self._by_markov(order, q)
            yield lower, upper
            if not (upper - lower < previous / 3 or (upper - lower < to_beat and order < 64)):
                return
            previous = upper - lower

    def _by_markov(self, order: int, q: fmpq) -> tuple[arb, arb]:
        precision = self._bits + _SPARE_BITS_PER_ORDER * order
        if order not in self._markov:
            self._markov[order] = at_precision(
                precision, lambda: MarkovBounds([+m for m in self._moments[: order + 1]])
            )
        return at_precision(precision, self._markov[order].at, q)


def summarise(table: MomentTable, count: int, bits: int) -> Steps[CdfBounds]:
    """From this many moments, for widths down to about 2^−bits."""
    precision = 64 + max(bits_lost(count), bits + _SPARE_BITS_PER_ORDER * min(count, 64))
    moments = yield from table.moments(count, precision)
    chebyshev = yield from chebyshev_moments(moments, 64)
    return CdfBounds(moments, at_precision(64, VaalerBounds, chebyshev), 64 + bits)
