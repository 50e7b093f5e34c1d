"""The distribution function of a law on [0, 1]: which method to run, and what to remember.

A table of N moments serves every q, but gives a width of order 1/N. Windows reach any width, but serve one q. So
windows are rented until the rent paid would have bought the table that the width needs.
"""

import math
from collections.abc import Iterator

from attrs import define
from flint import arb, fmpq

from measures.moments.chebyshev import VaalerBounds, bits_lost, chebyshev_moments
from measures.moments.markov import MarkovBounds
from measures.moments.sources import ChanceSource, DistributionSource, MomentSource, Work
from measures.moments.table import MomentTable, no_such_law
from measures.moments.windowed import Window, narrowed, widest_window
from spaces.exact.intervals import ONE, ZERO, exponent_of
from spaces.exact.precision import at_precision, steps_at
from tte.errors import LimitExceeded

MOST_MOMENTS = 8192
MOST_WINDOW_BITS = 256
_FIRST_MOMENTS = 4
_MARKOV_ORDERS = (16, 32, 64, 128, 256)
_SPARE_BITS_PER_ORDER = 24  # Markov's bounds lose about log₂(1/sd) bits for each order
_POINTS_KEPT = 4096


class _Summary:
    """One table of moments, made ready for any q."""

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


@define
class Bracket:
    """What is known at one point: `lower` ≤ P(θ < q) ≤ P(θ ≤ q) ≤ `upper`, and how to resume."""

    q: fmpq
    lower: arb = ZERO
    upper: arb = ONE
    consulted: _Summary | None = None
    moments_needed: arb = ZERO  # for width 1, judged by the last summary
    window: Window | None = None
    window_bits: int = 0
    idle_windows: int = 0  # since the width last fell by a tenth

    @property
    def width(self) -> arb:
        return self.upper - self.lower

    def meet(self, lower: arb, upper: arb) -> None:
        lower, upper = lower.lower(), upper.upper()
        if lower > self.upper or upper < self.lower or lower > upper:
            raise no_such_law(f"they put P(θ ≤ {self.q}) both above and below {float(lower.max(self.lower)):.6g}")
        if lower > self.lower:
            self.lower = lower
        if upper < self.upper:
            self.upper = upper


