"""A user's model, run on variables: its likelihood as a formula on boxes of parameters, or near one parameter."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias, TypeVar, runtime_checkable

from attrs import frozen

from measures.conditioning import joint_likelihood
from measures.densities.log_densities import domain_margins
from measures.densities.pieces import Piece
from measures.densities.reading import NoDensity
from measures.integration.branches import Branch, branches
from measures.integration.linear import affine_form
from measures.integration.signs import sure_sign
from measures.measure import Measure
from measures.optimisation.charts import Ends, extent_of
from spaces import Number, Real, Region, above, below, real
from spaces.events import EVERYWHERE
from spaces.exact.deciding import Judge, current_judge, is_positive, judged_by
from spaces.exact.graph import Node, variables_of
from spaces.exact.number import as_real, substitute, variable
from tte import BadInput, DomainError, Undecided

Result = TypeVar("Result")

Model: TypeAlias = Callable[[Any], Measure[object]]
Range: TypeAlias = Region | Sequence[Region]
"""A region for one parameter, or a tuple with one for each."""

_MAX_BRANCHES = 1024


@runtime_checkable
class _Counted(Protocol):
    def probability_formula(self, count: Real, /) -> Real: ...


@frozen(eq=False)
class Parameters:
    variables: tuple[Real, ...]
    is_scalar: bool

    @staticmethod
    def like(example: object) -> "Parameters":
        if isinstance(example, (tuple, list)):
            return Parameters(tuple(variable() for _ in example), is_scalar=False)
        return Parameters((variable(),), is_scalar=True)

    def shaped(self, values: Sequence[Result]) -> Any:
        """As the model takes its parameter."""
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


def likelihood_of(model: Model, parameter: Any, observation: Any) -> Real:
    """Of one observation, which may hold variables. If the model counts, it is taken to be a possible count."""
    law = model(parameter)
    if (
        getattr(observation, "has_variables", False)
        and isinstance(law, Measure)
        and isinstance(law.valuation, _Counted)
    ):
        joint_likelihood(lambda _: law, [(0, 1)], parameter)  # which checks the law's parameters
        return law.valuation.probability_formula(observation)
    return joint_likelihood(lambda _: law, [(observation, 1)], parameter).value


def region_of(ends: Ends) -> Region:
    low, high = ends
    return (EVERYWHERE if low is None else above(low)) & (EVERYWHERE if high is None else below(high))


def formula_on_boxes(function: Callable[[], Real], ranges: Sequence[tuple[Real, Region]]) -> list[Piece]:
    """A function of some variables, on the boxes in their ranges where it is defined and is not plainly zero."""
    failures: list[Exception] = []
    values: list[Real] = []

    def inside() -> Real:
        if not all(region(x) for x, region in ranges):
            return real(0)
        try:
            formula = function()
            if any(margin < 0 for margin in domain_margins(formula)):
                raise DomainError("the model takes a root or a logarithm of a negative number")
            values.append(formula)
        except Exception as failure:
            failures.append(failure)
            raise
        return values[-1]

    found = branches(inside, _MAX_BRANCHES)
    variables = [x for x, _ in ranges]
    pieces = [piece for branch in found or () if branch.value.rational != 0 and (piece := _as_piece(branch, variables))]
    if failures and (found is None or not values):
        raise failures[-1]
    if found is None:
        raise NoDensity(f"the model makes more than {_MAX_BRANCHES} comparisons, or needs the value of its parameter")
    return pieces


def _as_piece(branch: Branch[Real], variables: Sequence[Real]) -> Piece | None:
    """None if the branch has no volume."""
    regions, others = {id(x): EVERYWHERE for x in variables}, []
    for guard in branch.guards:
        form = affine_form(guard.margin)
        if form is None or len(form.coefficients) != 1:
            others.append(guard)
            continue
        ((key, slope),) = form.coefficients.items()
        regions[key] &= (above if slope > 0 else below)(-form.constant / slope)
    spans = {key: next(region.spans(), None) for key, region in regions.items()}
    box = {key: (span.low, span.high) for key, span in spans.items() if span}
    if len(box) < len(spans):
        return None
    for margin, is_strict in ((guard.margin, guard.strict) for guard in others):
        verdict = sure_sign(margin if is_strict else -margin, lambda node: extent_of(box[id(node)]))
        if verdict is None:
            raise NoDensity(
                "the likelihood is not a formula on boxes: a comparison in the model involves several unknowns, or "
                "is not linear. If it checks that a parameter is valid, narrow the range"
            )
        if verdict != is_strict:
            return None
    return Piece(tuple(box.values()), branch.value)


@frozen(eq=False)
class _Near:
    """Decides a comparison as it comes out on a neighbourhood of a point. Others go to the judge outside."""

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

    def notice(self, error: Exception) -> None:
        if self.outer:
            self.outer.notice(error)


def formula_near(function: Callable[[], Real], variables: Sequence[Real], point: Sequence[Number]) -> Real:
    return judged_by(_Near(list(zip(variables, map(real, point), strict=True)), current_judge()), function)
