"""The derivatives of log Γ(x), and of log Γ(x + d) - log Γ(x) for d > 0, on x > 0.

ψ′ is completely monotone. So each of them is monotone, in alternating directions, and all but the first keep one sign.
"""

import math
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

from flint import acb, arb, arb_series, fmpq

from spaces.exact.intervals import MINUS_INFINITY, NONNEGATIVE, WHOLE_LINE, ZERO, Interval, monotone
from spaces.exact.primitives import Primitive
from spaces.exact.transcendental import LOG_GAMMA, analytic

_made: WeakKeyDictionary[Primitive, tuple[int, fmpq | None]] = WeakKeyDictionary({LOG_GAMMA: (-1, None)})


@lru_cache(maxsize=4096)
def polygamma(order: int, shift: fmpq | None = None) -> Primitive:
    """ψ of that order, or its increase over `shift`. Order -1 is log Γ itself, and needs a shift."""

    def function(x: Any, order: int = order) -> Any:
        return _psi(x, order) if shift is None else _psi(x + shift, order) - _psi(x, order)

    def series(x: arb_series) -> arb_series:
        return compose([function(x[0], order + k) / math.factorial(k) for k in range(x.prec)], x)

    name, rank = f"polygamma{order}", order + (shift is not None)  # an increase behaves like the next derivative
    image = WHOLE_LINE if rank == 0 else NONNEGATIVE if rank % 2 else Interval(MINUS_INFINITY, ZERO)
    interval = monotone(name, function, domain=NONNEGATIVE, image=image, closed=False, increasing=rank % 2 == 0)
    primitive = analytic(name, function, interval, smooth_at=lambda x: x > 0 and x.is_finite(), series=series)
    _made[primitive] = order, shift
    return primitive


def derivative_of(primitive: Primitive) -> Primitive | None:
    """The derivative of log Γ, or of a primitive that was made here. Otherwise None."""
    order, shift = _made.get(primitive, (None, None))
    return None if order is None else polygamma(order + 1, shift)


def _psi(x: Any, order: int) -> Any:
    value = acb(x).lgamma() if order < 0 else acb(x).polygamma(order)
    return value if isinstance(x, acb) else value.real


def compose(coefficients: list[arb], x: arb_series) -> arb_series:
    """The series of f(x), from the Taylor coefficients of f at the constant term of x."""
    return arb_series(coefficients)(arb_series([0, *x.coeffs()[1:]]))
