"""The monic polynomials J_n that are orthogonal for the Beta(a, b) law, and their expectations under other laws."""

from collections.abc import Sequence
from itertools import accumulate
from operator import mul

from flint import arb, arb_poly

from tte.streams import Steps

_PRODUCTS_PER_STEP = 20_000


def recurrence(a: int, b: int, count: int) -> list[tuple[arb, arb]]:
    """The pairs in J_(n+1) = (θ − centre_n) J_n − ratio_n J_(n−1). Also ‖J_n‖² = ratio_1 ⋯ ratio_n."""
    pairs = []
    odd, even = arb(0), arb(0)  # the terms of the Beta law's continued fraction, in turn
    for n in range(count):
        total = a + b + 2 * n
        ratio, odd = odd * even, arb((a + n) * (total - n - 1)) / ((total - 1) * total)
        pairs.append((even + odd, ratio))
        even = arb((n + 1) * (b + n)) / (total * (total + 1))
    return pairs


def times_offset(products: Sequence[arb], pairs: Sequence[tuple[arb, arb]], origin: arb) -> list[arb]:
    """∫ J_n (θ − origin) f from ∫ J_n f, with one term fewer."""
    rows = zip([arb(0), *products], products, products[1:], pairs, strict=False)
    return [after + (centre - origin) * here + ratio * before for before, here, after, (centre, ratio) in rows]


def centred(moments: Sequence[arb], origin: arb) -> list[arb]:
    """E (θ − origin)^k from E θ^k: the binomial sums are one product of exponential generating functions."""
    factorials = list(accumulate(range(1, len(moments)), mul, initial=arb(1)))
    powers = accumulate([-origin] * (len(moments) - 1), mul, initial=arb(1))
    product = arb_poly([m / f for m, f in zip(moments, factorials, strict=True)]) * arb_poly(
        [power / f for power, f in zip(powers, factorials, strict=True)]
    )
    return [product[k] * factorial for k, factorial in enumerate(factorials)]


def expectations(a: int, b: int, moments: Sequence[arb], origin: arb) -> Steps[list[arb]]:
    """E J_n under the law with these moments about `origin`. Row n holds E[J_n (θ − origin)^i]."""
    size = len(moments)
    before, row = arb_poly([]), arb_poly(list(moments))
    found = [row[0]]
    for n, (centre, ratio) in enumerate(recurrence(a, b, size - 1), 1):
        before, row = row, (row.right_shift(1) - row * (centre - origin) - before * ratio).truncate(size - n)
        found.append(row[0])
        if n % (1 + _PRODUCTS_PER_STEP // size) == 0:
            yield
    return found
