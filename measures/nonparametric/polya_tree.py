"""Pólya trees, without truncation.

The base measure's quantiles cut the line in halves, quarters and so on. A cell at level l − 1 shares its mass between
its two children by an independent Beta(a_l, a_l) variable. In the posterior, each parameter gains the number of
observations in its child. Only the cells that an answer needs are ever visited.
"""

from collections.abc import Callable, Generator
from functools import cache, partial
from typing import Any

from attrs import frozen
from flint import arb

from measures.data import Data
from measures.distributions.parameters import positive
from measures.measure import Measure
from measures.moments.hausdorff import UnitLaw
from measures.nonparametric.pitman_yor import require_atomless
from measures.nonparametric.polya_tree_grids import Grids
from measures.nonparametric.polya_tree_masses import TreeMass
from measures.nonparametric.polya_tree_splits import Splits
from measures.rules.history import History, as_history
from measures.rules.support import require_within_support
from measures.summaries import Explicit
from measures.tape import Tape
from measures.valuation import Valuation
from spaces import REALS, Numeric, Real, Region, real
from spaces.events import Predicate
from spaces.exact.intervals import UNIT, Interval
from spaces.exact.refining import ball_of
from spaces.exact.sources import Aim, Bounds
from tte import BadInput, Space
from tte.gateway.calls import handed_over

__all__ = ["polya_tree"]

_FIRST_GRID_BITS, _CHEAP_POINTS, _MOST_POINTS = 8, 128, 4096


@frozen(eq=False)
class PolyaTree:
    base: Measure[Real]
    strength: Callable[[int], Real]
    is_exchangeable = is_proved = True

    def __call__(self, data: Data) -> Measure[Real]:
        return Measure(_Predictive(self._posterior(as_history(data))))

    def solve(self, seen: History[Any]) -> "_TreePosterior":
        require_within_support(self.base, seen)
        return self._posterior(seen)

    def _posterior(self, seen: History[Any]) -> "_TreePosterior":
        splits = Splits(self.base, self.strength, seen.tally())
        return _TreePosterior(self.base, splits, Grids(splits))


def polya_tree(base: Measure[Real], strength: Callable[[Real], Numeric]) -> PolyaTree:
    """The rule of the Pólya tree centred on `base`, whose splits at level 1, 2, … are Beta(a, a), a = strength(level).

    The base must have no atoms. A cell holds its left end. With `lambda level: level**2`, ν has a density.
    """
    require_atomless(base, "polya_tree")
    if not callable(strength):
        raise BadInput(f"the strength must be a function of the level, such as level**2, not {strength!r}")

    strength = handed_over(strength, "strength")

    @cache
    def checked(level: int) -> Real:
        condition = positive(f"the strength at level {level}", real(strength(real(level))))
        if condition.is_refuted():
            raise condition.error()
        return condition.parameter

    checked(1)
    return PolyaTree(base, checked)


@frozen(eq=False)
class _TreePosterior:
    base: Measure[Real]
    splits: Splits
    grids: Grids

    def mass_law(self, event: Predicate[Any]) -> Valuation | None:
        if not isinstance(event, Region) or any(cut.has_variables for cut in event.cuts):
            return None
        source = TreeMass(self.splits, self.grids, event, [self.base.cdf(cut) for cut in event.cuts])
        return UnitLaw(source, partial(_quantile_on_grids, source))


def _quantile_on_grids(
    source: TreeMass, law: UnitLaw, level: Real, aim: Aim
) -> Generator[Interval | None, None, tuple[Real, Real]]:
    """A grid gives a quantile's first digits far sooner than a search of the distribution function does."""
    chance, known = (yield from ball_of(level)), UNIT
    bits = min(aim.bits + 3, _FIRST_GRID_BITS)
    while ceilings := (yield from source.ceilings(bits)):
        before, known = known, Interval(1 - ceilings[1].beyond(1 - chance), ceilings[0].beyond(chance))
        yield known
        points = len(ceilings[0].points)
        is_in_reach = known.width * points < aim.width * _MOST_POINTS and known.width < 0.8 * before.width
        if points > _CHEAP_POINTS and not is_in_reach:
            break  # the aim is too fine for a grid, or the level too far out in a tail
        bits += 1
    return Real(known.lo.fmpq()), Real(known.width.fmpq())


@frozen(eq=False)
class _Predictive(Explicit):
    """The mean of ν."""

    posterior: _TreePosterior

    @property
    def space(self) -> Space[Any, Any]:
        return REALS

    def mass(self, event: Predicate[Any]) -> Real | None:
        law = self.posterior.mass_law(event)
        return None if law is None else Measure(law).mean()

    def sample(self, tape: Tape) -> Real:
        return self.posterior.base.quantile(tape.lazy(self._descend, UNIT))

    def _descend(self, tape: Tape) -> Bounds:
        splits = self.posterior.splits
        cell = splits.root
        while True:
            children = splits.children(cell)
            shapes = [splits.shape(child) for child in children]
            cell = children[tape.choose([shape / sum(shapes) for shape in shapes]) if cell.has_data else tape.bit()]
            yield Interval(arb((cell.place, -cell.level)), arb((cell.place + 1, -cell.level)))
