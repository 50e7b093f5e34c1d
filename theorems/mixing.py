"""Theorem 3, the computable de Finetti theorem, and the paper's proof of Theorem 4 from it, each in both directions."""

from collections.abc import Callable
from typing import Any, TypeVar

from measures.data import Data
from measures.de_finetti.mixing_measure import DeFinetti
from measures.de_finetti.sequence_laws import ConditionallyIid, base_of
from measures.measure import Measure, probability_measures
from measures.rules.continuation import Continuation, MeanMeasure
from measures.rules.history import History, as_history
from measures.rules.protocols import Rule
from measures.rules.rule_space import posterior_families, predictive_rules
from spaces.products import LazySequence, sequences
from theorems.theorem import theorem
from tte.errors import BadInput
from tte.gateway.calls import handed_over
from tte.space import Space

__all__ = ["de_finetti", "exchangeable_law", "posteriors_of", "predictive_of", "sequence_law"]

Value = TypeVar("Value")


def _sequence_laws(space: Space[Any, Any]) -> Space[Any, Any]:
    return probability_measures(sequences(space))


def _mixing_measures(space: Space[Any, Any]) -> Space[Any, Any]:
    return probability_measures(probability_measures(space))


@theorem(_sequence_laws, _mixing_measures)
def de_finetti(law: Measure[LazySequence[Value]]) -> Measure[Measure[Value]]:
    """Theorem 3. The law of the directing random measure of an exchangeable sequence of reals or of labels."""
    if not isinstance(law, Measure):
        raise BadInput(f"expected the law of an infinite sequence, such as sequence_law(rule), not {law!r}")
    return Measure(DeFinetti(law.valuation))


@theorem(_mixing_measures, _sequence_laws)
def exchangeable_law(mixing: Measure[Measure[Value]]) -> Measure[LazySequence[Value]]:
    """Theorem 3 backwards. The law of independent draws from ν, where ν is drawn from the mixing measure."""
    base_of(mixing)
    return Measure(ConditionallyIid(mixing))


@theorem(predictive_rules, _sequence_laws)
def sequence_law(
    rule: Rule[Value], data: Data = (), *, space: Space[Value, Any] | None = None
) -> Measure[LazySequence[Value]]:
    """The law of the observations after the data: draw each from the rule (Lemma 3), and take the law (Lemma 2)."""
    return Measure(Continuation(_checked(rule), as_history(data), space))


@theorem(predictive_rules, posterior_families)
def posteriors_of(
    rule: Rule[Value], *, space: Space[Value, Any] | None = None
) -> Callable[[Data], Measure[Measure[Value]]]:
    """Theorem 4, as in the paper. The continued sequence is exchangeable, and its mixing measure is the posterior."""
    rule = _checked(rule)
    return lambda data: de_finetti(sequence_law(rule, data, space=space))


@theorem(posterior_families, predictive_rules)
def predictive_of(posteriors: Callable[[History[Value]], Measure[Measure[Value]]]) -> Callable[[Data], Measure[Value]]:
    """Theorem 4 backwards. To predict, draw ν from the posterior and then an observation from ν."""
    posteriors = _checked(posteriors)
    return lambda data: Measure(MeanMeasure(posteriors(as_history(data))))


def _checked(function: Callable[[History[Value]], Measure[Any]]) -> Callable[[History[Value]], Measure[Any]]:
    if not callable(function):
        raise BadInput(f"expected a function of the observations so far, not {function!r}")
    return handed_over(function, "rule")
