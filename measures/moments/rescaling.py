"""Chebyshev moments on the part of [0, 1] where a concentrated law lives: that resolves far finer detail.

Let x run from −1 to 1 across the frame. Outside it, |T_k(x)| ≤ (2|x|)^k ≤ 2^k x^m for any even m ≥ k. So the
Chebyshev moments of the law cut down to the frame are those of the whole law, within 2^k E x^m.
"""

import math
from typing import NamedTuple

from flint import arb

from measures.moments.jacobi import centred
from measures.moments.table import MomentTable
from measures.moments.vaaler import bits_lost, chebyshev_moments
from spaces.exact.intervals import ZERO, exponent_of
from spaces.exact.precision import steps_at
from tte.streams import Steps

_MOST_DEGREE = 512  # of a frame that is not all of [0, 1], since it costs far more bits


class Frame(NamedTuple):
    """θ = centre + radius × x."""

    centre: arb
    radius: arb
    expectations: list[arb]  # of T_k(x) inside the frame, and 0 outside
    outside: arb  # at least the mass there

    @property
    def degree(self) -> int:
        return len(self.expectations) - 1

    def at(self, angle: arb) -> arb:
        return self.centre + self.radius * angle.cos()


def whole_frame(table: MomentTable, degree: int, bits: int) -> Steps[Frame]:
    moments = yield from table.moments(degree, bits + bits_lost(degree))
    expectations = yield from chebyshev_moments(moments, bits)
    return Frame(arb(0.5), arb(0.5), [c if c.rad() < 1 else arb(0, 1) for c in expectations], ZERO)


def tight_frame(table: MomentTable, degree: int, bits: int) -> Steps[Frame]:
    """As narrow as it can be with errors below 2^−bits."""
    _, mean, square = yield from table.moments(2, 64 + bits)
    centre, spread = mean.mid(), (square - mean * mean).abs_upper().sqrt().max(arb(2**-20))
    order = 2 * math.ceil(0.7 * (degree + bits))
    if degree <= _MOST_DEGREE and spread * math.sqrt(order) < centre.min(1 - centre):
        precision = 2 * bits + bits_lost(degree) + order * (2 - exponent_of(spread))
        moments = yield from table.moments(order, precision)
        if frame := (yield from steps_at(precision, _narrow_frame(moments, centre, degree, bits))):
            return frame
    return (yield from whole_frame(table, degree, bits))


def _narrow_frame(moments: list[arb], centre: arb, degree: int, bits: int) -> Steps[Frame | None]:
    order = len(moments) - 1
    top = centred(moments, centre)[order].abs_upper()
    radius = (top * 2 ** (degree + bits)).root(order).max(arb(2**-20)).upper()
    if not radius < centre.min(1 - centre):
        return None
    outside = (top / radius**order).upper()
    inner = centred(moments[: degree + 1], centre - radius)
    whole = yield from chebyshev_moments([moment / (2 * radius) ** k for k, moment in enumerate(inner)], bits)
    return Frame(centre, radius, [c + arb(0, outside * 2**k) for k, c in enumerate(whole)], outside)
