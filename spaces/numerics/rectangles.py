"""Arithmetic on complex rectangles that stays tight when they are wide.

As balls, [0, 25] · [1, 3] reaches down to -25, and then 1 + c z² seems to vanish. A product is linear in each factor,
so it lies in the hull of its values at that factor's corners. A list stands for the rows of a table.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any, TypeAlias

from flint import acb, arb

from spaces.exact.primitives import DIVIDE, MULTIPLY, Primitive

_Rows: TypeAlias = "acb | list[acb]"


def on_rectangles(primitive: Primitive) -> Callable[..., Any] | None:
    """The operation, already lifted to rows, if there is a better one than the primitive's own."""
    return _squares if primitive.exponent == 2 else {MULTIPLY: _multiply, DIVIDE: _divide}.get(primitive)


def _is_narrow(z: acb) -> bool:
    return z.rel_accuracy_bits() > 2 or not z.is_finite()


def _ends(x: arb) -> tuple[arb, ...]:
    return (x,) if x.is_exact() else (x.lower(), x.upper())


def _multiply(x: _Rows, y: _Rows) -> _Rows:
    if isinstance(y, list):
        return [a * b for a, b in zip(x, y, strict=True)] if isinstance(x, list) else _multiply(y, x)
    if _is_narrow(y) or (not isinstance(x, list) and _is_narrow(x)):
        return [a * y for a in x] if isinstance(x, list) else x * y
    corners = [acb(a, b) for a in _ends(y.real) for b in _ends(y.imag)]
    if not isinstance(x, list):
        return reduce(acb.union, [x * corner for corner in corners])
    return reduce(lambda hull, more: [*map(acb.union, hull, more)], ([a * corner for a in x] for corner in corners))


def _divide(x: _Rows, y: _Rows) -> _Rows:
    if isinstance(y, list):
        return _multiply(x, [1 / b for b in y])
    if y.imag.is_zero() and not _is_narrow(y) and not y.real.contains(0):
        return _multiply(x, acb((1 / y.real.lower()).union(1 / y.real.upper())))
    return _multiply(x, 1 / y)


def _squares(z: _Rows) -> _Rows:
    return [*map(_square, z)] if isinstance(z, list) else _square(z)


def _square(z: acb) -> acb:
    if _is_narrow(z):
        return z * z
    x, y = z.real, z.imag
    least, most, height = x.abs_lower(), x.abs_upper(), y.abs_upper()
    return acb((least * least - height * height).union(most * most), 2 * x * y)
