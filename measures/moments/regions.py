"""The mass of a region: a signed sum of values of the distribution function at its ends."""

from itertools import chain
from typing import NamedTuple

from flint import arb, fmpq
from more_itertools import roundrobin

from measures.moments.distribution import Bracket, Distribution
from spaces.events import Region
from spaces.exact.intervals import ONE, UNIT, ZERO, Interval, add, exponent_of, power_of_two, subtract
from spaces.exact.number import Real
from spaces.exact.precision import at_precision
from spaces.exact.refining import narrow
from spaces.exact.sources import Aim, Bounds
from tte.streams import Steps

MOST_BITS = 1024
_FIRST_BITS = 20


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
