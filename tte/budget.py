"""How long a call may refine. Every loop that might not end is a stream of steps, drained here."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from numbers import Integral, Real
from typing import NamedTuple, TypeVar

from attrs import frozen

from tte.errors import BadInput, Undecided
from tte.origins import was_swallowed
from tte.turns import in_turn
from tte.watchdog import busy_threads, finishes_by, is_watched
from tte.workers import Workers

__all__ = ["attempt", "budget"]

Result = TypeVar("Result")
Setting = TypeVar("Setting")

DEFAULT_SECONDS = 60


_GRACE_SECONDS = 0.25  # an interrupted step loses its work, so let a nearly finished one end


@frozen
class Budget:
    """A limit of `seconds` of wall time, and of `steps` steps, which are the same on every machine."""

    seconds: float = DEFAULT_SECONDS
    steps: int | None = None
    is_chosen: bool = False  # by `with budget(...)`
    executor: Executor | None = None  # a nested call has none: it could not wait without holding the lock

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.seconds, (int, float, Real)) or not self.seconds >= 0:
            raise BadInput(f"seconds must be a number that is not negative, not {self.seconds!r}")
        if self.steps is not None and (not isinstance(self.steps, (int, Integral)) or self.steps < 0):
            raise BadInput(f"steps must be a whole number that is not negative, not {self.steps!r}")

    def __str__(self) -> str:
        return f"{self.seconds} s" if self.steps is None else f"{self.steps} steps or {self.seconds} s"

    def drain(self, steps: Iterator[object]) -> bool:
        """Take steps until they end (True) or the budget does (False)."""
        deadline, outer = time.monotonic() + self.seconds, context()
        workers = None if self.executor is None else Workers(self.executor)
        inner = Context(min(deadline, outer.deadline), workers, outer.decisions, outer.doubts)
        take = partial(self._take, steps, deadline, workers)
        try:
            return bool(setting(_context, inner, lambda: finishes_by(deadline + _GRACE_SECONDS, take)))
        finally:
            if workers:
                workers.dismiss()

    def _take(self, steps: Iterator[object], deadline: float, workers: Workers | None) -> bool:
        taken = 0
        while taken != self.steps:
            if in_turn(next, steps, steps) is steps:
                return True
            if workers:
                workers.pause(deadline - time.monotonic())
            if time.monotonic() >= deadline:
                break
            if busy_threads() > 1:
                time.sleep(1e-4)  # locks are not fair: without a pause, a waiting thread starves
            taken += 1
        return False


class Context(NamedTuple):
    """What the work inside a budgeted call knows of that call."""

    deadline: float = math.inf
    workers: Workers | None = None
    decisions: Budget = Budget(seconds=10, steps=10_000)
    """The budget of each call that cannot take one, such as a comparison."""
    doubts: list[Undecided] | None = None
    """The decisions that have stayed open in the enclosing `attempt`."""


_OUTSIDE_ANY_CALL = Context()
_context: ContextVar[Context] = ContextVar("context", default=_OUTSIDE_ANY_CALL)
context = _context.get


def setting(variable: ContextVar[Setting], value: Setting, work: Callable[[], Result]) -> Result:
    """Call `work` with a context variable set."""
    outer = variable.get()
    try:
        variable.set(value)
        return work()
    finally:
        variable.set(outer)


def seconds_left() -> float:
    """The time to the current call's deadline. Consult it before a long call into C, which nothing interrupts."""
    return context().deadline - time.monotonic()


@contextmanager
def budget(*, seconds: float = DEFAULT_SECONDS, steps: int | None = None) -> Iterator[None]:
    """Set the budget of calls that cannot take one: comparisons such as `x < y`, and reading a discrete name."""
    outer = context().decisions
    _context.set(context()._replace(decisions=Budget(seconds, steps, is_chosen=True)))
    try:
        yield
    finally:
        _context.set(context()._replace(decisions=outer))  # a generator may leave the block in another call


def budget_was_chosen() -> bool:
    """Whether a `with budget(...)` block is in force."""
    return context().decisions.is_chosen


def within_budget(work: Callable[[], Result], what: str) -> Result:
    """Make one call that cannot be taken in steps. Outside any budget, it gets a minute or that of `with budget`."""
    if is_watched():
        return work()
    seconds = context().decisions.seconds if budget_was_chosen() else DEFAULT_SECONDS
    results: list[Result] = []
    finishes_by(time.monotonic() + seconds + _GRACE_SECONDS, lambda: results.append(work()))
    if not results:
        raise undecided(f"{what} did not return within {seconds} s; it may loop forever")
    return results[0]


def attempt(effort: int, work: Callable[[], Result]) -> Result | None:
    """The result of `work`, or None if one of its decisions needs more than this effort, even if it hides that."""
    doubts: list[Undecided] = []
    try:
        result = setting(_context, context()._replace(decisions=Budget(steps=steps_for(effort)), doubts=doubts), work)
    except Undecided:
        return None
    return None if any(map(was_swallowed, doubts)) else result  # a user's handler may give a false value


def undecided(message: str) -> Undecided:
    """The error for a decision that stays open, made known to the enclosing `attempt`."""
    error = Undecided(message)
    if (doubts := context().doubts) is not None:
        doubts.append(error)
    return error


def steps_for(effort: int) -> int:
    """How many steps an effort buys. Steps tend to grow as they go, hence the root."""
    return 2 + 2 * math.isqrt(effort)
