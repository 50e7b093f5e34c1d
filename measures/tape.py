"""The source of randomness of a computable random variable (Definition 5): a tape of fair bits.

A seeded tape is a hash of its address and a counter. So a part of it costs nothing until it is read, and what it
holds does not depend on what else was read, or in which order.
"""

import operator
import secrets
from collections.abc import Callable, Sequence
from hashlib import blake2b
from numbers import Integral
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, overload

import numpy as np
from flint import arb
from numpy.typing import NDArray

from measures.discrete_inversion import Level, Shares
from measures.standard.laws import Continuous, Counting
from spaces import Real, real
from spaces.exact.deciding import noticed
from spaces.exact.intervals import WHOLE_LINE, Interval
from spaces.exact.number import streamed
from spaces.exact.sources import Aim, Bounds
from spaces.exact.ufuncs import as_objects, broadcast_shape
from tte import BadInput
from tte.errors import Impure, Rejected
from tte.gateway.calls import running

__all__ = ["Tape"]

Value = TypeVar("Value")
Value_co = TypeVar("Value_co", covariant=True)
State = TypeVar("State")

_BLOCK_BITS = 512
FIRST_DIGITS = 64  # of a real draw: enough for nearly every comparison, and for a float
_MAX_ADDRESS = 100


class Drawable(Protocol[Value_co]):
    def sample_on(self, tape: "Tape", /) -> Value_co: ...


class Step(Protocol[State]):
    def __call__(self, tape: "Tape", state: State, /) -> State: ...


