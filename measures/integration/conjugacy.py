"""Conjugacy as a rule of elimination: the factors that hold a draw y, read as a Beta, gamma or normal kernel.

The kernels are (y - l)^a (h - y)^b, (y - l)^a exp(-r y) and exp(-(y - m)² / 2s²). Each is a constant times a density,
which takes the place of the draw's own. A polynomial beside the kernel, such as a query's y², leaves moments.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from attrs import evolve
from flint import fmpq

from measures.integration.integral import Axis, Integral
from measures.standard.coefficients import ONE, ZERO, beta_reciprocal, gamma_function, is_zero, over_one_divisor, rising
from measures.standard.families import NORMAL, StandardBeta, StandardGamma, StandardNormal, StandardUniform
from measures.standard.laws import Continuous, Placed, Scaled, Standard, inner_ends
from spaces import Real, exp, pi, sqrt
from spaces.exact.assume_range import faint_zero
from spaces.exact.deciding import rough_bounds
from spaces.exact.graph import depends_on, symbol_of, symbols_in
from spaces.exact.number import as_real
from spaces.exact.primitives import POWER
from spaces.numerics.boxes import Side
from spaces.symbolic.logarithms import weighted_sum
from spaces.symbolic.products import Factor, Kind, factorise, multiplied_out, rows_of
from spaces.symbolic.rational import coefficients_in, rational_constant
from spaces.symbolic.signs import Ranges, sure_sign
from spaces.values import whole
from tte.errors import DomainError

_MAX_DEGREE, _MAX_ROOTS = 16, 6
_FAR = 1000  # standard deviations


class Conjugate(NamedTuple):
    """The factors that hold a draw, its own density among them, are constant · polynomial · the density of `law`."""

    law: Scaled
    constant: Real
    polynomial: list[Real]


def conjugate_kernel(integral: Integral) -> list[Integral] | None:
    """The rule: a draw that no factor shares with another is integrated in closed form, or takes its posterior law."""
    for place, axis in enumerate(integral.axes):
        rest = tuple(factor for factor in integral.factors if symbol_of(axis.variable) not in factor.variables)
        if len(rest) == len(integral.factors) or (found := posterior_of(integral, place)) is None:
            continue
        law, constant, polynomial = found
        if is_far_out(law, integral.box[place]):
            continue
        if any(depends_on(guard.margin, axis.variable) for guard in integral.guards):
            if len(polynomial) == 1:
                axes = (*integral.axes[:place], Axis(axis.variable, law), *integral.axes[place + 1 :])
                return [evolve(integral, axes=axes, factors=rest + factorise(constant * polynomial[0]))]
            continue
        mean = _mean(polynomial, law, integral.box[place])
        # Zero times what does not exist is not zero.
        is_finite = len(integral.axes) == 1 and rough_bounds(multiplied_out(rest) * constant).is_bounded
        if mean is not None and (is_finite or rough_bounds(mean).excludes_zero):
            return [evolve(integral.without(place), factors=rest + factorise(constant * mean))]
    return None


def polynomial_moments(integral: Integral) -> list[Integral] | None:
    """The rule that averages a polynomial in a draw, whose coefficients and whose law may hold other draws."""
    if len(integral.axes) < 2:  # `conjugate_kernel` has tried
        return None
    taken = symbols_in(*(guard.margin for guard in integral.guards)).union(*(axis.parents for axis in integral.axes))
    for place, axis in reversed([*enumerate(integral.axes)]):
        law, y = axis.law, symbol_of(axis.variable)
        own = [factor for factor in integral.factors if y in factor.variables]
        if (
            y in taken
            or not own
            or not isinstance(law, (Standard, Placed))
            or not spans_support(law, integral.box[place])
        ):
            continue
        if not all(f.kind is Kind.WHOLE and not f.columns and 0 < f.weights[0] <= _MAX_DEGREE for f in own):
            continue
        if (coefficients := coefficients_in(multiplied_out(own), axis.variable, _MAX_DEGREE)) is None:
            continue
        # An odd moment may be zero, and zero times what does not exist is not zero.
        if (moments := _moments(law, len(coefficients))) is not None:
            sizes = (x if k % 2 == 0 or law.support[0] is not None else law.bulk[1] ** k for k, x in enumerate(moments))
            terms = (
                x * (moment + faint_zero() * size)
                for x, moment, size in zip(coefficients, moments, sizes, strict=True)
                if not is_zero(x)
            )
            rest = tuple(factor for factor in integral.factors if y not in factor.variables)
            return [evolve(integral.without(place), factors=rest + factorise(sum(terms, ZERO)))]
    return None


def _moments(law: Standard | Placed, count: int) -> list[Real] | None:
    """The first few, if they are known to exist whatever the parameters."""
    standard = law.standard if isinstance(law, Placed) else law
    if not isinstance(standard, (StandardBeta, StandardGamma, StandardNormal, StandardUniform)):
        return None
    found = [
        law.placed_moment(k, standard.moment) if isinstance(law, Placed) else standard.moment(k) for k in range(count)
    ]
    return [moment for moment in found if moment is not None]


def spans_support(law: Continuous, side: Side) -> bool:
    return all(end is None for end in inner_ends(law, *side.reals()))


def is_far_out(law: Scaled, side: Side) -> bool:
    """Whether the side lies so far in a tail that the closed form would be a huge number times a tiny one."""
    centre, scale = law.bulk
    gaps = (sign * (Real(end) - centre) / scale for sign, end in zip((1, -1), side, strict=True) if end is not None)
    return any(rough_bounds(gap).lo > _FAR for gap in gaps)


def _mean(polynomial: Sequence[Real], law: Scaled, side: Side) -> Real | None:
    """The integral of the polynomial against the law, over the side."""
    ends = inner_ends(law, *side.reals())
    low, high = (None if end is None else law.standardise(end) for end in ends)
    total = ZERO
    for order, coefficient in enumerate(polynomial):
        if not is_zero(coefficient):
            if (moment := law.placed_moment(order, lambda k: law.standard.moment_between(k, low, high))) is None:
                return None
            total += coefficient * moment
    return total


def posterior_of(integral: Integral, place: int, *, is_hierarchical: bool = False) -> Conjugate | None:
    """None unless the draw is no other's parameter, and its factors are proved to be a kernel on its side.

    If it `is_hierarchical`, they may hold other draws: in a gamma's rate, or in the shapes of the draw's own law.
    """
    axis, side, y = integral.axes[place], integral.box[place], symbol_of(integral.axes[place].variable)
    own, prior = [f for f in integral.factors if y in f.variables], axis.law if axis.parents else None
    is_shared = bool(axis.parents) or any(len(f.variables) > 1 for f in own)
    if any(y in other.parents for other in integral.axes) or (is_shared and not is_hierarchical):
        return None
    kernel = _Kernel(axis.variable, side, integral.side_of)
    try:
        if isinstance(prior, (StandardBeta, StandardGamma)):
            return kernel.updated(prior) if all(map(kernel.multiply, own)) else None
        return kernel.normalised() if all(map(kernel.multiply, [*own, *axis.density])) else None
    except DomainError:  # for cubature to report, if the place has mass
        return None


class _Kernel:
    """constant · Π |y - root|^power · exp(a quadratic) · others, where no root lies inside the side."""

    def __init__(self, y: Real, side: Side, others: Ranges) -> None:
        self._y, self._side, self._others = y, side, others
        self.constant, self.others, self.exponent = ONE, ONE, [ZERO] * 3
        self.powers: dict[fmpq, Real] = {}

    def multiply(self, factor: Factor) -> bool:
        """Whether the factor could be taken in."""
        if symbol_of(self._y) not in factor.variables:
            self.constant *= multiplied_out(rows_of(factor))
            return True
        if factor.kind is Kind.EXPONENTIAL:
            return self._multiply_exponential(factor)
        return all(self._multiply_power(x.expression, x.weights[0], x.kind is Kind.WHOLE) for x in rows_of(factor))

    def _multiply_exponential(self, factor: Factor) -> bool:
        if (coefficients := coefficients_in(factor.expression, self._y, 2)) is None:
            return False
        for degree, coefficient in enumerate(coefficients):
            if not is_zero(coefficient):
                self.exponent[degree] += weighted_sum(
                    (x.expression, x.weights[0]) for x in rows_of(evolve(factor, expression=coefficient))
                )
        return True

    def _multiply_power(self, x: Real, weight: fmpq, is_whole: bool) -> bool:
        base, power = x, Real(weight)
        if x.operation is POWER and not x.operands[1].has_variables:
            base, power, is_whole = as_real(x.operands[0]), as_real(x.operands[1]) * weight, False
        if (coefficients := coefficients_in(base, self._y, _MAX_DEGREE)) is None:
            return False
        if len(coefficients) == 2 and (root := self._root(*coefficients)) is not None and (sign := self._sign(root)):
            slope = sign * coefficients[1]
            if is_whole or self._is_positive(slope):
                self.constant *= slope**power
                self.powers[root] = self.powers.get(root, ZERO) + power
                return len(self.powers) <= _MAX_ROOTS
        if is_polynomial := is_whole and 0 < weight <= _MAX_DEGREE:
            self.others *= base**power
        return is_polynomial

    def _is_positive(self, number: Real) -> bool:
        return bool(sure_sign(number, self._others)) if number.has_variables else rough_bounds(number).lo > 0

    def _root(self, constant: Real, slope: Real) -> fmpq | None:
        """The zero of a line, if that is rational and the slope has one sign."""
        if not (self._is_positive(slope) or self._is_positive(-slope)):
            return None
        return fmpq(0) if is_zero(constant) else rational_constant(-constant / slope)

    def updated(self, prior: StandardBeta | StandardGamma) -> Conjugate | None:
        """The posterior from this likelihood, if its powers are whole. Its evidence is rising factorials."""
        (level, slope, bend), (hits, misses) = self.exponent, (_degree(self.powers.pop(fmpq(x), ZERO)) for x in (0, 1))
        is_beta = isinstance(prior, StandardBeta)
        if self.powers or self.others is not ONE or not is_zero(bend) or hits + misses == math.inf:
            return None
        if self._side != Side(fmpq(0), fmpq(1) if is_beta else None) or not (
            is_zero(slope) or (not is_beta and self._is_positive(1 - slope))
        ):
            return None
        if isinstance(prior, StandardBeta):
            (a, b), step = over_one_divisor([prior.a, prior.b])
            law = Scaled(StandardBeta((a + int(hits) * step) / step, (b + int(misses) * step) / step), ZERO, ONE)
            return Conjugate(law, self.constant * exp(level) * prior.mixed_moment(int(hits), int(misses)), [ONE])
        mass = rising(prior.shape, int(hits)) / (1 - slope) ** prior.shape / (1 - slope) ** int(hits)
        law = Scaled(StandardGamma(prior.shape + int(hits)), ZERO, 1 / (1 - slope))
        return None if misses else Conjugate(law, self.constant * exp(level) * mass, [ONE])

    def _sign(self, root: fmpq) -> int:
        """That of y - root on the side, or 0 if it changes there."""
        low, high = self._side
        return 1 if low is not None and root <= low else -1 if high is not None and root >= high else 0

    def _take(self, sign: int, default: fmpq) -> tuple[Real, Real]:
        """An end of the support, and the shape there: from the root on that side that is least fit for a polynomial."""
        roots = [root for root in self.powers if self._sign(root) == sign]
        root = max(roots, key=lambda root: _degree(self.powers[root]), default=default)
        return Real(root), self.powers.pop(root, ZERO) + 1

    def _family(self) -> tuple[Scaled, Real] | None:
        """The law whose kernel this is, and the kernel's mass. The powers that it uses are taken out."""
        (level, slope, bend), (low, high) = self.exponent, self._side
        if not any(x.has_variables for x in self.exponent) and self._is_positive(-bend):
            centre, scale = -slope / (2 * bend), sqrt(-1 / (2 * bend))
            return Scaled(NORMAL, centre, scale), exp(level + slope * centre / 2) * sqrt(2 * pi) * scale
        if not is_zero(bend) or low is None:
            return None
        start, a = self._take(1, low)
        if self._is_positive(a) and self._is_positive(-slope):
            mass = exp(level + slope * start) * gamma_function(a) / (-slope) ** a
            return Scaled(StandardGamma(a), start, -1 / slope), mass
        if not is_zero(slope) or high is None:
            return None
        stop, b = self._take(-1, high)
        if self._is_positive(a) and self._is_positive(b):
            mass = exp(level) * (stop - start) ** (a + b - 1) / beta_reciprocal(a, b)
            return Scaled(StandardBeta(a, b), start, stop - start), mass
        return None

    def normalised(self) -> Conjugate | None:
        if (family := self._family()) is None or sum(map(_degree, self.powers.values())) > _MAX_DEGREE:
            return None
        lines = ((self._sign(root) * (self._y - root)) ** power for root, power in self.powers.items())
        polynomial = coefficients_in(math.prod(lines, start=self.others), self._y, _MAX_DEGREE)
        return None if polynomial is None else Conjugate(family[0], self.constant * family[1], polynomial)


def _degree(power: Real) -> float:
    """Infinite for a power that is no polynomial."""
    return math.inf if (degree := whole(power)) is None or degree < 0 else degree
