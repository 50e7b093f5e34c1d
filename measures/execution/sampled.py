"""Lemma 2: the law of a sampler's result, with its expectations and its draws, and the laws made from it."""

from collections.abc import Callable, Sequence
from enum import Enum
from fractions import Fraction
from functools import cache, cached_property, partial, reduce
from typing import Any

from measures.execution.estimates import (
    Estimate,
    bracket,
    bracket_by_squares,
    finished_paths,
    follow,
    masses_of,
    with_more_digits,
)
from measures.execution.exploration import Reweighted, Reweighting
from measures.execution.path_tree import PathTree
from measures.execution.residual_bound import EveryTape
from measures.execution.symbolic_tape import SymbolicTape
from measures.integration.paths import Dimension, SymbolicPath
from measures.integration.polytope_rule import exact_mass
from measures.tape import Tape
from measures.valuation import Likelihood
from spaces import INTEGERS, REALS, Numeric, Open, Real, real
from spaces.discrete import WholeNumbers, finite
from spaces.events import Predicate
from spaces.exact.assume_range import once_finite
from spaces.exact.deciding import NotAValue, current_judge
from spaces.exact.graph import symbols_in
from spaces.exact.intervals import NONNEGATIVE, NOTHING, UNIT, WHOLE_LINE, Interval
from spaces.exact.number import deferred, defined, somewhere_in, streamed
from spaces.inference import infer_space
from spaces.products import Product, product
from spaces.real_line import RealLine
from spaces.symbolic.stand_ins import as_point
from spaces.symbolic.tracing import Branch
from tte import BadInput, Space, Undecided
from tte.gateway.snapshot import Snapshot
from tte.space import require_space

LazySpace = Space[Any, Any] | Callable[[], Space[Any, Any]] | None

_MOST_DENSITIES = 1 << 64
_NO_EXPRESSION = (
    "inside a sampler or a rule, a probability or an expectation that depends on earlier draws needs a closed form, "
    "and this one has none; draw from the measure instead"
)
MAX_REJECTIONS = 100_000
_STAGES_TO_LOOK_AT = 3


class Sampled:
    """The law of a sampler. A `space` is a declaration, on which bounds may rest; a function only infers one."""

    def __init__(self, sampler: Callable[[Tape], Any] | PathTree, space: LazySpace = None) -> None:
        if not isinstance(sampler, PathTree) and not callable(sampler):
            raise BadInput(f"a sampler is a function of a tape, not {sampler!r}")
        self.given_space = space
        if isinstance(sampler, PathTree):
            self.explored = sampler
        else:
            declared = None if callable(space) else space
            self.explored = PathTree(_into(declared, sampler), space=declared)

    @cached_property
    def _held_values(self) -> Sequence[object]:
        return Snapshot(self.explored.sampler, *(step.image for step in self.explored.steps)).instances()

    def mapped(self, function: Callable[[Any], Any], space: Space[Any, Any] | None = None) -> "Sampled":
        return Sampled(self.explored.then(Reweighting(image=_into(space, function)), space), space)

    def conditional(self, event: Predicate[Any]) -> "Sampled":
        """The law given an event (Equation 1)."""
        step = Reweighting(likelihood=lambda value: Likelihood(_indicator(event, value), 0))
        return Sampled(self.explored.then(step), self.given_space)

    def weighed(self, likelihood: Callable[[Any], Likelihood], remark: Callable[[], str]) -> "Sampled":
        """The law times a likelihood, normalised (Equation 2)."""
        # What an earlier posterior has ruled out, by a mass against a density, no later data may bring back.
        earlier = sum(bool(step.ceiling) for step in self.explored.steps)
        unit = Fraction(1, _MOST_DENSITIES**earlier) if earlier else 1
        ceiling, advice = self.explored.ceiling(likelihood), lambda: self.explored.advice
        step = Reweighting(likelihood=likelihood, ceiling=ceiling, advice=advice, remark=remark, unit=unit)
        return Sampled(self.explored.then(step), self.given_space)

    def mass(self, event: Predicate[Any]) -> Real:
        return expectation(self.explored, lambda value: _indicator(event, value), UNIT)

    def lower_mass(self, open_set: Open[Any, Any], effort: int) -> Fraction:
        event = open_set.as_predicate(effort)
        return Fraction(max(self.mass(event).at(effort).lo, 0))

    def integral(self, function: Callable[[Any], Numeric]) -> Real:
        return expectation(self.explored, lambda value: defined(real(function(value))))

    @property
    def evidence(self) -> Real:
        return self.explored.evidence

    def can_run_on(self, tape: Tape) -> bool:
        """Whether the tape can draw from this law. A seeded tape cannot carry a likelihood."""
        return isinstance(tape, (SymbolicTape, EveryTape)) or not is_weighed(self.explored)

    def sample(self, tape: Tape) -> Any:
        return draw(self.explored, tape)

    @cached_property
    def space(self) -> Space[Any, Any]:
        if self.given_space:
            return self.given_space() if callable(self.given_space) else self.given_space
        # Inferred inside the run, since a result may have to read its tape to say.
        seen: dict[Space[Any, Any], None] = {}
        probe = Reweighted(
            self.explored.exploration, Reweighting(lambda value: seen.update({infer_space([value]): None}))
        )
        probe.advance_until(lambda: bool(seen) and len(probe.stages) > 1)
        if not seen:
            raise BadInput("the sampler has no result, so its space cannot be inferred")
        return reduce(_wider, seen)

    def proved_space(self) -> Space[Any, Any] | None:
        """A space that holds all results, as the user made them, if the sampler has few branches."""
        cases = self.explored.on_every_result(lambda value: value)()
        results = [case.value for case in cases or ()]
        if results and all(isinstance(value, (int, float, Fraction, Enum)) for value in results):
            return INTEGERS if all(type(value) is int for value in results) else finite(results)
        return self.space if results and all(_holds(self.space, value) for value in results) else None

    def __repr__(self) -> str:
        sampler = self.explored.sampler
        return f"Sampled({getattr(sampler, '__qualname__', sampler)})"


