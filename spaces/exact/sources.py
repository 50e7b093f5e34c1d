"""Leaves of the graph that are known through a stream of bounds: a name, an integral, a moment problem."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from attrs import define
from flint import arb

from spaces.exact.intervals import ONE, WHOLE_LINE, Interval, exponent_of
from spaces.exact.precision import START_PRECISION, at_precision
from tte.errors import BadInput, InvalidName
from tte.meter import spend
from tte.streams import Resumable

_STEP_WORK = 1000


@define
class Aim:
    """What passes between a stream of bounds and whoever refines it. It steers the work, never the truth."""

    width: arb = ONE
    """The absolute width that is wanted now. It may change between steps, and may be out of reach: approach it."""

    cause: str = ""
    """Set by the stream: the likely reason, should it fail to get there."""

    @property
    def bits(self) -> int:
        """The width is about 2 to the power -bits."""
        return 1 - exponent_of(self.width)


Bounds: TypeAlias = Iterator[Interval | None]
"""Valid bounds, not necessarily nested, or None for no news. Steps are short. Ending means there is no more to tell."""


class Source:
    """The best bounds so far from a stream, which starts over if it is interrupted."""

    __slots__ = ("_failure", "_steps", "aim", "is_exhausted", "known")

    def __init__(self, start: Callable[[Aim], Bounds], known: Interval = WHOLE_LINE) -> None:
        aim = self.aim = Aim()
        self.known = known
        self.is_exhausted = known.lo == known.hi
        self._steps = Resumable(lambda: start(aim))
        self._failure: BadInput | None = None

    def bounds(self) -> Interval:
        if self._failure:  # a hypothesis was refuted, and the earlier bounds rested on it
            raise self._failure
        return self.known

    def step(self, width: arb) -> None:
        spend(_STEP_WORK)
        self.aim.width = width
        try:
            news = at_precision(START_PRECISION, next, self._steps)
        except StopIteration:
            self.is_exhausted = True
        except InvalidName:
            raise  # a name that ends has not taken back what it said
        except BadInput as failure:
            self._failure = failure
            raise
        else:
            if news is not None:
                self._learn(news)

    def _learn(self, news: Interval) -> None:
        known = self.known.meet(news)
        if not known.lo <= known.hi:
            self._failure = InvalidName(
                f"bounds on one number contradict each other: {self.known.enclosure()} and {news.enclosure()}"
            )
            raise self._failure
        self.known = known
        self.is_exhausted = known.lo == known.hi


class Deferred(Source):
    """A number whose formula takes work to find, such as calls of a user's function. Answers go on with the formula."""

    __slots__ = ("formula",)

    def __init__(self, start: Callable[[Aim], Bounds], known: Interval, formula: Callable[[], Any]) -> None:
        super().__init__(start, known)
        self.formula = formula
