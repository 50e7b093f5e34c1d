"""Merging runs that reach equal states, so that what follows is integrated once."""

from collections.abc import Hashable, Iterable, Iterator
from functools import reduce
from operator import add

from measures.execution.outcomes import Outcome, plain_key, replaced, summed
from measures.integration.paths import Spline, SymbolicPath
from measures.integration.piecewise import Piecewise
from measures.integration.polytope_rule import exact_density, exact_mass
from spaces import Real, real
from spaces.exact.graph import shape_of, symbol_of


def reduced(outcome: Outcome, stand_in: Real) -> Outcome | None:
    """The same law with fewer draws, or None if it has no mass.

    A value without draws keeps just their mass. One linear form of them becomes `stand_in`, with its exact density.
    """
    value, weight, rank, recording = outcome
    if recording or not weight.draws:
        return outcome
    numbers: list[Real] = []
    plain_key(value, numbers)
    if not numbers and (mass := exact_mass(weight)) is not None:
        is_empty = mass.rational is not None and not mass.rational
        return None if is_empty else Outcome(value, SymbolicPath({}, (), mass, weight.dimension), rank)
    if len(numbers) == 1 and (density := exact_density(weight, numbers[0])) is not None:
        weight = SymbolicPath({symbol_of(stand_in): Spline(stand_in, density)}, (), real(1), weight.dimension)
        return None if density.is_zero else Outcome(replaced(value, numbers[0], stand_in), weight, rank)
    return outcome


def merged(outcomes: Iterable[Outcome]) -> list[Outcome]:
    groups: dict[Hashable, list[Outcome]] = {}
    for index, outcome in enumerate(outcomes):
        groups.setdefault(_key(outcome) or index, []).append(outcome)
    return list(_sums(groups.values()))


def _key(outcome: Outcome) -> Hashable | None:
    """Equal for outcomes that differ only in their factor, or only in the density of their one spline."""
    draws, guards, factor, dimension = outcome.weight
    if outcome.recording or len(draws) > 1 or not all(isinstance(draw, Spline) for draw in draws.values()):
        return None
    conditions = tuple((shape_of(guard.margin), guard.strict) for guard in guards)
    return plain_key(outcome.value), dimension, conditions, (*draws, shape_of(factor)) if draws else None


def _sums(groups: Iterable[list[Outcome]]) -> Iterator[Outcome]:
    for group in groups:
        value, weight, _, _ = group[0]
        if len(group) == 1:
            yield group[0]
            continue
        splines = [draw for outcome in group for draw in outcome.weight.draws.values() if isinstance(draw, Spline)]
        if splines:
            weight = weight.with_draw(Spline(splines[0].variable, Piecewise.sum(part.density for part in splines)))
        else:
            weight = weight._replace(factor=reduce(add, (outcome.weight.factor for outcome in group)))
        yield Outcome(value, weight, summed(outcome.rank for outcome in group))


def lumped(weights: Iterable[SymbolicPath]) -> list[SymbolicPath]:
    """The same mass in fewer weights."""
    return [outcome.weight for outcome in merged(Outcome(None, weight, 0) for weight in weights)]
