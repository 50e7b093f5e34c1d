"""Ends a step that overstays its deadline, such as a user's function that loops forever.

Deadlines are normally met between steps. As a backstop, a background thread marks a thread as late. The library's own
code then raises `Overdue` at its next `check_deadline`. Users' code has no such checks, so there, and only there, the
background thread raises `Overdue` in it, as Ctrl-C would.
"""

import _thread
import ctypes
import math
import os
import sys
import threading
import time
from collections.abc import Callable
from types import FrameType
from typing import TypeVar

from tte.origins import is_dependency, is_library

Result = TypeVar("Result")

_PATROL_SECONDS, _PURSUIT_SECONDS = 0.05, 0.002
_DELICATE_SECONDS = 2

# A prototype of our own: other packages set `argtypes` on the shared `ctypes.pythonapi.PyThreadState_SetAsyncExc`.
_raise_in = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_ulong, ctypes.py_object)(
    ("PyThreadState_SetAsyncExc", ctypes.pythonapi)
)


class Overdue(BaseException):
    """The signal that ends an overdue step. It is no `Exception`, so a user's `except Exception` lets it through."""


class _Watchdog:
    """The interrupting thread. It has no lock, which Ctrl-C could leave held: each side writes a mark, then reads."""

    def __init__(self) -> None:
        self.calls = 0
        self.reset()

    def reset(self) -> None:
        self.alarms: dict[int, float] = {}  # thread -> when to interrupt it
        self.delicate: set[int] = set()
        self.late: set[int] = set()
        self.aimed_at: list[int] = []
        self.patrolling = False

    def arm(self, thread: int, alarm: float) -> None:
        self.calls += thread not in self.alarms
        self.alarms[thread] = alarm
        if not self.patrolling:
            _thread.start_new_thread(self._patrol, ())  # `threading` takes a lock that Ctrl-C can leak on Python 3.14
            self.patrolling = True

    def disarm(self, thread: int, outer_alarm: float | None) -> None:
        if outer_alarm is None:
            self.alarms.pop(thread, None)
        else:
            self.alarms[thread] = outer_alarm
        while thread in self.aimed_at:  # an interrupt that is on its way must land here, not in the caller
            time.sleep(0)
        self.late.discard(thread)

    def is_overdue(self, thread: int) -> bool:
        return time.monotonic() > self.alarms.get(thread, math.inf) + _DELICATE_SECONDS * (thread in self.delicate)

    def _patrol(self) -> None:
        pause = _PATROL_SECONDS
        while True:
            time.sleep(pause)
            pause = _PATROL_SECONDS
            if not self.alarms:
                self.patrolling = False
                if not self.alarms:
                    return
                self.patrolling = True
            for thread in self.alarms.copy():
                self.aimed_at.append(thread)
                if self.is_overdue(thread):
                    self.late.add(thread)
                    if _is_in_users_code(sys._current_frames().get(thread)):
                        _raise_in(thread, Overdue)
                    else:
                        pause = _PURSUIT_SECONDS
                self.aimed_at.remove(thread)


def _is_in_users_code(frame: FrameType | None) -> bool:
    while frame and not is_library(module := frame.f_globals.get("__name__")):
        if not is_dependency(module):
            return True
        frame = frame.f_back
    return False


_WATCHDOG = _Watchdog()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_WATCHDOG.reset)


def check_deadline() -> None:
    """Raise `Overdue` if this thread is late, whether or not an earlier one was swallowed."""
    if _WATCHDOG.late and _WATCHDOG.is_overdue(threading.get_ident()):
        raise Overdue


def busy_threads() -> int:
    """How many threads are inside a budgeted call."""
    return len(_WATCHDOG.alarms)


def is_alone(*, but_for_daemons: bool = False) -> bool:
    """Whether this is the program's only thread."""
    threads = vars(threading)["_active"].copy()  # `threading.enumerate` takes that lock too
    return all(thread.daemon and but_for_daemons for key, thread in threads.items() if key != threading.get_ident())


def budgeted_calls() -> int:
    """How many outermost ones have begun. Between two, the user's own program has run."""
    return _WATCHDOG.calls


def is_watched() -> bool:
    """Whether this thread is inside a budgeted call."""
    return threading.get_ident() in _WATCHDOG.alarms


def delicately(work: Callable[[], None]) -> None:
    """Do work that an interrupt would ruin, such as a step of a user's generator: it gets longer, or is not begun."""
    thread = threading.get_ident()
    if thread in _WATCHDOG.delicate:
        return work()
    if time.monotonic() > _WATCHDOG.alarms.get(thread, math.inf):
        raise Overdue
    try:
        _WATCHDOG.delicate.add(thread)
        return work()
    finally:
        _WATCHDOG.delicate.discard(thread)


def finishes_by(alarm: float, work: Callable[[], Result]) -> Result | None:
    """Return `work()`, or None if it had to be interrupted at the `time.monotonic` reading `alarm`."""
    thread = threading.get_ident()
    outer_alarm = _WATCHDOG.alarms.get(thread)
    if outer_alarm is not None and outer_alarm <= alarm:
        return work()  # the enclosing call's alarm rings first
    try:
        try:
            _WATCHDOG.arm(thread, alarm)
            return work()
        finally:
            _WATCHDOG.disarm(thread, outer_alarm)
    except BaseException as signal:
        _WATCHDOG.disarm(thread, outer_alarm)  # again, since the signal may have landed on the way out
        if isinstance(signal, Overdue):
            return None
        raise
