"""A quantile from bounds on the CDF.

The least x with F(x) ≥ p lies right of every point where F < p, and at or left of every point where F ≥ p. Only
those two facts are trusted. The rest of this module chooses where to look, and how closely: secant steps while they
pay, else bisection, of the exponent first. A point where the sign stays open is stepped around, so an exact hit does
no harm. If F equals p on a whole stretch, its left end can be found only from exact values of F.
"""

from collections.abc import Callable, Iterator

from attrs import define
from flint import arb

from spaces.exact.elementary import minimum
from spaces.exact.intervals import INFINITY, MINUS_INFINITY, ONE, WHOLE_LINE, ZERO, Interval, exponent_of, power_of_two
from spaces.exact.number import Real, streamed
from spaces.exact.precision import MAX_PRECISION, at_precision
from spaces.exact.refining import likely_cause, narrow, refine
from spaces.exact.sources import Aim, Bounds
from tte.streams import Steps

_MAX_REACH = 1 << 16  # bits: how far from the centre a bracket is sought
_OFF_CENTRE = arb(0.5078125)  # round numbers are where atoms and exact hits are


def invert_cdf(cdf: Callable[[Real], Real], level: Real, bulk: tuple[Real, Real] | None = None) -> Real:
    """The least x with cdf(x) ≥ level. `bulk`, a centre and a scale, says where to look first."""
    return streamed(lambda aim: _Search(cdf, level, aim).run(bulk))


@define(eq=False)
class _Probe:
    x: arb
    excess: Real
    """F(x) - p."""
    known: Interval = WHOLE_LINE

    @property
    def has_sign(self) -> bool:
        return self.known.lo >= 0 or self.known.hi < 0

    @property
    def estimate(self) -> arb:
        return (self.known.lo + self.known.hi).mid() / 2


