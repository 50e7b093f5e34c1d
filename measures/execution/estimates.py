"""From what has finished, and a bound on what has not, to bounds on an expectation.

Let the finished runs have mass Z and contribute a, and let the rest have mass at most R, on which the function lies
in [lo, hi] with lo ≤ 0 ≤ hi. Then the expectation lies between (a + lo·R) / (Z + R) and (a + hi·R) / (Z + R).
"""

import math
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from itertools import count, islice
from typing import Any, NamedTuple

from measures.execution.exploration import Exploration
from measures.execution.merging import lumped
from measures.execution.outcomes import Stage
from measures.execution.reweighting import FIRST_DIGITS, Reweighted
from measures.integration.integrate import integrate
from measures.integration.paths import Dimension, SymbolicPath
from spaces import Real, real, sqrt
from spaces.exact.intervals import NOTHING, UNIT, WHOLE_LINE, Interval, exponent_of
from spaces.exact.number import somewhere_in, streamed
from spaces.exact.primitives import DIVIDE
from spaces.exact.refining import refine, refine_for
from spaces.exact.sources import Aim, Bounds
from tte import BadInput

_NO_DIVISOR = "; the condition may have probability zero, or the likelihood no finite bound"
_STAGES_PER_ESTIMATE = 3
_EFFORT_FOR_A_SIGN = 8


class Tally(NamedTuple):
    """Masses in the least dimension that has any."""

    finished: Real
    rest: Real
    dimension: Dimension
    is_settled: bool = True
    """Whether that dimension is known yet."""

    doubt: Real = real(0)
    """Zero. Where a higher dimension might count, that is known only once the finished mass is shown positive."""

    def require_mass(self, trouble: str = "") -> None:
        if self.is_complete and self.finished.rational == 0:
            cause = trouble or "no run of the sampler agrees with it"
            raise BadInput(f"the condition, or the data, has probability zero: {cause}")

    @property
    def is_complete(self) -> bool:
        return self.rest.rational is not None and not self.rest.rational


def finished_weights(stages: Sequence[Stage], dimension: Dimension | None = None) -> list[SymbolicPath]:
    weights = (outcome.weight for stage in stages for outcome in stage.finished)
    return lumped(weight for weight in weights if dimension is None or weight.dimension == dimension)


def tally(stages: Sequence[Stage], dimension: Dimension | None = None) -> Tally:
    finished, rest = finished_weights(stages, dimension), stages[-1].rest
    if dimension is not None:
        return _tally_in(dimension, finished, rest)
    highest = max((weight.dimension for weight in (*finished, *rest)), default=0)
    for least in sorted({weight.dimension for weight in finished}):
        found = _tally_in(least, finished, rest)
        if least == highest or not found.is_settled:
            return found
        known = found.finished.at(_EFFORT_FOR_A_SIGN)
        if known.hi > 0:
            return found if known.lo > 0 else found._replace(doubt=_zero_once_positive(found.finished))
    return _tally_in(sys.maxsize, [], rest)


def _zero_once_positive(mass: Real) -> Real:
    def bounds(aim: Aim) -> Bounds:
        aim.cause = "a mass in the likelihood would outweigh the densities, but it may be zero"
        for known in refine(mass, lambda _: None):
            yield NOTHING if known.lo > 0 else None

    return streamed(bounds)


def _tally_in(dimension: Dimension, finished: Sequence[SymbolicPath], rest: Sequence[SymbolicPath]) -> Tally:
    if any(weight.dimension < dimension for weight in rest):  # a mass could yet turn up, and outweigh every density
        return Tally(somewhere_in(WHOLE_LINE), somewhere_in(WHOLE_LINE), dimension, is_settled=False)
    masses = (integrate(weight for weight in weights if weight.dimension == dimension) for weights in (finished, rest))
    return Tally(next(masses), next(masses), dimension)


class Estimate(NamedTuple):
    """Two numbers that hold the answer between them, and why they might not close in."""

    lower: Real
    upper: Real
    cause: str


