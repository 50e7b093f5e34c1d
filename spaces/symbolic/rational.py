"""The graph evaluated on polynomials, for proofs: an identity of rational functions holds at every value."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from attrs import frozen
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from spaces.exact.evaluators import Program
from spaces.exact.graph import Node, depends_on, in_order, shape_of, symbol_of
from spaces.exact.number import Real, as_real, real
from spaces.exact.primitives import ADD, DIVIDE, MULTIPLY, NEGATE, SUBTRACT, Primitive, by_squaring
from spaces.exact.transcendental import SQRT
from spaces.symbolic.affine import affine_form

MAX_TERM_PRODUCTS, MAX_DEGREE, MAX_GENERATORS = 200_000, 4096, 256


class Ratio(NamedTuple):
    """A rational function in lowest terms, with a denominator whose leading coefficient is 1."""

    top: fmpq_mpoly
    bottom: fmpq_mpoly


@frozen
class Algebra:
    """Numbers as rational functions of `generators`: variables, and whatever else is not arithmetic (π, exp(x), …).

    Each ratio equals its number wherever none of the `divisors` is zero. That is for the caller to prove.
    """

    generators: Sequence[Real]
    ratios: Sequence[Ratio]
    divisors: Sequence[fmpq_mpoly]


class _TooLarge(Exception):
    pass


def _is_generator(node: Node) -> bool:
    operation = node.operation
    if isinstance(operation, Primitive):
        return operation not in (ADD, SUBTRACT, MULTIPLY, DIVIDE, NEGATE) and operation.exponent is None
    return node.rational is None


def as_rational_functions(numbers: Sequence[Real], first: Sequence[Real] = ()) -> Algebra | None:
    """The numbers in one ring, whose generators start with `first`. None if too large, or if a divisor is 0."""
    found = [*first, *filter(_is_generator, in_order(numbers, _is_generator))]
    generators = [as_real(node) for node in {shape_of(node): node for node in found}.values()]
    if len(generators) > MAX_GENERATORS:
        return None
    ring = fmpq_mpoly_ctx.get(("x", max(len(generators), 1)))
    one = ring.constant(1)
    divisors: list[fmpq_mpoly] = []

    def divide(x: Ratio, y: Ratio) -> Ratio:
        if y.top.is_zero():
            raise _TooLarge
        if not y.top.is_constant():
            divisors.append(y.top)
        return _lowest(_times(x.top, y.bottom), _times(x.bottom, y.top))

    operations: dict[Primitive, Callable[..., Ratio]] = {
        ADD: _add,
        SUBTRACT: lambda x, y: _add(x, Ratio(-y.top, y.bottom)),
        NEGATE: lambda x: Ratio(-x.top, x.bottom),
        MULTIPLY: lambda x, y: _lowest(_times(x.top, y.top), _times(x.bottom, y.bottom)),
        DIVIDE: divide,
    }
    program = Program(numbers, generators, share=True)
    values = [
        *ring.gens()[: len(generators)],
        *(one * leaf.rational for leaf in program.leaves if leaf.rational is not None),
    ]
    try:
        ratios = program.run(
            [operations.get(primitive) or _power(primitive.exponent or 0) for primitive in program.primitives],
            [Ratio(value, one) for value in values],
        )
    except _TooLarge:
        return None
    return Algebra(generators, ratios, divisors)


def monomial(coefficient: fmpq, generators: Sequence[Real], powers: Sequence[int]) -> Real:
    """One term of a polynomial, as a number again. Powers beyond the last generator are left out."""
    factors = (x ** int(power) for x, power in zip(generators, powers, strict=False) if power)
    return math.prod(factors, start=real(coefficient))


def polynomial_in(polynomial: fmpq_mpoly, generators: Sequence[Real]) -> Real:
    """The polynomial, as a number again."""
    return sum((monomial(coefficient, generators, powers) for powers, coefficient in polynomial.terms()), real(0))


def coefficients_in(number: Real, y: Real, max_degree: int) -> list[Real] | None:
    """The coefficients of y⁰, y¹, …, if the number is a polynomial in y where it is defined."""
    if not number.has_variables:
        return [number]
    if (line := affine_form(number)) and line.coefficients.keys() == {symbol_of(y)} and max_degree:
        return [line.constant, *line.coefficients.values()]
    algebra = as_rational_functions([number], [y])
    if algebra is None or any(depends_on(x, y) for x in algebra.generators[1:]):
        return None
    top, bottom = algebra.ratios[0]
    if top.degrees()[0] > max_degree or bottom.degrees()[0] > 0:
        return None
    coefficients, divisor = [real(0)] * (1 + max(top.degrees()[0], 0)), polynomial_in(bottom, algebra.generators)
    for (degree, *powers), coefficient in top.terms():
        coefficients[degree] += monomial(coefficient, algebra.generators[1:], powers)
    return [x if x.rational == 0 else x / divisor for x in coefficients]


def rational_constant(x: Real) -> fmpq | None:
    """The number's value, if algebra shows that to be one rational throughout."""
    if x.rational is not None:
        return x.rational
    algebra = as_rational_functions([x])
    if algebra is None or not all(part.is_constant() for part in algebra.ratios[0]):
        return None
    return sum(algebra.ratios[0].top.coeffs(), fmpq(0))


