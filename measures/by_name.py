"""What can be had from a valuation's one method, and so from nothing but a name."""

from collections.abc import Callable
from typing import Any

from measures.tape import Tape
from measures.valuation import Valuation
from spaces import Numeric, Real
from spaces.events import Predicate, complement
from spaces.exact.intervals import UNIT, Interval
from spaces.exact.number import streamed
from spaces.exact.precision import at_precision
from spaces.exact.sources import Aim, Bounds
from spaces.opens import HasEvents
from tte.dovetailing import efforts


def probability(valuation: Valuation, event: Predicate[Any]) -> Real:
    """Between the mass of the event's interior and that of its closure."""

    def bounds(aim: Aim) -> Bounds:
        aim.cause = "the event's boundary may have mass, or the measure's name has not told more yet"
        space = valuation.space
        for effort in efforts():
            if not isinstance(space, HasEvents):
                raise NotImplementedError
            sides = (space.interior(side, effort) for side in (event, complement(event)))
            inside, outside = (valuation.lower_mass(side, effort) if side else 0 for side in sides)
            yield at_precision(64 + aim.bits, Interval.between, inside, 1 - outside)

    return streamed(bounds, UNIT)


def expectation(valuation: Valuation, function: Callable[[Any], Numeric]) -> Real:
    raise NotImplementedError


def sample(valuation: Valuation, tape: Tape) -> Any:
    """Lemma 3."""
    raise NotImplementedError
