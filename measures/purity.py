"""Samplers and rules are run many times, so they must give the same answer each time."""

import random
from collections.abc import Callable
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


def without_global_randomness(work: Callable[[], Result], what: str) -> Result:
    """Return `work()`, which is tried again if a global generator moved: another thread may have moved it."""
    for _ in range(3):
        before = _global_state()
        result = work()
        if _global_state() == before:
            return result
    raise Impure(f"the {what} is not pure: it uses the global state of `random` or `numpy.random`")
