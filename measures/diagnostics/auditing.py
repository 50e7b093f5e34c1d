"""Is a sampler's output consistent with a measure? Frequencies of events are held against guaranteed bounds.

By Chernoff's bound, n independent draws show an event of probability p with a frequency as far off as f, on that side,
with chance at most exp(-n KL(f, p)). Here p is the point of the bounds that is nearest to f, so wide bounds never raise
an alarm, and n is the effective number of draws. The comparisons share the false-alarm rate (Bonferroni).
"""

import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen
from more_itertools import unique_everseen
from numpy.typing import NDArray

from measures.diagnostics.batch_refinement import float_above, float_below, survey
from measures.diagnostics.effective_sample_size import frequencies, read_chains
from measures.measure import Measure
from measures.valuation import HasAtoms
from spaces import Event, above, below
from spaces.values import is_number
from tte import BadInput, Enclosure, Undecided
from tte.budget import DEFAULT_SECONDS, Budget

__all__ = ["Audit", "Finding", "assert_consistent", "audit"]

MIN_EFFECTIVE_DRAWS = 20

_LEVELS = (0, 0.005, 0.025, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.975, 0.995, 1)
_MOST_LABELS, _FINDINGS_SHOWN = 24, 5
_DOUBT = 4  # τ is only estimated, so it is raised by this many times √(τ / n)


@frozen
class Finding:
    """An event whose frequency is off. `chain` is None for all the chains together."""

    event: str
    frequency: float
    probability: Enclosure
    chain: int | None

    @property
    def gap(self) -> float:
        return float(max(self.probability.lo - self.frequency, self.frequency - self.probability.hi))

    def __str__(self) -> str:
        draws = "the draws" if self.chain is None else f"chain {self.chain}"
        lo, hi = self.probability.lo, self.probability.hi
        if self.frequency > hi:
            bound = f"at most {Context(4, ROUND_CEILING).create_decimal(float_above(100 * hi)):g}"
        else:
            bound = f"at least {Context(4, ROUND_FLOOR).create_decimal(float_below(100 * lo)):g}"
        return f"{self.event} in {100 * self.frequency:.4g}% of {draws}, but its probability is {bound}%"


@frozen(repr=False)
class Audit:
    """An audit's report, true if the draws passed. An error in a probability of under `resolution` may go unseen."""

    findings: tuple[Finding, ...]  # those of all the chains together first, then by the size of the gap
    draws: int
    effective_draws: float
    false_alarm_rate: float
    resolution: float

    @property
    def passed(self) -> bool:
        return not self.findings

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        verdict = "consistent" if self.passed else "NOT consistent"
        lines = [f"The {self.draws} draws (worth {self.effective_draws:.0f}) are {verdict} with the measure."]
        shown = [*unique_everseen(self.findings, lambda finding: finding.chain)][:_FINDINGS_SHOWN]
        lines += [f"  {finding}" for finding in shown]
        if len(self.findings) > len(shown):
            lines.append(f"  and {len(self.findings) - len(shown)} more in .findings")
        if self.passed:
            lines.append(f"An error of less than {self.resolution:.2g} in a probability may have gone unseen.")
        lines.append(
            f"The false-alarm rate is at most {self.false_alarm_rate:g}, "
            "if burn-in was dropped and the chains are long enough to show their autocorrelation."
        )
        return "\n".join(lines)


def audit(
    draws: Iterable[object],
    measure: Measure[Any],
    *,
    false_alarm_rate: float = 0.01,
    seconds: float = DEFAULT_SECONDS,
    executor: Executor | None = None,
) -> Audit:
    """Test one chain of numbers or strings, or several as rows, both one by one and together.

    A pass is never for want of evidence: too few effective draws raise `BadInput`, and wide bounds `Undecided`.
    """
    if not isinstance(measure, Measure):
        raise BadInput(f"the second argument of audit must be a measure, not a {type(measure).__name__}")
    if not is_number(false_alarm_rate) or not 0 < false_alarm_rate < 1:
        raise BadInput(f"the false-alarm rate must lie strictly between 0 and 1, not {false_alarm_rate!r}")
    budget, chains = Budget(seconds, executor=executor), read_chains(draws)
    are_labels = chains.dtype.kind == "U"
    questions = [*(_about_labels(chains, measure) if are_labels else _about_numbers(chains))]
    observed, times = map(np.array, zip(*(frequencies(question.hits(chains)) for question in questions), strict=True))
    sizes = _effective_sizes(observed, times, np.array([*map(len, chains), chains.size]))
    effective = float(sizes[:, -1].max())
    width = 1 / (16 * math.sqrt(max(effective, MIN_EFFECTIVE_DRAWS)))
    bounds = survey([partial(measure.probability, question.event) for question in questions], width, budget)

    # Half of the rate goes to the chains together, and half to them one by one.
    groups: dict[int | None, float] = {None: 1}
    if len(chains) > 1:
        groups = {None: 1 / 2} | dict.fromkeys(range(len(chains)), 1 / (2 * len(chains)))
    findings = []
    for question, known, row, sizes_row in zip(questions, bounds, observed, sizes, strict=True):
        # Any label might have been among those asked about, so the rate is shared by probability.
        rate = float(false_alarm_rate) / 2 * min(1 / len(questions), float_above(known.hi) if are_labels else 1)
        for chain, share in groups.items():
            column = -1 if chain is None else chain
            if _chance(row[column], known, sizes_row[column]) <= rate * share:
                findings.append(Finding(question.text, float(row[column]), known, chain))
    _refuse_constant_chains(chains, findings)

    noise = math.sqrt(math.log(2 * len(questions) / (false_alarm_rate * groups[None])) / (2 * effective))
    widest, vaguest = max((float_above(x.width), question.text) for x, question in zip(bounds, questions, strict=True))
    if not findings and effective < MIN_EFFECTIVE_DRAWS:
        raise BadInput(
            f"too few effective draws: the {chains.size} are worth about {effective:.0f} independent ones, and "
            f"{MIN_EFFECTIVE_DRAWS} are needed; the chains move slowly, or disagree with each other"
        )
    if not findings and widest > max(noise, 0.02):
        raise Undecided(f"the draws cannot be judged: after {budget}, the bounds on P({vaguest}) are {widest:.2g} wide")
    findings.sort(key=lambda finding: (finding.chain is not None, -finding.gap))
    return Audit(tuple(findings), chains.size, effective, false_alarm_rate, min(noise + widest, 1))


