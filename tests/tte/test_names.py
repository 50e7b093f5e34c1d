"""Names and transformers."""

from fractions import Fraction
from itertools import chain, count, islice, repeat

import pytest

from spaces import BITS, CANTOR, NATURALS, REALS, LazySequence, OpenInterval, exp, log, pi, product, real, sqrt
from tests.tte.interrupts import after_each_interrupt
from tte import Facts, InvalidName, Transformer, Undecided, budget
from tte.laws import check_transformer


def test_a_name_lists_true_facts_only_and_in_the_end_all_of_them():
    def holds(interval):
        return interval.low < Fraction(1, 3) < interval.high

    told = {REALS.decode(code) for code in islice(REALS.name(real("1/3")), 3000) if code}
    assert all(map(holds, told)) and set(filter(holds, islice(REALS.subbasis(), 200))) <= told


def test_inclusions_are_definition_1s_triples():
    assert {(1, 1, 1), (2, 2, 2), (1, 3, 1)} <= set(islice(BITS.inclusions(), 50))
    triples = [tuple(map(REALS.decode, triple)) for triple in islice(REALS.inclusions(), 2000)]
    proper = [(a, b, c) for a, b, c in triples if a.low < a.high]
    assert len(proper) > 100 and all(max(b.low, c.low) <= a.low and a.high <= min(b.high, c.high) for a, b, c in proper)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ([0, 0], "ended.* after 2 codes"),
        ([-1], "position 0 is -1"),
        ([0, 0.5], "position 1 is 0.5"),
        (map(int, ["0", "x"]), "died after 1 codes"),
        (7, "not 7"),
    ],
)
def test_a_stream_that_is_no_name_is_refused(name, message):
    with pytest.raises(InvalidName, match=message):
        REALS.point(name).enclose(1)


def test_an_ended_name_keeps_what_it_said():
    x = REALS.point([REALS.encode(OpenInterval(Fraction(0), Fraction(1)))])
    with pytest.raises(InvalidName):
        x.enclose(0.1)
    assert x.enclose(1).hi == 1


def test_silence_ends_in_undecided():
    with budget(steps=3), pytest.raises(Undecided, match="no news"):
        BITS.point(repeat(0))
    with pytest.raises(Undecided, match="too little"):
        Facts.partial([]).first()


def test_no_interrupt_loses_a_code():
    for facts in after_each_interrupt(lambda: Facts.from_name(count(1), str), lambda facts: facts.up_to(3)):
        assert facts.up_to(5) == list("12345")


def test_transformers_compose_and_report_their_use():
    identity = Transformer.lift(exp, REALS, REALS).then(Transformer.lift(log, REALS, REALS))
    assert REALS.point(identity(REALS.name(pi))).digits(12) == "3.141592653590"
    uses = [use for _, use in islice(identity.with_use(chain(repeat(0, 300), REALS.name(pi))), 40)]
    assert uses == sorted(uses) and 0 < uses[0] < uses[-1]


def test_a_transformer_outputs_no_news_while_a_discrete_input_is_late():
    late = chain(repeat(0, 20_000), NATURALS.name(6))
    output = list(islice(Transformer.lift(lambda n: n + 1, NATURALS, NATURALS)(late), 20))
    assert output[0] == 0 and NATURALS.point(chain(output, repeat(0))) == 7


@pytest.mark.parametrize(
    ("function", "source", "target"),
    [
        (lambda x: sqrt(abs(x)), REALS, REALS),
        (lambda both: both[0] * both[1], product(REALS, NATURALS), REALS),
        (lambda x: LazySequence(lambda n: x[n] ^ x[n + 1]), CANTOR, CANTOR),
    ],
)
def test_lifted_functions_obey_the_laws(function, source, target):
    check_transformer(Transformer.lift(function, source, target), source, target, computes=function, examples=5)
