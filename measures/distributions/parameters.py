"""What a family asks of its parameters, as data, since a parameter that holds variables cannot be checked at once."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import attrs

from measures.measure import Measure
from measures.standard.coefficients import is_zero
from measures.summaries import Explicit
from spaces import Real
from spaces.exact.deciding import current_judge, rough_bounds
from spaces.exact.intervals import Interval
from spaces.exact.number import defined
from spaces.exact.refining import refine
from tte import DomainError

_TIE_PRECISION, _TIE_STEPS = 2048, 12
_ENTRIES_SHOWN = 6


class Condition(NamedTuple):
    """margin > 0, or margin ≥ 0 if not `strict`. The `demand` says in words what that asks of the `parameter`."""

    margin: Real
    strict: bool
    demand: str
    parameter: Real

    def error(self) -> DomainError:
        if self.parameter.has_variables:
            return DomainError(
                f"{self.demand}, but for some values of the draws or counts that it depends on, it is not"
            )
        return DomainError(f"{self.demand}, not {repr(self.parameter).removeprefix('Real(').removesuffix(')')}")

    def is_refuted(self) -> bool:
        """Whether a little work, with no comparison of variables, shows it false. An undecided tie passes."""
        margin = self.margin
        if margin.rational is not None:
            return margin.rational <= 0 if self.strict else margin.rational < 0
        if margin.has_variables or self._holds_on(rough_bounds(margin)):
            return False
        for known in islice(refine(margin, lambda _: None, _TIE_PRECISION), _TIE_STEPS):
            if self._holds_on(known):
                return False
            if known.hi <= 0 if self.strict else known.hi < 0:
                return True
        return False

    def _holds_on(self, known: Interval) -> bool:
        return known.lo > 0 if self.strict else known.lo >= 0


def positive(name: str, parameter: Real) -> Condition:
    return Condition(parameter, True, f"{name} must be positive", parameter)


def not_negative(name: str, parameter: Real) -> Condition:
    return Condition(parameter, False, f"{name} must be at least 0", parameter)


def at_most_one(name: str, parameter: Real) -> Condition:
    return Condition(1 - parameter, False, f"{name} must be at most 1", parameter)


class Family(Explicit):
    """A valuation whose formulas hold under conditions on its parameters."""

    def conditions(self) -> Iterable[Condition]:
        return ()

    def checked(self) -> Measure[Any]:
        """The measure, once its conditions have been checked: those with variables too, if the judge can fork."""
        for condition in self.conditions():
            if condition.is_refuted():
                raise condition.error()
        if (judge := current_judge()) and judge.checks_domains:
            for parameter in _numbers_in(attrs.astuple(self, recurse=False)):  # type: ignore[arg-type]
                defined(parameter)
            self.check_variables()
        return Measure(self)

    @cached_property
    def _open_conditions(self) -> list[Condition]:
        return [condition for condition in self.conditions() if condition.margin.has_variables]

    def check_variables(self) -> None:
        """Compare the conditions that hold variables. The judge proves them, or follows the bad branch to its error."""
        for condition in self._open_conditions:
            if condition.margin <= 0 if condition.strict else condition.margin < 0:
                raise condition.error()


def _numbers_in(value: object) -> Iterator[Real]:
    if isinstance(value, tuple):
        for part in value:
            yield from _numbers_in(part)
    elif isinstance(value, Real):
        yield value


def weighs_nothing(weight: Real) -> bool:
    """Whether a weight is zero: plainly, or by one rough evaluation, as 0 / π is."""
    if weight.rational is not None or weight.traits:
        return is_zero(weight)
    return all(end.is_zero() for end in rough_bounds(weight))


def abridged(entries: Iterable[str], size: int) -> str:
    """The first few, since showing a number may take work."""
    more = [f"… {size - _ENTRIES_SHOWN} more"] if size > _ENTRIES_SHOWN else []
    return ", ".join([*islice(entries, _ENTRIES_SHOWN), *more])
