"""Comparisons as data. The guards of a path are its path condition."""

from attrs import frozen

from spaces.exact.number import Real


@frozen(eq=False)
class Guard:
    """margin > 0, or margin ≥ 0 if not `strict`. The two may be confused only on proof that ties have no mass."""

    margin: Real
    strict: bool
