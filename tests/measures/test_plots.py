import math
import time
from fractions import Fraction

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats

from measures import bernoulli, beta, blackwell_macqueen, categorical, dirac, normal, poisson, uniform
from measures.diagnostics.batch_refinement import float_above, float_below
from measures.plots import plot_cdf, plot_credible_band, plot_histogram, plot_width
from spaces import exp, pi, real, sin
from theorems import distribution_of, posterior
from tte import BadInput, Undecided

ORACLE_ERROR = 1e-12


@pytest.fixture
def ax():
    return Figure().subplots()


def heights(patch, xs):
    upper, edges, lower = patch.get_data()
    gaps = np.minimum(np.searchsorted(edges, xs, side="right"), len(upper)) - 1
    return lower[gaps], upper[gaps]


def everywhere(patch):
    edges = patch.get_data().edges
    return np.concatenate([edges, np.nextafter(edges[1:], -np.inf), np.linspace(edges[0], edges[-1], 1000)])


def never_returns(tape):
    while True:
        pass


def half_returns(tape):
    if tape.bit():
        return tape.draw(uniform(0, 1))
    while True:
        tape.bit()


@pytest.mark.parametrize(
    ("measure", "cdf", "mean_width"),
    [
        (normal(10**6, 0.001), stats.norm(10**6, 0.001).cdf, 0.01),
        (poisson(3), stats.poisson(3).cdf, 0.01),
        (dirac(0), lambda x: x >= 0, 0.01),
        (uniform(0, 1).map(exp), lambda x: np.clip(np.log(x), 0, 1), 0.01),
    ],
)
def test_the_band_holds_the_cdf_between_grid_points_too(ax, measure, cdf, mean_width):
    assert plot_cdf(measure, ax=ax, seconds=60) is ax
    xs = everywhere(ax.patches[0])
    lower, upper = heights(ax.patches[0], xs)
    assert (lower - ORACLE_ERROR <= cdf(xs)).all() and (cdf(xs) <= upper + ORACLE_ERROR).all()
    assert np.mean(upper - lower) < mean_width and lower.min() < 0.01 and upper.max() > 0.99


def test_exact_bounds_are_rounded_outward(ax):
    plot_cdf(categorical({0: 1, 5: 2}), [1, 2], ax=ax)
    (upper,), _, (lower,) = ax.patches[0].get_data()
    assert Fraction(lower) < Fraction(1, 3) < Fraction(upper) and upper == math.nextafter(lower, 1)


@pytest.mark.parametrize("size", [Fraction(1, 10), Fraction(1, 2), Fraction(1, 10**400), Fraction(10**400)])
@pytest.mark.parametrize("sign", [1, -1])
def test_floats_lie_on_the_right_side(size, sign):
    low, high = float_below(sign * size), float_above(sign * size)
    assert low <= sign * size <= high <= math.nextafter(low, math.inf)


@pytest.mark.parametrize("density", [False, True])
def test_the_histogram_brackets_each_bin(ax, density):
    edges = [0, 0.1, 0.5, 1]
    plot_histogram(beta(2, 5), edges, ax=ax, density=density)
    truth = np.diff(stats.beta(2, 5).cdf(edges)) / (np.diff(edges) if density else 1)
    upper, _, lower = ax.patches[-1].get_data()
    assert [bar.get_height() for bar in ax.containers[0]] == list(lower)
    assert (lower - ORACLE_ERROR <= truth).all() and (truth <= upper + ORACLE_ERROR).all()
    assert (upper - lower < 0.011).all() and ax.get_ylim()[1] > upper.max()


def test_mass_that_is_unaccounted_for_shows_as_doubt(ax):
    plot_histogram(distribution_of(half_returns), [0, 0.5, 1], ax=ax, seconds=1)
    upper, _, lower = ax.patches[-1].get_data()
    assert (lower <= 0.25).all() and (upper >= 0.75).all()


def test_the_credible_band_lies_between_its_two_pictures(ax):
    data = np.array([0.2, 0.25, 0.7])
    plot_credible_band(posterior(blackwell_macqueen(2, uniform(0, 1)), data), np.linspace(0.05, 0.95, 19), 0.9, ax=ax)
    outer, inner = ax.patches
    xs = everywhere(outer)
    xs = xs[np.abs(xs[:, None] - data).min(axis=1) > 1e-9]  # the oracle would take the data for floats
    left = 2 * xs + (data <= xs[:, None]).sum(axis=1)
    low, high = stats.beta(left, 5 - left).interval(0.9)
    (outer_low, outer_high), (inner_low, inner_high) = heights(outer, xs), heights(inner, xs)
    assert np.diff([outer_low, low, inner_low, inner_high, high, outer_high], axis=0).min() > -1e-9
    assert np.mean(inner_high - inner_low) > 0.7 * np.mean(outer_high - outer_low)


def test_width_falls_with_time(ax):
    plot_width(uniform(0, 1).expectation(sin), ax=ax, width=1e-40, seconds=60)
    moments, widths = ax.lines[0].get_data()
    assert (np.diff(moments) > 0).all() and (np.diff(widths) <= 0).all() and 0 < widths[-1] <= 1e-40


@pytest.mark.parametrize(("number", "note"), [(real(3), "exact"), (1 / (pi - pi), "no finite bounds yet")])
def test_a_width_that_cannot_be_drawn_is_explained(ax, number, note):
    assert plot_width(number, ax=ax, seconds=0.1).texts[0].get_text() == note


def test_a_plot_keeps_its_budget(ax):
    started = time.monotonic()
    plot_cdf(distribution_of(never_returns), range(500), ax=ax, seconds=0.1)
    upper, _, lower = ax.patches[0].get_data()
    assert (lower == 0).all() and (upper == 1).all()
    with pytest.raises(Undecided, match="pass a grid"):
        plot_cdf(distribution_of(never_returns), ax=ax, seconds=0.1)
    assert time.monotonic() - started < 20


def test_plots_share_axes_in_different_colours(ax):
    ax.set_xlabel("mine")
    for p in (0.2, 0.7):
        plot_cdf(bernoulli(p), [-1, 0, 1, 2], ax=ax, label=str(p))
    ax.figure.canvas.draw()
    assert ax.patches[0].get_edgecolor() != ax.patches[1].get_edgecolor()
    assert ax.get_legend_handles_labels()[1] == ["0.2", "0.7"] and ax.get_xlabel() == "mine"


@pytest.mark.parametrize(
    ("plot", "arguments", "cause"),
    [
        (plot_cdf, (normal(0, 1), [1, 0]), "increase"),
        (plot_cdf, (normal(0, 1), 50), "linspace"),
        (plot_cdf, (normal(0, 1), [0, math.nan]), "finite"),
        (plot_cdf, (pi,), "of a Measure"),
        (plot_histogram, (normal(0, 1), [0]), "two points"),
        (plot_credible_band, (normal(0, 1), [0, 1]), "of a Posterior"),
        (plot_width, (normal(0, 1),), "of a Real"),
    ],
)
def test_bad_input_is_named(ax, plot, arguments, cause):
    with pytest.raises(BadInput, match=cause):
        plot(*arguments, ax=ax)
