"""The Pitman–Yor urn, species sampling and Pólya trees, against exact rationals and against each other."""

import math
from contextlib import suppress
from fractions import Fraction as F

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from measures import (
    NotExchangeable,
    bernoulli,
    dirac,
    mixture,
    normal,
    pitman_yor,
    polya_tree,
    species_sampling,
    uniform,
)
from spaces import above, below, between, sqrt
from tests.measures.moments.mixtures import Mixture
from theorems import posterior
from tte import BadInput, BudgetExhausted

UNIT = uniform(0, 1)
DATA = [F(1, 10), F(1, 10), F(1, 4), F(3, 5), F(3, 5), F(3, 5), F(9, 10)]

tenths = st.integers(0, 10).map(lambda k: F(k, 10))
samples = st.lists(tenths, max_size=6)


def as_weights(discount, concentration):
    """`int` hides from the proof route that these weights are linear."""
    return species_sampling(lambda count: count - discount, lambda _, k: concentration + discount * int(k), UNIT)


def run_below(cut, discount, concentration, data, draws):
    """The chance that so many draws from the urn all fall below the cut, by following every path."""

    def chance(counts, size, species, left):
        if not left:
            return 1
        total = concentration + size
        fresh = (concentration + discount * species) / total if size else 1
        result = fresh * cut * chance([*counts, 1], size + 1, species + 1, left - 1)
        for index, count in enumerate(counts):
            more = [*counts[:index], count + 1, *counts[index + 1 :]]
            result += (count - discount) / total * chance(more, size + 1, species, left - 1)
        return result

    return chance([data.count(value) for value in set(data) if value < cut], len(data), len(set(data)), draws)


@pytest.mark.parametrize("rule", [lambda d, c: pitman_yor(d, c, UNIT), as_weights])
@settings(max_examples=8)
@given(discount=tenths.filter(lambda d: d < 1), excess=tenths.filter(bool), data=samples, cut=tenths)
def test_moments_are_the_chances_of_runs(rule, discount, excess, data, cut):
    concentration = excess - discount
    theta = posterior(rule(discount, concentration), data).mass_of(below(cut))
    assert run_below(cut, discount, concentration, data, 4) in theta.expectation(lambda t: t**4).enclose(1e-30)


@pytest.mark.parametrize("shape", [1, 2, 40])
@pytest.mark.parametrize("q", [F(0), F(1, 1000), F(9, 20), F(1)])
def test_discount_one_half_splits_evenly_by_a_beta_law(shape, q):
    theta = posterior(pitman_yor(0.5, shape - 0.5, UNIT), []).mass_of(below(0.5))
    assert Mixture(betas=((shape, shape),)).below(q) in theta.cdf(q).enclose(1e-25)


def test_concentration_zero_gives_the_arcsine_law():
    assert F(1, 3) in posterior(pitman_yor(0.5, 0, UNIT), []).mass_of(below(0.5)).cdf(0.25).enclose(0.02)


def test_the_transform_agrees_with_the_moments():
    ready, own = (posterior(rule, DATA) for rule in (pitman_yor(0.3, 2, UNIT), as_weights(F(3, 10), 2)))
    for question in (lambda post: post.mass_of(between(0.2, 0.7)), lambda post: post.unseen_mass()):
        assert question(ready).cdf(0.35).enclose(1e-20) in question(own).cdf(0.35).enclose(0.05)


def test_the_mass_of_a_value_seen_is_beta():
    theta = posterior(pitman_yor(0.5, 2.5, UNIT), [0.1, 0.1, 0.2, 0.2, 0.2, 0.7]).mass_of({0.1, 0.2})
    assert theta.mean().enclose(1e-30).lo == F(4) / F(17, 2)


@pytest.mark.parametrize("data", [[], DATA])
@pytest.mark.parametrize("draws", [0, 1, 2, 30])
@pytest.mark.parametrize(("discount", "concentration"), [(F(1, 2), 0), (F(0), 3), (F(2, 3), F(-1, 2))])
def test_the_expected_number_of_new_species(data, draws, discount, concentration):
    species = F(len(set(data)))
    for size in range(len(data), len(data) + draws):
        species += (concentration + discount * species) / (concentration + size) if size else 1
    for rule in (pitman_yor(discount, concentration, UNIT), as_weights(discount, concentration)):
        assert species - len(set(data)) in posterior(rule, data).new_species(draws).enclose(1e-25)


