"""Theorem 1 (Ackerman, Freer and Roy): a computable pair (ξ, η) for which no version of P[ξ | η] is computable.

Draw N with P(N = n) = 2^-(n+1), and let ξ = 2^-N. The binary digits of η are fair coins, except that if machine N
halts at step h, digit h + 1 is 1 with probability 1/3. Machine 0 never halts. Given N = n, the density of η is 1 if
machine n never halts, and otherwise 4/3 or 2/3. So the conditional, known to within 1/6, decides halting.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any, TypeAlias

from attrs import frozen

from measures import Measure, Tape, bernoulli, binary_fraction, categorical, geometric, probability_measures
from spaces import BITS, CANTOR, REALS, LazySequence, Real, between, limit, real
from theorems.machines import TuringMachine
from tte import BadInput, LimitExceeded, Transformer

__all__ = [
    "HaltingGadget",
    "conditional_from_halting_times",
    "conditional_from_simulation",
    "disguised_coin",
    "halting_gadget",
    "halting_reduction",
    "halting_verdicts",
]

Version: TypeAlias = Callable[[Real], Measure[Any]]
"""A claimed version of P[ξ | η]: from a value of η to a measure on ξ."""

MAX_MACHINES = 10_000

_BIASED = bernoulli("1/3")


@frozen(slots=False)
class HaltingGadget:
    """A sampler of (N, η). In a finite family, N stops at one past the last machine, and that one never halts."""

    machines: tuple[TuringMachine, ...] | None

    def __call__(self, tape: Tape) -> tuple[int, Real]:
        n = tape.draw(self._law_of_n)
        return n, _marked_uniform(tape, self.machine(n), lambda own: own.draw(_BIASED))

    def pair(self, tape: Tape) -> tuple[Real, Real]:
        """A sampler of the paper's (ξ, η), both in [0, 1]."""
        n, eta = self(tape)
        return real(2) ** -n, eta

    @cached_property
    def _law_of_n(self) -> Measure[int]:
        return geometric("1/2") if self.machines is None else categorical(_prior(len(self.machines)))

    def machine(self, n: int) -> TuringMachine | None:
        if self.machines is None:
            return TuringMachine.numbered(n) if n else None
        return self.machines[n - 1] if 1 <= n <= len(self.machines) else None


def halting_gadget(machines: Iterable[TuringMachine] | None = None) -> HaltingGadget:
    """Over these machines, numbered from 1, or over all machines."""
    return HaltingGadget(None if machines is None else _checked(machines))


def _marked_uniform(tape: Tape, machine: TuringMachine | None, mark: Callable[[Tape], int]) -> Real:
    """Fair digits, but for the one after the machine halts. One step is run for each: nobody asks whether it halts."""

    def digits(own: Tape) -> Iterator[int]:
        if machine:
            for _ in machine.steps():
                yield own.bit()
            yield mark(own)
        yield from iter(own.bit, None)

    return binary_fraction(tape, digits)


def halting_verdicts(version: Version, tape: Tape) -> LazySequence[int]:
    """The reduction. If the version is right, term n is 1 just when machine n halts, for almost every tape.

    A version is pinned down only almost everywhere, so it is asked at a random point.
    """
    return _verdicts(version(_marked_uniform(tape, None, Tape.bit)))


def halting_reduction(version: Transformer[Real, Measure[Any]]) -> Transformer[LazySequence[int], LazySequence[int]]:
    """The same on names: a program for the conditional (Definition 6) turns random bits into the halting set."""

    def point(bits: LazySequence[int]) -> Real:
        return limit(lambda k: sum(real(bits[i]) / 2 ** (i + 1) for i in range(k + 1)))

    deciding = Transformer.lift(_verdicts, probability_measures(REALS), CANTOR)
    return Transformer.lift(point, CANTOR, REALS).then(version).then(deciding)


def _verdicts(conditional: Measure[Any]) -> LazySequence[int]:
    def chance(n: int) -> Real:
        """Of ξ = 2^-n, through an open set that holds no other value."""
        return conditional.probability(between(real(3) / 2 ** (n + 2), real(3) / 2 ** (n + 1)))

    def halts(n: int) -> int:
        """The ratio is then 2/3 or 4/3. Otherwise it is 1; or, past the end of a finite family, 2 or 0."""
        if n == 0:
            return 0
        ratio = (2**n * chance(n) / chance(0)).enclose(width="1/6")
        return int(not any(whole in ratio for whole in (0, 1, 2)))

    return LazySequence(halts, BITS)


def conditional_from_halting_times(times: Iterable[int | None]) -> Version:
    """The true P[ξ | η] of a finite family, from each machine's halting time, or None if it never halts."""
    marked = [None, *times, None]
    if not all(time is None or (isinstance(time, int) and time > 0) for time in marked):
        raise BadInput(f"a halting time is a positive whole number or None, not as in {marked[1:-1]}")

    def density(time: int | None, x: Real) -> Real:
        return real(1) if time is None else 2 * _BIASED.probability({math.floor(real(x) * 2 ** (time + 1)) % 2})

    prior = _prior(len(marked) - 2)
    return lambda x: categorical({real(2) ** -n: prior[n] * density(marked[n], x) for n in prior}, space=REALS)


def conditional_from_simulation(machines: Iterable[TuringMachine], fuel: int) -> Version:
    """What a conditioner can do by running each machine for a while. `TuringMachine.outlasting(fuel)` refutes it."""
    return conditional_from_halting_times(machine.halting_time(fuel) for machine in _checked(machines))


def disguised_coin(machine: TuringMachine) -> Callable[[Tape], tuple[int, Real]]:
    """Footnote 10. If the machine never halts, this is just a fair coin ξ and an independent uniform η.

    If it halts, one digit of η gives ξ away, and P[ξ = 1 | η] is 0 or 1 rather than 1/2. Each finite part of a name is
    shared with such a machine, so a conditioner that is never wrong says nothing, however coarse, on this input.
    """
    (machine,) = _checked([machine])

    def sampler(tape: Tape) -> tuple[int, Real]:
        coin = tape.bit()
        return coin, _marked_uniform(tape, machine, lambda own: coin)

    return sampler


def _prior(machines: int) -> dict[int, Real]:
    return {n: real(2) ** -min(n + 1, machines + 1) for n in range(machines + 2)}


def _checked(machines: Iterable[TuringMachine]) -> tuple[TuringMachine, ...]:
    listed = tuple(islice(machines, MAX_MACHINES + 1))
    if len(listed) > MAX_MACHINES:
        raise LimitExceeded(f"a family has at most {MAX_MACHINES} machines; halting_gadget() is over all machines")
    for machine in listed:
        if not isinstance(machine, TuringMachine):
            raise BadInput(f"expected a TuringMachine, as from TuringMachine.parse(text), not {machine!r}")
    return listed
