"""A family's parameters may be arrays, which broadcast as in NumPy, to an array of independent draws."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import wraps
from operator import methodcaller
from typing import Any, ParamSpec, Protocol, TypeVar, cast, overload

import numpy as np
from attrs import frozen
from numpy.typing import ArrayLike, NDArray

from measures.distributions.independent import ProductMeasure, product
from measures.distributions.parameters import abridged
from measures.measure import Measure
from measures.summaries import Explicit
from measures.tape import Tape
from measures.valuation import Likelihood
from spaces.events import Event, Region
from spaces.exact.number import Number, Real
from spaces.exact.ufuncs import as_objects, broadcast_shape, place_in
from spaces.values import is_number
from tte.errors import BadInput
from tte.space import Space

__all__ = ["ArrayMeasure"]

Parameters = ParamSpec("Parameters")
Value = TypeVar("Value")
Value_co = TypeVar("Value_co", covariant=True)
_SCALARS = frozenset({Real, int, float, str, Fraction})


@frozen(eq=False, repr=False)
class ArrayMeasure(Measure[NDArray[Any]]):
    """The law of an array of independent draws. `laws` holds the measure of each element."""

    laws: NDArray[Any]

    @staticmethod
    def of(laws: NDArray[Any]) -> "ArrayMeasure":
        return ArrayMeasure(_Elementwise(laws), laws)

    def __getitem__(self, key: Any) -> Measure[Any]:
        part = self.laws[key]
        return ArrayMeasure.of(part) if isinstance(part, np.ndarray) else part

    def given(self, event: Event[NDArray[Any]]) -> Measure[NDArray[Any]]:
        """The law given an event. A region, such as `above(0)`, is a condition on every element."""
        if not isinstance(event, Region):
            return Measure.given(self, event)
        return ArrayMeasure.of(np.frompyfunc(methodcaller("given", event), 1, 1)(self.laws))

    def __repr__(self) -> str:
        return f"ArrayMeasure(shape {self.laws.shape}: {abridged(map(repr, self.laws.flat), self.laws.size)})"


@frozen(eq=False)
class _Elementwise(Explicit):
    laws: NDArray[Any]

    @property
    def space(self) -> Space[Any, Any]:
        return product(*(ArrayMeasure.of(row) if isinstance(row, np.ndarray) else row for row in self.laws)).space

    def sample(self, tape: Tape) -> NDArray[Any]:
        return tape.draw(ArrayMeasure(self, self.laws), self.laws.shape)

    def likelihood(self, observation: Any) -> Likelihood | None:
        values = as_objects(observation)
        if values.shape != self.laws.shape:
            raise BadInput(f"an observation must have the model's shape, {self.laws.shape}, not {values.shape}")
        return ProductMeasure(tuple(self.laws.flat)).likelihood(tuple(values.flat))


class Broadcasting(Protocol[Parameters, Value_co]):
    """A function that makes a measure from numbers, or an `ArrayMeasure` from arrays of them."""

    @overload
    def __call__(self, *parameters: Parameters.args, **named: Parameters.kwargs) -> Measure[Value_co]: ...

    @overload
    def __call__(self, *parameters: Number | ArrayLike, **named: Number | ArrayLike) -> ArrayMeasure: ...


def broadcasting(family: Callable[Parameters, Measure[Value]]) -> Broadcasting[Parameters, Value]:
    make: Callable[..., Measure[Value]] = family

    @wraps(family)
    def on_arrays(*parameters: Any, **named: Any) -> Any:
        given = (*parameters, *named.values()) if named else parameters
        if _SCALARS.issuperset(map(type, given)) or not any(map(is_array, given)):
            return make(*parameters, **named)
        arrays = [*map(as_objects, given)]
        shape = broadcast_shape(f"the parameters of `{family.__name__}`", *(array.shape for array in arrays))
        laws = np.empty(math.prod(shape), dtype=object)
        for position, row in enumerate(zip(*(np.broadcast_to(array, shape).flat for array in arrays), strict=True)):
            try:
                laws[position] = make(*row[: len(parameters)], **dict(zip(named, row[len(parameters) :], strict=True)))
            except BadInput as error:
                error.args = (f"{error}, in the parameters of `{family.__name__}` at {place_in(shape, position)}",)
                raise
        return ArrayMeasure.of(laws.reshape(shape)) if shape else laws[0]

    return cast(Broadcasting[Parameters, Value], on_arrays)


def is_array(value: object) -> bool:
    return isinstance(value, (list, tuple, range)) or (hasattr(type(value), "__array__") and not is_number(value))