@pytest.mark.parametrize("discount", [F(0), F(3, 10)])
def test_linear_weights_are_proved_to_be_an_urn(discount):
    own = posterior(species_sampling(lambda m: 5 * (m - discount), lambda _, k: 10 + 5 * discount * k, UNIT), DATA)
    ready = posterior(pitman_yor(discount, 2, UNIT), DATA)
    assert own.exchangeability == "proved"
    found, truth = (post.mass_of(below(0.3)).cdf(0.35).enclose(1e-20) for post in (own, ready))
    assert abs(found.lo - truth.lo) <= 1e-20


def test_an_urn_whose_transform_would_take_too_long_still_gets_bounds():
    theta = posterior(pitman_yor(0.5, 1e-9, UNIT), []).mass_of(below(0.5))
    assert abs(theta.cdf(0.25).enclose(0.02).lo - F(1, 3)) < 0.021


def test_finitely_many_species():
    rule = species_sampling(lambda count: count + 1, lambda _, species: 4 - species, UNIT)
    unseen = posterior(rule, [0.1, 0.1, 0.5]).unseen_mass()
    assert Mixture(betas=((2, 5),)).below("0.3") in unseen.cdf(0.3).enclose(0.05)
    with pytest.raises(BadInput, match="at most 4"):
        posterior(rule, [0.1, 0.2, 0.3, 0.4, 0.5])


def test_gnedins_weights_are_exchangeable():
    """A random finite number of species: no urn of Pitman and Yor."""
    rule = species_sampling(lambda count: count + 1, lambda n, k: k * (k - 0.5) / (n - k + 0.5), UNIT)
    n, k = len(DATA), len(set(DATA))
    assert k * (k - F(1, 2)) / (n * (n + F(1, 2))) in posterior(rule, DATA).unseen_mass().mean().enclose(1e-20)
    assert posterior(rule, DATA).unseen_mass().cdf(0.3).enclose(0.1).width <= 0.1


@pytest.mark.parametrize(
    ("known", "fresh"),
    [
        (lambda count: count**2, lambda n, k: 1),
        (lambda count: count, lambda n, k: 1 + k),
        (lambda count: count, lambda n, k: 0 if n == 30 else 1),
        (lambda count: count if count < 60 else 2 * count, lambda n, k: 1),
        (lambda count: count - 0.5, lambda n, k: 1 + k / 2 if k < 40 else 5),
    ],
)
def test_weights_that_are_not_exchangeable(known, fresh):
    with pytest.raises(NotExchangeable):
        posterior(species_sampling(known, fresh, UNIT), DATA).mass_of(below(0.5)).cdf(0.5).enclose(0.03)


def test_the_urn_predicts_and_samples():
    rule = pitman_yor(0.5, 1, UNIT)
    assert F(1, 2) * 3 / 8 + F(2, 8) in rule(DATA).probability(below(0.5)).enclose(1e-30)
    drawn = posterior(rule, DATA).sample(seed=1)
    assert 0 < drawn.probability(below(0.5)).enclose(0.2).lo < 1


@settings(max_examples=8)
@given(data=samples, ends=st.lists(tenths, min_size=2, max_size=2, unique=True).map(sorted), closed=st.booleans())
def test_a_tree_whose_strength_halves_is_a_dirichlet_process(data, ends, closed):
    """Its posterior has atoms at the data, so bounds may stall if those lie on an end. They must hold even so."""
    low, high = ends
    event = ~below(low) & ~above(high) if closed else between(low, high)
    inside = 10 * (high - low) + sum(map(event, data))
    second = inside * (inside + 1) / ((10 + len(data)) * (11 + len(data)))
    theta = posterior(polya_tree(UNIT, lambda level: 10 / 2**level), data).mass_of(event)
    square = theta.expectation(lambda t: t * t)
    assert second in (square.bounds(steps=30) if set(data) & set(ends) else square.enclose(1e-20))


