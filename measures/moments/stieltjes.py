"""The distribution function from the Cauchy–Stieltjes transform φ(ω) = E (1 − iω(θ − q))^−s.

For every x, (2/π) ∫ Im (1 − i e^u x)^−s du is the sign of x. Replace the integral by a sum with step h. By Poisson's
formula the error is a sum of Mellin transforms at t = 2πk/h, k ≠ 0, whatever x is. Each has modulus

    |sinh(πt/2) Γ(it) Γ(s − it)| / Γ(s)  ≤  √(π / 2t) · e^(−ηt) / cos^s η,    for any η in [0, π/2),

by turning the path of Euler's integral through η. So the sum for φ gives P(θ > q) − P(θ < q), to many digits.
"""

import math
from collections.abc import Callable

from flint import acb, arb

from tte.streams import Steps

_TERMS_PER_STEP = 500


def mass_below(transform: Callable[[arb], acb], order: arb, reach: arb, bits: int) -> Steps[arb]:
    """P(θ < q), within about 2^−bits, given that |φ(ω)| ≤ (reach/ω)^order once ω ≥ reach. So q is not an atom."""
    nats = arb(bits + 4) * arb.const_log2()
    frequency = (nats + (2 * order * nats).sqrt()).mid()
    step = 2 * arb.pi() / frequency
    angle = (frequency / order).atan().mid()
    aliasing = (2 * arb.pi() / frequency).sqrt() / angle.cos() ** order / (angle * frequency).expm1()

    first = math.floor(float(-(nats + order.log()) / step))
    last = max(math.ceil(float((reach.log() + (nats + (1 / order).log1p()) / order) / step)) + 1, first)
    # Below the first node |Im φ(ω)| ≤ order × ω. Both tails are geometric, and at most the matching integrals.
    tails = order * (first * step).exp() + (reach / (last * step).exp()) ** order / order
    total = arb(0)
    for node in range(first, last + 1):
        total += transform((node * step).exp()).imag
        if node % _TERMS_PER_STEP == 0:
            yield
    return 0.5 - (step * total + arb(0, aliasing + tails)) / arb.pi()
