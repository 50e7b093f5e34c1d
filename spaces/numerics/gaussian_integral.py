"""The integral of exp(-Q/2) over b, where Q = Q₀ + Σ w_g Q_g, and each Q_g is a sum of squares of affine forms in b.

It is one function of the weights w: F = det(A)^(-1/2) exp(-S/2), where A is the matrix of Q, and S is its minimum.
Interval linear algebra on a wide box is useless, so every bound comes from factorisations at points, and these facts.

- |F(w)| ≤ F(Re w), and F is holomorphic where each Re w_g > 0.
- log F is convex in w, as it is the logarithm of a Laplace transform. So on a box it lies below its corners' planes.
- log det A is convex in log w, as det A is a polynomial with no negative coefficient. So it lies above its tangents.
- S is concave and homogeneous, so S(w + v) ≥ S(w) + S(v), and S(v) ≥ Σ v_g min Q_g.
- If A(Re w) ⪰ A(c) / κ, then |uᵀ A(w)⁻¹ v| ≤ κ √(uᵀ A(c)⁻¹ u · vᵀ A(c)⁻¹ v), and that bounds means and covariances.
"""

import heapq
import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property, reduce
from itertools import combinations_with_replacement, product
from operator import mul
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from flint import acb, arb, arb_mat, fmpq
from more_itertools import chunked, flatten, map_reduce

from spaces.exact.deciding import rough_bounds
from spaces.exact.intervals import (
    NAN,
    NONNEGATIVE,
    ONE,
    SIGNED_UNIT,
    UNIT,
    WHOLE_LINE,
    ZERO,
    Interval,
    down,
    exponent_of,
    power_of_two,
    up,
)
from spaces.exact.number import Real, apply
from spaces.exact.precision import at_precision, working_precision
from spaces.exact.primitives import NAN_BOX, Compound
from spaces.exact.transcendental import EXP, SQRT
from spaces.numerics import ball_arrays, growth
from spaces.numerics.ball_arrays import BallArray
from spaces.numerics.formulas import Constants
from spaces.numerics.growth import Growth, rational_above
from spaces.symbolic.matrices import minimum_degree_order, sparse_ldl
from tte.watchdog import check_deadline

Form: TypeAlias = Mapping[int, Any]
"""A linear form in b: its coefficients that are not zero, by index."""

_Matrix: TypeAlias = dict[tuple[int, int], Any]

_GRAM_BITS, _NUMBERS_KEPT = 384, 60_000_000
_WORTH_DOUBLES = 20_000  # products, over a whole grid
_NARROW_BITS, _FAR_BITS, _STEP_BITS = 40, 40, 24
_DECAY = 8  # the power that is claimed for an exponential decay
_log: Callable[[Any], Any] = np.frompyfunc(arb.log, 1, 1)


class Square(NamedTuple):
    """weight · (Σ entries[i] · b_i)², where the last b is 1. The weight is positive, and all are constants."""

    weight: Real
    entries: Mapping[int, Real]


class Factored(NamedTuple):
    """A = L D Lᵀ at one point or on a grid, with the constant as a last column."""

    pivots: list[Any]
    slopes: list[dict[int, Any]]
    minimum: Any
    log_det: Any
    lift: Callable[[arb], Any]

    def solved(self, form: Form) -> dict[int, Any]:
        """L⁻¹ times the form. Only its ancestors in the tree of elimination are met, and the last entry is its mean."""
        found, queue = {i: self.lift(arb(x)) for i, x in form.items()}, sorted(form)
        while queue and (i := heapq.heappop(queue)) < len(self.pivots):
            for j, slope in self.slopes[i].items():
                if j not in found:
                    heapq.heappush(queue, j)
                found[j] = found[j] - slope * found[i] if j in found else -(slope * found[i])
        return found

    def mean(self, form: Form) -> Any:
        return self.solved(form).get(len(self.pivots), self.lift(ZERO))

    def covariance(self, form: Form, other: Form) -> Any:
        first = self.solved(form)
        second = first if other is form else self.solved(other)
        shared = (i for i in first if i in second and i < len(self.pivots))
        return sum((first[i] * second[i] / self.pivots[i] for i in shared), self.lift(ZERO))


