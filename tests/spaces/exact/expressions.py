"""Random expressions, as trees that can be built with the library and evaluated with mpmath."""

import operator
from fractions import Fraction

import mpmath
from hypothesis import strategies as st

import spaces

ORACLE = mpmath.mp.clone()
ORACLE.prec = 700
SLACK = ORACLE.mpf(2) ** -300  # far above the oracle's rounding, and far below any width that is tested

_NAMES = "sqrt exp expm1 log log1p sin cos tan asin acos atan sinh cosh tanh erf erfc"
UNARY = {name: (getattr(spaces, name), getattr(ORACLE, name)) for name in _NAMES.split()} | {
    "log_gamma": (spaces.log_gamma, lambda x: ORACLE.loggamma(x) if x.real > 0 else ORACLE.nan),
    "negate": (operator.neg, operator.neg),
    "abs": (abs, lambda x: x if x.real > 0 else -x),
    "square": (lambda x: x**2, lambda x: x**2),
    "cube": (lambda x: x**3, lambda x: x**3),
    "inverse square": (lambda x: x**-2, lambda x: x**-2),
    "two thirds": (lambda x: x ** Fraction(2, 3), lambda x: ORACLE.root(x, 3) ** 2),
}
ARITHMETIC = {name: (getattr(operator, name),) * 2 for name in ("add", "sub", "mul", "truediv")}
BINARY = ARITHMETIC | {
    "pow": (operator.pow, operator.pow),
    "minimum": (spaces.minimum, lambda x, y: x if x.real < y.real else y),
    "maximum": (spaces.maximum, lambda x, y: x if x.real > y.real else y),
}
OPERATIONS = UNARY | BINARY

rationals = st.sampled_from([0, 1, -1, 2]).map(Fraction) | st.fractions(-4, 4, max_denominator=50)


def trees(leaves=rationals, unary=UNARY, binary=BINARY):
    return st.recursive(
        leaves,
        lambda parts: (
            st.tuples(st.sampled_from(list(unary)), parts) | st.tuples(st.sampled_from(list(binary)), parts, parts)
        ),
        max_leaves=5,
    )


def build(tree, x=None):
    if isinstance(tree, tuple):
        return OPERATIONS[tree[0]][0](*(build(part, x) for part in tree[1:]))
    return x if tree == "x" else spaces.real(tree)


def mp(number):
    """A Fraction, or an exact arb, without rounding that matters."""
    if hasattr(number, "man_exp"):
        return ORACLE.ldexp(*map(int, number.man_exp())) if number.is_finite() else ORACLE.mpf(float(number))
    return ORACLE.mpf(number) if isinstance(number, float) else ORACLE.mpf(number.numerator) / number.denominator


class Undefined(Exception):
    """Or too large, or too near a singularity, for the oracle to be trusted."""


def truth(tree, x=None):
    """With a complex x, the analytic continuation by principal branches."""
    if not isinstance(tree, tuple):
        return x if tree == "x" else mp(tree)
    operands = [truth(part, x) for part in tree[1:]]
    if tree[0] == "pow" and abs(operands[1]) > 1000:
        raise Undefined
    try:
        value = OPERATIONS[tree[0]][1](*operands)
    except (ZeroDivisionError, ValueError):
        raise Undefined from None
    is_tame = ORACLE.isfinite(value) and (value == 0 or 1e-20 < abs(value) < 1e4)
    if not is_tame or (isinstance(value, ORACLE.mpc) and not isinstance(x, ORACLE.mpc)):
        raise Undefined
    return value


def between(lo, value, hi):
    return mp(lo) - SLACK <= value <= mp(hi) + SLACK


def in_ball(value, ball):
    return abs(value - mp(ball.mid())) <= mp(ball.rad()) + SLACK
