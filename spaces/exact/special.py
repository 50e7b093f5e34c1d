"""Distribution functions that are not elementary, and their inverses, as operations of the expression graph.

Each is monotone in every argument, so its bounds on a box of any width are its values at two corners.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from attrs import frozen
from flint import acb, arb, arb_series, fmpq

from spaces.exact.beta_gamma import LogGamma, LogitBeta
from spaces.exact.intervals import (
    INFINITY,
    NAN,
    NONNEGATIVE,
    UNIT,
    WHOLE_LINE,
    ZERO,
    Interval,
    down,
    monotone,
    up,
    within,
)
from spaces.exact.log_concave import LogConcave
from spaces.exact.number import Real, apply
from spaces.exact.precision import at_precision, working_precision
from spaces.exact.primitives import MAX_EXACT_BITS, NAN_BOX, NotSmooth, Primitive
from spaces.exact.transcendental import analytic

_NARROW_BITS = 40  # balls this accurate are worth passing whole, which halves the work


@frozen
class _ChartedLaws:
    """Laws on a domain, carried to the line by an increasing `chart`. Mass moves right with the first shape, and
    left with the second."""

    name: str
    on_line: Callable[..., LogConcave]
    domain: Interval
    chart: Callable[[Any], Any]
    density: Callable[..., Any]  # of the shapes, and a box or a series; not finite where it is not holomorphic

    def corners(self, shapes: Sequence[Interval]) -> tuple[list[arb], list[arb]]:
        """The shapes that put the mass furthest left, and furthest right."""
        first, *others = (within(f"a shape of {self.name}", shape, NONNEGATIVE, closed=False) for shape in shapes)
        return [first.lo, *(shape.hi for shape in others)], [first.hi, *(shape.lo for shape in others)]

    def holds_inside(self, x: arb) -> bool:
        return x.is_finite() and self.domain.lo < x < self.domain.hi


def _are_shapes(shapes: Sequence[arb]) -> bool:
    return all(shape.is_finite() and shape > 0 for shape in shapes)


def _accuracy(balls: Sequence[arb]) -> int:
    return min(working_precision(), *(ball.rel_accuracy_bits() for ball in balls))


def _disc(centre: arb, radius: arb) -> acb:
    if not (centre.is_finite() and radius.is_finite()):
        return NAN_BOX
    error = arb(0, up(radius))
    return acb(centre + error, error)


@frozen
class _Tail:
    """The CDF (sign 1) or the survival function (sign -1), of the shapes and then x."""

    family: _ChartedLaws
    sign: int

    def primitive(self, exact: Callable[..., fmpq | None] = lambda *operands: None) -> Primitive:
        name = f"{self.family.name}_{'cdf' if self.sign > 0 else 'survival'}"
        return Primitive(name, self.ball, self.interval, self.box, self.series, exact)

    def _at(self, shapes: Sequence[arb], x: arb, wanted_bits: int) -> arb:
        if not self.family.holds_inside(x):
            return arb(int((x <= self.family.domain.lo) == (self.sign < 0)))
        if not _are_shapes(shapes):
            return NAN
        law = self.family.on_line(*shapes)
        side = law if self.sign > 0 else law.mirrored()
        precision = law.guarded_precision(self.family.chart(x))
        return at_precision(precision, lambda: side.cdf(self.sign * self.family.chart(x), wanted_bits))

    def interval(self, *operands: Interval) -> Interval:
        leftmost, rightmost = self.family.corners(operands[:-1])
        x = within(f"the distribution function of {self.family.name}", operands[-1], self.family.domain)
        ends = self._at(rightmost, x.lo, working_precision()), self._at(leftmost, x.hi, working_precision())
        least, most = ends[:: self.sign]
        return Interval(down(least), up(most)).meet(UNIT)

    def ball(self, *operands: arb) -> arb:
        *shapes, x = operands
        if not (_are_shapes(shapes) and self.family.holds_inside(x)):
            return NAN
        accuracy = _accuracy(operands)
        if accuracy >= _NARROW_BITS and all(shape.is_exact() or shape < 256 for shape in shapes):
            value = self._at(shapes, x, accuracy - 24)
            if value.is_finite() and value.rel_accuracy_bits() >= accuracy - 24:
                return value
        return self.interval(*map(Interval.around, operands)).ball()

    def box(self, *operands: acb) -> acb:
        """A real value, and how far the function can move from it: first with the shapes, then with x."""
        *shapes, x = operands
        if not x.is_finite() or not all(shape.is_finite() and shape.real > 0 for shape in shapes):
            return NAN_BOX
        start = min(max(x.real.mid(), self.family.domain.lo), self.family.domain.hi)
        path = x.union(acb(start))
        density = abs(self.family.density(*shapes, path))
        if not density.is_finite():
            return NAN_BOX
        move = up(density * abs(x - start))
        if not all(shape.imag.is_zero() for shape in shapes):
            return _disc(ZERO, move) + self._at_complex_shapes(shapes, start)
        real_shapes = [shape.real for shape in shapes]
        value = self.interval(*map(Interval.around, real_shapes), Interval(start, start)).ball()
        return _disc(value, min(move, self._move_on_line(real_shapes, start, path)))

    def _move_on_line(self, shapes: Sequence[arb], start: arb, path: acb) -> arb:
        """A bound on the change along a path. Unlike the density on a box, it stays tight at huge shapes."""
        if not self.family.holds_inside(path.real):
            return INFINITY
        law, t = self.family.on_line(*shapes), self.family.chart(start)
        radius = up(abs(self.family.chart(path) - t))
        return up(radius * (law.log_density(t) + law.drift(t, radius)).exp())

    def _at_complex_shapes(self, shapes: Sequence[acb], x: arb) -> acb:
        """The value by Schwarz's lemma on a polydisc, with |Γ(u) / Γ(u + iv)|² ≤ exp(v² (1/u + 1/u²))."""
        middles = [shape.real.mid() for shape in shapes]
        growth, share, ranges = ZERO, ZERO, []
        for shape, middle in zip(shapes, middles, strict=True):
            radius = up(abs(shape - middle))
            reach = max(radius, (middle.min(middle.sqrt()) / 2).mid())
            least = middle - reach
            if not least > 0:
                return NAN_BOX
            growth += reach**2 * (1 / least + 1 / least**2) / 2
            share = max(share, up(radius / reach))
            ranges.append(Interval(down(least), up(middle + reach)))
        largest = growth.exp() * self.interval(*ranges, Interval(x, x)).hi
        return _disc(self._at(middles, x, working_precision()), 2 * largest * share)

    def series(self, *operands: arb_series) -> arb_series:
        *shapes, x = operands
        constants = [shape[0] for shape in shapes]
        value = self.ball(*constants, x[0])
        if any(shape.length() > 1 for shape in shapes) or not value.is_finite():
            raise NotSmooth
        change: arb_series = (self.family.density(*constants, x) * x.derivative()).integral()
        return value + self.sign * change


