"""Work, counted by the library itself, so that what is done for a given amount is the same on every machine.

A unit is very roughly a microsecond.
"""

import math
import threading
from collections.abc import Callable

from tte.errors import LimitExceeded


class _Meter(threading.local):
    spent = 0
    limit = math.inf


_METER = _Meter()


def work_done() -> int:
    """The work that this thread has done since it began."""
    return _METER.spent


def spend(units: int) -> None:
    """Count work that is about to be done."""
    _METER.spent += units
    if _METER.spent > _METER.limit:
        raise LimitExceeded("the work that was allowed is used up")


def fits_in(units: int, work: Callable[[], object]) -> bool:
    """Whether the work ends before it has spent so much, or has met another limit."""
    outer, limit = _METER.limit, _METER.spent + units
    try:
        _METER.limit = min(outer, limit)
        work()
    except LimitExceeded:
        return False
    finally:
        _METER.limit = outer
    return _METER.spent <= limit