def factorisation(rows: list[dict[int, Any]], lift: Callable[[arb], Any] = lambda x: x) -> Factored:
    """The factorisation of an upper triangle, whose last row is the constant's."""
    steps = [*sparse_ldl(rows)]
    *pivots, minimum = (pivot for pivot, _ in steps)
    return Factored(pivots, [slopes for _, slopes in steps], minimum, _log_product(pivots), lift)


class GaussianIntegral:
    """`groups[0]` is Q₀. `powers` are exponents h_g, and the integral comes as Π w_g^h_g F(w), which is far flatter."""

    def __init__(self, size: int, groups: Sequence[Sequence[Square]], powers: Sequence[fmpq]) -> None:
        self._size, self._groups, self._powers = size, groups, powers
        grams = at_precision(_GRAM_BITS, lambda: [*map(_gram, groups)])
        order, self.work = minimum_degree_order(size, (key for gram in grams for key in gram if key[1] < size))
        self._place = {old: new for new, old in enumerate([*order, size])}
        self._grams = _GRAM_BITS, [*map(self._ordered, grams)]
        self._kept: dict[Hashable, tuple[Factored, int]] = {}
        self._numbers_kept = 0
        self._sums: dict[tuple[int, ...], Factored] = {}
        self._minima: dict[tuple[int, ...], tuple[arb, dict[int, arb], bool]] = {}

    def _ordered(self, gram: _Matrix) -> _Matrix:
        return {(min(pair := (self._place[i], self._place[j])), max(pair)): x for (i, j), x in gram.items()}

    def _rounded_grams(self) -> list[_Matrix]:
        if self._grams[0] < working_precision():
            bits = 2 * working_precision()
            self._grams = bits, [self._ordered(at_precision(bits, _gram, group)) for group in self._groups]
        return self._grams[1]

    def _factored(self, grams: Iterable[_Matrix], weights: Sequence[Any], lift: Callable[[arb], Any]) -> Factored:
        """A weight of None is 1."""
        rows: list[dict[int, Any]] = [{} for _ in range(self._size + 1)]
        for gram, weight in zip(grams, weights, strict=True):
            for (i, j), x in gram.items():
                term = lift(x) if weight is None else weight * lift(x)
                rows[i][j] = rows[i][j] + term if j in rows[i] else term
        rows[-1].setdefault(self._size, lift(ZERO))
        return factorisation(rows, lift)

    def _at(self, weights: Sequence[Any], in_doubles: bool = False) -> Factored:
        """The factorisation at balls, or at arrays of them. Recent ones are kept, for other boxes and queries."""
        key = 0 if in_doubles else working_precision(), *map(_key_of, weights)
        if (found := self._kept.get(key)) is None:
            spread = 0 if in_doubles else sum(max(abs(exponent_of(x)) for x in np.ravel(w)) for w in weights)
            bits = working_precision() + 64 + 2 * min(spread, 1 << 14) + math.isqrt(self.work)
            lift = _in_doubles if in_doubles else _unchanged
            factored = at_precision(bits, lambda: self._factored(self._rounded_grams(), [None, *weights], lift))
            nodes = np.size(factored.log_det.mid if in_doubles else factored.log_det)
            found = factored, (nodes + 8) * (2 if in_doubles else 12) * sum(1 + len(row) for row in factored.slopes)
            while self._kept and self._numbers_kept + found[1] > _NUMBERS_KEPT:
                self._numbers_kept -= self._kept.pop(next(iter(self._kept)))[1]
            self._kept[key], self._numbers_kept = found, self._numbers_kept + found[1]
        return found[0]

    def _on_grid(self, weights: Sequence[Any], may_use_doubles: bool) -> Factored:
        nodes = np.broadcast(*(w.mid if isinstance(w, BallArray) else w for w in weights)).size
        if may_use_doubles and nodes > 64 and nodes * self.work > _WORTH_DOUBLES:
            return self._at([w if isinstance(w, BallArray) else ball_arrays.from_balls(w) for w in weights], True)
        return self._at([*map(_in_balls, weights)])

    def rank_deficit(self) -> int | None:
        """The number of directions in which Q is constant, whatever the weights. None if that cannot be told."""
        if at_precision(256, self._at, [ONE] * len(self._powers)).log_det.is_finite():
            return 0
        steps = self._exactly(range(len(self._groups)))
        return None if steps is None else sum(pivot == 0 for pivot, _ in steps[:-1])

    def _exactly(self, groups: Iterable[int]) -> list[tuple[Any, dict[int, Any]]] | None:
        """The factorisation of a matrix below that of these groups, with the same null space. None unless rational."""
        rows: list[dict[int, Any]] = [{} for _ in range(self._size + 1)]
        for weight, entries in flatten(self._groups[g] for g in groups):
            if any(x.rational is None for i, x in entries.items() if i < self._size):
                return None
            least = weight.rational if weight.rational and weight.rational.height_bits() < 16 else _short_below(weight)
            form = sorted(
                (self._place[i], x.rational or rough_bounds(x).ball()) for i, x in entries.items() if x.rational != 0
            )
            for (i, x), (j, y) in combinations_with_replacement(form, 2):
                rows[i][j] = rows[i].get(j, 0) + least * x * y
        return [*sparse_ldl(rows)]

    def _minimum(self, *groups: int) -> tuple[arb, dict[int, arb], bool]:
        """A lower bound on the sum of these Q_g, a point where it is near that, and whether it is exactly 0 there."""
        if groups not in self._minima:
            self._minima[groups] = at_precision(256, self._minimised, groups)
        return self._minima[groups]

    def _together(self, *groups: int) -> Factored:
        """The factorisation of the sum of these Q_g alone."""
        if groups not in self._sums:
            grams = at_precision(256, lambda: [self._rounded_grams()[g] for g in groups])
            self._sums[groups] = at_precision(256, self._factored, grams, [None] * len(groups), _unchanged)
        return self._sums[groups]

    def _minimised(self, groups: Sequence[int]) -> tuple[arb, dict[int, arb], bool]:
        grams, last = [self._rounded_grams()[g] for g in groups], self._size
        if not any((last, last) in gram for gram in grams):
            return ZERO, {last: ONE}, True
        if (plain := self._together(*groups)).log_det.is_finite() and plain.minimum > 0:
            return down(plain.minimum), {last: ONE}, False
        if (steps := self._exactly(groups)) is None:
            return ZERO, {last: ONE}, False
        point = {last: ONE}
        for i in reversed(range(last)):
            point[i] = -sum((point[j] * slope for j, slope in steps[i][1].items()), ZERO)
        is_free = sum(pivot != 0 for pivot, _ in steps[:-1]) == sum(len(self._groups[g]) for g in groups)
        return max(down(arb(steps[-1][0])), ZERO), point, is_free or steps[-1][0] == 0

    def _log_value(self, factored: Factored, weights: Sequence[arb]) -> arb:
        return arb(sum(map(mul, map(arb.log, weights), self._powers), -(factored.log_det + factored.minimum) / 2))

    def value(self, weights: Sequence[Real]) -> Real:
        """Π w_g^h_g F(w)."""

        def on_grid(grids: Sequence[Any], may_use_doubles: bool) -> Any:
            factored, logarithm = self._on_grid(grids, may_use_doubles), ZERO
            for grid, power in zip(grids, self._powers, strict=True):
                logarithm = logarithm + _log(_in_balls(grid)) * arb(power)
            return np.frompyfunc(arb.exp, 1, 1)(logarithm - _in_balls(factored.log_det + factored.minimum) / 2)

        def on_box(*box: acb) -> acb:
            sides = [Interval.around(z.real) for z in box]
            if not all(z.is_finite() and z.real > 0 for z in box):
                return NAN_BOX
            values = self._range(*sides)
            if all(z.imag.is_zero() for z in box):
                return acb(values.ball())
            turns = ((z.imag.abs_upper() / side.lo) ** 2 + 1 for z, side in zip(box, sides, strict=True))
            return _disc(math.prod(map(pow, turns, (h / 2 for h in self._powers)), start=values.hi))

        def on_balls(*point: arb) -> arb:
            return self._log_value(self._at(point), point).exp() if all(x > 0 for x in point) else NAN

        operation = Compound(
            "Gaussian integral",
            on_balls,
            self._range,
            on_box,
            grid=on_grid,
            growth=self._growth,
            breadth=min(self.work, self._size**2),
            is_sharp=True,
        )
        return apply(operation, *weights)

    def _range(self, *box: Interval) -> Interval:
        if not _is_inside(box):
            return _plainly(self._growth, box).meet(NONNEGATIVE)
        if all(side.width <= side.lo * power_of_two(-_NARROW_BITS) for side in box):
            centre, kappa = _centre_of(box)
            factored = self._at(centre)
            drift = (kappa - 1) * (self._size + factored.minimum + 2 * sum(self._powers, fmpq(0)))
            return EXP.interval(Interval.around(self._log_value(factored, centre) + arb(0, up(abs(drift)))))
        corners = {
            ends: self._at([side[end] for side, end in zip(box, ends, strict=True)])
            for ends in product((0, 1), repeat=len(box))
        }
        logs = {ends: -(factored.log_det + factored.minimum) / 2 for ends, factored in corners.items()}
        if not all(x.is_finite() for x in logs.values()):
            return NONNEGATIVE
        falls = [
            (sum((x * (1 - 2 * ends[g]) for ends, x in logs.items()), ZERO) * 2 / len(logs) / side.width).mid()
            if side.lo < side.hi
            else ZERO
            for g, side in enumerate(box)
        ]
        top = reduce(
            arb.max,
            (
                sum((fall * (side.hi - side.lo) for fall, side, end in zip(falls, box, ends, strict=True) if end), x)
                for ends, x in logs.items()
            ),
        )
        top += sum(
            (_greatest(arb(h), fall, side) for h, fall, side in zip(self._powers, falls, box, strict=True)), ZERO
        )
        bottom = self._log_value(corners[(1,) * len(box)], [side.lo for side in box])
        return EXP.interval(Interval(down(bottom), up(top)))

    def _growth(self, *weights: Growth) -> Growth | None:
        """A constant times a power of each weight that is not bounded away from 0 and ∞."""
        box = [weight.values.meet(NONNEGATIVE) for weight in weights]
        if any(_reference(side) is None for side in box):
            return None
        if _is_inside(box):
            return growth.bounded(self._range(*box), len(weights[0].orders))
        rates = [self._minimum(g)[0] / 2 if side.lo > 0 else ZERO for g, side in enumerate(box, 1)]
        if all(side.lo > 0 for side in box):
            least = self._at(lows := [side.lo for side in box]).minimum / 2
            for g in [g for g, side in enumerate(box) if side.is_bounded and side.lo < side.hi][:1]:  # above its chord
                rise = self._at([*lows[:g], box[g].hi, *lows[g + 1 :]]).minimum / 2 - least
                rates[g] = down(rates[g].max(rise / (box[g].hi - box[g].lo)))
        else:
            least = sum((rate * side.lo for rate, side in zip(rates, box, strict=True)), self._minimum(0)[0] / 2)
        free = self._free(box)
        joint = self._minimum(*(g + 1 for g in free))[0] / 2 if len(free) > 1 else ZERO
        # If they can only decay together, the one that has risen least does so, and it may be any of them.
        cases = [self._power_law(box, rates, free, first, joint) for first in (free if joint > 0 else [None])]
        bound = growth.bounded(
            Interval(ZERO, up((reduce(arb.max, (size for size, _ in cases)) - least).exp())), len(weights[0].orders)
        )
        for g, (weight, side) in enumerate(zip(weights, box, strict=True)):
            if not _is_inside([side]):
                sign = 1 if side.lo > 0 else -1
                if (order := rational_above(up(reduce(arb.max, (sign * orders[g] for _, orders in cases))))) is None:
                    return None
                bound = growth.multiply(bound, growth.power(_relative(weight, side), sign * order))
        return bound

    def _free(self, box: Sequence[Interval]) -> list[int]:
        """The weights that tend to ∞, and that no residual of their own holds back."""
        return [g for g, side in enumerate(box) if not side.is_bounded and not self._minimum(g + 1)[0] > 0]

    def _power_law(
        self, box: Sequence[Interval], rates: Sequence[arb], free: Sequence[int], first: int | None, joint: arb
    ) -> tuple[arb, list[arb]]:
        """The logarithm of a constant, and the orders, from a tangent to log det A. It leaves out the least S."""
        references = [cast(arb, _reference(side)) for side in box]
        point = [x * power_of_two(_FAR_BITS * (g in free and g != first)) for g, x in enumerate(references)]
        point = [x.mid() for x in point]
        log_det, orders = self._at(point).log_det, []
        size = -log_det / 2
        for g, (side, power, x) in enumerate(zip(box, self._powers, point, strict=True)):
            moved = ((x * (1 + sign * power_of_two(-_STEP_BITS))).mid() for sign in (1, -1))
            slope = reduce(
                arb.union,
                ((self._at([*point[:g], y, *point[g + 1 :]]).log_det - log_det) / (y / x).log() for y in moved),
            )
            order, rate = power - slope / 2, rates[g]
            size += slope / 2 * x.log()
            if g == first:
                rate = joint * min(box[other].lo for other in free) / side.lo
            claimed = ZERO if side.is_bounded or g == first else arb(-_DECAY)
            if side.lo > 0 and (side.is_bounded or rate > 0):
                size += _greatest(order - claimed, rate, side) + claimed * side.lo.log()
            else:
                size, claimed = size + order * references[g].log(), order
            orders.append(claimed)
        return size, orders

    def mean(self, form: Form, weights: Sequence[Real]) -> Real:
        """The mean of a linear form, under the normal law whose density is in proportion to exp(-Q/2)."""
        own = {self._place[i]: x for i, x in form.items()}

        def near(factored: Factored, kappa: arb, shift: arb) -> arb:
            return shift * arb(kappa * factored.covariance(own, own) * factored.minimum).abs_upper().sqrt()

        def about(groups: Sequence[int], weights: Sequence[Growth], spread: Growth) -> Growth:
            """|mean - form(b)|² is at most the variance times Q(b), at any b: here, where these groups are least."""
            (_, point, is_root), size = self._minimum(*groups), len(spread.orders)
            total = growth.exactly(fmpq(0), size)
            for g, (gram, weight) in enumerate(zip(self._rounded_grams(), weights, strict=True)):
                value = sum(
                    (x * point.get(i, 0) * point.get(j, 0) * (1 + (i != j)) for (i, j), x in gram.items()), ZERO
                )
                term = growth.multiply(growth.bounded(Interval(ZERO, value.abs_upper()), size), weight)
                total = total if is_root and g in groups else growth.add(total, term)
            there = growth.bounded(Interval.around(sum((x * point.get(i, ZERO) for i, x in own.items()), ZERO)), size)
            reach = growth.power(growth.multiply(spread, total), fmpq(1, 2))
            return growth.add(there, growth.multiply(growth.bounded(SIGNED_UNIT, size), reach))

        def far(weights: Sequence[Growth], box: Sequence[Interval], spread: Growth) -> Growth:
            free, size = [g + 1 for g in self._free(box)], len(spread.orders)
            weights = [one := growth.exactly(fmpq(1), size), *weights]
            is_pair = len(free) == 2 and not self._minimum(*free)[2] and all(self._minimum(g)[2] for g in free)
            if not is_pair or not (joint := self._together(*free)).log_det.is_finite():
                return about(free, weights, spread)
            # At a root of the heavier, Q grows as the lighter weight does, and the variance falls as much.
            unit = growth.bounded(Interval.around(1 / min(box[g - 1].lo for g in free)), size)
            weights = [one if g in free else growth.multiply(weight, unit) for g, weight in enumerate(weights)]
            spread = growth.bounded(Interval(ZERO, up(joint.covariance(own, own))), size)
            cases = (about([g], weights, spread) for g in free)
            return reduce(growth.add, (growth.multiply(growth.bounded(UNIT, size), case) for case in cases))

        return self._moment("mean", lambda factored: factored.mean(own), near, far, own, own, weights)

    def covariance(self, form: Form, other: Form, weights: Sequence[Real]) -> Real:
        """The covariance of two linear forms, under that law."""
        first = {self._place[i]: x for i, x in form.items()}
        second = first if form == other else {self._place[i]: x for i, x in other.items()}

        def near(factored: Factored, kappa: arb, shift: arb) -> arb:
            return shift * arb(kappa * factored.covariance(first, first) * factored.covariance(second, second)).sqrt()

        def far(weights: Sequence[Growth], box: Sequence[Interval], spread: Growth) -> Growth:
            return growth.multiply(growth.bounded(UNIT if first is second else SIGNED_UNIT, len(spread.orders)), spread)

        return self._moment(
            "covariance", lambda factored: factored.covariance(first, second), near, far, first, second, weights
        )

    def _own_variance(self, form: Form, group: int) -> arb | None:
        """If the form is one draw, and the group has a square in it alone: a bound on w_g times its variance."""
        (place, slope), *others = form.items()
        precision = None if others else self._lone_squares.get((group, place))
        return up(slope**2 / precision) if precision is not None and precision > 0 else None

    @cached_property
    def _lone_squares(self) -> dict[tuple[int, int], arb]:
        """A lower bound on weight · entry², by group and place, for the squares that hold just one draw."""
        found = {}
        for g, group in enumerate(self._groups):
            for weight, entries in group:
                if len(own := [i for i, x in entries.items() if i < self._size and x.rational != 0]) == 1:
                    found[g, self._place[own[0]]] = rough_bounds(weight * entries[own[0]] ** 2).lo
        return found

    def _moment(
        self,
        name: str,
        read: Callable[[Factored], Any],
        near: Callable[[Factored, arb, arb], arb],
        far: Callable[[Sequence[Growth], Sequence[Interval], Growth], Growth],
        first: Form,
        second: Form,
        weights: Sequence[Real],
    ) -> Real:
        """The operation that `read`s a factorisation.

        `near` bounds its change from a point c, given κ and the greatest |w - c| / √(c Re w). `far` bounds it on any
        box, given a bound on the geometric mean of the two forms' variances.
        """

        def on_box(*box: acb) -> acb:
            if not all(z.is_finite() and z.real > 0 for z in box):
                return NAN_BOX
            sides = [Interval.around(z.real) for z in box]
            centre, kappa = _centre_of(sides)
            shifts = ((z - c).abs_upper() / (c * side.lo).sqrt() for z, c, side in zip(box, centre, sides, strict=True))
            factored = self._at(centre)
            radius = up(near(factored, kappa, reduce(arb.max, shifts, ZERO)))
            return acb(read(factored)) + (acb(arb(0, radius)) if all(z.imag.is_zero() for z in box) else _disc(radius))

        def on_growth(*growths: Growth) -> Growth | None:
            box, size = [x.values.meet(NONNEGATIVE) for x in growths], len(growths[0].orders)
            references = [side.lo if side.lo > 0 else _reference(side) for side in box]
            if None in references:
                return None
            for g, side in enumerate(box):
                if first is second and not side.is_bounded and (most := self._own_variance(first, g + 1)) is not None:
                    inverse = growth.power(growths[g], fmpq(-1))
                    return far(growths, box, growth.multiply(growth.bounded(Interval(ZERO, most), size), inverse))
            factored = self._at(references)
            most = up((factored.covariance(first, first) * factored.covariance(second, second)).sqrt())
            spread = growth.bounded(Interval(ZERO, most), size)
            for weight, side in zip(growths, box, strict=True):
                spread = (
                    spread if side.lo > 0 else growth.multiply(spread, growth.power(_relative(weight, side), fmpq(-1)))
                )
            return far(growths, box, spread)

        def on_intervals(*box: Interval) -> Interval:
            is_near = _is_inside(box) and all(side.hi < 16 * side.lo for side in box)
            close = Interval.around(on_box(*(acb(side.ball()) for side in box)).real) if _is_inside(box) else WHOLE_LINE
            return close if is_near else close.meet(_plainly(on_growth, box))

        def on_grid(grids: Sequence[Any], may_use_doubles: bool) -> Any:
            factored = self._on_grid(grids, may_use_doubles)
            return read(factored) + factored.log_det * factored.lift(ZERO)  # which has the grid's shape

        def on_balls(*point: arb) -> arb:
            return (
                read(factored)
                if all(x > 0 for x in point) and (factored := self._at(point)).log_det.is_finite()
                else NAN
            )

        return apply(Compound(name, on_balls, on_intervals, on_box, grid=on_grid, growth=on_growth), *weights)


