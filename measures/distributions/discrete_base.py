"""What the laws on 0, 1, 2, … share: every summary follows from their distribution functions."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any

from attrs import frozen

import measures.distributions.series as series
from measures.discrete_inversion import last_count_that
from measures.distributions.atomic import total
from measures.distributions.location_scale import clamp
from measures.distributions.mixtures import Mixture
from measures.distributions.parameters import Condition, Family
from measures.measure import Measure
from measures.standard.coefficients import ONE, ZERO, is_zero
from measures.tape import Tape
from measures.valuation import Likelihood, Valuation
from spaces import NATURALS, Numeric, Real, Region, real
from spaces.events import Among, Predicate, Span
from spaces.exact.deciding import rough_bounds, shows_positive
from spaces.exact.number import variable
from spaces.values import is_number, key_of
from tte import Space, Undecided

_MAX_TERMS = 32  # a longer run of counts is a difference of distribution functions
_TIE_BITS = 2048


class CountingFamily(Family):
    """A family on the counts: both a valuation and the `Counting` law that a tape draws from."""

    @property
    def space(self) -> Space[Any, Any]:
        return NATURALS

    @property
    @abstractmethod
    def centre(self) -> Real: ...

    @property
    @abstractmethod
    def recurrence(self) -> tuple[Real, Real]:
        """α and β, where P(k + 1) / P(k) = (α + β k) / (k + 1) within the extent."""

    @property
    def extent(self) -> tuple[int, int | None]:
        """The start and the stop of the range of possible counts."""
        return 0, None

    @abstractmethod
    def probability_of(self, count: int, /) -> Real: ...

    @abstractmethod
    def _sides(self, count: int, /) -> tuple[Real, Real]:
        """P(X < count) and P(X ≥ count), for a count of at least 1, each accurate when it is small."""

    @abstractmethod
    def factorial_moment(self, order: int, start: int = 0, stop: int | None = None) -> Real:
        """The sum of k (k - 1) ⋯ P(X = k), with that many factors, over range(start, stop)."""

    @abstractmethod
    def mode(self) -> Real | None:
        """The lesser, if two counts tie."""

    def shifted_mass(self, shift: int, start: int, stop: int | None) -> Real:
        """The probability that X + shift is in range(start, stop)."""
        return self.mass_between(max(start - shift, 0), None if stop is None else stop - shift)

    @abstractmethod
    def probability_formula(self, count: Real, /) -> Real:
        """`probability_of` for a count in the support that may hold variables, at parameters inside their range."""

    @cached_property
    def _recent_sides(self) -> Callable[[int], tuple[Real, Real]]:
        """A number keeps its bounds, so successive draws share the work."""
        return lru_cache(maxsize=1024)(self._sides)

    def probability_from(self, count: int) -> Real:
        return self._recent_sides(count)[1] if count > 0 else ONE

    def probability_below(self, count: int) -> Real:
        return self._recent_sides(count)[0] if count > 0 else ZERO

    def mass(self, event: Predicate[Any]) -> Real | None:
        if not isinstance(event, (Region, Among)):
            series.branches_on_counts(self, lambda count: bool(event(count)), variable())  # for its errors
        ranges = _ranges_in(event)
        return None if ranges is None else total(self.mass_between(*counts) for counts in ranges)

    def conditional(self, event: Predicate[Any]) -> Valuation | None:
        cuts = (TruncatedCounts(self, *counts) for counts in _ranges_in(event) or ())
        parts = [part for part in cuts if not is_zero(part.normaliser)]
        if len(parts) <= 1:
            return parts[0] if parts else None
        return Mixture(tuple(part.normaliser for part in parts), tuple(map(Measure, parts)))

    def mass_between(self, start: int, stop: int | None) -> Real:
        """The probability of the counts in range(start, stop)."""
        if stop is None:
            return self.probability_from(start)
        if stop - start <= _MAX_TERMS:
            return total(map(self.probability_of, range(start, stop)))
        if not self.centre.has_variables and rough_bounds(self.centre).hi < start:
            return self.probability_from(start) - self.probability_from(stop)
        return self.probability_below(stop) - self.probability_below(start)

    def moment(self, order: int) -> Real:
        return total(ways * self.factorial_moment(k) for k, ways in enumerate(_partitions(order)) if ways)

    def integral(self, function: Callable[[Any], Numeric]) -> Real | None:
        return series.expectation(self, function)

    def quantile(self, level: Real) -> Real | None:
        def falls_short(count: int) -> bool:
            below = self.mass_between(0, count)
            if key_of(below) == key_of(level) or shows_positive(below - level, _TIE_BITS):
                return False
            if shows_positive(level - below, _TIE_BITS):
                return True
            raise Undecided("the level may be a value of the CDF")

        if level.has_variables or self.centre.has_variables:
            return None
        try:
            return real(last_count_that(falls_short, self.centre))
        except Undecided:
            return None

    def likelihood(self, observation: Any) -> Likelihood:
        self.check_variables()
        count = math.floor(observation) if is_number(observation) else -1
        return Likelihood(self.probability_of(count) if count >= 0 and observation <= count else ZERO, 0)

    def sample(self, tape: Tape) -> int:
        self.check_variables()
        return tape.count(self)


def _ranges_in(event: Predicate[Any]) -> list[tuple[int, int | None]] | None:
    """The event as ranges of counts, if it is a region whose ends can be told from the counts."""
    if not isinstance(event, Region) or any(cut.has_variables for cut in event.cuts):
        return None
    try:
        return list(map(counts_in, event.spans()))
    except Undecided:
        return None


def counts_in(span: Span) -> tuple[int, int | None]:
    """The start and the stop of the range of counts in an interval."""
    start = 0 if span.low is None else math.ceil(span.low) if span.has_low else math.floor(span.low) + 1
    stop = None if span.high is None else math.floor(span.high) + 1 if span.has_high else math.ceil(span.high)
    return max(start, 0), stop


@cache
def _partitions(size: int) -> Sequence[int]:
    """Stirling numbers of the second kind, which turn falling factorials into a power."""
    row = [1]
    for _ in range(size):
        row = [k * same + fewer for k, (same, fewer) in enumerate(zip([*row, 0], [0, *row], strict=True))]
    return row


@frozen(eq=False, slots=False)
class TruncatedCounts(CountingFamily):
    """The parent, given that the count is in range(start, stop)."""

    parent: CountingFamily
    start: int
    stop: int | None

    def conditions(self) -> Iterable[Condition]:
        return self.parent.conditions()

    @cached_property
    def normaliser(self) -> Real:
        return self.parent.mass_between(self.start, self.stop)

    def _clamped(self, count: Real) -> Real:
        return clamp(count, real(self.start), None if self.stop is None else real(self.stop - 1))

    @property
    def centre(self) -> Real:
        return self._clamped(self.parent.centre)

    @property
    def recurrence(self) -> tuple[Real, Real]:
        return self.parent.recurrence

    @property
    def extent(self) -> tuple[int, int | None]:
        return self._overlap(*self.parent.extent)

    def probability_of(self, count: int) -> Real:
        return self.mass_between(count, count + 1)

    def probability_formula(self, count: Real) -> Real:
        return self.parent.probability_formula(count) / self.normaliser

    def _sides(self, count: int) -> tuple[Real, Real]:
        return self.mass_between(0, count), self.mass_between(count, None)

    def _overlap(self, start: int, stop: int | None) -> tuple[int, int | None]:
        return max(start, self.start), min((end for end in (stop, self.stop) if end is not None), default=None)

    def mass_between(self, start: int, stop: int | None) -> Real:
        if (overlap := self._overlap(start, stop)) == (self.start, self.stop):
            return ONE
        mass = self.parent.mass_between(*overlap)
        return mass if is_zero(mass) else mass / self.normaliser

    def factorial_moment(self, order: int, start: int = 0, stop: int | None = None) -> Real:
        return self.parent.factorial_moment(order, *self._overlap(start, stop)) / self.normaliser

    def mode(self) -> Real | None:
        peak = self.parent.mode()
        return None if peak is None else self._clamped(peak)
