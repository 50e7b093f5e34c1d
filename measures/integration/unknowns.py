"""Bounding a function on the results of the runs that have not finished.

Nothing is known of those results but their form, which is assumed to be that of the finished ones: a number, or a
tuple of numbers. The function is run on variables in that form.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NoReturn, TypeVar

from measures.integration.branches import Branch, branches
from spaces import Real
from spaces.exact.number import variable
from spaces.values import is_number

Value = TypeVar("Value")


class _AnyTuple:
    """A tuple of unknown length: only its items can be read."""

    def __init__(self) -> None:
        self._item = cache(lambda index: variable())

    def __getitem__(self, index: int) -> Real:
        return self._item(index + 0)

    def __iter__(self) -> NoReturn:
        raise TypeError("the length is unknown")

    __len__ = __eq__ = __iter__  # type: ignore[assignment]


def on_any_result(function: Callable[[Any], Value], examples: Sequence[Any]) -> list[Branch[Value]] | None:
    """The branches of the function on anything of the examples' form, or None if those cannot be had."""
    if not examples or _accepts(function, None):  # one that expects None may expect other forms too
        return None
    for unknown in _unknowns(function, examples):
        if found := branches(lambda unknown=unknown: function(unknown)):  # type: ignore[misc]
            return found
    return None


def _unknowns(function: Callable[[Any], object], examples: Sequence[Any]) -> Iterator[object]:
    if all(map(is_number, examples)):
        yield variable()
    elif all(isinstance(example, tuple) and all(map(is_number, example)) for example in examples):
        yield _AnyTuple()
        longer = tuple(variable() for _ in range(len(examples[0]) + 1))
        if not _accepts(function, longer, ValueError):  # it unpacks its argument, and so fixes the length
            yield longer[1:]


def _accepts(function: Callable[[Any], object], argument: object, refusal: type[Exception] = Exception) -> bool:
    refusals = []

    def attempt() -> None:
        try:
            function(argument)
        except refusal as error:
            refusals.append(error)

    found = branches(attempt)
    return found is None or len(refusals) < len(found)
