"""The weighted sum of an integrand over a tensor grid, where it is known to be smooth.

NumPy's broadcasting computes a subexpression of one variable once for each node of that axis, not for each point.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache, reduce
from math import prod
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np
from flint import arb, fmpq
from numpy.typing import NDArray

from spaces.exact.assume_range import CONFINED
from spaces.exact.intervals import NAN, ONE, ZERO
from spaces.exact.precision import working_precision
from spaces.exact.primitives import ADD, DIVIDE, MULTIPLY, NEGATE, POWER, SUBTRACT, Compound, Primitive, whole_power
from spaces.exact.transcendental import EXP, LOG
from spaces.numerics import ball_arrays
from spaces.numerics.ball_arrays import BallArray
from spaces.numerics.integrand import Integrand
from spaces.symbolic.products import Factor, Kind

Grid: TypeAlias = NDArray[Any]
"""Balls, indexed by row and then by the node on each axis. A dimension that does not matter has length one."""

NodesAndWeights: TypeAlias = Sequence[tuple[Sequence[arb], Sequence[arb]]]
"""Nodes and weights, for each axis."""

_Mixed: TypeAlias = Grid | BallArray
Value = TypeVar("Value")

_MAX_BALLS, _MAX_DOUBLES = 50_000, 400_000  # in one array
_MAX_ARRAYS = 20  # of that size, inside a compound operation
_MAX_KEPT = 8192  # nodes
_MIN_DOUBLES = 200  # in an array that is worth converting


class Sampling(NamedTuple):
    """A weight times a further integrand. The weight's values on each grid are kept in `memo`, for other integrands."""

    weight: Integrand
    extra: Integrand | None
    memo: dict[Hashable, Any]

    def kept(self, bits: int, rules: NodesAndWeights, evaluate: Callable[[], Value]) -> Value:
        """The weight's values at this precision or more, where 0 stands for doubles."""
        counts = tuple(len(nodes) for nodes, _ in rules)
        if prod(counts) > _MAX_KEPT or self.weight.formulas.sources:
            return evaluate()
        if self.memo.get(key := (bool(bits), counts), (-1,))[0] < bits:
            self.memo[key] = bits, evaluate()
        return cast(Value, self.memo[key][1])


def sum_in_balls(sampling: Sampling, rules: NodesAndWeights) -> arb:
    weight, extra, total = sampling.weight, sampling.extra, ZERO
    blocks = [*_blocks(weight, rules, _MAX_BALLS)]
    grids = sampling.kept(working_precision(), rules, lambda: [_weights(x) + _in_balls_of(weight, x) for x in blocks])
    for block, terms in zip(blocks, grids, strict=True):
        total += _contracted(terms + _in_balls_of(extra, block) if extra else terms, len(rules))
    return total


def sum_in_doubles(sampling: Sampling, rules: NodesAndWeights) -> arb:
    """The same sum, less accurately. It is nan if the grid is too small to gain, or if doubles cannot cope."""
    weight, extra, total = sampling.weight, sampling.extra, ZERO
    is_small = (len(rules) < 2 and weight.rows < 2) or _size(weight, rules) < 4 * _MIN_DOUBLES
    if is_small and not (len(rules) > 1 and weight.has_compounds):
        return NAN
    blocks = [*_blocks(weight, rules, _MAX_DOUBLES)]
    with np.errstate(all="ignore"):
        grids = sampling.kept(0, rules, lambda: [_in_doubles_of(weight, x, _weights(x)) for x in blocks])
        for block, (scale, grid) in zip(blocks, grids, strict=True):
            if extra:
                more, values = _in_doubles_of(extra, block, [np.full([1] * grid.mid.ndim, ONE)])
                scale, grid = scale * more, ball_arrays.multiply(grid, values)
            mid, rad = (x.item() for x in ball_arrays.total(BallArray(grid.mid.ravel(), grid.rad.ravel())))
            total += scale * arb(mid, rad) if np.isfinite([mid, rad]).all() else NAN
    return total


def _size(integrand: Integrand, rules: NodesAndWeights) -> int:
    return integrand.rows * prod(len(nodes) for nodes, _ in rules)


