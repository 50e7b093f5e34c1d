from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from measures.rules.algebra import NOT_NEGATIVE, POSITIVE, UNKNOWN, Prover
from measures.rules.symbolic_history import as_region
from spaces import log, pi, real, sqrt
from spaces.exact.number import variable
from spaces.symbolic.rational import vanishes
from tte import DomainError

X, Y, FREE = variable(), variable(), variable()
PROVER = Prover([X, Y])

expressions = st.recursive(
    st.sampled_from(["x", "y", "real(1)", "real(2)", "real(-1)"]),
    lambda inner: st.builds("({} {} {})".format, inner, st.sampled_from("+-*/"), inner),
    max_leaves=6,
)


@given(expressions)
def test_what_is_proved_holds_at_every_small_history(text):
    def at(x, y):
        return eval(text, {"x": x, "y": y, "real": real})

    try:
        number = at(X, Y)
    except DomainError:
        return
    if PROVER.is_defined([number]):
        sign = PROVER.sign(number)
        for x, y in filter(any, product(range(4), repeat=2)):
            value = at(real(x), real(y))
            assert sign == UNKNOWN or (value > 0 if sign == POSITIVE else value >= 0)


@pytest.mark.parametrize(
    ("number", "sign"),
    [
        (X + Y, POSITIVE),
        (X + Y - 1, NOT_NEGATIVE),
        (X, NOT_NEGATIVE),
        (1 - (1 + X) / (2 + X + Y), POSITIVE),
        ((4 - pi) * (1 + X), POSITIVE),
        (FREE * FREE, NOT_NEGATIVE),
        (FREE + 1, UNKNOWN),
        (10**9 - X, UNKNOWN),
    ],
)
def test_signs(number, sign):
    assert PROVER.sign(number) == sign


def test_domains():
    assert PROVER.is_defined([sqrt(X) / (X + Y)])
    assert not any(PROVER.is_defined([number]) for number in (1 / X, (X - 5) / (X - 5), sqrt(FREE), log(FREE)))


def test_identities_see_through_square_roots():
    assert vanishes(sqrt(2) * sqrt(2) * X - 2 * X)
    assert PROVER.are_equal(sqrt(X + 2) / sqrt(X + 1), sqrt(1 + 1 / (X + 1)))
    assert not PROVER.are_equal(sqrt(FREE * FREE), FREE)
    assert not PROVER.are_equal(X, X + real("1e-30"))


def test_a_predicate_is_read_as_a_region_only_if_it_is_one():
    region = as_region(lambda x: -2 * x >= 1 or 3 < x <= 4)
    assert [region(x) for x in (-1, -0.5, 0, 3, 4, 5)] == [True, True, False, False, True, False]
    assert as_region(lambda x: x * x < 2) is None
    assert as_region(lambda x: x % 2 == 0) is None
