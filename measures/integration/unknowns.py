"""Bounding a function on the results of the runs that have not finished.

Nothing is known of those results but their form, which is taken from the finished ones: a number, or a tuple of
numbers. The function is run on variables in that form, and also on None and on any label, which samplers return to
mark a rare end. That it treats no other kind of result specially is a hypothesis.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NoReturn, TypeVar

from measures.integration.branches import Branch, abandon, branches, sees_through_variables
from spaces.exact.number import variable
from spaces.values import is_number

Value = TypeVar("Value")


class _AnyTuple:
    """Only its items can be read, since its length is unknown."""

    def __init__(self, item: Callable[[], object]) -> None:
        self._item = cache(lambda index: item())

    def __getitem__(self, index: int) -> object:
        return self._item(index + 0)

    def __iter__(self) -> NoReturn:
        abandon("the length is unknown")

    def __eq__(self, other: object) -> bool:
        return variable() > 0

    __bool__ = __iter__


class _AnyLabel(str):
    """A test on it may go either way. A function that looks any closer has no bound."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return variable() > 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str) and bool(self)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __lt__(self, other: object) -> bool:
        return bool(self) if isinstance(other, str) else NotImplemented

    def __getitem__(self, index: object) -> str:
        return self

    def __hash__(self) -> NoReturn:
        abandon("the label is unknown")

    def __getattribute__(self, name: str) -> Any:
        return self.__hash__() if not name.startswith("_") and hasattr(str, name) else super().__getattribute__(name)

    __le__ = __gt__ = __ge__ = __contains__ = __lt__
    __len__ = __hash__


def on_any_result(function: Callable[[Any], Value], examples: Sequence[Any]) -> list[Branch[Value]] | None:
    """The branches of the function on anything of the examples' form, or None if those cannot be had."""
    examples = [example for example in examples if example is not None and not isinstance(example, str)]
    forms: list[Callable[[Callable[[], object]], object]] = []
    if examples and all(map(is_number, examples)):
        forms = [_bare]
    elif examples and all(isinstance(example, tuple) and all(map(is_number, example)) for example in examples):
        forms = [_AnyTuple]
        if _accepting(function, _items(len(examples[0]) + 1, variable), ValueError) == []:  # it unpacks its argument
            forms.append(partial(_items, len(examples[0])))
    if forms and tells_variables_apart(function, examples):
        return None
    for form in forms:
        if found := branches(partial(function, form(variable))):
            marks = [shape(mark) for shape in {form, _bare} for mark in (lambda: None, str, _AnyLabel)]
            for more in (_accepting(function, mark, Exception) for mark in marks):
                if more is None:
                    return None
                found += more
            return found
    return None


def tells_variables_apart(function: Callable[[Any], object], examples: Sequence[Any]) -> bool:
    """A spot check, on the first examples and the latest."""
    return any(sees_through_variables(function, example) for example in (*examples[:8], *examples[8:][-1:]))


def _bare(item: Callable[[], object]) -> object:
    return item()


def _items(length: int, item: Callable[[], object]) -> object:
    return tuple(item() for _ in range(length))


def _accepting(
    function: Callable[[Any], Value], argument: object, refusal: type[Exception]
) -> list[Branch[Value]] | None:
    """The branches on which the function does not refuse the argument."""

    def attempt() -> list[Value]:
        try:
            return [function(argument)]
        except refusal:
            return []

    found = branches(attempt)
    if found is None:
        return None
    return [Branch(guards, value, box) for guards, values, box in found for value in values]
