"""The tape on which a sampler runs for all bits at once: a draw is a variable, and a comparison forks the run."""

import operator
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from measures.execution.outcomes import Outcome, Staged, plain_key, rank_of
from measures.execution.runs import DEFERRAL, Option, Run
from measures.integration.paths import CERTAIN, Dimension, Draw, Spline, SymbolicPath, extent
from measures.standard.laws import Continuous, Counting
from measures.tape import Tape
from spaces import Real, real
from spaces.exact.deciding import Judge, Printed, judged_by
from spaces.exact.graph import HAS_SOURCE, Node, Symbol, shape_of, symbol_of, variables_of
from spaces.exact.intervals import WHOLE_LINE, Interval
from spaces.exact.number import as_real, streamed, variable
from spaces.exact.sources import Aim, Bounds
from spaces.symbolic.affine import affine_form
from spaces.symbolic.guards import Guard
from spaces.symbolic.signs import holds_on_some_box, range_of, sure_sign
from tte.errors import Rejected

Value = TypeVar("Value")

_HALF = real(0.5)
_COUNTS_AT_ONCE = 8
_EASY_DRAWS = 2


class _CountRange(NamedTuple):
    """A count in this range, which is still to be narrowed. `rank` is that of the path before the draw."""

    start: int
    stop: int | None
    rank: float


class _Later(NamedTuple):
    """An outcome of this stage or a later one."""

    source: Staged
    stage: int
    rank: float


