"""Stops a step that overstays its deadline, such as a user's function that loops forever.

Deadlines are normally met between steps. This is the backstop: a background thread raises `Overdue` in the
late thread. It lands as Ctrl-C would, and every object in the library survives that.
"""

import ctypes
import math
import os
import threading
import time
from collections.abc import Callable

_PATROL_SECONDS = 0.05
_DELICATE_SECONDS = 2


class Overdue(BaseException):
    """Not an `Exception`, so that a user's `except Exception` lets it through."""


class _Watchdog:
    """It has no lock, as Ctrl-C under a debugger can leave one held: each side writes its mark, then reads."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.alarms: dict[int, float] = {}  # thread -> when to interrupt it
        self.delicate: set[int] = set()
        self.aimed_at: list[int] = []
        self.patrolling = False

    def arm(self, thread: int, alarm: float) -> None:
        self.alarms[thread] = alarm
        if not self.patrolling:
            threading.Thread(target=self._patrol, name="tte-watchdog", daemon=True).start()
            self.patrolling = True

    def disarm(self, thread: int, outer_alarm: float | None) -> None:
        if outer_alarm is None:
            self.alarms.pop(thread, None)
        else:
            self.alarms[thread] = outer_alarm
        while thread in self.aimed_at:  # an interrupt that is on its way must land here, not in the caller
            time.sleep(0)

    def _patrol(self) -> None:
        while True:
            time.sleep(_PATROL_SECONDS)
            if not self.alarms:
                self.patrolling = False
                if not self.alarms:
                    return
                self.patrolling = True
            for thread in self.alarms.copy():
                self.aimed_at.append(thread)
                if time.monotonic() > self.alarms.get(thread, math.inf) + _DELICATE_SECONDS * (thread in self.delicate):
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Overdue))
                self.aimed_at.remove(thread)


_WATCHDOG = _Watchdog()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_WATCHDOG.reset)


def busy_threads() -> int:
    """How many threads are inside a budgeted call."""
    return len(_WATCHDOG.alarms)


def is_watched() -> bool:
    """Whether this thread is inside a budgeted call."""
    return threading.get_ident() in _WATCHDOG.alarms


def delicately(work: Callable[[], None]) -> None:
    """For work that an interrupt would ruin, such as a step of a user's generator: it gets longer, or is not begun."""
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


def finishes_by(alarm: float, work: Callable[[], bool]) -> bool:
    """Return `work()`, or False if it had to be interrupted at the `time.monotonic` reading `alarm`."""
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
            return False
        raise
