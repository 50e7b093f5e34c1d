"""`infer`: the posterior of a model that draws its parameters and observes its data, on one tape.

The model is run as a sampler whose result comes with its likelihood, and is then weighed by that (Equation 2). A run
that has not finished might yet observe any density, so there are no bounds until all have finished or are covered.
"""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping, Set
from itertools import islice
from operator import itemgetter
from traceback import walk_tb
from types import TracebackType
from typing import Any, NamedTuple, TypeVar, overload

import numpy as np
from attrs import define, field, frozen
from more_itertools import unique_everseen
from numpy.typing import ArrayLike, NDArray

from measures.conditioning import Updated, explanation
from measures.data import observation
from measures.distributions.broadcasting import ArrayMeasure
from measures.distributions.improper import Flat
from measures.execution.exploration import Reweighting
from measures.execution.path_tree import PathTree
from measures.execution.sampled import Sampled
from measures.integration.paths import Dimension
from measures.likelihoods import with_likelihood
from measures.measure import Measure
from measures.standard.coefficients import is_zero
from measures.tape import Drawable, Step, Tape
from measures.valuation import Likelihood
from spaces import exp, minimum
from spaces.exact.deciding import current_judge, noticed
from spaces.exact.intervals import NONNEGATIVE
from spaces.exact.number import Numeric, Real, defined, real, streamed
from spaces.exact.refining import refine_for
from spaces.exact.sources import Aim, Bounds
from spaces.exact.ufuncs import as_objects, broadcast_shape, place_in
from spaces.products import Product
from spaces.values import key_of
from tte.errors import BadInput
from tte.gateway.calls import handed_over, usage_by
from tte.origins import is_library

__all__ = ["ModelPosterior", "ModelTape", "infer"]

Value = TypeVar("Value")
Value_co = TypeVar("Value_co", covariant=True)
State = TypeVar("State")
_SAMPLERS_METHODS = ("bit", "require", "attempt", "defer", "split", "part", "lazy", "choose", "count", "number")


class _Scored(NamedTuple):
    result: object
    likelihood: Real
    densities: Real
    """The likelihood without its masses. They are at most 1, which their formulas may not show."""
    data: int
    """A hash of what was observed, in any order."""
    dimension: Dimension


