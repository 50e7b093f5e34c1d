"""Species sampling from a user's own weights (Pitman 1996).

A value seen m times comes next with weight known(m), and a fresh draw from the base with weight fresh(n, K), after n
observations of K species. Drawing two known species in either order shows that the sequence is exchangeable only if
known is linear, so a set of species weighs slope × observations + offset × species. Drawing a known species and a
fresh one in either order shows that, with T the total weight,

    fresh(n, K) / T(n + 1, K + 1) = fresh(n + 1, K) / T(n + 1, K).

The two conditions are enough, and both are checked at every state that an answer passes through. The state after k
more draws inside an event is just the number of new species, so k moments cost k²/2 calls of `fresh`.
"""

from collections.abc import Callable, Generator, Iterator
from functools import partial
from itertools import count, repeat, starmap
from typing import Any

from attrs import field, frozen
from flint import arb, fmpq

from measures.data import Data
from measures.distributions.atomic import dirac
from measures.distributions.mixtures import mixture
from measures.distributions.parameters import not_negative
from measures.measure import Measure
from measures.moments.hausdorff import UnitLaw
from measures.nonparametric.dirichlet import Urn
from measures.nonparametric.pitman_yor import PitmanYor, pitman_yor, require_atomless
from measures.rules.algebra import Prover
from measures.rules.history import History, as_history
from measures.rules.support import is_surely_positive, is_surely_zero, require_within_support
from measures.standard.coefficients import is_zero
from measures.valuation import Valuation
from measures.witness import NotExchangeable
from spaces import Numeric, Real, real
from spaces.events import Predicate
from spaces.exact.intervals import ONE, Interval, down, up
from spaces.exact.number import streamed, variable
from spaces.exact.precision import steps_at
from spaces.exact.refining import ball_of
from spaces.exact.sources import Aim, Bounds
from spaces.symbolic.tracing import trace
from tte import BadInput
from tte.gateway.calls import UserFunction, handed_over
from tte.streams import Steps

__all__ = ["species_sampling"]

_STATES_PER_STEP = 512
_MOST_COUNTS_TRIED = 100_000


@frozen(eq=False)
class SpeciesSampling:
    known: Callable[[Real], Numeric]
    fresh: Callable[[Real, Real], Numeric]
    base: Measure[Real]
    _linear: list[fmpq] = field(factory=list, init=False, repr=False)  # known(1), known(2), … while they are in line
    is_exchangeable = False

    def known_weight(self, times: int) -> Real:
        return _weight(self.known(real(times)), f"known({times})")

    def fresh_weight(self, size: int, species: int) -> Real:
        """The first draw is fresh, whatever the weights say."""
        return _weight(self.fresh(real(size), real(species)), "fresh({}, {})", size, species) if species else real(1)

    def fresh_weights(self, size: int, species: range) -> list[Real]:
        """The weights of a new species, for a row of states of which none is empty."""
        rows = [*zip(repeat(real(size)), map(real, species))]
        values = self.fresh.starmap(rows) if isinstance(self.fresh, UserFunction) else starmap(self.fresh, rows)
        return [_weight(value, "fresh({}, {})", size, k) for value, k in zip(values, species, strict=True)]

    def __call__(self, data: Data) -> Measure[Real]:
        seen = as_history(data)
        if is_zero(seen.size):
            return self.base
        firsts, repeats = seen.distinct(), seen.repeats()
        fresh = self.fresh_weight(len(seen), len(firsts)), self.base
        if not self._is_linear_to(len(repeats) + 1):
            return mixture([fresh, *((self.known_weight(times), dirac(value)) for value, times in seen.tally())])
        first, slope = self.known_weight(1), self.slope if repeats else real(0)
        return mixture([fresh, (first * firsts.size, firsts.empirical()), (slope * repeats.size, repeats.empirical())])

    @property
    def slope(self) -> Real:
        return self.known_weight(2) - self.known_weight(1)

    def _is_linear_to(self, times: int) -> bool:
        """Whether the weights rise linearly up to this count. Then a prediction need not list the species."""
        linear = self._linear
        while len(linear) < times <= _MOST_COUNTS_TRIED:
            weight = self.known_weight(len(linear) + 1).rational
            if weight is None or (linear and weight < linear[-1]):
                break
            if len(linear) > 1 and weight - linear[-1] != linear[1] - linear[0]:
                break
            linear.append(weight)
        return times <= len(linear)

    def solve(self, seen: History[Any]) -> "_SpeciesPosterior":
        require_within_support(self.base, seen)
        counts = [times for _, times in seen.tally()]
        for species in range(1, len(counts)):
            if not self.fresh_weight(species, species) > 0:
                raise BadInput(f"the data hold {len(counts)} species, but the weights allow at most {species}")
        if len(seen) > len(counts) and not self.known_weight(1) > 0:
            raise BadInput("the data hold a repeated value, but the weights allow none: known(1) is 0")
        return _SpeciesPosterior(self, seen, frozenset(counts))