def _holds(space: Space[Any, Any], value: Any) -> bool:
    try:
        return isinstance(space, (Product, WholeNumbers, RealLine)) and as_point(space, value) is not None
    except BadInput:
        return False


def _into(space: Space[Any, Any] | None, function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """The function, with each result held to the declared space."""
    if space is None:
        return function
    require_space(space)

    def checked(argument: Any) -> Any:
        return as_point(space, function(argument))

    checked.__qualname__ = getattr(function, "__qualname__", repr(function))
    return checked


def _wider(space: Space[Any, Any], other: Space[Any, Any]) -> Space[Any, Any]:
    if isinstance(space, Product) and isinstance(other, Product) and len(space.factors) == len(other.factors):
        return product(*map(_wider, space.factors, other.factors))
    return REALS if (space, other) == (INTEGERS, REALS) else space


def _indicator(event: Predicate[Any], value: Any) -> Real:
    return real(1 if event(value) else 0)


def expectation(law: PathTree, function: Callable[[Any], Real], values: Interval | None = None) -> Real:
    """E f. `values` holds zero and every value of the function, if such an interval is known."""
    known, covering = values or WHOLE_LINE, law.on_every_result(function)
    first = cache(partial(_query, law, function))

    def attempt(digits: int) -> tuple[Reweighted, Callable[[], Estimate]]:
        cut = law.with_digits(digits)
        query = first() if cut is law else _query(cut, function)
        return query, lambda: _bracket(cut, query, function, values, covering)

    def formula_or_stream() -> Real:
        if first().finished_soon() is not None and not first().has_cut_digits:
            lower, upper, _ = _bracket(law, first(), function, values, covering)
            if lower is upper:
                return streamed(partial(follow, lower), known) if lower.traits else lower
        return stream

    stream = streamed(lambda aim: with_more_digits(attempt, aim), known)
    if not current_judge():
        return deferred(formula_or_stream, known)
    # Inside a run, the query must be made now: it may settle comparisons by the ranges that the run's draws have now.
    expression = _in_outer_variables(law, first())
    return stream if expression is None else expression


def _query(law: PathTree, function: Callable[[Any], Real]) -> Reweighted:
    """The law's runs, each weighed by the function."""
    return Reweighted(law.exploration, Reweighting(lambda _: None, lambda x: Likelihood(function(x), 0)), law.digits)


def _bracket(
    law: PathTree,
    query: Reweighted,
    function: Callable[[Any], Real],
    values: Interval | None,
    covering: Callable[[], list[Branch[Real]] | None],
) -> Estimate:
    stages, _, taken = query.progress
    evidence = None if law.exploration.stages[taken - 1].is_whole else law.masses_after(taken)
    part = masses_of(stages, evidence.dimension if evidence else 0)
    if values is None and not part.is_complete and (cases := covering()):
        values = reduce(Interval.hull, (case.range_of(case.value) for case in cases), NOTHING)
    if not (part.is_complete or (values and values.is_bounded)):
        square = law.weighed_square(function, part.dimension)
        if square is not None:
            return bracket_by_squares(part, law.masses_after(taken), square)
    found = bracket(part, evidence, values or WHOLE_LINE, stages[-1].trouble)
    return found if values or part.is_complete else found._replace(cause=f"{found.cause}; {law.advice}")


def _in_outer_variables(law: PathTree, query: Reweighted) -> Real | None:
    """An expectation that is taken inside a run, as an expression in that run's variables, if it has any."""
    query.advance_until(lambda: query.runs > 256 or len(query.stages) > 4)
    part, whole, rest = finished_paths(query.stages), finished_paths(law.exploration.stages), query.stages[-1].rest
    if not any(path.has_free_variables for path in (*part, *whole, *rest)):
        return None
    if rest:
        raise NotAValue(_NO_EXPRESSION)
    for outcome in (outcome for stage in query.stages for outcome in stage.finished):
        if isinstance(outcome.value, Exception) and as_expression([outcome.path]) > 0:
            raise outcome.value
    evidence, dimension = (real(1), 0) if law.exploration.stages[-1].is_whole else mass_in_least_dimension(whole)
    return as_expression(finished_paths(query.stages, dimension)) / evidence


def mass_in_least_dimension(paths: list[SymbolicPath]) -> tuple[Real, Dimension]:
    """The mass of the paths in the least dimension that has any, and that dimension."""
    *lower, last = sorted({path.dimension for path in paths}) or [0]
    for dimension in lower:
        if (mass := as_expression([path for path in paths if path.dimension == dimension])) > 0:
            return mass, dimension
    return as_expression([path for path in paths if path.dimension == last]), last


def as_expression(paths: list[SymbolicPath]) -> Real:
    """The mass of the paths in closed form. A guard on the outer run's variables alone is put to that run."""
    mass = real(0)
    for path in paths:
        outer = [g for g in path.guards if symbols_in(g.margin).isdisjoint(path.draws)]
        if all(guard.margin > 0 if guard.strict else guard.margin >= 0 for guard in outer):
            term = exact_mass(path._replace(guards=tuple(guard for guard in path.guards if guard not in outer)))
            if term is None:
                raise NotAValue(_NO_EXPRESSION)
            mass += term
    return mass


def draw(law: PathTree, tape: Tape) -> Any:
    """A draw from the law, perhaps inside another sampler, which must not see its rejections or its likelihoods."""
    if isinstance(tape, EveryTape):
        tape.knows_the_law = False
        return law.any_result(tape)
    # The evidence is refined later, so it must come from the run that `among` freezes, whose variables stay put.
    if isinstance(tape, SymbolicTape) and (normalised := tape.once(lambda: _normaliser(law))):
        return tape.among(law.explore_afresh, normalised)
    if is_weighed(law):
        raise BadInput("a posterior that depends on earlier draws cannot be drawn from, unless its prior is finite")
    for _ in range(MAX_REJECTIONS):
        if accepted := tape.attempt(lambda own: _one_run(law, own)):
            return accepted[0]
    raise Undecided(f"{MAX_REJECTIONS} runs in a row were rejected: the condition may have probability zero")


def is_weighed(law: PathTree) -> bool:
    """Whether the law has a likelihood other than the indicator of an event."""
    return any(step.ceiling for step in law.steps)


def _one_run(law: PathTree, tape: Tape) -> Any:
    value = law.sampler(tape)
    for step in law.steps:
        if step.likelihood:
            tape.require(step.likelihood(value).value == 1)
        value = step.image(value)
    return value


def _normaliser(law: PathTree) -> Callable[[SymbolicPath], SymbolicPath | None] | None:
    """The division of a path by the evidence. None where trying again after a rejection is as good, or is needed."""
    if law.is_being_explored:
        return None
    exploration = law.exploration
    exploration.advance_until(lambda: len(exploration.stages) >= _STAGES_TO_LOOK_AT)
    early = exploration.stages[:_STAGES_TO_LOOK_AT]  # so that the route does not depend on what was asked before
    if early[-1].is_whole:
        return None
    if any(path.has_free_variables for path in (*finished_paths(early), *early[-1].rest)):
        if early[-1].rest or not is_weighed(law):
            return None
        try:
            evidence, dimension = mass_in_least_dimension(finished_paths(early))
        except NotAValue:
            return None
        proviso = real(0)
    else:
        exploration.advance_until(lambda: law.masses_after(len(exploration.stages)).is_settled)
        found = law.masses_after(len(exploration.stages))
        found.require_mass()
        dimension, evidence = found.dimension, found.finished if found.is_complete else law.evidence
        proviso = found.proviso

    def normalised(path: SymbolicPath) -> SymbolicPath | None:
        share = 1 / once_finite(evidence) + proviso if path.dimension == dimension else somewhere_in(NONNEGATIVE)
        return path.times(share, -path.dimension) if path.dimension <= dimension else None

    return normalised
