"""The search through all runs of a sampler, heaviest first, in stages that each add about a quarter to the work.

`Runs` explores a sampler, `Loop` the rounds of `tape.iterate`, and `Reweighted` the maps and likelihoods that follow
another exploration (Equations 1 and 2). Each keeps its unfinished runs in a `Frontier`.
"""

import heapq
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import count, islice
from typing import Any, Generic, NamedTuple, TypeVar

from attrs import frozen
from more_itertools import consume, last

from measures.execution.outcomes import (
    NotPlain,
    Outcome,
    Recording,
    Stage,
    combined,
    lumped,
    merged,
    plain_key,
    reduced,
)
from measures.execution.symbolic_tape import DEFERRAL, Pause, Prefix, Run, SymbolicTape, impure
from measures.integration.integrate import integrate
from measures.integration.paths import CERTAIN, Dimension, Draw, Spline, SymbolicPath
from measures.tape import Step
from measures.valuation import Likelihood
from spaces import Real
from spaces.exact.deciding import current_judge, judged_by, rough_bounds
from spaces.exact.graph import HAS_SOURCE, Symbol, shape_of
from spaces.exact.intervals import power_of_two
from spaces.exact.number import real, somewhere_in, variable
from spaces.exact.refining import narrowing, refine
from tte import BadInput, Resumable, Undecided
from tte.budget import Budget, context
from tte.errors import Impure, Rejected
from tte.gateway.calls import as_purity_test, handed_over
from tte.meter import spend
from tte.streams import Steps
from tte.turns import in_turn

MAX_PATHS, MAX_ANSWERS = 200_000, 20_000
_RUN_WORK = 100
_RUNS_PER_STEP, _NESTED_RUNS_PER_ROUND, _STEPS_TO_PROVE_A_FAILURE = 32, 256, 40
State = TypeVar("State")
Carry = TypeVar("Carry")
_FIRST_QUOTA, _FIRST_STEPS = 16, 8
_FIRST_DEPTH, _DEEPER = 4, 1.1  # a stage leaves far lighter paths for later, as they may cost far more to integrate
_REACH = 10  # in one round of a loop, runs are followed until they are 2^10 times lighter than their state
FIRST_DIGITS = 2
_STAGES_IN_SIGHT, _RUNS_IN_SIGHT = 24, 500
A_MASS = Likelihood(real(1), 0)
"""The ceiling of any likelihood: a mass is at most 1, and outweighs every density."""


class Setting(NamedTuple):
    """What all the runs of one exploration share."""

    tape: Callable[[Run, object], SymbolicTape]
    stand_in: Real  # the variable of merged outcomes; also keeps this exploration's answers apart from others'
    outer_draws: Mapping[Symbol, Draw | Spline]


class Failure(NamedTuple):
    """A path on which the sampler raised, or went past a limit. It may still turn out to have no mass."""

    paths: list[SymbolicPath]
    trouble: str