@frozen
class _Quantile:
    """The point of the line at which the CDF (sign 1) or the survival function (sign -1) meets a level."""

    family: _ChartedLaws
    sign: int

    def primitive(self) -> Primitive:
        return Primitive(f"{self.family.name}_quantile", self.ball, self.interval)

    def _at(self, shapes: Sequence[arb], level: arb) -> arb:
        if not (_are_shapes(shapes) and 0 < level < 1):
            return NAN
        below, above = (level, 1 - level)[:: self.sign]
        useful_bits = min(working_precision(), max(_accuracy([below, above]), _NARROW_BITS) + 24)
        return at_precision(useful_bits, self.family.on_line(*shapes).quantile, below, above)

    def ball(self, *operands: arb) -> arb:
        *shapes, level = operands
        if all(shape.is_exact() for shape in shapes) and _accuracy([level, 1 - level]) >= _NARROW_BITS:
            return self._at(shapes, level)
        return self.interval(*map(Interval.around, operands)).ball() if _are_shapes(shapes) and 0 < level < 1 else NAN

    def interval(self, *operands: Interval) -> Interval:
        leftmost, rightmost = self.family.corners(operands[:-1])
        level = within("a quantile", operands[-1], UNIT)
        ball = level.ball()
        is_narrow = leftmost == rightmost and _accuracy([ball, 1 - ball]) >= _NARROW_BITS
        if is_narrow and (root := self._at(leftmost, ball)).is_finite():
            return Interval.around(root)
        first, last = level[:: self.sign]
        return Interval(down(self._at(leftmost, first)), up(self._at(rightmost, last)))


def _power(x: Any, exponent: Any) -> Any:
    """A power of a box or a series. A whole power is entire."""
    if isinstance(x, arb_series):
        return (exponent * x.log()).exp()
    if exponent.imag.is_zero() and exponent.real.is_exact() and exponent.real.is_integer() and exponent.real >= 0:
        size = up(abs(x))
        return acb(1) if exponent.is_zero() else x**exponent if x.real > 0 else _disc(ZERO, size**exponent.real)
    return (exponent * x.log()).exp() if x.real > 0 else NAN_BOX


