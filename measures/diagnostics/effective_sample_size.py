"""A sampler's output as an array of chains, and how many independent draws it is worth.

The frequency of an event in n dependent draws varies as it would in n / τ independent ones, where τ is the sum of the
indicator's autocorrelations over all lags. It is estimated by Geyer's initial positive sequence, on means of blocks.
"""

from collections.abc import Iterable, Mapping, Set
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spaces import real
from spaces.values import is_number
from tte import BadInput

MIN_DRAWS = 50

_BLOCKS = 256  # few enough for a weak, slow correlation to show above the noise


def read_chains(draws: object) -> NDArray[Any]:
    """One row for each chain, of finite numbers or of strings."""
    if isinstance(draws, (str, bytes, Set, Mapping)) or not isinstance(draws, Iterable):
        raise BadInput(f"draws must be a list, array or Series, in the order drawn, not a {type(draws).__name__}")
    if np.ma.is_masked(draws):
        raise BadInput("the draws hold masked values")
    chains = np.asarray(draws) if hasattr(draws, "shape") else _stacked(list(draws))
    if chains.ndim not in (1, 2):
        raise BadInput(
            f"the draws have shape {chains.shape}, not (draws,) or (chains, draws): audit one coordinate at a time, "
            "as in audit(draws[:, :, 0], measure.map(lambda x: x[0]))"
        )
    if chains.ndim == 1 or chains.shape[1] == 1:
        chains = chains.reshape(1, -1)
    elif hasattr(draws, "shape") and len(chains) >= chains.shape[1]:
        raise BadInput(
            f"the shape {chains.shape} is ambiguous, as each row should be a chain: pass draws.T if the columns are "
            "chains, list(draws) if the rows are, or one column if they are coordinates"
        )
    if chains.shape[1] < MIN_DRAWS or not len(chains):
        hint = "; if the rows are tuples, audit one coordinate at a time" * (len(chains) > chains.shape[1] > 1)
        raise BadInput(f"too few draws: a chain needs {MIN_DRAWS}, but (chains, draws) is {chains.shape}{hint}")
    return _checked(chains)


def _stacked(rows: list[Any]) -> NDArray[Any]:
    lengths = {len(row) if hasattr(row, "__len__") and not isinstance(row, str) else None for row in rows}
    if len(lengths) > 1:
        raise BadInput(f"the chains must be equally long, but their lengths are {lengths}")
    try:
        stacked = np.asarray(rows)
    except ValueError:
        raise BadInput("the draws do not form an array of shape (draws,) or (chains, draws)") from None
    return np.asarray(rows, dtype=object) if stacked.dtype.kind == "U" else stacked  # NumPy makes 'nan' a label


def _checked(chains: NDArray[Any]) -> NDArray[Any]:
    if chains.dtype.kind not in "biufU":
        are_labels = isinstance(chains.flat[0], str)
        for place, value in np.ndenumerate(chains):
            if not (isinstance(value, str) if are_labels else is_number(value)):
                raise BadInput(f"draws must be all numbers or all strings, but {_name(place)} is {value!r}")
        chains = chains.astype(str) if are_labels else np.vectorize(_as_float, otypes=[float])(chains)
    if chains.dtype.kind == "f" and len(faults := np.argwhere(~np.isfinite(chains))):
        raise BadInput(f"draws must be finite, but {_name(faults[0])} is {chains[tuple(faults[0])]}")
    return chains.astype(int) if chains.dtype.kind == "b" else chains


def _as_float(value: Any) -> float:
    return float(value) if isinstance(value, (float, np.floating)) else real(value).approx()


def _name(place: Any) -> str:
    return f"draw {place[1]} of chain {place[0]}"


class Frequencies(NamedTuple):
    """The frequencies of one event: in each chain, and last in all of them together."""

    values: NDArray[np.float64]
    times: NDArray[np.float64]  # τ


def frequencies(hits: NDArray[np.bool_]) -> Frequencies:
    """`hits` says which draws of each chain lie in the event."""
    count, length = hits.shape
    each, pooled = hits.mean(axis=1), hits.mean()
    size = max(length // _BLOCKS, 1)
    blocks = hits[:, length % size :].reshape(count, -1, size).mean(axis=2)
    own = _autocovariances(blocks - each[:, None])
    spreads = each * (1 - each) / size
    # A chain that happened to move little shows too short a time, so the others have a say.
    typical = _time(own.mean(axis=0), spreads.mean())
    times = [max(_time(row, spread), typical) for row, spread in zip(own, spreads, strict=True)]
    # Chains may disagree with each other, or move together, as the walkers of an ensemble can.
    apart = _autocovariances(blocks - pooled).mean(axis=0)
    together = count * _autocovariances(blocks.mean(axis=0) - pooled)
    spread = pooled * (1 - pooled) / size
    return Frequencies(np.append(each, pooled), np.array([*times, max(_time(apart, spread), _time(together, spread))]))


def _autocovariances(deviations: NDArray[np.float64]) -> NDArray[np.float64]:
    length = deviations.shape[-1]
    power = np.abs(np.fft.rfft(deviations, 2 * length)) ** 2
    return np.asarray(np.fft.irfft(power)[..., : length - length % 2] / length)


def _time(autocovariances: NDArray[np.float64], if_independent: float) -> float:
    """Lags are summed in pairs, until noise first makes a pair negative. No credit is given for a time below 1."""
    pairs = autocovariances[::2] + autocovariances[1::2]
    variance = 2 * pairs[np.logical_and.accumulate(pairs > 0)].sum() - autocovariances[0]
    return max(float(variance / if_independent), 1) if if_independent else 1
