"""What the laws do not show: laziness, contradictions, and the operations of each space."""

import math
from fractions import Fraction
from itertools import chain, count, cycle, islice, repeat

import pytest

from spaces import (
    BITS,
    CANTOR,
    INTEGERS,
    LOWER_REALS,
    NATURALS,
    REALS,
    STRINGS,
    Cylinder,
    LazySequence,
    LowerReal,
    OpenInterval,
    OpenSet,
    UpperReal,
    curry,
    e,
    evaluate,
    finite,
    functions,
    less,
    limit,
    log,
    open_sets,
    pi,
    product,
    rapid_cauchy,
    real,
    sequences,
    sin,
    sqrt,
    squeeze,
    uncurry,
)
from spaces.exact.intervals import UNIT
from spaces.exact.number import somewhere_in
from spaces.function_spaces import MapsInto
from spaces.inference import infer_space
from tte import BadInput, BudgetExhausted, Facts, InvalidName, Transformer, Undecided


def renamed(space, point):
    return space.point(code for code in space.name(point))


def interval(low, high):
    return OpenInterval(Fraction(low), Fraction(high))


@pytest.mark.parametrize(
    ("space", "first", "second", "read"),
    [
        (BITS, 0, 1, lambda x: x),
        (STRINGS, "cat", "dog", lambda x: x),
        (REALS, pi, e, lambda x: x.enclose(1e-9)),
        (product(BITS, REALS), (0, pi), (1, pi), lambda x: x[1].enclose(1e-9)),
        (CANTOR, LazySequence(lambda n: 0), LazySequence(lambda n: int(n == 1)), lambda x: x[30]),
        (functions(BITS, REALS), lambda bit: pi, lambda bit: e, lambda f: f(0).enclose(1e-9)),
    ],
)
def test_two_names_shuffled_together_contradict_each_other(space, first, second, read):
    with pytest.raises(InvalidName, match="contradicts itself"):
        read(space.point(chain.from_iterable(zip(space.name(first), space.name(second), strict=True))))


@pytest.mark.parametrize(
    ("space", "point"), [(BITS, 2), (NATURALS, -1), (STRINGS, 1), (CANTOR, [0]), (product(BITS), 0)]
)
def test_a_point_of_another_space_has_no_name(space, point):
    with pytest.raises(BadInput):
        next(space.name(point))


@pytest.mark.parametrize(
    "bad", [lambda: finite([]), lambda: finite([None]), lambda: sequences(int), lambda: product(1)]
)
def test_bad_spaces_are_refused(bad):
    with pytest.raises(BadInput):
        bad()


def test_a_sequence_computes_each_term_once_and_only_when_read(capsys):
    x = LazySequence(lambda n: print(n) or n / 2)
    assert (x[4], x[real(4)], x[1:3], capsys.readouterr().out.split()) == (2, 2, (0.5, 1), ["4", "1", "2"])
    for index in (-1, slice(2, None)):
        with pytest.raises(BadInput):
            x[index]


def test_an_unknown_coordinate_is_undecided_only_when_read():
    x = CANTOR.rebuild(Facts.partial([Cylinder((None, 1))]))
    assert x[1] == 1 and list(CANTOR.describe(x, 3)) == [Cylinder((None, 1, None))]
    with pytest.raises(Undecided):
        x[0]
    silent_on_the_first = CANTOR.point(repeat(CANTOR.encode(Cylinder((None, 1)))))
    assert silent_on_the_first[1] == 1 and not CANTOR.contains(Cylinder((0,)), silent_on_the_first).holds_at(4)


def test_a_sequence_of_reals_is_rebuilt_far_and_fine():
    assert renamed(sequences(REALS), LazySequence(sqrt))[9].digits(10) == "3.0000000000"


