"""The usual functions, on exact numbers. Outside its domain each raises `DomainError`, at the latest when refined."""

from collections.abc import Callable
from functools import reduce
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from spaces.exact import transcendental as operations
from spaces.exact.deciding import is_positive, shows_positive
from spaces.exact.number import NUMBER_TYPES, Number, Real, apply, real
from spaces.exact.primitives import MAXIMUM, MINIMUM, Primitive
from spaces.exact.ufuncs import as_objects
from tte.budget import DEFAULT_SECONDS
from tte.errors import BadInput
from tte.semidecision import Semidecision

__all__ = [
    "acos",
    "asin",
    "atan",
    "compare",
    "cos",
    "cosh",
    "e",
    "erf",
    "erfc",
    "exp",
    "expm1",
    "less",
    "log",
    "log1p",
    "log_gamma",
    "maximum",
    "minimum",
    "pi",
    "root",
    "sigmoid",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
]


def _function(primitive: Primitive) -> Callable[[Number], Real]:
    def function(x: Number) -> Real:
        return apply(primitive, real(x))

    function.__name__ = function.__qualname__ = primitive.name
    function.__doc__ = f"The exact {primitive.name} of a number."
    return function


sqrt = _function(operations.SQRT)
exp = _function(operations.EXP)
expm1 = _function(operations.EXPM1)
log = _function(operations.LOG)
log1p = _function(operations.LOG1P)
sin = _function(operations.SIN)
cos = _function(operations.COS)
tan = _function(operations.TAN)
asin = _function(operations.ASIN)
acos = _function(operations.ACOS)
atan = _function(operations.ATAN)
sinh = _function(operations.SINH)
cosh = _function(operations.COSH)
tanh = _function(operations.TANH)
erf = _function(operations.ERF)
erfc = _function(operations.ERFC)
log_gamma = _function(operations.LOG_GAMMA)

pi = apply(operations.PI)
e = exp(1)


def root(x: Number, degree: int) -> Real:
    """The real root, so that an odd root of a negative number is negative."""
    if not isinstance(degree, int) or degree < 1:
        raise BadInput(f"the degree of a root must be a positive whole number, not {degree!r}")
    power = 1 / real(degree)
    return maximum(x, 0) ** power - maximum(-real(x), 0) ** power if degree % 2 else real(x) ** power


@overload
def sigmoid(x: Number) -> Real: ...


@overload
def sigmoid(x: NDArray[Any]) -> NDArray[Any]: ...


def sigmoid(x: Any) -> Any:
    """The logistic function 1 / (1 + exp(-x)), of a number or of each element of an array."""
    if isinstance(x, (list, tuple)) or (hasattr(type(x), "__array__") and not isinstance(x, NUMBER_TYPES)):
        return np.frompyfunc(sigmoid, 1, 1)(as_objects(x))
    return 1 / (1 + exp(-real(x)))


def minimum(first: Number, *others: Number) -> Real:
    """The least of some numbers. Unlike the built-in `min` it compares nothing, so it works on equal ones."""
    return reduce(lambda x, y: apply(MINIMUM, x, y), map(real, others), real(first))


def maximum(first: Number, *others: Number) -> Real:
    """The greatest of some numbers. Unlike the built-in `max` it compares nothing, so it works on equal ones."""
    return reduce(lambda x, y: apply(MAXIMUM, x, y), map(real, others), real(first))


def less(x: Number, y: Number) -> Semidecision:
    """x < y, which is confirmed if true, and stays open otherwise."""
    margin = real(y) - real(x)
    return Semidecision(lambda effort: is_positive(margin) if margin.has_variables else shows_positive(margin, effort))


def compare(
    x: Number, y: Number, tolerance: Number, *, seconds: float = DEFAULT_SECONDS, steps: int | None = None
) -> int:
    """-1 only if x < y, 1 only if x > y, and 0 only if |x - y| ≤ tolerance. Unlike `<`, it ends on equal numbers too.

    >>> compare(sqrt(2) ** 2, 2, 1e-30), compare(pi, 3, 0.01)
    (0, 1)
    """
    if not real(tolerance) > 0:
        raise BadInput(f"the tolerance must be positive, not {tolerance!r}")
    gap = (real(x) - real(y)) / real(tolerance)
    if gap.has_variables:
        return 1 if gap > 1 else -1 if gap < -1 else 0
    known = maximum(-2, minimum(gap, 2)).enclose(1, seconds=seconds, steps=steps)  # clamped, so a wide gap is quick
    return 1 if known.lo > 0 else -1 if known.hi < 0 else 0
