"""The hypothesis of Theorem 4, at one history h: p(x | h) p(y | h + x) = p(y | h) p(x | h + y).

A sequence is exchangeable exactly when this holds at every history that can occur, since swaps of neighbours generate
all permutations. If it also goes on for ever then, by de Finetti's theorem and Jensen's inequality, seeing a value
never makes that value less likely. Only a proved inequality refutes a rule.
"""

from collections.abc import Callable, Hashable
from copy import copy
from fractions import Fraction
from typing import Any

from measures.measure import Measure
from measures.rules.history import History
from measures.rules.observations import one_of, shown
from measures.rules.probes import probes
from measures.rules.protocols import Rule, predict
from measures.rules.support import glance, is_surely_positive, is_surely_zero, likelihood
from measures.valuation import Likelihood
from measures.witness import NotExchangeable, Witness
from spaces import Real, real
from spaces.values import key_of
from tte import Undecided

_LEAST_ROUNDING, _MOST_ROUNDING = Fraction(1, 10**20), Fraction(1, 10**11)
_NOTHING = Likelihood(real(0), 0)


def differ(x: Real, y: Real) -> bool:
    """Provably, after bounded work."""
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
        spot = copy(self)
        spot._neighbours = {}
        return spot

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

        def at(spot: Prediction, value: object) -> Real:
            if is_atom(value):
                return spot.predictive.probability(one_of([value]))
            known = spot.likelihood(value)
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
