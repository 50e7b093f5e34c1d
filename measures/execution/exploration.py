"""Exploring all the runs of a sampler, in stages that each do about a quarter as much as all before them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from more_itertools import consume

from measures.execution.frontier import MAX_PATHS, Frontier, Setting
from measures.execution.merging import lumped, merged
from measures.execution.outcomes import NotPlain, Outcome, Stage, plain_key, summed
from measures.execution.runs import DEFERRAL, Path
from measures.execution.symbolic_tape import SymbolicTape
from measures.integration.paths import CERTAIN
from measures.tape import Step
from spaces.exact.deciding import current_judge
from spaces.exact.number import variable
from tte import BadInput, Resumable, Undecided
from tte.budget import Budget, context
from tte.gateway.calls import handed_over
from tte.streams import Steps
from tte.turns import in_turn

State = TypeVar("State")
Carry = TypeVar("Carry")

_FIRST_QUOTA, _FIRST_STEPS = 16, 8
_FIRST_DEPTH, _DEEPER = 4, 1.1  # a stage leaves far lighter paths for later, as they may cost far more to integrate
_REACH = 10  # in one round of a loop, runs are followed until they are 2^10 times lighter than their state


class Findings(NamedTuple, Generic[Carry]):
    stages: tuple[Stage, ...]
    frontier: Frontier
    carry: Carry


class Exploration(ABC, Generic[Carry]):
    def __init__(self, carry: Carry) -> None:
        outer = current_judge()
        outer_draws = outer.draws_so_far() if isinstance(outer, SymbolicTape) else {}
        # Replaced as a whole, so that an interrupt loses one stage and nothing else.
        self.progress = Findings((), Frontier(Setting(MergingTape, variable(), outer_draws)), carry)
        self._work = Resumable(self._stages_forever)
        self.is_running = False  # a recursive sampler finds that its own exploration is

    @property
    def stages(self) -> Sequence[Stage]:
        return self.progress.stages

    @property
    def runs(self) -> int:
        return self.progress.frontier.runs

    @property
    def is_over(self) -> bool:
        return bool(self.stages) and self.stages[-1].is_last

    def advance(self) -> Iterator[None]:
        reached = len(self.stages)
        while len(self.stages) == reached and not self.is_over:
            in_turn(self._take_step)
            yield

    def _take_step(self) -> None:
        try:
            self.is_running = True
            next(self._work)
        finally:
            self.is_running = False

    def advance_until(self, is_enough: Callable[[], bool]) -> None:
        """At least one stage, within the budget of a comparison."""

        def steps() -> Iterator[None]:
            while not self.is_over and not (self.stages and is_enough()):
                yield from self.advance()

        if not Budget(context().decisions.seconds).drain(steps()):
            raise Undecided(f"the sampler gave no result within {context().decisions.seconds} s")

    def finished_soon(self) -> list[Outcome] | None:
        """All the outcomes, if a few steps of a first stage find them and nothing is left."""
        if not self.stages and not self.is_running:
            consume(self.advance(), _FIRST_STEPS)
        if not self.is_over or self.stages[-1].rest:
            return None
        return [outcome for stage in self.stages for outcome in stage.finished]

    def _stages_forever(self) -> Iterator[None]:
        while True:
            stages, frontier, carry = self.progress
            frontier = frontier.copy()
            stage, carry = yield from self._next_stage(frontier, carry, max(_FIRST_QUOTA, frontier.runs // 4))
            self.progress = Findings((*stages, stage), frontier, carry)
            yield

    @abstractmethod
    def _next_stage(self, frontier: Frontier, carry: Carry, quota: int) -> Steps[tuple[Stage, Carry]]:
        """Do about `quota` runs."""


def seed(outcome: Outcome, function: Callable[[SymbolicTape, Any], Any]) -> Path:
    """The path that goes on from an outcome."""

    def program(tape: Any) -> Any:
        return function(tape, tape.value_of(outcome))

    return Path(program, {}, outcome.weight, outcome.rank)


class Runs(Exploration[None]):
    """Of a sampler."""

    def __init__(self, sampler: Callable[[SymbolicTape], Any]) -> None:
        super().__init__(None)
        self.progress.frontier.push([seed(Outcome(None, CERTAIN, 0), lambda tape, _: sampler(tape))])

    def _next_stage(self, frontier: Frontier, carry: None, quota: int) -> Steps[tuple[Stage, None]]:
        yield from frontier.work(quota, frontier.top_rank * _DEEPER - _FIRST_DEPTH)
        finished, rest = frontier.take_finished(), lumped(frontier.rest())
        return Stage(finished, rest, frontier.rank, frontier.is_whole, not frontier.can_go_on, frontier.trouble), None


class Loop(Exploration[list[Outcome]]):
    """Of `tape.iterate`, round by round, so that equal states meet.

    Its results are pairs (is done, state). With `reports_rejections`, a rejected run is a result too, namely None.
    """

    def __init__(self, step: Step[Any], start: Any, until: Callable[[Any], bool], reports_rejections: bool) -> None:
        super().__init__([Outcome((False, start), CERTAIN, 0)])
        self._step = handed_over(step, "step of `iterate`", is_strict=True)
        self._until = handed_over(until, "`until` of `iterate`", is_strict=True)
        self._reports_rejections = reports_rejections

    def _turn(self, tape: SymbolicTape, before: tuple[bool, Any]) -> tuple[bool, Any] | None:
        if not self._reports_rejections:
            return self._next_state(tape, before[1])
        accepted = tape.attempt(lambda own: self._next_state(own, before[1]))
        return accepted[0] if accepted else None

    def _next_state(self, tape: Any, state: Any) -> tuple[bool, Any]:
        state = self._step(tape, state)
        if tape.has_parts:
            raise BadInput("the step of `iterate` cannot use `part` on its own tape; split one off before the loop")
        return bool(self._until(state)), state

    def _next_stage(self, frontier: Frontier, carry: list[Outcome], quota: int) -> Steps[tuple[Stage, list[Outcome]]]:
        states, goal = carry, frontier.runs + quota
        done: list[Outcome] = []

        def can_go_on() -> bool:
            return bool(states or len(frontier)) and len(states) + len(frontier) <= MAX_PATHS

        while frontier.runs < goal and can_go_on():
            heaviest = max((frontier.top_rank, *(state.rank for state in states)))
            yield from frontier.work(quota, heaviest - _REACH)
            for state in states:
                yield from frontier.explore(seed(state, self._turn), state.rank - _REACH)
            states = []
            for outcome in frontier.take_finished():
                (done if outcome.recording or outcome.value is None or outcome.value[0] else states).append(outcome)
            yield
            if not states and frontier.top_rank <= heaviest - DEFERRAL:
                break
        rest = lumped([*frontier.rest(), *(state.weight for state in states)])
        rank = summed((frontier.rank, *(state.rank for state in states)))
        trouble = f"a loop has more than {MAX_PATHS} states at once" if states and not can_go_on() else frontier.trouble
        return Stage(merged(done), rest, rank, frontier.is_whole, not can_go_on(), trouble), states


class MergingTape(SymbolicTape):
    def iterate(self, step: Step[State], start: State, *, until: Callable[[State], bool]) -> State:
        try:
            plain_key(start, [])
        except NotPlain:
            return super().iterate(step, start, until=until)
        if self.run.is_lazy:  # the step might read a part of this tape, which a nested exploration cannot
            return super().iterate(step, start, until=until)
        if until(start):
            return start
        state: State
        # An inner sampler must learn of a rejection, to try again. Otherwise that mass is simply gone.
        result = self.among(lambda: Loop(step, start, until, reports_rejections=self.run.attempts > 0))
        self.require(result is not None)
        is_done, state = result
        return state if is_done else super().iterate(step, state, until=until)
