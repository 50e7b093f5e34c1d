"""The Gaussian block as a rule of elimination: all the draws b in which the logarithm of the integrand is quadratic.

Each factor exp(-w (x·b + c)² / 2) is one square. Its weight w may hold the other draws. If x and c do not, once each
draw is rescaled (in mu + tau · z, it is tau · z that is integrated), the block leaves one `GaussianIntegral`. Otherwise
it leaves a `VaryingDesign`, whose bounds are dearer.

Whatever else holds b does so through a few linear forms, which are normal given the other draws. A polynomial in them
is averaged by Stein's lemma. Any other form is written as its mean plus its deviation times a new standard normal draw.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from functools import cache, partial, reduce
from operator import sub
from typing import NamedTuple, TypeAlias

from attrs import evolve, frozen
from flint import fmpq, fmpq_mat
from more_itertools import map_reduce, partition

from measures.integration.integral import Axis, Integral, product_of
from measures.standard.families import NORMAL
from spaces import pi, sqrt
from spaces.exact.assume_range import faint_zero
from spaces.exact.deciding import rough_bounds
from spaces.exact.graph import (
    HAS_SOURCE,
    Shape,
    Symbol,
    dependents,
    depends_on,
    in_order,
    shape_of,
    symbol_of,
    symbols_in,
)
from spaces.exact.number import Real, as_real, real, substitute, variable
from spaces.exact.primitives import ADD, DIVIDE, MULTIPLY, NEGATE, SUBTRACT
from spaces.numerics.boxes import Side
from spaces.numerics.gaussian_integral import Form, GaussianIntegral, Square, deviation, no_larger
from spaces.numerics.varying_design import VaryingDesign
from spaces.symbolic.affine import is_constant, largest_linear, linear_terms
from spaces.symbolic.logarithms import Power, multiplicands
from spaces.symbolic.products import Factor, Kind, merged, multiplied_out, regathered, rows_in, rows_of
from spaces.symbolic.rational import as_rational_functions, monomial, polynomial_in
from spaces.symbolic.signs import Guard, is_rarely_zero
from tte.errors import BadInput, LimitExceeded

_MAX_WEIGHTS, _MAX_WORK, _MAX_DEGREE = 4, 2_000_000, 8
_MIN_DRAWS_TO_VARY = 4  # fewer are within the reach of plain cubature, which has more ways to bound a tail
_CHAIN = 3  # links, from which on a sum of steps is taken for a chain

_Monomial: TypeAlias = frozenset[tuple[Shape, fmpq]]
"""A product of powers of bases that are not rational, by their shapes."""

_ONE: _Monomial = frozenset()


class Improper(BadInput):
    """The integral is proved to be infinite."""


class _Monomials:
    """Numbers read as a rational times a monomial."""

    def __init__(self) -> None:
        self.bases: dict[Shape, Real] = {}

    def read(self, x: Real) -> tuple[fmpq, _Monomial]:
        return (x.rational, _ONE) if x.rational is not None else self.of_powers(multiplicands(x))

    def of_powers(self, powers: Iterable[Power]) -> tuple[fmpq, _Monomial]:
        number, exponents, pending = fmpq(1), defaultdict[Shape, fmpq](fmpq), [*powers]
        while pending:
            base, exponent, is_rooted = pending.pop()
            if base.rational is not None and exponent.q == 1 and (base.rational or exponent > 0):
                number *= base.rational ** int(exponent)
            elif not base.has_variables and not is_rooted and base.operation in (MULTIPLY, DIVIDE):
                signs = (1, 1 if base.operation is MULTIPLY else -1)
                pending += (Power(as_real(x), sign * exponent) for x, sign in zip(base.operands, signs, strict=True))
            else:
                self.bases[shape_of(base)] = base
                exponents[shape_of(base)] += exponent
        return number, frozenset(entry for entry in exponents.items() if entry[1])

    def number(self, product: _Monomial, size: Callable[[Real], Real] = lambda base: base) -> Real:
        return math.prod((size(self.bases[shape]) ** Real(power) for shape, power in product), start=real(1))

    def split(self, product: _Monomial) -> tuple[Real, _Monomial]:
        """Its constant part as a number, and the rest."""
        varying = frozenset(entry for entry in product if self.bases[entry[0]].has_variables)
        return self.number(product - varying), varying


def _times(first: _Monomial, second: _Monomial, power: int = 1) -> _Monomial:
    """first · second^power."""
    if not second:
        return first
    exponents = defaultdict[Shape, fmpq](fmpq, first)
    for shape, exponent in second:
        exponents[shape] += power * exponent
    return frozenset(entry for entry in exponents.items() if entry[1])


@frozen(eq=False)
class Conditional:
    """The normal law of a block's draws, given the other draws and the forms that have been made draws of their own."""

    integral: GaussianIntegral | VaryingDesign
    weights: Sequence[Real]
    monomials: _Monomials
    columns: Mapping[Symbol, tuple[Real, int, _Monomial]]
    """Each variable, with its index in b and the scale by which it is multiplied there."""
    recentred: Sequence[tuple[Real, Real]]
    """The substitution that writes the model's own draws in those variables."""
    draws: frozenset[Symbol]
    shocks: tuple[tuple[Form, list[Real], Real, Real], ...] = ()
    """For each such form: its slopes on the earlier shocks, and on its own, and that standard normal shock."""

    def _slopes(self, form: Form) -> list[Real]:
        slopes: list[Real] = []
        for other, theirs, own, _ in self.shocks:  # by Cauchy and Schwarz, none exceeds the form's deviation
            slopes.append(no_larger(self._covariance(form, slopes, other, theirs) / own, self._deviation(form)))
        return slopes

    def _covariance(self, form: Form, slopes: Sequence[Real], other: Form, theirs: Sequence[Real]) -> Real:
        explained = (a * b for a, b in zip(slopes, theirs, strict=False))
        return reduce(sub, explained, self.integral.covariance(form, other, self.weights))

    def _mean(self, form: Form, slopes: Sequence[Real]) -> Real:
        return sum(
            (a * shock[3] for a, shock in zip(slopes, self.shocks, strict=True)), self.integral.mean(form, self.weights)
        )

    def _deviation(self, form: Form) -> Real:
        return deviation(self.integral.covariance(form, form, self.weights))

    def _is_known(self, form: Form) -> bool:
        """Whether it is a combination of the forms that have shocks."""
        forms = [form, *(shock[0] for shock in self.shocks)]
        places = sorted(frozenset().union(*forms))
        return bool(fmpq_mat([[x.get(i, 0) for i in places] for x in forms]).rank() < len(forms))

    def applied(self, integral: Integral) -> tuple[Integral, "Conditional"]:
        """The integral's mean over this law, which has no draw of the block in it; and the law given its new draws."""
        forms: dict[Hashable, tuple[Real, Form]] = {}
        integral = self._in_forms(_changed(integral, self.recentred), forms)
        names = frozenset(symbol_of(name) for name, _ in forms.values())
        others, polynomials = map(list, partition(partial(_is_polynomial, names=names), integral.factors))
        rest, law, values = evolve(integral, factors=tuple(others)), self, []
        for name, form in forms.values():
            slopes = law._slopes(form)
            if symbol_of(name) in rest.symbols and not law._is_known(form):
                u = variable()
                own = sqrt(law._covariance(form, slopes, form, slopes)) if slopes else self._deviation(form)
                values.append((name, law._mean(form, slopes) + u * own))
                law = evolve(law, shocks=(*law.shocks, (form, slopes, own, u)))
                rest = product_of(rest, Integral((Axis(u, NORMAL),), (Side(None, None),), (), ()))
            elif symbol_of(name) in rest.symbols:
                values.append((name, law._mean(form, slopes)))
        rest = _changed(rest, values)
        if polynomials:
            rest = evolve(
                rest, factors=rest.factors + rows_in(law._average(multiplied_out(polynomials), [*forms.values()]))
            )
        return rest, law

    def _in_forms(self, integral: Integral, forms: dict[Hashable, tuple[Real, Form]]) -> Integral:
        """The integral with a variable for each linear form by which it reads the block. They go in `forms`."""
        roots = [
            *(guard.margin for guard in integral.guards),
            *(f.expression for f in integral.factors if not f.variables.isdisjoint(self.columns)),
        ]
        holding, values = dependents(roots, (x for x, _, _ in self.columns.values())), []
        for node in largest_linear(roots, holding):
            parts, value = defaultdict[_Monomial, dict[int, fmpq]](dict), real(0)
            for term, coefficient in linear_terms(node, lambda x: id(x) not in holding):
                if id(term) not in holding:
                    value += coefficient * term
                elif (found := self.monomials.read(coefficient))[0]:
                    _, index, scale = self.columns[symbol_of(term)]
                    parts[_times(found[1], scale, -1)][index] = found[0]
            for product, form in parts.items():
                unit = {index: x / form[min(form)] for index, x in form.items()}
                name, _ = forms.setdefault(frozenset(unit.items()), (variable(), unit))
                value += self.monomials.number(product) * Real(form[min(form)]) * name
            values.append((node, value))
        return _changed(integral, values)

    def _average(self, polynomial: Real, forms: Sequence[tuple[Real, Form]]) -> Real:
        """The mean of a polynomial in the forms, by E[x p] = E x · E p + Σ Cov(x, y) E ∂p/∂y."""
        forms = [(name, form) for name, form in forms if depends_on(polynomial, name)]
        algebra = as_rational_functions([polynomial], [name for name, _ in forms])
        if algebra is None:
            raise LimitExceeded("this polynomial in the draws of a Gaussian block is too large to average")
        slopes, known = [self._slopes(form) for _, form in forms], [self._is_known(form) for _, form in forms]
        mean = cache(lambda i: self._mean(forms[i][1], slopes[i]))
        spread = cache(lambda i: self._deviation(forms[i][1]))
        covariance = cache(lambda i, j: self._covariance(forms[i][1], slopes[i], forms[j][1], slopes[j]))

        @cache
        def moment(*indices: int) -> Real:
            if not indices:
                return real(1)
            i, *others = indices
            pairs = (k for k, j in enumerate(others) if not (known[i] or known[j]))
            terms = (covariance(i, others[k]) * moment(*others[:k], *others[k + 1 :]) for k in pairs)
            return sum(terms, mean(i) * moment(*others))

        (top, bottom), total = algebra.ratios[0], real(0)
        for powers, coefficient in top.terms():
            indices = [i for i, power in enumerate(powers[: len(forms)]) for _ in range(power)]
            rest = monomial(coefficient, algebra.generators[len(forms) :], powers[len(forms) :])
            size = math.prod((spread(i) for i in indices), start=faint_zero()) if indices else 0
            total += rest * (moment(*indices) + size)
        return total / polynomial_in(bottom, algebra.generators)


