"""Integrates a product of guards, weights and densities, one variable at a time.

Each factor is a sum of polynomials on polytopes, whose coordinates are linear forms in the variables. To integrate
x out, multiply the factors that mention it, in coordinates made of x and a basis of what their forms become
without x. The dimension is thus the number of independent forms still in use, however many variables they hold.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from math import lcm, prod
from operator import mul

from attrs import frozen
from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpq_poly

from measures.integration.cost_model import CostMeter, slowdown
from measures.integration.facets import Box, Terms, collected, extent, integrated, multiplied, polytope, ring, slab
from measures.integration.piecewise import Piecewise

Form = Mapping[int, fmpq]
"""The nonzero coefficients of a linear form, by variable."""

Supports = Mapping[int, tuple[fmpq, fmpq]]

_THRESHOLD = -1  # the variable t in P(form < t)


@frozen(eq=False)
class PolytopeFactor:
    """The function `terms`, applied to the values of `forms`, which are linearly independent."""

    forms: Sequence[Form]
    terms: Terms

    @staticmethod
    def guard(form: Form, constant: fmpq) -> "PolytopeFactor":
        """The indicator of form + constant > 0."""
        return PolytopeFactor([form], {frozenset([(int(constant.q), int(constant.p))]): ring(1).constant(1)})

    @staticmethod
    def weight(polynomial: fmpq_mpoly) -> "PolytopeFactor":
        used = variables_of(polynomial)
        terms = {tuple(powers[i] for i in used): coefficient for powers, coefficient in polynomial.terms()}
        return PolytopeFactor([{i: fmpq(1)} for i in used], {frozenset(): ring(len(used)).from_dict(terms)})

    @cached_property
    def variables(self) -> frozenset[int]:
        return frozenset().union(*self.forms)


def variables_of(polynomial: fmpq_mpoly) -> list[int]:
    return [i for i, degree in enumerate(polynomial.degrees()) if degree > 0]


def univariate(polynomial: fmpq_mpoly) -> fmpq_poly:
    """A polynomial that mentions at most one generator."""
    coefficients = {sum(powers): coefficient for powers, coefficient in polynomial.terms()}
    return fmpq_poly([coefficients.get(power, 0) for power in range(polynomial.total_degree() + 1)])


def range_of(form: Form, supports: Supports) -> tuple[fmpq, fmpq]:
    least = most = fmpq(0)
    for variable, coefficient in form.items():
        low, high = supports[variable] if coefficient.p > 0 else supports[variable][::-1]
        least, most = least + coefficient * low, most + coefficient * high
    return least, most


def integral(densities: Mapping[int, Piecewise], factors: Iterable[PolytopeFactor], work: CostMeter) -> fmpq:
    """The integral of the product of the factors and the densities."""
    supports = {variable: density.support for variable, density in densities.items()}
    return _product_of_constants(_eliminated(densities, factors, supports, work))


def density_of(
    form: Form, densities: Mapping[int, Piecewise], factors: Iterable[PolytopeFactor], work: CostMeter
) -> Piecewise:
    """The derivative in t of the integral over form < t. That integral is continuous, so its pieces say it all."""
    supports = {variable: density.support for variable, density in densities.items()}
    supports[_THRESHOLD] = range_of(form, supports)
    below = PolytopeFactor.guard({_THRESHOLD: fmpq(1)} | {i: -coefficient for i, coefficient in form.items()}, fmpq(0))
    remaining = _eliminated(densities, [*factors, below], supports, work)
    (cumulative,) = (factor for factor in remaining if factor.forms)
    slopes = {region: polynomial.derivative(0) for region, polynomial in cumulative.terms.items()}
    return _to_piecewise(slopes, [supports[_THRESHOLD]], work).scaled(_product_of_constants(remaining))


def _product_of_constants(factors: Iterable[PolytopeFactor]) -> fmpq:
    constants = (factor.terms.get(frozenset(), ring(0).constant(0)) for factor in factors if not factor.forms)
    return prod((constant.leading_coefficient() for constant in constants), start=fmpq(1))


def _eliminated(
    densities: Mapping[int, Piecewise], factors: Iterable[PolytopeFactor], supports: Supports, work: CostMeter
) -> list[PolytopeFactor]:
    """What is left of the factors once every variable with a density is integrated out, the cheapest first."""
    factors = [
        *factors,
        *(PolytopeFactor([{i: fmpq(1)}], _to_terms(density, work)) for i, density in densities.items()),
    ]
    pending = sorted(densities)
    while pending:
        work.spend(sum(3 + len(factor.variables) for factor in factors) + len(pending) * len(factors) // 10)
        buckets = {i: [factor for factor in factors if i in factor.variables] for i in pending}
        variable = min(pending, key=lambda i: _difficulty(buckets[i]))
        pending.remove(variable)
        factors = [factor for factor in factors if variable not in factor.variables]
        factors.append(_integrated_out(variable, buckets[variable], supports, work))
    return factors


def _difficulty(bucket: Sequence[PolytopeFactor]) -> tuple[int, int, int]:
    """Bounds on the dimension and on the number of terms of a product, and its number of forms."""
    forms = sum(len(factor.forms) for factor in bucket)
    variables = frozenset().union(*(factor.variables for factor in bucket))
    return min(forms, len(variables)), prod(len(factor.terms) for factor in bucket), forms


def _integrated_out(
    variable: int, bucket: Sequence[PolytopeFactor], supports: Supports, work: CostMeter
) -> PolytopeFactor:
    basis = _basis(variable, bucket, work)
    box = [range_of(form, supports) for form in basis.values()]
    product: Terms = {frozenset(): ring(len(box)).constant(1)}
    for factor in sorted(bucket, key=lambda factor: len(factor.terms)):
        product = multiplied(product, _rewritten(factor, list(basis), box, work), box, work)
    terms = integrated(product, box, work)
    if len(box) == 2 and len(terms) > 2:  # n overlapping intervals would give n² at the next step
        terms = _to_terms(_to_piecewise(terms, box[1:], work), work)
    return PolytopeFactor(list(basis.values())[1:], terms)


def _basis(variable: int, bucket: Sequence[PolytopeFactor], work: CostMeter) -> dict[int, Form]:
    """The reduced echelon basis of the bucket's forms, by pivot. It starts with `variable`, whose density is there."""
    columns = [variable, *sorted(frozenset().union(*(factor.variables for factor in bucket)) - {variable})]
    forms = [form for factor in bucket for form in factor.forms]
    bits = max(a.height_bits() for form in forms for a in form.values())
    work.spend(50 + len(forms) * len(columns) * (20 + min(len(forms), len(columns))) * slowdown(bits) // 20)
    echelon, rank = fmpq_mat([[form.get(i, 0) for i in columns] for form in forms]).rref()
    basis = [{i: a for i, a in zip(columns, row, strict=True) if a} for row in echelon.tolist()[:rank]]
    return {next(iter(form)): form for form in basis}


def _rewritten(factor: PolytopeFactor, pivots: Sequence[int], box: Box, work: CostMeter) -> Terms:
    """The factor in a reduced echelon basis, where a form's coordinates are its coefficients at the pivots."""
    target = ring(len(pivots))
    work.spend(10 + 2 * len(pivots) * len(factor.forms))
    matrix = [[form.get(pivot, fmpq(0)) for pivot in pivots] for form in factor.forms]
    generators = target.gens()
    images = [sum((a * z for a, z in zip(row, generators, strict=True) if a), target.constant(0)) for row in matrix]
    scale = lcm(*(int(a.q) for row in matrix for a in row))
    columns = [[int(a * scale) for a in column] for column in zip(*matrix, strict=True)]
    terms = []
    for old, polynomial in factor.terms.items():
        work.spend(len(old) * len(columns) // 2)
        rows = [(*[sum(map(mul, row, column)) for column in columns], row[-1] * scale) for row in old]
        if (region := polytope(rows, box, work)) is not None:
            terms.append((region, work.substituted(polynomial, images, target)))
    return collected(terms)


def _to_terms(density: Piecewise, work: CostMeter) -> Terms:
    work.spend(density.size * (10 + density.degree))
    return {
        frozenset(slab(low, high, 1)): ring(1).from_dict({(power,): a for power, a in enumerate(polynomial.coeffs())})
        for low, high, polynomial in density.pieces()
    }


def _to_piecewise(terms: Terms, box: Box, work: CostMeter) -> Piecewise:
    work.spend(sum(30 + 3 * len(polynomial) for polynomial in terms.values()))
    return Piecewise.sum(Piecewise.on(*extent(region, box), univariate(p)) for region, p in terms.items())
