"""A sampler with the maps and likelihoods that follow it, and what has been found of their runs."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property, reduce
from typing import Any, TypeVar

from measures.execution.estimates import Estimate, Masses, bracket, masses_of, with_more_digits
from measures.execution.exploration import A_MASS, FIRST_DIGITS, Exploration, Reweighted, Reweighting, Runs
from measures.execution.residual_bound import EveryTape, mean_square_bound, space_advice
from measures.integration.paths import Dimension
from measures.tape import Tape
from measures.valuation import Likelihood
from spaces import Real, real
from spaces.exact.intervals import NONNEGATIVE, ONE, UNIT, Interval
from spaces.exact.number import somewhere_in, streamed
from spaces.symbolic.stand_ins import any_point
from spaces.symbolic.tracing import Branch, Branches, all_branches
from tte.space import Space

Value = TypeVar("Value")

_FEWEST_BRANCHES, _MOST_BRANCHES = 16, 1024


class PathTree:
    """The explored runs of one law, which all queries on that law share."""

    def __init__(
        self,
        sampler: Callable[[Tape], Any],
        before: "PathTree | None" = None,
        step: Reweighting | None = None,
        digits: int = FIRST_DIGITS,
        space: Space[Any, Any] | None = None,
    ) -> None:
        self.sampler, self.digits, self._before = sampler, digits, before
        self.space = space
        """Declared for the results of the sampler, or of the last step."""

        self.steps: Sequence[Reweighting] = (*before.steps, step) if before and step else ()
        self.exploration: Exploration[Any] = (
            Reweighted(before.exploration, step, digits) if before and step else self.explore_afresh()
        )
        self._runs: Exploration[Any] = before._runs if before else self.exploration
        self._masses: dict[int, Masses] = {}
        self._with_digits = {digits: self}

    def then(self, step: Reweighting, space: Space[Any, Any] | None = None) -> "PathTree":
        """The law after one more step. It goes on from this one's exploration."""
        return PathTree(self.sampler, self, step, space=space)

    def with_digits(self, digits: int) -> "PathTree":
        """The same law, with its likelihoods cut off later, if they have to be."""
        if digits not in self._with_digits:
            if self._before:
                twin = PathTree(self.sampler, self._before.with_digits(digits), self.steps[-1], digits, self.space)
            else:
                twin = copy(self)
                twin.digits = digits
            self._with_digits[digits] = twin
        return self._with_digits[digits]

    def explore_afresh(self) -> Exploration[Any]:
        """A new exploration with variables of its own, as each of several draws from one law needs."""
        runs: Exploration[Any] = Runs(self.sampler)
        return reduce(Reweighted, self.steps, runs)

    @property
    def runs(self) -> int:
        """The number of runs so far: of the sampler, or of the last step if those are more."""
        return max(self._runs.runs, self.exploration.runs)

    @property
    def is_being_explored(self) -> bool:
        """Whether its sampler is running, so that a draw from this law is a recursive call."""
        return self._runs.is_running

    def masses_after(self, stages: int) -> Masses:
        if stages not in self._masses:
            found = masses_of(self.exploration.stages[:stages])
            is_void = found.is_settled and self._before and self._before._has_ruled_out(found.dimension)
            self._masses[stages] = Masses(real(0), real(0), found.dimension) if is_void else found
        return self._masses[stages]

    def _has_ruled_out(self, dimension: Dimension) -> bool:
        """Whether the runs that later come to this dimension have no mass here, as others use fewer densities."""
        units = [step.unit for step in self.steps if step.ceiling]
        if not units or dimension < units[-1]:
            return False
        own = self.masses_after(len(self.exploration.stages))
        return own.is_settled and own.proviso.rational == 0 and dimension >= own.dimension + units[-1]

    @cached_property
    def evidence(self) -> Real:
        """The mass of all the runs, as weighed: the denominator of Equations 1 and 2."""

        def attempt(digits: int) -> tuple[Exploration[Any], Callable[[], Estimate]]:
            law = self.with_digits(digits)
            return law.exploration, law._bracket_evidence

        return streamed(lambda aim: with_more_digits(attempt, aim), NONNEGATIVE)

    def _bracket_evidence(self) -> Estimate:
        stages = self.exploration.stages
        return bracket(self.masses_after(len(stages)), None, UNIT, stages[-1].trouble)

    def any_result(self, tape: EveryTape) -> Any:
        """A value that, under `branches`, stands for every result, and perhaps more: likelihoods are passed over."""
        if self.space is not None:
            if tape.passed_over is None:
                return any_point(self.space)
            tape.passed_over.append(self.space)
        return self.steps[-1].image(self._before.any_result(tape)) if self._before else self.sampler(tape)

    def _branch_limit(self) -> int:
        """The branches allowed to a proof about all runs, which may cost about as much as exploring has."""
        return min(max(_FEWEST_BRANCHES, 1 << 2 * (self._runs.runs.bit_length() // 2)), _MOST_BRANCHES)

    def on_every_result(self, function: Callable[[Any], Value]) -> Callable[[], list[Branch[Value]] | None]:
        """The branches of a function on all results, if those have been found. Later calls may look harder."""
        found: dict[int, Branches[Value] | None] = {}
        met_a_space: list[object] = []

        def search(limit: int, trusts_spaces: bool) -> Branches[Value] | None:
            both = all_branches(
                lambda: function(self.any_result(EveryTape(None if trusts_spaces else met_a_space))), limit
            )
            return both if both and both.defined else None

        def so_far() -> list[Branch[Value]] | None:
            if not any(found.values()) and (limit := self._branch_limit()) not in found:
                found[limit] = search(limit, False) or (search(max(limit, 64), True) if met_a_space else None)
            both = next(filter(None, found.values()), None)
            return both.defined if both and not (both.undefined_at_counts and self._may_yet_fail()) else None

        return so_far

    def _may_yet_fail(self) -> bool:
        """Whether to keep exploring for a run that raises, where a function seems undefined at some count."""
        return self._runs.runs < _MOST_BRANCHES and not (
            self._runs.stages and self._runs.stages[-1].rest_priority < -64
        )

    @cached_property
    def advice(self) -> str:
        """The explanation for the user of why nothing is known of a function on the unfinished runs."""
        if self.on_every_result(lambda result: None)():
            return (
                "the function could not be run on a stand-in for all results: it may only compare them and do "
                "arithmetic, and not index, hash or print them, or test their class"
            )
        return space_advice([x.value for stage in self._runs.stages[:8] for x in stage.finished if not x.recording])

    def _after_the_maps(self, value: Any) -> Any:
        return reduce(lambda value, step: step.image(value), self.steps, value)

    def weighed_square(self, function: Callable[[Any], Real], dimension: Dimension) -> Real | None:
        """At least the integral of the function's square over all runs, as weighed in this dimension."""
        ceilings = [(step.ceiling() or A_MASS, step.unit) for step in self.steps if step.ceiling]
        if sum(ceiling.dimension * unit for ceiling, unit in ceilings) != dimension:
            return None
        square = mean_square_bound(
            self.sampler, lambda x: function(self._after_the_maps(x)), self._branch_limit(), self._may_yet_fail()
        )
        return None if square is None else math.prod((ceiling.value for ceiling, _ in ceilings), start=square)

    def ceiling(self, likelihood: Callable[[Any], Likelihood], of_data: bool = True) -> Callable[[], Likelihood | None]:
        """A bound on the likelihood of any result, in the least dimension that is possible, once one is found.

        A likelihood `of_data` is at most 1 in dimension 0. Any other may be huge there, and is taken so until then.
        """
        covering = self.on_every_result(likelihood)

        def ceiling() -> Likelihood | None:
            if (found := covering()) is None:
                return None if of_data else Likelihood(somewhere_in(NONNEGATIVE), 0)
            cases = [case for case in found if case.value.value.rational != 0]
            least = min((case.value.dimension for case in cases), default=0)
            top = max((x.range_of(x.value.value).hi for x in cases if x.value.dimension == least), default=ONE)
            if of_data and least == 0 and not top < 1:
                return A_MASS
            return Likelihood(somewhere_in(Interval(top, top) if top.is_finite() else NONNEGATIVE), least)

        return ceiling
