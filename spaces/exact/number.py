"""Exact real numbers: lazy expression graphs, with rationals as the fast path."""

import math
import numbers
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache, lru_cache, partialmethod
from typing import TYPE_CHECKING, Any, TypeAlias, cast, overload

import numpy as np
from flint import fmpq
from more_itertools import partition

from spaces.exact.answers import Refinable
from spaces.exact.deciding import current_judge, is_positive, judged_by, require_value, rough_bounds
from spaces.exact.graph import HAS_DEFERRED, HAS_SOURCE, HAS_VARIABLE, MAY_BE_UNDEFINED, Node, in_order, shape_of
from spaces.exact.intervals import WHOLE_LINE, Interval
from spaces.exact.literals import SCALAR_TYPES, Scalar, read_rational, to_fraction
from spaces.exact.primitives import (
    ABS,
    ADD,
    DIVIDE,
    MAX_EXACT_BITS,
    MAXIMUM,
    MINIMUM,
    MULTIPLY,
    NEGATE,
    POWER,
    SUBTRACT,
    Primitive,
    whole_power,
)
from spaces.exact.refining import refine_for
from spaces.exact.sources import Aim, Bounds, Deferred, Source
from spaces.exact.transcendental import (
    ACOS,
    ASIN,
    ATAN,
    COS,
    COSH,
    ERF,
    ERFC,
    EXP,
    EXPM1,
    LOG,
    LOG1P,
    LOG_GAMMA,
    SIN,
    SINH,
    SQRT,
    TAN,
    TANH,
    nth_root,
)
from spaces.exact.ufuncs import OPERATORS, broadcast
from tte.budget import context, undecided, within_budget
from tte.errors import BudgetExhausted, DomainError
from tte.watchdog import is_watched

__all__ = ["Number", "Numeric", "Real", "real"]

_DEFINED_AND_SMOOTH = frozenset({ADD, SUBTRACT, MULTIPLY, DIVIDE, NEGATE, EXP})
_MAX_ROOT_DEGREE = 1 << 10  # beyond it, a power goes through exp and log


def _arithmetic(
    primitive: Primitive, right_unit: int, left_unit: int | None
) -> tuple[Callable[["Real", "Numeric"], "Real"], Callable[["Real", "Numeric"], "Real"]]:
    """An operator and its reflection. They are the library's hottest code, hence not written through `apply`."""
    exactly: Callable[[fmpq, fmpq], Any] = primitive.exact

    def forward(x: "Real", y: Any) -> "Real":
        if type(y) is not Real:
            if not isinstance(y, NUMBER_TYPES):
                return NotImplemented  # type: ignore[no-any-return]
            y = real(cast(Scalar, y))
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
        if (traits := x.traits | y.traits) & HAS_DEFERRED and is_watched():
            return forward(x._formula(), y._formula())
        return Real(None, primitive, (x, y), traits)

    def reflected(y: "Real", x: Any) -> "Real":
        return forward(real(cast(Scalar, x)), y) if isinstance(x, NUMBER_TYPES) else NotImplemented

    return forward, reflected


def _comparison(holds: Callable[["Real", Any], bool]) -> Callable[["Real", "Numeric"], bool]:
    def compare(x: "Real", y: "Numeric") -> bool:
        is_array = type(y) is not Real and hasattr(type(y), "__array__") and not isinstance(y, NUMBER_TYPES)
        if is_array:
            return NotImplemented  # type: ignore[no-any-return]
        return cast(bool, np.bool_(holds(x, y))) if isinstance(y, np.generic) else holds(x, y)  # so that `~` is "not"

    return compare


class StandsForNumber:
    """An object that `real` accepts, though it is no `Real` to the user's function that holds it."""

    __slots__ = ("number",)
    number: "Real"


