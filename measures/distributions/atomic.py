"""Measures on finitely many values, where every summary is a finite sum."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import Any, TypeVar

from attrs import frozen

from measures.discrete_inversion import Shares
from measures.distributions.parameters import (
    Condition,
    Family,
    abridged,
    at_most_one,
    not_negative,
    positive,
    weighs_nothing,
)
from measures.execution.symbolic_tape import lies_at
from measures.measure import Measure
from measures.standard.coefficients import ONE, ZERO, is_zero, simplified
from measures.tape import Tape
from measures.valuation import Likelihood, Valuation
from spaces import BITS, REALS, Number, Numeric, Real, finite, real
from spaces.events import Among, Predicate, Region
from spaces.exact.deciding import shows_positive
from spaces.inference import infer_space
from spaces.values import canonical, is_number, key_of
from tte import BadInput, Space, Undecided
from tte.gateway.calls import running

__all__ = ["categorical", "dirac"]

Value = TypeVar("Value")


def total(terms: Iterable[Real]) -> Real:
    return sum(terms, ZERO)


def weight_conditions(weights: Sequence[Real]) -> list[Condition]:
    return [*(not_negative("a weight", weight) for weight in weights), positive("the total weight", total(weights))]


def normalised(weights: Sequence[Real]) -> Shares:
    whole = simplified(total(weights))
    return Shares((weight / whole for weight in weights) if len(weights) > 1 else (ONE,))


class Atomic(Family):
    given_space: Space[Any, Any] | None

    @property
    def space(self) -> Space[Any, Any]:
        return self.given_space or _space_of([value for value, _ in self.atoms()])

    @abstractmethod
    def atoms(self) -> Sequence[tuple[Any, Real]]:
        """The values with their probabilities, less those whose probability is plainly zero."""

    @cached_property
    def outcomes(self) -> Sequence[Any]:
        """The values of the atoms as the user gave them, which is how functions and samplers get them."""
        return [value for value, _ in self.atoms()]

    @cached_property
    def _held_values(self) -> Sequence[object]:
        return [value for value in self.outcomes if not isinstance(value, (int, float, str))]

    @cached_property
    def _probabilities(self) -> Sequence[Real]:
        return Shares(probability for _, probability in self.atoms())

    @cached_property
    def _by_label(self) -> Mapping[int | str, Real] | None:
        return dict(self.atoms()) if all(type(value) in (int, bool, str) for value, _ in self.atoms()) else None

    def mass(self, event: Predicate[Any]) -> Real | None:
        if not self._can_run(event):
            return None
        try:
            inside = [*compress(self._probabilities, map(event, self.outcomes))]
        except Undecided:
            return None
        return ONE if len(inside) == len(self.atoms()) else total(inside)

    def integral(self, function: Callable[[Any], Numeric]) -> Real | None:
        if not self._can_run(function):
            return None
        try:
            values = [*map(function, self.outcomes)]
        except Undecided:
            return None
        if not all(map(is_number, values)):
            return None
        return total(probability * value for probability, value in zip(self._probabilities, values, strict=True))

    def conditional(self, event: Predicate[Any]) -> Valuation | None:
        if not isinstance(event, (Region, Among)):
            return None
        try:
            weights = tuple(probability if event(value) else ZERO for value, probability in self.atoms())
        except Undecided:
            return None
        if all(map(is_zero, weights)):
            return None
        return Categorical(tuple(self.outcomes), weights, self.given_space)

    def _can_run(self, function: Callable[[Any], object]) -> bool:
        """A user's function may fail on an atom whose probability is zero without plainly being so."""
        return isinstance(function, (Region, Among)) or all(
            probability.has_variables or shows_positive(probability, 64) for probability in self._probabilities
        )

    def quantile(self, level: Real) -> Real | None:
        atoms, reached = self.atoms(), ZERO
        if any(not is_number(value) or real(value).has_variables or mass.has_variables for value, mass in atoms):
            return None
        try:
            *lower, (greatest, _) = sorted(atoms, key=lambda atom: real(atom[0]))
            for value, probability in lower:
                if (reached := reached + probability) >= level:
                    return real(value)
        except Undecided:
            return None
        return real(greatest)

    def mode(self) -> Real | None:
        """The value that is plainly the most probable, if there is one."""
        if any(not is_number(value) or mass.has_variables for value, mass in self.atoms()):
            return None
        atoms = self.atoms()
        ranked = sorted(atoms, key=lambda atom: atom[1].at(64).lo)
        (best, greatest), others = ranked[-1], ranked[:-1]
        return real(best) if all(shows_positive(greatest - mass, 256) for _, mass in others) else None

    def likelihood(self, observation: Any) -> Likelihood:
        self.check_variables()
        if type(observation) in (int, bool, str) and self._by_label is not None:
            return Likelihood(self._by_label.get(observation, ZERO), 0)
        is_hit = lies_at(observation)
        return Likelihood(total(probability for value, probability in self.atoms() if is_hit(value)), 0)

    def sample(self, tape: Tape) -> Any:
        self.check_variables()
        outcomes = self.outcomes
        value = outcomes[tape.choose(self._probabilities) if len(outcomes) > 1 else 0]
        caller = None if type(value) is int else running.get()
        return caller.local(value) if caller else value


