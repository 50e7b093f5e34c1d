"""Shallow records of mutable objects: what one holds now, whether that has changed, and a copy that holds it again."""

import copy
import gc
import io
import pickle
import sys
import threading
from collections import deque
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import _lru_cache_wrapper, cached_property, lru_cache, partial
from itertools import repeat
from operator import is_
from queue import Queue
from types import (
    BuiltinMethodType,
    CellType,
    FunctionType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any, TypeAlias

import numpy as np

from tte.gateway.randomness import is_generator
from tte.origins import is_installed, is_library, package_of

UNBOUND = object()

Image: TypeAlias = Callable[[Any], Any]
"""From an object to what stands for it in a copy."""


class Record:
    """One object and its `parts`, as they were. Subclasses say how to `read` the parts, and to `write` them."""

    is_swapped = False
    """Whether it has to be put back in place, for the length of a call: its instances would not know a copy."""

    def __init__(self, owner: Any) -> None:
        self.owner = owner
        self.parts = self.read()

    def read(self) -> Sequence[Any]:
        return ()

    @property
    def followed(self) -> Sequence[Any]:
        """The parts that are recorded in their turn."""
        return self.parts

    def has_changed(self) -> bool:
        now = self.read()
        return len(now) != len(self.parts) or not all(map(is_, now, self.parts))

    @property
    def cost(self) -> int:
        """The comparisons that `has_changed` makes. Zero if the object cannot change."""
        return 8 + len(self.parts)

    def blank(self, image: Image) -> Any:
        """A new object, for `write` to fill."""
        return copy.copy(self.owner)

    def write(self, target: Any, parts: Sequence[Any]) -> None:
        pass

    def undo(self) -> None:
        """Put the object itself back as it was, if that can be done."""
        self.write(self.owner, self.parts)

    def moved_to(self, target: Any) -> "Record":
        """The record of a copy."""
        moved = copy.copy(self)
        Record.__init__(moved, target)
        return moved


class Items(Record):
    """A list, a deque or a set."""

    def read(self) -> Sequence[Any]:
        return [*self.owner]

    def write(self, target: Any, parts: Sequence[Any]) -> None:
        target.clear()
        (target.update if isinstance(target, set) else target.extend)(parts)


class Entries(Record):
    """A dict."""

    def read(self) -> Sequence[Any]:
        return [*self.owner, *self.owner.values()]

    def write(self, target: Any, parts: Sequence[Any]) -> None:
        target.clear()
        for key, value in zip(parts, parts[len(parts) // 2 :], strict=False):
            target[key] = value


class Closure(Record):
    """A variable that a function closes over."""

    def read(self) -> Sequence[Any]:
        try:
            return (self.owner.cell_contents,)
        except ValueError:
            return (UNBOUND,)

    def has_changed(self) -> bool:
        return self.read()[0] is not self.parts[0]

    def blank(self, image: Image) -> Any:
        return CellType()

    def write(self, target: Any, parts: Sequence[Any]) -> None:
        if parts[0] is not UNBOUND:
            target.cell_contents = parts[0]


class Namespace(Record):
    """A record of some of the names in a module's globals."""

    def __init__(self, owner: Any, names: Collection[str]) -> None:
        self.names = tuple(names)
        super().__init__(owner)

    def read(self) -> Sequence[Any]:
        look_up = self._namespace(self.owner).get
        return [look_up(name, UNBOUND) for name in self.names]

    def has_changed(self) -> bool:
        return not all(map(is_, map(self._namespace(self.owner).get, self.names, repeat(UNBOUND)), self.parts))

    @property
    def cost(self) -> int:
        return 8 + len(self.names) if self.names else 0

    def _namespace(self, owner: Any) -> Any:
        return owner

    def write(self, target: Any, parts: Sequence[Any]) -> None:
        self._namespace(target).update(x for x in zip(self.names, parts, strict=True) if x[1] is not UNBOUND)


class Members(Namespace):
    """A record of some of the attributes of a class or of a module."""

    is_swapped = True

    def _namespace(self, owner: Any) -> Any:
        return vars(owner)

    def write(self, target: Any, parts: Sequence[Any]) -> None:
        kind = type if isinstance(target, type) else ModuleType  # whose own setters an enum cannot refuse
        for name, now, value in zip(self.names, self.read(), parts, strict=True):
            if now is not value:
                kind.__delattr__(target, name) if value is UNBOUND else kind.__setattr__(target, name, value)


class Attributes(Record):
    """An instance's slots, and then the names and the values in its `__dict__`."""

    def read(self) -> Sequence[Any]:
        fields = getattr(self.owner, "__dict__", {})
        slots, _ = _layout(self.owner.__class__)
        return [*(getattr(self.owner, slot, UNBOUND) for slot in slots), *fields, *fields.values()]

    def has_changed(self) -> bool:
        """A cached property that has been worked out since is no change."""
        if not super().has_changed():
            return False
        slots, cached = _layout(self.owner.__class__)
        old, new = (_as_fields(slots, parts) for parts in (self.parts, self.read()))
        return any(old.get(name, UNBOUND) is not new.get(name, UNBOUND) for name in old.keys() | new.keys() - cached)

    def blank(self, image: Image) -> Any:
        cls: Any = type(self.owner)
        blank = cls.__new__(cls) if isinstance(self.owner, SimpleNamespace) else object.__new__(cls)
        self.write(blank, self.parts)  # so that it can be hashed before its parts are copied
        return blank

    def write(self, target: Any, parts: Sequence[Any]) -> None:
        slots, _ = _layout(target.__class__)
        for slot, value in zip(slots, parts, strict=False):
            if value is not UNBOUND:
                object.__setattr__(target, slot, value)
        if hasattr(target, "__dict__"):
            Entries({}).write(vars(target), parts[len(slots) :])


def _as_fields(slots: Sequence[str], parts: Sequence[Any]) -> dict[str, Any]:
    rest = parts[len(slots) :]
    return dict(zip(slots, parts, strict=False)) | dict(zip(rest, rest[len(rest) // 2 :], strict=False))


class Foreign(Attributes):
    """Another package's object. It may fill caches as it is used, so a field that was not set is no part of it."""

    def has_changed(self) -> bool:
        slots, _ = _layout(self.owner.__class__)
        old, new = (_as_fields(slots, parts) for parts in (self.parts, self.read()))
        return any(
            value is not new.get(name) for name, value in old.items() if value is not None and value is not UNBOUND
        )

    def undo(self) -> None:
        pass

    @property
    def followed(self) -> Sequence[Any]:
        """The parts that are data, functions or random generators, lest all of the package be recorded."""
        nested = (x for part in self.parts for x in getattr(part, "__dict__", {}).values() if is_generator(x))
        return [
            *(
                x
                for x in self.parts
                if isinstance(x, (tuple, FunctionType)) or hasattr(type(x), "__array__") or is_generator(x)
            ),
            *nested,
        ]


@lru_cache(maxsize=256)
def _layout(cls: type) -> tuple[list[str], set[str]]:
    """The slots of a class, and its cached properties, whose values are no part of an instance's state."""
    members = [(name, value) for base in cls.__mro__ for name, value in vars(base).items()]
    slots = [name for name, value in members if isinstance(value, MemberDescriptorType) and name[-2:] != "__"]
    return slots, {name for name, value in members if isinstance(value, cached_property)}


class Function(Record):
    """A record of a function. Its closure and its globals have records of their own."""

    def read(self) -> Sequence[Any]:
        return self.owner.__defaults__, self.owner.__kwdefaults__, self.owner.__code__

    @property
    def cost(self) -> int:
        return 8 if any(self.parts[:2]) else 0

    def blank(self, image: Image) -> Any:
        owner = self.owner
        cells = owner.__closure__ and tuple(map(image, owner.__closure__))
        blank = FunctionType(self.parts[2], image(owner.__globals__), owner.__name__, None, cells)
        blank.__qualname__, blank.__dict__ = owner.__qualname__, {**vars(owner)}
        return blank

    def write(self, target: Any, parts: Sequence[Any]) -> None:
        target.__defaults__, target.__kwdefaults__, _ = parts


class Composite(Record):
    """An immutable object whose parts may not be. Without `build`, it cannot be copied."""

    def __init__(self, owner: Any, parts: Sequence[Any], build: Callable[..., Any] | None = None) -> None:
        self.owner, self.parts, self._build = owner, parts, build

    @property
    def cost(self) -> int:
        return 0

    def blank(self, image: Image) -> Any:
        if self._build is None:
            raise TypeError(f"a {type(self.owner).__name__} cannot be copied")
        return self._build(*map(image, self.parts))


class NumericArray(Record):
    """A NumPy array of numbers."""

    def read(self) -> Sequence[Any]:
        return self.owner.shape, self.owner.dtype, self.owner.tobytes()

    def has_changed(self) -> bool:
        return self.read() != self.parts

    @property
    def cost(self) -> int:
        return 8 + len(self.parts[-1]) // 128

    def blank(self, image: Image) -> Any:
        shape, dtype, data = self.parts
        return np.frombuffer(data, dtype).reshape(shape).copy()

    def undo(self) -> None:
        if type(self) is NumericArray and self.owner.flags.writeable and self.read()[:2] == self.parts[:2]:
            self.owner[...] = self.blank(lambda part: part)


class Pickled(NumericArray):
    """Another package's container, such as a DataFrame. Its parts are the objects that it holds, then its bytes."""

    def read(self) -> Sequence[Any]:
        held: list[object] = []

        class Pickler(pickle.Pickler):
            def reducer_override(self, value: Any) -> Any:
                module = type(value).__module__
                if is_library(module) or not is_installed(package_of(module)):
                    held.append(value)
                    return _held, (len(held) - 1,)
                return NotImplemented

        Pickler(stream := io.BytesIO()).dump(self.owner)
        return [*held, stream.getvalue()]

    def has_changed(self) -> bool:
        *held, data = self.read()
        return data != self.parts[-1] or not all(map(is_, held, self.parts))

    @property
    def cost(self) -> int:
        return 1024 + len(self.parts) * 16 + len(self.parts[-1]) // 32

    def blank(self, image: Image) -> Any:
        parts = self.parts

        class Unpickler(pickle.Unpickler):
            def find_class(self, module: str, name: str) -> Any:
                return (lambda index: image(parts[index])) if module == __name__ else super().find_class(module, name)

        return Unpickler(io.BytesIO(parts[-1])).load()


def _held(index: int) -> None:
    """Marks, in a pickle, the place of an object that is kept outside it."""


def _view_of(view: Any, mapping: Any) -> Any:
    name = type(view).__name__.rpartition("_")[2]
    return MappingProxyType(mapping) if isinstance(view, MappingProxyType) else getattr(mapping, name)()


def _cached_by(wrapper: Any) -> list[Any]:
    """The function, and the results that it has kept."""
    held = (x for x in gc.get_referents(wrapper) if x is not vars(wrapper))
    return [wrapper.__wrapped__, *(x for part in held for x in (part.values() if type(part) is dict else [part]))]


_COMPOSITES: Sequence[tuple[Any, Callable[[Any], Sequence[Any]], Callable[..., Any]]] = (
    ((tuple, frozenset), tuple, lambda old, *parts: getattr(old, "_make", type(old))(parts)),
    (MethodType, lambda x: (x.__func__, x.__self__), lambda old, *parts: MethodType(*parts)),
    ((BuiltinMethodType, MethodWrapperType), lambda x: (x.__self__,), lambda old, own: getattr(own, old.__name__)),
    (partial, lambda x: (x.func, x.args, x.keywords), lambda old, f, first, named: partial(f, *first, **named)),
    (property, lambda x: (x.fget, x.fset, x.fdel), lambda old, *parts: property(*parts)),
    ((staticmethod, classmethod), lambda x: (x.__func__,), lambda old, f: type(old)(f)),
    (_lru_cache_wrapper, _cached_by, lambda old, f, *_: lru_cache(**old.cache_parameters())(f)),
    ((MappingProxyType, type({}.keys()), type({}.values()), type({}.items())), gc.get_referents, _view_of),
)
_CONTAINERS: Sequence[tuple[Any, type[Record]]] = (((list, deque, set), Items), (dict, Entries), (CellType, Closure))


def records_of(value: Any, is_users_class: bool) -> list[Record]:
    """The records of anything but a function, a class or a module. The first of them makes a copy's blank."""
    found: list[Record] = [
        *(
            Composite(value, read(value), partial(build, value))
            for kind, read, build in _COMPOSITES
            if isinstance(value, kind)
        ),
        *(record(value) for kind, record in _CONTAINERS if isinstance(value, kind)),
    ]
    if type(value) is np.ndarray and not value.dtype.hasobject:
        found.append(NumericArray(value))
    elif is_users_class or isinstance(value, SimpleNamespace):
        found.append(Attributes(value))
    elif found:
        pass
    elif type(value).__hash__ is None or isinstance(value, (io.StringIO, io.BytesIO)):  # a mutable value
        with suppress(pickle.PicklingError, TypeError, AttributeError):
            found.append(Pickled(value))
    elif isinstance(value, (Queue, threading.local)):
        found.append(Composite(value, [value.queue if isinstance(value, Queue) else vars(value)]))
    elif hasattr(value, "__dict__") and (
        isinstance(value, cached_property) or package_of(type(value).__module__) not in sys.stdlib_module_names
    ):
        found.append(Foreign(value))
    return found
