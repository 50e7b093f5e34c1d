"""The paths that are still to be run, heaviest first, and what the finished ones came to."""

import heapq
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import count, islice
from typing import NamedTuple

from measures.execution.merging import merged, reduced
from measures.execution.outcomes import NotPlain, Outcome, Recording, plain_key, summed
from measures.execution.runs import Path, Pause, Run, impure
from measures.execution.symbolic_tape import SymbolicTape
from measures.integration.integrate import integrate
from measures.integration.paths import Draw, Spline, SymbolicPath
from spaces import Real
from spaces.exact.deciding import judged_by
from spaces.exact.graph import HAS_SOURCE, Symbol, shape_of
from spaces.exact.refining import refine
from tte import Undecided
from tte.errors import Impure, Rejected
from tte.gateway.calls import as_purity_test
from tte.meter import spend
from tte.streams import Steps

MAX_PATHS, MAX_ANSWERS = 200_000, 20_000
_RUN_WORK = 100
_RUNS_PER_STEP, _NESTED_RUNS_PER_ROUND, _STEPS_TO_PROVE_A_FAILURE = 32, 256, 40


class Setting(NamedTuple):
    """What all the runs of one exploration share."""

    tape: Callable[[Run, object], SymbolicTape]
    stand_in: Real  # the variable of merged outcomes; also keeps this exploration's answers apart from others'
    outer_draws: Mapping[Symbol, Draw | Spline]


class Failure(NamedTuple):
    """A path on which the sampler raised, or went past a limit. It may still turn out to have no mass."""

    weights: list[SymbolicPath]
    trouble: str


class Frontier:
    """Each stage works on a copy, so an interrupt loses that stage and nothing else."""

    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self._heap: list[tuple[float, int, Path]] = []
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
    def top_rank(self) -> float:
        return -self._heap[0][0] if self._heap else -math.inf

    @property
    def rank(self) -> float:
        return summed(-entry[0] for entry in self._heap)

    @property
    def trouble(self) -> str:
        if len(self._heap) > MAX_PATHS:
            return f"more than {MAX_PATHS} runs of the sampler are unfinished; `tape.iterate` merges those of a loop"
        return self._failures[0].trouble if self._failures else ""

    @property
    def can_go_on(self) -> bool:
        return 0 < len(self._heap) <= MAX_PATHS

    def rest(self) -> list[SymbolicPath]:
        unfinished = (weight for _, _, path in self._heap for weight in path.upper_weights())
        return [*unfinished, *(weight for failure in self._failures for weight in failure.weights)]

    def take_finished(self) -> list[Outcome]:
        finished, self._finished = self._finished, []
        return merged(finished)

    def push(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if len(path.answers) > MAX_ANSWERS:
                trouble = f"a run of the sampler used its tape over {MAX_ANSWERS} times; it may loop forever"
                self._failures.append(Failure(path.upper_weights(), trouble))
            else:
                heapq.heappush(self._heap, (-path.rank, next(self._tickets), path))

    def work(self, quota: int, floor: float = -math.inf) -> Iterator[None]:
        """Follow the heaviest paths, until `quota` runs are done or none is above the floor."""
        followed, patience = 0, self.runs + quota
        while self.can_go_on and self.top_rank >= floor and followed < quota:
            path = heapq.heappop(self._heap)[2]
            followed += 1
            forks, is_waiting = yield from self._follow(path, patience)
            self.push(forks)
            if is_waiting:
                return

    def explore(self, start: Path, floor: float) -> Iterator[None]:
        """Follow one path, and those of its forks that are above the floor."""
        stack, patience = [start], self.runs + _NESTED_RUNS_PER_ROUND
        while stack:
            forks, is_waiting = yield from self._follow(stack.pop(), patience)
            for fork in forks:
                if fork.rank >= floor and not is_waiting:
                    stack.append(fork)
                else:
                    self.push([fork])

    def _follow(self, path: Path, patience: float) -> Steps[tuple[list[Path], bool]]:
        """Run one path, and return its forks, and whether it still waits for a nested exploration to advance."""
        self.runs += 1
        if self.runs % _RUNS_PER_STEP == 0 or len(path.answers) > _RUNS_PER_STEP:
            yield
        run, result = (
            as_purity_test(lambda: self._run_twice(path)) if self.runs & (self.runs - 1) == 0 else self._run(path)
        )
        self.is_whole &= run.is_whole
        if source := run.awaited:
            if source.stages and source.stages[-1].is_last:
                self._failures.append(Failure(run.forks.pop().upper_weights(), source.stages[-1].trouble))
            elif self.runs > patience:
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

    def _run(self, path: Path) -> tuple[Run, Outcome | BaseException]:
        spend(_RUN_WORK)
        namespace = shape_of(self._setting.stand_in)
        run = Run(path, self._setting.outer_draws)
        tape = self._setting.tape(run, namespace)
        value = None
        try:
            value = judged_by(tape, lambda: path.program(tape))
        except (Pause, Exception) as signal:
            run.stop(signal)
        stopped = run.stopped
        run.finish()
        if stopped:
            return run, stopped
        if run.pending is not None or (namespace, tape.position + 1) in run.answers:
            return run, impure("it stopped sooner")
        if _is_inert(value, run):
            return run, Outcome(value, run.weight, run.rank)
        return run, Outcome(None, run.weight, run.rank, Recording(path.program, namespace, run.answers, run.is_lazy))

    def _run_twice(self, path: Path) -> tuple[Run, Outcome | BaseException]:
        run, result = self._run(path)
        if isinstance(result, Outcome) and not _holds_sources(result.value):
            _, again = self._run(Path(path.program, run.answers, run.weight, run.rank))
            if isinstance(again, Impure):
                raise again
            if isinstance(again, Outcome) and plain_key(again.value) != plain_key(result.value):
                raise impure(f"it returned {again.value!r} in place of {result.value!r}")
        return run, result

    def _fail(self, run: Run, error: Exception) -> Iterator[None]:
        """An error counts only if its path has mass: a comparison may have forked where one side is impossible."""
        if isinstance(error, Impure):
            raise error
        trouble = f"on some runs the sampler raises {error!r}"
        failure = Failure(Path(run.program, run.answers, run.weight, 0, run.pending).upper_weights(), trouble)
        if not isinstance(error, (Undecided, RecursionError)):  # these are limits, not faults of the sampler
            if any(
                path.has_free_variables for path in failure.weights
            ):  # only the outer run can tell: let it meet the error
                recording = Recording(run.program, shape_of(self._setting.stand_in), run.answers)
                self._finished.append(Outcome(error, run.weight, run.rank, recording))
                return
            mass = integrate(failure.weights)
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