def _blocks(integrand: Integrand, rules: NodesAndWeights, limit: int) -> Iterator[NodesAndWeights]:
    counts = [len(nodes) for nodes, _ in rules]
    breadth = max((x.breadth for x in integrand.formulas.program.primitives if isinstance(x, Compound)), default=1)
    if max(_size(integrand, rules), prod(counts) * breadth // _MAX_ARRAYS) <= limit or max(counts, default=1) == 1:
        yield rules
        return
    k = counts.index(max(counts))
    for half in (slice(counts[k] // 2), slice(counts[k] // 2, None)):
        yield from _blocks(integrand, [*rules[:k], (rules[k][0][half], rules[k][1][half]), *rules[k + 1 :]], limit)


def _along(balls: Sequence[object], axis: int, dimensions: int) -> Grid:
    shape = [-1 if k == axis else 1 for k in range(dimensions)]
    return np.fromiter(balls, dtype=object, count=len(balls)).reshape(shape)


def _evaluate(
    integrand: Integrand, rules: NodesAndWeights, meaning: Callable[[Primitive], Callable[..., Value]]
) -> Iterator[tuple[Factor, Value | Grid, Value | Grid | None]]:
    """Each factor with its expression by row, and the exponent that is still to be applied, if it has one."""
    (formulas, is_split), dimensions = integrand.for_grids, 1 + len(rules)
    inputs: list[Value | Grid] = [
        *(_along(nodes, axis, dimensions) for axis, (nodes, _) in enumerate(rules, 1)),
        *(_along(column.values("ball"), 0, dimensions) for column in formulas.columns),
        *_along(formulas.constants.values("ball"), 0, 1 + dimensions),
    ]
    outputs = iter(formulas.program.run([*map(meaning, formulas.program.primitives)], inputs))
    for factor, has_exponent in zip(integrand.factors, is_split, strict=True):
        yield factor, next(outputs), next(outputs) if has_exponent else None


def _weights(rules: NodesAndWeights) -> list[Grid]:
    return [_along(weights, axis, 1 + len(rules)) for axis, (_, weights) in enumerate(rules, 1)]


def _in_balls_of(integrand: Integrand, rules: NodesAndWeights) -> list[Grid]:
    """Grids whose product is the integrand."""
    terms, exponents = list[Grid](), dict[tuple[int, ...], Grid]()
    for factor, rows, exponent in _evaluate(integrand, rules, _in_balls):
        grid = _reduce_rows(factor, rows)
        if factor.kind is Kind.EXPONENTIAL:
            exponents[grid.shape] = exponents[grid.shape] + grid if grid.shape in exponents else grid
        else:
            terms.append(grid if exponent is None else _in_balls(POWER)(grid, exponent))
    return [*terms, *map(_in_balls(EXP), exponents.values())]


def _contracted(terms: list[Grid], dimensions: int) -> arb:
    """The sum of the product. Each axis is summed out of just the terms that depend on it."""
    for axis in range(dimensions, 0, -1):
        if varying := sorted((term for term in terms if term.shape[axis] > 1), key=np.size):
            terms = [term for term in terms if term.shape[axis] == 1]
            terms.append(np.add.reduce(reduce(np.multiply, varying), axis=axis, keepdims=True))
    return prod((term.item() for term in terms), start=ONE)


def _reduce_rows(factor: Factor, grid: Grid) -> Grid:
    """The product over the rows, or for an exponential the sum that is its exponent."""
    combine, weigh = (np.add, np.multiply) if factor.kind is Kind.EXPONENTIAL else (np.multiply, np.power)
    if (common := factor.common_weight) is None:
        grid = weigh(grid, _along([*map(arb, factor.weights)], 0, grid.ndim))
    if len(grid) > 1:
        grid = combine.reduce(grid, axis=0, keepdims=True)
    if common is None or common == 1:
        return grid
    if weigh is np.power and common.q == 1 and common > 0:
        return _in_balls(whole_power(int(common.p)))(grid)
    return np.asarray(weigh(grid, _along([arb(common)], 0, grid.ndim)))


_DIRECT: dict[Primitive, Callable[..., Grid]] = {
    ADD: np.add,
    SUBTRACT: np.subtract,
    MULTIPLY: np.multiply,
    DIVIDE: np.true_divide,
    NEGATE: np.negative,
    CONFINED: lambda x, low, high: x,
    EXP: np.frompyfunc(arb.exp, 1, 1),
}


@lru_cache(maxsize=256)
def _in_balls(primitive: Primitive) -> Callable[..., Grid]:
    if isinstance(primitive, Compound):
        return lambda *operands: primitive.grid(operands, False)
    if primitive.exponent == 2:
        return lambda x: x * x
    return _DIRECT.get(primitive) or (lambda *operands: np.frompyfunc(primitive.ball, len(operands), 1)(*operands))


def _mixed(primitive: Primitive) -> Callable[..., _Mixed]:
    """The primitive on doubles for large arrays. Small ones stay in Arb, as do operations that doubles lack."""
    if isinstance(primitive, Compound):
        return lambda *operands: primitive.grid(operands, True)
    quick = ball_arrays.on_doubles(primitive)

    def operate(*operands: _Mixed) -> _Mixed:
        grids = [x for x in operands if not isinstance(x, BallArray)]
        if quick and (
            len(grids) < len(operands) or np.broadcast(*grids).size >= max(_MIN_DOUBLES, 2 * max(x.size for x in grids))
        ):
            return quick(*map(_as_doubles, operands))
        return _in_balls(primitive)(*(ball_arrays.to_balls(x) if isinstance(x, BallArray) else x for x in operands))

    return operate


def _as_doubles(x: _Mixed) -> BallArray:
    return x if isinstance(x, BallArray) else ball_arrays.from_balls(x)


def _in_doubles_of(integrand: Integrand, rules: NodesAndWeights, weights: list[Grid]) -> tuple[arb, BallArray]:
    """The integrand times the weights, as a scale in Arb and a grid. Sharp factors go through their logarithms."""
    scale, terms = ONE, [*map(ball_arrays.from_balls, weights)]
    logarithms: list[BallArray] = []
    for (factor, rows, exponent), is_sharp in zip(_evaluate(integrand, rules, _mixed), integrand.sharp, strict=True):
        if isinstance(rows, BallArray) and not is_sharp and factor.weights == (fmpq(1),):
            terms.append(rows)
        elif isinstance(rows, BallArray) or exponent is not None:
            logarithm, sign = _log_of_rows(factor, _as_doubles(rows))
            logarithms.append(logarithm if exponent is None else ball_arrays.multiply(logarithm, _as_doubles(exponent)))
            terms += [] if sign is None else [sign]
        else:
            grid = _reduce_rows(factor, rows)
            if factor.kind is not Kind.EXPONENTIAL and is_sharp and all(x > 0 for x in grid.flat):
                grid = _in_balls(LOG)(grid)
            elif factor.kind is not Kind.EXPONENTIAL:
                size = max(x.abs_upper() for x in grid.flat)
                scale *= size
                terms.append(ball_arrays.from_balls(grid / size))
                continue
            level = grid.flat[grid.size // 2].mid()
            scale *= level.exp()
            logarithms.append(ball_arrays.from_balls(grid - level))
    if logarithms:
        logarithm = reduce(ball_arrays.add, sorted(logarithms, key=lambda x: x.mid.size))
        top = logarithm.mid.max(keepdims=True)
        terms.append(ball_arrays.exp(ball_arrays.add(logarithm, BallArray(-top, np.zeros_like(top)))))
        scale *= arb(top.item()).exp()
    return scale, reduce(ball_arrays.multiply, sorted(terms, key=lambda x: x.mid.size))


def _log_of_rows(factor: Factor, rows: BallArray) -> tuple[BallArray, BallArray | None]:
    """The logarithm of the factor's absolute value, and its sign unless that is positive throughout."""
    common, dimensions = factor.common_weight, rows.mid.ndim
    weights = ball_arrays.from_balls(_along([*map(arb, factor.weights if common is None else [common])], 0, dimensions))
    if factor.kind is Kind.EXPONENTIAL:
        return ball_arrays.total(ball_arrays.multiply(rows, weights)), None
    sign = None
    if (rows.mid < 0).any():
        is_odd = np.array([weight.p % 2 == 1 for weight in factor.weights]).reshape(-1, *[1] * (dimensions - 1))
        signs = np.where((rows.mid < 0) & is_odd, -1.0, 1.0).prod(axis=0, keepdims=True)
        sign = BallArray(signs, np.zeros_like(signs))
    if common is None:
        return ball_arrays.total(ball_arrays.multiply(ball_arrays.log_size(rows), weights)), sign
    return ball_arrays.multiply(ball_arrays.log_size_of_product(rows), weights), sign
