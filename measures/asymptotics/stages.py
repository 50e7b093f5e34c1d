"""Refining one number, as a step in the stream of another."""

from collections.abc import Generator, Iterator, Sequence

from flint import arb

from measures.densities.density import Density
from spaces import Real
from spaces.exact.evaluators import Program
from spaces.exact.intervals import ONE, WHOLE_LINE, Interval, power_of_two
from spaces.exact.refining import likely_cause, refine
from spaces.exact.sources import Aim, Source
from spaces.numerics.objective import sharpen
from tte import Undecided
from tte.streams import Steps

_SPARE_BITS = 32  # for a mode or a covariance, whose errors a sharp peak magnifies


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


def sharpen_constants(densities: Sequence[Density], sources: Sequence[Source], bits: int, aim: Aim) -> Iterator[None]:
    """The normalisers first. They are positive but may be tiny, so only relative accuracy will do."""

    def wanted(known: Interval) -> arb:
        return ((known.hi if known.is_bounded else ONE) * power_of_two(-bits)).mid()

    for density in densities:
        for known in refine(density.total, wanted):
            if known.width <= wanted(known):
                break
            aim.cause = likely_cause(density.total)
            yield None
        if not known.lo > 0 or not known.is_bounded:
            raise Undecided(f"a density could not be normalised: {likely_cause(density.total)}")
    done = Program([density.total for density in densities]).sources
    for cause in sharpen([source for source in sources if source not in done], bits + _SPARE_BITS):
        aim.cause = cause
        yield None


def quietly(steps: Generator[Interval, None, Interval]) -> Steps[Interval]:
    """The same work, when the bounds are not those of the answer."""
    while True:
        try:
            next(steps)
        except StopIteration as finished:
            result: Interval = finished.value
            return result
        yield None
