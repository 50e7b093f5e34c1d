"""A Gaussian integral whose design holds other variables, as that of a nonlinear regression does.

Its operands are the weights and the entries that vary. On a box, the draws are changed to those in which the matrix is
diagonal at the centre, where ball arithmetic loses little. The other bounds rest on the squares that never vary, which
must hold every draw: more squares only lower the integral and the variances.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
from flint import acb, acb_mat, arb, fmpq
from more_itertools import first_true, unique_everseen

from spaces.exact.graph import shape_of
from spaces.exact.intervals import NAN, SIGNED_UNIT, UNIT, WHOLE_LINE, ZERO, Interval, down, up
from spaces.exact.number import Real, apply, real
from spaces.exact.precision import at_precision, working_precision
from spaces.exact.primitives import NAN_BOX, Compound
from spaces.numerics import growth
from spaces.numerics.ball_arrays import BallArray, to_balls
from spaces.numerics.formulas import Constants
from spaces.numerics.gaussian_integral import Factored, Form, Square, factorisation
from spaces.numerics.growth import Growth

_GUARD_BITS = 64
_SHARES = (1, fmpq(1, 16), fmpq(1, 256))  # of the weights: the less they are, the wider a box the prior can hold


class _Squares(NamedTuple):
    """Squares with one weight, given as its place among the operands. The entries of `places` are operands too."""

    weight: int | None
    numbers: Constants  # by row: the square's own weight, and then its entries
    places: dict[int, int]


class VaryingDesign:
    """As `GaussianIntegral` with no powers, for squares whose entries may hold variables."""

    def __init__(self, size: int, groups: Sequence[Sequence[Square]]) -> None:
        self._size, self._weights = size, len(groups) - 1
        entries = (x for group in groups for _, row in group for x in row.values() if x.has_variables)
        self._entries = [*unique_everseen(entries, shape_of)]
        place = {shape_of(x): k for k, x in enumerate(self._entries, self._weights)}

        def group_of(weight: int | None, squares: Sequence[Square]) -> _Squares:
            table = [x for own, row in squares for x in (own, *(row.get(i, real(0)) for i in range(size + 1)))]
            places = {k: place[shape_of(x)] for k, x in enumerate(table) if x.has_variables}
            return _Squares(weight, Constants([real(0) if x.has_variables else x for x in table]), places)

        varying = [x for x in groups[0] if any(entry.has_variables for entry in x.entries.values())]
        self._fixed = group_of(None, [x for x in groups[0] if not any(x is other for other in varying)])
        others = [group_of(None, varying), *(group_of(g, squares) for g, squares in enumerate(groups[1:]))]
        self._groups = [group for group in (self._fixed, *others) if group.numbers.numbers]
        self._near = lru_cache(maxsize=1 << 14)(self._preconditioned)
        self._prior = at_precision(256, self._at, [], [self._fixed])
        self.work = sum(map(len, groups)) * size**2 * 100

    def rank_deficit(self) -> int | None:
        """0 if the fixed squares hold every draw, and otherwise None."""
        return 0 if self._prior.log_det.is_finite() else None

    def _rows(self, group: _Squares, operands: Sequence[Any]) -> list[list[Any]]:
        table, length = [*group.numbers.values("ball")], self._size + 2
        for k, place in group.places.items():
            table[k] = operands[place]
        return [table[k : k + length] for k in range(0, len(table), length)]

    def _at(self, operands: Sequence[Any], groups: Sequence[_Squares]) -> Factored:
        """The factorisation at narrow balls, or at arrays of them."""
        matrix: list[dict[int, Any]] = [dict.fromkeys(range(i, self._size + 1), ZERO) for i in range(self._size + 1)]
        for group in groups:
            rows = self._rows(group, operands)
            for i, j in combinations_with_replacement(range(self._size + 1), 2):
                gram = sum((row[0] * row[i + 1] * row[j + 1] for row in rows), ZERO)
                matrix[i][j] = matrix[i][j] + (gram if group.weight is None else operands[group.weight] * gram)
        return factorisation(matrix)

    def _on_box(self, box: Sequence[acb], only: int | None = None) -> tuple[Factored, acb_mat] | None:
        """The factorisation of all groups, or of one, in the draws c with b = T c; and T. None if a pivot may be 0."""
        if not all(z.is_finite() for z in box):
            return None
        return self._near(_Exactly(box), only, working_precision())

    def _preconditioned(self, box: "_Exactly", only: int | None, _: int) -> tuple[Factored, acb_mat] | None:
        axes, groups = range(self._size + 1), [x for x in self._groups if only is None or x.weight == only]

        def matrix(operands: Sequence[acb], change: acb_mat) -> list[dict[int, Any]]:
            total = acb_mat(len(axes), len(axes))
            for group in groups:
                rows = self._rows(group, operands)
                plain, weighted = acb_mat([row[1:] for row in rows]), acb_mat([[r[0] * x for x in r[1:]] for r in rows])
                gram = (weighted * change).transpose() * (plain * change)
                total += gram if group.weight is None else gram * operands[group.weight]
            return [{j: total[i, j] for j in axes[i:]} for i in axes]

        plain = matrix([acb(z.real.mid()) for z in box.balls], acb_mat([[int(i == j) for j in axes] for i in axes]))
        centre = [{j: x.real for j, x in row.items()} for row in plain]
        if not (there := factorisation(centre)).log_det.is_finite():
            return None
        columns = [there.solved({i: fmpq(1)}) for i in axes]
        change = acb_mat([[columns[i].get(j, ZERO).mid() for j in axes] for i in axes])
        found = factorisation(matrix(box.balls, change))
        return (found, change) if found.log_det.is_finite() else None

    def _operation(
        self,
        name: str,
        read: Callable[[Factored, Callable[[Form], Form]], Any],
        far: Callable[..., Growth],
        weights: Sequence[Real],
    ) -> Real:
        """The operation that `read`s a factorisation, given how forms are changed. `far` bounds it anywhere."""

        def on_grid(grids: Sequence[Any], may_use_doubles: bool) -> Any:
            balls = [to_balls(x) if isinstance(x, BallArray) else x for x in grids]
            found = at_precision(working_precision() + _GUARD_BITS, self._at, balls, self._groups)
            return read(found, lambda form: form) + found.log_det * ZERO

        def on_box(*box: acb) -> acb:
            if (near := self._on_box(box)) is None:
                return NAN_BOX
            found, change = near

            def changed(form: Form) -> Form:
                return {j: sum((change[i, j].real * x for i, x in form.items()), ZERO) for j in range(self._size + 1)}

            return acb(read(found, changed))

        def on_balls(*point: arb) -> arb:
            return on_box(*map(acb, point)).real if all(x > 0 for x in point[: self._weights]) else NAN

        def on_intervals(*box: Interval) -> Interval:
            near = on_balls(*(side.ball() for side in box)) if all(side.is_bounded for side in box) else NAN
            plain = Interval.around(near) if near.is_finite() else WHOLE_LINE
            if near.is_finite() and near.rad() < abs(near.mid()) / 2:
                return plain
            return plain.meet(far(*(growth.bounded(side, 2) for side in box)).values)

        operation = Compound(
            name, on_balls, on_intervals, on_box, grid=on_grid, growth=far, is_sharp=name == "integral"
        )
        return apply(operation, *weights, *self._entries)

    def value(self, weights: Sequence[Real]) -> Real:
        def read(found: Factored, _: object) -> Any:
            return np.frompyfunc(lambda x: x.exp(), 1, 1)(-(found.log_det + found.minimum) / 2)

        def far(*operands: Growth) -> Growth:
            """It falls as a weight rises, at least at the rate of that group's least sum of squares."""
            size, lows = len(operands[0].orders), [x.values.lo.max(ZERO) for x in operands[: self._weights]]
            entries = [acb(x.values.ball()) for x in operands[self._weights :]]
            tries = (self._on_box([*(acb(x * share) for x in lows), *entries]) for share in _SHARES)
            near = first_true(tries, pred=lambda near: near and near[0].minimum.real > 0)
            most = down(self._prior.log_det + self._prior.minimum)
            most = max(most, down((near[0].log_det + near[0].minimum).real)) if near else most
            bound = growth.bounded(Interval(ZERO, up((-most / 2).exp())), size)
            for g, (weight, low) in enumerate(zip(operands, lows, strict=False)):
                alone = None if weight.values.is_bounded else self._on_box([*[acb(1)] * len(lows), *entries], g)
                if alone and (rate := down(alone[0].minimum.real / 2)) > 0:
                    decay = growth.exponential(growth.times(weight, -rate.fmpq()))
                    start = growth.bounded(Interval.around((rate * low).exp()), size)
                    bound = reduce(growth.multiply, (bound, start, decay))
            return bound

        return self._operation("integral", read, far, weights)

    def mean(self, form: Form, weights: Sequence[Real]) -> Real:
        def far(*operands: Growth) -> Growth:
            """Its square is at most the variance times Q(0)."""
            size, terms = len(operands[0].orders), list[Growth]()
            for group in self._groups:
                for own, *_, x in self._rows(group, operands):
                    square = growth.power(x if isinstance(x, Growth) else _constant(x, size), fmpq(2))
                    weight = [] if group.weight is None else [operands[group.weight]]
                    terms.append(reduce(growth.multiply, [_constant(own, size), square, *weight]))
            total = growth.multiply(reduce(growth.add, terms), _constant(self._prior.covariance(form, form), size))
            return growth.multiply(growth.bounded(SIGNED_UNIT, size), growth.power(total, fmpq(1, 2)))

        return self._operation("mean", lambda found, changed: found.mean(changed(form)), far, weights)

    def covariance(self, form: Form, other: Form, weights: Sequence[Real]) -> Real:
        def far(*operands: Growth) -> Growth:
            size, most = (
                len(operands[0].orders),
                self._prior.covariance(form, form) * self._prior.covariance(other, other),
            )
            return growth.multiply(
                growth.bounded(UNIT if form == other else SIGNED_UNIT, size), _constant(most.sqrt(), size)
            )

        return self._operation(
            "covariance", lambda x, changed: x.covariance(changed(form), changed(other)), far, weights
        )


def _constant(x: arb, size: int) -> Growth:
    return growth.bounded(Interval.around(x), size)


class _Exactly:
    """Balls as a key, which is equal only to the very same midpoints and radii."""

    def __init__(self, balls: Sequence[acb]) -> None:
        self.balls = balls
        self._key = tuple((x.mid().man_exp(), x.rad().man_exp()) for z in balls for x in (z.real, z.imag))

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Exactly) and self._key == other._key
