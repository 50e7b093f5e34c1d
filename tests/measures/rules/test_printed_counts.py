"""A rule that reads its counts as text is not traced, since every variable prints alike."""

import pytest

from measures import NotExchangeable, bernoulli, uniform
from theorems import distribution_of, posterior


def laplace(seen):
    return bernoulli((1 + seen.count(1)) / (2 + seen.size))


def test_a_rule_that_branches_on_text_is_not_proved():
    def drifts(seen):
        return bernoulli(0.9) if str(seen.size) == "Real(40)" else laplace(seen)

    with pytest.raises(NotExchangeable):
        posterior(drifts, [1, 0, 0]).mass_of({1}).cdf(0.3).enclose(width=1e-3)


@pytest.mark.parametrize("key", [lambda seen: f"{seen.count(1)}/{seen.size}", repr])
def test_a_rule_that_remembers_by_text_is_still_right(key):
    memory = {}

    def remembering(seen):
        return memory.setdefault(key(seen), laplace(seen))

    assert "0.4304376612" in posterior(remembering, {1: 3, 0: 7}).mass_of({1}).cdf(0.3).enclose(width=1e-2)


def test_a_sampler_may_print_its_draws(capsys):
    def chatty(tape):
        print(x := tape.draw(uniform(0, 1)))
        return x

    assert 0.5 in distribution_of(chatty).mean().enclose(width=1e-9)
    assert "variables" in capsys.readouterr().out
