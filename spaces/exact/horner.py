"""A polynomial of one variable as a single operation, so that its degree costs time in Arb rather than in Python."""

from functools import lru_cache

from flint import acb, acb_poly, arb, arb_poly, arb_series, fmpq_poly

from spaces.exact.intervals import WHOLE_LINE, Interval
from spaces.exact.number import Real, apply
from spaces.exact.precision import working_precision
from spaces.exact.primitives import Primitive


def polynomial_at(polynomial: fmpq_poly, x: Real) -> Real:
    """The polynomial's value. Its bounds on a wide interval are tight only if that is centred near 0."""
    if polynomial.degree() < 1:
        return Real(polynomial[0])

    @lru_cache(maxsize=2)
    def rounded(precision: int) -> tuple[arb_poly, acb_poly]:
        real_form = arb_poly(polynomial)
        return real_form, acb_poly(real_form)

    def on_ball(x: arb) -> arb:
        return rounded(working_precision())[0](x)

    def on_box(x: acb) -> acb:
        return rounded(working_precision())[1](x)

    def on_series(x: arb_series) -> arb_series:
        result = arb_series([0])
        for coefficient in reversed(rounded(working_precision())[0].coeffs()):
            result = result * x + coefficient
        return result

    def on_interval(x: Interval) -> Interval:
        return Interval.around(on_ball(x.ball())) if x.is_bounded else WHOLE_LINE

    return apply(Primitive("polynomial", on_ball, on_interval, on_box, on_series, polynomial), x)
