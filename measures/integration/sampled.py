"""Lemma 2: the law of a sampler's result."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from measures.tape import Tape
from spaces import Numeric, Open, Real
from spaces.events import Predicate
from tte import Space


class Sampled:
    def __init__(self, sampler: Callable[[Tape], Any], space: Space[Any, Any] | None = None) -> None:
        raise NotImplementedError

    @property
    def space(self) -> Space[Any, Any]:
        raise NotImplementedError

    def lower_mass(self, open_set: Open[Any, Any], effort: int) -> Fraction:
        raise NotImplementedError

    def mass(self, event: Predicate[Any]) -> Real:
        raise NotImplementedError

    def integral(self, function: Callable[[Any], Numeric]) -> Real:
        raise NotImplementedError

    def sample(self, tape: Tape) -> Any:
        raise NotImplementedError
