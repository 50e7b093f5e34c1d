"""The law of one mass θ = ν(A), from nothing but lower bounds on the law of ν."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

from measures.names.joint_masses import Conditions, mass_between, weigh_conditions
from measures.names.lower_mass import Stepwise, efforts_for, share_of
from measures.names.mass_facts import intervals
from measures.valuation import Valuation
from spaces.events import Predicate
from spaces.exact.intervals import Interval
from spaces.exact.number import Numeric, Real, real, somewhere_in, streamed
from spaces.exact.precision import START_PRECISION, at_precision
from spaces.exact.sources import Aim, Bounds
from spaces.opens import Open
from spaces.real_line import REALS
from tte.budget import attempt
from tte.enclosure import Enclosure
from tte.space import Space
from tte.streams import Steps


class MassLaw(Stepwise):
    def __init__(self, mixing: Valuation, event: Predicate[Any]) -> None:
        self.mixing, self.event = mixing, event

    @property
    def space(self) -> Space[Any, Any]:
        return REALS

    @property
    def is_partial(self) -> bool:  # type: ignore[override]
        return isinstance(self.mixing, Stepwise) and self.mixing.is_partial

    def weigh(self, open_set: Open[Any, Any], effort: int) -> Steps[Fraction]:
        return weigh_conditions(self.mixing, self.conditions(open_set), effort)

    def conditions(self, masses: Open[Any, Any]) -> Conditions:
        return [mass_between(self.event, low, high) for low, high in intervals(masses) if low < 1 and high > 0]

    def integral(self, function: Callable[[Any], Numeric]) -> Real:
        def bounds(aim: Aim) -> Bounds:
            aim.cause = "the function may be unbounded or jump, and a measure known by its name converges slowly"
            for effort in efforts_for(self):
                yield (yield from self._by_parts(function, effort))

        return streamed(bounds)

    def _by_parts(self, function: Callable[[Any], Numeric], effort: int) -> Steps[Interval | None]:
        """Bounds by parts: if f ≥ f_i on step i of n, then E f(θ) ≥ f_0 + Σ (f_i − f_(i−1))·P(θ ≥ i/n)."""
        steps = max(effort // 8, 2)
        lower = upper = low = high = Fraction(0)
        for index in range(steps):
            start = Fraction(index, steps)
            values = attempt(effort, partial(_values, function, start, start + Fraction(1, steps)))
            if values is None or not values.is_bounded:
                return None
            least = most = Fraction(1)
            if index:
                share = share_of(effort, index)
                least = yield from weigh_conditions(self.mixing, [mass_between(self.event, start, 2)], share)
                most -= yield from weigh_conditions(self.mixing, [mass_between(self.event, -1, start)], share)
            rise_low, rise_high = Fraction(values.lo) - low, Fraction(values.hi) - high
            lower, low = lower + min(rise_low * least, rise_low * most), low + rise_low
            upper, high = upper + max(rise_high * least, rise_high * most), high + rise_high
            if index % 8 == 7:
                yield
        return at_precision(START_PRECISION, Interval.between, lower, upper)

    def __repr__(self) -> str:
        return f"the law of ν({self.event!r}), where ν has the law {self.mixing!r}"


def _values(function: Callable[[Any], Numeric], start: Fraction, end: Fraction) -> Enclosure:
    return real(function(somewhere_in(at_precision(START_PRECISION, Interval.between, start, end)))).at(32)
