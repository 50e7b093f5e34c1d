"""A product of factors, made ready for evaluation: its range on a real box, and its size on a complex one."""

from collections.abc import Sequence
from functools import cached_property, reduce
from math import prod

from attrs import evolve
from flint import acb, arb, fmpq

from spaces.exact import intervals
from spaces.exact.graph import symbol_of, symbols_in
from spaces.exact.intervals import NAN, NONNEGATIVE, NOTHING, ONE, ZERO, Interval
from spaces.exact.number import Real, as_real
from spaces.exact.primitives import POWER, Compound, whole_power
from spaces.exact.transcendental import EXP
from spaces.numerics import interval_arrays
from spaces.numerics.formulas import Constants, Formulas
from spaces.numerics.interval_arrays import IntervalArray, NeedsArb, RectangleArray
from spaces.symbolic.logarithms import log_of_power
from spaces.symbolic.products import Factor, Kind

_SHARP_WEIGHT = 4


class Integrand:
    """A product of factors, compiled."""

    def __init__(self, variables: Sequence[Real], factors: Sequence[Factor]) -> None:
        self.variables = variables
        self.factors = factors
        self.table = [(c.variable, Constants.of(c)) for factor in self.factors for c in factor.columns]
        self.formulas = Formulas([factor.expression for factor in self.factors], variables, self.table)
        self.rows = max((len(factor.weights) for factor in self.factors), default=1)
        self.cost = (len(self.formulas.program) + len(self.factors)) * self.rows
        self.has_compounds = any(isinstance(step, Compound) for step in self.formulas.program.primitives)
        self.sharp = [*map(is_sharp, self.factors)]
        self._common = [factor.common_weight for factor in factors]

    @cached_property
    def for_grids(self) -> tuple[Formulas, list[bool]]:
        """The formulas for a grid, and which factors give a base and an exponent: their rows are multiplied first."""
        columns = {symbol_of(name) for name, _ in self.table}
        outputs, is_split = list[Real](), list[bool]()
        for factor in self.factors:
            x = factor.expression
            is_power = factor.kind is not Kind.EXPONENTIAL and x.operation is POWER and bool(factor.columns)
            is_split.append(is_power and not symbols_in(as_real(x.operands[1])) & columns)
            outputs += map(as_real, x.operands) if is_split[-1] else [x]
        return Formulas(outputs, self.variables, self.table) if any(is_split) else self.formulas, is_split

    @cached_property
    def _for_boxes(self) -> "Integrand":
        """The integrand with each x^y as exp(y log x), since the rectangle around a power soon holds zero."""
        factors = [
            evolve(f, kind=Kind.EXPONENTIAL, expression=log_of_power(f.expression))
            if f.kind is not Kind.EXPONENTIAL and f.expression.operation is POWER and f.expression.has_variables
            else f
            for f in self.factors
        ]
        return self if factors == list(self.factors) else Integrand(self.variables, factors)

    def range_on(self, box: Sequence[Interval]) -> Interval:
        """The range of its values where it is defined. Raises `DomainError` if that is nowhere."""
        return self.formulas.summarised("interval", box, self._range)

    def _range(self, evaluated: list[IntervalArray | list[Interval]]) -> Interval:
        product, exponent = Interval(ONE, ONE), NOTHING
        for factor, weight, rows in zip(self.factors, self._common, evaluated, strict=True):
            if isinstance(rows, IntervalArray):
                if interval_arrays.is_nan(rows) or (factor.kind is not Kind.EXPONENTIAL and rows.lo.min() < 0):
                    raise NeedsArb  # for signs and domains
                logarithms = rows if factor.kind is Kind.EXPONENTIAL else interval_arrays.log(rows)
                exponent = intervals.add(exponent, self._weighted_total(factor, logarithms))
                continue
            if factor.kind is Kind.ROOTED:
                rows = [intervals.within("a root, log or fractional power", row, NONNEGATIVE) for row in rows]
            combine = intervals.add if factor.kind is Kind.EXPONENTIAL else intervals.multiply
            pairs = zip(rows, factor.weights, strict=True) if weight is None else [(reduce(combine, rows), weight)]
            for row, share in pairs:
                if factor.kind is Kind.EXPONENTIAL:
                    exponent = intervals.add(exponent, intervals.multiply(row, Interval.around(share)))
                else:
                    product = intervals.multiply(product, interval_power(row, share))
        return intervals.multiply(product, EXP.interval(exponent))

    def size_on(self, box: Sequence[acb]) -> tuple[arb, arb]:
        """Upper bounds on the modulus of the mild factors and of the sharp ones. Finite only if all are holomorphic.

        Moduli are multiplied, since a product of complex rectangles grows at each step.
        """
        return self._for_boxes.formulas.summarised("box", box, self._for_boxes._sizes)

    def _sizes(self, evaluated: list[RectangleArray | list[acb]]) -> tuple[arb, arb]:
        sizes = [ONE, ONE]
        for factor, weight, rows, sharp in zip(self.factors, self._common, evaluated, self.sharp, strict=True):
            if isinstance(rows, RectangleArray):
                if interval_arrays.is_nan(rows) or (factor.kind is Kind.ROOTED and not rows.real.lo.min() > 0):
                    return NAN, NAN
                logarithms = rows.real if factor.kind is Kind.EXPONENTIAL else interval_arrays.log_modulus(rows)
                sizes[sharp] *= self._weighted_total(factor, logarithms).hi.exp()
                continue
            if not all(map(acb.is_finite, rows)) or (factor.kind is Kind.ROOTED and not all(z.real > 0 for z in rows)):
                return NAN, NAN
            if factor.kind is Kind.EXPONENTIAL:
                size = sum((z.real * w for z, w in zip(rows, factor.weights, strict=True)), ZERO).upper().exp()
            else:
                moduli = map(acb.abs_upper if factor.weights[0] > 0 else acb.abs_lower, rows)
                if weight is None:
                    size = prod((x**w for x, w in zip(moduli, factor.weights, strict=True)), start=ONE)
                else:
                    size = prod(moduli, start=ONE) ** weight
            sizes[sharp] *= size
        return sizes[0].upper(), sizes[1].upper()

    def _weighted_total(self, factor: Factor, rows: IntervalArray) -> Interval:
        if factor.common_weight is not None:
            return intervals.multiply(interval_arrays.total(rows), Interval.around(factor.common_weight))
        return interval_arrays.total(interval_arrays.multiply(rows, self._weights[factor]))

    @cached_property
    def _weights(self) -> dict[Factor, IntervalArray]:
        return {
            factor: interval_arrays.intervals_of([*map(Interval.around, factor.weights)]) for factor in self.factors
        }


def is_sharp(factor: Factor) -> bool:
    """Whether it may vary over many orders of magnitude, and so is best bounded through its logarithm."""
    if not factor.expression.has_variables:
        return False
    heavy = len(factor.weights) >= _SHARP_WEIGHT or abs(sum(factor.weights, fmpq(0))) >= _SHARP_WEIGHT
    return heavy or factor.kind is Kind.EXPONENTIAL or factor.expression.operation is POWER


def interval_power(x: Interval, exponent: fmpq) -> Interval:
    """x^exponent. If the exponent is not whole, x must not be negative."""
    top, degree = int(exponent.p), int(exponent.q)
    if degree > 1:
        return POWER.interval(x, Interval.around(exponent))
    if top == 0:
        return Interval(ONE, ONE)
    magnitude = x if abs(top) == 1 else whole_power(abs(top)).interval(x)
    return magnitude if top > 0 else intervals.reciprocal(magnitude)
