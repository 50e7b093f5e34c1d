"""The expectation of a function of a sampler's result, as a stream of bounds."""

from collections.abc import Callable
from functools import reduce
from itertools import count, islice
from typing import Any

from measures.integration.continuing import Continuation, Continued
from measures.integration.estimates import Bracket, bracket, close_in, finished_weights, tally
from measures.integration.explored import Explored
from measures.integration.frontier import has_free_variables
from measures.integration.paths import SymbolicTape
from measures.integration.totals import exact_mass
from measures.integration.weights import Weight
from measures.valuation import Likelihood
from spaces import Real, real
from spaces.exact.deciding import current_judge
from spaces.exact.graph import HAS_SOURCE, variables_of
from spaces.exact.intervals import WHOLE_LINE, ZERO, Interval, power_of_two
from spaces.exact.number import somewhere_in, streamed
from spaces.exact.refining import refine
from spaces.exact.sources import Aim, Bounds
from tte import BadInput


def expectation(law: Explored, function: Callable[[Any], Real], values: Interval | None = None) -> Real:
    """`values` holds zero and every value of the function, if such an interval is known."""
    if current_judge() and (expression := _in_outer_variables(law, function)) is not None:
        return expression

    def bounds(aim: Aim) -> Bounds:
        for bits in count(2):
            query = _Query(law, function, values, bits)
            for steps, known in enumerate(close_in(query.exploration, query.bracket, aim)):
                yield known
                if query.cut_digits and known and (known.width <= power_of_two(1 - bits) or steps > 64 << bits):
                    break
            if not query.cut_digits:
                return

    return streamed(bounds, values or WHOLE_LINE)


class _Query:
    """The law's runs, each weighed by the function. A value that reads the tape for its digits gets `bits` of them."""

    def __init__(self, law: Explored, function: Callable[[Any], Real], values: Interval | None, bits: int) -> None:
        self._law, self._function, self._values, self._bits = law, function, values, bits
        self.cut_digits = False
        self.exploration = Continued(law.exploration, Continuation(lambda _: None, self._weight))

    def _weight(self, result: Any) -> Likelihood:
        value, tape = self._function(result), current_judge()
        if value.traits == HAS_SOURCE and isinstance(tape, SymbolicTape) and tape.run.is_lazy:
            self.cut_digits, width = True, power_of_two(-self._bits)
            for known in islice(refine(value, lambda _: width), 64 * self._bits):
                if known.width <= width:
                    break
            value = somewhere_in(known)
        return Likelihood(value, 0)

    def bracket(self) -> Bracket:
        stages, _, taken = self.exploration.progress
        evidence = None if self._law.exploration.stages[taken - 1].is_whole else self._law.tally_after(taken)
        part = tally(stages, evidence.dimension if evidence else 0)
        if self._values is None and not part.is_complete and (cases := self._law.on_any_result(self._function)):
            values = reduce(Interval.hull, (case.range_of(case.value) for case in cases), Interval(ZERO, ZERO))
            return bracket(part, evidence, values, stages[-1].trouble)
        return bracket(part, evidence, self._values or WHOLE_LINE, stages[-1].trouble)


def _in_outer_variables(law: Explored, function: Callable[[Any], Real]) -> Real | None:
    """Inside a run, an expectation may depend on that run's variables. Then it must be an expression in them."""
    query = _Query(law, function, None, 0).exploration
    query.advance_until(lambda: query.runs > 256 or len(query.stages) > 4)
    part, whole, rest = finished_weights(query.stages), finished_weights(law.exploration.stages), query.stages[-1].rest
    if not any(map(has_free_variables, (*part, *whole, *rest))):
        return None
    if rest:
        raise BadInput(_NO_EXPRESSION)
    return as_expression(part) / (1 if law.exploration.stages[-1].is_whole else as_expression(whole))


def as_expression(weights: list[Weight]) -> Real:
    """Their mass. A guard on the outer run's variables alone is put to that run."""
    mass = real(0)
    for weight in weights:
        outer = [g for g in weight.guards if not any(id(node) in weight.draws for node in variables_of([g.margin]))]
        if all(guard.margin > 0 if guard.strict else guard.margin >= 0 for guard in outer):
            term = exact_mass(weight._replace(guards=tuple(guard for guard in weight.guards if guard not in outer)))
            if term is None:
                raise BadInput(_NO_EXPRESSION)
            mass += term
    return mass


_NO_EXPRESSION = (
    "inside a sampler or a rule, a probability or an expectation that depends on earlier draws needs a closed form, "
    "and this one has none; draw from the measure instead"
)
