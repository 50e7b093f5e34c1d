"""The logarithm of a density, rewritten so that intervals can bound it on a whole box, however large the data.

Interval arithmetic cannot see that two large terms cancel. So whatever cancels is cancelled here, by algebra.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import permutations

from flint import fmpq
from more_itertools import flatten, partition

from measures.densities.density import DensityPiece
from spaces import Real, exp, log, log_gamma, maximum, minimum, real
from spaces.exact.deciding import rough_bounds
from spaces.exact.graph import shape_of, symbol_of
from spaces.exact.number import apply, as_real, substitute
from spaces.exact.polygamma import polygamma
from spaces.exact.primitives import MULTIPLY
from spaces.exact.transcendental import LOG, LOG_GAMMA
from spaces.numerics.log_density import LogDensity
from spaces.symbolic.affine import affine_form
from spaces.symbolic.derivatives import LOG_ABS, derivative
from spaces.symbolic.logarithms import Weighted, log_terms, summands, weighted_sum
from spaces.symbolic.products import Factor, Kind, factorise, multiplied_out, rows_of
from spaces.symbolic.quadratic import complete_squares, straightened
from spaces.symbolic.reparametrisation import Chart, Ends, extent_of

_LONG_TABLE = 16
_FAR, _STEEPEST = real(2**40), 64


def chart_for(variables: Sequence[Real], box: Sequence[Ends], formula: Real) -> Chart:
    chart = Chart.of(variables, box)
    return straightened(chart, logarithm_terms(chart.express(formula))) if len(box) > 1 else chart


def logarithm_terms(formula: Real) -> list[Weighted]:
    """The summands of the logarithm of a formula that is not negative, though its factors may be."""
    terms = ((term, weight * share) for whole, weight in log_terms(formula) for term, share in _multiplied_out(whole))
    signed = [(apply(LOG_ABS, as_real(x.operands[0])) if x.operation is LOG else x, weight) for x, weight in terms]
    return _merged(_gamma_ratios(signed))


def _multiplied_out(term: Real) -> list[Weighted]:
    """A term as summands. (a - 1) log(x b) holds -log b, which must meet its like to be bounded near b = 0."""
    if term.operation is not MULTIPLY or not term.has_variables or term.operands[1].operation is not LOG:
        return [(term, fmpq(1))]
    exponent, base = as_real(term.operands[0]), as_real(term.operands[1].operands[0])
    logarithms = logarithm_terms(base)
    return [
        (log, u * v * x.rational) if x.rational is not None else (x * log, u * v)
        for x, u in summands(exponent)
        for log, v in logarithms
    ]


def log_density(chart: Chart, formula: Real, *, constants: bool = True) -> LogDensity:
    """The compiled logarithm, in the chart's coordinates. Long tables of data stay tables, as for cubature."""
    expression = chart.express(formula)
    short, tables = map(list, partition(lambda factor: len(factor.weights) >= _LONG_TABLE, factorise(expression)))
    if tables:
        expression = multiplied_out(flatten(map(rows_of, short)))
    logarithm = Factor(Kind.EXPONENTIAL, log_formula(expression, chart.coordinates, constants=constants), (fmpq(1),))
    return LogDensity(chart.coordinates, [logarithm, *tables])


def log_formula(formula: Real, variables: Sequence[Real], *, constants: bool = True) -> Real:
    """The logarithm, in the form that is easiest to bound."""
    terms = complete_squares(logarithm_terms(formula), variables)
    return weighted_sum(_collected((x, weight) for x, weight in terms if weight and (constants or x.has_variables)))


def _collected(terms: Iterable[Weighted]) -> Iterator[Weighted]:
    """Σ a log xᵢ as a Σ log xᵢ: one product, however many the data."""
    multiples: dict[Hashable, tuple[Real, list[Weighted]]] = {}
    for term, weight in terms:
        if term.operation is MULTIPLY and sum(x.has_variables for x in term.operands) == 1:
            constant, x = sorted(map(as_real, term.operands), key=lambda x: x.has_variables)
            multiples.setdefault(shape_of(x), (x, []))[1].append((constant, weight))
        else:
            yield term, weight
    yield from ((weighted_sum(constants) * x, fmpq(1)) for x, constants in multiples.values())


def _merged(terms: Iterable[Weighted]) -> list[Weighted]:
    merged: dict[Hashable, Weighted] = {}
    for term, weight in terms:
        merged[shape_of(term)] = term, weight + merged.get(shape_of(term), (term, 0))[1]
    return list(merged.values())


def _gamma_ratios(terms: Sequence[Weighted]) -> Iterator[Weighted]:
    """log Γ(x + d) as log Γ(x) plus their difference. In Student's t, for one, only that difference is then left."""
    shifted: dict[Hashable, list[tuple[fmpq, Real, fmpq]]] = {}
    for term, weight in terms:
        form = affine_form(as_real(term.operands[0])) if term.operation is LOG_GAMMA and term.has_variables else None
        if form is None or form.constant.rational is None:
            yield term, weight
        else:
            slopes = frozenset((key, shape_of(slope)) for key, slope in form.coefficients.items())
            shift, x = form.constant.rational, as_real(term.operands[0])
            if not shift:  # the pole at 0 comes out as a logarithm, where it can meet its like
                yield from ((log, -weight * share) for log, share in logarithm_terms(x))
                shift, term = fmpq(1), apply(LOG_GAMMA, x + 1)
            shifted.setdefault(slopes, []).append((shift, term, weight))
    for group in shifted.values():
        least, base, _ = min(group, key=lambda member: member[0])
        for shift, _, weight in group:
            yield base, weight
            if shift > least:
                yield apply(polygamma(-1, shift - least), as_real(base.operands[0])), weight


def majorant(variables: Sequence[Real], piece: DensityPiece) -> Real | None:
    """A formula that is nowhere below the piece's, if both parameters of a gamma or of a Beta are unknown in that.

    Where both grow, terms of size a log a cancel. Stirling's formula, whose remainder is positive and decreasing, and
    log t ≤ t - 1 give bounds in which a and b are apart. For any λ > 0 and p + q = 1,

        bᵃ / Γ(a) ≤ √a exp(λ b) / λᵃ    and    1 / B(a, b) ≤ (a b)^¼ / (pᵃ qᵇ).

    Only these are trusted. The rest chooses a power of them that cancels, and a λ or p that makes the result decay.
    """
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
    """The first bound. Both slopes become negative if λ lies between the data's geometric and arithmetic means."""
    rate = _exp_roughly((slope_in_a + log(maximum(-slope_in_b, 1 / _FAR))) / 2)
    return log(a) / 2 + rate * b - log(rate) * a


def _beta_bound(a: Real, b: Real, slope_in_a: Real, slope_in_b: Real) -> Real:
    p = 1 / (1 + _exp_roughly(slope_in_b - slope_in_a))
    return (log(a) + log(b)) / 4 - log(p) * a - log(1 - p) * b


def _exp_roughly(x: Real) -> Real:
    """A positive rational near exp(x), whatever is known of x."""
    return Real(rough_bounds(exp(minimum(maximum(x, -_STEEPEST), _STEEPEST))).hi.fmpq())
