"""The one reader of numbers as users write them, and the conversions back."""

import math
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from functools import lru_cache
from numbers import Integral, Rational
from typing import TypeAlias

import numpy as np
from flint import fmpq, fmpz

from tte.errors import BadInput, LimitExceeded

Scalar: TypeAlias = int | float | Fraction | Decimal | np.integer | np.floating | np.bool_ | fmpq | fmpz
SCALAR_TYPES = (int, float, Fraction, Decimal, np.integer, np.floating, np.bool_, fmpq, fmpz)

MAX_DECIMAL_EXPONENT = 10**6


def read_rational(value: object) -> fmpq:
    """The rational that a number, or a string such as "2/3", stands for.

    >>> read_rational(0.1), read_rational(2 / 3), read_rational("1e-3")
    (1/10, 2/3, 1/1000)
    """
    if isinstance(value, (int, fmpz, fmpq)):
        return fmpq(value)
    if isinstance(value, float):
        return _read_float(float(value))
    if isinstance(value, (Fraction, Rational)):
        return fmpq(int(value.numerator), int(value.denominator))
    if isinstance(value, (Integral, np.bool_)):
        return fmpq(int(value))
    if isinstance(value, (Decimal, np.floating, str)):
        return _read_text(str(value))
    raise BadInput(f"expected a number, not {value!r}")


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
        raise BadInput(f"expected a number such as '0.25' or '2/3', not {text!r}") from None


def _read_decimal(value: Decimal) -> fmpq:
    negative, digits, exponent = value.as_tuple()
    if not isinstance(exponent, int):
        raise BadInput(f"expected a finite number, not {value}")
    if abs(exponent) > MAX_DECIMAL_EXPONENT:
        raise LimitExceeded(f"{value:.3g} has a decimal exponent past the limit of {MAX_DECIMAL_EXPONENT}")
    whole = fmpz("".join(map(str, digits)))  # Python's own int() stops at 4300 digits
    return (-whole if negative else whole) * fmpq(10) ** exponent


class _Coprime:
    """Lets `Fraction` take a ratio that is in lowest terms without its quadratic-time gcd."""

    __slots__ = ("denominator", "numerator")

    def __init__(self, numerator: int, denominator: int) -> None:
        self.numerator, self.denominator = numerator, denominator


Rational.register(_Coprime)


def coprime_fraction(numerator: int, denominator: int) -> Fraction:
    if denominator.bit_length() < 512:
        return Fraction(numerator, denominator)
    return Fraction(_Coprime(numerator, denominator))  # type: ignore[call-overload, no-any-return]


def to_fraction(value: fmpq) -> Fraction:
    return coprime_fraction(int(value.p), int(value.q))
