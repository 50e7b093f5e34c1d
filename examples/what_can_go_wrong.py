"""The list "What can go wrong?" from Niemi's slides "Data Asymptotics": each item, and what really happens."""

from measures import (
    IrregularMode,
    bayes,
    bernoulli,
    beta,
    exponential,
    gamma,
    maximum_likelihood,
    mixture,
    normal,
    product,
    total_variation,
    uniform,
)
from spaces import above, below, between, exp
from theorems import kl_projection, normal_approximation

FLIPS = {1: 300, 0: 700}


def refusal(work):
    """The error that says why there is no single regular peak."""
    try:
        work()
    except IrregularMode as error:
        return error


def unidentified_parameters():
    """The data see only the product ab. They pin it down, and leave a as uncertain as its ridge is long."""
    post = bayes(product(uniform(0, 1), uniform(0, 1)), lambda p: bernoulli(p[0] * p[1]), {1: 30, 0: 70})
    return {
        "variance of ab": post.map(lambda p: p[0] * p[1]).variance(),
        "variance of a": post.map(lambda p: p[0]).variance(),
        "normal approximation": refusal(lambda: normal_approximation(post)),
    }


def parameters_that_grow_with_n():
    """Neyman and Scott: each pair has its own mean. The estimate of σ² is half the unbiased one, for any number."""
    pairs = [(1.1, 2.3), (-0.4, 0.2), (5.0, 3.9)]

    def model(p):
        return product(*(product(normal(mean, p[0]), normal(mean, p[0])) for mean in p[1:]))

    sd, *_ = maximum_likelihood(model, [pairs], within=(above(0), *(between(-10, 10) for _ in pairs)))
    return {"estimate of σ²": sd**2, "unbiased estimate": sum((x - y) ** 2 / 2 for x, y in pairs) / len(pairs)}


def aliasing():
    """Swapping a mixture's two parts changes nothing, so the posterior keeps two modes, and its mean is neither."""
    post = bayes(normal(0, 5), lambda m: mixture([(1, normal(m, 1)), (1, normal(-m, 1))]), {-2: 50, 2.2: 50})
    return {
        "mean": post.mean(),
        "mass within 1 of the mean": post.probability(between(-1, 1)),
        "normal approximation": refusal(lambda: normal_approximation(post)),
    }


def unbounded_likelihood():
    """One part of a mixture can shrink onto one observation. A prior that vanishes fast at σ = 0 restores a mode."""

    def model(sd):
        return mixture([(1, normal(0, 1)), (1, normal(2, sd))])

    data = [-0.5, 0.4, 1.2, 2, 3.1]
    return {
        "maximum likelihood": refusal(lambda: maximum_likelihood(model, data).enclose(width=1e-3)),
        "mode under a gamma(4, 4) prior": bayes(gamma(4, 4), model, data).mode(),
    }


def tails():
    """A small total variation says nothing of the ratio of two small probabilities."""
    post = bayes(beta(1, 1), bernoulli, FLIPS)
    approximation = normal_approximation(post)
    return {
        "total variation": total_variation(post, approximation),
        "P(θ < 0.2), normal over exact": approximation.probability(below(0.2)) / post.probability(below(0.2)),
    }


def a_wrong_model():
    """Exponential waits are fitted to gamma ones. The posterior grows sure of the nearest rate, and predicts badly."""
    truth = gamma(2, 1)
    waits = [truth.quantile((k + 0.5) / 200).digits(3) for k in range(200)]
    post, nearest = bayes(gamma(1, 1), exponential, map(float, waits)), kl_projection(truth, exponential)
    return {
        "nearest rate": nearest,
        "posterior mass within 0.1 of it": post.probability(between(0.4, 0.6)),
        "total variation that remains": total_variation(truth, exponential(nearest)),
    }


def an_improper_posterior():
    """A flat prior on the log-odds is no measure. After only successes, wider and wider proper ones have no limit."""

    def model(log_odds):
        return bernoulli(1 / (1 + exp(-log_odds)))

    return {
        **{f"mean, flat on ±{m}": bayes(uniform(-m, m), model, [1, 1, 1]).mean() for m in (10, 100, 1000)},
        "maximum likelihood": refusal(lambda: maximum_likelihood(model, [1, 1, 1]).enclose(width=1e-3)),
    }


def a_prior_that_excludes_the_truth():
    """The truth is 0.3 and the prior starts at 0.5. The posterior piles up there."""
    post = bayes(beta(1, 1).given(above(0.5)), bernoulli, FLIPS)
    return {
        "mean": post.mean(),
        "mode": post.mode(),
        "normal approximation": refusal(lambda: normal_approximation(post)),
    }


def convergence_to_the_edge():
    """The truth is 0, where the prior starts. The posterior is consistent, but is half a normal for every n."""
    post = bayes(uniform(0, 10), lambda mean: normal(mean, 1), {-1: 5000, 1: 5000})
    return {
        "mean": post.mean(),
        "total variation from the usual normal": total_variation(post, normal(0, 0.01)),
        "normal approximation": refusal(lambda: normal_approximation(post)),
    }


ITEMS = [
    unidentified_parameters,
    parameters_that_grow_with_n,
    aliasing,
    unbounded_likelihood,
    tails,
    a_wrong_model,
    an_improper_posterior,
    a_prior_that_excludes_the_truth,
    convergence_to_the_edge,
]

if __name__ == "__main__":
    for item in ITEMS:
        print(f"{item.__name__.replace('_', ' ').capitalize()}\n  {item.__doc__}")
        for name, result in item().items():
            shown = result.enclose(width=1e-4) if hasattr(result, "enclose") else result
            print(f"    {name}: {shown!r}")
