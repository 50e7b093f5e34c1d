"""Turing machines on a blank tape, in the text that busy-beaver hunters use."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, islice
from string import ascii_uppercase
from typing import NamedTuple

from attrs import frozen

from tte import BadInput

__all__ = ["TuringMachine"]

HALT = -1
_ACTION = re.compile(r"\d[LR][A-Z]|---", re.ASCII)
_STATE_LETTERS = ascii_uppercase[:-1]


class Action(NamedTuple):
    write: int
    move: int
    state: int


class Configuration(NamedTuple):
    """`cells` is the machine's own tape, which the next step changes."""

    state: int
    head: int
    cells: dict[int, int]

    @property
    def is_halted(self) -> bool:
        return self.state == HALT


@frozen(repr=False)
class TuringMachine:
    """`table[state][symbol]` is what to do. It starts in state 0, on a tape of zeros.

    >>> TuringMachine.parse("1RB1LB_1LA1RZ").halting_time(fuel=100)
    6
    """

    table: tuple[tuple[Action, ...], ...]

    @staticmethod
    def parse(text: str) -> "TuringMachine":
        """One row for each state A, B, …, joined by `_`. Going to Z (or to H, if no such state), or `---`, halts."""
        if not isinstance(text, str):
            raise BadInput(f"a machine is text such as '1RB1LB_1LA1RZ', not {text!r}")
        rows = text.strip().split("_")
        symbols, position = max(len(rows[0]) // 3, 1), len(text) - len(text.lstrip())

        def malformed(at: int, expected: str) -> BadInput:
            return BadInput(f"cannot read the machine {text!r} at position {at}: expected {expected}")

        def action(word: str, at: int) -> Action:
            if not _ACTION.fullmatch(word):
                raise malformed(at, f"a digit, L or R, and a state, as in '1RB', not {word!r}")
            if word == "---":
                return Action(1, 1, HALT)
            if int(word[0]) >= symbols:
                raise malformed(at, f"a symbol below {symbols}, the number of actions in a row")
            state = _STATE_LETTERS[: len(rows)].find(word[2])
            if state == HALT and word[2] not in "HZ":
                raise malformed(at + 2, f"one of the machine's {len(rows)} states, or Z")
            return Action(int(word[0]), 1 if word[1] == "R" else -1, state)

        table = []
        for row in rows:
            table.append(tuple(action(row[i : i + 3], position + i) for i in range(0, 3 * symbols, 3)))
            if len(row) > 3 * symbols:
                raise malformed(position + 3 * symbols, f"'_' or the end, after {symbols} actions")
            position += len(row) + 1
        return TuringMachine(tuple(table))

    @staticmethod
    def numbered(number: int) -> "TuringMachine":
        """The machines with two symbols or more, numbered from 1, smaller tables first."""
        if not isinstance(number, int) or number < 1:
            raise BadInput(f"machines are numbered from 1, not {number!r}")
        index = number - 1
        for states, symbols in ((states, size - states) for size in count(3) for states in range(1, size - 1)):
            choices = 2 * symbols * (states + 1)
            if index < choices ** (states * symbols):
                break
            index -= choices ** (states * symbols)
        digits = (index // choices**place % choices for place in count())
        actions = (Action(d // 2 % symbols, 1 if d % 2 else -1, d // (2 * symbols) - 1) for d in digits)
        return TuringMachine(tuple(tuple(islice(actions, symbols)) for _ in range(states)))

    @staticmethod
    def all() -> Iterator["TuringMachine"]:
        return map(TuringMachine.numbered, count(1))

    @staticmethod
    def outlasting(fuel: int) -> "TuringMachine":
        """A machine that halts, but only after more than `fuel` steps: it writes 11…1 in binary, and counts down."""
        blank, zero, one = range(3)
        back = _whole_fuel(fuel).bit_length()  # the states before this one each write a digit
        borrow = back + 1
        writing = ((Action(one, 1, state + 1),) * 3 for state in range(back))
        to_the_last_digit = (Action(blank, -1, borrow), Action(zero, 1, back), Action(one, 1, back))
        subtracting_one = (Action(blank, 1, HALT), Action(one, -1, borrow), Action(zero, 1, back))
        return TuringMachine((*writing, to_the_last_digit, subtracting_one))

    def steps(self) -> Iterator[Configuration]:
        """The configuration after each step. It ends, if ever, with the step that halts."""
        state, head, cells = 0, 0, defaultdict[int, int](int)
        while state != HALT:
            cells[head], move, state = self.table[state][cells[head]]
            head += move
            yield Configuration(state, head, cells)

    def halting_time(self, fuel: int) -> int | None:
        """The number of the step that halts, or None if that is not among the first `fuel`."""
        run = zip(range(1, _whole_fuel(fuel) + 1), self.steps(), strict=False)
        return next((step for step, configuration in run if configuration.is_halted), None)

    def __repr__(self) -> str:
        if len(self.table) > len(_STATE_LETTERS) or len(self.table[0]) > 10:
            return f"<TuringMachine with {len(self.table)} states and {len(self.table[0])} symbols>"
        rows = ("".join(f"{a.write}{'LR'[a.move > 0]}{ascii_uppercase[a.state]}" for a in row) for row in self.table)
        return f"TuringMachine.parse({'_'.join(rows)!r})"


def _whole_fuel(fuel: int) -> int:
    if not isinstance(fuel, int) or fuel < 0:
        raise BadInput(f"fuel is a number of steps, not {fuel!r}")
    return fuel
