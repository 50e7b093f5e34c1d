"""The mass of symbolic paths: in closed form as far as elimination goes, and by cubature from there."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial, reduce
from itertools import islice

from flint import fmpq
from more_itertools import flatten

from measures.integration.cubature.adaptive_sum import Weight, cubature
from measures.integration.elimination import Term, eliminate
from measures.integration.integral import Integral, integral_of
from measures.integration.marginal import Marginal
from measures.integration.orders import merge_orders
from measures.integration.paths import CERTAIN, Spline, SymbolicPath, without_splines
from measures.integration.polytope_rule import exact_mass
from spaces import Real, real
from spaces.exact.evaluators import Program
from spaces.exact.intervals import NOTHING, Interval, add, multiply
from spaces.exact.number import somewhere_in, streamed
from spaces.exact.refining import refine
from spaces.exact.sources import Aim, Bounds
from spaces.symbolic.products import multiplied_out

_FEW_PIECES, _MAX_VISIBLE_DEGREE = 16, 16
_EAGER_STEPS = 24


def integrate(paths: Iterable[SymbolicPath]) -> Real:
    """The sum of their masses. It is a formula if a few steps of elimination finish it, and otherwise lazy."""
    known, rest = real(0), list[SymbolicPath]()
    for path in paths:
        first, *others = path.draws.values() or [None]
        if (mass := exact_mass(path)) is not None:
            known += mass
        elif isinstance(first, Spline) and not others and not path.guards and len(first.density.pieces()) > _FEW_PIECES:
            known += _where_it_matters(first, path.factor)
        else:
            rest.append(path)
    return known + _by_elimination([*merge_orders(rest)]) if rest else known


def integrals_of(path: SymbolicPath) -> Iterator[Integral]:
    if path.origin and (added := path.beyond_origin()):
        return map(Marginal.of(path.origin).extended, without_splines(added, _MAX_VISIBLE_DEGREE))
    return map(integral_of, without_splines(path, _MAX_VISIBLE_DEGREE))


def _by_elimination(paths: Sequence[SymbolicPath]) -> Real:
    def terms() -> Iterator[Term]:
        return (term for path in paths for integral in integrals_of(path) for term in eliminate([integral]))

    if len(paths) > _EAGER_STEPS // 4 or any(path.has_free_variables for path in paths):
        return cubature(terms)
    found = [*islice(terms(), _EAGER_STEPS)]
    if len(found) == _EAGER_STEPS:
        return cubature(terms)
    weights = [weight for path in paths if path.origin and (weight := Marginal.of(path.origin).weight)]
    known, rest = real(0), list[Term]()
    for term in filter(None, found):
        if (value := _value_of(term[0], weights) if len(term) == 1 else None) is None:
            rest.append(term)
        else:
            known += value
    return known + cubature(partial(iter, rest)) if rest else known


def _value_of(integral: Integral, weights: Sequence[Weight]) -> Real | None:
    """Its formula if it is closed, or else its value by one of the weights."""
    if integral.is_closed:
        return multiplied_out(integral.factors)
    return next((value for weight in weights if (value := weight.times(integral)) is not None), None)


def _where_it_matters(spline: Spline, factor: Real) -> Real:
    """∫ factor · density. A stretch of the line is bounded by its mass times the factor's range, while that will do."""
    program = Program([factor], [spline.variable], share=True)

    def rough(low: fmpq, high: fmpq) -> Interval:
        (values,) = program.on_intervals(Interval.around(low).hull(Interval.around(high)))
        return multiply(values, Interval.around(spline.density.mass(low, high)))

    def bounds(aim: Aim) -> Bounds:
        left, taken = [(low, high, rough(low, high)) for low, high, _ in spline.density.pieces()], real(0)
        while left:
            allowed = aim.width / (2 * len(left))
            major = [spline.density.restricted(low, high) for low, high, mass in left if not mass.width <= allowed]
            left = [(low, high, mass) for low, high, mass in left if mass.width <= allowed]
            taken += _by_elimination([CERTAIN.with_draw(Spline(spline.variable, x)).times(factor) for x in major])
            rest = reduce(add, (mass for _, _, mass in left), NOTHING)
            for known in refine(taken + somewhere_in(rest), lambda _: aim.width):
                yield known
                if rest.width > aim.width * 0.6:
                    break

    return streamed(bounds)


def explained(path: SymbolicPath) -> str:
    """What becomes of the path's draws, in words."""
    terms = [term for integral in islice(integrals_of(path), 1) for term in islice(eliminate([integral]), 256)]
    left = max((len(integral.axes) for integral in flatten(terms)), default=0)
    rules = Marginal.of(path.origin).eliminated() if path.origin else []
    done = f"eliminated: {', '.join(rules)}" if rules else "none eliminated for all queries"
    draws = f"{len(path.draws)} continuous draw{'s' * (len(path.draws) != 1)}"
    return f"{draws}; {done}. {left} dimension{'s' * (left != 1)} left for cubature."
