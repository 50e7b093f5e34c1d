"""Completing the square: Σ wᵢ g ℓᵢ², over any number of linear forms ℓᵢ in d variables, as g (S + d squares).

A normal likelihood then costs the same for any amount of data, and its residual sum of squares S is in plain sight,
which intervals need in order to bound it as σ → 0, and far out along a valley.
"""

import math
from collections.abc import Hashable, Sequence

from flint import fmpq

from measures.integration.cubature.collapsing import collapse
from measures.integration.linear import affine_form
from spaces import Real, real
from spaces.exact.graph import shape_of
from spaces.exact.logarithms import Power, Weighted, multiplicands, weighted_sum
from spaces.exact.number import variable


def complete_squares(terms: Sequence[Weighted], variables: Sequence[Real]) -> list[Weighted]:
    """Terms with the same sum."""
    others: list[Weighted] = []
    groups: dict[Hashable, tuple[list[Power], list[tuple[fmpq, list[fmpq]]]]] = {}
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
        groups.setdefault(key, (rest, []))[1].append((weight, form))
    for rest, squares in groups.values():
        factor = math.prod((power.base ** Real(power.exponent) for power in rest), start=real(1))
        diagonal = _diagonalise(squares, [*variables, real(1)])
        others += [(factor * weighted_sum(diagonal), fmpq(1))] if rest else diagonal
    return others


def _form(power: Power, variables: Sequence[Real]) -> list[fmpq] | None:
    """The coefficients of the base and then its constant, if it is linear and they are rational."""
    form = affine_form(power.base) if power.base.has_variables and not power.is_rooted else None
    if form is None or not form.coefficients.keys() <= set(map(id, variables)):
        return None
    entries = [*(form.coefficients.get(id(x), real(0)).rational for x in variables), form.constant.rational]
    rationals = [entry for entry in entries if entry is not None]
    return rationals if len(rationals) == len(entries) else None


def _diagonalise(squares: Sequence[tuple[fmpq, list[fmpq]]], basis: Sequence[Real]) -> list[Weighted]:
    weights, forms = zip(*squares, strict=True)
    columns = [(variable(), [*map(Real, column)]) for column in zip(*forms, strict=True)]
    template = sum((name * x for (name, _), x in zip(columns, basis, strict=True)), real(0)) ** 2
    collapsed = collapse(template, weights, columns)
    return collapsed or [(weighted_sum(zip(basis, form, strict=True)) ** 2, weight) for weight, form in squares]
