"""Shrinking the bounds on a node: more precision for its arithmetic, and more steps for its sources."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count, islice
from typing import TypeAlias

from flint import arb

from spaces.exact.error_allocation import culprits, shrink_needed, widths_for
from spaces.exact.evaluators import Program
from spaces.exact.graph import Node
from spaces.exact.intervals import ONE, WHOLE_LINE, ZERO, Interval, exponent_of, power_of_two
from spaces.exact.precision import MAX_PRECISION, START_PRECISION, at_precision, working_precision
from spaces.exact.sources import Aim, Source
from tte.budget import seconds_left, steps_for
from tte.errors import Undecided
from tte.streams import Steps

Goal: TypeAlias = Callable[[Interval], arb | None]
"""The width to aim for, given the bounds so far; None for "just narrower"."""

_QUICK_PRECISION = 40_000  # above this, one call into Arb may outlast a budget
_BALL_STEPS = 24  # a slow number comes out wide, and resumes when it is asked again
_COST_EXPONENT = 2.5  # the time of the dearest function, log_gamma, grows about as this power of the precision


def refine(node: Node, goal: Goal, max_precision: int = MAX_PRECISION) -> Iterator[Interval]:
    """Nested bounds on a node without variables, one for each short step. The caller stops when satisfied.

    The stream ends only when no more can be learnt: at a point, at `max_precision`, or with every source spent.
    """
    program = Program([node])
    precision = _keeping_up_with(program.sources, node.precision or START_PRECISION)
    known = node.known if node.known and node.precision and not program.sources else _evaluate(node, program, precision)
    evaluated_on = [source.known for source in program.sources]
    yield known
    pace, step_limit, rounds, has_stalled = 2, 16, count(1), False
    while known.lo != known.hi and (working := [source for source in program.sources if not source.is_exhausted]):
        if precision >= max_precision and known.width < power_of_two(-max_precision):
            return
        if (inputs := [source.known for source in program.sources]) != evaluated_on:  # others may have refined them
            precision = _keeping_up_with(program.sources, precision)
            known, evaluated_on = _evaluate(node, program, precision), inputs
            yield known
            continue
        wanted = goal(known)
        shrink = shrink_needed(known, wanted, pace)
        precision = min(precision + 32 - exponent_of(shrink), max(2 * precision, _QUICK_PRECISION), max_precision)
        is_fair = next(rounds) % 4 == 0 or has_stalled
        if wanted is None and is_fair:  # one source may be stalled for good, and the others should still improve
            factors = [(source, shrink) for source in working]
        else:
            factors = at_precision(precision, culprits, program, working, known, shrink, is_fair)
        steps, is_blind = 0, not known.is_bounded
        for steps, _ in enumerate(_work(widths_for(factors, wanted)), 1):
            if (inputs := [source.bounds() for source in program.sources]) != evaluated_on:
                precision = _keeping_up_with(program.sources, precision)
                known, evaluated_on = _evaluate(node, program, precision), inputs
            yield known
            if has_stalled := steps == step_limit:  # plan again, so that a source that stalls cannot starve the others
                step_limit *= 2
                break
            if is_blind and known.is_bounded:  # the sources' sizes are known now, which the plan had to guess
                break
        pace = min(2 * pace, max_precision) if steps == 1 else 2
    yield from _raise_precision(node, program, known, goal, max_precision)


def narrowing(
    node: Node,
    absolute: arb = ZERO,
    relative: arb = ZERO,
    *,
    steps: int | None = None,
    aim: Aim | None = None,
    max_precision: int = MAX_PRECISION,
) -> Iterator[Interval]:
    """Nested bounds, until they have either width, or can be no better, or the steps are used up.

    If the work is done for a source, its `aim` is told why it might stall.
    """
    goal = _either(absolute, relative)
    for known in _explained(islice(refine(node, goal, max_precision), steps), node, aim):
        yield known
        if known.width <= goal(known):
            return


def narrow(
    node: Node,
    absolute: arb = ZERO,
    relative: arb = ZERO,
    *,
    steps: int | None = None,
    aim: Aim | None = None,
    max_precision: int = MAX_PRECISION,
) -> Steps[Interval]:
    """The last of `narrowing`, as a part of other work."""
    goal, known = _either(absolute, relative), WHOLE_LINE
    for known in narrowing(node, absolute, relative, steps=steps, aim=aim, max_precision=max_precision):
        if not known.width <= goal(known):
            yield
    return known


def ball_of(node: Node, bits: int = 0, floor: arb | None = None, steps: int | None = _BALL_STEPS) -> Steps[arb]:
    """A ball that is good to so many bits, or the working precision, relative to the number or a larger floor."""
    if node.rational is not None:
        return arb(node.rational)
    unit = power_of_two(-(bits or working_precision()))
    return (yield from narrow(node, unit * (unit if floor is None else floor), unit, steps=steps)).ball()


def refine_for(aim: Aim, node: Node) -> Iterator[Interval]:
    """The stream of a source that has come down to this node: it follows the aim, and takes over the node's cause."""
    return _explained(refine(node, lambda _: aim.width), node, aim)