class ModelTape(Tape):
    """The tape of a model: a sampler's, which can also observe data and draw from `flat()`."""

    def __init__(self, tape: Tape, diagnosis: "_Diagnosis") -> None:
        self._tape, self._diagnosis, self._judge = tape, diagnosis, current_judge()
        self._likelihood, self._densities, self._data = real(1), real(1), 0
        self._dimension: Dimension = 0
        self._is_open = True
        for name in _SAMPLERS_METHODS:
            setattr(self, name, getattr(tape, name))

    @overload
    def draw(self, measure: Drawable[Value]) -> Value: ...

    @overload
    def draw(self, measure: Drawable[Any], size: int | tuple[int, ...]) -> NDArray[Any]: ...

    def draw(self, measure: Drawable[Any], size: int | tuple[int, ...] | None = None) -> Any:
        if size is not None or isinstance(measure, ArrayMeasure):
            return Tape.draw(self, measure, measure.laws.shape if size is None else size)  # type: ignore[attr-defined]
        if not isinstance(measure, Measure) or not isinstance(measure.valuation, Flat):
            return self._tape.draw(measure)
        value, likelihood = measure.valuation.with_reference(self._tape)
        self._diagnosis.is_improper |= measure.valuation.low is None or measure.valuation.high is None
        self._weigh(likelihood)
        return value

    def iterate(self, step: Step[State], start: State, *, until: Callable[[State], bool]) -> State:
        if usage_by(step).names.isdisjoint(("observe", "factor", "flat")):
            return self._tape.iterate(step, start, until=until)
        return Tape.iterate(self, step, start, until=until)

    def observe(self, law: Measure[Any], data: object) -> None:
        """Weigh the run by the mass or the density of the data: a value, an event, or an array or Series of them.

        The elements are independent, and broadcast against the law's parameters.
        """
        if not isinstance(law, Measure):
            raise BadInput(f"`observe` takes a measure and then the data, but its first argument is {law!r}")
        laws, values = as_objects(getattr(law, "laws", law)), _elements(data, law)
        shape = broadcast_shape("the law and the data in `observe`", laws.shape, values.shape)
        if values.shape and laws.shape and shape not in (laws.shape, values.shape):
            raise BadInput(
                f"a law of shape {laws.shape} and data of shape {values.shape} would observe each value many times"
            )
        for position, (own, raw) in enumerate(
            zip(*(np.broadcast_to(x, shape).flat for x in (laws, values)), strict=True)
        ):
            try:
                one, key = _score(own, raw)
            except BadInput as error:
                error.args = (f"{error}, at {place_in(shape, position)} in `observe`" if shape else str(error),)
                raise
            if is_zero(one.value):
                self._diagnosis.refused[f"{raw}{f' at {place_in(shape, position)}' * bool(shape)}"] = None
                self.require(False)
            self._weigh(one.value, is_mass=one.dimension == 0)
            self._data, self._dimension = self._data + hash((key,)), self._dimension + one.dimension

    def factor(self, log_weight: Numeric | ArrayLike) -> None:
        """Weigh the run by exp(log_weight). An array is summed, and -inf rules the run out."""
        for term in as_objects(log_weight).flat:
            self.require(not (isinstance(term, (float, np.floating)) and term == -math.inf))
            self._weigh(defined(exp(term)))

    def _weigh(self, likelihood: Real, is_mass: bool = False) -> None:
        if not self._is_open or current_judge() is not self._judge:
            raise noticed(BadInput("a model's tape can only observe in the model itself, not in an inner sampler"))
        self._likelihood *= likelihood
        self._densities *= 1 if is_mass else likelihood

    def _run(self, model: Callable[["ModelTape"], object]) -> _Scored:
        try:
            return _Scored(_frozen(model(self)), self._likelihood, self._densities, self._data, self._dimension)
        except BadInput as error:
            if "finite" in str(error) and (places := [*islice(unique_everseen(_not_finite(error.__traceback__)), 3)]):
                error.args = (f"{error}: {'; '.join(places)}",)
            raise
        finally:
            self._is_open = False


def _elements(data: object, law: Measure[Any]) -> NDArray[Any]:
    """The observations as an array. Under a law of tuples, each row is one."""
    if isinstance(data, Mapping):
        raise BadInput("`observe` takes values, not a mapping; for counts of values use `binomial` or `multinomial`")
    data = [*data] if isinstance(data, Iterator) else data
    values = np.ma.filled(data.astype(object), np.nan) if isinstance(data, np.ma.MaskedArray) else as_objects(data)
    if values.ndim and any(isinstance(x, (list, np.ndarray)) for x in values.flat):
        raise BadInput("the rows of the data in `observe` differ in length")
    has_rows = values.ndim and not isinstance(law, ArrayMeasure) and _takes_tuples(law, data)
    return (
        np.fromiter(map(tuple, values.reshape(-1, values.shape[-1])), object).reshape(values.shape[:-1])
        if has_rows
        else values
    )


def _takes_tuples(law: Measure[Any], data: object) -> bool:
    """A sampler's space is not inferred for this: there, an observation of a tuple must be written as one."""
    if isinstance(law.valuation, Sampled) and law.valuation.given_space is None:
        return isinstance(data[0] if isinstance(data, list) and data else data, tuple)
    return isinstance(law.space, Product)


def _score(law: Measure[Any], raw: object) -> tuple[Likelihood, Hashable]:
    if isinstance(raw, Set) or callable(raw):
        return Likelihood(real(law.probability(raw)), 0), None
    value = observation(raw)
    return with_likelihood(law.valuation).likelihood(value), key_of(value)


