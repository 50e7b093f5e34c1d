"""The mode of a measure: its heaviest atom, or else the point where its density is greatest."""

from collections.abc import Sequence
from typing import Any

from measures.densities.log_densities import chart_for, log_formula
from measures.densities.pieces import Density
from measures.densities.reading import MAX_RUNS, atom_weights, density_of, explore, explored, finished_runs, is_atom
from measures.integration.explored import Explored
from measures.integration.totals import total
from measures.optimisation.errors import SeveralModes
from measures.optimisation.landscapes import GraphLandscape
from measures.optimisation.summit import Summit
from measures.valuation import HasMode, Valuation
from spaces import Real, real
from spaces.exact.deciding import rough_bounds
from spaces.values import is_number
from tte import Undecided
from tte.budget import attempt

_EFFORT_TO_RANK = 256


def mode(valuation: Valuation) -> Any:
    """A `Real`, a tuple of them, or a label. Of atoms that are exactly as heavy, the least."""
    if isinstance(valuation, HasMode) and (known := valuation.mode()) is not None:
        return known
    law = explored(valuation)
    explore(law, lambda: _heaviest_atom(law) is not None)
    if (atom := _heaviest_atom(law)) is not None:
        if not all(map(is_atom, finished_runs(law))):
            density_of(law, beside_atoms=True)  # or else the other runs might hide a heavier atom
        return real(atom[0]) if is_number(atom[0]) else atom[0]
    if atom_weights(law):
        raise Undecided(f"after {MAX_RUNS} runs of the sampler, the unfinished ones may still outweigh every atom")
    density = density_of(law)
    point = summit_of(density).point
    return point[0] if density.is_scalar else point


def summit_of(density: Density, subject: str = "the density") -> Summit:
    landscapes = []
    for box, formula in density.pieces:
        chart = chart_for(density.variables, box, formula)
        # Constant terms matter only between pieces, and one may cost an integral.
        landscapes.append(GraphLandscape(chart, log_formula(chart, formula, constants=len(density.pieces) > 1)))
    return Summit(landscapes, subject)


def _heaviest_atom(law: Explored) -> tuple[Any, Real] | None:
    """None while there is no atom, or the unfinished runs could change the answer."""
    atoms, rest = atom_weights(law), law.exploration.stages[-1].rest
    if not atoms:
        return None
    if all(is_number(value) for value, _ in atoms):
        atoms.sort(key=lambda atom: rough_bounds(real(atom[0])).lo)
    if not rest:
        return _heaviest(atoms)
    best, unfinished = max(atoms, key=lambda atom: atom[1].at(16).lo), total(rest)
    rivals = [real(0), *(mass for value, mass in atoms if value is not best[0])]
    return best if attempt(_EFFORT_TO_RANK, lambda: all(best[1] > mass + unfinished for mass in rivals)) else None


def _heaviest(atoms: Sequence[tuple[Any, Real]]) -> tuple[Any, Real]:
    best, tied = atoms[0], None
    for atom in atoms[1:]:
        is_heavier = attempt(_EFFORT_TO_RANK, lambda: atom[1] > best[1])  # noqa: B023
        best, tied = (atom, None) if is_heavier else (best, atom if is_heavier is None else tied)
    if tied:
        raise SeveralModes(
            f"there are several modes, too near in probability to tell apart: {best[0]!r} and {tied[0]!r}"
        )
    return best
