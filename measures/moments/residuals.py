"""The expectation of a function with kinks or cusps: that of a polynomial P, plus a bound on E |f − P|.

In a frame, write x = cos φ. P is the Chebyshev interpolant of degree n with its high terms faded out, which keeps its
error near the singularities. Nothing rests on that: over each of 2n equal cells in φ, Taylor's theorem bounds
|f − P|. A cell's mass is at most the expectation of a bump K ≥ 0 that is at least 1 on the cell. With K the square
of a trigonometric polynomial, the Chebyshev moments give every such expectation in one Fourier transform.

A kink leaves a width of order 1/n², and a cusp where the law is thin leaves far less.
"""

import math
from collections.abc import Sequence
from itertools import compress
from operator import mul

from flint import acb, arb, arb_poly

from measures.moments.smooth import Frame, interpolated, tight_frame
from measures.moments.table import MomentTable
from measures.moments.traced_functions import TracedFunction
from spaces.exact.intervals import INFINITY, UNIT, Interval, down, subtract, up
from tte.streams import Steps


def by_residuals(table: MomentTable, function: TracedFunction, bound: arb, degree: int, bits: int) -> Steps[arb]:
    """E f, given that |f| ≤ bound. `bits` says how far the error should fall away from the singularities."""
    frame = yield from tight_frame(table, degree, bits + 32)
    fade = math.sqrt(0.7 * bits)
    coefficients = [
        (coefficient * math.erfc(fade * (2 * k / degree - 1)) / 2).mid()
        for k, coefficient in enumerate((yield from interpolated(function, frame)))
    ]
    masses = _cell_masses(frame.expectations, 1 + bits // 8)
    yield
    matters = [mass * len(masses) > arb((1, -bits)) for mass in masses]
    errors = yield from _cell_errors(function, frame, coefficients, 3 + bits // 5, bound, matters)
    return sum(map(mul, coefficients, frame.expectations), arb(0, sum(map(mul, errors, masses), bound * frame.outside)))


def _at_centres(coefficients: Sequence[arb], quarter_turns: int = 0) -> list[arb]:
    """Σ a_k cos(kφ + quarter_turns π/2) at the centre of each cell, φ = π (2j + 1) / (4n)."""
    cells = 2 * (len(coefficients) - 1)
    turned = [a * acb(arb(k) / (2 * cells) + quarter_turns / 2).exp_pi_i() for k, a in enumerate(coefficients)]
    values = acb.dft(turned + [acb(0)] * (2 * cells - len(turned)), inverse=True)
    return [2 * cells * value.real for value in values[:cells]]


def _cell_masses(expectations: Sequence[arb], taper: int) -> list[arb]:
    """K(ψ) is a multiple of |Σ w_k e^(ikψ)|². For |ψ| ≤ π/4n, that sum is at least cos(π/8) Σ w_k."""
    size = len(expectations)
    weights = [((arb(k + 1) / (size + 1)).sin_pi() ** taper).mid() for k in range(size)]
    square = arb_poly(weights) * arb_poly(weights[::-1])
    scale = 2 / (sum(weights, arb(0)) * arb(0.125).cos_pi()) ** 2  # one bump at φ and one at −φ
    terms = [scale * (2 if k else 1) * square[size - 1 + k] * c for k, c in enumerate(expectations)]
    return [mass.abs_upper().min(arb(1)) for mass in _at_centres(terms)]


def _cell_errors(
    function: TracedFunction, frame: Frame, coefficients: Sequence[arb], terms: int, bound: arb, matters: Sequence[bool]
) -> Steps[list[arb]]:
    """Upper bounds on |f − P|. Series are in t, where φ is the cell's centre plus t times its half-width."""
    half = arb.pi() / (2 * len(matters))
    scaled, columns = list(coefficients), []
    for order in range(terms):
        columns.append(_at_centres(scaled, order))
        scaled = [a * k * half / (order + 1) for k, a in enumerate(scaled)]
        yield
    cut, crude = sum(map(abs, scaled), arb(0)), sum(map(abs, coefficients), bound)
    errors = [crude] * len(matters)
    for done, index in enumerate(compress(range(len(matters)), matters), 1):
        errors[index] = cut + _gap(function, frame, [column[index] for column in columns], (2 * index + 1) * half, half)
        if done % 16 == 0:
            yield
    return errors


def _gap(function: TracedFunction, frame: Frame, polynomial: Sequence[arb], centre: arb, half: arb) -> arb:
    """An upper bound on |f − polynomial(t)| over one cell."""
    terms, gap = len(polynomial), INFINITY
    cell = Interval(down(frame.at(centre + half)), up(frame.at(centre - half))).meet(UNIT)
    swing = sum(map(abs, polynomial[1:]), arb(0))
    if (
        (program := function.program_on(cell))
        and (last := program.on_series(terms + 1, _series(frame, centre + arb(0, half), half, terms + 1)))
        and (series := program.on_series(terms, _series(frame, centre, half, terms)))
    ):
        differences = (abs(mine - its) for mine, its in zip(series[0], polynomial, strict=True))
        gap = up(sum(differences, abs(last[0][terms])))
    if gap < swing:
        return gap
    return min(gap, subtract(function.on_interval(cell), Interval.around(polynomial[0] + arb(0, swing))).magnitude)


def _series(frame: Frame, angle: arb, half: arb, terms: int) -> list[arb]:
    """The Taylor coefficients in t of θ, at φ = angle + half × t."""
    sine, cosine = angle.sin_cos()
    cycle, factor, series = (cosine, -sine, -cosine, sine), frame.radius, [frame.at(angle)]
    for order in range(1, terms):
        factor *= half / order
        series.append(cycle[order % 4] * factor)
    return series
