"""What one path of a sampler comes to: an integral over its draws, where its comparisons come out as they did."""

from attrs import frozen

from measures.standard_laws import Continuous
from spaces import Real
from spaces.symbolic.guards import Guard


@frozen(eq=False)
class Draw:
    """A variable with the given law, whose parameters may hold earlier variables.

    `low` and `high` hold no variables and lie in the support, in order. They cut the law without renormalising it.
    """

    variable: Real
    law: Continuous
    low: Real | None
    high: Real | None


@frozen(eq=False)
class Integral:
    """∫ integrand · Π density(draw), over where every guard holds. The integrand need be defined only there."""

    draws: tuple[Draw, ...]
    guards: tuple[Guard, ...]
    integrand: Real
