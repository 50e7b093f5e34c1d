"""Calls of users' code, which all have one meaning: what the function returns, as it was when it was handed over.

Every call starts from the function's `Snapshot`, so neither the user's later changes nor its own reach it. A call that
was interrupted has no result, even if it swallows the interrupt. One that uses outside randomness raises `Impure`.
"""

import sys
from collections.abc import Callable
from contextvars import ContextVar
from types import FrameType, FunctionType, MethodType
from typing import Any, TypeVar, cast

from tte.budget import within_budget
from tte.errors import Impure, LimitExceeded
from tte.gateway.bytecode import Usage
from tte.gateway.randomness import global_state, is_alone, may_be_random, reads_entropy, state_of
from tte.gateway.snapshot import Snapshot
from tte.meter import spend
from tte.origins import is_library, was_swallowed
from tte.watchdog import Overdue, budgeted_calls, check_deadline, is_watched

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")
Setting = TypeVar("Setting")

_COMPARISONS_PER_CALL = 64  # what the large parts of a snapshot may cost to check, on average
_CALL_WORK, _MOST_SWALLOWED = 40, 3
_TOO_LONG = "the function runs for too long on this argument"

running: ContextVar["UserFunction | None"] = ContextVar("running", default=None)

is_repeat: ContextVar[bool] = ContextVar("is_repeat", default=False)
"""While set, a function keeps what its last call changed. If its result then differs, it is not pure."""

lines_allowed: ContextVar[int | None] = ContextVar("lines_allowed", default=None)
"""While set, a call that executes more lines of users' code raises `LimitExceeded`."""

onlooker: ContextVar[Callable[[Usage], None] | None] = ContextVar("onlooker", default=None)
"""Is told what each call may have done. Swallowing a `TypeError` counts as reading a type."""


def setting(variable: ContextVar[Setting], value: Setting, work: Callable[[], Result]) -> Result:
    """Call `work` with a context variable set."""
    outer = variable.get()
    try:
        variable.set(value)
        return work()
    finally:
        variable.set(outer)


def handed_over(
    function: Function, role: str = "function", *, held: object = None, is_strict: bool = False
) -> Function:
    """The function as it is now. `held` holds the values that it will be given. If `is_strict`, it may change nothing.

    The library's own functions pass as they are, and so does what is not callable, for the caller to refuse.
    """
    own = function.__func__ if isinstance(function, MethodType) else function
    module = own.__globals__.get("__name__") if type(own) is FunctionType else type(own).__module__
    if is_library(module) or not callable(function):
        return function
    return cast(Function, UserFunction(function, role, held, is_strict))


def handed_over_unless_in_a_run(function: Function) -> Function:
    """For what is called lazily, term by term. If a sampler makes it, it is part of that sampler's run."""
    return function if running.get() else handed_over(function)


def usage_by(function: object) -> Usage:
    return function.usage if isinstance(function, UserFunction) else Snapshot(function).usage


