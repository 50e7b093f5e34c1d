"""How much of a bare name each general construction reads, and how long it takes, to reach a width."""

from more_itertools import countable
from timing import cpu_seconds, print_table

from measures import (
    categorical,
    dirac,
    mixture,
    polya_urn,
    predictive_rules,
    probability_measures,
    random_variables,
    uniform,
)
from spaces import BITS, CANTOR, REALS, below, finite, real, sequences
from theorems import de_finetti, distribution_of, posteriors_of, sampler_of, sequence_law

UNIFORM, ABC = uniform(0, 1), finite("abc")
HALF_ATOM = mixture([(1, dirac(real(0.5))), (1, UNIFORM)])
MEASURES, VARIABLES = probability_measures(REALS), random_variables(REALS)


def colours(seen):
    return categorical({colour: 1 + seen.count(colour) for colour in "abc"}, space=ABC)


def urn(seen):
    return mixture([(1, UNIFORM), (seen.size, seen.empirical())])


def both(nu):
    return nu.probability({"a"}) > 0.2 and nu.probability({"b"}) > 0.3


CASES = [
    ("distribution function", MEASURES, lambda: HALF_ATOM, lambda m: m.cdf(0.7), (0.01, 0.001)),
    ("Lemma 3", MEASURES, lambda: UNIFORM, lambda m: m.sample(1), (0.01,)),
    ("Lemma 2 after Lemma 3", MEASURES, lambda: HALF_ATOM, lambda m: distribution_of(sampler_of(m)).cdf(0.75), (0.05,)),
    ("Lemma 2, one draw", VARIABLES, lambda: sampler_of(UNIFORM), lambda v: distribution_of(v).cdf(0.3), (0.01,)),
    (
        "Lemma 2, two draws",
        VARIABLES,
        lambda: lambda tape: tape.draw(UNIFORM) + tape.draw(UNIFORM),
        lambda variable: distribution_of(variable).cdf(0.5),
        (0.1, 0.03),
    ),
    (
        "Theorem 3, one set",
        probability_measures(CANTOR),
        lambda: sequence_law(polya_urn(1, 1)),
        lambda law: de_finetti(law).mass_of({1}).cdf(0.3),
        (0.3, 0.1),
    ),
    (
        "Theorem 3, two sets",
        probability_measures(sequences(ABC)),
        lambda: sequence_law(colours),
        lambda law: de_finetti(law).probability(both),
        (0.75, 0.6),
    ),
    (
        "Theorem 3, real terms",
        probability_measures(sequences(REALS)),
        lambda: sequence_law(urn),
        lambda law: de_finetti(law).mass_of(below(0.5)).cdf(0.3),
        (0.2,),
    ),
    (
        "Theorem 4",
        predictive_rules(BITS),
        lambda: polya_urn(1, 1),
        lambda rule: posteriors_of(rule)([1]).mass_of({1}).cdf(0.5),
        (0.3, 0.2),
    ),
]


def row(label, space, make, ask, width):
    name = countable(space.name(make()))
    seconds = cpu_seconds(lambda: ask(space.point(name)).enclose(width, seconds=300))
    return label, width, name.items_seen, seconds


def joint_row(width):
    return width, cpu_seconds(lambda: de_finetti(sequence_law(colours)).probability(both).enclose(width, seconds=300))


if __name__ == "__main__":
    rows = (row(*case, width) for *case, widths in CASES for width in widths)
    print_table(["From a bare name", "Width", "Codes read", "Seconds"], rows)
    print_table(["Theorem 3, two sets, from a rule: width", "Seconds"], map(joint_row, (0.25, 0.1, 0.05)))
