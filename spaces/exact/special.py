"""Incomplete beta and gamma functions, and inverse distribution functions."""

from flint import arb

from spaces.exact.intervals import UNIT, Interval, down, monotone, up
from spaces.exact.number import Real, apply
from spaces.exact.primitives import Primitive


def _normal_quantile(level: arb) -> arb:
    return -arb(2).sqrt() * (2 * level).erfcinv()


_NORMAL = Primitive("normal_quantile", _normal_quantile, monotone("normal_quantile", _normal_quantile, domain=UNIT))
_BETA = Primitive(
    "beta_cdf",
    lambda a, b, x: x.beta_lower(a, b, regularized=1),
    lambda a, b, x: Interval(
        down(max(x.lo, arb(0)).beta_lower(a.hi, b.lo, regularized=1)),
        up(min(x.hi, arb(1)).beta_lower(a.lo, b.hi, regularized=1)),
    ).meet(UNIT),
)
_GAMMA = Primitive(
    "gamma_survival",
    lambda a, x: x.gamma_upper(a, regularized=1),
    lambda a, x: Interval(
        down(x.hi.gamma_upper(a.lo, regularized=1)), up(max(x.lo, arb(0)).gamma_upper(a.hi, regularized=1))
    ).meet(UNIT),
)


def normal_quantile(level: Real) -> Real:
    return apply(_NORMAL, level)


def beta_cdf(a: Real, b: Real, x: Real) -> Real:
    return apply(_BETA, a, b, x)


def gamma_survival(shape: Real, x: Real) -> Real:
    return apply(_GAMMA, shape, x)


def gamma_cdf(shape: Real, x: Real) -> Real:
    return 1 - gamma_survival(shape, x)
