"""The likelihood of a law that has no formula for one (Equation 2), derived from the runs of its sampler.

A run whose result holds no draw is an atom. Otherwise e(u) = y is solved for a draw u, and each root adds the density
of u there, over |de/du|: the change of variables. `minimum`, `maximum` and `abs` are first made into branches, so a
censored law has both. A law is taken to be discrete only on proof. Anything else is refused.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from functools import cached_property, partial
from itertools import cycle, product
from operator import mul
from typing import Any, NamedTuple

from attrs import evolve, frozen
from more_itertools import partition

import measures.summaries as summaries
from measures.densities.reading import NoDensity, explore, explored, finished_runs, is_atom
from measures.derived import Conditioned, Mapped, Weighed
from measures.distributions.independent import ProductMeasure
from measures.distributions.independent import ProductMeasure as ProductSpace
from measures.distributions.location_scale import InfiniteLikelihood
from measures.distributions.mixtures import Mixture
from measures.execution.exploration import Reweighting
from measures.execution.outcomes import Outcome
from measures.execution.path_tree import PathTree
from measures.execution.sampled import Sampled, as_expression
from measures.execution.symbolic_tape import lies_at
from measures.integration.integrate import integrate
from measures.integration.paths import Draw, SymbolicPath, extent, without_splines
from measures.integration.polytope_rule import exact_mass
from measures.measure import Measure
from measures.standard.laws import mass_between
from measures.summaries import Explicit
from measures.valuation import Likelihood, Samples, Valuation
from spaces.discrete import Discrete
from spaces.exact.deciding import shows_positive
from spaces.exact.elementary import log, maximum, root
from spaces.exact.graph import Symbol, depends_on, in_order, symbol_of, symbols_in
from spaces.exact.intervals import UNIT
from spaces.exact.number import Real, as_real, defined, real, streamed, substitute, variable
from spaces.exact.primitives import ABS, DIVIDE, MAXIMUM, MINIMUM, POWER, Primitive
from spaces.exact.refining import refine_for
from spaces.exact.sources import Aim, Bounds
from spaces.exact.transcendental import EXP
from spaces.symbolic.derivatives import derivative
from spaces.symbolic.inverses import INCREASING
from spaces.symbolic.logarithms import multiplicands
from spaces.symbolic.rational import rational_constant, vanishes
from spaces.symbolic.signs import Guard, range_of
from spaces.values import is_number
from tte.errors import DomainError
from tte.space import Space

_FIRST_RUNS, _EFFORT = 256, 64
_AN_INTEGRAL = "it is an integral that depends on the parameter"


def with_likelihood(valuation: Valuation) -> "_Derived":
    if isinstance(valuation, Mixture):
        valuation = evolve(valuation, parts=_with_likelihoods(valuation.parts))
    elif isinstance(valuation, ProductMeasure):
        valuation = ProductMeasure(_with_likelihoods(valuation.factors))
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

    @property
    def support(self) -> object:
        return getattr(self.law, "support", (None, None))

    def likelihood(self, observation: Any) -> Likelihood:
        formula: Callable[[Any], Likelihood | None] | None = getattr(self.law, "likelihood", None)
        if formula and (known := formula(observation)) is not None:
            return known
        if _is_discrete(self.law) or all(x is None or isinstance(x, (str, Enum)) for x in _coordinates(observation)):
            return Likelihood(self._mass_at(observation), 0)
        if isinstance(self.law, Samples) and self._is_finite:
            return self._disintegration.likelihood(observation)
        mass = self._mass_at(observation)
        if isinstance(self.law, Samples):
            if self._has_only_atoms():
                return Likelihood(mass if mass.has_variables else streamed(partial(self._unless_zero, mass), UNIT), 0)
            if any(is_atom(run) and lies_at(observation)(run.value) for run in finished_runs(self._explored)):
                return Likelihood(streamed(partial(self._unless_zero, mass), UNIT), 0)
        if mass.has_variables or not shows_positive(mass, _EFFORT):  # a mass would outweigh any density
            raise _refusal("it is not known as finitely many runs of a sampler")
        return Likelihood(mass, 0)

    @cached_property
    def _disintegration(self) -> "_Disintegration":
        return _Disintegration(self._explored)

    def _mass_at(self, observation: Any) -> Real:
        return summaries.probability(self.law, lies_at(observation))

    @cached_property
    def _explored(self) -> PathTree:
        return explored(self.law).then(Reweighting(image=_without_kinks))

    @cached_property
    def _is_finite(self) -> bool:
        exploration = self._explored.exploration

        def has_no_end_in_sight() -> bool:
            is_long = self._explored.runs > _FIRST_RUNS
            return is_long and (exploration.stages[-1].rest_priority < -_EFFORT or self._has_only_atoms())

        explore(self._explored, has_no_end_in_sight)
        return not exploration.stages[-1].rest and not any(run.recording for run in finished_runs(self._explored))

    def _has_only_atoms(self) -> bool:
        return all(is_atom(run) or (run.recording and _is_certain(run)) for run in finished_runs(self._explored))

    def _unless_zero(self, mass: Real, aim: Aim) -> Bounds:
        """Bounds on a mass, which is the likelihood whatever the later runs are, unless it is zero."""
        for known in refine_for(aim, mass):
            while known.hi <= 0 and not self._explored.exploration.is_over:
                yield from self._explored.exploration.advance()
            if known.hi <= 0 and not self._has_only_atoms():
                raise _refusal("its sampler has too many runs")
            yield known


def _is_certain(run: Outcome) -> bool:
    """Whether its result, an object of the user's, holds no continuous draw and reads no tape."""
    return not run.path.draws and not (run.recording and run.recording.is_lazy)


