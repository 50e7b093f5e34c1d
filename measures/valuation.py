"""What a measure is to the engines and to extensions: one method, and a small protocol for each thing more."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, Protocol, TypeVar, runtime_checkable

from measures.tape import Tape
from spaces import Numeric, Open, Real
from spaces.events import Predicate
from tte import Space

__all__ = [
    "Dominated",
    "HasAtoms",
    "HasIntegrals",
    "HasMasses",
    "HasMoments",
    "HasQuantiles",
    "Likelihood",
    "Samples",
    "Valuation",
]

Value_co = TypeVar("Value_co", covariant=True)


class Valuation(Protocol):
    """A probability measure, known through the masses of its open sets (Lemma 1)."""

    @property
    def space(self) -> Space[Any, Any]: ...

    def lower_mass(self, open_set: Open[Any, Any], effort: int, /) -> Fraction:
        """A lower bound on the mass, which tends to it as effort grows. It always returns."""


# A method below may return None to decline, and then the next route is taken. Their answers are lazy: no call refines.


@runtime_checkable
class HasMasses(Protocol):
    def mass(self, event: Predicate[Any], /) -> Real | None:
        """The probability of a `Region`, an `Among` or a bare predicate."""


@runtime_checkable
class HasIntegrals(Protocol):
    def integral(self, function: Callable[[Any], Numeric], /) -> Real | None: ...


@runtime_checkable
class HasMoments(Protocol):
    def moment(self, power: int, /) -> Real | None:
        """E X^power. Raises if that provably does not exist."""


@runtime_checkable
class HasQuantiles(Protocol):
    def quantile(self, level: Real, /) -> Real | None:
        """The least x with cdf(x) ≥ level, for a level in (0, 1)."""


@runtime_checkable
class HasAtoms(Protocol[Value_co]):
    def atoms(self) -> Sequence[tuple[Value_co, Real]] | None:
        """Finitely many canonical values, with probabilities that sum to 1."""


@runtime_checkable
class Samples(Protocol[Value_co]):
    def sample(self, tape: Tape, /) -> Value_co:
        """Written with the tape's methods alone, so that it can be both run and integrated."""


class Likelihood(NamedTuple):
    """A mass (dimension 0), or a density in that many dimensions. Values of different dimensions never add."""

    value: Real
    dimension: int


@runtime_checkable
class Dominated(Protocol):
    def likelihood(self, observation: Any, /) -> Likelihood | None:
        """The mass or density at a canonical value, in the least dimension where it is not plainly zero."""


@runtime_checkable
class HasMassLaws(Protocol):
    """A measure on measures that knows the law of ν(A) directly."""

    def mass_law(self, event: Predicate[Any], /) -> Valuation | None: ...


@runtime_checkable
class HasConditionals(Protocol):
    def conditional(self, event: Predicate[Any], /) -> Valuation | None:
        """Equation 1 in closed form."""


@runtime_checkable
class HasMode(Protocol):
    def mode(self) -> Real | None: ...
