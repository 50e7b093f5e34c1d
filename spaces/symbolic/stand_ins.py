"""A variable that stands for Python's own numbers, such as every count, and does arithmetic as they do.

On ints and Fractions that is exact. Where Python would use floats, each operand and each result gains a factor near 1,
which holds every rounding. Whatever a stand-in cannot imitate ends the search for branches that it is part of.
"""

import math
import operator
import sys
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NoReturn

import numpy as np
from flint import arb

from spaces.discrete import Finite, WholeNumbers
from spaces.exact.intervals import NAN, NONNEGATIVE, WHOLE_LINE, ZERO, Interval, absolute, power_of_two, up
from spaces.exact.number import ON_REALS, Real, StandsForNumber, apply, domain_conditions, real, variable
from spaces.exact.primitives import Primitive
from spaces.exact.ufuncs import OPERATORS, broadcast
from spaces.products import Product
from spaces.real_line import REALS
from spaces.symbolic.tracing import abandon, assume, choose, distrust_errors, require_blind
from spaces.values import canonical, is_number
from tte.errors import BadInput
from tte.origins import is_library
from tte.space import Space

_NEAR_ONE = Interval(1 - power_of_two(-40), 1 + power_of_two(-40))
_UNDERFLOW = power_of_two(-900)
_MODEST_POWER = 64  # whose base may be off by its rounding without leaving `_NEAR_ONE`
_EXACT = (int, Fraction)

_ROUNDING = Primitive(
    "rounding", lambda x: NAN, lambda x: _NEAR_ONE if absolute(x).lo > _UNDERFLOW else Interval(ZERO, arb(2))
)
_REMAINDER = Primitive("remainder", lambda x, m: NAN, lambda x, m: Interval(ZERO, up(m.hi - 1)))


def _rounded(x: Real) -> Real:
    is_float = x.rational is not None and x.rational.height_bits() < 30 and int(x.rational.q).bit_count() == 1
    return x if is_float else x * apply(_ROUNDING, x)


def _refuse(*_: object) -> NoReturn:
    abandon("the function needs the value of a number that stands for many")


def _binary(
    operation: Callable[["PlainNumber", "PlainNumber"], Any], exact: Callable[[Any, Any], Any]
) -> tuple[Any, Any]:
    """An operator and its reflection. With a `Real`, all is exact."""

    def combine(x: Any, y: Any) -> Any:
        if type(x) is Real or type(y) is Real:
            return exact(real(x), real(y))
        return operation(_read(x), _read(y)) if is_number(x) and is_number(y) else _other(x, y)

    return combine, lambda y, x: combine(x, y)


def _other(*operands: object) -> Any:
    return _refuse() if any(type(x) is complex for x in operands) else NotImplemented


def _kind(x: "PlainNumber", y: "PlainNumber") -> type:
    return next(kind for kind in (object, float, Fraction, int) if kind in (x.kind, y.kind))


def _sum(operation: Callable[[Real, Real], Real]) -> Callable[["PlainNumber", "PlainNumber"], "PlainNumber"]:
    def combine(x: "PlainNumber", y: "PlainNumber") -> "PlainNumber":
        if (kind := _kind(x, y)) in _EXACT:
            return PlainNumber(operation(x.number, y.number), kind)
        return PlainNumber(_rounded(operation(_rounded(x.number), _rounded(y.number))), kind)

    return combine


def _result(number: Real, kind: type) -> "PlainNumber":
    return PlainNumber(number if kind in _EXACT else _rounded(number), kind)


def _divide(x: "PlainNumber", y: "PlainNumber") -> "PlainNumber":
    kind = _kind(x, y)
    if y.number == 0:
        raise _refuse() if kind is object else ZeroDivisionError("division by zero")  # NumPy would go on, with inf
    return _result(x.number / y.number, float if kind is int else kind)


def _remainder(x: "PlainNumber", y: "PlainNumber") -> "PlainNumber":
    if _kind(x, y) is not int or y.number.rational is None or y.number.rational <= 0:
        _refuse()
    return PlainNumber(apply(_REMAINDER, x.number, y.number), int)


def _power(x: "PlainNumber", y: "PlainNumber") -> "PlainNumber":
    kind, is_negative = _kind(x, y), y.number < 0
    if y.kind is not int and x.number < 0:
        _refuse()  # it may be complex
    if is_negative and x.number == 0:
        raise _refuse() if kind is object else ZeroDivisionError("zero to a negative power")
    if kind in _EXACT and y.kind is int and not (is_negative and kind is int):
        return PlainNumber(x.number**y.number, kind)
    exponent = y.number if y.kind is int else _rounded(y.number)
    is_modest = exponent.rational is not None and abs(exponent.rational) <= _MODEST_POWER
    return _result(
        (x.number if is_modest else _rounded(x.number)) ** exponent,
        float if kind is int else object if kind is Fraction else kind,
    )


def _order(holds: Callable[[Any, Any], bool]) -> Callable[["PlainNumber", Any], Any]:
    def compare(x: "PlainNumber", y: Any) -> Any:
        if type(y) is Real or (isinstance(y, float) and math.isinf(y)):
            return holds(x.number, y)
        if not is_number(y):
            return _other(y)
        if x.kind in _EXACT and type(y) is float:
            return holds(x.number, real(Fraction(y)))
        other = _read(y)
        if _kind(x, other) in _EXACT or other.number.rational == 0:
            return holds(x.number, other.number)
        return holds(x.number, other.number * apply(_ROUNDING, other.number))

    return compare


