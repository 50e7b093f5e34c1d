"""A tape of which finitely many bits are known. A sampler that is run on it returns a partial point.

A tape and its parts form a tree, which footnote 5 lays out along one sequence. Here a bit keeps its address in the
tree, since a prefix that reached far into a part would have to list a great many bits that nothing reads.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import count
from typing import TypeAlias, TypeVar

from flint import arb

from measures.tape import FIRST_DIGITS, Tape
from spaces.exact.intervals import UNIT, WHOLE_LINE, Interval
from spaces.exact.number import Real, streamed
from spaces.exact.sources import Aim, Bounds
from tte.codes import decode_integer, encode_integer
from tte.errors import Undecided

Value = TypeVar("Value")

Address: TypeAlias = tuple[int, ...]
"""The way down to a tape, and then a position on it. A step -n is to the n-th split, and the others are to parts."""


class OutOfBits(Undecided):
    """The run needs a bit that is not known."""


class FiniteTape(Tape):
    """`missing` collects the unknown bits that were asked for, on this tape or on any of its parts."""

    def __init__(self, known: Mapping[Address, int], missing: list[Address], path: Address = ()) -> None:
        self._known, self._missing, self._path = known, missing, path
        self._position = self._splits = 0
        self._ran_out = False

    def run(self, sampler: Callable[[Tape], Value]) -> Value:
        """A sampler that swallows an exception of this tape has no result either."""
        value = sampler(self)
        if self._ran_out:
            raise OutOfBits("the sampler went on without a bit that it had asked for")
        self.require(not self._is_rejected)
        return value

    def bit(self) -> int:
        self._ran_out |= (*self._path, self._position) not in self._known
        self._position += 1
        return self._at((*self._path, self._position - 1))

    def _at(self, address: Address) -> int:
        if address not in self._known:
            self._missing.append(address)
            raise OutOfBits(f"only {len(self._known)} bits of the tape are known")
        return self._known[address]

    def split(self) -> "FiniteTape":
        self._splits += 1
        return FiniteTape(self._known, self._missing, (*self._path, -self._splits))

    def part(self, index: int) -> "FiniteTape":
        return FiniteTape(self._known, self._missing, (*self._path, encode_integer(index)))

    def lazy(self, bounds: Callable[[Tape], Bounds], known: Interval = WHOLE_LINE) -> Real:
        source = self.split()

        def while_bits_last(aim: Aim) -> Bounds:
            with suppress(OutOfBits):
                yield from bounds(source.part(0))

        return streamed(while_bits_last, known)

    def _uniform(self) -> Real:
        """A uniform number, from the same bits as on a seeded tape."""
        start, rest = self._position, self.split()._path
        self._position += FIRST_DIGITS

        def digits(aim: Aim) -> Bounds:
            value = length = 0
            with suppress(OutOfBits):
                for length in count():
                    address = (*self._path, start + length) if length < FIRST_DIGITS else (*rest, length - FIRST_DIGITS)
                    value = 2 * value + self._at(address)
            yield Interval(arb((value, -length)), arb((value + 1, -length)))

        return streamed(digits, UNIT)


class BitReader:
    """Finds the bits of any tape by their addresses."""

    def __init__(self, tape: Tape) -> None:
        self._tape = tape
        self._bits: list[int] = []
        self._splits: list[BitReader] = []
        self._parts: dict[int, BitReader] = {}

    def __getitem__(self, address: Address) -> int:
        reader = self
        for step in address[:-1]:
            reader = reader._below(step)
        while len(reader._bits) <= address[-1]:
            reader._bits.append(reader._tape.bit())
        return reader._bits[address[-1]]

    def _below(self, step: int) -> "BitReader":
        while len(self._splits) < -step:
            self._splits.append(BitReader(self._tape.split()))
        if step >= 0 and step not in self._parts:
            self._parts[step] = BitReader(self._tape.part(decode_integer(step)))
        return self._parts[step] if step >= 0 else self._splits[-step - 1]