@frozen(eq=False, slots=False)
class Dirac(Atomic):
    value: Any
    given_space: Space[Any, Any] | None = None

    def atoms(self) -> Sequence[tuple[Any, Real]]:
        return ((canonical(self.value), ONE),)

    @cached_property
    def outcomes(self) -> Sequence[Any]:
        return (self.value,)


@frozen(eq=False, slots=False)
class Bernoulli(Atomic):
    p: Real
    given_space = BITS

    def mass(self, event: Predicate[Any]) -> Real | None:
        """Directly, since a rule is asked this at every step."""
        if not isinstance(event, Region) or any(cut.rational is None for cut in event.cuts):
            return super().mass(event)
        has_zero, has_one = event(ZERO), event(ONE)
        return (ONE if has_zero else self.p) if has_one else 1 - self.p if has_zero else ZERO

    def conditions(self) -> Iterable[Condition]:
        return not_negative("a probability", self.p), at_most_one("a probability", self.p)

    def atoms(self) -> Sequence[tuple[Any, Real]]:
        return self._atoms

    @cached_property
    def _atoms(self) -> Sequence[tuple[Any, Real]]:
        return [atom for atom in ((0, 1 - self.p), (1, self.p)) if not weighs_nothing(atom[1])]


@frozen(eq=False, slots=False, repr=False)
class Categorical(Atomic):
    """The values and the weights are as they were given: the weights are not normalised, and perhaps zero."""

    values: tuple[Any, ...]
    weights: tuple[Real, ...]
    given_space: Space[Any, Any] | None = None

    @property
    def space(self) -> Space[Any, Any]:
        return self.given_space or _space_of(self.values)

    def conditions(self) -> Iterable[Condition]:
        return weight_conditions(self.weights)

    def atoms(self) -> Sequence[tuple[Any, Real]]:
        return self._atoms

    @cached_property
    def _atoms(self) -> Sequence[tuple[Any, Real]]:
        return [(canonical(value), share) for value, share in self._given_atoms]

    @cached_property
    def _given_atoms(self) -> Sequence[tuple[Any, Real]]:
        return [atom for atom in zip(self.values, normalised(self.weights), strict=True) if not weighs_nothing(atom[1])]

    @cached_property
    def outcomes(self) -> Sequence[Any]:
        return [value for value, _ in self._given_atoms]

    def __repr__(self) -> str:
        entries = (f"{value!r}: {weight!r}" for value, weight in zip(self.values, self.weights, strict=True))
        return f"Categorical({{{abridged(entries, len(self.values))}}})"


def _space_of(values: Sequence[Any]) -> Space[Any, Any]:
    try:
        return infer_space(values)
    except BadInput:
        if not all(isinstance(value, Hashable) for value in values):
            raise
        return finite(values)


def dirac(value: Value, *, space: Space[Value, Any] | None = None) -> Measure[Value]:
    """The measure with all its mass at one value."""
    return Measure(Dirac(value, space or (REALS if isinstance(value, (Real, float)) else None)))


def categorical(weights: Mapping[Value, Number], *, space: Space[Value, Any] | None = None) -> Measure[Value]:
    """The measure that gives each value a probability in proportion to its weight."""
    if not hasattr(weights, "items") or not len(weights):
        raise BadInput(f"categorical takes a mapping from value to weight, with at least one entry, not {weights!r}")
    merged: dict[Hashable, tuple[Any, Real]] = {}
    for value, weight in weights.items():
        key = key_of(canonical(value))
        merged[key] = (merged[key][0], merged[key][1] + real(weight)) if key in merged else (value, real(weight))
    values, totals = zip(*merged.values(), strict=True)
    return Categorical(values, totals, space).checked()
