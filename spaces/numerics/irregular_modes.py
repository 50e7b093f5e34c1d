"""The ways in which a density can fail to have one peak that looks like a normal's.

Equality of reals is undecidable, so a tie is reported once it holds to about 30 digits. The message says so.
"""

from tte import TTEError

__all__ = ["IrregularMode", "ModeOnBoundary", "SeveralModes", "SingularInformation", "UnboundedDensity"]


class IrregularMode(TTEError):
    """There is no single mode, or no normal approximation at it."""


class ModeOnBoundary(IrregularMode):
    """The greatest value lies on the edge of the support, or is only approached at infinity."""


class SeveralModes(IrregularMode):
    """Separate points are equally high."""


class SingularInformation(IrregularMode):
    """The curvature at the top is zero in some direction, or does not exist."""


class UnboundedDensity(IrregularMode):
    """There is no greatest value."""
