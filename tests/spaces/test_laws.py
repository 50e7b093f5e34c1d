"""Every built-in space obeys the laws."""

from fractions import Fraction

import pytest

from spaces import (
    BITS,
    CANTOR,
    INTEGERS,
    LOWER_REALS,
    NATURALS,
    REALS,
    SIERPINSKI,
    STRINGS,
    UPPER_REALS,
    LazySequence,
    LowerReal,
    OpenSet,
    exp,
    finite,
    functions,
    less,
    open_sets,
    pi,
    product,
    sequences,
    sqrt,
)
from tte import Semidecision
from tte.laws import check_space

SEPARABLE = [
    BITS,
    finite(["only"]),
    finite(["a", 0.5, (1, 2)]),
    NATURALS,
    INTEGERS,
    STRINGS,
    SIERPINSKI,
    REALS,
    LOWER_REALS,
    UPPER_REALS,
    product(),
    product(REALS, REALS, REALS),
    product(NATURALS, product(SIERPINSKI, LOWER_REALS)),
    CANTOR,
    sequences(REALS),
    sequences(CANTOR),
]


@pytest.mark.parametrize("space", SEPARABLE, ids=repr)
def test_on_its_own_points(space):
    check_space(space, examples=5, candidates=60)


@pytest.mark.parametrize(
    ("space", "points"),
    [
        (REALS, [pi, pi - pi, sqrt(2) ** 2, -exp(30), exp(-30)]),
        (SIERPINSKI, [less(3, pi), less(pi, pi), Semidecision(lambda effort: effort > 100)]),
        (LOWER_REALS, [LowerReal(lambda effort: 1 - Fraction(1, effort)), LowerReal(Fraction)]),
        (sequences(REALS), [LazySequence(sqrt)]),
        (functions(NATURALS, NATURALS), [lambda n: n * n]),
        (functions(BITS, REALS), [lambda bit: pi * bit]),
        (functions(CANTOR, BITS), [lambda x: x[x[0]]]),
        (functions(REALS, REALS), [lambda x: x / 2]),
        (open_sets(LOWER_REALS), [OpenSet(lambda x: x.exceeds(1))]),
        (open_sets(REALS), [OpenSet(lambda x: less(x * x, 9))]),
        (open_sets(NATURALS), [OpenSet(lambda n: Semidecision.known(n % 2 == 0))]),
    ],
)
def test_on_harder_points(space, points):
    check_space(space, points, examples=len(points), candidates=30, seconds=20)
