"""Changes of variable that make the integrand smooth on a whole box."""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

from attrs import evolve
from flint import fmpq

from measures.integration.integral import Axis, Integral
from measures.integration.solving import Case, intricacy, solve_for
from spaces.exact.assume_range import confined
from spaces.exact.graph import symbol_of
from spaces.exact.number import Real, variable
from spaces.numerics.boxes import Side
from spaces.symbolic.products import Factor, Kind, factorise, merged
from spaces.symbolic.rational import as_rational_functions

_MAX_DEGREE = 2000


def straighten(integral: Integral) -> list[Integral] | None:
    """The integral over a bounded box, with the guards on a draw y traded for limits: y = low + (high - low) u."""
    shared = {place for g in integral.guards if len(places := integral.places_in(g.margin)) > 1 for place in places}
    options = [(k, cases) for k in sorted(shared, reverse=True) if (cases := solve_for(integral, k)) is not None]
    if not options:
        return None
    place, cases = min(options, key=lambda option: intricacy(option[1]))
    return [_stretch(integral, place, case) for case in cases]


def _stretch(integral: Integral, place: int, case: Case) -> Integral:
    assert case.low is not None and case.high is not None
    u, length = variable(), case.high - case.low
    start, end = map(Real, integral.box[place].ends())
    y, jacobian = confined(case.low + length * u, start, end), confined(length, 0, end - start)
    return _change(_unweighted(evolve(integral, guards=case.guards), place), place, u, y, jacobian)


def _unweighted(integral: Integral, place: int) -> Integral:
    """The integral with every density that holds this variable made a plain factor."""
    key = symbol_of(integral.axes[place].variable)
    holds = [k == place or key in axis.parents for k, axis in enumerate(integral.axes)]
    densities = (factor for axis in compress(integral.axes, holds) for factor in axis.density)
    axes = (Axis(axis.variable, None) if is_held else axis for axis, is_held in zip(integral.axes, holds, strict=True))
    return evolve(integral, axes=tuple(axes), factors=tuple(merged([*integral.factors, *densities])))


def _change(integral: Integral, place: int, u: Real, value: Real, jacobian: Real) -> Integral:
    changed = integral.substituted([(integral.axes[place].variable, value)])
    return Integral(
        (*integral.axes[:place], Axis(u, None), *integral.axes[place + 1 :]),
        (*integral.box[:place], Side(fmpq(0), fmpq(1)), *integral.box[place + 1 :]),
        changed.guards,
        changed.factors + factorise(jacobian),
    )


class BranchPoint(NamedTuple):
    """A factor (slope (x - root))^(p/q), where x is the variable of one axis."""

    factor: Factor
    place: int
    root: fmpq
    slope: fmpq


def branch_points(factors: Sequence[Factor], variables: Sequence[Real]) -> Iterator[BranchPoint]:
    """The integrable branch points of the factors."""
    for factor in factors:
        if factor.kind is not Kind.ROOTED or factor.columns or len(factor.variables) != 1:
            continue
        if factor.weights[0] > -1 and 1 < factor.weights[0].q <= _MAX_DEGREE:
            place = next(k for k, x in enumerate(variables) if symbol_of(x) in factor.variables)
            algebra = as_rational_functions([factor.expression], [variables[place]])
            if algebra and len(algebra.generators) == 1 and not algebra.divisors:
                line = algebra.ratios[0].top
                if line.total_degree() == 1:
                    slope = line.leading_coefficient()
                    yield BranchPoint(factor, place, -line(0) / slope, slope)


def unbranch(integral: Integral, place: int, end: fmpq) -> Integral | None:
    """The integral in u, where x = end ± width u^q: then |x - end|^(p/q) and the Jacobian make a whole power of u."""
    if any(symbol_of(integral.axes[place].variable) in axis.parents for axis in integral.axes):
        return None  # the children would lose their laws, which bound their tails
    plain, width = _unweighted(integral, place), sum(integral.box[place].ends()) - 2 * end
    for factor, axis, root, slope in branch_points(plain.factors, plain.variables):
        if (axis, root) == (place, end) and slope * width > 0:
            u, (weight,) = variable(), factor.weights
            top, degree = int(weight.p), int(weight.q)
            rest = evolve(plain, factors=tuple(other for other in plain.factors if other is not factor))
            scale = Real(slope * width) ** Real(weight) * Real(abs(width)) * degree
            power = u ** (top + degree - 1) if top + degree > 1 else 1
            return _change(rest, place, u, Real(end) + Real(width) * u**degree, scale * power)
    return None
