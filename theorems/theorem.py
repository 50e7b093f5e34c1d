"""A theorem of the paper is a function on objects and, since each object has a name, a program on names."""

from collections.abc import Callable
from functools import update_wrapper
from inspect import signature
from typing import Any, Generic, ParamSpec, TypeAlias, TypeVar

from tte.space import Space, require_space
from tte.transformer import Transformer

Parameters = ParamSpec("Parameters")
Result_co = TypeVar("Result_co", covariant=True)
Result = TypeVar("Result")

SpaceOver: TypeAlias = Callable[[Space[Any, Any]], Space[Any, Any]]


class Theorem(Generic[Parameters, Result_co]):
    """Call it as the function that it wraps, or ask for `on_names`."""

    def __init__(
        self, function: Callable[Parameters, Result_co], lifted: Callable[[Space[Any, Any]], Transformer[Any, Any]]
    ) -> None:
        self._function, self._lifted = function, lifted
        update_wrapper(self, function)

    def __call__(self, *arguments: Parameters.args, **options: Parameters.kwargs) -> Result_co:
        return self._function(*arguments, **options)

    def on_names(self, space: Space[Any, Any]) -> Transformer[Any, Any]:
        """The same construction from streams of integers to streams of integers, for observations in `space`."""
        return self._lifted(require_space(space))

    def __repr__(self) -> str:
        return f"<theorem {self._function.__name__}>"


def theorem(
    source: SpaceOver, target: SpaceOver, on_points: Callable[[Any, Space[Any, Any]], Any] | None = None
) -> Callable[[Callable[Parameters, Result]], Theorem[Parameters, Result]]:
    """Declare that a function maps source(S) to target(S).

    On names it is given S as its `space`, if it takes one. `on_points(point, S)` stands in for a function that takes
    more than the point.
    """

    def declare(function: Callable[Parameters, Result]) -> Theorem[Parameters, Result]:
        def lifted(space: Space[Any, Any]) -> Transformer[Any, Any]:
            plain: Callable[..., Any] = function
            options = {"space": space} if "space" in signature(function).parameters else {}
            return Transformer.lift(
                lambda point: on_points(point, space) if on_points else plain(point, **options),
                source(space),
                target(space),
            )

        return Theorem(function, lifted)

    return declare
