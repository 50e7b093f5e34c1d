"""Bounds on many probabilities within one budget, as a picture or a report needs them."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from more_itertools import interleave_longest

from spaces import Number, Real, real
from spaces.exact.intervals import UNIT, Interval, power_of_two
from spaces.exact.literals import to_fraction
from spaces.exact.refining import refine
from tte import BadInput, Enclosure
from tte.budget import Budget

_FIRST_BITS, _BITS_PER_STAGE = 5, 3


def survey(probabilities: Sequence[Callable[[], Real]], width: Number, budget: Budget) -> list[Enclosure]:
    """Bounds on each, to this width if the budget allows. They take turns, so one that stalls holds no other back."""
    bits = math.ceil(-math.log2(read_width(width)))
    found: list[Interval | Fraction] = [UNIT] * len(probabilities)

    def steps(index: int) -> Iterator[None]:
        number = probabilities[index]()
        if number.rational is not None:
            found[index] = to_fraction(number.rational)
        else:
            for known in _in_stages(number, bits):
                found[index] = known.meet(UNIT)
                yield
        yield

    # If the budget ends in the first turn, those that had theirs are spread evenly.
    order = sorted(range(len(probabilities)), key=lambda index: f"{index:032b}"[::-1])
    budget.drain(interleave_longest(*map(steps, order)))
    return [known.enclosure() if isinstance(known, Interval) else Enclosure(known, known) for known in found]


def _in_stages(number: Real, bits: int) -> Iterator[Interval]:
    """Coarse widths first: where work is shared, as a table of moments is, it then serves every number early."""
    stages = [power_of_two(-stage) for stage in (*range(_FIRST_BITS, bits, _BITS_PER_STAGE), bits)]
    for known in refine(number, lambda known: next((width for width in stages if width < known.width), None)):
        yield known
        if known.width <= stages[-1]:
            return


def read_width(width: Number) -> float:
    if not 0 < (size := real(width).approx()) < math.inf:
        raise BadInput(f"width must be a positive number that fits in a float, not {width!r}")
    return size


def float_below(number: Fraction | float) -> float:
    """The greatest float that is not above the number."""
    try:
        nearest = float(number)
    except OverflowError:
        nearest = math.inf if number > 0 else -math.inf
    return nearest if nearest <= number else math.nextafter(nearest, -math.inf)


def float_above(number: Fraction | float) -> float:
    return 0.0 - float_below(-number)
