"""Where a function could get something new at each call: iterators, random generators, and the system's entropy."""

import gc
import io
import operator
import pickle
import random
from collections.abc import Iterator
from types import FrameType, GeneratorType
from typing import Any

import numpy as np

from tte.gateway.bytecode import Usage

_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState, np.random.BitGenerator)
_HINTS = ("rand", "rng", "rvs", "sample", "shuffle", "secrets", "uuid")


def is_generator(value: object) -> bool:
    """Other than NumPy's global one, which SciPy's distributions hold whether they use it or not."""
    return isinstance(value, _GENERATORS) and value is not np.random.mtrand._rand


def is_source_of_novelty(value: object) -> bool:
    return isinstance(value, _GENERATORS) or (isinstance(value, Iterator) and not isinstance(value, io.IOBase))


def may_be_random(usage: Usage) -> bool:
    """Whether the code's names hint at randomness. It is then watched at every call, and otherwise now and then."""
    return any(hint in name.lower() for name in usage.names for hint in _HINTS)


def names_randomness(usage: Usage) -> bool:
    """Whether the code names randomness, and so is to blame if a global generator moves, threads or not."""
    return not usage.names.isdisjoint(("random", "rvs"))


def state_of(source: Any) -> object:
    """A value that changes when an iterator or a generator is used."""
    if isinstance(source, random.SystemRandom):
        return None
    if isinstance(source, random.Random):
        return source.getstate()
    if isinstance(source, _GENERATORS):
        return pickle.dumps(source)
    if isinstance(source, GeneratorType):
        frame = source.gi_frame
        return frame and (frame.f_lasti, [*map(id, frame.f_locals.values())])
    inner = (state_of(x) if isinstance(x, Iterator) else id(x) for x in gc.get_referents(source))
    return repr(source), operator.length_hint(source), [*inner]


def global_state() -> object:
    state: Any = np.random.get_state(legacy=False)
    words = [x.tobytes() if isinstance(x, np.ndarray) else x for x in state["state"].values()]
    return random.getstate(), words, state["has_gauss"], state.get("has_uint32"), state.get("buffer_pos")


def reads_entropy(frame: FrameType) -> bool:
    """Whether this call draws on the system's entropy, as `default_rng()` and `random.Random()` do."""
    code = frame.f_code
    is_unseeded = code.co_qualname == "Random.seed" and frame.f_locals.get("a") is None
    return is_unseeded or "urandom" in code.co_names or "_urandom" in code.co_names