def bracket(part: Tally, evidence: Tally | None, values: Interval, trouble: str) -> Estimate:
    """`evidence` is None where it is known to be 1."""
    if evidence:
        evidence.require_mass(trouble)
    whole = evidence.finished + evidence.rest if evidence else real(1)
    doubt = (evidence or part).doubt
    if part.is_complete:
        exact = part.finished / whole + doubt
        return Estimate(exact, exact, "")
    ends = (somewhere_in(Interval(end, end)) if end.is_finite() else somewhere_in(WHOLE_LINE) for end in values)
    lower, upper = ((part.finished + end * part.rest) / whole + doubt for end in ends)
    if evidence and not evidence.is_settled:
        trouble += "; " * bool(trouble) + "the condition may have probability zero, or the likelihood no finite bound"
    elif not values.is_bounded:
        trouble = "there is no tail bound: some runs are unfinished, and the function is not bounded on their results"
    return Estimate(lower, upper, trouble or "some runs of the sampler are unfinished; it may loop forever")


def bracket_by_squares(part: Tally, evidence: Tally, square: Real) -> Estimate:
    """By Cauchy-Schwarz, the rest contributes at most √(R · ∫f²) in either direction. Any of it may yet be rejected."""
    whole = evidence.finished + evidence.rest * somewhere_in(UNIT)
    tail = sqrt(part.rest * square)
    lower, upper = (end / whole + evidence.doubt for end in (part.finished - tail, part.finished + tail))
    return Estimate(lower, upper, "the tail is heavy")


def with_more_digits(attempt: Callable[[int], tuple[Exploration[Any], Callable[[], Estimate]]], aim: Aim) -> Bounds:
    """Close in once; or, where a value that reads its tape had to be cut off, again and again with more digits."""
    for digits in count(FIRST_DIGITS):
        exploration, bracket_now = attempt(digits)
        for known in _close_in(exploration, bracket_now, aim):
            yield known
            is_cut = isinstance(exploration, Reweighted) and exploration.has_cut_digits
            if is_cut and known and not exploration.is_over and exploration.stages[-1].rest_rank < -2 * digits - 8:
                break
        if not (isinstance(exploration, Reweighted) and exploration.has_cut_digits):
            return


def _close_in(exploration: Exploration[Any], bracket_now: Callable[[], Estimate], aim: Aim) -> Bounds:
    """Alternate between refining the integrals and exploring further, whichever holds the bounds apart."""
    patience = 64
    aim.cause = "a run of the sampler has not finished; it may loop forever"
    if not exploration.stages:
        yield from exploration.advance()
    while True:
        is_over = exploration.is_over
        lower, upper, cause = bracket_now()
        if lower is upper and is_over:
            yield from follow(lower, aim)
            return
        aim.cause = cause
        known = yield from _refine_ends(lower, upper, aim, patience)
        patience *= 2
        if not is_over:
            yield from _explore(exploration, known, aim)
        elif patience > 1 << 20:
            return


def follow(number: Real, aim: Aim) -> Bounds:
    for known in refine_for(aim, number):
        if not known.is_bounded and number.operation is DIVIDE and not aim.cause.endswith(_NO_DIVISOR):
            aim.cause += _NO_DIVISOR
        yield known


def _refine_ends(lower: Real, upper: Real, aim: Aim, patience: int) -> Generator[Interval, None, Interval]:
    """Until each end is known better than the gap between them, which only more exploring can close."""
    streams = [refine(end, lambda _: aim.width / 3) for end in (lower, upper)]
    low = high = WHOLE_LINE
    for step in range(patience):
        news = [next(stream, None) for stream in streams]
        low, high = news[0] or low, news[1] or high
        yield Interval(low.lo, high.hi)
        slack = low.width + high.width
        if not any(news) or slack <= high.lo - low.hi or (step > 8 and not slack.is_finite()):
            break
    return Interval(low.lo, high.hi)


def _explore(exploration: Exploration[Any], known: Interval, aim: Aim) -> Iterator[None]:
    """Until the unfinished mass seems small enough, but for no more than a doubling of the work."""
    shortfall = exponent_of(known.width) + aim.bits + 1 if known.is_bounded else math.inf
    goal = exploration.stages[-1].rest_rank - shortfall
    for _ in islice(iter(lambda: exploration.is_over, True), _STAGES_PER_ESTIMATE):
        yield from exploration.advance()
        if exploration.stages[-1].rest_rank <= goal:
            return
