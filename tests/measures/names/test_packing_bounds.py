"""Whatever true facts a ledger is told, in whatever order, it never overstates a mass and never forgets a fact."""

import math
from fractions import Fraction as F

import pytest
from hypothesis import given
from hypothesis import strategies as st

from measures import MassAbove, probability_measures
from measures.names.packing_bounds import ledger_for
from spaces import BITS, CANTOR, NATURALS, REALS, Cylinder, Open, OpenInterval, product

EIGHTHS = st.integers(0, 8).map(lambda n: F(n, 8))
INTERVALS = st.builds(OpenInterval, EIGHTHS | st.just(-math.inf), EIGHTHS | st.just(math.inf))
BIT = st.integers(0, 1)


def in_interval(interval, x):
    return interval.low < x < interval.high


def in_box(box, pair):
    return all(in_interval(side, pair[index]) for index, side in box.constraints())


def in_cylinder(cylinder, bits):
    return all(bits[index] == side for index, side in cylinder.constraints())


def exceeds(fact, chance):
    (label,) = fact.open_set.clauses[0]
    return (chance if label else 1 - chance) > fact.bound


CASES = {
    "line": (REALS, EIGHTHS, INTERVALS, in_interval),
    "naturals": (NATURALS, st.integers(0, 4), st.integers(0, 4), lambda element, x: element == x),
    "plane": (
        product(REALS, REALS),
        st.tuples(EIGHTHS, EIGHTHS),
        st.tuples(INTERVALS, INTERVALS).map(Cylinder),
        in_box,
    ),
    "cantor": (
        CANTOR,
        st.tuples(BIT, BIT, BIT),
        st.lists(BIT | st.none(), max_size=3).map(tuple).map(Cylinder),
        in_cylinder,
    ),
    "coins": (
        probability_measures(BITS),
        EIGHTHS,
        st.builds(MassAbove, BIT.map(lambda label: Open.union(BITS, [label])), EIGHTHS),
        exceeds,
    ),
}


@pytest.mark.parametrize("case", CASES)
@given(data=st.data())
def test_bounds_hold_for_a_measure_on_a_few_atoms(case, data):
    space, points, elements, holds = CASES[case]
    clauses = st.lists(st.lists(elements, min_size=1, max_size=2).map(tuple), min_size=1, max_size=2).map(tuple)
    atoms = data.draw(st.lists(points, min_size=1, max_size=4))
    *told, asked = (Open(space, each) for each in data.draw(st.lists(clauses, min_size=2, max_size=8)))

    def mass(open_set):
        inside = (any(all(holds(e, x) for e in clause) for clause in open_set.clauses) for x in atoms)
        return F(sum(inside), len(atoms))

    ledger, slack = ledger_for(space), F(1, 1000)
    for open_set in filter(mass, told):
        ledger.add(MassAbove(open_set, mass(open_set) - slack))
    assert ledger.lower(asked) <= mass(asked)
    assert ledger.packing(Open(space, ((),))).mass < 1
    for open_set in told:
        assert mass(open_set) - slack <= ledger.lower(open_set) <= mass(open_set)
