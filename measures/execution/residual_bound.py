"""Bounds on what the unfinished runs of a sampler may return, from running it for every tape at once.

Counts are variables too, so a sampler without an open loop has finitely many branches. A declared space covers the
results of any sampler. Nothing is concluded from the runs that have finished.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any, NoReturn, TypeVar

from flint import arb

from measures.integration.paths import Draw, extent
from measures.standard.laws import Continuous, Counting
from measures.tape import Tape
from measures.valuation import HasMoments
from spaces.exact.intervals import INFINITY, Interval, down, up
from spaces.exact.number import Real, real, variable
from spaces.symbolic.rational import as_rational_functions
from spaces.symbolic.signs import range_of
from spaces.symbolic.stand_ins import any_int
from spaces.symbolic.tracing import abandon, all_branches, assume, choose
from spaces.values import is_number
from tte import BadInput
from tte.errors import Rejected

Value = TypeVar("Value")
_MAX_POWER = 32


class EveryTape(Tape):
    """A tape for `branches`, which takes each choice every way. A declared space may stand for a result."""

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
    """A suggestion of the space to declare, guessed from some results."""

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


def mean_square_bound(
    sampler: Callable[[Tape], Any], function: Callable[[Any], Real], limit: int, is_wary: bool
) -> Real | None:
    """A bound on E f², from which Cauchy–Schwarz bounds the tail of E f.

    If f is a polynomial in the draws on each branch, then f² is at most that polynomial with its signs dropped, which
    is averaged over the last draw first. If `is_wary`, there is no bound while f may be undefined at some count.
    """

    def run() -> tuple[Real, list[tuple[Real, object]]]:
        value = function(sampler(tape := EveryTape([])))
        return (value, tape.draws) if tape.knows_the_law else abandon("an inner law may be weighed")

    if (found := all_branches(run, limit)) is None or (is_wary and found.undefined_at_counts):
        return None
    bounds = [_averaged(branch.value[0] ** 2, branch.value[1]) for branch in found.defined]
    known = [bound for bound in bounds if bound is not None]
    return sum(known, real(0)) if known and len(known) == len(bounds) else None


def _averaged(number: Real, draws: Sequence[tuple[Real, object]]) -> Real | None:
    """At least E |number|. A draw's moments may hold earlier draws."""
    for place in reversed(range(len(draws))):
        algebra = as_rational_functions([number], [draw for draw, _ in draws[: place + 1]])
        if algebra is None or algebra.divisors or algebra.ratios[0].top.total_degree() > _MAX_POWER:
            return None
        number = real(0)
        for powers, coefficient in algebra.ratios[0].top.terms():
            term = real(abs(coefficient))
            for index, (base, power) in enumerate(zip(algebra.generators, map(int, powers), strict=True)):
                size = _size(base, power, draws[place][1] if index == place else None) if power else real(1)
                if size is None:
                    return None
                term *= size
            number += term
    return None if number.has_variables else abs(number)


def _size(base: Real, power: int, law: object) -> Real | None:
    """At least |base|^power, or its mean if the law is given. An odd power is at most 1 plus the next one."""
    if not base.is_variable:
        values = range_of(base, lambda _: None)
        return real(values.magnitude.fmpq()) ** power if values.is_bounded else None
    odd = power % 2
    if law is None:
        return odd + base ** (power + odd)
    with suppress(BadInput):  # the moment does not exist
        moment = law.moment(power + odd) if isinstance(law, HasMoments) else None
        return None if moment is None else odd + moment
    return None
