"""Variable elimination: one driver applies `RULES` to an integral until none applies, and cubature takes the rest.

Before each rule, guards that the box decides are dropped. After the last, draws that share nothing are parted.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations
from typing import TypeAlias

from attrs import evolve
from flint import fmpq, fmpq_mpoly

from measures.integration.conjugacy import conjugate_kernel, polynomial_moments
from measures.integration.gaussian import gaussian_block
from measures.integration.integral import Axis, Integral
from measures.integration.polytope_rule import polynomial_on_polytope
from measures.integration.solving import intricacy, solve_for
from measures.standard.families import StandardBeta, StandardGamma
from measures.standard.laws import Scaled
from spaces.exact import intervals
from spaces.exact.assume_range import confined
from spaces.exact.deciding import rough_bounds
from spaces.exact.elementary import sqrt
from spaces.exact.graph import in_order, shape_of, symbol_of, symbols_in
from spaces.exact.intervals import Interval
from spaces.exact.number import Real, as_real, real
from spaces.exact.primitives import ABS, MAXIMUM, Primitive
from spaces.numerics.boxes import Side
from spaces.symbolic.affine import affine_form, affine_parts, is_constant
from spaces.symbolic.products import KINKS, Factor, Kind, factorise
from spaces.symbolic.rational import as_rational_functions, monomial, polynomial_in
from spaces.symbolic.signs import Guard
from tte.errors import DomainError

Term: TypeAlias = list[Integral]
"""A product of integrals that share no draw."""

Rule: TypeAlias = Callable[[Integral], list[Integral] | None]
"""Gives simpler integrals with exactly the same sum, or None if it does not apply."""

_MAX_KINKS = 3  # with more than this in one box, the box is cut first
_MAX_TERMS, _MAX_POWER = 200, 8


def eliminate(integrals: Iterable[Integral]) -> Iterator[Term]:
    """Terms with the same sum, to which no rule applies. Between steps it yields an empty list, which is no term."""
    pending = list(integrals)
    while pending:
        if (integral := _settle(pending.pop())) is not None:
            smaller = next((parts for rule in RULES if (parts := rule(integral)) is not None), None)
            pending += smaller or ()
            yield _separate(integral) if smaller is None else []


def _settle(integral: Integral) -> Integral | None:
    """The integral without the guards that are decided, repeated, or just a rational limit. None if it is empty."""
    if any(side.is_empty for side in integral.box):
        return None
    if not integral.guards:
        return integral
    margins = integral.ranges_of([guard.margin for guard in integral.guards])
    verdicts = [*map(Guard.verdict, integral.guards, margins)]
    if False in verdicts:
        return None
    guards = [guard for guard, holds in zip(integral.guards, verdicts, strict=True) if holds is None]
    algebra = as_rational_functions([guard.margin for guard in guards], integral.variables) if guards else None
    if algebra is None:
        return evolve(integral, guards=tuple(guards))
    box = list(integral.box)
    kept: dict[tuple[str, str], Guard] = {}
    for guard, (top, bottom) in zip(guards, algebra.ratios, strict=True):
        lead = top.leading_coefficient() if len(top) else fmpq(0)
        used = [place for place, degree in enumerate(top.degrees()) if degree > 0]
        if bottom.is_one() and not used:
            if not guard.verdict(Interval.around(lead)):
                return None
        elif bottom.is_one() and len(used) == top.total_degree() == 1 and (place := used[0]) < len(box):
            limit = -top(*[0] * len(top.degrees())) / lead
            box[place] = box[place].meet(Side(limit, None) if lead > 0 else Side(None, limit))
        else:
            unit = top / abs(lead)
            if (contrary := kept.get((str(-unit), str(bottom)))) is not None and (contrary.strict or guard.strict):
                return None
            if (same := kept.get(key := (str(unit), str(bottom)))) is None or not same.strict:
                kept[key] = _reduced(guard, top, bottom, algebra.generators)
    settled = evolve(integral, box=tuple(box), guards=tuple(kept.values()))
    return settled if settled.box == integral.box else _settle(settled)


def _reduced(guard: Guard, top: fmpq_mpoly, bottom: fmpq_mpoly, generators: Sequence[Real]) -> Guard:
    """The guard in lowest terms, unless that repeats a generator: intervals cannot see that 2/x - 1/x > 0."""
    if any(sum(map(bool, powers)) > 1 for part in (top, bottom) for powers in zip(*part.monoms(), strict=True)):
        return guard
    return Guard(polynomial_in(top, generators) / polynomial_in(bottom, generators), guard.strict)


def kinks_of(integral: Integral) -> list[Real]:
    """The nodes of abs, min and max, inner ones first. A table has none, unless a substitution put them there."""
    roots = [*(guard.margin for guard in integral.guards), *(f.expression for f in integral.factors if not f.columns)]
    return [as_real(node) for node in in_order(roots, is_constant) if node.operation in KINKS and node.has_variables]


def _branches(kink: Real) -> tuple[Real, Real, Real]:
    """(gap, x, y): the kink is x where gap ≥ 0, and y where gap ≤ 0."""
    x, y = as_real(kink.operands[0]), as_real(kink.operands[-1])
    return (x, x, -x) if kink.operation is ABS else (x - y if kink.operation is MAXIMUM else y - x, x, y)


def split_at_kinks(integral: Integral) -> list[Integral] | None:
    """The rule that makes abs, min or max into two integrals, each with a guard and one smooth branch."""
    kinks = kinks_of(integral)
    if not kinks:
        return None
    branches = [*map(_branches, kinks)]
    gaps = integral.ranges_of([gap for gap, _, _ in branches])
    decided = [
        (kink, x if gap.lo >= 0 else y)
        for kink, (_, x, y), gap in zip(kinks, branches, gaps, strict=True)
        if gap.lo >= 0 or gap.hi <= 0
    ]
    if decided:
        return [_replace(integral, decided)]
    if len({shape_of(kink) for kink in kinks}) > _MAX_KINKS and integral.axes:
        return None
    twins = [kink for kink in kinks if shape_of(kink) is shape_of(kinks[0])]
    gap, x, y = branches[0]
    guard = Guard(gap, strict=True)
    return [
        _replace(evolve(integral, guards=(*integral.guards, condition)), [(twin, value) for twin in twins])
        for condition, value in ((guard, x), (guard.opposite(), y))
    ]


def _replace(integral: Integral, values: list[tuple[Real, Real]]) -> Integral:
    """The integral with branches for kinks. One such as 1 / max(x, 0) may be undefined, yet ruled out by a guard."""
    try:
        return integral.substituted(values)
    except DomainError:
        return integral.substituted([(old, new if new.has_variables else _opaque(new)) for old, new in values])


def _opaque(constant: Real) -> Real:
    return Real(None, MAXIMUM, (constant, constant), constant.traits)


def unused_draw(integral: Integral) -> list[Integral] | None:
    """The rule that integrates a draw that only the guards use by its CDF. It takes the one that leaves least."""
    used = frozenset().union(*(f.variables for f in integral.factors), *(axis.parents for axis in integral.axes))
    options = []
    for place, axis in reversed([*enumerate(integral.axes)]):
        if symbol_of(axis.variable) in used or (cases := solve_for(integral, place)) is None:
            continue
        if axis.law is None and any(case.low is None or case.high is None for case in cases):
            continue
        masses = [axis.mass_between(case.low, case.high) for case in cases]
        if not any(mass.has_variables for mass in masses):
            options = [(place, cases, masses)]
            break
        if not axis.parents or not any(x is not None and x.has_variables for case in cases for x in case[1:]):
            options.append((place, cases, masses))  # a CDF that varies in both shape and argument is too slow
    if not options:
        return None
    place, cases, masses = min(options, key=lambda option: intricacy(option[1]))
    if integral.axes[place].law is not None:
        masses = [confined(mass, 0, 1) for mass in masses]
    return [
        evolve(integral.without(place), guards=case.guards, factors=integral.factors + factorise(mass))
        for case, mass in zip(cases, masses, strict=True)
    ]


def _separate(integral: Integral) -> Term:
    """An integral for each set of draws that shares nothing with the rest. The first takes the constants."""
    groups = integral.groups()
    if len(groups) < 2 or not all(guard.margin.has_variables for guard in integral.guards):
        return [integral]
    return [
        Integral(
            tuple(axis for axis in integral.axes if symbol_of(axis.variable) in group),
            tuple(
                side
                for axis, side in zip(integral.axes, integral.box, strict=True)
                if symbol_of(axis.variable) in group
            ),
            tuple(guard for guard in integral.guards if symbols_in(guard.margin) <= group),
            tuple(f for f in integral.factors if f.variables & group or (not f.variables and group is groups[0])),
        )
        for group in groups
    ]


def expand_sums(integral: Integral) -> list[Integral] | None:
    """The rule E (x + y)² = E x² + 2 E x E y + E y², where one polynomial factor is all that ties the draws."""
    for factor in integral.factors:
        if len(factor.variables) < 2 or factor.kind is not Kind.WHOLE or factor.columns:
            continue
        rest = evolve(integral, factors=tuple(other for other in integral.factors if other is not factor))
        ties = evolve(rest, guards=()) if _takes_powers(integral, factor) else rest
        if not 0 < factor.weights[0] <= _MAX_POWER or any(factor.variables <= group for group in ties.groups()):
            continue
        if len(factor.variables) == 2 and any(_may_be_a_pole(other, rest) for other in rest.factors):
            continue  # the terms might each be infinite, and cubature does well in two dimensions
        algebra = as_rational_functions([factor.expression ** Real(factor.weights[0])])
        if not algebra or algebra.divisors or any(len(symbols_in(x)) > 1 for x in algebra.generators):
            continue
        if len(factor.variables) == 2 and not all(x.is_variable or not x.has_variables for x in algebra.generators):
            continue
        if 1 < len(polynomial := algebra.ratios[0].top) <= _MAX_TERMS:
            terms = [monomial(weight, algebra.generators, powers) for powers, weight in polynomial.terms()]
            return [evolve(rest, factors=rest.factors + factorise(term)) for term in terms]
    return None


def _takes_powers(integral: Integral, factor: Factor) -> bool:
    """Whether the factor is linear in Beta and gamma draws. Their kernels take its terms in, whatever the guards."""
    laws = (axis.law for axis in integral.axes if symbol_of(axis.variable) in factor.variables)
    is_kernel = all(isinstance(law, Scaled) and isinstance(law.standard, (StandardBeta, StandardGamma)) for law in laws)
    return is_kernel and factor.weights[0] == 1 and affine_form(factor.expression) is not None


def _may_be_a_pole(factor: Factor, integral: Integral) -> bool:
    if factor.kind is Kind.EXPONENTIAL or factor.weights[0] > 0 or not factor.variables:
        return False
    return bool(factor.columns) or not integral.range_of(factor.expression).excludes_zero


def merge_normals(integral: Integral) -> list[Integral] | None:
    """The rule that standard normal draws y and z, which appear only as y + c z, act together as √(1 + c²) y."""
    parents = frozenset().union(*(axis.parents for axis in integral.axes))
    normals = [
        axis.variable
        for axis, side in zip(integral.axes, integral.box, strict=True)
        if side == (None, None) and symbol_of(axis.variable) not in parents and _is_standard_normal(axis)
    ]
    if len(normals) < 2:
        return None
    parts = affine_parts(
        [*(guard.margin for guard in integral.guards), *(f.expression for f in integral.factors)], normals
    )
    slopes = [[part[place] for part in parts] for place in range(len(normals))]
    for (y, first), (z, second) in combinations(zip(normals, slopes, strict=True), 2):
        if (ratio := _ratio(second, first)) is not None:
            merged = integral.substituted([(y, sqrt(1 + ratio**2) * y), (z, real(0))])
            return [merged.without(next(k for k, x in enumerate(integral.variables) if x is z))]
    return None


def _is_standard_normal(axis: Axis) -> bool:
    """Whether the density is a constant times exp(-x² / 2)."""
    varying = [factor for factor in axis.density if factor.variables]
    if len(varying) != 1 or (factor := varying[0]).kind is not Kind.EXPONENTIAL or factor.weights != (fmpq(-1, 2),):
        return False
    x = factor.expression
    return isinstance(x.operation, Primitive) and x.operation.exponent == 2 and x.operands[0] is axis.variable


def _ratio(xs: Sequence[Real], ys: Sequence[Real]) -> Real | None:
    """c, on proof that x = c y for every pair."""
    pivot = next((k for k, y in enumerate(ys) if intervals.absolute(rough_bounds(y)).lo > 0), None)
    if pivot is None or all(x.rational == 0 for x in xs):
        return None
    algebra = as_rational_functions([x * ys[pivot] - y * xs[pivot] for x, y in zip(xs, ys, strict=True)])
    return xs[pivot] / ys[pivot] if algebra and all(ratio.top.is_zero() for ratio in algebra.ratios) else None


RULES: Sequence[Rule] = (
    split_at_kinks,
    merge_normals,
    polynomial_on_polytope,
    unused_draw,
    conjugate_kernel,
    gaussian_block,
    expand_sums,
    polynomial_moments,
)
"""In the order in which they are tried, which is roughly that of their cost."""
