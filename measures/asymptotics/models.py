"""A user's model, run on variables: its likelihood as a formula on boxes of parameters, or near one parameter."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

from attrs import frozen

from measures.conditioning import joint_likelihood
from measures.densities.density import DensityPiece
from measures.densities.reading import NoDensity
from measures.distributions.discrete_base import CountingFamily
from measures.distributions.location_scale import InfiniteLikelihood
from measures.integration.paths import Dimension
from measures.measure import Measure
from measures.valuation import Likelihood
from spaces import Number, Real, Region, above, below, real
from spaces.events import EVERYWHERE
from spaces.exact.deciding import Judge, current_judge, is_positive, judged_by
from spaces.exact.graph import Node, symbol_of, variables_of
from spaces.exact.number import as_real, domain_conditions, substitute, variable
from spaces.numerics.diagnosis import UnboundedDensity
from spaces.symbolic.affine import affine_form
from spaces.symbolic.reparametrisation import extent_of, point_of
from spaces.symbolic.signs import sure_sign
from spaces.symbolic.tracing import Branch, branches
from tte import BadInput, DomainError, Undecided

Result = TypeVar("Result")

Model: TypeAlias = Callable[[Any], Measure[object]]
Range: TypeAlias = Region | Sequence[Region]
"""A region for one parameter, or a tuple with one for each."""

_MAX_BRANCHES = 1024


@frozen(eq=False)
class Parameters:
    """The variables that stand for a model's parameter, which is one number or a tuple."""

    variables: tuple[Real, ...]
    is_scalar: bool

    @staticmethod
    def like(example: object) -> "Parameters":
        if isinstance(example, (tuple, list)):
            return Parameters(tuple(variable() for _ in example), is_scalar=False)
        return Parameters((variable(),), is_scalar=True)

    def shaped(self, values: Sequence[Result]) -> Any:
        """The values as the model takes its parameter."""
        return values[0] if self.is_scalar else tuple(values)

    def listed(self, shaped: Any) -> list[Any]:
        return [shaped] if self.is_scalar else list(shaped)

    def ranges(self, within: Range) -> list[tuple[Real, Region]]:
        regions = self.listed(within)
        if not regions or not all(isinstance(region, Region) for region in regions):
            raise BadInput(
                f"`within` is a region, such as above(0), or a tuple with one for each parameter: {within!r}"
            )
        return list(zip(self.variables, regions, strict=True))


def counting_family(law: object, observation: Any) -> CountingFamily | None:
    """The law's family, if it counts and the observation holds variables, which cannot be asked if they are whole."""
    family = law.valuation if isinstance(law, Measure) and getattr(observation, "has_variables", False) else None
    return family if isinstance(family, CountingFamily) else None


def likelihood_of(law: Measure[object], observation: Any) -> Likelihood:
    """The likelihood of one observation, which may hold variables. If the law counts, it is taken to be a count."""
    if family := counting_family(law, observation):
        family.check_variables()
        return Likelihood(family.probability_formula(observation), 0)
    return joint_likelihood(lambda _: law, [(observation, 1)], None)


def likelihood_on_boxes(
    likelihood: Callable[[], Likelihood], ranges: Sequence[tuple[Real, Region]]
) -> list[tuple[DensityPiece, Dimension]]:
    """The likelihood's formula on each box in the ranges where it is defined and not plainly zero."""
    failures: list[Exception] = []
    values: list[Likelihood] = []

    def inside() -> Likelihood:
        if not all(region(x) for x, region in ranges):
            return Likelihood(real(0), 0)
        try:
            found = likelihood()
            if any(margin < 0 for margin, _, _ in domain_conditions(found.value)):
                raise DomainError("the model takes a root or a logarithm of a negative number")
            values.append(found)
        except Exception as failure:
            failures.append(failure)
            raise
        return values[-1]

    found = branches(inside, _MAX_BRANCHES)
    if pole := next((failure for failure in failures if isinstance(failure, InfiniteLikelihood)), None):
        raise UnboundedDensity(str(pole))
    if failures and (found is None or not values):
        raise failures[-1]
    if found is None:
        raise NoDensity(f"the model makes more than {_MAX_BRANCHES} comparisons, or needs the value of its parameter")
    variables = [x for x, _ in ranges]
    return [(piece, branch.value.dimension) for branch in found if (piece := _as_piece(branch, variables))]


def in_least_dimension(pieces: Sequence[tuple[DensityPiece, Dimension]]) -> list[DensityPiece]:
    """The pieces of least dimension: beside a mass, a density counts for nothing."""
    least = min((dimension for _, dimension in pieces), default=0)
    return [piece for piece, dimension in pieces if dimension == least]


def _as_piece(branch: Branch[Likelihood], variables: Sequence[Real]) -> DensityPiece | None:
    """The branch as a formula on a box. None if it is empty, or its likelihood is plainly zero."""
    if branch.value.value.rational == 0:
        return None
    regions, others = {symbol_of(x): EVERYWHERE for x in variables}, []
    for guard in branch.guards:
        form = affine_form(guard.margin)
        if form is None or len(form.coefficients) != 1:
            others.append(guard)
            continue
        ((key, slope),) = form.coefficients.items()
        root, (side, other_side) = -form.constant / slope, (above, below) if slope > 0 else (below, above)
        regions[key] &= side(root) if guard.strict else ~other_side(root)
    spans = {key: next(region.spans(), None) for key, region in regions.items()}
    box = {key: (span.low, span.high) for key, span in spans.items() if span}
    if len(box) < len(spans):
        return None
    points = [(x, point) for x in variables if (point := point_of(box[symbol_of(x)])) is not None]
    try:
        formula, *margins = substitute([branch.value.value, *(guard.margin for guard in others)], points)
    except DomainError:
        return None
    for margin, is_strict in zip(margins, (guard.strict for guard in others), strict=True):
        verdict = sure_sign(margin if is_strict else -margin, lambda node: extent_of(box[symbol_of(node)]))
        if verdict is None:
            raise NoDensity(
                "the likelihood is not a formula on boxes: a comparison in the model involves several unknowns, or "
                "is not linear. If it checks that a parameter is valid, narrow the range"
            )
        if verdict != is_strict:
            return None
    return None if formula.rational == 0 else DensityPiece(tuple(box.values()), formula)


@frozen(eq=False)
class _Near(Judge):
    """The judge that decides a comparison as it comes out near a point. Others go to the judge outside."""

    point: Sequence[tuple[Real, Real]]
    outer: Judge | None

    def is_positive(self, margin: Node) -> bool:
        (there,) = substitute([as_real(margin)], self.point)
        if there is not margin and (variables_of([there]) or there.rational == 0):
            raise BadInput(
                "the model is not regular here: its support depends on the parameter, or the parameter lies on the "
                "boundary of its range"
            )
        try:
            return judged_by(self.outer, lambda: is_positive(there))
        except Undecided as tie:
            raise Undecided("the parameter cannot be told from the boundary of its range") from tie

    def report(self, error: Exception) -> None:
        if self.outer:
            self.outer.report(error)


def formula_near(function: Callable[[], Real], variables: Sequence[Real], point: Sequence[Number]) -> Real:
    return judged_by(_Near(list(zip(variables, map(real, point), strict=True)), current_judge()), function)
