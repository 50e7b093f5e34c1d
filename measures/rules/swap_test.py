"""The hypothesis of Theorem 4, at one history h: p(x | h) p(y | h + x) = p(y | h) p(x | h + y).

A sequence is exchangeable exactly when this holds at every history that can occur, since swaps of neighbours generate
all permutations. If it also goes on for ever then, by de Finetti's theorem and Jensen's inequality, seeing a value
never makes that value less likely. Only a proved inequality refutes a rule.
"""

import math
from collections.abc import Callable, Hashable, Iterator
from copy import copy
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any

from more_itertools import interleave_longest, unique_everseen

from measures.distributions.location_scale import LocationScale, lies_within
from measures.measure import Measure
from measures.rules.history import Empirical, History
from measures.rules.normal_form import parts_of
from measures.rules.observations import one_of, shown
from measures.rules.protocols import Rule, predict
from measures.rules.support import EFFORT, finite_support, glance, is_surely_positive, is_surely_zero, likelihood
from measures.valuation import Likelihood, Valuation
from measures.witness import NotExchangeable, Witness
from spaces import NATURALS, Real, real
from spaces.values import canonical, key_of
from tte import Undecided
from tte.budget import attempt

_OFFSETS = (-0.33, 0.46, 0.11, -0.69, 0.84, -0.06)  # from the centre, in units of the spread
_MOST_PARTS = 4
_LEAST_ROUNDING, _MOST_ROUNDING = Fraction(1, 10**20), Fraction(1, 10**11)
_NOTHING = Likelihood(real(0), 0)


def probes(predictive: Measure[Any], count: int) -> list[Any]:
    """A few distinct values that a prediction allows, from each part of a mixture in turn. They never vary."""
    streams = [_values(part) for _, part in islice(parts_of(predictive), _MOST_PARTS)]
    values = unique_everseen(map(canonical, interleave_longest(*streams)), key=key_of)
    return list(islice(values, count))


def _values(part: Valuation) -> Iterator[Any]:
    if isinstance(part, Empirical):
        yield from part.history.some_values()
    elif isinstance(part, LocationScale):
        yield from _spread(part)
    elif (support := finite_support(Measure(part))) is not None:
        yield from interleave_longest(support, reversed(support))
    else:
        if part.space == NATURALS:
            yield from (0, 1)
        draws = (attempt(EFFORT, partial(Measure(part).sample, seed)) for seed in range(len(_OFFSETS)))
        yield from (_plain(draw) for draw in draws if draw is not None)


def _plain(draw: Any) -> Any:
    if isinstance(draw, tuple):
        return tuple(map(_plain, draw))
    return _decimal_near(draw, draw) if isinstance(draw, Real) and draw.rational is None else draw


def _spread(part: LocationScale) -> Iterator[Real]:
    centre, scale = part.standard.bulk
    (low, high), spread = part.support, scale * part.placement[1]
    for offset in _OFFSETS:
        x = _decimal_near(part.place(centre) + spread * real(offset), spread)
        if attempt(EFFORT, partial(lies_within, x, low, high)):
            yield x


def _decimal_near(number: Real, spread: Real) -> Real:
    """A short decimal, which reads well in a witness. Its last digit keeps it off the ends of a rule's own cells."""
    size = abs(spread).at(EFFORT).hi
    places = (
        3 - math.floor(math.log10(size.numerator) - math.log10(size.denominator))
        if isinstance(size, Fraction) and size
        else 3
    )
    known = (number * real(10) ** places).at(EFFORT)
    return (math.floor(known.lo) + real("0.7") if known.is_bounded else real("0.7")) / real(10) ** places


def differ(x: Real, y: Real) -> bool:
    """Whether two numbers are proved to differ, after bounded work."""
    gap = x - y
    return bool(gap.rational) if gap.rational is not None else 0 not in glance(gap)


