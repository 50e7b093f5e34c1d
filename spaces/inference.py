"""The space that some values belong to, where the user has not said."""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

from spaces.discrete import INTEGERS, STRINGS
from spaces.products import LazySequence, product, sequences
from spaces.real_line import REALS
from spaces.values import canonical, is_number
from tte.errors import BadInput
from tte.space import Space

__all__ = ["KnowsItsSpace"]


@runtime_checkable
class KnowsItsSpace(Protocol):
    """A point that can say which space it lives in."""

    def home_space(self) -> Space[Any, Any]: ...


def infer_space(values: Sequence[Any]) -> Space[Any, Any]:
    """The space of a few values. They need not be all that can occur, so it is never a finite one."""
    values = [*map(canonical, values)]
    if values and isinstance(values[0], KnowsItsSpace):
        return values[0].home_space()
    if values and all(map(is_number, values)):
        return INTEGERS if all(isinstance(value, int) for value in values) else REALS
    if values and all(isinstance(value, str) for value in values):
        return STRINGS
    if values and all(isinstance(value, tuple) and len(value) == len(values[0]) for value in values):
        return product(*map(infer_space, zip(*values, strict=True)))
    if values and all(isinstance(value, LazySequence) for value in values):
        return sequences(values[0].terms_in or infer_space([term for value in values for term in value[:2]]))
    raise BadInput(f"cannot tell the space of {list(values[:3])}; pass space=...")
