"""Single observations: their canonical order, their events, and how they are shown."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from spaces import Real, Region, real
from spaces.events import Among, Predicate
from spaces.values import is_number


def in_canonical_order(tally: Iterable[tuple[Any, int]]) -> list[tuple[Any, int]]:
    """Numbers by size, then tuples in dictionary order, then labels by their text."""

    def rank(value: object) -> tuple[int, Any]:
        if isinstance(value, Real):
            return 0, value
        if isinstance(value, tuple):
            return 1, tuple(map(rank, value))
        return (0, value) if isinstance(value, int) else (2, repr(value))

    entries = list(tally)
    if all(map(is_rational, (value for value, _ in entries))):
        return sorted(entries, key=lambda entry: real(entry[0]).rational or 0)
    return sorted(entries, key=lambda entry: rank(entry[0]))


def is_rational(value: object) -> bool:
    return isinstance(value, int) or (isinstance(value, Real) and value.rational is not None)


def one_of(ordered: Sequence[Any]) -> Predicate[Any]:
    """The event of these distinct values, in canonical order. Unlike a set, it can hold irrational numbers."""
    if ordered and all(map(is_number, ordered)):
        return Region(tuple(map(real, ordered)), (False, True) * len(ordered) + (False,), labels=False)
    try:
        return Among(frozenset(ordered))
    except TypeError:
        return lambda value: any(value == member for member in ordered)


def is_plain(value: object) -> bool:
    """Whether the value is known exactly, so that its key tells what it equals."""
    return isinstance(value, str) or is_rational(value) or (isinstance(value, tuple) and all(map(is_plain, value)))


def shown(value: object) -> str:
    """A value as the user would write it."""
    if not isinstance(value, Real):
        return repr(value)
    exact = value.rational
    if exact is not None and exact.q != 1 and 10**12 % exact.q == 0 and abs(exact * 10**12) < 10**27:
        return f"{Decimal(int(exact.p)) / int(exact.q):f}"
    return repr(value).removeprefix("Real(").removesuffix(")")
