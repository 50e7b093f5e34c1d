"""Symbolic execution of one run of a sampler: a draw is a variable, and a comparison forks the run.

A `Prefix` holds the answers that a run's tape has given, and running it again replays them. At a new question the run
goes on with the likeliest answer, and leaves a prefix for each other one. Its `SymbolicPath` grows as it goes.
"""

import operator
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from measures.execution.outcomes import Outcome, Staged, plain_key, priority_of
from measures.integration.paths import CERTAIN, Dimension, Draw, Spline, SymbolicPath, extent
from measures.standard.laws import Continuous, Counting, mass_between
from measures.tape import Tape
from spaces import Real, real
from spaces.exact.deciding import Judge, Printed, current_judge, judged_by
from spaces.exact.graph import HAS_SOURCE, Node, Symbol, shape_of, symbol_of, variables_of
from spaces.exact.intervals import WHOLE_LINE, Interval
from spaces.exact.number import as_real, streamed, variable
from spaces.exact.sources import Aim, Bounds
from spaces.symbolic.affine import affine_form
from spaces.symbolic.signs import Guard, holds_on_some_box, range_of, sure_sign
from spaces.values import canonical, is_number
from tte import BadInput
from tte.errors import Impure, Rejected

_DESCENT = 24  # a run pauses once it is 2^24 times lighter than at its start
DEFERRAL = _DESCENT + 1  # on the priority of a run that is about to become much harder to integrate
_TOLL = 0.005  # on the priority, for each answer: so a run that draws forever and never forks pauses too
Value = TypeVar("Value")
_HALF = real(0.5)
_COUNTS_AT_ONCE = 8
_EASY_DRAWS = 2


class Prefix(NamedTuple):
    """An unfinished run: the answers to replay, and the path that they lead along."""

    program: Callable[[Tape], Any]
    answers: dict[Hashable, Any]
    path: SymbolicPath
    priority: float
    pending: Sequence[SymbolicPath] | None = None
    """The last answer was "one of these later options", and these weigh at least as much as all of them."""

    def covering_paths(self) -> list[SymbolicPath]:
        """Paths whose mass is at least that of all the runs that start this way."""
        if self.pending is None:
            return [self.path]
        return [joined for option in self.pending if (joined := self.path.joined(option))]


class Option(NamedTuple):
    """One answer to a question, with the path and the priority that the run would then have."""

    answer: Any
    path: SymbolicPath
    priority: float
    pending: Sequence[SymbolicPath] | None = None


class Pause(BaseException):
    """The signal that ends a run, to be taken up later. It is no `Exception`, so a user's handler lets it through."""


class Run:
    """The state of one run, shared by its tape and the tapes split from that."""

    def __init__(self, prefix: Prefix, outer_draws: Mapping[Symbol, Draw | Spline]) -> None:
        self.program, answers, self.path, self.priority, self.pending = prefix
        self.answers = answers.copy()
        self.outer_draws = outer_draws
        self.floor = self.priority - _DESCENT
        self.forks: list[Prefix] = []
        self.is_whole = True
        self.is_lazy = False  # whether anything that it made may read the tape later
        self.attempts = 0  # how many inner samplers it is inside of, which try again after a rejection
        self.stopped: BaseException | None = None  # kept here too, in case the sampler swallows it
        self.awaited: Staged | None = None

    def stop(self, signal: BaseException) -> BaseException:
        """Record the first signal that ends the run, and return it to be raised."""
        self.stopped = self.stopped or signal
        return self.stopped

    def finish(self) -> None:
        self.stopped = BadInput(
            "a tape was used outside its run. What is read after the sampler returns must come from tape.split(), "
            "the step of `iterate` must use the tape that it is given, and a number whose digits are drawn lazily "
            "cannot be a parameter of a draw, nor be combined with a continuous one"
        )

    def recall(self, address: Hashable, question: object) -> Any:
        """The answer already given at this place, or None."""
        if self.stopped:
            raise self.stopped
        entry = self.answers.get(address)
        if entry is None:
            if self.pending is not None:
                raise self.stop(impure("it asked its tape something else"))
            return None
        if entry[0] is not question and entry[0] != question:
            raise self.stop(impure("it asked its tape something else"))
        return entry[1]

    def fork(self, address: Hashable, question: object, options: Sequence[Option]) -> Any:
        """Take the option of highest priority, and leave a prefix for each of the others."""
        chosen = max(options, key=lambda option: option.priority, default=None)
        for answer, path, priority, pending in (option for option in options if option is not chosen):
            self.forks.append(
                Prefix(self.program, {**self.answers, address: (question, answer)}, path, priority, pending)
            )
        if chosen is None:
            self.priority = -float("inf")
            raise self.stop(Pause())
        answer, self.path, priority, self.pending = chosen
        self.answers[address] = question, answer
        self.priority = priority - _TOLL
        if self.priority < self.floor:
            raise self.pause()
        return answer

    def weigh(self, address: Hashable, path: SymbolicPath) -> None:
        """Record a likelihood. Unlike a fork this never pauses, since an unfinished run must not carry it yet."""
        self.path, self.answers[address] = path, ("weigh", True)

    def pause(self, awaited: Staged | None = None) -> BaseException:
        self.forks.append(Prefix(self.program, self.answers, self.path, self.priority, self.pending))
        self.awaited = awaited
        return self.stop(Pause())


