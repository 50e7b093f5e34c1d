"""Theorem 4 on real data: Beckett and Diaconis (1994) flicked thumbtacks 2880 times, and 1869 landed point up.

Write down only how to predict the next flick. Out comes the posterior of the unknown chance θ of "up", as bounds
that are guaranteed and that shrink on demand.
"""

from measures import bernoulli
from spaces import above
from theorems import posterior

FLICKS = {1: 1869, 0: 2880 - 1869}


def lopsided(seen):
    """Someone who expects a biased tack. Their prior, which nobody has to write down, has the density 3(2θ − 1)²."""
    a, b = 1 + seen.count(1), 1 + seen.count(0)
    m = a + b
    return bernoulli(a / (m + 2) * ((a + 1 - b) ** 2 + m + 1) / ((a - b) ** 2 + m))


def laplace(seen):
    """Laplace's rule of succession."""
    return bernoulli((1 + seen.count(1)) / (2 + seen.size))


def show(title, rule, widths):
    post = posterior(rule, FLICKS)
    theta = post.mass_of({1})
    chance = theta.probability(above("2/3"))
    print(title)
    for width in widths:
        print(f"  P(θ > 2/3) to width {width:.0e}: {chance.enclose(width=width)}")
    print(f"  mean of θ: {theta.mean().digits(12)}")
    print(f"  exchangeability: {post.exchangeability}\n")


if __name__ == "__main__":
    show("A rule with no closed form, from its predictions alone", lopsided, [1e-1, 1e-2, 1e-3, 1e-6, 1e-9, 1e-12])
    show("Laplace's rule, which is proved to be Pólya's urn", laplace, [1e-3, 1e-25])
