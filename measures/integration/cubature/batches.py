"""Cells improved in batches, each a step long, which the workers of an executor can share."""

from collections.abc import Sequence
from functools import partial

from attrs import evolve
from more_itertools import constrained_batches

from measures.integration.cubature.adaptive_step import Demand, Improvement, improve
from measures.integration.cubature.subregions import CompiledPiece, Subregion
from spaces.exact.serialisation import Parcel, Recipe, Recipes
from tte.budget import context
from tte.parallel import gather
from tte.streams import Steps

STEP_COST = 8000  # about 50 ms, in the units of `cost_of`

_SHARES = 8  # of a round: enough to keep the workers evenly busy, since costs are only guesses
_LEAST_SHARE = STEP_COST // 8  # worth a journey


def cost_of(cell: Subregion, demand: Demand) -> int:
    digits = 1 + (demand.known_bits // 64) ** 2
    return int((60 + cell.region.weighted.cost) * 4 ** max(len(cell.box) - 1, 0) * digits)


def improve_in_batches(cells: Sequence[Subregion], demand: Demand) -> Steps[list[Improvement]]:
    """The outcomes, and their order, do not depend on who does the work."""
    size, cost = STEP_COST, partial(cost_of, demand=demand)
    if context().workers:
        size = min(max(sum(map(cost, cells)) // _SHARES, _LEAST_SHARE), 8 * STEP_COST)
    batches = constrained_batches(cells, size, get_len=cost, strict=False)
    results = yield from gather([_parcel(batch, demand) for batch in batches])
    return [outcome for outcomes in results for outcome in outcomes]


def _parcel(batch: Sequence[Subregion], demand: Demand) -> Parcel[list[Improvement]]:
    return Parcel(improve, (batch, demand), _RECIPES, [*dict.fromkeys(cell.region for cell in batch)])


def _region_recipe(region: CompiledPiece) -> Recipe:
    """Compiled code cannot travel, so a region is compiled again."""
    return CompiledPiece, (region.piece,)


def _cell_recipe(cell: Subregion) -> Recipe | None:
    places = [*map(cell.region.boundaries.index, cell.undecided)]
    return (_with_undecided, (evolve(cell, undecided=()), places)) if places else None


def _with_undecided(cell: Subregion, places: list[int]) -> Subregion:
    return evolve(cell, undecided=tuple(cell.region.boundaries[place] for place in places))


_RECIPES: Recipes = {CompiledPiece: _region_recipe, Subregion: _cell_recipe}
