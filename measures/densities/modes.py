"""The mode of a measure: its heaviest atom, or else the point where its density is greatest."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NoReturn, TypeAlias

from measures.densities.density import Density, DensityPiece
from measures.densities.log_densities import chart_for, log_density, log_formula, majorant
from measures.densities.reading import MAX_RUNS, atom_masses, density_of, explore, explored, finished_runs, is_atom
from measures.execution.path_tree import PathTree
from measures.integration.integrate import integrate
from measures.valuation import HasMode, Valuation
from spaces import Real, real
from spaces.exact.deciding import rough_bounds
from spaces.numerics.diagnosis import TIE_BITS, SeveralModes
from spaces.numerics.maximise import Maximum
from spaces.numerics.objective import DensityObjective
from spaces.values import is_number
from tte import Undecided
from tte.budget import attempt

_Atom: TypeAlias = tuple[Any, Real]

_EFFORT_TO_RANK = 256


def mode(valuation: Valuation) -> Any:
    """The mode: a `Real`, a tuple of them, or a label. Of atoms that are exactly as heavy, it is the least."""
    if isinstance(valuation, HasMode) and (known := valuation.mode()) is not None:
        return known
    law = explored(valuation)
    explore(law, lambda: _heaviest_atom(law) is not None)
    if (atom := _heaviest_atom(law)) is not None:
        if not all(map(is_atom, finished_runs(law))):
            density_of(law, beside_atoms=True)  # or else the other runs might hide a heavier atom
        return real(atom[0]) if is_number(atom[0]) else atom[0]
    if atom_masses(law):
        raise Undecided(f"after {MAX_RUNS} runs of the sampler, the unfinished ones may still outweigh every atom")
    density = density_of(law)
    point = maximum_of(density).point
    return point[0] if density.is_scalar else point


def maximum_of(density: Density, subject: str = "the density") -> Maximum:
    objectives = []
    for box, formula in density.pieces:
        chart = chart_for(density.variables, box, formula)
        ceiling = majorant(density.variables, DensityPiece(box, formula)) if len(box) > 1 else None
        # Constant terms matter only beside another formula, and one may cost an integral.
        logarithm = log_density(chart, formula, constants=len(density.pieces) > 1 or ceiling is not None)
        above = None if ceiling is None else log_formula(chart.express(ceiling), chart.coordinates)
        objectives.append(DensityObjective(chart, logarithm, above))
    return Maximum(objectives, subject)


def _heaviest_atom(law: PathTree) -> _Atom | None:
    """The heaviest atom. None while there is none, or the unfinished runs could change the answer."""
    atoms, rest = atom_masses(law), law.exploration.stages[-1].rest
    if not atoms:
        return None
    if all(is_number(value) for value, _ in atoms):
        atoms.sort(key=lambda atom: rough_bounds(real(atom[0])).lo)
    if not rest:
        return _heaviest(atoms)
    greatest, unfinished = max((mass for _, mass in atoms), key=lambda mass: mass.at(16).lo), integrate(rest)
    if not _exceeds(greatest, unfinished):
        return None
    leaders = [atom for atom in atoms if not _exceeds(greatest, atom[1] + unfinished)]
    if len(leaders) > 1 and _exceeds(greatest, unfinished * 2**TIE_BITS):
        _refuse_tie(*leaders[:2])
    return leaders[0] if len(leaders) == 1 else None


def _heaviest(atoms: Sequence[_Atom]) -> _Atom:
    best = reduce(lambda best, atom: atom if _exceeds(atom[1], best[1]) else best, atoms)
    for atom in atoms:
        if atom is not best and _exceeds(atom[1], best[1]) is not False:
            _refuse_tie(best, atom)
    if not _exceeds(best[1], real(0)):
        raise Undecided(f"the value {best[0]!r} would be the mode, but its probability may be zero")
    return best


def _exceeds(mass: Real, other: Real) -> bool | None:
    return attempt(_EFFORT_TO_RANK, lambda: mass > other)


def _refuse_tie(first: _Atom, second: _Atom) -> NoReturn:
    raise SeveralModes(
        f"there are several modes, too near in probability to tell apart: {first[0]!r} and {second[0]!r}"
    )
