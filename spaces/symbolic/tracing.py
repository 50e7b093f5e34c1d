"""Tracing: a function is run on variables that have no law, to learn what it does on every argument.

`trace` follows one run, in which each comparison must be decided. `branches` follows both sides of each.
"""

from collections.abc import Callable, Hashable
from functools import partial
from typing import Generic, NamedTuple, NoReturn, TypeVar

from flint import arb
from more_itertools import consume

from spaces.exact.deciding import Judge, current_judge, judged_by, noticed, rough_bounds
from spaces.exact.graph import Node, Symbol, shape_of, symbol_of, variables_of
from spaces.exact.intervals import INFINITY, MINUS_INFINITY, WHOLE_LINE, Interval, down, negate
from spaces.exact.number import Real, as_real
from spaces.exact.precision import at_precision
from spaces.exact.primitives import NEGATE, SUBTRACT
from spaces.symbolic.affine import affine_form
from spaces.symbolic.signs import Guard, range_of
from tte import DomainError
from tte.budget import setting
from tte.errors import Rejected
from tte.gateway.bytecode import Usage
from tte.gateway.calls import onlooker

Value = TypeVar("Value")

_MOST_FORKS = 64  # in one run
_MOST_PROBES = 256


class Branch(NamedTuple, Generic[Value]):
    guards: tuple[Guard, ...]
    value: Value
    box: dict[Symbol, Interval]
    """Closed ranges that the guards imply for the variables."""

    def range_of(self, number: Real) -> Interval:
        """The range of a number on this branch. A guard that compares the number itself with another narrows it."""

        def bounds(node: Node) -> Interval:
            return range_of(as_real(node), lambda variable: self.box.get(symbol_of(variable)))

        known = bounds(number)
        for margin in (guard.margin for guard in self.guards):
            is_negated = margin.operation is NEGATE
            if (gap := margin.operands[0] if is_negated else margin).operation is SUBTRACT:
                greater, lesser = gap.operands[:: -1 if is_negated else 1]
                if greater is number:
                    known = known.meet(Interval(bounds(lesser).lo, INFINITY))
                elif lesser is number:
                    known = known.meet(Interval(MINUS_INFINITY, bounds(greater).hi))
        return known if known.lo <= known.hi else bounds(number)

    def first_count(self, variable: Real, start: int, stop: int | None) -> int | None:
        """The least whole number in a range at which it may be taken, if a short search finds one."""
        pending = [(start, stop or start + (1 << 62))]
        for _ in range(_MOST_PROBES):
            if not pending:
                break
            low, high = pending.pop()
            if at_precision(128, self.may_reach, variable, Interval(arb(low), arb(high - 1))):
                if high - low == 1:
                    return low
                middle = min((low + high) // 2, 2 * low + 2)
                pending += (middle, high), (low, middle)
        return None

    def may_reach(self, variable: Real, values: Interval) -> Interval | None:
        """The part of the values at which the variable may take this branch, as far as intervals show."""
        part = values.meet(self.box.get(symbol_of(variable), WHOLE_LINE))
        if part.lo > part.hi:
            return None
        return (
            None if False in (guard.verdict(range_of(guard.margin, lambda _: part)) for guard in self.guards) else part
        )


class Branches(NamedTuple, Generic[Value]):
    defined: list[Branch[Value]]
    undefined: list[Branch[Exception]]
    undefined_at_counts: list[Branch[Exception]]
    """Those of them that a whole number leads to, and which may therefore have mass though they are single points."""


class _Abandoned(BaseException):
    """Ends a run that can prove nothing. Not an `Exception`, so that a user's handler lets it through."""


class _Tracer(Judge):
    """The judge of one run, which gives up at a comparison that `decide` leaves open."""

    def __init__(self, decide: Callable[[Real], bool | None], checks_domains: bool) -> None:
        self._decide, self.checks_domains = decide, checks_domains
        self.is_abandoned = False  # kept here too, in case the function swallows the signal

    def is_positive(self, margin: Node) -> bool:
        verdict = self._decide(as_real(margin))
        return self.give_up() if verdict is None else verdict

    def report(self, error: Exception) -> None:
        self.is_abandoned = True

    def give_up(self) -> NoReturn:
        self.is_abandoned = True
        raise _Abandoned


def trace(
    function: Callable[[], Value],
    decide: Callable[[Real], bool | None] = lambda margin: None,
    *,
    checks_domains: bool = False,
) -> Value | None:
    """The result of a function that closes over variables, if `decide` can tell of each margin whether it is positive.

    None also after an error, which may be due to the variables. If it is not, a plain call will raise it again.
    """
    tracer = _Tracer(decide, checks_domains)
    try:
        value = judged_by(tracer, function)
    except (_Abandoned, Exception):
        return None
    return None if tracer.is_abandoned else value


class _Forking(_Tracer):
    """A tracer that follows a script of choices, and then takes the first of each."""

    def __init__(self, script: list[int], limit: int) -> None:
        super().__init__(self._sign, checks_domains=True)
        self._script, self._limit = script, limit
        self.choices: list[tuple[int, int]] = []  # with the number of options
        self.guards: list[Guard] = []
        self.box: dict[Symbol, Interval] = {}
        self.whole: set[Symbol] = set()
        self.needs = Usage()  # what the function must not do
        self.trusts_errors = True
        self._signs: dict[Hashable, bool] = {}

    def choose(self, options: int) -> int:
        depth = len(self.choices)
        if depth == min(self._limit, _MOST_FORKS) or options > self._limit:
            self.give_up()
        self.choices.append((self._script[depth] if depth < len(self._script) else 0, options))
        return self.choices[-1][0]

    def _sign(self, margin: Real) -> bool:
        if (shape := shape_of(margin)) not in self._signs:
            lo, hi = range_of(margin, lambda node: self.box.get(symbol_of(node)))
            self._signs[shape] = lo > 0 if lo > 0 or hi <= 0 else self._fork(margin)
        return self._signs[shape]

    def _fork(self, margin: Real) -> bool:
        sides = [(guard, self._narrowed(guard)) for guard in (Guard(margin, True), Guard(-margin, False))]
        sides = [(guard, box) for guard, box in sides if all(side.lo <= side.hi for side in box.values())]
        guard, box = sides[self.choose(2) if len(sides) == 2 else 0]
        self.guards.append(guard)
        self.box.update(box)
        return guard.strict

    def _narrowed(self, guard: Guard) -> dict[Symbol, Interval]:
        form = affine_form(guard.margin)
        if not form or len(form.coefficients) != 1:
            return {}
        ((key, slope),) = form.coefficients.items()
        if not (sign := rough_bounds(slope)).excludes_zero:
            return {}
        cut, direction = rough_bounds(-form.constant / slope), 1 if sign.lo > 0 else -1
        end = cut.lo if direction > 0 else cut.hi.neg(exact=True)
        if key in self.whole and abs(end) < 1 << 50:
            end = down(end.floor() + 1 if guard.strict else end.ceil())
        side = Interval(end, INFINITY)
        return {key: self.box.get(key, WHOLE_LINE).meet(side if direction > 0 else negate(side))}

    def may_be_whole(self, number: Node) -> bool:
        return any(symbol_of(x) in self.whole or symbol_of(x) not in self.box for x in variables_of([number]))


def _forking() -> _Forking:
    judge = current_judge()
    if not isinstance(judge, _Forking):
        abandon("a number that stands for many was used outside the search that made it")
    return judge


def choose(options: int) -> int:
    """Fork under `branches`: each of 0, 1, … is returned on a branch of its own."""
    return _forking().choose(options) if options > 1 else 0


def assume(variable: Real, values: Interval, *, is_whole: bool = False) -> Real:
    """Declare under `branches` that the variable takes only these values, and return it."""
    judge = _forking()
    judge.box[symbol_of(variable)] = values
    if is_whole:
        judge.whole.add(symbol_of(variable))
    return variable


def require_blind(*, to_classes: bool) -> None:
    """Make `branches` give up on a function that reads types, or tests classes, and so could spot a stand-in."""
    judge = _forking()
    judge.needs = judge.needs.joined(Usage(reads_type=True, tests_class=to_classes))


def distrust_errors() -> None:
    """Tell `branches` that an error on this branch no longer shows the function to be undefined there."""
    _forking().trusts_errors = False


def abandon(reason: str) -> NoReturn:
    """End the search for branches that is under way, even if the function catches errors."""
    raise noticed(TypeError(reason))


def all_branches(function: Callable[[], Value], limit: int = 64) -> Branches[Value] | None:
    """The branches of a function that closes over variables. None past `limit`, or if it fails on variables."""
    found: Branches[Value] = Branches([], [], [])
    scripts: list[list[int]] = [[]]
    for _ in range(limit):
        judge, usages = _Forking(script := scripts.pop(), limit), list[Usage]()
        try:
            value = setting(onlooker, usages.append, partial(judged_by, judge, function))
            found.defined.append(Branch(tuple(judge.guards), value, judge.box))
        except (DomainError, ZeroDivisionError, Rejected) as error:
            judge.is_abandoned |= not judge.trusts_errors and not isinstance(error, Rejected)
            found.undefined.append(Branch(tuple(judge.guards), error, judge.box))
            last = variables_of([guard.margin for guard in judge.guards[-1:]])
            if not isinstance(error, Rejected) and any(symbol_of(x) in judge.whole for x in last):
                found.undefined_at_counts.append(found.undefined[-1])
        except (_Abandoned, Exception):  # which may be due to the variables, and not befall any number
            return None
        needs = judge.needs
        if judge.is_abandoned or any(
            (needs.reads_type and usage.reads_type) or (needs.tests_class and usage.tests_class) for usage in usages
        ):
            return None
        if tell := onlooker.get():
            consume(map(tell, usages))
        taken = [choice for choice, _ in judge.choices]
        for depth in range(len(script), len(taken)):
            scripts += ([*taken[:depth], other] for other in range(1, judge.choices[depth][1]))
        if not scripts:
            return found
    return None


def branches(function: Callable[[], Value], limit: int = 64) -> list[Branch[Value]] | None:
    """The branches on which the function is defined, if there are any."""
    found = all_branches(function, limit)
    return (found.defined or None) if found else None
