"""What a predictive rule sees: the observations so far, as a multiset, so that their order cannot matter."""

from collections.abc import Callable, Hashable, Iterator, Sequence, Set
from functools import cached_property
from itertools import chain, islice, repeat, starmap
from typing import Any, Generic, TypeVar

from attrs import frozen

from measures.data import Data, tally
from measures.measure import Measure
from measures.rules.groups import Group, Multiset, Observed, Repeated, Statistic, identity, whole
from measures.rules.observations import in_canonical_order, is_plain, one_of, shown
from measures.summaries import Explicit
from measures.tape import Tape
from measures.valuation import Likelihood
from spaces import Numeric, Real, real
from spaces.events import Predicate, as_predicate
from spaces.exact.deciding import notice_printing
from spaces.inference import infer_space
from spaces.values import canonical, key_of
from tte import BadInput, LimitExceeded, Space
from tte.meter import spend

__all__ = ["History"]

Value_co = TypeVar("Value_co", covariant=True)

MOST_ITERATED = 10**7
_LISTED_PER_UNIT = 8  # of work
_FEW = 8  # values, which is enough to tell their space


class History(Generic[Value_co]):
    """A multiset of observations. Counts and sums are `Real`s, so `/` never rounds.

    >>> seen = History([3, 1, 3])
    >>> seen.size, seen.count(3) / seen.size, seen.sum(lambda x: x * x), list(seen.distinct())
    (Real(3), Real(2/3), Real(19), [1, 3])
    """

    _listing: Sequence[Any] | None = None
    _are_repeats = False

    def __init__(self, data: Data = ()) -> None:
        self.observed = Observed.of(data.tally() if isinstance(data, History) else tally(data))
        self.further: dict[Hashable, Group] = {}

    @staticmethod
    def of_groups(observed: Observed, further: dict[Hashable, Group]) -> "History[Any]":
        """The history made of these groups. A group of one value must be keyed by `key_of` that value."""
        history: History[Any] = History.__new__(History)
        history.observed, history.further = observed, further
        return history

    def listed_as(self, values: Sequence[Any]) -> "History[Value_co]":
        """For the engines: the same history, but iteration gives these stand-ins for its observations."""
        history = History.of_groups(self.observed, self.further)
        history._listing = values
        return history

    def including(self, value: object, times: Numeric = 1) -> "History[Value_co]":
        """This history and one more observation, or several equal ones."""
        if (exact := real(times).rational) is not None and (exact < 0 or exact.q != 1):
            raise BadInput(f"a count must be a whole number that is not negative, not {times!r}")
        value = canonical(value)
        key = key_of(value)
        size = self.further[key].size + times if key in self.further else real(times)
        return History.of_groups(self.observed, {**self.further, key: Repeated(value, size)})

    @property
    def groups(self) -> tuple[Group, ...]:
        return self.observed, *self.further.values()

    @cached_property
    def size(self) -> Real:
        return self._total(lambda group: group.size)

    def count(self, what: object) -> Real:
        """How many observations equal a value, or lie in an event."""
        value = next(iter(what)) if type(what) is set and len(what) == 1 else what
        if type(value) in (int, str) and self._is_plain:  # rules ask this of every label, so it must not loop
            group = self.further.get(value)
            return self.observed.count_of(value) + (0 if group is None else group.size)
        event = as_predicate(what) if callable(what) or isinstance(what, Set) else one_of([canonical(what)])
        return self._total(lambda group: group.count(event))

    def sum(self, statistic: Callable[[Value_co], Numeric] = identity) -> Real:
        return self._total(lambda group: group.sum(statistic))

    def empirical(self) -> Measure[Value_co]:
        """The law of one observation picked at random. That of an empty history may only be given weight zero."""
        return Measure(Empirical(self))

    def distinct(self) -> "History[Value_co]":
        """Each value once. Two draws count as one value only if they are exactly equal, or are the same draw."""
        return self._sightings[0]

    def repeats(self) -> "History[Value_co]":
        """Each value as often as it was seen again."""
        return self._sightings[1]

    def tally(self) -> Multiset:
        """The distinct values in canonical order, with their counts. Linear in their number."""
        spend(self.observed.length)
        entries = [entry for group in self.further.values() for entry in group.tally()]
        if not entries:
            return self.observed.tally()
        merged = {key_of(value): (value, count) for value, count in self.observed.tally()}
        for value, count in entries:
            key = key_of(value)
            merged[key] = value, count + merged.get(key, (value, 0))[1]
        return in_canonical_order(merged.values())

    def some_values(self) -> list[Any]:
        """A few of the values, in constant time."""
        firsts = self.observed.table.entries[: min(_FEW, self.observed.length)]
        further = (group.value for group in self.further.values() if isinstance(group, Repeated))
        return [value for value, _ in firsts] + list(islice(further, _FEW))

    def holds(self, value: object) -> bool:
        """Whether this very value is plainly in it. Unlike `in`, this compares nothing."""
        return self.observed.holds(value) or key_of(value) in self.further

    def is_part_of(self, other: "History[Any]") -> bool:
        """Whether it plainly holds no value that the other lacks."""
        return self.observed.table.origin is other.observed.table.origin and self.further.keys() <= other.further.keys()

    def __len__(self) -> int:
        size = whole(self.size)
        if size >> 62:
            raise LimitExceeded(f"len cannot return {size}; use the history's `size`")
        return size

    def __bool__(self) -> bool:
        return self.size > 0

    def __contains__(self, value: object) -> bool:
        return self.count(one_of([canonical(value)])) > 0

    def __iter__(self) -> Iterator[Value_co]:
        if self._listing is not None:
            return iter(self._listing)
        if len(self) > MOST_ITERATED:
            raise LimitExceeded(f"a history of over {MOST_ITERATED} observations cannot be listed; use count or sum")
        spend(len(self) // _LISTED_PER_UNIT)
        return chain.from_iterable(starmap(repeat, self.tally()))

    def __repr__(self) -> str:
        if self.size.has_variables or (self.further and not self._is_plain):
            notice_printing()
            return "History(known only in part)"
        entries = self.tally()
        texts = [f"{shown(value)}: {count}" for value, count in entries[:_FEW]] + ["..."] * (len(entries) > _FEW)
        return f"History({{{', '.join(texts)}}})"

    @cached_property
    def _is_plain(self) -> bool:
        """Whether every value is known exactly, so that equal values have equal keys."""
        known = (isinstance(group, Repeated) and is_plain(group.value) for group in self.further.values())
        return self.observed.table.is_plain and all(known)

    def _total(self, term: Callable[[Group], Real]) -> Real:
        total = term(self.observed)
        for group in self.further.values():
            total += term(group)
        return total

    @cached_property
    def _sightings(self) -> "tuple[History[Value_co], History[Value_co]]":
        if self._are_repeats:
            for group in self.further.values():
                group.tally()  # to be a repeat does not tell a second sighting from a third, so ask for the values
        pairs = {key: group.sightings(self.observed) for key, group in self.further.items()}
        firsts, repeats = (
            History.of_groups(observed, {key: pair[side] for key, pair in pairs.items()})
            for side, observed in enumerate(self.observed.sightings(self.observed))
        )
        repeats._are_repeats = True
        return firsts, repeats


def as_history(data: Data) -> History[Any]:
    """The data as a history, so that a ready rule can also be called on plain data."""
    return data if isinstance(data, History) else History(data)


@frozen(eq=False)
class Empirical(Explicit):
    """The law of one observation picked at random from a history."""

    history: History[Any]

    @property
    def space(self) -> Space[Any, Any]:
        return infer_space(self.history.some_values())

    def _share(self, total: Real) -> Real:
        if self.history.size.rational == 0:
            raise BadInput("an empty history has no empirical measure; give it the weight `seen.size` in a mixture")
        return total if total.rational == 0 else total / self.history.size

    def mass(self, event: Predicate[Any]) -> Real:
        return self._share(self.history.count(event))

    def integral(self, function: Statistic) -> Real:
        return self._share(self.history.sum(function))

    def likelihood(self, observation: object) -> Likelihood:
        return Likelihood(self.mass(one_of([observation])), 0)

    def atoms(self) -> Sequence[tuple[Any, Real]]:
        return [(value, self._share(real(count))) for value, count in self.history.tally()]

    def sample(self, tape: Tape) -> Any:
        self._share(real(1))
        values, shares = zip(*self.atoms(), strict=True)
        return values[tape.choose(shares)]
