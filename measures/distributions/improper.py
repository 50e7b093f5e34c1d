"""The flat prior, which is Lebesgue measure and no probability. Only a model under `infer` can draw it."""

import math
from collections.abc import Iterable
from typing import Any, NoReturn

from attrs import frozen

from measures.distributions.broadcasting import broadcasting
from measures.distributions.continuous import Uniform
from measures.distributions.parameters import Condition, Family
from measures.measure import Measure
from measures.standard.coefficients import ONE
from measures.standard.families import CAUCHY, StandardLomax
from measures.tape import Tape
from measures.valuation import Valuation
from spaces import REALS
from spaces.events import Predicate, Region
from spaces.exact.number import Number, Real, real
from spaces.symbolic.reparametrisation import region_of
from tte.errors import BadInput
from tte.space import Space

__all__ = ["flat"]


@frozen(eq=False, slots=False)
class Flat(Family):
    low: Real | None
    high: Real | None

    def conditions(self) -> Iterable[Condition]:
        return () if self.low is None or self.high is None else Uniform(self.low, self.high).conditions()

    @property
    def space(self) -> Space[Any, Any]:
        return REALS

    def conditional(self, event: Predicate[Any]) -> Valuation:
        spans = [*(event & region_of((self.low, self.high))).spans()] if isinstance(event, Region) else []
        return Flat(spans[0].low, spans[0].high).checked().valuation if len(spans) == 1 else self.sample(None)

    def with_reference(self, tape: Tape) -> tuple[Real, Real]:
        """A draw from a proper law with the same support, and the likelihood that cancels that law's density."""
        if self.low is not None and self.high is not None:
            return Uniform(self.low, self.high).sample(tape), self.high - self.low
        law = CAUCHY if self.low is None and self.high is None else StandardLomax(ONE)
        z = tape.number(law)
        return (z if self.low is None else self.low + z) if self.high is None else self.high - z, 1 / law.density(z)

    def sample(self, tape: object) -> NoReturn:
        raise BadInput(
            "flat() is an improper prior, so it has no samples, probabilities or moments of its own: "
            "draw it on the tape of a model that is passed to `infer`"
        )

    likelihood = mass = moment = quantile = integral = sample


@broadcasting
def flat(low: Number | None = None, high: Number | None = None) -> Measure[Real]:
    """The improper prior with density 1 between the ends. None is infinite."""
    start, stop = (
        None if end is None or (isinstance(end, float) and end == far) else real(end)
        for end, far in ((low, -math.inf), (high, math.inf))
    )
    return Flat(start, stop).checked()
