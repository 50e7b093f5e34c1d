"""Conjugacy by proof: prior times likelihood, read off its graph as a Beta, gamma or normal kernel.

Two densities that are in proportion are equal. So if the logarithm of the product is, term by term,
a log θ + b log|1 - θ| + c θ + d θ² + constant, the posterior is that family, cut to the support of the prior.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, TypeAlias

from flint import fmpq

from measures.distributions.continuous import beta, gamma, normal
from measures.distributions.location_scale import LocationScale
from measures.distributions.truncated import Truncated
from measures.execution.sampled import Sampled
from measures.measure import Measure
from measures.summaries import moment, probability, quantile
from measures.valuation import Likelihood, Valuation
from spaces import Real, Region, above, below, real, sqrt
from spaces.events import EVERYWHERE, Predicate
from spaces.exact.deciding import rough_bounds
from spaces.exact.graph import in_order, symbol_of
from spaces.exact.intervals import UNIT, WHOLE_LINE, Interval
from spaces.exact.number import as_real, deferred, substitute, variable
from spaces.exact.primitives import ADD, DIVIDE, MULTIPLY, NEGATE, SUBTRACT
from spaces.exact.transcendental import LOG
from spaces.symbolic.affine import affine_form
from spaces.symbolic.derivatives import derivative
from spaces.symbolic.logarithms import Weighted, log_terms, weighted_sum
from spaces.symbolic.reparametrisation import Ends, extent_of
from spaces.symbolic.signs import sure_sign
from spaces.symbolic.tracing import trace
from tte import TTEError

CountedData: TypeAlias = Sequence[tuple[Any, int]]

_TRIAL = 4  # observations on which the proof is tried first, so that failing is cheap


class PerhapsConjugate(Sampled):
    """A posterior that answers in closed form where it has one. The proof is tried at the first question."""

    def __init__(
        self,
        general: Sampled,
        prior: Valuation,
        likelihood: Callable[[CountedData, Any], Likelihood],
        data: CountedData,
    ) -> None:
        super().__init__(general.explored, general.given_space)
        self._prior, self._likelihood, self._data = prior, likelihood, data

    @cached_property
    def closed_form(self) -> Valuation | None:
        prior, likelihood, data = self._prior, self._likelihood, self._data
        if len(data) > 2 * _TRIAL and not conjugate(prior, partial(likelihood, data[:_TRIAL])):
            return None
        return conjugate(prior, partial(likelihood, data))

    def _by_best_route(self, summary: Callable[[Valuation], Real], known: Interval = WHOLE_LINE) -> Real:
        return deferred(lambda: summary(self.closed_form or Sampled(self.explored, self.given_space)), known)

    def mass(self, event: Predicate[Any]) -> Real:
        if isinstance(event, Region):
            return self._by_best_route(lambda law: probability(law, event), UNIT)
        return super().mass(event)

    def moment(self, power: int) -> Real:
        return self._by_best_route(lambda law: moment(law, power))

    def quantile(self, level: Real) -> Real:
        return self._by_best_route(lambda law: quantile(law, level))


def conjugate(prior: Valuation, likelihood: Callable[[Any], Likelihood]) -> Valuation | None:
    """None if there is no proof. The general route then reports any error in the model."""
    if not isinstance(prior, (LocationScale, Truncated)):
        return None
    theta, extent = variable(), extent_of(prior.support)
    decide = partial(sure_sign, box=lambda node: extent if node is theta else None)
    product = trace(lambda: prior.density(theta) * likelihood(theta).value, decide, checks_domains=True)
    try:
        family = None if product is None else _family(log_terms(product), theta, extent)
        return _cut(family, prior.support) if family else None
    except TTEError:
        return None


def _family(terms: list[Weighted], theta: Real, extent: Interval) -> Measure[Real] | None:
    powers, others = {0: fmpq(0), 1: fmpq(0)}, []
    for term, weight in terms:
        if not term.has_variables:
            if not rough_bounds(term).is_bounded:  # the product might be zero throughout
                return None
        elif term.operation is LOG and (root := _root_of(as_real(term.operands[0]), theta)) in powers:
            powers[root] += weight
        else:
            others.append((term, weight))
    slope = derivative(weighted_sum(others), theta)
    bend = derivative(slope, theta)
    (slope,) = substitute([slope], [(theta, real(0))])
    if bend.has_variables or slope.has_variables or not _is_polynomial(others):
        return None
    if bend.rational != 0:
        return None if any(powers.values()) or not bend < 0 else normal(-slope / bend, sqrt(-1 / bend))
    if not extent.lo >= 0:
        return None
    if slope.rational != 0:
        return None if powers[1] or not slope < 0 else gamma(Real(powers[0] + 1), -slope)
    return beta(Real(powers[0] + 1), Real(powers[1] + 1)) if extent.hi <= 1 else None


def _is_polynomial(terms: list[Weighted]) -> bool:
    """So that its derivatives determine it."""
    operations = (node.operation for node in in_order([term for term, _ in terms]) if node.has_variables)
    return all(x in (None, ADD, SUBTRACT, MULTIPLY, DIVIDE, NEGATE) or getattr(x, "exponent", None) for x in operations)


def _root_of(base: Real, theta: Real) -> int | None:
    """0 or 1, if the base is a multiple of θ or of 1 - θ."""
    form = affine_form(base)
    if form is None or form.coefficients.keys() != {symbol_of(theta)}:
        return None
    root = (-form.constant / form.coefficients[symbol_of(theta)]).rational
    return 0 if form.constant.rational == 0 else 1 if root == 1 else None


def _cut(family: Measure[Real], support: Ends) -> Valuation:
    assert isinstance(family.valuation, LocationScale)
    region = EVERYWHERE
    for end, own, side in zip(support, family.valuation.support, (above, below), strict=True):
        if end is not None and (own is None or end.rational != own.rational):
            region &= side(end)
    return (family if region is EVERYWHERE else family.given(region)).valuation
