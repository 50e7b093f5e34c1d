"""The probability that several masses ν(A₁), …, ν(A_r) lie in given intervals at once, from their mixed moments.

Vaaler's polynomials of degree N (see `moments.vaaler`) give L_i ≤ 1_i ≤ U_i for the indicator 1_i of each interval.
Then Π 1_i ≤ Π U_i, and Π 1_i ≥ Π U_i − Σ_i (U_i − L_i) Π_(j≠i) U_j, as follows by swapping one factor at a time. The
expectations of these polynomials are sums of words, and the gap between them is of order 1/N.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

from flint import arb, arb_poly, fmpz_poly

from measures.de_finetti.cylinder_probabilities import Words
from measures.moments.vaaler import angle_of, bits_lost, vaaler_weights
from spaces.events import Predicate
from spaces.exact.intervals import UNIT, Interval
from spaces.exact.literals import read_rational
from spaces.exact.precision import steps_at
from tte.streams import Steps

_MOST_DEGREE = 256


class MassRange(NamedTuple):
    """low < ν(event) < high."""

    event: Predicate[Any]
    low: Fraction
    high: Fraction


def by_mixed_moments(words: Words, sides: Sequence[MassRange], effort: int) -> Steps[Interval]:
    """Raise the degree while about `effort` words suffice, and they are known well enough."""
    known, degree = UNIT, 4
    while degree ** len(sides) <= effort and degree <= _MOST_DEGREE:
        lower, upper = yield from steps_at(64 + len(sides) * bits_lost(degree), _at(words, sides, degree, effort))
        known = known.meet(Interval(Interval.around(lower).lo, Interval.around(upper).hi))
        if not upper.rad() < 0.25:
            break
        degree += max(degree // 3, 2)
    return known


def _at(words: Words, sides: Sequence[MassRange], degree: int, effort: int) -> Steps[tuple[arb, arb]]:
    polynomials = [_around_indicator(side, degree) for side in sides]
    upper = gap = arb(0)
    for powers in product(range(degree + 1), repeat=len(sides)):
        moment = yield from words.ball([(side.event, n) for side, n in zip(sides, powers, strict=True)], effort)
        term, spread = arb(1), arb(0)
        for (majorant, width), power in zip(polynomials, powers, strict=True):
            term, spread = term * majorant[power], spread * majorant[power] + term * width[power]
        upper, gap = upper + term * moment, gap + spread * moment
        if powers[-1] % 16 == 0:
            yield
    return upper - gap, upper


def _around_indicator(side: MassRange, degree: int) -> tuple[arb_poly, arb_poly]:
    """U and U − L."""
    below_low, error_low = _step(side.low, degree) if side.low >= 0 else (arb_poly([]), arb_poly([]))
    below_high, error_high = _step(side.high, degree) if side.high <= 1 else (arb_poly([1]), arb_poly([]))
    error = error_low + error_high
    return below_high - below_low + error, 2 * error


def _step(cut: Fraction, degree: int) -> tuple[arb_poly, arb_poly]:
    """A polynomial near the indicators of θ < cut and θ ≤ cut, and one that bounds its distance from both."""
    angle = angle_of(read_rational(cut))
    centre, error = arb_poly([1 - angle / arb.pi()]), arb_poly([arb(1) / (degree + 1)])
    for n in range(1, degree + 1):
        (sine, cosine), chebyshev = vaaler_weights(n, degree), arb_poly(fmpz_poly.chebyshev_t(n)(fmpz_poly([-1, 2])))
        centre -= chebyshev * (2 * sine * (n * angle).sin() / arb.pi())
        error += chebyshev * (2 * cosine * (n * angle).cos() / (degree + 1))
    return centre, error