def _is_discrete(law: Valuation) -> bool:
    """Whether the law is declared discrete. A space that is inferred from some runs proves nothing."""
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
    """The value with each abs, min and max replaced by the branch that this run is on."""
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
    if isinstance(value, Real) and value.has_variables and (constant := rational_constant(value)) is not None:
        return Real(constant)  # such as 0 * x, or x - x
    return value


class _Solution(NamedTuple):
    """A run with some of its draws replaced by the roots at which its result is y, for a variable y."""

    run: SymbolicPath
    critical: tuple[Real, ...] = ()
    """Where one of these vanishes for all the other draws, the roots miss a part of the density."""


class _Disintegration:
    """The finished runs of a law, solved for their draws. Where the density jumps, its greatest limit is taken."""

    def __init__(self, law: PathTree) -> None:
        self._runs = finished_runs(law)
        self._is_whole = law.exploration.stages[-1].is_whole
        self._ys = [variable() for _ in range(max((len(_coordinates(run.value)) for run in self._runs), default=0))]
        self._solutions: dict[int, list[_Solution]] = {}
        self._is_at_a_jump = False

    def likelihood(self, observation: Any) -> Likelihood:
        self._is_at_a_jump = False
        directions = _directions(len(_coordinates(observation)))
        value, dimension = self._limit(observation, next(directions))
        if self._is_at_a_jump and dimension:
            others = (self._limit(observation, direction) for direction in directions)
            value = maximum(value, *(other.value for other in others if other.dimension == dimension))
        is_plain = self._is_whole or value.rational == 0
        return Likelihood(value if is_plain else value / _mass([run.path for run in self._runs]), dimension)

    def _limit(self, observation: Any, direction: Sequence[int]) -> Likelihood:
        """The likelihood as the continuous coordinates tend to the observation from this direction."""
        found: dict[int, list[SymbolicPath]] = {}
        for place, (value, path, _, _) in enumerate(self._runs):
            if not _has_form_of(value, observation):
                continue
            coordinates = zip(_coordinates(value), _coordinates(observation), self._ys, direction, strict=False)
            fixed, free = map(list, partition(partial(_is_drawn, path), coordinates))
            if all(is_number(x[1]) for x in free) and lies_at(tuple(x[1] for x in fixed))(tuple(x[0] for x in fixed)):
                if free and place not in self._solutions:
                    equations = [(x, y) for x, _, y, _ in free]
                    parts = (_Solution(part) for part in without_splines(path))
                    self._solutions[place] = [solution for part in parts for solution in _solved(part, equations)]
                point = [(y, real(seen), step) for _, seen, y, step in free]
                paths = (self._at(solution, point) for solution in self._solutions[place]) if free else [path]
                found.setdefault(len(free), []).extend(filter(None, paths))
        *lower, last = sorted(found) or [0]
        dimension = next((dimension for dimension in lower if _mass(found[dimension]) > 0), last)
        return Likelihood(_mass(found.get(dimension, [])), dimension)

    def _at(self, solution: _Solution, point: Sequence[tuple[Real, Real, int]]) -> SymbolicPath | None:
        """The solution's path at the observation, or None if that is outside its range."""
        draws, guards = solution.run.draws, []

        def there(number: Real) -> Real:
            return substitute([number], [(y, seen) for y, seen, _ in point])[0]

        for margin in map(there, solution.critical):
            if (
                vanishes(margin)
                or range_of(margin, lambda u: extent(draws[symbol_of(u)]) if symbol_of(u) in draws else None).hi == 0
            ):
                raise _refusal("its density is a limit at this observation, which its roots do not show")
        try:
            for guard in solution.run.guards:
                if vanishes(margin := there(guard.margin)):
                    self._is_at_a_jump = True
                    with suppress(DomainError):  # an infinite slope leaves the tie to the guard
                        margin = there(sum((step * derivative(guard.margin, y) for y, _, step in point), real(0)))
                if not symbols_in(margin).isdisjoint(draws):
                    guards.append(Guard(margin, guard.strict))
                elif not (margin > 0 if guard.strict else margin >= 0):
                    return None
            return SymbolicPath(draws, tuple(guards), there(solution.run.factor))
        except DomainError as error:
            seen = ", ".join(str(x) for _, x, _ in point)
            raise InfiniteLikelihood(f"the density is infinite at the observation {seen}") from error


