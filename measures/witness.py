"""The evidence that a sequence, or the rule that predicts it, is not exchangeable."""

from collections.abc import Collection

from attrs import frozen

from spaces import Real
from tte import BadInput

__all__ = ["NotExchangeable", "Witness"]


@frozen(eq=False)
class Witness:
    """The likelihoods after `history` of `first` then `second` (`forward`), and of the other order (`backward`)."""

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
