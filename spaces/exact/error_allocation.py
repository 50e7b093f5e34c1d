"""How much to ask of each source of a number. All of this steers the work, and none of it touches the truth."""

from typing import TypeAlias

from flint import arb

from spaces.exact.evaluators import Program, leaf_interval
from spaces.exact.graph import Node
from spaces.exact.intervals import ONE, ZERO, Interval, power_of_two
from spaces.exact.sources import Source
from tte.errors import DomainError

Factors: TypeAlias = list[tuple[Source, arb]]

_MAX_WEIGHING = 5000  # operations that one round may spend on weighing sources
_LEAST, _GENTLE = arb(0.75), arb(0.25)  # factors to shrink by


def shrink_needed(known: Interval, wanted: arb | None, pace: int) -> arb:
    """The factor by which to shrink every input, supposing that the output's width is in proportion to theirs."""
    blind = power_of_two(-pace)
    if wanted is None or not known.is_bounded or not wanted > 0:
        return blind
    width, has_sign = known.width, known.excludes_zero
    if not has_sign and width > 1 << 32:  # far from the regime in which the proportion holds
        return min(blind, wanted.mid())
    return min((wanted / width * 0.95).mid(), _LEAST)


def culprits(program: Program, sources: list[Source], known: Interval, shrink: arb, is_fair: bool) -> Factors:
    """The sources that the width is due to and that can still improve, each with the factor to shrink it by.

    A source that many numbers share, such as a posterior's evidence, would otherwise be tightened anew for each of
    them. Where the blame is unclear it goes to the least accurate, except in a fair round, when all shrink alike.
    """
    if len(program.sources) == 1:
        return [(sources[0], shrink)]
    if shares := _shares(program, sources, known):
        total = sum((share for share, _ in shares), ZERO).mid()
        if 4 * total > known.width:
            allowance = min(total, known.width) * shrink
            if not _is_wild(known):
                return _sharing_out(shares, allowance)
            # The shares will all fall when the greatest do, so nothing can be said of the others yet.
            greatest = [(share, source) for share, source in shares if 16 * len(shares) * share > total]
            return [
                (source, max(factor, _modest(source.known))) for source, factor in _sharing_out(greatest, allowance)
            ]
        if any(source.is_exhausted and source.known.lo != source.known.hi for source in program.sources):
            # Most of the width is probably there to stay, so ask no more than would matter without it.
            shrink = _GENTLE if total <= known.width * shrink else min((known.width * shrink / total).mid(), _LEAST)
    if is_fair:
        return [(source, shrink) for source in sources]
    errors = [_relative_width(source.known) for source in sources]
    level = (max(errors) * shrink).mid()
    return [(source, (level / error).mid()) for source, error in zip(sources, errors, strict=True) if error > level]


def _is_wild(known: Interval) -> bool:
    """Huge, and without one digit: far from the regime in which widths are in proportion."""
    return known.width > 1 << 32 and 2 * known.width > known.magnitude


def _modest(known: Interval) -> arb:
    """The factor that gives a number of known sign 64 bits, or twice as many as it has."""
    least = max(known.lo, known.hi.neg(exact=True), ZERO)
    return min((least / known.width / (1 << 64)).mid(), _relative_width(known), _LEAST)


def _relative_width(known: Interval) -> arb:
    return ONE if not known.is_bounded or known.lo <= 0 <= known.hi else (known.width / known.magnitude).mid()


def _sharing_out(shares: list[tuple[arb, Source]], allowance: arb) -> Factors:
    """Small shares stay as they are, and the others divide what that leaves."""
    shares = sorted(shares, key=lambda entry: entry[0])
    while len(shares) > 1 and shares[0][0] * len(shares) < allowance:
        allowance -= shares.pop(0)[0]
    return [(source, min((allowance / (share * len(shares))).mid(), _LEAST)) for share, source in shares]


def _shares(program: Program, sources: list[Source], known: Interval) -> list[tuple[arb, Source]] | None:
    if len(sources) * len(program) > _MAX_WEIGHING or not all(
        x.is_bounded for x in (known, *(s.known for s in sources))
    ):
        return None
    try:
        shares = [(_share(program, source), source) for source in sources]
    except DomainError:
        return None
    return shares if all(share.is_finite() for share, _ in shares) else None


def _share(program: Program, source: Source) -> arb:
    """The output's width if every other source were at its midpoint."""

    def collapsed(leaf: Node) -> Interval:
        known = leaf_interval(leaf)
        if leaf.operation is source or leaf.rational is not None or not known.is_bounded:
            return known
        middle = ((known.lo + known.hi) / 2).mid()
        return Interval(middle, middle)

    return program.supposing(collapsed)[0].width


def widths_for(factors: Factors, wanted: arb | None) -> list[tuple[Source, arb]]:
    """The width for each source to aim at."""

    def width_for(known: Interval, factor: arb) -> arb:
        width = (known.width * factor).mid() if known.is_bounded else wanted
        return width if width is not None and width > ZERO and width.is_finite() else factor

    return [(source, width_for(source.known, factor)) for source, factor in factors]
