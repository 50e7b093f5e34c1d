"""A record of all that a function can reach, from which it can be had again as it was.

The function reaches its closure, its defaults, the globals that it names, and whatever those hold: containers, arrays,
instances, classes, modules and other functions. The library's objects and installed packages are taken as fixed.
Nothing is copied until it has changed, and then only it and what leads to it. So all else keeps its identity.
"""

import builtins
import copy
import sys
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import _lru_cache_wrapper
from inspect import isroutine
from itertools import accumulate, chain, zip_longest
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from tte.errors import Impure
from tte.gateway.bytecode import Usage, usage_of
from tte.gateway.randomness import is_source_of_novelty
from tte.gateway.records import UNBOUND, Attributes, Closure, Function, Members, Namespace, Record, records_of
from tte.origins import is_dependency, is_installed, is_library, package_of
from tte.watchdog import is_alone

_ATOMS = frozenset(
    {
        type(None),
        bool,
        int,
        float,
        complex,
        str,
        bytes,
        range,
        object,
        Fraction,
        Decimal,
        CodeType,
        np.float64,
        np.int64,
    }
)
_CHEAP = 512  # comparisons


def is_known_by_identity(value: object) -> bool:
    return type(value).__hash__ is vars(object)["__hash__"]


def _is_users(module: object) -> bool:
    return not is_library(module) and not is_installed(package_of(module))


def _is_call(value: object) -> bool:
    return hasattr(type(value), "usage") or isinstance(value, MethodType)


