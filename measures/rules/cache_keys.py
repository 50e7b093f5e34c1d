"""Keys for the events and statistics that a rule asks about, so that an answer over the data is worked out once.

A rule makes its lambdas afresh at each call, so identity will not do. A function of numbers is known by its branches.
"""

from collections.abc import Callable, Collection, Hashable
from typing import Any

from spaces.events import Among, Region
from spaces.exact.graph import shape_of
from spaces.exact.intervals import WHOLE_LINE
from spaces.exact.number import Real, real, variable
from spaces.symbolic.stand_ins import any_int
from spaces.symbolic.tracing import branches
from spaces.values import key_of
from tte.gateway.calls import UserFunction, handed_over, usage_by

_ANY_VALUE = variable()


def identity(value: Any) -> Any:
    return value


def question_key(question: Callable[[Any], object], types: Collection[type] = (object,)) -> Hashable | None:
    """Equal keys mean equal answers on values of these types. None if there is no key."""
    if question is identity or isinstance(question, (Among, UserFunction)):
        return question
    if isinstance(question, Region):
        return key_of(question.cuts), question.pieces
    if not all(kind in _STAND_INS for kind in types):
        return None
    function = handed_over(question, "statistic")
    keys = tuple(_formulas(function, make) for kind, make in _STAND_INS.items() if kind in types)
    return None if None in keys else keys


_STAND_INS: dict[type, Callable[[], Any]] = {Real: lambda: _ANY_VALUE, int: lambda: any_int(WHOLE_LINE, _ANY_VALUE)}


def _formulas(function: Callable[[Any], Any], argument: Callable[[], Any]) -> Hashable | None:
    found = branches(lambda: real(function(argument())))
    if found is None:
        return None
    return tuple((shape_of(x.value), *((shape_of(g.margin), g.strict) for g in x.guards)) for x in found)


def tells_numbers_apart(function: object) -> bool:
    """Whether it might treat an observation that is an `int` unlike a variable that stands for it."""
    return function is not identity and ((usage := usage_by(function)).tests_class or usage.reads_type)
