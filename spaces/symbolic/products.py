"""An integrand as a product of factors, with the factors that differ only in their data gathered into one.

A likelihood repeats one formula at every observation. Kept as that formula and a table of data, it is differentiated,
rewritten and simplified once, whatever the number of rows.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from enum import Enum
from functools import cached_property
from math import prod

from attrs import evolve, frozen
from flint import fmpq
from more_itertools import partition

from spaces.exact.elementary import exp, log
from spaces.exact.graph import Node, Symbol, depends_on, in_order, shape_of, symbol_of, symbols_in
from spaces.exact.number import Real, apply, as_real, real, substitute, variable
from spaces.exact.primitives import ABS, MAXIMUM, MINIMUM, MULTIPLY, POWER, Primitive
from spaces.exact.transcendental import EXP, LOG, LOG1P
from spaces.symbolic.affine import is_constant
from spaces.symbolic.logarithms import multiplicands, rooted, summands, weighted_sum
from spaces.symbolic.rational import vanishes
from spaces.symbolic.separation import collapse

KINKS = frozenset({ABS, MAXIMUM, MINIMUM})
_ONE = fmpq(1)


class Kind(Enum):
    WHOLE = "expression ** weight, for a whole weight"
    ROOTED = "expression ** weight, where the expression must not be negative"
    EXPONENTIAL = "exp(weight * expression)"


@frozen(eq=False)
class Column:
    """A variable that takes one constant value in each row."""

    variable: Real
    values: tuple[Real, ...]


@frozen(eq=False)
class Factor:
    """The product over the rows of what `kind` says. There is one weight for each row, and all have one sign."""

    kind: Kind
    expression: Real
    weights: tuple[fmpq, ...]
    columns: tuple[Column, ...] = ()

    @cached_property
    def common_weight(self) -> fmpq | None:
        return self.weights[0] if self.weights.count(self.weights[0]) == len(self.weights) else None

    @cached_property
    def variables(self) -> frozenset[Symbol]:
        """The variables in its expression, other than its columns."""
        return symbols_in(self.expression) - {symbol_of(column.variable) for column in self.columns}


def factorise(product: Real) -> tuple[Factor, ...]:
    """The factors of a product, with their data in tables or reduced to sufficient statistics."""
    return gathered(rows_in(product))


def rows_in(product: Real) -> tuple[Factor, ...]:
    """The factors of a product, each of one row."""
    return tuple(_split(Kind.WHOLE, product, _ONE))


def regathered(factors: Iterable[Factor]) -> tuple[Factor, ...]:
    """The same product, with the factors that are not tables factorised anew."""
    rows, tables = partition(lambda factor: factor.columns, factors)
    return (*tables, *gathered(row for f in rows for row in _split(f.kind, f.expression, f.weights[0])))


def rewritten(factors: Sequence[Factor], values: Sequence[tuple[Real, Real]]) -> tuple[Factor, ...]:
    """The factors with some subexpressions replaced, and factorised anew."""
    expressions = substitute((factor.expression for factor in factors), values)
    return regathered(evolve(factor, expression=x) for factor, x in zip(factors, expressions, strict=True))


def merged(factors: Iterable[Factor]) -> list[Factor]:
    """The factors with the powers of one base added up, so that θ⁵ θ^(-1/2) is seen to be bounded."""
    found: dict[Hashable, Factor] = {}
    for factor in factors:
        key = factor if factor.columns else (factor.kind is Kind.EXPONENTIAL, shape_of(factor.expression))
        if key in found and _may_vanish_on_a_set(factor, found[key]):
            key = factor
        if (other := found.get(key)) is not None:
            kind = factor.kind if other.kind is Kind.WHOLE else other.kind
            factor = Factor(kind, factor.expression, (factor.weights[0] + other.weights[0],))
        found[key] = factor
    return [factor for factor in found.values() if factor.weights[0] or factor.kind is Kind.ROOTED]


def rows_of(factor: Factor) -> Iterator[Factor]:
    """The factor's rows, each as a factor of its own."""
    for row, weight in enumerate(factor.weights):
        values = [(column.variable, column.values[row]) for column in factor.columns]
        yield Factor(factor.kind, substitute([factor.expression], values)[0], (weight,)) if values else factor


