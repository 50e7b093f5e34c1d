"""One run of a sampler along one path.

A path is the set of answers that its tape has given. Running it again replays them. At a new question the run
forks: it goes on with the likeliest answer, and leaves the others as paths for later.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from measures.execution.outcomes import Staged
from measures.integration.paths import Draw, Spline, SymbolicPath
from measures.tape import Tape
from spaces.exact.graph import Symbol
from tte import BadInput
from tte.errors import Impure

_DESCENT = 24  # a run pauses once it is 2^24 times lighter than at its start
DEFERRAL = _DESCENT + 1  # on the rank of a run that is about to become much harder to integrate
_TOLL = 0.005  # on the rank, for each answer: so a run that draws forever and never forks pauses too


class Path(NamedTuple):
    program: Callable[[Tape], Any]
    answers: dict[Hashable, Any]
    weight: SymbolicPath
    rank: float
    pending: Sequence[SymbolicPath] | None = None
    """The last answer was "one of these later options", and these weigh at least as much as all of them."""

    def upper_weights(self) -> list[SymbolicPath]:
        if self.pending is None:
            return [self.weight]
        return [joined for option in self.pending if (joined := self.weight.joined(option))]


class Option(NamedTuple):
    answer: Any
    weight: SymbolicPath
    rank: float
    pending: Sequence[SymbolicPath] | None = None


class Pause(BaseException):
    """Ends a run that is to be taken up later. Not an `Exception`, so that a user's handler lets it through."""


class Run:
    def __init__(self, path: Path, outer_draws: Mapping[Symbol, Draw | Spline]) -> None:
        self.program, answers, self.weight, self.rank, self.pending = path
        self.answers = answers.copy()
        self.outer_draws = outer_draws
        self.floor = self.rank - _DESCENT
        self.forks: list[Path] = []
        self.is_whole = True
        self.is_lazy = False  # whether anything that it made may read the tape later
        self.attempts = 0  # how many inner samplers it is inside of, which try again after a rejection
        self.stopped: BaseException | None = None  # kept here too, in case the sampler swallows it
        self.awaited: Staged | None = None

    def stop(self, signal: BaseException) -> BaseException:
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
        chosen = max(options, key=lambda option: option.rank, default=None)
        for answer, weight, rank, pending in (option for option in options if option is not chosen):
            self.forks.append(Path(self.program, {**self.answers, address: (question, answer)}, weight, rank, pending))
        if chosen is None:
            self.rank = -float("inf")
            raise self.stop(Pause())
        answer, self.weight, rank, self.pending = chosen
        self.answers[address] = question, answer
        self.rank = rank - _TOLL
        if self.rank < self.floor:
            raise self.pause()
        return answer

    def weigh(self, address: Hashable, weight: SymbolicPath) -> None:
        """Unlike a fork, this never pauses: the weight of an unfinished run must not hold the factor yet."""
        self.weight, self.answers[address] = weight, ("weigh", True)

    def pause(self, awaited: Staged | None = None) -> BaseException:
        self.forks.append(Path(self.program, self.answers, self.weight, self.rank, self.pending))
        self.awaited = awaited
        return self.stop(Pause())


def impure(difference: str) -> Impure:
    return Impure(f"the sampler is not pure: run again on the same tape, {difference}")
