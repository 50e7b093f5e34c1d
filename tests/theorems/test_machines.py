from itertools import islice

import pytest

from theorems import TuringMachine
from tte import BadInput


@pytest.mark.parametrize(
    ("text", "steps", "marks"),
    [
        ("1RB1LB_1LA1RZ", 6, 4),
        ("1RB1RZ_1LB0RC_1LC1LA", 21, 5),
        ("1RB1LB_1LA0LC_1RZ1LD_1RD0RA", 107, 13),
        ("1RB2LB1RZ_2LA2RB1LB", 38, 9),
        ("1RB1LB_1LA---", 6, 4),
        (" 1RB1LB_1LA1RH\n", 6, 4),
    ],
)
def test_busy_beavers_take_their_known_times(text, steps, marks):
    machine = TuringMachine.parse(text)
    assert (machine.halting_time(steps), machine.halting_time(steps - 1)) == (steps, None)
    *_, last = machine.steps()
    assert sum(map(bool, last.cells.values())) == marks


@pytest.mark.parametrize(
    ("text", "position"),
    [
        ("", 0),
        ("1RB1XB_1LA1RZ", 3),
        ("1RB1LB_1LA", 10),
        ("1RB1LC_1LA1RZ", 5),
        ("1RB2LB_1LA1RZ", 3),
        ("1RA1RA_1RA1RA1", 13),
    ],
)
def test_malformed_text_is_told_where(text, position):
    with pytest.raises(BadInput, match=f"position {position}:"):
        TuringMachine.parse(text)


def test_the_enumeration_lists_each_small_machine_once():
    one_state, one_state_three_symbols, two_states = 8**2, 12**3, 12**4
    machines = list(islice(TuringMachine.all(), one_state + one_state_three_symbols + two_states))
    assert len(set(machines)) == len(machines)
    assert TuringMachine.parse("1RB1LB_1LA1RZ") in machines
    assert max(machine.halting_time(10) or 0 for machine in machines[-two_states:]) == 6
    assert all(eval(repr(machine)) == machine for machine in machines[::500])


@pytest.mark.parametrize("fuel", [0, 1, 7, 8, 1000])
def test_a_machine_outlasts_any_fuel_and_then_halts(fuel):
    assert fuel < TuringMachine.outlasting(fuel).halting_time(20 * fuel + 20)
    assert len(TuringMachine.outlasting(10**30).table) < 110
