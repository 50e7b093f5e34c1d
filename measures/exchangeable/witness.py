"""The evidence that a predictive rule is not exchangeable."""

from collections.abc import Collection

from attrs import frozen

from spaces import Real

__all__ = ["Witness"]


@frozen(eq=False)
class Witness:
    """After the `history`, `first` then `second` has the likelihood `forward`, and the other order has `backward`."""

    history: Collection[object]
    first: object
    second: object
    forward: Real
    backward: Real
