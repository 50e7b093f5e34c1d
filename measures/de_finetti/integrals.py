"""E f(ν), where f looks only at the masses of a few sets. A polynomial in them is a sum of words."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from measures.de_finetti.cylinder_probabilities import Word, Words
from measures.measure import Measure
from measures.names.joint_masses import StandIn, event_key
from measures.names.lower_mass import MOST_EFFORT
from measures.summaries import expectation
from measures.valuation import Valuation
from spaces.events import Predicate
from spaces.exact.intervals import UNIT, Interval
from spaces.exact.number import Numeric, Real, defined, real, streamed, variable
from spaces.exact.precision import START_PRECISION, at_precision, steps_at
from spaces.exact.sources import Aim, Bounds
from spaces.symbolic.rational import as_rational_functions, monomial
from spaces.symbolic.tracing import all_branches


def by_masses(
    words: Words, mass_law: Callable[[Predicate[Any]], Valuation], function: Callable[[Any], Numeric]
) -> Real | None:
    """E f(ν), if f is a polynomial in the masses or depends on just one. Otherwise None."""
    masses: dict[Hashable, Real] = {}
    unknown = StandIn(words.space, lambda key: masses.setdefault(key, variable()))
    both = all_branches(lambda: defined(real(function(Measure(unknown)))))
    if both is None or not (found := both.defined) or unknown.was_asked_more:
        return None
    events = list(unknown.asked.values())
    if len(events) == 1:
        return expectation(mass_law(events[0]), lambda mass: function(Measure(StandIn(words.space, lambda _: mass))))
    if len(found) > 1 or found[0].guards:
        return None
    return _of_polynomial(words, found[0].value, events, [masses[event_key(event)] for event in events])


def _of_polynomial(words: Words, value: Real, events: Sequence[Predicate[Any]], masses: Sequence[Real]) -> Real | None:
    algebra = as_rational_functions([value], masses)
    if algebra is None or algebra.divisors:
        return None
    constants = algebra.generators[len(masses) :]
    if any(constant.has_variables for constant in constants):
        return None
    total, (top, bottom) = real(0), algebra.ratios[0]
    for powers, coefficient in top.terms():
        word = [(event, int(n)) for event, n in zip(events, powers, strict=False)]
        total += monomial(coefficient, constants, powers[len(masses) :]) * _probability(words, word)
    return total / real(bottom.leading_coefficient())


def _probability(words: Words, word: Word) -> Real:
    def bounds(aim: Aim) -> Bounds:
        aim.cause = "a boundary of one of the sets may have mass, or the sequence's law is known only roughly so far"
        for level in range(5, MOST_EFFORT.bit_length()):
            bits = START_PRECISION + min(aim.bits, 1 << level)
            yield at_precision(bits, Interval.around, (yield from steps_at(bits, words.ball(word, 1 << level))))

    return streamed(bounds, UNIT)
