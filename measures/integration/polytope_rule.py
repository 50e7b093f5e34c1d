"""Exact masses and densities of paths whose densities are polynomial and whose guards are linear."""

from functools import lru_cache
from typing import NamedTuple

from flint import fmpq, fmpq_mpoly, fmpq_poly

from measures.integration.integral import Integral
from measures.integration.paths import MAX_DEGREE, Draw, Spline, SymbolicPath, is_polynomial
from measures.integration.piecewise import Piecewise
from measures.integration.polytopes import Linear, TooIntricate, pushforward, volume
from measures.standard.laws import mass_between
from spaces import Real, real
from spaces.exact.graph import Symbol, symbol_of, symbols_in
from spaces.symbolic.affine import affine_form
from spaces.symbolic.products import Kind, factorise, multiplied_out
from spaces.symbolic.rational import as_rational_functions

_WORK_LIMIT = 400_000


def exact_mass(path: SymbolicPath, limit: int = _WORK_LIMIT) -> Real | None:
    """The path's mass, if its own draws can be integrated out exactly. It may hold the variables of an outer run."""
    if not path.draws and not path.guards:
        return path.factor
    problem = _as_polytope(path, None)
    try:
        return problem.scale * volume(*problem.region, problem.polynomial, limit=limit) if problem else None
    except TooIntricate:
        return None


def exact_density(path: SymbolicPath, value: Real) -> Piecewise | None:
    """The density of a value, if that is linear in the draws and all else is exact and rational."""
    problem = _as_polytope(path, value)
    if not problem or not problem.form or not problem.form.coefficients or problem.scale.rational is None:
        return None
    try:
        density = pushforward(*problem.region, problem.form, problem.polynomial, limit=_WORK_LIMIT)
    except TooIntricate:
        return None
    return density.scaled(problem.scale.rational)


def polynomial_on_polytope(integral: Integral) -> list[Integral] | None:
    """The rule of elimination for uniform draws, linear guards and a polynomial integrand."""
    laws = [axis.law for axis in integral.axes if axis.law and not any(factor.variables for factor in axis.density)]
    if not laws or len(laws) < len(integral.axes) or not all(side.is_bounded for side in integral.box):
        return None
    if not all(f.kind is Kind.WHOLE and not f.columns and f.weights[0] > 0 for f in integral.factors):
        return None
    sides = zip(integral.variables, laws, integral.box, strict=True)
    draws = {symbol_of(x): Draw(x, law, *map(Real, side.ends())) for x, law, side in sides}
    mass = exact_mass(SymbolicPath(draws, integral.guards, multiplied_out(integral.factors)), _WORK_LIMIT // 20)
    return None if mass is None else [Integral((), (), (), factorise(mass))]


class _Polytope(NamedTuple):
    region: tuple[list[Piecewise], list[Linear]]
    polynomial: fmpq_mpoly | None
    scale: Real
    form: Linear | None


def _as_polytope(path: SymbolicPath, value: Real | None) -> _Polytope | None:
    """The path as a problem for `polytopes`. A draw from another law is allowed if nothing depends on it."""
    if path.origin and not path.origin.may_be_polynomial:
        return None
    densities = {key: density for key, draw in path.draws.items() if (density := _density(draw)) is not None}
    position = {key: index for index, key in enumerate(densities)}
    scale = real(1)
    for key, draw in path.draws.items():
        if key not in densities:
            assert isinstance(draw, Draw)
            mass = mass_between(draw.law, draw.low, draw.high)
            if mass.has_variables:
                return None
            scale *= mass
    forms = []
    for margin in (*(guard.margin for guard in path.guards), *([] if value is None else [value])):
        form = _linear(margin, position)
        if form is None or not form.coefficients:
            return None
        forms.append(form)
    polynomial = None
    if not symbols_in(path.factor).isdisjoint(path.draws):
        polynomial = _polynomial(path.factor, [path.draws[key].variable for key in densities])
        if polynomial is None:
            return None
    else:
        scale *= path.factor
    guards = forms[: len(path.guards)]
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
    if not is_polynomial(number):
        return None
    algebra = as_rational_functions([number], variables)
    if not algebra or len(algebra.generators) != len(variables) or algebra.divisors:
        return None
    polynomial = algebra.ratios[0].top
    return polynomial if polynomial.total_degree() <= MAX_DEGREE else None