def _directions(size: int) -> Iterator[Sequence[int]]:
    """Directions into each orthant of the first few coordinates, and to either side of a diagonal."""
    for signs in product((1, -1), repeat=min(size, 4)):
        lengths = range(1, size + 1)
        for order in dict.fromkeys((lengths, lengths[::-1])):
            yield [*map(mul, cycle(signs), order)]


def _is_drawn(path: SymbolicPath, coordinate: Sequence[Any]) -> bool:
    return isinstance(coordinate[0], Real) and not symbols_in(coordinate[0]).isdisjoint(path.draws)


def _solved(solution: _Solution, equations: Sequence[tuple[Real, Real]]) -> Iterator[_Solution]:
    """The solutions in which each equation x = y replaces a draw u, whose density at the root gains |du/dy|."""
    run = solution.run
    if not equations:
        yield solution
        return
    (x, y), draw, roots = _solvable(run.plain_draws, equations)
    u, others = draw.variable, {key: other for key, other in run.draws.items() if other is not draw}
    rest = [equation for equation in equations if equation[1] is not y]
    ends = [Guard(sign * (u - end), False) for end, sign in ((draw.low, 1), (draw.high, -1)) if end is not None]
    for value, conditions, critical in roots:
        image = [(u, value), (x, y)]
        old = (*ends, *run.guards)
        guards = map(Guard, substitute([guard.margin for guard in old], image), (guard.strict for guard in old))
        factor, *results = substitute([run.factor * draw.law.density(u), *(x for x, _ in rest)], image)
        part = SymbolicPath(others, (*conditions, *guards), factor * abs(derivative(value, y)))
        later = [(result, y) for result, (_, y) in zip(results, rest, strict=True)]
        yield from _solved(_Solution(part, (*substitute(solution.critical, image), *critical)), later)


class _Root(NamedTuple):
    value: Real
    conditions: tuple[Guard, ...] = ()
    critical: tuple[Real, ...] = ()


def _solvable(draws: Sequence[Draw], equations: Sequence[tuple[Real, Real]]) -> tuple[Any, Draw, list[_Root]]:
    """A draw that can be solved for, and is no parameter of another: the latest with no critical value, if any."""
    found = []
    for draw, (x, y) in product(reversed(draws), equations):
        others = {symbol_of(other.variable): other for other in draws if other is not draw}
        is_parameter = any(depends_on(other.law.density(other.variable), draw.variable) for other in others.values())
        if not is_parameter and (roots := _roots(x, draw.variable, y, others)) is not None:
            found.append(((x, y), draw, roots))
            if not any(root.critical for root in roots):
                return found[-1]
    if not found:
        raise _refusal("its result cannot be solved for its draws")
    return found[0]