def deviation(variance: Real) -> Real:
    """The root of a form's variance. That has a positive real part, so the root needs no proof of it on a box."""

    def on_box(z: acb) -> acb:
        return SQRT.box(z) if z.real > 0 else _disc(z.abs_upper().sqrt())

    def on_growth(x: Growth) -> Growth:
        return growth.power(x, fmpq(1, 2))

    def on_grid(grids: Sequence[Any], may_use_doubles: bool) -> Any:
        if isinstance(grid := grids[0], BallArray):
            return ball_arrays.exp(ball_arrays.log(grid) * _in_doubles(ONE / 2))
        return np.frompyfunc(arb.sqrt, 1, 1)(grid)

    root = Compound("deviation", SQRT.ball, SQRT.interval, on_box, grid=on_grid, growth=on_growth, is_positive=True)
    return apply(root, variance)


def no_larger(x: Real, size: Real) -> Real:
    """x, of which it is proved that |x| ≤ size."""
    return apply(_NO_LARGER, x, size)


_NO_LARGER = Compound(
    "no larger",
    lambda x, size: x,
    lambda x, size: x.meet(Interval(size.hi.neg(exact=True), size.hi)),
    lambda x, size: x,
    grid=lambda grids, may_use_doubles: grids[0],
    growth=lambda x, size: growth.multiply(growth.bounded(SIGNED_UNIT, len(x.orders)), size),
)