class Frontier:
    """A priority queue of unfinished runs. Each stage works on a copy, so an interrupt loses only that stage."""

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._heap: list[tuple[float, int, Prefix]] = []
        self._tickets = count()
        self._failures: list[Failure] = []
        self._finished: list[Outcome] = []
        self.is_whole = True
        self.runs = 0  # with those of nested explorations

    def copy(self) -> "Frontier":
        other = Frontier(self._setting)
        other._heap, other._tickets, other._failures = self._heap.copy(), self._tickets, self._failures.copy()
        other.is_whole, other.runs = self.is_whole, self.runs
        return other

    def __len__(self) -> int:
        return len(self._heap)

    @property
    def top_priority(self) -> float:
        return -self._heap[0][0] if self._heap else -math.inf

    @property
    def priority(self) -> float:
        return combined(-entry[0] for entry in self._heap)

    @property
    def trouble(self) -> str:
        if len(self._heap) > MAX_PATHS:
            return f"more than {MAX_PATHS} runs of the sampler are unfinished; `tape.iterate` merges those of a loop"
        return self._failures[0].trouble if self._failures else ""

    @property
    def can_go_on(self) -> bool:
        return 0 < len(self._heap) <= MAX_PATHS

    def rest(self) -> list[SymbolicPath]:
        unfinished = (path for _, _, prefix in self._heap for path in prefix.covering_paths())
        return [*unfinished, *(path for failure in self._failures for path in failure.paths)]

    def take_finished(self) -> list[Outcome]:
        finished, self._finished = self._finished, []
        return merged(finished)

    def push(self, prefixes: Iterable[Prefix]) -> None:
        for prefix in prefixes:
            if len(prefix.answers) > MAX_ANSWERS:
                trouble = f"a run of the sampler used its tape over {MAX_ANSWERS} times; it may loop forever"
                self._failures.append(Failure(prefix.covering_paths(), trouble))
            else:
                heapq.heappush(self._heap, (-prefix.priority, next(self._tickets), prefix))

    def work(self, quota: int, floor: float = -math.inf) -> Iterator[None]:
        """Follow the heaviest paths, until `quota` runs are done or none is above the floor."""
        followed, step_limit = 0, self.runs + quota
        while self.can_go_on and self.top_priority >= floor and followed < quota:
            prefix = heapq.heappop(self._heap)[2]
            followed += 1
            forks, is_waiting = yield from self._follow(prefix, step_limit)
            self.push(forks)
            if is_waiting:
                return

    def explore(self, start: Prefix, floor: float) -> Iterator[None]:
        """Follow one path, and those of its forks that are above the floor."""
        stack, step_limit = [start], self.runs + _NESTED_RUNS_PER_ROUND
        while stack:
            forks, is_waiting = yield from self._follow(stack.pop(), step_limit)
            for fork in forks:
                if fork.priority >= floor and not is_waiting:
                    stack.append(fork)
                else:
                    self.push([fork])

    def _follow(self, prefix: Prefix, step_limit: float) -> Steps[tuple[list[Prefix], bool]]:
        """Run one path, and return its forks, and whether it still waits for a nested exploration to advance."""
        self.runs += 1
        if self.runs % _RUNS_PER_STEP == 0 or len(prefix.answers) > _RUNS_PER_STEP:
            yield
        run, result = (
            as_purity_test(lambda: self._run_twice(prefix)) if self.runs & (self.runs - 1) == 0 else self._run(prefix)
        )
        self.is_whole &= run.is_whole
        if source := run.awaited:
            if source.stages and source.stages[-1].is_last:
                self._failures.append(Failure(run.forks.pop().covering_paths(), source.stages[-1].trouble))
            elif self.runs > step_limit:
                return run.forks, True
            else:
                before = source.runs
                yield from source.advance()
                self.runs += source.runs - before
        if isinstance(result, Outcome):
            if outcome := reduced(result, self._setting.stand_in):
                self._finished.append(outcome)
        elif isinstance(result, Rejected):
            self.is_whole = False
        elif isinstance(result, Exception):
            yield from self._fail(run, result)
        return run.forks, False

    def _run(self, prefix: Prefix) -> tuple[Run, Outcome | BaseException]:
        spend(_RUN_WORK)
        namespace = shape_of(self._setting.stand_in)
        run = Run(prefix, self._setting.outer_draws)
        tape = self._setting.tape(run, namespace)
        value = None
        try:
            value = judged_by(tape, lambda: prefix.program(tape))
        except (Pause, Exception) as signal:
            run.stop(signal)
        stopped = run.stopped
        run.finish()
        if stopped:
            return run, stopped
        if run.pending is not None or (namespace, tape.position + 1) in run.answers:
            return run, impure("it stopped sooner")
        if _is_inert(value, run):
            return run, Outcome(value, run.path, run.priority)
        return run, Outcome(
            None, run.path, run.priority, Recording(prefix.program, namespace, run.answers, run.is_lazy)
        )

    def _run_twice(self, prefix: Prefix) -> tuple[Run, Outcome | BaseException]:
        run, result = self._run(prefix)
        if isinstance(result, Outcome) and not _holds_sources(result.value):
            _, again = self._run(Prefix(prefix.program, run.answers, run.path, run.priority))
            if isinstance(again, Impure):
                raise again
            if isinstance(again, Outcome) and plain_key(again.value) != plain_key(result.value):
                raise impure(f"it returned {again.value!r} in place of {result.value!r}")
        return run, result

    def _fail(self, run: Run, error: Exception) -> Iterator[None]:
        """Raise a run's error if its path has mass: a comparison may have forked where one side is impossible."""
        if isinstance(error, Impure):
            raise error
        trouble = f"on some runs the sampler raises {error!r}"
        failure = Failure(Prefix(run.program, run.answers, run.path, 0, run.pending).covering_paths(), trouble)
        if not isinstance(error, (Undecided, RecursionError)):  # these are limits, not faults of the sampler
            if any(
                path.has_free_variables for path in failure.paths
            ):  # only the outer run can tell: let it meet the error
                recording = Recording(run.program, shape_of(self._setting.stand_in), run.answers)
                self._finished.append(Outcome(error, run.path, run.priority, recording))
                return
            mass = integrate(failure.paths)
            if mass.rational is not None and not mass.rational:
                return
            for known in islice(refine(mass, lambda _: None), _STEPS_TO_PROVE_A_FAILURE):
                if known.lo > 0:
                    raise error
                if known.hi <= 0:
                    return
                yield
        self._failures.append(failure)


