"""Rules and functions that go wrong only where a quick look would miss it."""

from fractions import Fraction as F

import pytest

from measures import NotExchangeable, bernoulli
from spaces import log, sqrt
from tests.measures.rules.known_rules import TEN, laplace
from theorems import posterior
from tte import DomainError


def theta_under(rule):
    return posterior(rule, TEN, shortcuts=False).mass_of({1})


def test_a_rule_that_changes_its_prior_between_two_windows():
    def rule(seen):
        hits, size = seen.count(1), seen.size
        shape = 3 if size > 600 and 3 * hits < size else 1
        return bernoulli((shape + hits) / (2 * shape + size))

    with pytest.raises(NotExchangeable):
        theta_under(rule).cdf(0.3).enclose(1e-6)


def test_a_rule_that_is_slightly_wrong_at_some_counts():
    def rule(seen):
        hits, size = int(seen.count(1)), len(seen)
        is_off = hits % 97 == 50 and size > 3 * hits
        return bernoulli(F(1 + hits, 2 + size) * (1 - F(is_off, 10**12)))

    with pytest.raises(NotExchangeable):
        theta_under(rule).cdf(0.3).enclose(1e-6)


def test_a_branch_that_is_nowhere_defined_is_not_passed_over():
    with pytest.raises(DomainError):
        theta_under(laplace).expectation(lambda t: log(t - 2) if t > 0.3 else 0).enclose(0.01)


def test_a_branch_need_be_defined_only_where_it_is_taken():
    found = theta_under(laplace).expectation(lambda t: sqrt(t - 0.3) ** 2 if t > 0.3 else 0).enclose(0.01)
    assert theta_under(laplace).expectation(lambda t: (abs(t - 0.3) + t - 0.3) / 2).enclose(1e-4).lo in found
