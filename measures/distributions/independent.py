"""Product measures: finitely many independent draws, or an infinite i.i.d. sequence (Example 4)."""

import math
from collections.abc import Sequence
from itertools import product as combinations
from typing import Any, TypeVar, overload

from attrs import frozen

from measures.distributions.atomic import total
from measures.measure import Measure
from measures.standard.coefficients import is_zero
from measures.summaries import Explicit
from measures.tape import Tape
from measures.valuation import Dominated, HasAtoms, Likelihood
from spaces import Real, real
from spaces.events import Among, Predicate
from spaces.products import LazySequence, sequences
from spaces.products import product as product_space
from tte import BadInput, Space

__all__ = ["iid", "product"]

First = TypeVar("First")
Second = TypeVar("Second")
Third = TypeVar("Third")

_MAX_ATOMS = 4096


@frozen(eq=False)
class ProductMeasure(Explicit):
    factors: tuple[Measure[Any], ...]

    @property
    def space(self) -> Space[Any, Any]:
        return product_space(*(factor.space for factor in self.factors))

    @property
    def _held_values(self) -> Sequence[object]:
        return self.factors

    def _fits(self, value: object) -> bool:
        return isinstance(value, tuple) and len(value) == len(self.factors)

    def mass(self, event: Predicate[Any]) -> Real | None:
        if not isinstance(event, Among):
            return None
        inside = total(map(self._mass_at, filter(self._fits, event.values)))
        return inside if event.inside else 1 - inside

    def _mass_at(self, point: Any) -> Real:
        return math.prod((f.probability({x}) for f, x in zip(self.factors, point, strict=True)), start=real(1))

    def atoms(self) -> Sequence[tuple[Any, Real]] | None:
        lists = []
        for factor in self.factors:
            if not isinstance(factor.valuation, HasAtoms) or (atoms := factor.valuation.atoms()) is None:
                return None
            lists.append(atoms)
        if math.prod(map(len, lists)) > _MAX_ATOMS:
            return None
        return [
            (tuple(value for value, _ in choice), math.prod((mass for _, mass in choice), start=real(1)))
            for choice in combinations(*lists)
        ]

    def likelihood(self, observation: Any) -> Likelihood | None:
        if not self._fits(observation):
            raise BadInput(f"an observation must be a tuple of {len(self.factors)} values, not {observation!r}")
        value, dimension = real(1), 0
        for factor, part in zip(self.factors, observation, strict=True):
            if not isinstance(factor.valuation, Dominated) or (own := factor.valuation.likelihood(part)) is None:
                return None
            if is_zero(own.value):
                return Likelihood(own.value, len(self.factors))
            value, dimension = value * own.value, dimension + own.dimension
        return Likelihood(value, dimension)

    def sample(self, tape: Tape) -> tuple[Any, ...]:
        return tuple(map(tape.draw, self.factors))


@frozen(eq=False)
class Iid(Explicit):
    term: Measure[Any]

    @property
    def space(self) -> Space[Any, Any]:
        return sequences(self.term.space)

    def sample(self, tape: Tape) -> LazySequence[Any]:
        own = tape.split()
        return LazySequence(lambda index: own.part(index).draw(self.term), self.term.space)


def _require_measures(*measures: object) -> None:
    for measure in measures:
        if not isinstance(measure, Measure):
            raise BadInput(f"a factor of a product must be a measure, not {measure!r}")


@overload
def product(first: Measure[First], second: Measure[Second], /) -> Measure[tuple[First, Second]]: ...
@overload
def product(
    first: Measure[First], second: Measure[Second], third: Measure[Third], /
) -> Measure[tuple[First, Second, Third]]: ...
@overload
def product(*factors: Measure[First]) -> Measure[tuple[First, ...]]: ...
def product(*factors: Measure[Any]) -> Measure[tuple[Any, ...]]:
    """The product measure: the law of a tuple of independent draws, one from each factor."""
    _require_measures(*factors)
    return Measure(ProductMeasure(factors))


def iid(term: Measure[First]) -> Measure[LazySequence[First]]:
    """The law of an infinite sequence of independent draws. A term is drawn when it is read, from a tape of its own."""
    _require_measures(term)
    return Measure(Iid(term))
