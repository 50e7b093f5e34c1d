"""The expected number of new values in m more draws, for a rule with no closed form.

On a countable space it is Σ E[1 − (1 − ν{x})^m] over the values x not yet seen. Otherwise it is the sum, over the
draws, of the chance that each is new.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

from flint import arb

from measures.distributions.atomic import total
from measures.execution.expectations import expectation
from measures.execution.sampled import Sampled
from measures.measure import Measure
from measures.rules.forward_recursion import Lookahead
from measures.rules.history import History
from measures.rules.protocols import Rule, predict
from measures.rules.support import finite_support
from measures.tape import Tape
from spaces import Real, real
from spaces.discrete import Discrete
from spaces.events import EVERYWHERE
from spaces.exact.intervals import ZERO, Interval, add, exponent_of
from spaces.exact.number import streamed
from spaces.exact.precision import at_precision, steps_at
from spaces.exact.refining import narrowing, refine_for
from spaces.exact.sources import Aim, Bounds


def new_species(rule: Rule[Any], seen: History[Any], draws: int, mass_at: Callable[[Any], Measure[Real]]) -> Real:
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
