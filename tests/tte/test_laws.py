"""The laws catch deliberately broken spaces, transformers and measures."""

from fractions import Fraction
from itertools import count, islice, repeat

import pytest
from attrs import frozen
from hypothesis import given
from hypothesis import strategies as st

from measures import Measure, bernoulli, uniform
from spaces import BITS, REALS, Open, OpenInterval, functions, pi, real, sin
from spaces.real_line import RealLine
from tte import BadInput, Facts, Transformer
from tte.laws import LawViolation, awkward_names, check_measure, check_space, check_transformer, open_sets

QUICK = {"examples": 10, "patience": 256}


class ForgetsUpperEnds(RealLine):
    def encode(self, element):
        return super().encode(OpenInterval(element.low, float("inf")))


class InclusionBackwards(RealLine):
    def includes(self, outer, inner):
        return super().includes(inner, outer)


class AllApart(RealLine):
    def disjoint(self, first, second):
        return first != second


class DescribesANeighbour(RealLine):
    def describe(self, point, effort):
        return super().describe(point + Fraction(1, 100), effort)


class StaysVague(RealLine):
    def describe(self, point, effort):
        return super().describe(point, 0)


class RebuildsANeighbour(RealLine):
    def rebuild(self, facts):
        return super().rebuild(facts) + Fraction(1, 10)


class GivesUpOnAPause(RealLine):
    def point(self, name):
        codes = iter(name)
        return super().point(codes if next(codes) else repeat(0))


class GuessesAPartialPoint(RealLine):
    def rebuild(self, facts):
        return real(0) if facts.is_partial else super().rebuild(facts)


class ReadsToTheEnd(RealLine):
    def rebuild(self, facts):
        return super().rebuild(Facts.partial(fact for news in facts for fact in news))


@pytest.mark.parametrize(
    ("broken", "law"),
    [
        (ForgetsUpperEnds, "codes decode"),
        (InclusionBackwards, "inclusion"),
        (AllApart, "disjointness"),
        (DescribesANeighbour, "soundness"),
        (StaysVague, "progress"),
        (RebuildsANeighbour, "soundness"),
        (GivesUpOnAPause, "independence of the name"),
        (GuessesAPartialPoint, "soundness"),
        (ReadsToTheEnd, "finite use"),
    ],
)
def test_a_broken_space_is_caught(broken, law):
    with pytest.raises(LawViolation, match=f"^{law}"):
        check_space(broken(), **QUICK)


def test_a_step_that_never_ends_is_caught():
    class Hangs(RealLine):
        def describe(self, point, effort):
            return (None for _ in count())

    with pytest.raises(LawViolation, match="every step ends"):
        check_space(Hangs(), examples=1, seconds=0.05)


def peeks_at_the_first_code(name):
    return REALS.name(real(next(name) % 2))


def keeps_a_memory(name, calls=count()):  # noqa: B008
    return islice(name, next(calls) % 2, None)


@pytest.mark.parametrize(
    ("run", "computes", "law"),
    [
        (Transformer.lift(sin, REALS, REALS).run, lambda x: x, "soundness"),
        (lambda name: repeat(0), lambda x: x, "progress"),
        (peeks_at_the_first_code, None, "independence of the name"),
        (lambda name: iter(list(name)), None, "finite use"),
        (keeps_a_memory, None, "finite use"),
        (lambda name: islice(name, 3), None, "a name never ends"),
    ],
)
def test_a_broken_transformer_is_caught(run, computes, law):
    with pytest.raises(LawViolation, match=f"^{law}"):
        check_transformer(Transformer(run), REALS, REALS, computes=computes, **QUICK)


@frozen
class OnBits:
    """A valuation, given by the masses of {}, {0}, {1} and {0, 1}."""

    masses: tuple[str, ...]
    space = BITS

    def lower_mass(self, open_set, effort):
        return Fraction(self.masses[sum(1 << bit for bit in (0, 1) if open_set.contains(bit).holds_at(1))])


@pytest.mark.parametrize(
    ("masses", "law"),
    [
        (("1/10", "1/2", "1/2", "1"), "soundness"),
        (("0", "2/3", "2/3", "1"), "soundness|modularity"),
        (("0", "1/3", "1/3", "2/3"), "progress"),
        (("0", "1/3", "1/3", "1"), "modularity"),
    ],
)
def test_a_broken_measure_is_caught(masses, law):
    with pytest.raises(LawViolation, match=f"^({law})"):
        check_measure(Measure(OnBits(masses)), examples=60, patience=256)


def test_sound_measures_pass_and_a_wrong_mass_does_not():
    coin = OnBits(("0", "3/4", "1/4", "1"))
    check_measure(Measure(coin), examples=10)
    check_measure(uniform(0, 1), examples=5)
    check_measure(bernoulli(0.25), lambda open_set: coin.lower_mass(open_set, 1), examples=10)
    with pytest.raises(LawViolation):
        check_measure(bernoulli(0.5), lambda open_set: coin.lower_mass(open_set, 1), patience=256)


@given(awkward_names(REALS, pi), open_sets(REALS, Open), st.just(Fraction(355, 113)))
def test_the_strategies_give_names_and_open_sets(name, open_set, nearby):
    assert abs(REALS.point(name).enclose(1e-9).lo - nearby) < 1e-6
    assert Open.decode(REALS, open_set.encode()) == open_set


def test_a_space_without_points_of_its_own_asks_for_some():
    with pytest.raises(BadInput, match="give some"):
        check_space(functions(REALS, REALS))
