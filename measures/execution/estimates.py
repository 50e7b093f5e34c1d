"""Bounds on an expectation, from the runs that have finished and a bound on those that have not.

Let the finished runs have mass Z and contribute a, and let the rest have mass at most R, on which the function lies
in [lo, hi] with lo ≤ 0 ≤ hi. Then the expectation lies between (a + lo·R) / (Z + R) and (a + hi·R) / (Z + R).
"""

import math
import sys
from collections.abc import Callable, Generator, Iterator, Sequence
from itertools import count, islice
from typing import Any, NamedTuple

from measures.execution.exploration import FIRST_DIGITS, Exploration, Reweighted
from measures.execution.outcomes import Stage, lumped
from measures.integration.integrate import integrate
from measures.integration.paths import Dimension, SymbolicPath
from spaces import Real, real, sqrt
from spaces.exact.assume_range import once_finite
from spaces.exact.intervals import INFINITY, NOTHING, UNIT, WHOLE_LINE, Interval, exponent_of
from spaces.exact.number import somewhere_in, streamed
from spaces.exact.primitives import DIVIDE
from spaces.exact.refining import refine, refine_for
from spaces.exact.sources import Aim, Bounds
from tte import BadInput

_NO_DIVISOR = "; the condition may have probability zero, or the likelihood no finite bound"
_FORKS_AHEAD = 4096
_STAGES_PER_ESTIMATE = 3
_EFFORT_FOR_A_SIGN = 8


class Masses(NamedTuple):
    """The masses of the finished and of the unfinished runs, in the least dimension that has any."""

    finished: Real
    rest: Real
    dimension: Dimension
    is_settled: bool = True
    """Whether that dimension is known yet."""

    proviso: Real = real(0)
    """A zero to add to each answer. It has no bounds until it is proved that no higher dimension counts."""

    def require_mass(self, trouble: str = "") -> None:
        if self.is_complete and self.finished.rational == 0:
            cause = trouble or "no run of the sampler agrees with it"
            raise BadInput(f"the condition, or the data, has probability zero: {cause}")

    @property
    def is_complete(self) -> bool:
        return self.rest.rational is not None and not self.rest.rational


def finished_paths(stages: Sequence[Stage], dimension: Dimension | None = None) -> list[SymbolicPath]:
    paths = (outcome.path for stage in stages for outcome in stage.finished)
    return lumped(path for path in paths if dimension is None or path.dimension == dimension)


def masses_of(stages: Sequence[Stage], dimension: Dimension | None = None) -> Masses:
    finished, rest = finished_paths(stages, dimension), stages[-1].rest
    if dimension is not None:
        return _masses_in(dimension, finished, rest)
    highest = max((path.dimension for path in (*finished, *rest)), default=0)
    for least in sorted({path.dimension for path in finished}):
        found = _masses_in(least, finished, rest)
        if least == highest or not found.is_settled:
            return found
        known = found.finished.at(_EFFORT_FOR_A_SIGN)
        if known.hi > 0:
            return found if known.lo > 0 else found._replace(proviso=_zero_once_positive(found.finished))
    return _masses_in(sys.maxsize, [], rest)


def _zero_once_positive(mass: Real) -> Real:
    def bounds(aim: Aim) -> Bounds:
        aim.cause = "a mass in the likelihood would outweigh the densities, but it may be zero"
        for known in refine(mass, lambda _: None):
            yield NOTHING if known.lo > 0 else None

    return streamed(bounds)


def _masses_in(dimension: Dimension, finished: Sequence[SymbolicPath], rest: Sequence[SymbolicPath]) -> Masses:
    if any(path.dimension < dimension for path in rest):  # a mass could yet turn up, and outweigh every density
        return Masses(somewhere_in(WHOLE_LINE), somewhere_in(WHOLE_LINE), dimension, is_settled=False)
    masses = (integrate(path for path in paths if path.dimension == dimension) for paths in (finished, rest))
    return Masses(next(masses), next(masses), dimension)


class Estimate(NamedTuple):
    """Two numbers that hold the answer between them, and why they might not close in."""

    lower: Real
    upper: Real
    cause: str


def bracket(part: Masses, evidence: Masses | None, values: Interval, trouble: str) -> Estimate:
    """The estimate above. `evidence` is None where it is known to be 1."""
    if evidence:
        evidence.require_mass(trouble)
    whole = once_finite(evidence.finished) + evidence.rest if evidence else real(1)
    proviso = (evidence or part).proviso
    if part.is_complete:
        exact = part.finished / whole + proviso
        return Estimate(exact, exact, "")
    ends = (somewhere_in(Interval(end, end)) if end.is_finite() else somewhere_in(WHOLE_LINE) for end in values)
    lower, upper = ((part.finished + end * part.rest) / whole + proviso for end in ends)
    if evidence and not evidence.is_settled:
        trouble += "; " * bool(trouble) + "the condition may have probability zero, or the likelihood no finite bound"
    elif not values.is_bounded:
        trouble = "there is no tail bound: some runs are unfinished, and the function is not bounded on their results"
    return Estimate(lower, upper, trouble or "some runs of the sampler are unfinished; it may loop forever")