def is_nonzero_rational_function(number: Real) -> bool:
    """Whether it is one, of its variables alone. The zeros of such a function have no volume."""
    algebra = as_rational_functions([number])
    return bool(algebra and all(x.is_variable for x in algebra.generators) and not algebra.ratios[0].top.is_zero())


def _times(p: fmpq_mpoly, q: fmpq_mpoly) -> fmpq_mpoly:
    if len(p) * len(q) > MAX_TERM_PRODUCTS or p.total_degree() + q.total_degree() > MAX_DEGREE:
        raise _TooLarge
    product = p * q
    if len(product) and product.leading_coefficient().height_bits() > 1 << 16:
        raise _TooLarge
    return product


def _lowest(top: fmpq_mpoly, bottom: fmpq_mpoly) -> Ratio:
    if bottom.is_one():
        return Ratio(top, bottom)
    common = top.gcd(bottom) * bottom.leading_coefficient()
    return Ratio(top / common, bottom / common)


def _add(x: Ratio, y: Ratio) -> Ratio:
    if x.bottom == y.bottom:
        return _lowest(x.top + y.top, x.bottom)
    return _lowest(_times(x.top, y.bottom) + _times(y.top, x.bottom), _times(x.bottom, y.bottom))


def _power(exponent: int) -> Callable[[Ratio], Ratio]:
    return lambda x: Ratio(by_squaring(x.top, exponent, _times), by_squaring(x.bottom, exponent, _times))


def vanishes(number: Real) -> bool:
    """Whether it is zero wherever it is defined: as a rational function, once each (√u)² is replaced by u."""
    if number.rational is not None:
        return not number.rational
    roots = list({shape_of(x): as_real(x) for x in in_order([number]) if x.operation is SQRT}.values())
    algebra = as_rational_functions([number, *(as_real(root.operands[0]) for root in roots)], first=roots)
    if algebra is None:
        return False
    polynomial = algebra.ratios[0].top
    for index in reversed(range(len(roots))):  # outer roots first
        polynomial = _without_squares(polynomial, index, algebra.ratios[1 + index])
    return polynomial.is_zero()


def _without_squares(polynomial: fmpq_mpoly, index: int, square: Ratio) -> fmpq_mpoly:
    """Put `square` for the square of one generator, and clear the denominator."""
    ring, most = polynomial.context(), max(int(polynomial.degrees()[index]), 0) // 2
    result = ring.constant(0)
    for exponents, coefficient in polynomial.terms():
        squares, odd = divmod(int(exponents[index]), 2)
        rest = ring.term(coefficient, (*exponents[:index], odd, *exponents[index + 1 :]))
        result += rest * square.top**squares * square.bottom ** (most - squares)
    return result