class UserFunction:
    def __init__(self, function: Callable[..., Any], role: str, held: object, is_strict: bool) -> None:
        self.__wrapped__, self._role, self._is_strict = function, role, is_strict
        self._given = self._live = Snapshot(function, held)
        self._calls = self._calls_unchecked = self._checked_in = 0
        self._may_be_random = self._is_volatile = False

    @property
    def usage(self) -> Usage:
        return self._given.usage

    def __repr__(self) -> str:
        return str(getattr(self.__wrapped__, "__qualname__", self.__wrapped__))

    def __call__(self, *arguments: Any) -> Any:
        if not is_watched():
            return within_budget(lambda: self(*arguments), f"the {self._role}")
        spend(_CALL_WORK)
        if not self._calls:
            self._given.adopt_late_names()
            self._may_be_random = may_be_random(self.usage)
        if not (self._calls and is_repeat.get()):
            self._restore()
        live, outer = self._live, running.get()
        self._calls = calls = self._calls + 1
        is_traced = self._may_be_random or live.usage.catches or live.sources or lines_allowed.get() is not None
        arguments = _replaced(arguments, live.copies) if live.copies else arguments
        try:
            running.set(self)
            is_spot_check = calls & (calls - 1) == 0 and not outer and is_alone()
            if is_traced or is_spot_check:
                result = self._checked_call(live, arguments, bool(is_traced), is_spot_check or self._may_be_random)
            else:
                result = live.roots[0](*arguments)
        finally:
            running.set(outer)
            if tell := onlooker.get():
                tell(live.usage)
        check_deadline()
        if self._is_strict or live.reaches_tape:
            self._account_for_changes()
        return _replaced(result, {id(new): (new, old) for old, new in live.copies.values()}) if live.copies else result

    def local(self, value: Any) -> Any:
        """An object of the user's as this function knows it: its copy, if it has changed since."""
        return _replaced(value, self._live.copies) if self._live.copies else value

    def _restore(self) -> None:
        """Large parts are checked once in each budgeted call, and after that only as often as is cheap."""
        live = self._live
        has_changed = any(record.has_changed() for record in live.cheap)
        if live.dear:
            is_new, unchecked = self._checked_in != budgeted_calls(), self._calls_unchecked
            if is_new or self._calls == 1 or self._is_volatile or unchecked * _COMPARISONS_PER_CALL >= live.dear_cost:
                changed = next((record for record in live.dear if record.has_changed()), None)
                if changed and not is_new:
                    if unchecked > 1 or self._is_strict or live.reaches_tape:
                        raise self._impure(f"{live.name_of(changed)} changes while it is in use")
                    self._is_volatile = True
                has_changed |= bool(changed)
                self._calls_unchecked, self._checked_in = 0, budgeted_calls()
            self._calls_unchecked += 1
        if has_changed:
            self._live = self._given.restored()

    def _account_for_changes(self) -> None:
        """A function that holds a run's tape is part of that run, so what it changes stays changed."""
        live = self._live
        records = (*live.cheap, *live.dear) if self._calls == 1 else live.cheap
        if changed := next((record for record in records if record.has_changed()), None):
            if self._is_strict:
                raise self._impure(f"it changes {live.name_of(changed)}, which must be part of its state")
            if live is not self._given:
                raise self._impure(f"both it and its surroundings change {live.name_of(changed)}")
            self._given = self._live = Snapshot(*live.roots)

    def _checked_call(self, live: Snapshot, arguments: tuple[Any, ...], is_traced: bool, is_watchful: bool) -> Any:
        before = global_state() if is_watchful else None
        states, trace = [*map(state_of, live.sources)], _Trace(lines_allowed.get())
        try:
            return trace.call(live.roots[0], arguments) if is_traced else live.roots[0](*arguments)
        finally:
            if trace.saw_entropy:
                raise self._impure("it seeds a random generator from the system; draw from a tape")
            if states != [*map(state_of, live.sources)]:
                raise self._impure("it uses an iterator or a random generator from outside it")
            if before is not None and before != global_state():
                raise self._impure("it uses the global state of `random` or `numpy.random`")

    def _impure(self, reason: str) -> Impure:
        return Impure(f"the {self._role} is not pure: {reason}")


def _replaced(value: Any, pairs: dict[int, tuple[Any, Any]]) -> Any:
    if id(value) in pairs:
        return pairs[id(value)][1]
    return tuple(_replaced(part, pairs) for part in value) if type(value) is tuple else value


class _Trace:
    """Follows one call as a debugger would, to see the exceptions that it swallows and the entropy that it reads."""

    def __init__(self, lines_left: int | None) -> None:
        self.saw_entropy = False
        self._lines_left = lines_left
        self._errors: dict[int, BaseException] = {}

    def call(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        outer = sys.gettrace()
        try:
            sys.settrace(self._on_call)
            result = function(*arguments)
            if sys.gettrace() is None:  # Python ends a trace in which an exception lands
                raise KeyboardInterrupt if self._lines_left is None else LimitExceeded(_TOO_LONG)
            return result
        finally:
            sys.settrace(outer)
            for error in self._errors.values():
                if error is not sys.exception() and was_swallowed(error):
                    if not isinstance(error, (Exception, GeneratorExit)):
                        raise error
                    if tell := onlooker.get():
                        tell(Usage(reads_type=isinstance(error, (TypeError, AttributeError))))

    def _on_call(self, frame: FrameType, event: str, _: object) -> Any:
        if is_library(frame.f_globals.get("__name__")):
            return None
        self.saw_entropy |= reads_entropy(frame)
        frame.f_trace_lines = self._lines_left is not None
        return self._on_event

    def _on_event(self, frame: FrameType, event: str, detail: Any) -> Any:
        if event == "exception" and isinstance(detail[1], BaseException):
            if not isinstance(detail[1], Exception) or onlooker.get():
                self._errors[id(detail[1])] = detail[1]
                frame.f_trace_lines |= self._is_stubborn()
        elif event == "line":
            if self._lines_left is None or self._is_stubborn():
                raise Overdue  # from the handler itself, which cannot catch it
            self._lines_left -= 1
            if self._lines_left < 0:
                raise LimitExceeded(_TOO_LONG)
        return self._on_event

    def _is_stubborn(self) -> bool:
        return sum(isinstance(error, Overdue) for error in self._errors.values()) >= _MOST_SWALLOWED
