"""Rules whose posteriors are known by other means."""

import math
from fractions import Fraction

import mpmath

from measures import bernoulli, categorical, mixture, negative_binomial, normal, uniform
from spaces import exp, log_gamma, real, sqrt

TEN = [1, 0, 0, 1, 0, 0, 0, 1, 0, 0]
BETA_4_8_BELOW = Fraction("0.4304376612")  # at 0.3, exactly
BASE = uniform(0, 10)
POINTS = [1, 2.5, 2.5, 3, 7, 9.25]


def laplace(seen):
    return bernoulli((1 + seen.count(1)) / (2 + seen.size))


def urn(seen):
    return mixture([(2, BASE), (seen.size, seen.empirical())])


def two_parameter_urn(seen):
    firsts, repeats = seen.distinct(), seen.repeats()
    return mixture(
        [(1 + firsts.size / 2, BASE), (firsts.size / 2, firsts.empirical()), (repeats.size, repeats.empirical())]
    )


def gaussian(seen):
    k = seen.size + 1
    return normal(seen.sum() / k, sqrt(1 + 1 / k))


def kicks(seen):
    return negative_binomial(1 + seen.sum(), (1 + seen.size) / (2 + seen.size))


def colours(seen):
    return categorical({colour: 1 + seen.count(colour) for colour in ("red", "green", "blue")})


def beta_function(a, b):
    return Fraction(1, (a + b - 1) * math.comb(a + b - 2, a - 1))


def chance_of(prior, ones, zeros):
    """Of one sequence, for each component of a mixture of Betas and atoms."""
    betas = [beta_function(a + ones, b + zeros) / beta_function(a, b) for a, b in prior.betas]
    return betas + [Fraction(atom) ** ones * Fraction(1 - atom) ** zeros for atom in prior.atoms]


def plain_rule(prior):
    """It looks inside its counts, so it cannot be traced."""

    def rule(seen):
        ones = int(seen.count(1))
        zeros = len(seen) - ones
        return bernoulli(sum(chance_of(prior, ones + 1, zeros)) / sum(chance_of(prior, ones, zeros)))

    return rule


def formula_rule(prior):
    def log_beta(a, b):
        return log_gamma(a) + log_gamma(b) - log_gamma(a + b)

    def rule(seen):
        ones, zeros = seen.count(1), seen.count(0)
        parts = [
            (exp(log_beta(a + ones, b + zeros) - log_beta(a, b)), (a + ones) / (a + b + seen.size))
            for a, b in prior.betas
        ]
        parts += [(real(atom) ** ones * real(1 - atom) ** zeros, atom) for atom in prior.atoms]
        return mixture([(weight, bernoulli(p)) for weight, p in parts])

    return rule


def posterior_below(prior, ones, zeros, q, *, closed):
    kinds = [type(prior)(betas=((a + ones, b + zeros),)) for a, b in prior.betas]
    kinds += [type(prior)(atoms=(atom,)) for atom in prior.atoms]
    weights = chance_of(prior, ones, zeros)
    return sum(weight * kind.below(q, closed=closed) for weight, kind in zip(weights, kinds, strict=True)) / sum(
        weights
    )


def exactly(compute):
    """A value from mpmath, good to about 50 digits."""
    with mpmath.workdps(60):
        return Fraction(mpmath.nstr(compute(), 55))


def assert_near(number, truth, width):
    enclosure, slack = number.enclose(width), Fraction(1, 10**45)
    assert enclosure.width <= Fraction(str(width))
    assert enclosure.lo - slack <= truth <= enclosure.hi + slack