def refine_until(node: Node, effort: int, known: Interval, is_enough: Callable[[Interval], bool]) -> Interval:
    """Improve on `known` with a bounded amount of work, about `effort` bits."""
    bounds = known
    with suppress(Undecided):  # a source needs more than is known of a partial point, but what it has told stands
        for bounds in narrowing(node, power_of_two(-min(effort, MAX_PRECISION)), steps=steps_for(effort)):
            if is_enough(bounds):
                break
    return bounds


def _either(absolute: arb, relative: arb) -> Callable[[Interval], arb]:
    if relative.is_zero():
        return lambda _: absolute
    return lambda known: max(absolute.mid(), (relative * (known.magnitude if known.is_bounded else ONE)).mid())


def _explained(stream: Iterator[Interval], node: Node, aim: Aim | None) -> Iterator[Interval]:
    for step, known in enumerate(stream):
        if aim and step.bit_count() <= 1:  # finding the cause walks the whole graph
            aim.cause = likely_cause(node)
        yield known


def _keeping_up_with(sources: list[Source], precision: int) -> int:
    """A precision that wastes none of what the sources have told, lest they be asked for more without need."""
    for source in sources:
        precision = max(precision, min(32 + max(source.known.lo.bits(), source.known.hi.bits()), _QUICK_PRECISION))
    return precision


def _raise_precision(node: Node, program: Program, known: Interval, goal: Goal, most: int) -> Iterator[Interval]:
    """Go straight to the precision that the goal seems to need; where that fails, double it."""
    precision, took, trusts_goal = node.precision, None, True
    while known.lo != known.hi and precision < most:
        before, wanted = known, goal(known)
        needed = precision + 32 - exponent_of(shrink_needed(known, wanted, 2))
        if _is_held_back_by(program.sources, precision):
            needed = 2 * precision
        elif not trusts_goal or wanted is None or not known.is_bounded:
            needed = max(needed, 2 * precision)
        needed = min(needed, most)
        while (affordable := _affordable(precision, took, needed)) is None:
            time.sleep(0.01)  # the next evaluation could not be interrupted, and would not end in time
            yield known
        precision, trusts_goal = affordable, trusts_goal and affordable < needed
        started = time.monotonic()
        known = _evaluate(node, program, precision)
        took = min(1, 8 / (1 + len(program))) * (time.monotonic() - started)  # of the longest call, roughly
        yield known
        if _is_held_back_by(program.sources, precision) and not 2 * known.width < before.width:
            return


def _affordable(precision: int, took: float | None, needed: int) -> int | None:
    """The next precision, such that no call into Arb should outlast the budget, or None if there is no such step."""
    if needed <= _QUICK_PRECISION:
        return needed
    if took is None or precision < _QUICK_PRECISION // 4:  # first time a cheap evaluation
        return max(_QUICK_PRECISION // 4, min(needed, precision + 32))
    reach = precision * min(max(seconds_left(), 0) / max(took, 1e-4), 1e6) ** (1 / _COST_EXPONENT)
    return needed if reach >= needed else max(2 * precision, int(reach / 4)) if reach >= 2 * precision else None


def _evaluate(node: Node, program: Program, precision: int) -> Interval:
    def evaluate() -> Interval:
        known = None
        if not program.sources and (ball := program.on_balls()[0]).is_finite():
            known = Interval.around(ball)
        known = known or program.on_intervals()[0]
        known = node.known = known.meet(node.known) if node.known else known
        node.precision = precision
        return known

    return at_precision(precision, evaluate)


def _work(aims: list[tuple[Source, arb]]) -> Iterator[None]:
    """Step the sources in turn until each is as narrow as it should be."""
    while aims:
        for source, aim in aims:
            source.step(aim)
            if len(aims) > 1 and seconds_left() <= 0:
                yield
        yield
        aims = [(source, aim) for source, aim in aims if not source.is_exhausted and source.known.width > aim]


def _is_held_back_by(sources: list[Source], precision: int) -> bool:
    """Whether some spent source is far less accurate than the arithmetic."""
    floor = power_of_two(32 - precision)
    return any(not source.known.width <= floor * min(source.known.magnitude, ONE) for source in sources)


def likely_cause(node: Node) -> str:
    """Why the bounds on a node did not get narrow enough."""
    sources = Program([node]).sources
    causes = dict.fromkeys(source.aim.cause for source in sources if source.aim.cause)
    if causes:
        return "; ".join(causes)
    if sources and all(source.is_exhausted for source in sources):
        return "no more is known of the numbers that it depends on"
    if node.known is not None and not node.known.is_bounded:
        return "no finite bound was found: a divisor, or the argument of log, may be exactly zero"
    if node.precision >= MAX_PRECISION:
        return f"precision is limited to {MAX_PRECISION} bits"
    return "it needs a larger budget"