def species_sampling(
    known: Callable[[Real], Numeric], fresh: Callable[[Real, Real], Numeric], base: Measure[Real]
) -> SpeciesSampling | PitmanYor | Urn:
    """The rule that repeats a value with weight `known(its count)`, or draws afresh with `fresh(size, species)`.

    The base must have no atoms. Weights that are not exchangeable are refused when an answer would rest on them.
    """
    for weight, form in ((known, "known(count)"), (fresh, "fresh(size, species)")):
        if not callable(weight):
            raise BadInput(f"the weight {form} must be a function, not {weight!r}")
    require_atomless(base, "species_sampling")
    rule = SpeciesSampling(handed_over(known, "weight"), handed_over(fresh, "weight"), base)
    return _as_pitman_yor(rule) or rule


def _as_pitman_yor(rule: SpeciesSampling) -> PitmanYor | Urn | None:
    """The same rule as a Pitman–Yor urn, if its weights are provably a positive multiple of m − d and c + Kd."""
    times, size, species = counts = variable(), variable(), variable()

    def parameters() -> tuple[Real, Real] | None:
        slope, discount = rule.slope, rule.slope - rule.known_weight(1)
        start = rule.fresh_weight(1, 1)
        for weight, wanted in (
            (real(rule.known(times)), slope * times - discount),
            (real(rule.fresh(size, species)), start + discount * (species - 1)),
        ):
            if not (prover.is_defined([weight]) and prover.are_equal(weight, wanted)):
                return None
        if all(map(is_surely_positive, (slope - discount, start))) and (
            is_surely_positive(discount) or is_surely_zero(discount)
        ):
            return discount / slope, (start - discount) / slope
        return None

    prover = Prover(counts)
    found = trace(parameters, prover.decide)
    return found and pitman_yor(*found, rule.base)


def _weight(value: Numeric, call: str, *arguments: int) -> Real:
    weight = real(value)
    if weight.rational is None or weight.rational < 0:
        condition = not_negative(f"the weight {call.format(*arguments)}", weight)
        if condition.is_refuted():
            raise condition.error()
    return weight


@frozen(eq=False)
class _SpeciesPosterior:
    rule: SpeciesSampling
    seen: History[Any]
    counts: frozenset[int]

    def mass_law(self, event: Predicate[Any]) -> Valuation:
        seen = self.seen
        return UnitLaw(
            _Streaks(self, seen.count(event), seen.distinct().count(event), self.rule.base.probability(event))
        )

    def unseen_law(self) -> Valuation:
        return UnitLaw(_Streaks(self, real(0), real(0), real(1)))

    def new_species(self, draws: int) -> Real:
        runs = _Streaks(self, self.seen.size, self.seen.distinct().size, real(1))
        return streamed(partial(_new_species, runs, draws)) if draws else real(0)


