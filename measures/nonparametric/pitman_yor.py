"""The Pitman–Yor urn, with discount d and concentration c.

After n observations of K distinct values, a value seen m times comes next with weight m − d, and a fresh draw from
the base with weight γ = c + Kd. Then ν is a Dirichlet mixture, with those weights, of the values seen and of a new
Pitman–Yor process with concentration γ (Pitman 1996). So the unseen mass is Beta(γ, n − Kd).

For an event of base mass p, let α and β be the weights of the values seen inside and outside it, and s = α + β + γ.
For θ = ν(event), and x and y of positive real part, the Cauchy–Stieltjes transform is

    E (xθ + y(1 − θ))^−s = x^−α y^−β (p x^d + (1 − p) y^d)^(−γ/d).

Its Taylor series gives the moments, and its inversion the distribution function.
"""

from collections.abc import Generator, Iterator
from itertools import accumulate
from operator import mul
from typing import Any

from attrs import frozen
from flint import acb, arb, arb_series, fmpq

from measures.data import Data
from measures.distributions.atomic import dirac
from measures.distributions.continuous import beta, gamma
from measures.distributions.mixtures import mixture
from measures.distributions.parameters import Condition, not_negative
from measures.measure import Measure
from measures.moments.hausdorff import UnitLaw
from measures.moments.stieltjes import mass_below
from measures.nonparametric.dirichlet import Urn, beta_share, blackwell_macqueen
from measures.nonparametric.stick_breaking import BrokenStick
from measures.rules.history import History, as_history
from measures.rules.normal_form import is_atomless
from measures.rules.support import is_surely_positive, is_surely_zero, require_within_support
from measures.standard.coefficients import is_zero, rising
from measures.tape import Tape
from measures.valuation import Valuation
from spaces import Number, Real, real
from spaces.events import Predicate
from spaces.exact.intervals import exponent_of
from spaces.exact.precision import steps_at, with_terms, working_precision
from spaces.exact.refining import ball_of
from tte import BadInput
from tte.streams import Steps

__all__ = ["pitman_yor"]

_MOST_MOMENTS = 2048  # beyond this, one call into Arb could outlast a budget
_LEAST_ORDER, _MOST_ORDER = real("1e-4"), 10**10  # the inversion takes about 1/s + √s terms for each bit


@frozen(eq=False)
class PitmanYor:
    discount: Real
    concentration: Real
    base: Measure[Real]
    is_exchangeable = is_proved = True

    def __call__(self, data: Data) -> Measure[Real]:
        seen = as_history(data)
        if is_zero(seen.size):
            return self.base
        firsts, repeats = seen.distinct(), seen.repeats()
        return mixture(
            [
                (self.concentration + self.discount * firsts.size, self.base),
                ((1 - self.discount) * firsts.size, firsts.empirical()),
                (repeats.size, repeats.empirical()),
            ]
        )

    def solve(self, seen: History[Any]) -> "_PitmanYorPosterior":
        require_within_support(self.base, seen)
        species = seen.distinct().size
        fresh = self.concentration + self.discount * species
        return _PitmanYorPosterior(self, seen, seen.size - self.discount * species, fresh)


def pitman_yor(discount: Number, concentration: Number, base: Measure[Real]) -> PitmanYor | Urn:
    """The rule of the Pitman–Yor process. The discount is in [0, 1), and the concentration above −discount.

    The base must have no atoms. Discount 0 is the Dirichlet process.
    """
    d, c = real(discount), real(concentration)
    for condition in (
        not_negative("the discount", d),
        Condition(1 - d, True, "the discount must be below 1", d),
        Condition(c + d, True, "the concentration must be above minus the discount", c),
    ):
        if condition.is_refuted():
            raise condition.error()
    require_atomless(base, "pitman_yor")
    return PitmanYor(d, c, base) if d > 0 else blackwell_macqueen(c, base)


def require_atomless(base: Measure[Any], rule: str) -> None:
    """Equality of reals is undecidable, so ties are told by identity. That is right only if fresh draws never tie."""
    if not isinstance(base, Measure):
        raise BadInput(f"the base of {rule} must be a measure, such as uniform(0, 1), not {base!r}")
    if not is_atomless(base):
        raise BadInput(
            f"the base of {rule} must have no atoms, but {base} has some, or is not known to have none: "
            "use a named continuous family, or a mixture of them"
        )


