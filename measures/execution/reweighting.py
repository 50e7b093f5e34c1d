"""Going on from the results of an exploration: mapping them, and weighing them (Equations 1 and 2)."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from attrs import frozen
from more_itertools import last

from measures.execution.exploration import Exploration, seed
from measures.execution.frontier import Frontier
from measures.execution.merging import lumped
from measures.execution.outcomes import Stage, summed
from measures.execution.runs import DEFERRAL
from measures.execution.symbolic_tape import SymbolicTape
from measures.integration.paths import Dimension
from measures.valuation import Likelihood
from spaces import Real
from spaces.exact.deciding import rough_bounds
from spaces.exact.graph import HAS_SOURCE
from spaces.exact.intervals import power_of_two
from spaces.exact.number import real, somewhere_in
from spaces.exact.refining import narrowing
from tte.streams import Steps

FIRST_DIGITS = 2
_STAGES_IN_SIGHT, _RUNS_IN_SIGHT = 24, 500


A_MASS = Likelihood(real(1), 0)
"""The ceiling of any likelihood: a mass is at most 1, and outweighs every density."""


@frozen(eq=False)
class Reweighting:
    """Weigh a result by its `likelihood`, then replace it by its `image`."""

    image: Callable[[Any], Any] = lambda value: value
    likelihood: Callable[[Any], Likelihood] | None = None
    ceiling: Callable[[], Likelihood | None] | None = None
    """At least the likelihood of any unfinished result, in the least dimension possible, if that is known."""

    advice: Callable[[], str] = lambda: ""
    """On how to get a ceiling."""

    remark: Callable[[], str] = lambda: ""
    """On why the likelihood may be zero for every result."""

    unit: Dimension = 1
    """What one of its densities adds to the dimension."""


class Reweighted(Exploration[int]):
    """Its carry is the number of the source's stages that it has taken in.

    A likelihood that reads the tape for its digits can never be finished, so it is cut off at `digits` binary places.
    """

    def __init__(self, source: Exploration[Any], continuation: Reweighting, digits: int = FIRST_DIGITS) -> None:
        super().__init__(0)
        self._source, self._continuation, self._digits = source, continuation, digits
        self._has_cut, self._advice = False, ""

    @property
    def has_cut_digits(self) -> bool:
        return self._has_cut or (isinstance(self._source, Reweighted) and self._source.has_cut_digits)

    def _go_on(self, tape: SymbolicTape, value: Any) -> Any:
        if self._continuation.likelihood:
            factor, dimension = self._continuation.likelihood(value)
            tape.weigh(
                self._cut(factor) if tape.run.is_lazy and factor.traits == HAS_SOURCE else factor,
                dimension * self._continuation.unit,
            )
        return self._continuation.image(value)

    def _cut(self, factor: Real) -> Real:
        self._has_cut = True
        return somewhere_in(last(narrowing(factor, power_of_two(-self._digits), steps=64 * self._digits)))

    def _next_stage(self, frontier: Frontier, carry: int, quota: int) -> Steps[tuple[Stage, int]]:
        source = self._source
        if carry == len(source.stages) and self._should_advance_source(frontier):
            yield from source.advance()
        stages = yield from self._stages_to_take(carry)
        for stage in stages[carry:]:
            for outcome in stage.finished:
                yield from frontier.explore(seed(outcome, self._go_on), outcome.rank - 4)
        last = stages[-1]
        yield from frontier.work(quota, -math.inf if last.is_last else last.rest_rank - 32)
        rest = lumped([*frontier.rest(), *last.rest])
        trouble = frontier.trouble or last.trouble
        finished = frontier.take_finished()
        if rest and self._continuation.ceiling:
            ceiling = (known := self._continuation.ceiling()) or A_MASS
            if not known and any(outcome.weight.dimension for outcome in finished):
                self._advice = f"the likelihood is a density with no known bound: {self._continuation.advice()}"
            trouble = (not known and self._advice) or trouble
            rest = [weight.times(ceiling.value, ceiling.dimension * self._continuation.unit) for weight in rest]
            if not rough_bounds(ceiling.value).is_bounded:
                trouble = "some runs are unfinished, and no finite bound on their likelihood was found"
        if not finished and not any(stage.finished for stage in self.stages):
            trouble = trouble or self._continuation.remark()
        return Stage(
            finished,
            rest,
            summed((frontier.rank, last.rest_rank)),
            last.is_whole and not self._continuation.likelihood,
            last.is_last and not frontier.can_go_on,
            trouble,
        ), len(stages)

    def _stages_to_take(self, taken: int) -> Steps[Sequence[Stage]]:
        """All of the source's; but where they get ever harder to integrate, and have no end in sight, one at a time."""
        source = self._source
        hard = next((index for index in range(taken, len(source.stages)) if _is_deferring(source.stages, index)), None)
        if hard is None:
            return source.stages
        while not source.is_over and len(source.stages) < _STAGES_IN_SIGHT and source.runs < _RUNS_IN_SIGHT:
            yield from source.advance()
        return source.stages if source.is_over and not source.stages[-1].rest else source.stages[: hard + 1]

    def _should_advance_source(self, frontier: Frontier) -> bool:
        stages = self._source.stages
        is_its_turn = len(self.stages) % 4 == 0  # ranks are guesses, so neither side may starve
        return not stages or is_its_turn or not frontier.can_go_on or stages[-1].rest_rank >= frontier.rank - 2


def _is_deferring(stages: Sequence[Stage], index: int) -> bool:
    """Whether what the stage leaves has been put off for its guards."""
    before, stage = stages[index - 1].rest_rank if index else 0, stages[index]
    return stage.rest_rank < before - DEFERRAL / 2 and any(weight.guards for weight in stage.rest)
