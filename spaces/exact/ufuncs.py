"""NumPy's universal functions on exact numbers: element by element, into an array of objects."""

import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tte.errors import BadInput

_COMPARISONS: dict[str, Callable[..., object]] = {
    "equal": operator.eq,
    "not_equal": operator.ne,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "isfinite": lambda x: True,
    "isnan": lambda x: False,
    "isinf": lambda x: False,
}
OPERATORS: dict[str, Callable[..., object]] = {
    **_COMPARISONS,
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "floor_divide": operator.floordiv,
    "remainder": operator.mod,
    "power": operator.pow,
    "negative": operator.neg,
    "positive": operator.pos,
    "absolute": operator.abs,
    "square": lambda x: x * x,
    "floor": math.floor,
    "ceil": math.ceil,
    "sign": lambda x: (x > 0) - (x < 0),
}


def broadcast(
    table: Mapping[str, Callable[..., object]],
    read: Callable[[Any], object],
    ufunc: np.ufunc,
    method: str,
    inputs: tuple[Any, ...],
    options: dict[str, Any],
) -> Any:
    """An `__array_ufunc__`: the function of that name in the table, applied to each element once it is `read`."""
    function, name = table.get(ufunc.__name__), ufunc.__name__
    if function is None or any(
        hasattr(type(x), "__array__") and not isinstance(x, (np.ndarray, np.generic)) for x in inputs
    ):
        return NotImplemented  # a Series goes on by itself

    if any(out.dtype.kind in "iuf" for out in options.get("out", ())):
        raise TypeError("an array of ints or floats cannot hold an exact number: write a = a + x, or use dtype=object")

    def on_elements(*elements: Any) -> object:
        return function(*map(read, elements))

    result = getattr(np.frompyfunc(on_elements, ufunc.nin, 1), method)(*map(as_objects, inputs), **options)
    if name in _COMPARISONS:
        return result.astype(bool) if isinstance(result, np.ndarray) else np.bool_(result)
    return result


def as_objects(value: Any) -> NDArray[Any]:
    """An array of the elements as they are. NumPy's own cast would widen a float32 to a float, and drop a mask."""
    if np.ma.is_masked(value):
        raise BadInput("an array with masked values cannot be combined with an exact number")
    if isinstance(value, (list, tuple, range)):
        return np.array(value, dtype=object)
    value = np.asarray(value) if hasattr(type(value), "__array__") and not isinstance(value, np.generic) else value
    elements = value.flat if isinstance(value, np.ndarray) else [value]
    return np.fromiter(elements, object).reshape(getattr(value, "shape", ()))


def broadcast_shape(what: str, *shapes: tuple[int, ...]) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        raise BadInput(f"the shapes of {what} do not broadcast: {' and '.join(map(str, shapes))}") from None


def place_in(shape: tuple[int, ...], position: int) -> str:
    """The index of an element for a message, such as `[3, 1]`."""
    return str([*map(int, np.unravel_index(position, shape))])