def assert_consistent(
    draws: Iterable[object],
    measure: Measure[Any],
    *,
    false_alarm_rate: float = 0.001,
    seconds: float = DEFAULT_SECONDS,
    executor: Executor | None = None,
) -> Audit:
    """An audit for tests, which run often and so take a lower rate. It raises `AssertionError` with the report."""
    __tracebackhide__ = True  # pytest then points at the caller
    report = audit(draws, measure, false_alarm_rate=false_alarm_rate, seconds=seconds, executor=executor)
    if not report:
        raise AssertionError(report)
    return report


class _Question(NamedTuple):
    text: str
    event: Event[Any]
    hits: Callable[[NDArray[Any]], NDArray[np.bool_]]


def _about_numbers(chains: NDArray[Any]) -> Iterator[_Question]:
    """Half-lines that end at order statistics. A float is given room, as it stands for any number nearby."""
    points = np.unique(np.quantile(chains, _LEVELS, method="lower")).tolist()
    floats = np.finfo(chains.dtype) if chains.dtype.kind == "f" else None
    digits = next((n for n in range(4, 17) if len({f"{x:.{n}g}" for x in points}) == len(points)), 17)
    for x in points:
        room = 8 * float(floats.eps) * abs(x) + float(floats.tiny) if floats else 0
        text, low, high = f"{x:.{digits}g}" if x % 1 or abs(x) > 1e15 else f"{int(x)}", x - room, x + room
        if x == points[0] or np.mean(chains == x) > _LEVELS[1]:
            yield _Question(f"X < {text}", below(Fraction(low)), partial(np.greater, np.array(low)))
        yield _Question(f"X ≤ {text}", ~above(Fraction(high)), partial(np.greater_equal, np.array(high)))


def _about_labels(chains: NDArray[Any], measure: Measure[Any]) -> Iterator[_Question]:
    """The commonest labels, and some that the measure is known to take, whether they were drawn or not."""
    labels, counts = np.unique(chains, return_counts=True)
    atoms = (isinstance(measure.valuation, HasAtoms) and measure.valuation.atoms()) or []
    expected = [value for value, _ in atoms if isinstance(value, str)]
    for label in dict.fromkeys([*labels[np.argsort(-counts)[:_MOST_LABELS]].tolist(), *expected[:_MOST_LABELS]]):
        yield _Question(f"X = {label!r}", {label}, partial(np.equal, label))


def _effective_sizes(observed: NDArray[Any], times: NDArray[Any], lengths: NDArray[Any]) -> NDArray[Any]:
    """The effective sizes by event and chain. A common event takes the common ones' longest time, a rare one any's."""
    is_common = np.abs(observed[:, -1:] - 0.5) < 0.45
    sizes = lengths / np.where(is_common, np.max(times * is_common, axis=0), times.max(axis=0))
    cautious: NDArray[Any] = sizes / (1 + _DOUBT / np.sqrt(sizes))
    return cautious


def _chance(frequency: float, known: Enclosure, size: float) -> float:
    """An upper bound on the chance of a frequency so far from the bounds."""
    if frequency > known.hi:
        seen, most = frequency, float_above(known.hi)
    elif frequency < known.lo:
        seen, most = 1 - frequency, float_above(1 - known.lo)
    else:
        return 1
    markov = most / seen  # which holds however dependent the draws are
    if size < MIN_EFFECTIVE_DRAWS or not 0 < most < seen:
        return markov
    divergence = seen * math.log(seen / most) + ((1 - seen) * math.log((1 - seen) / (1 - most)) if seen < 1 else 0)
    return min(markov, math.exp(-size * divergence))


def _refuse_constant_chains(chains: NDArray[Any], findings: list[Finding]) -> None:
    """Unless the measure allows it, such a chain has no autocorrelation to estimate."""
    for index in sorted({finding.chain or 0 for finding in findings if finding.chain is not None or len(chains) == 1}):
        if (chains[index] == chains[index, 0]).all():
            raise BadInput(f"chain {index} is constant at {chains[index, 0].item()!r}: the sampler never moved")