def bracket_by_squares(part: Masses, evidence: Masses, square: Real) -> Estimate:
    """The estimate by Cauchy–Schwarz: the rest, which may yet be rejected, contributes at most √(R · ∫f²)."""
    whole = once_finite(evidence.finished) + evidence.rest * somewhere_in(UNIT)
    tail = sqrt(part.rest * square)
    lower, upper = (end / whole + evidence.proviso for end in (part.finished - tail, part.finished + tail))
    return Estimate(lower, upper, "the tail is heavy")


def with_more_digits(attempt: Callable[[int], tuple[Exploration[Any], Callable[[], Estimate]]], aim: Aim) -> Bounds:
    """The stream of bounds. Where a likelihood that reads its tape was cut off, it starts over with more digits."""
    for digits in count(FIRST_DIGITS):
        exploration, bracket_now = attempt(digits)
        for known in _close_in(exploration, bracket_now, aim):
            yield known
            is_cut = isinstance(exploration, Reweighted) and exploration.has_cut_digits
            if is_cut and known and not exploration.is_over and exploration.stages[-1].rest_priority < -2 * digits - 8:
                break
        if not (isinstance(exploration, Reweighted) and exploration.has_cut_digits):
            return


def _close_in(exploration: Exploration[Any], bracket_now: Callable[[], Estimate], aim: Aim) -> Bounds:
    """Alternate between refining the integrals and exploring further, whichever holds the bounds apart."""
    step_limit = 64
    aim.cause = "a run of the sampler has not finished; it may loop forever"
    if not exploration.stages:
        yield from exploration.advance()
    while exploration.runs < _FORKS_AHEAD and _is_amid_comparisons(exploration):
        yield from exploration.advance()
    while True:
        is_over = exploration.is_over
        lower, upper, cause = bracket_now()
        if lower is upper and is_over:
            yield from follow(lower, aim)
            return
        aim.cause = cause
        known = yield from _refine_ends(lower, upper, aim, step_limit, step_limit if is_over else step_limit // 8)
        step_limit *= 2
        if not is_over:
            yield from _explore(exploration, known, aim)
        elif step_limit > 1 << 20:
            return


def _is_amid_comparisons(exploration: Exploration[Any]) -> bool:
    """Whether the runs so far order a fixed set of draws. Those merge once all are found, and are dear until then."""
    paths = [] if exploration.is_over else finished_paths(exploration.stages)
    return len({tuple(path.draws) for path in paths}) == 1 and all(len(path.guards) > 3 for path in paths)


def follow(number: Real, aim: Aim) -> Bounds:
    """The stream of bounds on a number that is the whole answer."""
    for known in refine_for(aim, number):
        if not known.is_bounded and number.operation is DIVIDE and not aim.cause.endswith(_NO_DIVISOR):
            aim.cause += _NO_DIVISOR
        yield known


def _refine_ends(
    lower: Real, upper: Real, aim: Aim, step_limit: int, patience: int
) -> Generator[Interval, None, Interval]:
    """Refine each end until it is known better than the gap between them, which only exploring can close.

    It gives up after `patience` steps with no gain: an end may hold a number that only exploring can bound.
    """
    streams = [refine(end, lambda _: aim.width / 3) for end in (lower, upper)]
    low = high = WHOLE_LINE
    best, gained_at = INFINITY, 0
    for step in range(step_limit):
        news = [next(stream, None) for stream in streams]
        low, high = news[0] or low, news[1] or high
        yield Interval(low.lo, high.hi)
        slack = low.width + high.width
        if slack < best * 0.999:
            best, gained_at = slack, step
        if not any(news) or slack <= high.lo - low.hi or step - gained_at > (patience if slack.is_finite() else 8):
            break
    return Interval(low.lo, high.hi)


def _explore(exploration: Exploration[Any], known: Interval, aim: Aim) -> Iterator[None]:
    """Explore until the unfinished mass seems small enough, but for no more than a doubling of the work."""
    shortfall = exponent_of(known.width) + aim.bits + 1 if known.is_bounded else math.inf
    goal = exploration.stages[-1].rest_priority - shortfall
    for _ in islice(iter(lambda: exploration.is_over, True), _STAGES_PER_ESTIMATE):
        yield from exploration.advance()
        if exploration.stages[-1].rest_priority <= goal:
            return
