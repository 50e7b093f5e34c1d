"""P(S), the space of probability measures on S, with Lemma 1's subbasis."""

from collections.abc import Callable
from typing import Any

from measures.valuation import Valuation
from tte import Space


def weak_topology(space: Space[Any, Any], wrap: Callable[[Valuation], Any]) -> Space[Any, Any]:
    """`wrap` makes the public object from a valuation, since `Measure` sits above this module."""
    raise NotImplementedError
