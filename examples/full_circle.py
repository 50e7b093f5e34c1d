"""Examples 8 and 9: from an urn to the Dirichlet process, to an exact draw of one, and back to a sequence."""

from measures import Tape, mixture, normal
from spaces import below
from theorems import posterior

BASE = normal(0, 1)


def urn(seen):
    """Blackwell and MacQueen: draw afresh with weight 2, or repeat any earlier observation with weight 1."""
    return mixture([(2, BASE), (seen.size, seen.empirical())])


if __name__ == "__main__":
    process = posterior(urn)  # with no data, the posterior is the mixing measure
    print("The mixing measure:", process)
    print("  ν(below 0) is uniform, so this is 0.3:", process.mass_of(below(0)).cdf(0.3).digits(20))

    tape = Tape(seed=8)
    nu = tape.draw(process)  # infinitely many atoms, each drawn only when it matters
    print("One draw ν of the process has ν(below 0) =", nu.probability(below(0)).digits(20))

    sequence = [tape.draw(nu) for _ in range(12)]
    print("Draws from ν tie, as the urn's do:", ", ".join(x.digits(3) for x in sequence))

    learnt = posterior(urn, sequence)  # Equation 5
    print("Given those draws, the unseen mass has the mean", learnt.unseen_mass().mean().digits(6))
    print(f"  and 100 more would show about {learnt.new_species(100).digits(2)} new values.")
    print("A pointwise 95% band for the distribution function, and the truth:")
    for x, lower, upper in learnt.credible_band([-1, 0, 1]):
        print(f"  at {x.digits(0):>2}: {lower.digits(4)} to {upper.digits(4)}; {nu.cdf(x).digits(4)}")
