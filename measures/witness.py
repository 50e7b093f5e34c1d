"""The evidence that a sequence, or the rule that predicts it, is not exchangeable."""

from collections.abc import Collection

from attrs import frozen

from spaces import Real
from tte import BadInput

__all__ = ["NotExchangeable", "Witness"]


@frozen(eq=False)
class Witness:
    """After the `history`, `first` then `second` has the likelihood `forward`, and the other order has `backward`."""

    history: Collection[object]
    first: object
    second: object
    forward: Real
    backward: Real


class NotExchangeable(BadInput):
    """The order of the observations provably matters. The message shows how, and so does a rule's `witness`."""

    def __init__(self, message: str, witness: Witness | None = None) -> None:
        super().__init__(message)
        self.witness = witness
