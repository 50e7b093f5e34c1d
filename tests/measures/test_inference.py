"""Models that draw and observe on one tape, against closed forms and mpmath."""

import math
from fractions import Fraction as F

import mpmath as mp
import numpy as np
import pandas as pd
import pytest

from measures import (
    bernoulli,
    beta,
    binomial,
    cauchy,
    dirichlet,
    exponential,
    flat,
    gamma,
    half_normal,
    infer,
    lognormal,
    multinomial,
    normal,
    poisson,
    product,
    student_t,
    uniform,
    weibull,
)
from spaces import above, below, between, log, sigmoid
from tests.measures.distributions.oracle import check
from tests.measures.references import agrees
from theorems import distribution_of
from tte import BadInput, BudgetExhausted


def given_data(prior, law, data, size=None):
    def model(tape):
        x = tape.draw(prior, size=size)
        tape.observe(law(x), data)
        return x

    return infer(model)


def with_factor(prior, log_weight):
    def model(tape):
        tape.factor(log_weight(x := tape.draw(prior)))
        return x

    return infer(model)


def mean_under(density, points):
    with mp.workdps(25):
        return mp.quad(lambda x: x * density(x), points) / mp.quad(density, points)


@pytest.mark.parametrize(
    "data",
    [
        [1, 0, 2, 5],
        (1, 0, 2, 5),
        np.array([1, 0, 2, 5]),
        np.array([[1.0, 0], [2, 5]]),
        np.ma.array([1, 0, 2, 5]),
        pd.Series([1, 0, 2, 5], index=[9, 3, 4, 1]),
        pd.DataFrame({"a": [1, 0], "b": [2, 5]}),
    ],
    ids=lambda data: type(data).__name__,
)
def test_data_may_come_in_any_container(data):
    post = given_data(gamma(2, 1), poisson, data)
    check(post.mean(), 2)
    check(post.sd(), lambda: mp.sqrt(10) / 5)
    check(post.evidence(), F(math.factorial(9), 5**10 * 2 * 120))


def test_one_value_or_none():
    check(given_data(beta(1, 1), bernoulli, 1).mean(), F(2, 3))
    check(given_data(beta(1, 1), bernoulli, []).evidence(), 1)


def test_the_data_broadcast_against_the_parameters():
    post = given_data(normal(0, 1), lambda x: normal(x, [1, 2]), [[1, 4], [2, 6], [3, 0]], size=2)
    check(post[0].mean(), F(6, 4))
    check(post[1].mean(), F(10, 7))


def test_series_are_matched_by_position():
    exposure, counts = pd.Series([1, 3], index=[1, 0]), pd.Series([4, 0], index=[0, 1])
    check(given_data(gamma(1, 1), lambda rates: poisson(rates * exposure), counts, size=2)[0].mean(), F(5, 2))


def test_under_a_law_of_tuples_each_row_is_one_observation():
    post = given_data(beta(1, 1), lambda p: product(bernoulli(p), bernoulli(1 - p)), np.array([[1, 0], [1, 1]]))
    check(post.mean(), F(4, 6))


@pytest.mark.parametrize(
    ("prior", "law", "data", "mean"),
    [
        (gamma(2, 1), exponential, [1, above(2), above(3)], F(3, 7)),
        (gamma(2, 1), exponential, below(1), F(7, 3)),
        (gamma(2, 1), exponential, between(1, 2), 2 * (F(1, 8) - F(1, 27)) / (F(1, 4) - F(1, 9))),
        (beta(1, 1), lambda p: binomial(2, p), {1, 2}, F(5, 8)),
        (beta(1, 1), lambda p: binomial(2, p), lambda k: k < 2, F(3, 8)),
    ],
)
def test_an_event_is_observed_by_its_probability(prior, law, data, mean):
    check(given_data(prior, law, data).mean(), mean, 1e-9)


