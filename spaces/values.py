"""Outcomes, data and set members in one form, so that 1, 1.0, True and `real(1)` are the same observation.

That form is for comparing. A user's function gets a result as the user made it.
"""

from collections.abc import Hashable, Set
from typing import Any

import numpy as np

from spaces.exact.graph import shape_of
from spaces.exact.literals import to_fraction
from spaces.exact.number import NUMBER_TYPES, Real, real


def is_number(value: object) -> bool:
    return isinstance(value, NUMBER_TYPES)


def whole(number: Real) -> int | None:
    """The number as an `int`, if it is plainly whole."""
    return int(number.rational.p) if number.rational is not None and number.rational.q == 1 else None


def canonical(value: Any) -> Any:
    """A number becomes an `int` if it is whole, else a `Real`, also inside tuples and sets. Strings are labels.

    A bool or a member of an `IntEnum` is an `int` already, and a `Real` that is made here hashes as the value did.
    """
    if type(value) is str or isinstance(value, int):
        return value
    if is_number(value):
        if (number := real(value)).rational is None or hasattr(number, "spelling"):
            return number
        if number.rational.q == 1:
            return bool(value) if isinstance(value, np.bool_) else int(number.rational.p)
        spelled = Real(number.rational)
        spelled.spelling = to_fraction(number.rational) if isinstance(value, Real) else value
        return spelled
    if isinstance(value, tuple):
        parts = map(canonical, value)
        return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)
    if isinstance(value, Set):
        return frozenset(map(canonical, value))
    return str(value) if isinstance(value, np.str_) else value


def key_of(value: object) -> Hashable:
    """A key for a canonical value: equal keys prove equal values. Raises `TypeError` if the value has none."""
    if isinstance(value, Real):
        if value.rational is None:
            return shape_of(value)
        return int(value.rational.p) if value.rational.q == 1 else (Real, int(value.rational.p), int(value.rational.q))
    if isinstance(value, (tuple, list)):
        return (isinstance(value, tuple), *map(key_of, value))
    if isinstance(value, frozenset):
        return frozenset(map(key_of, value))
    hash(value)
    return value