def _is_inert(value: object, run: Run) -> bool:
    """Whether the value stands alone, without the run that made it."""
    try:
        plain_key(value, [])
    except NotPlain:
        return False
    return not (run.is_lazy and _holds_sources(value))


def _holds_sources(value: object) -> bool:
    if isinstance(value, tuple):
        return any(map(_holds_sources, value))
    return isinstance(value, Real) and bool(value.traits & HAS_SOURCE)


class Findings(NamedTuple, Generic[Carry]):
    """The state of an exploration between stages."""

    stages: tuple[Stage, ...]
    frontier: Frontier
    carry: Carry


class Exploration(ABC, Generic[Carry]):
    """A resumable search. Its `Carry` is whatever a subclass keeps from one stage to the next."""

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
        """Explore for at least one stage, and until there is enough, within the budget of a comparison."""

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
        """Do about `quota` runs, and give the stage and the new carry."""


def seed(outcome: Outcome, function: Callable[[SymbolicTape, Any], Any]) -> Prefix:
    """The prefix of the runs that go on from an outcome by calling a function."""

    def program(tape: Any) -> Any:
        return function(tape, tape.value_of(outcome))

    return Prefix(program, {}, outcome.path, outcome.priority)


class Runs(Exploration[None]):
    """The exploration of a sampler."""

    def __init__(self, sampler: Callable[[SymbolicTape], Any]) -> None:
        super().__init__(None)
        self.progress.frontier.push([seed(Outcome(None, CERTAIN, 0), lambda tape, _: sampler(tape))])

    def _next_stage(self, frontier: Frontier, carry: None, quota: int) -> Steps[tuple[Stage, None]]:
        yield from frontier.work(quota, frontier.top_priority * _DEEPER - _FIRST_DEPTH)
        finished, rest = frontier.take_finished(), lumped(frontier.rest())
        return Stage(
            finished, rest, frontier.priority, frontier.is_whole, not frontier.can_go_on, frontier.trouble
        ), None


