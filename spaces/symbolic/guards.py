"""Comparisons as data. The guards of a path are its path condition."""

from attrs import frozen

from spaces.exact.intervals import Interval
from spaces.exact.number import Real


@frozen(eq=False)
class Guard:
    """margin > 0, or margin ≥ 0 if not `strict`. The two may be confused only on proof that ties have no mass."""

    margin: Real
    strict: bool

    def verdict(self, values: Interval) -> bool | None:
        """Whether it holds throughout or fails throughout, given the range of its margin."""
        if values.lo > 0 or (values.lo >= 0 and not self.strict):
            return True
        return False if values.hi < 0 or (values.hi <= 0 and self.strict) else None

    def opposite(self) -> "Guard":
        return Guard(-self.margin, not self.strict)