class Tape:
    """A sampler is a pure function of a tape. A seed fixes every bit, and so the sample.

    >>> Tape(seed=1).part(3).bit() == Tape(seed=1).part(3).bit()
    True
    """

    _is_tape = True  # for a `Snapshot`
    _blocks = _buffer = _buffered = _splits = 0
    _is_rejected = False  # kept, in case the sampler swallows the exception

    def __init__(self, seed: int | str | None = None) -> None:
        if isinstance(seed, str):
            self._address = ascii(seed)
        elif seed is None and running.get():
            raise noticed(Impure("a function is not pure if it takes a sample without a seed: use tape.draw(measure)"))
        elif seed is None or isinstance(seed, (int, Integral)):
            self._address = hex(secrets.randbits(128) if seed is None else int(seed))
        else:
            raise BadInput(f"a seed is a whole number or a string, not {seed!r}")
        self._meter = [0]

    @property
    def bits_read(self) -> int:
        """How many bits have been read from this tape and from all that share its seed by `split` or `part`."""
        return self._meter[0]

    def bit(self) -> int:
        """A fair coin."""
        if not self._buffered:
            if type(self).bit is not Tape.bit:  # called as `Tape.bit(tape)`, on a tape of another kind
                return self.bit()
            self._buffer, self._buffered = int.from_bytes(self._next_block()), _BLOCK_BITS
        self._buffered -= 1
        self._meter[0] += 1
        return self._buffer >> self._buffered & 1

    def _bits(self, length: int) -> int:
        """The number that so many calls of `bit` would spell, first bit highest."""
        if length > self._buffered:
            blocks = [self._next_block() for _ in range(-((self._buffered - length) // _BLOCK_BITS))]
            added = _BLOCK_BITS * len(blocks)
            unread = self._buffer & ((1 << self._buffered) - 1)
            self._buffer, self._buffered = unread << added | int.from_bytes(b"".join(blocks)), self._buffered + added
        self._buffered -= length
        self._meter[0] += length
        return self._buffer >> self._buffered & ((1 << length) - 1)

    def _next_block(self) -> bytes:
        self._blocks += 1
        return blake2b(f"{self._address}#{self._blocks}".encode()).digest()

    @overload
    def draw(self, measure: Drawable[Value]) -> Value: ...

    @overload
    def draw(self, measure: Drawable[Any], size: int | tuple[int, ...]) -> NDArray[Any]: ...

    def draw(self, measure: Drawable[Any], size: int | tuple[int, ...] | None = None) -> Any:
        """A value with the given law, independent of all else. With a `size`, an array of so many."""
        try:
            sample_on = measure.sample_on
        except AttributeError:
            raise BadInput(f"a tape draws from a measure, not from {measure!r}") from None
        if size is None:
            return sample_on(self)
        shape = size if isinstance(size, tuple) else (size,)
        if not all(isinstance(length, Integral) and length >= 0 for length in shape):
            raise BadInput(f"size must be a whole number that is not negative, or a tuple of them, not {size!r}")
        laws = as_objects(getattr(measure, "laws", measure))
        if broadcast_shape("the parameters and `size`", laws.shape, shape) != shape:
            raise BadInput(f"parameters of shape {laws.shape} do not fit into size={size}")
        values = np.array([*map(self.draw, np.broadcast_to(laws, shape).flat)], dtype=object)
        return values.reshape(shape + values.shape[1:])

    if not TYPE_CHECKING:  # so that a type checker refuses these too

        def observe(self, *arguments):
            raise noticed(
                BadInput(
                    "a sampler's tape cannot `observe` or `factor`, as an unfinished run might yet meet any density: "
                    "pass the function to `infer`, or use `require`"
                )
            )

        factor = observe

    def require(self, condition: bool) -> None:
        """Keep only the runs in which the condition holds."""
        if not condition:
            self._is_rejected = True
            raise Rejected("this run broke a `require`")

    def attempt(self, sampler: Callable[["Tape"], Value]) -> tuple[Value] | None:
        """One run of an inner sampler, whose parts and `require`s are its own: its result, or None if rejected."""
        own = self.split()
        try:
            value = sampler(own)
        except Exception as error:
            if own._is_rejected or isinstance(error, Rejected):
                return None
            raise
        return None if own._is_rejected else (value,)

    def iterate(self, step: Step[State], start: State, *, until: Callable[[State], bool]) -> State:
        """A loop whose state is in sight, so that runs which reach equal states are integrated once."""
        state = start
        while not until(state):
            state = step(self, state)
        return state

    def defer(self) -> None:
        """Say that the run is about to cost much more. When runs are being integrated, likelier ones then go first."""

    def split(self) -> "Tape":
        """An independent tape, which may still be read after the sampler has returned."""
        self._splits += 1
        return self._branch(f"{self._address}+{self._splits}")

    def part(self, index: int) -> "Tape":
        """Footnote 5: the index-th of infinitely many independent tapes, from its start, the same at each call."""
        return self._branch(f"{self._address}/{operator.index(index):x}")

    def _branch(self, address: str) -> "Tape":
        branch = Tape.__new__(Tape)
        branch._address = address if len(address) <= _MAX_ADDRESS else blake2b(address.encode()).hexdigest()[:48]
        branch._meter = self._meter
        return branch

    def lazy(self, bounds: Callable[["Tape"], Bounds], known: Interval = WHOLE_LINE) -> Real:
        """A number whose stream of bounds reads more bits only as more digits are asked for."""
        source = self.split()
        return streamed(lambda aim: bounds(source.part(0)), known)

    @property
    def is_replaying(self) -> bool:
        """Whether the integrator has already chosen the next answer, so that a lazy number may skip its bounds."""
        return False

    def choose(self, probabilities: Sequence[Real]) -> int:
        """An index. The probabilities are not negative, and sum to 1."""
        shares = probabilities if type(probabilities) is Shares else Shares(map(real, probabilities))
        cuts, highs, is_rational = shares.table
        # How many bits an irrational cut takes depends on how well it is known by now. That must not shift the rest.
        source = self if is_rational else self.split()
        return Level(source.bit, source._uniform).cell(cuts, highs)

    def count(self, law: Counting) -> int:
        """A draw from a law on 0, 1, 2, …"""
        source = self.split()
        return Level(source.bit, source._uniform).count(law)

    def number(self, law: Continuous) -> Real:
        """A draw from a law with a density, by inversion."""
        return law.quantile(self._uniform())

    def _uniform(self) -> Real:
        """Example 3, with closed intervals, since a tape may end in all zeros or all ones."""
        first = self._bits(FIRST_DIGITS)
        self._splits += 1
        address = f"{self._address}+{self._splits}"

        def more_digits(aim: Aim) -> Bounds:
            tape, digits, length = self._branch(address), first, FIRST_DIGITS
            while True:
                more = max(min(aim.bits - length, 16 * length), 8)
                digits, length = digits << more | tape._bits(more), length + more
                yield dyadic(digits, length)

        return streamed(more_digits, dyadic(first, FIRST_DIGITS))


def dyadic(digits: int, length: int) -> Interval:
    """The numbers whose first `length` binary digits are these."""
    return Interval(arb((digits, -length)), arb((digits + 1, -length)))