class Distribution:
    def __init__(self, source: MomentSource) -> None:
        self.table = MomentTable(source)
        self._source = source
        self._chances = source if isinstance(source, ChanceSource) else None
        self._summary: _Summary | None = None
        self._affordable = 512.0  # moments
        self._brackets: dict[fmpq, Bracket] = {}

    def at(self, q: fmpq) -> Bracket:
        """The best so far at a point of [0, 1]. `narrow` updates it in place."""
        bracket = self._brackets[q] = self._brackets.pop(q, Bracket(q))
        if len(self._brackets) > _POINTS_KEPT:
            del self._brackets[next(iter(self._brackets))]
        return bracket

    def narrow(self, bracket: Bracket, aim: arb) -> Work[None]:
        """One attempt at this width. It ends early at an atom, at a limit, or when the source has to catch up."""
        bits = max(1 - exponent_of(aim), 1)
        return steps_at(64 + bits, self._narrow(bracket, aim, bits))

    def _narrow(self, bracket: Bracket, aim: arb, bits: int) -> Work[None]:
        if bracket.width <= aim:
            return
        if isinstance(self._source, DistributionSource) and (own := self._source.distribution(bracket.q, aim)):
            for bounds in own:
                if bounds:
                    bracket.meet(*bounds)
                yield
            return
        summary = self._summary or (yield from self._summarise(_FIRST_MOMENTS, bits))
        restarts = 0
        while True:
            yield from self._consult(bracket, summary, aim)
            if bracket.width <= aim:
                return
            needed = float((bracket.moments_needed / aim).min(arb(2 * MOST_MOMENTS)))
            if self._chances and restarts < 3 and not summary.is_rough and needed > min(self._affordable, MOST_MOMENTS):
                if bits > MOST_WINDOW_BITS or (bracket.window and _looks_like_an_atom(bracket.window, bits)):
                    return
                if not (yield from self._zoom(self._chances, bracket, aim, bits + 4 * restarts)):
                    restarts += 1
            elif summary.is_rough:
                summary = yield from self._summarise(min(max(summary.vaaler.order + 2, 4), MOST_MOMENTS), bits)
                yield from self._consult(bracket, summary, aim)
                return
            elif summary.count < MOST_MOMENTS:
                count = min(max(math.ceil(1.1 * needed), summary.count * 3 // 2), 4 * summary.count, MOST_MOMENTS)
                summary = yield from self._summarise(count, bits)
            else:
                return
            yield

    def _summarise(self, count: int, bits: int) -> Work[_Summary]:
        precision = max(64 + bits_lost(count), 64 + bits + _SPARE_BITS_PER_ORDER * min(count, 64))
        moments = yield from self.table.moments(count, precision)
        chebyshev = yield from chebyshev_moments(moments, 64)
        self._summary = _Summary(moments, at_precision(64, VaalerBounds, chebyshev), 64 + bits)
        return self._summary

    def _consult(self, bracket: Bracket, summary: _Summary, aim: arb) -> Work[None]:
        if bracket.consulted is summary:
            return
        narrowest = arb(1)
        for lower, upper in summary.bounds(bracket.q):
            bracket.meet(lower, upper)
            if bracket.width <= aim:
                return
            narrowest = narrowest.min(upper - lower)
            yield
        bracket.consulted, bracket.moments_needed = summary, narrowest * summary.count

    def _zoom(self, source: ChanceSource, bracket: Bracket, aim: arb, bits: int) -> Work[bool]:
        """Take one more window, and say whether its error leaves room for the aim."""
        bits += 4 + (bits + 20).bit_length() // 2  # the errors of all the windows add up
        if bracket.window is None or bracket.window_bits < bits:
            bits = max(bits, bracket.window_bits * 5 // 4)  # starting again is dear, so make it worth while
            moments = yield from self.table.moments(2, 64 + bits)
            bracket.window, bracket.window_bits = widest_window(bracket.q, moments), bits
        window, bits = bracket.window, bracket.window_bits
        if not window.height > 0 or not window.smoothed.rad() < aim * 0.45:
            return False
        try:
            narrower = yield from self._rented(narrowed(window, source, bits), bits)
        except LimitExceeded:
            narrower = None
        if narrower is None:
            self._chances = None
        else:
            bracket.window, bracket.window_bits = narrower, bits
            before = bracket.width
            bracket.meet(narrower.lower, narrower.upper)
            bracket.idle_windows = 0 if bracket.width < 0.9 * before else bracket.idle_windows + 1
        return True

    def _rented(self, work: Work[Window | None], bits: int) -> Work[Window | None]:
        """Count a window's cost in moments. It pauses often only if the rule is slow on long histories."""
        self._affordable += bits / 8
        while True:
            try:
                next(work)
            except StopIteration as finished:
                window: Window | None = finished.value
                return window
            self._affordable += 16
            yield

    @property
    def is_waiting(self) -> bool:
        """Whether the source has yet to give its best, so that the same attempt may do better next time."""
        return self._summary is not None and self._summary.is_rough

    def hindrance(self, bracket: Bracket) -> str:
        """The likely reason why this bracket is no narrower."""
        if bracket.idle_windows > 20 and bracket.width > 2.0 ** (-bracket.window_bits / 3):
            return f"the law seems to have an atom at {bracket.q}, and no bounds can tell on which side of it that lies"
        if self._summary and self._summary.is_rough:
            return f"only {self._summary.vaaler.order} moments of the law are known well so far"
        if self._chances:
            return "each further digit needs more predictions, at longer histories"
        return (
            f"only the law's moments are known, and N of them (at most {MOST_MOMENTS}) give a width of order 1/N,"
            f" or the mass of any atom at {bracket.q}"
        )


def _looks_like_an_atom(window: Window, bits: int) -> bool:
    """Whether the window is far narrower than any ordinary density would need for this many bits."""
    return min(window.a, window.b).bit_length() > 80 + 3 * bits or (window.a + window.b).bit_length() > 1200 + 3 * bits
