"""The named laws with a density on the line."""

from collections.abc import Iterable
from typing import Any

from attrs import frozen

from measures.distributions.broadcasting import broadcasting
from measures.distributions.parameters import Condition, positive
from measures.distributions.truncated import Truncatable, Truncated
from measures.measure import Measure
from measures.standard.families import (
    CAUCHY,
    EXPONENTIAL,
    NORMAL,
    UNIFORM,
    StandardBeta,
    StandardGamma,
    StandardLaplace,
    StandardLogistic,
    StandardLomax,
    StandardStudent,
)
from measures.standard.laws import Standard
from measures.valuation import Valuation
from spaces import Number, Real, above, real
from spaces.events import Predicate
from spaces.values import whole

__all__ = [
    "beta",
    "cauchy",
    "exponential",
    "gamma",
    "half_cauchy",
    "half_normal",
    "laplace",
    "logistic",
    "lomax",
    "normal",
    "student_t",
    "uniform",
]


@frozen(eq=False, slots=False)
class Uniform(Truncatable):
    low: Real
    high: Real

    @property
    def standard(self) -> Standard:
        return UNIFORM

    @property
    def placement(self) -> tuple[Real, Real]:
        return self.low, self.high - self.low

    @property
    def support(self) -> tuple[Real, Real]:
        return self.low, self.high

    def conditions(self) -> Iterable[Condition]:
        return (positive("high - low, the width of a uniform,", self.high - self.low),)

    def conditional(self, event: Predicate[Any]) -> Valuation | None:
        part = super().conditional(event)
        if isinstance(part, Truncated) and part.low is not None and part.high is not None:
            return Uniform(part.low, part.high)
        return part


@frozen(eq=False, slots=False)
class Normal(Truncatable):
    mean: Real
    sd: Real

    @property
    def standard(self) -> Standard:
        return NORMAL

    @property
    def placement(self) -> tuple[Real, Real]:
        return self.mean, self.sd

    def conditions(self) -> Iterable[Condition]:
        return (positive("the scale sd of a normal", self.sd),)


@frozen(eq=False, slots=False)
class StudentT(Truncatable):
    """Student's t, which with df = 1 is the Cauchy distribution."""

    df: Real
    location: Real
    scale: Real

    @property
    def standard(self) -> Standard:
        return CAUCHY if whole(self.df) == 1 else StandardStudent(self.df)

    @property
    def placement(self) -> tuple[Real, Real]:
        return self.location, self.scale

    def conditions(self) -> Iterable[Condition]:
        return positive("df, the degrees of freedom,", self.df), positive("a scale", self.scale)


@frozen(eq=False, slots=False)
class Gamma(Truncatable):
    """The gamma distribution, which with shape 1 is the exponential."""

    shape: Real
    rate: Real

    @property
    def standard(self) -> Standard:
        return EXPONENTIAL if whole(self.shape) == 1 else StandardGamma(self.shape)

    @property
    def placement(self) -> tuple[Real, Real]:
        return real(0), 1 / self.rate

    def standardise(self, x: Real) -> Real:
        return x * self.rate if whole(x) != 0 else x

    def density(self, x: Real) -> Real:
        return self.rate * self.standard.density(self.standardise(x))

    def conditions(self) -> Iterable[Condition]:
        return positive("the shape of a gamma", self.shape), positive("a rate", self.rate)


@frozen(eq=False, slots=False)
class Beta(Truncatable):
    a: Real
    b: Real

    @property
    def standard(self) -> Standard:
        return UNIFORM if whole(self.a) == whole(self.b) == 1 else StandardBeta(self.a, self.b)

    @property
    def placement(self) -> tuple[Real, Real]:
        return real(0), real(1)

    def conditions(self) -> Iterable[Condition]:
        return positive("the shape a of a beta", self.a), positive("the shape b of a beta", self.b)


@frozen(eq=False, slots=False)
class Lomax(Truncatable):
    shape: Real
    scale: Real

    @property
    def standard(self) -> Standard:
        return StandardLomax(self.shape)

    @property
    def placement(self) -> tuple[Real, Real]:
        return real(0), self.scale

    def conditions(self) -> Iterable[Condition]:
        return positive("the shape of a Lomax", self.shape), positive("a scale", self.scale)


@frozen(eq=False, slots=False)
class Located(Truncatable):
    """A standard law with a location and a scale."""

    law: Standard
    location: Real
    scale: Real

    @property
    def standard(self) -> Standard:
        return self.law

    @property
    def placement(self) -> tuple[Real, Real]:
        return self.location, self.scale

    def conditions(self) -> Iterable[Condition]:
        return (positive("a scale", self.scale),)


@broadcasting
def uniform(low: Number, high: Number) -> Measure[Real]:
    """The distribution with a constant density between low and high."""
    return Uniform(real(low), real(high)).checked()


@broadcasting
def normal(mean: Number, sd: Number) -> Measure[Real]:
    """The normal distribution. The second parameter is the standard deviation, not the variance."""
    return Normal(real(mean), real(sd)).checked()


@broadcasting
def student_t(df: Number, location: Number = 0, scale: Number = 1) -> Measure[Real]:
    """Student's t distribution. Only the moments of order below df exist."""
    return StudentT(real(df), real(location), real(scale)).checked()


@broadcasting
def cauchy(location: Number, scale: Number) -> Measure[Real]:
    """Student's t with one degree of freedom. It has no mean."""
    return student_t(1, location, scale)


@broadcasting
def gamma(shape: Number, rate: Number) -> Measure[Real]:
    """The density is in proportion to x^(shape - 1) exp(-rate x), and the mean is shape / rate."""
    return Gamma(real(shape), real(rate)).checked()


@broadcasting
def exponential(rate: Number) -> Measure[Real]:
    """The gamma distribution of shape 1. The mean is 1 / rate."""
    return gamma(1, rate)


@broadcasting
def beta(a: Number, b: Number) -> Measure[Real]:
    """The density is in proportion to x^(a - 1) (1 - x)^(b - 1), between 0 and 1."""
    return Beta(real(a), real(b)).checked()


@broadcasting
def lomax(shape: Number, scale: Number) -> Measure[Real]:
    """An exponential whose rate has the law gamma(shape, scale). P(X > x) is (1 + x / scale)^-shape."""
    return Lomax(real(shape), real(scale)).checked()


@broadcasting
def laplace(location: Number, scale: Number) -> Measure[Real]:
    """The double exponential distribution, whose density is in proportion to exp(-|x - location| / scale)."""
    return Located(StandardLaplace(), real(location), real(scale)).checked()


@broadcasting
def logistic(location: Number, scale: Number) -> Measure[Real]:
    """The distribution whose CDF is sigmoid((x - location) / scale)."""
    return Located(StandardLogistic(), real(location), real(scale)).checked()


@broadcasting
def half_normal(sd: Number) -> Measure[Real]:
    """normal(0, sd), given that it is positive."""
    return normal(0, sd).given(above(0))


@broadcasting
def half_cauchy(scale: Number) -> Measure[Real]:
    """cauchy(0, scale), given that it is positive."""
    return cauchy(0, scale).given(above(0))
