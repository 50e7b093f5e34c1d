from fractions import Fraction as F
from itertools import islice

import mpmath
import pytest

from measures import Tape, bayes, normal, probability_measures, random_variables
from spaces import BITS, CANTOR, REALS, LazySequence, product
from theorems import (
    TuringMachine,
    conditional_from_halting_times,
    conditional_from_simulation,
    disguised_coin,
    distribution_of,
    halting_gadget,
    halting_reduction,
    halting_verdicts,
)
from tte import BadInput, LimitExceeded, Transformer

LOOPS, AT_1, AT_6, AT_21 = map(TuringMachine.parse, ("1RA1RA", "1RZ1RZ", "1RB1LB_1LA1RZ", "1RB1RZ_1LB0RC_1LC1LA"))


def in_window(sampler, bits):
    """The law of the first coordinate, given the first bits of η = 0.010101…"""
    low = F(2**bits // 3, 2**bits)
    return distribution_of(sampler).given(lambda v: low < v[1] < low + F(1, 2**bits)).map(lambda v: v[0])


@pytest.mark.parametrize(
    ("index", "bits", "ratio"), [(1, 70, 1), (2, 6, 1), (2, 7, F(4, 3)), (3, 21, 1), (3, 22, F(2, 3))]
)
def test_the_ratio_is_flat_until_the_machine_halts(index, bits, ratio):
    n = in_window(halting_gadget([LOOPS, AT_6, AT_21]), bits)
    assert ratio in (2**index * n.probability({index}) / n.probability({0})).enclose(width=1e-2)


def test_the_gadget_over_all_machines():
    assert TuringMachine.numbered(1).halting_time(1) == 1
    n = in_window(halting_gadget(), 2)
    assert F(2, 3) in (2 * n.probability({1}) / n.probability({0})).enclose(width=1e-2)


def test_the_papers_pair_lies_in_the_unit_square():
    law = distribution_of(halting_gadget([AT_1, LOOPS]).pair)
    assert F(1, 4) in law.probability(lambda v: v[0] == 0.5).enclose(width=1e-9)
    assert 1 in law.probability(lambda v: 0 <= v[0] <= 1 and -0.001 < v[1] < 1.001).enclose(width=1e-9)
    # Digit 2 is biased when N = 1, which moves the mean of η by (1/3 - 1/2) / 4.
    assert F(1, 2) - F(1, 96) in law.expectation(lambda v: v[1]).enclose(width=1e-2)


class Counted(TuringMachine):
    taken = 0

    def steps(self):
        for configuration in super().steps():
            Counted.taken += 1
            yield configuration


@pytest.mark.parametrize("machine", [LOOPS, AT_6])
def test_each_digit_reads_finitely_many_bits_and_steps(machine):
    gadget = halting_gadget([Counted(machine.table)])
    seed = next(seed for seed in range(100) if gadget(Tape(seed))[0] == 1)
    tape = Tape(seed)
    _, eta = gadget(tape)
    Counted.taken = 0
    for digits in (10, 40, 300):
        eta.enclose(width=F(1, 2**digits))
        assert 0 < Counted.taken <= digits + 1
        assert digits - 1 <= tape.bits_read <= digits + 40
    again = REALS.point(code for code in REALS.name(gadget(Tape(seed))[1]))
    assert eta.enclose(width=1e-80) in again.enclose(width=1e-20)


@pytest.mark.parametrize("seed", range(5))
def test_the_true_conditional_decides_halting(seed):
    times = [None, 6, 107, None, 1, 21]
    verdicts = halting_verdicts(conditional_from_halting_times(times), Tape(seed))
    assert list(verdicts[1:9]) == [time is not None for time in (*times, None, None)]


def test_the_claimed_conditional_is_the_gadgets_own():
    law = in_window(halting_gadget([AT_1, LOOPS, AT_6]).pair, 8)
    claimed = conditional_from_halting_times([1, None, 6])(F(1, 3))
    for n in range(5):
        assert claimed.probability({F(1, 2**n)}).enclose(1e-9) in law.probability({F(1, 2**n)}).enclose(1e-4)


@pytest.mark.parametrize("fuel", [3, 50, 2000])
def test_a_conditioner_that_only_simulates_is_wrong_on_a_later_halter(fuel):
    late = TuringMachine.outlasting(fuel)
    verdicts = halting_verdicts(conditional_from_simulation([AT_1, LOOPS, late], fuel), Tape(0))
    assert list(verdicts[1:4]) == [1, 0, 0]
    assert late.halting_time(20 * fuel) is not None


def test_the_reduction_on_streams_of_integers():
    version = Transformer.lift(conditional_from_halting_times([3, None]), REALS, probability_measures(REALS))
    tape = Tape(2)
    bits = CANTOR.name(LazySequence(lambda i: tape.part(i).bit()))
    verdicts = CANTOR.point(code for code in halting_reduction(version)(bits))
    assert list(verdicts[:3]) == [0, 1, 0]


def test_footnote_10_a_disguise_looks_the_same_for_as_long_as_one_looks():
    late = TuringMachine.outlasting(8)
    time = late.halting_time(1000)
    for machine, bits, chance in ((LOOPS, time + 1, F(1, 2)), (late, time, F(1, 2)), (late, time + 1, time % 2)):
        assert chance in in_window(disguised_coin(machine), bits).probability({1}).enclose(width=1e-2)
    variables = random_variables(product(BITS, REALS))
    looping, halting = (variables.name(disguised_coin(m)) for m in (LOOPS, TuringMachine.outlasting(10**6)))
    prefix = list(islice(looping, 200))
    assert prefix == list(islice(halting, 200))
    assert sum(map(bool, prefix)) > 10


def test_smooth_noise_makes_the_posterior_computable():
    def quarters(*densities):
        edges = [mpmath.ncdf(mpmath.mpf(k) / 4, 0.1, 0.25) for k in range(5)]
        return sum(density * (edges[k + 1] - edges[k]) for k, density in enumerate(densities))

    marked, fair = quarters(*[mpmath.mpf(k) / 3 for k in (4, 2, 4, 2)]), quarters(1, 1, 1, 1)
    post = bayes(distribution_of(halting_gadget([AT_1])), lambda v: normal(v[1], 0.25), [0.1])
    assert str(marked / (marked + 3 * fair)) in post.probability(lambda v: v[0] == 1).enclose(width=1e-2)


def test_bad_families_are_refused():
    with pytest.raises(BadInput, match="1RA1RA"):
        halting_gadget(["1RA1RA"])
    with pytest.raises(LimitExceeded):
        halting_gadget(TuringMachine.all())
    with pytest.raises(BadInput, match="-1"):
        conditional_from_halting_times([-1])
