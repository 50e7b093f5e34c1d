"""Whose code a module holds: the library's, another package's, or the user's."""

import sys
import sysconfig
from functools import cache

_PACKAGES = frozenset({"tte", "spaces", "measures", "theorems"})
_CALLED_BY_THE_LIBRARY = sys.stdlib_module_names | {"attr", "attrs", "flint", "more_itertools", "numpy", "tqdm"}
_INSTALLED = (sysconfig.get_path("purelib"), sysconfig.get_path("platlib"))


def package_of(module: object) -> str:
    return str(module).partition(".")[0]


@cache
def is_library(module: object) -> bool:
    return package_of(module) in _PACKAGES


def is_dependency(module: object) -> bool:
    """Whether the library's own code may be running in this module."""
    return package_of(module) in _CALLED_BY_THE_LIBRARY


@cache
def is_installed(package: str) -> bool:
    """Whether it belongs to Python or to an installed distribution, and so is not being edited by the user."""
    path = getattr(sys.modules.get(package), "__file__", None) or ""
    return package != "__main__" and (is_dependency(package) or path.startswith(_INSTALLED) or "-packages" in path)


def was_swallowed(error: BaseException) -> bool:
    """Whether the handler that stopped it was not the library's. A traceback starts at that handler's frame."""
    return not (error.__traceback__ and is_library(error.__traceback__.tb_frame.f_globals.get("__name__")))
