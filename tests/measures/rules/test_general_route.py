"""With no closed form, bounds hold the truth, nest and shrink."""

from bisect import bisect_left
from fractions import Fraction
from itertools import pairwise

import mpmath
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from measures import History, bernoulli, categorical, dirac, mixture, pitman_yor, poisson
from spaces import above, below, between
from tests.measures.moments.mixtures import Mixture, mixtures
from tests.measures.rules.known_rules import (
    BASE,
    BETA_4_8_BELOW,
    POINTS,
    TEN,
    assert_near,
    chance_of,
    colours,
    exactly,
    formula_rule,
    gaussian,
    kicks,
    laplace,
    plain_rule,
    posterior_below,
    two_parameter_urn,
    urn,
)
from theorems import posterior
from tte import BudgetExhausted

counts = st.integers(0, 12)


def general(rule, data):
    return posterior(rule, data, shortcuts=False)


def fewer(share):
    return settings(max_examples=settings().max_examples // share)


def assert_closes_in(rule, prior, ones, zeros, q, width):
    assume(sum(chance_of(prior, ones, zeros)) > 0)
    least, most = (posterior_below(prior, ones, zeros, q, closed=closed) for closed in (False, True))
    cdf = general(rule, {1: ones, 0: zeros}).mass_of({1}).cdf(q)
    enclosures = [cdf.enclose(most - least + width * factor) for factor in (8, 3, 1)]
    assert all(most in enclosure for enclosure in enclosures)
    assert all(inner in outer for outer, inner in pairwise(enclosures))


@fewer(3)
@given(mixtures, counts, counts, st.fractions(0, 1, max_denominator=7))
def test_mixtures_of_betas_and_atoms_by_formula(prior, ones, zeros, q):
    assert_closes_in(formula_rule(prior), prior, ones, zeros, q, Fraction(1, 25))


@fewer(3)
@given(mixtures, counts, counts, st.fractions(0, 1, max_denominator=7))
def test_mixtures_of_betas_and_atoms_by_plain_calls(prior, ones, zeros, q):
    assert_closes_in(plain_rule(prior), prior, ones, zeros, q, Fraction(1, 8))


def test_every_summary_of_a_mass():
    theta = general(laplace, TEN).mass_of({1})
    assert BETA_4_8_BELOW in theta.cdf(0.3).enclose(1e-6)
    assert Fraction(1, 3) in theta.mean().enclose(1e-40)
    assert Fraction(2, 117) in theta.variance().enclose(1e-40)
    assert Fraction(4 * 8, 12 * 13) in theta.expectation(lambda t: t * (1 - t)).enclose(1e-30)
    assert Fraction(3, 10) in theta.quantile(BETA_4_8_BELOW).enclose(1e-2)
    assert BETA_4_8_BELOW in theta.histogram([0, 0.3, 1])[0].enclose(1e-3)


@pytest.mark.parametrize("level", [Fraction(1, 40), Fraction(2, 5), Fraction(9, 10)])
def test_quantiles_whether_or_not_a_beta_law_fits(level):
    for prior in (Mixture(betas=((3, 9),)), Mixture(betas=((2, 20), (30, 3))), Mixture(atoms=(Fraction(1, 3), 1))):
        known = general(formula_rule(prior), []).mass_of({1}).quantile(level).enclose(0.02)
        assert posterior_below(prior, 0, 0, known.lo, closed=False) <= level
        assert posterior_below(prior, 0, 0, known.hi, closed=True) >= level


def test_a_million_observations():
    ones, zeros = 300_000, 700_000
    cdf = general(laplace, [1] * ones + [0] * zeros).mass_of({1}).cdf(0.3)
    assert cdf.enclose(1e-3).lo < 0.5 < cdf.enclose(1e-3).hi + 1e-3
    exact = posterior(laplace, {1: ones, 0: zeros}).mass_of({1}).cdf(0.3)
    assert exact.enclose(1e-20) in cdf.enclose(1e-3)


def test_a_width_out_of_reach_leaves_valid_bounds():
    with pytest.raises(BudgetExhausted) as stalled:
        general(laplace, TEN).mass_of({1}).cdf(0.3).enclose(1e-200, steps=30)
    assert BETA_4_8_BELOW in stalled.value.best


def test_labels_are_lumped_on_proof_and_split_otherwise():
    def listing(seen):
        return categorical({colour: 1 + list(seen).count(colour) for colour in ("red", "green", "blue")})

    data = ["red"] * 2 + ["blue"] * 7
    assert BETA_4_8_BELOW in general(colours, data).mass_of({"red", "green"}).cdf(0.3).enclose(1e-4)
    assert BETA_4_8_BELOW in general(listing, data).mass_of({"red", "green"}).cdf(0.3).enclose(0.1)


def test_labels_that_cannot_be_lumped():
    """Two tosses of a coin with a uniform bias b at each draw, so that ν{0, 2} = 1 − 2b(1 − b)."""

    def rule(seen):
        heads, tails = 1 + seen.sum(), 1 + 2 * seen.size - seen.sum()
        return categorical({0: tails * (tails + 1), 1: 2 * heads * tails, 2: heads * (heads + 1)})

    assert Fraction(3, 5) in general(rule, []).mass_of({0, 2}).cdf(0.68).enclose(0.1)


@pytest.mark.parametrize("event", [below(3), lambda x: x < 3])
def test_equation_5_from_the_users_own_urn(event):
    truth = exactly(lambda: mpmath.betainc(mpmath.mpf(18) / 5, mpmath.mpf(22) / 5, 0, 0.5, regularized=True))
    assert_near(general(urn, POINTS).mass_of(event).cdf(0.5), truth, 1e-4)


def test_equation_5_from_an_urn_that_lists_its_history():
    def listing(seen):
        return mixture([(2, BASE), *((1, dirac(x)) for x in seen)])

    assert Fraction(3, 10) in general(listing, []).mass_of(below(5)).cdf(0.3).enclose(0.15)


def test_a_tally_sees_the_ties_among_future_observations():
    """Pitman–Yor. In the event or not, the next two draws tie with a chance that changes the third."""

    def by_tally(seen):
        entries = seen.tally()
        return mixture([(1 + len(entries) / 2, BASE), *((times - 0.5, dirac(x)) for x, times in entries)])

    exact, mine = (posterior(rule, [1, 1, 7]).mass_of(below(3)) for rule in (pitman_yor(0.5, 1, BASE), by_tally))
    assert exact.expectation(lambda t: t**3).enclose(1e-20) in mine.expectation(lambda t: t**3).enclose(1e-3)


@pytest.mark.parametrize("data", [[], [1, 5, 9]])
def test_a_rule_may_rely_on_its_list_being_in_order(data):
    """A histogram of two bins, whose rule finds its counts by bisection."""

    def by_count(seen, left=None):
        left = seen.count(below(5)) if left is None else left
        return mixture([(1 + left, BASE.given(below(5))), (1 + seen.size - left, BASE.given(above(5)))])

    def by_bisection(seen):
        return by_count(seen, bisect_left(list(seen), 5))

    for event in (above(2.5), ~between(2, 7)):
        exact, mine = (
            general(rule, data).mass_of(event).expectation(lambda t: t**4) for rule in (by_count, by_bisection)
        )
        assert exact.enclose(1e-20) in mine.enclose(1e-6)


@pytest.mark.parametrize("ask", [History.count, History.sum])
def test_a_predicate_or_an_indicator_is_as_good_as_a_region(ask):
    def rule(seen):
        left = ask(seen, lambda x: x < 5)
        return mixture([(1 + left, BASE.given(below(5))), (1 + seen.size - left, BASE.given(above(5)))])

    assert Fraction(3, 10) in general(rule, []).mass_of(below(5)).cdf(0.3).enclose(1e-3)


def test_a_rule_that_counts_in_regions_has_its_cells_split():
    """A histogram of two bins with a uniform prior, so that ν(2.5, 10) = 1 − b/2."""

    def rule(seen):
        left = seen.count(below(5))
        return mixture([(1 + left, BASE.given(below(5))), (1 + seen.size - left, BASE.given(above(5)))])

    assert Fraction(1, 2) in general(rule, []).mass_of(above(2.5)).cdf(0.75).enclose(0.1)


def test_new_and_repeated_values_are_told_apart():
    mine, ready = general(two_parameter_urn, POINTS), posterior(pitman_yor(0.5, 1, BASE), POINTS)
    for ask in (lambda post: post.mass_of(below(3)).variance(), lambda post: post.new_species(7)):
        assert ask(ready).enclose(1e-30) in ask(mine).enclose(1e-12)
    assert ready.mass_of(below(3)).cdf(0.4).enclose(1e-6) in mine.mass_of(below(3)).cdf(0.4).enclose(0.2)


@pytest.mark.parametrize(("event", "q", "width"), [({0}, 0.4, 0.02), (above(0), 0.6, 0.02), ({1, 2}, 0.5, 0.4)])
def test_counts_whose_rule_reads_their_sum(event, q, width):
    exact = posterior(kicks, [0, 2, 1]).mass_of(event).cdf(q)
    assert exact.enclose(1e-12) in general(kicks, [0, 2, 1]).mass_of(event).cdf(q).enclose(width)


def test_infinitely_many_counts_on_both_sides():
    """E ν(even) = E (1 + exp(−2λ))/2, where λ is Gamma(4, 4)."""
    mean = general(kicks, [0, 2, 1]).mass_of(lambda x: x % 2 == 0).expectation(lambda t: t * t)
    assert (1 + 2 * Fraction(4, 6) ** 4 + Fraction(4, 8) ** 4) / 4 in mean.enclose(1e-12)


def test_new_values_among_counts():
    truth = exactly(lambda: mpmath.nsum(lambda k: 1 - (1 - mpmath.exp(-1) / mpmath.factorial(k)) ** 3, [1, 60]))
    assert_near(general(lambda seen: poisson(1), [0]).new_species(3), truth, 1e-6)


def test_a_real_valued_rule_by_integration():
    exact, slow = (posterior(gaussian, [0.5, 1.5], shortcuts=on).mass_of(between(0, 9)) for on in (True, False))
    assert exact.variance().enclose(1e-12) in slow.variance().enclose(1e-5)
    assert exact.cdf(0.6).enclose(1e-12) in slow.cdf(0.6).enclose(0.8)


def test_the_rule_is_never_asked_about_an_impossible_history():
    def all_alike(seen):
        assert not (seen.count(0) > 0 and seen.count(1) > 0)
        return bernoulli(seen.count(1) / seen.size if seen else 0.25)

    assert Fraction(3, 4) in general(all_alike, []).mass_of({1}).cdf(0.5).enclose(1e-6)


def test_steps_buy_the_same_bounds_on_every_run():
    first, again = (general(laplace, TEN).mass_of({1}).cdf(0.3).bounds(steps=25) for _ in range(2))
    assert first == again
    assert first.width < 0.1
