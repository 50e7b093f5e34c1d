"""The proof route: a rule that provably predicts as a solved rule does has its posterior, as that is unique.

A conjugate pair only guesses, from a few predictions, which solved rule it might be. Both rules are then run on one
history of variables, and must give the same measure: the same families, with weights and parameters that are equal as
rational functions. The rule's own divisors and parameter conditions are proved too. So a wrong guess does no harm.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Protocol

import attrs
from more_itertools import map_reduce

from measures.distributions.atomic import Categorical, total
from measures.distributions.mixtures import Mixture
from measures.distributions.parameters import Family
from measures.measure import Measure
from measures.rules.algebra import NOT_NEGATIVE, POSITIVE, Prover
from measures.rules.groups import Group, Repeated
from measures.rules.history import Empirical, History
from measures.rules.normal_form import parts_of
from measures.rules.protocols import Rule, SolvedRule, predict
from measures.rules.support import EFFORT, finite_support, range_of
from measures.rules.symbolic_history import Unknown
from measures.valuation import HasAtoms, Valuation
from spaces import Real, real
from spaces.exact.number import variable
from spaces.symbolic.tracing import trace
from spaces.values import canonical, key_of
from tte import BadInput
from tte.budget import attempt

__all__ = ["ConjugatePair"]


class ConjugatePair(Protocol):
    """One row of the table of closed forms."""

    def __call__(self, rule: Rule[Any], first: Measure[Any], /) -> SolvedRule | None:
        """The solved rule that `rule` would have to be, given its `first` prediction and any others. None passes."""


def recognise(rule: Rule[Any], pairs: Iterable[ConjugatePair]) -> SolvedRule | None:
    first = predict(rule, History())
    for pair in pairs:
        guess = _guess(pair, rule, first)
        if guess is not None and guess.is_exchangeable and _predict_alike(rule, guess, first):
            return guess
    return None


def _guess(pair: ConjugatePair, rule: Rule[Any], first: Measure[Any]) -> SolvedRule | None:
    """The pair's guess, or None: a guess may well divide by zero, or find a parameter out of range."""
    try:
        return attempt(EFFORT, lambda: pair(rule, first))
    except BadInput:
        return None


def _predict_alike(rule: Rule[Any], solved: SolvedRule, first: Measure[Any]) -> bool:
    """Whether they agree on every history in the first prediction's support, which an exchangeable rule keeps to."""

    def both(history: History[Any]) -> tuple[Measure[Any], Measure[Any]]:
        return predict(rule, history), solved(history)

    for history, prover in _all_histories(first):
        measures = trace(partial(both, history), prover.decide)
        if measures and _is_valid(measures[0].valuation, prover) and _are_alike(*measures, prover):
            return _are_alike(first, solved(History()), prover)
    return False


def _all_histories(first: Measure[Any]) -> Iterator[tuple[History[Any], Prover]]:
    """Ways of standing for every history that is not empty. A proof on any one of them will do."""
    nothing = History().observed
    if (support := finite_support(first)) is not None:
        known: dict[Hashable, Group] = {key_of(value): Repeated(value, variable()) for value in support}
        yield History.of_groups(nothing, known), Prover([group.size for group in known.values()])
        return
    has_sign = (hull := range_of(first)) is not None and hull.lo >= 0
    for novelties in ([None], [True, False]):
        groups = [Unknown(variable(), is_new, are_numbers=hull is not None) for is_new in novelties]

        def others(groups: Sequence[Unknown] = groups) -> Iterator[Real]:
            for group in groups:
                yield from (group.size, *group.counts.values())
                yield from (total for power, total in group.power_sums.items() if has_sign or power % 2 == 0)

        yield History.of_groups(nothing, {group: group for group in groups}), Prover([groups[0].size], others)


def _is_valid(valuation: Valuation, prover: Prover) -> bool:
    """Whether a plain call could raise no error that the run on variables passed over."""
    if isinstance(valuation, Mixture) and not all(_is_valid(part.valuation, prover) for part in valuation.parts):
        return False
    conditions = valuation.conditions() if isinstance(valuation, Family) else ()
    return prover.is_defined([x for x in _fields(valuation) if isinstance(x, Real)]) and all(
        prover.is_defined([margin]) and prover.sign(margin) >= (POSITIVE if strict else NOT_NEGATIVE)
        for margin, strict, *_ in conditions
        if margin.has_variables
    )


def _fields(valuation: object) -> tuple[object, ...]:
    return attrs.astuple(valuation, recurse=False) if attrs.has(type(valuation)) else ()  # type: ignore[arg-type]


def _are_alike(mine: Measure[Any], theirs: Measure[Any], prover: Prover) -> bool:
    """Whether two probability measures are proved equal, by their weights being in proportion."""
    others: list[Valuation] = []

    def key(part: Valuation) -> int:
        for index, other in enumerate(others):
            if _same_law(part, other, prover):
                return index
        others.append(part)
        return len(others) - 1

    left, right = (map_reduce(_weights(m, key), lambda x: x[0], lambda x: x[1], total) for m in (mine, theirs))
    pivot = next((name for name, weight in right.items() if prover.sign(weight) == POSITIVE), None)
    zero = real(0)
    return pivot in left and all(
        prover.are_equal(left.get(name, zero) * right[pivot], right.get(name, zero) * left[pivot])
        for name in left.keys() | right.keys()
        if name != pivot
    )


def _weights(measure: Measure[Any], key: Callable[[Valuation], int]) -> Iterator[tuple[Hashable, Real]]:
    """The weight of each atom, each observation in an unknown group, and each other law, up to a common factor."""
    if isinstance(top := measure.valuation, Categorical):  # not normalised, so that each weight has few variables
        yield from zip((("atom", key_of(canonical(value))) for value in top.values), top.weights, strict=True)
        return
    for share, part in parts_of(measure):
        if isinstance(part, Empirical):
            each = share / part.history.size
            for group in part.history.groups:
                if isinstance(group, Unknown):
                    yield group, each
                elif isinstance(group, Repeated):
                    yield ("atom", key_of(group.value)), each * group.size
                else:
                    yield from ((("atom", key_of(value)), each * count) for value, count in group.tally())
        elif isinstance(part, HasAtoms) and (atoms := part.atoms()) is not None:
            yield from ((("atom", key_of(value)), share * mass) for value, mass in atoms)
        else:
            yield key(part), share


def _same_law(mine: object, theirs: object, prover: Prover) -> bool:
    """Whether two members of a named family, or two of their parameters, are proved equal."""
    if isinstance(mine, Real) and isinstance(theirs, Real):
        return prover.are_equal(mine, theirs)
    if mine is theirs or type(mine) is not type(theirs) or not isinstance(mine, Family) or not _fields(mine):
        return mine is theirs or (isinstance(mine, int) and isinstance(theirs, int) and mine == theirs)
    return all(_same_law(x, y, prover) for x, y in zip(_fields(mine), _fields(theirs), strict=True))