def _gram(squares: Sequence[Square]) -> _Matrix:
    """The upper triangle of the squares' matrix, without the entries that are exactly zero."""
    gram: _Matrix = {}
    for places, rows in map_reduce(squares, lambda square: tuple(sorted(square.entries))).items():
        check_deadline()
        numbers = Constants([x for weight, entries in rows for x in (weight, *map(entries.__getitem__, places))])
        table = [*chunked(numbers.values("ball"), 1 + len(places))]
        weighted = arb_mat([[weight * x for x in row] for weight, *row in table])
        block = weighted.transpose() * arb_mat([row[1:] for row in table])
        for i, j in combinations_with_replacement(range(len(places)), 2):
            gram[places[i], places[j]] = gram.get((places[i], places[j]), ZERO) + block[i, j]
    return {key: x for key, x in gram.items() if not x.is_zero()}


def _log_product(pivots: Sequence[Any]) -> Any:
    """It is not finite unless each pivot has a positive real part."""
    if any(isinstance(pivot, BallArray) for pivot in pivots):
        return reduce(ball_arrays.add, map(ball_arrays.log, sorted(pivots, key=lambda pivot: pivot.mid.size)))
    if any(isinstance(pivot, acb) for pivot in pivots):
        return sum(pivot.log() if pivot.real > 0 else NAN_BOX for pivot in pivots)
    if not all(np.all(pivot > 0) for pivot in pivots):
        return math.prod(pivots, start=NAN)
    return _log(math.prod(pivots, start=ONE))


