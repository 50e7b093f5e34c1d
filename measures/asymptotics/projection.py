"""The parameter whose law is nearest to a given one in Kullback–Leibler divergence: it maximises E log p(Y | θ).

Terms of the form a(θ) T(Y), which make up an exponential family, leave the expectation as a(θ) E T(Y). Any others are
averaged numerically.
"""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import Any

import measures.summaries as summaries
from measures.asymptotics.averaging import Averaged, Part
from measures.asymptotics.models import (
    Model,
    Parameters,
    Range,
    counting_family,
    in_least_dimension,
    likelihood_of,
    likelihood_on_boxes,
)
from measures.densities.density import DensityPiece, overlay
from measures.densities.log_densities import logarithm_terms
from measures.densities.reading import NoDensity, explore, explored, finished_runs, normaliser
from measures.distributions.discrete_base import CountingFamily
from measures.distributions.mixtures import Mixture
from measures.integration.integrate import integrate
from measures.integration.paths import SymbolicPath, extent, without_splines
from measures.valuation import Likelihood, Valuation
from spaces import NATURALS, Real, log, real
from spaces.exact.graph import in_order, shape_of, symbol_of
from spaces.exact.number import as_real, substitute, variable
from spaces.exact.transcendental import LOG
from spaces.numerics.log_density import LogDensity
from spaces.numerics.maximise import Maximum
from spaces.numerics.objective import DensityObjective, Objective
from spaces.symbolic.derivatives import LOG_ABS
from spaces.symbolic.logarithms import log_terms, weighted_sum
from spaces.symbolic.reparametrisation import Chart, point_of, region_of
from spaces.symbolic.separation import separate
from spaces.symbolic.signs import range_of
from tte import BadInput


def nearest_parameter(truth: Valuation, model: Model, within: Range) -> Any:
    parameters = Parameters.like(within)
    parts, size = list(_parts(truth)), len(parameters.variables)
    if any(point_of(span[:2]) is not None for _, region in parameters.ranges(within) for span in region.spans()):
        raise BadInput(f"`within` must be made of intervals, but it has an isolated point: {within!r}")
    formulas: list[tuple[Part, DensityPiece]] = []
    for part in parts:
        ranges = [*parameters.ranges(within), *((x, region_of(ends)) for x, ends in part.draws)]
        found = likelihood_on_boxes(partial(_likelihood, model, parameters.shaped(parameters.variables), part), ranges)
        with_volume = [(piece, k) for piece, k in found if all(point_of(side) is None for side in piece.box)]
        for box, formula in in_least_dimension(with_volume):
            if not all(map(_is_same, _flat(box[size:]), _flat([ends for _, ends in part.draws]))):
                raise BadInput(
                    "the model's density is zero, or changes its formula, somewhere on the support of the truth; "
                    "the divergence may be infinite"
                )
            formulas.append((part, DensityPiece(box[:size], formula)))
    owner = {id(piece): part for part, piece in formulas}
    cells = overlay([piece for _, piece in formulas]) if formulas else ()
    possible = [(box, covering) for box, covering in cells if len(covering) == len(parts)]
    objectives = [
        _objective(
            Chart.of(parameters.variables, box), [(owner[id(x)], x.formula) for x in covering], len(possible) > 1
        )
        for box, covering in possible
    ]
    if not objectives:
        raise BadInput("the divergence is infinite at every parameter: the model rules out values that can occur")
    return parameters.shaped(Maximum(objectives, "the expected log-likelihood").point)


def _likelihood(model: Model, parameter: Any, part: Part) -> Likelihood:
    law = model(parameter)
    if family := counting_family(law, part.value):
        start, stop = family.extent
        if part.path is not None or part.value < start or (stop is not None and part.value > stop - 1):
            return Likelihood(real(0), 0)  # a draw with a density is almost never a count
    return likelihood_of(law, part.value)


def _flat(box: Sequence[Sequence[Real | None]]) -> list[Real | None]:
    return [end for ends in box for end in ends]


def _is_same(first: Real | None, second: Real | None) -> bool:
    return first is second if first is None or second is None else first == second


def _parts(truth: Valuation) -> Iterator[Part]:
    """The runs of its sampler; or, for a law of counts with endless runs, one that stands for all."""
    if isinstance(truth, Mixture):
        for share, measure in zip(truth.probabilities, truth.parts, strict=True):
            yield from (part.times(share) for part in _parts(measure.valuation))
        return
    law = explored(truth)
    explore(law, lambda: law.exploration.runs > 256 and truth.space == NATURALS)
    if law.exploration.stages[-1].rest:
        if truth.space != NATURALS:
            raise NoDensity("the truth must be a law of counts, or have a sampler with finitely many runs")
        k, (start, stop) = variable(), truth.extent if isinstance(truth, CountingFamily) else (0, None)
        yield Part(
            k, [(k, (real(start), None if stop is None else real(stop - 1)))], partial(_over_counts, truth, k), None
        )
        return
    for outcome in finished_runs(law):
        if outcome.recording:
            raise NoDensity("the truth's values read their tape as they are used, so they have no formula")
        for run in without_splines(outcome.path):
            draws = [(draw.variable, (draw.low, draw.high)) for draw in run.plain_draws]
            yield Part(outcome.value, draws, partial(_over_run, run, normaliser(law)), (run, normaliser(law)))


def _over_run(weight: SymbolicPath, normaliser: Real, term: Real) -> Real:
    """The mean of a term over one run. log |x| is written as log x where it can be, as cubature bounds that tail."""

    def size(x: Real) -> Real:
        lo, hi = range_of(x, lambda u: extent(weight.draws[symbol_of(u)]))
        return x if lo >= 0 else -x if hi <= 0 else abs(x)

    replacements = []
    for node in in_order([term]):
        if node.operation in (LOG, LOG_ABS) and node.has_variables:
            terms = log_terms(as_real(node.operands[0]))
            plain = weighted_sum((log(size(as_real(x.operands[0]))) if x.operation is LOG else x, w) for x, w in terms)
            replacements.append((as_real(node), plain))
    return integrate([weight.times(substitute([term], replacements)[0])]) / normaliser


def _over_counts(truth: Valuation, k: Real, term: Real) -> Real:
    if term is k or not term.has_variables:
        return summaries.moment(truth, 1) if term is k else term
    return summaries.expectation(truth, lambda count: substitute([term], [(k, real(count))])[0])


def _objective(chart: Chart, formulas: Sequence[tuple[Part, Real]], has_rivals: bool) -> Objective:
    """The expected log-likelihood. Terms free of θ matter only between pieces, and may have no finite mean."""
    separated, entangled = real(0), []
    for part, formula in formulas:
        draws, rest = [x for x, _ in part.draws], real(0)
        factors: dict[Hashable, tuple[Real, Real]] = {}
        for term, weight in logarithm_terms(chart.express(formula)):
            products = separate(term, chart.coordinates, draws)
            if products is None:
                rest += Real(weight) * term
            for a, statistic in products or ():
                if a.has_variables or has_rivals:
                    before = factors.get(shape_of(statistic), (real(0),))[0]
                    factors[shape_of(statistic)] = before + Real(weight) * a, statistic
        separated += sum((a * part.average(statistic) for a, statistic in factors.values()), real(0))
        entangled += [(part, rest)] if rest.has_variables else []
    plain = DensityObjective(chart, LogDensity.of(separated, chart.coordinates))
    return Averaged(plain, entangled) if entangled else plain