def _may_vanish_on_a_set(factor: Factor, twin: Factor) -> bool:
    """Whether their base may be zero on a set of positive mass, where their powers must not cancel."""
    if any(node.operation in KINKS and node.has_variables for node in in_order([factor.expression], is_constant)):
        return True
    are_opposed = factor.kind is not Kind.EXPONENTIAL and factor.weights[0] * twin.weights[0] < 0
    return are_opposed and factor.expression.has_variables and vanishes(factor.expression)


def _split(kind: Kind, expression: Real, weight: fmpq) -> Iterator[Factor]:
    """Factors of one row each."""
    if kind is Kind.EXPONENTIAL:
        for term, share in summands(expression):
            yield from _exponential(term, weight * share)
        return
    powers = multiplicands(expression) if kind is Kind.WHOLE else rooted(expression, _ONE)
    for base, exponent, is_rooted in powers:
        if base.operation is EXP:
            yield from _split(Kind.EXPONENTIAL, as_real(base.operands[0]), weight * exponent)
        elif base.operation is POWER and not is_rooted and (power := base.operands[1].rational) is not None:
            yield from _split(Kind.ROOTED, as_real(base.operands[0]), weight * exponent * power)
        elif not exponent and base.has_variables and vanishes(base):  # 0 / 0 does not cancel
            yield Factor(Kind.WHOLE, base, (-_ONE,))
        else:
            yield Factor(Kind.ROOTED if is_rooted else Kind.WHOLE, base, (weight * exponent,))


def _exponential(term: Real, weight: fmpq) -> Iterable[Factor]:
    """exp(weight * term), as a power if the term is a multiple of a logarithm."""
    if term.has_variables:
        if (base := _antilogarithm(term)) is not None:
            return _split(Kind.ROOTED, base, weight)
        if term.operation is MULTIPLY:
            for logarithm, exponent in (term.operands, term.operands[::-1]):
                if logarithm.has_variables and (base := _antilogarithm(logarithm)) is not None:
                    return [Factor(Kind.ROOTED, apply(POWER, base, as_real(exponent)), (weight,))]
    return [Factor(Kind.EXPONENTIAL, term, (weight,))]


def _antilogarithm(node: Node) -> Real | None:
    if node.operation is LOG1P:
        return 1 + as_real(node.operands[0])
    return as_real(node.operands[0]) if node.operation is LOG else None


def gathered(rows: Iterable[Factor]) -> tuple[Factor, ...]:
    """The same product, with the rows that share a formula in one table, and the constants in one factor."""
    constants: list[Factor] = []
    kinked: list[Factor] = []
    groups: dict[Hashable, list[tuple[Factor, list[Real]]]] = {}
    for row in rows:
        if not row.expression.has_variables:
            constants.append(row)
        elif row.weights[0]:
            formula, data = _read(row.expression)
            if any(step[0] in KINKS for step in formula):  # each has its own corner, to be cut at
                kinked.append(row)
            else:
                groups.setdefault((row.kind, row.weights[0] > 0, formula), []).append((row, data))
    factors = [*merged(kinked)]
    for group in groups.values():
        for factor in _collapsed(_tabulate(group)):
            (factors if factor.expression.has_variables else constants).append(factor)
    coefficient = multiplied_out(constants)
    return tuple(factors if coefficient.rational == 1 else [Factor(Kind.WHOLE, coefficient, (_ONE,)), *factors])