def test_censored_times_with_an_unknown_shape():
    post = given_data(uniform(1, 3), lambda shape: weibull(shape, 2), [1, 3, above(4)])
    truth = mean_under(lambda k: k**2 * 0.75**k * mp.exp(-(0.5**k) - 1.5**k - 2**k), [1, 3])
    assert agrees(post.mean(), truth)


def test_a_logistic_regression():
    x, y = np.array([-2, -1, 1, 3]), [0, 1, 0, 1]
    post = given_data(normal(0, 2), lambda slope: bernoulli(sigmoid(slope * x)), y)
    truth = mean_under(lambda b: mp.npdf(b, 0, 2) * mp.fprod(mp.sigmoid(b * s) for s in (2, -1, -1, 3)), [-30, 0, 30])
    assert agrees(post.mean(), truth)


def test_a_factor_is_a_log_weight():
    tilted = with_factor(normal(0, 1), lambda x: 3 * x)
    check(tilted.mean(), 3)
    check(tilted.evidence(), lambda: mp.exp(4.5))
    check(with_factor(uniform(0, 1), lambda p: [2 * log(p), log(1 - p)]).mean(), F(3, 5), 1e-9)
    check(with_factor(uniform(0, 1), lambda p: -math.inf if p < 0.5 else 0).mean(), F(3, 4))


def test_the_evidence_counts_what_is_required():
    def model(tape):
        p = tape.draw(uniform(0, 1))
        tape.require(p > 0.5)
        tape.observe(bernoulli(p), 1)
        return p

    check(infer(model).evidence(), F(3, 8))
    check(infer(model).mean(), F(7, 9))


def test_a_discrete_choice_between_models():
    def model(tape):
        is_fair = tape.bit()
        tape.observe(bernoulli(0.5 if is_fair else tape.draw(beta(1, 1))), [1, 1, 1])
        return is_fair

    check(infer(model).probability({1}), F(1, 3))


def test_a_late_run_may_outweigh_all_the_others():
    def model(tape):
        count = next((k for k in range(40) if tape.bit()), 40)
        tape.factor(log(2**40) if count == 40 else 0)
        return count

    check(infer(model).probability({40}), 1 / (2 - F(1, 2**40)), 1e-3)


def test_results_may_be_dicts_tuples_and_arrays():
    def model(tape):
        grid = tape.draw(normal([0, 10, 20], 1), size=(2, 3))
        tape.observe(normal(grid[1], 1), [2, 2, 2])
        return {"grid": grid, "pair": (grid[0, 0], [grid.sum()])}

    post = infer(model)
    check(post["grid"][0, 2].mean(), 20)
    check(post["grid"][1][-1].mean(), 11)
    check(post["grid"][:, 1].expectation(np.sum), 16)
    check(post["pair"][0].sd(), 1)
    check(post["pair"][1][0].variance(), F(9, 2))
    check(post["grid"][1, 0].quantile(0.9), lambda: 1 + mp.erfinv(mp.mpf(4) / 5), 1e-9)


def test_a_query_cannot_change_the_result_for_the_next():
    def spoil(values):
        values[0] = 7
        return values[0]

    post = given_data(normal(0, 1), lambda x: normal(x, 1), [2, 4], size=2)
    check(post.expectation(spoil), 7)
    check(post[0].mean(), 1)


def test_an_sd_far_below_the_mean_keeps_its_digits():
    post = given_data(uniform(10**9, 10**9 + 1), lambda x: cauchy(x, 1), 10**9)
    check(post.sd(), lambda: mp.sqrt(4 / mp.pi - 1 - (2 * mp.log(2) / mp.pi) ** 2), 1e-8)


def test_explain_says_what_went_and_what_is_left():
    def model(tape):
        scale, chance = tape.draw(half_normal(1)), tape.draw(beta(1, 1))
        tape.observe(normal(tape.draw(normal(0, scale), size=3), 1), [1, 2, 3])
        tape.observe(bernoulli(chance), 1)
        return tape.draw(gamma(2, 1))

    text = infer(model).explain()
    assert all(part in text for part in ("3 as a Gaussian block", "1 by a conjugate beta", "1 dimension left"))
    assert "none eliminated" in given_data(normal(0, 1), lambda x: cauchy(x, 1), 1).explain()


