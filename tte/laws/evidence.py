"""What the laws share. Membership is only semidecidable, so "never confirmed" has to mean "not at a large effort"."""

import time
from collections.abc import Callable, Iterable
from itertools import islice, takewhile
from typing import Any, TypeVar

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tte.dovetailing import efforts
from tte.errors import BadInput, TTEError
from tte.laws.strategies import points
from tte.names import NO_NEWS, Name
from tte.space import Space
from tte.watchdog import finishes_by

Point = TypeVar("Point")
Element = TypeVar("Element")

PATIENCE = 1 << 14
"""The effort at which a true fact must have been confirmed."""

PREFIX = 24
"""How many codes of a name are inspected."""


class LawViolation(TTEError, AssertionError):
    """The message names the law, and a witness."""


def require(condition: bool, law: str, witness: str) -> None:
    if not condition:
        raise LawViolation(f"{law}: {witness}")


def for_all(law: Callable[..., None], *strategies: st.SearchStrategy[Any], examples: int, seconds: float) -> None:
    """Try the law on seeded examples, each of which gets `seconds`. Shrinking would repeat slow failures."""

    @settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
        report_multiple_bugs=False,
    )
    @given(st.tuples(*strategies))
    def run(arguments: tuple[Any, ...]) -> None:
        def attempt() -> bool:
            law(*arguments)
            return True

        require(
            bool(finishes_by(time.monotonic() + seconds, attempt)), "every step ends", f"one example took {seconds} s"
        )

    run()


def as_strategy(space: Space[Point, Any], chosen: st.SearchStrategy[Point] | Iterable[Point] | None) -> Any:
    if chosen is None or isinstance(chosen, st.SearchStrategy):
        return points(space) if chosen is None else chosen
    if not (listed := list(chosen)):
        raise BadInput("the laws need at least one point to try")
    return st.sampled_from(listed)


def require_inside(
    space: Space[Point, Element], point: Point, facts: Iterable[Element | None], patience: int, law: str, claim: str
) -> None:
    for element in facts:
        if element is not None:
            membership = space.contains(element, point)
            if not any(map(membership.holds_at, takewhile(lambda effort: effort <= patience, efforts()))):
                raise LawViolation(f"{law}: {claim} {element!r}, but effort {patience} does not confirm that")


def first_facts(space: Space[Any, Element], name: Iterable[int]) -> list[Element]:
    codes = list(islice(name, PREFIX))
    require(len(codes) == PREFIX, "a name never ends", f"it stopped after {len(codes)} codes")
    require(all(type(code) is int and code >= 0 for code in codes), "a name holds natural numbers", f"{codes!r}")
    return [space.decode(code) for code in codes if code != NO_NEWS]


def evident_facts(space: Space[Point, Element], point: Point, candidates: int) -> list[Element]:
    """Some elements that plainly hold the point, and that any name of it must therefore come to imply."""
    described = [element for element in space.describe(point, 2) if element is not None]
    return described + [e for e in islice(space.subbasis(), candidates) if space.contains(e, point).holds_at(4)]


def rationed(name: Iterable[int], patience: int) -> Name:
    """The same name, for a reader that must not go on for ever."""
    yield from islice(name, ration := 16 * patience + (1 << 14))
    raise LawViolation(f"finite use: {ration} codes were read, and the reader still wants more")
