"""Powers, factorials and normalising constants: rational where that is cheap, and through log Γ elsewhere."""

import math
from collections.abc import Sequence

from spaces import Real, exp, log_gamma, real
from spaces.exact.graph import shape_of
from spaces.exact.number import as_real
from spaces.exact.primitives import DIVIDE
from spaces.symbolic.rational import rational_constant
from spaces.values import whole

ZERO, HALF, ONE = real(0), real("1/2"), real(1)
_MAX_FACTORS, _MAX_FACTORIAL, _MAX_BINOMIAL = 256, 1500, 8000


def is_zero(number: Real) -> bool:
    """Whether the number is the rational 0. This compares nothing."""
    return number.rational is not None and not number.rational


def power(base: Real, exponent: Real | int) -> Real:
    """base^exponent, with 0⁰ = 1, and no trace of the base when the exponent is zero."""
    return ONE if is_zero(real(exponent)) else base**exponent


def rising(start: Real, factors: int, step: Real = ONE) -> Real:
    """start (start + step) ⋯, with that many factors."""
    if factors > _MAX_FACTORS:
        return step**factors * exp(log_gamma(start / step + factors) - log_gamma(start / step))
    return math.prod((start + k * step if k else start for k in range(factors)), start=ONE)


def simplified(total: Real) -> Real:
    """The number, or the rational that it cancels to, as shares of a whole do."""
    return total if not total.has_variables or (value := rational_constant(total)) is None else Real(value)


def over_one_divisor(numbers: Sequence[Real]) -> tuple[Sequence[Real], Real]:
    """Numerators and a divisor: the one that the numbers are all written over, or else 1."""
    if all(x.operation is DIVIDE and x.operands[1].has_variables for x in numbers):
        tops, (divisor, *others) = ([as_real(x.operands[side]) for x in numbers] for side in (0, 1))
        if all(shape_of(other) is shape_of(divisor) for other in others):
            return tops, divisor
    return numbers, ONE


def gamma_function(x: Real) -> Real:
    size = whole(x)
    return real(math.factorial(size - 1)) if size and size <= _MAX_FACTORIAL else exp(log_gamma(x))


def beta_reciprocal(a: Real, b: Real) -> Real:
    """1 / B(a, b)."""
    if (m := whole(a)) and (n := whole(b)) and min(m, n) > 0 and m + n <= _MAX_BINOMIAL:
        return real(m * math.comb(m + n - 1, m))
    sizes = [(size, other) for size, other in ((whole(a), b), (whole(b), a)) if size and size <= _MAX_FACTORS]
    if not sizes:
        return exp(log_gamma(a + b) - log_gamma(a) - log_gamma(b))
    size, other = min(sizes, key=lambda pair: pair[0])
    return rising(other, size) / math.factorial(size - 1)
