"""Calls of users' code, which all have one meaning: what the function returns, as it was when it was handed over.

Every call starts from the function's `Snapshot`, so neither the user's later changes nor its own reach it. A call that
was interrupted has no result, even if it swallows the interrupt. One that uses outside randomness raises `Impure`.
"""

import sys
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from itertools import starmap
from operator import methodcaller
from types import FrameType, FunctionType, MethodType
from typing import Any, TypeVar, cast

from tte.budget import setting, within_budget
from tte.errors import Impure, LimitExceeded
from tte.gateway.bytecode import Usage
from tte.gateway.randomness import global_state, may_be_random, names_randomness, reads_entropy, state_of
from tte.gateway.records import Foreign, Record
from tte.gateway.snapshot import Snapshot, is_known_by_identity
from tte.meter import spend
from tte.origins import is_dependency, is_installed, is_library, package_of, was_swallowed
from tte.watchdog import Overdue, budgeted_calls, check_deadline, is_alone, is_watched

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

_CALL_WORK, _MOST_SWALLOWED = 40, 3
_TOO_LONG = "the function runs for too long on this argument"

_has_changed = methodcaller("has_changed")

running: ContextVar["UserFunction | None"] = ContextVar("running", default=None)

_kept: ContextVar[dict["UserFunction", Snapshot] | None] = ContextVar("kept", default=None)

lines_allowed: ContextVar[int | None] = ContextVar("lines_allowed", default=None)
"""While set, a call that executes more lines of users' code raises `LimitExceeded`."""

onlooker: ContextVar[Callable[[Usage], None] | None] = ContextVar("onlooker", default=None)
"""Is told what each call may have done. To swallow a `TypeError`, or to call compiled code, is to read a type."""


def as_purity_test(work: Callable[[], Result]) -> Result:
    """Do work that calls a function twice. The second call sees what the first changed, so that it may differ."""
    kept: dict[UserFunction, Snapshot] = {}
    try:
        return setting(_kept, kept, work)
    finally:
        for snapshot in kept.values():
            _undo([record for record in snapshot.changeable if record.has_changed()])


def _undo(changes: list[Record]) -> None:
    """Undo the changes, unless another thread might have made them. Then they stay, and the next call gets a copy."""
    if changes and is_alone():
        for record in changes:
            record.undo()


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
    """The function as it is now, unless a sampler made it: then it is part of that sampler's run."""
    return function if running.get() else handed_over(function)


def usage_by(function: object) -> Usage:
    return function.usage if isinstance(function, UserFunction) else Snapshot(function).usage