def _changed(integral: Integral, values: Sequence[tuple[Real, Real]]) -> Integral:
    """As `Integral.substituted`, but the factors that it does not touch stay the same objects."""
    if not values:
        return integral
    margins = substitute([guard.margin for guard in integral.guards], values)
    pairs = zip(integral.factors, substitute([f.expression for f in integral.factors], values), strict=True)
    factors = (f if x is f.expression else evolve(f, expression=x) for f, x in pairs)
    return Integral(
        integral.axes, integral.box, tuple(map(Guard, margins, (g.strict for g in integral.guards))), tuple(factors)
    )


def _is_polynomial(factor: Factor, names: frozenset[Symbol]) -> bool:
    if factor.variables.isdisjoint(names) or factor.kind is not Kind.WHOLE or factor.columns:
        return False
    if not 0 < factor.weights[0] <= _MAX_DEGREE or (algebra := as_rational_functions([factor.expression])) is None:
        return False
    holders = [k for k, x in enumerate(algebra.generators) if not names.isdisjoint(symbols_in(x))]
    is_plain = all(
        algebra.generators[k].is_variable and not any(x.degrees()[k] for x in algebra.divisors) for k in holders
    )
    return is_plain and algebra.ratios[0].top.total_degree() * factor.weights[0] <= 4 * _MAX_DEGREE