@pytest.mark.parametrize(
    ("prior", "law", "data", "mean", "variance"),
    [
        (flat(), lambda m: normal(m, 2), [1, 2, 6], 3, F(4, 3)),
        (flat(-math.inf, math.inf), lambda m: normal(m, 2), 10**6, 10**6, 4),
        (flat(low=0), poisson, [1, 2], 2, 1),
        (flat().given(above(0)), poisson, [1, 2], 2, 1),
        (flat(high=1), lambda x: poisson(1 - x), [1, 2], -1, 1),
        (flat(0, 1), bernoulli, [1], F(2, 3), F(1, 18)),
    ],
)
def test_a_flat_prior_leaves_the_likelihood(prior, law, data, mean, variance):
    post = given_data(prior, law, data)
    check(post.mean(), mean, 1e-9)
    check(post.variance(), variance, 1e-9)


def test_a_flat_prior_with_no_closed_form():
    post = with_factor(flat(), lambda x: -(x**4))
    check(post.variance(), lambda: mp.gamma(0.75) / mp.gamma(0.25), 1e-9)


def test_an_improper_posterior_that_is_not_proved_so_gets_no_bounds():
    bounds = given_data(flat(), lambda x: bernoulli(sigmoid(x)), 1).cdf(0).bounds(steps=30)
    assert (bounds.lo, bounds.hi) == (0, 1)


def test_a_truncation_at_a_random_point_is_normalised_there():
    def model(tape):
        low = tape.draw(uniform(0, 1))
        x = tape.draw(exponential(1).given(above(low)))
        tape.observe(poisson(x), 0)
        return low, x

    post = infer(model)
    check(post.evidence(), lambda: (1 - 1 / mp.e) / 2, 1e-8)
    check(post[0].mean(), lambda: 1 - 1 / (mp.e - 1), 1e-8)
    check(post[1].mean(), lambda: 1.5 - 1 / (mp.e - 1), 1e-8)


def test_data_from_a_law_that_is_truncated_at_a_random_point():
    post = given_data(uniform(0, 2), lambda low: normal(0, 1).given(above(low)), [1, 3])
    assert agrees(post.mean(), mean_under(lambda low: mp.ncdf(-low) ** -2, [0, 1]))


N = normal(0, 1)
AGE, DESIGN = np.array([1, 2, np.nan]), np.array([[1, 2], [np.nan, 1]])
TABLE, COLLINEAR = pd.DataFrame({"age": AGE}), np.array([[1, 2], [2, 4], [3, 6]])


def around(mean):
    return normal(mean, 1)


