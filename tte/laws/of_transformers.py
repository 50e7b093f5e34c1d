"""The laws of Definition 4."""

from collections.abc import Callable, Iterable
from itertools import chain, islice, repeat
from typing import Any, TypeVar

from hypothesis import strategies as st
from more_itertools import countable, seekable

from tte.laws.evidence import (
    PATIENCE,
    PREFIX,
    as_strategy,
    evident_facts,
    first_facts,
    for_all,
    rationed,
    require,
    require_inside,
)
from tte.laws.strategies import Disguise, disguises
from tte.names import NO_NEWS, Name
from tte.space import Space
from tte.transformer import Transformer

Input = TypeVar("Input")
Output = TypeVar("Output")


def check_transformer(
    transformer: Transformer[Input, Output],
    source: Space[Input, Any],
    target: Space[Output, Any],
    points: st.SearchStrategy[Input] | Iterable[Input] | None = None,
    *,
    computes: Callable[[Input], Output] | None = None,
    examples: int = 20,
    candidates: int = 50,
    patience: int = PATIENCE,
    seconds: float = 60,
) -> None:
    """Raise `LawViolation` unless every name of a point gives a name of one result, from finite prefixes.

    Soundness and progress are judged against the function that it `computes`. Without one, the result on the point's
    own name is the reference, and only independence of the name and finite use are tested.
    """

    def laws(point: Input, disguise: Disguise) -> None:
        def output(name: Name) -> Name:
            return rationed(transformer(rationed(name, patience)), patience)

        _check_use(transformer, target, rationed(disguise(source.name(point)), patience))
        result = computes(point) if computes else target.point(output(source.name(point)))
        known = evident_facts(target, result, candidates)
        for name, sound, complete in (
            (source.name(point), "soundness", "progress"),
            (disguise(source.name(point)), "independence of the name", "independence of the name"),
        ):
            codes = seekable(output(name))
            require_inside(target, result, first_facts(target, codes), patience, sound, f"on {point!r} it outputs")
            codes.seek(0)
            require_inside(target, target.point(codes), known, patience, complete, f"on {point!r} it should imply")

    for_all(laws, as_strategy(source, points), disguises(), examples=examples, seconds=seconds)


def _check_use(transformer: Transformer[Any, Any], target: Space[Any, Any], name: Name) -> None:
    """The first outputs depend on the codes that were read for them, and on nothing else."""
    kept = seekable(name)
    counted = countable(kept)
    first = first_facts(target, transformer(counted))
    kept.seek(0)
    again = first_facts(target, transformer(chain(islice(kept, counted.items_seen), repeat(NO_NEWS))))
    require(first == again, "finite use", f"the same {counted.items_seen} codes gave two different {PREFIX} outputs")