def test_cylinder_inclusion_knows_empty_and_whole_sides():
    plane, whole = product(REALS, REALS), OpenInterval(-math.inf, math.inf)
    assert plane.includes(Cylinder((whole, interval(0, 2))), Cylinder((None, interval(0, 1))))
    assert plane.includes(Cylinder((interval(5, 6),)), Cylinder((None, interval(1, 0))))
    assert not plane.includes(Cylinder((interval(5, 6),)), Cylinder((None, interval(0, 1))))


def test_inference_never_concludes_that_a_space_is_finite():
    bits = LazySequence(lambda n: n % 2)
    assert infer_space([(0, "a", bits), (pi, "b", bits)]) == product(REALS, STRINGS, sequences(INTEGERS))
    assert infer_space([LazySequence(lambda n: 1 // 0, BITS)]) == CANTOR
    for values in ([], [1, "a"], [(1,), (1, 2)]):
        with pytest.raises(BadInput, match="space="):
            infer_space(values)


def test_a_rebuilt_function_converges_where_it_is_defined_and_continuous():
    space = functions(REALS, REALS)
    assert 1 in renamed(space, log)(e).enclose(0.1)
    step = renamed(space, lambda x: real(1 if x > 0 else 0))
    assert 1 in step(real(1)).enclose(0.1)
    with pytest.raises(BudgetExhausted) as caught:
        step(real(0)).enclose(0.5, steps=5)
    assert 0 in caught.value.best


def test_a_compact_domain_is_split_until_the_claim_is_proved():
    space, hump = functions(REALS, REALS), lambda x: x * (1 - x)
    assert space.contains(MapsInto((interval(0, 1),), interval(-1, "0.3")), hump).wait(steps=10)
    assert not space.contains(MapsInto((interval(0, 1),), interval(-1, "0.24")), hump).holds_at(512)


def test_evaluation_and_currying_are_computable():
    pairs = product(functions(REALS, REALS), REALS)
    value = REALS.point(Transformer.lift(evaluate, pairs, REALS)(pairs.name((sin, pi / 6))))
    assert 0.5 in value.enclose(0.2)
    flat, nested = functions(product(BITS, NATURALS), NATURALS), functions(BITS, functions(NATURALS, NATURALS))
    curried = Transformer.lift(curry, flat, nested)
    assert nested.point(curried(flat.name(lambda both: 10 * both[0] + both[1])))(1)(2) == 12
    assert uncurry(renamed(nested, lambda a: lambda b: a + 2 * b))((1, 1)) == 3


def test_open_sets_form_a_lattice_and_have_names():
    positive = OpenSet.union(lambda n: OpenSet(lambda x: less(Fraction(1, n + 1), x)))
    small = positive.preimage(lambda x: 1 - x)
    assert (positive | small).contains(real(0)).wait() and not (positive & small).contains(real(0)).holds_at(64)
    unit = renamed(open_sets(REALS), OpenSet(lambda x: less(0, x) & less(x, 1)))
    assert unit.contains(pi / 4).wait() and not unit.contains(real(1)).holds_at(128)


def test_one_sided_arithmetic_keeps_to_its_side():
    one = LowerReal(lambda effort: 1 - Fraction(1, effort) if effort > 2 else -math.inf)
    two = UpperReal.infimum(lambda n: 2 + Fraction(1, n + 1))
    for lower, value in (
        (one + one, 2),
        (one * sqrt(4) - two, 0),
        (3 - two, 1),
        (one.minimum(0.5).maximum(-two), 0.5),
        (-(two - one), -1),
        (LowerReal.supremum(lambda n: one * Fraction(n + 1, n + 2)), 1),
        (one * (sqrt(2) ** 2), 2),
    ):
        bounds = lower.bounds(steps=8)
        assert value - 0.05 < bounds.lo <= value and bounds.hi == math.inf
    assert one.exceeds(0.99).wait() and two.is_below(2.1).wait() and not one.exceeds(1).holds_at(999)
    assert 2 in squeeze(one + 1, two).enclose(0.05)
    assert repr(UpperReal(lambda effort: Fraction(1, effort))) == "UpperReal([-inf, 0.015625])"


def test_what_is_not_computable_is_left_out():
    lower = LowerReal.of(1)
    for misuse in (lambda: lower + -lower, lambda: lower * lower, lambda: lower < 2, lambda: 1 / lower):
        with pytest.raises(TypeError):
            misuse()
    for misuse in (lambda: lower * -1, lambda: lower - lower, lambda: LowerReal(lambda effort: 0.5).at(1)):
        with pytest.raises(BadInput):
            misuse()


def test_rapid_cauchy_sequences_convert_to_and_from_names():
    terms = list(islice(rapid_cauchy(renamed(REALS, real("2/7"))), 70))
    assert all(abs(q - Fraction(2, 7)) < Fraction(1, 2**k) for k, q in enumerate(terms, 1))
    assert renamed(REALS, limit(rapid_cauchy(pi))).digits(15) == "3.141592653589793"


def test_limits_of_reals_and_with_any_rate():
    assert limit(lambda k: 2 ** (k + 1) * sin(pi / 2 ** (k + 1))).digits(200) == pi.digits(200)
    assert 1 in (limit(lambda k: (1 + real(1) / k) ** k, lambda k: real(3) / k) / e).enclose(1e-12)
    assert 0 in limit(lambda k: limit(lambda j: Fraction(1, 2**k) + Fraction(1, 2**j))).enclose(1e-20)


@pytest.mark.parametrize(
    ("terms", "message"), [([1, 1], "ended"), (cycle([0, 1]), "contradict"), (count(), "contradict")]
)
def test_a_sequence_that_breaks_its_promise_is_refused(terms, message):
    with pytest.raises(InvalidName, match=message):
        limit(terms).enclose(1e-9)


def test_a_function_that_swallows_undecided_tells_no_falsehood():
    def step(x):
        try:
            return real(1 if x > 0 else 0)
        except Exception:
            return real(7)

    space = functions(REALS, REALS)
    assert 1 in space.point(space.name(step))(real(0.5)).enclose(0.1)
    late = chain(repeat(0, 20_000), REALS.name(real(0.5)))
    assert 1 in REALS.point(Transformer.lift(step, REALS, REALS)(late)).enclose(0.1)


def test_floor_has_a_name():
    space = functions(REALS, INTEGERS)
    assert space.point(space.name(math.floor))(sqrt(2)) == 1


def test_a_finite_float_in_a_fact_is_not_infinite():
    assert REALS.decode(REALS.encode(OpenInterval(0.1, 2))) == OpenInterval(Fraction(1, 10), Fraction(2))
    assert not REALS.contains(OpenInterval(0.5, 1.5), real(7)).holds_at(9)
    assert not LOWER_REALS.contains(9.5, LowerReal.of(7)).holds_at(9)
    assert LOWER_REALS.decode(LOWER_REALS.encode(9.5)) == Fraction(19, 2)
    with pytest.raises(BadInput, match="finite"):
        OpenInterval(math.inf, math.inf)


def test_a_limit_whose_terms_stall_does_not_race_ahead(capsys):
    vague = somewhere_in(UNIT)
    x = limit(lambda k: print(k) or vague, lambda k: Fraction(1, 2 ** min(k, 999)))
    with pytest.raises(BudgetExhausted):
        x.enclose(0.1, steps=200)
    assert 10 < max(map(int, capsys.readouterr().out.split())) < 1000


def test_a_functional_has_a_name_though_some_sets_of_functions_are_empty():
    space = functions(functions(REALS, REALS), REALS)
    assert 0 in space.point(space.name(lambda f: f(real(0))))(sin).bounds(steps=10)


def test_a_limit_on_a_partial_point_keeps_what_it_has_learnt():
    def binary(bits):
        return limit(lambda k: sum(Fraction(bits[i], 2 << i) for i in range(k)))

    space = functions(CANTOR, REALS)
    assert "1/3" in space.point(space.name(binary))(LazySequence(lambda n: n % 2)).enclose(0.3, steps=2000)