class PlainNumber(StandsForNumber):
    """`number` is what `real` would read. The `kind` is int, Fraction, float, or `object` for NumPy's or for any."""

    __slots__ = ("kind",)

    def __init__(self, number: Real, kind: type) -> None:
        self.number, self.kind = number, kind

    __add__, __radd__ = _binary(_sum(operator.add), operator.add)
    __sub__, __rsub__ = _binary(_sum(operator.sub), operator.sub)
    __mul__, __rmul__ = _binary(lambda x, y: _result(x.number * y.number, _kind(x, y)), operator.mul)
    __truediv__, __rtruediv__ = _binary(_divide, operator.truediv)
    __mod__, __rmod__ = _binary(_remainder, operator.mod)
    __floordiv__, __rfloordiv__ = _binary(
        lambda x, y: PlainNumber((x.number - _remainder(x, y).number) / y.number, int), operator.floordiv
    )
    __pow__, __rpow__ = _binary(_power, operator.pow)
    __lt__, __le__, __gt__, __ge__ = map(_order, (operator.lt, operator.le, operator.gt, operator.ge))
    __eq__, __ne__ = map(_order, (operator.eq, operator.ne))
    __hash__ = __index__ = __int__ = __float__ = __repr__ = __format__ = __reduce_ex__ = _refuse

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("__array"):  # an array of objects raises errors where one of numbers would go on
            distrust_errors()
        elif self.kind is object or hasattr(self.kind, name):
            _refuse()
        raise AttributeError(name)

    def __neg__(self) -> "PlainNumber":
        return PlainNumber(-self.number, self.kind)

    def __pos__(self) -> "PlainNumber":
        return self

    def __abs__(self) -> "PlainNumber":
        return PlainNumber(abs(self.number), self.kind)

    def __bool__(self) -> bool:
        return self.number != 0

    def __floor__(self) -> "PlainNumber":
        return self if self.kind is int else _refuse()

    __ceil__ = __trunc__ = __round__ = __floor__

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """What `isinstance` and `match` see. The library and `fractions`, which would look inside, see the truth."""
        frame = sys._getframe(1)
        while frame.f_back and frame.f_globals.get("__name__") == "abc":
            frame = frame.f_back
        if is_library(module := frame.f_globals.get("__name__")) or module == "fractions":
            return PlainNumber
        return _refuse() if self.kind is object else self.kind

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return broadcast(_UFUNCS, _in_numpy, ufunc, method, inputs, options)


def _read(value: Any) -> PlainNumber:
    if type(value) is PlainNumber:
        return value
    if isinstance(value, (np.float64, np.integer, np.bool_)):
        return PlainNumber(real(value), object)
    return PlainNumber(
        real(value), next((x for x in (int, Fraction, float) if isinstance(value, x)), None) or _refuse()
    )


def _in_numpy(value: Any) -> object:
    if type(value) is Real or not is_number(value):
        return value
    return PlainNumber(_read(value).number, object)


def _by_numpy(function: Callable[..., Any]) -> Callable[..., PlainNumber]:
    def apply_it(*operands: Any) -> PlainNumber:
        result = function(*(x if type(x) is Real else _rounded(x.number) for x in operands))
        if any(margin <= 0 if is_strict else margin < 0 for margin, is_strict, _ in domain_conditions(result)):
            _refuse()  # NumPy would go on, with nan
        return _result(result, object)

    return apply_it


_UFUNCS = {name: _by_numpy(function) for name, function in ON_REALS.items()} | {
    name: function for name, function in OPERATORS.items() if name not in ("floor", "ceil")
}


class _AnyTuple(tuple[Any, ...]):
    """A stand-in for a tuple, which may be a named one."""

    __getattr__ = _refuse


def any_int(values: Interval, number: Real | None = None) -> Any:
    """A stand-in under `branches` for every `int` in the range, as a new variable or as this one."""
    require_blind(to_classes=False)
    return PlainNumber(assume(variable() if number is None else number, values, is_whole=True), int)


def any_point(space: Space[Any, Any]) -> Any:
    """A stand-in under `branches` for every result that `as_point` lets pass."""
    require_blind(to_classes=True)
    if isinstance(space, Product):
        return _AnyTuple(map(any_point, space.factors))
    if isinstance(space, Finite):
        return space.labels[choose(len(space.labels))]
    if isinstance(space, WholeNumbers):
        return any_int(WHOLE_LINE if space.signed else NONNEGATIVE)
    return PlainNumber(variable(), object) if space == REALS else abandon(f"nothing stands for every point of {space}")


def as_point(space: Space[Any, Any], value: Any) -> Any:
    """A result of a sampler whose space was declared. One that equals a label or a whole number becomes that."""
    if type(value) is PlainNumber and (value.kind is int or space == REALS):
        return value
    if isinstance(space, Product):
        if isinstance(value, (tuple, list)) and len(value) == len(space.factors):
            parts = map(as_point, space.factors, value)
            return getattr(value, "_make", tuple)(parts)
    elif isinstance(space, Finite):
        if (place := space.place_of(value)) is not None:
            return value if isinstance(value, int) and isinstance(space.labels[place], int) else space.labels[place]
    elif isinstance(space, WholeNumbers):
        if isinstance(whole := canonical(value), int) and (space.signed or whole >= 0):
            return whole
    elif space != REALS or is_number(value):
        return value
    raise BadInput(f"the result {value!r} is not a point of the space that was declared for it, {space!r}")
