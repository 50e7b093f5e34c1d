"""Proofs about numbers that depend on counts: signs, identities, and that no operation leaves its domain.

Each claim is for all values at once: counts are whole and not negative, and at least one of them is positive. (The
history with nothing added is looked at by itself, since rules often divide by its size.) False means "not proved".
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from math import prod

from attrs import frozen
from flint import fmpq_mpoly

from measures.rules.support import is_surely_positive
from spaces import Real, real
from spaces.exact.graph import Symbol, in_order, shape_of, symbol_of
from spaces.exact.number import as_real
from spaces.exact.primitives import ABS, ADD, DIVIDE, MAXIMUM, MINIMUM, MULTIPLY, NEGATE, SUBTRACT, Primitive
from spaces.exact.transcendental import EXP, SQRT, nth_root
from spaces.symbolic.rational import as_rational_functions, vanishes

UNKNOWN, NOT_NEGATIVE, POSITIVE = range(3)
_ROOTS = (SQRT, nth_root(2))
_EVERYWHERE_DEFINED = (ADD, SUBTRACT, MULTIPLY, NEGATE, ABS, MAXIMUM, MINIMUM, EXP)


@frozen
class Prover:
    """The variables of a proof, and what is known of their signs."""

    counts: Sequence[Real]
    """At least one of these is 1 or more."""

    others: Callable[[], Iterable[Real]] = tuple
    """Further variables that are not negative. Any variable besides may have either sign."""

    def decide(self, margin: Real) -> bool | None:
        """For `trace`: whether the margin is positive, if that is the same at all counts."""
        if not self.is_defined([margin]):
            return None
        return True if self.sign(margin) == POSITIVE else False if self.sign(-margin) else None

    def sign(self, number: Real) -> int:
        """What is proved of its sign where it is defined: from its form, and then from its coefficients."""
        signs = dict.fromkeys(map(id, (*self.counts, *self.others())), NOT_NEGATIVE)
        for node in in_order([number], lambda node: not node.has_variables):
            if not node.has_variables:
                is_zero = node.rational == 0
                signs[id(node)] = NOT_NEGATIVE if is_zero else POSITIVE * is_surely_positive(as_real(node))
            elif isinstance(node.operation, Primitive):
                signs[id(node)] = _sign_by_form(node.operation, [signs.get(id(x), UNKNOWN) for x in node.operands])
        by_form = signs.get(id(number), UNKNOWN)
        if by_form == POSITIVE or not number.has_variables or (number.is_variable and len(self.counts) > 1):
            return by_form
        if number.operation in (*_ROOTS, MULTIPLY, DIVIDE):
            by_form = max(by_form, min(self.sign(as_real(operand)) for operand in number.operands))
        return by_form if by_form == POSITIVE else max(by_form, self._sign_by_coefficients(number))

    def _sign_by_coefficients(self, number: Real) -> int:
        algebra = as_rational_functions([number])
        if algebra is None or not algebra.generators:
            return UNKNOWN
        top, bottom = algebra.ratios[0]
        for flip in (1, -1):
            if self._polynomial_sign(flip * bottom, algebra.generators):
                return self._polynomial_sign(flip * top, algebra.generators)
        return UNKNOWN

    def _polynomial_sign(self, polynomial: fmpq_mpoly, generators: Sequence[Real]) -> int:
        """The sign of its constant term plus the powers of one positive count, if no other term is negative."""
        natural = set(map(symbol_of, (*self.counts, *self.others())))
        terms: dict[tuple[tuple[Symbol, int], ...], Real] = defaultdict(lambda: real(0))
        for exponents, coefficient in polynomial.terms():
            factors = [(x, int(power)) for x, power in zip(generators, exponents, strict=True) if power]
            if any(x.has_variables and power % 2 and symbol_of(x) not in natural for x, power in factors):
                return UNKNOWN
            monomial = tuple((symbol_of(x), power) for x, power in factors if x.has_variables)
            terms[monomial] += real(coefficient) * prod(x**power for x, power in factors if not x.has_variables)
        constant = terms.pop((), real(0))
        if not all(map(self.sign, terms.values())):
            return UNKNOWN
        floors = dict.fromkeys(map(symbol_of, self.counts), constant)
        for ((first, _), *rest), factor in terms.items():
            if not rest and first in floors:
                floors[first] += factor
        return min(map(self.sign, floors.values()))

    def is_defined(self, numbers: Sequence[Real]) -> bool:
        """Whether it is proved that no divisor is ever zero, and no root is ever of a negative number."""
        for node in in_order(numbers, lambda node: not node.has_variables):
            operation = node.operation
            if node.has_variables and isinstance(operation, Primitive):
                last = as_real(node.operands[-1])
                if operation is DIVIDE:
                    holds = self.sign(last) == POSITIVE or self.sign(-last) == POSITIVE
                elif operation in _ROOTS:
                    holds = self.sign(last) != UNKNOWN
                else:
                    holds = operation in _EVERYWHERE_DEFINED or operation.exponent is not None
                if not holds:
                    return False
        return True

    def are_equal(self, x: Real, y: Real) -> bool:
        """Whether they are proved equal wherever both are defined."""
        if shape_of(x) is shape_of(y) or vanishes(x - y):
            return True
        return bool(self.sign(x) and self.sign(y)) and vanishes(x * x - y * y)


def _sign_by_form(operation: Primitive, signs: Sequence[int]) -> int:
    if operation is ADD:
        return max(signs) if all(signs) else UNKNOWN
    if operation in (MULTIPLY, DIVIDE, MINIMUM, *_ROOTS):
        return min(signs)
    if operation is MAXIMUM:
        return max(signs)
    if operation is ABS or operation.exponent is not None:
        return max(signs[0], NOT_NEGATIVE * (not (operation.exponent or 0) % 2))
    return POSITIVE if operation is EXP else UNKNOWN
