"""Taylor models of a function of one variable: tight on a narrow interval, even where its terms cancel."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from flint import arb, arb_poly

from spaces.exact.intervals import ONE, Interval, up
from spaces.numerics.boxes import cut_of

Series: TypeAlias = Callable[[int, Sequence[arb]], list[list[arb]] | None]
"""So many Taylor coefficients of each output, from those of the input. None unless all are provably smooth there."""


class TaylorModel(NamedTuple):
    """f(x) lies in polynomial(x - centre) + last · (x - centre)^order, on an interval and so on each part of it."""

    centre: arb
    polynomial: arb_poly
    last: arb
    order: int

    def on(self, side: Interval) -> tuple[Interval, arb]:
        """Bounds on f, and how much of their radius is the remainder."""
        middle = cut_of(side)
        shifted = self.polynomial(arb_poly([middle - self.centre, 1]))
        remainder = up(abs(self.last) * abs(side.ball() - self.centre).upper() ** self.order)
        return Interval.around(shifted(side.ball() - middle) + arb(0, remainder)), remainder


def taylor_models(series: Series, side: Interval, order: int) -> list[TaylorModel] | None:
    """A model of each output, on a bounded interval."""
    centre = cut_of(side)
    wide = series(order + 1, [side.ball(), ONE])
    exact = wide and series(order, [centre, ONE])
    if not wide or not exact:
        return None
    return [TaylorModel(centre, arb_poly(terms), ranges[-1], order) for terms, ranges in zip(exact, wide, strict=True)]
