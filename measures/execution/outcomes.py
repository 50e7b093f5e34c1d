"""What exploring a sampler finds, stage by stage: finished runs, and a bound on the rest.

Runs that reach equal states are merged, so that what follows is integrated once.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import reduce
from operator import add
from typing import Any, NamedTuple, Protocol

import numpy as np
from attrs import frozen

from measures.integration.paths import Spline, SymbolicPath
from measures.integration.piecewise import Piecewise
from measures.integration.polytope_rule import exact_density, exact_mass
from measures.tape import Tape
from spaces import Real, real
from spaces.exact.deciding import rough_bounds
from spaces.exact.graph import shape_of, symbol_of
from spaces.exact.intervals import exponent_of


class Recording(NamedTuple):
    """What it takes to replay a run. A result that can still read its tape is remade this way for each use."""

    program: Callable[[Tape], Any]
    namespace: object
    answers: dict[Hashable, Any]
    is_lazy: bool = False


class Outcome(NamedTuple):
    """A finished run. With a recording, the value is None, or the error that the run ends in.

    `priority` is a guess at the base-2 logarithm of its mass. It orders the work, and never reaches a bound.
    """

    value: Any
    path: SymbolicPath
    priority: float
    recording: Recording | None = None


@frozen(eq=False)
class Stage:
    """What one round of exploration adds."""

    finished: Sequence[Outcome]
    """New in this stage."""

    rest: Sequence[SymbolicPath]
    """Together at least as heavy as all that is still to finish."""

    rest_priority: float
    is_whole: bool
    """No run so far was rejected or reweighted, so the finished and the unfinished have mass 1."""

    is_last: bool
    trouble: str = ""
    """Why a rest may never go away."""


class Staged(Protocol):
    """An exploration, as a run that draws from it sees it."""

    @property
    def stages(self) -> Sequence[Stage]: ...

    @property
    def runs(self) -> int: ...

    def advance(self) -> Iterator[None]:
        """Add one stage, in short steps."""


def priority_of(probability: Real) -> float:
    """A guess at the base-2 logarithm of a probability."""
    if probability.rational is not None:
        return math.log2(int(probability.rational.p)) - math.log2(int(probability.rational.q))
    if probability.has_variables:
        return -1
    bound = rough_bounds(probability).hi
    if not bound.is_finite() or not bound > 0:
        return -1
    exponent = exponent_of(bound)
    return max(exponent, -1e300) if exponent < -1000 else math.log2(min(float(bound), 1))


def combined(priorities: Iterable[float]) -> float:
    """The priority of several runs together."""
    listed = list(priorities)
    top = max(listed, default=-math.inf)
    return top if top == -math.inf else top + math.log2(sum(2 ** (priority - top) for priority in listed))


class NotPlain(Exception):
    """The value may be changed in place, or may hide variables or a tape."""


def plain_key(value: Any, found: list[Real] | None = None) -> Hashable:
    """A key on which values that behave alike agree. With `found`, numbers with variables are moved there instead."""
    kind = type(value)
    if type(value) is int or type(value) is str:
        return value
    if kind is Real:
        if value.rational is not None:
            return Real, int(value.rational.p), int(value.rational.q)
        if found is None or not value.has_variables:
            return shape_of(value)
        if not found or value is not found[0]:  # callers only ask whether there is more than one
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


def reduced(outcome: Outcome, stand_in: Real) -> Outcome | None:
    """An outcome with the same law and fewer draws, or None if it has no mass.

    A value without draws keeps just their mass. One linear form of them becomes `stand_in`, with its exact density.
    """
    value, path, priority, recording = outcome
    if recording or not path.draws:
        return outcome
    numbers: list[Real] = []
    plain_key(value, numbers)
    if not numbers and (mass := exact_mass(path)) is not None:
        is_empty = mass.rational is not None and not mass.rational
        return None if is_empty else Outcome(value, SymbolicPath({}, (), mass, path.dimension), priority)
    if len(numbers) == 1 and (density := exact_density(path, numbers[0])) is not None:
        path = SymbolicPath({symbol_of(stand_in): Spline(stand_in, density)}, (), real(1), path.dimension)
        return None if density.is_zero else Outcome(replaced(value, numbers[0], stand_in), path, priority)
    return outcome


def merged(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """The outcomes, with those that have equal values added up."""
    groups: dict[Hashable, list[Outcome]] = {}
    for index, outcome in enumerate(outcomes):
        groups.setdefault(_key(outcome) or index, []).append(outcome)
    return list(_sums(groups.values()))


def _key(outcome: Outcome) -> Hashable | None:
    """A key shared by outcomes that differ only in their factor, or only in the density of their one spline."""
    draws, guards, factor, dimension, _ = outcome.path
    if outcome.recording or len(draws) > 1 or not all(isinstance(draw, Spline) for draw in draws.values()):
        return None
    conditions = tuple((shape_of(guard.margin), guard.strict) for guard in guards)
    return plain_key(outcome.value), dimension, conditions, (*draws, shape_of(factor)) if draws else None


def _sums(groups: Iterable[list[Outcome]]) -> Iterator[Outcome]:
    for group in groups:
        value, path, _, _ = group[0]
        if len(group) == 1:
            yield group[0]
            continue
        splines = [draw for outcome in group for draw in outcome.path.draws.values() if isinstance(draw, Spline)]
        if splines:
            path = path.with_draw(Spline(splines[0].variable, Piecewise.sum(part.density for part in splines)))
        else:
            path = path._replace(factor=reduce(add, (outcome.path.factor for outcome in group)))
        yield Outcome(value, path, combined(outcome.priority for outcome in group))


def lumped(paths: Iterable[SymbolicPath]) -> list[SymbolicPath]:
    """Fewer paths with the same mass."""
    return [outcome.path for outcome in merged(Outcome(None, path, 0) for path in paths)]