def refutation(witness: Witness) -> NotExchangeable:
    first, second, forward, backward = witness.first, witness.second, witness.forward, witness.backward
    message = (
        f"the rule is not exchangeable: after {witness.history}, {shown(first)} then {shown(second)} has likelihood "
        f"{shown(forward)}, but in the other order it has {shown(backward)}"
    )
    gap, size = glance(abs(forward - backward)), glance(forward).lo
    if gap.lo > 0 and gap.hi < _MOST_ROUNDING * size:
        message += f". They differ by only {float(gap.hi):.1e}"
        if gap.lo > _LEAST_ROUNDING * size:
            message += (
                ", so the rule may compute in floats: use seen.size, seen.count and seen.sum, which are exact, "
                "and the functions in `spaces`"
            )
    return NotExchangeable(message, witness)


class Prediction:
    """A history that can occur, and the rule's prediction there. Its neighbours are kept, for the next test."""

    def __init__(self, rule: Rule[Any], history: History[Any]) -> None:
        self._rule, self.history = rule, history
        self.predictive: Measure[Any] = predict(rule, history)
        self._likelihoods: dict[Hashable, Likelihood | None] = {}
        self._neighbours: dict[Hashable, Prediction] = {}
        self._probes: dict[int, list[Any]] = {}

    def probes(self, count: int) -> list[Any]:
        if count not in self._probes:
            self._probes[count] = probes(self.predictive, count)
        return self._probes[count]

    def likelihood(self, value: object) -> Likelihood | None:
        key = key_of(value)
        if key not in self._likelihoods:
            self._likelihoods[key] = likelihood(self.predictive, value)
        return self._likelihoods[key]

    def allows(self, value: object) -> bool:
        known = self.likelihood(value)
        return known is not None and is_surely_positive(known.value)

    def is_atom(self, value: object) -> bool:
        known = self.likelihood(value)
        return known is not None and known.dimension == 0 and is_surely_positive(known.value)

    def after(self, value: object) -> "Prediction":
        key = key_of(value)
        if key not in self._neighbours:
            self._neighbours[key] = Prediction(self._rule, self.history.including(value))
        return self._neighbours[key]

    def alone(self) -> "Prediction":
        """A copy whose neighbours are its own, so that a long path is not kept in memory."""
        prediction = copy(self)
        prediction._neighbours = {}
        return prediction

    def test_order(self, x: object, y: object) -> bool:
        """Raise if the order of x and y matters. False if nothing could be compared."""
        forward, backward = self._in_turn(x, y), self._in_turn(y, x)
        if forward is None or backward is None:
            return False
        if forward.dimension != backward.dimension and forward is not _NOTHING and backward is not _NOTHING:
            if not (is_surely_positive(forward.value) and is_surely_positive(backward.value)):
                return False
            # Beside a mass, a density counts for nothing.
            forward, backward = (forward, _NOTHING) if forward.dimension < backward.dimension else (_NOTHING, backward)
        if differ(forward.value, backward.value):
            raise refutation(Witness(self.history, x, y, forward.value, backward.value))
        return True

    def gap(self, x: object, y: object, is_atom: Callable[[object], bool]) -> Real:
        """Forward less backward, on a history of variables, where the caller has to say which values are atoms."""

        def at(prediction: Prediction, value: object) -> Real:
            if is_atom(value):
                return prediction.predictive.probability(one_of([value]))
            known = prediction.likelihood(value)
            if known is None or not known.dimension:
                raise Undecided("whether a value is an atom depends on the history")
            return known.value

        return at(self, x) * at(self.after(x), y) - at(self, y) * at(self.after(y), x)

    def test_reinforcement(self, value: object) -> None:
        if self.is_atom(value):
            before, after = self.likelihood(value), self.after(value).likelihood(value)
            if before and after:
                chance = real(0) if after.dimension else after.value
                if is_surely_positive(before.value - chance):
                    raise NotExchangeable(
                        f"the rule is not exchangeable for ever: after {self.history}, seeing {shown(value)} lowers "
                        f"its probability from {shown(before.value)} to {shown(chance)}, as in an urn without "
                        "replacement, which would go on to a probability outside [0, 1]"
                    )

    def _in_turn(self, first: object, second: object) -> Likelihood | None:
        if not self.allows(first):
            known = self.likelihood(first)
            return _NOTHING if known is not None and is_surely_zero(known.value) else None
        one, other = self.likelihood(first), self.after(first).likelihood(second)
        if one is None or other is None:
            return None
        if is_surely_zero(other.value):
            return _NOTHING
        return Likelihood(one.value * other.value, one.dimension + other.dimension)
