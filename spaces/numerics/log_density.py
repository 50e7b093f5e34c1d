"""The logarithm L of a product of factors, compiled with its derivatives. Cubature, modes and distances share it."""

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, reduce
from operator import attrgetter
from typing import TypeAlias, TypeVar

from attrs import frozen
from flint import acb, arb, arb_series, fmpq
from more_itertools import flatten, split_into

from spaces.exact import intervals
from spaces.exact.evaluators import coefficients_of
from spaces.exact.graph import symbol_of, symbols_in
from spaces.exact.intervals import NAN, ZERO, Interval
from spaces.exact.number import Real, apply, real, variable
from spaces.exact.primitives import POWER
from spaces.exact.sources import Source
from spaces.exact.transcendental import EXP
from spaces.numerics import interval_arrays
from spaces.numerics.asymptotic_arithmetic import Magnitude, Magnitudes
from spaces.numerics.boxes import spans_scales
from spaces.numerics.formulas import Constants, Formulas
from spaces.numerics.interval_arrays import RectangleArray
from spaces.symbolic.derivatives import LOG_ABS, gradient, hessian
from spaces.symbolic.logarithms import log_of_power
from spaces.symbolic.matrices import symmetric
from spaces.symbolic.products import Factor, Kind

Orders: TypeAlias = tuple[int, ...]
"""Which of the value (0), the gradient (1) and the Hessian's lower triangle (2) are wanted, one after the other."""

Value = TypeVar("Value")
VALUE, GRADIENT, HESSIAN, VALUE_AND_GRADIENT = (0,), (1,), (2,), (0, 1)


class LogDensity:
    """log |Π factors|, differentiated in `variables` when first needed. Any `others` are further inputs."""

    def __init__(self, variables: Sequence[Real], factors: Iterable[Factor], others: Sequence[Real] = ()) -> None:
        self.variables, self._inputs = variables, [*variables, *others]
        self._table: list[tuple[Real, Constants]] = []
        self._terms = [*map(self._term, factors)]
        self._compiled: dict[Orders, tuple[Formulas, list[int]]] = {}

    @staticmethod
    def of(logarithm: Real, variables: Sequence[Real], others: Sequence[Real] = ()) -> "LogDensity":
        return LogDensity(variables, [Factor(Kind.EXPONENTIAL, logarithm, (fmpq(1),))], others)

    def _term(self, factor: Factor) -> tuple[Real, Real, fmpq]:
        """The factor's logarithm in one row, the weight of that row, and the weight of all rows."""
        self._table += [(column.variable, Constants.of(column)) for column in factor.columns]
        weight = Real(factor.weights[0]) if factor.common_weight is not None else variable()
        if factor.common_weight is None:
            self._table.append((weight, Constants([*map(Real, factor.weights)])))
        return logarithm_of(factor), weight, sum(factor.weights, fmpq(0))

    def _derivatives(self, term: Real, order: int) -> list[Real]:
        if order < 2:
            return gradient(term, self.variables) if order else [term]
        return [x for i, row in enumerate(hessian(term, self.variables)) for x in row[: i + 1]]

    def _formulas(self, orders: Orders) -> tuple[Formulas, list[int]]:
        """The summands of each entry, and their number. One is free of the data, and the others go by row."""
        if orders not in self._compiled:
            columns, entries = {symbol_of(name) for name, _ in self._table}, []
            derivatives = ([x for k in orders for x in self._derivatives(term, k)] for term, _, _ in self._terms)
            for parts in zip(*derivatives, strict=True):
                plain, by_row = real(0), []
                for x, (_, weight, total) in zip(parts, self._terms, strict=True):
                    if columns and not columns.isdisjoint(symbols_in(x)):
                        by_row.append(weight * x)
                    else:
                        plain += Real(total) * x
                entries.append([plain, *by_row])
            formulas = Formulas([*flatten(entries)], self._inputs, self._table, share=True)
            self._compiled[orders] = formulas, [*map(len, entries)]
        return self._compiled[orders]

    def _totals(self, orders: Orders, outputs: Sequence[Iterable[Value]], add: Callable[..., Value]) -> list[Value]:
        return [reduce(add, flatten(entry)) for entry in split_into(outputs, self._formulas(orders)[1])]

    @property
    def sources(self) -> list[Source]:
        return [x.operation for x in self._formulas(VALUE)[0].sources if isinstance(x.operation, Source)]

    def on_balls(self, orders: Orders, point: Sequence[arb]) -> list[arb]:
        return self._totals(orders, self._formulas(orders)[0].on("ball", point), operator.add)

    def on_intervals(self, orders: Orders, box: Sequence[Interval]) -> list[Interval]:
        """Ranges over a box. Raises `DomainError` if it is nowhere defined there."""
        return self._totals(orders, self._formulas(orders)[0].on("interval", box), intervals.add)

    def on_boxes(self, orders: Orders, box: Sequence[acb]) -> list[arb]:
        """The real parts, on complex rectangles. They are finite only if no factor has a zero there."""

        def totals(outputs: list[list[acb] | RectangleArray]) -> list[arb]:
            return self._totals(orders, [[_real_total(rows)] for rows in outputs], operator.add)

        return self._formulas(orders)[0].summarised("box", box, totals)

    def on_magnitudes(self, orders: Orders, box: Sequence[Interval]) -> list[Magnitude]:
        """Bounds and signs on a box that reaches a pole or infinity."""
        scales = Magnitudes()
        outputs = self._formulas(orders)[0].lifted(scales.operation, scales.gauged, [*map(scales.gauged, box)])
        return [*map(scales.magnitude, self._totals(orders, outputs, scales.add))]

    def on_any_box(self, orders: Orders, box: Sequence[Interval]) -> list[Interval]:
        """Ranges over a box, by the quickest arithmetic that gives finite ones."""
        balls = self.on_narrow_box(orders, box)
        return [*map(Interval.around, balls)] if balls else self.on_wide_box(orders, box)

    def on_wide_box(self, orders: Orders, box: Sequence[Interval]) -> list[Interval]:
        """Intervals, sharpened by magnitudes if any is unbounded."""
        plain = self.on_intervals(orders, box)
        if all(bounds.is_bounded for bounds in plain):
            return plain
        return [old.meet(new.bounds) for old, new in zip(plain, self.on_magnitudes(orders, box), strict=True)]

    def on_narrow_box(self, orders: Orders, box: Sequence[Interval]) -> list[arb] | None:
        """Balls, if they are finite and the box has one scale. They are then as tight as intervals, and far quicker."""
        if not all(side.is_bounded and not spans_scales(side) for side in box):
            return None
        balls = self.on_balls(orders, [side.ball() for side in box])
        return balls if all(ball.is_finite() for ball in balls) else None

    def on_series(self, orders: Orders, terms: int, x: Sequence[arb]) -> list[list[arb]] | None:
        """Taylor coefficients, in the one variable."""

        def expand() -> list[arb_series]:
            formulas = self._formulas(orders)[0]
            outputs = formulas.lifted(attrgetter("series"), lambda c: arb_series([c.ball()]), [arb_series([*x])])
            return self._totals(orders, outputs, operator.add)

        return coefficients_of(expand, terms)

    def square(self, triangle: Iterable[Value]) -> list[list[Value]]:
        """The Hessian, from its entries as they are given for `HESSIAN`."""
        return symmetric([*split_into(triangle, range(1, len(self.variables) + 1))])


