"""Likelihoods of laws without a formula, against SciPy's densities."""

import math
from dataclasses import dataclass
from fractions import Fraction as F

import pytest
from scipy import stats

from measures import (
    NoDensity,
    bayes,
    bernoulli,
    beta,
    categorical,
    dirac,
    exponential,
    mixture,
    normal,
    poisson,
    product,
    uniform,
)
from spaces import NATURALS, exp, log, maximum, minimum, sin, sqrt
from theorems import distribution_of, posterior

UNIT, NORMAL = uniform(0, 1), normal(0, 1)
TRIANGLE = distribution_of(lambda tape: tape.draw(UNIT) + tape.draw(UNIT))


@dataclass(frozen=True)
class Boxed:
    value: object


def agrees(number, truth):
    bounds = number.enclose(width=1e-11)
    return bounds.lo - 1e-12 <= truth <= bounds.hi + 1e-12


def likelihood(law, observation):
    return bayes(dirac(0), lambda _: law, [observation]).evidence()


def flips(tape):
    count = 0
    while tape.bit():
        count += 1
    return count


@pytest.mark.parametrize(
    ("law", "observation", "truth"),
    [
        (NORMAL.map(exp), 2.5, stats.lognorm.pdf(2.5, 1)),
        (NORMAL.map(exp), -1, 0),
        (NORMAL.map(lambda x: 3 - 2 * x), 1.5, stats.norm.pdf(1.5, 3, 2)),
        (NORMAL.map(lambda x: x * x), 0.7, stats.chi2.pdf(0.7, 1)),
        (NORMAL.map(lambda x: x**3), -8, stats.norm.pdf(2) / 12),
        (normal(1, 1).map(abs), 0.4, stats.foldnorm.pdf(0.4, 1)),
        (NORMAL.map(abs), 0, stats.halfnorm.pdf(0)),
        (NORMAL.map(lambda x: 1 / (1 + exp(-x))), 0.5, 4 * stats.norm.pdf(0)),
        (NORMAL.given(lambda x: x * x < 1), 0.5, stats.truncnorm.pdf(0.5, -1, 1)),
        (exponential(1).map(sqrt), 0.8, stats.weibull_min.pdf(0.8, 2)),
        (UNIT.map(lambda u: -log(u) / 3), 0.2, stats.expon.pdf(0.2, scale=1 / 3)),
        (TRIANGLE, 0.75, 0.75),
        (TRIANGLE, 1, 1),
        (distribution_of(lambda t: t.draw(NORMAL) + t.draw(NORMAL)), 1, stats.norm.pdf(1, 0, math.sqrt(2))),
        (distribution_of(lambda t: max(t.draw(UNIT), t.draw(beta(2, 1)))), 0.5, 0.75),
        (exponential(1).map(lambda x: minimum(x, 2)), 2, math.exp(-2)),
        (exponential(1).map(lambda x: min(x, 2)), 1.5, math.exp(-1.5)),
        (mixture([(1, poisson(1)), (1, NORMAL.map(exp))]), 2.5, stats.lognorm.pdf(2.5, 1) / 2),
        (product(NORMAL.map(exp), bernoulli(0.25)), (2.5, 1), stats.lognorm.pdf(2.5, 1) / 4),
        (product(NORMAL, NORMAL).map(lambda x: (x[0], x[0] + x[1])), (1, 3), stats.norm.pdf(1) * stats.norm.pdf(2)),
        (product(NORMAL, NORMAL).map(lambda x: x[0] / x[1]), 0, 1 / math.pi),
        (product(NORMAL, uniform(1, 2)).map(lambda x: x[0] * x[1]), 0, stats.norm.pdf(0) * math.log(2)),
        (product(NORMAL, NORMAL).map(lambda x: abs(x[0] - x[1])), 0, 1 / math.sqrt(math.pi)),
        (product(UNIT, UNIT).map(lambda x: (min(x), max(x))), (0.5, 0.5), 2),
        (product(UNIT, UNIT).map(lambda x: (2 * x[0], 2 * x[1])), (0, 2), 0.25),
        (mixture([(1, UNIT), (1, uniform(1, 2))]), 1, 0.5),
        (exponential(1).map(sqrt), 0, 0),
        (NORMAL.map(exp).given(lambda x: x >= 2), 2, stats.lognorm.pdf(2, 1) / stats.lognorm.sf(2, 1)),
        (product(bernoulli(0.3), UNIT).map(lambda x: x[0] * x[1]), 0, 0.7),
        (exponential(1).map(lambda x: x - minimum(x, 1)), 0, 1 - math.exp(-1)),
        (mixture([(1, poisson(1)), (1, UNIT)]).map(lambda x: 2 * x), 2, math.exp(-1) / 2),
        (bernoulli(0.25).map(Boxed), Boxed(1), 0.25),
        (distribution_of(flips), 5, 1 / 64),
        (distribution_of(flips, NATURALS), 70, 2**-71),
    ],
)
def test_a_likelihood_is_derived(law, observation, truth):
    assert agrees(likelihood(law, observation), truth)


def test_a_parameter_passes_through_the_map():
    post = bayes(NORMAL, lambda m: normal(m, 1).map(exp), [1, 2, 4])
    assert agrees(post.mean(), math.log(8) / 4)
    folded = bayes(uniform(1, 2), lambda sd: normal(0, sd).map(abs), [0])
    assert agrees(folded.evidence(), 2 * stats.norm.pdf(0) * math.log(2))


def test_censoring_gives_an_atom_and_a_density():
    post = bayes(exponential(1), lambda rate: exponential(rate).map(lambda x: minimum(x, 3)), [1, 3, 3, 0.5])
    assert agrees(post.mean(), 3 / 8.5)
    post = bayes(NORMAL, lambda m: normal(m, 1).map(lambda x: maximum(exp(x), 1)), [1])
    assert agrees(post.mean(), -1 / math.sqrt(math.pi))
    floored = {"floored": NORMAL.map(lambda x: maximum(x, 0)), "plain": NORMAL}
    assert bayes(categorical(dict.fromkeys(floored, 1)), floored.get, [0]).probability({"floored"}).enclose(0.1).lo == 1


def test_a_late_density_is_not_taken_for_a_mass_of_zero():
    late = distribution_of(lambda tape: tape.draw(UNIT) if flips(tape) > 300 else 7)
    bounds = bayes(bernoulli(0.5), lambda k: late if k else UNIT, [0.5]).probability({1}).bounds(steps=12)
    assert F(1, 2**301 + 1) in bounds


@pytest.mark.parametrize(
    "law",
    [
        NORMAL.map(lambda x: x + sin(x)),
        distribution_of(lambda tape: flips(tape) + tape.draw(NORMAL)),
        posterior(lambda seen: bernoulli((1 + seen.sum()) / (2 + seen.size)), shortcuts=False).mass_of({1}),
    ],
)
def test_anything_else_is_refused(law):
    with pytest.raises(NoDensity, match="no likelihood"):
        likelihood(law, 0.5).enclose(width=0.1)


@pytest.mark.parametrize(
    ("law", "observation"),
    [
        (NORMAL.map(Boxed), Boxed(1)),
        (NORMAL.map(lambda x: 1 / x), 0),
        (product(NORMAL, NORMAL).map(lambda x: x[0] ** 2 + x[1] ** 2), 0),
    ],
)
def test_a_density_that_the_roots_would_miss_is_refused(law, observation):
    with pytest.raises(NoDensity, match="no likelihood"):
        likelihood(law, observation).enclose(width=0.1)
