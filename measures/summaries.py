"""The route to each summary of a measure: a closed form, else its sampler, else its name."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, cast

import measures.names.by_name as by_name
import measures.names.inversion as inversion
from measures.execution.sampled import Sampled
from measures.tape import Tape
from measures.valuation import HasIntegrals, HasMasses, HasMoments, HasQuantiles, Samples, Valuation
from spaces import Numeric, Open, Real, above, real
from spaces.events import Predicate
from spaces.exact.graph import HAS_SOURCE
from spaces.exact.intervals import NONNEGATIVE, power_of_two
from spaces.exact.number import deferred, streamed
from spaces.exact.refining import narrow, refine_for
from spaces.exact.sources import Aim, Bounds
from spaces.numerics.quantiles import invert_cdf
from tte import BadInput
from tte.gateway.calls import handed_over
from tte.origins import is_library

_NEAR, _STEPS_TO_CENTRE = power_of_two(-20), 200


def sampled(valuation: Samples[Any]) -> Sampled:
    if isinstance(valuation, Sampled):
        return valuation
    own = cast(Valuation, valuation)
    if is_library(type(own).__module__):  # its space may be inferred from its parts' first runs
        return Sampled(valuation.sample, getattr(own, "given_space", None) or (lambda: own.space))
    return Sampled(handed_over(valuation.sample, "sampler"), own.space)


def probability(valuation: Valuation, event: Predicate[Any]) -> Real:
    if isinstance(valuation, HasMasses) and (mass := valuation.mass(event)) is not None:
        return mass
    if isinstance(valuation, Samples):
        return sampled(valuation).mass(event)
    return by_name.probability(valuation, event)


def expectation(valuation: Valuation, function: Callable[[Any], Numeric]) -> Real:
    if isinstance(valuation, HasIntegrals) and (integral := valuation.integral(function)) is not None:
        return integral
    if isinstance(valuation, Samples):
        return sampled(valuation).integral(function)
    return by_name.expectation(valuation, function)


def moment(valuation: Valuation, power: int) -> Real:
    if isinstance(valuation, HasMoments) and (known := valuation.moment(power)) is not None:
        return known
    return expectation(valuation, lambda x: real(x) ** power)


def variance(valuation: Valuation) -> Real:
    """For an integral it is taken about a point near the mean, lest most of its digits cancel."""
    mean = moment(valuation, 1)
    if not isinstance(valuation, Sampled):
        return moment(valuation, 2) - mean**2

    def about_the_mean(aim: Aim) -> Bounds:
        known = yield from narrow(mean, aim.width, _NEAR, steps=_STEPS_TO_CENTRE, aim=aim)
        centre = Real(known.ball().mid().fmpq()) if known.is_bounded and known.fits_fractions() else real(0)
        yield from refine_for(aim, expectation(valuation, lambda x: (real(x) - centre) ** 2) - (mean - centre) ** 2)

    return deferred(
        lambda: (
            streamed(about_the_mean, NONNEGATIVE) if real(mean).traits == HAS_SOURCE else moment(valuation, 2) - mean**2
        )
    )


def quantile(valuation: Valuation, level: Real) -> Real:
    if not 0 < level < 1:
        raise BadInput(f"the level of a quantile must lie strictly between 0 and 1, not {level}")
    if isinstance(valuation, HasQuantiles) and (known := valuation.quantile(level)) is not None:
        return known
    return invert_cdf(lambda x: probability(valuation, ~above(x)), level)


def sample(valuation: Valuation, tape: Tape) -> Any:
    sampler = getattr(valuation, "sample", None)  # `isinstance` on a protocol would cost more than the draw
    if sampler is None or (isinstance(valuation, Sampled) and not valuation.can_run_on(tape)):
        return inversion.sample(valuation, tape)
    return sampler(tape)


class Explicit(Valuation):
    """A base for valuations that have masses or a sampler: the one required method follows from those."""

    def lower_mass(self, open_set: Open[Any, Any], effort: int) -> Fraction:
        mass = probability(self, open_set.as_predicate(effort))
        return Fraction(max(mass.at(effort).lo, 0))
