"""Subregions improved in batches, each a step long, which the workers of an executor can share."""

from collections.abc import Sequence
from functools import partial

from attrs import evolve
from more_itertools import constrained_batches

from measures.integration.cubature.adaptive_step import Demand, Improvement, improve
from measures.integration.cubature.subregions import CompiledIntegral, Subregion
from spaces.exact.serialisation import Parcel, Recipe, Recipes
from tte.budget import context
from tte.parallel import gather
from tte.streams import Steps

STEP_COST = 8000  # about 50 ms, in the units of `cost_of`

_SHARES = 8  # of a round: enough to keep the workers evenly busy, since costs are only guesses
_LEAST_SHARE = STEP_COST // 8  # worth a journey


def cost_of(region: Subregion, demand: Demand) -> int:
    digits = 1 + (demand.known_bits // 64) ** 2
    return int((60 + region.compiled.weighted.cost) * 4 ** max(len(region.box) - 1, 0) * digits)


def improve_in_batches(regions: Sequence[Subregion], demand: Demand) -> Steps[list[Improvement]]:
    """The outcomes, and their order, do not depend on who does the work."""
    size, cost = STEP_COST, partial(cost_of, demand=demand)
    if context().workers:
        size = min(max(sum(map(cost, regions)) // _SHARES, _LEAST_SHARE), 8 * STEP_COST)
    batches = constrained_batches(regions, size, get_len=cost, strict=False)
    results = yield from gather([_parcel(batch, demand) for batch in batches])
    return [outcome for outcomes in results for outcome in outcomes]


def _parcel(batch: Sequence[Subregion], demand: Demand) -> Parcel[list[Improvement]]:
    return Parcel(improve, (batch, demand), _RECIPES, [*dict.fromkeys(region.compiled for region in batch)])


def _region_recipe(compiled: CompiledIntegral) -> Recipe:
    """Compiled code cannot travel, so a compiled is compiled again."""
    return CompiledIntegral, (compiled.integral,)


def _cell_recipe(region: Subregion) -> Recipe | None:
    places = [*map(region.compiled.boundaries.index, region.undecided)]
    return (_with_undecided, (evolve(region, undecided=()), places)) if places else None


def _with_undecided(region: Subregion, places: list[int]) -> Subregion:
    return evolve(region, undecided=tuple(region.compiled.boundaries[place] for place in places))


_RECIPES: Recipes = {CompiledIntegral: _region_recipe, Subregion: _cell_recipe}
