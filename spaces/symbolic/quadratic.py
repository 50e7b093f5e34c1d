"""Completing the square: Σ wᵢ g ℓᵢ², over any number of linear forms ℓᵢ in d variables, as g (S + d squares).

A normal likelihood then costs the same for any amount of data, and its residual sum of squares S is in plain sight,
which intervals need in order to bound it as σ → 0, and far out along a valley.
"""

import math
from collections.abc import Hashable, Sequence
from functools import partial
from operator import gt, mul
from typing import NamedTuple

from attrs import evolve
from flint import fmpq

from spaces.exact.graph import shape_of, symbol_of
from spaces.exact.intervals import WHOLE_LINE
from spaces.exact.number import Real, as_real, real, substitute, variable
from spaces.symbolic.affine import affine_form
from spaces.symbolic.logarithms import Power, Weighted, multiplicands, weighted_sum
from spaces.symbolic.matrices import ldl
from spaces.symbolic.reparametrisation import Chart
from spaces.symbolic.separation import collapse
from tte.budget import attempt

_EFFORT_TO_SIGN = 4096


class _SumOfSquares(NamedTuple):
    factor: list[Power]
    squares: list[tuple[fmpq, list[fmpq]]]
    """Weights of one sign, and linear forms."""


def complete_squares(terms: Sequence[Weighted], variables: Sequence[Real]) -> list[Weighted]:
    """Terms with the same sum, in which each set of squares with a common factor is diagonal."""
    groups, others = _sort_out(terms, variables)
    others = _align_irrational(others, variables) if len(variables) > 1 else others
    for rest, squares in groups:
        factor = math.prod((power.base ** Real(power.exponent) for power in rest), start=real(1))
        diagonal = _diagonalise(squares, [*variables, real(1)])
        others += [(factor * weighted_sum(diagonal), fmpq(1))] if rest else diagonal
    return others


def straightened(chart: Chart, terms: Sequence[Weighted]) -> Chart:
    """The chart, sheared along its unbounded axes so that a regression's valley follows an axis. Volumes stay."""
    axes = [axis for axis, side in enumerate(chart.domain) if side == WHOLE_LINE]
    groups = _sort_out(terms, chart.coordinates)[0] if len(axes) > 1 else []
    if not groups:
        return chart
    squares = [(weight, [form[axis] for axis in axes]) for weight, form in max((g.squares for g in groups), key=len)]
    basis, places = [chart.coordinates[axis] for axis in axes], chart.places
    for square, _ in _diagonalise(squares, basis):
        form = affine_form(as_real(square.operands[0])) if square.operands else None
        first = next((u for u in basis if form and symbol_of(u) in form.coefficients), None)
        if form and first is not None and form.coefficients[symbol_of(first)].rational == 1:
            places = substitute(places, [(first, 2 * first - as_real(square.operands[0]))])
    return evolve(chart, places=places)


def _align_irrational(terms: list[Weighted], variables: Sequence[Real]) -> list[Weighted]:
    """The terms with d independent squares made diagonal, as for a normal density with irrational parameters."""
    rows, weights, others = [], [], []
    for term, weight in terms:
        powers = multiplicands(term) if term.has_variables and weight < 0 else []
        varying = [power for power in powers if power.base.has_variables]
        form = affine_form(varying[0].base) if len(varying) == 1 and varying[0].exponent == 2 else None
        if form is None or varying[0].is_rooted:
            others.append((term, weight))
            continue
        constants = (power.base ** Real(power.exponent) for power in powers if not power.base.has_variables)
        weights.append(math.prod(constants, start=Real(-weight)))
        rows.append([*(form.coefficients.get(symbol_of(x), real(0)) for x in variables), form.constant])
    if len(rows) != len(variables):
        return terms
    basis, pairs = [*variables, real(1)], list(zip(weights, rows, strict=True))
    gram = [
        [sum((w * row[i] * row[j] for w, row in pairs), real(0)) for j in range(len(basis))] for i in range(len(rows))
    ]
    for k, (pivot, slopes) in enumerate(ldl(gram)):
        if not attempt(_EFFORT_TO_SIGN, partial(gt, pivot, 0)):
            return terms
        others.append((pivot * sum(map(mul, slopes, basis[k + 1 :]), basis[k]) ** 2, fmpq(-1)))
    return others


def _sort_out(terms: Sequence[Weighted], variables: Sequence[Real]) -> tuple[list[_SumOfSquares], list[Weighted]]:
    """The squares, by their common factor; and the other terms."""
    others: list[Weighted] = []
    groups: dict[Hashable, _SumOfSquares] = {}
    for term, weight in terms:
        powers = multiplicands(term) if term.has_variables and weight else []
        squared = [(form, power) for power in powers if power.exponent == 2 and (form := _form(power, variables))]
        if not squared:
            others.append((term, weight))
            continue
        form, chosen = max(squared, key=lambda pair: sum(map(bool, pair[0])))
        rest = []
        for power in powers:
            if power.base.rational is not None and power.exponent.q == 1:
                weight = weight * power.base.rational ** int(power.exponent)
            elif power is not chosen:
                rest.append(power)
        key = weight > 0, *sorted((id(shape_of(power.base)), str(power.exponent)) for power in rest)
        groups.setdefault(key, _SumOfSquares(rest, [])).squares.append((weight, form))
    return list(groups.values()), others


def _form(power: Power, variables: Sequence[Real]) -> list[fmpq] | None:
    """The coefficients of the base and then its constant, if it is linear and they are rational."""
    form = affine_form(power.base) if power.base.has_variables and not power.is_rooted else None
    if form is None or not form.coefficients.keys() <= set(map(symbol_of, variables)):
        return None
    entries = [*(form.coefficients.get(symbol_of(x), real(0)).rational for x in variables), form.constant.rational]
    rationals = [entry for entry in entries if entry is not None]
    return rationals if len(rationals) == len(entries) else None


def _diagonalise(squares: Sequence[tuple[fmpq, list[fmpq]]], basis: Sequence[Real]) -> list[Weighted]:
    weights, forms = zip(*squares, strict=True)
    columns = [(variable(), [*map(Real, column)]) for column in zip(*forms, strict=True)]
    template = sum((name * x for (name, _), x in zip(columns, basis, strict=True)), real(0)) ** 2
    collapsed = collapse(template, weights, columns)
    return collapsed or [(weighted_sum(zip(basis, form, strict=True)) ** 2, weight) for weight, form in squares]
