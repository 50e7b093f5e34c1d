"""Type-two effectivity: names, streams and budgets, for no particular space."""

from tte.budget import budget
from tte.enclosure import Enclosure
from tte.errors import BadInput, BudgetExhausted, DomainError, InvalidName, LimitExceeded, TTEError, Undecided

__all__ = [
    "BadInput",
    "BudgetExhausted",
    "DomainError",
    "Enclosure",
    "InvalidName",
    "LimitExceeded",
    "TTEError",
    "Undecided",
    "budget",
]
