"""Which observations a predictive allows. These questions take bounded work, and may go unanswered."""

from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from itertools import islice, takewhile
from typing import Any

from more_itertools import interleave

from measures.distributions.location_scale import InfiniteLikelihood, LocationScale
from measures.distributions.truncated import Truncated
from measures.measure import Measure
from measures.names.lower_mass import Stepwise
from measures.rules.history import History
from measures.rules.normal_form import has_density, parts_of
from measures.rules.observations import shown
from measures.valuation import Dominated, HasAtoms, Likelihood, Valuation
from spaces import INTEGERS, NATURALS, REALS, Real, between, real
from spaces.discrete import Discrete, Finite
from spaces.exact.deciding import rough_bounds
from spaces.exact.graph import HAS_SOURCE
from spaces.exact.intervals import NONNEGATIVE, WHOLE_LINE, Interval
from spaces.values import canonical, is_number, key_of
from tte import DomainError, Enclosure
from tte.budget import attempt
from tte.meter import work_done

EFFORT, _SLOW_EFFORT = 128, 24
_NEARBY, _NEIGHBOURHOOD_WORK = real("1e-9"), 1_000_000


def glance(number: Real) -> Enclosure:
    """Bounds after a little work. Less is asked of an integral or a name than of a formula."""
    return number.at(_SLOW_EFFORT if number.traits & HAS_SOURCE else EFFORT)


def is_surely_positive(number: Real) -> bool:
    if number.rational is not None:
        return number.rational > 0
    return not number.has_variables and (rough_bounds(number).lo > 0 or glance(number).lo > 0)


def is_surely_zero(number: Real) -> bool:
    """Whether a number that is not negative is proved to be zero."""
    if number.rational is not None:
        return not number.rational
    return not number.has_variables and not is_surely_positive(number) and glance(number).hi <= 0


def likelihood(measure: Measure[Any], value: object) -> Likelihood | None:
    """The mass or the density at a value, if the measure can tell."""
    valuation = measure.valuation
    with suppress(InfiniteLikelihood):  # a pole of the density is no fault here
        if isinstance(valuation, Dominated) and (known := attempt(EFFORT, lambda: valuation.likelihood(value))):
            return known
    return Likelihood(measure.probability({value}), 0) if isinstance(measure.space, Discrete) else None


def finite_support(measure: Measure[Any]) -> tuple[Any, ...] | None:
    """Distinct values that carry all the mass, if finitely many are known to."""
    if isinstance(measure.valuation, HasAtoms) and (atoms := measure.valuation.atoms()) is not None:
        return tuple({key_of(value): value for value, _ in atoms}.values())
    return tuple(map(canonical, measure.space.labels)) if isinstance(measure.space, Finite) else None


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
        raise _impossible(value, "density" if known.dimension else "probability")


def require_within_support(base: Measure[Any], seen: History[Any]) -> None:
    """Raise if the data are impossible under the base. It is linear in the number of distinct values."""
    atoms = base.valuation.atoms() if isinstance(base.valuation, HasAtoms) else None
    allowed = {key_of(value) for value, mass in atoms or () if is_surely_positive(mass)}
    values = [value for value, _ in seen.tally()]
    (_, first), *other_parts = parts_of(base)
    if has_density(first) and not other_parts and all(map(is_number, values[-1:])):
        values = values[:1] + values[-1:]  # they are in order, and the density is positive on an interval
    for value in values:
        if not allowed or key_of(value) not in allowed:
            require_possible(base, value)
    require_near_support(base, values)


def require_near_support(base: Measure[Any], ordered: Sequence[Any]) -> None:
    """Raise if some value has a neighbourhood without mass, for a law that has no density to ask."""
    if not ordered or isinstance(base.valuation, Stepwise) or likelihood(base, ordered[0]) is not None:
        return
    limit = work_done() + _NEIGHBOURHOOD_WORK
    outermost_first = islice(interleave(ordered, reversed(ordered)), len(ordered))
    for value in takewhile(lambda _: work_done() < limit, filter(is_number, outermost_first)):
        if is_surely_zero(base.probability(between(value - _NEARBY, value + _NEARBY))):
            raise _impossible(value, "neighbourhood's probability")


def _impossible(value: object, what: str) -> DomainError:
    return DomainError(
        f"the data hold {shown(value)}, which is impossible under the rule: it lies outside the support of the "
        f"prediction, so its {what} is zero"
    )
