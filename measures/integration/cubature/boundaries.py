"""Where a guard changes sign: deciding it on a box, and bracketing its root along one axis."""

from collections.abc import Sequence
from functools import cached_property

from flint import arb, fmpq

from measures.integration.integral import Integral
from spaces.exact.evaluators import Program
from spaces.exact.intervals import WHOLE_LINE, Interval, power_of_two
from spaces.numerics.boxes import Side
from spaces.numerics.formulas import Formulas
from spaces.numerics.gauss_legendre import centre_and_radius
from spaces.numerics.taylor import taylor_models
from spaces.symbolic.derivatives import derivative
from spaces.symbolic.guards import Guard

_TERMS = 5


class Boundary:
    def __init__(self, guard: Guard, integral: Integral) -> None:
        self.guard = guard
        self.places = integral.places_in(guard.margin)
        self._variables = [integral.variables[place] for place in self.places]
        self.margin = Formulas([guard.margin], self._variables)

    @cached_property
    def _with_slopes(self) -> Formulas:
        margin = self.guard.margin
        return Formulas([margin, *(derivative(margin, x) for x in self._variables)], self._variables)

    @cached_property
    def _program(self) -> Program:
        return Program([self.guard.margin], self._variables)

    def verdict(self, box: Sequence[Side]) -> bool | None:
        """For almost all of the box. Raises `DomainError` if the margin is nowhere defined."""
        sides = [box[place] for place in self.places]
        plain = self.guard.verdict(self._range(sides))
        if plain is not None or not all(side.is_bounded for side in sides):
            return plain
        value, *slopes = self._expand([arb(*centre_and_radius(side)) for side in sides])
        signs = [(slope > 0) - (slope < 0) for slope in slopes]
        if not (value.is_finite() and all(slope.is_finite() for slope in slopes)):
            return None
        if not any(signs):
            return self.guard.verdict(self._taylor_range(*sides)) if len(sides) == 1 else None
        # Along an axis where it is strictly monotone, its extremes are at the ends, and its ties have no mass.
        for holds, direction in ((True, -1), (False, 1)):
            ends = [side.ends()[sign * direction > 0] for side, sign in zip(sides, signs, strict=True)]
            face = [Side(end, end) if sign else side for side, sign, end in zip(sides, signs, ends, strict=True)]
            extreme = self._range(face)
            if extreme.lo >= 0 if holds else extreme.hi <= 0:
                return holds
        return None

    def _range(self, sides: Sequence[Side]) -> Interval:
        bounds: Interval = self.margin.on("interval", [side.interval() for side in sides])[0][0]
        return bounds

    def _taylor_range(self, side: Side) -> Interval:
        """For a margin that is flat by cancellation, as x - tanh(x) is near 0."""
        models = taylor_models(self._program.on_series, side.interval(), _TERMS)
        return models[0].on(side.interval())[0] if models else WHOLE_LINE

    def _expand(self, point: Sequence[arb]) -> list[arb]:
        return [rows[0] for rows in self._with_slopes.on("ball", point)]

    def bracket(self, side: Side, bits: int) -> list[fmpq]:
        """For a guard on one axis: points just either side of a root, or none. They steer the work, never the truth."""
        low, high = map(arb, side.ends())
        at_low, at_high = self._expand([low])[0], self._expand([high])[0]
        if not at_low * at_high < 0:
            return []
        reach = ((high - low) * power_of_two(-bits)).mid()
        guess = ((low + high) / 2).mid()
        for _ in range(2 * bits):
            value, slope = self._expand([guess])
            step = (value / slope).mid()
            if not value.is_finite():
                return []
            if not (value > 0 or value < 0) or 4 * abs(step) < reach:
                reach = max(
                    reach, (4 * value.rad() / slope.abs_lower()).upper()
                )  # a constant may be known only roughly
                break
            low, high = (guess, high) if value * at_low > 0 else (low, guess)
            guess = (guess - step if low < guess - step < high else (low + high) / 2).mid()
        cuts = [end.mid().fmpq() for end in (guess - reach, guess + reach) if end.is_finite() and end > side.ends()[0]]
        return [cut for cut in cuts if side.ends()[0] < cut < side.ends()[1]]
