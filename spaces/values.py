"""Outcomes, data and set members in one form, so that 1, 1.0, True and `real(1)` are the same observation."""

from collections.abc import Hashable, Set
from typing import Any

import numpy as np

from spaces.exact.graph import shape_of
from spaces.exact.literals import SCALAR_TYPES
from spaces.exact.number import Real, real


def is_number(value: object) -> bool:
    return isinstance(value, (Real, *SCALAR_TYPES))


def whole(number: Real) -> int | None:
    """The number as an `int`, if it is plainly whole."""
    return int(number.rational.p) if number.rational is not None and number.rational.q == 1 else None


def canonical(value: Any) -> Any:
    """A number becomes an `int` if it is whole, else a `Real`, also inside tuples and sets. Strings are labels."""
    if type(value) is int or type(value) is str:
        return value
    if is_number(value):
        number = real(value)
        return number if (integer := whole(number)) is None else integer
    if isinstance(value, tuple):
        parts = map(canonical, value)
        return type(value)(*parts) if hasattr(value, "_fields") else tuple(parts)
    if isinstance(value, Set):
        return frozenset(map(canonical, value))
    return str(value) if isinstance(value, np.str_) else value


def key_of(value: object) -> Hashable:
    """For a canonical value: equal keys prove equal values. Raises `TypeError` if the value has no key."""
    if isinstance(value, Real):
        return value if value.rational is not None else shape_of(value)
    if isinstance(value, (tuple, list)):
        return (type(value), *map(key_of, value))
    hash(value)
    return value
