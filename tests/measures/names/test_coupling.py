"""The coupling behind Lemma 3 on spaces without cells, against exact laws on three copies of Sierpiński space."""

from collections import Counter
from fractions import Fraction as F
from itertools import islice
from itertools import product as all_tuples

from hypothesis import given, settings
from hypothesis import strategies as st
from more_itertools import consume

from measures.names.coupling import Coupling
from spaces import SIERPINSKI, product

POINTS = list(all_tuples((False, True), repeat=3))


def least_point(clause):
    return tuple(any(cylinder.side(axis) for cylinder in clause) for axis in range(3))


@settings(max_examples=4)
@given(st.lists(st.integers(0, 4), min_size=8, max_size=8).filter(any))
def test_the_moves_tend_to_the_law(weights):
    law = {point: F(weight, sum(weights)) for point, weight in zip(POINTS, weights, strict=True)}

    def weigh(open_set, effort):
        corners = [least_point(clause) for clause in open_set.clauses]
        yield
        return sum(mass for x, mass in law.items() if any(all(map(bool.__le__, corner, x)) for corner in corners))

    coupling = Coupling(product(SIERPINSKI, SIERPINSKI, SIERPINSKI), weigh)
    consume(islice(coupling.grow(), 8000))
    shares = Counter({(): F(1)})
    for move in coupling.moves:
        moved = shares[move.source] * move.chance
        shares.update({move.source: -moved, move.target: moved})
    for point in POINTS:
        assert abs(sum(share for clause, share in shares.items() if least_point(clause) == point) - law[point]) < 0.1
