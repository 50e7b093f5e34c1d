"""Cells improved in batches, each a step long, which the workers of an executor can share."""

from collections.abc import Generator, Sequence
from functools import partial

from attrs import evolve
from more_itertools import constrained_batches

from measures.integration.cubature.cells import Cell, Region
from measures.integration.cubature.improving import Demand, Outcome, improve
from spaces.exact.parcels import Parcel, Recipe, Recipes
from tte.parallel import current_workers, gather

STEP_COST = 8000  # about 50 ms, in the units of `cost_of`

_SHARES = 8  # of a round: enough to keep the workers evenly busy, since costs are only guesses
_LEAST_SHARE = STEP_COST // 8  # worth a journey


def cost_of(cell: Cell, demand: Demand) -> int:
    digits = 1 + (demand.known_bits // 64) ** 2
    return int((60 + cell.region.weighted.cost) * 4 ** max(len(cell.box) - 1, 0) * digits)


def improve_in_batches(cells: Sequence[Cell], demand: Demand) -> Generator[None, None, list[Outcome]]:
    """The outcomes, and their order, do not depend on who does the work."""
    size, cost = STEP_COST, partial(cost_of, demand=demand)
    if current_workers.get():
        size = min(max(sum(map(cost, cells)) // _SHARES, _LEAST_SHARE), 8 * STEP_COST)
    batches = constrained_batches(cells, size, get_len=cost, strict=False)
    results = yield from gather([_parcel(batch, demand) for batch in batches])
    return [outcome for outcomes in results for outcome in outcomes]


def _parcel(batch: Sequence[Cell], demand: Demand) -> Parcel[list[Outcome]]:
    return Parcel(improve, (batch, demand), _RECIPES, [*dict.fromkeys(cell.region for cell in batch)])


def _region_recipe(region: Region) -> Recipe:
    """Compiled code cannot travel, so a region is compiled again."""
    return Region, (region.piece,)


def _cell_recipe(cell: Cell) -> Recipe | None:
    places = [*map(cell.region.boundaries.index, cell.undecided)]
    return (_with_undecided, (evolve(cell, undecided=()), places)) if places else None


def _with_undecided(cell: Cell, places: list[int]) -> Cell:
    return evolve(cell, undecided=tuple(cell.region.boundaries[place] for place in places))


_RECIPES: Recipes = {Region: _region_recipe, Cell: _cell_recipe}
