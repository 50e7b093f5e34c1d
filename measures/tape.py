"""The source of randomness of a computable random variable (Definition 5): a tape of fair bits."""

import random
from collections.abc import Callable, Sequence
from itertools import accumulate, count
from typing import Protocol, TypeVar

from flint import arb

from measures.standard_laws import Continuous, Counting
from spaces import Real
from spaces.exact.intervals import UNIT, WHOLE_LINE, Interval
from spaces.exact.number import streamed
from spaces.exact.sources import Bounds
from tte import TTEError

__all__ = ["Rejected", "Tape"]

Value = TypeVar("Value")
Value_co = TypeVar("Value_co", covariant=True)
State = TypeVar("State")


class Rejected(TTEError):
    """The run broke a `require`, so it has no result."""


class Drawable(Protocol[Value_co]):
    def sample_on(self, tape: "Tape", /) -> Value_co: ...


class Step(Protocol[State]):
    def __call__(self, tape: "Tape", state: State, /) -> State: ...


class Tape:
    """A sampler is a pure function of a tape. A seed fixes every bit, and so the sample."""

    def __init__(self, seed: int | str | None = None) -> None:
        self._seed = random.SystemRandom().getrandbits(128) if seed is None else seed
        self._bits = random.Random(str(self._seed))
        self._splits = count()

    def bit(self) -> int:
        return self._bits.getrandbits(1)

    def draw(self, measure: Drawable[Value]) -> Value:
        """A value with the given law, independent of all else."""
        return measure.sample_on(self)

    def require(self, condition: bool) -> None:
        """Keep only the runs in which the condition holds."""
        if not condition:
            raise Rejected("this run broke a `require`")

    def iterate(self, step: Step[State], start: State, *, until: Callable[[State], bool]) -> State:
        """A loop whose state is in sight, so that runs which reach equal states are integrated once."""
        state = start
        while not until(state):
            state = step(self, state)
        return state

    def split(self) -> "Tape":
        """An independent tape, which may still be read after the sampler has returned."""
        return self.part(-1 - next(self._splits))

    def part(self, index: int) -> "Tape":
        """Footnote 5: the index-th of infinitely many independent tapes, from its start, the same at each call."""
        return Tape(f"{self._seed}/{index}")

    def lazy(self, bounds: Callable[["Tape"], Bounds], known: Interval = WHOLE_LINE) -> Real:
        """A number whose stream of bounds reads more bits only as more digits are asked for."""
        source = self.split()
        return streamed(lambda aim: bounds(source.part(0)), known)

    def choose(self, probabilities: Sequence[Real]) -> int:
        """An index. The probabilities are not negative, and sum to 1."""
        level = self.lazy(_binary_digits, UNIT)
        totals = accumulate(probabilities[:-1])
        return next((index for index, total in enumerate(totals) if level < total), len(probabilities) - 1)

    def count(self, law: Counting) -> int:
        level = self.lazy(_binary_digits, UNIT)
        return next(k for k in count() if level > law.probability_from(k + 1))

    def number(self, law: Continuous) -> Real:
        return law.quantile(self.lazy(_binary_digits, UNIT))


def _binary_digits(tape: Tape) -> Bounds:
    """Example 3, with closed intervals, since a tape may end in all zeros or all ones."""
    digits = 0
    for length in count(1):
        digits = 2 * digits + tape.bit()
        yield Interval(arb((digits, -length)), arb((digits + 1, -length)))
