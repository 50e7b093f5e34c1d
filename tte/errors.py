"""Every way in which the library says no."""

from tte.enclosure import Enclosure

__all__ = [
    "BadInput",
    "BudgetExhausted",
    "DomainError",
    "Impure",
    "InvalidName",
    "LimitExceeded",
    "TTEError",
    "Undecided",
]


class TTEError(Exception):
    """The base of the library's errors."""


class BadInput(TTEError, ValueError):
    """An argument, a datum or a callback's result is not what was asked for."""


class DomainError(BadInput):
    """An operation was applied, provably, outside its domain."""


class Impure(BadInput):
    """A function depends on more than its arguments."""


class InvalidName(BadInput):
    """A stream ended, died or contradicted itself, so it names no point."""


class LimitExceeded(TTEError):
    """The request is past one of the stated limits."""


class Undecided(TTEError):
    """A yes-or-no question was still open when its budget, or its information, ran out."""


class BudgetExhausted(TTEError):
    """The width asked for was not reached. `best` still holds the truth."""

    def __init__(self, message: str, best: Enclosure) -> None:
        super().__init__(message, best)
        self.best = best

    def __str__(self) -> str:
        return str(self.args[0])


class Rejected(TTEError):
    """The run broke a `require`, so it has no result."""
