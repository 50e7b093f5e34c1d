"""A sampler, the maps and weights that follow it, and what has been found of their runs. Queries share all that."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property, reduce
from typing import Any, TypeVar

from measures.integration.branches import Branch
from measures.integration.continuing import FIRST_DIGITS, Continuation, Continued
from measures.integration.estimates import Bracket, Tally, bracket, tally, with_more_digits
from measures.integration.exploration import Exploration, Runs
from measures.integration.squares import mean_square_bound
from measures.integration.unknowns import on_any_result, tells_variables_apart
from measures.integration.weights import Dimension
from measures.tape import Tape
from measures.valuation import Likelihood
from spaces import Real, real
from spaces.exact.intervals import NONNEGATIVE, UNIT, Interval
from spaces.exact.number import somewhere_in, streamed
from spaces.values import canonical

Value = TypeVar("Value")


class Explored:
    def __init__(
        self,
        sampler: Callable[[Tape], Any],
        before: "Explored | None" = None,
        step: Continuation | None = None,
        digits: int = FIRST_DIGITS,
    ) -> None:
        self.sampler, self.digits, self._before = sampler, digits, before
        self.steps: Sequence[Continuation] = (*before.steps, step) if before and step else ()
        self.exploration: Exploration[Any] = (
            Continued(before.exploration, step, digits) if before and step else self.explore_afresh()
        )
        self._runs: Exploration[Any] = before._runs if before else self.exploration
        self._tallies: dict[int, Tally] = {}
        self._with_digits = {digits: self}

    def then(self, step: Continuation) -> "Explored":
        return Explored(self.sampler, self, step)

    def with_digits(self, digits: int) -> "Explored":
        """The same law, with its likelihoods cut off later, if they have to be."""
        if digits not in self._with_digits:
            if self._before:
                twin = Explored(self.sampler, self._before.with_digits(digits), self.steps[-1], digits)
            else:
                twin = copy(self)
                twin.digits = digits
            self._with_digits[digits] = twin
        return self._with_digits[digits]

    def explore_afresh(self) -> Exploration[Any]:
        """With variables of its own, as each of several draws from one law needs."""
        runs: Exploration[Any] = Runs(self.sampler)
        return reduce(Continued, self.steps, runs)

    @property
    def is_being_explored(self) -> bool:
        """So whoever draws from it now is its own sampler."""
        return self._runs.is_running

    def tally_after(self, stages: int) -> Tally:
        if stages not in self._tallies:
            found = tally(self.exploration.stages[:stages])
            is_void = found.is_settled and self._before and self._before._has_ruled_out(found.dimension)
            self._tallies[stages] = Tally(real(0), real(0), found.dimension) if is_void else found
        return self._tallies[stages]

    def _has_ruled_out(self, dimension: Dimension) -> bool:
        """Whether the runs that later come to this dimension have no mass here, as others use fewer densities."""
        units = [step.unit for step in self.steps if step.ceiling]
        if not units or dimension < units[-1]:
            return False
        own = self.tally_after(len(self.exploration.stages))
        return own.is_settled and own.doubt.rational == 0 and dimension >= own.dimension + units[-1]

    @cached_property
    def evidence(self) -> Real:
        """The mass of all the runs, as weighed: the denominator of Equations 1 and 2."""

        def attempt(digits: int) -> tuple[Exploration[Any], Callable[[], Bracket]]:
            law = self.with_digits(digits)
            return law.exploration, law._bracket_evidence

        return streamed(lambda aim: with_more_digits(attempt, aim), NONNEGATIVE)

    def _bracket_evidence(self) -> Bracket:
        stages = self.exploration.stages
        return bracket(self.tally_after(len(stages)), None, UNIT, stages[-1].trouble)

    def on_any_result(self, function: Callable[[Any], Value]) -> list[Branch[Value]] | None:
        return on_any_result(lambda value: function(self._after_the_maps(value)), self._examples())

    def _examples(self) -> list[Any]:
        return [outcome.recording or outcome.value for stage in self._runs.stages for outcome in stage.finished]

    def _after_the_maps(self, value: Any) -> Any:
        return reduce(lambda value, step: step.image(value), self.steps, value)

    def weighed_square(self, function: Callable[[Any], Real], dimension: Dimension) -> Real | None:
        """At least the integral of the function's square over all runs, as weighed in this dimension."""
        ceilings = [step.ceiling() for step in self.steps if step.ceiling]
        units = (step.unit for step in self.steps if step.ceiling)
        least = sum(ceiling.dimension * unit for ceiling, unit in zip(ceilings, units, strict=True))
        if least != dimension or tells_variables_apart(lambda x: function(self._after_the_maps(x)), self._examples()):
            return None
        square = mean_square_bound(self.sampler, lambda value: function(self._after_the_maps(canonical(value))))
        return None if square is None else math.prod((ceiling.value for ceiling in ceilings), start=square)

    def ceiling(self, likelihood: Callable[[Any], Likelihood]) -> Likelihood:
        """A bound on the likelihood of an unfinished result. Failing all else, a mass is at most 1."""
        cases = [case for case in self.on_any_result(likelihood) or () if case.value.value.rational != 0]
        if not cases:
            return Likelihood(real(1), 0)
        least = min(case.value.dimension for case in cases)
        top = max(case.range_of(case.value.value).hi for case in cases if case.value.dimension == least)
        if least == 0 and not top < 1:
            return Likelihood(real(1), 0)
        return Likelihood(somewhere_in(Interval(top, top) if top.is_finite() else NONNEGATIVE), least)
