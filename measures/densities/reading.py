"""The density, or the atoms, of a measure, read from the runs of its sampler.

A name alone gives neither. Each finished run brings its draws, the product of its likelihoods, and its result, so one
route serves the families, products, mixtures, maps, conditionals and posteriors.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import measures.summaries as summaries
from measures.densities.changing_variables import change_variables, cut_at_folds
from measures.densities.density import Density, DensityPiece, overlay
from measures.execution.outcomes import NotPlain, Outcome, plain_key
from measures.execution.path_tree import PathTree
from measures.integration.integrate import integrate
from measures.integration.paths import SymbolicPath, without_splines
from measures.valuation import Samples, Valuation
from spaces import Real, real
from spaces.exact.graph import symbol_of, symbols_in
from spaces.exact.intervals import ONE
from spaces.exact.number import domain_conditions, variable
from spaces.symbolic.affine import affine_form
from spaces.symbolic.reparametrisation import extent_of
from spaces.symbolic.signs import range_of
from spaces.values import canonical, is_number, key_of
from tte import BadInput, DomainError, TTEError, Undecided

__all__ = ["NoDensity"]

MAX_RUNS = 4096


class NoDensity(TTEError):
    """A mode or a distance needs a density or atoms, and none could be read from the measure."""


def explored(valuation: Valuation) -> PathTree:
    if not isinstance(valuation, Samples):
        raise NoDensity(f"{valuation!r} is known only through its probabilities, which do not determine a density")
    return summaries.sampled(valuation).explored


def finished_runs(law: PathTree) -> list[Outcome]:
    """The runs finished so far. Where a mass competes with a density in the likelihood, only the mass counts."""
    outcomes = [outcome for stage in law.exploration.stages for outcome in stage.finished]
    if len({outcome.path.dimension for outcome in outcomes}) <= 1:
        return outcomes
    masses = law.masses_after(len(law.exploration.stages))
    if masses.proviso.rational is None:
        raise Undecided("a mass in the likelihood would outweigh the densities, but it may be zero")
    return [outcome for outcome in outcomes if outcome.path.dimension == masses.dimension]


def is_atom(run: Outcome) -> bool:
    """Whether its result is one value. One that may still read the tape, as a sequence does, is not."""
    unknown: list[Real] = []
    try:
        plain_key(run.value, unknown)
    except NotPlain:
        return False
    return not unknown and run.recording is None


def atom_masses(law: PathTree) -> list[tuple[Any, Real]]:
    """The distinct results so far that hold no variables, with the mass of their runs before normalising.

    Raises `Undecided` if two irrational results may be equal.
    """
    outcomes = finished_runs(law)
    if outcomes and any(rest.dimension < outcomes[0].path.dimension for rest in law.exploration.stages[-1].rest):
        return []
    groups: dict[Hashable, tuple[Any, list[SymbolicPath]]] = {}
    for value, path, _, _ in sorted(filter(is_atom, outcomes), key=lambda run: not is_exact(run.value)):
        key = key_of(value := canonical(value))
        if key not in groups and not is_exact(value):
            key = next((other for other, (seen, _) in groups.items() if seen == value), key)
        groups.setdefault(key, (value, []))[1].append(path)
    return [(value, integrate(paths)) for value, paths in groups.values()]


def is_exact(value: Any) -> bool:
    return all(map(is_exact, value)) if isinstance(value, tuple) else getattr(value, "rational", 0) is not None


def explore(law: PathTree, is_enough: Callable[[], bool] = lambda: False) -> None:
    law.exploration.advance_until(lambda: law.runs > MAX_RUNS or is_enough())


def explore_the_bulk(law: PathTree) -> None:
    """Explore to the end if that is near, and otherwise until there is some result and the rest seems light."""
    exploration = law.exploration
    explore(
        law,
        lambda: bool(finished_runs(law)) and (exploration.runs > 1024 or exploration.stages[-1].rest_priority < -64),
    )


def normaliser(law: PathTree) -> Real:
    stage = law.exploration.stages[-1]
    return real(1) if stage.is_whole and stage.is_last and not stage.rest else law.evidence


def density_of(law: PathTree, *, beside_atoms: bool = False) -> Density:
    """The law's density. With `beside_atoms`, that of the part of the measure that is not atoms."""
    explore(law, lambda: not beside_atoms and bool(atom_masses(law)))
    if law.exploration.stages[-1].rest and (beside_atoms or not atom_masses(law)):
        raise NoDensity(f"the sampler has more than {MAX_RUNS} runs, so its density is not one finite formula")
    outcomes = [run for run in finished_runs(law) if not (beside_atoms and is_atom(run))]
    if not outcomes:
        raise BadInput("the condition, or the data, has probability zero: no run of the sampler agrees with it")
    first = outcomes[0].value
    variables = [variable() for _ in (first if isinstance(first, tuple) else (first,))]
    pieces: list[DensityPiece] = []
    for outcome in outcomes:
        results = _results(outcome, len(variables))
        runs = (part for run in without_splines(outcome.path) for part in cut_at_folds(results, run))
        pieces += (_piece(results, run, variables) for run in runs)
    summed = [DensityPiece(box, sum((p.formula for p in covering), real(0))) for box, covering in overlay(pieces)]
    return Density(variables, summed, normaliser(law), not isinstance(first, tuple))


def _results(outcome: Outcome, size: int) -> tuple[Real, ...]:
    value = outcome.value
    results = value if isinstance(value, tuple) else (value,)
    if outcome.recording:
        raise NoDensity("the sampler's result reads its tape as it is used, so it has no formula")
    if len(results) != size or not all(map(is_number, results)):
        raise NoDensity(f"only a law of numbers, or of tuples of them, has a density here; one value is {value!r}")
    if not all(real(result).has_variables for result in results):
        raise NoDensity(f"the measure has no density, as it takes a value such as {value!r} with positive probability")
    return results


def _piece(results: Sequence[Real], run: SymbolicPath, variables: Sequence[Real]) -> DensityPiece:
    if run.guards:
        raise NoDensity("the density is not a formula on boxes: a comparison involves several draws, or is not linear")
    densities = [draw.law.density(draw.variable) for draw in run.plain_draws]
    used = symbols_in(*results, run.factor)
    for draw, density in zip(run.plain_draws, densities, strict=True):
        if parameters := symbols_in(density) - {symbol_of(draw.variable)}:
            used |= {symbol_of(draw.variable), *parameters}
    formula, ranges, idle = run.factor, [], {}
    for draw, density in zip(run.plain_draws, densities, strict=True):
        if symbol_of(draw.variable) in used:
            formula *= density
            ranges.append((draw.variable, (draw.low, draw.high)))
        else:
            idle[symbol_of(draw.variable)] = draw
    piece = change_variables(results, formula * integrate([SymbolicPath(idle, (), real(1))]), ranges, variables)
    if piece is None:
        raise NoDensity(
            "no density could be read from the sampler: its result must determine its draws, by linear maps, abs, "
            "exp, log and powers, and must range over a box. For a marginal, use the joint law"
        )
    sides = {symbol_of(x): extent_of(ends) for x, ends in zip(variables, piece.box, strict=True)}
    for margin, _, _ in domain_conditions(piece.formula):
        lo, hi = range_of(margin, lambda x: sides[symbol_of(x)])
        if affine_form(margin) and lo < 0 and not -lo * (1 << 32) < min(hi, ONE):  # beyond rounding
            raise DomainError("the density takes a root or a logarithm of a number that can be negative")
    return piece
