"""Type-two effectivity: names, streams and budgets, for no particular space."""

from tte.budget import attempt, budget
from tte.codes import (
    decode_integer,
    decode_list,
    decode_rational,
    encode_integer,
    encode_list,
    encode_rational,
    pair,
    unpair,
)
from tte.dovetailing import dovetail
from tte.enclosure import Enclosure
from tte.errors import BadInput, BudgetExhausted, DomainError, InvalidName, LimitExceeded, TTEError, Undecided
from tte.names import NO_NEWS, Facts, Name
from tte.progress import show_progress
from tte.semidecision import Semidecision
from tte.space import Separable, Space
from tte.streams import Replay, Resumable
from tte.transformer import Transformer
from tte.workers import WorkerFailed

__all__ = [
    "NO_NEWS",
    "BadInput",
    "BudgetExhausted",
    "DomainError",
    "Enclosure",
    "Facts",
    "InvalidName",
    "LimitExceeded",
    "Name",
    "Replay",
    "Resumable",
    "Semidecision",
    "Separable",
    "Space",
    "TTEError",
    "Transformer",
    "Undecided",
    "WorkerFailed",
    "attempt",
    "budget",
    "decode_integer",
    "decode_list",
    "decode_rational",
    "dovetail",
    "encode_integer",
    "encode_list",
    "encode_rational",
    "pair",
    "show_progress",
    "unpair",
]
