"""Bounds on the integral over a box that is infinite, or at whose edge the integrand is.

There are two. One is the integrand's range times the box's probability. For the other, each such side is mapped to
t in [1, ∞), and the integrand, densities included, is bounded by a power of t, whose integral is known.
"""

from collections.abc import Sequence
from functools import reduce

from flint import arb, fmpq
from more_itertools import divide

from measures.integration.integral import Axis, Integral
from spaces.exact import intervals
from spaces.exact.intervals import INFINITY, NONNEGATIVE, ONE, UNIT, WHOLE_LINE, ZERO, Interval
from spaces.exact.number import somewhere_in
from spaces.numerics import growth
from spaces.numerics.boxes import Side
from spaces.numerics.formulas import Constants
from spaces.numerics.growth import NOUGHT, Growth
from spaces.numerics.integrand import Integrand
from spaces.symbolic.products import Column, Factor, Kind


def probability(integral: Integral, box: Sequence[Side]) -> Interval:
    """The probability of the box. Each draw gives the range of its side's mass as its parents run over theirs."""
    boxed = Integral(integral.axes, tuple(box), (), ())
    return reduce(intervals.multiply, (_mass(boxed, axis, side) for axis, side in zip(integral.axes, box, strict=True)))


def _mass(integral: Integral, axis: Axis, side: Side) -> Interval:
    if axis.law is not None and any(end is not None and end.rational is None for end in axis.law.support):
        return UNIT  # the side may overhang the support
    mass = integral.range_of(axis.mass_between(*side.reals()))
    return mass.meet(NONNEGATIVE if axis.law is None else UNIT)


def power_law_bounds(
    integrand: Integrand, box: Sequence[Side], domain: Sequence[Side], decay: Sequence[fmpq] = ()
) -> Interval:
    """Bounds on the integral over the box. Widened to hold 0, they also hold for any part of the box.

    With a `decay` for each side, the integrand is multiplied by exp(-decay · |x - end|) along the infinite ones.
    """
    edges = [k for k, (side, whole) in enumerate(zip(box, domain, strict=True)) if _is_at_edge(side, whole)]
    size = 2 * len(edges)
    if not size:
        return WHOLE_LINE
    inputs, jacobians = [], []
    for k, side in enumerate(box):
        if k not in edges:
            inputs.append(growth.bounded(side.interval(), size))
            jacobians.append(growth.exactly(side.ends()[1] - side.ends()[0], size))
        elif (mapped := _substitution(side, domain[k], edges.index(k), size)) is not None:
            inputs.append(mapped[0])
            jacobians.append(mapped[1])
        else:
            return WHOLE_LINE
    if decay:
        rates = (NOUGHT if box[k].is_bounded else -decay[k] * jacobians[k].offset for k in edges)
        jacobians.append(Growth(UNIT, Interval(ONE, ONE), (*[NOUGHT] * len(edges), *rates)))
    product, exponents = _growth_of_product(integrand, inputs, size)

    def bounds(trades: bool) -> Interval:
        factors = [*(growth.exponential(exponent, trades) for exponent in exponents), *jacobians]
        bound = growth.without_offset(reduce(growth.multiply, factors, product))
        integrals = map(_integral_from_one, bound.orders[: len(edges)], bound.orders[len(edges) :])
        return reduce(intervals.multiply, integrals, bound.scale)

    plain = bounds(trades=False)
    return plain if plain.is_bounded or len(edges) < 2 else plain.meet(bounds(trades=True))


def coarsened(table: Factor, count: int) -> Factor:
    """The table with neighbouring rows as one, whose data are intervals. It bounds the table's absolute value."""
    if len(table.weights) <= count:
        return table
    columns = [Constants.of(column).values("interval") for column in table.columns]
    groups = [
        [*group] for group in divide(count, sorted(range(len(table.weights)), key=lambda row: columns[0][row].lo))
    ]
    hulls = (tuple(somewhere_in(reduce(Interval.hull, (x[row] for row in rows))) for rows in groups) for x in columns)
    weights = tuple(sum((table.weights[row] for row in rows), NOUGHT) for rows in groups)
    names = (column.variable for column in table.columns)
    return Factor(table.kind, table.expression, weights, tuple(map(Column, names, hulls)))


def _is_at_edge(side: Side, whole: Side) -> bool:
    return not side.is_bounded or (side.low == whole.low) != (side.high == whole.high)


def _substitution(side: Side, whole: Side, index: int, size: int) -> tuple[Growth, Growth] | None:
    """x and |dx/dt|, where x = end · t on an infinite side, and x = end ± width / t on a finite one."""

    def monomial(values: Interval, scale: fmpq, order: int, offset: fmpq = NOUGHT) -> Growth:
        orders = tuple(fmpq(order if k == index else 0) for k in range(size))
        return Growth(values, Interval.around(scale), orders, offset)

    if side.is_bounded:
        end, other = side.ends() if side.low == whole.low else side.ends()[::-1]
        return monomial(side.interval(), other - end, -1, end), monomial(NONNEGATIVE, abs(other - end), -2)
    start = side.high if side.low is None else side.low
    if start is None or not (start < 0 if side.low is None else start > 0):
        return None
    return monomial(side.interval(), start, 1), growth.exactly(abs(start), size)


def _growth_of_product(integrand: Integrand, inputs: Sequence[Growth], size: int) -> tuple[Growth, list[Growth]]:
    """The growth of the integrand's powers, and that of the exponents of its other factors."""
    outputs = growth.growth_of(integrand.formulas, inputs)
    product, exponents = growth.exactly(fmpq(1), size), list[Growth]()
    for factor, rows in zip(integrand.factors, outputs, strict=True):
        if factor.kind is Kind.EXPONENTIAL:
            exponents += map(growth.times, rows, factor.weights)
        else:
            product = reduce(growth.multiply, map(growth.power, rows, factor.weights), product)
    product, count = growth.without_offset(product), size // 2
    for k, rate in enumerate(product.orders[count:]):
        if rate > 0:  # e^(r (t - 1)) joins the exponent, where a normal density can beat it
            line = Growth(NONNEGATIVE, Interval(ONE, ONE), tuple(fmpq(j == k) for j in range(size)), fmpq(-1))
            exponents.append(growth.times(line, rate))
            orders = tuple(NOUGHT if j == count + k else order for j, order in enumerate(product.orders))
            product = Growth(WHOLE_LINE, product.scale, orders)
    return product, _by_axes(exponents, count)


def _by_axes(terms: list[Growth], count: int) -> list[Growth]:
    """The sums of the terms that grow along the same axes. One sum of all would lose each leading term."""
    sums: dict[tuple[bool, ...], Growth] = {}
    for term in terms:
        axes = tuple(term.orders[k] > 0 or term.orders[count + k] > 0 for k in range(count))
        if not term.scale.hi > 0 and (min(term.orders) < 0 or term.scale.hi.is_zero() or any(term.orders[count:])):
            axes = ()  # it has no sure lead, but does no harm
        sums[axes] = growth.add(sums[axes], term) if axes in sums else term
    return [*sums.values()]


def _integral_from_one(order: fmpq, rate: fmpq) -> Interval:
    """∫ t^order e^(rate (t - 1)) dt over [1, ∞). A negative rate is worth at least as much as a power."""
    if rate > 0 or order + rate >= -1:
        return Interval(ZERO, INFINITY)
    value = Interval.around(1 / arb(-1 - order - rate))
    return Interval(ZERO, value.hi) if rate else value
