"""Exact real numbers: lazy expression graphs, with rationals as the fast path."""

import math
import sys
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias, overload

import numpy as np
from flint import fmpq

from spaces.exact.answers import Refinable
from spaces.exact.deciding import is_positive, require_value, rough_bounds
from spaces.exact.graph import HAS_SOURCE, HAS_VARIABLE, Node, in_order, shape_of
from spaces.exact.intervals import WHOLE_LINE, Interval
from spaces.exact.literals import SCALAR_TYPES, Scalar, read_rational, to_fraction
from spaces.exact.primitives import (
    ABS,
    ADD,
    DIVIDE,
    MAX_EXACT_BITS,
    MULTIPLY,
    NEGATE,
    POWER,
    SUBTRACT,
    Primitive,
    whole_power,
)
from spaces.exact.sources import Aim, Bounds, Source
from spaces.exact.transcendental import nth_root
from tte.budget import decision_budget, undecided
from tte.errors import BudgetExhausted, DomainError

__all__ = ["Number", "Numeric", "Real", "real"]

_MAX_ROOT_DEGREE = 1 << 10  # beyond it, a power goes through exp and log


def _arithmetic(
    primitive: Primitive, right_unit: int, left_unit: int | None
) -> tuple[Callable[["Real", "Numeric"], "Real"], Callable[["Real", "Numeric"], "Real"]]:
    """An operator and its reflection. They are the library's hottest code, hence not written through `apply`."""
    exactly: Callable[[fmpq, fmpq], Any] = primitive.exact

    def forward(x: "Real", y: Any) -> "Real":
        if type(y) is not Real:
            if not isinstance(y, SCALAR_TYPES):
                return NotImplemented  # type: ignore[no-any-return]
            y = real(y)
        a, b = x.rational, y.rational
        if b is not None:
            if a is not None:
                result = exactly(a, b)
                if result.height_bits() <= MAX_EXACT_BITS:
                    return Real(result)
            elif b == right_unit:
                return x
            elif primitive is DIVIDE and not b:
                raise DomainError("division by zero")
        elif a is not None and a == left_unit:
            return y  # type: ignore[no-any-return]
        elif x is y and primitive is MULTIPLY:
            return apply(whole_power(2), x)  # which, unlike a product of intervals, is never negative
        return Real(None, primitive, (x, y), x.traits | y.traits)

    def reflected(y: "Real", x: Any) -> "Real":
        return forward(real(x), y) if isinstance(x, SCALAR_TYPES) else NotImplemented

    return forward, reflected


