"""A record of all that a function can reach, from which it can be had again as it was.

The function reaches its closure, its defaults, the globals that it names, and whatever those hold: containers, arrays,
instances, classes, modules and other functions. The library's objects and installed packages are taken as fixed.
Nothing is copied until it has changed, and then only it and what leads to it. So all else keeps its identity.
"""

import builtins
import copy
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate, zip_longest
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from tte.errors import Impure
from tte.gateway.bytecode import Usage, usage_of
from tte.gateway.randomness import is_source_of_novelty
from tte.gateway.records import (
    UNBOUND,
    Attributes,
    Cell,
    Class,
    Function,
    Module,
    Namespace,
    Record,
    records_of,
)
from tte.origins import is_dependency, is_installed, is_library, package_of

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


class Snapshot:
    """Of some `roots`. A library object that holds values of the user's lists them as its `_held_values`."""

    def __init__(self, *roots: Any) -> None:
        self.roots = roots
        self.usage = Usage()
        self.sources: list[Any] = []
        """Iterators and random generators: they cannot be put back, so they may not be used."""

        self.reaches_tape = False
        self.copies: dict[int, tuple[Any, Any]] = {}
        """By the `id` of an original: it, and its copy."""

        self._home = package_of(getattr(roots[0], "__module__", "__main__"))
        self._records: dict[int, list[Record]] = {}
        self._holders: dict[int, list[tuple[Any, str | None]]] = {}
        self._namespaces: dict[int, tuple[Any, set[str]]] = {}
        self._reach(roots)

    def _is_users(self, module: object) -> bool:
        package = package_of(module)
        return not is_library(package) and (
            not is_installed(package) or (package == self._home and not is_dependency(package))
        )

    def _reach(self, values: Iterable[Any]) -> None:
        pending = [*values]
        while pending:
            for value in pending:  # which grows
                if id(value) not in self._records and type(value) not in _ATOMS:
                    self._records[id(value)] = []
                    pending += self._visit(value)
            pending = [part for owner, names in self._namespaces.values() for part in self._widen(owner, names)]
        changeable = sorted((x for own in self._records.values() for x in own if x.cost), key=lambda x: x.cost)
        self._sort(changeable)

    def _sort(self, changeable: list[Record]) -> None:
        cheap = sum(total <= _CHEAP for total in accumulate(record.cost for record in changeable))
        self.cheap, self.dear = changeable[:cheap], changeable[cheap:]
        self.dear_cost = sum(record.cost for record in self.dear)

    def _visit(self, value: Any) -> Iterator[Any]:
        """Record an object, and list what it holds."""
        cls = type(value)
        if cls is FunctionType:
            yield from self._visit_function(value)
        elif isinstance(value, (type, ModuleType)):
            if self._is_users(value.__module__ if isinstance(value, type) else value.__name__):
                self._namespaces[id(value)] = value, set()
                yield from self._link(value, getattr(value, "__bases__", ()))
        elif is_library(cls.__module__):
            self.reaches_tape |= getattr(cls, "_is_tape", False)
            self.usage = self.usage.joined(getattr(value, "usage", Usage()))
            yield from getattr(value, "_held_values", ())
        elif is_source_of_novelty(value) and not self._is_users(cls.__module__):
            self.sources.append(value)
        else:
            for record in records_of(value, self._is_users(cls.__module__)):
                yield from self._keep(record)

    def _visit_function(self, function: FunctionType) -> Iterator[Any]:
        module, code = function.__globals__.get("__name__"), function.__code__
        if is_library(module):  # it may call a function that has been handed over
            yield from (x for cell in function.__closure__ or () for x in Cell(cell).parts if hasattr(type(x), "usage"))
        else:
            yield from self._keep(Function(function))
            if vars(function):
                yield from self._keep(Attributes(function))
            yield from self._link(function, function.__closure__ or (), code.co_freevars)
        if self._is_users(module):
            self.usage = self.usage.joined(usage := usage_of(code))
            self._records.setdefault(id(function.__globals__), [])
            self._namespaces.setdefault(id(function.__globals__), (function.__globals__, set()))[1].update(
                usage.globals
            )
            self._holders.setdefault(id(function.__globals__), []).append((function, None))

    def _widen(self, owner: Any, globals_read: set[str]) -> Iterator[Any]:
        """Of a namespace, only the names that some code uses are recorded. More code may have been found."""
        records = self._records[id(owner)]
        if isinstance(owner, dict):
            names = {x for x in globals_read if x in owner or not hasattr(builtins, x)}
        else:
            is_any = not self.usage.globals.isdisjoint(("getattr", "vars"))
            special = (x for x, value in vars(owner).items() if x.startswith("__") and type(value) is FunctionType)
            names = {*special, *(x for x in vars(owner) if x in self.usage.names or (is_any and x[:2] != "__"))}
        names.difference_update(*(record.names for record in records if isinstance(record, Namespace)))
        if names or not records:
            kind = Namespace if isinstance(owner, dict) else Class if isinstance(owner, type) else Module
            yield from self._keep(kind(owner, sorted(names)))

    def _keep(self, record: Record) -> Iterable[Any]:
        self._records[id(record.owner)].append(record)
        return self._link(record.owner, record.parts, record.names if isinstance(record, Namespace) else ())

    def _link(self, holder: Any, parts: Sequence[Any], names: Sequence[str] = ()) -> Iterator[Any]:
        if not _ATOMS.issuperset(map(type, parts)):
            for part, name in zip_longest(parts, names):
                if type(part) not in _ATOMS:
                    self._holders.setdefault(id(part), []).append((holder, name))
                    yield part

    def changes(self) -> list[Record]:
        return [record for record in (*self.cheap, *self.dear) if record.has_changed()]

    def adopt_late_names(self) -> None:
        """A name that was not bound yet, as that of a recursive function's own law, means what it was first given."""
        for record in (*self.cheap, *self.dear):
            if isinstance(record, (Cell, Namespace)) and any(part is UNBOUND for part in record.parts):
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
        changes = self.changes()
        stale = {id(record.owner): record.owner for record in changes}
        for value in (pending := [*stale.values()]):
            for holder, _ in self._holders.get(id(value), ()):
                if id(holder) not in stale:
                    stale[id(holder)] = holder
                    pending.append(holder)
        copies: dict[int, tuple[Any, Any]] = {}

        def image(value: Any) -> Any:
            if id(value) in stale and id(value) not in copies:
                if isinstance(value, type) and (self.usage.tests_class or self.usage.reads_type):
                    raise TypeError("a copy of a class is another class")
                copies[id(value)] = value, self._records[id(value)][0].blank(image)
            return copies[id(value)][1] if id(value) in stale else value

        try:
            for key, value in stale.items():
                for record in self._records[key]:
                    record.write(image(value), [*map(image, record.parts)])
        except (TypeError, AttributeError) as error:
            raise Impure(
                f"{self.name_of(changes[0])} has changed since the function was handed over, and cannot be put back "
                f"({error}): give the function its value as a default argument"
            ) from None
        twin = copy.copy(self)
        twin.roots, twin.copies = tuple(map(image, self.roots)), copies
        twin._sort([x.moved_to(image(x.owner)) if id(x.owner) in stale else x for x in (*self.cheap, *self.dear)])
        return twin