def _greatest(order: arb, rate: arb, side: Interval) -> arb:
    """At least order · log w - rate · (w - lo) on the side, which is bounded unless the rate is positive."""

    def at(order: arb, w: arb) -> arb:
        return order * w.log() - rate * (w - side.lo)

    heights: list[arb] = []
    for end in Interval.around(order):
        places = [w for w in side if w.is_finite()]
        if end > 0 and rate > 0:  # then it is concave, and otherwise it is greatest at an end
            places.append((end / rate).max(side.lo).min(side.hi) if side.is_bounded else (end / rate).max(side.lo))
        heights += (at(end, w) for w in places)
    return reduce(arb.max, heights)


def _is_inside(box: Sequence[Interval]) -> bool:
    return all(side.lo > 0 and side.is_bounded for side in box)


def _reference(side: Interval) -> arb | None:
    """A positive point of a weight's range: its one finite, positive end, or else its middle."""
    if side.lo > 0:
        return (side.lo * side.hi).sqrt().mid() if side.is_bounded else side.lo
    return side.hi if side.is_bounded and side.hi > 0 else None


def _centre_of(box: Sequence[Interval]) -> tuple[list[arb], arb]:
    """A point c, and a κ ≥ 1 with c / κ ≤ w ≤ c κ."""
    centre = [((side.lo + side.hi) / 2).mid() for side in box]
    ratios = (ratio for c, side in zip(centre, box, strict=True) for ratio in (c / side.lo, side.hi / c))
    return centre, up(reduce(arb.max, ratios, ONE))