class Real(Refinable):
    """A real number, known to any accuracy on demand. Make one with `real`.

    >>> x = real(2) ** 0.5
    >>> x.digits(20), x * x < 3
    ('1.41421356237309504880', True)
    """

    __slots__ = ("_found", "spelling")
    _found: "Real"

    spelling: object
    """Set on an observation: the user's own object, as which it hashes."""

    __add__, __radd__ = _arithmetic(ADD, 0, 0)
    __sub__, __rsub__ = _arithmetic(SUBTRACT, 0, None)
    __mul__, __rmul__ = _arithmetic(MULTIPLY, 1, 1)
    __truediv__, __rtruediv__ = _arithmetic(DIVIDE, 1, None)

    imag = 0  # as of any `numbers.Real`
    real = property(lambda self: self)

    def __neg__(self) -> "Real":
        return apply(NEGATE, self)

    def __pos__(self) -> "Real":
        return self

    def __abs__(self) -> "Real":
        return apply(ABS, self)

    def __pow__(self, exponent: "Numeric") -> "Real":
        if not isinstance(exponent, (str, *NUMBER_TYPES)):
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
        return real(base) ** self if isinstance(base, NUMBER_TYPES) else NotImplemented

    __lt__, __gt__ = _comparison(lambda x, y: _exceeds(y, x)), _comparison(lambda x, y: _exceeds(x, y))
    __le__, __ge__ = _comparison(lambda x, y: not _exceeds(x, y)), _comparison(lambda x, y: not _exceeds(y, x))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, NUMBER_TYPES):
            return (not other.imag and self == other.real) if isinstance(other, numbers.Complex) else NotImplemented
        return not _exceeds(self, other) and not _exceeds(other, self)

    def __bool__(self) -> bool:
        return self != 0

    def __hash__(self) -> int:
        require_value(self, "hash")
        if (rational := self._worked_out().rational) is None:
            raise TypeError("only a rational Real can be hashed, as equality of the others is undecidable")
        if hasattr(self, "spelling"):
            return hash(self.spelling)
        exact = to_fraction(rational)
        with suppress(OverflowError):
            if float(exact) != exact and read_rational(float(exact)) == rational:
                raise TypeError(
                    f"{self} equals both the float {float(exact)} and the Fraction {exact}, which hash differently, "
                    "so it cannot be a key or a member of a set: use that float or Fraction, or compare with =="
                )
        return hash(exact)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return broadcast(ON_REALS, _element, ufunc, method, inputs, options)

    def _formula(self) -> "Real":
        for node in map(as_real, in_order([self], _is_worked_out)):
            if not _is_worked_out(node):
                if isinstance(node.operation, Deferred):
                    node._found = node.operation.formula()
                elif isinstance(node.operation, Primitive):
                    node._found = apply(node.operation, *(getattr(x, "_found", as_real(x)) for x in node.operands))
        return getattr(self, "_found", self)

    def _worked_out(self) -> "Real":
        return within_budget(self._formula, "the function") if self.traits & HAS_DEFERRED else self

    def __floor__(self) -> int:
        if (rational := self._worked_out().rational) is not None:
            return int(rational.floor())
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
        if (rational := self._worked_out().rational) is None:
            raise TypeError("only a rational Real can be pickled; send x.enclose(width=...), or rebuild x over there")
        return real, (rational,)

    if not TYPE_CHECKING:  # with either of these in sight, a type checker would accept math.exp(x)

        def __index__(self):
            require_value(self, "count with")
            if (rational := self._worked_out().rational) is None or rational.q != 1:
                raise TypeError(f"{self!r} is not known to be a whole number")
            return int(rational.p)

        def __float__(self):
            require_value(self, "round to a float")
            raise TypeError(
                "a float would lose the guarantee: use the exact functions in `spaces` (exp, log, sqrt, ...), "
                "x.enclose(width=...) for bounds, or x.approx() for a float"
            )


numbers.Real.register(Real)

Numeric: TypeAlias = Real | Scalar
Number: TypeAlias = Real | Scalar | str
NUMBER_TYPES = (Real, StandsForNumber, *SCALAR_TYPES)


def _is_worked_out(node: Node) -> bool:
    return not node.traits & HAS_DEFERRED or hasattr(node, "_found")


def _floors_around(x: Real) -> tuple[int, int]:
    """A floor is a decision, so it has a decision's budget, and ends as one does."""
    budget = context().decisions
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


def _element(value: Any) -> object:
    """An element of an array, as a number. What is not finite can only be compared."""
    return _comparand(value) if isinstance(value, NUMBER_TYPES) else value


def _exceeds(x: object, y: object) -> bool:
    a, b = x if type(x) is Real else _comparand(x), y if type(y) is Real else _comparand(y)
    if isinstance(a, float):
        return a > 0
    if isinstance(b, float):
        return b < 0
    if a.rational is not None and b.rational is not None:
        return a.rational > b.rational
    if (a.traits | b.traits) & HAS_DEFERRED:
        return _exceeds(a._worked_out(), b._worked_out())
    if not (a.traits | b.traits) & HAS_VARIABLE:
        left, right = rough_bounds(a), rough_bounds(b)
        if left.lo > right.hi or left.hi <= right.lo:
            return left.lo > right.hi
    elif (a.traits | b.traits) & MAY_BE_UNDEFINED:
        defined(a), defined(b)
    if a is b or (a.operation is b.operation and shape_of(a) is shape_of(b)):
        return False
    return is_positive(a - b)


def real(value: Number | StandsForNumber) -> Real:
    """The exact number that a value stands for. A float is the fraction or the decimal that it was made from.

    >>> real(0.1), real(2 / 3), real("1e-3")
    (Real(1/10), Real(2/3), Real(1/1000))
    """
    if type(value) is Real:
        return value._formula() if value.traits & HAS_DEFERRED and is_watched() else value
    if type(value) is float or (type(value) is int and -256 <= value <= 256):
        return _common(value)
    return value.number if isinstance(value, StandsForNumber) else Real(read_rational(value))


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
    if traits & HAS_VARIABLE and not primitive.exponent and primitive not in _DEFINED_AND_SMOOTH:
        traits |= MAY_BE_UNDEFINED
    return Real(None, primitive, operands, traits)


def variable() -> Real:
    """A number that stands for many: an evaluator is given its values, and a judge decides its comparisons."""
    return Real(None, traits=HAS_VARIABLE)


