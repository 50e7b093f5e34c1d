"""Questions that each rest on one special device. Run them before and after a change to that device."""

from quadrature import sample
from timing import cpu_seconds, print_table

from measures import bayes, bernoulli, cauchy, gamma, geometric, normal, polya_tree, product, student_t, uniform
from spaces import exp, log, sqrt
from theorems import distribution_of, posterior


def share(tens=1):
    """The law of an unknown chance under the prior density 6 θ (1 − θ), from its moments alone."""
    return posterior(
        lambda seen: bernoulli((2 + seen.count({1})) / (4 + seen.size)), {1: 3 * tens, 0: 7 * tens}, shortcuts=False
    ).mass_of({1})


def first(prior, model, data):
    return bayes(prior, model, data).expectation(lambda t: t[0])


def gamma_posterior():
    return bayes(product(gamma(2, 1), gamma(2, 1)), lambda t: gamma(*t), [1.2, 0.7, 2.9, 1.8, 0.4, 2.2, 1.1, 3.5])


def band():
    post = posterior(polya_tree(normal(0, 3), lambda level: level**2), sample(82))
    return [end for point in post.credible_band(range(-4, 6), level=0.95) for end in (point.lower, point.upper)]


def waits(tape):
    return tape.draw(geometric(0.3)) + tape.draw(geometric(0.5))


def three_parameters():
    prior = product(normal(0, 2), normal(0, 1), uniform(2, 10))
    return [first(prior, lambda t: normal(t[0], exp(t[1] / 2) * t[2] / 3), sample(10))]


QUESTIONS = [
    ("rectangles; regrouping", "normal with three parameters: mean", 1e-6, three_parameters),
    (
        "arrays of balls",
        "Student location and scale: mean",
        1e-10,
        lambda: [first(product(normal(0, 5), gamma(2, 1)), lambda t: student_t(4, *t), sample(30))],
    ),
    (
        "arrays of intervals",
        "Cauchy location, 1,000 points: mean",
        1e-10,
        lambda: [bayes(normal(0, 5), lambda m: cauchy(m, 2), sample(1000)).mean()],
    ),
    ("concave tail bound", "gamma shape and rate: mean", 1e-6, lambda: [gamma_posterior().expectation(lambda t: t[0])]),
    ("majorants", "gamma shape and rate: mode", 1e-10, lambda: gamma_posterior().mode()),
    (
        "Stirling's ratios",
        "degrees of freedom: mean",
        1e-6,
        lambda: [bayes(gamma(2, 0.1), student_t, sample(10)).mean()],
    ),
    (
        "Cauchy–Schwarz",
        "two waits: expected square",
        1e-9,
        lambda: [distribution_of(waits).expectation(lambda k: k * k)],
    ),
    ("quantile hint", "a chance: quantile", 1e-3, lambda: [share().quantile(0.975)]),
    ("quantile hint", "a chance: quantile", 1e-6, lambda: [share().quantile(0.975)]),
    ("residuals", "a chance: E abs(θ − 0.3)", 1e-4, lambda: [share().expectation(lambda p: abs(p - 0.3))]),
    ("Taylor's polynomial", "a chance, after 1,000 data: E √θ", 1e-25, lambda: [share(100).expectation(sqrt)]),
    ("growth near an end", "a chance: E −θ log θ", 1e-6, lambda: [share().expectation(lambda p: -p * log(p))]),
    ("grids of a Pólya tree", "a 10-point band", 0.01, band),
]


def rows():
    for device, question, width, numbers in QUESTIONS:
        yield (
            device,
            question,
            f"{width:g}",
            cpu_seconds(lambda n=numbers, w=width: [x.enclose(w, seconds=60) for x in n()]),
        )


if __name__ == "__main__":
    print_table(["Device", "Question", "Width", "Seconds"], rows())
