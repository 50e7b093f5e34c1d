"""What a function's code shows without running it. Each trait errs towards "it might"."""

import dis
from collections import deque
from functools import lru_cache
from itertools import pairwise
from types import CodeType, MappingProxyType
from typing import NamedTuple

_ON_GLOBALS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS", "STORE_GLOBAL", "DELETE_GLOBAL")
_STORES = {"STORE_SUBSCR", "STORE_SLICE", "STORE_ATTR", "DELETE_SUBSCR", "DELETE_ATTR"}
_MUTATORS = {
    *(name for kind in (list, dict, set, deque) for name in vars(kind)),
    *("fill", "put", "copyto", "resize", "shuffle", "out", "inplace", "at", "setattr", "heappush", "heappop", "insort"),
} - {*dir(tuple), *dir(frozenset), *dir(MappingProxyType)}
_REBINDINGS = ("STORE_GLOBAL", "DELETE_GLOBAL", "STORE_DEREF", "DELETE_DEREF")
_CONSTANTS = ("LOAD_CONST", "LOAD_SMALL_INT")


class Usage(NamedTuple):
    """What some code, and the code nested in it, might do."""

    globals: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()
    """Of globals, attributes and imports, and strings that could be one."""

    catches: bool = False
    """It has an exception handler."""

    tests_class: bool = False
    """It uses `isinstance`, a class pattern, or `is` with something other than None."""

    reads_type: bool = False
    """It tells objects apart in a way that they cannot notice or imitate: `type`, `id`, `dtype`, `is 0`."""

    has_variable_power: bool = False
    """It shifts, or raises to a power, by an amount that is not a constant."""

    repeats_a_list: bool = False

    writes: bool = False
    """It assigns to an item or an attribute, updates in place, or names a method or an option that does."""

    rebinds: bool = False
    """It assigns to a global, or to a variable of an enclosing function."""

    imports: frozenset[str] = frozenset()

    def joined(self, other: "Usage") -> "Usage":
        return Usage(*(mine | theirs for mine, theirs in zip(self, other, strict=True)))  # type: ignore[operator]


@lru_cache(maxsize=4096)
def usage_of(code: CodeType) -> Usage:
    listing = list(dis.get_instructions(code))
    pairs = list(pairwise(listing))
    operations = {step.opname for step in listing}
    read = frozenset(step.argval for step in listing if step.opname in _ON_GLOBALS)
    compared = [x.argval if x.opname in _CONSTANTS else ... for x, step in pairs if step.opname == "IS_OP"]
    constants = (x for constant in code.co_consts for x in (constant if isinstance(constant, tuple) else [constant]))
    words = frozenset((*code.co_names, *(x for x in constants if isinstance(x, str) and x.isidentifier())))
    usage = Usage(
        read,
        words,
        "PUSH_EXC_INFO" in operations,
        "MATCH_CLASS" in operations or "isinstance" in read or any(x is not None for x in compared),
        bool(read & {"type", "id"}) or "dtype" in code.co_names or any(type(x) is int for x in compared),
        any(step.argrepr.rstrip("=") in ("**", "<<") and x.opname not in _CONSTANTS for x, step in pairs),
        ("BUILD_LIST", 1) in {(step.opname, step.arg) for step in listing} and any(x.argrepr == "*" for x in listing),
        bool(operations & _STORES or words & _MUTATORS)
        or any(x.opname == "BINARY_OP" and x.argrepr.endswith("=") for x in listing),
        any(x.opname.endswith("_GLOBAL") or x.argval in code.co_freevars for x in listing if x.opname in _REBINDINGS),
        frozenset(step.argval for step in listing if step.opname == "IMPORT_NAME"),
    )
    for nested in code.co_consts:
        usage = usage.joined(usage_of(nested)) if isinstance(nested, CodeType) else usage
    return usage