class _SquaredFactor(NamedTuple):
    """The factor exp(weight · Π rest · base²)."""

    factor: Factor
    base: Real
    rest: list[Power]


def _as_square(factor: Factor, whole_line: Set[Symbol]) -> _SquaredFactor | None:
    """Of several squared bases, it takes the one with most draws that range over the whole line."""
    if factor.kind is not Kind.EXPONENTIAL or not factor.expression.has_variables:
        return None
    powers = multiplicands(factor.expression)
    twins = map_reduce((x for x in powers if x.exponent == 1 and x.base.has_variables), lambda x: shape_of(x.base))
    for first, second in (pair for pair in twins.values() if len(pair) == 2):
        powers = [*(x for x in powers if x is not first and x is not second), first._replace(exponent=fmpq(2))]
    squared = [x for x in powers if x.exponent == 2 and x.base.has_variables and not x.is_rooted]
    if len(squared) > 1:
        squared = [max(squared, key=lambda x: (len(symbols_in(x.base) & whole_line), bool(x.base.operands)))]
    return _SquaredFactor(factor, squared[0].base, [x for x in powers if x is not squared[0]]) if squared else None


def _linear_draws(rows: Sequence[_SquaredFactor], normal: Set[Symbol]) -> set[Symbol]:
    """The variables in which every base is affine, and that are in no weight. Of two in a product, one is dropped."""
    found, dropped = set[Symbol](), set(symbols_in(*{id(x.base): x.base for row in rows for x in row.rest}.values()))
    products = []
    for node in in_order([row.base for row in rows], is_constant):
        operation = node.operation
        if operation is MULTIPLY:
            if node.operands[0].has_variables and node.operands[1].has_variables:
                products.append([*map(symbols_in, node.operands)])
        elif operation is None and node.has_variables:
            found.add(symbol_of(node))
        elif operation not in (ADD, SUBTRACT, NEGATE) and node.has_variables:
            dropped |= symbols_in(*node.operands[operation is DIVIDE :])
    uses = Counter(symbol for sides in products for side in sides for symbol in side)
    for sides in products:
        if all(side - dropped for side in sides):
            dropped |= max(sides, key=lambda side: (bool(side - normal), max(uses[x] for x in side)))
    return found - dropped


