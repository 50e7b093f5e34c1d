"""For Theorem 4: the sequence that a rule continues, and the prediction that a posterior makes."""

from collections.abc import Hashable, Iterable
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from flint import arb

from measures.de_finetti.cylinder_probabilities import Word, letters, word_key
from measures.de_finetti.sequence_laws import WordLaw, base_of
from measures.execution.sampled import Sampled
from measures.measure import Measure
from measures.names.joint_masses import event_key
from measures.names.lower_mass import CODES_PER_EFFORT, Stepwise, with_effort
from measures.rules.forward_recursion import Lookahead
from measures.rules.history import History
from measures.rules.protocols import Rule, predict
from measures.rules.routes import Routes
from measures.rules.rule_space import NamedFunction
from measures.tape import Tape
from measures.valuation import HasAtoms, Valuation
from spaces.events import Predicate
from spaces.exact.number import Real
from spaces.exact.precision import steps_at, working_precision
from spaces.opens import Open
from spaces.products import LazySequence
from tte.space import Space
from tte.streams import Steps


class _Known(NamedTuple):
    ball: arb
    precision: int
    effort: int

    @property
    def is_tight(self) -> bool:
        return self.ball.rel_accuracy_bits() > self.precision // 2


class _RuleAtEffort(NamedTuple):
    """A rule that is known by its name, as far as it was known at some effort."""

    rule: Rule[Any]
    effort: int
    lookaheads: dict[Hashable, Lookahead]


class Continuation(WordLaw):
    """The law of the observations to come: draw the next by the rule, count it as seen, and go on."""

    def __init__(
        self, rule: Rule[Any], seen: History[Any], space: Space[Any, Any] | None = None, routes: Routes | None = None
    ) -> None:
        self._rule, self._seen, self._space, self._routes = rule, seen, space, routes
        self._stage = _RuleAtEffort(rule, 0, {})
        self._words: dict[Hashable, _Known] = {}

    @cached_property
    def terms_in(self) -> Space[Any, Any]:
        return self._space or predict(self._rule, self._seen).space

    def points_told(self) -> Iterable[Any]:
        first = predict(self._rule, self._seen).valuation
        if isinstance(first, Stepwise):
            return first.points_told()
        return [atom for atom, _ in (first.atoms() if isinstance(first, HasAtoms) else None) or ()]

    def sample(self, tape: Tape) -> LazySequence[Any]:
        source = tape.split()
        drawn: dict[int, tuple[Any, History[Any]]] = {-1: (None, self._seen)}

        def term(index: int) -> Any:
            for position in range(len(drawn) - 1, index + 1):
                seen = drawn[position - 1][1]
                value = source.part(position).draw(predict(self._rule, seen))
                drawn[position] = value, seen.including(value)
            return drawn[index][0]

        return LazySequence(term, self.terms_in)

    def word(self, word: Word, effort: int) -> Steps[arb]:
        """The probability of a word. One pass gives every prefix too, so the last run is doubled for later use."""
        precision, key = working_precision(), word_key(word)
        known = self._words.get(key)
        if known is None or known.precision < precision or (known.effort < effort and not known.is_tight):
            yield from steps_at(2 * precision, self._look_ahead(word, effort))
        return self._words[key].ball

    def _look_ahead(self, word: Word, effort: int) -> Steps[None]:
        *start, (last, times) = word
        if isinstance(self._rule, NamedFunction) and effort > self._stage.effort:
            ahead = effort * 3 // 2
            self._stage = _RuleAtEffort((yield from self._rule.so_far(CODES_PER_EFFORT * ahead)), ahead, {})
        rule, _, lookaheads = self._stage
        events = {event_key(event): event for event, _ in word}
        if (keys := tuple(events)) not in lookaheads:
            lookaheads[keys] = Lookahead(rule, self._seen, list(events.values()))
        spare = times if word_key([*start, (last, times - 1)]) in self._words else 0
        kinds = [keys.index(event_key(event)) for event in letters([*start, (last, times + spare)])]
        balls = yield from lookaheads[keys].run(kinds)
        beyond = balls[-1].union(0)
        for length, index in enumerate(range(len(kinds) - times - spare + 1, len(kinds) + 1), 1):
            found = balls[index] if index < len(balls) else beyond
            self._words[word_key([*start, (last, length)])] = _Known(found, working_precision(), effort)

    def directed_mass(self, event: Predicate[Any]) -> Valuation | None:
        """The law of ν(event) by the rule's own routes, which see more than words do. A rule's name has none."""
        if isinstance(self._rule, NamedFunction):
            return None
        self._routes = self._routes or Routes(self._rule, self._seen, None)
        return self._routes.mass_law(event)

    def __repr__(self) -> str:
        return f"the sequence that {self._rule!r} continues from {self._seen!r}"


class MeanMeasure(Stepwise):
    """The law of one draw from a random measure: A has probability E ν(A)."""

    def __init__(self, mixing: Measure[Measure[Any]]) -> None:
        self._mixing, self._space = mixing, base_of(mixing)

    @property
    def space(self) -> Space[Any, Any]:
        return self._space

    def sample(self, tape: Tape) -> Any:
        return tape.draw(tape.draw(self._mixing))

    def weigh(self, open_set: Open[Any, Any], effort: int) -> Steps[Fraction]:
        if (event := open_set.as_event()) is None:
            return Sampled(self.sample, self._space).lower_mass(open_set, effort)
        return Fraction(max((yield from with_effort(self.mass(event), effort, effort)).enclosure().lo, 0))

    def mass(self, event: Predicate[Any]) -> Real:
        return self._mixing.mass_of(event).mean()

    def __repr__(self) -> str:
        return f"the mean of {self._mixing!r}"
