"""Upper bounds on a sharp likelihood F that stay tight near its peak, from Taylor's theorem for L = log |F|.

About the centre m of a box, L(m + u) = L(m) + g·u + ½ uᵀHu, with g taken at m, and H somewhere in the box. With n
observations, plain interval arithmetic loses n × width from L; this loses about n × width³. Off the real line in axis
k, the first-order term is imaginary, so Re L(x + iv) ≤ L(x) + ½ v² sup(-Re H_kk).
"""

from collections.abc import Iterable, Sequence
from functools import cached_property, reduce
from itertools import combinations_with_replacement, cycle
from operator import add, mul

from attrs import frozen
from flint import acb, arb
from more_itertools import chunked

from spaces.exact.intervals import NAN, ZERO
from spaces.exact.number import Real, variable
from spaces.numerics import interval_arrays
from spaces.numerics.formulas import Constants, Formulas
from spaces.numerics.integrand import Integrand
from spaces.numerics.interval_arrays import RectangleArray
from spaces.symbolic.derivatives import derivative
from spaces.symbolic.logarithms import log_of_power
from spaces.symbolic.products import Factor, Kind


class LogDerivatives:
    """Of some factors of an integrand. They are worked out when first needed."""

    def __init__(self, integrand: Integrand, factors: Iterable[Factor]) -> None:
        self._variables, self._table = integrand.variables, list(integrand.table)
        self._factors = list(factors)
        self.pairs = [*combinations_with_replacement(range(len(self._variables)), 2)]

    @cached_property
    def _formulas(self) -> tuple[Formulas, Formulas, Formulas]:
        table, weights, logarithms = list(self._table), [], []
        for factor in self._factors:
            weights.append(Real(factor.weights[0]) if factor.common_weight is not None else variable())
            if factor.common_weight is None:
                table.append((weights[-1], Constants([*map(Real, factor.weights)])))
            logarithms.append(factor.expression if factor.kind is Kind.EXPONENTIAL else log_of_power(factor.expression))
        first = [[derivative(term, x) for term in logarithms] for x in self._variables]
        second = [[derivative(term, self._variables[k]) for term in first[j]] for j, k in self.pairs]

        def compiled(entries: list[list[Real]]) -> Formulas:
            return Formulas([x for entry in entries for x in map(mul, weights, entry)], self._variables, table)

        return compiled([logarithms]), compiled(first), compiled(second)

    def _totals(self, outputs: Sequence[list[acb] | RectangleArray]) -> list[arb]:
        sums = [_real_total(rows, len(factor.weights)) for factor, rows in zip(cycle(self._factors), outputs)]
        return [reduce(add, entry) for entry in chunked(sums, len(self._factors))]

    def value(self, point: Sequence[arb]) -> arb:
        """Of the logarithm itself. Finite only if every factor is positive."""
        return self._formulas[0].summarised("box", [*map(acb, point)], self._totals)[0]

    def gradient(self, point: Sequence[arb]) -> list[arb]:
        return self._formulas[1].summarised("box", [*map(acb, point)], self._totals)

    def hessian(self, box: Sequence[acb]) -> list[arb]:
        """The real parts, in the order of `pairs`. Finite only if no factor has a zero in the box."""
        return self._formulas[2].summarised("box", box, self._totals)


def _real_total(rows: list[acb] | RectangleArray, count: int) -> arb:
    """An output that is free of the data stands for `count` equal rows."""
    if isinstance(rows, RectangleArray):
        return NAN if interval_arrays.is_nan(rows) else interval_arrays.total(rows.real).ball()
    total = sum(rows, acb(0)) * (count // len(rows))
    return total.real if total.is_finite() else NAN


@frozen
class Expansion:
    """Of log |F| about one point."""

    derivatives: LogDerivatives
    centre: Sequence[arb]
    height: arb  # at least |F(centre)|

    @cached_property
    def gradient(self) -> list[arb]:
        return self.derivatives.gradient(self.centre)

    def size_on(self, box: Sequence[acb]) -> arb:
        """An upper bound on |F|, or nan, on a box that holds the centre and is complex in at most one axis."""
        reach = [(z.real - m).abs_upper() for z, m in zip(box, self.centre, strict=True)]
        rise = ZERO
        for (j, k), entry in zip(self.derivatives.pairs, self.derivatives.hessian(box), strict=True):
            if not entry.is_finite():
                return NAN
            if j != k:
                rise += entry.abs_upper() * reach[j] * reach[k]
                continue
            rise += _parabola_top(self.gradient[k].abs_upper(), entry.upper(), reach[k])
            rise += (-entry.lower()).max(ZERO) * box[k].imag.abs_upper() ** 2 / 2
        return (self.height * rise.upper().exp()).upper()


def _parabola_top(slope: arb, curvature: arb, reach: arb) -> arb:
    """The greatest value of slope u + curvature u² / 2 for u in [0, reach], given slope ≥ 0."""
    at_end = reach * (slope + curvature * reach / 2)
    if curvature >= 0 or slope + curvature * reach >= 0:
        return at_end
    return slope * slope / (-2 * curvature)