def impure(difference: str) -> Impure:
    return Impure(f"the sampler is not pure: run again on the same tape, {difference}")


class _CountRange(NamedTuple):
    """A count in this range, which is still to be narrowed. `priority` is that of the path before the draw."""

    start: int
    stop: int | None
    priority: float


class _Later(NamedTuple):
    """An outcome of this stage or a later one."""

    source: Staged
    stage: int
    priority: float


class SymbolicTape(Tape, Judge):
    """The tape of a symbolic run, which is also the judge of the comparisons that the run makes."""

    checks_domains = True

    def __init__(self, run: Run, namespace: Hashable) -> None:
        self.run, self._namespace = run, namespace
        self.position = self._splits_made = 0
        self.has_parts = False
        self._signs: dict[Hashable, bool] = {}

    def _next_address(self) -> Hashable:
        self.position += 1
        return self._namespace, self.position

    def bit(self) -> int:
        run, address = self.run, self._next_address()
        answer: int | None = run.recall(address, "bit")
        if answer is None:
            path = run.path.times(_HALF)
            answer = run.fork(address, "bit", [Option(0, path, run.priority - 1), Option(1, path, run.priority - 1)])
        return answer

    def choose(self, probabilities: Sequence[Real]) -> int:
        run, address = self.run, self._next_address()
        question = tuple([p.rational if p.rational is not None else _fingerprint(p) for p in probabilities])
        answer: int | None = run.recall(address, question)
        if answer is None:
            options = [self._option(index, p, run.priority) for index, p in enumerate(probabilities) if _may_happen(p)]
            answer = run.fork(address, question, options)
        return answer

    def _option(self, answer: int, probability: Real, priority: float) -> Option:
        return Option(answer, self.run.path.times(probability), priority + priority_of(probability))

    def count(self, law: Counting) -> int:
        run, address, question = self.run, self._next_address(), _fingerprint(law.probability_of(0))
        answer = run.recall(address, question)
        if answer is None:
            answer = _CountRange(0, None, run.priority)
        while isinstance(answer, _CountRange):
            answer = run.fork(address, question, list(self._narrowed(law, *answer)))
        return int(answer)

    def _narrowed(self, law: Counting, start: int, stop: int | None, priority: float) -> Iterator[Option]:
        """The options for a count in a range: single counts from a short one, and halves from a long one."""
        middle = 2 * start + _COUNTS_AT_ONCE if stop is None else (start + stop) // 2
        for low, high in ((start, middle), (middle, stop)):
            if high is not None and high - low <= _COUNTS_AT_ONCE:
                for k in range(low, high):
                    if _may_happen(probability := law.probability_of(k)):
                        # With a random parameter the masses are unknown, and small counts must still come first.
                        yield self._option(k, probability, priority - k * probability.has_variables)
            elif _may_happen(mass := law.probability_from(low) - (0 if high is None else law.probability_from(high))):
                guess = priority + priority_of(mass) - low * mass.has_variables
                yield Option(_CountRange(low, high, priority), self.run.path, guess, [CERTAIN.times(mass)])

    def number(self, law: Continuous) -> Real:
        run, address = self.run, self._next_address()
        answer: Real | None = run.recall(address, type(law))
        if answer is None:
            draw = Draw(variable(), law, *law.support)
            answer = run.fork(address, type(law), [Option(draw.variable, run.path.with_draw(draw), run.priority)])
        return answer

    def number_between(self, law: Continuous, low: Real | None, high: Real | None) -> Real:
        """A draw given that it lies between ends with variables: guards, and a factor that restores the mass."""
        run, address = self.run, self._next_address()
        answer: Real | None = run.recall(address, type(law))
        if answer is None:
            x = variable()
            path = run.path.with_draw(Draw(x, law, *law.support)).times(1 / mass_between(law, low, high))
            for sign, end in ((1, low), (-1, high)):
                path = path if end is None else path.with_guard(Guard(sign * (x - end), strict=True))
            answer = run.fork(address, type(law), [Option(x, path, run.priority)])
        return answer

    def require(self, condition: bool) -> None:
        if not condition:
            raise self.run.stop(Rejected("this run broke a `require`"))

    def attempt(self, sampler: Callable[[Tape], Value]) -> tuple[Value] | None:
        run = self.run
        if run.stopped:
            raise run.stopped
        run.attempts += 1
        try:
            value = sampler(type(self)(run, self._next_address()))
        except Exception as error:
            if not isinstance(run.stopped or error, Rejected):
                raise
            run.stop(error)
        finally:
            run.attempts -= 1
        if isinstance(run.stopped, Rejected):
            run.stopped = None
            return None
        return (value,)

    def weigh(self, factor: Real, dimension: Dimension = 0) -> None:
        """Multiply the path by a likelihood. This is the last thing that a run does."""
        run, address = self.run, self._next_address()
        run.is_whole = False
        if run.recall(address, "weigh") is None:
            if factor.rational == 0:
                run.fork(address, "weigh", [])
            run.weigh(address, run.path.times(factor, dimension))

    def defer(self) -> None:
        run, address = self.run, self._next_address()
        if run.recall(address, "defer") is None:
            run.fork(address, "defer", [Option(True, run.path, run.priority)])
            raise run.pause()

    def split(self) -> Tape:
        self._splits_made += 1
        return self._beside(self._splits_made, "split")

    def part(self, index: int) -> Tape:
        self.has_parts = True
        return self._beside(operator.index(index), "part")

    def _beside(self, index: int, kind: str) -> Tape:
        self.run.is_lazy = True
        return type(self)(self.run, (self._namespace, index, kind))

    def lazy(self, bounds: Callable[[Tape], Bounds], known: Interval = WHOLE_LINE) -> Real:
        source = self.split()

        def skipping_replayed_steps(aim: Aim) -> Bounds:
            tape = source.part(0)
            assert isinstance(tape, SymbolicTape)
            position = 0
            for news in bounds(tape):
                if tape.position == position or not tape.is_replaying:
                    yield news
                position = tape.position

        return streamed(skipping_replayed_steps, known)

    @property
    def is_replaying(self) -> bool:
        return (self._namespace, self.position + 1) in self.run.answers

    def once(self, work: Callable[[], Value]) -> Value:
        """Do some work in the first run only, and give its result in every replay. It uses a tape of its own."""
        run, address = self.run, self._next_address()
        answer: tuple[Value] | None = run.recall(address, "once")
        if answer is None:
            answer = (judged_by(type(self)(run, address), work),)
            run.answers[address] = "once", answer
        return answer[0]

    def draws_so_far(self) -> Mapping[Symbol, Draw | Spline]:
        """The draws, with the ranges they had when a run first came here. A replay starts with narrower ones."""
        run, place = self.run, (self._namespace, self.position, "draws")
        run.answers[place] = draws = {**run.outer_draws, **run.path.draws, **run.answers.get(place, {})}
        return draws

    def among(
        self, start: Callable[[], Staged], rescaled: Callable[[SymbolicPath], SymbolicPath | None] | None = None
    ) -> Any:
        """Fork over the outcomes of a nested exploration. `rescaled` normalises them, and so hides its rejections."""
        run, address = self.run, self._next_address()
        answer = run.recall(address, "among")
        if answer is None:
            answer = run.fork(
                address, "among", [Option(_Later(start(), 0, run.priority), run.path, run.priority, [CERTAIN])]
            )
        while isinstance(answer, _Later):
            source, index, priority = answer
            if index == len(source.stages):
                raise run.pause(source)  # which also freezes this frame, whose variables the nested program may read
            stage, scale = source.stages[index], rescaled or (lambda path: path)
            run.is_whole &= stage.is_whole or rescaled is not None
            options = [
                Option(outcome, path, priority + outcome.priority)
                for outcome in stage.finished
                if (scaled := scale(outcome.path)) and (path := run.path.joined(scaled))
            ]
            if stage.rest:
                rest = [scaled for path in stage.rest if (scaled := scale(path))]
                later = _Later(source, index + 1, priority)
                options.append(Option(later, run.path, priority + stage.rest_priority, rest))
            answer = run.fork(address, "among", options)
        return self.value_of(answer)

    def value_of(self, outcome: Outcome) -> Any:
        """The result of an outcome whose path the run already carries. A recorded one is replayed."""
        if outcome.recording is None:
            return outcome.value
        program, namespace, answers, _ = outcome.recording
        run, tape = self.run, type(self)(self.run, namespace)
        run.answers.update(answers)
        was_lazy, run.is_lazy = run.is_lazy, False  # as when it was recorded, so that the same loops merge
        try:
            return judged_by(tape, lambda: program(tape))
        finally:
            run.is_lazy |= was_lazy

    def is_positive(self, margin: Node) -> bool:
        run, shape = self.run, shape_of(margin)
        verdict = self._signs.get(shape)
        if verdict is None:
            address, question = self._next_address(), _fingerprint(margin)
            verdict = run.recall(address, question)
            if verdict is None:
                sides = self._sides(as_real(margin))
                if len(sides) > 1 and self._is_costly(as_real(margin)) and not run.recall((address,), "defer"):
                    run.fork((address,), "defer", [Option(True, run.path, run.priority - DEFERRAL)])
                verdict = run.fork(address, question, sides)
            self._signs[shape] = verdict
        return verdict

    def _sides(self, margin: Real) -> list[Option]:
        run, path = self.run, self.run.path
        sides = path.split(margin)
        if run.path is not path:  # placing the cut read digits from the tape
            return self._sides(margin)
        if sides is None:
            verdict = path.verdict_on(margin)
            verdict = sure_sign(margin, self._extent) if verdict is None else verdict
            if verdict is not None:
                return [Option(verdict, path, run.priority)]
            sides = path.with_guard(Guard(margin, True)), path.with_guard(Guard(-margin, False))
        priority = run.priority - all(sides)
        return [Option(verdict, side, priority) for verdict, side in zip((True, False), sides, strict=True) if side]

    def in_doubt(self, conditions: Sequence[tuple[Node, bool]]) -> list[int]:
        """The indices of the domain conditions that fail on some box. A guard for another would only cost time."""

        def fails_somewhere(margin: Node, is_strict: bool) -> bool:
            return holds_on_some_box([Guard(-as_real(margin), not is_strict), *self.run.path.guards], self._extent)

        return self.once(lambda: [index for index, condition in enumerate(conditions) if fails_somewhere(*condition)])

    def may_vanish(self, number: Real) -> bool:
        """Whether it holds only this run's draws, and their ranges do not keep it from zero."""
        lo, hi = range_of(number, self._extent)
        return lo <= 0 <= hi and all(map(self._draw_of, variables_of([number])))

    def _is_costly(self, margin: Real) -> bool:
        """Whether a guard ties many draws together, and is no face of a polytope. Bounds without it come first."""
        draws = [draw for node in variables_of([margin]) if (draw := self._draw_of(node))]
        are_flat = (isinstance(draw, Spline) or draw.law.density(draw.variable).rational is not None for draw in draws)
        return len(draws) > _EASY_DRAWS and not (all(are_flat) and affine_form(margin))

    def _draw_of(self, node: Node) -> Draw | Spline | None:
        return self.run.path.draws.get(symbol_of(node)) or self.run.outer_draws.get(symbol_of(node))

    def _extent(self, node: Node) -> Interval | None:
        draw = self._draw_of(node)
        return extent(draw) if draw else None

    def report(self, error: Exception) -> None:
        if not isinstance(error, Printed):  # the text of a draw is not its value on a seeded tape either
            self.run.stop(error)


