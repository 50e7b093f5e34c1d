"""The rational that a float, a decimal, a string or another package's number stands for.

This lies beneath the library's errors, so it raises `ValueError`, or `OverflowError` past the limit.
"""

import math
from decimal import Decimal, InvalidOperation
from functools import lru_cache
from numbers import Rational
from typing import Any

import numpy as np
from flint import fmpq, fmpz

MAX_DECIMAL_EXPONENT = 10**6

_MAX_DENOMINATOR = 10**6
_SHORT_DIGITS, _ROUNDINGS = 9, 8


def read_numeral(value: Any) -> fmpq:
    """Numbers are read by value: how they print may be rounded, or depend on a setting."""
    if isinstance(value, float):
        return read_float(float(value))
    if isinstance(value, str):
        return _read_text(value)
    if isinstance(value, Decimal):
        return _read_decimal(value)
    if isinstance(value, (fmpz, fmpq)):
        return fmpq(value)
    if isinstance(value, Rational):
        return fmpq(int(value.numerator), int(value.denominator))
    if isinstance(value, np.floating):
        if value.itemsize > 8 and float(value) == value:
            return read_float(float(value))
        return _simplest(value, Decimal(np.format_float_scientific(value, unique=True)))
    if hasattr(value, "_mpf_"):  # as mpmath's and SymPy's floats have
        negative, mantissa, exponent, _ = value._mpf_
        if exponent and not mantissa:
            raise ValueError(f"expected a finite number, not {value}")
        if abs(exponent) > 4 * MAX_DECIMAL_EXPONENT:
            raise OverflowError(f"a decimal exponent is past the limit of {MAX_DECIMAL_EXPONENT}")
        return int(-mantissa if negative else mantissa) * fmpq(2) ** int(exponent)
    if hasattr(value, "as_integer_ratio"):
        return fmpq(*map(int, value.as_integer_ratio()))
    raise ValueError(f"expected a number, not {value!r}")


@lru_cache(maxsize=1024)
def read_float(value: float) -> fmpq:
    """A simple fraction that rounds to it; else a short decimal that it has just missed; else the one that it prints.

    >>> read_float(9 / 23), read_float(0.1 * 3), read_float(1 - 2**-53)
    (9/23, 3/10, 9999999999999999/10000000000000000)
    """
    if math.isfinite(value) and float(f"{value:.15g}") != value:
        short = f"{value:.{_SHORT_DIGITS}g}"
        if abs(float(short) - value) <= _ROUNDINGS * math.ulp(value) and (decimal := _read_text(short)).q != 1:
            return decimal
    return _simplest(value, Decimal(repr(value)))


def _simplest(value: Any, printed: Decimal) -> fmpq:
    """The first convergent that rounds to the float, if that takes fewer digits than its decimal does."""
    decimal = _read_decimal(printed)
    if (digits := len(printed.as_tuple().digits)) > 5 and decimal.q != 1:
        (top, bottom), most = abs(value).as_integer_ratio(), 10 ** (digits - 3)
        p, q, last_p, last_q = 1, 0, 0, 1
        while bottom:
            whole, top, bottom = top // bottom, bottom, top % bottom
            p, q, last_p, last_q = whole * p + last_p, whole * q + last_q, p, q
            if q > _MAX_DENOMINATOR or p * q > most:
                break
            if type(value)(p / q) == abs(value):
                return fmpq(p if value > 0 else -p, q)
    return decimal


def _read_text(text: str) -> fmpq:
    top, slash, bottom = text.partition("/")
    try:
        return _read_decimal(Decimal(top)) / _read_decimal(Decimal(bottom if slash else 1))
    except (InvalidOperation, ZeroDivisionError):
        raise ValueError(f"expected a number such as '0.25' or '2/3', not {text!r}") from None


def _read_decimal(value: Decimal) -> fmpq:
    negative, digits, exponent = value.as_tuple()
    if not isinstance(exponent, int):
        raise ValueError(f"expected a finite number, not {value}")
    if abs(exponent) > MAX_DECIMAL_EXPONENT:
        raise OverflowError(f"{value:.3g} has a decimal exponent past the limit of {MAX_DECIMAL_EXPONENT}")
    whole = fmpz("".join(map(str, digits)))  # Python's own int() stops at 4300 digits
    return (-whole if negative else whole) * fmpq(10) ** exponent
