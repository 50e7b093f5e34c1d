"""Cutting a space into ever smaller pieces, on which a function can be run."""

import math
from collections.abc import Iterable, Iterator, Sized
from typing import Any, Protocol, TypeVar, runtime_checkable

from tte.space import Space

__all__ = ["Splittable"]

Element = TypeVar("Element")


@runtime_checkable
class Splittable(Protocol[Element]):
    def split(self, element: Element | None, depth: int, /) -> Iterable[Element | None]:
        """Elements that cover this one, where None is the whole space. Split again and again, they shrink to points.

        Finitely many come as a tuple or list, and infinitely many as an iterator. `depth` counts the splits so far.
        """


def split(space: Space[Any, Element], element: Element | None, depth: int) -> Iterable[Element | None]:
    """A space that is not `Splittable` is cut into its whole subbasis, which is right but slow."""
    if hasattr(space, "split"):  # much quicker than isinstance on a protocol
        return space.split(element, depth)  # type: ignore[no-any-return]
    return space.subbasis() if element is None else (element,)


def tiles(space: Space[Any, Element], effort: int) -> Iterator[tuple[Element | None, int]]:
    """At most `effort` pieces, each with its share of the effort. With more effort they cover more, and are finer."""
    pending: list[tuple[Element | None, int, int]] = [(None, 0, effort)]
    while pending:
        element, depth, share = pending.pop()
        pieces = split(space, element, depth)
        if isinstance(pieces, Sized):
            shares = [share // len(pieces)] * len(pieces)
        else:
            shares = [share // (n * (n + 1)) for n in range(1, math.isqrt(share) + 1)]
        if depth > 2 * effort.bit_length() or not any(shares):
            yield element, share
        else:
            pending += reversed([(piece, depth + 1, part) for part, piece in zip(shares, pieces, strict=False) if part])
