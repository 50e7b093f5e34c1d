"""A bound on E f², from which Cauchy-Schwarz bounds the tail of E f, for a sampler that draws counts.

The sampler is run with its counts as variables too. If it has finitely many branches, and on each f is a polynomial
in the draws, then f² is at most that polynomial with its signs dropped, which is averaged over the last draw first.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from measures.execution.residual_bound import EveryTape
from measures.tape import Tape
from measures.valuation import HasMoments
from spaces import Real, real
from spaces.symbolic.rational import as_rational_functions
from spaces.symbolic.signs import range_of
from spaces.symbolic.tracing import abandon, all_branches
from tte import BadInput

_MAX_POWER = 32


def mean_square_bound(
    sampler: Callable[[Tape], Any], function: Callable[[Any], Real], limit: int, is_wary: bool
) -> Real | None:
    """If `is_wary`, there is none while the function may be undefined at some count."""

    def run() -> tuple[Real, list[tuple[Real, object]]]:
        value = function(sampler(tape := EveryTape([])))
        return (value, tape.draws) if tape.knows_the_law else abandon("an inner law may be weighed")

    if (found := all_branches(run, limit)) is None or (is_wary and found.undefined_at_counts):
        return None
    bounds = [_averaged(branch.value[0] ** 2, branch.value[1]) for branch in found.defined]
    known = [bound for bound in bounds if bound is not None]
    return sum(known, real(0)) if known and len(known) == len(bounds) else None


def _averaged(number: Real, draws: Sequence[tuple[Real, object]]) -> Real | None:
    """At least E |number|. A draw's moments may hold earlier draws."""
    for place in reversed(range(len(draws))):
        algebra = as_rational_functions([number], [draw for draw, _ in draws[: place + 1]])
        if algebra is None or algebra.divisors or algebra.ratios[0].top.total_degree() > _MAX_POWER:
            return None
        number = real(0)
        for powers, coefficient in algebra.ratios[0].top.terms():
            term = real(abs(coefficient))
            for index, (base, power) in enumerate(zip(algebra.generators, map(int, powers), strict=True)):
                size = _size(base, power, draws[place][1] if index == place else None) if power else real(1)
                if size is None:
                    return None
                term *= size
            number += term
    return None if number.has_variables else abs(number)


def _size(base: Real, power: int, law: object) -> Real | None:
    """At least |base|^power, or its mean if the law is given. An odd power is at most 1 plus the next one."""
    if not base.is_variable:
        values = range_of(base, lambda _: None)
        return real(values.magnitude.fmpq()) ** power if values.is_bounded else None
    odd = power % 2
    if law is None:
        return odd + base ** (power + odd)
    with suppress(BadInput):  # the moment does not exist
        moment = law.moment(power + odd) if isinstance(law, HasMoments) else None
        return None if moment is None else odd + moment
    return None
