"""A law on [0, 1] through its public answers."""

from fractions import Fraction as F
from functools import partial

import mpmath
import pytest
from flint import arb
from hypothesis import given, settings
from hypothesis import strategies as st

from measures import Measure
from measures.moments.hausdorff import UnitLaw
from spaces import REALS, Open, OpenInterval, above, below, between, exp, log, pi, sqrt
from tests.measures.moments.mixtures import Mixture, MomentsOnly, Rough, mixtures, points
from tte import BadInput, BudgetExhausted, LimitExceeded

BETA = Mixture(betas=((4, 8),))
WITH_ATOM = Mixture(betas=((4, 8),), atoms=(F(1, 2),))


def law(source):
    return Measure(UnitLaw(source))


def holds(enclosure, truth):
    """The truth is good to 40 digits."""
    return enclosure.lo - F(1, 10**40) <= F(mpmath.nstr(truth, 45)) <= enclosure.hi + F(1, 10**40)


def entropy(log, t):
    return -t * log(t) - (1 - t) * log(1 - t)


def beta_mean(function, a=4, b=8, breaks=()):
    with mpmath.workdps(50):
        weighted = mpmath.quad(lambda t: function(t) * t ** (a - 1) * (1 - t) ** (b - 1), [0, *breaks, 1])
        return weighted / mpmath.beta(a, b)


@given(mixture=mixtures, q=points, kind=st.sampled_from([lambda source: source, MomentsOnly]))
def test_the_cdf_narrows_to_within_the_atom(mixture, q, kind):
    atom = mixture.below(q, closed=True) - mixture.below(q)
    width = F(1, 20) if kind is MomentsOnly else F(1, 1000)
    assert mixture.below(q, closed=True) in law(kind(mixture)).cdf(q).enclose(atom + width)


@settings(max_examples=15)
@given(mixture=mixtures, ends=st.lists(points, min_size=2, max_size=2, unique=True).map(sorted))
def test_regions_hold_their_mass_at_every_step(mixture, ends):
    low, high = ends
    inside = mixture.below(high) - mixture.below(low, closed=True)
    point = mixture.below(low, closed=True) - mixture.below(low)
    measure = law(mixture)
    for event, truth in ((between(low, high), inside), (~between(low, high), 1 - inside), ({low}, point)):
        mass = measure.probability(event)
        assert all(truth in mass.bounds(steps=4) for _ in range(3))


def test_many_digits_of_a_concentrated_law():
    assert holds(law(Mixture(betas=((10**9, 10**9),))).cdf(0.5).enclose(1e-8), 0.5)


def test_a_far_tail_to_relative_accuracy():
    mixture = Mixture(betas=((60, 140),))
    assert 1 - mixture.below("0.6") in law(mixture).probability(above(0.6)).enclose(relative=1e-2)


def test_an_irrational_cut():
    with mpmath.workdps(50):
        truth = mpmath.betainc(4, 8, 0, 1 / mpmath.pi, regularized=True)
    assert holds(law(BETA).probability(below(1 / pi)).enclose(1e-6), truth)


def test_the_ends_of_the_interval_are_exact():
    measure = law(Mixture(atoms=(F(0), F(1, 3), F(1))))
    for event, truth in ((below(0), 0), (~above(1), 1), (above(-2), 1), (above(pi), 0)):
        enclosure = measure.probability(event).enclose(1e-30)
        assert enclosure.lo == enclosure.hi == truth


def test_a_point_mass_that_is_known_exactly():
    assert law(Mixture(atoms=(F(0),))).cdf(0).enclose(1e-30).lo == 1


def test_bins_share_their_moments():
    asked = []

    class Counted(MomentsOnly):
        def moments(self, count):
            asked.append(count)
            return self.law.moments(count)

    edges = [F(k, 50) for k in range(51)]
    for low, high, mass in zip(edges, edges[1:], law(Counted(BETA)).histogram(edges), strict=False):
        assert BETA.below(high) - BETA.below(low) in mass.enclose(0.03)
    assert sum(asked) < 4000


def test_an_atom_at_the_cut_is_named():
    with pytest.raises(BudgetExhausted, match="atom at 1/2") as stalled:
        law(WITH_ATOM).cdf(0.5).enclose(1e-3, steps=300)
    assert WITH_ATOM.below("1/2") in stalled.value.best
    assert WITH_ATOM.below("1/2", closed=True) in stalled.value.best
    assert stalled.value.best.width < 0.501


def test_an_open_set_gets_its_mass_despite_an_atom_on_its_edge():
    lower = UnitLaw(WITH_ATOM).lower_mass(Open.union(REALS, [OpenInterval(F(1, 5), F(1, 2))]), 64)
    assert 0 <= WITH_ATOM.below("1/2") - WITH_ATOM.below("1/5") - lower < 1e-3


