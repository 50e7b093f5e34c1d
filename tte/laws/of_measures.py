"""The laws of a measure: it is a point of P(S), and its masses on open sets are a valuation (Lemma 1)."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import product, takewhile
from typing import Any, Protocol

from tte.dovetailing import efforts
from tte.laws.evidence import PATIENCE, LawViolation, for_all, require
from tte.laws.of_spaces import check_space
from tte.laws.strategies import open_sets
from tte.space import Space

_QUICK = 16  # the effort behind a claim


class MeasureLike(Protocol):
    """What the laws use of a `Measure`, which lives in a package above this one."""

    @property
    def space(self) -> Space[Any, Any]: ...

    def home_space(self) -> Space[Any, Any]:
        """P(S). Each of its elements has an `open_set`."""

    def lower_probability(self, open_set: Any, /) -> Any:
        """A lower real."""


def check_measure(
    measure: MeasureLike,
    mass: Callable[[Any], Fraction] | None = None,
    *,
    tolerance: Fraction = Fraction(1, 100),
    examples: int = 20,
    patience: int = PATIENCE,
    seconds: float = 60,
) -> None:
    """Raise `LawViolation` unless the lower bounds are those of one probability measure, and survive being named.

    `mass` gives the true mass of an `Open`, if you know it. Bounds must come within `tolerance` by effort `patience`.
    """
    space, measures = measure.space, measure.home_space()
    make_open = type(measures.decode(1).open_set)
    everything, nothing = make_open(space, ((),)), make_open(space, ())

    def total(sets: Sequence[Any], effort: int) -> Fraction:
        bounds: list[Fraction] = [max(measure.lower_probability(open_set).at(effort), Fraction(0)) for open_set in sets]
        for open_set, bound in zip(sets, bounds, strict=True):
            most = mass(open_set) if mass else 1
            require(bound <= most, "soundness", f"{open_set!r} gets {bound} at effort {effort}, above {most}")
        return sum(bounds, Fraction(0))

    def require_reaches(sets: Sequence[Any], goal: Fraction, law: str) -> None:
        if not any(total(sets, effort) >= goal - tolerance for effort in takewhile(patience.__ge__, efforts())):
            raise LawViolation(f"{law}: the masses of {sets!r} should total at least {goal}, but stay below")

    def laws(a: Any, b: Any) -> None:
        require(total([nothing], _QUICK) == 0, "soundness", "the empty set has mass")
        require_reaches([everything], Fraction(1), "progress")
        if mass:
            require_reaches([a], mass(a), "progress")
        if all(any(space.disjoint(*two) for two in product(clause, clause)) for clause in (a & b).clauses):
            require(total([a, b], _QUICK) <= 1, "soundness", f"the disjoint sets {a!r} and {b!r} have mass above 1")
        require_reaches([a | b], total([a], _QUICK), "monotonicity")
        require_reaches([a | b, a & b], total([a, b], _QUICK), "modularity")
        require_reaches([a, b], total([a | b, a & b], _QUICK), "modularity")

    for_all(laws, *[open_sets(space, make_open)] * 2, examples=examples, seconds=seconds)
    check_space(measures, [measure], examples=2, candidates=50, patience=patience, seconds=seconds)
