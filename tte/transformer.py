"""Computable functions (Definition 4): programs that turn a name of x into a name of f(x)."""

from collections.abc import Callable, Iterable, Iterator
from itertools import repeat
from typing import Generic, TypeVar

from attrs import frozen
from more_itertools import countable

from tte.budget import attempt
from tte.dovetailing import efforts
from tte.gateway.calls import handed_over
from tte.names import NO_NEWS, Facts, Name
from tte.space import Space
from tte.streams import Resumable

__all__ = ["Transformer"]

Input = TypeVar("Input")
Output = TypeVar("Output")
Further = TypeVar("Further")
InputElement = TypeVar("InputElement")
OutputElement = TypeVar("OutputElement")
Source = TypeVar("Source")
Target = TypeVar("Target")

_FIRST_EFFORT = 256


@frozen(eq=False)
class Transformer(Generic[Input, Output]):
    """A map from streams of integers to streams of integers. Each output depends on finitely many inputs."""

    run: Callable[[Name], Name]

    @staticmethod
    def lift(
        function: Callable[[Source], Target], source: Space[Source, InputElement], target: Space[Target, OutputElement]
    ) -> "Transformer[Source, Target]":
        """The transformer that rebuilds a point from its name, applies `function`, and names the result."""
        function = handed_over(function)

        def run(name: Name) -> Name:
            facts = Facts.from_name(name, source.decode)

            def codes() -> Name:
                for effort in efforts():  # a discrete value must be waited for; meanwhile there is no news
                    if result := attempt(_FIRST_EFFORT * effort, lambda: [function(source.rebuild(facts))]):
                        yield from target.name(result[0])
                    yield from repeat(NO_NEWS, effort)

            return Resumable(codes)

        return Transformer(run)

    def __call__(self, name: Iterable[int]) -> Name:
        return self.run(iter(name))

    def then(self, following: "Transformer[Output, Further]") -> "Transformer[Input, Further]":
        """Composition: this transformer first."""
        return Transformer(lambda name: following(self(name)))

    def with_use(self, name: Iterable[int]) -> Iterator[tuple[int, int]]:
        """Each output code, with the number of input codes that had been read by then."""
        counted = countable(name)
        return ((code, counted.items_seen) for code in self(counted))