def _not_finite(trace: TracebackType | None) -> Iterator[str]:
    """The first element that is not finite in each array that the user's frames name, as NumPy does not tell."""
    for frame, _ in walk_tb(trace):
        is_pandas = str(frame.f_globals.get("__package__")).startswith("pandas")
        if not (is_pandas or is_library(frame.f_globals.get("__name__"))):
            named = {**{x: frame.f_globals.get(x) for x in frame.f_code.co_names}, **frame.f_locals}
            tables = {
                name: table for name, table in named.items() if isinstance(table, dict) or hasattr(table, "columns")
            }
            named |= {f"{name}[{key!r}]": part for name, table in tables.items() for key, part in table.items()}
            for name, value in named.items():
                if (
                    name not in tables
                    and hasattr(type(value), "__array__")
                    and (array := np.asarray(value)).dtype.kind == "f"
                ):
                    for position in np.flatnonzero(~np.isfinite(array))[: array.ndim and 1]:
                        yield f"{name}{place_in(array.shape, int(position))} is {array.flat[position]}"


def _frozen(value: Any) -> tuple[Any, ...]:
    """A result as nested tuples, which no query can change, so that the model need not run again for each."""
    if type(value) is dict:
        return "dict", tuple(value), *map(_frozen, value.values())
    if type(value) is np.ndarray and value.dtype == object:
        return "array", value.shape, *map(_frozen, value.flat)
    return (type(value).__name__, (), *map(_frozen, value)) if type(value) in (list, tuple) else ("", value)


def _thawed(frozen: tuple[Any, ...]) -> Any:
    kind, detail, *parts = frozen
    if kind == "array":
        return np.fromiter(map(_thawed, parts), object, len(parts)).reshape(detail)
    if kind == "dict":
        return dict(zip(detail, map(_thawed, parts), strict=True))
    return (list if kind == "list" else tuple)(map(_thawed, parts)) if kind else detail


@define(eq=False)
class _Diagnosis:
    """What the runs so far have shown of a model. It serves only to refuse, and to say why."""

    is_improper: bool = False
    refused: dict[str, None] = field(factory=dict)
    dimensions: dict[int, Dimension] = field(factory=dict)

    def likelihood(self, run: _Scored) -> Likelihood:
        if self.dimensions.setdefault(run.data, run.dimension) != run.dimension:
            raise BadInput(
                "the same data have a mass on some runs of the model and a density on others, and those cannot be "
                "added: use `bayes`, in which the mass takes precedence"
            )
        return Likelihood(run.likelihood, 0)

    def ceiling(self, run: _Scored) -> Likelihood:
        return Likelihood(minimum(self.likelihood(run).value, run.densities), 0)

    def remark(self) -> str:
        return f"the model rules out the observation {' or '.join(islice(self.refused, 3))}" if self.refused else ""


@frozen(eq=False, repr=False)
class ModelPosterior(Measure[Value_co]):
    """The law of a model's result, given what it observes. `post["b"][1]` is a marginal."""

    _runs: PathTree
    _diagnosis: _Diagnosis

    def evidence(self) -> Real:
        """The marginal likelihood: the probability or the density of all that is observed and required."""

        def bounds(aim: Aim) -> Bounds:
            for known in refine_for(aim, self._runs.evidence):
                if self._diagnosis.is_improper:
                    raise BadInput("the model has an improper prior, flat(), under which the evidence has no meaning")
                yield known

        return streamed(bounds, NONNEGATIVE)

    def explain(self) -> str:
        """What is integrated in closed form, and how many dimensions are left for cubature."""
        return explanation(self._runs)

    def __repr__(self) -> str:
        return f"ModelPosterior({getattr(self._runs.sampler, '__qualname__', '')})"


def infer(model: Callable[[ModelTape], Value]) -> ModelPosterior[Value]:
    """The posterior of a model: a pure function of a tape, which draws parameters, observes data, and returns a result.

    A finite answer proves that the posterior is proper.
    """
    if not callable(model):
        raise BadInput(f"a model is a function of a tape, not {model!r}")
    diagnosis, own = _Diagnosis(), handed_over(model, "model")

    def sampler(tape: Tape) -> object:
        return ModelTape(tape, diagnosis)._run(own)

    sampler.__qualname__ = getattr(model, "__qualname__", repr(model))
    prior = PathTree(sampler)
    ceiling = prior.ceiling(diagnosis.ceiling, of_data=False)
    runs = prior.then(Reweighting(itemgetter(0), diagnosis.likelihood, ceiling, remark=diagnosis.remark))
    return ModelPosterior(Updated(runs.then(Reweighting(_thawed))), runs, diagnosis)
