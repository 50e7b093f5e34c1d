"""The lock under which threads take turns, one step at a time: streams and Arb's context are shared between them."""

import os
import threading
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

_lock = threading.RLock()


def in_turn(work: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
    """Call `work` with the lock held."""
    lock = _lock
    try:  # not `with`: on Python 3.14 an interrupt can land between its acquiring and its block (cpython#148874)
        lock.acquire()
        return work(*arguments)
    finally:
        try:  # noqa: SIM105 (an interrupt could land inside `suppress`)
            lock.release()
        except RuntimeError:  # the wait for it was interrupted
            pass


def _reset() -> None:
    """The thread that held the lock does not exist in a forked child."""
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset)
