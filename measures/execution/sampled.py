"""Lemma 2: the law of a sampler's result, and the laws made from it by mapping and by Equations 1 and 2."""

from collections.abc import Callable, Sequence
from enum import Enum
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any

from measures.execution.expectations import expectation
from measures.execution.nested_inference import draw, is_weighed
from measures.execution.path_tree import PathTree
from measures.execution.residual_bound import EveryTape
from measures.execution.reweighting import Reweighted, Reweighting
from measures.execution.symbolic_tape import SymbolicTape
from measures.tape import Tape
from measures.valuation import Likelihood
from spaces import INTEGERS, REALS, Numeric, Open, Real, real
from spaces.discrete import WholeNumbers, finite
from spaces.events import Predicate
from spaces.exact.intervals import UNIT
from spaces.exact.number import defined
from spaces.inference import infer_space
from spaces.products import Product, product
from spaces.real_line import RealLine
from spaces.symbolic.stand_ins import as_point
from tte import BadInput, Space
from tte.gateway.snapshot import Snapshot
from tte.space import require_space

LazySpace = Space[Any, Any] | Callable[[], Space[Any, Any]] | None

_MOST_DENSITIES = 1 << 64


class Sampled:
    """A `space` is a declaration, on which bounds may rest. One that is inferred comes as a function that gives it."""

    def __init__(self, sampler: Callable[[Tape], Any] | PathTree, space: LazySpace = None) -> None:
        if not isinstance(sampler, PathTree) and not callable(sampler):
            raise BadInput(f"a sampler is a function of a tape, not {sampler!r}")
        self.given_space = space
        if isinstance(sampler, PathTree):
            self.explored = sampler
        else:
            declared = None if callable(space) else space
            self.explored = PathTree(_into(declared, sampler), space=declared)

    @cached_property
    def _held_values(self) -> Sequence[object]:
        return Snapshot(self.explored.sampler, *(step.image for step in self.explored.steps)).instances()

    def mapped(self, function: Callable[[Any], Any], space: Space[Any, Any] | None = None) -> "Sampled":
        return Sampled(self.explored.then(Reweighting(image=_into(space, function)), space), space)

    def conditional(self, event: Predicate[Any]) -> "Sampled":
        """Equation 1."""
        step = Reweighting(likelihood=lambda value: Likelihood(_indicator(event, value), 0))
        return Sampled(self.explored.then(step), self.given_space)

    def weighed(self, likelihood: Callable[[Any], Likelihood], remark: Callable[[], str]) -> "Sampled":
        """Equation 2."""
        # What an earlier posterior has ruled out, by a mass against a density, no later data may bring back.
        earlier = sum(bool(step.ceiling) for step in self.explored.steps)
        unit = Fraction(1, _MOST_DENSITIES**earlier) if earlier else 1
        ceiling, advice = self.explored.ceiling(likelihood), lambda: self.explored.advice
        step = Reweighting(likelihood=likelihood, ceiling=ceiling, advice=advice, remark=remark, unit=unit)
        return Sampled(self.explored.then(step), self.given_space)

    def mass(self, event: Predicate[Any]) -> Real:
        return expectation(self.explored, lambda value: _indicator(event, value), UNIT)

    def lower_mass(self, open_set: Open[Any, Any], effort: int) -> Fraction:
        event = open_set.as_predicate(effort)
        return Fraction(max(self.mass(event).at(effort).lo, 0))

    def integral(self, function: Callable[[Any], Numeric]) -> Real:
        return expectation(self.explored, lambda value: defined(real(function(value))))

    @property
    def evidence(self) -> Real:
        return self.explored.evidence

    def can_run_on(self, tape: Tape) -> bool:
        """A seeded tape cannot carry a weight."""
        return isinstance(tape, (SymbolicTape, EveryTape)) or not is_weighed(self.explored)

    def sample(self, tape: Tape) -> Any:
        return draw(self.explored, tape)

    @cached_property
    def space(self) -> Space[Any, Any]:
        if self.given_space:
            return self.given_space() if callable(self.given_space) else self.given_space
        # Inferred inside the run, since a result may have to read its tape to say.
        seen: dict[Space[Any, Any], None] = {}
        probe = Reweighted(
            self.explored.exploration, Reweighting(lambda value: seen.update({infer_space([value]): None}))
        )
        probe.advance_until(lambda: bool(seen) and len(probe.stages) > 1)
        if not seen:
            raise BadInput("the sampler has no result, so its space cannot be inferred")
        return reduce(_wider, seen)

    def proved_space(self) -> Space[Any, Any] | None:
        """One that holds all results, as the user made them, if the sampler has few branches."""
        cases = self.explored.on_every_result(lambda value: value)()
        results = [case.value for case in cases or ()]
        if results and all(isinstance(value, (int, float, Fraction, Enum)) for value in results):
            return INTEGERS if all(type(value) is int for value in results) else finite(results)
        return self.space if results and all(_holds(self.space, value) for value in results) else None

    def __repr__(self) -> str:
        sampler = self.explored.sampler
        return f"Sampled({getattr(sampler, '__qualname__', sampler)})"


def _holds(space: Space[Any, Any], value: Any) -> bool:
    try:
        return isinstance(space, (Product, WholeNumbers, RealLine)) and as_point(space, value) is not None
    except BadInput:
        return False


def _into(space: Space[Any, Any] | None, function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """The function, with each result held to the declared space."""
    if space is None:
        return function
    require_space(space)

    def checked(argument: Any) -> Any:
        return as_point(space, function(argument))

    checked.__qualname__ = getattr(function, "__qualname__", repr(function))
    return checked


def _wider(space: Space[Any, Any], other: Space[Any, Any]) -> Space[Any, Any]:
    if isinstance(space, Product) and isinstance(other, Product) and len(space.factors) == len(other.factors):
        return product(*map(_wider, space.factors, other.factors))
    return REALS if (space, other) == (INTEGERS, REALS) else space


def _indicator(event: Predicate[Any], value: Any) -> Real:
    return real(1 if event(value) else 0)
