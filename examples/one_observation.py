"""Footnote 15: a model with one draw X from a random distribution F, and no sequence in sight.

Bayes' rule cannot give P[F | X] here (footnote 1): the posterior lives on the measures with an atom at X, which the
prior gives probability zero. But imagine further draws from F. If they can be predicted, Theorem 4 applies.
"""

from measures import mixture, uniform
from spaces import above
from theorems import posterior

X = 0.25


def further_draws(seen):
    """How X₂, X₃, … would go, if F is a Dirichlet process on (0, 1) with concentration 3."""
    return mixture([(3, uniform(0, 1)), (seen.size, seen.empirical())])


if __name__ == "__main__":
    before, after = posterior(further_draws), posterior(further_draws, [X])
    print("P(F has an atom at X), before:", before.mass_of({X}).probability(above(0)).digits(0))
    print("P(F has an atom at X), after: ", after.mass_of({X}).probability(above(0)).digits(0))

    print("P(that atom weighs more than 1/2), which is 1/8:")
    for route, shortcuts in (("by proof", True), ("from predictions alone", False)):
        atom = posterior(further_draws, [X], shortcuts=shortcuts).mass_of({X})
        print(f"  {route}: {atom.probability(above(0.5)).enclose(width=1e-6)}")