def _relative(weight: Growth, side: Interval) -> Growth:
    """The weight over its reference."""
    return growth.multiply(weight, growth.bounded(Interval.around(1 / cast(arb, _reference(side))), len(weight.orders)))


def _plainly(rule: Callable[..., Growth | None], box: Sequence[Interval]) -> Interval:
    """What a rule for growth says of plain intervals."""
    found = rule(*(growth.bounded(side.meet(NONNEGATIVE), 2) for side in box))
    return found.values if found else WHOLE_LINE


def _disc(radius: arb) -> acb:
    return acb(arb(0, up(radius)), arb(0, up(radius)))


def _short_below(weight: Real) -> fmpq:
    """A positive rational below it, whose denominator is a power of two, lest those of many rows multiply."""
    return at_precision(16, down, rough_bounds(weight).lo).fmpq()


def _key_of(x: Any) -> Hashable:
    if isinstance(x, BallArray):
        return x.mid.shape, x.mid.tobytes(), x.rad.tobytes()
    if isinstance(x, np.ndarray):
        return x.shape, *map(_key_of, x.flat)
    return (x.mid().man_exp(), x.rad().man_exp()) if x.is_finite() else None


def _unchanged(x: arb) -> arb:
    return x


def _in_doubles(x: arb) -> BallArray:
    return ball_arrays.from_balls(np.array([x]))


def _in_balls(x: Any) -> Any:
    return ball_arrays.to_balls(x) if isinstance(x, BallArray) else x
