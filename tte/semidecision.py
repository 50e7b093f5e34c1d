"""Questions whose "yes" comes in finite time, and whose "no" may never come."""

from collections.abc import Callable, Iterable
from itertools import takewhile
from typing import NoReturn

from attrs import frozen

from tte.budget import DEFAULT_SECONDS, Budget, undecided
from tte.dovetailing import MAX_EFFORT, efforts
from tte.errors import TTEError, Undecided
from tte.gateway.calls import handed_over_unless_in_a_run

__all__ = ["Semidecision"]


@frozen(eq=False, repr=False)
class Semidecision:
    """A statement that, if true, is confirmed at every large enough effort, and if false at none.

    Effort is a positive integer, roughly in proportion to the work allowed. Each call of `holds_at` ends.

    >>> (Semidecision(lambda effort: effort > 100) | Semidecision.known(False)).wait()
    True
    """

    holds_at: Callable[[int], bool]

    @staticmethod
    def known(truth: bool) -> "Semidecision":
        return Semidecision(lambda effort: truth)

    @staticmethod
    def all(parts: Iterable["Semidecision"]) -> "Semidecision":
        """Finitely many statements all hold."""
        listed = tuple(parts)
        return Semidecision(lambda effort: all(part.holds_at(effort) for part in listed))

    @staticmethod
    def any(parts: Iterable["Semidecision"]) -> "Semidecision":
        """One of finitely many statements holds. A part that stays open does not hold up the others."""
        listed = tuple(parts)
        return Semidecision(lambda effort: any(part.holds_at(effort) for part in listed))

    @staticmethod
    def exists(part: "Callable[[int], Semidecision]") -> "Semidecision":
        """One of part(0), part(1), … holds."""
        part = handed_over_unless_in_a_run(part)
        return Semidecision(lambda effort: any(part(n).holds_at(effort // (n + 1)) for n in range(effort)))

    def __and__(self, other: "Semidecision") -> "Semidecision":
        return Semidecision.all((self, other))

    def __or__(self, other: "Semidecision") -> "Semidecision":
        return Semidecision.any((self, other))

    def wait(self, *, seconds: float = DEFAULT_SECONDS, steps: int | None = None) -> bool:
        """Return True once confirmed, or raise `Undecided`. Each step doubles the effort, up to 2²⁰."""

        def still_open(effort: int) -> bool:
            if effort > MAX_EFFORT:
                raise undecided(f"not confirmed at effort {MAX_EFFORT}, the most that is tried; it may be false")
            return not self.holds_at(effort)

        budget = Budget(seconds, steps)
        attempts = takewhile(still_open, efforts())
        if not budget.drain(attempts):
            raise undecided(f"not confirmed within {budget}; it may be false")
        return True

    def __repr__(self) -> str:
        try:
            self.wait(seconds=0.2, steps=6)
        except Undecided:
            return "Semidecision(not yet)"
        except TTEError as error:
            return f"Semidecision(<{error}>)"
        return "Semidecision(holds)"

    def __bool__(self) -> NoReturn:
        raise TypeError("a semidecision has no truth value: use .holds_at(effort) or .wait(seconds=...)")
