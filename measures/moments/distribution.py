"""The distribution function of a law on [0, 1]: which method to run, and what to remember.

A table of N moments serves every q, but gives a width of order 1/N. Windows reach any width, but serve one q. So
windows are rented until the rent paid would have bought the table that the width needs.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

from attrs import define
from flint import arb, fmpq
from more_itertools import roundrobin

from measures.moments.markov import MarkovBounds
from measures.moments.table import ChanceSource, DistributionSource, MomentSource, MomentTable, no_such_law
from measures.moments.vaaler import VaalerBounds, bits_lost, chebyshev_moments
from measures.moments.windowed import Window, narrowed, widest_window
from spaces.events import Region
from spaces.exact.intervals import ONE, UNIT, ZERO, Interval, add, exponent_of, power_of_two, subtract
from spaces.exact.number import Real
from spaces.exact.precision import at_precision, steps_at
from spaces.exact.refining import narrow
from spaces.exact.sources import Aim, Bounds
from tte.errors import LimitExceeded
from tte.streams import Resumable, Steps

_MARKOV_ORDERS = (16, 32, 64, 128, 256)
_SPARE_BITS_PER_ORDER = 24  # Markov's bounds lose about log₂(1/sd) bits for each order
MOST_MOMENTS = 8192
MOST_WINDOW_BITS = 256
_FIRST_MOMENTS = 4
_POINTS_KEPT = 4096
_RESTARTS = 3  # of the windows, each with more bits, before the chances are taken to be too rough
MOST_BITS = 1024
_FIRST_BITS = 20


class CdfBounds:
    def __init__(self, moments: list[arb], vaaler: VaalerBounds, bits: int) -> None:
        self.count = len(moments) - 1
        self.vaaler = vaaler
        self.is_inaccurate = vaaler.order < self.count
        self._moments = moments[: _MARKOV_ORDERS[-1] + 1]
        self._bits = bits
        self._markov: dict[int, MarkovBounds] = {}

    def bounds(self, q: fmpq) -> Iterator[tuple[arb, arb]]:
        """The cheapest first. Markov's bounds go on only while they are cheap and ahead, or gaining fast."""
        lower, upper = at_precision(64, self.vaaler.at, q)
        yield lower, upper
        if self.is_inaccurate:  # the best order is wherever the radii take over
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
    """Bounds made from this many moments, for widths down to about 2^−bits."""
    precision = 64 + max(bits_lost(count), bits + _SPARE_BITS_PER_ORDER * min(count, 64))
    moments = yield from table.moments(count, precision)
    chebyshev = yield from chebyshev_moments(moments, 64)
    return CdfBounds(moments, at_precision(64, VaalerBounds, chebyshev), 64 + bits)


