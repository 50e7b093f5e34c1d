"""A progress bar for a call that takes long. It shows only where somebody is watching, and leaves no trace."""

import importlib
import math
import sys
import time
from collections.abc import Callable
from typing import Any

from tte.watchdog import is_watched

__all__ = ["show_progress"]

_QUIET_SECONDS, _REDRAW_SECONDS = 1.0, 0.2


def show_progress(wanted: bool) -> None:
    """Whether a call that refines for over a second shows a bar, on a terminal or in a notebook. It does by default."""
    Progress.is_wanted = wanted


class Progress:
    """The bar of one budgeted call. Only the outermost is shown."""

    __slots__ = ("_bar", "_due", "_seconds", "_started")
    is_wanted = True

    def __init__(self, seconds: float) -> None:
        self._seconds, self._started = seconds, time.monotonic()
        self._due = self._started + _QUIET_SECONDS if self.is_wanted and not is_watched() else math.inf
        self._bar: Any = None

    def update(self, describe: Callable[[], str]) -> None:
        if (now := time.monotonic()) < self._due:
            return
        self._due = now + _REDRAW_SECONDS if _has_audience() else math.inf
        if self._due == math.inf:
            return
        elapsed = min(now - self._started, self._seconds)
        if self._bar is None:
            total = float(self._seconds) if self._seconds < math.inf else None
            self._bar = importlib.import_module("tqdm.auto").tqdm(  # only now, as it is slow to import
                desc=describe(),
                initial=elapsed,
                total=total,
                leave=False,
                bar_format="{desc} |{bar}| {n:.0f} of at most {total:.0f} s" if total else "{desc}, {n:.0f} s",
            )
        self._bar.n = elapsed
        self._bar.set_description_str(describe())

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def _has_audience() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