def observes_inside(tape):
    return tape.draw(distribution_of(lambda inner: tape.observe(N, 1)))


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: given_data(N, around, [1, 2], size=3)[0], r"`observe` do not broadcast: \(3,\) and \(2,\)"),
        (lambda: given_data(N, around, [1, 2], size=(2, 1))[0, 0], r"\(2, 1\).*\(2,\).*many times"),
        (lambda: given_data(around([1, 2]), around, 1, size=3)[0], r"`size` do not broadcast: \(2,\) and \(3,\)"),
        (lambda: given_data(N, around, 1, size=-2), "size must be a whole number.*-2"),
        (lambda: given_data(N, around, [1, np.nan]), r"missing value.*\[1\] in `observe`"),
        (lambda: given_data(N, around, pd.Series([1, 2, None])), r"missing value.*\[2\] in `observe`"),
        (lambda: given_data(N, around, np.ma.array([1, 2], mask=[1, 0])), r"missing value.*\[0\] in `observe`"),
        (lambda: given_data(N, around, [[1, 2], [np.inf, 3]]), r"finite.*\[1, 0\] in `observe`"),
        (lambda: given_data(N, lambda b: around(b * AGE), [1, 2, 3]), r"AGE\[2\] is nan"),
        (lambda: given_data(N, lambda b: around(b * TABLE["age"]), [1, 2, 3]), r"TABLE\['age'\]\[2\] is nan"),
        (lambda: given_data(N, lambda b: around(DESIGN @ b), [1, 2], size=2)[0], r"DESIGN\[1, 0\] is nan"),
        (lambda: given_data(gamma(2, 1), poisson, [1, -2]), r"rules out the observation -2 at \[1\]"),
        (lambda: given_data(beta(2, 1), lambda p: binomial(3, p), [4, 1]), r"observation 4 at \[0\]"),
        (lambda: given_data(N, lambda mu: lognormal(mu, 1), [1, 2, 0]), r"observation 0 at \[2\]"),
        (lambda: given_data(N, around, {1: 2}), "not a mapping"),
        (lambda: given_data(N, lambda x: 1, N), "a measure and then the data"),
        (lambda: given_data(bernoulli(0.5), lambda k: N if k else poisson(1), 1), "mass on some runs"),
        (lambda: with_factor(N, lambda x: math.nan), "finite number, not NaN"),
        (lambda: distribution_of(lambda tape: tape.observe(N, 1)), "sampler's tape cannot `observe`.*`infer`"),
        (lambda: distribution_of(lambda tape: tape.factor(1)), "sampler's tape cannot.*`factor`.*`infer`"),
        (lambda: infer(observes_inside), "not in an inner sampler"),
        (lambda: infer(N), "a model is a function of a tape"),
        (lambda: infer(lambda tape: {"a": tape.draw(N)})["b"], r"keys \['a'\].*no item 'b'"),
        (lambda: infer(lambda tape: tape.draw(N, size=2))[2], r"shape \(2,\).*no item 2"),
        (flat, "improper prior.*`infer`"),
        (lambda: flat(2, 1), "must be positive, not -1"),
        (lambda: distribution_of(lambda tape: tape.draw(flat())), "improper prior.*`infer`"),
        (lambda: infer(lambda tape: tape.draw(flat())), "posterior is improper: nothing that is observed"),
        (lambda: given_data(flat(), lambda b: around(COLLINEAR @ b), [1, 2, 2], size=2)[0], "improper.*collinear"),
    ],
)
def test_bad_input_names_its_cause_and_its_place(build, cause):
    with pytest.raises(BadInput, match=cause):
        build().mean().enclose(1e-3)


def test_an_improper_prior_has_no_samples_and_no_evidence():
    with pytest.raises(BadInput, match="improper prior, so it has no samples"):
        flat().sample(seed=1)
    with pytest.raises(BadInput, match="evidence has no meaning"):
        given_data(flat(), around, 1).evidence().enclose(1e-3)


@pytest.mark.parametrize(
    "f", [lambda u, g, z: g / u - 1 / u, lambda u, g, z: z**2 / u - 1 / u, lambda u, g, z: (g - 1 + u) / u]
)
def test_a_mean_that_does_not_exist_is_not_lost_in_moments_that_cancel(f):
    def model(tape):
        return f(tape.draw(uniform(0, 1)), tape.draw(exponential(1)), tape.draw(normal(0, 1)))

    with pytest.raises(BudgetExhausted, match="may not exist"):
        infer(model).mean().enclose(1e6, seconds=1)


def test_a_lognormal_scale_in_a_gaussian_block():
    def model(tape):
        sigma, a = tape.draw(lognormal(0, 1)), tape.draw(normal(0, 1))
        tape.observe(normal(a, sigma), [1, 2, 0])
        return a

    def weight(z):
        v = mp.exp(2 * z)
        return mp.exp(-(z**2) / 2 - 1 / v - 1.5 / (v + 3)) / v / mp.sqrt(v + 3)

    with mp.workdps(30):
        cuts = mp.linspace(-5, 12, 18)
        truth = mp.quad(lambda z: weight(z) * 3 / (3 + mp.exp(2 * z)), cuts) / mp.quad(weight, cuts)
        assert agrees(infer(model).mean(), truth)


