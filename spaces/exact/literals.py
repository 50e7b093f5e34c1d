"""The one reader of numbers as users write them, and the conversions back."""

import numbers
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import TypeAlias

import numpy as np
from flint import fmpq, fmpz

from tte.errors import BadInput, LimitExceeded
from tte.numerals import read_numeral

Scalar: TypeAlias = int | float | Fraction | Decimal | np.integer | np.floating | np.bool_ | fmpq | fmpz
SCALAR_TYPES = (int, float, Fraction, Decimal, np.integer, np.floating, np.bool_, fmpq, fmpz, numbers.Real)


def read_rational(value: object) -> fmpq:
    """The rational that a number, or a string such as "2/3", stands for.

    >>> read_rational(0.1), read_rational(2 / 3), read_rational("1e-3")
    (1/10, 2/3, 1/1000)
    """
    if isinstance(value, (int, fmpz, fmpq)):
        return fmpq(value)
    if type(value) is Fraction:
        return fmpq(value.numerator, value.denominator)
    try:
        return read_numeral(int(value) if isinstance(value, np.bool_) else value)
    except ValueError as error:
        raise BadInput(*error.args) from None
    except OverflowError as error:
        raise LimitExceeded(*error.args) from None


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


def read_bound(value: Scalar, no_bound: float) -> Fraction | float:
    """A `Fraction`, or the infinity that bounds nothing: whoever gets it takes any float for that."""
    if isinstance(value, Fraction):
        return value
    return no_bound if value == no_bound else to_fraction(read_rational(value))