class Real(Refinable):
    """A real number, known to any accuracy on demand. Make one with `real`.

    >>> x = real(2) ** 0.5
    >>> x.digits(20), x * x < 3
    ('1.41421356237309504880', True)
    """

    __slots__ = ()
    __array_ufunc__ = None  # NumPy then defers to the reflected operators

    __add__, __radd__ = _arithmetic(ADD, 0, 0)
    __sub__, __rsub__ = _arithmetic(SUBTRACT, 0, None)
    __mul__, __rmul__ = _arithmetic(MULTIPLY, 1, 1)
    __truediv__, __rtruediv__ = _arithmetic(DIVIDE, 1, None)

    def __neg__(self) -> "Real":
        return apply(NEGATE, self)

    def __pos__(self) -> "Real":
        return self

    def __abs__(self) -> "Real":
        return apply(ABS, self)

    def __pow__(self, exponent: "Numeric") -> "Real":
        if not isinstance(exponent, (Real, str, *SCALAR_TYPES)):
            return NotImplemented
        power = real(exponent)
        if power.rational is None or power.rational.q > _MAX_ROOT_DEGREE:
            return apply(POWER, self, power)
        top, degree = int(power.rational.p), int(power.rational.q)
        base = self if degree == 1 else apply(nth_root(degree), self)
        if top == 0:
            return real(1) if base.rational is not None else 1 + 0 * base  # an undefined base stays undefined
        magnitude = base if abs(top) == 1 else apply(whole_power(abs(top)), base)
        return magnitude if top > 0 else 1 / magnitude

    def __rpow__(self, base: "Numeric") -> "Real":
        caller = sys._getframe(1)
        if caller.f_code is Fraction.__pow__.__code__:  # which, in most versions of Python, rounds itself to a float
            base = caller.f_locals[caller.f_code.co_varnames[0]]
        return real(base) ** self

    def __lt__(self, other: "Numeric") -> bool:
        return _exceeds(other, self)

    def __gt__(self, other: "Numeric") -> bool:
        return _exceeds(self, other)

    def __le__(self, other: "Numeric") -> bool:
        return not _exceeds(self, other)

    def __ge__(self, other: "Numeric") -> bool:
        return not _exceeds(other, self)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, (Real, *SCALAR_TYPES)):
            return NotImplemented
        return not _exceeds(self, other) and not _exceeds(other, self)

    def __bool__(self) -> bool:
        return self != 0

    def __hash__(self) -> int:
        require_value(self, "hash")
        if self.rational is None:
            raise TypeError("only a rational Real can be hashed, as equality of the others is undecidable")
        return hash(int(self.rational.p) if self.rational.q == 1 else to_fraction(self.rational))

    def __floor__(self) -> int:
        if self.rational is not None:
            return int(self.rational.floor())
        low, reach = 0, 1
        if not self.has_variables:
            low, high = _floors_around(self)
            if low == high:
                return low
        while self < low:
            low, reach = low - reach, 2 * reach
        while self >= low + reach:
            low, reach = low + reach, 2 * reach
        while reach > 1:
            reach //= 2
            if self >= low + reach:
                low += reach
        return low

    def __ceil__(self) -> int:
        return -math.floor(-self)

    def __int__(self) -> int:
        return math.ceil(self) if self < 0 else math.floor(self)

    __trunc__ = __int__

    @overload
    def __round__(self, places: None = None) -> int: ...
    @overload
    def __round__(self, places: int) -> "Real": ...
    def __round__(self, places: int | None = None) -> "int | Real":
        if places is not None:
            scale = real(10) ** places
            return round(self * scale) / scale
        nearest = math.floor(shifted := self + 0.5)
        return nearest - 1 if nearest % 2 and shifted <= nearest else nearest  # a tie goes to the even side

    def __floordiv__(self, other: "Numeric") -> int:
        return math.floor(self / other)

    def __mod__(self, other: "Numeric") -> "Real":
        return self - real(other) * (self // other)

    def __rfloordiv__(self, other: "Numeric") -> int:
        return real(other) // self

    def __rmod__(self, other: "Numeric") -> "Real":
        return real(other) % self

    def __format__(self, spec: str) -> str:
        if spec:
            raise TypeError(
                f"a Real has no format {spec!r}: use x.digits(places), format x.enclose(width=...), "
                "or x.approx() for a float"
            )
        return repr(self)

    def __copy__(self) -> "Real":
        return self

    def __deepcopy__(self, memo: object) -> "Real":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        if self.rational is None:
            raise TypeError("only a rational Real can be pickled; send x.enclose(width=...), or rebuild x over there")
        return real, (self.rational,)

    if not TYPE_CHECKING:  # with either of these in sight, a type checker would accept math.exp(x)

        def __index__(self):
            require_value(self, "count with")
            if self.rational is None or self.rational.q != 1:
                raise TypeError(f"{self!r} is not known to be a whole number")
            return int(self.rational.p)

        def __float__(self):
            require_value(self, "round to a float")
            raise TypeError(
                "a float would lose the guarantee: use the exact functions in `spaces` (exp, log, sqrt, ...), "
                "x.enclose(width=...) for bounds, or x.approx() for a float"
            )


Numeric: TypeAlias = Real | Scalar
Number: TypeAlias = Real | Scalar | str


def _floors_around(x: Real) -> tuple[int, int]:
    """A floor is a decision, so it has a decision's budget, and ends as one does."""
    budget = decision_budget.get()
    try:
        near = x.enclose(1, seconds=budget.seconds, steps=budget.steps)
    except BudgetExhausted as error:
        raise undecided(f"cannot round a number to a whole one: {error}") from None
    return math.floor(near.lo), math.floor(near.hi)


def _comparand(value: Any) -> Real | float:
    """A float is infinite."""
    if isinstance(value, str):
        raise TypeError(f"cannot compare a Real with the string {value!r}; use real({value!r})")
    return float(value) if isinstance(value, (float, np.floating)) and math.isinf(value) else real(value)


def _exceeds(x: object, y: object) -> bool:
    a, b = x if type(x) is Real else _comparand(x), y if type(y) is Real else _comparand(y)
    if isinstance(a, float):
        return a > 0
    if isinstance(b, float):
        return b < 0
    if a.rational is not None and b.rational is not None:
        return a.rational > b.rational
    if not (a.traits | b.traits) & HAS_VARIABLE:
        left, right = rough_bounds(a), rough_bounds(b)
        if left.lo > right.hi or left.hi <= right.lo:
            return left.lo > right.hi
    if a is b or (a.operation is b.operation and shape_of(a) is shape_of(b)):
        return False
    return is_positive(a - b)


def real(value: Number) -> Real:
    """The exact number that a value stands for. A float means the simplest number that rounds to it.

    >>> real(0.1), real(2 / 3), real("1e-3")
    (Real(1/10), Real(2/3), Real(1/1000))
    """
    if type(value) is Real:
        return value
    if type(value) is float or (type(value) is int and -256 <= value <= 256):
        return _common(value)
    return Real(read_rational(value))


@lru_cache(maxsize=1024, typed=True)
def _common(value: float) -> Real:
    return Real(read_rational(value))


def apply(primitive: Primitive, *operands: Real) -> Real:
    """The node for an operation, or its value if that is a short rational."""
    rationals = [operand.rational for operand in operands]
    if operands and all(rational is not None for rational in rationals):
        result = primitive.exact(*rationals)
        if result is not None and result.height_bits() <= MAX_EXACT_BITS:
            return Real(result)
    traits = 0
    for operand in operands:
        traits |= operand.traits
    return Real(None, primitive, operands, traits)


def variable() -> Real:
    """A number that stands for many: an evaluator is given its values, and a judge decides its comparisons."""
    return Real(None, traits=HAS_VARIABLE)


def streamed(start: Callable[[Aim], Bounds], known: Interval = WHOLE_LINE) -> Real:
    """The number that a stream of bounds closes in on. `start` is called again after an interrupt."""
    return Real(None, Source(start, known), traits=HAS_SOURCE)


def somewhere_in(known: Interval) -> Real:
    """A number of which nothing more will ever be known."""
    source = Source(lambda aim: iter(()), known)
    source.is_spent = True
    return Real(None, source, traits=HAS_SOURCE)


def as_real(node: Node) -> Real:
    """Every node is a `Real`; the modules beneath this one just cannot say so."""
    assert isinstance(node, Real)
    return node


def substitute(roots: Iterable[Real], values: Iterable[tuple[Real, Real]]) -> list[Real]:
    """The same expressions, with each of some variables replaced by its value."""
    listed = list(roots)
    image = {id(old): new for old, new in values}
    for node in in_order(listed, lambda node: not node.has_variables or id(node) in image):
        if id(node) not in image:
            operands = [image.get(id(operand), as_real(operand)) for operand in node.operands if node.has_variables]
            changed = any(new is not old for new, old in zip(operands, node.operands, strict=False))
            if changed and isinstance(node.operation, Primitive):
                image[id(node)] = apply(node.operation, *operands)
    return [image.get(id(root), root) for root in listed]
