"""Keys for the events and statistics that a rule asks about, so that an answer over the data is worked out once.

A rule makes its lambdas afresh at each call, so identity will not do. A function is known by its code and by the
values of the names that it reads; and, if it is a formula, by that formula too.
"""

from collections.abc import Callable, Hashable, Iterator
from types import CodeType, FunctionType
from typing import Any, NoReturn

from spaces import Real, Region
from spaces.events import Among
from spaces.exact.deciding import judged_by
from spaces.exact.graph import shape_of
from spaces.exact.number import variable
from spaces.values import key_of
from tte import Undecided

_ANY_VALUE = variable()
_LIBRARY = ("tte.", "spaces.", "measures.", "theorems.")


def identity(value: Any) -> Any:
    return value


def question_key(question: Callable[[Any], object]) -> Hashable:
    """Equal keys mean equal events, or equal pure functions."""
    if question is identity or isinstance(question, Among):
        return question
    if isinstance(question, Region):
        return key_of(question.cuts), question.pieces
    try:
        return _value_key(question, ()), _formula(question)
    except (TypeError, ValueError):
        return object()  # it reads something that has no key


def _value_key(value: object, within: tuple[object, ...]) -> tuple[object, ...]:
    if isinstance(value, Region):
        return (question_key(value),)
    if isinstance(value, (dict, set)):
        return type(value), key_of(list(value.items() if isinstance(value, dict) else value))
    if not isinstance(value, FunctionType) or any(value is outer for outer in within):
        return type(value), key_of(value)
    read = [cell.cell_contents for cell in value.__closure__ or ()]
    read += [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
    if not (value.__module__ or "").startswith(_LIBRARY):
        read += [value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__]
    return value.__code__, *(_value_key(part, (*within, value)) for part in read)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


class _NoComparisons:
    def is_positive(self, margin: object) -> NoReturn:
        raise Undecided("not a formula")

    def notice(self, error: Exception) -> None:
        pass


def _formula(question: Callable[[Any], object]) -> Hashable:
    try:
        result = judged_by(_NoComparisons(), lambda: question(_ANY_VALUE))
    except Exception:
        return None
    return shape_of(result) if isinstance(result, Real) else None
