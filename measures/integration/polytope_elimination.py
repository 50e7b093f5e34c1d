"""Variable elimination for sums of polynomials on polytopes, whose coordinates are linear forms in the variables.

To integrate x out, multiply the factors that mention it, in coordinates made of x and a basis of what their forms
become without x. The dimension is thus the number of independent forms in use, however many variables they hold.

A line along x enters a convex polytope through one facet and leaves through another. So the integral of p is the sum,
over the facets, of ± an antiderivative of p on the facet's shadow, and the terms of equal shadows are added together.
Every identity holds almost everywhere inside a given box, whose own walls are left implicit.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from math import gcd, lcm, prod
from operator import mul, neg

from attrs import frozen
from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

from measures.integration.cost_model import CostMeter, slowdown
from measures.integration.piecewise import Piecewise

Row = tuple[int, ...]
"""(a_1, …, a_n, c) stands for the half-space a·z + c > 0."""

Polytope = frozenset[Row]
Box = Sequence[tuple[fmpq, fmpq]]
Terms = dict[Polytope, fmpq_mpoly]
"""The sum of the polynomials, each taken as zero outside its polytope. Polytopes may overlap."""

Form = Mapping[int, fmpq]
"""The nonzero coefficients of a linear form, by variable."""

Supports = Mapping[int, tuple[fmpq, fmpq]]
_THRESHOLD = -1  # the variable t in P(form < t)


@cache
def ring(dimension: int) -> fmpq_mpoly_ctx:
    return fmpq_mpoly_ctx.get(("z", dimension), "lex")


def slab(low: fmpq, high: fmpq, dimension: int) -> tuple[Row, Row]:
    """The first coordinate lies between `low` and `high`."""
    zeros = (0,) * (dimension - 1)
    return (int(low.q), *zeros, -int(low.p)), (-int(high.q), *zeros, int(high.p))


def extent(rows: Iterable[Row], box: Box) -> tuple[fmpq, fmpq]:
    """The bounds on the first coordinate given by the box and by the rows that mention no other."""
    low, high = box[0]
    for row in rows:
        if not any(row[1:-1]):
            root = fmpq(-row[-1], row[0])
            low, high = (max(low, root), high) if row[0] > 0 else (low, min(high, root))
    return low, high


def polytope(rows: Sequence[Row], box: Box, work: CostMeter) -> Polytope | None:
    """The intersection, less the rows that are plainly redundant; None if it is plainly null.

    No two of the remaining rows have the same boundary.
    """
    bits = max(map(max, rows), default=0).bit_length()
    work.spend(4 + len(rows) * (4 + len(box)) * slowdown(bits) // 2)
    offsets: dict[tuple[int, ...], fmpq] = {}  # the tightest for each normal
    for row in rows:
        normal = row[:-1]
        divisor = gcd(*normal)
        if not divisor:
            if row[-1] <= 0:
                return None
            continue
        if divisor != 1:
            normal = tuple([a // divisor for a in normal])
        offset = fmpq(row[-1], divisor)
        if normal not in offsets or offset < offsets[normal]:
            offsets[normal] = offset

    # Rows along an axis come first: each shrinks the box against which the later ones are tested.
    bounds, kept = list(box), []
    for normal in sorted(offsets, key=lambda normal: -normal.count(0)):
        least = most = offset = offsets[normal]
        for a, (low, high) in zip(normal, bounds, strict=True):
            if a:
                least += a * (low if a > 0 else high)
                most += a * (high if a > 0 else low)
        if most.p <= 0:
            return None
        if least.p >= 0:
            continue
        if normal.count(0) == len(box) - 1:
            axis = normal.index(sign := sum(normal))
            bounds[axis] = (-offset, bounds[axis][1]) if sign > 0 else (bounds[axis][0], offset)
        elif (opposite := offsets.get(tuple(map(neg, normal)))) is not None and offset + opposite <= 0:
            return None
        scale = int(offset.q)
        kept.append((*[a * scale for a in normal], int(offset.p)))
    return frozenset(kept)


def collected(terms: Iterable[tuple[Polytope, fmpq_mpoly]]) -> Terms:
    sums: Terms = {}
    for region, polynomial in terms:
        sums[region] = sums[region] + polynomial if region in sums else polynomial
    return {region: polynomial for region, polynomial in sums.items() if not polynomial.is_zero()}


def multiplied(left: Terms, right: Terms, box: Box, work: CostMeter) -> Terms:
    return collected(
        (region, work.product(p, q))
        for first, p in left.items()
        for second, q in right.items()
        if (region := polytope([*first, *second], box, work) if first and second else first | second) is not None
    )


def integrated(terms: Terms, box: Box, work: CostMeter) -> Terms:
    """The integral over the box's first coordinate, as a function of the others."""
    return collected(term for region, p in terms.items() for term in _shadows(region, p, box, work))


def _shadows(
    region: Polytope, integrand: fmpq_mpoly, box: Box, work: CostMeter
) -> Iterator[tuple[Polytope, fmpq_mpoly]]:
    low, high = extent(region, box)
    floor, ceiling = slab(low, high, len(box))
    rows = {floor, ceiling, *region}
    work.spend(20 + len(integrand))
    antiderivative = integrand.integral(0)
    antiderivative -= antiderivative.subs({0: low})  # it now vanishes on the floor, which saves that facet's term
    base = ring(len(box) - 1)
    others = base.gens()
    for facet in rows - {floor}:
        if facet[0]:
            shadow = polytope([_on_facet(row, facet) for row in rows if row != facet], box[1:], work)
            if shadow is not None:
                height = sum((a * z for a, z in zip(facet[1:-1], others, strict=True) if a), base.constant(facet[-1]))
                value = work.substituted(antiderivative, [height / -facet[0], *others], base)
                yield shadow, value if facet[0] < 0 else -value


def _on_facet(row: Row, facet: Row) -> Row:
    """The row, with the first coordinate solved from the facet's equation."""
    if not row[0]:
        return row[1:]
    keep, cancel = (facet[0], row[0]) if facet[0] > 0 else (-facet[0], -row[0])
    return tuple([keep * a - cancel * b for a, b in zip(row[1:], facet[1:], strict=True)])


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
