"""Which observations a predictive allows. These questions take bounded work, and may go unanswered."""

from functools import reduce
from typing import Any

from measures.families.location_scale import LocationScale
from measures.families.truncated import Truncated
from measures.measure import Measure
from measures.prediction.groups import shown
from measures.prediction.history import History
from measures.prediction.normal_form import parts_of
from measures.valuation import Dominated, HasAtoms, Likelihood, Valuation
from spaces import INTEGERS, NATURALS, REALS, Real
from spaces.discrete import Discrete, Finite
from spaces.exact.deciding import rough_bounds
from spaces.exact.intervals import NONNEGATIVE, WHOLE_LINE, Interval
from spaces.values import key_of
from tte import DomainError
from tte.budget import attempt

EFFORT = 128


def is_surely_positive(number: Real) -> bool:
    if number.rational is not None:
        return number.rational > 0
    return not number.has_variables and (rough_bounds(number).lo > 0 or number.at(EFFORT).lo > 0)


def is_surely_zero(number: Real) -> bool:
    """Of a number that is not negative."""
    if number.rational is not None:
        return not number.rational
    return not number.has_variables and not is_surely_positive(number) and number.at(EFFORT).hi <= 0


def likelihood(measure: Measure[Any], value: object) -> Likelihood | None:
    """The mass or the density at a value, if the measure can tell."""
    valuation = measure.valuation
    if isinstance(valuation, Dominated) and (known := attempt(EFFORT, lambda: valuation.likelihood(value))):
        return known
    return Likelihood(measure.probability({value}), 0) if isinstance(measure.space, Discrete) else None


def finite_support(measure: Measure[Any]) -> tuple[Any, ...] | None:
    """Distinct values that carry all the mass, if finitely many are known to."""
    if isinstance(measure.valuation, HasAtoms) and (atoms := measure.valuation.atoms()) is not None:
        return tuple({key_of(value): value for value, _ in atoms}.values())
    return measure.space.labels if isinstance(measure.space, Finite) else None


def range_of(measure: Measure[Any]) -> Interval | None:
    """An interval that carries all the mass, if the values are numbers."""

    def hull(part: Valuation) -> Interval | None:
        if isinstance(part, (LocationScale, Truncated)):
            low, high = (WHOLE_LINE if end is None else rough_bounds(end) for end in part.support)
            return Interval(low.lo, high.hi)
        return NONNEGATIVE if part.space == NATURALS else WHOLE_LINE if part.space in (REALS, INTEGERS) else None

    hulls = [hull(part) for _, part in parts_of(measure)]
    return None if None in hulls else reduce(Interval.hull, filter(None, hulls))


def require_possible(predictive: Measure[Any], value: object) -> None:
    known = likelihood(predictive, value)
    if known is not None and is_surely_zero(known.value):
        raise DomainError(
            f"the data hold {shown(value)}, which is impossible under the rule: it lies outside the support of the "
            f"prediction, so its {'density' if known.dimension else 'probability'} is zero"
        )


def require_within_support(base: Measure[Any], seen: History[Any]) -> None:
    """Linear in the number of distinct observations."""
    atoms = base.valuation.atoms() if isinstance(base.valuation, HasAtoms) else None
    allowed = {key_of(value) for value, mass in atoms or () if is_surely_positive(mass)}
    for value, _ in seen.tally():
        if not allowed or key_of(value) not in allowed:
            require_possible(base, value)