def _recentred(
    integral: Integral, rows: Sequence[_SquaredFactor], normal: Set[Symbol]
) -> tuple[Integral, list[tuple[Real, Real]]]:
    """The integral with each state x = earlier + s · z of a chain as a draw in place of z, which keeps it sparse."""
    nodes = in_order([row.base for row in rows], is_constant)
    uses, depths, links = Counter(id(x) for node in nodes for x in node.operands), dict[int, int](), []
    for node in nodes:
        depths[id(node)] = max((depths.get(id(x), 0) for x in node.operands), default=0)
        if node.operation is ADD and node.operands[0].has_variables and uses[id(step := node.operands[1])] == 1:
            pairs = (step.operands, step.operands[::-1]) if step.operation is MULTIPLY else [(real(1), step)]
            for scale, z in pairs:
                if (
                    z.is_variable
                    and symbol_of(z) in normal
                    and uses[id(z)] == 1
                    and is_rarely_zero(scale, integral.side_of)
                ):
                    depths[id(node)] += 1
                    links += [(as_real(node), as_real(scale), as_real(z))] * (depths[id(node)] >= _CHAIN)
                    break
    if len(links) < 2 or len(rows) < 2:
        return integral, []
    states = [(node, variable()) for node, _, _ in links]
    parts = iter(substitute([x for node, scale, _ in links for x in (as_real(node.operands[0]), scale)], states))
    steps = [(z, (state - next(parts)), next(parts)) for (_, _, z), (_, state) in zip(links, states, strict=True)]
    values = [*states, *((z, step / scale) for z, step, scale in steps)]
    freed = _changed(integral.freed({symbol_of(z) for z, _, _ in steps}), values)
    jacobian = math.prod((1 / _size(scale, integral) for _, _, scale in steps), start=real(1))
    axes = tuple(Axis(state, None) for _, state in states)
    return product_of(Integral(axes, (Side(None, None),) * len(axes), (), rows_in(jacobian)), freed), values


def _size(x: Real, integral: Integral) -> Real:
    return x if integral.range_of(x).lo >= 0 else abs(x)


