"""The likelihood of a law that has no formula for one (Equation 2), derived from the runs of its sampler.

A run whose result holds no draw is an atom. Otherwise e(u) = y is solved for a draw u, and each root adds the density
of u there, over |de/du|: the change of variables. `minimum`, `maximum` and `abs` are first made into branches, so a
censored law has both. A law is taken to be discrete only on proof. Anything else is refused.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from itertools import product
from typing import Any, TypeAlias

from attrs import evolve, frozen
from more_itertools import partition

import measures.summaries as summaries
from measures.densities.reading import NoDensity, explore, explored, finished_runs, is_atom, without_splines
from measures.derived import Conditioned, Mapped, Weighed
from measures.families.independent import Product
from measures.families.location_scale import InfiniteLikelihood
from measures.families.mixtures import Mixture
from measures.integration.atoms import lies_at
from measures.integration.continuing import Continuation
from measures.integration.cubature.solving import INCREASING
from measures.integration.expectations import as_expression
from measures.integration.explored import Explored
from measures.integration.frontier import has_free_variables
from measures.integration.integral import Draw, Guard, Integral
from measures.integration.sampled import Sampled
from measures.integration.totals import exact_mass, mass_of_range, total
from measures.integration.weights import Weight
from measures.measure import Measure
from measures.summaries import Explicit
from measures.valuation import Likelihood, Samples, Valuation
from spaces.discrete import Discrete
from spaces.exact.deciding import shows_positive
from spaces.exact.derivatives import derivative
from spaces.exact.elementary import log, maximum, root
from spaces.exact.graph import in_order, shape_of, variables_of
from spaces.exact.intervals import UNIT
from spaces.exact.number import Real, as_real, defined, real, streamed, substitute, variable
from spaces.exact.primitives import ABS, ADD, DIVIDE, MAXIMUM, MINIMUM, MULTIPLY, NEGATE, POWER, SUBTRACT, Primitive
from spaces.exact.refining import refine_for
from spaces.exact.sources import Aim, Bounds
from spaces.products import Product as ProductSpace
from spaces.values import is_number
from tte.errors import DomainError
from tte.space import Space

_Equation: TypeAlias = tuple[Any, Any]
"""A coordinate of a run's result, and of the observation."""

_Roots: TypeAlias = list[tuple[Real, list[Guard]]]
"""Values of a draw, each with the guards on the other draws under which it is a root."""

_FIRST_RUNS, _EFFORT = 256, 64
_AN_INTEGRAL = "it is an integral that depends on the parameter"


def with_likelihood(valuation: Valuation) -> "_Derived":
    if isinstance(valuation, Mixture):
        valuation = evolve(valuation, parts=_with_likelihoods(valuation.parts))
    elif isinstance(valuation, Product):
        valuation = Product(_with_likelihoods(valuation.factors))
    return _Derived(valuation)


def _with_likelihoods(parts: Sequence[Measure[Any]]) -> tuple[Measure[Any], ...]:
    return tuple(Measure(with_likelihood(part.valuation)) for part in parts)


