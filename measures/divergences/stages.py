"""Refining one number, as a step in the stream of another."""

from collections.abc import Generator

from flint import arb

from spaces import Real
from spaces.exact.intervals import WHOLE_LINE, Interval
from spaces.exact.refining import likely_cause, refine
from spaces.exact.sources import Aim


def down_to(number: Real, width: arb, aim: Aim, patience: int | None = None) -> Generator[Interval, None, Interval]:
    """Its bounds, until they are that narrow, or can be no better, or `patience` steps have passed."""
    known = WHOLE_LINE
    for step, known in enumerate(refine(number, lambda _: width)):
        if known.width <= width or step == patience:
            break
        if step.bit_count() == 1:
            aim.cause = likely_cause(number)
        yield known
    return known


def quietly(steps: Generator[Interval, None, Interval]) -> Generator[None, None, Interval]:
    """The same work, when the bounds are not those of the answer."""
    while True:
        try:
            next(steps)
        except StopIteration as finished:
            result: Interval = finished.value
            return result
        yield None
