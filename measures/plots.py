"""Pictures of guaranteed bounds. They need the `plot` extra, so `measures` does not import this module.

A function that never decreases lies, between two grid points, above its lower bound at the left one and below its upper
bound at the right one. So bands are drawn as steps, which hold at every x. Bounds are rounded outward to floats.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from fractions import Fraction
from functools import cache, partial
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.typing import ColorType
from more_itertools import interleave_longest
from numpy.typing import NDArray

from measures.diagnostics.batch_refinement import float_above, float_below, read_width, survey
from measures.measure import Measure, bins
from measures.rules.posterior import BandPoint, Posterior
from spaces import Number, Numeric, Real, real
from spaces.exact.deciding import require_value, rough_bounds
from spaces.exact.refining import refine
from tte import BadInput, Enclosure, Undecided
from tte.budget import Budget

Floats: TypeAlias = NDArray[np.float64]

_SECONDS = 10
_GRID_POINTS = 129
_TAIL = Fraction(1, 200)  # on each side of the default grid


def plot_cdf(
    measure: Measure[Numeric],
    grid: Iterable[Number] | None = None,
    *,
    ax: Axes | None = None,
    width: Number = 1e-3,
    seconds: float = _SECONDS,
    executor: Executor | None = None,
    color: ColorType | None = None,
    label: str | None = None,
) -> Axes:
    """A band that holds the distribution function. The default grid covers the central 99% of the mass."""
    _require(measure, Measure)
    budget, started = Budget(seconds, executor=executor), time.monotonic()
    if grid is None:
        xs = _central_grid(measure, Budget(seconds / 2, executor=executor))
        budget = Budget(max(seconds - (time.monotonic() - started), 0), executor=executor)
    else:
        xs = _read_grid(grid)
    lower, upper = _between_points(survey([partial(measure.cdf, Fraction(x)) for x in xs], width, budget))
    ax = _labelled(ax, "x", "P(X ≤ x)")
    _fill(ax, xs, lower, upper, color, label)
    return ax


def plot_histogram(
    measure: Measure[Numeric],
    edges: Iterable[Number],
    *,
    ax: Axes | None = None,
    density: bool = False,
    width: Number = 1e-3,
    seconds: float = _SECONDS,
    executor: Executor | None = None,
    color: ColorType | None = None,
    label: str | None = None,
) -> Axes:
    """The mass of each bin [a, b), per unit if `density`: solid to the lower bound, and hatched to the upper."""
    _require(measure, Measure)
    listed = _listed(edges)
    xs, regions = _read_grid(listed), bins(listed)
    masses = survey([partial(measure.probability, part) for part in regions], width, Budget(seconds, executor=executor))
    if density:
        lengths = [(real(high) - real(low)).enclose(relative=1e-15) for low, high in pairwise(listed)]
        masses = [Enclosure(m.lo / length.hi, m.hi / length.lo) for m, length in zip(masses, lengths, strict=True)]
    lower, upper = _as_floats(masses)
    ax = _labelled(ax, "x", "mass per unit" if density else "mass")
    bars = ax.bar(xs[:-1], lower, np.diff(xs), align="edge", color=color, alpha=0.6, label=label)
    shade = to_rgba(bars[0].get_facecolor(), 1)
    ax.vlines(xs[1:-1], 0, np.minimum(lower[:-1], lower[1:]), color="white", linewidth=0.5)
    ax.stairs(upper, xs, baseline=lower, fill=True, facecolor="none", edgecolor=shade, hatch="////", linewidth=1)
    ax.set_ylim(0, max(1.05 * upper.max(), ax.get_ylim()[1]), auto=None)
    return ax


def plot_credible_band(
    posterior: Posterior[Numeric],
    grid: Iterable[Number],
    level: Number = "0.95",
    *,
    ax: Axes | None = None,
    width: Number = 1e-2,
    seconds: float = _SECONDS,
    color: ColorType | None = None,
    label: str | None = None,
) -> Axes:
    """The pointwise credible band for the unknown CDF, which holds the dark part and lies within the light one."""
    _require(posterior, Posterior)
    xs = _read_grid(grid)
    posterior.credible_band([], level)  # a bad level is an error even if the budget is spent

    @cache
    def point(x: float) -> BandPoint:
        return posterior.credible_band([Fraction(x)], level)[0]

    lowers: list[Callable[[], Real]] = [partial(lambda x: point(x).lower, x) for x in xs]
    uppers: list[Callable[[], Real]] = [partial(lambda x: point(x).upper, x) for x in xs]
    found = survey(lowers + uppers, width, Budget(seconds))
    outer_low, inner_low = _between_points(found[: len(xs)])
    inner_high, outer_high = _between_points(found[len(xs) :])
    ax = _labelled(ax, "x", "ν(−∞, x]")
    shade = _fill(ax, xs, outer_low, outer_high, color, label)
    ax.stairs(np.maximum(inner_high, inner_low), xs, baseline=inner_low, fill=True, color=shade, alpha=0.5, linewidth=0)
    return ax


def plot_width(
    number: Real,
    *,
    ax: Axes | None = None,
    width: Number = 1e-30,
    seconds: float = _SECONDS,
    executor: Executor | None = None,
    color: ColorType | None = None,
    label: str | None = None,
) -> Axes:
    """The width of the bounds against the time spent, down to `width`. It starts from what is known already."""
    _require(number, Real)
    require_value(number, "plot")
    wanted = read_width(width)
    history: list[tuple[float, float]] = []
    started = time.perf_counter()

    def steps() -> Iterator[None]:
        for known in refine(number, lambda _: None):
            history.append((time.perf_counter() - started, float_above(known.enclosure().width)))
            if history[-1][1] <= wanted:
                return
            yield

    if number.rational is None:
        Budget(seconds, executor=executor).drain(steps())
    shown = [(moment, size) for moment, size in history if 0 < size < math.inf]
    ax = _labelled(ax, "seconds", "width")
    ax.step(*np.reshape(shown, (-1, 2)).T, where="post", color=color, label=label, marker="." * (len(shown) < 50))
    if shown:
        ax.set_yscale("log")
    else:
        is_exact = number.rational is not None or (history and not history[-1][1])
        ax.text(0.5, 0.5, "exact" if is_exact else "no finite bounds yet", ha="center", transform=ax.transAxes)
    return ax


def _require(value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise BadInput(f"this plot is of a {kind.__name__}, not of {value!r}")


def _listed(points: Iterable[Number]) -> list[Number]:
    if isinstance(points, str) or not isinstance(points, Iterable):
        raise BadInput(f"expected increasing points, such as numpy.linspace(0, 1, 21), not {points!r}")
    return list(points)


def _read_grid(grid: Iterable[Number]) -> Floats:
    """Bounds are then found at these very floats, so nothing is rounded along the x axis."""
    xs = np.array([x if isinstance(x, float) else real(x).approx() for x in _listed(grid)])
    if len(xs) < 2 or not np.isfinite(xs).all() or not (np.diff(xs) > 0).all():
        raise BadInput(f"a plot needs at least two points, which increase and are finite as floats, not {xs}")
    return xs


def _central_grid(measure: Measure[Numeric], budget: Budget) -> Floats:
    ends = measure.quantile(_TAIL), measure.quantile(1 - _TAIL)

    def steps() -> Iterator[None]:
        for _ in interleave_longest(*(refine(end, lambda _: None) for end in ends)):
            low, high = map(rough_bounds, ends)
            if 8 * (low.width + high.width) < high.lo - low.hi:
                return
            yield

    budget.drain(steps())
    first, last = (rough_bounds(end).enclosure() for end in ends)
    low, high = float_below(first.lo), float_above(last.hi)
    if not math.isfinite(high - low):
        raise Undecided(f"the bulk of the measure was not found within {budget}: pass a grid, or more seconds")
    margin = (high - low) / 16 if high - low > 1e3 * math.ulp(high) else max(abs(high) / 16, 1)
    return np.linspace(low - margin, high + margin, _GRID_POINTS)


def _as_floats(bounds: Sequence[Enclosure]) -> tuple[Floats, Floats]:
    return np.array([float_below(x.lo) for x in bounds]), np.array([float_above(x.hi) for x in bounds])


def _between_points(bounds: Sequence[Enclosure]) -> tuple[Floats, Floats]:
    """Bounds on a nondecreasing function across each gap of a grid, from those at its points."""
    lower, upper = _as_floats(bounds)
    return np.maximum.accumulate(lower)[:-1], np.minimum.accumulate(upper[::-1])[::-1][1:]


def _labelled(ax: Axes | None, x_label: str, y_label: str) -> Axes:
    if ax is None:
        ax = pyplot.gca()
    ax.set(xlabel=ax.get_xlabel() or x_label, ylabel=ax.get_ylabel() or y_label)
    return ax


def _fill(ax: Axes, xs: Floats, lower: Floats, upper: Floats, color: ColorType | None, label: str | None) -> ColorType:
    """Returns the colour. The outline keeps a band visible where it is thinner than a pixel."""
    band = ax.stairs(upper, xs, baseline=lower, fill=True, label=label, linewidth=0.6)
    shade = to_rgba(band.get_facecolor() if color is None else color, 1)
    band.set(facecolor=to_rgba(shade, 0.3), edgecolor=shade)
    band.sticky_edges.y.clear()
    ax.autoscale_view()
    return shade