class UserFunction:
    def __init__(self, function: Callable[..., Any], role: str, held: object, is_strict: bool) -> None:
        self.__wrapped__, self._role, self._is_strict = function, role, is_strict
        self._given = self._live = Snapshot(function, held)
        self._calls = self._checked_in = 0
        self._may_be_random = self._is_alone = self._is_traced = self._is_harmless = False

    @property
    def usage(self) -> Usage:
        return self._given.usage

    def __repr__(self) -> str:
        return str(getattr(self.__wrapped__, "__qualname__", self.__wrapped__))

    def __call__(self, *arguments: Any) -> Any:
        if not is_watched():
            return within_budget(lambda: self(*arguments), f"the {self._role}")
        spend(_CALL_WORK)
        if self._checked_in != (now := budgeted_calls()):
            self._prepare()
        live, outer = self._live, running.get()
        # Within one budgeted call, only a function can have changed a large object, and then it has been put back.
        records, self._checked_in = live.changeable if outer or self._checked_in != now else live.cheap, now
        if not live.swapped and not any(map(_has_changed, records)):
            return self._call(live, outer, arguments)
        if not live.swapped and self not in (_kept.get() or ()):
            self._live = live = self._given.restored()
        return self._call_in_place(live, outer, arguments)

    def starmap(self, rows: Sequence[tuple[Any, ...]]) -> list[Any]:
        """Many calls. If the function can neither change nor hide anything, the first call's checks serve for all."""
        first, live = [self(*row) for row in rows[:1]], self._live
        if not self._is_harmless or self._is_traced or live is not self._given or not is_watched():
            return [*first, *starmap(self, rows[1:])]
        return setting(running, self, lambda: [*first, *starmap(self.__wrapped__, rows[1:])])

    def _prepare(self) -> None:
        if not self._calls:
            self._given.adopt_late_names()
        usage = self.usage
        self._may_be_random, self._is_alone = may_be_random(usage), is_alone()
        self._is_traced = bool(self._may_be_random or usage.catches or self._given.sources)
        self._is_harmless = self._is_alone and not (usage.writes or usage.rebinds)

    def _call_in_place(
        self, live: Snapshot, outer: "UserFunction | None", arguments: tuple[Any, ...], may_retry: bool = True
    ) -> Any:
        """Call it with the classes and modules that have changed put back meanwhile."""
        saved = [record.read() for record in live.swapped]
        try:
            for record in live.swapped:
                record.undo()
            if not (may_retry and live.swapped and any(map(_has_changed, live.changeable))):
                return self._call(live, outer, arguments)
        finally:
            for record, parts in zip(live.swapped, saved, strict=True):
                record.write(record.owner, parts)
        self._live = self._given.restored()
        return self._call_in_place(self._live, outer, arguments, may_retry=False)

    def local(self, value: Any) -> Any:
        """An object of the user's as this function knows it: its copy, if it has changed since."""
        return _replaced(value, self._live.copies) if self._live.copies else value

    @property
    def _held_values(self) -> list[Any]:
        return self._given.instances()

    def _call(self, live: Snapshot, outer: "UserFunction | None", arguments: tuple[Any, ...]) -> Any:
        self._calls = calls = self._calls + 1
        tell, is_spot_check = onlooker.get(), calls & (calls - 1) == 0
        is_traced = self._is_traced or (tell and live.has_foreign_objects) or lines_allowed.get() is not None
        is_watchful = self._may_be_random or (is_spot_check and not outer)
        is_watchful = is_watchful and (self._is_alone or names_randomness(live.usage))
        arguments = _replaced(arguments, live.copies) if live.copies else arguments
        try:
            running.set(self)
            if is_traced or is_watchful:
                result = self._checked_call(live, arguments, bool(is_traced), is_watchful)
            else:
                result = live.roots[0](*arguments)
            check_deadline()
        except (Overdue, KeyboardInterrupt):
            live.clear_caches()
            raise
        finally:
            running.set(outer)
            if tell:
                tell(live.usage._replace(reads_type=live.usage.reads_type or not all(map(_is_open, live.packages))))
            if is_spot_check or not self._is_harmless:
                self._account_for_changes(live)
        if not live.copies:
            return result
        return _replaced(
            result, {id(new): (new, old) for old, new in live.copies.values() if is_known_by_identity(old)}
        )

    def _account_for_changes(self, live: Snapshot) -> None:
        """Undo the function's own changes, unless it holds a run's tape and so is part of that run."""
        records = live.changeable if live.usage.writes or self._calls == 1 else live.cheap
        if not (changes := [x for x in records if x.has_changed() and type(x) is not Foreign]):
            return
        self._checked_in = 0
        if self._is_strict:
            raise self._impure(f"it changes {live.name_of(changes[0])}, which must be part of its state")
        if not (self._is_alone or live.usage.writes or live.usage.rebinds):
            raise self._impure(f"another thread changed {live.name_of(changes[0])} during a call")
        if live.reaches_tape:
            if live is not self._given:
                raise self._impure(f"both it and its surroundings change {live.name_of(changes[0])}")
            self._given = self._live = Snapshot(*live.roots)
        elif (kept := _kept.get()) is not None and self not in kept and sys.exception() is None and not running.get():
            kept[self] = live
        else:
            _undo(changes)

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


def _is_open(module: object) -> bool:
    """Whether it treats a stand-in for a number as that number, or else asks for its value."""
    return is_dependency(module) or is_library(module) or module == "scipy.special"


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
        if is_library(module := frame.f_globals.get("__name__")):
            return None
        if (tell := onlooker.get()) and not _is_open(module) and is_installed(package_of(module)):
            arguments = (
                x for value in frame.f_locals.values() for x in (value if type(value) in (tuple, list) else [value])
            )
            tell(Usage(reads_type=any(is_library(type(x).__module__) for x in arguments)))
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
