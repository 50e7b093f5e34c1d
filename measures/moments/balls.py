"""A source's parameters are `Real`s, and its arithmetic is on balls and rationals."""

from itertools import islice

from flint import arb, fmpq

from spaces.exact.intervals import Interval, power_of_two
from spaces.exact.number import Real
from spaces.exact.precision import at_precision, working_precision
from spaces.exact.refining import refine, refine_quietly, to_width
from tte.streams import Steps

_PATIENCE = 24  # steps: a slow number comes out wide, and resumes when it is asked again


def ball_of(number: Real) -> Steps[arb]:
    """To the working precision, relative to the number's size, if that takes few steps."""
    bits = working_precision()
    if number.rational is not None:
        return arb(number.rational)
    unit = power_of_two(-bits)

    def wanted(known: Interval) -> arb:
        return unit * (known.magnitude.max(unit) if known.is_bounded else 1)

    for steps, known in enumerate(islice(refine(number, wanted), _PATIENCE)):
        if known.width <= wanted(known):
            break
        if steps:
            yield
    return known.ball()


def rationals_around(number: Real, bits: int) -> Steps[tuple[fmpq, fmpq]]:
    """Short rationals on either side of the number, once it is clamped to [-1, 2]."""
    if number.rational is not None:
        return number.rational, number.rational
    unit = power_of_two(-bits)
    known = yield from refine_quietly(number, to_width(unit), bits)
    low, high = (min(max(end, arb(-1)), arb(2)) for end in known)
    return at_precision(
        bits + 8, lambda: (((low / unit).lower().floor() * unit).fmpq(), ((high / unit).upper().ceil() * unit).fmpq())
    )