def _is_normal(axis: Axis, side: Side) -> bool:
    """Whether the draw is normal, or flat, on the whole line."""
    varying = [factor for factor in axis.density if symbol_of(axis.variable) in factor.variables]
    return side == (None, None) and all(_as_square(factor, set()) for factor in varying)


def eliminate_block(integral: Integral) -> tuple[Integral, Conditional] | None:
    """The integral without its Gaussian block, and the block's law. None if there is none, or nothing is gained."""
    normal = {symbol_of(x.variable) for x, side in zip(integral.axes, integral.box, strict=True) if _is_normal(x, side)}
    if not normal or not any(_as_square(factor, normal) for factor in integral.factors):
        return None
    own, size = frozenset(map(symbol_of, integral.variables)), len(integral.axes)
    normal -= frozenset().union(*(axis.parents for axis in integral.axes))
    rows, integral = _rows(integral, normal)
    integral, recentred = _recentred(integral, rows, normal)
    if recentred:
        normal |= frozenset(map(symbol_of, integral.variables)) - own
        rows, integral = _rows(integral, normal)
    draws = _linear_draws(rows, normal) - frozenset().union(*(axis.parents for axis in integral.axes))
    if draws.isdisjoint(normal):
        return None
    variables = {symbol_of(x): x for x in integral.variables if symbol_of(x) in draws}
    freed = integral.freed(draws)
    priors = [row for factor in freed.factors[len(integral.factors) :] if (row := _as_square(factor, normal))]
    for is_scaled in (True, False):
        reader = _Reader(variables, integral, is_scaled)
        read = {id(row.factor) for row in (*rows, *priors) if reader.take(row)}
        if not reader.is_varying:
            break
        if size < _MIN_DRAWS_TO_VARY:
            return None
    rest = evolve(freed, factors=tuple(factor for factor in freed.factors if id(factor) not in read))
    if (found := reader.finish(rest, recentred, own - frozenset(map(symbol_of, rest.variables)))) is None:
        return None
    rest, law = found[1].applied(found[0])
    return (rest, law) if len(rest.axes) < size else None


def _rows(integral: Integral, normal: Set[Symbol]) -> tuple[list[_SquaredFactor], Integral]:
    """The squares, and the integral in which each is a factor of its own."""
    factors = [x for f in integral.factors for x in (rows_of(f) if f.columns and _as_square(f, normal) else [f])]
    return [row for factor in factors if (row := _as_square(factor, normal))], evolve(integral, factors=tuple(factors))


