"""Bounds on a formula next to 0 or 1, where interval arithmetic meets 0 × ∞: in the entropy −θ log θ, for instance.

Let s in (0, h] be the distance from the end, and L = −log s. Each subexpression is kept as c + s^p L^k × I, with c
and p rational and I an interval. Powers of s and of L can then cancel before anything is bounded.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from flint import arb, fmpq

from spaces.exact import intervals
from spaces.exact.evaluators import Program, leaf_interval
from spaces.exact.intervals import INFINITY, NONNEGATIVE, NOTHING, ONE, ZERO, Interval, down, up
from spaces.exact.primitives import ADD, DIVIDE, MULTIPLY, NEGATE, SUBTRACT, Primitive
from spaces.exact.transcendental import LOG, SQRT

_NOUGHT = fmpq(0)


class _Form(NamedTuple):
    constant: fmpq
    factor: Interval = NOTHING
    power: fmpq = _NOUGHT
    logs: int = 0


def values_near_end(function: Program, end: int, reach: arb) -> Interval:
    """On the points of (0, 1) within `reach` of the end, which must be below 1."""
    rules = _NearEnd(reach)
    leaves = [
        _Form(_NOUGHT, leaf_interval(leaf)) if leaf.rational is None else _Form(leaf.rational)
        for leaf in function.leaves
    ]
    unknown = _Form(fmpq(end), Interval.around(1 - 2 * end), fmpq(1))
    return rules.values(function.run([rules.of(step) for step in function.primitives], [unknown, *leaves])[0])


def _negated(x: _Form) -> _Form:
    return x._replace(constant=-x.constant, factor=intervals.negate(x.factor))


class _NearEnd:
    def __init__(self, reach: arb) -> None:
        self._reach, self._least_log = reach, -reach.log()

    def of(self, primitive: Primitive) -> Callable[..., _Form]:
        known: dict[Primitive, Callable[..., _Form]] = {
            ADD: self._add,
            SUBTRACT: lambda x, y: self._add(x, _negated(y)),
            NEGATE: _negated,
            MULTIPLY: self._multiply,
            DIVIDE: lambda x, y: self._multiply(x, self._raised(intervals.reciprocal, fmpq(-1), y)),
            SQRT: partial(self._raised, SQRT.interval, fmpq(1, 2)),
            LOG: self._log,
        }
        if primitive.exponent is not None:
            return partial(self._raised, primitive.interval, fmpq(primitive.exponent))
        return known.get(primitive, lambda *operands: _Form(_NOUGHT, primitive.interval(*map(self.values, operands))))

    def values(self, x: _Form) -> Interval:
        return intervals.add(Interval.around(x.constant), intervals.multiply(self._scale(x.power, x.logs), x.factor))

    def _scale(self, power: fmpq, logs: int) -> Interval:
        """The range of s^power L^logs. With both positive, it peaks at L = logs/power."""
        at_reach = self._reach**power * self._least_log**logs
        if power < 0:
            return NONNEGATIVE
        if power == 0 and logs >= 0:
            return Interval(down(at_reach), INFINITY if logs else ONE)
        if logs <= 0 or self._least_log > logs / power:
            return Interval(ZERO, up(at_reach))
        return Interval(ZERO, up((logs / power / arb.const_e()) ** logs))

    def _add(self, x: _Form, y: _Form) -> _Form:
        major, minor = sorted((x, y), key=lambda form: (form.factor == NOTHING, form.power, -form.logs))
        rest = intervals.multiply(self._scale(minor.power - major.power, minor.logs - major.logs), minor.factor)
        return major._replace(constant=x.constant + y.constant, factor=intervals.add(major.factor, rest))

    def _multiply(self, x: _Form, y: _Form) -> _Form:
        def scaled(form: _Form, by: fmpq) -> _Form:
            return form._replace(constant=_NOUGHT, factor=intervals.multiply(form.factor, Interval.around(by)))

        both = _Form(
            x.constant * y.constant, intervals.multiply(x.factor, y.factor), x.power + y.power, x.logs + y.logs
        )
        return self._add(both, self._add(scaled(x, y.constant), scaled(y, x.constant)))

    def _one_term(self, x: _Form) -> _Form:
        return self._add(x._replace(constant=_NOUGHT), _Form(_NOUGHT, Interval.around(x.constant)))

    def _raised(self, on_interval: Callable[[Interval], Interval], exponent: fmpq, x: _Form) -> _Form:
        _, factor, power, logs = self._one_term(x)
        if (logs * exponent).q != 1:
            return _Form(_NOUGHT, on_interval(self.values(x)))
        return _Form(_NOUGHT, on_interval(factor), power * exponent, int((logs * exponent).p))

    def _log(self, x: _Form) -> _Form:
        _, factor, power, logs = self._one_term(x)
        if logs:
            return _Form(_NOUGHT, LOG.interval(self.values(x)))
        return self._add(_Form(_NOUGHT, Interval.around(-power), logs=1), _Form(_NOUGHT, LOG.interval(factor)))