class _Search:
    def __init__(self, cdf: Callable[[Real], Real], level: Real, aim: Aim) -> None:
        self.cdf, self.level, self.aim = cdf, level, aim
        self.bracket = WHOLE_LINE
        self.centre, self.scale, self.tail = ZERO, ONE, ONE
        self.nearest: list[_Probe] = []  # the two with the least excess
        self.unsigned: list[_Probe] = []  # those in the bracket whose sign is still open, from left to right
        self.reach = 0  # bits by which the next leap outward, or toward zero, changes the scale
        self.doubt = 0  # bits by which values are refined beyond what the slope suggests
        self.step_limit = 64  # steps for one value
        self.bisections_due, self.penalty = 0, 1

    def run(self, bulk: tuple[Real, Real] | None) -> Bounds:
        self.tail = yield from roughly(minimum(self.level, 1 - self.level))
        if bulk:
            self.scale = abs((yield from roughly(bulk[1]))).mid()
            self.scale = self.scale if self.scale > 0 else ONE
            self.centre = yield from roughly(bulk[0], self.scale / 16)
        while (bits := self._precision()) < MAX_PRECISION:
            guess = None if self.bisections_due else at_precision(bits, self._secant_step)
            x = at_precision(bits, self._bisection) if guess is None else guess
            probe = _Probe(x, self.cdf(Real(x.fmpq())) - self.level)
            yield from self._measure(probe)
            self._judge_step(probe, was_secant=guess is not None)
            self._record(probe)
            if len(self.unsigned) > 1:  # they cannot all be the quantile: look harder
                self.doubt += 2
                probe = self.unsigned.pop(len(self.unsigned) // 2)
                yield from self._measure(probe)
                self._record(probe)
                self.aim.cause = f"the CDF may be flat at this level; if not, {likely_cause(probe.excess)}"
            yield self.bracket

    @property
    def _tolerance(self) -> arb:
        """The width to aim for next: at most about twice the digits that the bracket has."""
        if not self.bracket.is_bounded:
            return self.scale
        width = self.bracket.width
        staged = width * min(width / max(self.bracket.magnitude, self.scale), ONE) / (1 << 16)
        return min(max(self.aim.width, staged.mid()), width / 2).mid()

    def _precision(self) -> int:
        size = self.bracket.magnitude if self.bracket.is_bounded else self.centre
        return 96 + self.doubt + max(0, exponent_of(size) - exponent_of(self._tolerance))

    def _slope(self) -> arb | None:
        if len(self.nearest) < 2:
            return None
        first, second = self.nearest
        slope = ((first.estimate - second.estimate) / (first.x - second.x)).mid()
        return slope if slope > 0 and slope.is_finite() else None

    def _secant_step(self) -> arb | None:
        slope = self._slope()
        if slope is None or not self.bracket.is_bounded or len(self.unsigned) > 1:
            return None
        (lo, hi), best, tolerance = self.bracket, self.nearest[0], self._tolerance
        if not abs(best.estimate) < self.tail * 0.95:
            return None
        x = best.x - best.estimate / slope
        if abs(x - best.x) < tolerance / 2:  # close enough: overshoot, to bring in the far end
            blur = max(abs(x - best.x).mid(), (4 * best.known.width / slope).mid(), tolerance / (1 << 32))
            x += min(blur, tolerance * 0.375) * (1 if hi - x > x - lo else -1)
        x = _rounded(x, min(tolerance, abs(x - best.x).mid()) / 64)
        return x if lo < x < hi and x != best.x else None

    def _bisection(self) -> arb:
        """A point in the wider of the two gaps beside the unsigned probes."""
        lo, hi = self.bracket
        if self.unsigned:
            first, last = self.unsigned[0].x, self.unsigned[-1].x
            lo, hi = (lo, first) if Interval(lo, first).width >= Interval(last, hi).width else (last, hi)
        if lo == MINUS_INFINITY and hi == INFINITY:
            return _rounded(self.centre + self.scale * (1 - _OFF_CENTRE), self.scale / 256)
        if lo == MINUS_INFINITY or hi == INFINITY:
            leap = self.scale * power_of_two(self.reach)
            self.reach = min(self.reach + 1 + (0 if self.unsigned else self.reach // 2), _MAX_REACH)
            return _rounded(hi - leap if lo == MINUS_INFINITY else lo + leap, self.scale / 256)
        if lo < 0 < hi and hi - lo < self.scale / 8:
            return ZERO
        near, far = (lo, hi) if lo >= 0 else (hi, lo)
        if near.is_zero():
            self.reach = min(2 * self.reach + 1, _MAX_REACH)
            return (far * power_of_two(-min(self.reach, 1 + exponent_of(far) - exponent_of(self._tolerance)))).mid()
        if abs(far) > 8 * abs(near) and (lo > 0 or hi < 0):
            return (near * power_of_two((exponent_of(far) - exponent_of(near)) // 2)).mid()
        return _rounded(lo + (hi - lo) * _OFF_CENTRE, (hi - lo) / 256)

    def _measure(self, probe: _Probe) -> Iterator[None]:
        """Refine until the value is good for a secant step, or finer than the tolerance can use."""
        slope = self._slope() or self.tail / (self.bracket.width if self.bracket.is_bounded else self.scale)
        floor = (min((slope * self._tolerance).mid(), self.tail) * power_of_two(-3 - self.doubt)).mid()

        def wanted(known: Interval) -> arb:
            size = min(known.magnitude, self.tail)
            if not probe.has_sign:
                expected = abs(self.nearest[0].estimate) if self.nearest else size
                return max(floor, (min(size, expected) / 4).mid())
            useful = known.magnitude if self.bisections_due > 1 else known.magnitude * size / self.tail / 8
            return max(floor, useful.mid())

        since_sign = 0
        for steps, known in enumerate(refine(probe.excess, wanted)):
            probe.known = known
            since_sign += probe.has_sign
            if known.width <= wanted(known) or 2 * since_sign > 8 + steps:
                return
            if steps == self.step_limit:
                self.step_limit *= 2
                return
            self.aim.cause = likely_cause(probe.excess) if steps % 16 == 15 else self.aim.cause
            yield None

    def _judge_step(self, probe: _Probe, *, was_secant: bool) -> None:
        """A secant step must halve the excess or the bracket. Each failure is followed by more bisections."""
        if not was_secant:
            self.bisections_due = max(self.bisections_due - 1, 0)
            return
        kept = Interval(self.bracket.lo, probe.x) if probe.known.lo >= 0 else Interval(probe.x, self.bracket.hi)
        if 2 * probe.known.magnitude < abs(self.nearest[0].estimate) or (
            probe.has_sign and 3 * kept.width < 2 * self.bracket.width
        ):
            return
        if probe.has_sign or self.unsigned:
            self.bisections_due, self.penalty = self.penalty, min(2 * self.penalty, 16)

    def _record(self, probe: _Probe) -> None:
        if probe.known.is_bounded and probe not in self.nearest:
            self.nearest = sorted([probe, *self.nearest], key=lambda other: other.known.magnitude)[:2]
        if probe.has_sign:
            side = Interval(MINUS_INFINITY, probe.x) if probe.known.lo >= 0 else Interval(probe.x, INFINITY)
            was_bounded, self.bracket = self.bracket.is_bounded, self.bracket.meet(side)
            self.reach *= was_bounded == self.bracket.is_bounded
        inside = (other for other in (*self.unsigned, probe) if self.bracket.lo < other.x < self.bracket.hi)
        self.unsigned = sorted(inside, key=lambda other: other.x)


def roughly(number: Real, width: arb = ZERO) -> Steps[arb]:
    """An estimate, good to the width or else to a quarter of itself."""
    known = yield from narrow(number, width, ZERO if width > 0 else ONE / 4, steps=256)
    return known.hi if known.is_bounded else ONE


def _rounded(x: arb, grain: arb) -> arb:
    """A short dyadic number within the grain of x."""
    unit = power_of_two(exponent_of(grain) - 1)
    return ((x / unit).mid().floor() * unit).mid()
