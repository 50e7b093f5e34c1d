"""The connected components of a factor graph."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")
Variable = TypeVar("Variable")


def components(
    factors: Iterable[Item], variables_in: Callable[[Item], frozenset[Variable]]
) -> list[tuple[frozenset[Variable], list[Item]]]:
    """The finest partition of the factors into groups with no variable in common, each with its variables."""
    groups: list[tuple[frozenset[Variable], list[Item]]] = []
    for factor in factors:
        own = variables_in(factor)
        linked = [group for group in groups if not own.isdisjoint(group[0])]
        groups = [group for group in groups if own.isdisjoint(group[0])]
        variables = own.union(*(variables for variables, _ in linked))
        groups.append((variables, [*(member for _, members in linked for member in members), factor]))
    return groups
