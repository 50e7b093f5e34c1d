"""Exact rewritings of an integral into a sum of products of smaller and smoother ones.

Guards that the box decides are dropped. A kink of abs, min or max becomes two guarded pieces. A draw that the integrand
does not use is integrated by its CDF. Groups of draws that share nothing are integrated apart.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from attrs import evolve
from flint import fmpq, fmpq_mpoly

from measures.integration.integral import Integral
from measures.integration.linearity import expand_sums, merge_normals
from measures.integration.pieces import Axis, Piece
from measures.integration.solving import intricacy, solve_for
from spaces.exact.assume_range import confined
from spaces.exact.deciding import rough_bounds
from spaces.exact.graph import in_order, shape_of, symbol_of, symbols_in
from spaces.exact.intervals import Interval
from spaces.exact.literals import read_rational
from spaces.exact.number import Real, as_real, real
from spaces.exact.primitives import ABS, MAXIMUM
from spaces.numerics.boxes import Side
from spaces.symbolic.affine import is_constant
from spaces.symbolic.guards import Guard
from spaces.symbolic.products import KINKS, Factor, factorise
from spaces.symbolic.rational import as_rational_functions, polynomial_in
from tte.errors import DomainError

IndependentPieces: TypeAlias = list[Piece]

_MAX_KINKS = 3  # with more than this in one box, the box is cut first
_RECENT: deque[tuple[Real, tuple[Factor, ...]]] = deque(maxlen=2)


def as_piece(integral: Integral) -> Piece:
    """An irrational limit becomes a guard, inside a rational one."""
    box, guards = [], []
    for draw in integral.draws:
        ends: list[fmpq | None] = []
        for sign, limit, end in zip((1, -1), (draw.low, draw.high), draw.law.support, strict=True):
            candidates = [x for x in (limit, end) if x is not None]
            guards += [Guard(sign * (draw.variable - x), strict=True) for x in candidates if x.rational is None]
            outer = [q for x in candidates if (q := _rational_beyond(x, sign)) is not None]
            ends.append((max if sign > 0 else min)(outer, default=None))
        box.append(Side(*ends))
    axes = tuple(Axis(draw.variable, draw.law) for draw in integral.draws)
    return Piece(axes, tuple(box), (*guards, *integral.guards), _factors_of(integral.integrand))


def _factors_of(integrand: Real) -> tuple[Factor, ...]:
    """The evidence and every bin of a histogram share one likelihood, which is read only once."""
    for known, factors in tuple(_RECENT):
        if known is integrand:
            return factors
    factors = factorise(integrand)
    _RECENT.append((integrand, factors))
    return factors


def _rational_beyond(x: Real, sign: int) -> fmpq | None:
    if x.rational is not None:
        return x.rational
    bounds = rough_bounds(x).enclosure()
    end = bounds.lo if sign > 0 else bounds.hi
    return None if isinstance(end, float) else read_rational(end)


def simplify(pieces: Iterable[Piece]) -> Iterator[IndependentPieces]:
    """Products of integrals with the same sum. It yields an empty product, which stands for none, between steps."""
    pending = list(pieces)
    while pending:
        piece = _settle(pending.pop())
        if piece is not None:
            rewritings = (_resolve_kinks, merge_normals, _integrate_out, expand_sums)
            smaller = next((parts for rewrite in rewritings if (parts := rewrite(piece)) is not None), None)
            pending += smaller or ()
            yield _separate(piece) if smaller is None else []


def _settle(piece: Piece) -> Piece | None:
    """Without the guards that are decided, repeated, or just a rational limit. None if nothing is left of the box."""
    if any(side.low is not None and side.high is not None and side.low >= side.high for side in piece.box):
        return None
    if not piece.guards:
        return piece
    margins = piece.ranges_of([guard.margin for guard in piece.guards])
    verdicts = [*map(Guard.verdict, piece.guards, margins)]
    if False in verdicts:
        return None
    guards = [guard for guard, holds in zip(piece.guards, verdicts, strict=True) if holds is None]
    algebra = as_rational_functions([guard.margin for guard in guards], piece.variables) if guards else None
    if algebra is None:
        return evolve(piece, guards=tuple(guards))
    box = list(piece.box)
    kept: dict[tuple[str, str], Guard] = {}
    for guard, (top, bottom) in zip(guards, algebra.ratios, strict=True):
        lead = top.leading_coefficient() if len(top) else fmpq(0)
        used = [place for place, degree in enumerate(top.degrees()) if degree > 0]
        if bottom.is_one() and not used:
            if not guard.verdict(Interval.around(lead)):
                return None
        elif bottom.is_one() and len(used) == top.total_degree() == 1 and (place := used[0]) < len(box):
            limit, (low, high) = -top(*[0] * len(top.degrees())) / lead, box[place]
            if lead > 0:
                box[place] = Side(limit if low is None else max(low, limit), high)
            else:
                box[place] = Side(low, limit if high is None else min(high, limit))
        else:
            unit = top / abs(lead)
            if (contrary := kept.get((str(-unit), str(bottom)))) is not None and (contrary.strict or guard.strict):
                return None
            if (same := kept.get(key := (str(unit), str(bottom)))) is None or not same.strict:
                kept[key] = _reduced(guard, top, bottom, algebra.generators)
    settled = evolve(piece, box=tuple(box), guards=tuple(kept.values()))
    return settled if settled.box == piece.box else _settle(settled)


def _reduced(guard: Guard, top: fmpq_mpoly, bottom: fmpq_mpoly, generators: Sequence[Real]) -> Guard:
    """In lowest terms, if no generator is then repeated: interval arithmetic cannot see that 2/x - 1/x is positive."""
    if any(sum(map(bool, powers)) > 1 for part in (top, bottom) for powers in zip(*part.monoms(), strict=True)):
        return guard
    return Guard(polynomial_in(top, generators) / polynomial_in(bottom, generators), guard.strict)


def kinks_of(piece: Piece) -> list[Real]:
    """Inner ones first. A table has none, unless a substitution put them there."""
    roots = [*(guard.margin for guard in piece.guards), *(f.expression for f in piece.factors if not f.columns)]
    return [as_real(node) for node in in_order(roots, is_constant) if node.operation in KINKS and node.has_variables]


def _branches(kink: Real) -> tuple[Real, Real, Real]:
    """(gap, x, y): the kink is x where gap ≥ 0, and y where gap ≤ 0."""
    x, y = as_real(kink.operands[0]), as_real(kink.operands[-1])
    return (x, x, -x) if kink.operation is ABS else (x - y if kink.operation is MAXIMUM else y - x, x, y)


def _resolve_kinks(piece: Piece) -> list[Piece] | None:
    kinks = kinks_of(piece)
    if not kinks:
        return None
    branches = [*map(_branches, kinks)]
    gaps = piece.ranges_of([gap for gap, _, _ in branches])
    decided = [
        (kink, x if gap.lo >= 0 else y)
        for kink, (_, x, y), gap in zip(kinks, branches, gaps, strict=True)
        if gap.lo >= 0 or gap.hi <= 0
    ]
    if decided:
        return [_replace(piece, decided)]
    if len({shape_of(kink) for kink in kinks}) > _MAX_KINKS and piece.axes:
        return None
    twins = [kink for kink in kinks if shape_of(kink) is shape_of(kinks[0])]
    gap, x, y = branches[0]
    guard = Guard(gap, strict=True)
    return [
        _replace(evolve(piece, guards=(*piece.guards, condition)), [(twin, value) for twin in twins])
        for condition, value in ((guard, x), (guard.opposite(), y))
    ]


def _replace(piece: Piece, values: list[tuple[Real, Real]]) -> Piece:
    """A branch such as 1 / max(x, 0) may be undefined outright, yet ruled out by a guard: the error has to wait."""
    try:
        return piece.substituted(values)
    except DomainError:
        return piece.substituted([(old, new if new.has_variables else _opaque(new)) for old, new in values])


def _opaque(constant: Real) -> Real:
    return Real(None, MAXIMUM, (constant, constant), constant.traits)


def _integrate_out(piece: Piece) -> list[Piece] | None:
    """Remove a draw that only the guards use: of those for which they can be solved, the one that leaves least."""
    used = frozenset().union(*(f.variables for f in piece.factors), *(axis.parents for axis in piece.axes))
    options = []
    for place, axis in reversed([*enumerate(piece.axes)]):
        if symbol_of(axis.variable) in used or (cases := solve_for(piece, place)) is None:
            continue
        masses = [mass_between(axis, case.low, case.high) for case in cases]
        if not any(mass.has_variables for mass in masses):
            options = [(place, cases, masses)]
            break
        if not axis.parents or not any(x is not None and x.has_variables for case in cases for x in case[1:]):
            options.append((place, cases, masses))  # a CDF that varies in both shape and argument is too slow
    if not options:
        return None
    place, cases, masses = min(options, key=lambda option: intricacy(option[1]))
    if piece.axes[place].law is not None:
        masses = [confined(mass, 0, 1) for mass in masses]
    return [
        evolve(piece.without(place), guards=case.guards, factors=piece.factors + factorise(mass))
        for case, mass in zip(cases, masses, strict=True)
    ]


def mass_between(axis: Axis, low: Real | None, high: Real | None) -> Real:
    """For limits in order, within the support. It subtracts small numbers from each other where it can."""
    law = axis.law
    if law is None:
        assert low is not None and high is not None
        return high - low
    low, high = (
        None if x is None or (end is not None and shape_of(x) is shape_of(end)) else x
        for x, end in zip((low, high), law.support, strict=True)
    )
    if low is None:
        return real(1) if high is None else law.cdf(high)
    if high is None:
        return law.survival(low)
    beyond = low - law.bulk[0]
    if not beyond.has_variables and rough_bounds(beyond).lo > 0:
        return law.survival(low) - law.survival(high)
    return law.cdf(high) - law.cdf(low)


def _separate(piece: Piece) -> IndependentPieces:
    """A group of its own for each set of draws that shares nothing with the rest. The first takes the constants."""
    groups = piece.groups()
    if len(groups) < 2 or not all(guard.margin.has_variables for guard in piece.guards):
        return [piece]
    return [
        Piece(
            tuple(axis for axis in piece.axes if symbol_of(axis.variable) in group),
            tuple(side for axis, side in zip(piece.axes, piece.box, strict=True) if symbol_of(axis.variable) in group),
            tuple(guard for guard in piece.guards if symbols_in(guard.margin) <= group),
            tuple(f for f in piece.factors if f.variables & group or (not f.variables and group is groups[0])),
        )
        for group in groups
    ]
