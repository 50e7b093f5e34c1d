"""The expectation of an analytic function: that of a polynomial near it, plus a remainder by Cauchy's estimate.

If f is analytic on all of [0, 1], with |f| ≤ M inside the Bernstein ellipse of parameter ρ, its Chebyshev
interpolant of degree n errs by at most 4 M ρ^−n / (ρ − 1).

Otherwise let |f| ≤ M within R of the mean c, and |f| ≤ F on [0, 1]. With r = 3R/4, Taylor's polynomial of n terms
errs by at most (F + 4M) (|θ − c| / r)^n: within r by its tail, and beyond r term by term. For even n that bound is a
polynomial too. It is tiny when the law keeps away from the singularities, as the posterior of much data does.
"""

import math
from operator import mul
from typing import NamedTuple

from flint import acb, arb

from measures.moments.jacobi import centred
from measures.moments.table import MomentTable
from measures.moments.traced_functions import TracedFunction
from measures.moments.vaaler import bits_lost, chebyshev_moments
from spaces.exact.evaluators import Program
from spaces.exact.intervals import UNIT, ZERO, Interval, exponent_of, power_of_two
from spaces.exact.precision import at_precision, steps_at, working_precision
from tte.streams import Steps

_MOST_DEGREE = 512  # of a frame that is not all of [0, 1], since it costs far more bits
MOST_TERMS = 4096
_MOST_BOXES = 400
_ELLIPSES = (1.015, 1.03, 1.06, 1.12, 1.25, 1.5, 2, 3, 8, 64)


class Frame(NamedTuple):
    """θ = centre + radius × x.

    The part of [0, 1] where a concentrated law lives resolves far finer detail. Let x run from −1 to 1 across it.
    Outside, |T_k(x)| ≤ (2|x|)^k ≤ 2^k x^m for any even m ≥ k. So the Chebyshev moments of the law cut down to the
    frame are those of the whole law, within 2^k E x^m.
    """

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
    """The narrowest frame whose errors are below 2^−bits."""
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


def _modulus(function: Program, centre: arb, across: arb, up: arb) -> arb | None:
    """A bound on |f| over a rectangle, if f is provably analytic there."""
    pending, most, finest = [(centre, arb(0), across, up)], arb(0), up / 32
    for _ in range(_MOST_BOXES):
        x, y, across, up = pending.pop()
        (value,) = function.on_boxes(acb(x + arb(0, across), y + arb(0, up)))
        if value.is_finite():
            most = most.max(value.abs_upper())
        elif across < finest:
            return None
        elif across.mid() > up.mid():
            pending += [(x + side * across / 2, y, across / 2, up) for side in (-1, 1)]
        else:
            pending += [(x, y + side * up / 2, across, up / 2) for side in (-1, 1)]
        if not pending:
            return most.upper()
    return None


def ellipses(function: Program) -> Steps[list[tuple[arb, arb]]]:
    """Pairs (ρ, M). There are none unless f is provably analytic near [0, 1]."""
    found = []
    for size in map(arb, _ELLIPSES):
        modulus = _modulus(function, arb(0.5), (size + 1 / size) / 4, (size - 1 / size) / 4)
        if modulus is None:
            break
        found.append((size, modulus))
        yield
    return found


def by_chebyshev(table: MomentTable, function: TracedFunction, bounds: list[tuple[arb, arb]], bits: int) -> Steps[arb]:
    """E f, within about 2^−bits if `MOST_TERMS` suffice."""
    needed = (float((((4 * most + 1) / (size - 1)).log() + bits * math.log(2)) / size.log()) for size, most in bounds)
    degree = max(math.ceil(min(*needed, MOST_TERMS)), 2)
    remainder = min((4 * most / size**degree / (size - 1)).upper() for size, most in bounds)
    precision = bits + 32 + min(max(exponent_of(min(most for _, most in bounds)), 0), MOST_TERMS)
    frame = yield from whole_frame(table, degree, precision)
    coefficients = yield from steps_at(precision, interpolated(function, frame))
    return at_precision(precision, lambda: sum(map(mul, coefficients, frame.expectations), arb(0, remainder)))


def interpolated(function: TracedFunction, frame: Frame) -> Steps[list[arb]]:
    """The coefficients of T_0, …, T_degree, by a cosine transform of the values at the extrema of the last."""
    values, degree = [], frame.degree
    blur = arb(0, power_of_two(4 - working_precision()))  # at 0 or 1 itself, the function may have only a limit
    for k in range(degree + 1):
        node = Interval.around(frame.at(arb.pi() * k / degree) + blur).meet(UNIT)
        values.append(acb(function.on_interval(node).ball()))
        if k % 32 == 31:
            yield
    spectrum = acb.dft(values + values[-2:0:-1])
    return [spectrum[k].real / (degree if 0 < k < degree else 2 * degree) for k in range(degree + 1)]


def by_taylor(table: MomentTable, function: Program, bound: arb, bits: int) -> Steps[arb]:
    """E f, given that |f| ≤ bound on [0, 1]. The result is wide, or not finite, if the law comes near a singularity."""
    centre = (yield from table.moments(1, 64))[1].mid()
    radius = arb(1)
    while (modulus := _modulus(function, centre, radius, radius)) is None:
        radius = (radius * 0.8).mid()
        if radius < 2**-20:
            return arb.nan()
        yield
    terms = min(2 * bits + 8, MOST_TERMS // 4)
    precision = bits + 64 + math.ceil(terms * float((3 / radius).log_base(2)))
    moments = yield from table.moments(terms, precision)
    return at_precision(precision, _taylor_sum, function, centre, moments, 0.75 * radius, bound + 4 * modulus)


def _taylor_sum(function: Program, centre: arb, moments: list[arb], reach: arb, scale: arb) -> arb:
    central = centred(moments, centre)
    remainders = {n: (scale * central[n] / reach**n).abs_upper() for n in range(2, len(moments), 2)}
    terms = min(remainders, key=remainders.__getitem__)
    series = function.on_series(terms, [centre, arb(1)])
    return sum(map(mul, series[0], central), arb(0, remainders[terms])) if series else arb.nan()
