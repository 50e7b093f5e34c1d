"""Total variation when one measure has atoms only: 1 - Σ min(P{x}, Q{x}), up to the mass of the atoms not yet found."""

from collections.abc import Callable
from typing import Any

import measures.summaries as summaries
from measures.densities.reading import (
    atom_masses,
    explore_the_bulk,
    explored,
    finished_runs,
    is_atom,
    is_exact,
    normaliser,
)
from measures.distributions.atomic import total
from measures.execution.path_tree import PathTree
from measures.valuation import Samples, Valuation
from spaces import Real, Region, minimum, real
from spaces.events import as_predicate
from spaces.exact.intervals import UNIT, ZERO, Interval, up
from spaces.exact.number import somewhere_in, streamed
from spaces.exact.refining import narrow, narrowing
from spaces.exact.sources import Aim, Bounds
from spaces.values import is_number


def atomic(valuation: Valuation) -> PathTree | None:
    """The law's runs, if all those seen end in an atom."""
    if not isinstance(valuation, Samples):
        return None
    law = explored(valuation)
    explore_the_bulk(law)
    outcomes = finished_runs(law)
    return law if outcomes and all(map(is_atom, outcomes)) else None


def variation_over_atoms(p: Valuation, q: Valuation) -> Real | None:
    sides = [(law, other) for law, other in ((atomic(p), q), (atomic(q), p)) if law]
    if not sides:
        return None
    law, other = min(sides, key=lambda side: not side[0].exploration.is_over)
    mass_at = _point_masses(other)

    def so_far() -> tuple[Real, Real]:
        masses = [(value, weight / normaliser(law)) for value, weight in atom_masses(law)]
        return 1 - total(minimum(mass, mass_at(x)) for x, mass in masses), 1 - total(mass for _, mass in masses)

    def bounds(aim: Aim) -> Bounds:
        while True:
            yield from law.exploration.advance()
            upper, unfound = so_far()
            gap = yield from narrow(unfound, aim.width / 4, steps=9, aim=aim)
            distance = upper - somewhere_in(Interval(ZERO, max(gap.hi, ZERO)))
            yield from narrowing(distance, max(aim.width, up(2 * gap.hi)), steps=65, aim=aim)

    return streamed(bounds, UNIT) if law.exploration.stages[-1].rest else so_far()[0]


def _point_masses(valuation: Valuation) -> Callable[[Any], Real]:
    """The mass of each point, from a table if possible: a sampler would be run on all its values for each."""
    law = atomic(valuation)
    atoms = atom_masses(law) if law and not law.exploration.stages[-1].rest else []
    table = dict(atoms) if atoms and all(is_exact(value) for value, _ in atoms) else None

    def mass_at(x: Any) -> Real:
        if law and table is not None and is_exact(x):
            return table.get(x, real(0)) / normaliser(law)
        if is_number(x):
            return summaries.probability(valuation, Region((real(x),), (False, True, False), labels=False))
        return summaries.probability(valuation, as_predicate({x}) if is_exact(x) else lambda value: value == x)

    return mass_at
