"""Expressions evaluated at every row of a table at once."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import repeat
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
from flint import acb, arb

from spaces.exact.evaluators import Program
from spaces.exact.graph import Node, in_order
from spaces.exact.intervals import Interval, power_of_two
from spaces.exact.number import Real, as_real
from spaces.exact.precision import at_precision, working_precision
from spaces.exact.primitives import Primitive
from spaces.exact.sources import Source
from spaces.numerics import interval_arrays
from spaces.numerics.interval_arrays import IntervalArray, NeedsArb, RectangleArray
from spaces.numerics.rectangles import on_rectangles
from spaces.symbolic.affine import is_constant
from spaces.symbolic.products import Column

Arithmetic: TypeAlias = Literal["interval", "ball", "box"]
Summary = TypeVar("Summary")
Value = TypeVar("Value")

_LONG_TABLE = 100  # rows: from here on, NumPy repays its overhead
_MAX_CANCELLED_BITS, _MAX_BULK_BITS = 4096, 192


class Constants:
    """Numbers without variables, at the working precision, as far as their sources happen to be known."""

    def __init__(self, numbers: Sequence[Real]) -> None:
        self.numbers = numbers
        self._program = Program([x for x in numbers if x.rational is None])
        self.sources = [as_real(leaf) for leaf in self._program.leaves if isinstance(leaf.operation, Source)]
        self._cache: tuple[list[Interval], dict[tuple[str, int], Any]] = [], {}

    @staticmethod
    @lru_cache(maxsize=16)
    def of(column: Column) -> "Constants":
        """The constants of a column. All that read it share them, so that it is rounded once for each precision."""
        return Constants(column.values)

    def values(self, arithmetic: Arithmetic | Literal["arrays"]) -> Any:
        """The numbers in one arithmetic: a list, or for "arrays" an `IntervalArray`."""
        state = [source.known for source in self._program.sources]
        if state != self._cache[0] or len(self._cache[1]) > 12:
            self._cache = state, {}
        key, cache = (arithmetic, working_precision()), self._cache[1]
        if key not in cache:
            cache[key] = self._evaluate(arithmetic)
        return cache[key]

    def _evaluate(self, arithmetic: Arithmetic | Literal["arrays"]) -> list[Any] | IntervalArray:
        if arithmetic == "arrays":
            return interval_arrays.intervals_of(self.values("interval"))
        if arithmetic == "box":
            return [*map(acb, self.values("ball"))]
        if arithmetic == "ball":
            pairs = zip(self.numbers, self.values("interval"), strict=True)
            return [bounds.ball() if x.rational is None else arb(x.rational) for x, bounds in pairs]
        irrational = iter(self._irrational() if len(self._program) or self.sources else ())
        return [next(irrational) if x.rational is None else Interval.around(x.rational) for x in self.numbers]

    def _irrational(self) -> list[Interval]:
        """Bounds on those that are not rational, with bits to spare for cancellation, as in a far tail's mass."""
        extra, slack = 64, power_of_two(16 - working_precision())
        while True:
            found = at_precision(working_precision() + extra, self._program.on_intervals)
            if extra >= _MAX_CANCELLED_BITS or self.sources:
                return found
            if all(x.is_bounded and x.width <= slack * x.magnitude for x in found):
                return found
            extra *= 4


Columns: TypeAlias = Sequence[tuple[Real, Constants]]
"""For each column, its variable and its values."""


class Formulas:
    """Expressions in variables and columns. Each result is a list: by row, or of one if no column is in it."""

    def __init__(
        self, outputs: Sequence[Real], variables: Sequence[Real], table: Columns = (), share: bool = False
    ) -> None:
        fixed: list[Node] = [node for node in in_order(outputs, is_constant) if not node.has_variables]
        self.constants = Constants([*map(as_real, fixed)])
        self.columns = [values for _, values in table]
        self.program = Program(outputs, [*variables, *(name for name, _ in table), *fixed], share=share)
        self._operations: dict[Arithmetic, list[Callable[..., Any]]] = {}

    def on(self, arithmetic: Arithmetic, inputs: Sequence[Any]) -> list[list[Any]]:
        columns = [column.values(arithmetic) for column in self.columns]
        return self.run(self._meanings(arithmetic), [*inputs, *columns, *self.constants.values(arithmetic)])

    def summarised(
        self, arithmetic: Literal["interval", "box"], inputs: Sequence[Any], summary: Callable[[list[Any]], Summary]
    ) -> Summary:
        """A summary of `on`, in which the rows of a long table come as arrays if doubles can cope."""
        if working_precision() <= _MAX_BULK_BITS and any(len(column.numbers) >= _LONG_TABLE for column in self.columns):
            with suppress(NeedsArb), np.errstate(all="ignore"):
                is_complex, columns = arithmetic == "box", [column.values("arrays") for column in self.columns]
                values = [*inputs, *(map(interval_arrays.on_real_axis, columns) if is_complex else columns)]
                steps = map(
                    interval_arrays.in_bulk, self.program.primitives, repeat(is_complex), self._meanings(arithmetic)
                )
                outputs = self.program.run([*steps], [*values, *self.constants.values(arithmetic)])
                return summary([x if isinstance(x, (IntervalArray, RectangleArray)) else [x] for x in outputs])
        return summary(self.on(arithmetic, inputs))

    def _meanings(self, arithmetic: Arithmetic) -> list[Callable[..., Any]]:
        if arithmetic not in self._operations:
            steps = self.program.primitives
            plain = self.by_row([getattr(step, arithmetic) for step in steps])
            tight = [on_rectangles(step) if arithmetic == "box" else None for step in steps]
            self._operations[arithmetic] = [better or usual for better, usual in zip(tight, plain, strict=True)]
        return self._operations[arithmetic]

    @cached_property
    def sources(self) -> list[Real]:
        """The constants in them that have to be refined."""
        return [source for part in (self.constants, *self.columns) for source in part.sources]

    def lifted(
        self,
        meaning: Callable[[Primitive], Callable[..., Value]],
        lift: Callable[[Interval], Value],
        inputs: Sequence[Value],
    ) -> list[list[Value]]:
        """As `on`, in another arithmetic: one with this meaning for each primitive, and for bounds on a constant."""
        *columns, constants = ([*map(lift, part.values("interval"))] for part in (*self.columns, self.constants))
        return self.run(self.by_row([*map(meaning, self.program.primitives)]), [*inputs, *columns, *constants])

    def by_row(self, operations: list[Callable[..., Any]]) -> list[Callable[..., Any]]:
        return [*map(_by_row, operations)] if self.columns else operations

    def run(self, operations: list[Callable[..., Any]], values: list[Any]) -> list[list[Any]]:
        """Apply one operation for each step to the values of the variables, the columns and the constants."""
        return [x if type(x) is list else [x] for x in self.program.run(operations, values)]


def _by_row(operation: Callable[..., Any]) -> Callable[..., Any]:
    def apply(*operands: Any) -> Any:
        if list not in map(type, operands):
            return operation(*operands)
        return [*map(operation, *[x if type(x) is list else repeat(x) for x in operands])]

    return apply
