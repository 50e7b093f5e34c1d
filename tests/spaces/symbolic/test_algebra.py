"""Affine forms, LDLᵀ and separation, held against exact evaluation at random points."""

import random
from fractions import Fraction as F

import pytest
from flint import arb, fmpq, fmpq_mat

from spaces import exp, real, sin
from spaces.exact.graph import symbol_of
from spaces.exact.number import substitute, variable
from spaces.symbolic.affine import affine_form, affine_parts, is_constant, linear_terms
from spaces.symbolic.matrices import is_negative_definite, ldl
from spaces.symbolic.separation import separate
from spaces.symbolic.signs import is_rarely_zero

X, Y, Z = variable(), variable(), variable()


def expression(draws, depth):
    if depth == 0:
        return draws.choice([X, Y, Z, real(draws.randint(1, 5))])
    a, b = expression(draws, depth - 1), expression(draws, draws.randrange(depth))
    return draws.choice([a + b, a - b, -a, a * b, a * 3, a / 7, a / (1 + Y**2), a**2])


def at_a_point(draws, *numbers):
    point = [(x, real(F(draws.randint(-99, 99), 17))) for x in (X, Y, Z)]
    return [value.rational for value in substitute(numbers, point)]


def test_terms_and_pairs_sum_to_the_expression():
    draws, affine, separated = random.Random(1), 0, 0
    for _ in range(400):
        root = expression(draws, 3)
        sums = [sum((term * weight for term, weight in linear_terms(root, is_constant)), real(0))]
        if form := affine_form(root):
            affine += 1
            sums.append(sum((form.coefficients.get(symbol_of(x), 0) * x for x in (X, Y, Z)), form.constant))
        if pairs := separate(root, [X], [Y, Z]):
            separated += 1
            sums.append(sum((phi * m for phi, m in pairs), real(0)))
        assert len(set(at_a_point(draws, root, *sums))) == 1
    assert affine > 50
    assert separated > 350


def test_what_mixes_parameters_with_data_is_not_separated():
    assert separate(exp(X * Y), [X], [Y]) is None
    assert separate(1 / (X + Y), [X], [Y]) is None


def test_affine_parts_are_the_largest():
    parts = affine_parts([exp(X + 2 * Y - 1) * sin(3 * Z)], [X, Y, Z])
    assert sorted([int(slope) for slope in part] for part in parts) == [[0, 0, 3], [1, 2, 0]]


@pytest.mark.parametrize("rank", [1, 2, 4])
def test_ldl_multiplies_back_even_if_the_matrix_is_singular(rank):
    draws = random.Random(rank)
    root = fmpq_mat(rank, 4, [draws.randint(-3, 3) for _ in range(4 * rank)])
    gram, total = root.transpose() * root, fmpq_mat(4, 4)
    for k, (pivot, slopes) in enumerate(ldl(gram.tolist())):
        row = fmpq_mat([[*[fmpq(0)] * k, 1, *slopes]])
        total += row.transpose() * row * pivot
    assert total == gram


def test_definiteness_holds_for_every_matrix_in_the_balls():
    assert is_negative_definite([[arb(-2), arb(1, 0.1)], [arb(1, 0.1), arb(-1)]])
    assert not is_negative_definite([[arb(-2), arb(1, 0.5)], [arb(1, 0.5), arb(-1)]])
    assert not is_negative_definite([[arb(0, 1), arb(1)], [arb(1), arb(-1)]])


@pytest.mark.parametrize(
    ("number", "is_proved"),
    [(sin(X) - Y, True), (X * (X - Y), True), (sin(X) - sin(X), False), (abs(X) - X, False), (X * 0, False)],
)
def test_only_a_null_set_of_zeros_is_rare(number, is_proved):
    assert is_rarely_zero(number, lambda _: None) is is_proved
