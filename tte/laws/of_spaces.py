"""The laws of Definitions 1 and 2."""

from collections.abc import Iterable, Sequence
from itertools import combinations_with_replacement, islice, product
from typing import Any, TypeVar

from hypothesis import strategies as st

from tte.budget import attempt
from tte.dovetailing import efforts
from tte.errors import Undecided
from tte.laws.evidence import (
    PATIENCE,
    LawViolation,
    as_strategy,
    evident_facts,
    first_facts,
    for_all,
    rationed,
    require,
    require_inside,
)
from tte.laws.strategies import Disguise, disguises, elements
from tte.names import NO_NEWS, Facts, Name
from tte.space import Space, require_space

Point = TypeVar("Point")
Element = TypeVar("Element")


def check_space(
    space: Space[Point, Element],
    points: st.SearchStrategy[Point] | Iterable[Point] | None = None,
    *,
    examples: int = 20,
    candidates: int = 200,
    patience: int = PATIENCE,
    seconds: float = 60,
) -> None:
    """Raise `LawViolation` unless codes, inclusions, names and rebuilt points agree with `contains`.

    `points` may be left out if the space is `Separable`. Each is tried in the first `candidates` subbasis elements.
    A true fact must be confirmed by effort `patience`, and one example may take `seconds`.
    """

    def laws(point: Point, others: list[Element], disguise: Disguise) -> None:
        known = evident_facts(space, point, candidates)
        told = first_facts(space, space.name(point))
        require_inside(space, point, told + known, patience, "soundness", f"the name of {point!r} puts it in")
        true = [*known[:4], *known[-4:], *told[-4:]]
        _check_codes(space, true + others)
        _check_inclusions(space, point, true, others + list(islice(space.subbasis(), min(candidates, 30))), patience)
        _check_partial_points(space, point, true, patience)
        _check_rebuilding(space, point, _described(space, point), known, patience, "progress")
        _check_rebuilding(space, point, disguise(space.name(point)), known, patience, "independence of the name")

    strategies = as_strategy(require_space(space), points), st.lists(elements(space), max_size=6), disguises()
    for_all(laws, *strategies, examples=examples, seconds=seconds)


def _check_codes(space: Space[Any, Element], some: Sequence[Element]) -> None:
    for element in some:
        hash(element)
        code = space.encode(element)
        require(type(code) is int and code > 0, "codes are positive integers", f"{element!r} has the code {code!r}")
        require(space.decode(code) == element, "codes decode", f"{element!r} comes back as {space.decode(code)!r}")
        require(space.includes(element, element), "inclusion is reflexive", f"not on {element!r}")


def _check_inclusions(
    space: Space[Point, Element], point: Point, true: list[Element], others: list[Element], patience: int
) -> None:
    for inner, outer in product(true, true + others):
        if space.includes(outer, inner) or space.is_everything(outer):
            require_inside(space, point, [outer], patience, "inclusion", f"{point!r} is in {inner!r}, and so in")
    for first, second in combinations_with_replacement(true, 2):
        require(not space.disjoint(first, second), "disjointness", f"{point!r} is in both {first!r} and {second!r}")


def _check_partial_points(space: Space[Point, Element], point: Point, true: list[Element], patience: int) -> None:
    """What is said of a point that is known only in part must hold of every point that it might be."""
    for facts in ([], true, *([element] for element in true)):
        said = attempt(8, lambda facts=facts: list(space.describe(space.rebuild(Facts.partial(facts)), 8)))  # type: ignore[misc]
        require_inside(space, point, said or (), patience, "soundness", f"{point!r} fits {facts!r}, which put it in")


def _check_rebuilding(
    space: Space[Point, Element], point: Point, name: Name, known: list[Element], patience: int, law: str
) -> None:
    try:
        rebuilt = space.point(rationed(name, patience))
    except Undecided as error:
        raise LawViolation(f"{law}: {point!r} cannot be rebuilt: {error}") from error
    require_inside(space, rebuilt, known, patience, law, f"{point!r}, once rebuilt, should be in")
    require_inside(space, point, space.describe(rebuilt, 8), patience, "soundness", f"{point!r}, once rebuilt, is in")


def _described(space: Space[Point, Element], point: Point) -> Name:
    """A name from `describe` alone, without the search through the subbasis that would hide its gaps."""
    for effort in efforts():
        codes = [NO_NEWS if element is None else space.encode(element) for element in space.describe(point, effort)]
        yield from codes + [NO_NEWS] * (effort - len(codes))
