"""Samplers and rules are run many times, so they must give the same answer each time."""

import random
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from types import FunctionType, MethodType, ModuleType
from typing import TypeVar

import numpy as np

from tte.errors import Impure

Result = TypeVar("Result")

_MOST_WATCHED = 1000
_LIBRARIES = {"tte", "spaces", "measures", "theorems", "pandas", "scipy", "logging"}


def _global_state() -> object:
    _, words, position, *_ = np.random.get_state()
    return random.getstate(), np.asarray(words).tobytes(), position


class Surroundings:
    """The variables that some functions close over, and what those hold, as they are now."""

    def __init__(self, *functions: object) -> None:
        self._functions = functions
        self._before = self._contents()

    def _contents(self) -> dict[tuple[int, str], list[object]]:
        return {
            (index, name): _reachable(value)
            for index, function in enumerate(self._functions)
            for name, value in _variables_of(function).items()
        }

    def changed(self) -> str | None:
        """The name of one that has been assigned to since, or changed in place."""
        now = self._contents()
        for (index, name), before in self._before.items():
            after = now.get((index, name), [])
            if len(before) != len(after) or not all(map(_is_same, before, after)):
                return name
        return None


def _is_same(old: object, new: object) -> bool:
    return old is new or (isinstance(old, bytes) and isinstance(new, bytes) and old == new)


def _variables_of(function: object) -> dict[str, object]:
    if isinstance(function, MethodType):
        return {"self": function.__self__}
    variables = {}
    if isinstance(function, FunctionType):
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # not bound yet
                variables[name] = cell.cell_contents
    return variables


def _reachable(root: object) -> list[object]:
    """Nearest first, and only so far."""
    found, seen = [root], set()
    for value in found:
        if len(found) < _MOST_WATCHED and id(value) not in seen:
            seen.add(id(value))
            found += _parts_of(value)
    return found


def _parts_of(value: object) -> Iterable[object]:
    if isinstance(value, dict):
        return *value, *value.values()
    if isinstance(value, (list, set, tuple, deque)):
        return value
    if isinstance(value, np.ndarray):
        return (value.flat[:_MOST_WATCHED].tobytes(),)
    if isinstance(value, (FunctionType, MethodType)):
        return () if _keeps_caches(value) else _variables_of(value).values()
    if callable(value) or isinstance(value, ModuleType) or _keeps_caches(type(value)):
        return ()
    fields = getattr(value, "__dict__", {}).items()
    return [field for name, field in fields if not isinstance(getattr(type(value), name, None), cached_property)]


def _keeps_caches(definition: object) -> bool:
    """As numbers, measures and other libraries' objects may, without changing what they stand for."""
    return str(definition.__module__).partition(".")[0] in _LIBRARIES


def without_global_randomness(work: Callable[[], Result], what: str) -> Result:
    """Return `work()`, which is tried again if a global generator moved: another thread may have moved it."""
    for _ in range(3):
        before = _global_state()
        result = work()
        if _global_state() == before:
            return result
    raise Impure(f"the {what} is not pure: it uses the global state of `random` or `numpy.random`")