@define
class Bracket:
    """What is known at one point: `lower` ≤ P(θ < q) ≤ P(θ ≤ q) ≤ `upper`, and how to resume."""

    q: fmpq
    lower: arb = ZERO
    upper: arb = ONE
    consulted: CdfBounds | None = None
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
        self._own = source if isinstance(source, DistributionSource) else None
        self._chances = source if isinstance(source, ChanceSource) else None
        self._summary: CdfBounds | None = None
        self._unfinished: Resumable[None] | None = None
        self._affordable = 512.0  # moments
        self._brackets: dict[fmpq, Bracket] = {}

    def at(self, q: fmpq) -> Bracket:
        """The best so far at a point of [0, 1]. `narrow` updates it in place."""
        bracket = self._brackets[q] = self._brackets.pop(q, Bracket(q))  # now the most recently used
        if len(self._brackets) > _POINTS_KEPT:
            del self._brackets[next(iter(self._brackets))]
        return bracket

    def narrow(self, bracket: Bracket, aim: arb) -> Steps[None]:
        """One attempt at this width. It ends early at an atom, at a limit, or when the source has to catch up."""
        bits = max(1 - exponent_of(aim), 1)
        return steps_at(64 + bits, self._narrow(bracket, aim, bits))

    def _narrow(self, bracket: Bracket, aim: arb, bits: int) -> Steps[None]:
        if bracket.width <= aim:
            return
        if self._own and (own := self._own.distribution(bracket.q, aim)):
            for bounds in own:
                if bounds:
                    bracket.meet(*bounds)
                yield
            return
        restarts = 0
        while True:
            summary = self._summary or (yield from self._summarise(_FIRST_MOMENTS, bits))
            yield from self._consult(bracket, summary, aim)
            if bracket.width <= aim:
                return
            needed = float((bracket.moments_needed / aim).min(arb(2 * MOST_MOMENTS)))
            if summary.is_inaccurate:
                better = yield from self._summarise(min(max(summary.vaaler.order + 2, 4), MOST_MOMENTS), bits)
                yield from self._consult(bracket, better, aim)
                if better.is_inaccurate:
                    return
            elif self._chances and restarts < _RESTARTS and needed > min(self._affordable, MOST_MOMENTS):
                if bits > MOST_WINDOW_BITS or (bracket.window and _looks_like_an_atom(bracket.window, bits)):
                    return
                restarts += not (yield from self._zoom(self._chances, bracket, aim, bits + 4 * restarts))
            elif summary.count == MOST_MOMENTS:
                return
            elif summary is self._summary:
                count = min(max(math.ceil(1.1 * needed), summary.count * 3 // 2), 4 * summary.count, MOST_MOMENTS)
                yield from self._summarise(count, bits)
            yield

    def _summarise(self, count: int, bits: int) -> Steps[CdfBounds]:
        """Bounds from a table of moments. One that is being made is finished instead, so points share the work."""
        work = self._unfinished = self._unfinished or Resumable(partial(self._make_summary, count, bits))
        yield from work
        if self._unfinished is work:
            self._unfinished = None
        assert self._summary is not None
        return self._summary

    def _make_summary(self, count: int, bits: int) -> Steps[None]:
        self._summary = yield from summarise(self.table, count, bits)

    def _consult(self, bracket: Bracket, summary: CdfBounds, aim: arb) -> Steps[None]:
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

    def _zoom(self, source: ChanceSource, bracket: Bracket, aim: arb, bits: int) -> Steps[bool]:
        """Take one more window, and say whether its error leaves room for the aim."""
        bits += 4 + (bits + 20).bit_length() // 2  # the errors of all the windows add up
        if bracket.window is None or bracket.window_bits < bits:
            bits = max(bits, bracket.window_bits * 5 // 4)  # starting again is dear, so make it worth while
            moments = yield from self.table.moments(3, 64 + bits)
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

    def _rented(self, work: Steps[Window | None], bits: int) -> Steps[Window | None]:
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
        return self.table.is_inaccurate or (self._summary is not None and self._summary.is_inaccurate)

    def hindrance(self, bracket: Bracket) -> str:
        """The likely reason why this bracket is no narrower."""
        where = bracket.q if bracket.q.height_bits() < 16 else arb(bracket.q).str(10, radius=False)
        if bracket.idle_windows > 20 and bracket.width > 2.0 ** (-bracket.window_bits / 3):
            return f"the law seems to have an atom at {where} or very near it: no bounds can split an atom at the cut"
        if self._summary and self._summary.is_inaccurate:
            return f"only {self._summary.vaaler.order} moments of the law are known well so far"
        if self._chances or self._own:
            return "each further digit takes more work, and an atom at the cut would stop them"
        return (
            f"only the law's moments are known, and N of them (at most {MOST_MOMENTS}) give a width of order 1/N,"
            f" or the mass of any atom at {where}"
        )


def _looks_like_an_atom(window: Window, bits: int) -> bool:
    """Whether the window is far narrower than any ordinary density would need for this many bits."""
    return min(window.a, window.b).bit_length() > 80 + 3 * bits or (window.a + window.b).bit_length() > 1200 + 3 * bits


class _CdfAtCut(NamedTuple):
    """P(θ ≤ cut) or P(θ < cut), for a cut between two points. A point outside [0, 1] stands for its exact answer."""

    sign: int
    left: Bracket
    right: Bracket


def region_bounds(distribution: Distribution, region: Region, aim: Aim) -> Bounds:
    """Approach the aim in stages. After a stage that fails, aim finer: the other ends must make up for an atom."""
    moments = yield from distribution.table.moments(2, 64)
    if moments[1].is_exact() and moments[2].is_exact() and moments[2].fmpq() == moments[1].fmpq() ** 2:
        yield Interval.around(int(region(Real(moments[1].fmpq()))))  # no variance
        return
    reach, cut_bits, width = _FIRST_BITS, 24, max(aim.width, power_of_two(-_FIRST_BITS))
    while True:
        bits = 1 - exponent_of(width)
        ends = yield from _ends(distribution, region, 2 * bits + cut_bits)
        unsettled = {end.q: end for _, *pair in ends for end in pair if end.lower != end.upper}.values()
        share = (width * 0.99 / max(len(ends), 1)).mid()
        for _ in chain(roundrobin(*(distribution.narrow(end, share) for end in unsettled)), [None]):
            if unsettled:
                aim.cause = distribution.hindrance(max(unsettled, key=lambda end: end.width.mid()))
            yield (known := at_precision(64 + bits, _total, region, ends))
        if bits >= MOST_BITS and not distribution.is_waiting:
            return
        if known.width > width and all(end.width <= share for end in unsettled):
            aim.cause, cut_bits = "an end of the event is not known well enough", min(2 * cut_bits, MOST_BITS)
            continue
        reach = min(max(reach, bits * 3 // 2), MOST_BITS)
        wanted = min(aim.width, (known.width / 2).mid()) if known.width <= width else ZERO
        width = max(wanted, power_of_two(-reach))


def _ends(distribution: Distribution, region: Region, bits: int) -> Steps[list[_CdfAtCut]]:
    ends = []
    for span in region.spans():
        for sign, cut, closed in ((-1, span.low, not span.has_low), (1, span.high, span.has_high)):
            if cut is not None:
                low, high = yield from rationals_around(cut, bits)
                ends.append(_CdfAtCut(sign, _bracket(distribution, low, closed), _bracket(distribution, high, closed)))
    return ends


def _bracket(distribution: Distribution, q: fmpq, closed: bool) -> Bracket:
    if q < 0 or (q == 0 and not closed):
        return Bracket(q, ZERO, ZERO)
    if q > 1 or (q == 1 and closed):
        return Bracket(q, ONE, ONE)
    return distribution.at(q)


def _total(region: Region, ends: list[_CdfAtCut]) -> Interval:
    total = Interval.around(int(region.pieces[-1]))
    for sign, left, right in ends:
        total = (add if sign > 0 else subtract)(total, Interval(left.lower, right.upper))
    return total.meet(UNIT)


def rationals_around(number: Real, bits: int) -> Steps[tuple[fmpq, fmpq]]:
    """Short rationals on either side of the number, once it is clamped to [-1, 2]."""
    if number.rational is not None:
        return number.rational, number.rational
    unit = power_of_two(-bits)
    known = yield from narrow(number, unit, steps=bits)
    low, high = (min(max(end, arb(-1)), arb(2)) for end in known)
    return at_precision(
        bits + 8, lambda: (((low / unit).lower().floor() * unit).fmpq(), ((high / unit).upper().ceil() * unit).fmpq())
    )
