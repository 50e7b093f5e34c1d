"""Γ(v + b) / Γ(v) as a power law: each gamma alone grows too fast for interval arithmetic to bound their ratio.

It equals v (v + 1)^(b - 1) R(v), where log R = (b - 1) (ψ(ξ) - log(v + 1)) for some ξ between v + 1 and v + b, by the
mean value theorem. As log ξ - 1/ξ < ψ(ξ) < log ξ, R is bounded, and tends to 1.
"""

from collections.abc import Sequence
from functools import partial
from itertools import product

from flint import arb, fmpq

from spaces.exact import intervals
from spaces.exact.elementary import log_gamma
from spaces.exact.intervals import NAN, NONNEGATIVE, Interval, down, up
from spaces.exact.number import Real, apply, as_real
from spaces.exact.primitives import Primitive
from spaces.exact.transcendental import EXP, LOG_GAMMA
from spaces.symbolic.products import Factor, Kind
from spaces.symbolic.rational import rational_constant


def with_gamma_ratios(factors: Sequence[Factor]) -> list[Factor]:
    """The same product with each Γ written through power laws, in a form that only intervals can evaluate."""
    gammas = [*filter(is_gamma, factors)]
    for above, below in product(gammas, repeat=2):
        weight, base = above.weights[0], gamma_argument(below)
        if weight + below.weights[0] == 0 and (b := rational_constant(gamma_argument(above) - base) or 0) > 0:
            remainder = apply(Primitive("gamma ratio", lambda v: NAN, partial(_remainder, fmpq(b))), base)
            powers = ((base, weight), (base + 1, weight * (b - 1)), (remainder, weight))
            rest = [factor for factor in factors if factor is not above and factor is not below]
            return [*with_gamma_ratios(rest), *(Factor(Kind.ROOTED, x, (exponent,)) for x, exponent in powers)]
    shifted = [factor for factor in factors if factor not in gammas]
    for factor in gammas:  # Γ(v) = Γ(v + 1) / v shows the pole at 0 as a power law too
        base, (weight,) = gamma_argument(factor), factor.weights
        shifted += Factor(factor.kind, log_gamma(base + 1), (weight,)), Factor(Kind.ROOTED, base, (-weight,))
    return shifted


def is_gamma(factor: Factor) -> bool:
    """Whether it is a power of one Γ(v)."""
    return factor.kind is Kind.EXPONENTIAL and factor.expression.operation is LOG_GAMMA and not factor.columns


def gamma_argument(factor: Factor) -> Real:
    return as_real(factor.expression.operands[0])


def _remainder(b: fmpq, v: Interval) -> Interval:
    """Bounds on R, which are widest at the least v."""
    least = intervals.within("log_gamma", v, NONNEGATIVE).lo
    near, far = least + arb(min(b, fmpq(1))), least + arb(max(b, fmpq(1)))
    gap = Interval(down((near / (least + 1)).log() - 1 / near), up((far / (least + 1)).log()))
    logarithm = intervals.multiply(Interval.around(b - 1), gap)
    x = v.ball()
    direct = (x + b).lgamma() - (x + 1).lgamma() - (b - 1) * (x + 1).log()  # loose, but it closes in
    return EXP.interval(logarithm.meet(Interval.around(direct)) if x > 0 else logarithm)
