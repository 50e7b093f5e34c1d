"""Theorem 3: the mixing measure of an exchangeable sequence, from nothing but the law of the sequence.

An open set of measures is a union of boxes, each of which confines a few masses ν(A) to intervals. The law of one
mass comes from its moments, and a box from mixed moments. Both need the words from above as well as from below, which a
name gives only if no boundary has mass. Behind them runs the argument from frequencies, which needs nothing.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from fractions import Fraction
from functools import reduce
from itertools import combinations, count, repeat
from operator import or_
from typing import Any, Protocol, TypeAlias, runtime_checkable

from flint import arb

from measures.de_finetti.cylinder_probabilities import WordMoments, Words
from measures.de_finetti.frequencies import by_frequencies
from measures.de_finetti.integrals import by_masses
from measures.de_finetti.mixed_moments import MassRange, by_mixed_moments
from measures.de_finetti.partition import classes_of
from measures.measure import probability_measures
from measures.moments.hausdorff import UnitLaw
from measures.moments.vaaler import bits_lost
from measures.names.joint_masses import Conditions, Exceeds, event_key, interior, plain
from measures.names.lower_mass import Stepwise, efforts_for, with_effort
from measures.names.mass_facts import intervals
from measures.names.mass_law import MassLaw
from measures.summaries import expectation, moment, probability
from measures.valuation import Valuation
from spaces.discrete import Discrete
from spaces.events import Among, Predicate, Region, between, complement
from spaces.exact.intervals import NOTHING, ONE, UNIT, ZERO, Interval
from spaces.exact.number import Numeric, Real, streamed
from spaces.exact.precision import START_PRECISION, at_precision, steps_at
from spaces.exact.refining import likely_cause, refine
from spaces.exact.sources import Aim, Bounds
from spaces.opens import Open
from spaces.real_line import REALS, OpenInterval, RealLine
from tte.enclosure import Enclosure
from tte.errors import BadInput
from tte.space import Space
from tte.streams import Steps

MassRanges: TypeAlias = dict[Hashable, MassRange]

_BELOW_ALL, _ABOVE_ALL = Fraction(-1), Fraction(2)
_MOST_MOMENTS = 1024
_TURNS_BY_MOMENTS = 4  # for each that the frequencies get, once the moments are of use
_MOST_OVERLAID = 3  # boxes, since inclusion and exclusion has a term for each subset of them


@runtime_checkable
class HasDirectedMasses(Protocol):
    """A sequence law that has a quicker way than its words to the law of ν(event)."""

    def directed_mass(self, event: Predicate[Any], /) -> Valuation | None: ...


class DeFinetti(Stepwise):
    def __init__(self, sequence_law: Valuation) -> None:
        self._sequence_law, self._words = sequence_law, Words(sequence_law)
        if not isinstance(self._words.space, (RealLine, Discrete)):
            raise BadInput(f"Theorem 3 is for real or discrete terms, not for terms in {self._words.space!r}")
        self._laws: dict[Hashable, Valuation] = {}
        self._paced: dict[Hashable, tuple[WordMoments, UnitLaw]] = {}

    @property
    def space(self) -> Space[Any, Any]:
        return probability_measures(self._words.space)

    def weigh(self, open_set: Open[Any, Any], effort: int) -> Steps[Fraction]:
        conditions = [
            [Exceeds(fact.open_set.as_event(), fact.bound) for fact in clause if fact.bound >= 0]
            for clause in open_set.clauses
        ]
        return self.weigh_conditions(conditions, effort)

    def weigh_conditions(self, conditions: Conditions, effort: int) -> Steps[Fraction]:
        boxes = self._boxes(conditions)
        if not boxes or not all(boxes):
            return Fraction(bool(boxes))
        known = yield from steps_at(START_PRECISION, self._union(boxes, effort))
        if _frequencies_may_help(bounds := known.enclosure(), effort):
            return max(Fraction(bounds.lo), (yield from self.from_below(conditions, effort)))
        return Fraction(bounds.lo)

    def from_below(self, conditions: Conditions, effort: int) -> Steps[Fraction]:
        if not all(isinstance(event, (Region, Among)) for clause in conditions for event, _ in clause):
            return Fraction(0)  # a bare predicate has no interior to count in
        best = yield from by_frequencies(self._words, conditions, effort // 4)
        # A name tells the moments of sets with short dyadic ends first, and a smaller set has less mass.
        for places in range(effort.bit_length() // 3) if self._words.is_by_name and self._words.space == REALS else ():
            inner = [[Exceeds(_inward(event, places), bound) for event, bound in clause] for clause in conditions]
            if (boxes := self._boxes(inner)) and all(boxes):
                known = yield from steps_at(START_PRECISION, self._union(boxes, effort))
                best = max(best, Fraction(known.enclosure().lo))
        return best

    def mass_law(self, event: Predicate[Any]) -> Valuation:
        event = plain(self._words.space, event)
        if (key := event_key(event)) not in self._laws:
            quick = self._directed(event) or UnitLaw(WordMoments(self._words, event, eager=True))
            self._laws[key] = _DirectedMass(self, event, quick)
        return self._laws[key]

    def integral(self, function: Callable[[Any], Numeric]) -> Real | None:
        return by_masses(self._words, self.mass_law, function)

    def _directed(self, event: Predicate[Any]) -> Valuation | None:
        law = self._sequence_law
        return law.directed_mass(event) if isinstance(law, HasDirectedMasses) else None

    def _boxes(self, conditions: Conditions) -> list[MassRanges]:
        """The boxes of masses that make up the conditions, less those that are plainly empty."""
        boxes = (_box([self._side(*condition) for condition in clause]) for clause in conditions)
        return [box for box in boxes if all(low < high and low < 1 and high > 0 for _, low, high in box.values())]

    def _side(self, event: Predicate[Any], bound: Fraction) -> MassRange:
        """A set and its complement share an axis: that of the smaller, whose words are quicker to find."""
        event, other = plain(self._words.space, event), plain(self._words.space, complement(event))
        return (
            MassRange(other, _BELOW_ALL, 1 - bound)
            if _size(other) < _size(event)
            else MassRange(event, bound, _ABOVE_ALL)
        )

    def _union(self, boxes: Sequence[MassRanges], effort: int) -> Steps[Interval]:
        """The upper end only steers the work."""
        if len({key for box in boxes for key in box}) == 1:
            return (yield from self._one_mass([side for box in boxes for side in box.values()], effort))
        events = {key: side.event for box in boxes for key, side in box.items()}
        classes = classes_of(self._words.space, list(events.values()))
        yield from self._words.check_order([part.event for part in classes[:8]], effort)
        singles = []
        for box in boxes[: effort.bit_length() ** 2]:
            singles.append(((yield from self._all_sides(box, effort)), box))
        singles.sort(key=lambda single: -single[0].lo)
        best = total = ZERO
        for size, (known, box) in enumerate(singles[:_MOST_OVERLAID]):  # add one box at a time
            total += known.lo
            for number in range(1, size + 1):
                for others in combinations((other for _, other in singles[:size]), number):
                    overlap = _box([side for each in (box, *others) for side in each.values()])
                    known = yield from self._all_sides(overlap, effort)
                    total += -known.hi if number % 2 else known.lo
            best = max(best, Interval.around(total).lo)
        return Interval(best, ONE if len(boxes) > 1 else singles[0][0].hi)

    def _all_sides(self, box: MassRanges, effort: int) -> Steps[Interval]:
        if any(side.low >= side.high for side in box.values()):
            return NOTHING
        missing, most = arb(0), ONE
        for side in box.values():
            known = yield from self._one_mass([side], effort)
            missing, most = missing + (1 - known.lo), min(most, known.hi)
        known = Interval(Interval.around(1 - missing).lo, most).meet(UNIT)
        if len(box) > 1:
            known = known.meet((yield from by_mixed_moments(self._words, list(box.values()), effort)))
        return known

    def _one_mass(self, sides: Sequence[MassRange], effort: int) -> Steps[Interval]:
        region = reduce(or_, (between(side.low, side.high) for side in sides))
        event = sides[0].event
        if (law := self._directed(event)) is None:  # a name asks about many regions, which share one look at the words
            if event_key(event) not in self._paced:
                source = WordMoments(self._words, event, eager=False)
                self._paced[event_key(event)] = source, UnitLaw(source)
            source, law = self._paced[event_key(event)]
            count = min(effort, _MOST_MOMENTS)
            yield from steps_at(START_PRECISION + bits_lost(count), source.learn(count, effort))
        return (yield from with_effort(probability(law, region), effort.bit_length() - 1, effort)).meet(UNIT)

    def __repr__(self) -> str:
        return "the mixing measure of an exchangeable sequence"


def _box(sides: Sequence[MassRange]) -> MassRanges:
    box: MassRanges = {}
    for event, low, high in sides:
        known = box.get(key := event_key(event), MassRange(event, low, high))
        box[key] = MassRange(event, max(low, known.low), min(high, known.high))
    return box


def _inward(event: Predicate[Any], places: int) -> Region:
    """The largest open subset of a set of reals whose ends have so many binary places."""

    def up(end: Fraction | float) -> Fraction | float:
        return end if isinstance(end, float) else Fraction(math.ceil(end * 2**places), 2**places)

    parts = intervals(interior(REALS, event, START_PRECISION))
    return REALS.event_of(Open.union(REALS, (OpenInterval(up(low), -up(-high)) for low, high in parts)))


def _size(event: Predicate[Any]) -> tuple[int, int, str]:
    """A key by which to sort events. Any fixed order would be right."""
    if isinstance(event, Region):
        pieces, cuts = event.pieces, [cut.rational for cut in event.cuts]
        return pieces[0] + pieces[-1], sum(pieces), repr((pieces, cuts))
    if isinstance(event, Among):
        return 2 * (not event.inside), len(event.values), repr(sorted(map(repr, event.values)))
    return 0, 0, ""


def _frequencies_may_help(bounds: Enclosure, effort: int) -> bool:
    """Whether frequencies could narrow the bounds: with k draws they resolve about 1/√k."""
    return bounds.width**2 * effort > 8


class _DirectedMass(MassLaw):
    """The law of one mass ν(A): by its moments, with frequencies dovetailed behind them."""

    mixing: DeFinetti

    def __init__(self, mixing: DeFinetti, event: Predicate[Any], by_moments: Valuation) -> None:
        super().__init__(mixing, event)
        self._by_moments = by_moments

    def moment(self, power: int) -> Real:
        return moment(self._by_moments, power)

    def integral(self, function: Callable[[Any], Numeric]) -> Real:
        return expectation(self._by_moments, function)

    def mass(self, event: Predicate[Any]) -> Real | None:
        if not isinstance(event, Region):
            return None
        quick = probability(self._by_moments, event)

        def bounds(aim: Aim) -> Bounds:
            steps, known = refine(quick, lambda _: aim.width), UNIT
            slow = self._by_frequencies(event, lambda: known)
            for turn in count(1):
                known = next(steps, known)
                aim.cause = likely_cause(quick)
                yield known
                if turn % _TURNS_BY_MOMENTS == 0 or known.width > 0.5:
                    yield next(slow, None)

        return streamed(bounds, UNIT)

    def _by_frequencies(self, region: Region, rival: Callable[[], Interval]) -> Bounds:
        for effort in efforts_for(self):
            yield from repeat(None, effort // 8)  # so that the effort is earned, also where no round was worth it
            if _frequencies_may_help(rival().enclosure(), effort):
                inside, outside = (self.conditions(interior(REALS, side, effort)) for side in (region, ~region))
                lower = yield from self.mixing.from_below(inside, effort)
                upper = 1 - (yield from self.mixing.from_below(outside, effort))
                yield at_precision(START_PRECISION, Interval.between, lower, upper)