class Loop(Exploration[list[Outcome]]):
    """The exploration of `tape.iterate`, round by round, so that equal states meet.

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
            heaviest = max((frontier.top_priority, *(state.priority for state in states)))
            yield from frontier.work(quota, heaviest - _REACH)
            for state in states:
                yield from frontier.explore(seed(state, self._turn), state.priority - _REACH)
            states = []
            for outcome in frontier.take_finished():
                (done if outcome.recording or outcome.value is None or outcome.value[0] else states).append(outcome)
            yield
            if not states and frontier.top_priority <= heaviest - DEFERRAL:
                break
        rest = lumped([*frontier.rest(), *(state.path for state in states)])
        priority = combined((frontier.priority, *(state.priority for state in states)))
        trouble = f"a loop has more than {MAX_PATHS} states at once" if states and not can_go_on() else frontier.trouble
        return Stage(merged(done), rest, priority, frontier.is_whole, not can_go_on(), trouble), states


class MergingTape(SymbolicTape):
    """A symbolic tape whose loops are explored as a `Loop` where their state allows it."""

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


@frozen(eq=False)
class Reweighting:
    """A step after a sampler: weigh each result by its `likelihood`, then replace it by its `image`."""

    image: Callable[[Any], Any] = lambda value: value
    likelihood: Callable[[Any], Likelihood] | None = None
    ceiling: Callable[[], Likelihood | None] | None = None
    """At least the likelihood of any unfinished result, in the least dimension possible, if that is known."""

    advice: Callable[[], str] = lambda: ""
    """Tells the user how to get a ceiling."""

    remark: Callable[[], str] = lambda: ""
    """Tells the user why the likelihood may be zero for every result."""

    unit: Dimension = 1
    """What one of its densities adds to the dimension."""


class Reweighted(Exploration[int]):
    """The exploration that applies a `Reweighting` to the outcomes of another. It carries their number of stages.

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
                yield from frontier.explore(seed(outcome, self._go_on), outcome.priority - 4)
        last = stages[-1]
        yield from frontier.work(quota, -math.inf if last.is_last else last.rest_priority - 32)
        rest = lumped([*frontier.rest(), *last.rest])
        trouble = frontier.trouble or last.trouble
        finished = frontier.take_finished()
        if self._continuation.ceiling:
            finished = [outcome._replace(path=outcome.path.as_origin()) for outcome in finished]
        if rest and self._continuation.ceiling:
            ceiling = (known := self._continuation.ceiling()) or A_MASS
            if not known and any(outcome.path.dimension for outcome in finished):
                self._advice = f"the likelihood is a density with no known bound: {self._continuation.advice()}"
            trouble = (not known and self._advice) or trouble
            rest = [path.times(ceiling.value, ceiling.dimension * self._continuation.unit) for path in rest]
            if not rough_bounds(ceiling.value).is_bounded:
                trouble = "some runs are unfinished, and no finite bound on their likelihood was found"
        if not finished and not any(stage.finished for stage in self.stages):
            trouble = trouble or self._continuation.remark()
        return Stage(
            finished,
            rest,
            combined((frontier.priority, last.rest_priority)),
            last.is_whole and not self._continuation.likelihood,
            last.is_last and not frontier.can_go_on,
            trouble,
        ), len(stages)

    def _stages_to_take(self, taken: int) -> Steps[Sequence[Stage]]:
        """The source's stages. Where they get ever harder to integrate, with no end in sight, only the next."""
        source = self._source
        hard = next((index for index in range(taken, len(source.stages)) if _is_deferring(source.stages, index)), None)
        if hard is None:
            return source.stages
        while not source.is_over and len(source.stages) < _STAGES_IN_SIGHT and source.runs < _RUNS_IN_SIGHT:
            yield from source.advance()
        return source.stages if source.is_over and not source.stages[-1].rest else source.stages[: hard + 1]

    def _should_advance_source(self, frontier: Frontier) -> bool:
        stages = self._source.stages
        is_its_turn = len(self.stages) % 4 == 0  # priorities are guesses, so neither side may starve
        return not stages or is_its_turn or not frontier.can_go_on or stages[-1].rest_priority >= frontier.priority - 2


def _is_deferring(stages: Sequence[Stage], index: int) -> bool:
    """Whether what the stage leaves has been put off for its guards."""
    before, stage = stages[index - 1].rest_priority if index else 0, stages[index]
    return stage.rest_priority < before - DEFERRAL / 2 and any(path.guards for path in stage.rest)
