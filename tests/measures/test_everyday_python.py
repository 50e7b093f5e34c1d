"""Random functions in everyday Python. Every route must agree with calling the function on each outcome."""

import enum
import math
import random
from collections import namedtuple
from fractions import Fraction as F

import numpy as np
import pytest

from measures import bayes, bernoulli, binomial, categorical, geometric, mixture
from spaces import NATURALS
from theorems import distribution_of
from tte import BudgetExhausted

Colour = enum.Enum("Colour", "RED GREEN")
Level = enum.IntEnum("Level", "LOW HIGH")
Pair = namedtuple("Pair", "left right")
LABELS = [0.1, 0.7, 2.0, False, 3, F(1, 3), Level.LOW, Colour.RED, Colour.GREEN, "red", None, (1, 0.1), Pair(2, 0.5)]

ON_COUNTS = [
    "x > cut",
    "x * 0.1 <= cut / 10",
    "x / 3 + 0.1 < cut",
    "x % 3 == 1",
    "x // 4 == cut",
    "x in array",
    "x in listed",
    "x in table",
    "array[1] * x > 30",
    "np.sqrt(x) > 1.5",
    "x >= settings.cut",
    "helper(x) > 5",
    "isinstance(x, int)",
    "type(x) is int",
    "len(str(x)) > 1",
    "reciprocal(x) is None",
    "matched(x) == 'whole'",
    "F(1, 2) ** x < F(1, 9)",
    "x > 45",
]
ON_LABELS = [
    "x in listed",
    "x in table",
    "x == 0.1",
    "x is False",
    "x is Colour.RED",
    "x is Level.LOW",
    "x is None",
    "isinstance(x, float)",
    "isinstance(x, (bool, str))",
    "type(x) is F",
    "getattr(x, 'right', 0) == 0.5",
    "reciprocal(x) is None",
    "matched(x) == 'pair'",
    "matched(x) == 'whole'",
    "str(x) == '0.7'",
]
VALUES = ["1", "-3", "cut", "table.get(x, 2)", "listed[0]", "int(array[0])", "settings.cut", "F(1, 3)"]
COUNT_VALUES = [*VALUES, "x", "x * x - 7", "min(x, cut)", "x % 2", "helper(x)", "(2**50 if x > 45 else 0)"]

PROGRAM = """
def make(cut):
    listed, table, array = [2, 5, 0.1], {{0.1: 5, 3: 7, Colour.GREEN: 9, (1, 0.1): 4}}, np.array([1, 4, 6])
    settings = Settings()
    settings.cut = cut + 1

    def helper(x):
        return 2 * x + listed[1] - cut

    def function(x):
        return {body}

    def change():
        nonlocal cut
        cut, settings.cut, listed[:], array[:] = 99, -5, [7, 8, 9], 0
        table.clear()

    return function, change


class Settings:
    pass


def reciprocal(x):
    try:
        return 1 / (x - 2)
    except (ZeroDivisionError, TypeError):
        return None


def matched(x):
    match x:
        case int():
            return "whole"
        case (_, _):
            return "pair"
"""


def random_body(dice, tests, values, depth=2):
    if not depth or (depth < 2 and dice.random() < 0.4):
        return dice.choice(values)
    test = f" {dice.choice(['and', 'or'])} ".join(dice.sample(tests, dice.choice([1, 1, 2])))
    first, second = (random_body(dice, tests, values, depth - 1) for _ in range(2))
    return f"({first} if {test} else {second})"


def flips(tape):
    count = 0
    while tape.bit():
        count += 1
    return count


def odds(value):
    return 1 / (2 + F(value) ** 2)


def routes(law, function):
    """Each answer, with the function of the value and the weight whose average it is."""
    yield law.expectation(function), F, lambda _: 1
    yield law.map(function).mean(), F, lambda _: 1
    yield distribution_of(lambda tape: function(tape.draw(law))).mean(), F, lambda _: 1
    yield mixture([(1, law), (2, law)]).probability(lambda x: function(x) > 1), lambda y: y > 1, lambda _: 1
    yield law.map(function).cdf(1), lambda y: y <= 1, lambda _: 1
    post = bayes(law, lambda x: bernoulli(odds(function(x))), [1])
    yield post.probability(lambda x: function(x) > 1), lambda y: y > 1, odds


COINS = {k: F(1, 2 ** (k + 1)) for k in range(200)}
LAWS = {
    "labels": (categorical(dict.fromkeys(LABELS, 1)), dict.fromkeys(LABELS, 1), 1),
    "binomial": (binomial(9, 0.5), {k: math.comb(9, k) for k in range(10)}, 1),
    "geometric": (geometric(0.5), COINS, 0.6),
    "declared loop": (distribution_of(flips, NATURALS), COINS, 0.5),
    "open loop": (distribution_of(flips), COINS, 0.5),
}


@pytest.mark.parametrize("name", LAWS)
def test_every_route_agrees_with_enumeration(name, request):
    law, masses, share_tight = LAWS[name]
    dice, verdicts = random.Random(name), []
    for _ in range(300 if request.config.getoption("--hypothesis-profile") == "long" else 12):
        body = random_body(dice, *((ON_LABELS, VALUES) if name == "labels" else (ON_COUNTS, COUNT_VALUES)))
        namespace = {"np": np, "F": F, "Colour": Colour, "Level": Level, "__name__": "script"}
        exec(PROGRAM.format(body=body), namespace)
        function, change = namespace["make"](dice.randrange(1, 15))
        values = [(function(x), mass) for x, mass in masses.items()]
        answers = [*routes(law, function)]
        change()
        for route, (answer, read, weight) in enumerate(answers):
            truth = F(sum(read(y) * weight(y) * mass for y, mass in values)) / sum(weight(y) * m for y, m in values)
            try:
                bounds = answer.enclose(width=1e-6, steps=40)
            except BudgetExhausted as error:
                bounds = error.best
            assert bounds.lo - F(1, 10**30) <= truth <= bounds.hi + F(1, 10**30), (body, route)
            verdicts.append(bounds.width <= 1e-6)
    assert sum(verdicts) >= share_tight * len(verdicts)
