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


def shrink_needed(known: Interval, wanted: arb | None, pace: int) -> arb:
    """By what factor to shrink every input, supposing that the output's width is in proportion to theirs."""
    blind = power_of_two(-pace)
    if wanted is None or not known.is_bounded or not wanted > 0:
        return blind
    width, has_sign = known.width, known.lo > 0 or known.hi < 0
    if not has_sign and width > 1 << 32:  # far from the regime in which the proportion holds
        return min(blind, wanted.mid())
    return min((wanted / width * 0.95).mid(), arb(0.75))


def culprits(program: Program, sources: list[Source], known: Interval, shrink: arb, is_fair: bool) -> Factors:
    """The sources that the width is due to, each with the factor by which it should shrink.

    A source that many numbers share, such as a posterior's evidence, would otherwise be tightened anew for each of
    them. Where the blame is unclear, all shrink alike. So they do in a fair round, if a bound is missing.
    """
    alike = [(source, shrink) for source in sources]
    if len(sources) == 1:
        return alike
    if not known.is_bounded or not all(source.known.is_bounded for source in sources):
        unbounded = [source for source in sources if not source.known.is_bounded]
        signless = [source for source in sources if source.known.lo <= 0 <= source.known.hi]
        suspects = unbounded if known.is_bounded else dict.fromkeys(unbounded + signless)
        return alike if is_fair or not suspects else [(source, shrink) for source in suspects]
    if len(sources) * len(program) > _MAX_WEIGHING:
        return alike
    try:
        shares = sorted(((_share(program, source), source) for source in sources), key=lambda entry: entry[0])
    except DomainError:
        return alike
    total = sum((share for share, _ in shares), ZERO)
    if not total.is_finite() or not 4 * total > known.width:
        return alike
    allowance = min(total.mid(), known.width) * shrink
    while len(shares) > 1 and shares[0][0] * len(shares) < allowance:  # small shares stay, and the rest split the rest
        allowance -= shares.pop(0)[0]
    factors = [(source, (allowance / (share * len(shares))).mid()) for share, source in shares]
    return [(source, factor if ZERO < factor < ONE else shrink) for source, factor in factors]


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
