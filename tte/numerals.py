"""The rational that a float, a decimal or a string stands for.

This lies beneath the library's errors, so it raises `ValueError`, or `OverflowError` past the limit.
"""

import math
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from functools import lru_cache

from flint import fmpq, fmpz

MAX_DECIMAL_EXPONENT = 10**6


def read_numeral(value: object) -> fmpq:
    return _read_float(float(value)) if isinstance(value, float) else _read_text(str(value))


@lru_cache(maxsize=1024)
def _read_float(value: float) -> fmpq:
    """The simplest number that rounds to the float."""
    if math.isfinite(value) and float(f"{value:.15g}") != value:
        simple = Fraction(value).limit_denominator(10**6)
        if float(simple) == value:
            return fmpq(simple.numerator, simple.denominator)
    return _read_text(repr(value))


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
