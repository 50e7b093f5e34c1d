"""The space that some values belong to, where the user has not said."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

from spaces.discrete import INTEGERS
from spaces.real_line import REALS
from spaces.values import is_number
from tte.errors import BadInput
from tte.space import Space

__all__ = ["KnowsItsSpace"]


@runtime_checkable
class KnowsItsSpace(Protocol):
    """A point that can say which space it lives in."""

    def home_space(self) -> Space[Any, Any]: ...


def infer_space(values: Sequence[object]) -> Space[Any, Any]:
    """From a few canonical values, which need not be all that can occur."""
    if values and isinstance(values[0], KnowsItsSpace):
        return values[0].home_space()
    if values and all(map(is_number, values)):
        return INTEGERS if all(isinstance(value, int) for value in values) else REALS
    raise BadInput(f"cannot tell the space of {list(values[:3])}; pass space=...")
