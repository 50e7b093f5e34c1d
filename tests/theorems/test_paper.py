"""The paper's examples of random variables, and the page that maps the paper to the code."""

import re
from fractions import Fraction as F
from pathlib import Path

import measures
import spaces
import theorems
import tte
from measures import Tape, bernoulli, iid, mixture, uniform
from spaces import below, limit, pi, sqrt
from tests.measures.names.support import bare, check
from theorems import distribution_of, posteriors_of

ROOT = Path(__file__).parents[2]
UNIFORM = uniform(0, 1)


def test_example_3_a_uniform_from_fair_bits():
    def binary_expansion(tape):
        source = tape.split()

        def truncated(k):
            bits = source.part(0)
            return sum(F(bits.bit(), 2**i) for i in range(1, k + 2))

        return limit(truncated)

    x = binary_expansion(Tape(seed=1))
    assert x.enclose(1e-20) in x.enclose(1e-3)
    below_a_third = sum(binary_expansion(Tape(seed)) < F(1, 3) for seed in range(150))
    assert abs(below_a_third - 50) < 20
    check(distribution_of(lambda tape: tape.draw(UNIFORM), shortcuts=False).cdf(F(1, 3)), F(1, 3), 0.02)


def test_example_4_an_independent_sequence():
    check(iid(UNIFORM).probability(lambda x: x[0] < x[1000] < 0.5), F(1, 8), 1e-9)
    check(iid(bare(bernoulli(0.25))).probability(lambda x: x[0] == x[7] == 1), F(1, 16), 0.01)


def test_example_5_a_coin_with_an_irrational_bias():
    def coin(tape):
        return int(tape.draw(UNIFORM) < sqrt(2) / 2)

    check(distribution_of(coin).probability({1}) ** 2, F(1, 2), 1e-20)
    check(distribution_of(coin, shortcuts=False).probability({1}) ** 2, F(1, 2), 1e-3)
    assert distribution_of(lambda tape: tape.draw(bernoulli(pi / 4))).probability({1}).digits(9) == "0.785398163"


def test_example_6_a_random_measure():
    mixing = distribution_of(lambda tape: bernoulli(tape.draw(UNIFORM)))
    check(mixing.mass_of({1}).cdf(0.3), F(3, 10), 1e-9)


def test_footnotes_1_and_15_a_posterior_from_one_draw_without_bayes_rule():
    def urn(seen):
        return mixture([(1, UNIFORM), (seen.size, seen.empirical())])

    posterior = posteriors_of(urn)([0.3])
    check(posterior.mass_of({0.3}).cdf(0.25), F(1, 4), 0.01)  # an atom, which the prior almost never has there
    check(posterior.mass_of(below(0.5)).mean(), F(3, 4), 1e-9)


def test_the_map_names_real_functions_and_tests():
    rows = [line.split("|")[1:-1] for line in (ROOT / "docs/paper.md").read_text(encoding="utf-8").splitlines()]
    rows = [row for row in rows if len(row) == 4 and "---" not in row[0] and row[2].strip() != "Code"]
    assert len(rows) > 30
    for _, _, code, tests in rows:
        for head, member in re.findall(r"`(\w+)(?:\.(\w+))?", code):
            found = [getattr(package, head) for package in (tte, spaces, measures, theorems) if hasattr(package, head)]
            assert any(not member or hasattr(each, member) for each in found), (head, member)
        for name, path in re.findall(r"\[(\w+)\]\(\.\./(tests/[\w/]+\.py)\)", tests):
            assert f"def test_{name}(" in (ROOT / path).read_text(encoding="utf-8"), name
