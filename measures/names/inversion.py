"""Lemma 3: a sample from nothing but lower bounds on masses, by inverting a distribution function at a uniform level.

The sample is a point whose name is written as it is read. It depends on the tape alone, not on when facts arrive.
Where there is nothing to invert, it follows a `Coupling`.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import count, islice
from typing import Any

from measures.names.cells import MARGIN, SHIFT, Cell, Clause, has_cells, parts_of, whole
from measures.names.coupling import Coupling
from measures.names.finite_tape import OutOfBits
from measures.names.lower_mass import Stepwise, efforts_for, tree_for, weigh
from measures.tape import Tape
from measures.valuation import Valuation
from spaces.discrete import Discrete
from spaces.exact.number import real
from spaces.one_sided import OneSidedLine
from spaces.opens import Open
from spaces.real_line import OpenInterval, RealLine
from spaces.sierpinski import Sierpinski
from tte.errors import BadInput
from tte.names import Facts
from tte.space import Space
from tte.streams import Resumable, Steps

News = Iterator[Clause | None]

_CUTS_PER_STEP = 8
_SHALLOW = 24  # down to this depth, and up to the next effort, the margin of the usual grid is fine enough
_MODEST_EFFORT = 1 << 12


def sample(valuation: Valuation, tape: Tape) -> Any:
    if (tell := _method_for(valuation.space)) is None:
        raise BadInput(
            f"a sample from this measure on {valuation.space!r}, which has no `cells` method, depends on the order of "
            "its name: call sampler_of(measure) once, and use the sampler that it returns"
        )
    source = tape.split()
    return _point(valuation.space, lambda: tell(valuation, source))


def can_invert(space: Space[Any, Any]) -> bool:
    return _method_for(space) is not None


def coupled_sampler(valuation: Valuation) -> Callable[[Tape], Any]:
    """A sampler for any space. Each tape follows the moves of one coupling, which grows as far as samples are read."""
    coupling = Coupling(valuation.space, partial(weigh, valuation))
    growth = Resumable(coupling.grow)

    def follow(tape: Tape) -> News:
        clause: Clause = ()
        index = 0
        # A partial measure stands for many, and their couplings differ.
        while not (isinstance(valuation, Stepwise) and valuation.is_partial):
            if index == len(coupling.moves):
                yield next(growth)
                continue
            move, index = coupling.moves[index], index + 1
            if move.source == clause and tape.choose([real(1 - move.chance), real(move.chance)]):
                clause = move.target
                yield (move.element,)

    def sampler(tape: Tape) -> Any:
        source = tape.split()
        return _point(valuation.space, lambda: follow(source.part(0)))

    return sampler


def _method_for(space: Space[Any, Any]) -> Callable[[Valuation, Tape], News] | None:
    if isinstance(space, RealLine):
        return _on_the_line
    if isinstance(space, (OneSidedLine, Sierpinski)):
        return _on_one_side
    return _through_cells if has_cells(space) else None


def _point(space: Space[Any, Any], tell: Callable[[], News]) -> Any:
    def while_bits_last() -> News:
        with suppress(OutOfBits):
            yield from tell()

    # After an interrupt the facts start over. They are not the same ones, but they are of the same point.
    news = Resumable(while_bits_last)
    told: list[Clause] = []

    def at(position: int) -> Clause | None:
        with suppress(StopIteration):
            while len(told) <= position:
                clause = next(news)
                told.append(clause or ())
        return told[position] if position < len(told) else None

    return space.rebuild(Facts(at))


class _DyadicLevel:
    """Example 3: a number in [low, high], which each bit halves."""

    def __init__(self, tape: Tape) -> None:
        self._tape, self._clock = tape, tape.split()
        self.low, self.high, self.bits = Fraction(0), Fraction(1), 0

    @property
    def width(self) -> Fraction:
        return self.high - self.low

    def read(self) -> None:
        middle = (self.low + self.high) / 2
        self.low, self.high = (middle, self.high) if self._tape.bit() else (self.low, middle)
        self.bits += 1

    def wait(self) -> None:
        """Yield to the other levels before the effort doubles, since a level near a cut needs ever more."""
        self._clock.defer()


def _on_the_line(valuation: Valuation, tape: Tape) -> News:
    """x < t once μ(−∞, t) exceeds the level, and x > t once μ(t, ∞) exceeds 1 less it.

    For two cuts s < t, one of x > s and x < t is confirmed in the end, even if there is an atom at either.
    """
    level = _DyadicLevel(tape.part(0))
    low: Fraction | float = -math.inf
    high: Fraction | float = math.inf
    for effort in efforts_for(valuation):
        for turn in count():
            left, right = _cuts(low, high)
            under = yield from _weigh(valuation, (OpenInterval(-math.inf, right),), effort)
            over = yield from _weigh(valuation, (OpenInterval(left, math.inf),), effort)
            if turn % _CUTS_PER_STEP == 0 or (level.high > under and level.low < 1 - over):
                yield (OpenInterval(low, high),)  # which may be enough, so that no more bits are read
            while level.high > under and level.low < 1 - over and level.width > 1 - over - under:
                level.read()
            if level.high <= under:
                high = right
            if level.low >= 1 - over:
                low = left
            if high != right and low != left:
                break
        level.wait()


def _cuts(low: Fraction | float, high: Fraction | float) -> tuple[Fraction, Fraction]:
    if isinstance(low, Fraction) and isinstance(high, Fraction):
        return (5 * low + 3 * high) / 8, (3 * low + 5 * high) / 8
    if isinstance(low, Fraction):
        return low + 1 + abs(low), low + 2 + 2 * abs(low)
    if isinstance(high, Fraction):
        return high - 2 - 2 * abs(high), high - 1 - abs(high)
    return Fraction(-1), Fraction(1)


def _on_one_side(valuation: Valuation, tape: Tape) -> News:
    """A sample where the open sets are nested: it lies in just those whose mass exceeds the level."""
    space, level = valuation.space, _DyadicLevel(tape.part(0))
    for stage in count(1):
        level.read()
        effort = 8 * stage * stage
        if not isinstance(space, OneSidedLine):
            if (yield from _weigh(valuation, (True,), effort)) >= level.high:
                yield (True,)
                return
        else:
            inside = Fraction(1 << stage) * (-1 if space.side.no_bound < 0 else 1)
            outside = -inside
            for _ in range(2 * stage):
                middle = (inside + outside) / 2
                if (yield from _weigh(valuation, (middle,), effort)) >= level.high:
                    inside = middle
                    yield (inside,)
                else:
                    outside = middle
        yield None


def _through_cells(valuation: Valuation, tape: Tape) -> News:
    """Lay the cells along [0, 1] in order, each as long as its mass, and follow those that hold the level.

    The shift is drawn from within a margin of the usual one. So its bits are seldom needed, and names list the masses
    of nearly the right cells.
    """
    level, jitter = _DyadicLevel(tape.part(0)), _DyadicLevel(tape.part(1))
    told = 0
    for effort in efforts_for(valuation):
        while True:
            while jitter.bits < max(2 * (told - _SHALLOW), 8 * (effort // _MODEST_EFFORT).bit_length()):
                jitter.read()
            shift, margin = SHIFT + MARGIN * (jitter.low + jitter.high - 1), MARGIN * jitter.width
            inner = yield from tree_for(valuation, shift, margin, effort)
            outer = inner if isinstance(valuation.space, Discrete) else whole(valuation.space, shift, -margin)
            before = after = Fraction(0)
            for depth in range(1, _SHALLOW + jitter.bits + 2):
                if inner.parts is None:
                    return
                parts, masses = yield from _weigh_parts(valuation, inner, 1 - before - after, effort)
                if (index := _choose(level, before, masses, after)) is None:
                    break
                before, after = before + sum(masses[:index]), after + sum(masses[index + 1 :])
                inner, outer = parts[index], next(islice(parts_of(outer), index, None))
                if depth > told:
                    told = depth
                    yield outer.elements  # grown, so that it holds the true cell whatever the rest of the shift is
            if index is None:
                break
        level.wait()
        yield None


def _weigh_parts(
    valuation: Valuation, cell: Cell, room: Fraction, effort: int
) -> Steps[tuple[list[Cell], list[Fraction]]]:
    parts: list[Cell] = []
    masses: list[Fraction] = []
    for part in islice(parts_of(cell), 4 * effort):
        parts.append(part)
        masses.append((yield from _weigh(valuation, part.elements, effort)))
        if (room := room - masses[-1]) * effort**2 < 1 and len(parts) > 1:
            break
        if len(parts) % 64 == 0:
            yield
    return parts, masses


def _choose(level: _DyadicLevel, before: Fraction, masses: list[Fraction], after: Fraction) -> int | None:
    """The part that certainly holds the level. Bits are read only while they, not the masses, are what is missing."""
    slack = 1 - before - sum(masses) - after
    while True:
        start = before
        for index, mass in enumerate(masses):
            if start + slack <= level.low and level.high <= start + mass:
                return index
            start += mass
        if level.width <= slack:
            return None
        level.read()


def _weigh(valuation: Valuation, clause: Clause, effort: int) -> Steps[Fraction]:
    return weigh(valuation, Open(valuation.space, (clause,)), effort)