def _roots(x: Real, u: Real, y: Real, others: Mapping[Symbol, Draw]) -> list[_Root] | None:
    """The roots of x = y in u. None if the operations between them cannot be undone one by one."""

    def varies(number: Real) -> bool:
        return not symbols_in(number).isdisjoint(others)

    if (slope := derivative(x, u)).rational == 0:
        return None
    if not depends_on(slope, u):
        (offset,) = substitute([x], [(u, real(0))])
        factors = (
            base for base, power, _ in multiplicands(slope) if power > 0 and varies(base) and base.operation is not EXP
        )
        ranges = (
            range_of(base, lambda v: extent(others[symbol_of(v)]) if symbol_of(v) in others else None)
            for base in factors
        )
        return [_Root((y - offset) / slope, (), () if all(known.excludes_zero for known in ranges) else (y - offset,))]
    operands = [*map(as_real, x.operands)]
    holders = [index for index, operand in enumerate(operands) if depends_on(operand, u)]
    if len(holders) != 1:
        return None
    hole, holder = variable(), operands[holders[0]]
    (outer,) = substitute([x], [(holder, hole)])
    outers = (
        _inverse(outer, holders[0], y, varies(y))
        if depends_on(derivative(outer, hole), hole)
        else _roots(outer, hole, y, others)
    )
    found: list[_Root] = []
    for value, conditions, critical in outers or ():
        if (inners := _roots(holder, u, value, others)) is None:
            return None
        found += (_Root(z.value, conditions + z.conditions, critical + z.critical) for z in inners)
    return found or None


def _inverse(x: Real, index: int, y: Real, y_varies: bool) -> list[_Root] | None:
    """The values of one operand at which an operation that is not linear in it gives y."""
    operation, other = x.operation, as_real(x.operands[index - 1])
    assert isinstance(operation, Primitive)
    if operation is DIVIDE:
        return [_Root(other / y, (), (y,))]
    if operation is POWER:
        return [_Root(log(y) / log(other) if index else y ** (1 / other), (Guard(y, True),))]
    if operation.degree:
        return [_Root(y**operation.degree, (Guard(y, False),))]
    if power := operation.exponent:
        signs = (1,) if power % 2 else (1, -1)
        conditions = () if power % 2 else (Guard(y, False),)
        size = y / abs(y) * abs(y) ** (real(1) / power) if power % 2 else root(y, power)
        return [_Root(sign * size, conditions, (y,) if conditions and y_varies else ()) for sign in signs]
    if function := INCREASING.get(operation):
        ends = ((sign, end) for sign, end in zip((1, -1), function.image, strict=True) if end is not None)
        return [_Root(function.inverse(y), tuple(Guard(sign * (y - end), True) for sign, end in ends))]
    return None


def _mass(paths: list[SymbolicPath]) -> Real:
    """The mass of the paths. It may hold the variables of the run in which the model is called."""
    plain, bound = map(list, partition(lambda path: path.has_free_variables or not path.draws, paths))
    return integrate(plain) + as_expression([*map(_in_closed_form, bound)])


def _in_closed_form(path: SymbolicPath) -> SymbolicPath:
    """The path without its draws, if each guard is monotone in one of them, and so only cuts its range."""
    draws = path.plain_draws
    numbers = [path.factor, *(draw.law.density(real(1) / 2) for draw in draws)]
    held = [[draw for draw in draws if depends_on(guard.margin, draw.variable)] for guard in path.guards]
    if len(draws) < len(path.draws) or any(depends_on(x, draw.variable) for x in numbers for draw in draws):
        if any(held) or exact_mass(path._replace(guards=())) is None:
            raise _refusal(_AN_INTEGRAL)
        return path
    if any(len(own) > 1 for own in held):
        raise _refusal(_AN_INTEGRAL)
    masses = (
        _mass_of(draw, [x.margin for x, own in zip(path.guards, held, strict=True) if draw in own]) for draw in draws
    )
    outer = tuple(guard for guard, own in zip(path.guards, held, strict=True) if not own)
    return SymbolicPath({}, outer, math.prod(masses, start=path.factor))


def _mass_of(draw: Draw, margins: Sequence[Real]) -> Real:
    """The probability of the values of a draw at which all the margins are positive."""
    u, low, high = draw.variable, draw.low, draw.high
    for margin in margins:
        nodes = (node for node in in_order([margin]) if node.operands and depends_on(as_real(node.operands[-1]), u))
        is_monotone = not any(
            x.operation is DIVIDE or (getattr(x.operation, "exponent", 0) or 1) % 2 == 0 for x in nodes
        )
        if not is_monotone or (roots := _roots(margin, u, real(0), {})) is None:
            raise _refusal(_AN_INTEGRAL)
        if not all(x.margin > 0 if x.strict else x.margin >= 0 for x in roots[0].conditions):  # it keeps one sign
            if not substitute([margin], [(u, draw.law.bulk[0])])[0] > 0:
                return real(0)
        elif substitute([derivative(margin, u)], [(u, cut := roots[0].value)])[0] > 0:
            low = cut if low is None or cut > low else low
        else:
            high = cut if high is None or cut < high else high
    if low is not None and high is not None and low >= high:
        return real(0)
    return mass_between(draw.law, low, high)
