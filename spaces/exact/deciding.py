"""Comparisons. Every one is a question about a sign: refinement answers it, or, if it involves variables, a judge."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextvars import ContextVar
from typing import TypeVar

from spaces.exact.evaluators import SHALLOW, leaf_interval
from spaces.exact.graph import Node, in_order
from spaces.exact.intervals import ZERO, Interval
from spaces.exact.precision import MAX_PRECISION, START_PRECISION, at_precision
from spaces.exact.refining import refine, refine_until
from spaces.exact.sources import Source
from tte.budget import budget_was_chosen, context, setting, undecided
from tte.errors import BadInput

Result = TypeVar("Result")

_TIE_PRECISION = 1 << 16  # where a comparison gives up, unless the user chose its budget


class Judge(ABC):
    """The handler of a run of a user's function on variables: it is asked whatever depends on them."""

    checks_domains = False
    """Whether it is also asked about the domain of each operation and of each parameter."""

    @abstractmethod
    def is_positive(self, margin: Node, /) -> bool:
        """Choose a branch, or abandon the run by raising."""

    @abstractmethod
    def report(self, error: Exception, /) -> None:
        """The function is about to get this error for looking inside a variable. It might swallow it."""

    def in_doubt(self, conditions: Sequence[tuple[Node, bool]], /) -> Iterable[int]:
        """The places of those that are worth a comparison. Each is margin > 0 if strict, and else margin ≥ 0."""
        return range(len(conditions))

    def may_be_whole(self, number: Node, /) -> bool:
        """Whether a number that holds variables may be whole on a set with mass."""
        return False


_judge: ContextVar[Judge | None] = ContextVar("judge", default=None)


def judged_by(judge: Judge | None, work: Callable[[], Result]) -> Result:
    return setting(_judge, judge, work)


def current_judge() -> Judge | None:
    return _judge.get()


def noticed(error: Exception) -> Exception:
    """The error, once the judge has been told of it: the function that gets it might swallow it."""
    if judge := _judge.get():
        judge.report(error)
    return error


class NotAValue(BadInput, TypeError):
    """A number that stands for many values was asked for its one value."""


class Printed(NotAValue):
    """Noticed but not raised: all variables print alike, so what a function does with the text proves nothing."""


def notice_printing() -> None:
    if judge := _judge.get():
        judge.report(Printed("a number that stands for many was turned into text"))


def require_value(node: Node, action: str) -> None:
    if node.has_variables:
        raise noticed(
            NotAValue(
                f"cannot {action} a number that stands for every possible draw or count at once; "
                "use arithmetic, the functions in `spaces`, and comparisons"
            )
        )


def is_positive(margin: Node) -> bool:
    if margin.rational is not None:
        return margin.rational > 0
    judge = _judge.get()
    if margin.has_variables and judge:
        return judge.is_positive(margin)
    require_value(margin, "compare")
    if _shows_sign(known := rough_bounds(margin)):
        return known.lo > 0

    def steps() -> Iterator[None]:
        for known in refine(margin, lambda _: None, MAX_PRECISION if budget_was_chosen() else _TIE_PRECISION):
            if _shows_sign(known):
                return
            yield

    context().decisions.drain(steps())
    known = margin.known or known
    if not _shows_sign(known):
        raise undecided(
            f"cannot tell two numbers apart: they may be equal, as their difference lies in {known.enclosure()}. "
            "Compare with a tolerance, or allow more with `with budget(...)`"
        )
    return known.lo > 0


def shows_positive(margin: Node, effort: int) -> bool:
    """Whether a bounded amount of work, about `effort` bits, proves it."""
    if margin.rational is not None:
        return margin.rational > 0
    if not _shows_sign(known := rough_bounds(margin)):
        known = refine_until(margin, effort, known, _shows_sign)
    return known.lo > 0


def _shows_sign(known: Interval) -> bool:
    return known.lo > ZERO or known.hi <= ZERO


def rough_bounds(root: Node) -> Interval:
    """Bounds without refining, kept on every node on the way: a loop that compares at each turn stays linear."""
    if isinstance(root.operation, Source):
        return root.operation.bounds()
    return root.known or at_precision(START_PRECISION, _fill_in, root, SHALLOW)


def _fill_in(node: Node, depth: int) -> Interval:
    operation = node.operation
    if isinstance(operation, Source):
        return operation.bounds()
    if node.known is None:
        if operation is None:
            node.known = leaf_interval(node)
        elif depth:
            node.known = operation.interval(*[_fill_in(operand, depth - 1) for operand in node.operands])
        else:
            for below in in_order([node], lambda other: other.known is not None):
                known = _fill_in(below, 1)
            return known
    return node.known
