"""Example 2: a real is computable exactly when some program gives rationals q₁, q₂, … with |x - qₖ| < 2⁻ᵏ."""

from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from itertools import count

from spaces.exact.deciding import rough_bounds
from spaces.exact.intervals import INFINITY, SIGNED_UNIT
from spaces.exact.number import Number, Real, real, somewhere_in, streamed
from spaces.exact.refining import narrowing
from spaces.exact.sources import Aim, Bounds
from tte.budget import DEFAULT_SECONDS
from tte.errors import BadInput, InvalidName
from tte.gateway.calls import handed_over_unless_in_a_run

__all__ = ["limit", "rapid_cauchy"]


def limit(terms: Callable[[int], Number] | Iterable[Number], error: Callable[[int], Number] | None = None) -> Real:
    """The number x with |x - terms(k)| ≤ error(k) for k = 1, 2, … The error falls to 0, and by default is 2⁻ᵏ.

    The terms, a function of k or an endless iterable, may be `Real`s. If two are seen to break the promise, that raises
    `InvalidName`.

    >>> limit(lambda k: sum(Fraction(1, 3**n) for n in range(k + 1))).digits(10)
    '1.5000000000'
    """
    if not callable(terms) and not isinstance(terms, Iterable):
        raise BadInput(f"the terms of a limit are a function of k or an iterable, not {terms!r}")
    terms = handed_over_unless_in_a_run(terms) if callable(terms) else terms
    error = error and handed_over_unless_in_a_run(error)
    numbered = iter(()) if callable(terms) else enumerate(terms, 1)

    def term_after(k: int, aim: Aim, is_near_enough: bool) -> tuple[int, Number]:
        if callable(terms):  # skip ahead, but not past what is wanted
            k = k + 1 if is_near_enough else k + 1 + k // 2 if error else max(k + 1, min(2 * k, aim.bits + 3))
            return k, terms(k)
        if (following := next(numbered, None)) is None:
            raise InvalidName("the sequence ended, or was interrupted, but a limit needs all of its terms")
        return following

    def bounds(aim: Aim) -> Bounds:
        aim.cause = "the sequence converges too slowly"
        k, most = 0, INFINITY
        for turn in count(1):
            k, term = term_after(k, aim, 4 * most < aim.width)
            radius = real(error(k) if error else Fraction(1, 1 << k))
            if (most := rough_bounds(radius).hi) < 0:
                raise BadInput(f"an error cannot be negative, but error({k}) is {radius}")
            nearby = real(term) + radius * somewhere_in(SIGNED_UNIT)
            yield from narrowing(nearby, max((3 * most).mid(), aim.width), steps=4 + turn * turn)

    return streamed(bounds)


def rapid_cauchy(x: Number, *, seconds: float = DEFAULT_SECONDS, steps: int | None = None) -> Iterator[Fraction]:
    """q₁, q₂, …, where qₖ is a multiple of 2⁻ᵏ within 2⁻ᵏ of x. The budget is for each one.

    >>> [str(q) for _, q in zip(range(4), rapid_cauchy("1/3"))]
    ['1/2', '1/4', '3/8', '5/16']
    """
    number = real(x)

    def term(k: int) -> Fraction:
        near = number.enclose(Fraction(1, 4 << k), seconds=seconds, steps=steps).lo
        return Fraction(round(near * (1 << k)), 1 << k)

    return map(term, count(1))