@frozen(eq=False, slots=False)
class _Derived(Explicit):
    """A valuation whose `likelihood` never declines."""

    law: Valuation

    @property
    def space(self) -> Space[Any, Any]:
        return self.law.space

    def likelihood(self, observation: Any) -> Likelihood:
        formula: Callable[[Any], Likelihood | None] | None = getattr(self.law, "likelihood", None)
        if formula and (known := formula(observation)) is not None:
            return known
        if _is_discrete(self.law) or not any(map(is_number, _coordinates(observation))):
            return Likelihood(self._mass_at(observation), 0)
        if isinstance(self.law, Samples) and self._is_finite:
            return _Disintegration(self._explored, observation).likelihood()
        mass = self._mass_at(observation)
        if isinstance(self.law, Samples) and self._has_only_atoms():
            return Likelihood(mass if mass.has_variables else streamed(partial(self._unless_zero, mass), UNIT), 0)
        if mass.has_variables or not shows_positive(mass, _EFFORT):  # a mass would outweigh any density
            raise _refusal("it is not known as finitely many runs of a sampler")
        return Likelihood(mass, 0)

    def _mass_at(self, observation: Any) -> Real:
        return summaries.probability(self.law, lies_at(observation))

    @cached_property
    def _explored(self) -> Explored:
        return explored(self.law).then(Continuation(image=_without_kinks))

    @cached_property
    def _is_finite(self) -> bool:
        exploration = self._explored.exploration

        def has_no_end_in_sight() -> bool:
            is_long = exploration.runs > _FIRST_RUNS
            return is_long and (exploration.stages[-1].rest_rank < -_EFFORT or self._has_only_atoms())

        explore(self._explored, has_no_end_in_sight)
        return not exploration.stages[-1].rest and not any(run.recording for run in finished_runs(self._explored))

    def _has_only_atoms(self) -> bool:
        return all(map(is_atom, finished_runs(self._explored)))

    def _unless_zero(self, mass: Real, aim: Aim) -> Bounds:
        """A mass is the likelihood, whatever the later runs are, unless it is zero. Then they must all be seen."""
        for known in refine_for(aim, mass):
            while known.hi <= 0 and not self._explored.exploration.is_over:
                yield from self._explored.exploration.advance()
            if known.hi <= 0 and not self._has_only_atoms():
                raise _refusal("its sampler has too many runs")
            yield known


def _is_discrete(law: Valuation) -> bool:
    """By declaration: a space that is inferred from some runs proves nothing."""
    if isinstance(law, (Weighed, Conditioned)):
        return _is_discrete(law.source)
    if isinstance(law, Mapped):
        return _is_countable(law.given_space) or _is_discrete(law.source)
    if isinstance(law, Sampled):
        return _is_countable(law.given_space)
    return getattr(law, "is_discrete", False) or _is_countable(law.space)


def _is_countable(space: object) -> bool:
    return isinstance(space, Discrete) or (isinstance(space, ProductSpace) and all(map(_is_countable, space.factors)))


def _refusal(reason: str) -> NoDensity:
    return NoDensity(
        f"the model's law has no likelihood that can be derived, as {reason}. Use a named family, or draw the hidden "
        "values in the prior; if the law is discrete, say so with space=INTEGERS or space=finite([...])"
    )


def _coordinates(value: Any) -> list[Any]:
    return [x for part in value for x in _coordinates(part)] if isinstance(value, tuple) else [value]


def _has_form_of(value: Any, other: Any) -> bool:
    if isinstance(value, tuple) and isinstance(other, tuple):
        return len(value) == len(other) and all(map(_has_form_of, value, other))
    return not isinstance(value, tuple) and not isinstance(other, tuple)


def _without_kinks(value: Any) -> Any:
    """The side of each kink that this run is on."""
    if isinstance(value, (tuple, list)):
        return tuple(map(_without_kinks, value))
    while isinstance(value, Real):
        nodes = in_order([defined(value)], lambda node: not node.has_variables)
        kink = next((as_real(x) for x in nodes if x.has_variables and x.operation in (ABS, MAXIMUM, MINIMUM)), None)
        if kink is None:
            break
        x, y = as_real(kink.operands[0]), as_real(kink.operands[-1])
        side = (x if x > 0 else -x) if kink.operation is ABS else x if (x > y) == (kink.operation is MAXIMUM) else y
        (value,) = substitute([value], [(kink, side)])
    return value


def _holds(expression: Real, u: Real) -> bool:
    return any(other is u for other in variables_of([expression]))


