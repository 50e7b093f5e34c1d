"""Upper bounds on a sharp likelihood F that stay tight near its peak, from Taylor's theorem for L = log |F|.

About the centre m of a box, L(m + u) = L(m) + g·u + ½ uᵀHu, with g taken at m, and H somewhere in the box. With n
observations, plain interval arithmetic loses n × width from L; this loses about n × width³. Off the real line in axis
k, the first-order term is imaginary, so Re L(x + iv) ≤ L(x) + ½ v² sup(-Re H_kk).
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement

from attrs import frozen
from flint import acb, arb

from measures.integration.cubature.factors import Kind
from measures.integration.cubature.formulas import Constants, Formulas
from measures.integration.cubature.integrand import Integrand
from spaces.exact.derivatives import derivative
from spaces.exact.intervals import NAN, ZERO
from spaces.exact.logarithms import log_of_power
from spaces.exact.number import Real, variable


class LogDerivatives:
    """Of the sharp factors of an integrand."""

    def __init__(self, integrand: Integrand) -> None:
        table, logarithms = list(integrand.table), []
        for factor in (f for f, sharp in zip(integrand.factors, integrand.sharp, strict=True) if sharp):
            weight = variable() if factor.columns else Real(factor.weights[0])
            if factor.columns:
                table.append((weight, Constants([*map(Real, factor.weights)])))
            logarithm = factor.expression if factor.kind is Kind.EXPONENTIAL else log_of_power(factor.expression)
            logarithms.append((weight, logarithm))
        variables = integrand.variables
        self._terms = len(logarithms)
        self.pairs = [*combinations_with_replacement(range(len(variables)), 2)]
        first = [[(weight, derivative(term, x)) for weight, term in logarithms] for x in variables]
        second = [[(weight, derivative(term, variables[k])) for weight, term in first[j]] for j, k in self.pairs]
        self._gradient, self._hessian = (
            Formulas([weight * term for entry in entries for weight, term in entry], variables, table)
            for entries in (first, second)
        )

    def gradient(self, point: Sequence[arb]) -> list[arb]:
        rows = self._gradient.on("ball", point)
        return [sum(map(sum, rows[k : k + self._terms]), ZERO) for k in range(0, len(rows), self._terms)]

    def hessian(self, box: Sequence[acb]) -> list[arb]:
        """The real parts, in the order of `pairs`. Finite only if no sharp factor has a zero in the box."""
        rows = self._hessian.on("box", box)
        totals = [sum(map(sum, rows[k : k + self._terms]), acb(0)) for k in range(0, len(rows), self._terms)]
        return [total.real if total.is_finite() else NAN for total in totals]


@frozen
class Expansion:
    """Of log |F| about one point."""

    derivatives: LogDerivatives
    centre: Sequence[arb]
    height: arb  # at least |F(centre)|
    gradient: Sequence[arb]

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