class _Reader:
    """Sorts squares into groups by the part of their weight that holds variables.

    If it `is_scaled`, each draw is rescaled by its first coefficient. The design `is_varying` if some still vary.
    """

    def __init__(self, variables: Mapping[Symbol, Real], integral: Integral, is_scaled: bool) -> None:
        self._variables, self._integral, self._monomials = variables, integral, _Monomials()
        self._index = {symbol: index for index, symbol in enumerate(variables)}
        self._scales: dict[int, _Monomial] = dict.fromkeys(
            [len(variables)] if is_scaled else range(len(variables) + 1), _ONE
        )
        self._groups: dict[_Monomial, list[Square]] = {_ONE: []}
        self._is_scaled, self.is_varying = is_scaled, False

    def take(self, row: _SquaredFactor) -> bool:
        """Whether the square has become part of the block."""
        if row.factor.expression.traits & HAS_SOURCE or (terms := self._terms(row.base)) is None:
            return False
        known = (_times(product, self._scales[i], -1) for i, (x, product) in terms.items() if x and i in self._scales)
        shared = next(known, _ONE) if self._is_scaled else reduce(frozenset.intersection, [*known] or [_ONE])
        scale, entries = self._monomials.split(shared)[1], {}
        for i, (x, product) in terms.items():
            own = _times(product, scale, -1)
            if x and (excess := _times(own, self._scales.setdefault(i, own), -1)):
                entries[i] = Real(x) * self._monomials.number(excess)
                self.is_varying |= entries[i].has_variables
            else:
                entries[i] = Real(x)
        number, product = self._monomials.of_powers(row.rest)
        constant, varying = self._monomials.split(_times(product, scale, 2))
        weight = Real(-2 * row.factor.weights[0] * number) * constant
        if not (weight.rational > 0 if weight.rational is not None else rough_bounds(weight).lo > 0):
            return False
        self._groups.setdefault(varying, []).append(Square(weight, entries))
        return True

    def _terms(self, base: Real) -> dict[int, tuple[fmpq, _Monomial]] | None:
        """The constant, and the coefficient of each variable of the block. None if there is no such variable."""
        holding, constant, terms = set[int](), real(0), {}
        for node in in_order([base], is_constant):
            if symbol_of(node) in self._index if node.is_variable else any(id(x) in holding for x in node.operands):
                holding.add(id(node))
        for term, coefficient in linear_terms(base, lambda node: id(node) not in holding) if holding else ():
            if id(term) in holding:
                terms[self._index[symbol_of(term)]] = self._monomials.read(coefficient)
            else:
                constant += coefficient * term
        return {len(self._index): self._monomials.read(constant)} | terms if terms else None

    def finish(
        self, rest: Integral, recentred: Sequence[tuple[Real, Real]], draws: frozenset[Symbol]
    ) -> tuple[Integral, Conditional] | None:
        """The rest times the block's integral, and the block's law."""
        monomials, size, varying = self._monomials, len(self._index), [*self._groups][1:]
        scales = [self._scales.get(index, _ONE) for index in range(size)]
        if len(varying) > _MAX_WEIGHTS:
            return None
        for shape, exponent in frozenset().union(*varying, *scales):
            base = monomials.bases[shape]
            if not is_rarely_zero(base, rest.side_of) or (exponent.q > 1 and not rest.range_of(base).lo >= 0):
                return None
        if not all(
            (power.q == 1 and power.p % 2 == 0) or rest.range_of(monomials.bases[shape]).lo >= 0
            for x in varying
            for shape, power in x
        ):
            return None
        absolute = partial(_size, integral=rest)
        jacobian = monomials.number(reduce(partial(_times, power=-1), scales, _ONE), absolute)
        factors = merged([*rest.factors, *rows_in(jacobian * (2 * pi) ** Real(fmpq(size, 2)))])
        spare = {
            shape_of(f.expression): f.weights[0] for f in factors if f.kind is not Kind.EXPONENTIAL and not f.columns
        }
        powers = []
        for weight in () if self.is_varying else varying:  # as much of its normalising constant as there is
            shapes = [(shape_of(absolute(monomials.bases[shape])), exponent) for shape, exponent in weight]
            powers.append(
                power := max(min(spare.get(shape, fmpq(0)) / exponent for shape, exponent in shapes), fmpq(0))
            )
            for (shape, exponent), (own, _) in zip(shapes, weight, strict=True):
                spare[shape] = spare.get(shape, fmpq(0)) - power * exponent
                factors += [Factor(Kind.ROOTED, absolute(monomials.bases[own]), (-power * exponent,))] * bool(power)
        groups = [*self._groups.values()]
        block = VaryingDesign(size, groups) if self.is_varying else GaussianIntegral(size, groups, powers)
        if block.work > _MAX_WORK or (deficit := block.rank_deficit()) is None:
            return None
        if deficit:
            if rest.symbols.isdisjoint(self._index) and not rest.guards:
                raise Improper(
                    f"the posterior is improper: under flat priors, nothing that is observed changes along {deficit} "
                    f"direction(s) of these {size} draws. In a regression, some columns are collinear"
                )
            return None
        weights = [*map(monomials.number, varying)]
        columns = {
            symbol: (x, self._index[symbol], scales[self._index[symbol]]) for symbol, x in self._variables.items()
        }
        factors = [f for f in merged(factors) if f.weights[0]]
        rest = evolve(rest, factors=(*factors, *rows_in(block.value(weights))))
        return rest, Conditional(block, weights, monomials, columns, recentred, draws)


def gaussian_block(integral: Integral) -> list[Integral] | None:
    """The rule."""
    if len(integral.axes) < 2 or (found := eliminate_block(integral)) is None:
        return None
    rest = found[0]
    return [evolve(rest, factors=regathered(rest.factors))]
