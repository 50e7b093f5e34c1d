"""Footnote 7: probabilities and integrals from lower bounds on masses alone."""

import math
from fractions import Fraction as F

import pytest

from measures import Measure, bernoulli, categorical, dirac, geometric, mixture, uniform
from measures.names.cells import SHIFT
from spaces import REALS, LowerReal, maximum, minimum, real
from tests.measures.names.support import bare, check
from theorems import distribution_of
from tte import BudgetExhausted

UNIFORM = uniform(0, 1)


class OnlyLowerMasses:
    def __init__(self, measure):
        self.space, self.lower_mass = measure.space, measure.valuation.lower_mass


def test_a_predicate_on_the_line():
    check(bare(UNIFORM).probability(lambda x: x * x < 0.25), F(1, 2), 0.05)


def test_a_predicate_on_a_product():
    pairs = bare(distribution_of(lambda tape: (tape.draw(UNIFORM), tape.draw(bernoulli(0.3)))))
    check(pairs.probability(lambda pair: pair[0] < 0.4 and pair[1] == 1), F(3, 25), 0.1)


def test_the_grid_moves_off_an_atom():
    atom = Measure(OnlyLowerMasses(mixture([(1, dirac(real(SHIFT))), (1, dirac(real(2)))])))
    check(atom.probability(lambda x: x * x < 1), F(1, 2), 1e-6)


def test_bounded_functions():
    check(bare(UNIFORM).expectation(lambda x: minimum(maximum(x, 0), 0.5)), F(3, 8), 0.05)
    check(bare(bernoulli(0.3)).mean(), F(3, 10), 1e-20)
    check(bare(categorical({0: 1, 3: 1})).expectation(lambda k: 1 / (1 + real(k) ** 2)), F(11, 20), 1e-6)


def test_a_name_does_not_bound_a_mean():
    with pytest.raises(BudgetExhausted, match="does not bound the tails"):
        bare(UNIFORM).mean().enclose(1, steps=30)
    known = bare(geometric(0.5)).mean().bounds(steps=30)
    assert F(9, 10) < known.lo <= 1 and known.hi == math.inf


def test_a_lower_semicontinuous_function_is_integrated_from_below():
    def jump(x):
        return LowerReal(lambda effort: F(real(x).at(effort).lo > F(1, 2)))

    half_atom = bare(mixture([(1, dirac(real(0.5))), (1, UNIFORM)]), space=REALS)
    assert F(1, 5) < half_atom.lower_expectation(jump).at(128) <= F(1, 4)


def test_a_function_of_a_random_measure():
    mixing = bare(distribution_of(lambda tape: bernoulli(tape.draw(UNIFORM))))
    check(mixing.expectation(lambda nu: nu.probability({1}) ** 2), F(1, 3), 0.3)
    check(mixing.probability(lambda nu: nu.mean() > 0.25), F(3, 4), 0.3)


def test_a_function_that_spells_a_whole_number_is_not_taken_for_a_constant():
    assert F(1, 64) in bare(geometric(0.5)).expectation(lambda n: int(str(n) == "5")).bounds(steps=20)
