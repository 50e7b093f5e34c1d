"""The sole owner of Arb's global context.

Work is passed in as a function, not as a `with` block: that leaves no gap in which Ctrl-C could leak the
setting or the lock, and no way to `yield` while the setting is changed.
"""

from collections.abc import Callable, Generator
from typing import TypeVar, TypeVarTuple

import flint

from tte.turns import in_turn
from tte.watchdog import check_deadline

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")
Step = TypeVar("Step")

START_PRECISION = 64
MAX_PRECISION = 1 << 22


def working_precision() -> int:
    return flint.ctx.prec


def at_precision(bits: int, work: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
    """Call `work` with ball arithmetic rounding to this many bits."""
    check_deadline()  # all long work comes by here
    return in_turn(_with_setting, "prec", bits, work, arguments)


def with_terms(terms: int, work: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
    """Call `work` with power series keeping this many terms."""
    return in_turn(_with_setting, "cap", terms, work, arguments)


def _with_setting(name: str, value: int, work: Callable[..., Result], arguments: tuple[object, ...]) -> Result:
    saved = getattr(flint.ctx, name)
    try:
        setattr(flint.ctx, name, value)
        return work(*arguments)
    finally:
        setattr(flint.ctx, name, saved)


def steps_at(bits: int, steps: Generator[Step, None, Result]) -> Generator[Step, None, Result]:
    """Run each step of a generator at this precision: `result = yield from steps_at(bits, work())`."""
    while True:
        try:
            step = at_precision(bits, next, steps)
        except StopIteration as finished:
            result: Result = finished.value
            return result
        yield step
