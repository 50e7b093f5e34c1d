"""The logarithm of a density, rewritten so that intervals can bound it on a whole box, however large the data.

Interval arithmetic cannot see that two large terms cancel. So whatever cancels is cancelled here, by algebra.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence

from attrs import evolve
from flint import fmpq
from more_itertools import partition

from spaces import Real
from spaces.exact.graph import shape_of
from spaces.exact.number import apply, as_real
from spaces.exact.polygamma import polygamma
from spaces.exact.primitives import MULTIPLY
from spaces.exact.transcendental import LOG, LOG_GAMMA
from spaces.numerics.log_density import LogDensity
from spaces.symbolic.affine import affine_form
from spaces.symbolic.derivatives import LOG_ABS
from spaces.symbolic.logarithms import Weighted, log_terms, summands, weighted_sum
from spaces.symbolic.products import Factor, Kind, factorise, multiplied_out, rows_of
from spaces.symbolic.quadratic import complete_squares, straightened
from spaces.symbolic.reparametrisation import Chart, Ends

_LONG_TABLE = 16


def chart_for(variables: Sequence[Real], box: Sequence[Ends], formula: Real) -> Chart:
    chart = Chart.of(variables, box)
    return straightened(chart, logarithm_terms(chart.express(formula))) if len(box) > 1 else chart


def logarithm_terms(formula: Real) -> list[Weighted]:
    """The summands of the logarithm of a formula that is not negative, though its factors may be."""
    terms = ((term, weight * share) for whole, weight in log_terms(formula) for term, share in _multiplied_out(whole))
    signed = [(apply(LOG_ABS, as_real(x.operands[0])) if x.operation is LOG else x, weight) for x, weight in terms]
    return _merged(_gamma_ratios(signed))


def _multiplied_out(term: Real) -> list[Weighted]:
    """(a - 1) log(x b) holds a term -log b, which has to meet its like for their sum to be bounded near b = 0."""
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
    """In the chart's coordinates. Long tables of data stay tables, as for cubature, and the rest is one expression."""
    expression = chart.express(formula)
    short, tables = map(list, partition(lambda factor: len(factor.weights) >= _LONG_TABLE, factorise(expression)))
    if tables:
        expression = multiplied_out(
            evolve(f, expression=x, weights=(w,), columns=()) for f in short for x, w in rows_of(f)
        )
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