def _may_happen(probability: Real) -> bool:
    return probability.rational is None or probability.rational > 0


def _fingerprint(number: Node) -> Hashable:
    """A key that is the same on every run of a pure sampler. A stream of bounds is made anew, so it has none."""
    return None if number.traits & HAS_SOURCE else plain_key(number)


def lies_at(observation: Any) -> Callable[[Any], bool]:
    """The predicate that an atom of a model lies at an observation (Equation 2).

    An atom that moves with a continuous draw hits the observation on a null set of runs, and yet adds to the density of
    the data. No likelihood on the runs can express that, so it is refused.
    """
    judge = current_judge()

    def hits_by_chance(atom: Any, place: Any) -> bool:
        if isinstance(atom, tuple) and isinstance(place, tuple) and len(atom) == len(place):
            pairs = list(zip(atom, place, strict=True))
            fixed = [pair for pair in pairs if not hits_by_chance(*pair)]
            return len(fixed) < len(pairs) and all(part == other for part, other in fixed)
        moves = isinstance(atom, Real) and atom.has_variables and is_number(place)
        return moves and isinstance(judge, SymbolicTape) and judge.may_vanish(atom - place)

    def test(atom: Any) -> bool:
        if hits_by_chance(atom := canonical(atom), observation):
            raise BadInput(
                f"the model has an atom whose place depends on a continuous draw, and may be {observation!r}; "
                "give it a density, or a fixed place, as in `dirac(0) if x < 0 else ...`"
            )
        return bool(atom == observation)

    return test
