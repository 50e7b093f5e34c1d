"""Random small programs, against exact enumeration, and with each route held against the others."""

from collections import Counter
from fractions import Fraction as F

from hypothesis import given, settings
from hypothesis import strategies as st

from measures import bernoulli, uniform
from spaces import REALS, exp, log, real
from theorems import distribution_of

chances = st.sampled_from([F(1, 2), F(1, 3), F(3, 4), F(1, 5)])
cuts = st.integers(-2, 4)


def statements(*extra):
    simple = st.one_of(
        st.tuples(st.just("coin"), chances, st.sampled_from([-1, 1, 2])),
        st.tuples(st.just("threshold"), chances, st.sampled_from([-1, 1])),
        st.tuples(st.just("avoid"), cuts),
        *extra,
    )
    return st.recursive(
        simple,
        lambda inner: st.one_of(
            st.tuples(st.just("if"), cuts, inner, inner),
            st.tuples(st.just("both"), inner, inner),
            st.tuples(st.just("repeat"), st.integers(1, 3), inner),
        ),
        max_leaves=4,
    )


def run(program, tape, x, merge, disguise=lambda u: u):
    match program:
        case "coin", chance, gain:
            return x + gain * tape.draw(bernoulli(chance))
        case "threshold", chance, gain:
            return x + gain * (tape.draw(uniform(0, 1)) < chance)
        case "jitter", reach:
            return x + disguise(tape.draw(uniform(0, reach)))
        case "avoid", cut:
            tape.require(x != cut or tape.bit())
            return x
        case "if", cut, yes, no:
            return run(yes if x >= cut else no, tape, x, merge, disguise)
        case "both", first, second:
            return run(second, tape, run(first, tape, x, merge, disguise), merge, disguise)
        case "repeat", times, body:

            def step(tape, state):
                return run(body, tape, state[0], merge, disguise), state[1] + 1

            if merge:
                return tape.iterate(step, (x, 0), until=lambda state: state[1] == times)[0]
            for turn in range(times):
                x, _ = step(tape, (x, turn))
            return x


def enumerated(program, law):
    after = Counter()
    match program:
        case "coin" | "threshold", chance, gain:
            for x, mass in law.items():
                after[x + gain] += mass * chance
                after[x] += mass * (1 - chance)
        case "avoid", cut:
            after = Counter({x: mass / (1 + (x == cut)) for x, mass in law.items()})
        case "if", cut, yes, no:
            for branch, side in ((yes, True), (no, False)):
                after += enumerated(branch, {x: mass for x, mass in law.items() if (x >= cut) == side})
        case "both", first, second:
            after = enumerated(second, enumerated(first, law))
        case "repeat", times, body:
            after = law
            for _ in range(times):
                after = enumerated(body, after)
    return after


def most_draws(program):
    match program:
        case "if", _, yes, no:
            return max(most_draws(yes), most_draws(no))
        case "both", first, second:
            return most_draws(first) + most_draws(second)
        case "repeat", times, body:
            return times * most_draws(body)
    return 1


@given(statements().filter(lambda program: most_draws(program) <= 8), cuts, st.booleans())
def test_discrete_programs_match_enumeration(program, cut, merge):
    masses = enumerated(program, {0: F(1)})
    whole = sum(masses.values())
    law = distribution_of(lambda tape: run(program, tape, 0, merge))
    assert sum(mass for x, mass in masses.items() if x <= cut) / whole in law.cdf(cut).enclose(width=1e-30)
    assert sum(x * mass for x, mass in masses.items()) / whole in law.mean().enclose(width=1e-30)


@settings(max_examples=settings().max_examples // 2)
@given(statements(*[st.tuples(st.just("jitter"), st.sampled_from([1, 2]))] * 3).filter(lambda p: most_draws(p) <= 3))
def test_merging_polytopes_quadrature_and_tabulation_agree(program):
    def answer(merge, disguise=lambda u: u, **options):
        return distribution_of(lambda tape: real(run(program, tape, 0, merge, disguise)), REALS, **options).cdf(0.7)

    exact = answer(merge=False).enclose(width=1e-30)
    by_quadrature = answer(merge=False, disguise=lambda u: log(exp(u)))
    for other in (
        answer(merge=True).enclose(width=1e-30),
        by_quadrature.enclose(width=0.1),
        answer(merge=False, shortcuts=False).bounds(steps=12),
    ):
        assert max(exact.lo, other.lo) <= min(exact.hi, other.hi)
