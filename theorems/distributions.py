"""Lemma 2: the distribution of a computable random variable is computable."""

from collections.abc import Callable
from typing import Any, TypeVar

from measures import Measure, Tape
from measures.integration.sampled import Sampled
from tte import Space

__all__ = ["distribution_of"]

Value = TypeVar("Value")


def distribution_of(sampler: Callable[[Tape], Value], space: Space[Value, Any] | None = None) -> Measure[Value]:
    """The law of the sampler's result, given that it meets every `require`."""
    return Measure(Sampled(sampler, space))
