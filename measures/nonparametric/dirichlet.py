"""Examples 8 and 9: the urn X_(k+1) ~ (αH + Σ δ(X_i)) / (α + k), and Equation 5, its posterior DP(αH + Σ δ(x_i)).

Under a Dirichlet process with parameter G, the mass of A is Beta(G(A), G(not A)). Pólya's urn is the case of a base
H on finitely many values.
"""

from collections.abc import Mapping
from typing import Any, TypeVar, overload

from attrs import frozen
from flint import arb

from measures.data import Data
from measures.distributions.atomic import Bernoulli, Categorical, categorical, dirac, total
from measures.distributions.continuous import beta, gamma
from measures.distributions.discrete import bernoulli
from measures.distributions.mixtures import mixture
from measures.distributions.parameters import positive
from measures.measure import Measure
from measures.nonparametric.stick_breaking import BrokenStick
from measures.rules.history import History, as_history
from measures.rules.normal_form import is_atomless
from measures.rules.support import is_surely_positive, is_surely_zero, require_within_support
from measures.tape import Tape
from measures.valuation import Valuation
from spaces import Event, Number, Real, real
from spaces.events import Predicate, complement
from spaces.exact.intervals import NONNEGATIVE, monotone
from spaces.exact.number import apply
from spaces.exact.primitives import Primitive
from tte import BadInput

__all__ = ["blackwell_macqueen", "polya_urn"]

Value = TypeVar("Value")

_MOST_TERMS = 64
_DIGAMMA = Primitive("digamma", arb.digamma, monotone("digamma", arb.digamma, domain=NONNEGATIVE, closed=False))


@frozen(eq=False)
class Urn:
    concentration: Real
    base: Measure[Any]
    is_exchangeable = is_proved = True

    def __call__(self, data: Data) -> Measure[Any]:
        seen = as_history(data)
        if isinstance(self.base.valuation, Bernoulli):
            return bernoulli(self.weight_of({1}, seen) / (self.concentration + seen.size))
        if isinstance(self.base.valuation, Categorical):
            weights = {value: self.concentration * p + seen.count({value}) for value, p in self.base.valuation.atoms()}
            return categorical(weights, space=self.base.space)
        return mixture([(self.concentration, self.base), (seen.size, seen.empirical())], space=self.base.space)

    def weight_of(self, event: Event[Any], seen: History[Any]) -> Real:
        return self.concentration * self.base.probability(event) + seen.count(event)

    def solve(self, seen: History[Any]) -> "DirichletProcess":
        require_within_support(self.base, seen)
        return DirichletProcess(self, seen)


@frozen(eq=False)
class DirichletProcess:
    urn: Urn
    seen: History[Any]

    @property
    def has_parameter(self) -> bool:
        return isinstance(self.urn.base.valuation, (Bernoulli, Categorical))

    def mass_law(self, event: Predicate[Any]) -> Valuation | None:
        return beta_share(self.urn.weight_of(event, self.seen), self.urn.weight_of(complement(event), self.seen))

    def unseen_law(self) -> Valuation | None:
        return beta_share(self.urn.concentration, self.seen.size) if is_atomless(self.urn.base) else None

    def new_species(self, draws: int) -> Real | None:
        """Draw k + 1 is new with probability α/(α + k)."""
        if not is_atomless(self.urn.base):
            return None
        start = self.urn.concentration + self.seen.size
        if draws <= _MOST_TERMS:
            return total(self.urn.concentration / (start + k) for k in range(draws))
        return self.urn.concentration * (apply(_DIGAMMA, start + draws) - apply(_DIGAMMA, start))

    def sample(self, tape: Tape) -> Measure[Any]:
        """Independent gamma weights, normalised: one for each atom, and one for a draw from the prior."""
        base, concentration = self.urn.base, self.urn.concentration
        if isinstance(base.valuation, Bernoulli) and len(base.valuation.atoms()) == 2:
            return bernoulli(tape.draw(beta(self.urn.weight_of({1}, self.seen), self.urn.weight_of({0}, self.seen))))
        if isinstance(base.valuation, (Bernoulli, Categorical)):
            shapes = {value: self.urn.weight_of({value}, self.seen) for value, _ in base.valuation.atoms()}
            return categorical({value: tape.draw(gamma(shape, 1)) for value, shape in shapes.items()}, space=base.space)
        fresh: Measure[Any] = Measure(BrokenStick(lambda _: beta(1, concentration), base, tape.split()))
        if not self.seen:
            return fresh
        parts = [(concentration, fresh), *((real(count), dirac(value)) for value, count in self.seen.tally())]
        return mixture([(tape.draw(gamma(shape, 1)), part) for shape, part in parts], space=base.space)


def beta_share(inside: Real, outside: Real) -> Valuation | None:
    """Beta(inside, outside), which is a point if either is zero. None if that cannot be told."""
    if is_surely_zero(inside) or is_surely_zero(outside):
        return dirac(real(int(is_surely_zero(outside)))).valuation
    return beta(inside, outside).valuation if is_surely_positive(inside) and is_surely_positive(outside) else None


def _weight(name: str, value: Number) -> Real:
    condition = positive(name, real(value))
    if condition.is_refuted():
        raise condition.error()
    return condition.parameter


def blackwell_macqueen(concentration: Number, base: Measure[Value]) -> Urn:
    """The rule of a Dirichlet process: draw from `base` with weight `concentration`, or repeat an observation."""
    if not isinstance(base, Measure):
        raise BadInput(f"the base must be a measure, such as uniform(0, 1), not {base!r}")
    return Urn(_weight("the concentration", concentration), base)


@overload
def polya_urn(ones: Number, zeros: Number, /) -> Urn: ...
@overload
def polya_urn(weights: Mapping[Any, Number], /) -> Urn: ...
def polya_urn(first: "Number | Mapping[Any, Number]", zeros: "Number | None" = None, /) -> Urn:
    """An urn that starts with these weights of ones and zeros, or of any labels. Each ball drawn adds one like it.

    >>> polya_urn(2, 3)([1, 1, 0]).probability({1})
    Real(1/2)
    """
    if isinstance(first, Mapping) and zeros is None:
        weights = {value: _weight(f"the weight of {value!r}", weight) for value, weight in first.items()}
        return Urn(total(weights.values()), categorical(weights))
    if isinstance(first, Mapping) or zeros is None:
        raise BadInput("polya_urn takes the weights of ones and zeros, or one mapping from label to weight")
    a, b = _weight("the weight of ones", first), _weight("the weight of zeros", zeros)
    return Urn(a + b, bernoulli(a / (a + b)))