def _collapsed(table: Factor) -> list[Factor]:
    """The table as factors without data, if the data have sufficient statistics."""
    if table.columns and table.kind is Kind.EXPONENTIAL:
        terms = collapse(table.expression, table.weights, [(c.variable, c.values) for c in table.columns])
        return [table] if terms is None else [factor for term in terms for factor in _exponential(*term)]
    return _pooled_power(table) if len(table.columns) == 1 and table.expression.operation is POWER else [table]


def _pooled_power(table: Factor) -> list[Factor]:
    """Π (cᵢ v)^(wᵢ y) = exp(y Σ wᵢ log cᵢ) v^(y Σ wᵢ), for positive data cᵢ."""
    (column,), (base, exponent) = table.columns, map(as_real, table.expression.operands)
    (common,) = substitute([base], [(column.variable, real(1))])
    powers = [power for power in multiplicands(base) if depends_on(power.base, column.variable)]
    is_scaled = len(powers) == 1 and powers[0].base is column.variable and not depends_on(exponent, column.variable)
    if not (is_scaled and all(c.rational is not None and c.rational > 0 for c in column.values)):
        return [table]
    statistic = weighted_sum(zip(map(log, column.values), table.weights, strict=True))
    data = Factor(Kind.EXPONENTIAL, statistic * exponent, (powers[0].exponent,))
    rest = Factor(table.kind, apply(POWER, common, exponent), (sum(table.weights, fmpq(0)),))
    return [data] if common.rational == 1 else [data, rest]


def multiplied_out(factors: Iterable[Factor]) -> Real:
    """The product of factors without columns, as one expression."""
    powers, terms = [], []
    for factor in merged(row for row in factors if row.expression.rational != 1 or row.kind is Kind.EXPONENTIAL):
        if factor.kind is Kind.EXPONENTIAL:
            terms.append((factor.expression, factor.weights[0]))
        else:
            powers.append(factor.expression ** Real(factor.weights[0]))
    return prod(powers, start=real(1)) * exp(weighted_sum(terms))


def _read(expression: Real) -> tuple[tuple[tuple[Hashable, ...], ...], list[Real]]:
    """The steps of a formula, with a blank for each constant; and the constants."""
    steps: list[tuple[Hashable, ...]] = []
    data: list[Real] = []
    place: dict[int, int] = {}
    for node in in_order([expression], is_constant):
        if node.has_variables:
            place[id(node)] = len(steps)
            steps.append((node.operation or id(node), *[place.get(id(operand)) for operand in node.operands]))
            data += [as_real(operand) for operand in node.operands if not operand.has_variables]
    return tuple(steps), data


def _tabulate(group: list[tuple[Factor, list[Real]]]) -> Factor:
    """One factor for rows that share a formula."""
    first = group[0][0]
    if len(group) == 1:
        return first
    distinct: dict[Hashable, tuple[list[Real], fmpq]] = {}
    for row, data in group:
        key = tuple(shape_of(x) if x.rational is None else (int(x.rational.p), int(x.rational.q)) for x in data)
        distinct[key] = data, row.weights[0] + distinct[key][1] if key in distinct else row.weights[0]
    columns: list[Column] = []
    blanks: list[Real] = []
    for keys, values in zip(zip(*distinct), zip(*(data for data, _ in distinct.values())), strict=True):  # noqa: B905
        if len(set(keys)) > 1:
            columns.append(Column(variable(), values))
        blanks.append(columns[-1].variable if len(set(keys)) > 1 else values[0])
    weights = tuple(weight for _, weight in distinct.values())
    return Factor(first.kind, _fill(first.expression, iter(blanks)), weights, tuple(columns))


def _fill(expression: Real, blanks: Iterator[Real]) -> Real:
    image: dict[int, Real] = {}
    for node in in_order([expression], is_constant):
        if node.has_variables and isinstance(node.operation, Primitive):
            operands = [image[id(operand)] if operand.has_variables else next(blanks) for operand in node.operands]
            image[id(node)] = apply(node.operation, *operands)
        else:
            image[id(node)] = as_real(node)
    return image[id(expression)]