def streamed(start: Callable[[Aim], Bounds], known: Interval = WHOLE_LINE) -> Real:
    """The number that a stream of bounds closes in on. `start` is called again after an interrupt."""
    return Real(None, Source(start, known), traits=HAS_SOURCE)


def deferred(work: Callable[[], Real], known: Interval = WHOLE_LINE) -> Real:
    """The number that `work` gives. Outside a budgeted call, the work waits until the number is asked for."""
    if is_watched() or current_judge():
        return work()
    formula = cache(lambda: judged_by(None, lambda: real(work())))

    def bounds(aim: Aim) -> Bounds:
        yield from refine_for(aim, formula())

    source = Deferred(bounds, known, formula)
    source.aim.cause = "a function has not returned; it may loop forever"
    return Real(None, source, traits=HAS_SOURCE | HAS_DEFERRED)


def somewhere_in(known: Interval) -> Real:
    """A number of which nothing more will ever be known."""
    source = Source(lambda aim: iter(()), known)
    source.is_exhausted = True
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


def domain_conditions(
    number: Real, may_be_whole: Callable[[Node], bool] = lambda exponent: True
) -> Iterator[tuple[Real, bool, str]]:
    """What its variables must meet for it to be defined, innermost first: a margin, if it is strict, and the operation.

    A divisor is listed only if it has a kink: the zeros of a smooth one have no mass.
    """
    kinked: set[int] = set()
    for node in in_order([number], lambda node: not node.traits & MAY_BE_UNDEFINED):
        operation = node.operation
        if node.traits & MAY_BE_UNDEFINED and isinstance(operation, Primitive):
            first, last = as_real(node.operands[0]), as_real(node.operands[-1])
            if operation in (ABS, MAXIMUM, MINIMUM) or id(first) in kinked or id(last) in kinked:
                kinked.add(id(node))
            if operation in (LOG, LOG_GAMMA, LOG1P):
                yield first + int(operation is LOG1P), True, operation.name
            elif operation in (ASIN, ACOS):
                yield from ((margin, False, operation.name) for margin in (1 + first, 1 - first))
            elif operation.degree or (operation is POWER and _is_fractional(last, may_be_whole)):
                yield first, False, operation.name
            elif operation is DIVIDE and id(last) in kinked:
                yield abs(last), True, "division"


def _is_fractional(exponent: Real, may_be_whole: Callable[[Node], bool]) -> bool:
    return not (may_be_whole(exponent) if exponent.has_variables else rough_bounds(exponent).ball().contains_integer())


def defined(number: Real) -> Real:
    """The number, once the judge has been asked whether it is defined. An exact sample would raise where it is not."""
    judge = current_judge()
    if (
        number.traits & MAY_BE_UNDEFINED
        and judge
        and judge.checks_domains
        and (found := [*domain_conditions(number, judge.may_be_whole)])
    ):
        fixed, varying = map(list, partition(lambda condition: condition[0].has_variables, found))
        doubtful = [varying[index] for index in judge.in_doubt([condition[:2] for condition in varying])]
        for margin, is_strict, name in (*(x for x in fixed if rough_bounds(x[0]).hi < 0), *doubtful):
            if not is_positive(margin) if is_strict else is_positive(-margin):
                raise DomainError(f"{name} is not defined at some of the values that it is applied to")
    return number


def _of_reals(primitive: Primitive) -> Callable[..., Real]:
    return lambda *operands: apply(primitive, *map(real, operands))


_METHODS: dict[str, Callable[..., Real]] = {
    **{x.name: _of_reals(x) for x in (SQRT, EXP, EXPM1, LOG, LOG1P, SIN, COS, TAN, SINH, COSH, TANH)},
    **{f"arc{x.name[1:]}": _of_reals(x) for x in (ASIN, ACOS, ATAN)},
    "exp2": lambda x: 2**x,
    "log2": lambda x: apply(LOG, x) / apply(LOG, real(2)),
    "log10": lambda x: apply(LOG, x) / apply(LOG, real(10)),
    "hypot": lambda x, y: apply(SQRT, x * x + real(y) ** 2),
    "fabs": abs,
    "rint": lambda x: real(round(x)),
    "conjugate": lambda x: x,
}
for _name, _method in _METHODS.items():  # which is where NumPy looks for a function of an array of objects
    setattr(Real, _name, partialmethod(lambda *operands, _method=_method: _method(*operands)))

ON_REALS: dict[str, Callable[..., object]] = {
    **OPERATORS,
    **_METHODS,
    **{x.name: _of_reals(x) for x in (ERF, ERFC, MAXIMUM, MINIMUM)},
    "gammaln": _of_reals(LOG_GAMMA),
    "expit": lambda x: 1 / (1 + apply(EXP, -x)),
    "logit": lambda x: apply(LOG, x / (1 - x)),
    "logaddexp": lambda x, y: apply(LOG, apply(EXP, x) + apply(EXP, y)),
}
"""NumPy's and SciPy's universal functions, by name."""
