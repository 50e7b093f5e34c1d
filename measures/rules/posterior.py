"""`Posterior`: the law of the directing random measure ν, given the data."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cache
from numbers import Integral
from typing import Any, NamedTuple, NoReturn, TypeVar

from attrs import frozen

from measures.measure import Measure, probability_measures
from measures.names.joint_masses import Conditions, weigh_conditions
from measures.names.lower_mass import Stepwise, weigh
from measures.rules.protocols import HasParameter
from measures.rules.routes import Routes
from measures.summaries import sampled
from measures.tape import Tape
from measures.valuation import HasIntegrals, Samples, Valuation
from spaces import Number, Numeric, Open, Real, Region, above, real
from spaces.events import Among, Predicate
from tte import BadInput, Space
from tte.streams import Steps

__all__ = ["BandPoint", "Posterior"]

Value_co = TypeVar("Value_co", covariant=True)


class BandPoint(NamedTuple):
    at: Real
    lower: Real
    upper: Real


@frozen(eq=False, repr=False)
class Posterior(Measure[Measure[Value_co]]):
    """A measure on measures. Ask for `mass_of(event)`, the law of ν(event), and then for its cdf, mean, and so on."""

    _routes: Routes

    @staticmethod
    def by(construction: Callable[[], Valuation], routes: Routes) -> "Posterior[Any]":
        """The posterior whose routes answer what they can. The construction is made if anything else is asked."""
        solution = routes.solution
        kind = _Drawn if isinstance(solution, HasParameter) and solution.has_parameter else _Directing
        return Posterior(kind(construction, routes), routes)

    def sample_on(self, tape: Tape) -> Measure[Value_co]:
        solution = self._routes.solution
        return solution.sample(tape) if isinstance(solution, Samples) else Measure.sample_on(self, tape)

    @property
    def exchangeability(self) -> str:
        """One of "proved", "declared" (by your own solved rule), or "assumed; tested to size n". The n may grow."""
        return self._routes.exchangeability

    def unseen_mass(self) -> Measure[Real]:
        """The law of the mass that ν gives to values that are not in the data."""
        return Measure(self._routes.unseen_law())

    def new_species(self, draws: int) -> Real:
        """The expected number of distinct values, not in the data, among this many further observations."""
        if not isinstance(draws, Integral) or draws < 0:
            raise BadInput(f"the number of draws must be a whole number that is not negative, not {draws!r}")
        return self._routes.new_species(int(draws))

    def credible_band(self: "Posterior[Numeric]", grid: Iterable[Number], level: Number = "0.95") -> list[BandPoint]:
        """At each x by itself, a central credible interval for the unknown distribution function, ν(−∞, x]."""
        if not 0 < (mass := real(level)) < 1:
            raise BadInput(f"the level of a band must lie strictly between 0 and 1, not {level}")
        laws = ((x, self.mass_of(~above(x))) for x in map(real, grid))
        return [BandPoint(x, law.quantile((1 - mass) / 2), law.quantile((1 + mass) / 2)) for x, law in laws]

    def __repr__(self) -> str:
        return f"Posterior({self._routes.size} observations; exchangeability {self.exchangeability})"


class _Directing(Stepwise):
    def __init__(self, construction: Callable[[], Valuation], routes: Routes) -> None:
        self._constructed, self._routes = cache(construction), routes

    @property
    def space(self) -> Space[Any, Any]:
        return probability_measures(self._routes.predictive.space)

    def weigh(self, open_set: Open[Any, Any], effort: int) -> Steps[Fraction]:
        return weigh(self._constructed(), open_set, effort)

    def weigh_conditions(self, conditions: Conditions, effort: int) -> Steps[Fraction]:
        return weigh_conditions(self._constructed(), conditions, effort)

    def integral(self, function: Callable[[Any], Numeric]) -> Real | None:
        constructed = self._constructed()
        return constructed.integral(function) if isinstance(constructed, HasIntegrals) else None

    def mass_law(self, event: Predicate[Any]) -> Valuation:
        return self._routes.mass_law(event)

    def mass(self, event: Predicate[Any]) -> None:
        if isinstance(event, (Region, Among)):
            raise _not_numbers()

    def moment(self, power: int) -> NoReturn:
        raise _not_numbers()

    def quantile(self, level: Real) -> NoReturn:
        raise _not_numbers()


def _not_numbers() -> BadInput:
    return BadInput(
        "a posterior is the law of a whole measure ν, not of a number or an observation: choose an event first, as in "
        "post.mass_of({1}).mean() or post.mass_of(below(0)).cdf(0.5)"
    )


class _Drawn(_Directing):
    """A posterior with a parameter, over which the integrator can answer questions about several masses at once."""

    def integral(self, function: Callable[[Any], Numeric]) -> Real:
        return sampled(self).integral(function)

    def sample(self, tape: Tape) -> Measure[Any]:
        assert isinstance(self._routes.solution, Samples)
        drawn: Measure[Any] = self._routes.solution.sample(tape)
        return drawn