def test_rough_moments_are_asked_again():
    measure = law(Rough(BETA))
    assert BETA.below("0.3") in measure.cdf(0.3).enclose(0.4)
    assert F(2, 117) in measure.variance().enclose(1e-20)
    with pytest.raises(BudgetExhausted, match="only 12 moments"):
        measure.cdf(0.3).enclose(0.1, steps=200)


@pytest.mark.parametrize("refusal", [None, LimitExceeded("too long")])
def test_a_source_that_declines_long_histories(refusal):
    class Short(Mixture):
        def chances(self, hits, misses, count):
            if hits + misses < 1000:
                return (yield from Mixture.chances(self, hits, misses, count))
            if refusal:
                raise refusal
            return None

    assert BETA.below("0.3") in law(Short(betas=((4, 8),))).cdf(0.3).enclose(0.008)


def test_moments_that_contradict_each_other():
    class Fickle:
        calls = 0

        def moments(self, count):
            self.calls += 1
            yield
            return [arb(1) / (1 + self.calls * k) for k in range(count + 1)]

    with pytest.raises(BadInput, match="no exchangeable sequence"):
        law(Fickle()).cdf(0.3).enclose(0.01)


def test_a_quantile():
    median = law(BETA).quantile(0.5).enclose(1e-5)
    assert BETA.below(median.lo) <= F(1, 2) <= BETA.below(median.hi)


def test_polynomials_with_any_coefficients():
    measure = law(BETA)
    assert F(2, 117) in measure.expectation(lambda t: (t - measure.mean()) ** 2).enclose(1e-100)
    with mpmath.workdps(50):
        assert holds(
            measure.expectation(lambda t: (pi * t + 1) / sqrt(4.5)).enclose(1e-30),
            (mpmath.pi / 3 + 1) / mpmath.sqrt(4.5),
        )


@pytest.mark.parametrize(
    ("function", "oracle", "breaks", "width"),
    [
        (exp, mpmath.exp, (), 1e-35),
        (lambda t: 1 / (1 + 25 * (2 * t - 1) ** 2), lambda t: 1 / (1 + 25 * (2 * t - 1) ** 2), (0.5,), 1e-15),
        (sqrt, mpmath.sqrt, (), 1e-10),
        (partial(entropy, log), partial(entropy, mpmath.log), (), 1e-6),
        (lambda t: abs(t - 0.25), lambda t: abs(t - 0.25), (0.25,), 1e-3),
        (lambda t: 3 if t > 0.375 else -1, lambda t: 3 if t > 0.375 else -1, (0.375,), 0.1),
        (lambda t: sqrt(t - 0.5) if t > 0.5 else 0, lambda t: mpmath.sqrt(max(t - 0.5, 0)), (0.5,), 1e-2),
    ],
)
def test_expectations(function, oracle, breaks, width):
    assert holds(law(MomentsOnly(BETA)).expectation(function).enclose(width), beta_mean(oracle, breaks=breaks))


@settings(max_examples=10)
@given(atoms=st.lists(points, min_size=1, max_size=2), kink=points)
def test_a_kink_on_atoms(atoms, kink):
    truth = sum(abs(atom - kink) for atom in atoms) / len(atoms)
    assert truth in law(Mixture(atoms=tuple(atoms))).expectation(lambda t: abs(t - kink)).enclose(0.2)


def test_a_singularity_that_the_law_keeps_away_from():
    with mpmath.workdps(50):
        truth = mpmath.beta(2000.5, 1000) / mpmath.beta(2000, 1000)
    assert holds(law(Mixture(betas=((2000, 1000),))).expectation(sqrt).enclose(1e-30), truth)


def test_expectations_from_rough_moments():
    assert holds(law(Rough(BETA)).expectation(exp).enclose(1e-6), beta_mean(mpmath.exp))
    assert holds(law(Rough(BETA)).expectation(sqrt).enclose(0.25), beta_mean(mpmath.sqrt))


def test_an_unbounded_function_says_so():
    with pytest.raises(BudgetExhausted, match="tail bound"):
        law(BETA).expectation(log).enclose(0.1)


def test_a_predicate():
    assert 1 - BETA.below("0.3") in law(BETA).probability(lambda t: t * t > 0.09).enclose(1e-4)


def test_both_ends_of_a_region_narrow_together():
    bounds = law(MomentsOnly(BETA)).probability(between(0.2, 0.5))
    with pytest.raises(BudgetExhausted) as spent:
        bounds.enclose(1e-9, steps=25)
    assert BETA.below("0.5") - BETA.below("0.2") in spent.value.best
    assert spent.value.best.width < 0.2


def test_a_width_out_of_reach_ends_at_the_limit_on_moments(monkeypatch):
    monkeypatch.setattr("measures.moments.distribution.MOST_MOMENTS", 128)
    with pytest.raises(BudgetExhausted, match="at most 128") as spent:
        law(MomentsOnly(BETA)).cdf(0.3).enclose(1e-9, seconds=10**6)
    assert BETA.below("0.3") in spent.value.best
    assert spent.value.best.width < 0.07
