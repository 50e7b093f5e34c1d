"""Running a sampler for every tape at once, which bounds what its unfinished runs may return.

Counts are variables too, so a sampler without an open loop has finitely many branches. A declared space covers the
results of any sampler. Nothing is concluded from the runs that have finished.
"""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, NoReturn, TypeVar

from flint import arb

from measures.integration.paths import Draw, extent
from measures.standard.laws import Continuous, Counting
from measures.tape import Tape
from spaces.exact.intervals import INFINITY, Interval, down, up
from spaces.exact.number import Real, real, variable
from spaces.symbolic.stand_ins import any_int
from spaces.symbolic.tracing import abandon, assume, choose
from spaces.values import is_number
from tte.errors import Rejected

Value = TypeVar("Value")


class EveryTape(Tape):
    """Under `branches`: it takes each discrete choice every way. A declared space may stand for a result."""

    def __init__(self, passed_over: list[object] | None) -> None:
        self.passed_over = passed_over
        """The declared spaces that were not made use of, or None if they are to be."""

        self.draws: list[tuple[Real, object]] = []
        self.knows_the_law = True
        """Whether the result's law is that of the `draws`: not so once an inner law is drawn from."""

    def bit(self) -> int:
        return choose(2)

    def choose(self, probabilities: Sequence[Real]) -> int:
        possible = [index for index, probability in enumerate(probabilities) if real(probability).rational != 0]
        return possible[choose(len(possible))]

    def number(self, law: Continuous) -> Real:
        self.draws.append((assume(variable(), extent(Draw(real(0), law, *law.support))), law))
        return self.draws[-1][0]

    def count(self, law: Counting) -> Any:
        start, stop = getattr(law, "extent", (0, None))
        count = any_int(Interval(down(arb(start)), INFINITY if stop is None else up(arb(stop - 1))))
        self.draws.append((count.number, law))
        return count

    def require(self, condition: bool) -> None:
        if not condition:
            raise Rejected("this run broke a `require`")

    def split(self) -> NoReturn:
        abandon("what is read lazily has no bound")

    def part(self, index: int) -> NoReturn:
        self.split()


def space_advice(results: Sequence[Any]) -> str:
    """What to declare, going by some results. It is only advice, so a guess does no harm."""

    def spelled(values: Sequence[Any]) -> str:
        if values and all(isinstance(value, tuple) and len(value) == len(values[0]) for value in values):
            return f"spaces.product({', '.join(map(spelled, zip(*values, strict=True)))})"
        if not all(map(is_number, values)):
            return "finite([...])"
        if not values or not all(isinstance(value, Integral) for value in values):
            return "REALS"
        return "NATURALS" if min(values) >= 0 else "INTEGERS"

    return (
        "nothing is known of the results of unfinished runs, unless their space is declared: "
        f"if it holds them all, write distribution_of(sampler, space={spelled(results)})"
    )
