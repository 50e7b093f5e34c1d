"""What a function does on *every* argument: run on variables that have no law, it forks at each comparison."""

from collections.abc import Callable, Hashable
from typing import Any, Generic, NamedTuple, NoReturn, TypeVar

from measures.integration.integral import Guard
from measures.integration.linear import affine_form
from measures.integration.signs import range_of
from measures.valuation import Likelihood
from spaces import Real, real
from spaces.exact.deciding import judged_by, noticed, rough_bounds
from spaces.exact.graph import Node, shape_of
from spaces.exact.intervals import INFINITY, MINUS_INFINITY, WHOLE_LINE, Interval
from spaces.exact.number import as_real, substitute, variable
from tte import DomainError

Value = TypeVar("Value")


class Branch(NamedTuple, Generic[Value]):
    guards: tuple[Guard, ...]
    value: Value
    box: dict[int, Interval]
    """By `id`, closed ranges that the guards imply for the variables."""

    def range_of(self, number: Real) -> Interval:
        return range_of(number, lambda node: self.box.get(id(node)))


class _Abandoned(BaseException):
    pass


class _Forking:
    def __init__(self, script: list[bool], limit: int) -> None:
        self.script, self.limit = script, limit
        self.guards: list[Guard] = []
        self.box: dict[int, Interval] = {}
        self.signs: dict[Hashable, bool] = {}
        self.is_abandoned = False

    def is_positive(self, margin: Node) -> bool:
        shape, number = shape_of(margin), as_real(margin)
        if shape not in self.signs:
            lo, hi = range_of(number, lambda node: self.box.get(id(node)))
            self.signs[shape] = lo > 0 if lo > 0 or hi <= 0 else self._fork(number)
        return self.signs[shape]

    def _fork(self, margin: Real) -> bool:
        if len(self.guards) == self.limit:
            self.is_abandoned = True
            raise _Abandoned
        verdict = len(self.guards) >= len(self.script) or self.script[len(self.guards)]
        self.guards.append(Guard(margin if verdict else -margin, verdict))
        form = affine_form(self.guards[-1].margin)
        if form and len(form.coefficients) == 1:
            ((key, slope),) = form.coefficients.items()
            sign, known = rough_bounds(slope), self.box.get(key, WHOLE_LINE)
            if sign.excludes_zero:
                cut = rough_bounds(-form.constant / slope)
                self.box[key] = known.meet(
                    Interval(cut.lo, INFINITY) if sign.lo > 0 else Interval(MINUS_INFINITY, cut.hi)
                )
                if self.box[key].lo > self.box[key].hi:
                    raise DomainError("no argument takes this branch")
        return verdict

    def notice(self, error: Exception) -> None:
        self.is_abandoned = True


def abandon(reason: str) -> NoReturn:
    """End the search for branches that is under way, even if the function catches errors."""
    raise noticed(TypeError(reason))


class _Standing:
    """A judge for whom each variable stands for one known number."""

    def __init__(self) -> None:
        self._values: list[tuple[Real, Real]] = []

    def disguised(self, value: Any) -> Any:
        if type(value) is int:
            self._values.append((variable(), real(value)))
            return self._values[-1][0]
        return tuple(map(self.disguised, value)) if type(value) is tuple else value

    def revealed(self, number: Real) -> Real:
        return substitute([number], self._values)[0]

    def is_positive(self, margin: Node) -> bool:
        return self.revealed(as_real(margin)) > 0

    def notice(self, error: Exception) -> None:
        pass


def sees_through_variables(function: Callable[[Any], Any], example: Any) -> bool:
    """Whether it tells a variable from the `int` that it stands for, as `isinstance` and `str` do without a trace."""

    def number_at(argument: Any) -> Real:
        result = function(argument)
        return result.value if isinstance(result, Likelihood) else real(result)

    judge = _Standing()
    try:
        plain = judged_by(None, lambda: number_at(example))
        traced = judge.revealed(judged_by(judge, lambda: number_at(judge.disguised(example))))
        return rough_bounds(abs(plain - traced) - (abs(plain) + 1) / 10**9).lo > 0  # an `int` may divide to a float
    except Exception:  # which is no evidence
        return False


def branches(function: Callable[[], Value], limit: int = 64) -> list[Branch[Value]] | None:
    """Every branch of a function that closes over variables, but those on which it is undefined (`DomainError`).

    None if there are more than `limit`, or if the function does not work on variables.
    """
    found: list[Branch[Value]] = []
    scripts: list[list[bool]] = [[]]
    for _ in range(limit):
        judge = _Forking(scripts.pop(), limit)
        try:
            value = judged_by(judge, function)
            found.append(Branch(tuple(judge.guards), value, judge.box))
        except DomainError:
            pass
        except (_Abandoned, Exception):  # which may be due to the variables, and not befall any number
            return None
        if judge.is_abandoned:
            return None
        taken = [guard.strict for guard in judge.guards]
        scripts += ([*taken[:depth], False] for depth in range(len(judge.script), len(taken)))
        if not scripts:
            return found or None
    return None