class _Disintegration:
    """The finished runs of a law, at one observation. Where its density jumps, the greater one-sided limit is taken."""

    def __init__(self, law: Explored, observation: Any) -> None:
        self._runs, self._observation = finished_runs(law), observation
        self._is_whole = law.exploration.stages[-1].is_whole
        self._side, self._is_at_a_cut = 1, False

    def likelihood(self) -> Likelihood:
        value, dimension = self._limit()
        if self._is_at_a_cut and dimension:
            self._side = -1
            value = maximum(value, self._limit().value)
        is_plain = self._is_whole or value.rational == 0
        return Likelihood(value if is_plain else value / _mass([run.weight for run in self._runs]), dimension)

    def _limit(self) -> Likelihood:
        found: dict[int, list[Weight]] = {}
        for value, weight, _, _ in self._runs:
            if not _has_form_of(value, self._observation):
                continue
            pairs = zip(_coordinates(value), _coordinates(self._observation), strict=True)
            fixed, free = map(list, partition(partial(_is_drawn, weight), pairs))
            if all(is_number(y) for _, y in free) and lies_at(tuple(y for _, y in fixed))(tuple(x for x, _ in fixed)):
                solved = (x for part in without_splines(weight) for x in self._solved(part, free))
                found.setdefault(len(free), []).extend(solved if free else [weight])
        *lower, last = sorted(found) or [0]
        dimension = next((dimension for dimension in lower if _mass(found[dimension]) > 0), last)
        return Likelihood(_mass(found.get(dimension, [])), dimension)

    def _solved(self, run: Integral, equations: Sequence[_Equation]) -> Iterator[Weight]:
        """What is left of a run once each result has been set to its observation."""
        if not equations:
            yield Weight({id(draw.variable): draw for draw in run.draws}, run.guards, run.integrand)
            return
        equation, draw, roots = _solvable(run.draws, equations)
        u, others = draw.variable, tuple(other for other in run.draws if other is not draw)
        rest = [other for other in equations if other is not equation]
        for value, guards in roots:
            try:
                (slope,) = substitute([derivative(equation[0], u)], [(u, value)])
                if (ends := self._within(draw, value, slope, others)) is None:
                    continue
                (factor,) = substitute([run.integrand * draw.law.density(u) / abs(slope)], [(u, value)])
            except DomainError as error:
                raise InfiniteLikelihood(f"the density is infinite at the observation {equation[1]}") from error
            margins = substitute([guard.margin for guard in run.guards], [(u, value)])
            kept = (Guard(margin, guard.strict) for margin, guard in zip(margins, run.guards, strict=True))
            results = substitute([x for x, _ in rest], [(u, value)])
            later = [(x, y) for x, (_, y) in zip(results, rest, strict=True)]
            yield from self._solved(Integral(others, (*guards, *ends, *kept), factor), later)

    def _within(self, draw: Draw, value: Real, slope: Real, others: Sequence[Draw]) -> list[Guard] | None:
        """The guards that keep a root in the draw's range, or None if it is outside."""
        guards = []
        for end, sign in ((draw.low, 1), (draw.high, -1)):
            if end is None:
                continue
            margin = real(0) if shape_of(value) is shape_of(end) else sign * (value - end)
            if any(_holds(margin, other.variable) for other in others):
                guards.append(Guard(margin, True))
            elif margin.rational == 0:
                self._is_at_a_cut = True
                if sign * self._side * slope < 0:
                    return None
            elif margin < 0:
                return None
        return guards


def _is_drawn(weight: Weight, equation: _Equation) -> bool:
    return isinstance(equation[0], Real) and any(id(u) in weight.draws for u in variables_of(equation[:1]))


def _solvable(draws: Sequence[Draw], equations: Sequence[_Equation]) -> tuple[_Equation, Draw, _Roots]:
    """The latest draw that can be solved for, and is no parameter of another."""
    for draw, equation in product(reversed(draws), equations):
        others = [other for other in draws if other is not draw]
        if not any(_holds(other.law.density(other.variable), draw.variable) for other in others):
            roots = _roots(equation[0], draw.variable, real(equation[1]), [other.variable for other in others])
            if roots is not None:
                return equation, draw, roots
    raise _refusal("its result cannot be solved for its draws")


def _roots(x: Real, u: Real, y: Real, others: Sequence[Real]) -> _Roots | None:
    """Of x = y, for u. None if the operations between them cannot be undone one by one."""
    slope = derivative(x, u)
    if slope.rational == 0:
        return None
    if not _holds(slope, u):
        (offset,) = substitute([x], [(u, real(0))])
        return [((y - offset) / slope, [])]
    operands = [*map(as_real, x.operands)]
    holders = [index for index, operand in enumerate(operands) if _holds(operand, u)]
    if len(holders) != 1 or (inverse := _inverse(x, holders[0], y)) is None:
        return None
    conditions, values = inverse
    guards = []
    for guard in conditions:
        if any(_holds(guard.margin, other) for other in others):
            guards.append(guard)
        elif not (guard.margin > 0 if guard.strict else guard.margin >= 0):
            return []
    found = [_roots(operands[holders[0]], u, value, others) for value in values()]
    return None if None in found else [(value, guards + more) for roots in found for value, more in roots or ()]


