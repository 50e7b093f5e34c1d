"""Predictive rules, P[X_(k+1) | X_1..k], and the small protocols by which a rule can supply its own posterior."""

from collections.abc import Callable, Iterator
from typing import Any, Protocol, TypeAlias, TypeVar, runtime_checkable

from attrs import define

from measures.measure import Measure
from measures.rules.history import History
from measures.valuation import Valuation
from spaces import Real
from spaces.exact.deciding import NotAValue
from tte import BadInput
from tte.budget import seconds_left, setting
from tte.gateway.calls import lines_allowed, usage_by
from tte.meter import fits_in, spend

__all__ = ["Rule", "SolvedRule"]

Value = TypeVar("Value")

_CALL_WORK, _MOST_WORK, _MOST_LINES = 200, 1 << 16, 1 << 18
_SLOW_IN_C = frozenset({"factorial", "comb", "perm"})
_LINEAR_IN_C = frozenset({"range", "arange", "linspace", "zeros", "ones", "full", "empty", "repeat", "tile"})

Rule: TypeAlias = Callable[[History[Value]], Measure[Value]]
"""A pure function from the observations so far to the law of the next one."""

TRACED_CALL, PLAIN_CALL = 1, 8
_WORK_PER_STEP = 512


@runtime_checkable
class SolvedRule(Protocol):
    """A rule that knows its own posterior, or part of it."""

    @property
    def is_exchangeable(self) -> bool:
        """Whether its author declares it so. It is tested all the same, unless it is one of the library's own."""

    def __call__(self, seen: History[Any], /) -> Measure[Any]: ...

    def solve(self, seen: History[Any], /) -> object:
        """The posterior after these data, as an object with any of the methods below. Raises on impossible data.

        `mass_law(event)` is the law of ν(event), and `sample(tape)` draws ν, as for any valuation. The protocols
        that follow add more. Whatever is missing, or declines with None, is found from the rule's predictions.
        """


@runtime_checkable
class HasParameter(Protocol):
    @property
    def has_parameter(self) -> bool:
        """Whether `sample` makes ν from finitely many draws, so that any question can be integrated over them."""


@runtime_checkable
class HasUnseenLaw(Protocol):
    def unseen_law(self) -> Valuation | None:
        """The law of the mass that ν gives to values that are not in the data."""


@runtime_checkable
class HasNewSpecies(Protocol):
    def new_species(self, draws: int, /) -> Real | None:
        """The expected number of distinct new values in this many more draws."""


def predict(rule: Rule[Value], seen: History[Value]) -> Measure[Value]:
    """The one place where a user's rule is called."""
    spend(_CALL_WORK)
    try:
        predictive = rule(seen)
    except Exception as error:
        error.add_note(f"The rule was called on {seen}.")
        if isinstance(error, NotAValue):
            error.add_note("To find ties, use seen.distinct(), seen.repeats() or seen.tally(), not a set or a Counter.")
        raise
    if not isinstance(predictive, Measure):
        raise BadInput(f"a rule must return a measure, such as bernoulli(p), but after {seen} it gave {predictive!r}")
    return predictive


def has_first_prediction(rule: Rule[Any]) -> bool:
    try:
        predict(rule, History())
    except (BadInput, ArithmeticError):
        return False
    return True


def is_affordable(rule: Rule[Any], seen: History[Any]) -> bool:
    """Whether a rule that looks inside its counts may be called on so long a history. It is tried, with little fuel.

    Nothing can count or interrupt a call into C, so the names that the rule uses set a limit too.
    """
    usage = usage_by(rule)
    if usage.has_variable_power or usage.names & _SLOW_IN_C:
        longest = 1 << 13
    else:
        longest = 1 << 22 if usage.repeats_a_list or usage.names & _LINEAR_IN_C else 1 << 61
    try:
        return seen.size <= longest and fits_in(
            _MOST_WORK, lambda: setting(lines_allowed, _MOST_LINES, lambda: predict(rule, seen))
        )
    except (RecursionError, OverflowError):
        return False


@define
class Pace:
    """A count of work, which ends a step at the same place on every machine."""

    _work: int = 0

    def after(self, work: int) -> Iterator[None]:
        """Count this much more work, and pause if that completes a step, or if the budget has ended."""
        self._work += work
        if self._work >= _WORK_PER_STEP or seconds_left() <= 0:
            yield
            self._work = 0
