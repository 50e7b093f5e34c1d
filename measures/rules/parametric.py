"""A solved rule with a parameter θ: then ν = model(θ), and the law of ν(A) is an image of the law of θ."""

from collections.abc import Callable
from typing import Any

from attrs import field, frozen

from measures.data import Data
from measures.execution.sampled import Sampled
from measures.measure import Measure
from measures.rules.history import History, as_history
from measures.rules.normal_form import is_atomless
from measures.rules.protocols import Rule
from measures.rules.support import require_within_support
from measures.tape import Tape
from measures.valuation import Valuation
from spaces import REALS, Real, Region, real
from spaces.events import Among, Predicate
from tte.gateway.calls import handed_over

__all__ = ["Parametric"]


def _as_it_is_now(function: Callable[[Any], Measure[Any]]) -> Callable[[Any], Measure[Any]]:
    return handed_over(function, "rule")


@frozen(eq=False)
class Parametric:
    """Observations are drawn from `model(θ)`, and after a history θ has the law `parameter(seen)`.

    That `predictive` is the rule that follows from those two is taken on trust, so its posterior says "declared".
    `trend` is 1 if observations grow with θ, in the stochastic order, and -1 if they fall; it makes quantiles quicker.
    """

    predictive: Rule[Any] = field(converter=_as_it_is_now)
    parameter: Callable[[History[Any]], Measure[Any]] = field(converter=_as_it_is_now)
    model: Callable[[Any], Measure[Any]] = field(converter=_as_it_is_now)
    trend: int = 0
    is_exchangeable = True

    def __call__(self, data: Data) -> Measure[Any]:
        return self.predictive(as_history(data))

    def solve(self, seen: History[Any]) -> "_ParametricPosterior":
        require_within_support(self(()), seen)
        return _ParametricPosterior(self, self.parameter(seen))


@frozen(eq=False)
class _ParametricPosterior:
    rule: Parametric
    parameter: Measure[Any]
    has_parameter = True

    def mass_law(self, event: Predicate[Any]) -> Valuation | None:
        if not isinstance(event, (Region, Among)):
            return None
        side = event.pieces[-1] - event.pieces[0] if isinstance(event, Region) and len(event.cuts) == 1 else 0
        return _MassOfParameter(
            self.parameter, lambda theta: self.rule.model(theta).probability(event), self.rule.trend * side
        )

    def new_species(self, draws: int) -> Real | None:
        """Draws from a density never tie."""
        return real(draws) if is_atomless(self.rule(())) and is_atomless(self.sample(Tape(0))) else None

    def sample(self, tape: Tape) -> Measure[Any]:
        return self.rule.model(tape.draw(self.parameter))


class _MassOfParameter(Sampled):
    """The law of mass(θ), which rises with θ if `trend` is 1, and falls if it is -1."""

    def __init__(self, parameter: Measure[Any], mass: Callable[[Any], Real], trend: int) -> None:
        super().__init__(lambda tape: mass(tape.draw(parameter)), REALS)
        self._parameter, self._mass, self._trend = parameter, mass, trend

    def quantile(self, level: Real) -> Real | None:
        if not self._trend or not is_atomless(self._parameter):
            return None
        return self._mass(self._parameter.quantile(level if self._trend > 0 else 1 - level))