def _inverse(x: Real, index: int, y: Real) -> tuple[list[Guard], Callable[[], list[Real]]] | None:
    """The conditions under which one operand can make x equal y, and then the values at which it does."""
    operation, other = x.operation, as_real(x.operands[index - 1])
    assert isinstance(operation, Primitive)
    if operation in (ADD, SUBTRACT, NEGATE, MULTIPLY) or (operation is DIVIDE and index == 0):
        hole = variable()
        (outer,) = substitute([x], [(as_real(x.operands[index]), hole)])
        return [], lambda: [value for value, _ in _roots(outer, hole, y, ()) or ()]
    if operation is DIVIDE:
        return [Guard(abs(y), True)], lambda: [other / y]
    if operation is POWER:
        return [Guard(y, True)], lambda: [log(y) / log(other) if index else y ** (1 / other)]
    if degree := operation.degree:
        return [Guard(y, False)], lambda: [y**degree]
    if (power := operation.exponent) and power % 2:
        return [], lambda: [root(y, power)]
    if power:
        return [Guard(y, False)], lambda: [root(y, power), -root(y, power)]
    if function := INCREASING.get(operation):
        ends = zip((1, -1), function.image, strict=True)
        return [Guard(sign * (y - end), True) for sign, end in ends if end is not None], lambda: [function.inverse(y)]
    return None


def _mass(weights: list[Weight]) -> Real:
    """It may hold the variables of the run in which the model is called."""
    plain, bound = map(list, partition(lambda weight: has_free_variables(weight) or not weight.draws, weights))
    return total(plain) + as_expression([*map(_in_closed_form, bound)])


def _in_closed_form(weight: Weight) -> Weight:
    """Without its draws, if each guard is monotone in one of them, so that it only cuts that one's range."""
    draws = [draw for draw in weight.draws.values() if isinstance(draw, Draw)]
    numbers = [weight.factor, *(draw.law.density(real(1) / 2) for draw in draws)]
    held = [[draw for draw in draws if _holds(guard.margin, draw.variable)] for guard in weight.guards]
    if len(draws) < len(weight.draws) or any(_holds(x, draw.variable) for x in numbers for draw in draws):
        if any(held) or exact_mass(weight._replace(guards=())) is None:
            raise _refusal(_AN_INTEGRAL)
        return weight
    if any(len(own) > 1 for own in held):
        raise _refusal(_AN_INTEGRAL)
    masses = (
        _mass_of(draw, [x.margin for x, own in zip(weight.guards, held, strict=True) if draw in own]) for draw in draws
    )
    outer = tuple(guard for guard, own in zip(weight.guards, held, strict=True) if not own)
    return Weight({}, outer, math.prod(masses, start=weight.factor))


def _mass_of(draw: Draw, margins: Sequence[Real]) -> Real:
    """Of the values of a draw at which all the margins are positive."""
    u, low, high = draw.variable, draw.low, draw.high
    for margin in margins:
        nodes = (node for node in in_order([margin]) if node.operands and _holds(as_real(node.operands[-1]), u))
        is_monotone = not any(
            x.operation is DIVIDE or (getattr(x.operation, "exponent", 0) or 1) % 2 == 0 for x in nodes
        )
        if not is_monotone or (roots := _roots(margin, u, real(0), ())) is None:
            raise _refusal(_AN_INTEGRAL)
        if not roots:  # it keeps one sign
            if not substitute([margin], [(u, draw.law.bulk[0])])[0] > 0:
                return real(0)
        elif substitute([derivative(margin, u)], [(u, cut := roots[0][0])])[0] > 0:
            low = cut if low is None or cut > low else low
        else:
            high = cut if high is None or cut < high else high
    if low is not None and high is not None and low >= high:
        return real(0)
    return mass_of_range(evolve(draw, low=low, high=high))