@pytest.mark.parametrize(
    ("event", "shapes", "width"),
    [(below(0.3), (6, 11), 1e-5), (above(0.3), (11, 6), 1e-4), (between(0.3, 0.8), (8, 9), 0.05)],
)
def test_the_cdf_under_a_tree(event, shapes, width):
    theta = posterior(polya_tree(UNIT, lambda level: 10 / 2**level), DATA).mass_of(event)
    assert Mixture(betas=(shapes,)).below("0.45") in theta.cdf(0.45).enclose(width)


@pytest.mark.parametrize(
    ("event", "shapes", "width"),
    [(below(0.3), (6, 11), 0.01), (above(0.7), (4, 13), 0.02), (between(0.3, 0.8), (8, 9), 0.05)],
)
def test_quantiles_under_a_tree(event, shapes, width):
    theta = posterior(polya_tree(UNIT, lambda level: 10 / 2**level), DATA).mass_of(event)
    for level in (F(1, 40), F(9, 10)):
        found = theta.quantile(level).enclose(width)
        assert Mixture(betas=(shapes,)).below(found.lo) <= level <= Mixture(betas=(shapes,)).below(found.hi)


@pytest.mark.parametrize("lead", [24, 28])
def test_a_paused_quantile_does_not_spoil_the_grids_of_another(lead):
    theta = posterior(polya_tree(UNIT, lambda level: level**2), [0.1, 0.7, 0.8]).mass_of(below(0.5))
    slow, quick = theta.quantile(0.1), theta.quantile(0.9)
    for quantile, steps in ((slow, 1), (quick, lead), (slow, 1)):
        with suppress(BudgetExhausted):
            quantile.enclose(1e-3, steps=steps)
    found, truth = quick.enclose(1e-3), Mixture(betas=((2, 3),))
    assert truth.below(found.lo) <= F(9, 10) <= truth.below(found.hi)


def test_a_tree_over_a_normal_base():
    rule = polya_tree(normal(0, 1), lambda level: level**2)
    theta = posterior(rule, [-1.5, -0.2, 0.3, 0, 2.5]).mass_of(below(0))
    assert F(3, 7) in theta.mean().enclose(1e-30)
    assert Mixture(betas=((3, 4),)).below("0.3") in theta.cdf(0.3).enclose(0.02)
    assert (1 + math.erf(1)) / 2 == pytest.approx(float(rule([]).cdf(sqrt(2)).enclose(1e-15).lo), abs=1e-14)


def test_a_tree_samples_near_its_data():
    predictive = polya_tree(UNIT, lambda level: level**2)({0.3: 10_000})
    assert all(abs(predictive.sample(seed) - 0.3) < 0.01 for seed in range(3))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: pitman_yor(1, 1, UNIT), "discount must be below 1, not 1"),
        (lambda: pitman_yor(-0.25, 1, UNIT), "discount must be at least 0, not -1/4"),
        (lambda: pitman_yor(0.5, -0.5, UNIT), "concentration.*-1/2"),
        (lambda: pitman_yor(0.5, 1, bernoulli(0.5)), "no atoms"),
        (lambda: pitman_yor(0.5, 1, mixture([(1, UNIT), (1, dirac(0.5))])), "no atoms"),
        (lambda: pitman_yor(0.5, 1, "uniform"), "must be a measure"),
        (lambda: species_sampling(lambda count: count, 1, UNIT), "must be a function"),
        (lambda: species_sampling(lambda count: count - 2, lambda n, k: 1, UNIT)([0.5]), r"known\(1\).*-1"),
        (lambda: polya_tree(UNIT, 2), "must be a function"),
        (
            lambda: polya_tree(UNIT, lambda level: 3 - level)([]).cdf(0.3).enclose(1e-6),
            "at level .* positive",
        ),
        (lambda: posterior(pitman_yor(0.5, 1, UNIT), [0.5, 1.25]), "1.25"),
        (lambda: posterior(as_weights(0.5, 1), [0.5, -3]), "-3"),
        (lambda: posterior(polya_tree(UNIT, lambda level: 1), [0.5, "red"]), "red"),
    ],
)
def test_bad_input_names_its_cause(make, message):
    with pytest.raises(BadInput, match=message):
        make()
