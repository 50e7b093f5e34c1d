"""The mass of some weights: exactly, where densities are polynomial and guards linear, and otherwise by quadrature."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from flint import fmpq, fmpq_mpoly, fmpq_poly

from measures.execution.splines import as_integrals, mass_where_it_matters
from measures.execution.symbolic_paths import Spline, SymbolicPath
from measures.integration.integral import Draw, Integral
from measures.integration.integrate import integrate
from measures.integration.piecewise import Piecewise
from measures.integration.polytopes import Linear, TooIntricate, pushforward, volume
from spaces import Real, real
from spaces.exact.graph import Symbol, in_order, symbols_in
from spaces.exact.primitives import ADD, DIVIDE, MULTIPLY, NEGATE, SUBTRACT
from spaces.symbolic.affine import affine_form
from spaces.symbolic.rational import as_rational_functions

_WORK_LIMIT = 400_000
_FEW_PIECES = 16
_MAX_DEGREE, _MAX_POLYNOMIAL_NODES = 64, 2000


def total(weights: Iterable[SymbolicPath]) -> Real:
    exact = real(0)
    integrals: list[Integral] = []
    for weight in weights:
        mass = exact_mass(weight)
        first, *others = weight.draws.values() or [None]
        if mass is not None:
            exact += mass
        elif (
            isinstance(first, Spline) and not others and not weight.guards and len(first.density.pieces()) > _FEW_PIECES
        ):
            exact += mass_where_it_matters(first, weight.factor)
        else:
            integrals.extend(as_integrals(weight))
    return exact + integrate(integrals) if integrals else exact


def exact_mass(weight: SymbolicPath) -> Real | None:
    """With the weight's own draws integrated out. The result may hold the variables of an outer run."""
    if not weight.draws and not weight.guards:
        return weight.factor
    problem = _as_polytope(weight, None)
    try:
        return problem.scale * volume(*problem.region, problem.polynomial, limit=_WORK_LIMIT) if problem else None
    except TooIntricate:
        return None


def exact_density(weight: SymbolicPath, value: Real) -> Piecewise | None:
    """The density of a value, if that is linear in the draws and all else is exact and rational."""
    problem = _as_polytope(weight, value)
    if not problem or not problem.form or not problem.form.coefficients or problem.scale.rational is None:
        return None
    try:
        density = pushforward(*problem.region, problem.form, problem.polynomial, limit=_WORK_LIMIT)
    except TooIntricate:
        return None
    return density.scaled(problem.scale.rational)


class _Polytope(NamedTuple):
    region: tuple[list[Piecewise], list[Linear]]
    polynomial: fmpq_mpoly | None
    scale: Real
    form: Linear | None


def _as_polytope(weight: SymbolicPath, value: Real | None) -> _Polytope | None:
    """Draws from other laws are allowed where nothing depends on them: each is then a factor of the scale."""
    densities = {key: density for key, draw in weight.draws.items() if (density := _density(draw)) is not None}
    position = {key: index for index, key in enumerate(densities)}
    scale = real(1)
    for key, draw in weight.draws.items():
        if key not in densities:
            assert isinstance(draw, Draw)
            mass = mass_of_range(draw)
            if mass.has_variables:
                return None
            scale *= mass
    forms = []
    for margin in (*(guard.margin for guard in weight.guards), *([] if value is None else [value])):
        form = _linear(margin, position)
        if form is None or not form.coefficients:
            return None
        forms.append(form)
    polynomial = None
    if not symbols_in(weight.factor).isdisjoint(weight.draws):
        polynomial = _polynomial(weight.factor, [weight.draws[key].variable for key in densities])
        if polynomial is None:
            return None
    else:
        scale *= weight.factor
    guards = forms[: len(weight.guards)]
    return _Polytope((list(densities.values()), guards), polynomial, scale, None if value is None else forms[-1])


def _density(draw: Draw | Spline) -> Piecewise | None:
    if isinstance(draw, Spline):
        return draw.density
    if draw.low is None or draw.high is None or draw.low.rational is None or draw.high.rational is None:
        return None
    height = draw.law.density(draw.variable).rational
    return (
        None
        if height is None
        else _slab(*((int(x.p), int(x.q)) for x in (draw.low.rational, draw.high.rational, height)))
    )


@lru_cache(maxsize=256)
def _slab(low: tuple[int, int], high: tuple[int, int], height: tuple[int, int]) -> Piecewise:
    return Piecewise.on(fmpq(*low), fmpq(*high), fmpq_poly([fmpq(*height)]))


def mass_of_range(draw: Draw) -> Real:
    start, end = draw.law.support
    low, high = (None if _is_end(cut, limit) else cut for cut, limit in ((draw.low, start), (draw.high, end)))
    if low is None:
        return real(1) if high is None else draw.law.cdf(high)
    return draw.law.survival(low) - (0 if high is None else draw.law.survival(high))


def _is_end(cut: Real | None, end: Real | None) -> bool:
    return cut is end or (
        cut is not None and end is not None and cut.rational is not None and cut.rational == end.rational
    )


def _linear(number: Real, position: dict[Symbol, int]) -> Linear | None:
    form = affine_form(number)
    if form is None or form.constant.rational is None:
        return None
    terms = {
        position[key]: slope.rational
        for key, slope in form.coefficients.items()
        if key in position and slope.rational is not None
    }
    return Linear(terms, form.constant.rational) if len(terms) == len(form.coefficients) else None


def _polynomial(number: Real, variables: list[Real]) -> fmpq_mpoly | None:
    nodes = in_order([number])
    arithmetic = (None, ADD, SUBTRACT, MULTIPLY, DIVIDE, NEGATE)
    if len(nodes) > _MAX_POLYNOMIAL_NODES or not all(
        node.operation in arithmetic or (getattr(node.operation, "exponent", None) or _MAX_DEGREE) < _MAX_DEGREE
        for node in nodes
    ):
        return None
    algebra = as_rational_functions([number], variables)
    if not algebra or len(algebra.generators) != len(variables) or algebra.divisors:
        return None
    polynomial = algebra.ratios[0].top
    return polynomial if polynomial.total_degree() <= _MAX_DEGREE else None
