"""Γ(v + b) / Γ(v) as a power law: each gamma alone grows too fast for interval arithmetic to bound their ratio.

It equals v (v + 1)^(b - 1) R(v), where log R = (b - 1) (ψ(ξ) - log(v + 1)) for some ξ between v + 1 and v + b, by the
mean value theorem. As log ξ - 1/ξ < ψ(ξ) < log ξ, R is bounded, and tends to 1.
"""

from collections.abc import Sequence
from functools import partial
from itertools import product

from flint import arb, fmpq

from measures.integration.cubature.factors import Factor, Kind
from spaces.exact import intervals
from spaces.exact.elementary import log_gamma
from spaces.exact.intervals import NAN, NONNEGATIVE, Interval, down, up
from spaces.exact.number import Real, apply, as_real
from spaces.exact.polynomials import as_rational_functions
from spaces.exact.primitives import Primitive
from spaces.exact.transcendental import EXP, LOG_GAMMA


def with_gamma_ratios(factors: Sequence[Factor]) -> list[Factor]:
    """The same product, fit for intervals only."""
    gammas = [
        f for f in factors if f.kind is Kind.EXPONENTIAL and f.expression.operation is LOG_GAMMA and not f.columns
    ]
    for above, below in product(gammas, repeat=2):
        weight, (u,), (v,) = above.weights[0], above.expression.operands, below.expression.operands
        if weight + below.weights[0] == 0 and (b := _positive_constant(as_real(u) - as_real(v))) is not None:
            base = as_real(v)
            remainder = apply(Primitive("gamma ratio", lambda v: NAN, partial(_remainder, b)), base)
            powers = ((base, weight), (base + 1, weight * (b - 1)), (remainder, weight))
            rest = [factor for factor in factors if factor is not above and factor is not below]
            return [*with_gamma_ratios(rest), *(Factor(Kind.ROOTED, x, (exponent,)) for x, exponent in powers)]
    shifted = [factor for factor in factors if factor not in gammas]
    for factor in gammas:  # Γ(v) = Γ(v + 1) / v shows the pole at 0 as a power law too
        base, (weight,) = as_real(factor.expression.operands[0]), factor.weights
        shifted += Factor(factor.kind, log_gamma(base + 1), (weight,)), Factor(Kind.ROOTED, base, (-weight,))
    return shifted


def _positive_constant(x: Real) -> fmpq | None:
    algebra = as_rational_functions([x])
    if algebra is None or not all(part.is_constant() and len(part) for part in algebra.ratios[0]):
        return None
    value = algebra.ratios[0].top.leading_coefficient()
    return value if value > 0 else None


def _remainder(b: fmpq, v: Interval) -> Interval:
    """The bounds on R are widest at the least v."""
    least = intervals.within("log_gamma", v, NONNEGATIVE).lo
    near, far = least + arb(min(b, fmpq(1))), least + arb(max(b, fmpq(1)))
    gap = Interval(down((near / (least + 1)).log() - 1 / near), up((far / (least + 1)).log()))
    logarithm = intervals.multiply(Interval.around(b - 1), gap)
    x = v.ball()
    direct = (x + b).lgamma() - (x + 1).lgamma() - (b - 1) * (x + 1).log()  # loose, but it closes in
    return EXP.interval(logarithm.meet(Interval.around(direct)) if x > 0 else logarithm)
