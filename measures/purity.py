"""Samplers and rules are run many times, so they must give the same answer each time."""

import operator
import random
from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import TypeVar

import numpy as np

from tte import BadInput

__all__ = ["Impure"]

Result = TypeVar("Result")


class Impure(BadInput):
    """A sampler or a rule depends on more than its argument."""


def _global_state() -> object:
    _, words, position, *_ = np.random.get_state()
    return random.getstate(), np.asarray(words).tobytes(), position


class Surroundings:
    """The variables that a function closes over, as they are now."""

    def __init__(self, function: object) -> None:
        names = function.__code__.co_freevars if isinstance(function, FunctionType) else ()
        self._cells = list(zip(names, getattr(function, "__closure__", None) or (), strict=False))
        self._before = self._contents()

    def _contents(self) -> dict[str, list[object]]:
        contents = {}
        for name, cell in self._cells:
            with suppress(ValueError):  # not bound yet
                value = cell.cell_contents
                items = [*value, *value.values()] if isinstance(value, dict) else value
                contents[name] = [value, *(items if isinstance(items, (list, set)) else ())]
        return contents

    def changed(self) -> str | None:
        """The name of one that has been assigned to since, or is a list, set or dict with other items."""
        now = self._contents()
        for name, before in self._before.items():
            after = now.get(name, [])
            if len(before) != len(after) or not all(map(operator.is_, before, after)):
                return name
        return None


def without_global_randomness(work: Callable[[], Result], what: str) -> Result:
    """Return `work()`, which is tried again if a global generator moved: another thread may have moved it."""
    for _ in range(3):
        before = _global_state()
        result = work()
        if _global_state() == before:
            return result
    raise Impure(f"the {what} is not pure: it uses the global state of `random` or `numpy.random`")
