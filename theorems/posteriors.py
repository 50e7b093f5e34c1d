"""Theorem 4: posteriors are computable from predictives."""

from collections.abc import Iterable
from typing import TypeVar

from measures.data import Data
from measures.prediction.conjugacy import ConjugatePair
from measures.prediction.directing import Posterior
from measures.prediction.history import History
from measures.prediction.pairs import CONJUGATE_PAIRS
from measures.prediction.routes import Routes
from measures.prediction.rules import Rule

__all__ = ["posterior"]

Value = TypeVar("Value")


def posterior(
    rule: Rule[Value], data: Data = (), *, shortcuts: bool = True, pairs: Iterable[ConjugatePair] = CONJUGATE_PAIRS
) -> Posterior[Value]:
    routes = Routes(rule, History(data), pairs if shortcuts else None)
    return Posterior.by(None, routes)