@frozen(eq=False)
class _PitmanYorPosterior:
    rule: PitmanYor
    seen: History[Any]
    old: Real  # α + β
    fresh: Real  # γ

    @property
    def fresh_share(self) -> Real:
        """γ/s, which is 1 before any data even if the concentration is 0."""
        return self.fresh / (self.old + self.fresh) if self.seen else real(1)

    def mass_law(self, event: Predicate[Any]) -> Valuation | None:
        seen, species, p = self.seen, self.seen.distinct(), self.rule.base.probability(event)
        inside = seen.count(event) - self.rule.discount * species.count(event)
        outside = seen.size - seen.count(event) - self.rule.discount * (species.size - species.count(event))
        if is_surely_zero(p) or is_surely_zero(1 - p):
            fresh = self.fresh if seen else real(1)
            return beta_share(inside + fresh * p, outside + fresh * (1 - p))
        return UnitLaw(_PitmanYorMass(self, inside, outside, p))

    def unseen_law(self) -> Valuation | None:
        return beta_share(self.fresh if self.seen else real(1), self.old)

    def new_species(self, draws: int) -> Real:
        """The closed form: each draw multiplies the expectation of γ by 1 + d/s, and adds 1 to s."""
        discount, order = self.rule.discount, self.old + self.fresh
        if draws <= 1:
            return draws * self.fresh_share
        return self.fresh_share / discount * (rising(order + discount, draws) / rising(order + 1, draws - 1) - order)

    def sample(self, tape: Tape) -> Measure[Real]:
        """Independent gamma weights, normalised: one for each value seen, and one for the new process."""
        discount, base = self.rule.discount, self.rule.base
        stick = BrokenStick(lambda k: beta(1 - discount, self.fresh + (k + 1) * discount), base, tape.split())
        parts = [
            (self.fresh, Measure(stick)),
            *((times - discount, dirac(value)) for value, times in self.seen.tally()),
        ]
        return mixture([(tape.draw(gamma(shape, 1)), part) for shape, part in parts]) if self.seen else parts[0][1]


@frozen(eq=False)
class _PitmanYorMass:
    posterior: _PitmanYorPosterior
    inside: Real
    outside: Real
    base_mass: Real

    def _parameters(self) -> Steps[list[arb]]:
        """α, β, γ, γ/s, d and p."""
        posterior, balls = self.posterior, []
        own = self.inside, self.outside, posterior.fresh, posterior.fresh_share, posterior.rule.discount, self.base_mass
        for number in own:
            balls.append((yield from ball_of(number)))
        return balls

    @property
    def _spare_bits(self) -> int:
        """The extra precision that the exponents s and γ/d need."""
        size = (self.posterior.old + abs(self.posterior.fresh) + 1) / self.posterior.rule.discount
        return 32 + int(min(size.at(64).hi, 2**1000)).bit_length()

    def moments(self, count: int) -> Steps[list[arb]]:
        count = min(count, _MOST_MOMENTS)  # Arb's series operations lose about four bits for each term
        return steps_at(working_precision() + self._spare_bits + 5 * count, self._moments(count))

    def _moments(self, count: int) -> Steps[list[arb]]:
        """The moments. With x = 1 − t and y = 1, the transform's derivative over s is Σ m_(k+1) (s + 1)_k t^k / k!."""
        inside, outside, fresh, share, discount, p = yield from self._parameters()
        order = inside + outside + fresh

        def expand() -> list[arb]:
            log_x = arb_series([1, -1]).log()
            power = (discount * log_x).exp()
            mixed = p * power + (1 - p)
            if not mixed[0] > 0:
                return []
            rate = share * p * power / mixed + (0 if inside.is_zero() else inside / order)
            series = rate * (-(inside + 1) * log_x - fresh / discount * mixed.log()).exp()
            return [series[k] for k in range(count)]

        scales = accumulate((k / (order + k) for k in range(1, count)), mul, initial=arb(1))
        return [arb(1), *map(mul, with_terms(count + 1, expand), scales)]

    def distribution(self, q: fmpq, aim: arb) -> Iterator[tuple[arb, arb] | None] | None:
        order = self.posterior.old + self.posterior.fresh
        if not is_surely_positive((order - _LEAST_ORDER) * (_MOST_ORDER - order)):
            return None
        if q in (0, 1):  # no atoms, unless the base mass is 0 or 1 after all
            return iter([(arb(q), arb(q))]) if is_surely_positive(self.base_mass * (1 - self.base_mass)) else None
        bits = max(1 - exponent_of(aim), 1)
        return steps_at(bits + self._spare_bits, self._inverted(q, bits))

    def _inverted(self, q: fmpq, bits: int) -> Generator[tuple[arb, arb] | None, None, None]:
        inside, outside, fresh, _, discount, p = yield from self._parameters()
        order, exponent, cut = inside + outside + fresh, fresh / discount, arb(q)

        def transform(frequency: arb) -> acb:
            log_x, log_y = acb(1, frequency * (cut - 1)).log(), acb(1, frequency * cut).log()
            mixed = p * (discount * log_x).exp() + (1 - p) * (discount * log_y).exp()
            return (-inside * log_x - outside * log_y - exponent * mixed.log()).exp()

        # |x| and |y| exceed ω min(q, 1 − q), and their d-th powers lie within dπ/2 of the real axis.
        reach = (discount / 2).cos_pi() ** (-exponent / order) / min(q, 1 - q)
        mass = yield from mass_below(transform, order, reach, bits)
        yield mass, mass