def logarithm_of(factor: Factor) -> Real:
    """The logarithm of the absolute value of one row of a factor, before its weight."""
    if factor.kind is Kind.EXPONENTIAL:
        return factor.expression
    is_signed = factor.kind is Kind.WHOLE and factor.expression.operation not in (EXP, POWER)
    return apply(LOG_ABS, factor.expression) if is_signed else log_of_power(factor.expression)


def _real_total(rows: list[acb] | RectangleArray) -> arb:
    if isinstance(rows, RectangleArray):
        return NAN if interval_arrays.is_nan(rows) else interval_arrays.total(rows.real).ball()
    total = sum(rows[1:], rows[0])
    return total.real if total.is_finite() else NAN


@frozen
class Expansion:
    """Upper bounds on a sharp likelihood F that stay tight near its peak, from Taylor's theorem for L = log |F|.

    About the centre m of a box, L(m + u) = L(m) + g·u + ½ uᵀHu, with g taken at m, and H somewhere in the box. With n
    observations, plain intervals lose n × width from L; this loses about n × width³. Off the real line in axis k, the
    first-order term is imaginary, so Re L(x + iv) ≤ L(x) + ½ v² sup(-Re H_kk).
    """

    density: LogDensity
    centre: Sequence[arb]
    height: arb  # at least |F(centre)|

    @cached_property
    def slopes(self) -> list[arb]:
        return self.density.on_boxes(GRADIENT, [*map(acb, self.centre)])

    def size_on(self, box: Sequence[acb]) -> arb:
        """An upper bound on |F|, or nan, on a box that holds the centre and is complex in at most one axis."""
        reach = [(z.real - m).abs_upper() for z, m in zip(box, self.centre, strict=True)]
        rise, pairs = ZERO, ((j, k) for j in range(len(box)) for k in range(j + 1))
        for (j, k), entry in zip(pairs, self.density.on_boxes(HESSIAN, box), strict=True):
            if not entry.is_finite():
                return NAN
            if j != k:
                rise += entry.abs_upper() * reach[j] * reach[k]
                continue
            rise += _parabola_top(self.slopes[k].abs_upper(), entry.upper(), reach[k])
            rise += (-entry.lower()).max(ZERO) * box[k].imag.abs_upper() ** 2 / 2
        return (self.height * rise.upper().exp()).upper()


def _parabola_top(slope: arb, curvature: arb, reach: arb) -> arb:
    """The greatest value of slope u + curvature u² / 2 for u in [0, reach], given slope ≥ 0."""
    at_end = reach * (slope + curvature * reach / 2)
    if curvature >= 0 or slope + curvature * reach >= 0:
        return at_end
    return slope * slope / (-2 * curvature)