class SymbolicTape(Tape, Judge):
    """Also the judge of the comparisons that its run makes."""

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
            weight = run.weight.times(_HALF)
            answer = run.fork(address, "bit", [Option(0, weight, run.rank - 1), Option(1, weight, run.rank - 1)])
        return answer

    def choose(self, probabilities: Sequence[Real]) -> int:
        run, address = self.run, self._next_address()
        question = tuple([p.rational if p.rational is not None else _fingerprint(p) for p in probabilities])
        answer: int | None = run.recall(address, question)
        if answer is None:
            options = [self._option(index, p, run.rank) for index, p in enumerate(probabilities) if _may_happen(p)]
            answer = run.fork(address, question, options)
        return answer

    def _option(self, answer: int, probability: Real, rank: float) -> Option:
        return Option(answer, self.run.weight.times(probability), rank + rank_of(probability))

    def count(self, law: Counting) -> int:
        run, address, question = self.run, self._next_address(), _fingerprint(law.probability_of(0))
        answer = run.recall(address, question)
        if answer is None:
            answer = _CountRange(0, None, run.rank)
        while isinstance(answer, _CountRange):
            answer = run.fork(address, question, list(self._narrowed(law, *answer)))
        return int(answer)

    def _narrowed(self, law: Counting, start: int, stop: int | None, rank: float) -> Iterator[Option]:
        """Single counts from a short range, and two halves from a long one, so that a far centre is found quickly."""
        middle = 2 * start + _COUNTS_AT_ONCE if stop is None else (start + stop) // 2
        for low, high in ((start, middle), (middle, stop)):
            if high is not None and high - low <= _COUNTS_AT_ONCE:
                for k in range(low, high):
                    if _may_happen(probability := law.probability_of(k)):
                        # With a random parameter the masses are unknown, and small counts must still come first.
                        yield self._option(k, probability, rank - k * probability.has_variables)
            elif _may_happen(mass := law.probability_from(low) - (0 if high is None else law.probability_from(high))):
                guess = rank + rank_of(mass) - low * mass.has_variables
                yield Option(_CountRange(low, high, rank), self.run.weight, guess, [CERTAIN.times(mass)])

    def number(self, law: Continuous) -> Real:
        run, address = self.run, self._next_address()
        answer: Real | None = run.recall(address, type(law))
        if answer is None:
            draw = Draw(variable(), law, *law.support)
            answer = run.fork(address, type(law), [Option(draw.variable, run.weight.with_draw(draw), run.rank)])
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
        """The last thing that a run does."""
        run, address = self.run, self._next_address()
        run.is_whole = False
        if run.recall(address, "weigh") is None:
            if factor.rational == 0:
                run.fork(address, "weigh", [])
            run.weigh(address, run.weight.times(factor, dimension))

    def defer(self) -> None:
        run, address = self.run, self._next_address()
        if run.recall(address, "defer") is None:
            run.fork(address, "defer", [Option(True, run.weight, run.rank)])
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
        """The same result in every replay. The comparisons that the work makes take no places on this tape."""
        run, address = self.run, self._next_address()
        answer: tuple[Value] | None = run.recall(address, "once")
        if answer is None:
            answer = (judged_by(type(self)(run, address), work),)
            run.answers[address] = "once", answer
        return answer[0]

    def draws_so_far(self) -> Mapping[Symbol, Draw | Spline]:
        """With the ranges that they had when a run first came here. A replay starts with its narrower, final ones."""
        run, place = self.run, (self._namespace, self.position, "draws")
        run.answers[place] = draws = {**run.outer_draws, **run.weight.draws, **run.answers.get(place, {})}
        return draws

    def among(
        self, start: Callable[[], Staged], rescaled: Callable[[SymbolicPath], SymbolicPath | None] | None = None
    ) -> Any:
        """A value from a nested exploration. `rescaled` normalises its weights, and so hides its rejections."""
        run, address = self.run, self._next_address()
        answer = run.recall(address, "among")
        if answer is None:
            answer = run.fork(address, "among", [Option(_Later(start(), 0, run.rank), run.weight, run.rank, [CERTAIN])])
        while isinstance(answer, _Later):
            source, index, rank = answer
            if index == len(source.stages):
                raise run.pause(source)  # which also freezes this frame, whose variables the nested program may read
            stage, scale = source.stages[index], rescaled or (lambda weight: weight)
            run.is_whole &= stage.is_whole or rescaled is not None
            options = [
                Option(outcome, weight, rank + outcome.rank)
                for outcome in stage.finished
                if (scaled := scale(outcome.weight)) and (weight := run.weight.joined(scaled))
            ]
            if stage.rest:
                rest = [scaled for weight in stage.rest if (scaled := scale(weight))]
                later = _Later(source, index + 1, rank)
                options.append(Option(later, run.weight, rank + stage.rest_rank, rest))
            answer = run.fork(address, "among", options)
        return self.value_of(answer)

    def value_of(self, outcome: Outcome) -> Any:
        """For an outcome whose weight the run already carries."""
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
                    run.fork((address,), "defer", [Option(True, run.weight, run.rank - DEFERRAL)])
                verdict = run.fork(address, question, sides)
            self._signs[shape] = verdict
        return verdict

    def _sides(self, margin: Real) -> list[Option]:
        run, weight = self.run, self.run.weight
        sides = weight.split(margin)
        if run.weight is not weight:  # placing the cut read digits from the tape
            return self._sides(margin)
        if sides is None:
            verdict = weight.verdict_on(margin)
            verdict = sure_sign(margin, self._extent) if verdict is None else verdict
            if verdict is not None:
                return [Option(verdict, weight, run.rank)]
            sides = weight.with_guard(Guard(margin, True)), weight.with_guard(Guard(-margin, False))
        rank = run.rank - all(sides)
        return [Option(verdict, side, rank) for verdict, side in zip((True, False), sides, strict=True) if side]

    def in_doubt(self, conditions: Sequence[tuple[Node, bool]]) -> list[int]:
        """Those that are seen to fail on some box. A guard for any other would only slow the integrator down."""

        def fails_somewhere(margin: Node, is_strict: bool) -> bool:
            return holds_on_some_box([Guard(-as_real(margin), not is_strict), *self.run.weight.guards], self._extent)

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
        return self.run.weight.draws.get(symbol_of(node)) or self.run.outer_draws.get(symbol_of(node))

    def _extent(self, node: Node) -> Interval | None:
        draw = self._draw_of(node)
        return extent(draw) if draw else None

    def notice(self, error: Exception) -> None:
        if not isinstance(error, Printed):  # the text of a draw is not its value on a seeded tape either
            self.run.stop(error)


def _may_happen(probability: Real) -> bool:
    return probability.rational is None or probability.rational > 0


def _fingerprint(number: Node) -> Hashable:
    """The same on every run of a pure sampler. A stream of bounds is made anew each time, so it has none."""
    return None if number.traits & HAS_SOURCE else plain_key(number)
