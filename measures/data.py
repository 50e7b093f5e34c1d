"""Data as users hold it, read into counts of canonical values."""

import sys
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Set
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from spaces import Real
from spaces.values import canonical, is_number, key_of
from tte import BadInput

Data: TypeAlias = Iterable[object] | Mapping[Any, Any]


def tally(data: Data) -> list[tuple[Any, int]]:
    """The distinct canonical values, with their positive counts, from observations or a mapping from value to count."""
    if isinstance(data, (str, bytes, Set)) or not isinstance(data, Iterable) or hasattr(data, "columns"):
        raise BadInput(f"data must be a list, array or Series, or a mapping from value to count, not a {type(data)}")
    if _looks_like_counts(data):
        raise BadInput(
            "this Series looks like the result of value_counts() or groupby().size(): "
            "pass .to_dict() if it holds counts of values, or .to_list() if it holds observations"
        )
    totals: dict[object, list[Any]] = {}
    for raw, count in data.items() if isinstance(data, Mapping) else _counted(data):
        value = observation(raw)
        totals.setdefault(key_of(value), [value, 0])[1] += _count(count, raw)
    return [(value, count) for value, count in totals.values() if count]


def _looks_like_counts(data: Any) -> bool:
    if not hasattr(data, "to_dict") or not hasattr(data, "name"):
        return False
    return data.name in ("count", "proportion") or (data.name is None and any(data.index.names))


def _counted(data: Iterable[object]) -> Iterable[tuple[object, int]]:
    kind = str(getattr(data, "dtype", "")).lower()
    if kind in ("float32", "float16") and not isinstance(data, np.ndarray):
        data = np.asarray(data, dtype=kind)  # iterating over a Series would widen 0.1 to 0.10000000149
    values = data.tolist() if isinstance(data, np.ndarray) and data.dtype.kind in "iub" else list(data)
    if len(set(map(type, values))) == 1 and isinstance(values[0], (int, float, str)):
        return Counter(values).items()
    return ((value, 1) for value in values)


def observation(raw: Any) -> Any:
    if isinstance(raw, list) or (isinstance(raw, np.ndarray) and raw.ndim):
        raw = tuple(raw)
    if isinstance(raw, tuple):
        return getattr(raw, "_make", tuple)(map(observation, raw))
    pandas = sys.modules.get("pandas")
    if (
        raw is None
        or raw is np.ma.masked
        or (pandas and (raw is pandas.NA or raw is pandas.NaT))
        or (not isinstance(raw, Real) and raw != raw)
    ):
        raise BadInput(f"the data hold a missing value, {raw!r}; drop it or fill it in")
    if not isinstance(raw, (Hashable, Set, np.ndarray)):
        raise BadInput(f"an observation is a number, a label or a tuple of them, not {raw!r}")
    return canonical(raw)


def _count(count: object, value: object) -> int:
    whole = count if isinstance(count, Integral) or not is_number(count) or count != count else canonical(count)
    if not isinstance(whole, Integral) or int(whole) < 0:
        raise BadInput(f"a count must be a whole number that is not negative, but that of {value!r} is {count!r}")
    return int(whole)
