"""Exact integrals of independent piecewise polynomial variables over a polytope, with a polynomial weight.

Two rewrites keep the work on the line for as long as they can. A guard or a factor of the weight that mentions one
variable is folded into that variable's density. Variables that occur everywhere in the same proportion are replaced
by their sum, whose density is a convolution. That settles sums and walks. What is left splits into independent
groups, and each is integrated by `polytope_elimination`.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from attrs import define, evolve, field, frozen
from flint import fmpq, fmpq_mpoly, fmpq_poly

from measures.integration.cost_model import CostMeter
from measures.integration.integral import components
from measures.integration.piecewise import Piecewise, Rational
from measures.integration.polytope_elimination import (
    Form,
    PolytopeFactor,
    density_of,
    integral,
    range_of,
    ring,
    univariate,
    variables_of,
)
from tte.errors import BadInput, LimitExceeded

WORK_LIMIT = 1_000_000
"""The default allowance for one call. A unit is roughly a microsecond, but is counted the same on every machine."""

Densities = Sequence[Piecewise] | Mapping[int, Piecewise]


class TooIntricate(LimitExceeded):
    """The exact integral needs more work than was allowed."""


def _nonzero_terms(terms: Mapping[int, Rational] | Iterable[tuple[int, Rational]]) -> tuple[tuple[int, fmpq], ...]:
    sums: dict[int, fmpq] = {}
    for variable, coefficient in terms.items() if isinstance(terms, Mapping) else terms:
        sums[variable] = sums[variable] + coefficient if variable in sums else _rational(coefficient)
    return tuple(sorted([term for term in sums.items() if term[1]]))


def _rational(number: Rational) -> fmpq:
    return number if isinstance(number, fmpq) else fmpq(number)


@frozen(cache_hash=True)
class Linear:
    """Σ a_i·x_i + constant, given by a mapping or by pairs (i, a_i), and kept as sorted pairs with no zeros."""

    coefficients: tuple[tuple[int, fmpq], ...] = field(converter=_nonzero_terms)
    constant: fmpq = field(default=fmpq(0), converter=_rational)

    def __neg__(self) -> "Linear":
        return Linear({variable: -coefficient for variable, coefficient in self.coefficients}, -self.constant)


def volume(
    densities: Densities, guards: Iterable[Linear], weight: fmpq_mpoly | None = None, *, limit: int = WORK_LIMIT
) -> fmpq:
    """The integral of weight(x)·Π densities[i](x_i) over the set where every guard is positive.

    Generator i of the weight is x_i. Raises `TooIntricate` rather than do more than `limit` units of work.

    >>> volume([Piecewise.uniform(0, 1)] * 3, [Linear({0: 1, 1: 1, 2: -1})])
    5/6
    """
    problem = _Problem.posed(densities, guards, {}, weight, limit)
    return sum((part.solved()[0] for part in problem.reduced()), fmpq(0))


def pushforward(
    densities: Densities,
    guards: Iterable[Linear],
    form: Linear,
    weight: fmpq_mpoly | None = None,
    *,
    limit: int = WORK_LIMIT,
) -> Piecewise:
    """The density of a non-constant form, under the measure whose total mass is `volume`.

    >>> pushforward([Piecewise.uniform(0, 1)] * 2, [Linear({0: 1, 1: -1})], Linear({0: 1})).pieces()
    [(0, 1, x)]
    """
    if not form.coefficients:
        raise BadInput(f"the constant {form.constant} has no density")
    problem = _Problem.posed(densities, guards, dict(form.coefficients), weight, limit)
    solutions = (part.solved() for part in problem.reduced())
    parts = (problem.work.convolution(summands).scaled(scale) for scale, summands in solutions if scale)
    return Piecewise.sum(parts).image(1, form.constant)


@define
class _Allowance:
    limit: int
    spent: int = 0

    def spend(self, units: int) -> None:
        self.spent += units
        if self.spent > self.limit:
            raise TooIntricate(f"integrating over this polytope exactly takes more than {self.limit} units of work")


@define
class _Problem:
    """The measure scale·Π weights·Π densities, on the set where the guards hold, and a form whose law is wanted."""

    densities: dict[int, Piecewise]
    guards: list[tuple[Form, fmpq]]
    form: Form
    weights: list[fmpq_mpoly]
    scale: fmpq
    work: CostMeter

    @staticmethod
    def posed(
        densities: Densities, guards: Iterable[Linear], form: Form, weight: fmpq_mpoly | None, limit: int
    ) -> "_Problem":
        problem = _Problem(
            dict(densities.items() if isinstance(densities, Mapping) else enumerate(densities)),
            [(dict(guard.coefficients), guard.constant) for guard in guards],
            form,
            [],
            fmpq(1),
            CostMeter(_Allowance(limit).spend),
        )
        used = set(form).union(*(guard for guard, _ in problem.guards), () if weight is None else variables_of(weight))
        if missing := used - problem.densities.keys():
            raise BadInput(f"variable {min(missing)} has no density")
        if weight is not None:
            problem._weigh(_with_generators(weight, 1 + max(used, default=0)))
        return problem

    def reduced(self) -> Iterator["_Problem"]:
        """Problems that add up to this one, in which nothing is left to fold or to merge."""
        pending = [self]
        while pending:
            problem = pending.pop()
            problem._fold_guards()
            if not problem.scale or any(density.is_zero for density in problem.densities.values()):
                continue
            if ratios := problem._proportional_variables():
                pending += problem._merged(ratios)
            elif problem._drop_decided_guards():
                pending.append(problem)
            else:
                yield problem

    def solved(self) -> tuple[fmpq, list[Piecewise]]:
        """A constant, and one density for each independent group in the form: the answer is their convolution."""
        scale, summands, alone = self.scale, [], dict(self.densities)
        factors = [*(PolytopeFactor.guard(*guard) for guard in self.guards), *map(PolytopeFactor.weight, self.weights)]
        for variables, group in components(factors, lambda factor: factor.variables):
            densities = {i: alone.pop(i) for i in sorted(variables)}
            if form := {i: self.form[i] for i in densities if i in self.form}:
                summands.append(density_of(form, densities, group, self.work))
            else:
                scale *= integral(densities, group, self.work)
        for variable, density in alone.items():
            if variable in self.form:
                summands.append(self.work.stretched(density, self.form[variable]))
            else:
                self.work.spend(3 * density.size)
                scale *= density.total()
        return scale, summands

    def _weigh(self, weight: fmpq_mpoly) -> None:
        """Multiply by a polynomial, folding in its factors of one variable."""
        self.work.spend(50 + len(weight) * (5 + int(weight.total_degree())))
        constant, factors = weight.factor_squarefree()  # this also separates factors with no variable in common
        self.scale *= constant
        for factor, power in factors:
            first, *others = variables_of(factor)
            if others:
                self.weights.append(factor**power)
            else:
                self.densities[first] = self.work.weighted(self.densities[first], univariate(factor**power))

    def _fold_guards(self) -> None:
        for guard, constant in self.guards:
            if len(guard) == 1:
                ((variable, slope),) = guard.items()
                self.densities[variable] = self.work.positive_part(self.densities[variable], slope, constant)
        self.guards = [guard for guard in self.guards if len(guard[0]) != 1]

    def _drop_decided_guards(self) -> bool:
        """Drop the guards that the supports alone decide. True if there were any."""
        supports = {variable: density.support for variable, density in self.densities.items()}
        guards, self.guards = self.guards, []
        for guard, constant in guards:
            self.work.spend(2 + len(guard))
            least, most = range_of(guard, supports)
            if most + constant <= 0:
                self.scale = fmpq(0)
            elif least + constant < 0:
                self.guards.append((guard, constant))
        return len(self.guards) < len(guards)

    def _proportional_variables(self) -> Form:
        """The coefficients, starting with 1, of a sum through which alone its variables enter the guards and form."""
        forms = [*(guard for guard, _ in self.guards), self.form]
        self.work.spend(20 + len(self.densities) + len(forms) + sum(map(len, forms)) // 4)
        occurrences: defaultdict[int, list[int]] = defaultdict(list)
        for index, form in enumerate(forms[:-1]):
            for variable in form:
                occurrences[variable].append(index)
        for variable in occurrences.keys() | self._weighted_variables():  # the others are convolved at the very end
            if variable in self.form:
                occurrences[variable].append(len(self.guards))
        alike = defaultdict(list)
        for variable, indices in sorted(occurrences.items()):
            alike[tuple(indices)].append(variable)
        for (first, *others), variables in alike.items():
            if len(variables) > 1:
                self.work.spend(len(variables) * (2 + len(others)))
                classes = defaultdict(list)
                for i in variables:
                    ratios = [forms[index][i] / forms[first][i] for index in others]
                    classes[tuple([(int(ratio.p), int(ratio.q)) for ratio in ratios])].append(i)
                if len(members := max(classes.values(), key=len)) > 1:
                    return {i: forms[first][i] / forms[first][members[0]] for i in members}
        return {}

    def _weighted_variables(self) -> set[int]:
        return {variable for weight in self.weights for variable in variables_of(weight)}

    def _merged(self, ratios: Form) -> Iterator["_Problem"]:
        """Problems that add up to this one, with some of the proportional variables replaced by their sum."""
        weighted = self._weighted_variables()
        plain = [variable for variable in ratios if variable not in weighted]
        if len(plain) > 1:
            yield self._summed({i: ratios[i] / ratios[plain[0]] for i in plain}, self.densities, self.weights)
            return
        # With s = x + r·y, the weight is Σ y^k·W_k(s, …). Each power of y is folded in before convolving.
        x, y = list(ratios)[:2]
        context = self.weights[0].context()
        touched, untouched = context.constant(1), []
        for weight in self.weights:
            if {x, y}.isdisjoint(variables_of(weight)):
                untouched.append(weight)
            else:
                touched = self.work.product(touched, weight)
        images = list(context.gens())
        images[x] -= ratios[y] * images[y]
        touched = self.work.substituted(touched, images, context)
        for power in range(touched.degrees()[y] + 1):
            coefficient = touched.subs({y: 0})
            touched = (touched - coefficient) / images[y]
            if not coefficient.is_zero():
                moment = self.work.weighted(self.densities[y], fmpq_poly([0] * power + [1]))
                part = self._summed({x: fmpq(1), y: ratios[y]}, self.densities | {y: moment}, untouched)
                part._weigh(coefficient)
                yield part

    def _summed(self, ratios: Form, densities: Mapping[int, Piecewise], weights: Iterable[fmpq_mpoly]) -> "_Problem":
        """The problem in which the first variable of `ratios` stands for the whole sum."""
        leader, *absorbed = ratios
        total = self.work.convolution(self.work.stretched(densities[i], ratio) for i, ratio in ratios.items())

        def shortened(form: Form) -> Form:
            if leader not in form:
                return form
            shorter = dict(form)
            for variable in absorbed:
                del shorter[variable]
            return shorter

        return evolve(
            self,
            densities={i: density for i, density in densities.items() if i not in ratios} | {leader: total},
            guards=[(shortened(guard), constant) for guard, constant in self.guards],
            form=shortened(self.form),
            weights=list(weights),
        )


def _with_generators(polynomial: fmpq_mpoly, count: int) -> fmpq_mpoly:
    """The same polynomial in a ring with at least `count` generators."""
    present = polynomial.context().nvars()
    if present >= count:
        return polynomial
    padding = (0,) * (count - present)
    return ring(count).from_dict({(*powers, *padding): coefficient for powers, coefficient in polynomial.terms()})
