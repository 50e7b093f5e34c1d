"""What a function does on *every* argument: run on variables that have no law, it forks at each comparison."""

from collections.abc import Callable, Hashable
from typing import Generic, NamedTuple, TypeVar

from measures.integration.integral import Guard
from measures.integration.linear import affine_form
from measures.integration.signs import range_of
from spaces import Real
from spaces.exact.deciding import NotAValue, judged_by, rough_bounds
from spaces.exact.graph import Node, shape_of
from spaces.exact.intervals import INFINITY, MINUS_INFINITY, WHOLE_LINE, Interval
from spaces.exact.number import as_real
from tte import BadInput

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
            if sign.lo > 0 or sign.hi < 0:
                cut = rough_bounds(-form.constant / slope)
                self.box[key] = known.meet(
                    Interval(cut.lo, INFINITY) if sign.lo > 0 else Interval(MINUS_INFINITY, cut.hi)
                )
                if self.box[key].lo > self.box[key].hi:
                    raise BadInput("no argument takes this branch")
        return verdict

    def notice(self, error: Exception) -> None:
        self.is_abandoned = True


def branches(function: Callable[[], Value], limit: int = 64) -> list[Branch[Value]] | None:
    """Every branch of a function that closes over variables, but those that refuse their argument with `BadInput`.

    None if there are more than `limit`, or if the function does not work on variables.
    """
    found: list[Branch[Value]] = []
    scripts: list[list[bool]] = [[]]
    for _ in range(limit):
        judge = _Forking(scripts.pop(), limit)
        try:
            value = judged_by(judge, function)
            found.append(Branch(tuple(judge.guards), value, judge.box))
        except (_Abandoned, Exception) as error:
            if isinstance(error, NotAValue) or not isinstance(error, BadInput):
                return None
        if judge.is_abandoned:
            return None
        taken = [guard.strict for guard in judge.guards]
        scripts += ([*taken[:depth], False] for depth in range(len(judge.script), len(taken)))
        if not scripts:
            return found or None
    return None
