"""A closed interval that is guaranteed to hold a number."""

import math
import re
from decimal import MAX_EMAX, MIN_EMIN, ROUND_CEILING, ROUND_FLOOR, Context, Decimal, localcontext
from fractions import Fraction
from numbers import Number
from typing import Any

from attrs import frozen
from flint import fmpq, fmpz

from tte.numerals import read_numeral

__all__ = ["Enclosure"]

_MOST_DIGITS = 30


@frozen(repr=False)
class Enclosure:
    """The interval [lo, hi]. Each end is a `Fraction`, or an infinite `float` where there is no bound.

    >>> Enclosure(Fraction(1, 3), Fraction(1, 3) + Fraction(1, 10**4))
    [0.333333, 0.333434]
    """

    lo: Fraction | float
    hi: Fraction | float

    @property
    def is_bounded(self) -> bool:
        return not isinstance(self.lo, float) and not isinstance(self.hi, float)

    @property
    def width(self) -> Fraction | float:
        return self.hi - self.lo if self.is_bounded else math.inf

    def __contains__(self, value: object) -> bool:
        """Whether all of an enclosure, or a number, lies inside. A float means what it does to `real`."""
        if isinstance(value, Enclosure):
            return self.lo <= value.lo and value.hi <= self.hi
        exact: Any = value  # a `Real` compares itself
        if (
            isinstance(value, (Number, str, fmpz, fmpq))
            and not isinstance(value, int)
            and not hasattr(value, "enclose")
        ):
            if isinstance(value, Number) and (exact != exact or exact in (math.inf, -math.inf)):
                return False
            numeral = read_numeral(value)
            exact = Fraction(int(numeral.p), int(numeral.q))
        return bool(self.lo <= exact <= self.hi)

    def __repr__(self) -> str:
        digits = 6
        if self.is_bounded:
            size = max(Fraction(self.hi), -Fraction(self.lo))
            shared_bits = _log2(size) - _log2(Fraction(self.width)) if self.width else 4 * _MOST_DIGITS
            digits = min(max(shared_bits * 3 // 10 + 3, 3), _MOST_DIGITS)
        return f"[{_rounded(self.lo, digits, ROUND_FLOOR)}, {_rounded(self.hi, digits, ROUND_CEILING)}]"

    def __format__(self, spec: str) -> str:
        """Each end in the format of a float, such as `.3f`, but rounded outward."""
        if not spec:
            return repr(self)
        digits = _MOST_DIGITS + max(map(int, re.findall(r"\d+", spec)), default=0)

        def end(number: Fraction | float, rounding: str) -> str:
            with localcontext(rounding=rounding):
                return format(number if isinstance(number, float) else _decimal(number, digits, rounding), spec)

        return f"[{end(self.lo, ROUND_FLOOR)}, {end(self.hi, ROUND_CEILING)}]"


def _log2(number: Fraction) -> int:
    return number.numerator.bit_length() - number.denominator.bit_length()


def _rounded(number: Fraction | float, digits: int, rounding: str) -> str:
    if isinstance(number, float) or not number:
        return str(number)
    decimal = _decimal(number, digits, rounding)
    return f"{decimal:f}" if -5 <= decimal.adjusted() < 16 else f"{decimal:e}"


def _decimal(number: Fraction, digits: int, rounding: str) -> Decimal:
    # Scale in flint's integers first: Python's, and their conversion to Decimal, take quadratic time.
    shift = digits + 3 - math.floor(_log2(number) * math.log10(2))
    top, bottom = number.numerator * fmpz(10) ** max(shift, 0), number.denominator * fmpz(10) ** max(-shift, 0)
    scaled = top // bottom if rounding == ROUND_FLOOR else -(-top // bottom)
    context = Context(prec=digits, rounding=rounding, Emin=MIN_EMIN, Emax=MAX_EMAX)
    return Decimal(int(scaled)).scaleb(-shift, context).normalize(context)
