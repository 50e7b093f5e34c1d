"""Newton's method for a local maximum on a box, by finite differences. It steers work, and no bound rests on it."""

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from operator import mul
from typing import NamedTuple, TypeAlias

from flint import arb, fmpq
from more_itertools import flatten

from spaces.exact.intervals import ONE, ZERO, Interval, power_of_two
from spaces.numerics.boxes import Side
from spaces.symbolic.matrices import approximate_inverse, is_negative_definite, symmetric

Height: TypeAlias = Callable[[Sequence[arb]], arb]

_NEWTON_STEPS, _LINE_STEPS = 32, 16
_DIFFERENCE_BITS, _MARGIN_BITS = 9, 20


class Peak(NamedTuple):
    point: list[arb]
    scales: list[arb] | None
    """The standard deviations that exp(height) seems to have there. None if the search did not settle."""


def ascend(height: Height, start: Sequence[arb], box: Sequence[Side], domain: Sequence[Side], gain: float) -> Peak:
    """Climb within the box until a step would gain less than this. The height may be read anywhere in the domain."""
    limits, walls = [*map(_inside, box)], [side.interval() for side in domain]

    def clamped(point: Iterable[arb]) -> list[arb]:
        return [min(max(x.mid(), lo), hi) for x, (lo, hi) in zip(point, limits, strict=True)]

    def moved(length: arb) -> list[arb]:
        return clamped(x + length * dx for x, dx in zip(point, step, strict=True))

    point = clamped(start)
    best, units = height(point).mid(), [(1 + abs(x)).mid() for x in point]
    for _ in range(_NEWTON_STEPS):
        reach = (
            min(unit, (x - lo).mid(), (hi - x).mid()) for x, unit, (lo, hi) in zip(point, units, walls, strict=True)
        )
        slopes, bends = _differences(height, point, best, [x * power_of_two(-_DIFFERENCE_BITS) for x in reach])
        if not all(x.is_finite() for x in (*slopes, *flatten(bends))):
            break
        free = [k for k, x in enumerate(point) if x != (limits[k].hi if slopes[k] > 0 else limits[k].lo)]
        inverse = _damped_inverse(point, slopes, bends, free)
        step = [sum(map(mul, row, slopes), ZERO).mid() for row in inverse]
        scales = [
            abs(row[k]).sqrt().mid() if k in free else (1 / abs(slopes[k])).mid() for k, row in enumerate(inverse)
        ]
        if not sum(map(mul, slopes, step), ZERO) > gain:
            return Peak(point, scales if all(x.is_finite() and x > 0 for x in scales) else None)
        length, best = _line_search(lambda length: height(moved(length)).mid(), best)
        if length.is_zero():
            break
        point = moved(length)
        units = [
            min(1 + abs(x), 64 * (scale + abs(length * dx))).mid()
            for x, scale, dx in zip(point, scales, step, strict=True)
        ]
    return Peak(point, None)


def _differences(height: Height, point: list[arb], here: arb, steps: list[arb]) -> tuple[list[arb], list[list[arb]]]:
    """The gradient, and minus the Hessian."""

    def rise(sign: int, *axes: int) -> arb:
        return height([(x + sign * steps[k]).mid() if k in axes else x for k, x in enumerate(point)]).mid() - here

    axes = range(len(point))
    ups, downs = ([rise(sign, k) for k in axes] for sign in (1, -1))
    lower = [
        [*((ups[j] + ups[k] - rise(1, j, k)) / steps[k] for k in range(j)), -(ups[j] + downs[j]) / steps[j]]
        for j in axes
    ]
    slopes = [((ups[k] - downs[k]) / (2 * steps[k])).mid() for k in axes]
    return slopes, symmetric([[(x / step).mid() for x in row] for row, step in zip(lower, steps, strict=True)])


def _damped_inverse(point: list[arb], slopes: list[arb], bends: list[list[arb]], free: list[int]) -> list[list[arb]]:
    """The inverse of the bends in the free coordinates, or of the size of their diagonal if they are not positive."""
    matrix = [[bends[j][k] for k in free] for j in free]
    is_concave = is_negative_definite([[-x for x in row] for row in matrix])
    for row, k in enumerate(free):
        matrix[row] = matrix[row] if is_concave else [ZERO] * len(free)
        matrix[row][row] = abs(bends[k][k]) * (1 + 1e-12) + abs(slopes[k]) / (16 + 16 * abs(point[k]))
    inverse = dict(zip(product(free, repeat=2), flatten(approximate_inverse(matrix)), strict=False))
    return [[inverse.get((j, k), ZERO) for k in range(len(point))] for j in range(len(point))]


def _line_search(height: Callable[[arb], arb], start: arb) -> tuple[arb, arb]:
    """A length that gains, and the height there; or 0. Doubling matters far out on exp, where Newton's steps are 1."""
    length, best = ONE, height(ONE)
    for _ in range(_LINE_STEPS):
        if not best > start:
            length /= 2
            best = height(length)
        elif length >= 1 and (farther := height(2 * length)) > best:
            length, best = 2 * length, farther
        else:
            break
    return (length, best) if best > start else (ZERO, start)


def _inside(side: Side) -> Interval:
    """The side less a margin, since the height may be infinite at its ends."""
    low, high = side
    margin = (abs(low or high or fmpq(1)) if low is None or high is None else high - low) / (1 << _MARGIN_BITS)
    return Side(None if low is None else low + margin, None if high is None else high - margin).interval()
