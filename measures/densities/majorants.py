"""Upper bounds for likelihoods in which both parameters of a gamma or of a Beta are unknown.

Where both grow, terms of size a log a cancel, which intervals cannot see. Stirling's formula, whose remainder is
positive and decreasing, and log t ≤ t - 1 give bounds in which a and b are apart. For any λ > 0 and p + q = 1,

    bᵃ / Γ(a) ≤ √a exp(λ b) / λᵃ    and    1 / B(a, b) ≤ (a b)^¼ / (pᵃ qᵇ).

Only these are trusted. The rest chooses a power of them that cancels, and a λ or p that makes the result decay.
"""

from collections.abc import Sequence
from itertools import permutations

from flint import fmpq

from measures.densities.density import DensityPiece
from measures.densities.log_densities import logarithm_terms
from spaces import Real, exp, log, log_gamma, maximum, minimum, real
from spaces.exact.deciding import rough_bounds
from spaces.exact.graph import symbol_of
from spaces.exact.number import substitute
from spaces.exact.transcendental import LOG_GAMMA
from spaces.symbolic.derivatives import derivative
from spaces.symbolic.logarithms import log_terms, weighted_sum
from spaces.symbolic.reparametrisation import Ends, extent_of

_FAR, _STEEPEST = real(2**40), 64


def majorant(variables: Sequence[Real], piece: DensityPiece) -> Real | None:
    """A formula that is nowhere below the piece's, if that has such a pair of parameters."""
    counts = {
        symbol_of(term.operands[0]): -weight for term, weight in log_terms(piece.formula) if term.operation is LOG_GAMMA
    }
    positive = [x for x, ends in zip(variables, piece.box, strict=True) if extent_of(ends).lo >= 0]
    for a, b in permutations(positive, 2):
        if (n := counts.get(symbol_of(a), fmpq(0))) <= 0:
            continue
        is_beta = counts.get(symbol_of(b)) == n
        factor = (log_gamma(a + b) - log_gamma(b) if is_beta else a * log(b)) - log_gamma(a)
        rest = piece.formula * exp(-Real(n) * factor)
        logarithm = weighted_sum(term for term in logarithm_terms(rest) if term[1])
        slopes = [derivative(logarithm, x) / Real(n) for x in (a, b)]
        if derivative(slopes[0], b).rational == 0:
            far = substitute(slopes, zip(variables, map(_far_inside, piece.box), strict=True))
            return rest * exp(Real(n) * (_beta_bound if is_beta else _gamma_bound)(a, b, *far))
    return None


def _far_inside(ends: Ends) -> Real:
    low, high = ends
    if high is None:
        return _FAR if low is None else low + _FAR
    return high - _FAR if low is None else (low + high) / 2


def _gamma_bound(a: Real, b: Real, slope_in_a: Real, slope_in_b: Real) -> Real:
    """Both slopes become negative if λ lies between the geometric and the arithmetic mean of the data."""
    rate = _exp_roughly((slope_in_a + log(maximum(-slope_in_b, 1 / _FAR))) / 2)
    return log(a) / 2 + rate * b - log(rate) * a


def _beta_bound(a: Real, b: Real, slope_in_a: Real, slope_in_b: Real) -> Real:
    p = 1 / (1 + _exp_roughly(slope_in_b - slope_in_a))
    return (log(a) + log(b)) / 4 - log(p) * a - log(1 - p) * b


def _exp_roughly(x: Real) -> Real:
    """A positive rational, whatever is known of x."""
    return Real(rough_bounds(exp(minimum(maximum(x, -_STEEPEST), _STEEPEST))).hi.fmpq())
