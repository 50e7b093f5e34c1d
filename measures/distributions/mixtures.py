"""A weighted average of measures: first choose a part, then draw from it."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar

from attrs import frozen

import measures.summaries as summaries
from measures.distributions.atomic import normalised, total, weight_conditions
from measures.distributions.parameters import Condition, Family, abridged, weighs_nothing
from measures.measure import Measure
from measures.standard.coefficients import is_zero
from measures.tape import Tape
from measures.valuation import Dominated, HasAtoms, HasConditionals, Likelihood, Valuation
from spaces import INTEGERS, REALS, Number, Numeric, Real, finite, real
from spaces.discrete import Finite, WholeNumbers
from spaces.events import Among, Predicate, Region
from spaces.exact.deciding import shows_positive
from spaces.exact.elementary import maximum
from spaces.values import is_number, key_of
from tte import BadInput, Space
from tte.meter import spend

__all__ = ["mixture"]

Value = TypeVar("Value")

_PART_WORK = 40


@frozen(eq=False, slots=False, repr=False)
class Mixture(Family):
    """The weights are not normalised, and none is plainly zero."""

    weights: tuple[Real, ...]
    parts: tuple[Measure[Any], ...]
    given_space: Space[Any, Any] | None = None

    @property
    def space(self) -> Space[Any, Any]:
        return self.given_space or _common_space([part.space for part in self.parts])

    @property
    def _held_values(self) -> Sequence[object]:
        return self.parts

    def conditions(self) -> Iterable[Condition]:
        return weight_conditions(self.weights)

    @cached_property
    def probabilities(self) -> Sequence[Real]:
        return normalised(self.weights)

    def _average(self, summary: Callable[[Valuation], Real]) -> Real:
        values = [summary(part.valuation) for part in self.parts]
        if len(values) == 1:
            return values[0]
        terms = (weight * value for weight, value in zip(self.weights, values, strict=True) if not is_zero(value))
        return total(terms) / total(self.weights)

    def mass(self, event: Predicate[Any]) -> Real:
        return self._average(lambda part: summaries.probability(part, event))

    def integral(self, function: Callable[[Any], Numeric]) -> Real:
        return self._average(lambda part: summaries.expectation(part, function))

    def moment(self, power: int) -> Real:
        return self._average(lambda part: summaries.moment(part, power))

    def atoms(self) -> Sequence[tuple[Any, Real]] | None:
        atoms: list[tuple[Any, Real]] = []
        for share, part in zip(self.probabilities, self.parts, strict=True):
            if not isinstance(part.valuation, HasAtoms) or (own := part.valuation.atoms()) is None:
                return None
            atoms += ((value, share * probability) for value, probability in own)
        return atoms

    def conditional(self, event: Predicate[Any]) -> Valuation | None:
        if not isinstance(event, (Region, Among)):
            return None
        weights: list[Real] = []
        parts: list[Measure[Any]] = []
        for weight, part in zip(self.weights, self.parts, strict=True):
            if not isinstance(part.valuation, HasConditionals):
                return None
            if not is_zero(mass := part.probability(event)):
                if mass.has_variables or not shows_positive(mass, 64):
                    return None  # the part may have no conditional, although the mixture has one
                if (given := part.valuation.conditional(event)) is None:
                    return None
                weights.append(weight * mass)
                parts.append(Measure(given))
        return Mixture(tuple(weights), tuple(parts), self.given_space) if parts else None

    def likelihood(self, observation: Any) -> Likelihood | None:
        """Beside a mass, a density counts for nothing."""
        self.check_variables()
        terms: dict[int, list[tuple[int, Real]]] = {}
        for share, part in zip(self.probabilities, self.parts, strict=True):
            if not isinstance(part.valuation, Dominated) or (own := part.valuation.likelihood(observation)) is None:
                return None
            found = () if is_zero(own.value) else [(_side_of(part.valuation, observation), share * own.value)]
            terms.setdefault(own.dimension, []).extend(found)
        *lower, last = sorted(dimension for dimension in terms if terms[dimension]) or [max(terms)]
        dimension = next((dimension for dimension in lower if _greater_limit(terms[dimension]) > 0), last)
        return Likelihood(_greater_limit(terms[dimension]), dimension)

    def sample(self, tape: Tape) -> Any:
        self.check_variables()
        return tape.draw(self.parts[tape.choose(self.probabilities) if len(self.parts) > 1 else 0])

    def __repr__(self) -> str:
        return f"Mixture([{abridged(map(repr, zip(self.weights, self.parts, strict=True)), len(self.parts))}])"


def _side_of(part: Valuation, observation: Any) -> int:
    """1 or -1 if the observation is plainly the lower or the upper end of the part's support, and else 0."""
    ends = (end is not None and key_of(end) == key_of(observation) for end in getattr(part, "support", (None, None)))
    return next(ends) - next(ends)


def _greater_limit(terms: Sequence[tuple[int, Real]]) -> Real:
    """The greater one-sided density. Where one part's support ends and another's begins, they do not add."""
    left, both, right = (total(term for own, term in terms if own == side) for side in (-1, 0, 1))
    return both + (left + right if is_zero(left) or is_zero(right) else maximum(left, right))


def _common_space(spaces: Sequence[Space[Any, Any]]) -> Space[Any, Any]:
    if all(space == spaces[0] for space in spaces):
        return spaces[0]
    labels = [label for space in spaces if isinstance(space, Finite) for label in space.labels]
    others = [space for space in spaces if not isinstance(space, Finite)]
    if not others:
        return finite(labels)
    if all(map(is_number, labels)) and all(space == REALS or isinstance(space, WholeNumbers) for space in others):
        return REALS if REALS in others or not all(isinstance(label, int) for label in labels) else INTEGERS
    raise BadInput(f"the parts of a mixture lie in different spaces, {spaces}; pass space=...")


def mixture(
    parts: Iterable[tuple[Number, Measure[Value]]], *, space: Space[Value, Any] | None = None
) -> Measure[Value]:
    """The mixture of measures, with probabilities in proportion to the weights. One of weight zero is ignored."""
    weights, measures = [], []
    for part in parts:
        spend(_PART_WORK)
        if not isinstance(part, (tuple, list)) or len(part) != 2 or not isinstance(part[1], Measure):
            raise BadInput(f"each part of a mixture is a pair (weight, measure), not {part!r}")
        if not weighs_nothing(weight := real(part[0])):
            weights.append(weight)
            measures.append(part[1])
    return Mixture(tuple(weights), tuple(measures), space).checked()