def test_the_raw_draw_of_a_model_that_is_not_centred():
    def model(tape):
        tau, z = tape.draw(exponential(1)), tape.draw(normal(0, 1), size=2)
        tape.observe(normal(tau * z, 1), [2, -1])
        return z[0]

    def weight(tau):
        return mp.exp(-tau - 2.5 / (1 + tau**2)) / (1 + tau**2)

    with mp.workdps(30):
        cuts = [0, 1, 4, mp.inf]
        truth = mp.quad(lambda tau: weight(tau) * 2 * tau / (1 + tau**2), cuts) / mp.quad(weight, cuts)
        assert agrees(infer(model).mean(), truth, 1e-8)


def test_a_weibull_of_unknown_shape():
    def weight(k):
        return k**3 * mp.exp(-k) * mp.mpf(3) ** k / 4**k * mp.exp(-(0.5**k) - 1.5**k - 2**k)

    with mp.workdps(30):
        cuts = mp.linspace(0, 8, 9)
        truth = mp.quad(lambda k: k * weight(k), cuts) / mp.quad(weight, cuts)
        assert agrees(given_data(gamma(2, 1), lambda k: weibull(k, 2), [1, 3, above(4)]).mean(), truth)


def test_log_odds_under_a_flat_prior():
    assert agrees(given_data(flat(), lambda x: bernoulli(sigmoid(x)), [1, 0, 1]).mean(), 1)  # ψ(2) - ψ(1)


def test_counts_from_a_dirichlet_leave_no_dimension():
    post = given_data(dirichlet([1, 2, 3, 4, 5]), lambda x: multinomial(10, x), [3, 1, 2, 0, 4])
    assert "0 dimensions" in post.explain()
    assert agrees(post[4].mean(), F(9, 25), 1e-20)


def test_a_mass_and_a_density_do_not_add_however_the_data_are_grouped():
    def model(tape):
        if is_count := tape.bit():
            tape.observe(poisson(1), [1, 2])
        else:
            tape.observe(normal(0, 1), 2)
            tape.observe(normal(0, 1), 1)
        return is_count

    with pytest.raises(BadInput, match="a mass on some runs"):
        infer(model).mean().enclose(0.1)


def test_a_model_that_predicts_a_count():
    def model(tape):
        rate = tape.draw(gamma(2, 1))
        tape.observe(poisson(rate), [1, 3])
        return tape.draw(poisson(rate))

    assert agrees(infer(model).probability({0}), F(3, 4) ** 6, 1e-6)
    assert agrees(infer(model).mean(), 2, 1e-4)


def test_a_weibull_shape_under_a_flat_prior():
    def weight(k):
        return k**2 * 0.125**k * mp.exp(-(0.25**k) - 0.5**k)

    with mp.workdps(30):
        cuts = [0, 1, 4, 16, 64]
        truth = mp.quad(lambda k: k * weight(k), cuts) / mp.quad(weight, cuts)
        assert agrees(given_data(flat(0), lambda k: weibull(k, 2), [0.5, 1]).mean(), truth)


def test_a_coefficient_beside_one_with_a_student_prior():
    def model(tape):
        a, b, sigma = tape.draw(student_t(3, 0, 2)), tape.draw(normal(0, 1)), tape.draw(half_normal(1))
        tape.observe(normal(a + b * x, sigma), y)
        return b

    x, y = np.array([0, 1, 2, 3, 1, 2]), np.array([1, 2.5, 2, 4, 1, 3.5])
    a, b, sigma = np.meshgrid(*[np.linspace(-12, 12, 241)] * 2, np.exp(np.linspace(-2, 2, 81)))
    squares = sum((a + b * xi - yi) ** 2 for xi, yi in zip(x, y, strict=True))
    weight = np.exp(-squares / sigma**2 / 2 - b**2 / 2 - sigma**2 / 2) / sigma**5 / (1 + a**2 / 12) ** 2
    assert agrees(infer(model).mean(), mp.mpf((weight * b).sum() / weight.sum()), 1e-4, slack=1e-5)