def _new_species(runs: "_Streaks", draws: int, aim: Aim) -> Bounds:
    """Bounds on the number. By exchangeability the chance of a new species never rises, which bounds the rest."""
    aim.cause = f"{draws} draws take about {draws**2 // 2} calls of the weights"

    def bounds() -> Generator[Interval | None, None, None]:
        done, before = 0, arb(0)
        for row in runs.rows():
            if row is None:
                yield None
                continue
            done += 1
            mean = sum((new * chance for new, chance in enumerate(row)), arb(0))
            yield Interval(down(mean), up(mean + (draws - done) * (mean - before)))
            if done == draws:
                return
            before = mean

    bits = 64
    while True:
        yield from steps_at(bits + 2 * draws.bit_length(), bounds())
        bits = min(4 * bits, max(aim.bits, bits) + 32)


@frozen(eq=False)
class _Streaks:
    """Further draws that all fall in an event, which holds so many observations and species and so much base mass."""

    posterior: _SpeciesPosterior
    observations: Real
    species: Real
    base_mass: Real

    def moments(self, count: int) -> Steps[list[arb]]:
        found, rows = [arb(1)], self.rows()
        while len(found) <= count:
            if (row := next(rows)) is not None:
                found.append(sum(row, arb(0)))
            if row is None or len(found) % 16 == 0:
                yield
        return found

    def rows(self) -> Iterator[list[arb] | None]:
        """The chances that k draws all fall in the event and bring 0, 1, … new species, for k = 1, 2, …"""
        rule, seen = self.posterior.rule, self.posterior.seen
        size, species = len(seen), len(seen.distinct())
        slope = yield from ball_of(rule.slope)
        offset = (yield from ball_of(rule.known_weight(1))) - slope
        p = yield from ball_of(self.base_mass)
        inside = slope * (yield from ball_of(self.observations)) + offset * (yield from ball_of(self.species))
        chances: list[arb] = [arb(1)]
        weights: list[tuple[arb, arb]] = []  # fresh and total, at each state of the last row
        for drawn in count():
            yield from self._check_linear(drawn, slope, offset)
            before, weights, following = weights, [], [arb(0)]
            row = [rule.fresh_weight(size + drawn, species)]
            row += rule.fresh_weights(size + drawn, range(species + 1, species + len(chances)))
            for new, (chance, weight) in enumerate(zip(chances, row, strict=True)):
                fresh = yield from ball_of(weight)
                total = slope * (size + drawn) + offset * (species + new) + fresh
                if total.is_zero():
                    raise BadInput(f"every weight is 0 after {size + drawn} observations of {species + new} species")
                weights.append((fresh, total))
                share = chance / total
                following[-1] += share * (inside + slope * drawn + offset * new)
                following.append(share * fresh * p)
                if new % _STATES_PER_STEP == _STATES_PER_STEP - 1:
                    yield None
            if size + drawn > 1:
                _check_orders(before, weights, size + drawn - 1, species)
            chances = following[:-1] if weights[-1][0].is_zero() else following
            yield chances

    def _check_linear(self, drawn: int, slope: arb, offset: arb) -> Steps[None]:
        for times in {drawn + 1, *(times + drawn for times in self.posterior.counts)}:
            weight = yield from ball_of(self.posterior.rule.known_weight(times))
            if not weight.overlaps(slope * times + offset):
                shown = ", ".join(f"{self.posterior.rule.known_weight(m).approx():.6g} at {m}" for m in (1, 2, times))
                raise NotExchangeable(f"to be exchangeable, known(count) must be linear, but it is {shown}")


def _check_orders(before: list[tuple[arb, arb]], after: list[tuple[arb, arb]], size: int, species: int) -> None:
    beyond = [*after[1:], (ONE, ONE)]  # a state is missing only if `fresh` is 0, and then any total will do
    for new, ((fresh, _), (later, total), (_, wider)) in enumerate(zip(before, after, beyond, strict=False)):
        if species + new and not (fresh * total).overlaps(later * wider):
            odds = (fresh * total / (later * wider)).str(6, radius=False)
            raise NotExchangeable(
                f"the weights are not exchangeable: after {size} observations of {species + new} species, a fresh "
                f"draw and then a repeat are {odds} times as likely as the other order"
            )