def _beta_constant(a: Any, b: Any) -> Any:
    return ((a + b).lgamma() - a.lgamma() - b.lgamma()).exp()


def _beta_density(a: Any, b: Any, x: Any) -> Any:
    if not isinstance(x, arb_series):
        return _power(x, a - 1) * _power(1 - x, b - 1) * _beta_constant(a, b)
    # With large shapes the two powers nearly cancel. Adding logarithms, in mean-value form, keeps a ball narrow.
    ball, middle = x[0], x[0].mid()
    level = (a - 1) * middle.log() + (b - 1) * (1 - middle).log()
    level += ((a - 1) / ball - (b - 1) / (1 - ball)) * (ball - middle)
    change = ((a - 1) * x.log() + (b - 1) * (1 - x).log()).derivative().integral()
    return (change + level).exp() * _beta_constant(a, b)


def _logit_beta_density(a: Any, b: Any, t: Any) -> Any:
    return _beta_constant(a, b) * (a * t).exp() * _power(1 + t.exp(), -a - b)


def _beta_exactly(a: fmpq, b: fmpq, x: fmpq) -> fmpq | None:
    """The Beta CDF at whole shapes: the chance of at least a successes in a + b - 1 trials."""
    if not (a > 0 and b > 0 and 0 <= x <= 1):
        return None
    if x in (0, 1) or (a == b and 2 * x == 1):
        return x
    trials = int((a + b - 1).floor())
    if a.q != 1 or b.q != 1 or trials > 256 or trials * x.height_bits() > MAX_EXACT_BITS:
        return None
    return sum((math.comb(trials, k) * x**k * (1 - x) ** (trials - k) for k in range(int(a.p), trials + 1)), fmpq(0))


_GAMMA = _ChartedLaws(
    "gamma", LogGamma, NONNEGATIVE, lambda x: x.log(), lambda a, x: _power(x, a - 1) * (-x - a.lgamma()).exp()
)
_BETA = _ChartedLaws(
    "beta",
    LogitBeta,
    UNIT,
    lambda x: x.log() - (1 - x).log(),
    _beta_density,
)
_LOGIT_BETA = _ChartedLaws("logit_beta", LogitBeta, WHOLE_LINE, lambda t: t, _logit_beta_density)


def _normal_quantile(level: arb) -> arb:
    if not 0 < level < 1:
        return NAN
    return -arb(2).sqrt() * (2 * level).erfcinv() if level < 0.5 else arb(2).sqrt() * (2 - 2 * level).erfcinv()


def _operation(primitive: Primitive) -> Callable[..., Real]:
    return partial(apply, primitive)


gamma_cdf = _operation(_Tail(_GAMMA, 1).primitive(lambda a, x: x if a > 0 and x == 0 else None))
gamma_survival = _operation(_Tail(_GAMMA, -1).primitive(lambda a, x: fmpq(1) if a > 0 and x == 0 else None))
beta_cdf = _operation(_Tail(_BETA, 1).primitive(_beta_exactly))
beta_survival = _operation(_Tail(_BETA, -1).primitive(lambda a, b, x: _beta_exactly(b, a, 1 - x)))
logit_beta_cdf = _operation(
    _Tail(_LOGIT_BETA, 1).primitive(lambda a, b, t: fmpq(1, 2) if a == b > 0 and t == 0 else None)
)

log_gamma_quantile = _operation(_Quantile(_GAMMA, 1).primitive())
log_gamma_upper_quantile = _operation(_Quantile(_GAMMA, -1).primitive())
logit_beta_quantile = _operation(_Quantile(_LOGIT_BETA, 1).primitive())

normal_quantile = _operation(
    Primitive(
        "normal_quantile",
        _normal_quantile,
        monotone("a quantile", _normal_quantile, domain=UNIT),
        exact=lambda level: fmpq(0) if 2 * level == 1 else None,
    )
)

asinh = _operation(
    analytic(
        "asinh",
        lambda x: x.asinh(),
        monotone("asinh", arb.asinh),
        holomorphic_on=lambda box: box.real > 0 or box.real < 0 or abs(box.imag) < 1,
        series=lambda x: x[0].asinh() + (x.derivative() * (1 + x * x).rsqrt()).integral(),
        values={0: 0},
    )
)
