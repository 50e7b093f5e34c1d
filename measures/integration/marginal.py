"""The work on a posterior that its queries share: its draws eliminated once, and the cubature of what is left.

Each draw that is eliminated leaves its law given the others. A query brings back only the draws that it asks about.
"""

from collections import Counter
from functools import reduce
from typing import NamedTuple

from attrs import evolve
from more_itertools import partition

from measures.integration.conjugacy import is_far_out, posterior_of, spans_support
from measures.integration.cubature.adaptive_sum import Weight
from measures.integration.gaussian import Conditional, Improper, eliminate_block
from measures.integration.integral import Axis, Integral, integral_of, product_of
from measures.integration.paths import Origin, SymbolicPath, without_splines
from measures.standard.laws import Scaled
from spaces.exact.deciding import rough_bounds
from spaces.exact.graph import Symbol, shape_of, symbol_of, symbols_in
from spaces.exact.number import Real, real
from spaces.symbolic.products import Factor, Kind, factorise, merged, multiplied_out, regathered, rows_in


class _Eliminated(NamedTuple):
    """A draw that is gone, as an integral of total mass 1 over that draw alone."""

    law: Integral
    rule: str


class Marginal:
    """A path's integral with all that can be eliminated gone, and the laws of the draws that went."""

    def __init__(self, path: SymbolicPath) -> None:
        integral = _without_references(integral_of(path, rows_in))
        self._block: Conditional | None = None
        self.draws: dict[Symbol, _Eliminated] = {}
        if len(integral.axes) > 1 and (found := eliminate_block(integral)):
            integral, self._block = found
        self.integral = self._without_leaves(evolve(integral, factors=regathered(integral.factors)))
        self.weight = None if self.integral.guards else Weight(self.integral)

    @staticmethod
    def of(origin: Origin) -> "Marginal":
        if not isinstance(origin.work, Marginal):
            origin.work = Marginal(origin.path)
        return origin.work

    def _without_leaves(self, integral: Integral) -> Integral:
        """The integral without the draws that nothing observes, or whose factors are a conjugate kernel."""
        guarded, masses = symbols_in(*(guard.margin for guard in integral.guards)), list[Factor]()
        for place, axis in reversed([*enumerate(integral.axes)]):
            y, side = symbol_of(axis.variable), integral.box[place]
            if y in guarded or any(y in factor.variables for factor in masses):
                continue
            if y not in integral.symbols and axis.law is None and not side.is_bounded and not guarded:
                raise Improper("the posterior is improper: nothing that is observed depends on a draw from flat()")
            if y not in integral.symbols and axis.law is not None:
                law, constant, rule = axis.law, real(1), "with no data"
            elif (found := posterior_of(integral, place, is_hierarchical=True)) and len(found.polynomial) == 1:
                law, constant = found.law, found.constant * found.polynomial[0]
                rule = f"by a conjugate {type(found.law.standard).__name__.removeprefix('Standard').lower()} kernel"
            else:
                continue
            own = Axis(axis.variable, law)
            if not spans_support(law, side) and (own.parents or (isinstance(law, Scaled) and is_far_out(law, side))):
                continue
            mass = own.mass_between(*side.reals())
            self.draws[y] = _Eliminated(Integral((own,), (side,), (), factorise(1 / mass)), rule)
            masses += rows_in(constant * mass)
            integral = evolve(
                integral.without(place), factors=tuple(f for f in integral.factors if y not in f.variables)
            )
        return evolve(integral, factors=regathered(merged([*integral.factors, *masses]))) if masses else integral

    def extended(self, added: SymbolicPath) -> Integral:
        """The integral of a path that goes on from the origin, given what it adds."""
        query = integral_of(added)
        if self._block and not self._block.draws.isdisjoint({*query.symbols, *added.draws}):
            query = self._with_block(self._block, query)
        needed, laws = {*query.symbols, *added.draws}, []
        for symbol, (law, _) in self.draws.items():
            if symbol in needed:
                needed |= law.symbols
                laws.append(law)
        return reduce(product_of, [*reversed(laws), query], self.integral)

    def _with_block(self, block: Conditional, query: Integral) -> Integral:
        """The query's mean over the block. A new draw that has a parameter in the block loses its law to a factor."""
        axes = tuple(
            Axis(axis.variable, None) if symbol_of(axis.variable) in block.draws or axis.parents & block.draws else axis
            for axis in query.axes
        )
        densities = (
            f
            for old, new in zip(query.axes, axes, strict=True)
            if old is not new and symbol_of(old.variable) not in block.draws
            for f in old.density
        )
        query, _ = block.applied(evolve(query, axes=axes, factors=(*query.factors, *densities)).freed(block.draws))
        return evolve(query, factors=regathered(query.factors))

    def eliminated(self) -> list[str]:
        """In words."""
        rules = Counter(rule for _, rule in self.draws.values())
        block = [f"{len(self._block.draws)} as a Gaussian block"] if self._block else []
        return [*block, *(f"{count} {rule}" for rule, count in rules.items())]


def law_of_draw(path: SymbolicPath, symbol: Symbol) -> tuple[Scaled, tuple[Real | None, Real | None]] | None:
    """A draw's law under the path's measure, and its limits, if that is a conjugate family and the mass is positive."""
    plain, *others = without_splines(path)
    if others or plain.guards or symbol not in plain.draws or plain.has_free_variables:
        return None
    if len(plain.draws) == 1:
        integral, (draw,) = integral_of(plain), plain.plain_draws
        if (found := posterior_of(integral, 0)) is None or len(found.polynomial) > 1:
            return None
        mass = multiplied_out(f for f in integral.factors if not f.variables) * found.constant * found.polynomial[0]
        return (found.law, (draw.low, draw.high)) if rough_bounds(mass).lo > 0 else None
    if not path.origin or path.factor is not path.origin.path.factor or (added := path.beyond_origin()) is None:
        return None
    marginal = Marginal.of(path.origin)
    if added.draws or symbol not in marginal.draws or not marginal.integral.is_closed:
        return None
    own, mass = marginal.draws[symbol].law, multiplied_out(marginal.integral.factors)
    law = own.axes[0].law
    return (
        (law, own.box[0].reals()) if isinstance(law, Scaled) and not own.symbols and rough_bounds(mass).lo > 0 else None
    )


def _without_references(integral: Integral) -> Integral:
    """The integral with no law for each draw whose density the factors cancel, as they do for a flat prior."""
    powers = {
        (shape_of(f.expression), f.weights[0]): f for f in integral.factors if f.kind is Kind.WHOLE and f.weights[0] > 0
    }
    axes, factors, cancelled = [*integral.axes], [*integral.factors], set[Factor]()
    for place, axis in enumerate(axes):
        constants, varying = map(list, partition(lambda factor: factor.variables, axis.density))
        twins = [powers.get((shape_of(f.expression), -f.weights[0])) for f in varying if f.kind is Kind.WHOLE]
        if len(varying) == len(twins) == 1 and twins[0] is not None and not axis.parents:
            axes[place] = Axis(axis.variable, None)
            factors += constants
            cancelled.add(twins[0])
    return evolve(integral, axes=tuple(axes), factors=tuple(f for f in factors if f not in cancelled))
