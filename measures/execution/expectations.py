"""The expectation of a function of a sampler's result, as a stream of bounds."""

from collections.abc import Callable
from functools import cache, partial, reduce
from typing import Any

from measures.execution.estimates import (
    Estimate,
    bracket,
    bracket_by_squares,
    finished_weights,
    follow,
    tally,
    with_more_digits,
)
from measures.execution.path_tree import PathTree
from measures.execution.reweighting import Reweighted, Reweighting
from measures.integration.paths import Dimension, SymbolicPath
from measures.integration.polytope_rule import exact_mass
from measures.valuation import Likelihood
from spaces import Real, real
from spaces.exact.deciding import NotAValue, current_judge
from spaces.exact.graph import symbols_in
from spaces.exact.intervals import NOTHING, WHOLE_LINE, Interval
from spaces.exact.number import deferred, streamed
from spaces.symbolic.tracing import Branch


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
    evidence = None if law.exploration.stages[taken - 1].is_whole else law.tally_after(taken)
    part = tally(stages, evidence.dimension if evidence else 0)
    if values is None and not part.is_complete and (cases := covering()):
        values = reduce(Interval.hull, (case.range_of(case.value) for case in cases), NOTHING)
    if not (part.is_complete or (values and values.is_bounded)):
        square = law.weighed_square(function, part.dimension)
        if square is not None:
            return bracket_by_squares(part, law.tally_after(taken), square)
    found = bracket(part, evidence, values or WHOLE_LINE, stages[-1].trouble)
    return found if values or part.is_complete else found._replace(cause=f"{found.cause}; {law.advice}")


def _in_outer_variables(law: PathTree, query: Reweighted) -> Real | None:
    """Inside a run, an expectation may depend on that run's variables. Then it must be an expression in them."""
    query.advance_until(lambda: query.runs > 256 or len(query.stages) > 4)
    part, whole, rest = finished_weights(query.stages), finished_weights(law.exploration.stages), query.stages[-1].rest
    if not any(path.has_free_variables for path in (*part, *whole, *rest)):
        return None
    if rest:
        raise NotAValue(_NO_EXPRESSION)
    for outcome in (outcome for stage in query.stages for outcome in stage.finished):
        if isinstance(outcome.value, Exception) and as_expression([outcome.weight]) > 0:
            raise outcome.value
    evidence, dimension = (real(1), 0) if law.exploration.stages[-1].is_whole else least_mass(whole)
    return as_expression(finished_weights(query.stages, dimension)) / evidence


def least_mass(weights: list[SymbolicPath]) -> tuple[Real, Dimension]:
    """Their mass in the least dimension that has any, and that dimension. It may compare the outer run's variables."""
    *lower, last = sorted({weight.dimension for weight in weights}) or [0]
    for dimension in lower:
        if (mass := as_expression([weight for weight in weights if weight.dimension == dimension])) > 0:
            return mass, dimension
    return as_expression([weight for weight in weights if weight.dimension == last]), last


def as_expression(weights: list[SymbolicPath]) -> Real:
    """Their mass. A guard on the outer run's variables alone is put to that run."""
    mass = real(0)
    for weight in weights:
        outer = [g for g in weight.guards if symbols_in(g.margin).isdisjoint(weight.draws)]
        if all(guard.margin > 0 if guard.strict else guard.margin >= 0 for guard in outer):
            term = exact_mass(weight._replace(guards=tuple(guard for guard in weight.guards if guard not in outer)))
            if term is None:
                raise NotAValue(_NO_EXPRESSION)
            mass += term
    return mass


_NO_EXPRESSION = (
    "inside a sampler or a rule, a probability or an expectation that depends on earlier draws needs a closed form, "
    "and this one has none; draw from the measure instead"
)
