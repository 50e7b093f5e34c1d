"""Quick ways to what Theorem 4's own construction gives slowly: a closed form on proof, else the rule's moments."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from fractions import Fraction
from functools import partial
from typing import Any

from flint import arb

from measures.distributions.atomic import dirac, total
from measures.execution.sampled import Sampled, expectation
from measures.measure import Measure
from measures.moments.hausdorff import UnitLaw
from measures.rules.conjugacy import ConjugatePair, recognise
from measures.rules.event_mass import RuleMass, near_a_beta
from measures.rules.exchangeability import Examination
from measures.rules.forward_recursion import Lookahead
from measures.rules.groups import question_key, whole
from measures.rules.history import History
from measures.rules.normal_form import is_atomless
from measures.rules.observations import one_of
from measures.rules.protocols import HasNewSpecies, HasUnseenLaw, Rule, SolvedRule, predict
from measures.rules.support import finite_support
from measures.rules.symbolic_history import as_region
from measures.tape import Tape
from measures.valuation import HasMassLaws, Valuation
from spaces import REALS, Real, Region, real
from spaces.discrete import Discrete
from spaces.events import EVERYWHERE, Among, Predicate, complement
from spaces.exact.intervals import ZERO, Interval, add, exponent_of
from spaces.exact.number import streamed
from spaces.exact.precision import at_precision, steps_at
from spaces.exact.refining import narrowing, refine_for
from spaces.exact.sources import Aim, Bounds
from tte import BadInput, LimitExceeded
from tte.budget import DEFAULT_SECONDS, Budget, budget_was_chosen, context
from tte.gateway.calls import handed_over

_LAWS_KEPT = 1024
_VALUES_PER_SECOND = 500  # far fewer than can be checked, unless the rule lists its history


class Routes:
    """The routes for one rule and one set of data. Making it proves or tests the theorem's hypotheses.

    `pairs` is None to switch off all closed forms. `summarised` is the number of earlier observations that the rule has
    built in, whose values are not known.
    """

    def __init__(
        self, rule: Rule[Any], seen: History[Any], pairs: Iterable[ConjugatePair] | None, summarised: int = 0
    ) -> None:
        if not callable(rule):
            raise BadInput(f"a rule is a function from a history to a measure, not {rule!r}")
        self.rule, self.seen, self._summarised = handed_over(rule, "rule"), seen, summarised
        self._solved = rule if isinstance(rule, SolvedRule) else None
        self._pairs = None if pairs is None else tuple(pairs)
        self._laws: dict[Hashable, Valuation] = {}
        allowance = DEFAULT_SECONDS + seen.observed.length // _VALUES_PER_SECOND
        budget = Budget(context().decisions.seconds if budget_was_chosen() else allowance)
        if not budget.drain(self._prepare()):
            raise LimitExceeded(
                f"the rule could not be checked on these data within {budget}: either it does not return, or it lists "
                "a long history where `count`, `sum` or `empirical` would do"
            )

    def _prepare(self) -> Iterator[None]:
        rule, solved = self.rule, None
        if self._pairs is not None:
            solved = self._solved or recognise(rule, self._pairs)
        self._is_declared = solved is not None and solved.is_exchangeable
        self.is_proved = self._is_declared and getattr(solved, "is_proved", False)
        self.solution = solved and solved.solve(self.seen)
        self._examination = Examination(rule, self.seen, is_needed=not self.is_proved)
        yield from self._examination.first_tests()
        self.predictive = predict(rule, self.seen)

    @property
    def exchangeability(self) -> str:
        if self._is_declared:
            return "proved" if self.is_proved else "declared"
        return f"assumed; tested to size {self._summarised + self._examination.size}"

    @property
    def size(self) -> int:
        return self._summarised + whole(self.seen.size)

    def mass_law(self, event: Predicate[Any]) -> Valuation:
        if not isinstance(event, (Region, Among)) and self.predictive.space == REALS:
            # On a whole number, a predicate may compute in floats.
            region, whole_numbers = as_region(event), [x for x, _ in self.seen.tally() if isinstance(x, int)]
            event = region if region is not None and all(region(x) == bool(event(x)) for x in whole_numbers) else event
        key = question_key(event) if isinstance(event, (Region, Among)) else object()
        if (law := self._laws.get(key)) is None:
            law = self.solution.mass_law(event) if isinstance(self.solution, HasMassLaws) else None
            if law is None:
                source = RuleMass(self.rule, self.seen, event, self._examination)
                law = UnitLaw(source, partial(near_a_beta, source))
            self._laws = {**self._laws, key: law} if len(self._laws) < _LAWS_KEPT else {key: law}
        return law

    def unseen_law(self) -> Valuation:
        self._require_values()
        if isinstance(self.solution, HasUnseenLaw) and (law := self.solution.unseen_law()) is not None:
            return law
        if not self.seen or is_atomless(self.predictive):
            return dirac(real(1)).valuation
        return self.mass_law(complement(one_of([value for value, _ in self.seen.tally()])))

    def new_species(self, draws: int) -> Real:
        self._require_values()
        if isinstance(self.solution, HasNewSpecies) and (known := self.solution.new_species(draws)) is not None:
            return known
        return new_species(self.rule, self.seen, draws, lambda x: Measure(self.mass_law(one_of([x]))))

    def _require_values(self) -> None:
        if self._summarised:
            raise BadInput("a statistic does not tell which values were seen; give `posterior` the data themselves")


def new_species(rule: Rule[Any], seen: History[Any], draws: int, mass_at: Callable[[Any], Measure[Real]]) -> Real:
    """The expected number of new values in m more draws, for a rule with no closed form.

    On a countable space it is Σ E[1 − (1 − ν{x})^m] over the values x not yet seen. Otherwise it is the sum, over the
    draws, of the chance that each is new.
    """
    predictive = predict(rule, seen)
    possible = Interval(ZERO, arb(draws))

    def term(value: object) -> Real:
        return real(0) if seen.holds(value) else mass_at(value).expectation(lambda theta: 1 - (1 - theta) ** draws)

    def value_by_value(space: Discrete[Any], aim: Aim) -> Bounds:
        """The values not yet reached add at most m times their chance of coming next."""
        found, left = real(0), real(1)
        for value in space.points():
            found, left = found + term(value), left - predictive.probability({value})
            tail = Interval.between(Fraction(0), draws * left.at(min(aim.bits, 1 << 12) + 64).hi)
            for known in narrowing(found, max(tail.hi, aim.width / 2)):
                yield at_precision(64 + abs(exponent_of(tail.hi)), add, known, tail)

    def draw_by_draw(aim: Aim) -> Bounds:
        lookahead, bits = Lookahead(rule, seen, [EVERYWHERE], by_novelty=True), 32
        while True:
            bits = min(2 * bits, max(aim.bits, bits) + 32)
            if (ball := (yield from steps_at(bits, lookahead.new_among(draws)))) is None:
                break
            yield at_precision(bits, Interval.around, ball)
        yield from refine_for(aim, expectation(Sampled(count_new).explored, real, possible))

    def count_new(tape: Tape) -> Real:
        history = seen
        for _ in range(draws):
            history = history.including(tape.draw(predict(rule, history)))
        return history.distinct().size - seen.distinct().size

    if (support := finite_support(predictive)) is not None:
        return total(map(term, support))
    space = predictive.space
    return streamed(partial(value_by_value, space) if isinstance(space, Discrete) else draw_by_draw, possible)
