"""What exploring a sampler finds, stage by stage: finished runs, and a bound on the rest."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from typing import Any, NamedTuple, Protocol

import numpy as np
from attrs import frozen

from measures.integration.paths import SymbolicPath
from measures.tape import Tape
from spaces import Real
from spaces.exact.deciding import rough_bounds
from spaces.exact.graph import shape_of
from spaces.exact.intervals import exponent_of


class Recording(NamedTuple):
    """Enough to run a path again. A result that can still read its tape is remade this way for each use."""

    program: Callable[[Tape], Any]
    namespace: object
    answers: dict[Hashable, Any]
    is_lazy: bool = False


class Outcome(NamedTuple):
    """`rank` is a guess at the base-2 logarithm of the mass. It orders the work, and never reaches a bound.

    With a recording, the value is None, or the error that the run ends in.
    """

    value: Any
    weight: SymbolicPath
    rank: float
    recording: Recording | None = None


@frozen(eq=False)
class Stage:
    finished: Sequence[Outcome]
    """New in this stage."""

    rest: Sequence[SymbolicPath]
    """Together at least as heavy as all that is still to finish."""

    rest_rank: float
    is_whole: bool
    """No run so far was rejected or reweighted, so the finished and the unfinished have mass 1."""

    is_last: bool
    trouble: str = ""
    """Why a rest may never go away."""


class Staged(Protocol):
    @property
    def stages(self) -> Sequence[Stage]: ...

    @property
    def runs(self) -> int: ...

    def advance(self) -> Iterator[None]:
        """Add one stage, in short steps."""


def rank_of(probability: Real) -> float:
    if probability.rational is not None:
        return math.log2(int(probability.rational.p)) - math.log2(int(probability.rational.q))
    if probability.has_variables:
        return -1
    bound = rough_bounds(probability).hi
    if not bound.is_finite() or not bound > 0:
        return -1
    exponent = exponent_of(bound)
    return max(exponent, -1e300) if exponent < -1000 else math.log2(min(float(bound), 1))


def summed(ranks: Iterable[float]) -> float:
    listed = list(ranks)
    top = max(listed, default=-math.inf)
    return top if top == -math.inf else top + math.log2(sum(2 ** (rank - top) for rank in listed))


class NotPlain(Exception):
    """The value may be changed in place, or may hide variables or a tape."""


def plain_key(value: Any, found: list[Real] | None = None) -> Hashable:
    """Equal keys prove that two values behave alike. With `found`, numbers with variables are moved there instead."""
    kind = type(value)
    if type(value) is int or type(value) is str:
        return value
    if kind is Real:
        if value.rational is not None:
            return Real, int(value.rational.p), int(value.rational.q)
        if found is None or not value.has_variables:
            return shape_of(value)
        if not any(value is other for other in found):
            found.append(value)
        return Real
    if isinstance(value, tuple):
        return kind, *[plain_key(part, found) for part in value]
    if kind is frozenset:
        return frozenset(plain_key(part) for part in value)
    if value is None or isinstance(value, (int, str, float, Fraction, Decimal, np.number, np.bool_, bytes, Enum)):
        return kind.__qualname__, value
    raise NotPlain


def replaced(value: Any, old: Real, new: Real) -> Any:
    if isinstance(value, tuple):
        parts = (replaced(part, old, new) for part in value)
        return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)
    return new if value is old else value
