"""Metered arithmetic for exact integration, whose cost can be exponential in the number of variables.

Each operation is paid for before it runs, in units of roughly a microsecond, estimated from its operands alone.
Operations on densities are remembered between calls, because neighbouring paths of a sampler share most of
their partial sums. A remembered result costs the same, so what is refused never depends on what ran before.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import reduce
from math import comb, isqrt, prod

from attrs import define, field
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

from measures.integration.piecewise import Piecewise

_MEMORY = 200_000  # in units of `Piecewise.size`, each a few hundred bytes


@define
class _Memo:
    """Results of bounded total size. A full memo starts afresh."""

    results: dict[Hashable, Piecewise] = field(factory=dict)
    size: int = 0

    def recall(self, key: Hashable, operand_size: int, compute: Callable[[], Piecewise]) -> Piecewise:
        result = self.results.get(key)
        if result is None:
            result = compute()
            if self.size > _MEMORY:
                self.results, self.size = {}, 0
            self.size += operand_size + result.size + 4
            self.results[key] = result
        return result


_MEMO = _Memo()


@define
class CostMeter:
    """Arithmetic that reports its cost to `spend`, which raises when the allowance is gone."""

    spend: Callable[[int], None]

    def positive_part(self, density: Piecewise, slope: fmpq, constant: fmpq) -> Piecewise:
        """The density restricted to slope·x + constant > 0."""
        self.spend(10 + 4 * density.size)
        root, rising = -constant / slope, slope.p > 0
        return _MEMO.recall(
            (density, int(root.p), int(root.q), rising),
            density.size,
            lambda: density.restricted(root, None) if rising else density.restricted(None, root),
        )

    def stretched(self, density: Piecewise, scale: fmpq) -> Piecewise:
        """The density of scale·x."""
        if scale == 1:
            return density
        self.spend(10 + 3 * density.size)
        return _MEMO.recall((density, int(scale.p), int(scale.q)), density.size, lambda: density.image(scale, 0))

    def weighted(self, density: Piecewise, polynomial: fmpq_poly) -> Piecewise:
        self.spend(10 + density.size * (4 + polynomial.length() + polynomial.length() ** 2 // 200))
        return density.times(polynomial)

    def convolution(self, densities: Iterable[Piecewise]) -> Piecewise:
        """The density of the sum. Taking the narrowest first makes a longer sum extend a remembered one."""
        return reduce(self._convolved, sorted(densities, key=lambda d: (d.support[1] - d.support[0], hash(d))))

    def product(self, left: fmpq_mpoly, right: fmpq_mpoly) -> fmpq_mpoly:
        self.spend((50 + len(left) * len(right)) * slowdown(_bits(left) + _bits(right)) // 50)
        return left * right

    def substituted(self, polynomial: fmpq_mpoly, images: Sequence[fmpq_mpoly], ring: fmpq_mpoly_ctx) -> fmpq_mpoly:
        """The polynomial with each generator replaced by its image in `ring`, which has degree at most one."""
        if polynomial.is_constant():
            return ring.constant(polynomial.leading_coefficient())
        degree = int(polynomial.total_degree())
        expansions = [
            (int(power), len(image))
            for power, image in zip(polynomial.degrees(), images, strict=True)
            if power > 0 and len(image) > 1
        ]
        sparse = len(polynomial) * prod(comb(power + length - 1, power) for power, length in expansions)
        terms = min(sparse, comb(degree + ring.nvars(), degree))
        passes = 1 + sum(power for power, _ in expansions)
        bits = _bits(polynomial) + degree * max(map(_bits, images))
        self.spend(5 + 2 * len(images) + len(polynomial) + (100 + terms * passes) * slowdown(bits) // 25)
        return polynomial.compose(*images, ctx=ring)

    def _convolved(self, left: Piecewise, right: Piecewise) -> Piecewise:
        self.spend(10 + left.convolution_cost(right))
        return _MEMO.recall((left, right), left.size + right.size, lambda: left.convolved(right))


def slowdown(bits: int) -> int:
    """How many times longer arithmetic takes on rationals of this length than on short ones."""
    return 1 + bits * isqrt(bits) // 8000


def _bits(polynomial: fmpq_mpoly) -> int:
    """The length of a typical coefficient."""
    return polynomial.coefficient(len(polynomial) // 2).height_bits() if polynomial else 0