class Snapshot:
    """All that some `roots` reach. A library object lists the user's values that it holds as its `_held_values`."""

    def __init__(self, *roots: Any) -> None:
        self.roots = roots
        self.usage = Usage()
        self.sources: list[Any] = []
        """Iterators and random generators: they cannot be put back, so they may not be used."""

        self.reaches_tape = self.has_foreign_objects = False
        self.copies: dict[int, tuple[Any, Any]] = {}
        """By the `id` of an original: it, and its copy."""

        self.swapped: list[Record] = []
        self.packages: set[str] = set()
        """The installed ones that it reaches, by a module or a function."""

        self._records: dict[int, list[Record]] = {}
        self._holders: dict[int, list[tuple[Any, str | None]]] = {}
        self._namespaces: dict[int, tuple[Any, set[str]]] = {}
        self._reach(roots)

    def _reach(self, values: Iterable[Any]) -> None:
        pending = [*values]
        while pending:
            for value in pending:  # which grows
                if id(value) not in self._records and type(value) not in _ATOMS:
                    self._records[id(value)] = []
                    pending += self._visit(value)
            pending = [part for owner, names in self._namespaces.values() for part in self._widen(owner, names)]
        self._sort([record for own in self._records.values() for record in own if record.cost])

    def _sort(self, changeable: list[Record]) -> None:
        self.changeable = sorted(changeable, key=lambda record: record.cost)
        self.cheap = self.changeable[: sum(total <= _CHEAP for total in accumulate(x.cost for x in self.changeable))]

    def _visit(self, value: Any) -> Iterator[Any]:
        """Record an object, and list what it holds."""
        cls = type(value)
        if cls is FunctionType:
            yield from self._visit_function(value)
        elif isinstance(value, (type, ModuleType)):
            if _is_users(module := value.__module__ if isinstance(value, type) else value.__name__):
                self._namespaces[id(value)] = value, set()
                yield from getattr(value, "__bases__", ())
            else:
                self.packages.add(module)
        elif is_library(cls.__module__):
            self.reaches_tape |= getattr(cls, "_is_tape", False)
            self.usage = self.usage.joined(getattr(value, "usage", Usage()))
            yield from getattr(value, "_held_values", ())
        elif is_source_of_novelty(value) and not _is_users(cls.__module__):
            self.sources.append(value)
        else:
            if _is_users(cls.__module__):
                yield cls
            elif isroutine(value) or cls.__name__ == "cython_function_or_method":
                self.packages.add(getattr(value, "__module__", None) or "builtins")
            self.has_foreign_objects |= not is_dependency(cls.__module__) and not _is_users(cls.__module__)
            for record in records_of(value, _is_users(cls.__module__)):
                yield from self._keep(record)

    def _visit_function(self, function: FunctionType) -> Iterator[Any]:
        module, code = function.__globals__.get("__name__"), function.__code__
        if is_library(module):  # it may call a function that has been handed over, or a measure's sampler
            yield from (x for cell in function.__closure__ or () for x in Closure(cell).parts if _is_call(x))
            return
        self.has_foreign_objects |= not _is_users(module)
        yield from self._keep(Function(function))
        if vars(function):
            yield from self._keep(Attributes(function))
        yield from self._link(function, function.__closure__ or (), code.co_freevars)
        if _is_users(module) or function is self.roots[0]:
            self.usage = self.usage.joined(usage := usage_of(code))
            self._records.setdefault(id(namespace := function.__globals__), [])
            self._namespaces.setdefault(id(namespace), (namespace, set()))[1].update(usage.globals)
            self._holders.setdefault(id(namespace), []).append((function, None))
            yield from (sys.modules.get(name) for name in usage.imports)

    def _widen(self, owner: Any, globals_read: set[str]) -> Iterator[Any]:
        """Record the names of a namespace that newly found code uses. Other names are not recorded."""
        records = self._records[id(owner)]
        if isinstance(owner, dict):
            names = {x for x in globals_read if x in owner or not hasattr(builtins, x)}
        else:
            is_any = not self.usage.globals.isdisjoint(("getattr", "vars"))
            own = (x for x, value in vars(owner).items() if (type(value) is FunctionType if x[:2] == "__" else is_any))
            names = {*own, *(x for x in self.usage.names if x[:2] != "__")}
        names.difference_update(*(record.names for record in records if isinstance(record, Namespace)))
        if names or not records:
            yield from self._keep((Namespace if isinstance(owner, dict) else Members)(owner, sorted(names)))

    def _keep(self, record: Record) -> Iterable[Any]:
        self._records[id(record.owner)].append(record)
        return self._link(record.owner, record.followed, record.names if isinstance(record, Namespace) else ())

    def _link(self, holder: Any, parts: Sequence[Any], names: Sequence[str] = ()) -> Iterator[Any]:
        if not _ATOMS.issuperset(map(type, parts)):
            for part, name in zip_longest(parts, names):
                if type(part) not in _ATOMS:
                    self._holders.setdefault(id(part), []).append((holder, name))
                    yield part

    def instances(self) -> list[Any]:
        """The objects that are known by their identity, and so pass from one function to the next as themselves."""
        owners = (record.owner for record in self.changeable if type(record) is Attributes)
        return [owner for owner in owners if is_known_by_identity(owner) and type(owner) is not FunctionType]

    def clear_caches(self) -> None:
        """Clear the caches that it reaches, in case a function swallowed an interrupt and its result was kept."""
        for record in chain.from_iterable(self._records.values()):
            if isinstance(record.owner, _lru_cache_wrapper):
                record.owner.cache_clear()
            elif type(record) is Attributes and not record.has_changed():
                record.undo()

    def adopt_late_names(self) -> None:
        """A name that was not bound yet, as that of a recursive function's own law, means what it was first given."""
        for record in self.changeable:
            if type(record) in (Closure, Namespace) and any(part is UNBOUND for part in record.parts):
                record.parts = [
                    new if old is UNBOUND else old for old, new in zip(record.parts, record.read(), strict=True)
                ]
                self._reach(self._link(record.owner, record.parts))

    def name_of(self, record: Record) -> str:
        """The variable, nearest to the function, through which it reaches a record that has changed."""
        name = None
        if isinstance(record, Namespace):
            name = next(
                x for x, old, new in zip(record.names, record.parts, record.read(), strict=True) if old is not new
            )
        value = record.owner
        while not any(value is root for root in self.roots) and id(value) in self._holders:
            value, label = self._holders[id(value)][0]
            name = label or name
        return f"`{name}`" if name else "its own state"

    def restored(self) -> "Snapshot":
        """The snapshot of roots that are as these were."""
        changes = [record for record in self.changeable if record.has_changed()]
        stale = {id(record.owner): record.owner for record in changes}
        for value in (pending := [*stale.values()]):
            for holder, _ in () if self._records[id(value)][0].is_swapped else self._holders.get(id(value), ()):
                if id(holder) not in stale:
                    stale[id(holder)] = holder
                    pending.append(holder)
        swapped = [record for key in stale for record in self._records[key] if record.is_swapped]
        copied = stale.keys() - {id(record.owner) for record in swapped}
        twin = copy.copy(self)
        twin.copies, twin.swapped = {}, []

        def image(value: Any) -> Any:
            if id(value) in copied and id(value) not in twin.copies:
                twin.copies[id(value)] = value, self._records[id(value)][0].blank(image)
            return twin.copies[id(value)][1] if id(value) in copied else value

        def moved(record: Record) -> Record:
            if record in swapped:
                twin.swapped.append(other := copy.copy(record))
                other.parts = [*map(image, record.parts)]
                return other
            return record.moved_to(image(record.owner)) if id(record.owner) in copied else record

        try:
            if swapped and not is_alone(but_for_daemons=True):
                raise TypeError("another thread would see a class or a module change")
            for record in (record for key in copied for record in self._records[key]):
                record.write(image(record.owner), [*map(image, record.parts)])
        except (TypeError, AttributeError) as error:
            raise Impure(
                f"{self.name_of(changes[0])} has changed since the function was handed over, and cannot be put back "
                f"({error}): give the function its value as a default argument"
            ) from None
        twin.roots = tuple(map(image, self.roots))
        twin._sort([*map(moved, self.changeable)])
        return twin
