from flint import fmpq

from spaces import exp, log1p, sqrt
from spaces.exact.number import substitute, variable
from spaces.symbolic.logarithms import log_terms, multiplicands, summands, weighted_sum


def test_shared_nodes_are_opened_once():
    x = power = total = variable()
    for _ in range(200):
        power, total = power * power, total + total
    assert [(base is x, exponent) for base, exponent, _ in multiplicands(power)] == [(True, 2**200)]
    assert [(term is x, weight) for term, weight in summands(total)] == [(True, 2**200)]


def test_like_logarithms_merge():
    t = variable()
    likelihood = 5 * t**300 * (1 - t) ** 7 / sqrt(t) * exp(3 * log1p(-t))
    terms = log_terms(likelihood)
    assert sorted(weight for term, weight in terms if term.has_variables) == [10, fmpq(599, 2)]
    (ratio,) = substitute([exp(weighted_sum(terms)) / likelihood], [(t, 1 / sqrt(3))])
    assert 1 in ratio.enclose(1e-30)
